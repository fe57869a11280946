//! Carries out a plan, all of it or none.

use itertools::Itertools;
use kiln_dialect::{APPLIED, ARRAYS, NAME, SCRIPT};
use kiln_model::with_budget;

use super::{Author, Message, Options, Plan, Region, Verdict};
use crate::fault::guarded;
use crate::generate;
use crate::ir::{Attribute, Operation};
use crate::lift::{self, Lifted};
use crate::transaction::Draft;

/// What isl may spend on generating one region.
const GENERATION_OPERATIONS: u64 = 50_000_000;

enum Failure {
    /// Nothing has changed.
    Clean(String),
    /// A fault in Kiln, after which the draft cannot be trusted.
    Dirty(String),
}

/// Replaces the regions of the module that `plan` was made for, unless the plan has or gains errors.
pub fn apply(module: Operation, plan: &mut Plan, options: &Options) {
    if let Some(draft) = generate_all(module, plan, options) {
        draft.commit();
    }
}

/// Gives each region its script as an attribute. Only a trial shows that [`apply`] will take it.
pub fn attach(module: Operation, plan: &mut Plan, options: &Options) {
    if generate_all(module, plan, options).is_some() {
        for (lifted, region) in regions(module, plan).iter().zip(&plan.regions) {
            let arrays = lifted.scop.arrays.iter().map(|array| &array.name).join(", ");
            lifted.operations[0].set_attribute(ARRAYS, Attribute::string(module.context(), &arrays));
            for (operation, name) in &lifted.names {
                operation.set_attribute(NAME, Attribute::string(module.context(), name));
            }
            lifted.operations[0]
                .set_attribute(SCRIPT, kiln_dialect::to_attribute(module.context(), &region.script));
        }
    }
}

fn regions(module: Operation, plan: &mut Plan) -> Vec<Lifted> {
    module.context().load_dialect("clay");
    lift::survey(module, &mut plan.sources).into_iter().flat_map(|function| function.regions).collect()
}

fn generate_all(module: Operation, plan: &mut Plan, options: &Options) -> Option<Draft> {
    'attempts: while !plan.has_errors() {
        let draft = Draft::of(module);
        let lifted = regions(draft.module, plan);
        assert_eq!(lifted.len(), plan.regions.len(), "a copy has the same regions");
        // A region may use the results of earlier ones.
        for (lifted, region) in lifted.iter().zip(&mut plan.regions).rev() {
            if region.author != Author::Nobody {
                lifted.operations[0].remove_attribute(SCRIPT);
                lifted.operations[0].remove_attribute(ARRAYS);
                lifted.names.iter().for_each(|(operation, _)| operation.remove_attribute(NAME));
            }
            let Err(failure) = generate_one(lifted, region, options) else { continue };
            let (Failure::Clean(why) | Failure::Dirty(why)) = &failure;
            if region.author == Author::Scheduler {
                region.leave_alone(why.clone());
            } else {
                plan.messages.push(Message::error(
                    region.location,
                    format!("cannot generate the script's loops: {why}"),
                ));
                region.verdict = Verdict::Reject;
            }
            if matches!(failure, Failure::Dirty(_)) {
                continue 'attempts;
            }
        }
        return (!plan.has_errors()).then_some(draft);
    }
    None
}

fn generate_one(lifted: &Lifted, region: &Region, options: &Options) -> Result<(), Failure> {
    let Verdict::Transform(outcome) = &region.verdict else { return Ok(()) };
    let dependences = outcome.dependences.as_ref().expect("the script was checked");
    let options = generate::Options {
        vector_bytes: options.target.vector_bytes(),
        has_cheap_masks: options.target.cpu.has("avx512bw"),
        threads: options.target.threads,
        thresholds: options.thresholds,
    };
    let replace = || generate::replace(lifted, &outcome.scop, &outcome.schedule, dependences, &options);
    let replacement = guarded(|| with_budget(GENERATION_OPERATIONS, replace))
        .map_err(Failure::Dirty)?
        .map_err(Failure::Clean)?;
    replacement.set_attribute(APPLIED, kiln_dialect::to_attribute(replacement.context(), &region.script));
    let function = replacement.ancestors().find(|operation| operation.is_isolated()).unwrap_or(replacement);
    function.verify().map_err(|why| Failure::Dirty(format!("the new loops would not be valid IR: {why}")))
}
