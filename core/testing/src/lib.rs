//! Strategies for nests and scripts, and a brute-force judge, for property tests.

pub mod brute_force;
mod nests;
mod steps;

use std::cell::RefCell;

pub use nests::nest;
use proptest::strategy::{Strategy, ValueTree};
use proptest::test_runner::{Config, RngSeed, TestRunner};
pub use steps::{Guesses, Kinds, applied, guesses, nest_with_steps};

/// Runs `property` on the same cases every time, and shrinks one on which it panics. `KILN_CASES` replaces `cases`,
/// and `KILN_SEED` gives other ones.
#[track_caller]
pub fn for_all<S: Strategy>(cases: u32, strategy: S, property: impl FnMut(S::Value)) {
    let setting = |name: &str| {
        std::env::var(name).ok().map(|text| text.parse().unwrap_or_else(|_| panic!("{name} is no number")))
    };
    let mut runner = runner(setting("KILN_CASES").unwrap_or(cases), setting("KILN_SEED").unwrap_or(0));
    let property = RefCell::new(property);
    let outcome = runner.run(&strategy, |case| {
        property.borrow_mut()(case);
        Ok(())
    });
    if let Err(failure) = outcome {
        panic!("{failure}");
    }
}

/// The same values every time, without end.
pub fn samples<S: Strategy>(strategy: S) -> impl Iterator<Item = S::Value> {
    let mut runner = runner(0, 0);
    std::iter::repeat_with(move || strategy.new_tree(&mut runner).expect("nothing is filtered out").current())
}

fn runner(cases: u32, seed: u32) -> TestRunner {
    let rng_seed = RngSeed::Fixed(seed.into());
    TestRunner::new(Config {
        cases,
        rng_seed,
        max_shrink_iters: 20_000,
        failure_persistence: None,
        ..Config::default()
    })
}
