//! The body of a microkernel at its edges. Copies become a loop again there, which keeps the code small.

use itertools::Itertools;
use kiln_math::{Constraint, Formula};
use kiln_scop::Mark;

use super::registers::{counts_below, plainly_implies};
use super::unit::units;
use crate::part::Part;
use crate::{Code, Finish, Range, Setting};

/// Runs parts that have only copies and lanes from `depth` on, each unit under its own test.
pub fn rolled(setting: Setting, parts: &[Part], depth: usize, known: &[Constraint]) -> Code {
    let group = |parts: &[Part]| match parts[0].piece.dimensions.get(depth).map(|dimension| dimension.mark) {
        Some(Mark::Unrolled(copies)) => {
            let range = Range::of_dimension(depth, Formula::constant(0), Formula::constant(copies - 1));
            let known = [known, &counts_below(depth, copies)].concat();
            range.around(Finish::Edge, rolled(setting, parts, depth + 1, &known))
        }
        _ => {
            let is_open = |claim: &Constraint| !known.iter().any(|it| plainly_implies(it, claim));
            Code::Block(
                units(setting, parts, depth).iter().map(|unit| unit.keeping(is_open).alone(0)).collect(),
            )
        }
    };
    Code::Block(
        parts.chunk_by(|left, right| left.piece.shared_loops(right.piece) > depth).map(group).collect_vec(),
    )
}
