//! Judges several programs at once, since starting a compiler costs more than a small program does.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context as _, Result, anyhow, ensure};
use itertools::{Itertools, izip};
use kiln_harness::{Toolchain, output_of};
use kiln_ir::prelude::*;
use kiln_ir::{Context, Module, Operation, new_context};

use crate::case::{Author, Build, Case, Fault, Language, Outcome};
use crate::isolate;
use crate::native::{self, Builds};
use crate::program::{Listing, ONLY_IN_THE_REFERENCE, PRELUDE};
use crate::transform::{self, SOURCE_NAME};

const SCRIPT: &str = "script.clay";

/// Upstream passes alone, so that the reference owes nothing to Kiln. Affine loops go before any pass can fold them.
const STOCK_LOWERING: &str = "lower-affine, expand-strided-metadata, lower-affine, \
    convert-math-to-funcs, convert-math-to-llvm, convert-math-to-libm, convert-scf-to-cf, convert-vector-to-llvm, \
    convert-arith-to-llvm, convert-to-llvm, reconcile-unrealized-casts";

/// Counts the notices of `-kiln-trace-fallbacks`, in place of the C library.
const FALLBACK_COUNTER: &str = "long fallbacks;\n\
    __attribute__((visibility(\"hidden\"))) long write(int file, const void *text, size_t size) { return ++fallbacks; }\n";

/// The cases have one [`Build`]. If they fail together, each is judged alone.
pub fn judge(cases: &[Case], tools: &Toolchain) -> Result<Vec<Outcome>> {
    let folder = tempfile::tempdir()?;
    let attempt = || Batch::new(cases, tools, folder.path()).judge().map_err(|why| format!("{why:#}"));
    let fault = match isolate::in_child(attempt)? {
        Ok(Ok(outcomes)) => return Ok(outcomes),
        _ if cases.len() > 1 => {
            let alone: Vec<Outcome> =
                cases.chunks(1).map(|case| judge(case, tools)).flatten_ok().try_collect()?;
            return Ok(alone);
        }
        Ok(Err(why)) => Fault::new("the build fails", why),
        Err(status) => Fault::of_ending("it crashes", status, status),
    };
    let script = fs::read_to_string(folder.path().join(SCRIPT)).unwrap_or_default();
    Ok(vec![Outcome { fault: Some(fault), script, ..Outcome::default() }])
}

struct Batch<'a> {
    cases: &'a [Case],
    build: Build,
    listings: Vec<Listing>,
    outcomes: Vec<Outcome>,
    tools: &'a Toolchain,
    folder: &'a Path,
}

