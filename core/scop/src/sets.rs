//! Questions about sets of integer points, put to isl.

use std::cell::RefCell;

use itertools::Itertools;
use kiln_isl::{Polyhedron, Quotient, Result, Row, Set, Undecided};
use rustc_hash::FxHashMap;

use kiln_math::{Atom, Condition, Constraint, Expr};

/// How expressions map to isl's variables: the parameters come first, then the iterators.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Space {
    pub parameters: usize,
    pub iterators: usize,
}

/// Values for the iterators and parameters, up to the last of each that the constraints mention.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Point {
    pub iterators: Vec<i64>,
    pub parameters: Vec<i64>,
}

impl Space {
    /// The smallest space that holds these expressions.
    pub fn around<'a>(exprs: impl IntoIterator<Item = &'a Expr>) -> Space {
        let mut space = Space::default();
        exprs.into_iter().for_each(|expr| space.widen(expr));
        space
    }

    fn widen(&mut self, expr: &Expr) {
        for (atom, _) in expr.terms() {
            match atom {
                Atom::Iterator(index) => self.iterators = self.iterators.max(index + 1),
                Atom::Parameter(index) => self.parameters = self.parameters.max(index + 1),
                Atom::Floor(inner, _) => self.widen(inner),
            }
        }
    }

    pub fn variables(self) -> usize {
        self.parameters + self.iterators
    }

    /// The constraints as rows, with one quotient for each distinct floor.
    pub fn polyhedron(self, constraints: &[Constraint]) -> Result<Polyhedron> {
        // Arithmetic on expressions saturates, so a number this large may be a wrong one.
        if constraints.iter().any(|constraint| constraint.expr.magnitude() > i64::MAX / 4) {
            return Err(Undecided::Overflow);
        }
        let floors =
            constraints.iter().flat_map(|it| it.expr.floors()).map(|it| (it.1, it.2)).unique().collect_vec();
        let rows = |equalities: bool| {
            let chosen = constraints.iter().filter(|constraint| constraint.is_equality == equalities);
            chosen.map(|constraint| self.row(&constraint.expr, &floors)).collect()
        };
        let quotient = |&(inner, divisor)| Quotient { numerator: self.row(inner, &floors), divisor };
        Ok(Polyhedron {
            variables: self.variables(),
            quotients: floors.iter().map(quotient).collect(),
            equalities: rows(true),
            inequalities: rows(false),
        })
    }

    fn row(self, expr: &Expr, floors: &[(&Expr, i64)]) -> Row {
        let mut row = vec![0; 1 + self.variables() + floors.len()];
        row[0] = expr.constant_term();
        for (atom, factor) in expr.terms() {
            let column = match atom {
                Atom::Parameter(index) if *index < self.parameters => *index,
                Atom::Iterator(index) if *index < self.iterators => self.parameters + index,
                Atom::Floor(inner, divisor) => {
                    self.variables()
                        + floors.iter().take_while(|floor| **floor != (&**inner, *divisor)).count()
                }
                _ => panic!("{atom:?} lies outside {self:?}"),
            };
            row[1 + column] = *factor;
        }
        row
    }

    pub fn set(self, constraints: &[Constraint]) -> Result<Set> {
        Ok(Set::new(&self.polyhedron(constraints)?))
    }

    pub fn union(self, condition: &Condition) -> Result<Set> {
        condition
            .cases
            .iter()
            .try_fold(Set::empty(self.variables()), |all, case| Ok(all.union(&self.set(case)?)))
    }

    /// A set as a condition. Its variables past this space's parameters become iterators.
    pub fn condition(self, set: &Set) -> Result<Condition> {
        Ok(Condition {
            cases: set.polyhedra()?.iter().map(|polyhedron| self.constraints(polyhedron)).collect(),
        })
    }

    fn constraints(self, polyhedron: &Polyhedron) -> Vec<Constraint> {
        let mut columns: Vec<Expr> = (0..self.parameters).map(Expr::parameter).collect();
        columns.extend((0..polyhedron.variables - self.parameters).map(Expr::iterator));
        let read = |row: &Row, columns: &[Expr]| {
            columns.iter().zip(&row[1..]).map(|(column, factor)| column.clone() * *factor).sum::<Expr>()
                + row[0]
        };
        for quotient in &polyhedron.quotients {
            columns.push(read(&quotient.numerator, &columns).floor_div(quotient.divisor));
        }
        let equalities = polyhedron.equalities.iter().map(|row| Constraint::zero(read(row, &columns)));
        let inequalities =
            polyhedron.inequalities.iter().map(|row| Constraint::non_negative(read(row, &columns)));
        equalities.chain(inequalities).collect()
    }
}

