//! The one ladder of fallbacks. Where a script costs too much to find, to check or to generate, a plainer one may not.

use std::collections::HashSet;

use kiln_clay::{Auto, Outcome, Script};
use kiln_scheduler::{Decision, FallbackLevel, Outlook, Steps, Strategy};
use kiln_scop::{Dependences, Phase, Reach, Schedule, Scop, Undecided, guarded};

use crate::{Author, Options, Plan, RegionPlan, Verdict};

/// Each level, with what the user is told of its scripts.
const LADDER: [(FallbackLevel, &str); 4] = [
    (FallbackLevel::Full, "the loops are not fused or skewed"),
    (FallbackLevel::SourceOrder, "the loops are not fused or skewed"),
    (FallbackLevel::NestByNest, "each nest is taken alone"),
    (FallbackLevel::Threads, "the loops only get threads"),
];

/// The scheduler, for one machine.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Optimizer {
    pub options: kiln_scheduler::Options,
}

impl Options {
    pub fn optimizer(&self) -> Optimizer {
        Optimizer {
            options: kiln_scheduler::Options { strategy: self.strategy, machine: self.target.machine },
        }
    }
}

/// What decides a region's script, beside its model.
#[derive(Clone, PartialEq)]
pub(crate) struct Chooser {
    pub optimizer: Optimizer,
    /// Without one nothing is priced, and the boldest script is taken.
    pub outlook: Option<Outlook>,
}

impl RegionPlan {
    fn chooser(&self, options: &Options) -> Chooser {
        let prices = options.thresholds && options.strategy == Strategy::Locality;
        let outlook = prices.then(|| Outlook { has_threads: self.has_threads(), sizes: None });
        Chooser { optimizer: options.for_region(self).optimizer(), outlook }
    }
}

/// What one level has given.
#[derive(Clone)]
struct Reached<T> {
    found: T,
    level: FallbackLevel,
    shortfall: Option<String>,
}

enum Miss {
    /// The scheduler sees nothing to gain.
    Final(String),
    /// A plainer script may do.
    Failed(String),
    /// The same, in a way that is no news to the user: the search often has nothing to offer.
    Quiet(String),
}

/// Where a descent starts.
#[derive(Default)]
struct Start {
    /// The level whose loops could not be generated, and why.
    failed: Option<(FallbackLevel, String)>,
    shortfall: Option<String>,
}

fn descend<T>(
    start: Start,
    attempt: impl Fn(FallbackLevel) -> Result<T, Miss>,
) -> Result<Reached<T>, String> {
    let ((tried, mut trouble), mut quiet) = (start.failed.unzip(), None);
    for (level, loss) in LADDER.into_iter().filter(|it| Some(it.0) > tried) {
        match guarded(|| attempt(level)).unwrap_or_else(|fault| Err(Miss::Failed(fault))) {
            Ok(found) => {
                let plainer = trouble.map(|why| format!("{loss}, since {why}"));
                return Ok(Reached { found, level, shortfall: plainer.or(start.shortfall) });
            }
            Err(Miss::Final(why)) => {
                quiet = Some(why);
                break;
            }
            Err(Miss::Failed(why)) => trouble = trouble.or(Some(why)),
            Err(Miss::Quiet(why)) => quiet = Some(why),
        }
    }
    Err(trouble.or(start.shortfall).or(quiet).expect("each attempt gives a script or a reason"))
}

/// Finds the first script of each region that has none. Irregular ones that hold each other go from the outside in.
pub(crate) fn schedule(plan: &mut Plan, options: &Options) {
    let is_due = |it: &RegionPlan| it.author == Author::Scheduler && it.is_open();
    while plan.regions.iter().any(is_due) {
        let held_by = |test: &dyn Fn(&RegionPlan) -> bool| -> HashSet<usize> {
            let held =
                plan.regions.iter().filter(|it| test(it)).flat_map(|it| it.circumstances.holds.clone());
            held.filter(|&it| plan.regions[it].region.nest.reach == Reach::Irregular).collect()
        };
        let (waiting, covered) =
            (held_by(&is_due), held_by(&|it| matches!(it.verdict, Verdict::Transform(_))));
        let mut ready = Vec::new();
        for (number, region) in plan.regions.iter_mut().enumerate().filter(|it| is_due(it.1)) {
            if covered.contains(&number) {
                region.leave_alone("it is part of a larger region, which has a script".into());
            } else if !waiting.contains(&number) {
                ready.push(region);
            }
        }
        schedule_all(ready, options);
    }
}

