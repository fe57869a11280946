//! Walking and changing the tree of operations and blocks.

use std::iter::successors;

use melior::ir::attribute::DenseI32ArrayAttribute;
use melior::ir::operation::{OperationPrintingFlags, OperationRefMut};
use melior::pass::PassManager;

use crate::prelude::*;
use crate::sys::*;
use crate::text::{bytes, lossy, pieces, string_ref};
use crate::{Context, Diagnostic, Module, Operation, Severity};

pub trait OperationExt<'c>: OperationLike<'c, 'c> + Copy + Into<OperationRef<'c>> {
    /// Its context, as melior's constructors take it.
    fn borrow_context(self) -> &'c Context {
        self.location().borrow_context()
    }

    fn name_str(self) -> &'c str {
        str::from_utf8(unsafe { bytes(self.name().as_string_ref().to_raw()) }).unwrap_or("?")
    }

    /// The name of a function, a global or a module.
    fn symbol(self) -> Option<String> {
        self.attribute("sym_name").ok()?.as_string()
    }

    /// Inherent and discardable attributes alike.
    fn named_attributes(self) -> Vec<(String, Attribute<'c>)> {
        self.attributes()
            .map(|(name, value)| (unsafe { lossy(name.as_string_ref().to_raw()) }, value))
            .collect()
    }

    fn all_operands(self) -> Vec<Value<'c>> {
        self.operands().collect()
    }

    fn all_results(self) -> Vec<Value<'c>> {
        self.results().map(Value::from).collect()
    }

    fn operand_at(self, index: usize) -> Value<'c> {
        self.operand(index).expect("it has that operand")
    }

    fn result_at(self, index: usize) -> Value<'c> {
        self.result(index).expect("it has that result").into()
    }

    /// The blocks of all its regions.
    fn blocks(self) -> Vec<BlockRef<'c>> {
        self.regions().flat_map(|region| successors(region.first_block(), BlockRef::next_in_region)).collect()
    }

    /// The operation itself, its parent, and so on outwards.
    fn ancestors(self) -> impl Iterator<Item = OperationRef<'c>> {
        successors(Some(self.into()), OperationRef::parent_operation)
    }

    /// The operation itself and all that it contains, in the order of the text.
    fn descendants(self) -> Vec<OperationRef<'c>> {
        let (mut seen, mut pending) = (Vec::new(), vec![self.into()]);
        while let Some(operation) = pending.pop() {
            seen.push(operation);
            pending.extend(operation.blocks().into_iter().flat_map(BlockRef::operations).rev());
        }
        seen
    }

    /// A deep copy of a module.
    fn clone_module(self) -> Module<'c> {
        Module::from_operation(Operation::clone(&self.into())).expect("it is a module")
    }

    /// Its text, with each location and map where it is used.
    fn with_locations(self) -> String {
        self.named(OperationPrintingFlags::new().enable_debug_info(true, false).use_local_scope())
    }

    /// Its text without locations, which costs nothing for what is around it.
    fn on_its_own(self) -> String {
        self.to_string_with_flags(
            OperationPrintingFlags::new()
                .use_local_scope()
                .elide_large_elements_attributes(isize::MAX as usize),
        )
        .expect("the printer escapes what is not ASCII")
    }

    /// Its text, in which values are called as their locations say.
    fn with_names(self) -> String {
        self.named(OperationPrintingFlags::new())
    }

    fn named(self, flags: OperationPrintingFlags) -> String {
        unsafe { mlirOpPrintingFlagsPrintNameLocAsPrefix(flags.to_raw()) };
        self.to_string_with_flags(flags).expect("the printer escapes what is not ASCII")
    }

    /// For the methods of [`OperationMutLike`].
    fn edit(self) -> OperationRefMut<'c, 'c> {
        unsafe { OperationRefMut::from_raw(self.to_raw()) }
    }

    /// Takes the operation out of its block. Dropping the result erases it.
    ///
    /// # Safety
    /// Once it is dropped, nothing may use its results or a reference into it.
    unsafe fn detach(self) -> Operation<'c> {
        assert!(self.block().is_some(), "the operation has an owner already");
        self.edit().remove_from_parent();
        unsafe { Operation::from_raw(self.to_raw()) }
    }

    /// Erases the blocks of its region of this number, and moves those of `source` there.
    ///
    /// # Safety
    /// Nothing may use a reference into the erased blocks.
    unsafe fn take_body(self, region: usize, source: &impl RegionLike<'c, 'c>) {
        let target = self.region(region).expect("it has that region");
        unsafe { mlirRegionTakeBody(target.to_raw(), source.to_raw()) }
    }

    /// Verifies the operation and all that it contains; the error is the verifier's first complaint.
    fn check(self) -> Result<(), String> {
        let (is_valid, diagnostics) = self.borrow_context().capture(|| self.verify());
        let complaint = diagnostics.into_iter().find(Diagnostic::is_error);
        if is_valid { Ok(()) } else { Err(complaint.map(|it| it.message).unwrap_or_default()) }
    }

    /// Runs registered passes on a module. Failures are reported as diagnostics. Only the end result is verified, since
    /// some conversions are valid only together.
    fn run_passes(self, pipeline: &str) -> bool {
        let name = self.name_str();
        let manager = unsafe {
            PassManager::from_raw(mlirPassManagerCreateOnOperation(
                mlirOperationGetContext(self.to_raw()),
                string_ref(name),
            ))
        };
        manager.enable_verifier(false);
        let passes = manager.as_operation_pass_manager().to_raw();
        let (complaint, parsed) = pieces(|callback, data| unsafe {
            mlirOpPassManagerAddPipeline(passes, string_ref(pipeline), callback, data)
        });
        if parsed.value == 0 {
            Diagnostic::new(Severity::Error, self.location(), complaint.concat()).emit();
            return false;
        }
        unsafe { mlirPassManagerRunOnOp(manager.to_raw(), self.to_raw()) }.value != 0 && self.verify()
    }

    /// Whether it neither reads nor writes memory, nor has any other effect. It may still trap.
    fn is_effect_free(self) -> bool {
        unsafe { kilnOperationIsEffectFree(self.to_raw()) }
    }

    /// Whether it is harmless to run where the program would not have.
    fn is_speculatable(self) -> bool {
        unsafe { kilnOperationIsSpeculatable(self.to_raw()) }
    }

    /// Whether the same operation on vectors acts on each lane as it does on scalars.
    fn is_elementwise(self) -> bool {
        unsafe { kilnOperationIsElementwise(self.to_raw()) }
    }

    /// Whether its regions see no value from outside, as those of a function.
    fn is_isolated(self) -> bool {
        unsafe { kilnOperationIsIsolated(self.to_raw()) }
    }
}

