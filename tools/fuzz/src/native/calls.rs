//! The sizes, layouts and overlaps with which compiled programs are called.

use fastrand::Rng;
use itertools::Itertools;

use crate::program::{Layout, Listing, Operand, Program};

/// The operations that a call of a large program may take.
const WORK: i64 = 24_000_000;

#[derive(Clone, Debug, Default)]
pub struct Call {
    pub sizes: [i64; 2],
    /// Where far loops start: for a 64-bit, a 32-bit and an unsigned counter.
    pub bases: [i64; 3],
    /// The second array starts this many cells after the first.
    pub overlap: Option<(usize, usize, i64)>,
    pub pitch: Pitch,
    /// What it is before the call.
    pub errno: i32,
}

/// How far apart the rows of strided arrays are.
#[derive(Clone, Copy, Debug, Default)]
pub enum Pitch {
    #[default]
    Padded,
    /// The size `m`, however long the rows are.
    Size,
    Short,
    Zero,
    Negative,
}

impl Call {
    /// In C the cells of a row are always neighbours.
    pub fn strides(&self, array: &Operand, has_gaps: bool) -> Vec<i64> {
        let (is_strided, inner) =
            (array.layout == Layout::Strided, 1 + i64::from(has_gaps) * (self.sizes[0] % 2));
        let pitch = |dense: i64| match self.pitch {
            Pitch::Padded => dense + 1,
            Pitch::Size => self.sizes[1].min(dense),
            Pitch::Short => dense.min(3),
            Pitch::Zero => 0,
            Pitch::Negative => -dense,
        };
        match array.shape[..] {
            [] => vec![],
            [_] => vec![if is_strided { pitch(1) } else { 1 }],
            [_, columns, ..] if is_strided => vec![pitch(columns * inner), inner],
            [_, columns, ..] => vec![columns, 1],
        }
    }
}

/// Empty, tiny, prime and random sizes; then far counters, overlapping rows and overlapping arrays.
pub fn small(listing: &Listing, random: &mut Rng) -> Vec<Call> {
    let Listing { ref arrays, max_size, .. } = *listing;
    let sized = |sizes| Call { sizes, ..Call::default() };
    let fixed = [[0, 0], [0, 7], [7, 0], [1, 1], [2, 3], [13, 17], [max_size, 32]];
    let mut calls =
        fixed.into_iter().chain([[(); 2].map(|()| random.i64(1..=max_size))]).map(sized).collect_vec();
    let far = (1 << 40) - 9;
    let bases = [[i64::MAX - 256, i64::from(i32::MAX) - 256, -256], [far, i64::from(i32::MIN) + 256, -21]];
    calls.extend(bases.map(|bases| Call { bases, ..sized([23, 5]) }));
    if arrays.iter().any(|array| array.layout == Layout::Strided) {
        let pitches = [Pitch::Size, Pitch::Short, Pitch::Zero, Pitch::Negative];
        calls.extend(pitches.map(|pitch| Call { pitch, ..sized([random.i64(2..12), random.i64(2..12)]) }));
    }
    let cells = |array: usize| arrays[array].shape.iter().product::<i64>();
    let pairs = (0..arrays.len()).filter(|&it| !arrays[it].holds_divisors).permutations(2);
    let pairs = pairs.filter_map(|pair| {
        let (host, guest, distance) = (pair[0], pair[1], [0, 1, random.i64(2..60)][random.usize(..3)]);
        let fits = arrays[guest].layout != Layout::Strided && cells(guest) + distance <= cells(host);
        let is_possible = arrays[guest].global.is_none() && (arrays[host].global.is_none() || fits);
        (is_possible && arrays[host].element == arrays[guest].element).then_some((host, guest, distance))
    });
    let pairs = pairs.collect_vec();
    calls.extend(
        random
            .choose_multiple(pairs, 4)
            .into_iter()
            .map(|pair| Call { overlap: Some(pair), ..sized([11, 9]) }),
    );
    calls
}

/// Both sizes as large as the work allows, and then each at the cost of the other.
pub fn large(program: &Program, max_size: i64, random: &mut Rng) -> Vec<Call> {
    // Only programs with small arrays get past 700. One long call shows whether their memory is quadratic.
    let square = if max_size > 700 { (max_size, 8 * WORK) } else { (max_size, WORK) };
    let oblong = (max_size.min(700), WORK);
    let call = |((most, work), yielding): ((i64, i64), &[usize])| {
        let mut sizes = [(); 2].map(|()| random.i64(most * 3 / 4..=most));
        while program.work(sizes) > work && sizes != [1, 1] {
            let can_yield = yielding.iter().all(|&it| sizes[it] > 12);
            for &it in if can_yield { yielding } else { &[0, 1] } {
                sizes[it] = (sizes[it] * 5 / 6).max(1);
            }
        }
        Call { sizes, ..Call::default() }
    };
    [(square, &[0, 1][..]), (oblong, &[0]), (oblong, &[1])].into_iter().map(call).collect()
}
