//! A piece with all that the cost function asks of it, whatever the sizes.

use std::collections::HashMap;
use std::rc::Rc;

use itertools::Itertools;
use kiln_math::Expr;
use kiln_scop::{ArrayId, Dependences, Dimension, Piece, Result, Schedule, Scop, Site, Statement};

use crate::geometry::{Axis, Geometry};

pub struct Placed<'a> {
    pub piece: &'a Piece,
    pub statement: &'a Statement,
    /// Pieces of the same shape share it, and its number.
    pub geometry: Rc<Geometry>,
    pub shape: usize,
    /// By access.
    pub cells: Vec<Cell>,
}

pub struct Cell {
    pub array: ArrayId,
    /// A temporary's start with the iterators that choose its copy. Data is taken to move by about a cell a step.
    pub subscripts: Vec<Expr>,
    /// How many choose the copy.
    pub copies: usize,
    /// Whether all the vectors that access it take copies in the same direction, so that those can lie side by side.
    pub has_lanes_together: bool,
    /// So many outer loops use the same storage over and over.
    pub home: usize,
    /// The loop in whose iterations it is packed.
    pub packed: Option<usize>,
}

impl<'a> Placed<'a> {
    pub fn all(scop: &'a Scop, dependences: &Dependences, schedule: &'a Schedule) -> Result<Vec<Placed<'a>>> {
        let mut all: Vec<Placed> = Vec::new();
        for piece in &schedule.pieces {
            let statement = &scop[piece.statement];
            let loops = |it: &'a Piece| it.dimensions.iter().map(|it| (&it.expr, it.mark));
            let is_alike = |it: &&Placed<'a>| {
                (&it.statement.domain, it.statement.depth(), &it.piece.conditions)
                    == (&statement.domain, statement.depth(), &piece.conditions)
                    && loops(it.piece).eq(loops(piece))
            };
            let (geometry, shape) = match all.iter().find(is_alike) {
                Some(twin) => (twin.geometry.clone(), twin.shape),
                None => (Rc::new(Geometry::of(scop, piece)?), all.len()),
            };
            let cells =
                scop.sites(piece.statement).map(|site| cell(scop, dependences, schedule, piece, site));
            all.push(Placed { piece, statement, geometry, shape, cells: cells.collect() });
        }
        Ok(all)
    }

    /// The one that the loop at `level` steps.
    pub fn axis(&self, level: usize) -> Option<(usize, &Axis)> {
        self.geometry.axes.iter().find_position(|it| it.loop_level == level)
    }

    pub fn lanes(&self) -> Option<(usize, &Axis)> {
        self.geometry.axes.iter().find_position(|it| it.is_lanes)
    }
}

fn cell(scop: &Scop, dependences: &Dependences, schedule: &Schedule, piece: &Piece, site: Site) -> Cell {
    let access = site.of(scop);
    let web = dependences.temporaries().iter().flat_map(|it| &it.webs).find(|it| it.sites.contains(&site));
    let copies = web.map_or(0, |it| it.depth);
    let users = web.iter().flat_map(|it| &it.sites).flat_map(|it| schedule.pieces_of(it.statement));
    let lanes = users.clone().filter_map(|it| Some(it.lanes()?.expr.iterator_coefficients(copies)));
    let shared = users.map(|other| piece.shared_loops(other)).min().unwrap_or(0);
    let picks_copy = |expr: &Expr| !(copies..scop[piece.statement].depth()).any(|it| expr.uses_iterator(it));
    // A large scratch array shrinks in the loops in which each cell is written and done with.
    let is_in_step = |other: &Site, level: usize| {
        schedule
            .pieces_of(other.statement)
            .all(|it| it.dimensions[level].expr == piece.dimensions[level].expr)
    };
    let sites = || web.iter().flat_map(|it| &it.sites);
    let shrinks = scop[access.array].is_large_scratch() && *schedule != scop.original && web.is_some();
    let common = access.subscripts.iter().enumerate();
    let common = common.filter(|(at, own)| sites().all(|it| it.of(scop).subscripts[*at] == **own));
    let common = common.filter_map(|it| it.1.as_ref()).collect_vec();
    let picks_cell = |level: usize, it: &Dimension| {
        let mut used = (0..scop[piece.statement].depth()).filter(|&own| it.expr.uses_iterator(own));
        shrinks
            && it.mark.copies().is_none()
            && sites().all(|it| is_in_step(it, level))
            && used.all(|own| common.iter().any(|it| it.uses_iterator(own)))
    };
    // Of several cases, the last is the one away from the borders.
    let mut usual: HashMap<usize, &Expr> = access.known_subscripts().map(|it| (it.0, it.2)).collect();
    let followed = (0..scop[piece.statement].depth()).filter(|&it| access.data_follows(it));
    let wandering: Expr = followed.map(Expr::iterator).sum();
    (0..access.subscripts.len()).for_each(|subscript| _ = usual.entry(subscript).or_insert(&wandering));
    Cell {
        array: access.array,
        subscripts: (0..copies)
            .map(Expr::iterator)
            .chain(usual.into_iter().sorted_by_key(|it| it.0).map(|it| it.1.clone()))
            .collect(),
        copies,
        has_lanes_together: { lanes }.all_equal(),
        home: piece.dimensions[..shared]
            .iter()
            .enumerate()
            .take_while(|(level, it)| picks_copy(&it.expr) || picks_cell(*level, it))
            .count(),
        packed: piece.dimensions.iter().position(|it| it.packed.contains(&site.access)),
    }
}
