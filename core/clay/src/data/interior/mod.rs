//! `interior`: the iterations of a loop that no border reaches get plain statements, and the others loops of their own.

mod choices;

use std::cmp::Reverse;

use choices::{Choice, is_fresh, is_link, position};
use itertools::Itertools;
use kiln_math::{Atom, Condition, Constraint};
use kiln_scop::{Access, Piece, Result, Scop, Statement, StatementId};

use super::{Draft, is_taken, text};
use crate::call::{self, Call};

/// Of the instances in `whole`, only those in `kept` are as in the interior.
struct Cut {
    depth: usize,
    whole: Condition,
    kept: Condition,
}

/// A loop that has an interior, by a statement in it.
pub struct Bordered {
    pub statement: StatementId,
    pub depth: usize,
    /// Whether a read in it changes at the border. Where that is only between rows, a temporary that fusion could shrink
    /// matters more.
    pub has_choices: bool,
}

/// The outermost that may have one, in the order of the source.
pub fn bordered_loops(scop: &Scop) -> Result<Vec<Bordered>> {
    let mut all: Vec<Bordered> = Vec::new();
    let fills_scratch = scop.arrays.iter().any(|it| it.is_large_scratch());
    for statement in scop.statement_ids() {
        let (choices, mut depth) = (Choice::all(scop, statement)?, 0);
        for Cut { whole, kept, .. } in cuts(scop, statement, &choices, None) {
            let space = scop.space(scop[statement].depth());
            let own = space.condition(&space.union(&kept)?.given(&space.union(&whole)?))?;
            depth = own
                .constraints()
                .filter_map(|it| counters(it, space.iterators).next())
                .fold(depth, |all, it| all.max(it + 1));
        }
        let (at, has_choices) = (
            position(scop, statement),
            !choices.is_empty() && (depth == scop[statement].depth() || !fills_scratch),
        );
        match all
            .last_mut()
            .filter(|it| position(scop, it.statement)[..it.depth.min(depth)] == at[..it.depth.min(depth)])
        {
            _ if depth == 0 => {}
            Some(last) if last.depth >= depth => last.has_choices |= has_choices,
            Some(last) => *last = Bordered { statement, depth, has_choices: has_choices || last.has_choices },
            None => all.push(Bordered { statement, depth, has_choices }),
        }
    }
    Ok(all)
}

impl Draft<'_> {
    pub(super) fn interior(&mut self, call: &Call) -> call::Result {
        let at = call.target()?.at;
        if !self.is_managed() {
            return Err(
                call.error("OpenScop does not say what its statements compute, so it has no interior")
            );
        } else if !self.schedule.is_loop(&at) {
            return Err(call.error_in("loop", "`interior` needs a loop"));
        } else if self.schedule != self.scop.original
            || !self.stand_ins.is_empty()
            || !self.reshaped.is_empty()
        {
            return Err(
                call.error("`interior` has to come before the directives that change loops or arrays")
            );
        }
        let Some(separated) = call.decide(|| separate(&self.scop, &at))? else {
            return Err(call.error_in("loop", "this loop has no border, or nothing but a border"));
        };
        (self.schedule, self.settled) = (separated.original.clone(), self.states.len());
        *self.edit_scop() = separated;
        Ok(())
    }
}

fn separate(scop: &Scop, at: &[usize]) -> Result<Option<Scop>> {
    let own = |it: &Piece| Choice::all(scop, it.statement);
    let choices: Vec<Vec<Choice>> = scop.original.under(at).map(own).try_collect()?;
    let inside = scop.original.under(at).zip(&choices);
    let all = inside.flat_map(|(piece, own)| cuts(scop, piece.statement, own, Some(at.len())));
    let Some(interior) = interior(scop, at.len(), &all.collect_vec())? else { return Ok(None) };

    let level = at.len() - 1;
    let parts = parts(&interior, level);
    let mut all = Vec::new();
    for piece in scop.original.pieces.iter().filter(|it| !it.position.starts_with(at)) {
        let mut piece = piece.clone();
        if piece.position.starts_with(&at[..level]) && piece.position[level] > at[level] {
            piece.position[level] += parts.len();
        }
        all.push((piece.clone(), scop[piece.statement].clone()));
    }
    for (number, (suffix, part)) in parts.iter().enumerate() {
        let mut copies = Vec::new();
        for (piece, choices) in scop.original.under(at).zip(&choices) {
            let (mut piece, mut statement) = (piece.clone(), scop[piece.statement].clone());
            let space = scop.space(statement.depth());
            let own = space.union(&statement.domain.and(part))?;
            if own.is_empty()? {
                continue;
            }
            statement.domain = space.condition(&own.simplify().disjoint())?;
            for choice in choices {
                let main = || choice.cell(scop, choice.sources[0].0).cloned();
                let read = if suffix.is_empty() { main() } else { choice.joined(scop, &statement.domain)? };
                read.into_iter().for_each(|it| redirect(scop, &mut statement, choice, it));
            }
            let is_free =
                |name: &String| !is_taken(scop, name) && scop.statements.iter().all(|it| !it.is_called(name));
            for own in statement.alias.iter_mut().chain([&mut statement.name]) {
                let mut names = (1..).map(|it| format!("{own}{}", suffix.repeat(it)));
                *own = names.find(|it| suffix.is_empty() || is_free(it)).expect("the names never end");
            }
            piece.position[level] += number;
            copies.push((piece, statement));
        }
        drop_unread(scop, &mut copies);
        all.extend(copies);
    }
    Ok(Some(with_statements(scop, all)))
}

