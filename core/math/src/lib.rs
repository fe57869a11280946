//! Affine expressions, conditions, polynomials and linear algebra. It knows nothing of loops.

mod condition;
mod expr;
mod formula;
pub mod linear;
mod polynomial;
mod predicate;

pub use condition::{Condition, Constraint};
pub use expr::{Atom, Expr, Names};
pub use formula::{Formula, Operator};
pub use polynomial::{Monomial, Polynomial};
pub use predicate::Predicate;
