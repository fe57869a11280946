//! The bounds past which a script is refused. `docs/language.md` states them.

/// Loops around one piece, copies and lanes included.
pub const DEPTH: usize = 32;
/// Pieces in one schedule.
pub const PIECES: usize = 1024;
/// Index-set splits behind one piece.
pub const CONDITIONS: usize = 32;
/// Terms in one date or condition, those inside floors included.
pub const TERMS: usize = 256;
/// Unrolled copies of one piece.
pub const COPIES: i64 = 1024;
/// Unrolled copies of all pieces together.
pub const TOTAL_COPIES: i64 = 8192;
/// Lanes of one vector.
pub const LANES: i64 = 1024;
/// The absolute value of any number, written or computed.
pub const NUMBER: i64 = kiln_model::Expr::MAX_MAGNITUDE;
