//! What subscripts do over loops that count from 0.

use std::ops::Range;

use itertools::{Itertools, izip};
use kiln_math::{Atom, Expr};

use crate::{Buffer, Cell};

/// The least and the greatest value, in terms of the parameters, if the loops run at all.
pub fn range(expr: &Expr, extents: &[Expr]) -> [Expr; 2] {
    let mut ends = [(); 2].map(|()| Expr::constant(expr.constant_term()));
    for (atom, factor) in expr.terms() {
        let mut own = match atom {
            Atom::Iterator(it) => [Expr::constant(0), extents[*it].clone() - 1],
            Atom::Parameter(_) => [atom.clone().into(), atom.clone().into()],
            Atom::Floor(inner, divisor) => range(inner, extents).map(|it| it.floor_div(*divisor)),
        };
        own.rotate_left(usize::from(*factor < 0));
        izip!(&mut ends, own).for_each(|(end, own)| *end = end.clone() + own * *factor);
    }
    ends
}

/// Without the divisions whose results the extents settle.
pub fn simplify(expr: &Expr, extents: &[Expr]) -> Expr {
    expr.substitute(&|atom| {
        let Atom::Floor(inner, divisor) = atom else { return None };
        let inner = simplify(inner, extents);
        let multiples = inner.terms().iter().filter(|it| it.1 % divisor == 0);
        let whole: Expr = multiples.map(|(atom, factor)| Expr::from(atom.clone()) * (factor / divisor)).sum();
        let rest = inner - whole.clone() * *divisor;
        let [least, greatest] = range(&rest, extents).map(|it| Some(it.as_constant()?.div_euclid(*divisor)));
        Some(
            whole
                + least
                    .filter(|_| least == greatest)
                    .map_or_else(|| rest.floor_div(*divisor), Expr::constant),
        )
    })
}

impl Cell {
    /// Whether no subscript can run over into another row. With a first one out of range the source is undefined.
    pub fn stays_in_rows(&self, shape: &[Expr], extents: &[Expr]) -> bool {
        izip!(&self.subscripts, shape).skip(1).all(|(subscript, size)| {
            let [least, greatest] = range(&simplify(subscript, extents), extents);
            let is_remainder = || {
                let divides = |it: &(&Atom, &Expr, i64)| *subscript == it.1.modulo(it.2);
                subscript
                    .floors()
                    .into_iter()
                    .find(divides)
                    .is_some_and(|it| Some(it.2) <= size.as_constant())
            };
            least.as_constant() >= Some(0) && (size.clone() - greatest).as_constant() > Some(0)
                || is_remainder()
        })
    }
}

/// A box of cells that some loops visit once each.
pub struct Sweep {
    pub starts: Vec<Expr>,
    pub sizes: Vec<Expr>,
    /// The iterators, from the subscripts.
    inverse: Vec<Expr>,
}

impl Sweep {
    /// Each of the loops has to be a digit of just one subscript.
    pub fn of(cell: &Cell, extents: &[Expr], loops: Range<usize>) -> Option<Sweep> {
        let (mut starts, mut sizes, mut inverse) = (Vec::new(), Vec::new(), vec![None; loops.end]);
        for (dimension, subscript) in cell.subscripts.iter().enumerate() {
            let start = subscript.map_iterators(&|_| Expr::constant(0));
            let digits = (0..extents.len()).filter(|&it| subscript.uses_iterator(it));
            let digits = digits.sorted_by_key(|&it| subscript.iterator_coefficient(it)).collect_vec();
            let mut size = Expr::constant(1);
            for (place, &iterator) in digits.iter().enumerate() {
                let weight = size
                    .as_constant()
                    .filter(|&it| it > 0 && it == subscript.iterator_coefficient(iterator))?;
                let mut digit = (Expr::iterator(dimension) - start.clone()).floor_div(weight);
                if place + 1 < digits.len() {
                    digit = digit.modulo(extents[iterator].as_constant().filter(|&it| it > 0)?);
                }
                inverse.get_mut(iterator)?.replace(digit).is_none().then_some(())?;
                size = extents[iterator].clone() * weight;
            }
            subscript.is_affine().then_some(())?;
            starts.push(start);
            sizes.push(size);
        }
        Some(Sweep { starts, sizes, inverse: inverse.into_iter().collect::<Option<_>>()? })
    }

    pub fn covers(&self, buffer: &Buffer) -> bool {
        self.starts.iter().all(|it| it.as_constant() == Some(0)) && self.sizes == buffer.shape
    }

    /// The iteration that visits a cell.
    pub fn iteration_at(&self, cell: &Cell) -> Vec<Expr> {
        self.inverse.iter().map(|it| it.compose(&cell.subscripts)).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::BufferId;

    fn cell(subscripts: Vec<Expr>) -> Cell {
        Cell { buffer: BufferId(0), subscripts }
    }

    #[test]
    fn a_sweep_finds_the_iteration_of_each_cell() {
        let extents = [3, 4, 5].map(Expr::constant);
        let swept = cell(vec![Expr::iterator(1) + 2, Expr::affine(&[1, 0, 3], &[], 0)]);
        let sweep = Sweep::of(&swept, &extents, 0..3).unwrap();
        assert_eq!(sweep.sizes, [4, 15].map(Expr::constant));
        let found = sweep.iteration_at(&swept).iter().map(|it| simplify(it, &extents)).collect_vec();
        assert_eq!(found, [0, 1, 2].map(Expr::iterator));
    }

    #[test]
    fn windows_gaps_diagonals_and_idle_loops_are_no_sweeps() {
        let (extents, [i, j]) = ([3, 4].map(Expr::constant), [0, 1].map(Expr::iterator));
        let sum = i.clone() + j.clone();
        for subscripts in [vec![sum], vec![i.clone() * 2, j.clone()], vec![i.clone(), i.clone(), j], vec![i]]
        {
            assert!(Sweep::of(&cell(subscripts), &extents, 0..2).is_none());
        }
    }

    #[test]
    fn simplifying_keeps_every_value() {
        let extents = [3, 4].map(Expr::constant);
        for (a, b, c, divisor) in itertools::iproduct!(-4..9, -2..3, -3..4, 1..7) {
            let expr = Expr::affine(&[a, b], &[], c).floor_div(divisor).modulo(3);
            let simple = simplify(&expr, &extents);
            for (i, j) in itertools::iproduct!(0..3, 0..4) {
                assert_eq!(simple.evaluate(&[i, j], &[]), expr.evaluate(&[i, j], &[]));
            }
        }
    }
}
