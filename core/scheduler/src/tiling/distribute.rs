//! Gives pieces loops of their own inside a tile.

use itertools::Itertools;
use kiln_clay::{Position, Step};
use kiln_scop::{Piece, Result};

use super::subtree::Subtree;

use super::tiler::Tiler;

/// What one loop for two sets of pieces may cost, over two loops: it saves a pass, or even a buffer.
const FUSION_ALLOWANCE: f64 = 1.15;
const TEMPORARY_ALLOWANCE: f64 = 1.5;

impl Tiler<'_> {
    /// The sets of pieces that are to have loops of their own, in order.
    pub(super) fn clusters(&self, nest: &Subtree) -> Result<Vec<Vec<usize>>> {
        let cycles = |chosen: &[usize]| -> Result<f64> {
            let part = nest.only(chosen);
            Ok(self.plan(&part, 0)?.cycles)
        };
        let mut clusters: Vec<Vec<usize>> = Vec::new();
        // Those of the last cluster, once they have been needed.
        let mut known = None;
        for next in nest.components() {
            if let Some(last) = clusters.last_mut() {
                let both = last.iter().chain(&next).copied().sorted().collect_vec();
                let links = nest
                    .edges
                    .iter()
                    .filter(|edge| last.contains(&edge.source) && next.contains(&edge.target));
                let allowance = if links.clone().any(|edge| edge.growth.is_some()) {
                    TEMPORARY_ALLOWANCE
                } else {
                    FUSION_ALLOWANCE
                };
                // A vector load that overlaps a recent store stalls.
                let are_whole = both.iter().map(|&piece| nest.pieces[piece].statement).all_unique();
                if are_whole
                    && nest.only(&both).is_perfect()
                    && links.clone().all(|edge| edge.stays_in_iteration())
                {
                    let (together, apart) =
                        (cycles(&both)?, known.map_or_else(|| cycles(last), Ok)? + cycles(&next)?);
                    if together <= allowance * apart {
                        (*last, known) = (both, Some(together));
                        continue;
                    }
                }
            }
            clusters.push(next);
            known = None;
        }
        Ok(clusters)
    }

    /// Turns the nest into one for each cluster.
    pub(super) fn distribute(&mut self, nest: &Subtree, clusters: &[Vec<usize>]) -> Result<()> {
        let mut at = nest.position(0);
        for cluster in &clusters[..clusters.len() - 1] {
            let part = nest.only(cluster);
            let is_chosen = |piece: &Piece| {
                part.pieces
                    .iter()
                    .any(|it| (it.statement, &it.conditions) == (piece.statement, &piece.conditions))
            };
            let names =
                part.pieces.iter().map(|piece| &self.region.scop[piece.statement].name).unique().join(", ");
            self.split_off(&at, &is_chosen, &names)?;
            at[nest.outer] += 1;
        }
        Ok(())
    }

    fn split_off(&mut self, at: &[usize], is_chosen: &dyn Fn(&Piece) -> bool, names: &str) -> Result<()> {
        self.move_to_front(at, is_chosen, names)?;
        let Some(last) = self.schedule.under(at).filter(|piece| is_chosen(piece)).last() else {
            return Ok(());
        };
        self.push(
            Step::Split { at: last.position.clone(), depth: at.len() },
            format!("loops of its own for {names}"),
        )
    }

    fn move_to_front(&mut self, at: &[usize], is_chosen: &dyn Fn(&Piece) -> bool, names: &str) -> Result<()> {
        // A child is all chosen (0), mixed (1), or not chosen at all (2).
        let ranks = |tiler: &Tiler| {
            let rank = |child: Position| {
                let mut pieces = tiler.schedule.under(&child);
                usize::from(!pieces.clone().all(is_chosen)) + usize::from(!pieces.any(is_chosen))
            };
            (0..tiler.schedule.child_count(at)).map(|child| rank([at, &[child]].concat())).collect_vec()
        };
        let mixed = ranks(self).into_iter().positions(|rank| rank == 1).collect_vec();
        // A mixed child can stay whole only where nothing has to pass it.
        let stays_whole = mixed.len() == 1 && {
            let ranks = ranks(self);
            !ranks[..mixed[0]].contains(&2) && !ranks[mixed[0]..].contains(&0)
        };
        for &child in mixed.iter().rev() {
            let child = [at, &[child]].concat();
            match stays_whole {
                true => self.move_to_front(&child, is_chosen, names)?,
                false => self.split_off(&child, is_chosen, names)?,
            }
        }
        let ranks = ranks(self);
        if ranks.is_sorted() {
            return Ok(());
        }
        let sorted = (0..ranks.len()).sorted_by_key(|&child| ranks[child]).collect_vec();
        let order = (0..ranks.len()).sorted_by_key(|&place| sorted[place]).collect();
        self.push(Step::Reorder { at: at.to_vec(), order }, format!("{names} can go first"))
    }
}
