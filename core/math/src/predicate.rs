//! Conditions as the source nests them, before they are multiplied out into cases.

use crate::{Condition, Constraint, Expr};

#[derive(Clone, Debug)]
pub enum Predicate {
    Holds(Constraint),
    NotZero(Expr),
    All(Vec<Predicate>),
    Any(Vec<Predicate>),
}

impl Predicate {
    pub fn negated(&self) -> Predicate {
        match self {
            Predicate::Holds(it) if it.is_equality => Predicate::NotZero(it.expr.clone()),
            Predicate::Holds(it) => Predicate::Holds(Constraint::non_negative(-it.expr.clone() - 1)),
            Predicate::NotZero(expr) => Predicate::Holds(Constraint::zero(expr.clone())),
            Predicate::All(parts) => Predicate::Any(parts.iter().map(Predicate::negated).collect()),
            Predicate::Any(parts) => Predicate::All(parts.iter().map(Predicate::negated).collect()),
        }
    }

    /// Where it holds, in cases that may overlap.
    pub fn condition(&self) -> Condition {
        match self {
            Predicate::All(parts) => {
                parts.iter().fold(Condition::always(), |all, it| all.and(&it.condition()))
            }
            Predicate::Any(parts) => parts.iter().fold(Condition::never(), |any, it| any.or(it.condition())),
            _ => self.split().0,
        }
    }

    /// Where it holds, and where it fails, each in disjoint cases.
    pub fn split(&self) -> (Condition, Condition) {
        match self {
            Predicate::Holds(it) => {
                (Condition::all(vec![it.clone()]), Condition::not_all(std::slice::from_ref(it)))
            }
            Predicate::All(parts) => parts
                .iter()
                .map(Predicate::split)
                .fold((Condition::always(), Condition::never()), |(holds, fails), part| {
                    (holds.and(&part.0), fails.or(holds.and(&part.1)))
                }),
            Predicate::NotZero(_) | Predicate::Any(_) => {
                let (fails, holds) = self.negated().split();
                (holds, fails)
            }
        }
    }

    pub fn exprs(&self) -> Vec<&Expr> {
        match self {
            Predicate::Holds(Constraint { expr, .. }) | Predicate::NotZero(expr) => vec![expr],
            Predicate::All(parts) | Predicate::Any(parts) => {
                parts.iter().flat_map(Predicate::exprs).collect()
            }
        }
    }

    /// Those that must all hold for this one to.
    pub fn conjuncts(self) -> Vec<Predicate> {
        match self {
            Predicate::All(parts) => parts.into_iter().flat_map(Predicate::conjuncts).collect(),
            Predicate::Any(mut parts) if parts.len() == 1 => parts.remove(0).conjuncts(),
            other => vec![other],
        }
    }
}
