//! Strings on their way to and from MLIR.

use std::ffi::c_void;

use crate::sys::{MlirStringCallback, MlirStringRef};

impl MlirStringRef {
    /// Borrows `text`, which must outlive every use of the result.
    pub fn new(text: &(impl AsRef<[u8]> + ?Sized)) -> MlirStringRef {
        MlirStringRef { data: text.as_ref().as_ptr().cast(), length: text.as_ref().len() }
    }

    /// # Safety
    /// The bytes must be alive.
    pub unsafe fn to_text(self) -> String {
        String::from_utf8_lossy(unsafe { self.bytes() }).into_owned()
    }

    pub(crate) unsafe fn bytes<'a>(self) -> &'a [u8] {
        if self.length == 0 {
            &[]
        } else {
            unsafe { std::slice::from_raw_parts(self.data.cast(), self.length) }
        }
    }
}

/// Hands `receive` each piece that `produce` passes to its callback.
pub(crate) fn pieces<T>(
    mut receive: &mut dyn FnMut(&[u8]),
    produce: impl FnOnce(MlirStringCallback, *mut c_void) -> T,
) -> T {
    unsafe extern "C" fn forward(piece: MlirStringRef, receive: *mut c_void) {
        unsafe { (*receive.cast::<&mut dyn FnMut(&[u8])>())(piece.bytes()) }
    }
    produce(Some(forward), (&raw mut receive).cast())
}

/// All that `print` passes to its callback.
pub(crate) fn collect(print: impl FnOnce(MlirStringCallback, *mut c_void)) -> String {
    let mut bytes = Vec::new();
    pieces(&mut |piece| bytes.extend_from_slice(piece), print);
    String::from_utf8_lossy(&bytes).into_owned()
}
