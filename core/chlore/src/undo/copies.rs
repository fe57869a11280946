//! Unrolled copies and vector lanes, which divide a dimension into a quotient and a remainder.

use itertools::Itertools;
use kiln_clay::Step;
use kiln_math::linear::Combination;
use kiln_math::{Atom, Expr};
use kiln_scop::sets::Space;
use kiln_scop::{Dimension, Mark, Piece};

use super::tiles::reveal;
use super::{Guess, groups};
use crate::exprs::{exprs, floors, frozen, install, real_exprs, spans, without};
use crate::pieces::Pieces;

/// Ways to take one loop of copies or lanes off `leader`, and off the pieces that share its quotient loop.
pub fn guesses(nest: &Pieces, leader: usize) -> Vec<Guess> {
    let piece = &nest[leader];
    let mut guesses = Vec::new();
    for (remainder, &Dimension { mark, .. }) in frozen(piece) {
        let real = (0..remainder).rev().filter(|&level| piece.dimensions[level].is_real());
        for quotient in real.sorted_by_key(|&level| !is_quotient(piece, level, remainder)) {
            for (at, members) in groups(nest, leader, quotient) {
                let remainder_of = |member: usize| {
                    let levels =
                        frozen(&nest[member]).filter(|(level, it)| it.mark == mark && *level > quotient);
                    let best = levels
                        .map(|(level, _)| level)
                        .min_by_key(|&level| !is_quotient(&nest[member], quotient, level));
                    Some((member, if member == leader { remainder } else { best? }))
                };
                let Some(levels) = members.into_iter().map(remainder_of).collect::<Option<Vec<_>>>() else {
                    continue;
                };
                let Some(before) = rolled(nest, &at, quotient, &levels) else { continue };
                let at = before[leader].position[..=quotient].to_vec();
                let steps = match mark {
                    Mark::Vector(lanes) => vec![Step::Vectorize { at, lanes }],
                    Mark::Unrolled(factor) => {
                        vec![Step::Unroll { at: at.clone(), factor }, Step::UnrollJam { at, factor }]
                    }
                    Mark::Sequential | Mark::Parallel => Vec::new(),
                };
                let guess =
                    |step| Guess { before: before.clone(), step, adds: false, progress: levels.len() };
                guesses.extend(steps.into_iter().map(guess));
            }
        }
    }
    let quotients = frozen(piece).filter_map(|(_, copies)| quotient_of(copies));
    guesses.extend(quotients.flat_map(|quotient| reshapes(nest, leader, &quotient.clone().into())));
    let hidden = floors(exprs(piece)).into_iter().filter(|floor| !spans(piece, &floor.clone().into()));
    guesses.extend(hidden.filter_map(|floor| Some(Guess { progress: 0, ..reveal(nest, leader, &floor)? })));
    guesses
}

/// Where iterators have been added to a quotient loop, takes one of them out again.
fn reshapes(nest: &Pieces, piece: usize, quotient: &Expr) -> Vec<Guess> {
    let count = Space::around(exprs(&nest[piece])).iterators;
    let iterators = (0..count).map(Expr::iterator).collect_vec();
    let Some(Combination { factors, denominator }) =
        Combination::of_exprs(real_exprs(&nest[piece]).chain(&iterators), quotient)
    else {
        return Vec::new();
    };
    let added = &factors[factors.len() - count..];
    let mixed = quotient.clone() * denominator - Expr::affine(added, &[], 0);
    let guess = |(iterator, &factor): (usize, &i64)| {
        let mut before = nest.clone();
        let level = install(&mut before[piece], &mixed, &[])?;
        before[piece].dimensions[level].expr = mixed.clone() + Expr::iterator(iterator) * factor;
        let step = Step::Reshape {
            at: before[piece].position.clone(),
            depth: level + 1,
            iterator: iterator + 1,
            factor,
        };
        Some(Guess { before, step, adds: false, progress: 0 })
    };
    added.iter().enumerate().filter(|term| *term.1 != 0).filter_map(guess).collect()
}

/// The floor whose remainder this loop runs over, unless that has vanished.
fn quotient_of(dimension: &Dimension) -> Option<&Atom> {
    dimension
        .expr
        .terms()
        .iter()
        .map(|term| &term.0)
        .find(|atom| matches!(atom, Atom::Floor(expr, count) if expr.modulo(*count) == dimension.expr))
}

fn is_quotient(piece: &Piece, level: usize, remainder: usize) -> bool {
    quotient_of(&piece.dimensions[remainder])
        .is_none_or(|floor| piece.dimensions[level].expr == floor.clone().into())
}

/// Puts each piece's remainder, at the given level, back together with its quotient.
fn rolled(nest: &Pieces, at: &[usize], quotient: usize, remainders: &[(usize, usize)]) -> Option<Pieces> {
    let mut before = nest.clone();
    for &(member, remainder) in remainders {
        let (piece, copies) = (&mut before[member], &nest[member].dimensions[remainder]);
        if let Some(floor) = quotient_of(copies) {
            let expr: Expr = floor.clone().into();
            let level =
                if piece.dimensions[quotient].expr == expr { quotient } else { install(piece, &expr, &[])? };
            piece.dimensions.swap(level, quotient);
            let real = piece.dimensions.iter_mut().filter(|dimension| dimension.is_real());
            real.for_each(|dimension| dimension.expr = without(&dimension.expr, floor));
            piece.dimensions[quotient].expr = expr;
        }
        let whole = &mut piece.dimensions[quotient].expr;
        *whole = whole.clone() * copies.mark.copies()? + copies.expr.clone();
    }
    before.isolate(at, quotient);
    before.dissolve(remainders.iter().copied());
    Some(before)
}
