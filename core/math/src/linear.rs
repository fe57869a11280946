//! Exact linear algebra on short vectors of integers.

use itertools::Itertools;
use num_integer::Integer;

use crate::{Atom, Expr};

pub type Vector = Vec<i64>;

/// A number grew too large to be exact.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Overflow;

pub fn dot(left: &[i64], right: &[i64]) -> i128 {
    let products = left.iter().zip(right).map(|(&left, &right)| i128::from(left) * i128::from(right));
    products.fold(0, i128::saturating_add)
}

/// The greatest common divisor of the entries; 0 if all are zero.
pub fn content(vector: &[i64]) -> i64 {
    vector.iter().fold(0, |gcd, entry| entry.gcd(&gcd))
}

/// A linear subspace over the rationals.
#[derive(Clone, Debug)]
pub struct Span {
    width: usize,
    /// Each basis vector with its pivot: its last entry that is not zero. Later vectors are zero there.
    echelon: Vec<(usize, Vec<i128>)>,
}

impl Span {
    pub fn empty(width: usize) -> Span {
        Span { width, echelon: Vec::new() }
    }

    pub fn of(width: usize, vectors: impl IntoIterator<Item: AsRef<[i64]>>) -> Result<Span, Overflow> {
        let mut span = Span::empty(width);
        vectors.into_iter().try_for_each(|vector| span.add(vector.as_ref()))?;
        Ok(span)
    }

    pub fn add(&mut self, vector: &[i64]) -> Result<(), Overflow> {
        let rest = self.remainder(vector)?;
        self.echelon.extend(rest.iter().rposition(|&entry| entry != 0).map(|pivot| (pivot, rest)));
        Ok(())
    }

    pub fn rank(&self) -> usize {
        self.echelon.len()
    }

    /// The number of independent vectors that it takes to fill the space.
    pub fn missing(&self) -> usize {
        self.width - self.rank()
    }

    /// False also where the numbers grow too large to tell.
    pub fn contains(&self, vector: &[i64]) -> bool {
        self.remainder(vector).is_ok_and(|rest| rest.iter().all(|&entry| entry == 0))
    }

    /// A basis of the orthogonal vectors, in lowest terms. Each starts with a positive entry, where the others have 0.
    pub fn normals(&self) -> Result<Vec<Vector>, Overflow> {
        let free = (0..self.width).filter(|&column| self.echelon.iter().all(|known| known.0 != column));
        free.map(|column| self.normal(column).ok_or(Overflow)).collect()
    }

    /// The normal that starts at `column`, by back substitution.
    fn normal(&self, column: usize) -> Option<Vector> {
        let mut normal = (0..self.width).map(|other| i128::from(other == column)).collect_vec();
        for (pivot, known) in self.echelon.iter().rev() {
            let (mut excess, lead) = (0_i128, known[*pivot]);
            for (entry, known) in normal.iter_mut().zip(known) {
                excess = excess.checked_add(entry.checked_mul(*known)?)?;
                *entry = entry.checked_mul(lead.checked_abs()?)?;
            }
            normal[*pivot] = excess.checked_mul(-lead.signum())?;
            to_lowest_terms(&mut normal);
        }
        normal.into_iter().map(|entry| i64::try_from(entry).ok().filter(|&it| it != i64::MIN)).collect()
    }

    /// A multiple of what the basis cannot account for.
    fn remainder(&self, vector: &[i64]) -> Result<Vec<i128>, Overflow> {
        let mut rest = vector.iter().map(|&entry| i128::from(entry)).collect_vec();
        for (pivot, known) in &self.echelon {
            let (scale, factor) = (known[*pivot], rest[*pivot]);
            if factor != 0 {
                let combine =
                    |own: i128, other: i128| own.checked_mul(scale)?.checked_sub(other.checked_mul(factor)?);
                for (entry, &known) in rest.iter_mut().zip(known) {
                    *entry = combine(*entry, known).ok_or(Overflow)?;
                }
                to_lowest_terms(&mut rest);
            }
        }
        Ok(rest)
    }
}

