//! The cost function: the time that a whole schedule takes at given sizes, the original loops' too. `docs/cost.md`
//! says what it knows, and how its prices are fitted.

mod body;
mod demand;
mod fitted;
mod geometry;
mod inspection;
mod placed;
mod resource;
mod total;
mod trace;
mod traffic;

use body::{Body, Setting};
pub use demand::Demand;
use demand::Team;
use geometry::Extents;
use itertools::Itertools;
use kiln_scop::{Dependences, Mark, Result, Schedule, Scop};
use kiln_target::{Machine, thresholds};
use placed::Placed;
pub use resource::{Resource, Table, Unit};
use traffic::{Footprints, Traffic};

/// What the prices take a cycle to be.
pub const CYCLES_PER_SECOND: f64 = 3e9;

/// Who writes the loops that LLVM gets.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Writer {
    Source,
    Kiln,
}

pub struct Estimator<'a> {
    scop: &'a Scop,
    machine: Machine,
    writer: Writer,
    pieces: Vec<Placed<'a>>,
    bodies: Vec<Body>,
    traffic: Traffic,
}

impl<'a> Estimator<'a> {
    /// `schedule` may have just some of the region's pieces.
    pub fn new(
        scop: &'a Scop,
        dependences: &Dependences,
        schedule: &'a Schedule,
        machine: Machine,
        writer: Writer,
    ) -> Result<Self> {
        let pieces = Placed::all(scop, dependences, schedule)?;
        let bodies = Body::all(Setting { scop, machine: &machine, pieces: &pieces, writer });
        Ok(Estimator { scop, machine, writer, traffic: Traffic::of(scop, &pieces), pieces, bodies })
    }

    /// About how many instructions the loops are compiled to.
    pub fn code_size(&self) -> f64 {
        const PER_LOOP: f64 = 12.0;
        self.bodies.iter().map(|it| it.size() + PER_LOOP * it.depth as f64).sum()
    }

    /// How much work [`Estimator::demand`] is.
    pub fn effort(&self) -> usize {
        self.traffic.effort()
    }

    /// `sizes` has a value for each parameter.
    pub fn demand(&self, sizes: &[i64]) -> Demand {
        let measure = |(number, it): (usize, &Placed)| {
            if it.shape == number { it.geometry.measure(sizes) } else { Extents::default() }
        };
        let shapes = self.pieces.iter().enumerate().map(measure).collect_vec();
        let extents = self.pieces.iter().map(|it| &shapes[it.shape]).collect_vec();
        let footprints = self.traffic.at(&extents);
        let parallel = |piece: usize| {
            let piece = self.pieces[piece].piece;
            piece
                .dimensions
                .iter()
                .position(|it| it.mark == Mark::Parallel)
                .map(|level| &piece.position[..=level])
        };
        let loops = (0..self.pieces.len()).filter_map(parallel).dedup().collect_vec();

        let mut bodies = Vec::new();
        for body in self.bodies.iter().filter(|it| extents[it.pieces[0]].instances > 0.0) {
            let first = body.pieces[0];
            let mut counts = body.demand(&self.pieces[first], extents[first], self.writer == Writer::Source);
            for &piece in &body.pieces {
                footprints.add(
                    &mut counts,
                    &self.machine,
                    piece,
                    &self.pieces[piece],
                    extents[piece],
                    body.depth,
                );
            }
            counts[Resource::Page] *= f64::from(self.writer == Writer::Kiln);
            bodies.push((counts, loops.iter().position(|&it| Some(it) == parallel(first))));
        }
        if self.writer == Writer::Kiln {
            let mut counts = Table::ZERO;
            counts[Resource::Test] = 1.0;
            counts[Resource::Allocation] = footprints.needs_heap().into();
            inspection::add(&mut counts, self.scop, &self.pieces, &extents);
            bodies.push((counts, None));
        }
        let mut teams = loops.iter().map(|at| self.team(at, &extents, &footprints)).collect_vec();
        for body in self.bodies.iter().filter(|it| parallel(it.pieces[0]).is_none()) {
            if let Some((attempts, team)) = body.attempts.as_ref().zip(teams.first_mut()) {
                team.overhead[Resource::Migration] +=
                    attempts.handover(extents[body.pieces[0]].instances, &self.machine);
            }
        }
        Demand {
            bodies,
            teams,
            instances: extents.iter().map(|it| it.instances).sum(),
            bytes: if self.pieces.is_empty() { 0.0 } else { footprints.bytes(0, 0) },
        }
    }

    /// Cuts the parallel loop at `at` into tasks, as generated code does.
    fn team(&self, at: &[usize], extents: &[&Extents], footprints: &Footprints) -> Team {
        let inside = (0..self.pieces.len()).filter(|&it| self.pieces[it].piece.position.starts_with(at));
        let operations = |piece: usize| {
            let Placed { statement, .. } = &self.pieces[piece];
            let lanes = self.pieces[piece]
                .lanes()
                .map_or(1, |it| it.1.block.min(self.machine.lanes(statement.work.widest_bytes)));
            extents[piece].instances * statement.operations() as f64 / lanes as f64
        };
        let heaviest = inside.clone().max_by(|&left, &right| operations(left).total_cmp(&operations(right)));
        let heaviest = heaviest.expect("a loop holds a piece");
        let (dimensions, runs, level) =
            (&self.pieces[heaviest].piece.dimensions, &extents[heaviest].runs, at.len() - 1);
        let count = dimensions[level..].iter().take_while(|it| it.mark == Mark::Parallel).count();
        let mut forks = runs[level].max(1.0);
        let mut iterations = (runs[level + count] / forks).max(1.0);
        // A wavefront has as many steps as both of its loops together.
        if level > 0 && dimensions[level - 1].expr.floors().len() > 1 {
            let steps = forks / runs[level - 1].max(1.0);
            let longer = (steps + iterations - 1.0) / steps;
            (forks, iterations) = (forks * longer, iterations / longer);
        }
        let each = inside.map(operations).sum::<f64>() / forks / iterations;
        let grain = |operations: i64| (operations as f64 / each.max(1.0)).floor() + 1.0;
        let stays_alone = iterations <= grain(thresholds::FORK_OPERATIONS);
        let tasks = if stays_alone { 1.0 } else { iterations / grain(thresholds::TASK_OPERATIONS) };
        let mut overhead = Table::ZERO;
        overhead[Resource::Fork] = forks;
        overhead[Resource::Dispatch] =
            forks * f64::from(each * iterations > thresholds::DEALT_OPERATIONS as f64);
        overhead[Resource::Task] = overhead[Resource::Dispatch]
            * tasks.min(16.0 + each * iterations / thresholds::LONG_TASK_OPERATIONS as f64);
        let cached = footprints.bytes(heaviest, level).min(self.machine.l2_bytes as f64);
        overhead[Resource::Migration] = forks * cached / Machine::LINE_BYTES as f64;
        Team { tasks, overhead }
    }
}
