//! What the `kiln` launcher and `kiln-tools` share: clang's command line. Nothing here may use MLIR.

mod cache;

use std::env::consts::{DLL_PREFIX, DLL_SUFFIX};
use std::ffi::{OsStr, OsString};
use std::fs;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Error, Result, ensure};
use kiln_harness::Toolchain;

/// How a comment that holds a script starts.
pub const COMMENT_OPENING: &str = "/* Clay";

/// Each stands for the plugin's option of the same name.
const OPTIONS: [&str; 5] = ["script", "emit-scripts", "functions", "strategy", "machine"];

#[derive(Clone, Copy, PartialEq)]
pub enum Language {
    C,
    Cxx,
}

impl Language {
    pub fn of(file: impl AsRef<Path>) -> Option<Language> {
        match file.as_ref().extension()?.to_str()? {
            "c" | "i" => Some(Language::C),
            "cc" | "cp" | "cpp" | "cxx" | "c++" | "C" | "CC" | "CPP" | "CXX" | "ii" => Some(Language::Cxx),
            _ => None,
        }
    }
}

/// One run of clang with the plugin.
#[derive(Clone)]
pub struct Compilation {
    pub language: Language,
    /// clang's own.
    pub arguments: Vec<OsString>,
    /// The plugin's, without `-kiln-`. The last of a name counts.
    options: Vec<(&'static str, OsString)>,
}

impl Compilation {
    pub fn new(language: Language, arguments: Vec<OsString>) -> Compilation {
        Compilation { language, arguments, options: Vec::new() }
    }

    /// Takes Kiln's options from wherever they stand, so that they can be among a build's `CFLAGS`.
    pub fn parse(language: Language, words: impl IntoIterator<Item = OsString>) -> Result<Compilation> {
        let (mut compilation, mut words) = (Compilation::new(language, Vec::new()), words.into_iter());
        while let Some(word) = words.next() {
            let text = word.to_str().and_then(|text| text.strip_prefix("--")).unwrap_or_default();
            let (name, value) = text.split_once('=').map_or((text, None), |it| (it.0, Some(it.1.into())));
            if let Some(name) = OPTIONS.into_iter().find(|&known| known == name) {
                let value = value.or_else(|| words.next()).filter(|value| !value.is_empty());
                compilation.set(name, value.with_context(|| format!("`--{name}` needs a value"))?);
            } else if word == "--no-thresholds" {
                compilation.set("thresholds", "false");
            } else {
                let value = takes_any_word(&word).then(|| words.next()).flatten();
                compilation.arguments.extend([word].into_iter().chain(value));
            }
        }
        Ok(compilation)
    }

    pub fn set(&mut self, option: &'static str, value: impl Into<OsString>) {
        self.unset(option);
        self.options.push((option, value.into()));
    }

    pub fn unset(&mut self, option: &str) {
        self.options.retain(|(name, _)| *name != option);
    }

    pub fn get(&self, option: &str) -> Option<&OsStr> {
        self.options.iter().find(|(name, _)| *name == option).map(|(_, value)| &**value)
    }

    /// Which arguments are files that go through the preprocessor.
    pub fn sources(&self) -> Vec<usize> {
        let is_source = |&index: &usize| {
            let is_value = self.arguments[..index].last().is_some_and(|flag| takes_any_word(flag));
            let path = Path::new(&self.arguments[index]);
            let is_text = Language::of(path).is_some() || path.extension().is_some_and(|it| it == "S");
            !is_value && is_text && path.is_file()
        };
        (0..self.arguments.len()).filter(is_source).collect()
    }

    /// The sources in which a comment may hold a script.
    pub fn commented_sources(&self) -> Vec<usize> {
        let has_comment = |&index: &usize| {
            let bytes = fs::read(&self.arguments[index]).unwrap_or_default();
            String::from_utf8_lossy(&bytes).contains(COMMENT_OPENING)
        };
        self.sources().into_iter().filter(has_comment).collect()
    }

    pub fn without_plugin(&self) -> Result<Command> {
        let mut clang = self.clang()?;
        clang.args(&self.arguments);
        Ok(clang)
    }

    /// With `-Xclang`, the options reach neither the assembler nor the linker, which would not know them.
    pub fn command(&self) -> Result<Command> {
        let joined = |start: &str, value: &OsStr| OsString::from_iter([OsStr::new(start), value]);
        let mut clang = self.clang()?;
        clang.args(["--start-no-unused-arguments", "-fno-discard-value-names", "-Xclang"]);
        clang.arg(joined("-fpass-plugin=", plugin("clang")?.as_os_str()));
        for (name, value) in &self.options {
            clang.args(["-Xclang", "-mllvm", "-Xclang"]).arg(joined(&format!("-kiln-{name}="), value));
        }
        if let Some(script) = self.get("script") {
            clang.arg("-Xclang").arg(joined("-fdepfile-entry=", script));
        }
        if self.get("emit-scripts").or(self.get("emit-mlir")).is_some() {
            // Asking for remarks, even of no pass, gives the plugin line numbers without debug information.
            clang.arg("-Rpass=^$");
        }
        clang.arg("--end-no-unused-arguments").args(&self.arguments);
        Ok(clang)
    }

    fn clang(&self) -> Result<Command> {
        Ok(Toolchain::beside_this_program()?.llvm(match self.language {
            Language::C => "clang",
            Language::Cxx => "clang++",
        }))
    }
}

/// Whether the word after this flag may look like an option of Kiln's, or like a source.
fn takes_any_word(flag: &OsStr) -> bool {
    let flags = ["-o", "-include", "-imacros", "-MF", "-MT", "-MQ", "-mllvm"];
    let forwarders = ["-Xlinker", "-Xassembler", "-Xpreprocessor", "-Xclang"];
    flags.iter().chain(&forwarders).any(|known| flag == *known)
}

/// The plugin for `clang` or `mlir`.
pub fn plugin(host: &str) -> Result<PathBuf> {
    part(&format!("{DLL_PREFIX}kiln_{host}_plugin{DLL_SUFFIX}"))
}

/// A file of this installation.
pub fn part(name: &str) -> Result<PathBuf> {
    let path = std::env::current_exe()?.with_file_name(name);
    ensure!(
        path.exists(),
        "{} is missing; install Kiln again, or run `./x build` in its sources",
        path.display()
    );
    Ok(path)
}

/// Returns only if this process cannot become `command`.
pub fn hand_over(command: &mut Command) -> Error {
    Error::new(command.exec()).context(format!("cannot start {}", command.get_program().display()))
}
