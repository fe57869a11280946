//! Index-set splitting.

use std::collections::HashMap;

use itertools::Itertools;
use kiln_clay::Step;
use kiln_math::linear::Combination;
use kiln_math::{Constraint, Expr};
use kiln_scop::{Piece, StatementId};

use super::{End, Guess};
use crate::exprs::exprs;
use crate::matches::{Match, Part, negation, statements, windmill};
use crate::pieces::{Pieces, identity};

/// How many pairs of halves are tried as the last to have been cut apart.
const PAIRS: usize = 2;

/// The argument of an `iss`, which means a different inequality for each piece.
#[derive(Clone, PartialEq)]
struct Form {
    time: Vec<i64>,
    rest: Expr,
}

impl Form {
    /// The ways to write a cut of this piece, the shortest first. Only `iss` needs it free of floors.
    fn all(piece: &Piece, cut: &Constraint, is_written: bool) -> Vec<Form> {
        let plain = Form { time: Vec::new(), rest: cut.expr.clone() };
        let timed =
            Combination::of_exprs(exprs(piece), &cut.expr).map(|Combination { factors, denominator }| {
                let form = Form { time: factors, rest: Expr::default() };
                Form { rest: cut.expr.clone() * denominator - form.sum(piece), ..form }
            });
        let forms = [plain].into_iter().chain(timed).filter(|form| !is_written || form.rest.is_affine());
        let terms = |form: &Form| form.rest.size() + form.time.iter().filter(|&&factor| factor != 0).count();
        forms.sorted_by_key(terms).collect()
    }

    fn sum(&self, piece: &Piece) -> Expr {
        exprs(piece).zip(&self.time).map(|(expr, &factor)| expr.clone() * factor).sum::<Expr>()
            + self.rest.clone()
    }

    fn step(&self, at: &[usize]) -> Step {
        let used = self.time.iter().rposition(|&factor| factor != 0).map_or(0, |last| last + 1);
        let rest = Constraint::non_negative(self.rest.clone());
        Step::IndexSetSplit { at: at.to_vec(), time: self.time[..used].to_vec(), rest }
    }
}

/// Ways to join two of `parts`, together with the other pieces that the same `iss` may have cut.
pub fn guesses(nest: &Pieces, end: End, parts: &[Part], matches: &[Match]) -> Vec<Guess> {
    if let Some(sails) = windmill(parts) {
        return cut_through(nest, end, &sails).into_iter().collect();
    }
    let divided = matches.iter().map(|pair| &pair.0[end as usize]).filter(|parts| parts.len() > 1);
    let pieces = divided.flatten().map(|part| part.piece).sorted();
    let joiner = Joiner { nest, divided: pieces.into_group_map_by(|&piece| identity(&nest[piece])) };
    let longest = parts.iter().map(|part| part.cuts.len()).max().unwrap_or(0);
    let latest_first = (0..longest)
        .rev()
        .flat_map(|index| parts.iter().filter_map(move |part| Some((part.piece, part.cuts.get(index)?))));
    let of_pair = |(first, cut): (usize, &Constraint)| {
        let second =
            joiner.partner(first, cut, &[]).filter(|&it| nest[first].position < nest[it].position)?;
        // The half where the inequality holds comes second.
        let forms = |keeper| Form::all(&nest[keeper], &negation(cut), end == End::Finish);
        let mut guesses = Vec::new();
        for (keeper, holds) in [(first, false), (second, true)] {
            for form in forms(keeper) {
                let loops = (1..=nest[keeper].depth()).rev().map(|depth| &nest[keeper].position[..depth]);
                guesses
                    .extend(loops.filter_map(|at| {
                        joiner.guess(keeper, &nest.under(at), Some(at.len()), &form, holds)
                    }));
            }
        }
        guesses
            .extend(forms(first).first().and_then(|form| joiner.guess(first, &[first], None, form, false)));
        (!guesses.is_empty()).then_some(guesses)
    };
    latest_first.filter_map(of_pair).take(PAIRS).flatten().collect()
}

