//! What constraints say about one variable.

use itertools::Itertools;
use kiln_isl::Result;
use kiln_math::{Atom, Constraint, Expr, Formula};

use crate::sets;

/// Counts stop growing here, so that they cannot overflow.
pub const PLENTY: i64 = 1 << 24;

/// The coefficient of a variable, unless it also stands inside a floor.
pub fn slope(expr: &Expr, variable: usize) -> Option<i64> {
    let is_hidden = |atom: &Atom| matches!(atom, Atom::Floor(inner, _) if inner.uses_iterator(variable));
    (!expr.mentions(&is_hidden)).then(|| expr.iterator_coefficient(variable))
}

/// Whether `expr` uses only parameters and the first `count` iterators.
pub fn stays_within(expr: &Expr, count: usize) -> bool {
    !expr.mentions(&|atom| matches!(atom, Atom::Iterator(index) if *index >= count))
}

/// The same value, with whole multiples moved out of floors: `floor((8x + y) / 2)` is `4x + floor(y / 2)`.
pub fn reduce_floors(expr: &Expr) -> Expr {
    expr.substitute(&|atom| {
        let Atom::Floor(inner, divisor) = atom else { return None };
        let inner = reduce_floors(inner);
        let multiples = inner.terms().iter().filter(|term| term.1 % divisor == 0);
        let whole: Expr = multiples.map(|(atom, factor)| Expr::from(atom.clone()) * (factor / divisor)).sum();
        Some((inner - whole.clone() * *divisor).floor_div(*divisor) + whole)
    })
}

/// Inclusive limits. Constraints that hide the variable in a floor give none.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Bounds {
    pub lower: Vec<Expr>,
    pub upper: Vec<Expr>,
}

impl Bounds {
    pub fn on<'a>(variable: usize, constraints: impl IntoIterator<Item = &'a Constraint>) -> Bounds {
        let mut bounds = Bounds::default();
        for constraint in constraints {
            let signs: &[i64] = if constraint.is_equality { &[1, -1] } else { &[1] };
            for expr in signs.iter().map(|&sign| constraint.expr.clone() * sign) {
                let Some(factor) = slope(&expr, variable).filter(|&factor| factor != 0) else { continue };
                let rest = expr - Expr::iterator(variable) * factor;
                match factor > 0 {
                    true => bounds.lower.push(reduce_floors(&(-rest).ceil_div(factor))),
                    false => bounds.upper.push(reduce_floors(&rest.floor_div(-factor))),
                }
            }
        }
        bounds
    }

    /// Limits on `expr` where the constraints hold, from the parameters and the first `known` iterators.
    pub fn of(expr: &Expr, constraints: &[Constraint], known: usize) -> Result<Bounds> {
        let make_room =
            |expr: &Expr| expr.map_iterators(&|index| Expr::iterator(index + usize::from(index >= known)));
        let mut moved: Vec<Constraint> =
            constraints.iter().map(|constraint| constraint.map(make_room)).collect();
        moved.push(Constraint::equal(Expr::iterator(known), make_room(expr)));
        Ok(match sets::shadow(&moved, known + 1)? {
            Some(shadow) => Bounds::on(known, &shadow),
            None => Bounds { lower: vec![Expr::constant(0)], upper: vec![Expr::constant(-1)] },
        })
    }

    pub fn is_bounded(&self) -> bool {
        !self.lower.is_empty() && !self.upper.is_empty()
    }

    pub fn first(&self) -> Formula {
        Formula::max(self.lower.iter().cloned().map(Formula::Affine))
    }

    pub fn last(&self) -> Formula {
        Formula::min(self.upper.iter().cloned().map(Formula::Affine))
    }
}

/// At least the number of values that a variable takes while those before it stay the same, up to [`PLENTY`].
pub fn trips(constraints: &[Constraint], variable: usize) -> Result<Formula> {
    let Some(shadow) = sets::shadow(constraints, variable + 1)? else { return Ok(Formula::constant(0)) };
    let whole = Bounds::of(&Expr::iterator(variable), &shadow, 0)?;
    let widths = [Bounds::on(variable, &shadow), whole].into_iter().flat_map(|bounds| {
        bounds.lower.into_iter().cartesian_product(bounds.upper).map(|(low, high)| high - low + 1)
    });
    let widths = widths.filter(|width| stays_within(width, 0)).map(Formula::Affine);
    let width = Formula::min(widths.chain([Formula::constant(PLENTY)]));
    Ok(Formula::max([width, Formula::constant(0)]))
}
