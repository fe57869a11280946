//! Gives the outer loops tiles for the caches, and threads.

use itertools::Itertools;
use kiln_clay::Step;
use kiln_scop::Result;
use kiln_target::{costs, thresholds};

use super::microkernel::Microkernel;
use super::profile::Profile;
use super::sizes::{Kept, Reuse, Sizes};
use super::subtree::{Edge, Subtree};
use super::tiler::{Tiler, has_marks};

/// Iterations of parallel loops that keep threads evenly loaded.
const ITERATIONS: i64 = 256;
/// The tiles of a loop that bounds a reduction. What lies in the tile on the diagonal runs slowly.
const DIAGONAL: i64 = 32;
const SOLVE: i64 = 8;
/// The tiles of a wavefront that reuses nothing: rows, and cells of each.
const FRONT: [i64; 2] = [64, 256];

/// The piece that takes the most time, or all of them where they will form one microkernel.
struct Heaviest {
    piece: usize,
    nest: Subtree,
    profile: Profile,
    microkernel: Microkernel,
    /// The loops that bound a reduction, where a cycle ties the piece to others.
    diagonals: Vec<usize>,
}

/// Where sizes are only guessed, the conditions of the versions decide.
fn is_small(profile: &Profile) -> bool {
    let is_known = profile.loops.iter().all(|it| it.extent.known) && !profile.work.is_compound;
    let weight = 1 + profile.work.calls * costs::SLOW_OPERATION;
    is_known && profile.instances() * (weight as f64) < thresholds::THREADED_INSTANCES
}

impl Heaviest {
    /// Whether it runs in vectors through one row after the other. Tiles would only break those streams.
    fn streams_rows(&self) -> bool {
        let Heaviest { profile, microkernel, .. } = self;
        microkernel.has_inner_lanes()
            && profile.loops.len() == 2
            && Reuse::of(profile, microkernel) == Reuse::None
    }
}

