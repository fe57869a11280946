//! The bounds past which loops are left alone. `docs/usage.md` states them.

/// Loops around one statement.
pub const DEPTH: usize = 16;
/// Loops and conditions around one statement.
pub const NESTING: usize = 64;
/// Operations in one region.
pub const OPERATIONS: usize = 10_000;
/// Operations in one chain, each using the one before.
pub const CHAIN: usize = 1000;
/// Statements in one nest.
pub const STATEMENTS: usize = 256;
/// A nest starts a new region rather than take its predecessor's past this many statements.
pub const JOINED_STATEMENTS: usize = 32;
/// Parameters of one region.
pub const PARAMETERS: usize = 64;
/// Convex parts of one statement's domain.
pub const CASES: usize = 64;
/// Terms of one bound or subscript.
pub const TERMS: usize = 64;
/// Different divisions in one bound or subscript, or in the conditions around a statement. With more, the numbers
/// in isl can grow too fast for a budget to help.
pub const DIVISIONS: usize = 2;
/// The largest divisor that may be unrelated to the factors in its numerator, for the same reason.
pub const SCATTERING_DIVISOR: i64 = 16;
/// How many steps back the definition of an input is followed, so that `N - 1` is known by `N`.
pub const LOOK_BACK: usize = 16;
/// How many `and` and `or` deep a condition is searched for comparisons.
pub const CONNECTIVES: usize = 8;
/// What isl may spend on modelling one region.
pub const ISL_OPERATIONS: u64 = 20_000_000;
