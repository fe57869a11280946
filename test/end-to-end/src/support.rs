//! What the tests have in common.

use std::path::{Path, PathBuf};

use anyhow::Result;
use kiln_harness::{Call, ForTests, Kernel, Toolchain, output_of, repository};

/// Where vectors, register tiles and cache tiles begin and end, and primes between them.
const EDGES: [i64; 19] = [0, 1, 2, 3, 5, 7, 8, 9, 13, 16, 17, 23, 31, 32, 33, 48, 63, 64, 65];
const LONG_EDGES: [i64; 8] = [127, 128, 129, 255, 256, 257, 389, 521];
/// Keeps a call to a moment, and its arrays small.
const MOST_INSTANCES: i64 = 1_500_000;

/// One `#[test]` for each name, so that they run side by side and fail apart.
macro_rules! tests {
    ($($name:ident: $body:expr;)+) => {
        $(#[test]
        fn $name() -> anyhow::Result<()> {
            $body
        })+
    };
}
pub(crate) use tests;

pub fn tools() -> &'static Toolchain {
    Toolchain::for_tests()
}

pub fn data(path: &str) -> PathBuf {
    repository().join("test/end-to-end").join(path)
}

/// What `kiln opt` prints.
pub fn kiln_opt(input: &Path, arguments: &[&str]) -> Result<String> {
    output_of(tools().kiln().arg("opt").arg(input).args(arguments))
}

/// The name of each directive in a script that Kiln has printed.
pub fn directives(script: &str) -> Vec<&str> {
    let lines = script.lines().filter(|line| !line.trim_start().starts_with('#'));
    let words = lines.filter_map(|line| Some(line.split_once('(')?.0.trim()));
    words.filter(|word| word.chars().all(|c| c.is_alphanumeric() || c == '_')).collect()
}

/// Calls in which each size takes every edge once, while the others are drawn from the edges.
pub fn awkward_calls(kernel: &Kernel) -> Result<Vec<Call>> {
    let names = kernel.size_names();
    let mut random = fastrand::Rng::with_seed(1);
    let mut calls = Vec::new();
    for &size in &EDGES[..5] {
        calls.push(kernel.call(&names.iter().map(|&name| (name.to_owned(), size)).collect())?);
    }
    for &chosen in &names {
        // A lone size is all three sides of a cube.
        for &edge in EDGES.iter().chain(&LONG_EDGES).filter(|&&edge| names.len() > 1 || edge < 300) {
            let mut room = MOST_INSTANCES / (edge * edge / 8).max(edge).max(1);
            let mut others: Vec<_> = names.iter().filter(|&&name| name != chosen).collect();
            random.shuffle(&mut others);
            let others = others.into_iter().map(|&name| {
                let size = EDGES[random.usize(1..EDGES.partition_point(|&edge| edge <= room))];
                room /= size;
                (name.to_owned(), size)
            });
            calls.push(kernel.call(&others.chain([(chosen.to_owned(), edge)]).collect())?);
        }
    }
    calls.iter_mut().step_by(2).for_each(|call| call.guard_the_end = true);
    Ok(calls)
}

/// Calls in which one array begins inside another, for every pair.
pub fn overlapping_calls(kernel: &Kernel) -> Result<Vec<Call>> {
    let names = kernel.size_names();
    let size = if names.len() > 4 { 3 } else { 11 };
    let apart = kernel.call(&names.iter().map(|&name| (name.to_owned(), size)).collect())?;
    let overlap = |(host, guest)| {
        [0, 1, size as usize - 1, (size * size - 1) as usize]
            .map(|at| apart.clone().overlapping(host, guest, at))
    };
    Ok(kernel.overlappable().into_iter().flat_map(overlap).collect())
}
