//! Allocations, their cells, and which thread has touched each.

use std::ops::Range;

use rustc_hash::FxHashMap;

use crate::code::Site;
use crate::scalar::Scalar;

/// Only the cells that have been written, or read by a thread of a team, take up room.
pub struct Allocation {
    pub address: i64,
    /// Empty once it has been freed.
    pub bytes: Range<i64>,
    /// Whether it was there before the call, with contents, and stays after it.
    pub is_given: bool,
    /// Whether nothing reads it after the call all the same.
    pub is_scratch: bool,
    pub cells: FxHashMap<i64, Cell>,
}

#[derive(Clone, Copy, Default)]
pub struct Cell {
    /// With the store that left it.
    pub value: Option<(Scalar, Site)>,
    /// Whether that value is the one that the call was given there.
    pub is_unchanged: bool,
    /// For each [`Touch`], a thread that has done it. Thread 0 is in no team.
    touches: [(u32, u32); 3],
}

#[derive(Clone, Copy, PartialEq)]
pub enum Touch {
    Read,
    Write,
    Atomic,
}

impl Touch {
    pub fn verb(self) -> &'static str {
        ["reads", "writes", "updates"][self as usize]
    }
}

/// Threads run one after the other, and are numbered as they start. So those that run at the same time as the
/// current one, and have had their turn, are a range of numbers for each team around it.
#[derive(Default)]
pub struct Threads {
    pub started: u32,
    /// From the first thread of each team up to the running one.
    pub teams: Vec<Range<u32>>,
}

impl Threads {
    /// Notes that the current thread touches the cell. An error is what another thread does that conflicts.
    pub fn touch(&self, cell: &mut Cell, touch: Touch, site: Site) -> Result<(), (Touch, Site)> {
        let Some(team) = self.teams.last() else { return Ok(()) };
        let is_concurrent = |thread: u32| self.teams.iter().any(|team| team.contains(&thread));
        for other in [Touch::Write, Touch::Atomic, Touch::Read] {
            let (thread, place) = cell.touches[other as usize];
            if (other != touch || touch == Touch::Write) && is_concurrent(thread) {
                return Err((other, Site(place)));
            }
        }
        // A thread that is still concurrent conflicts with all that the current one would.
        if !is_concurrent(cell.touches[touch as usize].0) {
            cell.touches[touch as usize] = (team.end, site.0);
        }
        Ok(())
    }
}
