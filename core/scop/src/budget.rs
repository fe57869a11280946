//! What isl may spend on each phase of a region. `docs/promises.md` states the figures.

use kiln_isl::with_budget;

use crate::Scop;

/// A region gets a phase's operations once for each so many statements, up to so many times.
const STATEMENTS_PER_SHARE: usize = 12;
const MOST_SHARES: usize = 5;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Phase {
    /// Following the values of temporaries.
    Temporaries,
    Dependences,
    /// Finding an affine schedule, and the steps that lead to it.
    Search,
    Tiling,
    /// One of the scheduler's scripts in all: search, tiling and the check.
    Script,
    /// Planning the loops of one of the scheduler's scripts.
    Generation,
    /// The search for tight bounds in that. Loose ones follow.
    TightBounds,
}

impl Phase {
    pub fn operations(self, scop: &Scop) -> u64 {
        let share = match self {
            Phase::Temporaries => 1_000_000,
            Phase::Dependences | Phase::Search | Phase::Tiling => 2_000_000,
            Phase::Script => 8_000_000,
            Phase::Generation => 6_000_000,
            Phase::TightBounds => 4_000_000,
        };
        share * scop.statements.len().div_ceil(STATEMENTS_PER_SHARE).clamp(1, MOST_SHARES) as u64
    }

    pub fn run<T>(self, scop: &Scop, work: impl FnOnce() -> T) -> T {
        with_budget(self.operations(scop), work)
    }
}
