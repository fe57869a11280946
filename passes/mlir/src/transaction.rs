//! All-or-nothing changes to a module.

use crate::ir::Operation;

/// A copy of a module to work on. Unless it is committed, the module stays as it was.
pub struct Draft {
    original: Operation,
    pub module: Operation,
}

impl Draft {
    pub fn of(original: Operation) -> Draft {
        Draft { original, module: original.deep_clone() }
    }

    pub fn commit(self) {
        self.original.regions()[0].take_body(self.module.regions()[0]);
        for (name, _) in self.original.attributes() {
            if self.module.attribute(&name).is_none() {
                self.original.remove_attribute(&name);
            }
        }
        for (name, value) in self.module.attributes() {
            self.original.set_attribute(&name, value);
        }
    }
}

impl Drop for Draft {
    fn drop(&mut self) {
        self.module.erase();
    }
}
