//! Steps that apply to a schedule, whether or not they are legal.

use kiln_clay::Step;
use kiln_math::{Constraint, Expr};
use kiln_scop::{Schedule, Scop};

use crate::{Random, pick};

/// Which steps to draw from. Each includes those before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kinds {
    /// Reordering, fission, fusion, embedding and affine changes of dates.
    Affine,
    /// Index-set splitting and its inverse.
    Pieces,
    /// Strip-mining, its inverse and tiling.
    Tiles,
    /// Threads, unrolling and vectors.
    Marks,
    /// Packed copies of what a loop reads.
    Packs,
}

/// One to `most` steps that apply one after the other to the original schedule.
pub fn steps(random: &mut Random, scop: &Scop, most: usize, kinds: Kinds) -> Vec<Step> {
    let mut schedule = scop.original.clone();
    (0..random.usize(1..=most)).filter_map(|_| step(random, scop, &mut schedule, kinds)).collect()
}

/// Applies a step that changes the schedule, and returns it.
pub fn step(random: &mut Random, scop: &Scop, schedule: &mut Schedule, kinds: Kinds) -> Option<Step> {
    const ATTEMPTS: usize = 100;
    const MOST_PIECES: usize = 12;
    const MOST_LOOPS: usize = 8;
    (0..ATTEMPTS).find_map(|_| {
        let (step, mut after) = (guess(random, scop, schedule, kinds), schedule.clone());
        step.apply(scop, &mut after).ok()?;
        let is_small =
            after.pieces.len() <= MOST_PIECES && after.pieces.iter().all(|it| it.depth() <= MOST_LOOPS);
        (is_small && after != *schedule).then(|| {
            *schedule = after;
            step
        })
    })
}

fn guess(random: &mut Random, scop: &Scop, schedule: &Schedule, kinds: Kinds) -> Step {
    let piece = &schedule.pieces[random.usize(..schedule.pieces.len())];
    let mut at = piece.position[..random.usize(1..=piece.position.len())].to_vec();
    let [depth, other_depth] = [(); 2].map(|()| random.usize(1..=piece.depth().max(1)));
    let (factor, size) = (pick(random, &[-2, -1, -1, 1, 1, 2]), random.i64(2..=4));
    let mut sparse = |count: usize| (0..count).map(|_| pick(random, &[0, 0, 0, 1, -1])).collect::<Vec<i64>>();
    let (mut parameters, iterators) = (sparse(scop.parameters.len()), sparse(scop[piece.statement].depth()));
    let mut time = sparse(piece.depth());
    if random.bool() {
        parameters.clear();
    }
    match random.usize(..[14, 16, 20, 27, 30][kinds as usize]) {
        0 | 1 => {
            at.pop();
            let mut order: Vec<_> = (0..schedule.child_count(&at)).collect();
            random.shuffle(&mut order);
            Step::Reorder { at, order }
        }
        2 => Step::Split { at, depth },
        3 | 4 => Step::Fuse { at },
        5 => Step::Shift { at, depth, parameters, constant: random.i64(-2..=2) },
        6 => Step::Skew { at, depth, by_depth: other_depth, factor },
        7 => Step::Reshape { at, depth, iterator: other_depth, factor },
        8 => Step::Reverse { at, depth },
        9 | 10 => Step::Interchange { at, depth, other_depth },
        11 => Step::Grain { at, depth, factor: size },
        12 => Step::Densify { at, depth },
        13 if random.bool() => Step::Embed { at },
        13 => Step::Unembed { at },
        14 => {
            let iterators = if random.u8(..4) == 0 { iterators } else { Vec::new() };
            time.iter_mut().skip(depth - 1).take(1).for_each(|coefficient| *coefficient = factor);
            let rest = Constraint::non_negative(Expr::affine(&iterators, &parameters, random.i64(-3..=2)));
            Step::IndexSetSplit { at, time, rest }
        }
        15 => Step::Collapse { at },
        16 => Step::Stripmine { at, depth, size },
        17 => Step::Linearize { at, depth },
        18 | 19 => Step::Tile { at, depths: vec![depth, other_depth], sizes: vec![size, random.i64(2..=4)] },
        20..=22 => Step::Parallelize { at },
        23 => Step::Unroll { at, factor: size },
        24 => Step::UnrollJam { at, factor: size },
        25 | 26 => Step::Vectorize { at, lanes: size },
        _ => {
            let array = scop[pick(random, &scop[piece.statement].accesses).array].name.clone();
            Step::Pack { at, array, read: random.bool().then(|| random.usize(1..=2)) }
        }
    }
}
