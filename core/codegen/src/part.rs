//! Turns a schedule around: from dimensions given by iterators, to iterators given by dimensions.

use itertools::Itertools;
use kiln_isl::{Result, Undecided};
use kiln_math::{Atom, Constraint, Expr};
use kiln_scop::sets;
use kiln_scop::{Access, Piece, Schedule, Scop};
use num_integer::Integer;

use crate::Instance;
use kiln_scop::bounds::{reduce_floors, stays_within};

/// A convex share of a piece. In all its expressions, iterator `d` is the dimension at depth `d`.
#[derive(Clone, Debug)]
pub struct Part<'a> {
    pub piece: &'a Piece,
    pub instance: Instance,
    pub accesses: Vec<Access>,
    /// The timestamps at which an instance runs.
    pub constraints: Vec<Constraint>,
}

impl<'a> Part<'a> {
    /// Every instance is in exactly one part, and no part is empty.
    pub fn all(scop: &Scop, schedule: &'a Schedule) -> Result<Vec<Part<'a>>> {
        let mut parts = Vec::new();
        for piece in &schedule.pieces {
            let statement = &scop[piece.statement];
            let (iterators, in_schedule) = invert(piece, statement.depth())?;
            let space = scop.space(statement.depth());
            let domain = match statement.domain.cases.len() {
                0 | 1 => statement.domain.clone(),
                _ => space.condition(&space.union(&statement.domain)?.simplify().disjoint())?,
            };
            for case in domain.cases {
                let constraints = [case, piece.conditions.clone()].concat();
                if sets::is_empty(&constraints)? {
                    continue;
                }
                let instance = Instance {
                    statement: piece.statement,
                    iterators: Vec::new(),
                    prepared: Vec::new(),
                    prepares: None,
                };
                let part = Part { piece, instance, accesses: statement.accesses.clone(), constraints };
                let mut part = part.map(|expr| expr.compose(&iterators));
                part.instance.iterators = iterators.clone();
                part.constraints.extend(in_schedule.iter().cloned());
                parts.push(part.map(Expr::clone));
            }
        }
        Ok(parts)
    }

    /// Changes every expression, and tidies the constraints.
    pub fn map(&self, change: impl Fn(&Expr) -> Expr) -> Part<'a> {
        let change = |expr: &Expr| reduce_floors(&change(expr));
        let mut part = self.clone();
        let subscripts = part.accesses.iter_mut().flat_map(|access| &mut access.subscripts).flatten();
        subscripts.chain(&mut part.instance.iterators).for_each(|expr| *expr = change(expr));
        for (condition, value) in part.accesses.iter_mut().flat_map(|it| &mut it.cases).flatten() {
            (*condition, *value) = (condition.map(change), change(value));
        }
        let constraints = self.constraints.iter().map(|constraint| constraint.map(change).tightened());
        part.constraints =
            constraints.filter(|constraint| constraint.as_constant() != Some(true)).unique().collect();
        part
    }

    pub fn pinned(&self, depth: usize, value: i64) -> Part<'a> {
        self.map(|expr| expr.replace_iterator(depth, &Expr::constant(value)))
    }

    /// Constraints on the first `depth` dimensions that hold wherever the part runs; exact if it has no more dimensions.
    pub fn projection(&self, depth: usize) -> Result<Vec<Constraint>> {
        let (outer, inner): (Vec<_>, Vec<_>) =
            self.constraints.iter().cloned().partition(|constraint| stays_within(&constraint.expr, depth));
        if inner.is_empty() {
            return Ok(outer);
        }
        let nowhere = vec![Constraint::non_negative(Expr::constant(-1))];
        let shadow = sets::shadow(&self.constraints, depth)?.unwrap_or(nowhere);
        Ok(shadow.into_iter().chain(outer.into_iter().filter(|it| !it.expr.is_affine())).unique().collect())
    }
}

/// The iterators as functions of the dimensions, and the constraints that make a vector of numbers a timestamp.
fn invert(piece: &Piece, iterators: usize) -> Result<(Vec<Expr>, Vec<Constraint>)> {
    let mut system = System { dimensions: piece.depth(), iterators, floors: Vec::new(), rows: Vec::new() };
    let equations = (piece.dimensions.iter().enumerate())
        .map(|(depth, it)| system.flatten(&it.expr.offset_iterators(piece.depth())) - Expr::iterator(depth))
        .collect_vec();
    equations.iter().for_each(|equation| system.add(equation.clone()));
    while let Some(equation) = system.settle_floor() {
        system.add(equation);
    }

    let mut constraints = equations.into_iter().map(Constraint::zero).collect_vec();
    for (unknown, numerator, divisor) in system.floors_with_unknowns() {
        let remainder = numerator.clone() - unknown * divisor;
        constraints.push(Constraint::less(remainder.clone(), Expr::constant(divisor)));
        constraints.push(Constraint::non_negative(remainder));
    }
    let values: Option<Vec<Expr>> =
        (0..system.dimensions + iterators + system.floors.len()).map(|index| system.value(index)).collect();
    let values = values.ok_or_else(|| Undecided::Failed("two instances share a timestamp".to_owned()))?;
    if system.rows.iter().any(|row| row.1.magnitude() > Expr::MAX_MAGNITUDE) {
        return Err(Undecided::Overflow);
    }
    let constraints = constraints.iter().map(|constraint| constraint.map(|expr| expr.compose(&values)));
    Ok((values[system.dimensions..][..iterators].to_vec(), constraints.collect()))
}

