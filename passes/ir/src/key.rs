//! References into the IR as keys of hash tables.

use std::hash::{Hash, Hasher};

use crate::prelude::*;

/// Stands for the object's identity.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Key<T>(pub T);

impl Hash for Key<Value<'_>> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.0.to_raw().ptr.hash(state);
    }
}

impl Hash for Key<OperationRef<'_>> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.0.to_raw().ptr.hash(state);
    }
}

impl Hash for Key<BlockRef<'_>> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.0.to_raw().ptr.hash(state);
    }
}
