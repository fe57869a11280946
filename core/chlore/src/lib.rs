//! Recovers the script that turns one schedule into another.
//!
//! `route` takes tiles, cuts and copies off both schedules until they have the same pieces and the same floors.
//! What is left is linear algebra and a change of the loop tree, which `align` spells out.

mod align;
mod effort;
mod exprs;
mod matches;
mod pieces;
mod reason;
mod round;
mod route;
mod script;
mod threads;
mod undo;

use std::cell::RefCell;

use kiln_clay::Step;
use kiln_scop::{Piece, Schedule, Scop};

use effort::Effort;
use pieces::identity;
pub use reason::reason;
pub use script::script;

/// Why no script was found.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    #[error("no script leads from one schedule to the other: {0}")]
    Unreachable(String),
    #[error("the schedules differ in too many ways: the search for a script has reached its limit")]
    TooLarge,
}

type Result<T> = std::result::Result<T, Error>;

struct Recovery<'a> {
    scop: &'a Scop,
    effort: Effort,
    plans: RefCell<align::Plans>,
}

/// Steps that give every instance the timestamp and the marks that `to` gives it. They have been replayed on `from`
/// and the outcome compared. Loops may end up with other names than in `to`, and what they pack is not recovered.
///
/// No step undoes copies or lanes, so `from` cannot lose any. A `to` that has them may be refused if they were not
/// made last, or are nested.
pub fn recover(scop: &Scop, from: &Schedule, to: &Schedule) -> Result<Vec<Step>> {
    let [from, to] = [from, to].map(|schedule| {
        let mut schedule = schedule.clone();
        schedule.normalize();
        schedule
    });
    let recovery = Recovery { scop, effort: Effort::default(), plans: RefCell::default() };
    let steps = recovery.with_threads(&from, &to)?;
    if !is_same(&recovery.replay(&from, &steps)?, &to) {
        return Err(Error::Unreachable("the script that was found gives other timestamps".into()));
    }
    Ok(steps)
}

impl Recovery<'_> {
    fn unreachable(&self, piece: &Piece, why: &str) -> Error {
        Error::Unreachable(format!("{} {why}", self.scop[piece.statement].name))
    }

    fn replay(&self, start: &Schedule, steps: &[Step]) -> Result<Schedule> {
        let mut schedule = start.clone();
        for step in steps {
            self.effort.afford(schedule.pieces.len())?;
            step.apply(self.scop, &mut schedule).map_err(|error| Error::Unreachable(error.to_string()))?;
        }
        Ok(schedule)
    }
}

/// Whether two schedules differ in nothing but the names of loops and the spelling of conditions.
fn is_same(left: &Schedule, right: &Schedule) -> bool {
    let essence = |piece: &Piece| {
        let exprs: Vec<_> = piece.dimensions.iter().map(|loop_| (loop_.expr.clone(), loop_.mark)).collect();
        (identity(piece), piece.position.clone(), exprs)
    };
    left.pieces.iter().map(essence).eq(right.pieces.iter().map(essence))
}
