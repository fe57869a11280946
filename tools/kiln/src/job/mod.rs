//! What the commands on MLIR, C and C++ share: a parsed module, the options, and the reports on the way.

mod arguments;
mod database;
mod nesting;

use std::path::{Path, PathBuf};

use anyhow::{Context, Error, Result, bail, ensure};
pub use arguments::{Arguments, Settings};
use kiln_command::{Compilation, tell};
use kiln_driver::{Message, Options, Plan, Refusal, ScriptFile};
use kiln_ir::prelude::*;
use kiln_ir::{Diagnostic, Severity, new_context};
use kiln_mlir::Decided;
use kiln_mlir::lift::{self, Sources, Survey};
use kiln_nest::SourceLocation;
use kiln_protocol::Unit;
use kiln_runner::Toolchain;
use kiln_target::Target;

use self::nesting::{NESTING, too_deep};
use crate::c::{self, Raised};
use crate::files;
use crate::reported::{self, Reported};

/// A command has one job, whose IR lives as long as the process.
pub struct Job {
    pub name: String,
    pub module: OperationRef<'static>,
    /// The input, if `module` has had its operators fused.
    pub unfused: Option<OperationRef<'static>>,
    /// It has no regions once they have been transformed.
    pub survey: Survey<'static>,
    pub options: Options,
    /// For C and C++, the nests that are not in the module.
    pub misses: Option<Vec<Refusal>>,
    pub unit: Option<Unit>,
    /// Whether a script or a function that the user has named plays no part. The user has been warned.
    pub is_ignoring: bool,
    /// The files that it is read from.
    pub inputs: Vec<PathBuf>,
    contents: Vec<u8>,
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
        let file = arguments.script.as_deref().map(ScriptFile::read).transpose().map_err(Error::msg)?;
        let context = lasting(new_context(kiln_mlir::register));
        let (module, diagnostics) = context.capture(|| context.parse_module(&name, &contents));
        diagnostics.iter().for_each(|diagnostic| print(&name, diagnostic));
        let module = lasting(module.ok_or(Error::msg(Reported))?).as_operation();
        kiln_mlir::target::set_triple(module, arguments.settings.triple.as_deref().unwrap_or_default())
            .map_err(Error::msg)?;
        let mut sources = Sources::default();
        sources.add(&name, &contents);
        let (options, source) =
            (arguments.settings.options(file, Some(module))?, lasting(module.clone_module()));
        // SAFETY: nothing refers to its body yet.
        let is_fused = unsafe { kiln_mlir::fuse(module, &options) };
        Ok(Job {
            module,
            unfused: is_fused.then(|| source.as_operation()),
            name,
            options,
            survey: lift::survey(module, &mut sources),
            misses: None,
            unit: None,
            is_ignoring: false,
            inputs: arguments.script.iter().chain([&arguments.file]).cloned().collect(),
            contents,
        })
    }

    fn raise(arguments: &Arguments, compilation: &Compilation) -> Result<Job> {
        let (name, context) =
            (arguments.file.display().to_string(), lasting(new_context(kiln_mlir::register)));
        let raised = Raised::of(compilation, &arguments.file, context)?
            .filter(|raised| raised.optimizes)
            .with_context(|| format!("with these flags, clang does not optimize {name}"))?;
        raised.warnings.lines().for_each(|line| tell!("{line}"));
        let raised = lasting(raised);
        let survey = raised.survey();
        let (file, is_passing_over) = c::scripts(compilation, &arguments.file, raised, survey.clone())?;
        let Raised { module, misses, unit, headers, .. } = raised;
        let is_doubtful =
            c::check_names(compilation, c::script_file(compilation)?.as_ref(), Some(&unit.source))?;
        Ok(Job {
            name,
            module: module.as_operation(),
            unfused: None,
            options: arguments::options_of(compilation, file)?,
            survey,
            misses: Some(misses.clone()),
            unit: Some(unit.clone()),
            is_ignoring: is_passing_over || is_doubtful,
            inputs: [compilation.inputs(), headers.clone()].concat(),
            contents: Vec::new(),
        })
    }

    /// Transforms the module, unless the plan has errors.
    pub fn plan(&mut self) -> Plan {
        let plan = self.plan_for(self.survey.clone());
        self.survey.regions.clear();
        if let Some(file) = &self.options.file {
            plan.notices.iter().for_each(|it| reported::in_script(it, &file.name, &file.text));
        }
        plan
    }

    /// Changes nothing.
    pub fn decide<'c>(&self, survey: Survey<'c>) -> Decided<'c> {
        kiln_mlir::decide(survey, self.unit.as_ref(), &self.options)
    }

    /// The same for a copy of the module.
    pub fn plan_for(&self, survey: Survey) -> Plan {
        let mut decided = self.decide(survey);
        decided.apply(&self.options);
        decided.plan.refusals.extend(self.misses.iter().flatten().cloned());
        decided.plan
    }

    pub fn optimize(&mut self) -> Result<Plan> {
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
                (Message::InProgram { severity, site, text }, _) => {
                    tell!("{}: {severity}: {text}", place(&site.location, &self.name))
                }
                (Message::InScriptFile(diagnostic), Some(file)) => {
                    reported::in_script(diagnostic, &file.name, &file.text);
                }
                (Message::InScriptFile(_), None) => unreachable!("there is no script file"),
            }
        }
        if has_errors { bail!(Reported) } else { Ok(()) }
    }

    /// Lowers the module, and leaves its LLVM IR in a file in `folder`.
    pub fn translate(&self, folder: &Path) -> Result<PathBuf> {
        self.translate_copy(self.module, &self.options.target, folder)
    }

    /// The same for a copy of the module.
    pub fn translate_copy(&self, module: OperationRef, target: &Target, folder: &Path) -> Result<PathBuf> {
        let (lowered, diagnostics) = module.borrow_context().capture(|| kiln_mlir::lower(module, target));
        diagnostics.iter().for_each(|diagnostic| print(&self.name, diagnostic));
        ensure!(lowered, Reported);
        let (mlir, llvm_ir) = (folder.join("lowered.mlir"), folder.join("program.ll"));
        std::fs::write(&mlir, module.to_string())?;
        Toolchain::beside_this_program()?.translate(&mlir, &llvm_ir)?;
        Ok(llvm_ir)
    }
}

fn lasting<T>(value: T) -> &'static T {
    Box::leak(Box::new(value))
}

/// `file:line:column`, or `fallback` for a location that names no file.
pub fn place(location: &Option<SourceLocation>, fallback: &str) -> String {
    location.as_ref().map_or(fallback.to_owned(), SourceLocation::to_string)
}

fn print(file: &str, diagnostic: &Diagnostic) {
    let severity = match diagnostic.severity {
        Severity::Error => "error",
        Severity::Warning => "warning",
        Severity::Remark | Severity::Note => "remark",
    };
    tell!("{}: {severity}: {}", place(&diagnostic.location.in_source(), file), diagnostic.message);
}
