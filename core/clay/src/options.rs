//! What a host chooses for a run.

use kiln_scop::{Dependences, Schedule, Scop};

use crate::Step;

/// The optimizer behind the `auto` directive.
pub trait Auto {
    /// Steps, each with its reason, that optimize what lies at `at` (`[]` is the whole region), starting from
    /// `schedule`. Gives no steps to leave it alone; an error is a sentence that says why it cannot go on.
    fn complete(
        &self,
        scop: &Scop,
        dependences: &Dependences,
        schedule: &Schedule,
        at: &[usize],
    ) -> Result<Vec<(Step, String)>, String>;
}

/// The default is for real IR: Kiln chooses the storage, checks legality, and has no optimizer for `auto`.
#[derive(Clone, Copy, Default)]
pub struct Options<'a> {
    pub storage: Storage,
    pub skip_check: bool,
    pub auto: Option<&'a dyn Auto>,
    /// Those of the region as it is given, which saves finding them again.
    pub dependences: Option<&'a Dependences>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Storage {
    /// Kiln generates the code. Temporaries do not constrain the schedule, and no directive changes a result.
    #[default]
    Managed,
    /// OpenScop. Arrays stay as declared, and data directives rewrite accesses as they are told to.
    Declared,
}
