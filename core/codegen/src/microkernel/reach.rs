//! How far a microkernel's only loop must run to cover its units.

use itertools::Itertools;
use kiln_math::{Atom, Constraint, Expr, Formula};

use super::Microkernel;
use super::unit::Unit;
use kiln_scop::bounds::Bounds;

pub struct Reach {
    pub first: Formula,
    pub last: Formula,
    /// Whether the units' ends may be any distance apart, as `N` and `M` are.
    pub is_scattered: bool,
}

impl Reach {
    /// A unit that does not run may have its ends anywhere, and must not stretch the loop.
    pub fn of(microkernel: &Microkernel) -> Reach {
        let bounds = microkernel.units.iter().map(|unit| unit.reach(microkernel.outer)).collect_vec();
        let is_live = |(unit, bounds): (&Unit, &Bounds)| {
            Formula::all([may_run(microkernel, unit), bounds.first().at_most(bounds.last())])
        };
        let live = microkernel.units.iter().zip(&bounds).map(is_live).collect_vec();
        let if_live = |ends: Vec<Formula>, otherwise: Formula| {
            let select = |(is_live, end): (&Formula, Formula)| is_live.clone().select(end, otherwise.clone());
            live.iter().zip(ends).map(select).collect_vec()
        };
        let mut firsts = bounds.iter().map(Bounds::first).collect_vec();
        let mut lasts = bounds.iter().map(Bounds::last).collect_vec();
        let firsts_are_close = are_close(bounds.iter().map(|it| &it.lower));
        let lasts_are_close = are_close(bounds.iter().map(|it| &it.upper));
        if !firsts_are_close {
            firsts = if_live(firsts.clone(), Formula::max(firsts));
        }
        if !lasts_are_close {
            lasts = if_live(lasts.clone(), Formula::min(lasts));
        }
        let is_scattered = !(firsts_are_close && lasts_are_close);
        Reach { first: Formula::min(firsts), last: Formula::max(lasts), is_scattered }
    }
}

/// What the loops around the microkernel must meet for some lane of the unit to run.
pub fn may_run(microkernel: &Microkernel, unit: &Unit) -> Formula {
    let needs = unit.lanes.relax(&unit.constraints);
    let outside: Vec<Constraint> = needs.into_iter().filter(|it| !microkernel.is_own(it)).collect();
    Formula::holds(&outside)
}

/// Whether the lists of limits differ only in constants.
fn are_close<'a>(limits: impl Iterator<Item = &'a Vec<Expr>>) -> bool {
    limits.map(|list| list.iter().map(without_constants).sorted().dedup().collect_vec()).all_equal()
}

fn without_constants(expr: &Expr) -> Expr {
    let inside_floors = |atom: &Atom| match atom {
        Atom::Floor(inner, divisor) => Some(without_constants(inner).floor_div(*divisor)),
        _ => None,
    };
    expr.substitute(&inside_floors).variable_part()
}
