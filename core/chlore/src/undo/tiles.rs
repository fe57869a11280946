//! Tiles and strips.

use std::ops::Range;

use itertools::Itertools;
use kiln_clay::Step;
use kiln_math::{Atom, Expr};
use kiln_scop::{Dimension, Piece};

use super::{End, Guess, groups};
use crate::exprs::{Floors, exprs, floors, install, spans, without};
use crate::pieces::Pieces;

/// `floor(point / size)`.
#[derive(Clone, Copy, PartialEq)]
struct Tile<'a> {
    atom: &'a Atom,
    point: &'a Expr,
    size: i64,
}

impl Tile<'_> {
    fn of(atom: &Atom) -> Option<Tile<'_>> {
        let Atom::Floor(point, size) = atom else { return None };
        Some(Tile { atom, point, size: *size })
    }
}

/// Neighbouring tile loops, and the levels that their point loops have once they are gone.
struct Band {
    levels: Range<usize>,
    sizes: Vec<i64>,
    points: Vec<usize>,
}

/// Ways to rid `leader` of some of its surplus floors, together with the pieces that share those loops.
pub fn guesses(nest: &Pieces, end: End, leader: usize, surplus: &[Floors]) -> Vec<Guess> {
    let outermost = surplus.iter().map(outermost).collect_vec();
    let piece = &nest[leader];
    let mut bands = Vec::new();
    for first in (0..piece.depth()).rev() {
        bands.extend(tiles_in(piece, first, &outermost[leader]).map(|tile| (first..first + 1, vec![tile])));
        // `linearize` undoes one loop at a time.
        let longer = (first + 2..piece.depth()).filter(|_| end == End::Finish).map(|last| first..last);
        bands.extend(longer.filter_map(|levels| {
            let tiles = assign(piece, levels.clone(), &outermost[leader], |_, _| true);
            Some((levels, tiles.into_iter().collect::<Option<_>>()?))
        }));
    }
    let mut guesses = Vec::new();
    for (levels, tiles) in bands {
        let own = tiles.iter().copied().map(Some).collect_vec();
        let Some((_, points)) = untile(piece, levels.clone(), &own) else { continue };
        let sizes = tiles.iter().map(|tile| tile.size).collect();
        let band = Band { levels, sizes, points: points.into_iter().flatten().collect() };
        for (at, members) in groups(nest, leader, band.outer_row()) {
            let tiles_of = |&member: &usize| match member == leader {
                true => own.clone(),
                false => assign(&nest[member], band.levels.clone(), &outermost[member], |index, tile| {
                    tile.size == band.sizes[index]
                }),
            };
            if members.iter().all(|&member| nest[member].depth() >= band.levels.end) {
                guesses.extend(band.guess(nest, &at, &members, members.iter().map(tiles_of).collect()));
            }
        }
    }
    guesses
}

/// A floor inside another has to wait for it.
fn outermost(surplus: &Floors) -> Vec<Tile<'_>> {
    let tiles = surplus.iter().filter_map(Tile::of);
    let inner = floors(tiles.clone().map(|tile| tile.point));
    tiles.filter(|tile| !inner.contains(tile.atom)).collect()
}

fn tiles_in<'a>(piece: &Piece, level: usize, tiles: &[Tile<'a>]) -> impl Iterator<Item = Tile<'a>> {
    tiles.iter().copied().filter(move |tile| piece.dimensions[level].expr.coefficient(tile.atom) != 0)
}

/// A different tile for each level, as far as there is one. A skewed level takes what the plain ones leave.
fn assign<'a>(
    piece: &Piece,
    levels: Range<usize>,
    tiles: &[Tile<'a>],
    fits: impl Fn(usize, &Tile) -> bool,
) -> Vec<Option<Tile<'a>>> {
    let mut chosen = vec![None; levels.len()];
    for (index, level) in
        levels.enumerate().sorted_by_key(|&(_, level)| tiles_in(piece, level, tiles).count())
    {
        chosen[index] =
            tiles_in(piece, level, tiles).find(|tile| fits(index, tile) && !chosen.contains(&Some(*tile)));
    }
    chosen
}

