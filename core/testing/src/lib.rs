//! Random nests and scripts, and a brute-force judge, for property tests.

pub mod brute_force;
mod nests;
mod steps;

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

pub use fastrand::Rng as Random;
pub use nests::{nest, nest_text};
pub use steps::{Kinds, step, steps};

/// Runs `case` once for each seed, and names the seed of a case that panics. `KILN_CASES` replaces `count`,
/// and `KILN_SEED` is the first seed.
pub fn for_each_seed(count: u64, mut case: impl FnMut(&mut Random)) {
    let setting = |name: &str| {
        std::env::var(name)
            .ok()
            .map(|text| text.parse::<u64>().unwrap_or_else(|_| panic!("{name} is no number")))
    };
    let first = setting("KILN_SEED").unwrap_or(0);
    for seed in first..first + setting("KILN_CASES").unwrap_or(count) {
        if let Err(panic) = catch_unwind(AssertUnwindSafe(|| case(&mut Random::with_seed(seed)))) {
            eprintln!("to repeat this case, set KILN_SEED={seed} KILN_CASES=1");
            resume_unwind(panic);
        }
    }
}

fn pick<T: Clone>(random: &mut Random, choices: &[T]) -> T {
    choices[random.usize(..choices.len())].clone()
}