impl<'c> OperationExt<'c> for OperationRef<'c> {}

pub trait BlockExt<'c>: BlockLike<'c, 'c> + Copy {
    fn arguments(self) -> Vec<Value<'c>> {
        (0..self.argument_count()).flat_map(|index| self.argument(index)).map(Value::from).collect()
    }

    fn operations(self) -> Vec<OperationRef<'c>> {
        successors(self.first_operation(), OperationRef::next_in_block).collect()
    }

    /// Moves `operation` from its block to the end of this one.
    fn adopt(self, operation: OperationRef<'c>) -> OperationRef<'c> {
        // SAFETY: it is not dropped.
        self.append_operation(unsafe { operation.detach() })
    }
}

impl<'c> BlockExt<'c> for BlockRef<'c> {}

/// For the methods of [`OperationExt`], on an operation that is in no block.
pub fn borrowed<'a>(operation: &'a Operation) -> OperationRef<'a> {
    unsafe { OperationRef::from_raw(operation.to_raw()) }
}

/// For the attributes that a builder has no parameter for.
pub fn with_attributes<'c>(
    operation: impl Into<Operation<'c>>,
    attributes: impl IntoIterator<Item = (&'static str, Attribute<'c>)>,
) -> Operation<'c> {
    let mut operation = operation.into();
    attributes.into_iter().for_each(|(name, value)| operation.set_attribute(name, value));
    operation
}

/// How many operands each of an operation's groups has. melior's generated builders do not count them.
pub fn segments<'c, const N: usize>(
    context: &'c Context,
    groups: [&[Value]; N],
) -> [(&'static str, Attribute<'c>); 1] {
    [("operandSegmentSizes", DenseI32ArrayAttribute::new(context, &groups.map(|it| it.len() as i32)).into())]
}
