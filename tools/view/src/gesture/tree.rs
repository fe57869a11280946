//! Dragging a statement or a loop to another place in the tree of loops: splits, then fusions, with reorderings.

use anyhow::{Context, Result, bail, ensure};
use itertools::Itertools;
use kiln_clay::{Position, Step};
use kiln_scop::Piece;
use serde::Deserialize;

use super::{Draft, is_same};

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Side {
    Before,
    After,
    /// Into the loop, at whichever end is nearer.
    Inside,
}

impl Draft<'_> {
    pub(super) fn move_to(&mut self, to: &[usize], side: Side) -> Result<()> {
        let (at, schedule) = (&self.gesture.at, self.recorder.schedule());
        ensure!(!to.is_empty(), "the region has no outside");
        let others = schedule.under(to).filter(|piece| !piece.position.starts_with(at)).collect_vec();
        let Some(anchor) =
            (if side == Side::Before { others.first() } else { others.last() }).map(|&it| it.clone())
        else {
            bail!("it is there already");
        };
        let moved = self.held[0].piece;
        let own_loops = at.len().min(moved.depth());
        let shared = match side {
            Side::Inside => to.len().min(own_loops).min(anchor.depth()),
            _ => Some(to.len() - 1)
                .filter(|&it| it <= own_loops)
                .context("it has too few loops to go there")?,
        };
        ensure!(side != Side::Inside || shared > 0, "a statement outside all loops can share none");
        let before = schedule.clone();
        let kept = shared.min(moved.shared_loops(&anchor));
        for depth in (kept + 1..at.len()).rev() {
            self.leave_loop(depth, anchor.position < moved.position)?;
        }
        for level in kept..shared {
            let is_later = self.position(moved) > self.position(&anchor);
            self.put_beside(&anchor, level, is_later)?;
            let first = self.position(if is_later { &anchor } else { moved });
            self.push(Step::Fuse { at: first[..=level].to_vec() })?;
        }
        if side != Side::Inside {
            self.put_beside(&anchor, shared, side == Side::After)?;
        }
        let why = if side == Side::Inside {
            "it shares all the loops with them that it can"
        } else {
            "it is there already"
        };
        ensure!(*self.recorder.schedule() != before, why);
        Ok(())
    }

    pub(super) fn position(&self, piece: &Piece) -> Position {
        let found = self.recorder.schedule().pieces.iter().find(|other| is_same(other, piece));
        found.expect("these steps keep every piece").position.clone()
    }

    /// Gives what is held a loop of its own at `depth`.
    fn leave_loop(&mut self, depth: usize, prefers_front: bool) -> Result<()> {
        let position = self.position(self.held[0].piece);
        let (around, child) = (&position[..depth], position[depth]);
        let last = self.recorder.schedule().child_count(around) - 1;
        if last == 0 {
            return Ok(());
        }
        let goes_first = child == 0 || (child != last && prefers_front);
        self.reorder(around, &[child], if goes_first { 0 } else { last + 1 })?;
        self.push(Step::Split { at: [around, &[if goes_first { 0 } else { last - 1 }]].concat(), depth })
    }

    fn put_beside(&mut self, anchor: &Piece, level: usize, after: bool) -> Result<()> {
        let children = self.held.iter().map(|it| self.position(it.piece)[level]).unique().collect_vec();
        let anchor = self.position(anchor);
        self.reorder(&anchor[..level], &children, anchor[level] + usize::from(after))
    }

    /// Moves some children of a loop to the gap in front of the child `gap`.
    fn reorder(&mut self, at: &[usize], moved: &[usize], gap: usize) -> Result<()> {
        let children = 0..self.recorder.schedule().child_count(at);
        let sequence =
            children.sorted_by_key(|child| if moved.contains(child) { 2 * gap } else { 2 * child + 1 });
        let order = sequence.enumerate().sorted_by_key(|&(_, child)| child).map(|(place, _)| place).collect();
        self.push(Step::Reorder { at: at.to_vec(), order })
    }
}
