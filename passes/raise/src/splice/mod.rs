//! Puts a region's guard and the call of its kernel in front of the original loops, which stay as the fallback.

mod calls;
mod numbers;

pub use calls::is_passed;
use std::collections::HashSet;

use itertools::Itertools;
use kiln_llvm::{Block, Builder, Function, PointerUse, Type, Value};
use kiln_math::Formula;
use numbers::Numbers;

use crate::errno;
use crate::guard::LEAST_STORES;
use crate::memory::Array;
use crate::ranges::{add, formula, multiply};
use crate::regions::{Region, lifetime_markers};
use crate::symbolic::Parameter;
use crate::trace::Export;

impl Region {
    /// `kernel` is what has become of [`Region::mlir`], linked into the module.
    pub fn splice(&self, kernel: Function) {
        let fallback = self.preheader.split_before(self.preheader.terminator());
        self.preheader.terminator().erase();
        self.fallback_notice.iter().for_each(|notice| say(fallback, notice));
        let join = self.exit.split_before(self.exit.instructions().next().expect("a block has a terminator"));
        let builder =
            Builder::at_end(self.preheader, self.location.or(self.blocks[0].terminator().location()));
        self.keep_variables_alive(&builder, join);
        let mut numbers = Numbers::new(&builder, &self.parameters, fallback);
        self.test(&mut numbers);

        let mut arguments =
            self.memory.arrays.iter().flat_map(|array| descriptor(&mut numbers, array)).collect_vec();
        arguments.extend(self.kernel.parameters.iter().map(|&number| numbers.parameter(number)));
        arguments.extend(self.kernel.arguments.iter().map(|&argument| numbers.invariant(argument)));
        arguments.extend(self.clock.settings().iter().map(|setting| numbers.formula(setting)));
        let known = |(value, export): &(Value, Export)| match export {
            Export::Known(form) => Some(numbers.value(&form.polynomial, value.ty())),
            Export::Result(_) => None,
        };
        let known = self.trace.exports.iter().map(known).collect_vec();
        numbers.require(&Formula::TRUE);

        let entry = calls::entry(kernel, &arguments, &self.kernel.calls, &self.clock, join.function());
        entry.add("norecurse");
        let returned = builder.call(entry, &arguments);
        self.declare_effects(returned, arguments.len());
        let mut results = (1..).map(|index| builder.field(returned, index));
        let values = known.into_iter().filter_map(|value| value.or_else(|| results.next())).collect_vec();
        builder.branch(calls::has_run(&builder, returned), join, fallback);
        self.merge(join, builder.block(), &values);
    }

    /// No caller can tell that a kernel has buffers and threads, so LLVM may infer of the function what it did before.
    fn declare_effects(&self, call: Value, arguments: usize) {
        let unused = PointerUse { reads: false, writes: false };
        let words = |array: &Array| {
            vec![
                PointerUse { reads: array.is_read, writes: array.is_written };
                3 + 2 * array.dimensions.len()
            ]
        };
        let uses = self.memory.arrays.iter().flat_map(words).pad_using(arguments, |_| unused).collect_vec();
        call.declare_effects(&uses, self.kernel.calls.iter().any(|it| errno::is_set_by(it.instruction)));
    }

    fn test(&self, numbers: &mut Numbers) {
        let least = if self.thresholds { LEAST_STORES } else { i64::MIN / 4 };
        let is_large = Formula::constant(least).at_most(self.guard.stores.clone());
        let is_at_hand =
            |it: &Parameter| !matches!(it, Parameter::Value(value) if !self.parameters.is_harmless(*value));
        // Small runs should pay for as few tests as possible.
        if self.thresholds && self.parameters.all.iter().all(is_at_hand) {
            numbers.require(&is_large);
        }
        self.guard.tests.iter().for_each(|test| numbers.require(test));
        if self.thresholds {
            numbers.require(&is_large);
        }
        self.guard.calls.iter().for_each(|&call| _ = numbers.invariant(call));
        numbers.require(&self.clock.end().at_most(Formula::constant(1 << (63 - calls::CODE_BITS))));
        let dimensions = self.memory.arrays.iter().flat_map(|array| &array.dimensions);
        numbers.require(&Formula::all(dimensions.map(|it| Formula::constant(0).at_most(it.least.clone()))));
        for array in self.memory.arrays.iter().filter(|array| array.is_written) {
            self.guard.doubtful.iter().for_each(|&load| self.require_apart(numbers, array, load));
        }
    }

    fn require_apart(&self, numbers: &mut Numbers, array: &Array, load: Value) {
        let builder = numbers.builder;
        let [cell, read] = [array.element, load.ty()].map(|ty| builder.module.bytes(ty));
        let (mut low, mut high) = (formula(&array.offset).plus(-read), formula(&array.offset).plus(cell));
        for dimension in &array.dimensions {
            let span = multiply(dimension.size.clone().plus(-1), formula(&(dimension.stride.clone() * cell)));
            low = add(low, Formula::min([span.clone(), Formula::constant(0)]));
            high = add(high, Formula::max([span, Formula::constant(0)]));
        }
        let [low, high] =
            [low, high].map(|end| builder.advance(numbers.invariant(array.base), numbers.formula(&end)));
        let address = numbers.invariant(self.parameters.operands(load)[0]);
        numbers.require_value(calls::is_outside(builder, [address, low, high]));
    }

    /// A variable that is declared in the loops is now used before them too. Outside the region it still shares its
    /// place on the stack.
    fn keep_variables_alive(&self, before: &Builder, join: Block) {
        let (after, mut moved) = (Builder::at_start(join), HashSet::new());
        for marker in lifetime_markers(&self.blocks) {
            let is_start = marker.callee().is_some_and(|it| it.value().name().contains(".start"));
            if moved.insert((marker.operand(0), is_start)) {
                if is_start { before } else { &after }.repeat(marker, &[]);
            }
            marker.erase();
        }
    }

    fn merge(&self, join: Block, from_kernel: Block, values: &[Value]) {
        for (&(old, _), &new) in self.trace.exports.iter().zip(values) {
            let later =
                old.uses().into_iter().filter(|used| !self.parameters.is_inside(used.user())).collect_vec();
            let merged = Builder::at_start(join).phi(&[(old, self.exit), (new, from_kernel)]);
            later.into_iter().for_each(|used| used.replace(merged));
        }
    }
}

/// The values that MLIR passes a memref as.
fn descriptor(numbers: &mut Numbers, array: &Array) -> Vec<Value> {
    let start =
        numbers.builder.advance(numbers.invariant(array.base), numbers.formula(&formula(&array.offset)));
    let sizes = array.dimensions.iter().map(|dimension| dimension.size.clone());
    let strides = array.dimensions.iter().map(|dimension| formula(&dimension.stride));
    let layout =
        [Formula::constant(0)].into_iter().chain(sizes).chain(strides).map(|it| numbers.formula(&it));
    [start, start].into_iter().chain(layout).collect()
}

fn say(block: Block, notice: &str) {
    const STANDARD_ERROR: i64 = 2;
    let builder = Builder::at_start(block);
    let (int, size) = (builder.module.integer(32), builder.module.integer(64));
    let write = builder.module.declare("write", Type::function(size, &[int, builder.module.pointer(), size]));
    builder.call(
        write,
        &[int.constant(STANDARD_ERROR), builder.text(notice), size.constant(notice.len() as i64)],
    );
}
