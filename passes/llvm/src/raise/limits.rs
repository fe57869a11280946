//! The bounds past which loops are left alone. `docs/clang.md` states them.

/// Loops around one statement.
pub const DEPTH: usize = 10;
/// Loops and conditions around one statement.
pub const NESTING: usize = 32;
/// Instructions in one region, counting a block once for each way into it.
pub const INSTRUCTIONS: usize = 4000;
/// Instructions in one chain that leads to a bound, a condition or a subscript.
pub const CHAIN: usize = 100;
/// A nest starts a new region rather than take its predecessor's past this many stores.
pub const JOINED_STORES: usize = 20;
/// And rather than keep this many bytes of local arrays alive beside others, with which they could share the stack.
pub const JOINED_LOCAL_BYTES: i64 = 8 << 10;
/// Convex parts of one statement's domain.
pub const CASES: usize = 16;
/// Clamps and remainders by a variable, in one address.
pub const CHOICES: usize = 4;
/// Terms of one bound or address.
pub const TERMS: usize = 96;
/// Instructions of a function that is inlined into a nest.
pub const HELPER_INSTRUCTIONS: usize = 200;
/// The same for one that has no nest and no other effects, and so cannot keep a nest from being taken.
pub const LARGE_HELPER_INSTRUCTIONS: usize = 2000;
/// Instructions that inlining may add to one function.
pub const INLINED_INSTRUCTIONS: usize = 8000;
/// What isl may spend on one attempt at raising a region.
pub const ISL_OPERATIONS: u64 = 2_000_000;
