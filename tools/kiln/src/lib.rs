//! What the `kiln` launcher and `kiln-tools` share: the command line of clang or flang. Nothing here may use MLIR.

mod cache;
mod inputs;
mod preprocess;

use std::env::consts::{DLL_PREFIX, DLL_SUFFIX};
use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::rc::Rc;

use anyhow::{Context, Error, Result, ensure};
pub use inputs::refuse_to_overwrite;
use kiln_runner::Toolchain;

/// `eprintln!`, but with no panic where nobody can listen.
#[macro_export]
macro_rules! tell {
    ($($words:tt)*) => {{
        let _ = std::io::Write::write_all(&mut std::io::stderr(), (format!($($words)*) + "\n").as_bytes());
    }};
}

/// Each stands for the plugin's option of the same name.
const OPTIONS: [&str; 6] = ["script", "emit-scripts", "functions", "strategy", "machine", "threads"];
/// Those that take no value, each with the plugin's option and what it sets that to.
const SWITCHES: [(&str, &str, &str); 3] = [
    ("no-thresholds", "thresholds", "false"),
    ("scripted-only", "scripted-only", "true"),
    ("instrument", "instrument", "true"),
];

#[derive(Clone, Copy, PartialEq)]
pub enum Language {
    C,
    Cxx,
    Fortran,
}

impl Language {
    pub fn of(file: impl AsRef<Path>) -> Option<Language> {
        match file.as_ref().extension()?.to_str()? {
            "c" | "i" => Some(Language::C),
            "cc" | "cp" | "cpp" | "cxx" | "c++" | "C" | "CC" | "CPP" | "CXX" | "ii" => Some(Language::Cxx),
            "f" | "for" | "f77" | "f90" | "f95" | "f03" | "f08" | "f18" | "fpp" | "F" | "FOR" | "F77"
            | "F90" | "F95" | "F03" | "F08" | "F18" | "FPP" => Some(Language::Fortran),
            _ => None,
        }
    }

    pub fn compiler(self) -> &'static str {
        match self {
            Language::C => "clang",
            Language::Cxx => "clang++",
            Language::Fortran => "flang",
        }
    }
}

/// One run of clang, or of flang, with the plugin.
#[derive(Clone)]
pub struct Compilation {
    pub language: Language,
    /// clang's own.
    pub arguments: Vec<OsString>,
    /// The plugin's, without `-kiln-`. The last of a name counts.
    options: Vec<(&'static str, OsString)>,
    /// A copy of the standard input, if that is a source.
    input: Option<Rc<File>>,
}

impl Compilation {
    pub fn new(language: Language, arguments: Vec<OsString>) -> Compilation {
        Compilation { language, arguments, options: Vec::new(), input: None }
    }

    pub fn parse(language: Language, words: impl IntoIterator<Item = OsString>) -> Result<Compilation> {
        Compilation::new(language, Vec::new()).with(words)
    }

