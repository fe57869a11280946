//! Input and output.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Read, Write};
use std::path::Path;

use anyhow::{Context, Result, ensure};
use atomic_write_file::AtomicWriteFile;

const INPUT_BYTES: u64 = 1 << 30;

/// The contents without a byte order mark. `-` is the standard input.
pub fn read(path: &Path) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    let mut take = |source: &mut dyn Read| source.take(INPUT_BYTES + 1).read_to_end(&mut bytes);
    let count =
        if path == "-" { take(&mut io::stdin()) } else { File::open(path).and_then(|mut it| take(&mut it)) };
    let count = count.with_context(|| format!("cannot read {}", path.display()))?;
    ensure!(count as u64 <= INPUT_BYTES, "{} is longer than the limit of 1 GiB", path.display());
    if bytes.starts_with("\u{feff}".as_bytes()) {
        bytes.drain(..3);
    }
    Ok(bytes)
}

/// Writes to the standard output, or replaces a file all at once.
pub fn write(path: Option<&Path>, text: &str) -> Result<()> {
    match path.filter(|&path| path != "-") {
        Some(path) => replace(path, text).with_context(|| format!("cannot write {}", path.display())),
        None => printed(io::stdout().write_all(text.as_bytes())),
    }
}

/// Concludes a write to the standard output. A reader may stop when it has enough.
pub fn printed(written: io::Result<()>) -> Result<()> {
    match written.and_then(|()| io::stdout().flush()) {
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
        result => result.context("cannot write the output"),
    }
}

fn replace(path: &Path, text: &str) -> io::Result<()> {
    let old = fs::metadata(path).ok();
    if old.as_ref().is_some_and(|old| !old.is_file()) {
        return fs::write(path, text);
    }
    let path = if old.is_some() { path.canonicalize()? } else { std::path::absolute(path)? };
    // The new file has no name until it is complete, so a killed run leaves nothing behind.
    let plain = |error: io::Error| io::Error::from(error.kind());
    let mut file = AtomicWriteFile::open(path).map_err(plain)?;
    file.write_all(text.as_bytes()).map_err(plain)?;
    file.commit()
}
