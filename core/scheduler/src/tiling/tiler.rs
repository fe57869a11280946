//! A schedule that is being tiled and vectorized, and the steps that have led to it.

use std::cell::RefCell;
use std::rc::Rc;

use itertools::Itertools;
use kiln_clay::{Position, Step};
use kiln_math::{Constraint, Expr};
use kiln_scop::{DependenceKind, Dimension, Mark, Piece, Result, Schedule, StatementId, Undecided};
use kiln_target::Machine;
use rustc_hash::FxHashMap;

use super::microkernel::Microkernel;
use super::plan;
use super::profile::{self, Extent, Profile, Stride};
use super::subtree::Subtree;
use crate::region::Analysis;

/// What is done with the loop at a position.
pub type Visit<T> = fn(&mut T, &[usize]) -> Result<()>;
/// For each iterator of a statement, under some conditions.
type Extents = FxHashMap<(StatementId, Vec<Constraint>), Vec<Extent>>;

#[derive(Clone)]
pub struct Tiler<'a> {
    pub region: &'a Analysis<'a>,
    pub machine: Machine,
    /// Those of the largest array, where its size is known only at run time.
    pub cells: f64,
    extents: Rc<RefCell<Extents>>,
    pub schedule: Schedule,
    pub steps: Vec<(Step, String)>,
}

pub fn has_marks(dimensions: &[Dimension]) -> bool {
    dimensions.iter().any(|it| it.mark != Mark::Sequential)
}

