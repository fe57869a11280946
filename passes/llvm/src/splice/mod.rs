//! Puts a region's guard and the call of its kernel in front of the original loops, which stay as the fallback.

mod calls;
mod control;
mod guard;
mod inspector;
mod locals;
mod numbers;
mod overlap;
mod patience;
mod probes;
mod rows;
mod statics;
pub mod stubs;

use std::collections::{HashMap, HashSet};

use calls::{Beyond, PointerUse};
use inkwell::AddressSpace;
use itertools::Itertools;
use kiln_math::{Expr, Formula};
use kiln_protocol::profile::IS_ORIGINAL;
use kiln_scop::{Assumption, Region};
use numbers::Numbers;
pub use probes::Extent;
use rows::Rows;
pub use statics::keep_blocks_apart;

use crate::ir::*;
use crate::raise::Raised;
use crate::raise::calls::{lifetime_markers, sets_errno};
use crate::raise::dataflow::Export;
use crate::raise::flow::reachable;
use crate::raise::memory::Array;
use crate::raise::symbolic::Form;

type Basic = inkwell::values::BasicValueEnum<'static>;
type Integer = inkwell::values::IntValue<'static>;
type Pointer = inkwell::values::PointerValue<'static>;

impl Raised {
    /// `kernel` is what has become of the nest, linked into the module. If it `instruments`, the guard reports to
    /// `kiln profile`, from inside the probes of an [`Extent`]. `is_wanted` says of the model's parameters, and then of
    /// the number of threads, whether the kernel has new loops for them.
    ///
    /// A region is spliced before those that it holds, and before earlier ones, whose values it may use.
    pub fn splice(&self, region: &Region, kernel: Function, is_wanted: &Formula, instruments: bool) -> Built {
        let mut entries = self.blocks[0].predecessors().into_iter().filter(|it| !self.blocks.contains(it));
        let preheader = entries.next().expect("a loop has a way in");
        let fallback = preheader.split_before(preheader.get_terminator());
        preheader.terminator().erase();
        self.fallback_notice.iter().try_for_each(|notice| say(fallback, notice))?;
        let join = self.exit.split_before(self.exit.get_first_instruction());
        let builder = Builder::at_end(preheader);
        let location = self.location.or(self.blocks[0].terminator().location());
        location.inspect(|&location| builder.set_current_debug_location(location));
        self.keep_variables_alive(&builder, join);
        let pointers = self.read_static_pointers(&builder);
        let stack = self.save_stack(&builder, fallback)?;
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
        let mut numbers = Numbers::new(&builder, &self.parameters, &self.memory, fallback, instruments);
        numbers.invariants.extend(pointers);
        let (spans, patience) = self.test(&mut numbers, region, is_wanted, instruments)?;

        let copies = locals::copies(&self.memory.arrays, join.function())?;
        let has_rows = self.memory.arrays.iter().any(|it| it.table.is_some());
        // Whatever may overflow is computed before the rows have a block that would have to be released.
        let mut arguments = self.arguments(&mut numbers, &copies, None)?;
        let known = |(value, export): &(Value, Export)| match export {
            Export::Known(form) => numbers.value(&form.polynomial, value.ty()).map(Some),
            Export::Swapped(forms, trips) => swapped(&mut numbers, forms, trips, value.ty()).map(Some),
            Export::Result(_) => Ok(None),
        };
        let known: Vec<_> = self.dataflow.exports.iter().map(known).try_collect()?;
        numbers.require(Assumption::NoOverflow, &Formula::TRUE)?;
        let rows = has_rows.then(|| Rows::find(&mut numbers, &spans)).transpose()?;
        if let Some(rows) = &rows {
            arguments = self.arguments(&mut numbers, &copies, Some(rows))?;
            rows.promise_no_alias(kernel, &arguments);
        }

        let entry = calls::entry(kernel, &arguments, &self.interface.calls, &self.clock, join.function())?;
        copies.iter().try_for_each(|it| it.fill(&builder))?;
        let returned = self.call(&builder, entry, &arguments, instruments || has_rows)?;
        copies.iter().try_for_each(|it| it.hand_back(&builder))?;
        rows.iter().try_for_each(|it| it.release(&builder))?;
        stack.into_iter().try_for_each(|it| restore_stack(&builder, it))?;
        let mut results =
            (1..).map(|index| builder.build_extract_value(returned.into_struct_value(), index, ""));
        let values = known.into_iter().filter_map(|value| value.map(Ok).or_else(|| results.next()));
        let values: Vec<_> = values.try_collect()?;
        let has_run = calls::has_run(&builder, returned)?;
        patience.iter().try_for_each(|it| it.note_success(&mut numbers, has_run))?;
        builder.build_conditional_branch(has_run, join, fallback)?;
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

    /// The guard declares the loops' arrays of variable length once, for the time of the kernel.
    fn save_stack(&self, builder: &Builder, fallback: Block) -> Built<Option<Basic>> {
        if self.blocks.iter().flat_map(|it| it.body()).all(|it| it.variable_type().is_none()) {
            return Ok(None);
        }
        let ty = builder.context().ptr_type(AddressSpace::default()).fn_type(&[], false);
        let stack = builder.call(fallback.function().module().declare("llvm.stacksave.p0", ty), &[])?;
        restore_stack(&Builder::at_start(fallback), stack).map(|()| Some(stack))
    }

    /// Without `rows`, those that depend on them are left out.
    fn arguments(
        &self,
        numbers: &mut Numbers,
        copies: &[locals::Copy],
        rows: Option<&Rows>,
    ) -> Built<Vec<Basic>> {
        let mut arguments: Vec<Basic> = Vec::new();
        for array in &self.memory.arrays {
            let base = copies
                .iter()
                .find(|it| it.original == array.base)
                .map_or(array.base, |it| Value::of(it.stand_in));
            let start = match rows.filter(|_| array.table.is_some()) {
                Some(rows) => rows.start(numbers.builder, numbers.formula(&Formula::from(&array.offset))?)?,
                None => numbers.address(base, &Formula::from(&array.offset))?.into(),
            };
            let (sizes, strides) =
                array.dimensions.iter().map(|it| (it.size.clone(), Formula::from(&it.stride))).unzip();
            arguments.extend(memref(numbers, start, [sizes, strides])?);
        }
        for &number in &self.interface.parameters {
            arguments.push(numbers.parameter(number)?.into());
        }
        for &argument in &self.interface.arguments {
            arguments.push(numbers.invariant(argument)?);
        }
        let tables = self.memory.arrays.iter().filter_map(|it| Some(rows::shape(it, it.table.as_ref()?)));
        for (shape, &offsets) in tables.zip(rows.iter().flat_map(|it| &it.offsets)) {
            arguments.extend(memref(numbers, offsets.into(), shape)?);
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
        reaches_further: bool,
    ) -> Built<Basic> {
        let words = |it: &Array| {
            vec![PointerUse { reads: it.is_read, writes: it.is_written }; 3 + 2 * it.dimensions.len()]
        };
        let mut uses = self.memory.arrays.iter().flat_map(words).collect_vec();
        if self.memory.arrays.iter().any(|it| it.table.is_some()) {
            uses.resize(arguments.len(), PointerUse { reads: true, writes: false });
        }
        let sets_errno = self.interface.calls.iter().any(|it| sets_errno(it.instruction));
        let effects = match (reaches_further, sets_errno) {
            (true, _) => Beyond::Anything,
            (false, true) => Beyond::Errno,
            (false, false) => Beyond::Nothing,
        };
        calls::call_with_effects(builder, entry, arguments, &uses, effects)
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
        let behind =
            if values.is_empty() { HashSet::new() } else { reachable(vec![join], &self.parameters.blocks) };
        for (&(old, _), new) in self.dataflow.exports.iter().zip(values) {
            let later =
                old.uses().into_iter().filter(|it| behind.contains(&it.2) && it.2 != self.exit).collect_vec();
            let merged = Builder::at_start(join).build_phi(new.get_type(), "")?;
            merged.add_incoming(&[(&old.basic(), self.exit), (new, from_kernel)]);
            later.into_iter().for_each(|(user, operand, _)| user.set_operand(operand, Value::of(merged)));
        }
        Ok(())
    }
}

/// The values that MLIR passes a memref as.
fn memref(numbers: &mut Numbers, start: Basic, [sizes, strides]: [Vec<Formula>; 2]) -> Built<Vec<Basic>> {
    let words = [Formula::constant(0)].into_iter().chain(sizes).chain(strides);
    [Ok(start), Ok(start)].into_iter().chain(words.map(|it| numbers.formula(&it).map(Basic::from))).collect()
}

fn swapped(numbers: &mut Numbers, forms: &[Form], trips: &Expr, ty: Type) -> Built<Basic> {
    let mut chosen = numbers.value(&forms[0].polynomial, ty)?;
    for (step, form) in (0..).zip(forms).skip(1) {
        let is_it = Formula::holds(&[kiln_math::Constraint::zero(trips.modulo(forms.len() as i64) - step)]);
        chosen = numbers.builder.build_select(
            numbers.formula(&is_it)?,
            numbers.value(&form.polynomial, ty)?,
            chosen,
            "",
        )?;
    }
    Ok(chosen)
}

fn restore_stack(builder: &Builder, stack: Basic) -> Built {
    let ty = builder.context().void_type().fn_type(&[stack.get_type().into()], false);
    builder
        .build_call(
            builder.block().function().module().declare("llvm.stackrestore.p0", ty),
            &[stack.into()],
            "",
        )
        .map(drop)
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
