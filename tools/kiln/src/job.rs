//! What `opt`, `run`, `explain` and `view` share: a parsed module, the options, and the reports on the way.

use std::ffi::OsString;
use std::fmt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Error, Result, bail, ensure};
use kiln_command::{Compilation, Language};
use kiln_harness::Toolchain;
use kiln_ir::{Diagnostic, Location, Operation, OwnedContext, Severity};
use kiln_mlir::Target;
use kiln_mlir::lift::{Refusal, Sources};
use kiln_mlir::road::{self, Message, Options, Plan, ScriptFile};
use kiln_scheduler::{Machine, Strategy};

use crate::c::{self, Raised};
use crate::files;

/// MLIR's parser and printer recurse once for each bracket.
const NESTING: usize = 1000;

#[derive(clap::Args)]
pub struct Arguments {
    /// C or C++, by its extension, or else MLIR as text or bytecode; `-` is the standard input
    pub file: PathBuf,
    /// Scripts for the regions that it names; the other regions are automatic
    #[arg(long, value_name = "FILE")]
    pub script: Option<PathBuf>,
    #[command(flatten)]
    pub settings: Settings,
}

#[derive(clap::Args)]
pub struct Settings {
    /// `locality` (tiles, threads and vectors) or `sync-free` (outer loops that need no synchronization)
    #[arg(long, default_value = "locality", value_parser = road::strategy_named)]
    strategy: Strategy,
    /// The processor to generate code for, by LLVM's name
    #[arg(long, default_value = "native", value_parser = |name: &str| Target::new(name).map(|_| name.to_owned()))]
    cpu: String,
    /// Other figures for the cost model, such as `l1=48K,l2=2M,vector=32,registers=32,cores=16`
    #[arg(long, value_name = "FIGURES", value_parser = |text: &str| Machine::new(16).with(text).map(|_| text.to_owned()))]
    machine: Option<String>,
    /// Take the new loops and their threads however small the sizes are
    #[arg(long)]
    no_thresholds: bool,
    /// Flags for clang, if the file is C or C++
    #[arg(last = true)]
    flags: Vec<OsString>,
}

impl Arguments {
    /// How clang is to compile the file, which is its first argument. `None` for MLIR.
    pub fn compilation(&self) -> Result<Option<Compilation>> {
        let settings = &self.settings;
        let Some(language) = Language::of(&self.file) else {
            ensure!(
                settings.flags.is_empty(),
                "flags after `--` are for C and C++, which {} is not",
                self.file.display()
            );
            return Ok(None);
        };
        let processor =
            format!("-m{}={}", if cfg!(target_arch = "x86_64") { "arch" } else { "cpu" }, settings.cpu);
        let own = [self.file.clone().into(), "-O3".into(), "-fopenmp".into(), processor.into()];
        let mut compilation = Compilation::new(language, [&own, &settings.flags[..]].concat());
        self.script.iter().for_each(|script| compilation.set("script", script));
        compilation
            .set("strategy", if settings.strategy == Strategy::SyncFree { "sync-free" } else { "locality" });
        settings.machine.iter().for_each(|machine| compilation.set("machine", machine));
        compilation.set("thresholds", (!settings.no_thresholds).to_string());
        Ok(Some(compilation))
    }
}

impl Settings {
    pub fn options(&self, file: Option<ScriptFile>) -> Result<Options> {
        let target = Target::new(&self.cpu)
            .and_then(|it| it.with_machine(self.machine.as_deref().unwrap_or("")))
            .map_err(Error::msg)?;
        Ok(Options {
            file,
            automatic: true,
            strategy: self.strategy,
            target,
            thresholds: !self.no_thresholds,
        })
    }
}

/// A failure that the user has been told about.
#[derive(Debug)]
pub struct Reported;

impl fmt::Display for Reported {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str("stopped by the errors above")
    }
}

pub struct Job {
    pub name: String,
    pub module: Operation,
    pub options: Options,
    /// For C and C++, the nests that are not in the module.
    pub misses: Option<Vec<Refusal>>,
    contents: Vec<u8>,
    context: OwnedContext,
}

impl Job {
    pub fn load(arguments: &Arguments) -> Result<Job> {
        if let Some(compilation) = arguments.compilation()? {
            return Job::raise(arguments, &compilation);
        }
        let (name, contents) = (arguments.file.display().to_string(), files::read(&arguments.file)?);
        if let Some(line) = too_deep(&contents) {
            bail!("{name}:{line}: brackets are nested beyond the limit of {NESTING}");
        }
        let options = arguments
            .settings
            .options(arguments.script.as_deref().map(ScriptFile::read).transpose().map_err(Error::msg)?)?;
        let context = OwnedContext::new(kiln_mlir::register);
        let (module, diagnostics) = context.capture(|| context.parse_module(&name, &contents));
        diagnostics.iter().for_each(|diagnostic| print(&name, diagnostic));
        Ok(Job {
            module: module.ok_or(Error::msg(Reported))?,
            name,
            options,
            misses: None,
            contents,
            context,
        })
    }

