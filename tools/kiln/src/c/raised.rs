//! The loops of one source, as the clang plugin sees them.

use std::collections::HashMap;
use std::fs;

use anyhow::{Context as _, Result, ensure};
use kiln_clay::Header;
use kiln_command::Compilation;
use kiln_ir::{Context, Location, Operation};
use kiln_mlir::lift::{self, Lifted, Refusal, Sources};
use serde::Deserialize;

pub struct Raised {
    /// What the plugin knows the source by.
    pub unit: String,
    /// One function for each region.
    pub module: Operation,
    pub regions: Vec<(Header, Lifted)>,
    pub misses: Vec<Refusal>,
    pub warnings: String,
}

/// The comment on the last line of what `-kiln-emit-mlir` writes.
#[derive(Deserialize)]
struct Footer {
    unit: String,
    /// File, line, column and reason.
    misses: Vec<(String, usize, usize, String)>,
}

impl Raised {
    /// `None` if the flags keep the plugin from running, as `-O0` and `-E` do.
    pub fn of(compilation: &Compilation, source: usize, context: Context) -> Result<Option<Raised>> {
        let folder = tempfile::tempdir()?;
        let [mlir, output, dependencies] =
            ["raised.mlir", "unused.ll", "unused.d"].map(|it| folder.path().join(it));
        let mut alone = compilation.clone();
        for other in compilation.sources().into_iter().rev().filter(|&index| index != source) {
            alone.arguments.remove(other);
        }
        alone.unset("script");
        // A script may name a region of any size.
        alone.set("thresholds", "false");
        alone.set("emit-mlir", &mlir);
        let mut clang = alone.command()?;
        clang.args(["-Qunused-arguments", "-S", "-emit-llvm", "-o"]).arg(output).arg("-MF").arg(dependencies);
        let ran =
            clang.output().with_context(|| format!("cannot start {}", clang.get_program().display()))?;
        let (name, warnings) =
            (compilation.arguments[source].display(), String::from_utf8_lossy(&ran.stderr));
        ensure!(ran.status.success(), "clang cannot compile {name}\n{}", warnings.trim_end());
        if !mlir.exists() {
            return Ok(None);
        }

        let text = fs::read_to_string(mlir)?;
        let footer = text.lines().last().and_then(|line| line.strip_prefix("// ")).unwrap_or_default();
        let Footer { unit, misses } =
            serde_json::from_str(footer).context("the plugin is from another build")?;
        let module =
            context.parse_module("raised.mlir", text.as_bytes()).context("internal error in Kiln")?;
        let misses = misses.into_iter().map(|(file, line, column, reason)| Refusal {
            location: Location::in_file(context, &file, line, column),
            reason,
        });
        let mut raised =
            Raised { unit, module, regions: Vec::new(), misses: misses.collect(), warnings: warnings.into() };
        raised.find_regions();
        Ok(Some(raised))
    }

    pub fn has(&self, function: &str) -> bool {
        self.regions.iter().any(|(header, _)| header.function == function)
    }

    /// As in the plugin, a function that is not just one region is dropped, and takes no number.
    fn find_regions(&mut self) {
        let mut counts = HashMap::new();
        for function in lift::survey(self.module, &mut Sources::default()) {
            if let Some(reason) = function.why_partial() {
                self.misses.push(Refusal { location: function.operation.location(), reason });
                function.operation.erase();
            } else if let Some(region) = function.regions.into_iter().next() {
                let index = counts.entry(function.name.clone()).and_modify(|it| *it += 1).or_insert(0);
                self.regions.push((Header::new(function.name, *index), region));
            }
        }
    }
}
