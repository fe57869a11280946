//! From what the pointer did to the nearest steps that do it, and what would come of them.

mod drag;
mod selection;
mod threads;
mod tree;

use anyhow::{Context, Result, ensure};
use itertools::Itertools;
use kiln_clay::{Directive, Position, Recorder, Step};
use kiln_math::Atom;
use kiln_scop::legality::{self, Fault};
use kiln_scop::{Mark, Piece, Schedule, with_budget};
use serde::{Deserialize, Serialize};

pub use self::threads::take_threads;
use crate::picture::hull::{self, Point};
use crate::picture::{Figure, axes};
use crate::sample::links::Link;
use crate::sample::{Order, Sample};
use crate::script::Scene;
use crate::{OPERATIONS, memory};

/// Distances are in iterations, and `axes` are those of the pile that it happens in.
#[derive(Deserialize)]
pub struct Gesture {
    /// The piece or loop that is held.
    at: Position,
    #[serde(default = "first_two")]
    axes: [usize; 2],
    /// Whether a number stays a number even if a parameter has its value.
    #[serde(default)]
    literal: bool,
    #[serde(flatten)]
    motion: Motion,
}

#[derive(Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
enum Motion {
    /// Within its plane.
    Shift { by: [i32; 2] },
    /// A handle is -1, 0 or 1 along each axis of the box around the points.
    Handle {
        handle: [i8; 2],
        by: [i32; 2],
        #[serde(default)]
        reshape: bool,
    },
    /// To another place in the tree of loops.
    Move { to: Position, side: tree::Side },
    /// Sets these points apart from the rest.
    Cut { points: Vec<[i32; 2]> },
    /// Makes these points one tile.
    Tile { points: Vec<[i32; 2]> },
    /// Of the loop that is held.
    Parallelize,
}

fn first_two() -> [usize; 2] {
    [0, 1]
}

#[derive(Serialize)]
pub struct Preview {
    #[serde(skip)]
    pub directives: Vec<Directive>,
    /// What the new schedule breaks.
    violation: Option<String>,
    /// Above 0 if cells are used again sooner than before.
    locality: f64,
    /// Where the points that are held would go, piece by piece.
    shadows: Vec<Shadow>,
    /// The same, instance by instance.
    moved: Vec<(u32, Point)>,
    /// The arrows that would be broken, by number.
    broken: Vec<usize>,
}

#[derive(Serialize)]
struct Shadow {
    outline: Vec<Point>,
    dots: Vec<Point>,
}

/// The steps so far, and what they are about.
struct Draft<'a> {
    recorder: Recorder<'a>,
    sample: &'a Sample,
    gesture: &'a Gesture,
    /// What is held, as it was.
    held: Vec<&'a Figure<'a>>,
}

impl Gesture {
    /// The loop that it would take the threads from.
    pub fn parallel_loop(&self, scene: &Scene) -> Option<&[usize]> {
        let dimension =
            scene.schedule.under(&self.at).next()?.dimensions.get(self.at.len().checked_sub(1)?)?;
        (matches!(self.motion, Motion::Parallelize) && dimension.mark == Mark::Parallel).then_some(&self.at)
    }

