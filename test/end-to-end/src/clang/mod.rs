//! C and C++ through the stock clang with the plugin.

mod flags;
mod irregular;
mod kernels;
mod scripts;
mod strides;
mod styles;
mod surroundings;
mod versions;

use std::env::consts::{DLL_PREFIX, DLL_SUFFIX};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Result, ensure};
use tempfile::TempDir;

use crate::support::tools;

const PRODUCT: &str = "\
void product(int n, double *c, const double *a, const double *b) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      for (int k = 0; k < n; k++)
        c[i * n + j] += a[i * n + k] * b[k * n + j];
}
";

fn plain(flags: &str) -> Command {
    let mut clang = tools().llvm("clang");
    clang.args(["-O3", "-fno-discard-value-names", "-fno-caret-diagnostics"]).args(flags.split_whitespace());
    clang
}

fn with_kiln(flags: &str) -> Command {
    let plugin = tools().built(&format!("{DLL_PREFIX}kiln_clang_plugin{DLL_SUFFIX}"));
    let mut clang = plain(flags);
    clang.arg(format!("-fpass-plugin={}", plugin.get_program().display())).arg("-fverify-intermediate-code");
    clang
}

/// What a command that must succeed prints on each stream.
fn both_outputs(command: &mut Command) -> Result<(String, String)> {
    let output = command.output()?;
    let (printed, remarks) = (String::from_utf8(output.stdout)?, String::from_utf8(output.stderr)?);
    ensure!(output.status.success(), "{command:?} ended with {}\n{remarks}", output.status);
    Ok((printed, remarks))
}

/// A source file in a folder of its own.
struct Source(TempDir);

impl Source {
    fn new(text: &str) -> Result<Source> {
        let source = Source(tempfile::tempdir()?);
        fs::write(source.path("source.c"), text)?;
        Ok(source)
    }

    fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.0.path().join(name)
    }

    /// Builds and runs a program that must print `expected`. Gives its diagnostics, and the compiler's.
    fn run(&self, flags: &str, expected: &str) -> Result<(String, String)> {
        let (mut clang, program) = (with_kiln(flags), self.path("program"));
        clang.arg(self.path("source.c")).args(tools().linker().get_args()).arg("-o").arg(&program);
        let (_, remarks) = both_outputs(&mut clang)?;
        let (printed, complaints) = both_outputs(Command::new(program).env("OMP_NUM_THREADS", "3"))?;
        assert_eq!(printed, expected);
        Ok((complaints, remarks))
    }

    /// The LLVM IR, and the diagnostics.
    fn compile(&self, mut clang: Command) -> Result<(String, String)> {
        both_outputs(clang.current_dir(self.0.path()).args(["-S", "-emit-llvm", "-o-", "source.c"]))
    }
}
