//! The one file that the viewer writes.

use std::fs::File;
use std::io::{ErrorKind, Read, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use atomic_write_file::AtomicWriteFile;
use kiln_clay::limits;

pub struct ScriptFile {
    pub(crate) path: PathBuf,
}

#[derive(Debug, PartialEq)]
pub(crate) enum Saved {
    Yes,
    ChangedOnDisk,
}

impl ScriptFile {
    /// The file need not exist yet.
    pub fn open(path: &Path) -> Result<ScriptFile> {
        let file = ScriptFile { path: path.to_owned() };
        file.text().map(|_| file)
    }

    pub(crate) fn name(&self) -> String {
        self.path.display().to_string()
    }

    /// As it is on disk now, and as a browser's editor would have it.
    pub(crate) fn text(&self) -> Result<Option<String>> {
        let text = contents(&self.path)?.as_deref().map(decode).transpose();
        text.with_context(|| format!("cannot read the script {}", self.name()))
    }

    /// `base` is what the page that asks has last seen in the file. Each page has its own.
    pub(crate) fn save(&self, text: &str, base: Option<&str>, replace_changes: bool) -> Result<Saved> {
        let old = contents(&self.path)?;
        let is_known = |bytes: &[u8]| decode(bytes).is_ok_and(|now| Some(&*now) == base || now == text);
        if !replace_changes && !old.as_deref().is_none_or(is_known) {
            return Ok(Saved::ChangedOnDisk);
        }
        let has_crlf = old.iter().any(|bytes| bytes.windows(2).any(|pair| pair == b"\r\n"));
        let text = if has_crlf { text.replace('\n', "\r\n") } else { text.to_owned() };
        let write = || {
            // A link stays a link.
            let path = self.path.canonicalize().or_else(|_| std::path::absolute(&self.path))?;
            let mut file = AtomicWriteFile::open(path)?;
            file.write_all(text.as_bytes())?;
            file.commit()
        };
        write().with_context(|| format!("cannot write {}", self.name()))?;
        Ok(Saved::Yes)
    }
}

fn decode(bytes: &[u8]) -> Result<String> {
    ensure!(bytes.len() <= limits::BYTES, "it is longer than the limit of {} bytes", limits::BYTES);
    Ok(str::from_utf8(bytes)?.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\r', "\n"))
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
        let file = ScriptFile::open(&path).unwrap();
        assert_eq!(file.text().unwrap(), None);
        assert_eq!(file.save("one\n", None, false).unwrap(), Saved::Yes);
        assert_eq!(file.save("two\n", None, false).unwrap(), Saved::ChangedOnDisk);
        assert_eq!(file.save("two\n", Some("one\n"), false).unwrap(), Saved::Yes);
        fs::write(&path, "theirs\n").unwrap();
        assert_eq!(file.save("three\n", Some("two\n"), false).unwrap(), Saved::ChangedOnDisk);
        assert_eq!(fs::read_to_string(&path).unwrap(), "theirs\n");
        assert_eq!(file.save("three\n", Some("two\n"), true).unwrap(), Saved::Yes);
        assert_eq!(fs::read_to_string(&path).unwrap(), "three\n");
    }

    #[test]
    fn line_ends_and_links_are_kept() {
        let folder = tempfile::tempdir().unwrap();
        let [path, link] = ["a.clay", "link.clay"].map(|name| folder.path().join(name));
        fs::write(&path, "\u{feff}one\r\ntwo").unwrap();
        std::os::unix::fs::symlink(&path, &link).unwrap();
        let file = ScriptFile::open(&link).unwrap();
        assert_eq!(file.text().unwrap().unwrap(), "one\ntwo");
        file.save("one\nthree\n", Some("one\ntwo"), false).unwrap();
        assert_eq!(fs::read_to_string(&path).unwrap(), "one\r\nthree\r\n");
    }
}
