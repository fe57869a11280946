//! Which loops of a piece are drawn. Tiles, copies and lanes only subdivide a loop, so they share its axis.

use kiln_math::{Atom, Expr};
use kiln_scop::{Mark, Piece};

pub struct Axis {
    /// That of the real loop, counted from 1.
    pub depth: usize,
    /// The coordinate of an instance.
    pub expr: Expr,
    /// The depth and size of each tile loop, outermost first.
    pub tiles: Vec<(usize, i64)>,
    /// Copies and lanes.
    pub marks: Vec<Mark>,
}

pub fn of(piece: &Piece) -> Vec<Axis> {
    let dimensions = || piece.dimensions.iter().zip(1..);
    let (mut axes, mut tiles) = (Vec::new(), Vec::new());
    for (dimension, depth) in dimensions().filter(|(it, _)| it.is_real()) {
        let (mut expr, mut marks) = (dimension.expr.clone(), Vec::new());
        // `floor(t / n)` and `t mod n` give `t` back.
        while let Some((whole, mark)) = piece.dimensions.iter().find_map(|inner| {
            let count = inner.mark.copies()?;
            let whole = expr.clone() * count + inner.expr.clone();
            (whole != expr && whole.modulo(count) == inner.expr).then_some((whole, inner.mark))
        }) {
            expr = whole;
            marks.push(mark);
        }
        let counts_tiles =
            expr.uses_iterators() && expr.terms().iter().all(|term| !matches!(term.0, Atom::Iterator(_)));
        match counts_tiles {
            true => tiles.push((depth, expr)),
            false => axes.push(Axis { depth, expr, tiles: Vec::new(), marks }),
        }
    }
    for (depth, tile) in tiles {
        let [(Atom::Floor(point, size), 1)] = tile.terms() else { continue };
        if let Some(axis) = axes.iter_mut().find(|axis| axis.expr == **point && tile.constant_term() == 0) {
            axis.tiles.push((depth, *size));
        }
    }
    axes
}

#[cfg(test)]
mod tests {
    use kiln_scop::sketch::sketch;

    use super::*;

    #[test]
    fn tiles_copies_and_lanes_fold_into_their_axis() {
        let scop = sketch("for i in 0..N { for j in 0..N { A[i][j] = 0; } }");
        let script = "skew(S0, j, i, -1); tile(S0, [i, j], [8, 16]); unroll_jam(S0.i, 2); vectorize(S0.j, 4); unroll_jam(S0.j, 2);";
        let outcome =
            kiln_clay::run(&scop, &kiln_clay::parse(script).unwrap()[0], Default::default()).unwrap();
        let axes = of(&outcome.schedule.pieces[0]);
        let found: Vec<_> = axes.into_iter().map(|it| (it.depth, it.expr, it.tiles, it.marks)).collect();
        let (i, j) = (Expr::iterator(0), Expr::iterator(1));
        assert_eq!(
            found,
            [
                (3, i.clone(), vec![(1, 8)], vec![Mark::Unrolled(2)]),
                (4, i + j, vec![(2, 16)], vec![Mark::Unrolled(2), Mark::Vector(4)])
            ]
        );
    }
}
