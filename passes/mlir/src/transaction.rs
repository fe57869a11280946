//! All-or-nothing changes to a module.

use crate::ir::Module;
use crate::ir::prelude::*;

/// A copy of a module to work on. Unless it is committed, the module stays as it was.
pub struct Draft<'c> {
    original: OperationRef<'c>,
    copy: Module<'c>,
}

impl<'c> Draft<'c> {
    pub fn of(original: OperationRef<'c>) -> Self {
        Draft { original, copy: original.clone_module() }
    }

    pub fn module(&self) -> OperationRef<'_> {
        self.copy.as_operation()
    }

    pub fn copy(&self) -> &Module<'c> {
        &self.copy
    }

    /// # Safety
    /// It erases the old body of the module, into which no reference may be used again.
    pub unsafe fn commit(self) {
        unsafe { replace(self.original, self.module()) }
    }
}

/// Gives an operation the body and the attributes of another.
///
/// # Safety
/// It erases its old body, into which no reference may be used again.
pub unsafe fn replace<'c>(original: OperationRef<'c>, copy: OperationRef<'c>) {
    unsafe { original.take_body(0, &copy.first_region().expect("it has a body")) };
    for (name, _) in original.named_attributes().iter().filter(|it| !copy.has_attribute(&it.0)) {
        _ = original.edit().remove_attribute(name);
    }
    for (name, value) in copy.named_attributes() {
        original.edit().set_attribute(&name, value);
    }
}
