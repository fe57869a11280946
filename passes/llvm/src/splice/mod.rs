//! Puts a region's guard and the call of its kernel in front of the original loops, which stay as the fallback.

mod calls;
mod locals;
mod numbers;
mod probes;
pub mod stubs;

use std::collections::{HashMap, HashSet};

use calls::{Beyond, PointerUse};
use inkwell::AddressSpace;
use itertools::Itertools;
use kiln_math::Formula;
use kiln_nest::ValueId;
use kiln_protocol::profile::{IS_ORIGINAL, NOTE_SIZE};
use kiln_scop::{ArrayId, Assumption, Memory, Region};
use kiln_target::thresholds::LEAST_STORES;
use numbers::Numbers;
pub use probes::Extent;

use crate::ir::*;
use crate::raise::Raised;
use crate::raise::calls::{lifetime_markers, sets_errno};
use crate::raise::dataflow::Export;
use crate::raise::memory::Array;
use crate::raise::symbolic::Parameter;

type Basic = inkwell::values::BasicValueEnum<'static>;
type Integer = inkwell::values::IntValue<'static>;
type Pointer = inkwell::values::PointerValue<'static>;

impl Raised {
    /// `kernel` is what has become of the nest, linked into the module. If it `instruments`, the guard reports to
    /// `kiln profile`, from inside the probes of an [`Extent`].
    pub fn splice(&self, region: &Region, kernel: Function, instruments: bool) -> Built {
        let fallback = self.preheader.split_before(self.preheader.get_terminator());
        self.preheader.terminator().erase();
        self.fallback_notice.iter().try_for_each(|notice| say(fallback, notice))?;
        let join = self.exit.split_before(self.exit.get_first_instruction());
        let builder = Builder::at_end(self.preheader);
        let location = self.location.or(self.blocks[0].terminator().location());
        location.inspect(|&location| builder.set_current_debug_location(location));
        self.keep_variables_alive(&builder, join);
        let pointers = self.read_static_pointers(&builder);
        if instruments {
            let is_original = probes::call(&builder, IS_ORIGINAL, &[], true)?.expect("it gives a word");
            let (next, zero) = (join.function().append_block(), probes::word(&builder, 0));
            builder.build_conditional_branch(
                builder.build_int_compare(IntPredicate::EQ, is_original, zero, "")?,
                next,
                fallback,
            )?;
            builder.position_at_end(next);
        }
        let mut numbers = Numbers::new(&builder, &self.parameters, fallback, instruments);
        numbers.invariants.extend(pointers);
        self.test(&mut numbers, region, instruments)?;

        let copies = locals::copies(&self.memory.arrays, join.function())?;
        let arguments = self.arguments(&mut numbers, &copies)?;
        let known = |(value, export): &(Value, Export)| match export {
            Export::Known(form) => numbers.value(&form.polynomial, value.ty()).map(Some),
            Export::Result(_) => Ok(None),
        };
        let known: Vec<_> = self.dataflow.exports.iter().map(known).try_collect()?;
        numbers.require(Assumption::NoOverflow, &Formula::TRUE)?;

        let entry = calls::entry(kernel, &arguments, &self.interface.calls, &self.clock, join.function())?;
        copies.iter().try_for_each(|it| it.fill(&builder))?;
        let returned = self.call(&builder, entry, &arguments, instruments)?;
        copies.iter().try_for_each(|it| it.hand_back(&builder))?;
        let mut results =
            (1..).map(|index| builder.build_extract_value(returned.into_struct_value(), index, ""));
        let values = known.into_iter().filter_map(|value| value.map(Ok).or_else(|| results.next()));
        let values: Vec<_> = values.try_collect()?;
        builder.build_conditional_branch(calls::has_run(&builder, returned)?, join, fallback)?;
        self.merge(join, builder.block(), &values)
    }

