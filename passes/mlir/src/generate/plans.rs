//! Plans the loops of regions, once for all that are alike.

use std::collections::HashMap;

use kiln_codegen::Program;
use kiln_scop::{Dependences, Mark, Schedule, Scop, with_budget};

use super::{Options, buffers};
use crate::lift::{Body, Lifted, stays_on_thread};
use crate::{Workers, guarded};

/// All that the plan for a region depends on. None of it is IR.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Brief {
    scop: Scop,
    schedule: Schedule,
    dependences: Dependences,
    options: kiln_codegen::Options,
    has_heap: bool,
}

impl Brief {
    pub fn new(
        lifted: &Lifted,
        scop: &Scop,
        schedule: &Schedule,
        dependences: &Dependences,
        options: &Options,
    ) -> Brief {
        let mut schedule = schedule.clone();
        let has_threads =
            options.threads && !lifted.bodies.iter().flat_map(Body::operations).any(stays_on_thread);
        let loops = schedule.pieces.iter_mut().flat_map(|piece| &mut piece.dimensions);
        loops
            .filter(|it| it.mark == Mark::Parallel && !has_threads)
            .for_each(|it| it.mark = Mark::Sequential);
        let options = kiln_codegen::Options {
            machine: kiln_target::Machine::new(options.vector_bytes),
            thresholds: options.thresholds,
            speculable: lifted.bodies.iter().map(Body::is_speculable).collect(),
        };
        Brief {
            scop: scop.clone(),
            schedule,
            dependences: dependences.clone(),
            options,
            has_heap: lifted.has_heap(),
        }
    }

    pub fn plan(&self) -> Result<Program, String> {
        let program = kiln_codegen::plan(&self.scop, &self.schedule, &self.dependences, &self.options)
            .map_err(|why| why.to_string())?;
        match self.has_heap || buffers::fit_on_the_stack(&program) {
            true => Ok(program),
            false => Err("the buffers need `malloc`, which freestanding code does not have".to_owned()),
        }
    }
}

/// A brief, and the operations that may be spent on it.
pub type Job = (Brief, u64);

pub struct Plans(HashMap<Job, Result<Program, String>>);

impl Plans {
    pub fn prepare(jobs: impl IntoIterator<Item = Job>, workers: Workers) -> Plans {
        Plans(workers.finish(jobs, plan))
    }

    pub fn find(&mut self, job: Job) -> Result<&Program, String> {
        self.0.entry(job).or_insert_with_key(plan).as_ref().map_err(String::clone)
    }
}

fn plan((brief, budget): &Job) -> Result<Program, String> {
    guarded(|| with_budget(*budget, || brief.plan())).flatten()
}
