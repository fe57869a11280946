//! The scheduler's scripts, from the most ambitious to the plainest.

use kiln_clay::{Outcome, Script};
use kiln_scheduler::{Decision, FallbackLevel, Options};
use kiln_scop::{Dependences, Phase, Scop, Undecided};

use super::{Region, Verdict};
use crate::Workers;
use crate::fault::guarded;

/// The scheduler's script for a region, or why it has none.
type Choice = Result<Chosen, String>;

#[derive(Clone)]
struct Chosen {
    outcome: Outcome,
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

/// Finds the first script of each region.
pub(super) fn schedule(mut regions: Vec<&mut Region>, options: &super::Options, workers: Workers) {
    let own = |region: &Region| options.for_region(region).for_scheduler();
    while let Some(options) = regions.first().map(|region| own(region)) {
        let alike: Vec<_> = regions.extract_if(.., |region| own(region).machine == options.machine).collect();
        let scops = alike.iter().map(|region| region.scop.clone());
        let choices = workers.finish(scops, |scop| choose(scop, options));
        for region in alike {
            region.accept(choices[&region.scop].clone());
        }
    }
}

fn choose(scop: &Scop, options: Options) -> Choice {
    let dependences = guarded(|| Dependences::of(scop).map_err(|why| why.to_string())).flatten()?;
    let why = "some dependences are assumed, since finding them needs more than its budget";
    descend(scop, &dependences, options, dependences.is_approximate().then(|| why.to_owned()), None)
}

/// A script whose loops cannot be generated.
struct Setback<'a> {
    level: Option<FallbackLevel>,
    script: &'a Script,
    why: String,
}

impl Region {
    /// Replaces a script whose loops cannot be generated.
    pub(super) fn settle_for_less(&mut self, why: String, options: Options) {
        let Verdict::Transform(outcome) = std::mem::replace(&mut self.verdict, Verdict::Reject) else {
            unreachable!("only a transformed region is generated")
        };
        let dependences = outcome.dependences.expect("the script was checked");
        let setback = Setback { level: self.level, script: &self.script, why };
        let choice = descend(&self.scop, &dependences, options, self.shortfall.take(), Some(setback));
        self.accept(choice);
    }

    fn accept(&mut self, choice: Choice) {
        match choice {
            Ok(Chosen { outcome, level, shortfall }) => {
                (self.level, self.shortfall) = (Some(level), shortfall);
                self.transform(outcome);
            }
            Err(why) => self.leave_alone(why),
        }
    }
}

fn descend(
    scop: &Scop,
    dependences: &Dependences,
    options: Options,
    shortfall: Option<String>,
    setback: Option<Setback>,
) -> Choice {
    let (tried, failed) = (setback.as_ref().and_then(|it| it.level), setback.as_ref().map(|it| it.script));
    let (mut trouble, mut quiet) = (setback.map(|it| it.why), None);
    for level in FallbackLevel::ALL.into_iter().filter(|&it| Some(it) > tried) {
        let attempt = || Phase::Script.run(scop, || script(scop, dependences, options, level));
        match guarded(attempt).unwrap_or_else(|fault| Err(Miss::Failed(fault))) {
            Ok(outcome) if failed.is_some_and(|it| it.words() == outcome.script.words()) => {}
            Ok(outcome) => {
                let plainer = trouble.map(|why| format!("{}, since {why}", describe(level)));
                return Ok(Chosen { outcome, level, shortfall: plainer.or(shortfall) });
            }
            Err(Miss::Final(why)) => {
                quiet = Some(why);
                break;
            }
            Err(Miss::Failed(why)) => trouble = trouble.or(Some(why)),
            Err(Miss::Quiet(why)) => quiet = Some(why),
        }
    }
    Err(trouble.or(shortfall).or(quiet).expect("each attempt gives a script or a reason"))
}

fn describe(level: FallbackLevel) -> &'static str {
    match level {
        FallbackLevel::Full | FallbackLevel::SourceOrder => "the loops are not fused or skewed",
        FallbackLevel::NestByNest => "each nest is taken alone",
        FallbackLevel::Threads => "the loops only get threads",
    }
}

/// The scheduler's script goes through its text and the check, as a user's does.
fn script(
    scop: &Scop,
    dependences: &Dependences,
    options: Options,
    level: FallbackLevel,
) -> Result<Outcome, Miss> {
    let text = match kiln_scheduler::schedule_with(scop, dependences, &options, level) {
        Ok(Decision::Script(script)) => script.to_string(),
        Ok(Decision::LeaveAlone(why)) => return Err(Miss::Final(why)),
        Err(why) if why != Undecided::OverBudget && level == FallbackLevel::Full => {
            return Err(Miss::Quiet(why.to_string()));
        }
        Err(why) => return Err(Miss::Failed(why.to_string())),
    };
    let refused = |error: &kiln_clay::Diagnostic| {
        Miss::Failed(format!("Kiln's own script was refused: {}", error.message))
    };
    let script = kiln_clay::parse(&text).map_err(|errors| refused(&errors[0]))?.remove(0);
    let options = kiln_clay::Options { dependences: Some(dependences), ..Default::default() };
    kiln_clay::run(scop, &script, options).map_err(|error| refused(&error))
}
