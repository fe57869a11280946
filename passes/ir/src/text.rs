//! Strings on their way to and from MLIR. melior's `StringRef` panics on an empty one, and takes no other bytes than UTF-8.

use std::ffi::c_void;

use crate::sys::{MlirStringCallback, MlirStringRef};

/// Borrows `text`, which must outlive every use of the result.
pub fn string_ref(text: &(impl AsRef<[u8]> + ?Sized)) -> MlirStringRef {
    MlirStringRef { data: text.as_ref().as_ptr().cast(), length: text.as_ref().len() }
}

/// # Safety
/// The bytes must live for `'a`.
pub unsafe fn bytes<'a>(text: MlirStringRef) -> &'a [u8] {
    if text.length == 0 { &[] } else { unsafe { std::slice::from_raw_parts(text.data.cast(), text.length) } }
}

pub(crate) unsafe fn lossy(text: MlirStringRef) -> String {
    String::from_utf8_lossy(unsafe { bytes(text) }).into_owned()
}

/// Each piece that `produce` passes to its callback, and what it returns.
pub(crate) fn pieces<T>(produce: impl FnOnce(MlirStringCallback, *mut c_void) -> T) -> (Vec<String>, T) {
    unsafe extern "C" fn keep(piece: MlirStringRef, pieces: *mut c_void) {
        unsafe { (*pieces.cast::<Vec<String>>()).push(lossy(piece)) }
    }
    let mut pieces = Vec::new();
    let result = produce(Some(keep), (&raw mut pieces).cast());
    (pieces, result)
}
