//! The files that clang's command line reads, however they are given.

use std::ffi::{OsStr, OsString};
use std::fs::{self, File};
use std::io;
use std::os::fd::AsRawFd;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use anyhow::{Context, Result, ensure};
use kiln_protocol::COMMENT_OPENING;

use crate::{Compilation, Language};

/// Response files may name others, or themselves.
const RESPONSE_DEPTH: usize = 8;
/// Those of clang's other inputs that `-S -emit-llvm` makes an output of.
const OTHER_EXTENSIONS: [&str; 14] =
    ["S", "sx", "m", "mm", "cl", "cu", "hip", "cppm", "ccm", "cxxm", "c++m", "ll", "bc", "h"];

impl Compilation {
    /// The files that are compiled. `-` is the standard input.
    pub fn sources(&self) -> Vec<PathBuf> {
        let words = expanded(&self.arguments);
        places_of_sources(&words).into_iter().map(|index| PathBuf::from(&words[index])).collect()
    }

    /// The sources in which a comment may hold a script.
    pub fn commented_sources(&self) -> Vec<PathBuf> {
        let has_comment = |source: &PathBuf| {
            String::from_utf8_lossy(&self.contents(source).unwrap_or_default()).contains(COMMENT_OPENING)
        };
        self.sources()
            .into_iter()
            .filter(|_| self.language != Language::Fortran)
            .filter(has_comment)
            .collect()
    }

    /// The sources, the response files and the script.
    pub fn inputs(&self) -> Vec<PathBuf> {
        let responses = self.arguments.iter().filter_map(|word| response_file(word));
        let others = responses.chain(self.get("script").map(Path::new));
        self.sources().into_iter().chain(others.map(PathBuf::from)).collect()
    }

    /// The same without the other sources.
    pub fn only(&self, source: &Path) -> Compilation {
        let mut arguments = expanded(&self.arguments);
        let mut places = places_of_sources(&arguments);
        let is_alike = |&index: &usize| same_file::is_same_file(&arguments[index], source).unwrap_or(false);
        let own = places.iter().position(|&index| arguments[index] == source);
        if let Some(own) = own.or_else(|| places.iter().position(is_alike)) {
            places.remove(own);
        }
        places.into_iter().rev().for_each(|index| drop(arguments.remove(index)));
        // clang warns of a language that no source follows.
        let last = places_of_sources(&arguments).last().copied().unwrap_or(arguments.len());
        while let Some(index) =
            (last..arguments.len()).find(|&it| arguments[it].as_encoded_bytes().starts_with(b"-x"))
        {
            let words = if arguments[index] == "-x" { 2 } else { 1 };
            arguments.drain(index..arguments.len().min(index + words));
        }
        Compilation { arguments, ..self.clone() }
    }

    pub fn contents(&self, source: &Path) -> io::Result<Vec<u8>> {
        match self.saved_input().filter(|_| is_standard_input(source)) {
            Some(copy) => fs::read(copy),
            None => fs::read(source),
        }
    }

    /// The value of the last such flag.
    pub(crate) fn value_of(&self, flag: &str) -> Option<PathBuf> {
        let words = expanded(&self.arguments);
        words.get(words.iter().rposition(|it| it == flag)? + 1).map(PathBuf::from)
    }

    pub fn has(&self, flag: &str) -> bool {
        expanded(&self.arguments).iter().any(|it| it == flag)
    }

    /// A source from the standard input is read more than once.
    pub(crate) fn save_input(&mut self) -> Result<()> {
        if self.input.is_none() && self.sources().iter().any(|source| is_standard_input(source)) {
            let mut copy = tempfile::tempfile()?;
            io::copy(&mut io::stdin(), &mut copy).context("cannot read the standard input")?;
            self.input = Some(Rc::new(copy));
        }
        Ok(())
    }

    /// The copy has no name but this. Each reader that opens it starts from the beginning.
    pub(crate) fn saved_input(&self) -> Option<PathBuf> {
        self.input.as_deref().map(|copy: &File| format!("/proc/self/fd/{}", copy.as_raw_fd()).into())
    }
}

/// Links and other spellings of a path count as the file itself. Devices do not count.
pub fn refuse_to_overwrite(output: &Path, inputs: impl IntoIterator<Item = impl AsRef<Path>>) -> Result<()> {
    for input in inputs.into_iter().filter(|_| output != "-" && output.is_file()) {
        let input = if input.as_ref() == "-" { Path::new("/dev/stdin") } else { input.as_ref() };
        let is_same = input.is_file() && same_file::is_same_file(input, output).unwrap_or(false);
        ensure!(
            !is_same,
            "cannot write {}: that would overwrite the input {}",
            output.display(),
            input.display()
        );
    }
    Ok(())
}

fn is_standard_input(source: &Path) -> bool {
    source == "-" || source == "/dev/stdin"
}

fn response_file(word: &OsStr) -> Option<&Path> {
    word.to_str()?.strip_prefix('@').map(Path::new).filter(|path| path.is_file())
}

/// With the words of each response file in its place.
pub(crate) fn expanded(words: &[OsString]) -> Vec<OsString> {
    fn expand(word: &OsStr, depth: usize) -> Vec<OsString> {
        let read = |path| {
            let text = fs::read_to_string(path).ok()?;
            shlex::split(&text.trim_start_matches('\u{feff}').replace('\r', "\n"))
        };
        match response_file(word).filter(|_| depth < RESPONSE_DEPTH).and_then(read) {
            Some(inner) => inner.iter().flat_map(|word| expand(word.as_ref(), depth + 1)).collect(),
            None => vec![word.to_owned()],
        }
    }
    words.iter().flat_map(|word| expand(word, 0)).collect()
}

fn places_of_sources(words: &[OsString]) -> Vec<usize> {
    let (mut places, mut has_language, mut rest) = (Vec::new(), false, words.iter().enumerate());
    while let Some((index, word)) = rest.next() {
        let (text, path) = (word.to_string_lossy(), Path::new(word));
        if matches!(&*text, "-x" | "--language") {
            has_language = rest.next().is_some_and(|(_, name)| name != "none");
        } else if let Some(name) = text.strip_prefix("-x").or(text.strip_prefix("--language=")) {
            has_language = name != "none";
        } else if takes_any_word(word) {
            rest.next();
        } else {
            let is_other = path.extension().is_some_and(|own| OTHER_EXTENSIONS.iter().any(|it| own == *it));
            let is_text = has_language || is_other || Language::of(path).is_some();
            places.extend((is_standard_input(path) || (is_text && path.is_file())).then_some(index));
        }
    }
    places
}

/// Whether the word after this flag may look like an option of Kiln's, or like a source.
pub(crate) fn takes_any_word(flag: &OsStr) -> bool {
    let outputs =
        ["-o", "--output", "-MF", "-MJ", "-MT", "-MQ", "--serialize-diagnostics", "-serialize-diagnostics"];
    let inputs = ["-include", "--include", "-include-pch", "-imacros", "-ivfsoverlay", "--config", "-T"];
    let forwarders = ["-mllvm", "-Xlinker", "-Xassembler", "-Xpreprocessor", "-Xclang"];
    outputs.iter().chain(&inputs).chain(&forwarders).any(|known| flag == *known)
}