fn space_of(constraints: &[Constraint]) -> Space {
    Space::around(constraints.iter().map(|constraint| &constraint.expr))
}

pub fn is_empty(constraints: &[Constraint]) -> Result<bool> {
    if constraints.iter().any(|constraint| constraint.as_constant() == Some(false)) {
        return Ok(true);
    }
    space_of(constraints).set(constraints)?.is_empty()
}

/// Remembers the answers of [`is_empty`].
#[derive(Default)]
pub struct Answers(RefCell<FxHashMap<Vec<Constraint>, bool>>);

impl Answers {
    pub fn is_empty(&self, constraints: Vec<Constraint>) -> Result<bool> {
        if let Some(&answer) = self.0.borrow().get(&constraints) {
            return Ok(answer);
        }
        let answer = is_empty(&constraints)?;
        self.0.borrow_mut().insert(constraints, answer);
        Ok(answer)
    }
}

pub fn implies(known: &[Constraint], claim: &Constraint) -> Result<bool> {
    for negation in claim.negations() {
        if !is_empty(&[known, &[negation]].concat())? {
            return Ok(false);
        }
    }
    Ok(true)
}

/// A point where the constraints hold, chosen to be easy to read: each coordinate in turn, parameters first, is
/// the least that is not negative, or else the nearest to zero.
pub fn sample(constraints: &[Constraint]) -> Result<Option<Point>> {
    let space = space_of(constraints);
    let mut set = space.set(constraints)?;
    if set.is_empty()? {
        return Ok(None);
    }
    let variables =
        (0..space.parameters).map(Expr::parameter).chain((0..space.iterators).map(Expr::iterator));
    let mut values = Vec::new();
    for (index, variable) in variables.enumerate() {
        let not_negative = set.clone().intersect(&space.set(&[Constraint::non_negative(variable.clone())])?);
        let value = match not_negative.minimum(index)? {
            Some(least) => least,
            None => set.maximum(index)?.ok_or(Undecided::Overflow)?,
        };
        set = set.intersect(&space.set(&[Constraint::zero(variable - value)])?);
        values.push(value);
    }
    Ok(Some(Point { iterators: values.split_off(space.parameters), parameters: values }))
}

/// The least and the greatest value of `expr` where the constraints hold; `None` for no limit, or no point.
pub fn extremes(constraints: &[Constraint], expr: &Expr) -> Result<(Option<i64>, Option<i64>)> {
    let mut space = space_of(constraints);
    space.widen(expr);
    let value = Constraint::equal(Expr::iterator(space.iterators), expr.clone());
    space.iterators += 1;
    let set = space.set(&[constraints, &[value]].concat())?;
    Ok((set.minimum(space.variables() - 1)?, set.maximum(space.variables() - 1)?))
}

/// Constraints without floors, on the parameters and the first `kept` iterators, that hold wherever these do.
/// Gives `None` where there is plainly no such point.
pub fn shadow(constraints: &[Constraint], kept: usize) -> Result<Option<Vec<Constraint>>> {
    let mut space = space_of(constraints);
    space.iterators = space.iterators.max(kept);
    let shadow = space.set(constraints)?.shadow(space.parameters + kept..space.variables()).simplify();
    Ok(space.condition(&shadow)?.cases.pop())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn between(low: i64, high: Expr) -> Vec<Constraint> {
        let i = Expr::iterator(0);
        vec![Constraint::non_negative(i.clone() - low), Constraint::less(i, high)]
    }

    #[test]
    fn a_sample_is_the_smallest_example() {
        let mut constraints = between(-5, Expr::parameter(0));
        constraints.push(Constraint::zero(Expr::iterator(0).modulo(4) - 3));
        assert_eq!(sample(&constraints), Ok(Some(Point { iterators: vec![-1], parameters: vec![0] })));
    }

    #[test]
    fn floors_are_exact() {
        let tile = Expr::iterator(0).floor_div(8);
        assert_eq!(extremes(&between(-1, Expr::constant(17)), &tile), Ok((Some(-1), Some(2))));
        assert_eq!(extremes(&between(0, Expr::parameter(0)), &tile), Ok((Some(0), None)));
        assert_eq!(implies(&between(8, Expr::constant(16)), &Constraint::zero(tile - 1)), Ok(true));
    }
}