/// The dimensions without those at `levels` and without the tiles, and the level of each tile's point loop among them.
fn untile(
    piece: &Piece,
    levels: Range<usize>,
    tiles: &[Option<Tile>],
) -> Option<(Vec<Expr>, Vec<Option<usize>>)> {
    let mut piece = piece.clone();
    piece.dimensions.drain(levels);
    // The same tiles may have been made twice.
    let gone = tiles
        .iter()
        .flatten()
        .filter(|tile| !exprs(&piece).contains(&Expr::from(tile.atom.clone())))
        .collect_vec();
    for dimension in &mut piece.dimensions {
        dimension.expr = gone.iter().fold(dimension.expr.clone(), |expr, tile| without(&expr, tile.atom));
    }
    let mut points = Vec::new();
    for tile in tiles {
        let taken = points.iter().flatten().copied().collect_vec();
        points.push(match tile {
            Some(tile) => Some(point_level(&mut piece, tile.point, &taken)?),
            None => None,
        });
    }
    Some((piece.dimensions.into_iter().map(|dimension| dimension.expr).collect(), points))
}

/// A point loop over parameters alone may have been removed since, and is put back.
fn point_level(piece: &mut Piece, point: &Expr, taken: &[usize]) -> Option<usize> {
    install(piece, point, taken).or_else(|| {
        (taken.is_empty() && spans(piece, point)).then(|| {
            piece.dimensions.push(Dimension::new(point.clone(), ""));
            piece.depth() - 1
        })
    })
}

impl Band {
    fn first_point(&self) -> usize {
        self.points.iter().copied().min().unwrap_or(0)
    }

    fn outer_row(&self) -> usize {
        self.first_point().min(self.levels.start)
    }

    /// A member has no tile for a level where its floor vanished, as that of a constant does.
    fn guess(
        &self,
        nest: &Pieces,
        at: &[usize],
        members: &[usize],
        tiles: Vec<Vec<Option<Tile>>>,
    ) -> Option<Guess> {
        let mut before = nest.clone();
        before.isolate(at, self.outer_row());
        self.levels
            .clone()
            .for_each(|_| before.dissolve(members.iter().map(|&member| (member, self.levels.start))));
        for (&member, tiles) in members.iter().zip(&tiles) {
            let (mut exprs, points) = untile(&nest[member], self.levels.clone(), tiles)?;
            self.points.iter().all(|&level| level < exprs.len()).then_some(())?;
            let mut order = (0..exprs.len()).collect_vec();
            for (own, &wanted) in points.into_iter().zip(&self.points) {
                if let Some(level) = order.iter().position(|&old| Some(old) == own) {
                    order.swap(level, wanted);
                    exprs.swap(level, wanted);
                }
            }
            set_exprs(&mut before, member, exprs);
        }
        before.fuse(members, self.first_point());
        let at = before[members[0]].position[..=self.first_point()].to_vec();
        let step = match self.sizes[..] {
            [size] => Step::Stripmine { depth: at.len(), at, size },
            _ => Step::Tile {
                at,
                depths: self.points.iter().map(|level| level + 1).collect(),
                sizes: self.sizes.clone(),
            },
        };
        Some(Guess { before, step, adds: false, progress: tiles.iter().flatten().flatten().count() })
    }
}

fn set_exprs(nest: &mut Pieces, piece: usize, exprs: Vec<Expr>) {
    for (level, expr) in exprs.into_iter().enumerate() {
        match nest[piece].dimensions.get_mut(level) {
            Some(dimension) => dimension.expr = expr,
            None => nest.embed(piece, expr),
        }
    }
}

/// Gives a loop of its own to a floor that no combination of the piece's dimensions yields.
pub fn reveal(nest: &Pieces, piece: usize, floor: &Atom) -> Option<Guess> {
    let (tile, mut before) = (Tile::of(floor)?, nest.clone());
    let mut changed = nest[piece].clone();
    let level = point_level(&mut changed, tile.point, &[])?;
    set_exprs(&mut before, piece, changed.dimensions.into_iter().map(|dimension| dimension.expr).collect());
    before.isolate(&before[piece].position.clone(), level);
    let step =
        Step::Stripmine { at: before[piece].position[..=level].to_vec(), depth: level + 1, size: tile.size };
    Some(Guess { before, step, adds: true, progress: 1 })
}
