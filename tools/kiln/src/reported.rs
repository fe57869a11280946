//! Errors that are printed where they are found, and that `main` does not print again.

use std::fmt;

use kiln_clay::Diagnostic;
use kiln_command::tell;

/// A failure that the user has been told about.
#[derive(Debug)]
pub struct Reported;

impl fmt::Display for Reported {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str("stopped by the errors above")
    }
}

/// Prints an error or a warning with its line of the script.
pub fn in_script(diagnostic: &Diagnostic, name: &str, text: &str) {
    let report = diagnostic.render(name, text);
    tell!("{}", report.strip_suffix('\n').unwrap_or(&report));
}
