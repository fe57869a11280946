//! The sign of a dependence's distance in a loop: the question that the whole scheduler keeps asking.

use kiln_math::{Constraint, Expr};
use kiln_scop::{Result, sets, spend};

/// The signs that a distance takes somewhere.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Signs {
    pub negative: bool,
    pub zero: bool,
    pub positive: bool,
}

impl Signs {
    pub fn always_zero(self) -> bool {
        !self.negative && !self.positive
    }
}

#[derive(Default)]
pub struct Distances {
    pub answers: sets::Answers,
}

impl Distances {
    /// `pairs` is taken to hold somewhere.
    pub fn signs(&self, pairs: &[Constraint], distance: &Expr) -> Result<Signs> {
        let distance = reduced(pairs, distance)?;
        if let Some(constant) = distance.as_constant() {
            return Ok(Signs { negative: constant < 0, zero: constant == 0, positive: constant > 0 });
        }
        let happens = |claim: Constraint| Ok(!self.answers.is_empty([pairs, &[claim]].concat())?);
        let negative = happens(Constraint::non_negative(-distance.clone() - 1))?;
        let positive = happens(Constraint::non_negative(distance.clone() - 1))?;
        Ok(Signs { negative, positive, zero: negative == positive || happens(Constraint::zero(distance))? })
    }

    /// The pairs at distance zero, if there are any.
    pub fn tie(&self, mut pairs: Vec<Constraint>, distance: &Expr) -> Result<Option<Vec<Constraint>>> {
        if let Some(constant) = reduced(&pairs, distance)?.as_constant() {
            return Ok((constant == 0).then_some(pairs));
        }
        pairs.push(Constraint::zero(distance.clone()));
        Ok((!self.answers.is_empty(pairs.clone())?).then_some(pairs))
    }
}

/// `expr`, less the terms that the equalities eliminate. Most distances come out constant, and isl is spared.
fn reduced(constraints: &[Constraint], expr: &Expr) -> Result<Expr> {
    spend(constraints.len() as u64 / 2)?;
    let equalities = constraints.iter().filter(|constraint| constraint.is_equality);
    let mut rows: Vec<Expr> = equalities.map(|constraint| constraint.expr.clone()).collect();
    let mut rest = expr.clone();
    while let Some(row) = rows.pop() {
        let Some((pivot, _)) = row.terms().iter().rfind(|term| term.1.abs() == 1) else { continue };
        for other in rows.iter_mut().chain([&mut rest]) {
            *other = std::mem::take(other).eliminate(pivot, &row);
            if other.magnitude() > Expr::MAX_MAGNITUDE {
                return Ok(expr.clone());
            }
        }
    }
    Ok(rest)
}