fn to_lowest_terms(vector: &mut [i128]) {
    let content = vector.iter().fold(0, |gcd, entry| if gcd == 1 { 1 } else { entry.gcd(&gcd) });
    if content > 1 {
        vector.iter_mut().for_each(|entry| *entry /= content);
    }
}

/// A solution of `denominator * target = sum of factors[k] * vectors[k]`, in lowest terms.
#[derive(Debug, PartialEq, Eq)]
pub struct Combination {
    pub factors: Vector,
    /// Always positive.
    pub denominator: i64,
}

impl Combination {
    /// It uses no vector that depends on earlier ones. `None` if there is none, or it needs numbers beyond 64 bits.
    pub fn of<'a>(vectors: impl IntoIterator<Item = &'a [i64]>, target: &[i64]) -> Option<Combination> {
        // Pivots are taken from the end, so the vectors that are preferred go there.
        let vectors = vectors.into_iter().collect_vec();
        let equation =
            |at: usize| [target[at]].into_iter().chain(vectors.iter().rev().map(|it| it[at])).collect_vec();
        let equations = Span::of(1 + vectors.len(), (0..target.len()).map(equation)).ok()?;
        let solution = equations.echelon.iter().all(|known| known.0 != 0).then(|| equations.normal(0))??;
        Some(Combination {
            denominator: solution[0],
            factors: solution[1..].iter().rev().map(|it| -it).collect(),
        })
    }

    /// The same for expressions, up to parameters and a constant.
    pub fn of_exprs<'a>(exprs: impl Iterator<Item = &'a Expr>, target: &'a Expr) -> Option<Combination> {
        let exprs = exprs.collect_vec();
        let variables = Variables::of(exprs.iter().copied().chain([target]));
        let vectors = exprs.iter().map(|expr| variables.coefficients(expr)).collect_vec();
        Combination::of(vectors.iter().map(Vec::as_slice), &variables.coefficients(target))
    }
}

/// The iterators and floors that some expressions add up. Each floor counts as a variable of its own.
pub struct Variables(pub Vec<Atom>);

impl Variables {
    pub fn of<'a>(exprs: impl IntoIterator<Item = &'a Expr>) -> Variables {
        let atoms = exprs.into_iter().flat_map(Expr::terms).map(|term| &term.0);
        Variables(
            atoms.filter(|atom| !matches!(atom, Atom::Parameter(_))).sorted().dedup().cloned().collect(),
        )
    }

    pub fn coefficients(&self, expr: &Expr) -> Vector {
        self.0.iter().map(|atom| expr.coefficient(atom)).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn normals_are_primitive_and_orthogonal_to_the_span() {
        let span = Span::of(3, [[2, 4, 0], [-1, -2, 0]]).unwrap();
        assert_eq!((span.rank(), span.normals()), (1, Ok(vec![vec![2, -1, 0], vec![0, 0, 1]])));
        assert!(span.contains(&[1, 2, 0]) && !span.contains(&[1, 0, 0]));
    }

    #[test]
    fn overflow_is_refused() {
        let large = 1 << 40;
        let span = Span::of(3, [[large, large - 1, large + 1], [1, large, -large]]);
        assert_eq!(span.and_then(|span| span.normals()), Err(Overflow));
    }

    #[test]
    fn combines_independent_vectors_in_lowest_terms() {
        let vectors = [&[1, 1, 0][..], &[2, 2, 0], &[1, -1, 0]];
        let half_sum = Combination { factors: vec![1, 0, 1], denominator: 2 };
        assert_eq!(Combination::of(vectors, &[1, 0, 0]), Some(half_sum));
        assert_eq!(Combination::of(vectors, &[0, 0, 1]), None);
    }
}