impl<'a> Batch<'a> {
    fn new(cases: &'a [Case], tools: &'a Toolchain, folder: &'a Path) -> Batch<'a> {
        let (listings, outcomes) = cases.iter().map(|case| (case.listing(), Outcome::default())).unzip();
        Batch { cases, build: cases[0].build, listings, outcomes, tools, folder }
    }

    fn judge(mut self) -> Result<Vec<Outcome>> {
        let context = new_context(kiln_mlir::register);
        match self.build.language {
            Language::Mlir => self.compile_mlir(&context)?,
            Language::C => self.compile_c(&context)?,
        }
        if self.build.level.is_some() {
            self.run()?;
        }
        Ok(self.outcomes)
    }

    fn run(&mut self) -> Result<()> {
        let Batch { build, tools, folder, .. } = *self;
        let link = |name: &str, first: Option<&PathBuf>| {
            let (mut linker, library) = (tools.linker(), folder.join(name));
            linker
                .arg("-shared")
                .arg(library.with_extension("o"))
                .args(first)
                .args(["-Wl,--push-state,--as-needed", "-lmlir_c_runner_utils", "-Wl,--pop-state", "-o"])
                .arg(&library);
            output_of(&mut linker).map(|_| library)
        };
        // C's reference has Kiln's level and processor, and MLIR's has neither.
        let second_opinion = || {
            let (source, flags) = match build.language {
                Language::Mlir => {
                    ("plain.ll", format!("-O{} -march={}", build.level.unwrap_or(0), build.cpu))
                }
                Language::C => ("batch.c", format!("-w -O0 {}", build.c_flags())),
            };
            if !folder.join("other").exists() {
                tools.compile(&folder.join(source), &flags, &folder.join("other.o"))?;
                link("other", None)?;
            }
            Ok(folder.join("other"))
        };
        let second_runtime = build.has_second_runtime.then(gcc_runtime).transpose()?;
        let (plain, optimized) = (link("plain", None)?, link("optimized", second_runtime.as_ref())?);
        let builds = Builds { plain, optimized, second_opinion: &second_opinion, second_runtime };
        for (case, listing, outcome) in izip!(self.cases, &self.listings, &mut self.outcomes) {
            if outcome.fault.is_none() && outcome.remarks.contains("were transformed") {
                native::compare(case, listing, &builds, outcome)?;
            }
        }
        Ok(())
    }

    fn compile_mlir(&mut self, context: &Context) -> Result<()> {
        let parsed: Vec<_> = self.listings.iter().map(|it| parse(context, &it.text)).try_collect()?;
        let (mut originals, mut transformed) = (Vec::new(), Vec::new());
        for (case, listing, original, outcome) in
            izip!(self.cases, &self.listings, &parsed, &mut self.outcomes)
        {
            match transform::checked(
                case,
                original.as_operation(),
                &listing.text,
                &self.folder.join(SCRIPT),
                outcome,
            ) {
                Ok(module) if outcome.remarks.contains("were transformed") => {
                    originals.push(parse(context, &listing.text.replace(ONLY_IN_THE_REFERENCE, ""))?);
                    transformed.push(module);
                }
                result => outcome.fault = result.err(),
            }
        }
        for outcome in &mut self.outcomes {
            note_layout(&outcome.script.clone(), self.build, outcome);
        }
        let Some(level) = self.build.level else { return Ok(()) };
        self.save_scripts(|_| true)?;
        let [plain, optimized] =
            [originals, transformed].map(|it| joined(context, it.iter().flat_map(contents)));
        let [plain, optimized] = [&plain, &optimized].map(Module::as_operation);
        let target = kiln_mlir::target::named(self.build.cpu, None).map_err(anyhow::Error::msg)?;
        let (lowered, complaints) =
            context.capture(|| plain.run_passes(STOCK_LOWERING) && kiln_mlir::lower(optimized, &target));
        ensure!(lowered, "cannot lower: {}", complaints.iter().map(|it| &it.message).join("; "));
        for (name, module, level) in [("plain", plain, 0), ("optimized", optimized, level)] {
            let file = |extension| self.folder.join(name).with_extension(extension);
            fs::write(file("mlir"), module.to_string())?;
            self.tools.translate(&file("mlir"), &file("ll"))?;
            self.tools.compile(&file("ll"), &format!("-O{level}"), &file("o"))?;
        }
        Ok(())
    }

    /// The checker gets the loops of small programs as clang raises them. Then clang compiles them with the same scripts.
    fn compile_c(&mut self, context: &Context) -> Result<()> {
        let file = |name: &str| self.folder.join(name);
        let programs = self.listings.iter().map(|it| format!("#line 1 \"{}\"\n{}", it.name, it.text));
        fs::write(file("batch.c"), format!("{PRELUDE}{FALLBACK_COUNTER}{}", programs.format("")))?;
        let (level, is_large) = (self.build.level.unwrap_or(1), self.build.is_large);
        let common = format!("-w -O{level} {}", self.build.c_flags());
        self.tools.compile(&file("batch.c"), &common, &file("plain.o"))?;
        let clang = |option: Option<(&str, &str)>, flags: &str| {
            let flags = format!(
                "{common} -fno-discard-value-names -Rpass=kiln -Rpass-missed=kiln -mllvm -kiln-thresholds={} {flags}",
                self.build.thresholds
            );
            let mut clang = self.tools.compiler_with_kiln(&file("batch.c"), &flags, &file("optimized.o"));
            if let Some((option, path)) = option {
                clang.args(["-mllvm", &format!("-kiln-{option}={}", file(path).display())]);
            }
            let output = clang.output()?;
            let remarks = String::from_utf8_lossy(&output.stderr).into_owned();
            ensure!(output.status.success(), "clang ends with {}\n{remarks}", output.status);
            Ok(remarks)
        };
        if !is_large {
            clang(Some(("emit-mlir", "raised.mlir")), "-emit-llvm")?;
            let module = parse(context, &fs::read_to_string(file("raised.mlir"))?)?;
            let raised = contents(&module);
            for (case, listing, outcome) in izip!(self.cases, &self.listings, &mut self.outcomes) {
                outcome.fault = transform::checked(
                    case,
                    kernels_of(&listing.name, &raised, context).as_operation(),
                    "",
                    &file(SCRIPT),
                    outcome,
                )
                .err();
            }
        }
        // Some programs are left to the scheduler inside clang.
        self.save_scripts(|case| {
            case.author != Author::Scheduler || case.strategy != "locality" || case.seed % 3 > 0
        })?;
        // An empty file would be the script of a lone region.
        let script = (fs::metadata(file(SCRIPT))?.len() > 0).then_some(("script", SCRIPT));
        let remarks = clang(script, "-mllvm -kiln-trace-fallbacks=true")?;
        for (listing, outcome) in izip!(&self.listings, &mut self.outcomes) {
            let own =
                remarks.lines().filter(|line| line.starts_with(&format!("{}:", listing.name))).join("\n");
            outcome.fault = outcome.fault.take().or(transform::no_confession(&own).err());
            outcome.remarks.remove("were transformed");
            if own.contains("remark: applied") {
                outcome.note("were transformed");
            }
            note_layout(&own, self.build, outcome);
        }
        Ok(())
    }

    fn save_scripts(&self, is_wanted: impl Fn(&Case) -> bool) -> Result<()> {
        let sound = izip!(self.cases, &self.outcomes).filter(|it| it.1.fault.is_none() && is_wanted(it.0));
        Ok(fs::write(self.folder.join(SCRIPT), sound.map(|it| &it.1.script).join(""))?)
    }
}

fn gcc_runtime() -> Result<PathBuf> {
    Ok(output_of(Command::new("gcc").arg("-print-file-name=libgomp.so"))?.trim_end().into())
}

/// Counts the scheduler's own tiles and copies, from a script or a remark that names its directives.
fn note_layout(directives: &str, build: Build, outcome: &mut Outcome) {
    let has = |name| build.is_large && directives.split([' ', '(', ',']).any(|word| word == name);
    let remarks = [
        (has("tile"), "got tiles of full size"),
        (has("tile") && has("skew"), "got skewed tiles of full size"),
        (has("pack"), "got packed copies of full size"),
    ];
    remarks.iter().filter(|it| it.0).for_each(|it| outcome.note(it.1));
}

fn parse<'c>(context: &'c Context, text: &str) -> Result<Module<'c>> {
    let (module, complaints) = context.capture(|| context.parse_module(SOURCE_NAME, text.as_bytes()));
    let complaints = complaints.iter().map(|it| format!("{}: {}", it.location, it.message));
    module.ok_or_else(|| anyhow!(complaints.format("\n").to_string())).context("the MLIR is not valid")
}

fn contents<'a>(module: &'a Module) -> Vec<OperationRef<'a>> {
    module.body().operations()
}

/// A module with a copy of each symbol.
fn joined<'c, 'a>(context: &'c Context, operations: impl Iterator<Item = OperationRef<'a>>) -> Module<'c> {
    let module = Module::new(Location::unknown(context));
    for operation in operations.unique_by(|&it| it.symbol()) {
        module.body().append_operation(Operation::clone(&operation));
    }
    module
}

/// The functions that were raised from one program.
fn kernels_of<'c>(program: &str, raised: &[OperationRef], context: &'c Context) -> Module<'c> {
    let is_own =
        |it: &OperationRef| kiln_mlir::raised_from(*it).as_deref() == Some(program) || it.blocks().is_empty();
    joined(context, raised.iter().copied().filter(is_own))
}
