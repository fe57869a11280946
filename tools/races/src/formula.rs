//! Conditions, kept as trees: multiplied out into cases, those of a tiled loop would have thousands.

use std::rc::Rc;

use kiln_math::{Constraint, Expr};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Formula {
    Atom(Constraint),
    All(Rc<[Formula]>),
    Any(Rc<[Formula]>),
}

impl Formula {
    pub fn constant(value: bool) -> Formula {
        if value { Formula::All([].into()) } else { Formula::Any([].into()) }
    }

    pub fn atom(constraint: Constraint) -> Formula {
        constraint.as_constant().map_or(Formula::Atom(constraint), Formula::constant)
    }

    pub fn at_least(left: &Expr, right: &Expr) -> Formula {
        Formula::non_negative(left.clone() - right.clone())
    }

    pub fn non_negative(expr: Expr) -> Formula {
        Formula::atom(Constraint::non_negative(expr))
    }

    pub fn zero(expr: Expr) -> Formula {
        Formula::atom(Constraint::zero(expr))
    }

    pub fn less(left: &Expr, right: &Expr) -> Formula {
        !Formula::at_least(left, right)
    }

    pub fn equal(left: &Expr, right: &Expr) -> Formula {
        Formula::zero(left.clone() - right.clone())
    }

    pub fn all_equal(left: &[Expr], right: &[Expr]) -> Formula {
        Formula::all(left.iter().zip(right).map(|(left, right)| Formula::equal(left, right)))
    }

    /// The lexicographic order.
    pub fn precedes(left: &[Expr], right: &[Expr]) -> Formula {
        let first_difference =
            |at| Formula::all([Formula::all_equal(&left[..at], right), Formula::less(&left[at], &right[at])]);
        Formula::any((0..left.len().min(right.len())).map(first_difference))
    }

    pub fn all(parts: impl IntoIterator<Item = Formula>) -> Formula {
        Formula::join(parts, true)
    }

    pub fn any(parts: impl IntoIterator<Item = Formula>) -> Formula {
        Formula::join(parts, false)
    }

    fn join(parts: impl IntoIterator<Item = Formula>, is_all: bool) -> Formula {
        let mut flat = Vec::new();
        for part in parts {
            match (&part, is_all) {
                (Formula::All(inner), true) | (Formula::Any(inner), false) => flat.extend_from_slice(inner),
                _ if part.is(!is_all) => return part,
                _ => flat.push(part),
            }
        }
        match (flat.len(), is_all) {
            (1, _) => flat.remove(0),
            (_, true) => Formula::All(flat.into()),
            (_, false) => Formula::Any(flat.into()),
        }
    }

    /// Whether it is plainly this constant.
    pub fn is(&self, value: bool) -> bool {
        matches!((self, value), (Formula::All(parts), true) | (Formula::Any(parts), false) if parts.is_empty())
    }

    pub fn conjuncts(&self) -> &[Formula] {
        match self {
            Formula::All(parts) => parts,
            _ => std::slice::from_ref(self),
        }
    }

    pub fn map(&self, change: &mut dyn FnMut(&Constraint) -> Formula) -> Formula {
        match self {
            Formula::Atom(constraint) => change(constraint),
            Formula::All(parts) => Formula::all(parts.iter().map(|part| part.map(change))),
            Formula::Any(parts) => Formula::any(parts.iter().map(|part| part.map(change))),
        }
    }

    pub fn exprs(&self) -> Vec<&Expr> {
        match self {
            Formula::Atom(constraint) => vec![&constraint.expr],
            Formula::All(parts) | Formula::Any(parts) => parts.iter().flat_map(Formula::exprs).collect(),
        }
    }

    pub fn holds(&self, value: &mut dyn FnMut(&Expr) -> i64) -> bool {
        match self {
            Formula::Atom(Constraint { expr, is_equality: true }) => value(expr) == 0,
            Formula::Atom(Constraint { expr, .. }) => value(expr) >= 0,
            Formula::All(parts) => parts.iter().all(|part| part.holds(value)),
            Formula::Any(parts) => parts.iter().any(|part| part.holds(value)),
        }
    }
}

impl std::ops::Not for Formula {
    type Output = Formula;

    fn not(self) -> Formula {
        match &self {
            Formula::Atom(constraint) => Formula::any(constraint.negations().into_iter().map(Formula::atom)),
            Formula::All(parts) => Formula::any(parts.iter().map(|part| !part.clone())),
            Formula::Any(parts) => match &parts[..] {
                [Formula::Atom(below), Formula::Atom(above)]
                    if !below.is_equality
                        && !above.is_equality
                        && (below.expr.clone() + above.expr.clone()).as_constant() == Some(-2) =>
                {
                    Formula::zero(above.expr.clone() + 1)
                }
                _ => Formula::all(parts.iter().map(|part| !part.clone())),
            },
        }
    }
}
