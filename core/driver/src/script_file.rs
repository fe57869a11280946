//! A user's file of scripts.

use std::fs::File;
use std::io::Read;
use std::path::Path;

pub struct ScriptFile {
    pub name: String,
    pub text: String,
}

impl ScriptFile {
    pub fn new(name: String, text: String) -> ScriptFile {
        ScriptFile { name, text }
    }

    /// Bytes that are not UTF-8, and text past the limit, are left for the parser to report.
    pub fn read(path: &Path) -> Result<ScriptFile, String> {
        let (name, mut bytes) = (path.display().to_string(), Vec::new());
        File::open(path)
            .and_then(|file| file.take(kiln_clay::limits::BYTES as u64 + 1).read_to_end(&mut bytes))
            .map_err(|why| format!("cannot read the script {name}: {why}"))?;
        Ok(ScriptFile::new(name, String::from_utf8_lossy(&bytes).into_owned()))
    }
}
