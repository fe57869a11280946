//! A schedule as coordinate systems.
//!
//! Each outermost loop is a *nest*. A *pile* is a set of *planes* that share their horizontal loop, and the pieces in
//! one plane share the vertical loop too. A nest has one pile of its first two axes, and one for each further pair.

pub mod axes;
pub mod hull;
pub mod threads;

use itertools::Itertools;
use kiln_clay::Position;
use kiln_scop::{DependenceKind, Mark, Piece};
use rustc_hash::FxHashMap;
use serde::Serialize;

use self::hull::Point;
use crate::sample::links::Link;
use crate::sample::{Order, Sample};
use crate::script::Scene;

/// Past so many axes, only neighbouring ones are drawn against each other.
const FULL_MATRIX: usize = 4;

#[derive(Serialize)]
pub struct Picture {
    nests: Vec<Column>,
    /// By instance: its statement, its place in the order of execution, and its iterators.
    instances: Vec<(usize, u32, Vec<i64>)>,
    arrows: Vec<Arrow>,
}

#[derive(Serialize)]
struct Column {
    at: Position,
    piles: Vec<Pile>,
}

#[derive(Serialize)]
struct Pile {
    /// Which axes of its pieces it shows, counted from 0.
    axes: [usize; 2],
    /// `None` for a statement outside all loops.
    axis: Option<Axis>,
    planes: Vec<Plane>,
}

#[derive(Serialize)]
struct Plane {
    /// The vertical loop, or else the one piece.
    at: Position,
    axis: Option<Axis>,
    shapes: Vec<Polygon>,
}

#[derive(Serialize)]
struct Axis {
    at: Position,
    name: String,
    /// Its schedule dimension, for the first piece.
    date: String,
    /// Of that loop or of one over its tiles.
    is_parallel: bool,
    could_be_parallel: bool,
    /// The one of those loops that a click means, and its name.
    threads_at: Position,
    threads_name: String,
    tiles: Vec<i64>,
    /// What subdivides it, in words.
    notes: Vec<String>,
}

#[derive(Serialize)]
struct Polygon {
    at: Position,
    name: String,
    statement: usize,
    outline: Vec<Point>,
    /// Each with the instances that it hides, earliest first.
    dots: Vec<(Point, Vec<u32>)>,
}

#[derive(Serialize)]
struct Arrow {
    source: usize,
    target: usize,
    kind: &'static str,
    array: usize,
    is_broken: bool,
}

/// A piece with what is drawn of it.
pub struct Figure<'a> {
    pub piece: &'a Piece,
    pub axes: Vec<axes::Axis>,
    pub instances: Vec<u32>,
}

impl<'a> Figure<'a> {
    pub fn all(pieces: &'a [Piece], order: &Order) -> Vec<Figure<'a>> {
        let figure = |piece| Figure { piece, axes: axes::of(piece), instances: Vec::new() };
        let mut figures = pieces.iter().map(figure).collect_vec();
        for &instance in &order.sequence {
            figures[order.pieces[instance as usize] as usize].instances.push(instance);
        }
        figures
    }

    /// An axis that the piece lacks counts as 0.
    pub fn point(&self, sample: &Sample, instance: u32, axes: [usize; 2]) -> Point {
        let iterators = sample.instances.iterators(instance as usize);
        axes.map(|axis| self.axes.get(axis).map_or(0, |it| it.expr.evaluate(iterators, &sample.sizes)))
    }

    /// The position of an axis's loop, or else of the piece.
    fn place(&self, axis: usize) -> &[usize] {
        self.axes.get(axis).map_or(&self.piece.position, |axis| &self.piece.position[..axis.depth])
    }
}

impl Picture {
    pub fn of(scene: &Scene, sample: &Sample, links: &[Link], is_legal: bool) -> Picture {
        let order = Order::of(sample, &scene.schedule);
        let figures = Figure::all(&scene.schedule.pieces, &order);
        let mut painter = Painter { scene, sample, parallel: FxHashMap::default() };
        let nests = figures.chunk_by(|a, b| a.piece.position[0] == b.piece.position[0]);
        let instance = |(instance, time): (usize, u32)| {
            (sample.instances.statement(instance).0, time, sample.instances.iterators(instance).to_vec())
        };
        let dependences = scene.dependences.iter().as_slice();
        let arrow = |link: &Link| {
            let dependence = &dependences[link.dependence];
            let pieces = [link.source, link.target].map(|it| figures[order.pieces[it] as usize].piece);
            Arrow {
                source: link.source,
                target: link.target,
                kind: match dependence.kind {
                    _ if dependence.commutes => "reduction",
                    DependenceKind::Flow => "flow",
                    DependenceKind::Anti => "anti",
                    DependenceKind::Output => "output",
                },
                array: dependence.array.0,
                is_broken: !is_legal && link.is_broken(sample, dependence, pieces),
            }
        };
        Picture {
            nests: nests.map(|figures| painter.nest(figures)).collect(),
            instances: order.times().into_iter().enumerate().map(instance).collect(),
            arrows: links.iter().map(arrow).collect(),
        }
    }
}

struct Painter<'a> {
    scene: &'a Scene,
    sample: &'a Sample,
    parallel: FxHashMap<Position, bool>,
}