/// Linear equations over the dimensions and the unknowns: the iterators, then one for each floor.
struct System {
    dimensions: usize,
    iterators: usize,
    floors: Vec<(Expr, i64)>,
    /// Each with its pivot, which has a positive coefficient there and appears in no other row.
    rows: Vec<(usize, Expr)>,
}

impl System {
    fn flatten(&mut self, expr: &Expr) -> Expr {
        let mut flat = Expr::constant(expr.constant_term());
        for (atom, factor) in expr.terms() {
            let term = match atom {
                Atom::Floor(inner, divisor) if inner.uses_iterators() => {
                    let floor = (self.flatten(inner), *divisor);
                    let known = self.floors.iter().position(|other| *other == floor);
                    let index = known.unwrap_or(self.floors.len());
                    self.floors.extend(known.is_none().then_some(floor));
                    Expr::iterator(self.dimensions + self.iterators + index)
                }
                _ => atom.clone().into(),
            };
            flat = flat + term * *factor;
        }
        flat
    }

    fn floors_with_unknowns(&self) -> impl Iterator<Item = (Expr, &Expr, i64)> {
        let unknowns = (self.dimensions + self.iterators..).map(Expr::iterator);
        unknowns.zip(&self.floors).map(|(unknown, (numerator, divisor))| (unknown, numerator, *divisor))
    }

    /// A floor that no dimension gives away may still follow from its numerator.
    fn settle_floor(&self) -> Option<Expr> {
        let mut open = self.floors_with_unknowns().filter(|floor| self.solved(&floor.0).is_none());
        let (unknown, value) = open.find_map(|(unknown, numerator, divisor)| {
            Some((unknown, self.solved(numerator)?.floor_div(divisor)))
        })?;
        self.rows.iter().all(|row| row.1.magnitude() <= Expr::MAX_MAGNITUDE).then(|| unknown - value)
    }

    fn add(&mut self, equation: Expr) {
        let row = self.rows.iter().fold(equation, |rest, (pivot, row)| eliminate(rest, *pivot, row));
        let mut unknowns = self.dimensions..self.dimensions + self.iterators + self.floors.len();
        let Some(pivot) = unknowns.find(|&index| row.iterator_coefficient(index) != 0) else { return };
        let row = row.clone() * row.iterator_coefficient(pivot).signum();
        for (_, other) in &mut self.rows {
            *other = eliminate(other.clone(), pivot, &row);
        }
        self.rows.push((pivot, row));
    }

    fn value(&self, index: usize) -> Option<Expr> {
        if index < self.dimensions {
            return Some(Expr::iterator(index));
        }
        let (_, row) = self.rows.iter().find(|row| row.0 == index)?;
        let factor = row.iterator_coefficient(index);
        let rest = Expr::iterator(index) * factor - row.clone();
        stays_within(&rest, self.dimensions).then(|| rest.floor_div(factor))
    }

    /// `expr` from the dimensions alone, if the equations so far allow that.
    fn solved(&self, expr: &Expr) -> Option<Expr> {
        // The value is one more unknown, which may be settled although its terms are not.
        let unknown = self.dimensions + self.iterators + self.floors.len();
        let equation = Expr::iterator(unknown) - expr.clone();
        let row = self.rows.iter().fold(equation, |rest, (pivot, row)| eliminate(rest, *pivot, row));
        let factor = row.iterator_coefficient(unknown);
        let rest = Expr::iterator(unknown) * factor - row;
        (stays_within(&rest, self.dimensions) && factor <= Expr::MAX_MAGNITUDE)
            .then(|| rest.floor_div(factor))
    }
}

/// In lowest terms.
fn eliminate(equation: Expr, pivot: usize, row: &Expr) -> Expr {
    let combined = equation.eliminate(&Atom::Iterator(pivot), row);
    match combined.magnitude() {
        // A saturated number stays large, so that it is refused.
        ..=Expr::MAX_MAGNITUDE => {
            combined.floor_div(combined.content().gcd(&combined.constant_term()).max(1))
        }
        _ => combined,
    }
}

#[cfg(test)]
mod tests {
    use kiln_scop::Dimension;
    use kiln_scop::sketch::sketch;

    use super::*;

    #[test]
    fn the_points_of_a_part_are_exactly_the_timestamps() {
        let scop = sketch("for i in 0..5 { for j in 0..4 { A[i][j] = 0; } }");
        let (i, j) = (Expr::iterator(0), Expr::iterator(1));
        let schedules = [
            vec![i.clone() * 2 + 1, j.clone() - i.clone()],
            vec![i.clone() + j.clone(), i.clone() - j.clone()],
            vec![i.floor_div(3) + j.floor_div(2), j.clone(), i.clone()],
            vec![i.floor_div(2), j.clone(), i.modulo(2)],
            vec![i.clone(), j.clone() + i.floor_div(2), Expr::constant(1)],
        ];
        for dimensions in schedules {
            let mut schedule = scop.original.clone();
            schedule.pieces[0].dimensions =
                dimensions.iter().map(|dimension| Dimension::new(dimension.clone(), "t")).collect();
            let part = Part::all(&scop, &schedule).unwrap().remove(0);
            let candidates = dimensions.iter().map(|_| -5..12).multi_cartesian_product();
            let points = candidates.filter(|point| part.constraints.iter().all(|it| it.holds(point, &[])));
            let instances = points.map(|point| {
                let instance =
                    part.instance.iterators.iter().map(|it| it.evaluate(&point, &[])).collect_vec();
                assert_eq!(dimensions.iter().map(|it| it.evaluate(&instance, &[])).collect_vec(), point);
                instance
            });
            assert_eq!(
                instances.sorted().collect_vec(),
                [0..5, 0..4].into_iter().multi_cartesian_product().collect_vec()
            );
        }
    }
}
