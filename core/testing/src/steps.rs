//! Steps that apply to a schedule, whether or not they are legal.

use itertools::Itertools;
use kiln_clay::Step;
use kiln_math::{Constraint, Expr};
use kiln_scop::sketch::sketch;
use kiln_scop::{Schedule, Scop};
use proptest::array::uniform;
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};

const MOST_PIECES: usize = 12;
const MOST_LOOPS: usize = 8;
/// About one in three applies.
const GUESSES_PER_STEP: usize = 4;

/// Which steps to draw from. Each includes those before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kinds {
    /// Reordering, fission, fusion, embedding and affine changes of dimensions.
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

/// Steps whose places are fractions of whatever schedule they meet, so that shrinking can drop any of them.
#[derive(Debug)]
pub struct Guesses {
    guesses: Vec<Guess>,
    most: usize,
}

#[derive(Debug)]
struct Guess {
    kind: usize,
    places: [Index; 5],
    /// A factor, two sizes and a constant.
    numbers: (i64, i64, i64, i64),
    coefficients: [i64; MOST_LOOPS + 5],
    order: [u8; MOST_PIECES],
    flags: [bool; 2],
}

pub fn guesses(most: usize, kinds: Kinds) -> impl Strategy<Value = Guesses> {
    let numbers = (select(&[1, 1, -1, -1, 2, -2][..]), 2..=4_i64, 2..=4_i64, -3..=2_i64);
    let coefficients = uniform(select(&[0, 0, 0, 1, -1][..]));
    let guess = (
        0..[14, 16, 20, 27, 30_usize][kinds as usize],
        numbers,
        coefficients,
        any::<([Index; 5], [u8; MOST_PIECES], [bool; 2])>(),
    )
        .prop_map(|(kind, numbers, coefficients, (places, order, flags))| Guess {
            kind,
            places,
            numbers,
            coefficients,
            order,
            flags,
        });
    vec(guess, 1..=GUESSES_PER_STEP * (most + 1)).prop_map(move |guesses| Guesses { guesses, most })
}

/// A [`nest`](crate::nest), and up to `most` steps that apply to it one after the other.
pub fn nest_with_steps(most: usize, kinds: Kinds) -> impl Strategy<Value = (String, Vec<Step>)> {
    (crate::nest(), guesses(most, kinds)).prop_map(|(text, guesses)| {
        let steps = guesses.steps(&sketch(&text), |_| true);
        (text, steps)
    })
}

impl Guesses {
    /// Those that change the schedule one after the other, from the original on, into one that `keep` accepts.
    pub fn steps(&self, scop: &Scop, mut keep: impl FnMut(&Schedule) -> bool) -> Vec<Step> {
        let mut schedule = scop.original.clone();
        let applied = self.guesses.iter().filter_map(|guess| {
            let (step, mut after) = (guess.step(scop, &schedule), schedule.clone());
            step.apply(scop, &mut after).ok()?;
            let is_small =
                after.pieces.len() <= MOST_PIECES && after.pieces.iter().all(|it| it.depth() <= MOST_LOOPS);
            (is_small && after != schedule).then(|| {
                keep(&after).then(|| {
                    schedule = after;
                    step
                })
            })
        });
        applied.take(self.most).flatten().collect()
    }
}

impl Guess {
    fn step(&self, scop: &Scop, schedule: &Schedule) -> Step {
        let Guess { kind, places, numbers: (factor, size, other_size, constant), coefficients, order, flags } =
            *self;
        let piece = places[0].get(&schedule.pieces);
        let mut at = piece.position[..=places[1].index(piece.position.len())].to_vec();
        let [depth, other_depth] = [places[2], places[3]].map(|it| 1 + it.index(piece.depth().max(1)));
        let mut coefficients = coefficients.into_iter();
        let mut sparse = |count: usize| coefficients.by_ref().take(count).collect_vec();
        let parameters = sparse(if flags[0] { scop.parameters.len() } else { 0 });
        match kind {
            0 | 1 => {
                at.pop();
                Step::Reorder {
                    order: (0..schedule.child_count(&at)).sorted_by_key(|&it| order[it]).collect(),
                    at,
                }
            }
            2 => Step::Split { at, depth },
            3 | 4 => Step::Fuse { at },
            5 => Step::Shift { at, depth, parameters, constant },
            6 => Step::Skew { at, depth, by_depth: other_depth, factor },
            7 => Step::Reshape { at, depth, iterator: other_depth, factor },
            8 => Step::Reverse { at, depth },
            9 | 10 => Step::Interchange { at, depth, other_depth },
            11 => Step::Grain { at, depth, factor: size },
            12 => Step::Densify { at, depth },
            13 if flags[0] => Step::Unembed { at },
            13 => Step::Embed { at },
            14 => {
                let iterators =
                    sparse(if places[4].index(4) == 3 { scop[piece.statement].depth() } else { 0 });
                let mut time = sparse(piece.depth());
                time.iter_mut().skip(depth - 1).take(1).for_each(|coefficient| *coefficient = factor);
                let rest = Constraint::non_negative(Expr::affine(&iterators, &parameters, constant));
                Step::IndexSetSplit { at, time, rest }
            }
            15 => Step::Collapse { at },
            16 => Step::Stripmine { at, depth, size },
            17 => Step::Linearize { at, depth },
            18 | 19 => Step::Tile { at, depths: vec![depth, other_depth], sizes: vec![size, other_size] },
            20..=22 => Step::Parallelize { at },
            23 => Step::Unroll { at, factor: size },
            24 => Step::UnrollJam { at, factor: size },
            25 | 26 => Step::Vectorize { at, lanes: size },
            _ => {
                let array = scop[places[4].get(&scop[piece.statement].accesses).array].name.clone();
                Step::Pack { at, array, read: flags[0].then_some(1 + usize::from(flags[1])) }
            }
        }
    }
}

/// The schedule that these steps make of `start`.
pub fn applied(scop: &Scop, start: &Schedule, steps: &[Step]) -> Schedule {
    let mut schedule = start.clone();
    steps.iter().for_each(|step| step.apply(scop, &mut schedule).unwrap());
    schedule
}
