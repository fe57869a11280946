//! The bounds past which a script is refused. `docs/language.md` states them.

/// Loops around one piece, copies and lanes included.
pub const DEPTH: usize = 32;
/// Pieces in one schedule.
pub const PIECES: usize = 1024;
/// Index-set splits behind one piece.
pub const CONDITIONS: usize = 32;
/// Terms in one dimension or condition, those inside floors included.
pub const TERMS: usize = 256;
/// Unrolled copies of one piece.
pub const COPIES: i64 = 1024;
/// Unrolled copies of all pieces together.
pub const TOTAL_COPIES: i64 = 8192;
/// Lanes of one vector.
pub const LANES: i64 = 1024;
/// The absolute value of any number, written or computed.
pub const NUMBER: i64 = kiln_math::Expr::MAX_MAGNITUDE;
/// Bytes of text in one file.
pub const BYTES: usize = 4 << 20;
/// Directives for one region.
pub const DIRECTIVES: usize = 4096;
/// Versions in one script.
pub const VERSIONS: usize = 8;
/// What a product in a condition is compared with.
pub const PRODUCT: i64 = 1 << 36;
/// Cases of one condition, comparisons in one case, and factors in one product.
pub const CONDITION_PARTS: usize = 32;
/// Calls of `auto` and of directives that change the region, each of which may need its dependences anew.
pub const ANALYSES: usize = 256;
/// The size of the schedule in terms, summed over the directives of one script.
pub const WORK: usize = 1 << 21;
/// isl operations for one legality check, and again for explaining its failure.
pub const OPERATIONS: u64 = 20_000_000;
/// isl operations for the search for directives that would make a script legal.
pub const MENDING_OPERATIONS: u64 = 3_000_000;
/// Syntax errors reported for one file.
pub const ERRORS: usize = 50;
