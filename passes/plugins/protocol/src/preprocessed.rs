//! Scripts inside a preprocessed source, which is all that a distributed build sends to its workers.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde::{Deserialize, Serialize};

/// A line marker passes through every tool that reads preprocessed code. Names in brackets are not taken for files.
const MARKER: [&str; 2] = ["# 1 \"<kiln scripts ", ">\"\n"];

#[derive(Serialize, Deserialize)]
pub struct Enclosure {
    /// The absolute path of the source, where it was preprocessed.
    pub source: String,
    /// The name of the file that the scripts are from.
    pub name: String,
    pub text: String,
}

impl Enclosure {
    pub fn line(&self) -> String {
        let json = serde_json::to_vec(self).expect("it is plain data");
        [MARKER[0], &BASE64_STANDARD.encode(json), MARKER[1]].concat()
    }

    /// The last one in the text.
    pub fn find(preprocessed: &[u8]) -> Option<Enclosure> {
        let text = String::from_utf8_lossy(preprocessed);
        let encoded = text.lines().rev().find_map(|it| it.strip_prefix(MARKER[0]))?;
        serde_json::from_slice(&BASE64_STANDARD.decode(encoded.strip_suffix(MARKER[1].trim_end())?).ok()?)
            .ok()
    }
}
