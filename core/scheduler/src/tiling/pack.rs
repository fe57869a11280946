//! The steps that have operands of a product read from copies in loop order.

use itertools::Itertools;
use kiln_clay::Step;
use kiln_scop::{ArrayId, Result, Site};

use super::microkernel::Microkernel;
use super::profile::{AccessPattern, Profile};
use super::subtree::Subtree;
use super::tiler::Tiler;

impl Tiler<'_> {
    /// `at` is the microkernel's vector loop.
    pub(super) fn pack(&mut self, nest: &Subtree, microkernel: &Microkernel, at: &[usize]) -> Result<()> {
        let (scop, profiles) = (self.region.scop, self.profiles(nest)?);
        let chosen = |packs: fn(&Microkernel, &Profile, &AccessPattern) -> bool| {
            let accesses =
                profiles.iter().flat_map(|profile| profile.accesses.iter().map(move |it| (profile, it)));
            accesses.filter(|it| packs(microkernel, it.0, it.1)).map(|it| it.1.site).collect_vec()
        };
        let statements = nest.pieces.iter().map(|piece| piece.statement).sorted().dedup();
        let reads =
            statements.flat_map(|id| self.region.scop.sites(id)).filter(|site| !site.of(scop).is_write());
        let reads = reads.collect_vec();
        let around = &at[..at.len() - 1];
        let is_own_tile = self.schedule.under(around).count() == nest.pieces.len()
            && self
                .schedule
                .under(around)
                .all(|piece| piece.dimensions[..around.len()].iter().any(|it| !it.expr.is_affine()));
        let scalars = if is_own_tile { chosen(Microkernel::packs_scalars) } else { Vec::new() };
        let levels = [
            (chosen(Microkernel::packs_vectors), at, "whole vectors, one after the other"),
            (scalars, around, "ready for all the vectors, in one piece"),
        ];
        for (sites, at, reason) in levels {
            for array in sites.iter().map(|site| site.of(scop).array).unique() {
                for read in numbers(&reads, &sites, |site| site.of(scop).array, array) {
                    self.push(Step::Pack { at: at.to_vec(), array: scop[array].name.clone(), read }, reason)?;
                }
            }
        }
        Ok(())
    }
}

/// How a directive names the chosen reads of an array: by number, unless it means them all.
fn numbers(
    reads: &[Site],
    chosen: &[Site],
    array_of: impl Fn(&Site) -> ArrayId,
    array: ArrayId,
) -> Vec<Option<usize>> {
    let is_chosen = reads.iter().filter(|site| array_of(site) == array).map(|site| chosen.contains(site));
    let is_chosen = is_chosen.collect_vec();
    match is_chosen.contains(&false) {
        true => is_chosen.iter().positions(|&it| it).map(|index| Some(index + 1)).collect(),
        false => vec![None],
    }
}
