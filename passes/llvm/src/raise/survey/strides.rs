//! Tells the stride of a sliding window, which is mostly 1, from the pitch of an array, which is not.

use itertools::Itertools;

use crate::ir::Opcode::*;
use crate::ir::*;

/// Instructions from a product to the use that tells.
const MOST_STEPS: usize = 4;

/// The variables that multiply a counter on the way to a comparison, as at a padded border, or that multiply two
/// counters of one address, each with a further counter added.
pub fn of_windows(analyses: Analyses, blocks: &[Block]) -> Vec<Value> {
    let is_counter = |it: Value| {
        it.opcode() == Some(Phi)
            && it.block().is_some_and(|it| blocks.contains(&it) && analyses.loop_headed_by(it).is_some())
    };
    let products =
        blocks.iter().flat_map(|it| it.body()).filter(|it| it.opcode() == Some(Mul)).filter_map(|product| {
            let factors = [0, 1].map(|it| narrow(product.operand(it)));
            let stride = factors.into_iter().filter(|&it| !is_counter(it)).exactly_one().ok()?;
            stride.as_integer().is_none().then_some((product, stride))
        });
    let slides = |product: Value| {
        sums_with(product).iter().any(|it| it.operands().into_iter().map(narrow).any(is_counter))
    };
    let products = products.filter(|it| slides(it.0)).collect_vec();
    let users = |product: Value| sums_with(product).into_iter().flat_map(Value::users);
    let is_window = |&&(product, stride): &&(Value, Value)| {
        let is_alike =
            |other: Value| other == stride || other.is_same_location(stride) && other.opcode() == Some(Load);
        let is_row = |it: &(Value, Value)| {
            it.0 != product && is_alike(it.1) && users(it.0).any(|it| it.opcode() == Some(Mul))
        };
        users(product).any(|it| it.predicate().is_some()) || products.iter().any(is_row)
    };
    products.iter().filter(is_window).map(|it| it.1).unique().collect()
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