struct Joiner<'a> {
    nest: &'a Pieces,
    /// The pieces that have to be joined to others sooner or later, by identity.
    divided: HashMap<(StatementId, Vec<Constraint>), Vec<usize>>,
}

impl Joiner<'_> {
    /// The piece with the same conditions, but for the opposite of `cut`.
    fn partner(&self, piece: usize, cut: &Constraint, taken: &[usize]) -> Option<usize> {
        let mut wanted = identity(&self.nest[piece]);
        self.divided.get(&wanted)?.contains(&piece).then_some(())?;
        *wanted.1.iter_mut().find(|own| *own == cut)? = negation(cut);
        wanted.1.sort();
        self.divided.get(&wanted)?.iter().copied().find(|other| !taken.contains(other))
    }

    /// Keeps the members on one side of the cut, and drops their partners. The cut is made in the loop at `depth`
    /// around `leader`, or else in a loop that it gets to itself.
    fn guess(
        &self,
        leader: usize,
        members: &[usize],
        depth: Option<usize>,
        form: &Form,
        holds: bool,
    ) -> Option<Guess> {
        let (mut before, mut kept, mut taken) = (self.nest.clone(), Vec::new(), Vec::new());
        for member in [leader].into_iter().chain(members.iter().copied()) {
            let cut = Constraint::non_negative(form.sum(&self.nest[member])).tightened();
            let own = if holds { cut } else { negation(&cut) };
            if !taken.contains(&member)
                && let Some(partner) = self.partner(member, &own, &taken)
            {
                let conditions = &mut before[member].conditions;
                conditions.remove(conditions.iter().rposition(|it| it.tightened() == own)?);
                kept.push(member);
                taken.extend([member, partner]);
            }
        }
        (kept.contains(&leader) && members.iter().all(|member| taken.contains(member))).then_some(())?;
        let survives = |piece: &usize| kept.contains(piece) || !taken.contains(piece);
        let leader = (0..leader).filter(survives).count();
        before = Pieces((0..before.0.len()).filter(survives).map(|piece| before[piece].clone()).collect());
        before.renumber();
        let windmills = |nest| statements(nest).iter().filter_map(|parts| windmill(parts)).count();
        (windmills(&before) <= windmills(self.nest)).then_some(())?;
        let depth = depth.unwrap_or_else(|| own_loop(&mut before, leader));
        let step = form.step(&before[leader].position[..depth]);
        Some(Guess { before, step, adds: false, progress: kept.len() })
    }
}

/// Gives the piece an innermost loop to itself, and returns its depth.
fn own_loop(nest: &mut Pieces, piece: usize) -> usize {
    if nest[piece].depth() == 0 {
        nest.embed(piece, Expr::constant(0));
    }
    nest.isolate(&nest[piece].position.clone(), nest[piece].depth() - 1);
    nest[piece].depth()
}

/// Extends the commonest cut through one of the parts that it misses.
fn cut_through(nest: &Pieces, end: End, sails: &[Part]) -> Option<Guess> {
    let missed = |cut: &Constraint| {
        let opposite = negation(cut);
        sails.iter().filter(|part| !part.cuts.contains(cut) && !part.cuts.contains(&opposite)).collect_vec()
    };
    let cuts = sails.iter().flat_map(|part| &part.cuts);
    let cut = cuts.filter(|cut| !missed(cut).is_empty()).min_by_key(|cut| missed(cut).len())?;
    let (piece, mut before) = (missed(cut)[0].piece, nest.clone());
    let depth = own_loop(&mut before, piece);
    let step =
        Form::all(&before[piece], cut, end == End::Start).first()?.step(&before[piece].position[..depth]);
    Some(Guess { before, step, adds: true, progress: 1 })
}