fn schedule_all(mut regions: Vec<&mut RegionPlan>, options: &Options) {
    let own = |region: &RegionPlan| region.chooser(options);
    while let Some(chooser) = regions.first().map(|region| own(region)) {
        let alike: Vec<_> = regions.extract_if(.., |region| own(region) == chooser).collect();
        let scops = alike.iter().map(|it| it.region.scop.clone());
        let choices = options.workers.finish(scops, |scop| chooser.first_script(scop));
        for region in alike {
            region.accept(choices[&region.region.scop].clone());
        }
    }
}

impl RegionPlan {
    /// Replaces a script of the scheduler's whose loops cannot be generated.
    pub(crate) fn settle_for_less(&mut self, why: String, options: &Options) {
        let Verdict::Transform(outcome) = std::mem::replace(&mut self.verdict, Verdict::Reject) else {
            unreachable!("only a transformed region is generated")
        };
        // A script that has changed the statements has other dependences.
        let (scop, chooser) = (&self.region.scop, self.chooser(options));
        let known = outcome.dependences.filter(|_| outcome.scop == *scop);
        let dependences = match known.map_or_else(|| dependences(scop), Ok) {
            Ok(found) => found,
            Err(why) => return self.leave_alone(why),
        };
        let start = Start { failed: self.level.zip(Some(why)), shortfall: self.shortfall.take() };
        self.accept(descend(start, |level| {
            match chooser.script(&self.region.scop, &dependences, level)? {
                same if same.script.words() == self.script.words() => Err(Miss::Quiet(String::new())),
                other => Ok(other),
            }
        }));
    }

    fn accept(&mut self, choice: Result<Reached<Outcome>, String>) {
        match choice {
            Ok(Reached { found, level, shortfall }) => {
                (self.level, self.shortfall) = (Some(level), shortfall);
                self.transform(found);
            }
            Err(why) => self.leave_alone(why),
        }
    }
}

impl Optimizer {
    /// The checked script that `auto()` stands for, or why there is none.
    pub fn automatic(self, scop: &Scop) -> Result<Script, String> {
        Chooser { optimizer: self, outlook: None }.choose(scop)
    }
}

impl Chooser {
    pub fn choose(&self, scop: &Scop) -> Result<Script, String> {
        self.first_script(scop).map(|it| it.found.script)
    }

    fn first_script(&self, scop: &Scop) -> Result<Reached<Outcome>, String> {
        let dependences = dependences(scop)?;
        let why = "some dependences are assumed, since finding them needs more than its budget";
        let start = Start { failed: None, shortfall: dependences.is_approximate().then(|| why.to_owned()) };
        descend(start, |level| self.script(scop, &dependences, level))
    }

    /// The scheduler's script goes through its text and the check, as a user's does.
    fn script(&self, scop: &Scop, dependences: &Dependences, level: FallbackLevel) -> Result<Outcome, Miss> {
        Phase::Script.run(scop, || {
            let options = &self.optimizer.options;
            let decision = match &self.outlook {
                Some(outlook) => kiln_scheduler::choose(scop, dependences, options, level, outlook),
                None => kiln_scheduler::schedule(scop, dependences, options, level),
            };
            let text = match decision {
                Ok(Decision::Script(script)) => script.to_string(),
                Ok(Decision::LeaveAlone(why)) => return Err(Miss::Final(why)),
                Err(why) => return Err(miss(level, why)),
            };
            let refused = |error: &kiln_clay::Diagnostic| {
                Miss::Failed(format!("Kiln's own script was refused: {}", error.message))
            };
            let script = kiln_clay::parse(&text).map_err(|errors| refused(&errors[0]))?.remove(0);
            let options = kiln_clay::Options { dependences: Some(dependences), ..Default::default() };
            kiln_clay::run(scop, &script, options).map_err(|error| refused(&error))
        })
    }
}

fn dependences(scop: &Scop) -> Result<Dependences, String> {
    guarded(|| Dependences::of(scop).map_err(|why| why.to_string())).flatten()
}

fn miss(level: FallbackLevel, why: Undecided) -> Miss {
    match level == FallbackLevel::Full && why != Undecided::OverBudget {
        true => Miss::Quiet(why.to_string()),
        false => Miss::Failed(why.to_string()),
    }
}

impl Auto for Optimizer {
    /// An untouched region gets a new schedule. Otherwise the script's fusion and skewing stay as they are.
    fn complete(
        &self,
        scop: &Scop,
        dependences: &Dependences,
        schedule: &Schedule,
        at: &[usize],
    ) -> Result<Steps, String> {
        if !at.is_empty() || *schedule != scop.original {
            return kiln_scheduler::complete(scop, dependences, &self.options, schedule, at)
                .map_err(|why| why.to_string());
        }
        let steps = |level| {
            kiln_scheduler::steps(scop, dependences, &self.options, level).map_err(|why| miss(level, why))
        };
        descend(Start::default(), steps).map(|it| it.found)
    }
}
