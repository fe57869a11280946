//! What the clang plugin asks of the MLIR plugin, which it loads only on need. Both ways it is JSON, and private to
//! two plugins of one build.

use std::ffi::{CStr, c_char, c_void};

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
    /// Scripts for any other function are for other translation units.
    pub functions: Vec<String>,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Response {
    pub kernels: Vec<Kernel>,
    pub messages: Vec<Message>,
}

#[derive(Serialize, Deserialize)]
pub struct Kernel {
    pub symbol: String,
    /// Empty if the function did not become one region.
    pub script: String,
    /// The directives that were applied, or why none were.
    pub outcome: Result<String, String>,
}

#[derive(Serialize, Deserialize)]
pub struct Message {
    pub is_error: bool,
    pub text: String,
    /// The byte of the script that it is about.
    pub offset: Option<usize>,
}
