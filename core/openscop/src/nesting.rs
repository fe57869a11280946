//! Finds the loops in timestamps, whether or not they alternate between positions and times.

use itertools::Itertools;
use kiln_math::{Atom, Constraint, Expr};
use kiln_scop::{Dimension, Piece, Scop, StatementId, sets};

use crate::statement::Scattering;
use crate::{Error, Result, limits, require};

pub struct Placed {
    pub piece: Piece,
    /// For each loop that the file has, its output dimension there.
    pub columns: Vec<usize>,
    line: usize,
    dimensions: Vec<Expr>,
}

/// Whether the dimensions are in 2d+1 form.
pub fn alternates(statements: &[Vec<Scattering>]) -> bool {
    let position = |part: &Scattering| {
        let constants: Option<Vec<_>> = part.dimensions.iter().step_by(2).map(Expr::as_constant).collect();
        constants.filter(|_| part.dimensions.len() % 2 == 1)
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

/// Pieces that run in the order of their timestamps. Ties go to the earlier statement, then to the earlier iteration.
pub fn place(scop: &Scop, statements: Vec<Vec<Scattering>>) -> Result<Vec<Placed>> {
    let alternates = alternates(&statements);
    let mut all = Vec::new();
    for (statement, parts) in scop.statement_ids().zip(statements) {
        all.extend(parts.into_iter().map(|Scattering { line, dimensions, conditions }| {
            let piece = Piece { statement, conditions, position: Vec::new(), dimensions: Vec::new() };
            Placed { piece, columns: Vec::new(), line, dimensions }
        }));
    }
    fill_loop(&mut all, 0, alternates);
    for placed in &mut all {
        placed.columns.iter().for_each(|&column| {
            add_loop(scop, &mut placed.piece, placed.dimensions.get(column).cloned().unwrap_or_default())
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
    /// Short timestamps count as padded with zeros.
    fn constant(&self, column: usize) -> Option<i64> {
        self.dimensions.get(column).map_or(Some(0), Expr::as_constant)
    }
}

fn fill_loop(group: &mut [Placed], column: usize, alternates: bool) {
    add_children(group, column, alternates, &mut 0);
}

/// Gives the next positions in their loop to pieces whose dimensions agree before `column`.
fn add_children(group: &mut [Placed], column: usize, alternates: bool, next: &mut usize) {
    let is_position = match alternates {
        true => column.is_multiple_of(2),
        false => group.iter().all(|placed| placed.constant(column).is_some()),
    };
    if group.iter().all(|placed| column >= placed.dimensions.len()) {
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

fn add_loop(scop: &Scop, piece: &mut Piece, expr: Expr) {
    let is_free = |name: &String| piece.dimensions.iter().all(|dimension| dimension.name != *name);
    let mut stems = names(scop, piece.statement, &expr);
    stems.push("once".into());
    let numbered = (2..).map(|number| format!("{}{number}", stems[0]));
    let fitting = stems.iter().take((stems.len() - 1).max(1)).cloned();
    let name = fitting.chain(numbered).find(is_free).unwrap_or_default();
    piece.dimensions.push(Dimension::new(expr, name));
}

/// Names that would suit a loop over `expr`, the best first.
fn names(scop: &Scop, statement: StatementId, dimension: &Expr) -> Vec<String> {
    let of_atom = |(atom, _): &(Atom, i64)| match atom {
        Atom::Iterator(index) => vec![scop[statement].iterators[*index].clone()],
        Atom::Floor(inner, _) => {
            names(scop, statement, inner).iter().map(|name| format!("{name}_tile")).collect()
        }
        Atom::Parameter(_) => Vec::new(),
    };
    dimension.terms().iter().flat_map(of_atom).collect()
}

/// Adds a loop over each iterator that the dimensions leave open.
fn break_ties(scop: &Scop, piece: &mut Piece) -> kiln_scop::Result<()> {
    let depth = scop[piece.statement].depth();
    for index in 0..depth {
        let iterator = Expr::iterator(index);
        let dimensions = piece.dimensions.iter().map(|dimension| &dimension.expr);
        if dimensions.clone().any(|it| matches!(it.terms(), [(Atom::Iterator(only), _)] if *only == index)) {
            continue;
        }
        let same_time = dimensions.map(|expr| Constraint::equal(expr.clone(), expr.offset_iterators(depth)));
        let differs = Constraint::less(iterator.clone(), iterator.offset_iterators(depth));
        if !sets::is_empty(&same_time.chain([differs]).collect_vec())? {
            add_loop(scop, piece, iterator);
            piece.position.push(0);
        }
    }
    Ok(())
}
