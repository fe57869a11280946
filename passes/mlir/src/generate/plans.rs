//! Plans the loops of a region. Templates and inlined helpers repeat their nests, so the latest plans are kept.

use std::collections::VecDeque;
use std::rc::Rc;

use kiln_loops::Program;
use kiln_model::{Dependences, Mark, Schedule, Scop};

use super::Options;
use crate::lift::{Body, Lifted};

const KEPT: usize = 32;

/// For regions that share their `Options`.
#[derive(Default)]
pub struct Plans(VecDeque<Known>);

struct Known {
    scop: Scop,
    schedule: Schedule,
    speculable: Vec<bool>,
    program: Rc<Program>,
}

impl Plans {
    pub fn find(
        &mut self,
        lifted: &Lifted,
        scop: &Scop,
        schedule: &Schedule,
        dependences: &Dependences,
        options: &Options,
    ) -> Result<Rc<Program>, String> {
        let mut schedule = schedule.clone();
        let loops = schedule.pieces.iter_mut().flat_map(|piece| &mut piece.dimensions);
        loops
            .filter(|it| it.mark == Mark::Parallel && !options.threads)
            .for_each(|it| it.mark = Mark::Sequential);
        let speculable: Vec<bool> = lifted.bodies.iter().map(Body::is_speculable).collect();
        let is_same =
            |it: &&Known| (&it.speculable, &it.schedule, &it.scop) == (&speculable, &schedule, scop);
        if let Some(known) = self.0.iter().find(is_same) {
            return Ok(known.program.clone());
        }
        let options = kiln_loops::Options {
            vector_bytes: options.vector_bytes,
            thresholds: options.thresholds,
            speculable,
        };
        let program =
            Rc::new(kiln_loops::plan(scop, &schedule, dependences, &options).map_err(|why| why.to_string())?);
        self.0.truncate(KEPT - 1);
        self.0.push_front(Known {
            scop: scop.clone(),
            schedule,
            speculable: options.speculable,
            program: program.clone(),
        });
        Ok(program)
    }
}
