//! What a guard calls to find rows apart. `passes/plugins/clang/runtime/rows.c` has the functions.

/// Takes a number of bytes, and gives the address of a block, or 0.
pub const TAKE: &str = "__kiln_rows_take";
pub const RELEASE: &str = "__kiln_rows_release";
/// Takes the start and the end of some spans, behind which there is room for as many again.
pub const ARE_APART: &str = "__kiln_rows_are_apart";

/// A span is the address of its first byte, that of its last, and the bits below.
pub const SPAN_WORDS: i64 = 3;
pub const IS_WRITTEN: i64 = 1;
/// Two spans without it may overlap.
pub const IS_ROW: i64 = 2;
