//! How much a function does whatever its arguments are.

use kiln_ir::prelude::*;

use crate::decode::Symbols;

/// How many calls deep it looks.
const CALLS: usize = 4;

/// The operations in its loops of fixed length, and in those of its callees.
pub fn least_steps<'c>(function: OperationRef<'c>, symbols: &mut Symbols<'c>) -> u64 {
    within(function, symbols, CALLS)
}

fn within<'c>(owner: OperationRef<'c>, symbols: &mut Symbols<'c>, calls: usize) -> u64 {
    let operations = owner.blocks().first().map(|it| it.operations()).unwrap_or_default();
    let own = |operation: OperationRef<'c>| match operation.name_str() {
        "affine.for" => trips(operation).map_or(0, |it| it.saturating_mul(within(operation, symbols, calls))),
        "scf.while" => within(operation, symbols, calls),
        "func.call" if calls > 0 => symbols.callee(operation).map_or(0, |it| within(it, symbols, calls - 1)),
        name => u64::from(!name.ends_with(".yield") && !name.ends_with(".constant")),
    };
    operations.into_iter().map(own).fold(0, u64::saturating_add)
}

fn trips(counted: OperationRef) -> Option<u64> {
    let bound = |name: &str| match counted.attribute(name).ok()?.as_affine_map()?.results[..] {
        [kiln_ir::AffineExpr::Constant(it)] => Some(it),
        _ => None,
    };
    let length = bound("upperBoundMap")?.checked_sub(bound("lowerBoundMap")?)?;
    length.checked_div(counted.attribute("step").ok()?.as_integer()?)?.try_into().ok()
}
