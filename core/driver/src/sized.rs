//! Schedules a region again, once a run has shown its sizes.

use kiln_clay::Script;
use kiln_scheduler::Strategy;
use kiln_scop::{Phase, Scop, guarded, with_budget};
use kiln_target::Machine;
use serde::{Deserialize, Serialize};

use crate::{Author, Optimizer, Options, RegionPlan, Verdict};

/// All that the scheduler needs of a region, without its host.
#[derive(Clone, Serialize, Deserialize)]
pub struct Model {
    scop: Scop,
    machine: Machine,
    speculable: Vec<bool>,
}

impl Model {
    /// `None` unless the region's script is the cost model's own choice, made without limits from its surroundings.
    pub fn of(planned: &RegionPlan, options: &Options) -> Option<Model> {
        let is_free = planned.author == Author::Scheduler
            && matches!(planned.verdict, Verdict::Transform(_))
            && options.strategy == Strategy::Locality
            && !planned.circumstances.is_freestanding;
        is_free.then(|| Model {
            scop: planned.region.scop.clone(),
            machine: planned.target.machine,
            speculable: planned.region.speculable(),
        })
    }

    /// A script that is meant for these sizes at most, and that is legal and can be generated for all.
    pub fn script_for(&self, sizes: &[i64]) -> Option<Script> {
        let Model { scop, machine, speculable } = self.clone();
        let optimizer =
            Optimizer { options: kiln_scheduler::Options { strategy: Strategy::Locality, machine } };
        let script = Script { fingerprint: None, ..optimizer.automatic(&scop.up_to(sizes)).ok()? };
        let check = || {
            let outcome =
                Phase::Script.run(&scop, || kiln_clay::run(&scop, &script, Default::default())).ok()?;
            let options = kiln_codegen::Options { machine, thresholds: true, speculable };
            let (dependences, budget) = (outcome.dependences.as_ref()?, Phase::Generation.operations(&scop));
            let plan = || kiln_codegen::plan(&outcome.scop, &outcome.schedule, dependences, &options);
            with_budget(budget, plan).ok().map(|_| outcome.script.clone())
        };
        guarded(check).ok()?
    }
}
