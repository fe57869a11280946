//! Tells the stride of a sliding window, which is mostly 1, from the pitch of an array, which is not.

use itertools::Itertools;

use crate::ir::Opcode::*;
use crate::ir::*;

/// Instructions from a product to the use that tells.
const MOST_STEPS: usize = 4;

/// The variables that multiply a counter, to which another is then added. The sum is compared, as at a padded border,
/// or it is the column of an address whose row is such a sum too.
pub fn of_windows(analyses: Analyses, blocks: &[Block]) -> Vec<Value> {
    let is_counter = |it: Value| {
        it.opcode() == Some(Phi)
            && it.block().is_some_and(|it| blocks.contains(&it) && analyses.loop_headed_by(it).is_some())
    };
    let products =
        blocks.iter().flat_map(|it| it.body()).filter(|it| it.opcode() == Some(Mul)).filter_map(|product| {
            let factors = [0, 1].map(|it| narrow(product.operand(it)));
            let stride = factors.into_iter().filter(|&it| !is_counter(it)).exactly_one().ok()?;
            let sums = sums_with(product);
            let slides = sums.iter().flat_map(|it| it.operands()).map(narrow).any(is_counter);
            (slides && stride.as_integer().is_none()).then_some((stride, sums))
        });
    let products = products.collect_vec();
    let is_window = |(stride, sums): &&(Value, Vec<Value>)| {
        let is_row = |(other, own): &(Value, Vec<Value>)| {
            let is_alike = other == stride || other.opcode() == Some(Load) && other.is_same_location(*stride);
            let mut starts = own.iter().flat_map(|it| it.users()).filter(|it| it.opcode() == Some(Mul));
            is_alike && starts.any(|start| sums_with(start).iter().any(|it| sums.contains(it)))
        };
        sums.iter().flat_map(|it| it.users()).any(|it| it.predicate().is_some() && !is_check(analyses, it))
            || products.iter().any(is_row)
    };
    products.iter().filter(is_window).map(|it| it.0).unique().collect()
}

/// Whether a comparison decides if a loop goes on, as that of a checked subscript does.
fn is_check(analyses: Analyses, comparison: Value) -> bool {
    let mut branches =
        comparison.users().into_iter().filter(|it| it.condition().is_some()).filter_map(Value::block);
    branches.any(|block| {
        block
            .successors()
            .into_iter()
            .any(|it| analyses.loops_around(it).count() < analyses.loops_around(block).count())
    })
}

fn narrow(value: Value) -> Value {
    if matches!(value.opcode(), Some(SExt | ZExt)) { value.operand(0) } else { value }
}

/// The sums that have it as a term.
fn sums_with(term: Value) -> Vec<Value> {
    let next = |terms: &Vec<Value>| {
        let users = terms.iter().flat_map(|it| it.users());
        Some(users.filter(|it| matches!(it.opcode(), Some(Add | Sub | SExt))).unique().collect())
    };
    std::iter::successors(Some(vec![term]), next).skip(1).take(MOST_STEPS).flatten().collect()
}
