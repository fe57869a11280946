//! Matches the pieces of two nests by the cuts that made them.

use itertools::Itertools;
use kiln_math::Constraint;

use crate::pieces::{Pieces, identity};

/// A piece, and those of its conditions that are still to be accounted for.
#[derive(Clone)]
pub struct Part {
    pub piece: usize,
    pub cuts: Vec<Constraint>,
}

/// Some instances of a statement, as the first nest divides them and as the second does. They have no cut in common.
pub struct Match(pub [Vec<Part>; 2]);

impl Match {
    pub fn is_one_to_one(&self) -> bool {
        self.0.iter().all(|parts| parts.len() == 1)
    }
}

pub fn matches(nests: &[Pieces; 2]) -> Vec<Match> {
    let mut matches = Vec::new();
    let [from, to] = [0, 1].map(|side| statements(&nests[side]));
    for (from, to) in from.into_iter().zip(to) {
        let identities = |side: usize, parts: &[Part]| {
            parts.iter().map(|part| identity(&nests[side][part.piece])).collect_vec()
        };
        if identities(0, &from) == identities(1, &to) {
            let whole = |part: Part| vec![Part { cuts: Vec::new(), ..part }];
            matches.extend(from.into_iter().zip(to).map(|(from, to)| Match([whole(from), whole(to)])));
        } else {
            divide(from, to, &mut matches);
        }
    }
    matches
}

/// The parts of each statement.
pub fn statements(nest: &Pieces) -> Vec<Vec<Part>> {
    let part =
        |piece| Part { piece, cuts: nest[piece].conditions.iter().map(Constraint::tightened).collect() };
    let chunks = (0..nest.0.len()).chunk_by(|&piece| nest[piece].statement);
    chunks.into_iter().map(|(_, pieces)| pieces.map(part).collect()).collect()
}

fn divide(from: Vec<Part>, to: Vec<Part>, matches: &mut Vec<Match>) {
    match from[0].cuts.iter().find_map(|cut| sides(&from, cut).zip(sides(&to, cut))) {
        Some((from, to)) => from.into_iter().zip(to).for_each(|(from, to)| divide(from, to, matches)),
        None => matches.push(Match([from, to])),
    }
}

pub fn negation(cut: &Constraint) -> Constraint {
    Constraint::non_negative(-cut.expr.clone() - 1)
}

/// The parts where a cut holds and those where it fails, if it goes between them all.
fn sides(parts: &[Part], cut: &Constraint) -> Option<[Vec<Part>; 2]> {
    let opposite = negation(cut);
    let is_whole = |side: &Vec<Part>| {
        !side.is_empty() && side.iter().all(|part| part.cuts.is_empty() == (side.len() == 1))
    };
    // Where the same cut was made twice, an empty part lists both of its sides.
    [false, true].into_iter().find_map(|by_last| {
        let mut sides = [Vec::new(), Vec::new()];
        for mut part in parts.iter().cloned() {
            let mut mentions = part.cuts.iter().positions(|own| own == cut || *own == opposite);
            let index = if by_last { mentions.next_back() } else { mentions.next() }?;
            sides[usize::from(part.cuts.remove(index) == opposite)].push(part);
        }
        sides.iter().all(is_whole).then_some(sides)
    })
}

/// Parts that lie like the sails of a windmill, so that no cut goes between them all, and no two can be joined.
pub fn windmill(parts: &[Part]) -> Option<Vec<Part>> {
    match parts[0].cuts.iter().find_map(|cut| sides(parts, cut)) {
        Some(sides) => sides.iter().find_map(|side| windmill(side)),
        None => (parts.len() > 1).then(|| parts.to_vec()),
    }
}
