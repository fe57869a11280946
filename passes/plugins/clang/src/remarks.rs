//! What `-Rpass=kiln` and `-Rpass-missed=kiln` show.

use kiln_llvm::ir::*;

/// `outcome` has the directives that were applied, or why none were.
pub fn remark(function: Function, location: Option<Location>, outcome: Result<&str, &str>) {
    let Some(entry) = function.get_basic_block_iter().next().filter(|_| function.module().wants_remarks())
    else {
        return;
    };
    let message = outcome
        .map_or_else(|why| format!("loop left alone: {why}"), |directives| format!("applied {directives}"));
    entry.remark(location, outcome.is_ok(), &message);
}
