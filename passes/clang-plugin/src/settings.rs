//! The `-mllvm` options.

use std::collections::HashMap;
use std::fs::File;
use std::io::{Read, Write};
use std::path::{Path, PathBuf};

use atomic_write_file::AtomicWriteFile;
use kiln_llvm::{Module, option};

pub struct Settings {
    pub script: Option<ScriptFile>,
    pub scripts_folder: Option<PathBuf>,
    pub mlir_file: Option<PathBuf>,
    functions: Option<String>,
    pub strategy: String,
    pub machine: String,
    pub thresholds: bool,
    pub traces_fallbacks: bool,
    pub records: bool,
}

pub struct ScriptFile {
    pub name: String,
    pub text: String,
    /// The function that each script is for; `None` for one without a header.
    functions: Vec<Option<String>>,
}

impl Settings {
    /// `None` if the script has errors, which have been reported.
    pub fn read(module: Module) -> Result<Option<Settings>, String> {
        let switch = |name: &str| {
            option(name)
                .unwrap_or_default()
                .parse()
                .map_err(|_| format!("`-{name}` must be `true` or `false`"))
        };
        let mut settings = Settings {
            script: None,
            scripts_folder: option("kiln-emit-scripts").map(PathBuf::from),
            mlir_file: option("kiln-emit-mlir").map(PathBuf::from),
            functions: option("kiln-functions"),
            strategy: option("kiln-strategy").unwrap_or_default(),
            machine: option("kiln-machine").unwrap_or_default(),
            thresholds: switch("kiln-thresholds")?,
            records: option("kiln-record").is_some(),
            traces_fallbacks: switch("kiln-trace-fallbacks")?,
        };
        let Some((name, text)) = script_text(module)? else { return Ok(Some(settings)) };
        match kiln_clay::parse(&text) {
            Ok(scripts) => {
                let functions =
                    scripts.into_iter().map(|script| script.header.map(|it| it.function)).collect();
                settings.script = Some(ScriptFile { name, text, functions });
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
        self.functions.as_ref().is_none_or(|list| list.split(',').any(|listed| listed.trim() == function))
    }

    pub fn has_script_for(&self, function: &str) -> bool {
        let mut named = self.script.iter().flat_map(|script| &script.functions);
        named.any(|name| name.as_ref().is_none_or(|name| name == function))
    }
}

/// A file's name and its scripts: those that `kiln cc` has taken from the source's comments, or else the script file.
fn script_text(module: Module) -> Result<Option<(String, String)>, String> {
    let comments = option("kiln-comments").map(|json| serde_json::from_str::<HashMap<String, String>>(&json));
    let comments = comments.transpose().map_err(|why| format!("`-kiln-comments` is malformed: {why}"))?;
    if let Some(found) = comments.and_then(|mut all| all.remove_entry(&module.source_file())) {
        return Ok(Some(found));
    }
    let Some(name) = option("kiln-script") else { return Ok(None) };
    let mut bytes = Vec::new();
    File::open(&name)
        .and_then(|file| file.take(kiln_clay::limits::BYTES as u64 + 1).read_to_end(&mut bytes))
        .map_err(|why| format!("cannot read the script {name}: {why}"))?;
    Ok(Some((name, String::from_utf8_lossy(&bytes).into_owned())))
}

/// Leaves either the whole text or the old file, also when several compilers run at once.
pub fn write(path: &Path, text: &str) -> Result<(), String> {
    let attempt = || -> std::io::Result<()> {
        let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
        std::fs::create_dir_all(folder)?;
        let mut file = AtomicWriteFile::open(path)?;
        file.write_all(text.as_bytes())?;
        file.commit()
    };
    attempt().map_err(|why| format!("cannot write {}: {why}", path.display()))
}