impl Tiler<'_> {
    pub(super) fn tile_for_threads(&mut self, at: &[usize]) -> Result<()> {
        if self.is_threaded(at) || self.is_border(at) {
            return self.tile_for_one_thread(at);
        }
        let nest = self.nest(at)?;
        if self.is_settled(at) {
            let is_unmarked =
                self.schedule.under(at).all(|piece| !has_marks(&piece.dimensions[nest.outer..]));
            if is_unmarked && nest.is_parallel(0) {
                self.parallelize(at, 1)?;
            }
            return self.each_child(at, Tiler::tile_for_threads);
        }
        let heaviest = self.heaviest(&nest)?;
        if self.is_single_loop(&heaviest.profile) || is_small(&heaviest.profile) {
            return self.tile_for_one_thread(at);
        }
        let nests = self.split_at_pivot(&nest, 0, true)?;
        if nests > 1 {
            return self.each_sibling(at, nests, Tiler::tile_for_threads);
        }
        let is_long = |index: usize| heaviest.profile.loops[index].trips() > 1;
        let parallel =
            (0..nest.band()).filter(|&index| nest.is_parallel(index) && is_long(index)).collect_vec();
        let is_histogram = heaviest.profile.work.histogram.is_some();
        if is_histogram
            && is_long(0)
            && !parallel.contains(&0)
            && self.only_gathers_terms(&nest, heaviest.piece)
        {
            self.push(Step::Parallelize { at: at.to_vec() }, "each thread counts in bins of its own")
        } else if !parallel.is_empty() {
            self.share_parallel_loops(&nest, &heaviest, &parallel)
        } else if self.only_gathers_terms(&nest, heaviest.piece)
            && is_long(0)
            && heaviest.microkernel.reductions > 0
        {
            self.share_terms(&nest, &heaviest)
        } else if self.compute_terms_ahead(&nest, Tiler::tile_for_threads)?
            || self.run_in_strips(&nest, heaviest.piece, Tiler::tile_for_threads)?
            || self.add_terms_behind(&nest)?
        {
            Ok(())
        } else if (0..nest.band()).filter(|&index| is_long(index)).count() > 1 && !heaviest.streams_rows() {
            self.wavefront(&nest, &heaviest)
        } else if nest.is_perfect() && !self.is_parallel_inside(at, &nest)? {
            self.tile_for_one_thread(at)
        } else if self.block_solve(&nest, &heaviest)? {
            self.tile_for_one_thread(&[at, &[0]].concat())
        } else {
            self.each_child(at, Tiler::tile_for_threads)
        }
    }

    /// A single loop is not worth threads if it runs many times over, or if deeper nests take the time.
    fn is_single_loop(&self, profile: &Profile) -> bool {
        let is_among_nests = self.region.scop.statements.iter().any(|it| it.depth() > 1);
        profile.loops.len() == 1 && !profile.work.is_compound && is_among_nests
    }

    pub(super) fn mark_outer_parallel_loops(&mut self, at: &[usize]) -> Result<()> {
        if self.is_threaded(at) {
            return Ok(());
        }
        let nest = self.nest(at)?;
        let is_free = |index: usize| {
            nest.is_parallel(index) && !has_marks(&nest.pieces[0].dimensions[nest.outer + index..][..1])
        };
        match (0..nest.loops()).take_while(|&index| is_free(index)).count() {
            0 => self.each_child(at, Tiler::mark_outer_parallel_loops),
            count => self.parallelize(at, count),
        }
    }

    /// Leaves the outermost loop as it is, to threads if it is parallel, and works on what is inside it.
    pub(super) fn tile_inside(&mut self, at: &[usize]) -> Result<()> {
        let nest = self.nest(at)?;
        if nest.pieces.iter().all(|it| it.depth() < at.len() + 2) || self.is_border(at) {
            return Ok(());
        }
        if nest.is_parallel(0) {
            self.parallelize(at, 1)?;
        }
        self.each_child(at, Tiler::tile_for_threads)
    }

    /// Marks the outermost parallel loops that hold others, and the next ones too while they may be short.
    pub(super) fn share_outer_loop(&mut self, at: &[usize]) -> Result<()> {
        let nest = self.nest(at)?;
        let profiles = self.profiles(&nest)?;
        let deepest = profiles
            .iter()
            .max_by_key(|it| (it.loops.len(), it.work.is_compound))
            .expect("a loop holds a piece");
        let is_minor = self.is_single_loop(deepest) || is_small(deepest);
        if !nest.is_parallel(0) || is_minor || self.is_border(at) || deepest.loops[0].trips() == 1 {
            return self.each_child(at, Tiler::share_outer_loop);
        }
        let needs_more = |&index: &usize| {
            let inside = deepest.loops[index + 1..].iter().map(|it| it.trips() as f64).product::<f64>();
            let outside = deepest.loops[..index].iter().map(|it| it.trips() as f64).product::<f64>();
            nest.is_parallel(index) && outside < ITERATIONS as f64 && inside >= ITERATIONS as f64
        };
        self.parallelize(at, 1 + (1..nest.loops()).take_while(needs_more).count())
    }

    /// Whether the outermost loop would be parallel, but for reductions that nothing else in it looks at. Threads update
    /// their cells atomically, which only a fixed cell or the inner loops of the heaviest piece repay.
    fn only_gathers_terms(&self, nest: &Subtree, heaviest: usize) -> bool {
        let scop = self.region.scop;
        let statements = nest.pieces.iter().map(|piece| &scop[piece.statement]);
        let is_shared_cheaply = |edge: &Edge| {
            let own = &scop[nest.pieces[edge.target].statement].accesses[edge.target_access];
            let stays = own.subscripts.iter().all(|it| it.as_ref().is_some_and(|it| !it.uses_iterators()));
            let uses = statements.clone().flat_map(|it| &it.accesses).filter(|it| it.array == own.array);
            uses.count() == 2 && (stays || edge.target == heaviest)
        };
        nest.edges.iter().all(|edge| edge.signs[0].always_zero() || edge.commutes && is_shared_cheaply(edge))
    }

    /// Whether one iteration of a perfect nest's outermost loop has work for threads.
    fn is_parallel_inside(&self, at: &[usize], nest: &Subtree) -> Result<bool> {
        let is_free = |index: usize| {
            nest.edges.iter().all(|edge| !edge.signs[0].zero || edge.signs[index].always_zero())
        };
        Ok((1..nest.loops()).any(is_free)
            || nest.loops() > 2 && self.past_pivot(&self.nest(&[at, &[0]].concat())?, 0)?.is_some())
    }

    fn heaviest(&self, nest: &Subtree) -> Result<Heaviest> {
        let weight = |profile: &Profile| {
            profile.instances() * (profile.accesses.len() + profile.work.simple_operations) as f64
        };
        let weights = self.profiles(nest)?.iter().map(weight).collect_vec();
        let index = weights.iter().position_min_by(|left, right| right.total_cmp(left)).unwrap_or(0);
        let clusters = self.clusters(nest)?;
        let cluster =
            clusters.iter().find(|cluster| cluster.contains(&index)).map(|cluster| nest.only(cluster));
        let part =
            cluster.filter(|it| it.is_perfect() && !it.is_staggered()).unwrap_or_else(|| nest.only(&[index]));
        let cycle =
            nest.components().into_iter().find(|it| it.contains(&index) && it.len() > part.pieces.len());
        let diagonals = cycle.iter().flatten().map(|&it| self.diagonals(nest, it)).flatten_ok();
        let diagonals: Vec<usize> = diagonals.map_ok(|diagonal| diagonal.bound).try_collect()?;
        let held = cycle.filter(|_| diagonals.is_empty()).map_or(0, |cycle| nest.only(&cycle).carrier() + 1);
        let microkernel = self.plan(&part, held)?;
        Ok(Heaviest {
            piece: index,
            profile: self.profile(&nest.pieces[index], nest.outer)?,
            microkernel,
            nest: part,
            diagonals,
        })
    }

    /// Loops that the heaviest piece does not share can get tiles later, unless a cycle ties it to others.
    fn sizes<'a>(&self, nest: &Subtree, heaviest: &'a Heaviest) -> Sizes<'a> {
        let tileable = if heaviest.microkernel.held > 0 { nest.band() } else { heaviest.nest.band() };
        let mut sizes = Sizes::new(&self.machine, &heaviest.profile, &heaviest.microkernel, tileable);
        heaviest.diagonals.iter().for_each(|&bound| sizes.fix(bound, DIAGONAL));
        sizes
    }

    fn share_parallel_loops(
        &mut self,
        nest: &Subtree,
        heaviest: &Heaviest,
        parallel: &[usize],
    ) -> Result<()> {
        let Heaviest { profile, microkernel, .. } = heaviest;
        if parallel[0] == 0 && self.keep_together(nest)? {
            // Threads would take the innermost long loop one iteration at a time.
            let inside = profile.loops.iter().skip(2).map(|it| it.trips() as f64).product::<f64>();
            let is_short =
                profile.loops[0].trips() < ITERATIONS && parallel.contains(&1) && inside >= ITERATIONS as f64;
            return self.parallelize(&nest.position(0), 1 + usize::from(is_short));
        }
        let mut sizes = self.sizes(nest, heaviest);
        let is_one_microkernel = heaviest.nest.pieces.len() == nest.pieces.len()
            && nest.is_perfect()
            && self.past_pivot(nest, nest.loops() - 1)?.is_none();
        if is_one_microkernel && profile.loops.len() == 1 {
            self.apply(nest, microkernel)?;
            return self.parallelize(&nest.position(0), 1);
        }
        let leading = microkernel
            .order
            .iter()
            .take_while(|&index| parallel.contains(index) && *index != microkernel.inner());
        let leading = leading.copied().collect_vec();
        if is_one_microkernel && !leading.is_empty() && (0..nest.band()).all(|index| !sizes.is_tiled(index)) {
            self.apply(nest, microkernel)?;
            let iterations = leading.iter().scan(1_i64, |all, &index| {
                Some(std::mem::replace(
                    all,
                    all.saturating_mul(profile.loops[index].trips() / microkernel.block(index)),
                ))
            });
            return self.parallelize(
                &nest.position(0),
                iterations.take_while(|&outside| outside < ITERATIONS).count(),
            );
        }
        if !is_one_microkernel {
            sizes.fit(&self.machine, parallel, Kept::Results);
        }
        sizes.share_out(&self.machine, parallel);
        let (shared, others): (Vec<usize>, Vec<usize>) = (0..nest.band())
            .filter(|&index| sizes.is_tiled(index))
            .partition(|index| parallel.contains(index));
        if shared.is_empty() {
            return self.tile_for_one_thread(&nest.position(0));
        }
        let points = self.tile(nest, heaviest, &[&shared[..], &others].concat(), &sizes.sizes)?;
        self.parallelize(&nest.position(0), shared.len())?;
        self.tile_for_one_thread(&points)
    }

    /// Each thread gathers a partial result.
    fn share_terms(&mut self, nest: &Subtree, heaviest: &Heaviest) -> Result<()> {
        let mut sizes = Sizes::new(&self.machine, &heaviest.profile, &heaviest.microkernel, 0);
        sizes.share_out(&self.machine, &[0]);
        if !sizes.is_tiled(0) {
            return self.tile_for_one_thread(&nest.position(0));
        }
        let (points, _) = self.insert_tiles(nest, &[0], &sizes.sizes, "a task for each thread")?;
        self.push(Step::Parallelize { at: nest.position(0) }, "the terms may come in any order")?;
        self.tile_for_one_thread(&points)
    }

    /// No loop is parallel, but the tiles on one diagonal of the first two are independent.
    fn wavefront(&mut self, nest: &Subtree, heaviest: &Heaviest) -> Result<()> {
        let mut sizes = self.sizes(nest, heaviest);
        let front = (0..nest.band()).filter(|&index| heaviest.profile.loops[index].trips() > 1).take(2);
        for index in front {
            let is_inner = index == heaviest.microkernel.inner();
            if !sizes.is_tiled(index) && (!is_inner || heaviest.profile.loops[index].trips() > FRONT[1]) {
                sizes.limit(index, FRONT[usize::from(is_inner)]);
            }
        }
        let tiled = (0..nest.band()).filter(|&index| sizes.is_tiled(index)).collect_vec();
        if tiled.len() < 2 {
            return self.tile_for_one_thread(&nest.position(0));
        }
        let is_stencil = tiled[..2] == [0, 1]
            && heaviest.diagonals.is_empty()
            && Reuse::of(&heaviest.profile, &heaviest.microkernel) == Reuse::Sweeps;
        let diamond = if is_stencil { self.diamond(nest)? } else { None };
        if let Some(diamond) = &diamond {
            self.skew_for_diamond(diamond, &nest.position(0))?;
            sizes.sizes[1] *= 2;
            sizes.sizes[0] = sizes.sizes[1];
        }
        let points = self.tile(nest, heaviest, &tiled, &sizes.sizes)?;
        if let Some(diamond) = &diamond {
            self.unskew(diamond, &points)?;
        }
        self.tile_for_one_thread(&points)?;
        let (at, depth) = (nest.position(0), nest.depth(0));
        let skew = Step::Skew { at: at.clone(), depth, by_depth: depth + 1, factor: -1 };
        self.push(skew, "a wavefront: no tile on a diagonal needs another")?;
        self.parallelize(&[&at[..], &[0]].concat(), 1)
    }

    /// Runs a triangular solve a few rows at a time. Tells whether the nest is one; if not, nothing has changed.
    fn block_solve(&mut self, nest: &Subtree, heaviest: &Heaviest) -> Result<bool> {
        if heaviest.profile.loops.len() != 2 || heaviest.microkernel.reductions != 1 {
            return Ok(false);
        }
        let before = self.clone();
        let (points, _) = self.insert_tiles(nest, &[0], &[SOLVE], "a few rows at a time")?;
        let has_worked = self.split_at_diagonal(&self.nest(&points)?)?;
        if !has_worked {
            *self = before;
        }
        Ok(has_worked)
    }

    /// Gives where the point loops start.
    fn tile(
        &mut self,
        nest: &Subtree,
        heaviest: &Heaviest,
        tiled: &[usize],
        sizes: &[i64],
    ) -> Result<Vec<usize>> {
        let reason = match Reuse::of(&heaviest.profile, &heaviest.microkernel) {
            Reuse::Product => "operands are reused from the caches",
            Reuse::Sweeps => "a tile stays in L2 from one sweep to the next",
            Reuse::Lines => "whole cache lines are used in both directions",
            Reuse::None => "a task for each thread",
        };
        let (points, order) = self.insert_tiles(nest, tiled, sizes, reason)?;
        self.permute(&nest.position(0), &order, "tile loops go outside")?;
        Ok(points)
    }
}