    /// Takes Kiln's options from wherever they stand, so that they can be among a build's `CFLAGS`.
    pub fn with(mut self, words: impl IntoIterator<Item = OsString>) -> Result<Compilation> {
        // A response file may be too long for a command line, so it stays one unless it has to be taken apart.
        let mut words = words.into_iter().flat_map(|word| {
            let inner = inputs::expanded(std::slice::from_ref(&word));
            let is_ours = |it: &OsString| option(it).is_some() || it.to_string_lossy().contains("-kiln-");
            if inner.iter().any(is_ours) { inner } else { vec![word] }
        });
        while let Some(word) = words.next() {
            if let Some((name, value)) = option(&word) {
                let value = value.or_else(|| words.next()).filter(|value| !value.is_empty());
                self.set(name, value.with_context(|| format!("`--{name}` needs a value"))?);
                continue;
            }
            let value = inputs::takes_any_word(&word).then(|| words.next()).flatten();
            let for_llvm = match word.to_str() {
                Some("-mllvm") => value.as_deref().and_then(OsStr::to_str),
                other => other.and_then(|it| it.strip_prefix("-mllvm=")),
            };
            match for_llvm.and_then(plugin_option) {
                Some((name, "")) => self.unset(name),
                Some((name, value)) => self.set(name, value),
                None => self.arguments.extend([word].into_iter().chain(value)),
            }
        }
        self.save_input()?;
        Ok(self)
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

    pub fn without_plugin(&self) -> Result<Command> {
        let mut clang = self.clang()?;
        clang.args(&self.arguments);
        Ok(clang)
    }

    pub fn command(&self) -> Result<Command> {
        let mut clang = self.clang()?;
        match self.language {
            // flang cannot be told to keep quiet about flags that linking has no use for.
            Language::Fortran if self.sources().is_empty() => {}
            Language::Fortran => self.load_plugin(&mut clang, "-Xflang")?,
            Language::C | Language::Cxx => {
                clang.args(["--start-no-unused-arguments", "-fno-discard-value-names"]);
                self.load_plugin(&mut clang, "-Xclang")?;
                for file in
                    self.get("script").map(PathBuf::from).into_iter().chain(self.dependencies_for_ccache()?)
                {
                    clang.arg("-Xclang").arg(joined("-fdepfile-entry=", file.as_os_str()));
                }
                clang.arg("--end-no-unused-arguments");
            }
        }
        clang.args(&self.arguments);
        if self.get("threads").is_some_and(|it| it == "on") && self.links() {
            let mut libraries = PathBuf::from(clang.get_program());
            libraries.set_file_name("../lib");
            let is_clang = self.language != Language::Fortran;
            clang.args(is_clang.then_some("--start-no-unused-arguments")).arg("-L").arg(libraries);
            clang.arg("-Wl,--push-state,--as-needed,-lomp,--pop-state");
            clang.args(is_clang.then_some("--end-no-unused-arguments"));
        }
        Ok(clang)
    }

    /// Behind `forward`, the options reach neither the assembler nor the linker, which would not know them.
    fn load_plugin(&self, clang: &mut Command, forward: &str) -> Result<()> {
        clang.arg(forward).arg(joined("-fpass-plugin=", plugin("clang")?.as_os_str()));
        let preprocessed = self.source_with_enclosure().map(|it| ("preprocessed", it.into_os_string()));
        for (name, value) in self.options.iter().chain(&preprocessed) {
            clang.args([forward, "-mllvm", forward]).arg(joined(&format!("-kiln-{name}="), value));
        }
        let needs_names = self.language == Language::Fortran && self.get("script").is_some();
        if needs_names || ["emit-scripts", "emit-mlir", "instrument"].iter().any(|it| self.get(it).is_some())
        {
            // Asking for remarks, even of no pass, gives the plugin line numbers, and Fortran's names, without debug information.
            clang.arg("-Rpass=^$");
        }
        Ok(())
    }

    fn links(&self) -> bool {
        let stops = ["-c", "-S", "-E", "-M", "-MM", "-r", "-fsyntax-only"].iter().any(|flag| self.has(flag));
        let is_object = |it: &OsString| Path::new(it).extension().is_some_and(|it| it == "o" || it == "a");
        !stops && (!self.sources().is_empty() || inputs::expanded(&self.arguments).iter().any(is_object))
    }

    fn clang(&self) -> Result<Command> {
        let mut clang = Toolchain::beside_this_program()?.llvm(self.language.compiler());
        ensure!(
            self.language != Language::Fortran || Path::new(clang.get_program()).exists(),
            "Fortran needs the flang of Kiln's own LLVM, and {} is missing; on Debian, install flang-{}",
            clang.get_program().display(),
            env!("KILN_LLVM_VERSION")
        );
        self.feed(&mut clang)?;
        Ok(clang)
    }

    /// Gives a command the standard input that has been taken for a source.
    pub fn feed(&self, command: &mut Command) -> Result<()> {
        if let Some(copy) = self.saved_input() {
            command.stdin(File::open(copy)?);
        }
        Ok(())
    }

    /// Refuses to put an output in the place of the script, or of a source that it is not the preprocessed form of.
    pub fn protect_inputs(&self) -> Result<()> {
        let is_precious = |it: &PathBuf| Language::of(it).is_some() && !self.has("-E");
        let inputs =
            self.sources().into_iter().filter(is_precious).chain(self.get("script").map(PathBuf::from));
        let inputs: Vec<_> = inputs.collect();
        let mut outputs = ["-o", "-MF"].into_iter().filter_map(|flag| self.value_of(flag));
        outputs.try_for_each(|output| refuse_to_overwrite(&output, &inputs))
    }
}

fn joined(start: &str, value: &OsStr) -> OsString {
    OsString::from_iter([OsStr::new(start), value])
}

/// Has flang write its `.mod` files in `folder`, unless it has been told where, and not among the user's files.
pub fn keep_modules_in(folder: &Path, compiler: &mut Command) {
    let is_told =
        |word: &OsStr| ["-J", "-module-dir"].iter().any(|it| word.to_string_lossy().starts_with(it));
    if Path::new(compiler.get_program()).ends_with(Language::Fortran.compiler())
        && !compiler.get_args().any(is_told)
    {
        compiler.arg("-module-dir").arg(folder);
    }
}

/// The name of one of Kiln's options, and its value unless that is the next word.
fn option(word: &OsStr) -> Option<(&'static str, Option<OsString>)> {
    let text = word.to_str()?.strip_prefix("--")?;
    if let Some((_, name, value)) = SWITCHES.into_iter().find(|it| it.0 == text) {
        return Some((name, Some(value.into())));
    }
    let (name, value) = text.split_once('=').map_or((text, None), |it| (it.0, Some(it.1.into())));
    Some((OPTIONS.into_iter().find(|&known| known == name)?, value))
}

/// The same for the plugin's own spelling, which follows `-mllvm`.
fn plugin_option(word: &str) -> Option<(&'static str, &str)> {
    let (name, value) = word.trim_start_matches('-').strip_prefix("kiln-")?.split_once('=')?;
    Some((OPTIONS.into_iter().chain(SWITCHES.map(|it| it.1)).find(|&known| known == name)?, value))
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
