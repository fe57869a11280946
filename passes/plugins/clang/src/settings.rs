//! The `-mllvm` options.

use std::collections::HashMap;
use std::fs;
use std::path::PathBuf;

use kiln_clay::Script;
use kiln_driver::Options;
use kiln_llvm::ir::*;
use kiln_protocol::preprocessed::Enclosure;
use kiln_protocol::source_path;
use kiln_target::{Processor, Target};

pub struct Settings {
    pub script: Option<ScriptFile>,
    /// Absolute, and the same however the command line spells it.
    pub source: PathBuf,
    pub scripts_folder: Option<PathBuf>,
    pub mlir_file: Option<PathBuf>,
    functions: Option<String>,
    strategy: String,
    machine: String,
    pub thresholds: bool,
    pub traces_fallbacks: bool,
    /// `None` leaves it to `-fopenmp`.
    pub threads: Option<bool>,
    pub is_scripted_only: bool,
    pub instruments: bool,
    pub records: bool,
    pub comments_are_read: bool,
}

pub struct ScriptFile {
    pub name: String,
    pub text: String,
    pub scripts: Vec<Script>,
}

impl Settings {
    /// `None` if the script has errors, which have been reported.
    pub fn read(module: &Module) -> Result<Option<Settings>, String> {
        let switch = |name: &str| {
            option(name)
                .unwrap_or_default()
                .parse()
                .map_err(|_| format!("`-{name}` must be `true` or `false`"))
        };
        let enclosure = option("kiln-preprocessed").and_then(|it| Enclosure::find(&fs::read(it).ok()?));
        let mut settings = Settings {
            script: None,
            source: enclosure
                .as_ref()
                .map_or_else(|| source_path(module.source_file().as_ref()), |it| it.source.clone().into()),
            scripts_folder: option("kiln-emit-scripts").map(PathBuf::from),
            mlir_file: option("kiln-emit-mlir").map(PathBuf::from),
            functions: option("kiln-functions"),
            strategy: option("kiln-strategy").unwrap_or_default(),
            machine: option("kiln-machine").unwrap_or_default(),
            thresholds: switch("kiln-thresholds")?,
            threads: match option("kiln-threads").as_deref() {
                None => None,
                Some(word @ ("on" | "off")) => Some(word == "on"),
                Some(_) => return Err("`-kiln-threads` must be `on` or `off`".to_owned()),
            },
            is_scripted_only: switch("kiln-scripted-only")?,
            instruments: switch("kiln-instrument")?,
            records: option("kiln-record").is_some(),
            comments_are_read: option("kiln-comments").is_some(),
            traces_fallbacks: switch("kiln-trace-fallbacks")?,
        };
        let script = enclosure.map_or_else(|| script_text(module), |it| Ok(Some((it.name, it.text))))?;
        let Some((name, text)) = script else { return Ok(Some(settings)) };
        match kiln_clay::parse(&text) {
            Ok(scripts) => {
                settings.script = Some(ScriptFile { name, text, scripts });
                Ok(Some(settings))
            }
            Err(errors) => {
                errors.iter().for_each(|error| {
                    module.report_in(true, &name, &text, error.span.start, &error.to_string())
                });
                Ok(None)
            }
        }
    }

    pub fn includes(&self, function: &str) -> bool {
        self.functions.as_ref().is_none_or(|list| kiln_protocol::listed_functions(list).contains(&function))
    }

    pub fn has_script_for(&self, function: &str) -> bool {
        self.scripts_for(function).next().is_some()
    }

    /// Whether `--scripted-only` spares the function its survey.
    pub fn skips(&self, function: &str) -> bool {
        self.is_scripted_only && self.scripts_for(function).all(|it| it.directives.is_empty())
    }

    fn scripts_for(&self, function: &str) -> impl Iterator<Item = &Script> {
        let scripts = self.script.iter().flat_map(|file| &file.scripts);
        scripts.filter(move |script| script.header.as_ref().is_none_or(|header| header.function == function))
    }

    pub fn options(&self) -> Result<Options, String> {
        Ok(Options {
            file: self
                .script
                .as_ref()
                .map(|it| kiln_driver::ScriptFile::new(it.name.clone(), it.text.clone())),
            automatic: !self.is_scripted_only,
            strategy: kiln_driver::strategy_named(&self.strategy)?,
            thresholds: self.thresholds,
            instruments: self.instruments,
            ..Options::new(Target::new(Processor::default()).with_machine(&self.machine)?)
        })
    }
}

/// A file's name and its scripts: those that `kiln cc` has taken from the source's comments, or else the script file.
fn script_text(module: &Module) -> Result<Option<(String, String)>, String> {
    let comments = option("kiln-comments").map(|json| serde_json::from_str::<HashMap<String, String>>(&json));
    let comments = comments.transpose().map_err(|why| format!("`-kiln-comments` is malformed: {why}"))?;
    if let Some(found) = comments.and_then(|mut all| all.remove_entry(&module.source_file())) {
        return Ok(Some(found));
    }
    let Some(name) = option("kiln-script") else { return Ok(None) };
    let file = kiln_driver::ScriptFile::read(name.as_ref())?;
    Ok(Some((name, kiln_clay::with_line_feeds(&file.text))))
}
