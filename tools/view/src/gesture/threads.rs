//! A second click on an axis. No directive takes threads away, so the one that gave them goes.

use anyhow::{Context, Result, ensure};
use itertools::Itertools;
use kiln_clay::{Recorder, Step};
use kiln_scop::{Mark, Schedule};
use serde::Serialize;

use crate::script::Run;

#[derive(Serialize)]
pub struct Undone {
    removed: String,
    /// What stands in its place, for the other loops that it has marked.
    directives: Vec<String>,
    script: String,
}

/// `at` is a parallel loop after `step`.
pub fn take_threads(run: &Run, step: Option<usize>, at: &[usize]) -> Result<Undone> {
    let piece = run.scene(step)?.schedule.under(at).next().context("there is no such loop")?;
    // Positions change from step to step, but a loop keeps its name.
    let name = &piece.dimensions[at.len() - 1].name;
    let places = |schedule: &Schedule| {
        let own =
            schedule.pieces_of(piece.statement).filter(|it| piece.conditions.starts_with(&it.conditions));
        let place = |it: &kiln_scop::Piece| {
            let depth = it.dimensions.iter().position(|it| it.name == *name && it.mark == Mark::Parallel)?;
            Some(it.position[..=depth].to_vec())
        };
        own.filter_map(place).collect_vec()
    };
    let mut pairs = run.scenes_to(step).windows(2).rev();
    let Some([before, after]) = pairs.find(|it| places(&it[0].schedule).is_empty()) else {
        anyhow::bail!("this loop is parallel in the input");
    };
    let directive = after.directive.as_ref().context("the script has no directives")?;
    ensure!(
        directive.name == "parallelize",
        "this loop has its threads from `{directive}`, in line {}",
        directive.span.line
    );

    let (mut recorder, undone) =
        (Recorder::resume(&before.scop, before.schedule.clone()), places(&after.schedule));
    for (old, new) in before.schedule.pieces.iter().zip(&after.schedule.pieces) {
        for depth in (0..new.depth()).filter(|&it| old.dimensions[it].mark != new.dimensions[it].mark) {
            let at = new.position[..=depth].to_vec();
            if !undone.contains(&at) {
                recorder.push(Step::Parallelize { at }, "")?;
            }
        }
    }
    let others = recorder.finish().directives;
    Ok(Undone {
        removed: directive.to_string(),
        directives: others.iter().map(ToString::to_string).collect(),
        script: run.block.exchanged(directive, &others),
    })
}
