//! The verdict on two accesses.

use std::collections::{BTreeSet, HashSet};

use itertools::Itertools;
use kiln_math::Expr;
use kiln_scop::{Result, Undecided};

use super::MAX_FAILURES;
use crate::concurrency::{Instance, at_once, on_two_threads};
use crate::overlap::{Aliasing, Overlap, aliasing};
use crate::report::Verdict;
use crate::rewrite::Certainty;
use crate::solve::{Model, solve};
use crate::terms::{Definition, Free, Freedom};
use crate::{Formula, Time, Trace};

/// The work on one construct.
pub struct Effort {
    pub budget: usize,
    pub failures: usize,
    /// Spares the many accesses that differ only in their place in the text.
    pub asked: HashSet<(Formula, Vec<usize>)>,
}

pub struct Pair<'a> {
    pub trace: &'a mut Trace,
    pub start: Time,
    pub first: &'a Instance,
    pub second: &'a Instance,
}

impl Pair<'_> {
    pub(super) fn judge(&mut self, effort: &mut Effort, blamed: &[usize]) -> Verdict {
        let (first, second) = (&self.first.access, &self.second.access);
        let mut assumptions = BTreeSet::new();
        let aliasing = aliasing(self.trace, self.start, first.object, second.object);
        if matches!(aliasing, Aliasing::Never) {
            return Verdict::RaceFree { assumptions };
        }
        let together = at_once(self.trace, self.first, self.second);
        // The innermost conditions are the likeliest to keep two accesses apart.
        let paths = Formula::all(first.path.iter().rev().interleave(second.path.iter().rev()).cloned());
        let paths = Formula::all([paths, on_two_threads(self.first, self.second)]);
        let outcome = match aliasing {
            _ if together.is(false) => Ok(None),
            Aliasing::Never => Ok(None),
            Aliasing::Assumed(assumption) => {
                assumptions.insert(assumption);
                Ok(None)
            }
            Aliasing::Possible(reason) => self
                .ask(effort, &Formula::all([together, paths]))
                .map(|model| model.map(|_| Verdict::Unknown { reason })),
            Aliasing::Same => {
                if self.trace.object(first.object).has_assumed_rows {
                    let name = &self.trace.object(first.object).name;
                    assumptions.insert(format!("the rows of `{name}` do not overlap"));
                }
                let overlap = Overlap::of(self.trace, self.start, first, second);
                let race = Formula::all([overlap.exactly.clone(), together, paths.clone()]);
                match effort.asked.insert((race.clone(), blamed.to_vec())) {
                    true => self.in_one_object(effort, race, &overlap, &paths, &mut assumptions),
                    false => Ok(None),
                }
            }
        };
        match outcome {
            Ok(verdict) => verdict.unwrap_or(Verdict::RaceFree { assumptions }),
            Err(error) => Verdict::Unknown { reason: format!("for {}, {error}", self.both()) },
        }
    }

    fn in_one_object(
        &mut self,
        effort: &mut Effort,
        mut race: Formula,
        overlap: &Overlap,
        paths: &Formula,
        assumptions: &mut BTreeSet<String>,
    ) -> Result<Option<Verdict>> {
        let mut may = self.ask(effort, &race);
        // Nothing in a function says that its `lda` is at least its `n`, and callers make it so.
        let bounded = self.trace.terms.cone(paths.exprs());
        for (pitch, rows) in overlap.pitches.iter().filter(|(pitch, _)| !bounded.contains(pitch)) {
            if let Definition::Free(Free { freedom: Freedom::Input(pitch), .. }) =
                self.trace.terms.definition(*pitch)
                && !matches!(may, Ok(None))
            {
                let name = &self.trace.object(self.first.access.object).name;
                assumptions.insert(format!("`{pitch}` keeps the rows of `{name}` apart"));
                race = Formula::all([Formula::zero(rows.clone()), race]);
                may = self.ask(effort, &race);
            }
        }
        if matches!(may, Ok(None)) {
            return Ok(None);
        }
        let certain = Certainty::default().formula(&mut self.trace.terms, &race);
        if let Some(rough) = self.ask(effort, &certain)? {
            let model =
                solve(&self.trace.terms, &certain, true, &mut effort.budget).ok().flatten().unwrap_or(rough);
            return Ok(Some(Verdict::Race(Box::new(self.witness(model, &race, paths)))));
        }
        may?;
        let cause = self.obstacle(race.conjuncts().iter().flat_map(Formula::exprs));
        Ok(Some(Verdict::Unknown { reason: format!("whether {} race depends on {cause}", self.both()) }))
    }

    fn ask(&self, effort: &mut Effort, question: &Formula) -> Result<Option<Model>> {
        if question.is(false) {
            return Ok(None);
        }
        if effort.failures > MAX_FAILURES {
            return Err(Undecided::OverBudget);
        }
        solve(&self.trace.terms, question, false, &mut effort.budget).inspect_err(|_| effort.failures += 1)
    }

    /// The first opaque variable that leaves one of these unknown for good, or else the first of all.
    fn obstacle<'e>(&mut self, exprs: impl Iterator<Item = &'e Expr>) -> String {
        let (terms, mut certainty) = (&mut self.trace.terms, Certainty::default());
        let exprs = exprs.sorted_by_cached_key(|expr| !certainty.is_known(terms, expr).is(false));
        let mut variables = exprs.flat_map(|expr| terms.cone([expr]).into_iter().rev());
        let what = variables.find_map(|variable| match terms.definition(variable) {
            Definition::Free(Free { freedom: Freedom::Opaque(what), .. }) => Some(what.to_string()),
            _ => None,
        });
        what.unwrap_or_else(|| "a division by zero".to_owned())
    }

    fn both(&self) -> String {
        let [first, second] =
            [self.first, self.second].map(|it| format!("`{}` at {}", it.access.text, it.access.position));
        if first == second { format!("the instances of {first}") } else { format!("{first} and {second}") }
    }
}
