//! The second look at a function, for the loops that no affine region has done justice. Each gets a region of its own,
//! from the outside in. Those that it holds stay, for scripts and for when its test fails.

use std::rc::Rc;
use std::sync::Arc;

use itertools::Itertools;
use kiln_nest::{Obstacle, Reach};
use kiln_scop::{Found, Region, with_budget};

use super::{RegionFinder, strides};
use crate::ir::*;
use crate::raise::dataflow::trades;
use crate::raise::flow::Flow;
use crate::raise::raised::{Raised, Rank};
use crate::raise::translate::in_source;
use crate::raise::{limits, prepare, tiling, twins};

/// A loop with more affine regions in it is mostly a program's main loop, whose parts do as well alone.
const MOST_HELD: usize = 2;
/// The same for one that swaps pointers, and may get tiles in time.
const MOST_HELD_BY_SWAPS: usize = 6;

/// Whether it is an affine region that a second look would not improve on.
fn is_settled(region: &Region, raised: &Raised) -> bool {
    !(region.may_skip_most
        || region.has_costly_total
        || raised.memory.has_split_scratch
        || raised.memory.arrays.iter().any(|it| it.is_miscut)
        || raised.is_irregular())
}

impl RegionFinder<'_> {
    pub(super) fn take_irregular(&mut self) {
        self.flow = Rc::new(Flow::of(self.analyses, self.survey.copy, Reach::Irregular));
        self.look_into(None);
        (0..self.survey.regions.len()).for_each(|number| self.offer_again(number));
    }

    fn look_into(&mut self, parent: Option<Loop>) {
        for loop_ in self.children.get(&parent).cloned().unwrap_or_default() {
            let settled = self.survey.regions.iter().filter(|it| is_settled(&it.0, &it.1));
            if settled.clone().any(|it| it.1.blocks.contains(&loop_.header())) {
                continue;
            }
            let held = settled.filter(|it| self.flow.blocks(loop_).contains(&it.1.blocks[0])).count();
            let is_candidate = match self.is_nest(&loop_) {
                true => held <= if trades(loop_).is_some() { MOST_HELD_BY_SWAPS } else { MOST_HELD },
                false => {
                    self.options.threads
                        && prepare::is_heavy(self.flow.blocks(loop_))
                        && !self.is_taken(loop_)
                }
            };
            let asks_for_chunks =
                || self.flow.blocks(loop_).iter().flat_map(|it| it.body()).any(|it| it.calls("__kmpc_"));
            let is_taken = is_candidate && !asks_for_chunks() && !self.is_remnant(loop_) && self.offer(loop_);
            if !is_taken || self.children.get(&Some(loop_)).is_some_and(|it| it.len() > 1) {
                self.look_into(Some(loop_));
            }
        }
    }

    fn is_taken(&self, loop_: Loop) -> bool {
        self.survey.regions.iter().any(|it| it.1.blocks.contains(&loop_.header()))
    }

    /// Says whether the loop has got a region.
    fn offer(&mut self, loop_: Loop) -> bool {
        match kiln_scop::model(self, &[loop_]).and_then(|found| self.approve(found)) {
            Ok((region, raised)) => {
                self.survey.misses.retain(|it| !raised.blocks.contains(&it.nest.header()));
                let rank = if self.is_nest(&loop_) { Rank::Irregular } else { Rank::SingleLoop };
                self.survey.regions.push((Arc::new(region), Raised { rank, ..raised }));
                true
            }
            Err(obstacle) => {
                if let Some(miss) = self.survey.misses.iter_mut().find(|it| it.nest == loop_) {
                    miss.reason = obstacle.seen_from(in_source(miss.location).as_ref());
                }
                false
            }
        }
    }

    /// The same loops for their usual strides and lower bounds, or with an array whole that has had two names.
    fn offer_again(&mut self, number: usize) {
        let Raised { blocks, parameters, memory, objection, exemption, preheader, .. } =
            &mut self.survey.regions[number].1;
        self.units = strides::of_windows(self.analyses, blocks);
        // Fortran's own strides, which are wider than its integers, are seen to as its descriptors are.
        let is_fortran = parameters.is_fortran;
        self.units.retain(|&it| {
            parameters.invariant(it).is_some() && !(is_fortran && it.ty().integer_bits() == Some(64))
        });
        self.units.extend(&memory.telling_bounds);
        self.joins_twins = twins::splits_an_array(memory, *preheader);
        if self.units.is_empty() && !self.joins_twins || objection.is_some() || exemption.is_some() {
            return;
        }
        let loops = blocks.iter().filter_map(|&it| self.analyses.loop_headed_by(it));
        let span =
            loops.filter(|it| it.parent().is_none_or(|it| !blocks.contains(&it.header()))).collect_vec();
        if let Ok((region, raised)) = kiln_scop::model(self, &span).and_then(|found| self.approve(found)) {
            self.survey.regions.push((Arc::new(region), Raised { rank: Rank::Again, ..raised }));
            if self.joins_twins {
                self.survey.regions[number].1.exemption =
                    Some("two of its arrays are one, as another region has them");
            }
        }
    }

    fn approve(&self, Found { region, ties, .. }: Found<Self>) -> Result<(Region, Raised), Obstacle> {
        let depths: Option<Vec<usize>> = ties.parameters.tiles.iter().map(|it| it.depth).collect();
        let can_be_undone = |depths: Vec<usize>| {
            let is_permutable =
                || with_budget(limits::ISL_OPERATIONS, || tiling::is_permutable(&region.scop, &depths));
            depths.is_empty()
                || depths.iter().all_unique() && ties.clock.places.is_empty() && is_permutable() == Ok(true)
        };
        let reason = if !depths.is_some_and(can_be_undone) {
            "its results depend on the size of its tiles, which is known only at run time"
        } else if self.survey.regions.iter().any(|it| it.1.looks_into(&ties)) {
            "later loops count on where it has stopped"
        } else {
            return Ok((region, ties));
        };
        Err(Obstacle { culprit: None, reason: reason.to_owned() })
    }
}
