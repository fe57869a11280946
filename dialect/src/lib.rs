//! The clay dialect: scripts as MLIR attributes. `definition/Clay.td` defines them.

use std::ffi::{c_char, c_void};

use kiln_clay::Script;
use kiln_ir::prelude::*;
use kiln_ir::sys::{MlirAttribute, MlirContext, MlirDialectRegistry, MlirStringCallback, MlirStringRef};
use kiln_ir::text::{bytes, string_ref};
use kiln_ir::{Context, DialectRegistry};

/// On the first loop of a region: the script to carry out.
pub const SCRIPT: &str = "clay.script";
/// On a loop or a store: what scripts call it.
pub const NAME: &str = "clay.name";
/// Beside a script: what it calls the region's arrays, in order of first use, with commas between.
pub const ARRAYS: &str = "clay.arrays";
/// On the operation that has replaced a region: the script that was carried out.
pub const APPLIED: &str = "clay.applied";
/// On a store, or a loop that carries values: the source's operation, after which its statements are named.
pub const SOURCE: &str = "clay.source";
/// On a function whose operators have been fused, and on the branches that were added to it for its arguments.
pub const FUSED: &str = "clay.fused";

unsafe extern "C" {
    fn kilnClayRegister(registry: MlirDialectRegistry);
    fn kilnClayScriptGet(context: MlirContext, text: MlirStringRef) -> MlirAttribute;
    fn kilnClayScriptText(attribute: MlirAttribute) -> MlirStringRef;
}

/// Adds the `clay` dialect to `registry`.
pub fn register(registry: &DialectRegistry) {
    unsafe { kilnClayRegister(registry.to_raw()) }
}

/// The attribute for a script that has no mistakes. The header is left out: an attribute's place says as much.
pub fn to_attribute<'c>(context: &'c Context, script: &Script) -> Attribute<'c> {
    let text = kiln_clay::Attribute::Script(script.clone()).to_string();
    unsafe { Attribute::from_raw(kilnClayScriptGet(context.to_raw(), string_ref(&text))) }
}

/// The script in a `#clay.script<...>`. It has no spans, since its text is in no file.
pub fn from_attribute(attribute: Attribute) -> Option<Script> {
    match parse(unsafe { bytes(kilnClayScriptText(attribute.to_raw())) }).ok()? {
        kiln_clay::Attribute::Script(script) => Some(script.without_spans()),
        _ => None,
    }
}

/// An error has the offset of the mistake.
fn parse(text: &[u8]) -> Result<kiln_clay::Attribute, (usize, String)> {
    let text =
        str::from_utf8(text).map_err(|it| (it.valid_up_to(), "this text is not valid UTF-8".into()))?;
    kiln_clay::Attribute::parse(text).map_err(|mistake| (mistake.span.start, mistake.to_string()))
}

#[unsafe(no_mangle)]
unsafe extern "C" fn kilnClayParse(
    text: MlirStringRef,
    answer: MlirStringCallback,
    data: *mut c_void,
) -> *const c_char {
    let (place, words) = match parse(unsafe { bytes(text) }) {
        Ok(attribute) => (std::ptr::null(), attribute.to_string()),
        Err((offset, message)) => (text.data.wrapping_add(offset), message),
    };
    unsafe { answer.expect("the caller listens")(string_ref(&words), data) };
    place
}