/// What becomes of the loop at `level`, in the order of its iterations, each with what its statements add to their names.
fn parts(interior: &[Constraint], level: usize) -> [(&'static str, Condition); 4] {
    let sides = [1, -1, 0].map(|sign| {
        interior
            .iter()
            .filter(|it| it.expr.iterator_coefficient(level).signum() == sign)
            .cloned()
            .collect_vec()
    });
    let [from, up_to, _] = sides.clone().map(Condition::all);
    let [before, after, beside] = sides.map(|it| Condition::not_all(&it));
    [
        ("_before", before),
        ("", Condition::all(interior.to_vec())),
        ("_beside", from.and(&up_to).and(&beside)),
        ("_after", from.and(&after)),
    ]
}

/// The same region with one read for each choice among the cells of an array, as the source has it.
pub fn with_choices_joined(scop: &Scop) -> Result<Scop> {
    let mut all = Vec::new();
    for piece in &scop.original.pieces {
        let mut statement = scop[piece.statement].clone();
        for choice in Choice::all(scop, piece.statement)? {
            choice
                .joined(scop, &statement.domain)?
                .into_iter()
                .for_each(|it| redirect(scop, &mut statement, &choice, it));
        }
        all.push((piece.clone(), statement));
    }
    drop_unread(scop, &mut all);
    Ok(with_statements(scop, all))
}

fn with_statements(scop: &Scop, mut all: Vec<(Piece, Statement)>) -> Scop {
    all.sort_by(|left, right| left.0.position.cmp(&right.0.position));
    let mut separated = scop.clone();
    let number =
        |(number, (piece, statement))| (Piece { statement: StatementId(number), ..piece }, statement);
    (separated.original.pieces, separated.statements) = all.into_iter().enumerate().map(number).unzip();
    separated.original.normalize();
    separated
}

fn counters(constraint: &Constraint, depth: usize) -> impl Iterator<Item = usize> {
    (0..depth).filter(|&it| constraint.expr.uses_iterator(it))
}

/// A window is a loop with bounds of its own, inside the first `outer`, that a bound from further out cuts off.
fn cuts(scop: &Scop, statement: StatementId, choices: &[Choice], outer: Option<usize>) -> Vec<Cut> {
    let (domain, depth) = (&scop[statement].domain, scop[statement].depth());
    let mut cuts = choices
        .iter()
        .map(|it| Cut { depth, whole: domain.clone(), kept: it.sources[0].1.clone() })
        .collect_vec();
    let may_be_source =
        scop[statement].accesses.iter().any(|it| it.is_write() && is_fresh(scop, it.array, &scop[statement]));
    if let ([case], false) = (&domain.cases[..], may_be_source) {
        let has_bound = |counter: usize, sign: i64| {
            let is_own = |it: &&Constraint| !it.is_equality && counters(it, depth).eq([counter]);
            case.iter().filter(is_own).any(|it| it.expr.iterator_coefficient(counter).signum() == sign)
        };
        let cuts_window = |it: &Constraint| match counters(it, depth).collect_vec()[..] {
            [first, last] if !it.is_equality && it.expr.is_affine() => {
                outer.is_none_or(|it| first < it && it <= last) && has_bound(last, 1) && has_bound(last, -1)
            }
            _ => false,
        };
        let whole = Condition::all(case.iter().filter(|it| !cuts_window(it)).cloned().collect());
        cuts.extend((whole != *domain).then(|| Cut { depth, whole, kept: domain.clone() }));
    }
    cuts
}

/// The iterations of the first `outer` loops in which some cut has instances, and none loses any.
fn interior(scop: &Scop, outer: usize, cuts: &[Cut]) -> Result<Option<Vec<Constraint>>> {
    let space = scop.space(outer);
    let (mut reached, mut border) = (space.union(&Condition::never())?, space.union(&Condition::never())?);
    for Cut { depth, whole, kept } in cuts {
        let own = scop.space(*depth);
        let (whole, inner) = (own.union(whole)?, space.variables()..own.variables());
        border = border.union(&whole.clone().subtract(&own.union(kept)?).project_out(inner.clone()));
        reached = reached.union(&whole.project_out(inner));
    }
    let interior = reached.simplify().subtract(&border).simplify();
    // `i != 0 && i != n - 1` holds outside the array too.
    let is_usual = |it: &Constraint| {
        let has_size = it.expr.mentions(&|atom| matches!(atom, Atom::Parameter(_)));
        counters(it, outer).last().is_some_and(|own| (it.expr.iterator_coefficient(own) < 0) == has_size)
    };
    let middle = space
        .condition(&interior)?
        .cases
        .into_iter()
        .min_by_key(|case| Reverse(case.iter().filter(|it| is_usual(it)).count()));
    let is_solid = |case: &Vec<Constraint>| case.iter().all(|it| !it.is_equality && it.expr.is_affine());
    Ok(if border.is_empty()? { None } else { middle.filter(is_solid) })
}

fn redirect(scop: &Scop, statement: &mut Statement, choice: &Choice, read: Access) {
    let (old, new) = (&scop[choice.read.of(scop).array].name, scop.show_access(choice.read.statement, &read));
    statement.text =
        text::rewrite(&statement.text, old, |_| Some(new.clone())).unwrap_or(statement.text.clone());
    statement.accesses[choice.read.access] = read;
}

fn drop_unread(scop: &Scop, side: &mut Vec<(Piece, Statement)>) {
    for index in (0..side.len()).rev() {
        let statement = &side[index].1;
        let mut accesses = side.iter().flat_map(|it| &it.1.accesses);
        if is_link(scop, statement)
            && !accesses.any(|it| !it.is_write() && it.array == statement.accesses[1].array)
        {
            side.remove(index);
        }
    }
}
