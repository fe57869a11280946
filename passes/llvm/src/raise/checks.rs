//! What a region's checks protect. The guard must not read what the source would never get to, since a check fails first.

use std::rc::Rc;

use itertools::Itertools;
use kiln_math::{Condition, Formula};
use kiln_scop::Assumption;
use kiln_scop::sets::{self, Space};

use super::dataflow::{Action, Check, Place, Step};
use super::obstacle::{Result, refuse};
use super::symbolic::{Parameter, Parameters};
use crate::ir::*;

/// A step's position in the text, and its place.
pub type Point = (usize, Rc<Place>);

type Test = (Assumption, Formula);

/// Each with its position in the text.
pub struct Checks<'a>(Vec<(usize, Value, &'a Check, &'a Place)>);

impl<'a> Checks<'a> {
    pub fn among(steps: &[&'a Step]) -> Checks<'a> {
        let check = |(position, step): (usize, &&'a Step)| match &step.action {
            Action::Check(branch, check) => Some((position, *branch, check, &*step.place)),
            _ => None,
        };
        Checks(steps.iter().enumerate().filter_map(check).collect())
    }

    /// Whether the source gets to a point before any check can fail that the guard has not made by then.
    pub fn let_reach(&self, (position, place): &Point, parameters: &Parameters) -> bool {
        self.0.iter().all(|&(own, _, check, at)| match own < *position {
            true => !matches!(check, Check::Data(..)),
            false => runs_wherever(place, at, parameters.all.len()).is_ok_and(|it| it),
        })
    }

    /// To find a width is to read the whole table, so the tests of checks go first where they can.
    pub fn before_widths(&self, tests: Vec<Test>, parameters: &Parameters) -> Result<Vec<Test>> {
        let used =
            |test: &Test| (0..parameters.all.len()).filter(|&it| test.1.uses_parameter(it)).collect_vec();
        let is_width = |number: usize| matches!(parameters.all[number], Parameter::Width([row, _]) if !parameters.runs_to_own_size(row));
        let Some(first) = self.0.first().filter(|_| (0..parameters.all.len()).any(is_width)) else {
            return Ok(tests);
        };
        let is_check = |test: &Test| test.0 == Assumption::ChecksPass;
        let is_at_hand = |number: usize| parameters.is_at_hand(number);
        let (mut ordered, rest): (Vec<_>, Vec<_>) =
            tests.into_iter().partition(|it| is_check(it) && used(it).into_iter().all(is_at_hand));
        ordered.extend(rest);
        let start = ordered.iter().position(|it| used(it).into_iter().any(is_width));
        let (early, late) = ordered.split_at(start.unwrap_or(ordered.len()));
        let is_on_data = self.0.iter().any(|it| matches!(it.2, Check::Data(..)));
        if is_on_data || late.iter().any(is_check) && !early.iter().any(is_check) {
            return refuse(first.1, "a check may fail before the sizes of all rows are read");
        }
        Ok(ordered)
    }
}

/// Whether `place`, if it runs at all, does so in each iteration of the outer loops in which `other` does.
fn runs_wherever(place: &Place, other: &Place, parameters: usize) -> Result<bool> {
    let outer = |of: &Place, iterators: usize| -> Result<Condition> {
        let whole = Space { parameters, iterators: of.depth };
        let part = whole.union(&of.domain)?.project_out(parameters + iterators..whole.variables());
        Ok(whole.condition(&part.simplify())?)
    };
    let depth = place.depth.min(other.depth);
    let (own, others) = (outer(place, depth)?, outer(other, depth)?.and(&outer(place, 0)?));
    let is_within = |case: &Vec<_>| {
        own.cases.iter().any(|own| own.iter().all(|claim| sets::implies(case, claim) == Ok(true)))
    };
    Ok(others.cases.iter().all(is_within))
}
