//! Which calls are tried, the smallest first.

use fastrand::Rng;
use itertools::Itertools;
use kiln_ir::prelude::*;

use crate::call::{Call, Data, Pitch};
use crate::signature::Signature;

/// No more sizes than this, and no more pairs of arrays, get a call of their own.
const MOST_SINGLED_OUT: usize = 12;

pub fn planned(signature: &Signature, longest_tile: i64) -> Vec<Call> {
    let (mut random, count) = (Rng::with_seed(0), signature.sizes.len());
    let singled_out = random.choose_multiple(0..count, MOST_SINGLED_OUT);
    let pairs = random.choose_multiple(signature.overlappable(), MOST_SINGLED_OUT);
    let mut drawn = |choices: &[i64]| {
        let mut choices = choices.to_vec();
        random.shuffle(&mut choices);
        choices.into_iter().cycle().take(count).collect_vec()
    };
    let with = |mut sizes: Vec<i64>, index: usize, size: i64| {
        sizes[index] = size;
        sizes
    };
    let plain = |sizes| Call { sizes, ..Call::default() };

    let mut sizes = [0, 1, 2].map(|size| vec![size; count]).to_vec();
    sizes.extend(singled_out.iter().flat_map(|&index| [0, 1].map(|size| with(drawn(&[3, 5]), index, size))));
    let primes: [&[i64]; 6] = [&[-3, 2, 5], &[2, 3, 5], &[5, 7, 11], &[7, 11, 13], &[16], &[17, 19, 23, 37]];
    sizes.extend(primes.map(&mut drawn));
    // Bounds near the limit of their type.
    sizes.extend([i64::MAX - 11, i64::MIN + 1].map(|base| drawn(&[base, base + 5, base + 10])));
    let mut calls = sizes.into_iter().unique().map(plain).collect_vec();
    if count == 0 {
        calls.push(plain(Vec::new()));
    }

    for (host, guest) in pairs {
        let overlapping = |cells| Call { overlap: Some((host, guest, cells)), ..plain(drawn(&[5, 6, 7])) };
        calls.extend([0, 1, -1].map(overlapping));
    }
    let has_open_stride = |it: &crate::signature::Array| {
        !it.ty.has_identity_layout() && it.ty.strides_and_offset().is_some_and(|it| it.0.contains(&None))
    };
    if signature.arrays.iter().any(has_open_stride) {
        let pitches = [Pitch::Short, Pitch::Zero, Pitch::Negative];
        calls.extend(pitches.map(|pitch| Call { pitch, ..plain(drawn(&[5, 6, 7])) }));
    }

    // A second tile, with a ragged edge, in one dimension at a time and then in all.
    let long = (longest_tile + longest_tile / 8 + 3).max(67);
    let first_long = calls.len();
    calls.extend(singled_out.iter().map(|&index| plain(with(drawn(&[35, 37, 41]), index, long))));
    calls.extend((count > 1).then(|| plain(drawn(&[long, long + 1, long + 2]))));
    for (number, call) in calls.iter_mut().enumerate() {
        let is_mixed = number % 2 == 1 && number < first_long;
        (call.seed, call.data) = (number as i64, if is_mixed { Data::Mixed } else { Data::Wide });
    }
    calls
}

/// A size that stands out stays while the others can shrink. `None` if all are tiny, or far too large to matter.
pub fn smaller(call: &Call) -> Option<Call> {
    let largest = call.sizes.iter().copied().max().filter(|largest| (2..1 << 32).contains(largest))?;
    let is_minor = |size: i64| size > 3 && size < largest * 2 / 3;
    let has_minor = call.sizes.iter().any(|&size| is_minor(size));
    let shrink = |&size: &i64| if size > 1 && (is_minor(size) || !has_minor) { (size / 2) | 1 } else { size };
    Some(Call { sizes: call.sizes.iter().map(shrink).collect(), ..call.clone() })
}
