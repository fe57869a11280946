//! What the clang plugin hands to the MLIR plugin, which it loads only on need, and to the `kiln` command.

pub mod preprocessed;
pub mod profile;
pub mod rows;

use std::collections::BTreeMap;
use std::ffi::{CStr, c_void};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use kiln_clay::Source;
use kiln_driver::{Circumstances, Failure, Job};
use kiln_scop::Region;
use serde::{Deserialize, Serialize};

/// The MLIR plugin's [`Backend`].
pub const BACKEND: &CStr = c"kiln_backend";

/// What new loops in C call in place of `omp_get_max_threads`.
pub const MOST_THREADS: &str = "__kiln_max_threads";

/// A digest of the compiler and of the sources of what crosses between the plugins.
pub const BUILD: u64 = include!(concat!(env!("OUT_DIR"), "/digest"));

/// Its functions take Rust's own types, so they may be called only if `build` is the caller's [`BUILD`].
#[repr(C)]
pub struct Backend {
    pub build: u64,
    /// The kernels with their original loops, as the text of an MLIR module.
    pub print: fn(&[Kernel]) -> Result<String, String>,
    pub compile: Compile,
}

/// Takes an `LLVMContextRef`, and gives an `LLVMModuleRef` with the transformed kernels.
pub type Compile = unsafe fn(&Compilation, *mut c_void) -> Result<*mut c_void, Vec<Failure>>;

/// A raised region as a function of its own.
pub struct Kernel {
    pub symbol: String,
    /// The name that scripts know the user's function by.
    pub function: String,
    pub region: Arc<Region>,
}

pub struct Compilation<'a> {
    /// At least one, and all for one processor.
    pub jobs: &'a [(&'a Kernel, &'a Job<'a>)],
    /// Whether the regions report their inputs to `kiln tune`.
    pub records: bool,
    /// Whether they report to `kiln profile`.
    pub instruments: bool,
    pub line_tables: bool,
}

/// What the raised functions do not say of themselves.
#[derive(Clone, Serialize, Deserialize)]
pub struct Unit {
    pub source: Source,
    /// By the symbol of the raised function.
    pub regions: BTreeMap<String, Circumstances>,
}

/// How a comment that holds a script starts.
pub const COMMENT_OPENING: &str = "/* Clay";

/// The comment on the last line of what `-kiln-emit-mlir` writes, from which the `kiln` command plans as a build does.
#[derive(Serialize, Deserialize)]
pub struct Footer {
    /// What the plugin knows the source by.
    pub name: String,
    pub unit: Unit,
    pub optimizes: bool,
    /// The nests that are not in the MLIR: file, line, column and reason.
    pub misses: Vec<(String, usize, usize, String)>,
}

/// What scripts know a source by: absolute, and the same however the command line spells it.
pub fn source_path(given: &Path) -> PathBuf {
    let resolved = || {
        let path = std::path::absolute(given).ok()?;
        Some(path.parent()?.canonicalize().ok()?.join(path.file_name()?))
    };
    resolved().unwrap_or_else(|| given.to_owned())
}

/// The names in `-kiln-functions`. A template's arguments may have commas of their own.
pub fn listed_functions(list: &str) -> Vec<&str> {
    let mut depth = 0;
    let is_separator = |letter: char| {
        depth += i32::from(letter == '<') - i32::from(letter == '>');
        letter == ',' && depth <= 0
    };
    match list.matches('<').count() == list.matches('>').count() {
        true => list.split(is_separator).map(str::trim).collect(),
        // As in `operator<`.
        false => list.split(',').map(str::trim).collect(),
    }
}