    fn raise(arguments: &Arguments, compilation: &Compilation) -> Result<Job> {
        let (name, context) = (arguments.file.display().to_string(), OwnedContext::new(kiln_mlir::register));
        let raised = Raised::of(compilation, 0, *context)?
            .with_context(|| format!("with these flags, clang does not optimize {name}"))?;
        eprint!("{}", raised.warnings);
        let options = arguments.settings.options(c::scripts(compilation, 0, &raised)?)?;
        let Raised { module, misses, .. } = raised;
        Ok(Job { name, module, options, misses: Some(misses), contents: Vec::new(), context })
    }

    /// Transforms the module, unless the plan has errors.
    pub fn plan(&self) -> Plan {
        self.plan_for(self.module)
    }

    /// The same for a copy of the module.
    pub fn plan_for(&self, module: Operation) -> Plan {
        let mut plan = road::decide(module, self.sources(), &self.options);
        road::apply(module, &mut plan, &self.options);
        let misses = self.misses.iter().flatten();
        plan.refusals.extend(misses.map(|it| Refusal { location: it.location, reason: it.reason.clone() }));
        plan
    }

    pub fn sources(&self) -> Sources {
        let mut sources = Sources::default();
        sources.add(&self.name, &self.contents);
        sources
    }

    pub fn optimize(&self) -> Result<Plan> {
        let plan = self.plan();
        self.report(&plan.messages)?;
        self.report(&plan.omissions())?;
        Ok(plan)
    }

    /// The input, if it is MLIR as text.
    pub fn text(&self) -> &str {
        str::from_utf8(&self.contents).unwrap_or_default()
    }

    /// Fails if there is an error among `messages`.
    pub fn report<'a>(&self, messages: impl IntoIterator<Item = &'a Message>) -> Result<()> {
        let mut has_errors = false;
        for message in messages {
            has_errors |= message.is_error();
            match (message, &self.options.file) {
                (Message::InModule(diagnostic), _) => print(&self.name, diagnostic),
                (Message::InScriptFile(diagnostic), Some(file)) => {
                    eprint!("{}", diagnostic.render(&file.name, &file.text));
                }
                (Message::InScriptFile(_), None) => unreachable!("there is no script file"),
            }
        }
        if has_errors { bail!(Reported) } else { Ok(()) }
    }

    /// Lowers the module, and leaves its LLVM IR in a file in `folder`.
    pub fn translate(&self, folder: &Path) -> Result<PathBuf> {
        self.translate_copy(self.module, folder)
    }

    /// The same for a copy of the module.
    pub fn translate_copy(&self, module: Operation, folder: &Path) -> Result<PathBuf> {
        let (lowered, diagnostics) = self.context.capture(|| kiln_mlir::lower(module, &self.options.target));
        diagnostics.iter().for_each(|diagnostic| print(&self.name, diagnostic));
        ensure!(lowered, Reported);
        let (mlir, llvm_ir) = (folder.join("lowered.mlir"), folder.join("program.ll"));
        std::fs::write(&mlir, module.to_string())?;
        Toolchain::beside_this_program()?.translate(&mlir, &llvm_ir)?;
        Ok(llvm_ir)
    }
}

/// `file:line:column`, or `fallback` for a location that names no file.
pub fn place(location: Location, fallback: &str) -> String {
    location.position().map_or(fallback.to_owned(), |position| position.to_string())
}

fn print(file: &str, diagnostic: &Diagnostic) {
    let severity = match diagnostic.severity {
        Severity::Error => "error",
        Severity::Warning => "warning",
        Severity::Remark => "remark",
    };
    eprintln!("{}: {severity}: {}", place(diagnostic.location, file), diagnostic.message);
}

/// The first line of a text where brackets pass the limit. `<` counts only after a word, as in a type.
fn too_deep(contents: &[u8]) -> Option<usize> {
    if contents.starts_with(b"ML\xefR") {
        return None;
    }
    let mut open = Vec::new();
    for (index, line) in contents.split(|&byte| byte == b'\n').enumerate() {
        let (mut bytes, mut previous, mut is_quoted) = (line.iter().copied(), b' ', false);
        while let Some(byte) = bytes.next() {
            match (is_quoted, byte) {
                (_, b'"') => is_quoted = !is_quoted,
                (true, b'\\') => drop(bytes.next()),
                (true, _) => {}
                (_, b'/') if previous == b'/' => break,
                (_, b'(') => open.push(b')'),
                (_, b'[') => open.push(b']'),
                (_, b'{') => open.push(b'}'),
                (_, b'<') if previous.is_ascii_alphanumeric() => open.push(b'>'),
                _ => drop(open.pop_if(|closer| *closer == byte && previous != b'-')),
            }
            if open.len() > NESTING {
                return Some(index + 1);
            }
            previous = byte;
        }
    }
    None
}
