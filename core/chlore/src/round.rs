//! Picks the next difference to deal with: copies and lanes first, then tiles, then cuts.

use itertools::Itertools;
use kiln_math::{Atom, Expr};
use kiln_scop::Piece;

use crate::Recovery;
use crate::exprs::{Floors, exprs, floors, frozen, spans};
use crate::matches::{Match, matches, windmill};
use crate::pieces::Pieces;
use crate::undo::{End, Guess, copies, cuts, tiles};

/// The ways to deal with one difference, which concerns this piece at this end.
pub struct Round {
    pub end: End,
    pub piece: usize,
    pub guesses: Vec<Guess>,
    /// What to say of the piece if no guess is right.
    pub obstacle: &'static str,
}

impl Recovery<'_> {
    /// `None` once `align` can do the rest.
    pub fn round(&self, nests: &[Pieces; 2]) -> Option<Round> {
        let copies_of = |piece: &Piece| frozen(piece).count();
        if nests[0].0.iter().any(|piece| copies_of(piece) > 0) {
            return None;
        }
        if let Some(piece) = nests[1].0.iter().position_max_by_key(|piece| copies_of(piece))
            && copies_of(&nests[1][piece]) > 0
        {
            let obstacle = "has copies or lanes that no unrolling or vectorization of its loops gives";
            return Some(Round {
                end: End::Finish,
                piece,
                guesses: copies::guesses(&nests[1], piece),
                obstacle,
            });
        }
        let matches = matches(nests);
        let ends = [End::Start, End::Finish];
        let tiles = ends.into_iter().find_map(|end| self.tile_round(nests, &matches, end));
        tiles.or_else(|| {
            let (end, pair) = ends
                .into_iter()
                .cartesian_product(&matches)
                .find(|(end, pair)| pair.0[*end as usize].len() > 1)?;
            let parts = &pair.0[end as usize];
            let guesses = cuts::guesses(&nests[end as usize], end, parts, &matches);
            Some(Round {
                end,
                piece: parts[0].piece,
                guesses,
                obstacle: "is in pieces that no series of cuts gives",
            })
        })
    }

    fn tile_round(&self, nests: &[Pieces; 2], matches: &[Match], end: End) -> Option<Round> {
        let nest = &nests[end as usize];
        let obstacle = "has timestamps from which its iterators cannot be worked out tile by tile";
        let mut surplus = vec![Floors::new(); nest.0.len()];
        for pair in matches {
            let Some(wanted) = wanted_floors(nests, pair, end) else { continue };
            for piece in pair.0[end as usize].iter().map(|part| part.piece) {
                let own = floors(exprs(&nest[piece]));
                let iterators = (0..self.scop[nest[piece].statement].depth()).map(Atom::Iterator);
                let all = own.union(&wanted).cloned().chain(iterators);
                let hidden = all.filter(|atom| !spans(&nest[piece], &atom.clone().into())).collect_vec();
                if !hidden.is_empty() {
                    let guesses = hidden.iter().find_map(|floor| tiles::reveal(nest, piece, floor));
                    return Some(Round { end, piece, guesses: guesses.into_iter().collect(), obstacle });
                }
                surplus[piece] = &own - &wanted;
            }
        }
        // Nests are dealt with so that the script goes through them from the top.
        let turn = |piece: usize| nest[piece].position[0] as isize * if end == End::Start { -1 } else { 1 };
        let tiled = (0..nest.0.len()).filter(|&piece| !surplus[piece].is_empty());
        let piece = tiled.max_by_key(|&piece| (turn(piece), surplus[piece].len()))?;
        Some(Round { end, piece, guesses: tiles::guesses(nest, end, piece, &surplus), obstacle })
    }
}

/// The floors that the match's pieces at this end should have loops for: those that all pieces at both ends have,
/// and those that a cut will test. `None` if the pieces can stay as they are.
fn wanted_floors(nests: &[Pieces; 2], pair: &Match, end: End) -> Option<Floors> {
    let pieces =
        nests.iter().zip(&pair.0).flat_map(|(nest, parts)| parts.iter().map(|part| &nest[part.piece]));
    let pieces = pieces.collect_vec();
    let covers = |one: &Piece, other: &Piece| exprs(other).all(|expr| spans(one, expr));
    if pair.is_one_to_one() && covers(pieces[0], pieces[1]) && covers(pieces[1], pieces[0]) {
        return None;
    }
    let shared = pieces.iter().map(|piece| floors(exprs(piece))).reduce(|left, right| &left & &right)?;
    let parts = &pair.0[end as usize];
    let will_cut = end == End::Finish || windmill(parts).is_some();
    let cuts = parts.iter().filter(|_| will_cut).flat_map(|part| &part.cuts);
    Some(&shared | &floors(cuts.map(|cut| -> &Expr { &cut.expr })))
}
