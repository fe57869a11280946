//! Faults in Kiln itself.

use std::panic::{AssertUnwindSafe, catch_unwind};

/// Turns a panic into a sentence, so that a fault in Kiln costs one region and not the build.
pub fn guarded<T>(work: impl FnOnce() -> T) -> Result<T, String> {
    catch_unwind(AssertUnwindSafe(work)).map_err(|panic| {
        let text = panic.downcast_ref::<&str>().copied().or(panic.downcast_ref().map(String::as_str));
        format!("internal error in Kiln: {}", text.unwrap_or("no details"))
    })
}