    /// Reads each once, for the guard and the original loops alike. LLVM would join their reads in a phi, and then no
    /// longer know, in the whole file, that nothing else points to the same memory.
    fn read_static_pointers(&self, builder: &Builder) -> HashMap<Value, Value> {
        let mut known = HashMap::new();
        for load in self.blocks.iter().flat_map(|it| it.body()).filter(|it| it.opcode() == Some(Opcode::Load))
        {
            let is_static = load.ty().is_pointer() && load.operand(0).global_type().is_some();
            let is_fixed = |&it: &Value| self.parameters.is_certain(it) && self.parameters.is_harmless(it);
            if let Some(first) = self.parameters.representative(load).filter(|it| is_static && is_fixed(it)) {
                let early = *known.entry(first).or_insert_with(|| builder.repeat(first, &[]));
                load.replace_in(load.users(), early);
            }
        }
        known
    }

    fn arguments(&self, numbers: &mut Numbers, copies: &[locals::Copy]) -> Built<Vec<Basic>> {
        let mut arguments: Vec<Basic> = Vec::new();
        // The values that MLIR passes a memref as.
        for array in &self.memory.arrays {
            let base = copies
                .iter()
                .find(|it| it.original == array.base)
                .map_or(array.base, |it| Value::of(it.stand_in));
            arguments.extend([Basic::from(numbers.address(base, &Formula::from(&array.offset))?); 2]);
            let sizes = array.dimensions.iter().map(|dimension| dimension.size.clone());
            let strides = array.dimensions.iter().map(|dimension| Formula::from(&dimension.stride));
            for word in [Formula::constant(0)].into_iter().chain(sizes).chain(strides) {
                arguments.push(numbers.formula(&word)?.into());
            }
        }
        for &number in &self.interface.parameters {
            arguments.push(numbers.parameter(number)?.into());
        }
        for &argument in &self.interface.arguments {
            arguments.push(numbers.invariant(argument)?);
        }
        for setting in self.clock.settings() {
            arguments.push(numbers.formula(&setting)?.into());
        }
        Ok(arguments)
    }

    /// No caller can tell that a kernel has buffers and threads, so LLVM may infer of the function what it did before.
    fn call(
        &self,
        builder: &Builder,
        entry: Function,
        arguments: &[Basic],
        instruments: bool,
    ) -> Built<Basic> {
        let words = |it: &Array| {
            vec![PointerUse { reads: it.is_read, writes: it.is_written }; 3 + 2 * it.dimensions.len()]
        };
        let uses = self.memory.arrays.iter().flat_map(words).collect_vec();
        let sets_errno = self.interface.calls.iter().any(|it| sets_errno(it.instruction));
        let effects = match (instruments, sets_errno) {
            (true, _) => Beyond::Anything,
            (false, true) => Beyond::Errno,
            (false, false) => Beyond::Nothing,
        };
        calls::call_with_effects(builder, entry, arguments, &uses, effects)
    }

    fn test(&self, numbers: &mut Numbers, region: &Region, instruments: bool) -> Built {
        let least = if self.thresholds { LEAST_STORES } else { i64::MIN / 4 };
        let is_large = Formula::constant(least).at_most(self.guard.stores.clone());
        let is_at_hand =
            |it: &Parameter| !matches!(it, Parameter::Value(value) if !self.parameters.is_harmless(*value));
        // Small runs should pay for as few tests as possible.
        let is_early = self.thresholds && self.parameters.all.iter().all(is_at_hand);
        if is_early {
            instruments.then(|| self.note_sizes(numbers, region)).transpose()?;
            numbers.require(Assumption::EnoughWork, &is_large)?;
        }
        self.guard.tests.iter().try_for_each(|test| numbers.require(Assumption::PlainIntegers, test))?;
        if self.thresholds {
            (instruments && !is_early).then(|| self.note_sizes(numbers, region)).transpose()?;
            numbers.require(Assumption::EnoughWork, &is_large)?;
        }
        self.guard.calls.iter().try_for_each(|&call| numbers.invariant(call).map(drop))?;
        let fits = self.clock.end().at_most(Formula::constant(1 << (63 - calls::CODE_BITS)));
        numbers.require(Assumption::PlainErrno, &fits)?;

        // The nest's first values are the arrays.
        let id = |number| region.storage.iter().position(|it| it.memory == Memory::Given(ValueId(number)));
        let arrays = self.memory.arrays.iter().enumerate();
        let arrays = arrays.map(|(number, it)| (ArrayId(id(number).unwrap_or(region.storage.len())), it));
        // One test for all is quicker, but would not tell which array is at fault.
        for group in arrays.clone().collect_vec().chunk_by(|_, _| !instruments) {
            let least = group.iter().flat_map(|it| &it.1.dimensions).map(|it| it.least.clone());
            let test = Formula::all(least.map(|it| Formula::constant(0).at_most(it)));
            numbers.require(Assumption::RunsForward(group[0].0), &test)?;
        }
        let mut pairs = arrays.filter(|it| it.1.is_written).cartesian_product(&self.guard.doubtful);
        pairs.try_for_each(|((id, array), &load)| {
            let is_apart = self.is_apart(numbers, array, load)?;
            numbers.require_value(Assumption::SizesStay(id), is_apart)
        })
    }

