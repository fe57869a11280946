//! What `opt`, `run` and `explain` share: a parsed module, the options, and the reports on the way.

use std::fmt;
use std::path::{Path, PathBuf};

use anyhow::{Error, Result, bail};
use kiln_harness::Toolchain;
use kiln_ir::{Diagnostic, Location, Operation, OwnedContext, Severity};
use kiln_mlir::Target;
use kiln_mlir::lift::Sources;
use kiln_mlir::road::{self, Message, Options, Plan, ScriptFile};
use kiln_scheduler::Strategy;

use crate::files;

/// MLIR's parser and printer recurse once for each bracket.
const NESTING: usize = 1000;

#[derive(clap::Args)]
pub struct Arguments {
    /// MLIR, as text or bytecode; `-` is the standard input
    file: PathBuf,
    /// Scripts for the regions that it names; the other regions are automatic
    #[arg(long, value_name = "FILE")]
    script: Option<PathBuf>,
    /// `locality` (tiles, threads and vectors) or `sync-free` (outer loops that need no synchronization)
    #[arg(long, default_value = "locality", value_parser = road::strategy_named)]
    strategy: Strategy,
    /// The processor to generate code for, by LLVM's name
    #[arg(long, default_value = "native", value_parser = Target::new)]
    cpu: Target,
    /// Take the new loops and their threads however small the sizes are
    #[arg(long)]
    no_thresholds: bool,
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
    contents: Vec<u8>,
    context: OwnedContext,
}

impl Job {
    pub fn load(arguments: &Arguments) -> Result<Job> {
        let (name, contents) = (arguments.file.display().to_string(), files::read(&arguments.file)?);
        if let Some(line) = too_deep(&contents) {
            bail!("{name}:{line}: brackets are nested beyond the limit of {NESTING}");
        }
        let options = Options {
            file: arguments.script.as_deref().map(ScriptFile::read).transpose().map_err(Error::msg)?,
            automatic: true,
            strategy: arguments.strategy,
            target: arguments.cpu.clone(),
            thresholds: !arguments.no_thresholds,
        };
        let context = OwnedContext::new(kiln_mlir::register);
        let (module, diagnostics) = context.capture(|| context.parse_module(&name, &contents));
        diagnostics.iter().for_each(|diagnostic| print(&name, diagnostic));
        Ok(Job { module: module.ok_or(Error::msg(Reported))?, name, options, contents, context })
    }

    /// Transforms the module, unless the plan has errors.
    pub fn plan(&self) -> Plan {
        let mut sources = Sources::default();
        sources.add(&self.name, &self.contents);
        let mut plan = road::decide(self.module, sources, &self.options);
        road::apply(self.module, &mut plan, &self.options);
        plan
    }

    pub fn optimize(&self) -> Result<Plan> {
        let plan = self.plan();
        self.report(&plan.messages)?;
        self.report(&plan.omissions())?;
        Ok(plan)
    }

    /// Fails if there is an error among `messages`.
    pub fn report(&self, messages: &[Message]) -> Result<()> {
        for message in messages {
            match (message, &self.options.file) {
                (Message::InModule(diagnostic), _) => print(&self.name, diagnostic),
                (Message::InScriptFile(diagnostic), Some(file)) => {
                    eprint!("{}", diagnostic.render(&file.name, &file.text));
                }
                (Message::InScriptFile(_), None) => unreachable!("there is no script file"),
            }
        }
        if messages.iter().any(Message::is_error) { bail!(Reported) } else { Ok(()) }
    }

    /// Lowers the module, and leaves its LLVM IR in a file in `folder`.
    pub fn translate(&self, folder: &Path) -> Result<PathBuf> {
        let (lowered, diagnostics) =
            self.context.capture(|| kiln_mlir::lower(self.module, &self.options.target));
        diagnostics.iter().for_each(|diagnostic| print(&self.name, diagnostic));
        anyhow::ensure!(lowered, Reported);
        let (mlir, llvm_ir) = (folder.join("lowered.mlir"), folder.join("program.ll"));
        std::fs::write(&mlir, self.module.to_string())?;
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
