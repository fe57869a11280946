//! The scheduler's scripts, from the most ambitious to the plainest.

use kiln_clay::Outcome;
use kiln_model::{Dependences, Phase, Scop, Undecided};
use kiln_scheduler::{Ambition, Decision};

use super::{Options, Region, Verdict};
use crate::fault::guarded;

enum Miss {
    /// The scheduler sees nothing to gain.
    Final(String),
    /// A plainer script may do.
    Failed(String),
    /// The same, in a way that is no news to the user: the search often has nothing to offer.
    Quiet(String),
}

impl Region {
    /// Finds the region's first script.
    pub(super) fn schedule(&mut self, options: &Options) {
        match guarded(|| Dependences::of(&self.scop).map_err(|why| why.to_string())).flatten() {
            Ok(dependences) => {
                let why = "some dependences are assumed, since finding them needs more than its budget";
                self.shortfall = dependences.is_approximate().then(|| why.to_owned());
                self.descend(&dependences, None, options);
            }
            Err(why) => self.leave_alone(why),
        }
    }

    /// Replaces a script whose loops cannot be generated.
    pub(super) fn settle_for_less(&mut self, why: String, options: &Options) {
        let Verdict::Transform(outcome) = std::mem::replace(&mut self.verdict, Verdict::Reject) else {
            unreachable!("only a transformed region is generated")
        };
        self.descend(&outcome.dependences.expect("the script was checked"), Some(why), options);
    }

    /// `trouble` is what went wrong with a more ambitious script.
    fn descend(&mut self, dependences: &Dependences, mut trouble: Option<String>, options: &Options) {
        let (tried, mut quiet) = (self.ambition, None);
        for ambition in Ambition::ALL.into_iter().filter(|&it| Some(it) > tried) {
            let attempt =
                || Phase::Script.run(&self.scop, || script(&self.scop, dependences, options, ambition));
            match guarded(attempt).unwrap_or_else(|fault| Err(Miss::Failed(fault))) {
                // Its loops have failed already.
                Ok(outcome) if tried.is_some() && outcome.script.words() == self.script.words() => {}
                Ok(outcome) => {
                    let plainer = trouble.map(|why| format!("{}, since {why}", describe(ambition)));
                    self.shortfall = plainer.or(self.shortfall.take());
                    self.ambition = Some(ambition);
                    return self.transform(outcome);
                }
                Err(Miss::Final(why)) => {
                    quiet = Some(why);
                    break;
                }
                Err(Miss::Failed(why)) => trouble = trouble.or(Some(why)),
                Err(Miss::Quiet(why)) => quiet = Some(why),
            }
        }
        let why = trouble.or(self.shortfall.take()).or(quiet);
        self.leave_alone(why.expect("each attempt gives a script or a reason"));
    }
}

fn describe(ambition: Ambition) -> &'static str {
    match ambition {
        Ambition::Full | Ambition::SourceOrder => "the loops are not fused or skewed",
        Ambition::NestByNest => "each nest is taken alone",
        Ambition::Threads => "the loops only get threads",
    }
}

/// The scheduler's script goes through its text and the check, as a user's does.
fn script(
    scop: &Scop,
    dependences: &Dependences,
    options: &Options,
    ambition: Ambition,
) -> Result<Outcome, Miss> {
    let text = match kiln_scheduler::schedule_with(scop, dependences, &options.for_scheduler(), ambition) {
        Ok(Decision::Script(script)) => script.to_string(),
        Ok(Decision::LeaveAlone(why)) => return Err(Miss::Final(why)),
        Err(why) if why != Undecided::OverBudget && ambition == Ambition::Full => {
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
