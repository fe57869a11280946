//! An error that `main` does not print again.

use std::fmt;

/// A failure that the user has been told about.
#[derive(Debug)]
pub struct Reported;

impl fmt::Display for Reported {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str("stopped by the errors above")
    }
}
