//! Microkernels: the innermost loops of a nest, with the copies and lanes that they hold.
//!
//! A microkernel tests its own bounds, so the loops around it need only cover it.

mod edge;
mod prefetch;
mod reach;
mod registers;
mod transpose;
mod unit;
mod versions;
mod windows;

use itertools::Itertools;
use kiln_isl::Result;
use kiln_math::Constraint;
use kiln_scop::{Mark, sets};

use crate::part::Part;
use crate::{Code, Setting};
use kiln_scop::bounds::{Bounds, slope};
pub use transpose::WIDEST_BLOCK;
use unit::Unit;

pub struct Microkernel<'a> {
    setting: Setting<'a>,
    parts: &'a [Part<'a>],
    units: Vec<Unit>,
    /// The number of dimensions outside the microkernel.
    pub outer: usize,
    /// The number of dimensions outside its copies and lanes. Those from `outer` on are the microkernel's own loops.
    depth: usize,
}

/// Whether only copies and lanes are left from `depth` on.
pub fn is_straight(part: &Part, depth: usize) -> bool {
    part.piece.dimensions[depth..].iter().all(|dimension| dimension.mark.copies().is_some())
}

impl<'a> Microkernel<'a> {
    /// The microkernel without loops, of parts that are straight from `depth` on.
    pub fn straight(setting: Setting<'a>, parts: &'a [Part], depth: usize) -> Microkernel<'a> {
        Microkernel { setting, parts, units: unit::units(setting, parts, depth), outer: depth, depth }
    }

    /// The microkernel whose outermost loop is the one at `outer` that all the parts share, if it can be one.
    pub fn looping(setting: Setting<'a>, parts: &'a [Part], outer: usize) -> Option<Microkernel<'a>> {
        let first = parts[0].piece;
        let shared = parts.iter().map(|part| first.shared_loops(part.piece)).min()?;
        let depth = (outer + 1..=shared).find(|&depth| parts.iter().all(|part| is_straight(part, depth)))?;
        let is_real = |mark: Mark| mark.copies().is_none();
        // isl steps over the holes of a lattice, where a microkernel would test every iteration.
        let has_holes = |part: &Part| {
            let stays =
                |it: &Constraint| !it.expr.uses_iterator(depth - 1) || !it.is_equality || it.expr.is_affine();
            part.piece.depth() == depth && !part.constraints.iter().all(stays)
        };
        if !first.dimensions[outer..depth].iter().all(|it| is_real(it.mark)) || parts.iter().all(has_holes) {
            return None;
        }
        let is_chain = depth > outer + 1;
        if is_chain && !accumulates(parts, outer, depth) {
            return None;
        }
        let microkernel = Microkernel { outer, ..Microkernel::straight(setting, parts, depth) };
        let is_bounded = microkernel.units.iter().all(|unit| unit.reach(depth - 1).is_bounded());
        (is_bounded && (!is_chain || microkernel.is_rectangular())).then_some(microkernel)
    }

    /// Whether it has copies or lanes.
    fn is_blocked(&self) -> bool {
        self.parts.iter().any(|part| part.piece.depth() > self.depth)
    }

    fn is_own(&self, constraint: &Constraint) -> bool {
        (self.outer..self.depth).any(|dimension| constraint.expr.uses_iterator(dimension))
    }

    /// Whether each loop has the same bounds in all units and lanes, whatever the other loops do.
    fn is_rectangular(&self) -> bool {
        let is_bound = |constraint: &Constraint| {
            let used =
                (self.outer..=self.depth).filter(|&dimension| constraint.expr.uses_iterator(dimension));
            used.exactly_one().is_ok_and(|dimension| slope(&constraint.expr, dimension).is_some())
        };
        let own = self
            .units
            .iter()
            .map(|unit| unit.constraints.iter().filter(|it| self.is_own(it)).sorted().collect_vec());
        own.dedup().exactly_one().is_ok_and(|own| {
            own.iter().all(|it| is_bound(it))
                && (self.outer..self.depth)
                    .all(|dimension| Bounds::on(dimension, own.iter().copied()).is_bounded())
        })
    }

    /// The microkernel's code, for a place where `known` holds.
    pub fn code(mut self, known: &[Constraint]) -> Result<Code> {
        let mut settled = Vec::new();
        let outside = self.units.iter().flat_map(|unit| unit.constraints.iter().map(|it| (it, unit.lanes)));
        for (constraint, lanes) in outside.filter(|it| !self.is_own(it.0)).unique() {
            if implies_all(known, &lanes.for_all(constraint))? {
                settled.push((constraint.clone(), lanes));
            }
        }
        for unit in &mut self.units {
            let lanes = unit.lanes;
            unit.constraints.retain(|constraint| !settled.contains(&(constraint.clone(), lanes)));
        }
        versions::code(&self, known)
    }
}

/// Whether the parts write only cells that stay the same throughout the loops from `outer` to `depth`.
fn accumulates(parts: &[Part], outer: usize, depth: usize) -> bool {
    let writes = parts.iter().flat_map(|part| &part.accesses).filter(|access| access.is_write());
    let mut subscripts = writes.flat_map(|access| &access.subscripts);
    subscripts
        .all(|it| it.as_ref().is_some_and(|it| !(outer..depth).any(|dimension| it.uses_iterator(dimension))))
}

pub fn implies_all(known: &[Constraint], claims: &[Constraint]) -> Result<bool> {
    for claim in claims {
        if !known.iter().any(|it| registers::plainly_implies(it, claim)) && !sets::implies(known, claim)? {
            return Ok(false);
        }
    }
    Ok(true)
}