    /// An error says why the gesture has no meaning here.
    pub fn preview(&self, scene: &Scene, sample: &Sample, links: &[Link]) -> Result<Preview> {
        let before = Order::of(sample, &scene.schedule);
        let figures = Figure::all(&scene.schedule.pieces, &before);
        let held = figures.iter().filter(|it| it.piece.position.starts_with(&self.at)).collect_vec();
        ensure!(!held.is_empty() && !self.at.is_empty(), "nothing is at {:?}", self.at);
        let recorder = Recorder::resume(&scene.scop, scene.schedule.clone());
        let mut draft = Draft { recorder, sample, gesture: self, held };
        let wide = |pair: &[i32; 2]| pair.map(i64::from);
        match &self.motion {
            Motion::Shift { by } => draft.shift(wide(by))?,
            Motion::Handle { handle, by, reshape } => {
                draft.pull(handle.map(|it| it.signum().into()), wide(by), *reshape)?;
            }
            Motion::Move { to, side } => draft.move_to(to, *side)?,
            Motion::Cut { points } => draft.cut(&points.iter().map(wide).collect_vec())?,
            Motion::Tile { points } => draft.tile(&points.iter().map(wide).collect_vec())?,
            Motion::Parallelize => draft.push(Step::Parallelize { at: self.at.clone() })?,
        }

        let schedule = draft.recorder.schedule();
        let after = Order::of(sample, schedule);
        let is_held = |figure: &&Figure| draft.held.iter().any(|held| is_same(held.piece, figure.piece));
        let shadow = |figure: &Figure| {
            let dots = figure.instances.iter().map(|&it| figure.point(sample, it, self.axes)).unique();
            let dots = dots.collect_vec();
            Shadow { outline: hull::around(dots.iter().copied()), dots }
        };
        let figures = Figure::all(&schedule.pieces, &after);
        let moved = figures
            .iter()
            .filter(is_held)
            .flat_map(|figure| figure.instances.iter().map(|&it| (it, figure.point(sample, it, self.axes))));
        let (violation, dependences) = (violation(scene, schedule), scene.dependences.iter().as_slice());
        let is_broken = |link: &Link| {
            let pieces = [link.source, link.target].map(|it| &schedule.pieces[after.pieces[it] as usize]);
            violation.is_some() && link.is_broken(sample, &dependences[link.dependence], pieces)
        };
        Ok(Preview {
            broken: links.iter().positions(is_broken).collect(),
            violation,
            locality: memory::reuse_gap(sample, &before) - memory::reuse_gap(sample, &after),
            shadows: figures.iter().filter(is_held).map(shadow).collect(),
            moved: moved.collect(),
            directives: draft.recorder.finish().directives,
        })
    }
}

/// `None` for a legal schedule.
pub fn violation(scene: &Scene, schedule: &Schedule) -> Option<String> {
    let scop = &scene.scop;
    match with_budget(OPERATIONS, || legality::check(scop, &scene.dependences, schedule)) {
        Ok(found) => found.map(|legality::Violation { dependence, fault, .. }| {
            let (source, target) = (&scop[dependence.source].name, &scop[dependence.target].name);
            let verb = match fault {
                Fault::Reversed => "reverses",
                Fault::Parallel { .. } => "runs in parallel",
                Fault::Lanes { .. } => "puts in one vector",
                Fault::Stale { .. } => "copies too early for",
            };
            format!("{verb} a dependence from {source} to {target} on {}", scop[dependence.array].name)
        }),
        Err(why) => Some(format!("cannot be proved legal: {why}")),
    }
}

/// Positions and dimensions change from step to step; these do not.
fn is_same(one: &Piece, other: &Piece) -> bool {
    (one.statement, &one.conditions) == (other.statement, &other.conditions)
}

impl Draft<'_> {
    fn push(&mut self, step: Step) -> Result<()> {
        Ok(self.recorder.push(step, "")?)
    }

    /// The horizontal axis, 0, or the vertical one of what is held.
    fn axis(&self, direction: usize) -> Result<&axes::Axis> {
        self.held[0].axes.get(self.gesture.axes[direction]).context("there is no loop in that direction")
    }

    fn points(&self) -> Vec<Point> {
        let of = |figure: &&Figure| {
            figure.instances.iter().map(|&it| figure.point(self.sample, it, self.gesture.axes)).collect_vec()
        };
        self.held.iter().flat_map(of).unique().collect()
    }

    /// A number as coefficients of the parameters, if it is one's value or the opposite. It must bound the loop
    /// that is meant; any other would fit by chance.
    fn as_parameter(&self, number: i64, direction: usize) -> Option<Vec<i64>> {
        let statement = &self.sample.scop[self.held[0].piece.statement];
        let expr = &self.axis(direction).ok()?.expr;
        let is_bound = |&index: &usize| {
            let is_along =
                |it: &Atom| matches!(it, Atom::Iterator(iterator) if expr.uses_iterator(*iterator));
            let mut bounds = statement.domain.constraints().filter(|it| it.expr.mentions(&is_along));
            bounds.any(|it| it.expr.mentions(&|it| *it == Atom::Parameter(index)))
        };
        let sizes = &self.sample.sizes;
        let mut fitting =
            sizes.iter().positions(|&size| size > 1 && size == number.abs() && !self.gesture.literal);
        let best = fitting.find(is_bound)?;
        Some((0..sizes.len()).map(|index| i64::from(index == best) * number.signum()).collect())
    }
}
