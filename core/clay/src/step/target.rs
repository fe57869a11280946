//! The part of a schedule that a step is aimed at, and the preconditions that steps share.

use itertools::Itertools;
use kiln_scop::{Mark, Piece, Schedule, Scop};

use super::error::{Result, require};
use crate::limits;

/// A loop, a piece or the root, known to exist.
pub(super) struct Target<'a> {
    pub scop: &'a Scop,
    pub schedule: &'a mut Schedule,
    pub at: &'a [usize],
}

pub(crate) fn show_position(position: &[usize]) -> String {
    format!("[{}]", position.iter().join(","))
}

/// Such as `no loops`, `1 loop` or `2 loops`.
pub(crate) fn counted(count: usize, noun: &str) -> String {
    match count {
        0 => format!("no {noun}s"),
        1 => format!("1 {noun}"),
        _ => format!("{count} {noun}s"),
    }
}

pub(super) fn require_number(number: i64) -> Result {
    require!(number.unsigned_abs() <= limits::NUMBER as u64, "{number} is beyond the limit of 2^40");
    Ok(())
}

pub(super) fn require_positive(what: &str, number: i64) -> Result {
    require!(number >= 1, "the {what} must be at least 1, not {number}");
    require_number(number)
}

impl<'a> Target<'a> {
    pub fn find(scop: &'a Scop, schedule: &'a mut Schedule, at: &'a [usize]) -> Result<Target<'a>> {
        let exists = at.is_empty() || schedule.under(at).next().is_some();
        require!(exists, "no loop or statement sits at {}", show_position(at));
        Ok(Target { scop, schedule, at })
    }

    pub fn pieces(&self) -> impl Iterator<Item = &Piece> + Clone {
        self.schedule.under(self.at)
    }

    pub fn pieces_mut(&mut self) -> impl Iterator<Item = &mut Piece> {
        self.schedule.under_mut(self.at)
    }

    pub fn is_statement(&self) -> bool {
        !self.at.is_empty() && !self.schedule.is_loop(self.at)
    }

    /// The number of loops around a piece, or down to and including a loop.
    pub fn depth(&self) -> usize {
        self.at.len() - usize::from(self.is_statement())
    }

    /// Widens the target to the whole loop at `depth`, where that lies around it.
    pub fn widen(&mut self, depth: usize) {
        self.at = &self.at[..depth.min(self.at.len())];
    }

    pub fn describe(&self) -> String {
        match self.pieces().next() {
            Some(piece) if self.is_statement() => self.describe_piece(piece),
            Some(piece) if !self.at.is_empty() => {
                format!("loop {} at {}", piece.dimensions[self.at.len() - 1].name, show_position(self.at))
            }
            _ => "the region".to_owned(),
        }
    }

    pub fn describe_piece(&self, piece: &Piece) -> String {
        format!("statement {} at {}", self.scop[piece.statement].name, show_position(&piece.position))
    }

    pub fn require_loop(&self, directive: &str) -> Result {
        require!(!self.at.is_empty(), "{directive} takes a loop, but [] is the whole region");
        let outside = if self.depth() == 0 { " outside every loop" } else { "" };
        let at = show_position(self.at);
        require!(!self.is_statement(), "{directive} takes a loop, but {at} is a statement{outside}");
        Ok(())
    }

    pub fn require_statement(&self, directive: &str) -> Result {
        let what = if self.at.is_empty() { "the whole region" } else { "a loop" };
        let at = show_position(self.at);
        require!(self.is_statement(), "{directive} takes a statement, but {at} is {what}");
        Ok(())
    }

    /// The depth is that of the target or of a loop around it.
    pub fn require_enclosing(&self, depth: usize) -> Result {
        require!(depth >= 1, "depths count from 1, so there is no depth 0");
        require!(
            depth <= self.depth(),
            "{} {}, so it has no depth {depth}",
            self.describe(),
            how_deep(self.depth())
        );
        Ok(())
    }

    /// Every piece of the target has a real loop at `depth`, as opposed to copies or lanes.
    pub fn require_real_loops(&self, depth: usize) -> Result {
        require!(depth >= 1, "depths count from 1, so there is no depth 0");
        for piece in self.pieces() {
            require!(
                depth <= piece.depth(),
                "{} {}, so it has no depth {depth}",
                self.describe_piece(piece),
                how_deep(piece.depth())
            );
            let dimension = &piece.dimensions[depth - 1];
            require!(
                dimension.is_real(),
                "{} of {} is {}, which cannot be moved or changed; put this directive first",
                dimension.name,
                self.scop[piece.statement].name,
                if matches!(dimension.mark, Mark::Vector(_)) { "the lanes of a vector" } else { "unrolled" }
            );
        }
        Ok(())
    }

    pub fn require_enclosing_real_loop(&self, depth: usize) -> Result {
        self.require_enclosing(depth)?;
        self.require_real_loops(depth)
    }
}

fn how_deep(depth: usize) -> String {
    if depth == 0 {
        "is outside every loop".to_owned()
    } else {
        format!("is {} deep", counted(depth, "loop"))
    }
}

/// `wanted`, or `wanted2`, `wanted3` and so on if the piece already has a loop of that name.
pub(super) fn fresh_name(piece: &Piece, wanted: &str) -> String {
    let mut name = wanted.to_owned();
    for number in 2.. {
        if piece.dimensions.iter().all(|dimension| dimension.name != name) {
            break;
        }
        name = format!("{wanted}{number}");
    }
    name
}
