//! For each parser, `check` panics unless a text is handled as it should be, and says whether it was accepted.
//! `seeds` gives texts to start from.

pub mod attribute;
pub mod openscop;
pub mod script;

/// The same lines as Windows and the classic Mac OS save them. Empty for a text that has a line end of theirs.
fn saved_otherwise(text: &str) -> Vec<String> {
    match text.contains('\r') {
        true => Vec::new(),
        false => vec![format!("\u{feff}{}", text.replace('\n', "\r\n")), text.replace('\n', "\r")],
    }
}

/// The number of the line in which a text ends.
fn last_line(text: &str) -> usize {
    1 + text.replace("\r\n", "\n").matches(['\n', '\r']).count()
}
