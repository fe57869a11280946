//! A count of the work done, so that every search ends, and ends the same way on every machine.

use std::cell::Cell;

use crate::{Error, Result};

/// Past this, the first way through is good enough.
const FOR_RIVALS: usize = 10_000;
/// Past this, no more work goes into making the script shorter.
const FOR_BREVITY: usize = 400_000;
/// Past this, the search is abandoned.
const IN_ALL: usize = 4_000_000;

#[derive(Default)]
pub struct Effort(Cell<usize>);

impl Effort {
    pub fn spend(&self, amount: usize) {
        self.0.set(self.0.get().saturating_add(amount));
    }

    pub fn is_ample(&self) -> bool {
        self.0.get() <= FOR_RIVALS
    }

    /// Whether it is time to settle for any script.
    pub fn is_spent(&self) -> bool {
        self.0.get() > FOR_BREVITY
    }

    pub fn afford(&self, amount: usize) -> Result<()> {
        self.spend(amount);
        if self.0.get() > IN_ALL { Err(Error::TooLarge) } else { Ok(()) }
    }
}
