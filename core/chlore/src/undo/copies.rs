//! Unrolled copies and vector lanes, which divide a date into a quotient and a remainder.

use itertools::Itertools;
use kiln_clay::Step;
use kiln_model::{Atom, Dimension, Expr, Mark, Piece};

use super::{Guess, groups};
use crate::dates::{frozen, install, without};
use crate::nest::Nest;

/// Ways to take one loop of copies or lanes off `leader`, and off the pieces that share its quotient loop.
pub fn guesses(nest: &Nest, leader: usize) -> Vec<Guess> {
    let piece = &nest[leader];
    let mut guesses = Vec::new();
    for (remainder, &Dimension { mark, .. }) in frozen(piece) {
        let real = (0..remainder).rev().filter(|&row| piece.dimensions[row].mark.copies().is_none());
        for quotient in real.sorted_by_key(|&row| !is_quotient(piece, row, remainder)) {
            for (at, members) in groups(nest, leader, quotient) {
                let remainder_of = |member: usize| {
                    let rows = frozen(&nest[member]).filter(|(row, it)| it.mark == mark && *row > quotient);
                    let best = rows
                        .map(|(row, _)| row)
                        .min_by_key(|&row| !is_quotient(&nest[member], quotient, row));
                    Some((member, if member == leader { remainder } else { best? }))
                };
                let Some(rows) = members.into_iter().map(remainder_of).collect::<Option<Vec<_>>>() else {
                    continue;
                };
                let Some(before) = rolled(nest, &at, quotient, &rows) else { continue };
                let at = before[leader].position[..=quotient].to_vec();
                let steps = match mark {
                    Mark::Vector(lanes) => vec![Step::Vectorize { at, lanes }],
                    Mark::Unrolled(factor) => {
                        vec![Step::Unroll { at: at.clone(), factor }, Step::UnrollJam { at, factor }]
                    }
                    Mark::Sequential | Mark::Parallel => Vec::new(),
                };
                let guess = |step| Guess { before: before.clone(), step, adds: false, progress: rows.len() };
                guesses.extend(steps.into_iter().map(guess));
            }
        }
    }
    guesses
}

/// The floor whose remainder this loop runs over, unless that has vanished.
fn quotient_of(dimension: &Dimension) -> Option<&Atom> {
    dimension
        .expr
        .terms()
        .iter()
        .map(|term| &term.0)
        .find(|atom| matches!(atom, Atom::Floor(date, count) if date.modulo(*count) == dimension.expr))
}

fn is_quotient(piece: &Piece, row: usize, remainder: usize) -> bool {
    quotient_of(&piece.dimensions[remainder])
        .is_none_or(|floor| piece.dimensions[row].expr == floor.clone().into())
}

/// Puts each piece's remainder, in the given row, back together with its quotient.
fn rolled(nest: &Nest, at: &[usize], quotient: usize, remainders: &[(usize, usize)]) -> Option<Nest> {
    let mut before = nest.clone();
    for &(member, remainder) in remainders {
        let (piece, copies) = (&mut before[member], &nest[member].dimensions[remainder]);
        if let Some(floor) = quotient_of(copies) {
            let date: Expr = floor.clone().into();
            let row =
                if piece.dimensions[quotient].expr == date { quotient } else { install(piece, &date, &[])? };
            piece.dimensions.swap(row, quotient);
            let real = piece.dimensions.iter_mut().filter(|dimension| dimension.mark.copies().is_none());
            real.for_each(|dimension| dimension.expr = without(&dimension.expr, floor));
            piece.dimensions[quotient].expr = date;
        }
        let whole = &mut piece.dimensions[quotient].expr;
        *whole = whole.clone() * copies.mark.copies()? + copies.expr.clone();
    }
    before.isolate(at, quotient);
    before.dissolve(remainders.iter().copied());
    Some(before)
}