impl Painter<'_> {
    fn nest(&mut self, figures: &[Figure]) -> Column {
        let most = figures.iter().map(|figure| figure.axes.len()).max().unwrap_or(0).max(2);
        let pairs = (1..most).flat_map(|y| (0..y).map(move |x| [x, y]));
        let mut piles = Vec::new();
        for axes in pairs.filter(|[x, y]| *y < FULL_MATRIX || x + 1 == *y) {
            let shown = figures.iter().filter(|it| axes[1] == 1 || it.axes.len() > axes[1]).collect_vec();
            for pile in shown.chunk_by(|a, b| a.place(axes[0]) == b.place(axes[0])) {
                let planes = pile.chunk_by(|a, b| a.place(axes[1]) == b.place(axes[1]));
                let planes = planes.map(|plane| self.plane(plane, axes)).collect();
                piles.push(Pile { axes, axis: self.axis(pile, axes[0]), planes });
            }
        }
        Column { at: figures[0].piece.position[..1].to_vec(), piles }
    }

    fn plane(&mut self, figures: &[&Figure], axes: [usize; 2]) -> Plane {
        let polygon = |figure: &&Figure| {
            let dots = figure.instances.iter().map(|&it| (figure.point(self.sample, it, axes), it));
            let dots = dots.into_group_map().into_iter().sorted().collect_vec();
            Polygon {
                at: figure.piece.position.clone(),
                name: kiln_clay::piece_name(&self.scene.scop, &self.scene.schedule, figure.piece),
                statement: figure.piece.statement.0,
                outline: hull::around(dots.iter().map(|dot| dot.0)),
                dots,
            }
        };
        let shapes = figures.iter().map(polygon).collect();
        Plane { at: figures[0].place(axes[1]).to_vec(), axis: self.axis(figures, axes[1]), shapes }
    }

    fn axis(&mut self, figures: &[&Figure], index: usize) -> Option<Axis> {
        let Figure { piece, axes, .. } = figures[0];
        let axis = axes.get(index)?;
        let at = piece.position[..axis.depth].to_vec();
        let has_threads = |depth: usize| piece.dimensions[depth - 1].mark == Mark::Parallel;
        let tiles = axis.tiles.iter().map(|&(depth, size)| {
            format!("{}tiles of {size}", if has_threads(depth) { "parallel " } else { "" })
        });
        let marks = axis.marks.iter().rev().filter_map(|mark| {
            Some(format!(
                "{} {}",
                mark.copies()?,
                if matches!(mark, Mark::Vector(_)) { "lanes" } else { "copies" }
            ))
        });
        let names = figures.iter().map(|figure| &figure.piece.dimensions[axis.depth - 1].name);
        // Threads pay best on the outermost loop that can have them.
        let depths = axis.tiles.iter().map(|tile| tile.0).chain([axis.depth]).sorted().collect_vec();
        let mut could_have_threads = |&depth: &usize| {
            let at = &piece.position[..depth];
            *self.parallel.entry(at.to_vec()).or_insert_with(|| threads::could_be_parallel(self.scene, at))
        };
        let marked = depths.iter().copied().find(|&depth| has_threads(depth));
        let free = depths.iter().copied().find(&mut could_have_threads);
        let meant = marked.or(free).unwrap_or(depths[0]);
        Some(Axis {
            name: names.unique().take(3).join(" "),
            date: axis.expr.show(self.scene.scop.names(piece.statement)),
            is_parallel: marked.is_some(),
            could_be_parallel: free.is_some(),
            threads_at: piece.position[..meant].to_vec(),
            threads_name: piece.dimensions[meant - 1].name.clone(),
            tiles: axis.tiles.iter().map(|tile| tile.1).collect(),
            notes: tiles.chain(marks).collect(),
            at,
        })
    }
}
