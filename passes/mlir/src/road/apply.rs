//! Carries out a plan, all of it or none.

use itertools::Itertools;
use kiln_dialect::{APPLIED, ARRAYS, NAME, SCRIPT};
use kiln_scop::Phase;

use super::{Author, Message, Options, Plan, Region, Verdict};
use crate::fault::guarded;
use crate::generate::{self, Brief, Job, Plans, Symbols};
use crate::ir::{Attribute, Operation};
use crate::lift::{self, Lifted, Sources};
use crate::transaction::Draft;

/// What isl may spend on generating a user's script, which has no plainer one behind it.
const SCRIPTED_OPERATIONS: u64 = 50_000_000;
/// The operations that the scheduler's script may make of a region: so many, and so many for each that it had.
const CODE_OPERATIONS: usize = 30_000;
const CODE_GROWTH: usize = 30;

enum Failure {
    /// Nothing has changed.
    Clean(String),
    /// The function cannot be kept.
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
    lift::survey(module, &mut plan.sources).into_iter().flat_map(|function| function.regions).collect()
}

fn generate_all(module: Operation, plan: &mut Plan, options: &Options) -> Option<Draft> {
    if plan.has_errors() {
        return None;
    }
    module.context().load_dialect("clay");
    let draft = Draft::of(module);
    // A lone region has nothing to be planned beside, and lifting it again has a cost.
    let lifted = if plan.regions.len() > 1 { regions(module, plan) } else { Vec::new() };
    let Plan { regions, messages, sources, workers, .. } = plan;
    let jobs = lifted.iter().zip(&*regions).filter_map(|(lifted, region)| job(lifted, region, options));
    let plans = Plans::prepare(jobs, *workers);
    let mut generator = Generator { options, messages, sources, symbols: Symbols::default(), plans };
    let mut rest = &mut regions[..];
    // A function may hold a module, whose functions are then done first.
    for function in lift::functions(draft.module).into_iter().rev() {
        let lifted = generator.lift(function);
        let own = rest.split_off_mut(rest.len() - lifted.len()..).expect("a copy has the same regions");
        generator.function(function, lifted, own);
    }
    assert!(rest.is_empty(), "a copy has the same regions");
    (!plan.has_errors()).then_some(draft)
}

fn job(lifted: &Lifted, region: &Region, options: &Options) -> Option<Job> {
    let Verdict::Transform(outcome) = &region.verdict else { return None };
    let dependences = outcome.dependences.as_ref().expect("the script was checked");
    let options = options.for_region(region).for_generator();
    let brief = Brief::new(lifted, &outcome.scop, &outcome.schedule, dependences, &options);
    Some(match region.author {
        Author::Scheduler => (brief, Phase::Generation.operations(&region.scop)),
        _ => (brief, SCRIPTED_OPERATIONS),
    })
}

struct Generator<'a> {
    options: &'a Options,
    messages: &'a mut Vec<Message>,
    sources: &'a mut Sources,
    symbols: Symbols,
    plans: Plans,
}

impl Generator<'_> {
    fn lift(&mut self, function: Operation) -> Vec<Lifted> {
        lift::survey_function(function, self.sources).regions
    }

    /// Starts again from a copy of the function after each failure that has changed it.
    fn function(&mut self, mut function: Operation, mut lifted: Vec<Lifted>, regions: &mut [Region]) {
        // Verifying the whole function after each region is quadratic, so that is kept for finding a culprit.
        let mut is_suspect = false;
        while !regions.is_empty() {
            let backup = function.deep_clone();
            self.symbols.enter(function);
            // A region may use the results of earlier ones.
            let mut pairs = lifted.iter().zip(&mut *regions).rev();
            if pairs.all(|(lifted, region)| self.region(lifted, region, is_suspect.then_some(function))) {
                if is_suspect || function.verify().is_ok() {
                    return backup.erase();
                }
                is_suspect = true;
            }
            self.symbols.erase_added();
            backup.move_before(function);
            std::mem::replace(&mut function, backup).erase();
            lifted = self.lift(function);
        }
    }

    /// Says whether the function can be kept.
    fn region(&mut self, lifted: &Lifted, region: &mut Region, suspect: Option<Operation>) -> bool {
        if region.author != Author::Nobody {
            lifted.operations[0].remove_attribute(SCRIPT);
            lifted.operations[0].remove_attribute(ARRAYS);
            lifted.names.iter().for_each(|(operation, _)| operation.remove_attribute(NAME));
        }
        while let Err(failure) = self.replace(lifted, region, suspect) {
            let (Failure::Clean(why) | Failure::Dirty(why)) = &failure;
            if region.author == Author::Scheduler {
                region.settle_for_less(why.clone(), self.options.for_region(region).for_scheduler());
            } else {
                let text = format!("cannot generate the script's loops: {why}");
                self.messages.push(Message::error(region.location, text));
                region.verdict = Verdict::Reject;
            }
            if matches!(failure, Failure::Dirty(_)) {
                return false;
            }
        }
        true
    }

    fn replace(
        &mut self,
        lifted: &Lifted,
        region: &mut Region,
        suspect: Option<Operation>,
    ) -> Result<(), Failure> {
        let Some(job) = job(lifted, region, self.options) else { return Ok(()) };
        let program = self.plans.find(job).map_err(Failure::Clean)?;
        let options = self.options.for_region(region).for_generator();
        let is_automatic = region.author == Author::Scheduler;
        let (old_size, known) = (size(&lifted.operations), self.symbols.added().len());
        let replacement = guarded(|| generate::write(&mut self.symbols, lifted, program, &options))
            .map_err(Failure::Dirty)?;
        region.is_loose = program.is_loose;

        let limit = CODE_OPERATIONS + CODE_GROWTH * old_size;
        if is_automatic && size(&[replacement]) + size(&self.symbols.added()[known..]) > limit {
            return Err(Failure::Dirty(format!("the new loops would have more than {limit} operations")));
        }
        replacement.set_attribute(APPLIED, kiln_dialect::to_attribute(replacement.context(), &region.script));
        let verdict = suspect.map_or(Ok(()), Operation::verify);
        verdict.map_err(|why| Failure::Dirty(format!("the new loops would not be valid IR: {why}")))
    }
}

fn size(operations: &[Operation]) -> usize {
    operations.iter().map(|operation| operation.walk().len()).sum()
}
