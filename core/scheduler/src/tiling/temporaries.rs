//! Keeps temporaries small. One whose ends get loops of their own needs a cell for each iteration of those loops, and
//! in a nest over all pairs of some points that is far more than the program has.

use itertools::Itertools;
use kiln_scop::Result;

use super::profile::Profile;
use super::subtree::{Edge, Subtree};
use super::tiler::{Tiler, Visit};

/// So many iterations may have a copy each of as much as one of the program's arrays holds.
const STRIP: i64 = 16;
/// The tiles of a loop that would otherwise make a temporary too large.
const TILE: i64 = 256;
/// The terms of a total that one strip holds, at least. They repay a fork, and stay in the cache.
const STRIP_TERMS: f64 = 32_768.0;
/// The same for one thread.
const ROW_TERMS: i64 = 1024;
const REASON: &str = "temporaries stay as small as a tile";

impl Tiler<'_> {
    /// Tiles a nest whose `clusters` cannot have loops of their own as it stands. Tells whether it is one.
    pub(super) fn confine_temporaries(
        &mut self,
        nest: &Subtree,
        clusters: &[Vec<usize>],
        visit: Visit<Self>,
    ) -> Result<bool> {
        let mut oversized = Vec::new();
        for edge in between(nest, clusters) {
            let long = self.too_long(nest, edge, &self.profile(&nest.pieces[edge.source], nest.outer)?);
            oversized.extend((!long.is_empty()).then_some((edge, long)));
        }
        if oversized.is_empty() {
            return Ok(false);
        }
        let (at, groups) = (nest.position(0), nest.components_tied_by(oversized.iter().map(|it| it.0)));
        let long = oversized.into_iter().flat_map(|it| it.1).sorted().dedup().collect_vec();
        if groups.len() > 1 {
            self.distribute(nest, &groups)?;
            self.each_sibling(&at, groups.len(), visit)?;
        } else if long.iter().all(|&index| index < nest.band()) {
            let (points, order) = self.insert_tiles(nest, &long, &vec![TILE; nest.band()], REASON)?;
            self.permute(&at, &order, "tile loops go outside")?;
            visit(self, &points)?;
        } else {
            self.each_child(&at, visit)?;
        }
        Ok(true)
    }

    /// Runs a loop a strip at a time, if only a temporary ties its heaviest piece to those that need its order. Within a
    /// strip, that piece can then have threads and vectors. Tells whether it has done so.
    pub(super) fn run_in_strips(
        &mut self,
        nest: &Subtree,
        heaviest: usize,
        visit: Visit<Self>,
    ) -> Result<bool> {
        let components = nest.components();
        let is_free = |part: &Vec<usize>| part.contains(&heaviest) && nest.only(part).is_parallel(0);
        let Some(free) = components.iter().position(is_free).filter(|&it| it + 1 < components.len()) else {
            return Ok(false);
        };
        let halves = [&components[..=free], &components[free + 1..]]
            .map(|it| it.concat().into_iter().sorted().collect_vec());
        let profile = self.profile(&nest.pieces[heaviest], nest.outer)?;
        let ties = between(nest, &halves).filter_map(|edge| edge.growth).collect_vec();
        if profile.loops[0].trips() < 2 * STRIP
            || profile.loops[0].tile.is_some()
            || ties.iter().all(|&it| self.region.affords(it, nest.outer))
            || !ties.iter().all(|&it| self.region.affords(it, nest.outer + 1))
        {
            return Ok(false);
        }
        let (points, _) = self.insert_tiles(nest, &[0], &[STRIP], REASON)?;
        self.distribute(&self.nest(&points)?, &halves)?;
        self.each_sibling(&points, halves.len(), visit)?;
        Ok(true)
    }

    /// The same where ordered totals take slow terms: each strip first computes those, and then adds them up.
    pub(super) fn compute_terms_ahead(&mut self, nest: &Subtree, visit: Visit<Self>) -> Result<bool> {
        let is_total = |&piece: &usize| {
            self.region.written(nest.pieces[piece].statement).iter().all(|it| !it.uses_iterators())
        };
        let (totals, others): (Vec<_>, Vec<_>) = (0..nest.pieces.len()).partition(is_total);
        let halves = [others, totals];
        let is_slow =
            |edge: &&Edge| self.region.scop[nest.pieces[edge.source].statement].work.slow_operations > 0;
        let Some(term) = between(nest, &halves).find(is_slow) else { return Ok(false) };
        let profile = self.profile(&nest.pieces[term.source], nest.outer)?;
        let trips = profile.loops[0].trips();
        let wanted = STRIP_TERMS * trips as f64 / profile.instances();
        let strip = (0..32).map(|it| STRIP << it).find(|&it| it as f64 >= wanted).unwrap_or(STRIP);
        if nest.edges.iter().any(|it| halves[1].contains(&it.source) && halves[0].contains(&it.target))
            || !nest.only(&halves[0]).is_parallel(0)
            || profile.loops[0].tile.is_some()
            || trips < 2 * strip
            // Its buffer would be far more than a tile, and an inner loop has strips enough.
            || wanted < 1.0 && profile.loops.len() > 2
        {
            return Ok(false);
        }
        let (points, _) =
            self.insert_tiles(nest, &[0], &[strip], "a total keeps its order, and its terms need not")?;
        self.distribute(&self.nest(&points)?, &halves)?;
        self.each_sibling(&points, 1, visit)?;
        Ok(true)
    }

    /// Where totals can take quick terms at once, they do so after each row or strip, while that is in the cache.
    pub(super) fn add_terms_behind(&mut self, nest: &Subtree) -> Result<bool> {
        let profiles = self.profiles(nest)?;
        let others = profiles.iter().positions(|it| !it.is_lone_total).collect_vec();
        if !nest.is_perfect()
            || others.is_empty()
            || others.len() == profiles.len()
            || !nest.only(&others).is_parallel(0)
        {
            return Ok(false);
        }
        if nest.loops() > 1 {
            self.each_child(&nest.position(0), Tiler::tile_for_threads)?;
        } else if nest.outer == 0 {
            let (points, _) =
                self.insert_tiles(nest, &[0], &[ROW_TERMS], "a total follows its terms strip by strip")?;
            self.tile_for_one_thread(&points)?;
        } else {
            self.tile_for_one_thread(&nest.position(0))?;
        }
        Ok(true)
    }

    /// The loops that need tiles before the ends of `edge` may part. `profile` is that of its source.
    fn too_long(&self, nest: &Subtree, edge: &Edge, profile: &Profile) -> Vec<usize> {
        let Some(growth) = edge.growth else { return Vec::new() };
        let dimensions = &nest.pieces[edge.source].dimensions[nest.outer..];
        let copied =
            |index: usize| (0..growth.loops).filter(move |&it| dimensions[index].expr.uses_iterator(it));
        let trips = |index: usize| profile.loops[index].trips();
        let loops =
            (0..edge.signs.len()).filter(|&index| copied(index).next().is_some() && trips(index) > STRIP);
        let iterators = loops.clone().flat_map(copied).sorted().dedup().collect_vec();
        if self.region.has_array_along(growth.writer, &iterators) {
            return Vec::new();
        }
        let is_long = |&index: &usize| {
            let own = &profile.loops[index];
            own.tile.is_none() && (!own.extent.known || own.trips() > TILE)
        };
        loops.filter(is_long).collect()
    }
}

/// The edges that lead from one set of pieces to another.
fn between<'a>(nest: &'a Subtree, sets: &[Vec<usize>]) -> impl Iterator<Item = &'a Edge> {
    let is_within =
        move |edge: &Edge| sets.iter().any(|it| it.contains(&edge.source) && it.contains(&edge.target));
    nest.edges.iter().filter(move |edge| edge.growth.is_some() && !is_within(edge))
}
