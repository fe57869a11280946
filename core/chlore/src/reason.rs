//! Says in a few words what a step achieves.

use itertools::Itertools;
use kiln_clay::Step;
use kiln_scop::{Piece, Schedule, Scop};

/// A comment for `step`, which is about to be applied to `before`. Empty if it does not apply.
pub fn reason(scop: &Scop, before: &Schedule, step: &Step) -> String {
    let mut after = before.clone();
    let target = before.under(step.at()).next();
    let (Ok(()), Some(piece)) = (step.apply(scop, &mut after), target) else { return String::new() };
    let (at, inside) = (step.at(), statements(scop, before.under(step.at())));
    let name = |depth: usize| &piece.dimensions[depth - 1].name;
    let expr = |depth: usize| {
        let exprs =
            after.under(at).map(|piece| piece.dimensions[depth - 1].expr.show(scop.names(piece.statement)));
        format!("{} now runs over {}", name(depth), listed(exprs))
    };
    match *step {
        Step::Reorder { .. } => format!("the order is now {}", statements(scop, after.under(at))),
        Step::Split { depth, .. } => {
            let later = before.under(&at[..depth]).filter(|other| other.position[..] > *at);
            let later = statements(scop, later.filter(|other| !other.position.starts_with(at)));
            format!("fission: a separate {} loop for {later}", name(depth))
        }
        Step::Fuse { .. } => {
            format!("fusion: one {} loop for {}", name(at.len()), statements(scop, after.under(at)))
        }
        Step::Shift { depth, .. } => format!("reindexing: {}", expr(depth)),
        Step::Skew { depth, .. } | Step::Reshape { depth, .. } => format!("skewing: {}", expr(depth)),
        Step::Reverse { depth, .. } => format!("reversal: {}", expr(depth)),
        Step::Grain { depth, .. } | Step::Densify { depth, .. } => format!("scaling: {}", expr(depth)),
        Step::Interchange { depth, other_depth, .. } => {
            format!(
                "permutation: {} goes outside {}",
                name(depth.max(other_depth)),
                name(depth.min(other_depth))
            )
        }
        Step::Stripmine { depth, size, .. } => format!("{} runs in strips of {size}", name(depth)),
        Step::Tile { ref sizes, .. } => format!("tiles of {} for {inside}", sizes.iter().format(" x ")),
        Step::Linearize { depth, .. } => format!("{} no longer runs in strips", name(depth + 1)),
        Step::IndexSetSplit { .. } => {
            let cuts =
                after.under(at).last().and_then(|half| Some((half.conditions.last()?, half.statement)));
            let cut = cuts.map(|(cut, statement)| cut.show(scop.names(statement)));
            format!("sets apart the instances where {}", cut.unwrap_or_default())
        }
        Step::Collapse { .. } => format!("joins the halves of {inside}"),
        Step::Embed { .. } => format!("one more loop around {inside}"),
        Step::Unembed { .. } => format!("one loop less around {inside}"),
        Step::Parallelize { .. } => format!("threads share the iterations of {}", name(at.len())),
        Step::Unroll { factor, .. } | Step::UnrollJam { factor, .. } => {
            format!("{factor} copies of {inside}")
        }
        Step::Pack { ref array, .. } => format!("reads {array} from a copy in loop order"),
        Step::Vectorize { lanes, .. } => format!("{lanes} lanes along {}", name(at.len())),
    }
}

fn statements<'a>(scop: &Scop, pieces: impl Iterator<Item = &'a Piece>) -> String {
    listed(pieces.map(|piece| scop[piece.statement].name.clone()))
}

fn listed(items: impl Iterator<Item = String>) -> String {
    const SHOWN: usize = 5;
    let items = items.unique().collect_vec();
    match items.split_at_checked(SHOWN) {
        Some((shown, rest)) if !rest.is_empty() => format!("{} and {} more", shown.join(", "), rest.len()),
        _ => items.join(", "),
    }
}
