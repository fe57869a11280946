//! The test of a loop, as bounds on the number of its iteration.

use kiln_math::Expr;

use crate::rewrite::Rewrite;
use crate::terms::{as_variable, floor};
use crate::{Formula, Terms, Time};

pub struct Bounds {
    /// What the first iteration needs, and the later ones then have.
    entry: Vec<Formula>,
    /// Each is a room and a positive step: the counter times the step is at most the room. There is at least one.
    limits: Vec<(Expr, i64)>,
    /// Whether a test that holds has held in all earlier iterations.
    pub is_monotonic: bool,
}

impl Bounds {
    /// `is_only_exit` lets `!=` mean that the counter has yet to get there.
    pub fn of(
        terms: &mut Terms,
        test: &Formula,
        counter: &Expr,
        start: Time,
        is_only_exit: bool,
    ) -> Option<Bounds> {
        let number = as_variable(counter)?;
        let mut bounds = Bounds { entry: Vec::new(), limits: Vec::new(), is_monotonic: true };
        for part in Rewrite::default().formula(terms, test).conjuncts() {
            let is_unequal = matches!(!part.clone(), Formula::Atom(it) if it.is_equality);
            let expr = match part {
                _ if !part.exprs().iter().any(|expr| terms.varies(expr, start)) => {
                    bounds.entry.push(part.clone());
                    continue;
                }
                Formula::Atom(atom) if !atom.is_equality => &atom.expr,
                _ if is_unequal && is_only_exit => {
                    part.exprs().into_iter().find(|it| it.iterator_coefficient(number) < 0)?
                }
                _ => return None,
            };
            let slope = expr.iterator_coefficient(number);
            let room = expr.clone() - counter.clone() * slope;
            bounds.is_monotonic &= slope < 0 && !is_unequal;
            match slope {
                _ if terms.varies(&room, start) => return None,
                0.. => bounds.entry.push(Formula::non_negative(room)),
                _ => bounds.limits.push((room, -slope)),
            }
        }
        (!bounds.limits.is_empty()).then_some(bounds)
    }

    /// Whether the test holds in all iterations from the first to this one.
    pub fn hold_up_to(&self, last: &Expr) -> Formula {
        let within = |(room, step): &(Expr, i64)| Formula::at_least(room, &(last.clone() * *step));
        Formula::all(self.limits.iter().map(within).chain(self.entry.clone()))
    }

    pub fn trips(&self, terms: &mut Terms) -> Expr {
        let counts = self.limits.iter().map(|(room, step)| floor(room, *step) + 1);
        let least = counts.reduce(|one, other| terms.minimum(one, other)).expect("there is a limit");
        let count = terms.maximum(least, Expr::default());
        terms.choice(Formula::all(self.entry.clone()), count, Expr::default())
    }
}