impl<'a> Tiler<'a> {
    pub fn new(region: &'a Analysis<'a>, machine: Machine, schedule: &Schedule) -> Tiler<'a> {
        Tiler {
            region,
            machine,
            cells: profile::LARGE_CELLS,
            extents: Rc::default(),
            schedule: schedule.clone(),
            steps: Vec::new(),
        }
    }

    pub fn for_cells(self, cells: f64) -> Tiler<'a> {
        Tiler { cells, ..self }
    }

    pub fn push(&mut self, step: Step, reason: impl Into<String>) -> Result<()> {
        step.apply(self.region.scop, &mut self.schedule)
            .map_err(|error| Undecided::Failed(error.to_string()))?;
        self.steps.push((step, reason.into()));
        Ok(())
    }

    pub fn nest(&self, at: &[usize]) -> Result<Subtree> {
        Subtree::at(self.region, &self.schedule, at)
    }

    pub fn profile(&self, piece: &Piece, outer: usize) -> Result<Profile> {
        // A cut at the edge of a tile may leave just a few iterations.
        let cuts = piece.conditions.iter().filter(|it| !it.expr.is_affine()).cloned().collect_vec();
        let mut extents = self.extents(piece.statement, cuts)?;
        // Of the guesses for one loop, the smallest comes from the statement that tells the most.
        let original = &self.region.scop.original;
        for (own, other) in original.pieces_of(piece.statement).take(1).cartesian_product(&original.pieces) {
            let guesses =
                self.extents(other.statement, Vec::new())?.into_iter().take(own.shared_loops(other));
            for (extent, guess) in extents.iter_mut().zip(guesses).filter(|it| !it.0.known && !it.1.known) {
                extent.trips = extent.trips.min(guess.trips);
            }
        }
        Profile::of(self.region, piece, outer, &extents)
    }

    fn extents(&self, statement: StatementId, cuts: Vec<Constraint>) -> Result<Vec<Extent>> {
        let (key, mut known) = ((statement, cuts), self.extents.borrow_mut());
        if !known.contains_key(&key) {
            known.insert(key.clone(), profile::extents(self.region, key.0, &key.1, self.cells)?);
        }
        Ok(known[&key].clone())
    }

    pub fn profiles(&self, nest: &Subtree) -> Result<Vec<Profile>> {
        let mut profiles: Vec<Profile> =
            nest.pieces.iter().map(|it| self.profile(it, nest.outer)).try_collect()?;
        for edge in nest.edges.iter().filter(|edge| edge.kind == DependenceKind::Flow) {
            profiles[edge.target].accesses[edge.target_access].may_be_copied = false;
        }
        let (scop, mut families) = (self.region.scop, FxHashMap::default());
        for access in profiles.iter_mut().flat_map(|profile| &mut profile.accesses) {
            let (count, moving) = (families.len(), access.cell.iter().map(Expr::variable_part).collect_vec());
            access.family = *families.entry((access.array, moving)).or_insert(count);
            // A scalar that stays within the nest needs no more copies than there are lanes.
            let uses = |id: StatementId| scop[id].accesses.iter().any(|it| it.array == access.array);
            let mut users = scop.statement_ids().filter(|&id| uses(id));
            if scop[access.array].extents.is_empty()
                && users.all(|id| nest.pieces.iter().any(|it| it.statement == id))
            {
                let pieces = nest.pieces.iter().filter(|piece| uses(piece.statement));
                access.is_register = pieces.map(|it| &it.position[..it.depth()]).all_equal()
                    && !access.strides.contains(&Stride::Zero);
                access.set_strides(Stride::Unit);
            }
        }
        Ok(profiles)
    }

    pub fn plan(&self, nest: &Subtree, held: usize) -> Result<Microkernel> {
        Ok(plan::plan(&self.machine, nest, &self.profiles(nest)?, held))
    }

    /// Whether the steps only vectorize innermost loops, as LLVM would, while others that are as deep stay scalar.
    pub fn gains_little(&self, at: &[usize]) -> bool {
        let is_innermost = |at: &[usize]| self.schedule.under(at).all(|piece| piece.depth() == at.len() + 1);
        let deepest =
            self.schedule.under(at).max_set_by_key(|piece| self.region.scop[piece.statement].depth());
        self.steps.iter().all(|(step, _)| matches!(step, Step::Vectorize { at, .. } if is_innermost(at)))
            && deepest.iter().any(|piece| !has_marks(&piece.dimensions))
    }

    /// Whether the arrays are taken to fit the cache, so that neither tiles nor copies pay.
    pub fn is_in_cache(&self) -> bool {
        self.cells <= profile::SMALL_CELLS
    }

    /// Whether deeper nests take the region's time.
    pub fn is_minor(&self, nest: &Subtree) -> bool {
        let statements = &self.region.scop.statements;
        let deepest = statements.iter().map(|it| it.depth()).max().unwrap_or(0);
        nest.pieces.iter().all(|piece| self.region.scop[piece.statement].depth() < deepest)
    }

    /// Whether the loop must stay as it is: a script has already divided it, or marked it or a loop inside.
    pub fn is_settled(&self, at: &[usize]) -> bool {
        self.schedule.under(at).any(|piece| {
            let inside = &piece.dimensions[at.len() - 1..];
            has_marks(inside) || inside.iter().any(|it| !it.expr.is_affine())
        })
    }

    /// Such loops are too short to repay threads, or the code of tiles and vectors.
    pub fn is_border(&self, at: &[usize]) -> bool {
        self.schedule.under(at).all(|it| self.region.borders.contains(&it.statement))
    }

    /// Whether this loop or one around it is parallel.
    pub fn is_threaded(&self, at: &[usize]) -> bool {
        let mut around = self.schedule.under(at).take(1).flat_map(|piece| &piece.dimensions[..at.len()]);
        around.any(|it| it.mark == Mark::Parallel)
    }

    pub fn each_child(&mut self, at: &[usize], visit: Visit<Self>) -> Result<()> {
        self.each_sibling(&[at, &[0]].concat(), self.schedule.child_count(at), visit)
    }

    /// Visits the loops among `count` siblings from `first` on. A visit may turn one into several.
    pub fn each_sibling(&mut self, first: &[usize], count: usize, visit: Visit<Self>) -> Result<()> {
        let (mut at, level) = (first.to_vec(), first.len() - 1);
        for _ in 0..count {
            let before = self.schedule.child_count(&at[..level]);
            if self.schedule.is_loop(&at) {
                visit(self, &at)?;
            }
            at[level] += 1 + self.schedule.child_count(&at[..level]) - before;
        }
        Ok(())
    }

    /// Puts the perfectly nested loops from `at` inwards into this order.
    pub fn permute(&mut self, at: &[usize], order: &[usize], reason: &str) -> Result<()> {
        let mut current = (0..order.len()).collect_vec();
        for (place, wanted) in order.iter().enumerate().rev() {
            let Some(found) = current[..place].iter().position(|index| index == wanted) else { continue };
            current.swap(found, place);
            let inner = [at, &vec![0; place]].concat();
            let step = Step::Interchange { depth: at.len() + found, other_depth: inner.len(), at: inner };
            self.push(step, reason)?;
        }
        Ok(())
    }

    /// Marks this many perfectly nested loops.
    pub fn parallelize(&mut self, at: &[usize], count: usize) -> Result<()> {
        for inside in 0..count {
            let reason =
                if inside == 0 { "no iteration needs another" } else { "more tasks for the threads" };
            self.push(Step::Parallelize { at: [at, &vec![0; inside]].concat() }, reason)?;
        }
        Ok(())
    }

    /// Tiles these loops. Gives where the point loops will start once the tile loops are outermost, and the
    /// order of loops that puts them there.
    pub fn insert_tiles(
        &mut self,
        nest: &Subtree,
        tiled: &[usize],
        sizes: &[i64],
        reason: &str,
    ) -> Result<(Position, Vec<usize>)> {
        let first = tiled.iter().copied().min().unwrap_or(0);
        let depths = tiled.iter().map(|&index| nest.depth(index)).collect();
        let sizes = tiled.iter().map(|&index| sizes[index]).collect();
        self.push(Step::Tile { at: nest.position(first), depths, sizes }, reason)?;
        let points = [nest.position(0), vec![0; tiled.len()]].concat();
        Ok((points, (first..first + tiled.len()).chain(0..first).collect()))
    }
}
