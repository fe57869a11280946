//! What the clang plugin asks of the MLIR plugin, which it loads only on need. Both ways it is JSON, and private to
//! two plugins of one build.

use std::collections::BTreeMap;
use std::ffi::{CStr, c_char, c_void};

use kiln_clay::Source;
use serde::{Deserialize, Serialize};

/// Takes a [`Request`] and an `LLVMContextRef`. Hands `answer` its `data` and a [`Response`], and returns an
/// `LLVMModuleRef` with the transformed kernels, or null if there are none.
pub type Serve = unsafe extern "C" fn(
    request: *const c_char,
    context: *mut c_void,
    answer: unsafe extern "C" fn(data: *mut c_void, response: *const c_char),
    data: *mut c_void,
) -> *mut c_void;

pub const SERVE: &CStr = c"kiln_serve";

#[derive(Serialize, Deserialize)]
pub struct Request {
    /// One function for each region.
    pub mlir: String,
    pub unit: Unit,
    /// That of all the unit's regions.
    pub processor: Processor,
    pub script: Option<Script>,
    pub strategy: String,
    pub machine: String,
    pub thresholds: bool,
    pub line_tables: bool,
    /// Whether the regions report their inputs to `kiln tune`.
    pub records: bool,
}

#[derive(Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Processor {
    pub triple: String,
    pub name: String,
    pub features: Vec<String>,
    /// The widest vectors that the user wants.
    pub vector_bits: Option<usize>,
    pub threads: bool,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Script {
    pub file: String,
    pub text: String,
}

/// What the raised functions do not say of themselves.
#[derive(Clone, Serialize, Deserialize)]
pub struct Unit {
    pub source: Source,
    /// By the symbol of the raised function. Any other is there only so that the regions have their numbers.
    pub regions: BTreeMap<String, Raised>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Raised {
    pub processor: Processor,
    /// Whether only a script makes it worth transforming.
    pub is_small: bool,
}

/// How a comment that holds a script starts.
pub const COMMENT_OPENING: &str = "/* Clay";

pub const TOO_SMALL: &str = "it has too few iterations";

/// The comment on the last line of what `-kiln-emit-mlir` writes, from which the `kiln` command plans as a build does.
#[derive(Serialize, Deserialize)]
pub struct Footer {
    /// What the plugin knows the source by.
    pub name: String,
    pub unit: Unit,
    pub optimizes: bool,
    /// The nests that are not in the MLIR: file, line, column and reason.
    pub misses: Vec<(String, u32, u32, String)>,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Response {
    pub kernels: Vec<Kernel>,
    pub messages: Vec<Message>,
    /// Warnings of scripts that are not applied where they say.
    pub notices: Vec<Message>,
}

#[derive(Serialize, Deserialize)]
pub struct Kernel {
    pub symbol: String,
    /// Empty if the function did not become one region.
    pub script: String,
    /// The directives that were applied, or why none were.
    pub outcome: Result<String, String>,
}

#[derive(Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Message {
    pub is_error: bool,
    pub text: String,
    /// The byte of the script that it is about.
    pub offset: Option<usize>,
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