    /// The kernel does so too, but small calls do not get that far.
    fn note_sizes(&self, numbers: &mut Numbers, region: &Region) -> Built {
        for (place, &value) in (0..).zip(&region.parameters) {
            let argument = region.nest[value].argument.expect("a raised nest's parameters are arguments");
            let size = numbers.parameter(self.interface.parameters[argument - self.memory.arrays.len()])?;
            probes::call(numbers.builder, NOTE_SIZE, &[probes::word(numbers.builder, place), size], false)?;
        }
        Ok(())
    }

    fn is_apart(&self, numbers: &mut Numbers, array: &Array, load: Value) -> Built<Integer> {
        let [cell, read] = [array.element, load.ty()].map(|ty| self.exit.function().module().bytes(ty));
        let (mut low, mut high) =
            (Formula::from(&array.offset).plus(-read), Formula::from(&array.offset).plus(cell));
        for dimension in &array.dimensions {
            let span = dimension.size.clone().plus(-1) * Formula::from(&(dimension.stride.clone() * cell));
            low = low + Formula::min([span.clone(), Formula::constant(0)]);
            high = high + Formula::max([span, Formula::constant(0)]);
        }
        let (low, high) = (numbers.address(array.base, &low)?, numbers.address(array.base, &high)?);
        let address = numbers.invariant(self.parameters.operands(load)[0])?.into_pointer_value();
        calls::is_outside(numbers.builder, [address, low, high])
    }

    /// A variable that is declared in the loops is now used before them too. Outside the region it still shares its
    /// place on the stack.
    fn keep_variables_alive(&self, before: &Builder, join: Block) {
        let (after, mut moved) = (Builder::at_start(join), HashSet::new());
        for marker in lifetime_markers(&self.blocks) {
            let is_start = marker.calls("llvm.lifetime.start");
            if moved.insert((marker.operand(0), is_start)) {
                if is_start { before } else { &after }.repeat(marker, &[]);
            }
            marker.erase();
        }
    }

    fn merge(&self, join: Block, from_kernel: Block, values: &[Basic]) -> Built {
        for (&(old, _), new) in self.dataflow.exports.iter().zip(values) {
            let later = old.users().into_iter().filter(|&user| !self.parameters.is_inside(user)).collect();
            let merged = Builder::at_start(join).build_phi(new.get_type(), "")?;
            merged.add_incoming(&[(&old.basic(), self.exit), (new, from_kernel)]);
            old.replace_in(later, Value::of(merged));
        }
        Ok(())
    }
}

fn say(block: Block, notice: &str) -> Built {
    const STANDARD_ERROR: u64 = 2;
    let (builder, context) = (Builder::at_start(block), block.get_context());
    let (int, pointer, size) =
        (context.i32_type(), context.ptr_type(AddressSpace::default()), context.i64_type());
    let ty = size.fn_type(&[int.into(), pointer.into(), size.into()], false);
    let write = block.function().module().declare("write", ty);
    let text = builder.build_global_string_ptr(notice, "")?.as_pointer_value();
    let (file, length) = (int.const_int(STANDARD_ERROR, false), size.const_int(notice.len() as u64, false));
    builder.build_call(write, &[file.into(), text.into(), length.into()], "").map(drop)
}
