//! `ccache kiln cc`. ccache knows nothing of plugins and scripts, but it watches the files that the preprocessor's line
//! markers name, and hashes the markers themselves. In depend mode it watches those of the dependency output instead.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::Write;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;
use std::time::SystemTime;

use anyhow::{Context, Result};

use crate::{Compilation, part, plugin};

/// ccache takes no shortcut past the preprocessor for a compilation that reads a device.
const DEVICE: &str = "/dev/null";

/// ccache sets the variable for the compiler, so that a second ccache below it stays out of the way.
fn is_under_ccache() -> bool {
    std::env::var_os("CCACHE_DISABLE").is_some()
}

impl Compilation {
    /// What the object depends on beside the sources, the headers and the script.
    pub(crate) fn dependencies_for_ccache(&self) -> Result<Vec<PathBuf>> {
        if !is_under_ccache() {
            return Ok(Vec::new());
        }
        // ccache takes `kiln` for the compiler, and would miss a new clang.
        let mut files = vec![self.clang()?.get_program().into(), plugin("clang")?, plugin("mlir")?];
        if !self.commented_sources().is_empty() {
            files.push(part("kiln-tools")?);
        }
        // A hit would write no scripts.
        files.extend(self.get("emit-scripts").map(|_| DEVICE.into()));
        Ok(files)
    }

    pub(crate) fn markers_for_ccache(&self) -> Result<Vec<u8>> {
        if !is_under_ccache() {
            return Ok(Vec::new());
        }
        let mut files = self.dependencies_for_ccache()?;
        files.extend(self.get("script").map(PathBuf::from));
        // The preprocessor drops the comments that hold scripts.
        files.extend(self.commented_sources());
        let (mut markers, mut digest) = (Vec::new(), DefaultHasher::new());
        for file in files {
            self.contents(&file)
                .with_context(|| format!("cannot read {}", file.display()))?
                .hash(&mut digest);
            markers.extend([b"# 1 \"", file.as_os_str().as_bytes(), b"\"\n"].concat());
        }
        self.get("emit-scripts").map(|_| SystemTime::now()).hash(&mut digest);
        writeln!(markers, "# 1 \"<kiln {:x}>\"", digest.finish())?;
        Ok(markers)
    }
}
