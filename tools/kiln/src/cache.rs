//! `ccache kiln cc`. ccache knows nothing of plugins and scripts, but it watches the files that the preprocessor's line
//! markers name, and hashes the markers themselves.

use std::fs::{self, File};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{self, Write};
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result};

use crate::{Compilation, part, plugin};

impl Compilation {
    /// ccache sets the variable for the compiler, so that a second ccache below it stays out of the way.
    pub fn is_preprocessing_for_ccache(&self) -> bool {
        let has = |flag: &str| self.arguments.iter().any(|it| it == flag);
        std::env::var_os("CCACHE_DISABLE").is_some()
            && has("-E")
            && !["-P", "-M", "-MM", "-dM"].into_iter().any(has)
    }

    pub fn preprocess_for_ccache(&self) -> Result<ExitCode> {
        if !self.command()?.status().context("cannot start clang")?.success() {
            return Ok(ExitCode::FAILURE);
        }
        let markers = self.markers()?;
        match self.output().filter(|path| path.as_os_str() != "-") {
            Some(path) => File::options().append(true).open(path)?.write_all(&markers)?,
            None => io::stdout().write_all(&markers)?,
        }
        Ok(ExitCode::SUCCESS)
    }

    fn output(&self) -> Option<PathBuf> {
        let flag = self.arguments.iter().rposition(|it| it == "-o")?;
        self.arguments.get(flag + 1).map(PathBuf::from)
    }

    fn markers(&self) -> Result<Vec<u8>> {
        // ccache takes `kiln` for the compiler, and would miss a new clang.
        let mut files = vec![self.clang()?.get_program().into(), plugin("clang")?, plugin("mlir")?];
        files.extend(self.get("script").map(PathBuf::from));
        // The preprocessor drops the comments that hold scripts, and `kiln-tools` reads them.
        for index in self.commented_sources() {
            files.extend([PathBuf::from(&self.arguments[index]), part("kiln-tools")?]);
        }
        let (mut markers, mut digest) = (Vec::new(), DefaultHasher::new());
        for file in files {
            fs::read(&file).with_context(|| format!("cannot read {}", file.display()))?.hash(&mut digest);
            markers.extend([b"# 1 \"", file.as_os_str().as_bytes(), b"\"\n"].concat());
        }
        writeln!(markers, "# 1 \"<kiln {:x}>\"", digest.finish())?;
        Ok(markers)
    }
}
