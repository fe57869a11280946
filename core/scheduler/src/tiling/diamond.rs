//! Time tiles with concurrent start (Bandishti et al., SC 2012). A wavefront of ordinary tiles is only as wide as
//! there are tiles of time; tiles that are skewed both ways make it as wide as the space.

use itertools::Itertools;
use kiln_clay::Step;
use kiln_scop::{Result, sets};

use super::subtree::Subtree;
use super::tiler::Tiler;

/// Steeper tiles than this reuse too little.
const STEEPEST: i64 = 8;

/// A second dimension, `factor * time - space + offset`, that no dependence runs against.
pub struct Diamond {
    factor: i64,
    /// By piece.
    offsets: Vec<i64>,
}

impl Tiler<'_> {
    /// For a nest whose first two loops are time and skewed space.
    pub(super) fn diamond(&self, nest: &Subtree) -> Result<Option<Diamond>> {
        let is_within_a_sweep =
            |edge: &&super::subtree::Edge| edge.source == edge.target && edge.signs[0].zero;
        if nest.outer > 0 || nest.edges.iter().filter(is_within_a_sweep).any(|edge| edge.signs[1].positive) {
            return Ok(None);
        }
        let mut factors = 1..=STEEPEST;
        factors
            .find_map(|factor| {
                self.offsets(nest, factor).map(|it| Some(Diamond { factor, offsets: it? })).transpose()
            })
            .transpose()
    }

    /// The least that will do, as longest paths.
    fn offsets(&self, nest: &Subtree, factor: i64) -> Result<Option<Vec<i64>>> {
        let dimension = |piece: usize| {
            let dimensions = &nest.pieces[piece].dimensions;
            dimensions[0].expr.clone() * factor - dimensions[1].expr.clone()
        };
        let pieces_of = |statement| nest.pieces.iter().positions(move |piece| piece.statement == statement);
        let mut gaps = Vec::new();
        for dependence in self.region.binding().unique_by(|it| (it.source, it.target, &it.constraints)) {
            for (source, target) in
                pieces_of(dependence.source).cartesian_product(pieces_of(dependence.target))
            {
                let distance =
                    self.region.distance(dependence.source, &dimension(source), &dimension(target));
                let (least, most) = sets::extremes(&dependence.constraints, &distance)?;
                // A temporary that left its tile would need a cell for every iteration.
                if least == most && self.region.growth(dependence).is_some() {
                    gaps.extend(most.map(|most| (target, source, most)));
                }
                match least {
                    Some(least) if least >= 0 || source != target => gaps.push((source, target, -least)),
                    _ => return Ok(None),
                }
            }
        }
        let mut offsets = vec![0; nest.pieces.len()];
        for _ in 0..=nest.pieces.len() {
            let before = offsets.clone();
            for &(source, target, gap) in &gaps {
                offsets[target] = offsets[target].max(offsets[source] + gap);
            }
            if offsets == before {
                return Ok(Some(offsets));
            }
        }
        Ok(None)
    }

    /// Turns the time loop at `at` into the diamond's second dimension.
    pub(super) fn skew_for_diamond(&mut self, diamond: &Diamond, at: &[usize]) -> Result<()> {
        const REASON: &str = "tiles that lean both ways can all start at once";
        let depth = at.len();
        if diamond.factor > 1 {
            self.push(Step::Grain { at: at.to_vec(), depth, factor: diamond.factor }, REASON)?;
        }
        self.push(Step::Skew { at: at.to_vec(), depth, by_depth: depth + 1, factor: 1 }, REASON)?;
        self.shift_pieces(at, diamond.offsets.iter().map(|offset| -offset), REASON)
    }

    /// Turns it back, inside the tiles.
    pub(super) fn unskew(&mut self, diamond: &Diamond, at: &[usize]) -> Result<()> {
        const REASON: &str = "inside a tile, time runs as before";
        let depth = at.len();
        self.push(Step::Skew { at: at.to_vec(), depth, by_depth: depth + 1, factor: -1 }, REASON)?;
        self.shift_pieces(at, diamond.offsets.iter().copied(), REASON)?;
        match diamond.factor {
            1 => Ok(()),
            _ => self.push(Step::Densify { at: at.to_vec(), depth }, REASON),
        }
    }

    fn shift_pieces(
        &mut self,
        at: &[usize],
        constants: impl Iterator<Item = i64>,
        reason: &str,
    ) -> Result<()> {
        let positions = self.schedule.under(at).map(|piece| piece.position.clone()).collect_vec();
        for (position, constant) in positions.into_iter().zip(constants).filter(|it| it.1 != 0) {
            self.push(
                Step::Shift { at: position, depth: at.len(), parameters: Vec::new(), constant },
                reason,
            )?;
        }
        Ok(())
    }
}
