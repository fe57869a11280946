//! Finds the loops in vectors of dates, whether or not they alternate between positions and times.

use itertools::Itertools;
use kiln_math::{Atom, Constraint, Expr};
use kiln_scop::{Dimension, Piece, Scop, StatementId, sets};

use crate::statement::Dates;
use crate::{Error, Result, limits, require};

pub struct Placed {
    pub piece: Piece,
    /// For each loop that the file has, its output dimension there.
    pub columns: Vec<usize>,
    line: usize,
    dates: Vec<Expr>,
}

/// Whether the dates are in 2d+1 form.
pub fn alternates(statements: &[Vec<Dates>]) -> bool {
    let position = |part: &Dates| {
        let constants: Option<Vec<_>> = part.dates.iter().step_by(2).map(Expr::as_constant).collect();
        constants.filter(|_| part.dates.len() % 2 == 1)
    };
    let positions: Option<Vec<_>> = statements.iter().flatten().map(position).collect();
    positions.is_some_and(|positions| {
        positions
            .iter()
            .sorted()
            .tuple_windows()
            .all(|(left, right)| left == right || !right.starts_with(left))
    })
}

/// Pieces that run in the order of the dates. Ties go to the earlier statement, then to the earlier iteration.
pub fn place(scop: &Scop, statements: Vec<Vec<Dates>>) -> Result<Vec<Placed>> {
    let alternates = alternates(&statements);
    let mut all = Vec::new();
    for (statement, parts) in scop.statement_ids().zip(statements) {
        all.extend(parts.into_iter().map(|Dates { line, dates, conditions }| {
            let piece = Piece { statement, conditions, position: Vec::new(), dimensions: Vec::new() };
            Placed { piece, columns: Vec::new(), line, dates }
        }));
    }
    fill_loop(&mut all, 0, alternates);
    for placed in &mut all {
        placed.columns.iter().for_each(|&column| {
            add_loop(scop, &mut placed.piece, placed.dates.get(column).cloned().unwrap_or_default())
        });
        break_ties(scop, &mut placed.piece).map_err(|why| Error::at(placed.line, why))?;
        let depth = placed.piece.depth();
        require!(
            depth <= limits::DEPTH,
            placed.line,
            "{depth} loops are beyond the limit of {}",
            limits::DEPTH
        );
    }
    Ok(all)
}

impl Placed {
    /// Short dates count as padded with zeros.
    fn constant(&self, column: usize) -> Option<i64> {
        self.dates.get(column).map_or(Some(0), Expr::as_constant)
    }
}

fn fill_loop(group: &mut [Placed], column: usize, alternates: bool) {
    add_children(group, column, alternates, &mut 0);
}

/// Gives the next positions in their loop to pieces whose dates agree before `column`.
fn add_children(group: &mut [Placed], column: usize, alternates: bool, next: &mut usize) {
    let is_position = match alternates {
        true => column.is_multiple_of(2),
        false => group.iter().all(|placed| placed.constant(column).is_some()),
    };
    if group.iter().all(|placed| column >= placed.dates.len()) {
        for placed in group {
            placed.piece.position.push(*next);
            *next += 1;
        }
    } else if is_position {
        group.sort_by_key(|placed| placed.constant(column));
        for tied in group.chunk_by_mut(|left, right| left.constant(column) == right.constant(column)) {
            add_children(tied, column + 1, alternates, next);
        }
    } else {
        for placed in group.iter_mut() {
            placed.piece.position.push(*next);
            placed.columns.push(column);
        }
        *next += 1;
        fill_loop(group, column + 1, alternates);
    }
}

fn add_loop(scop: &Scop, piece: &mut Piece, date: Expr) {
    let is_free = |name: &String| piece.dimensions.iter().all(|dimension| dimension.name != *name);
    let mut stems = names(scop, piece.statement, &date);
    stems.push("once".into());
    let numbered = (2..).map(|number| format!("{}{number}", stems[0]));
    let fitting = stems.iter().take((stems.len() - 1).max(1)).cloned();
    let name = fitting.chain(numbered).find(is_free).unwrap_or_default();
    piece.dimensions.push(Dimension::new(date, name));
}

/// Names that would suit a loop over `date`, the best first.
fn names(scop: &Scop, statement: StatementId, date: &Expr) -> Vec<String> {
    let of_atom = |(atom, _): &(Atom, i64)| match atom {
        Atom::Iterator(index) => vec![scop[statement].iterators[*index].clone()],
        Atom::Floor(inner, _) => {
            names(scop, statement, inner).iter().map(|name| format!("{name}_tile")).collect()
        }
        Atom::Parameter(_) => Vec::new(),
    };
    date.terms().iter().flat_map(of_atom).collect()
}

/// Adds a loop over each iterator that the dates leave open.
fn break_ties(scop: &Scop, piece: &mut Piece) -> kiln_scop::Result<()> {
    let depth = scop[piece.statement].depth();
    for index in 0..depth {
        let iterator = Expr::iterator(index);
        let dates = piece.dimensions.iter().map(|dimension| &dimension.expr);
        if dates.clone().any(|date| matches!(date.terms(), [(Atom::Iterator(only), _)] if *only == index)) {
            continue;
        }
        let same_date = dates.map(|date| Constraint::equal(date.clone(), date.offset_iterators(depth)));
        let differs = Constraint::less(iterator.clone(), iterator.offset_iterators(depth));
        if !sets::is_empty(&same_date.chain([differs]).collect_vec())? {
            add_loop(scop, piece, iterator);
            piece.position.push(0);
        }
    }
    Ok(())
}
