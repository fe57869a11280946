//! Checks new loops against the original ones by interpreting both.
//!
//! The checker sees two MLIR modules, and nothing of the model, the dependences or the plan that led from one to
//! the other. It calls each function that has changed in both, at many small sizes, and compares all that a caller
//! can see.
//!
//! A float is not a number here but a fingerprint of how it came about: a cell starts with a hash of its address,
//! and an operation hashes its name with its operands. Two fingerprints agree only if the same operations met the
//! same cells in the same order, so a read that sees another write shows in the result, however many registers and
//! buffers lie between. Only an addition that may be reassociated adds fingerprints, which forgets the order. A
//! comparison of floats is a bit of a hash, so both sides of a condition get their turn. Integers are computed
//! exactly, on random data, since bounds and subscripts are made of them.
//!
//! Every lane of every access must stay within its array. Memory that nothing has written holds poison, which may be
//! computed with but may not decide anything or reach a result. Each iteration of a parallel loop gets a thread of
//! its own, and two threads may not meet in a cell unless both read it or both update it atomically.
//!
//! What it cannot prove:
//!
//! - Anything about sizes that it has not tried. It tries empty, tiny and prime sizes, sizes past the largest
//!   constant of the new loops, overlapping arguments and overlapping rows. Fixed sizes are run as they are, or not
//!   at all if that takes too many steps.
//! - That an integer comes from the right write, if the wrong one gives the same result on all the data tried.
//! - Anything about cells of different widths that overlap in part. A cell is known by its first byte.
//! - That the steps before and after are right: raising C to MLIR, lowering, and LLVM.

mod call;
mod code;
mod compare;
mod decode;
mod machine;
mod memory;
mod report;
mod scalar;
mod search;
mod signature;
mod view;
mod work;

use kiln_ir::prelude::*;
pub use report::{Evidence, Failure, Report, Verdict};
use rustc_hash::FxHashMap;
pub use search::IDLE;

/// The attribute of an `scf.if` that has new loops on its first side.
const APPLIED: &str = "clay.applied";

#[derive(Clone, Copy)]
pub struct Options<'a> {
    /// How many scalar operations one call of an original function may take.
    pub steps: u64,
    /// The text that the original was parsed from, which has the names of its values.
    pub source: &'a str,
}

impl Options<'_> {
    pub const STEPS: u64 = 1 << 28;
}

/// A report for each region of `transformed`, in the functions that differ from those of `original`.
pub fn verify<'c>(
    original: OperationRef<'c>,
    transformed: OperationRef<'c>,
    options: Options,
) -> Vec<Report<'c>> {
    let regions = |function: OperationRef| {
        function.descendants().iter().filter_map(|it| it.attribute(APPLIED).ok()).count()
    };
    let originals: FxHashMap<_, _> = functions(original).into_iter().collect();
    let pairs =
        functions(transformed).into_iter().filter_map(|(name, new)| Some((*originals.get(&name)?, new)));
    let mut symbols = decode::Symbols::default();
    pairs
        .filter(|&(old, new)| regions(new) > regions(old))
        .flat_map(|(old, new)| search::check(old, new, &mut symbols, options))
        .collect()
}

/// Names what a function is in. Modules need no names, so each also has its number in the text.
type Path = Vec<(Option<usize>, Option<String>)>;

fn functions(top: OperationRef) -> Vec<(Path, OperationRef)> {
    let operations = top.descendants();
    let named = |name: &'static str| operations.iter().copied().filter(move |it| it.name_str() == name);
    let modules: FxHashMap<_, _> = named("builtin.module").map(Key).zip(0..).collect();
    let step = |it: OperationRef| (modules.get(&Key(it)).copied(), it.symbol());
    named("func.func").map(|function| (function.ancestors().map(step).collect(), function)).collect()
}
