//! The one file that the viewer writes.

use std::fs::File;
use std::io::{ErrorKind, Read, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use atomic_write_file::AtomicWriteFile;
use kiln_clay::limits;

pub struct ScriptFile {
    path: PathBuf,
    /// What was last read or written; `None` while there is no such file.
    known: Option<Vec<u8>>,
}

#[derive(Debug, PartialEq)]
pub(crate) enum Saved {
    Yes,
    ChangedOnDisk,
}

impl ScriptFile {
    /// The file need not exist yet. Its text comes as a browser's editor would have it.
    pub fn open(path: &Path) -> Result<(ScriptFile, Option<String>)> {
        let known = contents(path)?;
        let decode = |bytes: &[u8]| {
            ensure!(bytes.len() <= limits::BYTES, "it is longer than the limit of {} bytes", limits::BYTES);
            Ok(str::from_utf8(bytes)?
                .trim_start_matches('\u{feff}')
                .replace("\r\n", "\n")
                .replace('\r', "\n"))
        };
        let text = known.as_deref().map(decode).transpose();
        let text = text.with_context(|| format!("cannot read the script {}", path.display()))?;
        Ok((ScriptFile { path: path.to_owned(), known }, text))
    }

    pub(crate) fn name(&self) -> String {
        self.path.display().to_string()
    }

    pub(crate) fn save(&mut self, text: &str, replace_changes: bool) -> Result<Saved> {
        let now = contents(&self.path)?;
        if now.is_some() && now != self.known && !replace_changes {
            return Ok(Saved::ChangedOnDisk);
        }
        let has_crlf = self.known.iter().any(|bytes| bytes.windows(2).any(|pair| pair == b"\r\n"));
        let text = if has_crlf { text.replace('\n', "\r\n") } else { text.to_owned() };
        let write = || {
            // A link stays a link.
            let path = self.path.canonicalize().or_else(|_| std::path::absolute(&self.path))?;
            let mut file = AtomicWriteFile::open(path)?;
            file.write_all(text.as_bytes())?;
            file.commit()
        };
        write().with_context(|| format!("cannot write {}", self.name()))?;
        self.known = Some(text.into_bytes());
        Ok(Saved::Yes)
    }
}

fn contents(path: &Path) -> Result<Option<Vec<u8>>> {
    let mut bytes = Vec::new();
    match File::open(path).and_then(|file| file.take(limits::BYTES as u64 + 1).read_to_end(&mut bytes)) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        read => {
            read.map(|_| Some(bytes)).with_context(|| format!("cannot read the script {}", path.display()))
        }
    }
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    #[test]
    fn a_change_on_disk_is_replaced_only_on_request() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("a.clay");
        let (mut file, text) = ScriptFile::open(&path).unwrap();
        assert_eq!(text, None);
        assert_eq!(file.save("one\n", false).unwrap(), Saved::Yes);
        assert_eq!(file.save("two\n", false).unwrap(), Saved::Yes);
        fs::write(&path, "theirs\n").unwrap();
        assert_eq!(file.save("three\n", false).unwrap(), Saved::ChangedOnDisk);
        assert_eq!(fs::read_to_string(&path).unwrap(), "theirs\n");
        assert_eq!(file.save("three\n", true).unwrap(), Saved::Yes);
        assert_eq!(fs::read_to_string(&path).unwrap(), "three\n");
    }

    #[test]
    fn line_ends_and_links_are_kept() {
        let folder = tempfile::tempdir().unwrap();
        let [path, link] = ["a.clay", "link.clay"].map(|name| folder.path().join(name));
        fs::write(&path, "\u{feff}one\r\ntwo").unwrap();
        std::os::unix::fs::symlink(&path, &link).unwrap();
        let (mut file, text) = ScriptFile::open(&link).unwrap();
        assert_eq!(text.unwrap(), "one\ntwo");
        file.save("one\nthree\n", false).unwrap();
        assert_eq!(fs::read_to_string(&path).unwrap(), "one\r\nthree\r\n");
    }
}
