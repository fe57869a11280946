//! Steps that divide a loop into blocks: tiles, unrolled copies and vector lanes.

use itertools::Itertools;
use kiln_math::{Atom, Expr};
use kiln_scop::{Dimension, Mark, Piece};

use super::error::{Result, require};
use super::target::{Target, counted, fresh_name, require_positive};
use crate::limits;

impl Target<'_> {
    pub fn stripmine(mut self, depth: usize, size: i64) -> Result {
        self.require_loop("stripmine")?;
        self.require_real_loops(depth)?;
        self.widen(depth);
        self.insert_tile_loops(depth, &[depth], &[size])
    }

    pub fn tile(mut self, depths: &[usize], sizes: &[i64]) -> Result {
        require!(!depths.is_empty(), "tile needs at least one loop");
        require!(
            depths.len() == sizes.len(),
            "tile needs one size for each loop, but has {} for {}",
            counted(sizes.len(), "size"),
            counted(depths.len(), "loop")
        );
        require!(depths.iter().all_unique(), "a loop is listed twice; tile again for a second level");
        depths.iter().try_for_each(|&depth| self.require_real_loops(depth))?;
        let outermost = depths.iter().copied().min().unwrap_or(1);
        self.widen(outermost);
        let needed = depths.iter().copied().max().unwrap_or(1);
        for piece in self.pieces() {
            require!(
                piece.depth() >= needed,
                "{} shares {} but has no loop at depth {needed} to tile; split it off or embed it first",
                self.describe_piece(piece),
                self.describe()
            );
        }
        depths.iter().try_for_each(|&depth| self.require_real_loops(depth))?;
        self.insert_tile_loops(outermost, depths, sizes)
    }

    fn insert_tile_loops(mut self, outermost: usize, depths: &[usize], sizes: &[i64]) -> Result {
        sizes.iter().try_for_each(|&size| require_positive("tile size", size))?;
        for piece in self.pieces_mut() {
            for (inserted, (depth, &size)) in depths.iter().zip(sizes).enumerate() {
                let point = &piece.dimensions[depth - 1 + inserted];
                let name = fresh_name(piece, &format!("{}_tile", point.name));
                wrap(piece, outermost - 1 + inserted, Dimension::new(point.expr.floor_div(size), name));
            }
        }
        Ok(())
    }

    pub fn linearize(mut self, depth: usize) -> Result {
        self.require_loop("linearize")?;
        self.require_real_loops(depth)?;
        self.widen(depth);
        self.require_nothing_packed(depth)?;
        for piece in self.pieces() {
            let tied = piece.dimensions.get(depth).is_some_and(|point| {
                point.is_real() && is_tile_of(&piece.dimensions[depth - 1].expr, &point.expr)
            });
            require!(
                tied,
                "loop {} of {} does not count the tiles of the loop just inside it",
                piece.dimensions[depth - 1].name,
                self.describe_piece(piece)
            );
            require!(
                piece.position[depth] == 0,
                "the tile loop holds several loops; fuse or split them first"
            );
        }
        for piece in self.pieces_mut() {
            piece.dimensions.remove(depth - 1);
            piece.position.remove(depth);
        }
        Ok(())
    }

    pub fn unroll(mut self, factor: i64) -> Result {
        let depth = self.at.len();
        self.divide("unroll", Mark::Unrolled(factor), |_, _| depth)?;
        // The children share one loop of copies, which keeps their order.
        self.pieces_mut().filter(|_| factor > 1).for_each(|piece| piece.position.swap(depth, depth + 1));
        Ok(())
    }

    pub fn unroll_jam(mut self, factor: i64) -> Result {
        self.divide("unroll_jam", Mark::Unrolled(factor), |target, piece| {
            // An unrolled loop that holds a real one, for any piece, has to stay outside.
            let holds_real_loop = |index: usize| {
                let inside = target.schedule.under(&piece.position[..=index]);
                inside.flat_map(|other| &other.dimensions[index..]).any(|it| it.is_real())
            };
            (0..piece.depth()).rfind(|&index| holds_real_loop(index)).map_or(0, |index| index + 1)
        })
    }

    pub fn vectorize(mut self, lanes: i64) -> Result {
        require!(lanes <= limits::LANES, "{lanes} lanes are beyond the limit of {}", limits::LANES);
        for piece in self.pieces() {
            require!(piece.lanes().is_none(), "{} is already vectorized", self.describe_piece(piece));
        }
        self.divide("vectorize", Mark::Vector(lanes), |_, piece| piece.depth())
    }

    /// Leaves the quotient in the target loop, and gives each piece the remainder at the index that `place` picks.
    fn divide(&mut self, directive: &str, mark: Mark, place: impl Fn(&Self, &Piece) -> usize) -> Result {
        self.require_loop(directive)?;
        let depth = self.depth();
        self.require_real_loops(depth)?;
        let count = mark.copies().unwrap_or(1);
        let (what, suffix) =
            if mark == Mark::Vector(count) { ("number of lanes", "lane") } else { ("factor", "copy") };
        require_positive(what, count)?;
        if count == 1 {
            return Ok(());
        }
        let places = self.pieces().map(|piece| place(self, piece)).collect_vec();
        for (piece, index) in self.pieces_mut().zip(places) {
            let Dimension { expr: dimension, name, .. } = piece.dimensions[depth - 1].clone();
            let name = fresh_name(piece, &format!("{name}_{suffix}"));
            piece.dimensions[depth - 1].expr = dimension.floor_div(count);
            wrap(piece, index, Dimension { mark, ..Dimension::new(dimension.modulo(count), name) });
        }
        Ok(())
    }
}

/// Puts a new loop in the place of the piece's loop number `index`, or of the piece itself, which becomes its child.
fn wrap(piece: &mut Piece, index: usize, dimension: Dimension) {
    piece.dimensions.insert(index, dimension);
    piece.position.insert(index + 1, 0);
}

/// Whether `tile` is `floor(point / size)` for some size.
fn is_tile_of(tile: &Expr, point: &Expr) -> bool {
    let written = tile.terms().iter().filter_map(|(atom, _)| match atom {
        Atom::Floor(_, divisor) => Some(*divisor),
        _ => None,
    });
    // A floor vanishes when the size divides every coefficient, and a constant has none.
    let (top, bottom) = (point.constant_term(), tile.constant_term());
    let vanished = [
        point.content().checked_div(tile.content()),
        top.checked_div(bottom),
        top.checked_div(bottom).map(|size| size + 1),
        Some(top.abs() + 1),
    ];
    written.chain(vanished.into_iter().flatten()).any(|size| size > 0 && point.floor_div(size) == *tile)
}
