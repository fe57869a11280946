//! `block`. The second statement leaves the schedule and follows the first wherever that goes. It comes back
//! for the legality check, which so still sees the dependences between the two.

use std::collections::BTreeMap;

use itertools::Itertools;
use kiln_scop::{Piece, Schedule, Scop, StatementId};

use super::text;
use crate::call::{Call, Result};

/// For a statement in the schedule, those that run right after each of its instances.
#[derive(Clone, Default)]
pub(crate) struct Blocks(BTreeMap<StatementId, Vec<StatementId>>);

impl Blocks {
    /// Runs `block`, and gives the schedule after it.
    pub fn join(&mut self, call: &Call) -> Result<Schedule> {
        let (first, second) = (call.statement("statement")?, call.statement("other_statement")?);
        let (one, other) = (&call.scop[first], &call.scop[second]);
        if first == second {
            return Err(call.error(format!("{} cannot form a block with itself", one.name)));
        }
        let space = call.scop.space(one.depth());
        let have_one_domain = || {
            let (left, right) = (space.union(&one.domain)?, space.union(&other.domain)?);
            left.clone().subtract(&right).union(&right.subtract(&left)).is_empty()
        };
        if one.depth() != other.depth() || !call.decide(have_one_domain)? {
            let message = format!("{} and {} must have the same depth and domain", one.name, other.name);
            return Err(call.error(message).with_help("`fuse` joins loops whose bounds differ"));
        }
        let joining = self.members(second).collect_vec();
        self.0.remove(&second);
        self.0.entry(first).or_default().extend(joining);
        Ok(self.hide(call.schedule))
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The number of statements in the largest block.
    pub fn largest(&self) -> usize {
        1 + self.0.values().map(Vec::len).max().unwrap_or(0)
    }

    pub(super) fn members(&self, leader: StatementId) -> impl Iterator<Item = StatementId> {
        [leader].into_iter().chain(self.0.get(&leader).into_iter().flatten().copied())
    }

    fn is_follower(&self, statement: StatementId) -> bool {
        self.0.values().flatten().contains(&statement)
    }

    /// The schedule as the script sees it.
    pub fn hide(&self, schedule: &Schedule) -> Schedule {
        let mut hidden = schedule.clone();
        hidden.pieces.retain(|piece| !self.is_follower(piece.statement));
        hidden.normalize();
        hidden
    }

    /// The schedule of all the statements.
    pub fn expand(&self, schedule: &Schedule) -> Schedule {
        let stride = self.largest();
        let mut expanded = Schedule::default();
        for piece in &schedule.pieces {
            for (rank, statement) in self.members(piece.statement).enumerate() {
                let mut position = piece.position.iter().map(|index| index * stride).collect_vec();
                position[piece.depth() - usize::from(piece.lanes().is_some())] += rank;
                let mut member = Piece { statement, position, ..piece.clone() };
                // Packing numbers the accesses of the first statement.
                member.dimensions.iter_mut().filter(|_| rank > 0).for_each(|it| it.packed.clear());
                expanded.pieces.push(member);
            }
        }
        expanded.normalize();
        expanded
    }

    /// Makes one statement of each block. `schedule` is the one that the script sees.
    pub fn merge(&self, scop: &mut Scop, schedule: &mut Schedule) {
        for (leader, followers) in &self.0 {
            let followers = followers.iter().map(|&id| scop[id].clone()).collect_vec();
            let leader = &mut scop.statements[leader.0];
            let texts = followers.iter().map(|it| text::rename(&it.text, &it.iterators, &leader.iterators));
            leader.text = format!("{{{}{}}}", leader.text, texts.format(""));
            leader.accesses.extend(followers.into_iter().flat_map(|follower| follower.accesses));
        }
        let kept = scop.statement_ids().filter(|&id| !self.is_follower(id)).collect_vec();
        scop.statements = kept.iter().map(|&id| scop[id].clone()).collect();
        scop.original = self.hide(&scop.original);
        for piece in scop.original.pieces.iter_mut().chain(&mut schedule.pieces) {
            piece.statement = StatementId(kept.partition_point(|&id| id < piece.statement));
        }
    }
}
