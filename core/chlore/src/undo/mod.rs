//! Guesses at what a nest was before it was tiled, cut or unrolled.

pub mod copies;
pub mod cuts;
pub mod tiles;

use itertools::Itertools;
use kiln_clay::{Position, Step};

use crate::pieces::Pieces;

/// An end of the script, and the index of its nest in a pair.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum End {
    Start,
    Finish,
}

/// The claim that `step` turns `before` into the nest at hand, but for what `align` can change.
pub struct Guess {
    pub before: Pieces,
    pub step: Step,
    /// Whether it is instead `before` that resembles the nest at hand, which needs one more tile or cut.
    pub adds: bool,
    /// The number of floors, cuts or unrollings dealt with, over all pieces; 0 for a last resort.
    pub progress: usize,
}

impl Guess {
    pub fn inverse(&self) -> Option<Step> {
        let at = self.step.at().to_vec();
        match self.step {
            Step::Stripmine { depth, .. } => Some(Step::Linearize { at, depth }),
            Step::IndexSetSplit { .. } => Some(Step::Collapse { at }),
            _ => None,
        }
    }
}

/// The loops around a piece from `level` inwards and then the piece itself, with what they hold, each set once.
fn groups(nest: &Pieces, piece: usize, level: usize) -> impl Iterator<Item = (Position, Vec<usize>)> {
    let position = &nest[piece].position;
    let all =
        (level..position.len()).map(|last| (position[..=last].to_vec(), nest.under(&position[..=last])));
    all.dedup_by(|outer, inner| outer.1 == inner.1)
}
