//! The lessons of `kiln view` without a file.

use itertools::Itertools;
use kiln_clay::Header;
use kiln_driver::Optimizer;
use kiln_scop::sketch::sketch;
use kiln_scop::{Mark, Schedule, StatementId};
use serde::{Deserialize, Serialize};

use crate::{ShownRegion, Subject};

#[derive(Deserialize)]
struct Lessons {
    lesson: Vec<Lesson>,
}

#[derive(Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Lesson {
    title: String,
    task: String,
    hint: String,
    /// One script that does it.
    solution: String,
    #[serde(skip_serializing)]
    loops: String,
    #[serde(skip_serializing)]
    goal: Goal,
}

/// Statements go by number.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Goal {
    /// These share all their loops.
    together: Vec<usize>,
    /// The outermost loop of these is parallel.
    parallel: Vec<usize>,
}

pub fn tutorial(optimizer: Optimizer) -> Subject {
    let Lessons { lesson } = toml::from_str(include_str!("../lessons.toml")).expect("the lessons are tested");
    let region = |(index, lesson): (usize, Lesson)| {
        let plain = ShownRegion::new(Header::new("lesson", index), sketch(&lesson.loops), optimizer);
        ShownRegion { lesson: Some(lesson), ..plain }
    };
    let regions = lesson.into_iter().enumerate().map(region).collect();
    Subject { name: "Tutorial".to_owned(), regions, ..Subject::default() }
}

impl Lesson {
    /// What is still to be done, whatever the script's words are.
    pub(crate) fn remaining(&self, schedule: &Schedule, is_legal: bool) -> Option<String> {
        let pieces = |statement: usize| schedule.pieces_of(StatementId(statement));
        let mut pairs = self.goal.together.iter().flat_map(|&it| pieces(it)).tuple_windows();
        let has_threads = |statement: usize| {
            // A loop of one iteration would be parallel to no purpose.
            pieces(statement).all(|piece| {
                piece
                    .dimensions
                    .first()
                    .is_some_and(|it| it.mark == Mark::Parallel && it.expr.uses_iterators())
            })
        };
        if !is_legal {
            Some("A dependence is broken.".to_owned())
        } else if pairs.any(|(a, b)| a.shared_loops(b) < a.depth().max(b.depth())) {
            let names = self.goal.together.iter().map(|it| format!("S{it}")).join(" and ");
            Some(format!("{names} do not share their loops yet."))
        } else {
            let lacking = self.goal.parallel.iter().find(|&&statement| !has_threads(statement))?;
            Some(format!("The outer loop of S{lacking} is not parallel yet."))
        }
    }
}
