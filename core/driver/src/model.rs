//! A region apart from its host, for tools that schedule it again: at the sizes that a run has shown, or to fit prices.

use kiln_clay::Script;
use kiln_scheduler::{Outlook, Strategy};
use kiln_scop::{Phase, Scop, guarded};
use kiln_target::Machine;
use serde::{Deserialize, Serialize};

use crate::fallback::Chooser;
use crate::{Author, Optimizer, Options, RegionPlan, Verdict};

/// All that the scheduler needs of a region, without its host.
#[derive(Clone, Serialize, Deserialize)]
pub struct Model {
    pub scop: Scop,
    pub machine: Machine,
    has_threads: bool,
    speculable: Vec<bool>,
}

impl Model {
    /// `None` unless the region's script is the cost model's own choice, made without limits from its surroundings.
    pub fn of(planned: &RegionPlan, options: &Options) -> Option<Model> {
        let is_free = planned.author == Author::Scheduler
            && matches!(planned.verdict, Verdict::Transform(_))
            && options.strategy == Strategy::Locality
            && !planned.circumstances.is_freestanding;
        is_free.then(|| Model::new(planned))
    }

    pub fn new(planned: &RegionPlan) -> Model {
        Model {
            scop: planned.region.scop.clone(),
            machine: planned.target.machine,
            has_threads: planned.has_threads(),
            speculable: planned.region.speculable(),
        }
    }

    /// A script that is meant for these sizes at most, and that is legal and can be generated for all.
    pub fn script_for(&self, sizes: &[i64]) -> Option<Script> {
        let Model { scop, machine, has_threads, speculable } = self.clone();
        let optimizer =
            Optimizer { options: kiln_scheduler::Options { strategy: Strategy::Locality, machine } };
        let chooser =
            Chooser { optimizer, outlook: Some(Outlook { has_threads, sizes: Some(sizes.to_vec()) }) };
        let script = Script { fingerprint: None, ..chooser.choose(&scop.up_to(sizes)).ok()? };
        let check = || {
            let outcome =
                Phase::Script.run(&scop, || kiln_clay::run(&scop, &script, Default::default())).ok()?;
            let options = kiln_codegen::Options { machine, thresholds: true, speculable };
            let can_be_generated = |it: &kiln_clay::Outcome| {
                let plan = |dependences| kiln_codegen::plan(&it.scop, &it.schedule, dependences, &options);
                Phase::Generation.run(&scop, || it.dependences.as_ref().is_some_and(|it| plan(it).is_ok()))
            };
            outcome.versions().all(can_be_generated).then(|| outcome.script.clone())
        };
        guarded(check).ok()?
    }
}
