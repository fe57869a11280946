//! What `-Rpass=kiln` and `-Rpass-missed=kiln` show.

use std::cell::RefCell;
use std::collections::HashSet;

use kiln_llvm::ir::*;

thread_local! {
    /// A nest is met again in each instance of its template, and in each function that it is inlined into.
    static SAID: RefCell<HashSet<(String, u32, u32, String)>> = RefCell::default();
}

/// For the start of a module.
pub fn forget_remarks() {
    SAID.take();
}

/// `outcome` has the directives that were applied, or why none were.
pub fn remark(function: Function, location: Option<Location>, outcome: Result<&str, &str>) {
    let Some(entry) = function.get_basic_block_iter().next().filter(|_| function.module().wants_remarks())
    else {
        return;
    };
    let message = outcome
        .map_or_else(|why| format!("loop left alone: {why}"), |directives| format!("applied {directives}"));
    let key = location.map(|it| (it.file(), it.get_line(), it.get_column(), message.clone()));
    if key.is_none_or(|key| SAID.with_borrow_mut(|said| said.insert(key))) {
        entry.remark(location, outcome.is_ok(), &message);
    }
}
