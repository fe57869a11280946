//! The loops of one source, as the clang plugin sees them.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result, ensure};
use kiln_command::{Compilation, Language};
use kiln_driver::{Refusal, Site};
use kiln_ir::prelude::*;
use kiln_ir::{Context, Module};
use kiln_mlir::lift::{self, Sources, Survey};
use kiln_nest::SourceLocation;
use kiln_protocol::{Footer, Unit};

pub struct Raised<'c> {
    /// What the plugin knows the source by.
    pub name: String,
    pub unit: Unit,
    pub optimizes: bool,
    pub headers: Vec<PathBuf>,
    /// One function for each region.
    pub module: Module<'c>,
    pub misses: Vec<Refusal>,
    pub warnings: String,
}

impl<'c> Raised<'c> {
    /// `None` if the flags keep the plugin from running, as `-E` does.
    pub fn of(compilation: &Compilation, source: &Path, context: &'c Context) -> Result<Option<Self>> {
        let folder = tempfile::tempdir()?;
        let [mlir, output, dependencies, headers] =
            ["raised.mlir", "unused.ll", "unused.d", "headers"].map(|it| folder.path().join(it));
        let mut alone = compilation.only(source);
        alone.unset("script");
        alone.set("comments", "{}");
        alone.set("emit-mlir", &mlir);
        let mut clang = alone.command()?;
        clang.args(["-Qunused-arguments", "-S", "-emit-llvm", "-o"]).arg(output);
        kiln_command::keep_modules_in(folder.path(), &mut clang);
        if compilation.language != Language::Fortran {
            clang.arg("-MF").arg(dependencies);
            clang
                .args(["-Xclang", "-sys-header-deps", "-Xclang", "-header-include-file", "-Xclang"])
                .arg(&headers);
        }
        let ran =
            clang.output().with_context(|| format!("cannot start {}", clang.get_program().display()))?;
        let (name, warnings) = (source.display(), String::from_utf8_lossy(&ran.stderr));
        ensure!(
            ran.status.success(),
            "{} cannot compile {name}\n{}",
            if compilation.language == Language::Fortran { "flang" } else { "clang" },
            warnings.trim_end()
        );
        if !mlir.exists() {
            return Ok(None);
        }

        let text = fs::read_to_string(mlir)?;
        let footer = text.lines().last().and_then(|line| line.strip_prefix("// ")).unwrap_or_default();
        let Footer { name, unit, optimizes, misses } =
            serde_json::from_str(footer).context("the plugin is from another build")?;
        let module =
            context.parse_module("raised.mlir", text.as_bytes()).context("internal error in Kiln")?;
        let misses = misses.into_iter().map(|(file, line, column, reason)| Refusal {
            site: Site { location: Some(SourceLocation { file: file.into(), line, column }), host: 0 },
            reason,
        });
        let headers = fs::read_to_string(headers).unwrap_or_default().lines().map(PathBuf::from).collect();
        Ok(Some(Raised {
            name,
            unit,
            optimizes,
            headers,
            module,
            misses: misses.collect(),
            warnings: warnings.into(),
        }))
    }

    pub fn survey(&self) -> Survey<'_> {
        // The names are in the module. A C file has none of MLIR's to look up.
        let mut sources = Sources::default();
        sources.add(&self.name, &[]);
        lift::survey(self.module.as_operation(), &mut sources)
    }
}
