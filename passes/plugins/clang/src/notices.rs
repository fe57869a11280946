//! Warnings of scripts that are not applied. They go past clang's diagnostics, since `-Werror` must not stop a debug or
//! a sanitized build for having the same flags as the release.

use std::io::{self, Write};
use std::path::Path;

use crate::settings::ScriptFile;

pub fn warn(place: &str, message: &str) {
    let _ = io::stderr().write_all(format!("{place}: warning: {message}\n").as_bytes());
}

pub fn warn_in(file: &ScriptFile, offset: usize, message: &str) {
    warn(&place(&file.name, &file.text, offset), message);
}

/// The plugin cannot apply Clay's comments itself.
pub fn unread_comments(name: &str) {
    if !Path::new(&name).is_file() {
        return;
    }
    let text = kiln_clay::with_line_feeds(&String::from_utf8_lossy(&std::fs::read(name).unwrap_or_default()));
    for (offset, opening) in text.match_indices(kiln_protocol::COMMENT_OPENING) {
        if text[offset + opening.len()..].lines().next().is_some_and(|rest| rest.trim().is_empty()) {
            let why = "only `kiln cc` reads comments, and only in the sources that it is given";
            warn(&place(name, &text, offset), &format!("this script is not applied: {why}"));
        }
    }
}

fn place(name: &str, text: &str, offset: usize) -> String {
    let before = text.get(..offset).unwrap_or(text);
    let column = before.len() - before.rfind('\n').map_or(0, |end| end + 1) + 1;
    format!("{name}:{}:{column}", before.matches('\n').count() + 1)
}
