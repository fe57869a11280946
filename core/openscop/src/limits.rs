//! The bounds past which a file is refused. `docs/openscop.md` states them.

pub const MEBIBYTES: usize = 64;
pub const SCOPS: usize = 1024;
pub const STATEMENTS: usize = 1024;
/// Parts in one union, and pieces in one schedule.
pub const PARTS: usize = 1024;
pub const ROWS: usize = 1024;
pub const COLUMNS: usize = 256;
/// Loops around one statement.
pub const DEPTH: usize = 32;
/// Constraints that tell one piece of a statement from the others.
pub const CONDITIONS: usize = 32;
pub const ARRAY_ID: usize = 65_536;
/// Terms in one solved expression, those inside floors included.
pub const TERMS: usize = 256;
pub const ISL_OPERATIONS: u64 = 20_000_000;
