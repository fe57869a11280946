//! Operations.

use std::iter::successors;

use crate::sys::*;
use crate::{Attribute, Block, Context, Location, Region, Severity, Type, Value, handle, text};

handle!(Operation(MlirOperation), printed by mlirOperationPrint);

impl Operation {
    /// An operation that is in no block yet. Inherent attributes, `operandSegmentSizes` among them, go with
    /// the others. `regions` come from [`Region::new`].
    pub fn create(
        name: &str,
        location: Location,
        operands: &[Value],
        results: &[Type],
        attributes: &[(&str, Attribute)],
        regions: &[Region],
    ) -> Operation {
        let context = location.context().0;
        unsafe {
            assert!(
                mlirContextIsRegisteredOperation(context, MlirStringRef::new(name)),
                "`{name}` is not loaded"
            );
            let named = |(name, attribute): &(&str, Attribute)| {
                mlirNamedAttributeGet(mlirIdentifierGet(context, MlirStringRef::new(name)), attribute.0)
            };
            let attributes: Vec<_> = attributes.iter().map(named).collect();
            let mut state = mlirOperationStateGet(MlirStringRef::new(name), location.0);
            mlirOperationStateAddOperands(&mut state, operands.len() as isize, operands.as_ptr().cast());
            mlirOperationStateAddResults(&mut state, results.len() as isize, results.as_ptr().cast());
            mlirOperationStateAddAttributes(&mut state, attributes.len() as isize, attributes.as_ptr());
            mlirOperationStateAddOwnedRegions(&mut state, regions.len() as isize, regions.as_ptr().cast());
            Operation(mlirOperationCreate(&mut state))
        }
    }

    /// An operation like this one, which has no regions, on other operands and with other result types.
    pub fn recreate(self, operands: &[Value], results: &[Type]) -> Operation {
        let attributes = self.attributes();
        let attributes: Vec<_> = attributes.iter().map(|(name, value)| (name.as_str(), *value)).collect();
        Operation::create(self.name(), self.location(), operands, results, &attributes, &[])
    }

    /// A deep copy that is in no block. It uses the same outside values.
    pub fn deep_clone(self) -> Operation {
        Operation(unsafe { mlirOperationClone(self.0) })
    }

    /// Its text, with each location and map where it is used.
    pub fn with_locations(self) -> String {
        text::collect(|callback, data| unsafe {
            let flags = mlirOpPrintingFlagsCreate();
            mlirOpPrintingFlagsEnableDebugInfo(flags, true, false);
            mlirOpPrintingFlagsUseLocalScope(flags);
            mlirOpPrintingFlagsPrintNameLocAsPrefix(flags);
            mlirOperationPrintWithFlags(self.0, flags, callback, data);
            mlirOpPrintingFlagsDestroy(flags);
        })
    }

    pub fn name(&self) -> &str {
        let bytes = unsafe { mlirIdentifierStr(mlirOperationGetName(self.0)).bytes() };
        std::str::from_utf8(bytes).unwrap_or("?")
    }

    pub fn context(self) -> Context {
        Context(unsafe { mlirOperationGetContext(self.0) })
    }

    pub fn location(self) -> Location {
        Location(unsafe { mlirOperationGetLocation(self.0) })
    }

    pub fn operands(self) -> Vec<Value> {
        unsafe {
            let count = mlirOperationGetNumOperands(self.0);
            (0..count).map(|index| Value(mlirOperationGetOperand(self.0, index))).collect()
        }
    }

    pub fn operand(self, index: usize) -> Value {
        self.operands()[index]
    }

    pub fn set_operand(self, index: usize, value: Value) {
        assert!(index < unsafe { mlirOperationGetNumOperands(self.0) } as usize, "no such operand");
        unsafe { mlirOperationSetOperand(self.0, index as isize, value.0) }
    }

    pub fn results(self) -> Vec<Value> {
        unsafe {
            let count = mlirOperationGetNumResults(self.0);
            (0..count).map(|index| Value(mlirOperationGetResult(self.0, index))).collect()
        }
    }

    pub fn result(self, index: usize) -> Value {
        self.results()[index]
    }

    pub fn regions(self) -> Vec<Region> {
        unsafe {
            let count = mlirOperationGetNumRegions(self.0);
            (0..count).map(|index| Region(mlirOperationGetRegion(self.0, index))).collect()
        }
    }

    /// The blocks of all its regions.
    pub fn blocks(self) -> Vec<Block> {
        self.regions().into_iter().flat_map(Region::blocks).collect()
    }

    /// Inherent and discardable attributes alike.
    pub fn attributes(self) -> Vec<(String, Attribute)> {
        unsafe {
            let named = (0..mlirOperationGetNumAttributes(self.0))
                .map(|index| mlirOperationGetAttribute(self.0, index));
            named.map(|named| (mlirIdentifierStr(named.name).to_text(), Attribute(named.attribute))).collect()
        }
    }

    pub fn attribute(self, name: &str) -> Option<Attribute> {
        Attribute::unless_null(unsafe { mlirOperationGetAttributeByName(self.0, MlirStringRef::new(name)) })
    }

    /// The name of a function, a global or a module.
    pub fn symbol(self) -> Option<String> {
        self.attribute("sym_name")?.as_string()
    }

    pub fn set_attribute(self, name: &str, value: Attribute) {
        unsafe { mlirOperationSetAttributeByName(self.0, MlirStringRef::new(name), value.0) }
    }

    pub fn remove_attribute(self, name: &str) {
        unsafe { mlirOperationRemoveAttributeByName(self.0, MlirStringRef::new(name)) };
    }

    pub fn block(self) -> Option<Block> {
        Block::unless_null(unsafe { mlirOperationGetBlock(self.0) })
    }

    pub fn parent(self) -> Option<Operation> {
        Operation::unless_null(unsafe { mlirOperationGetParentOperation(self.0) })
    }

    /// The operation itself, its parent, and so on outwards.
    pub fn ancestors(self) -> impl Iterator<Item = Operation> {
        successors(Some(self), |operation| operation.parent())
    }

    pub fn next(self) -> Option<Operation> {
        Operation::unless_null(unsafe { mlirOperationGetNextInBlock(self.0) })
    }

    /// The operation itself and all that it contains, in the order of the text.
    pub fn walk(self) -> Vec<Operation> {
        let (mut seen, mut pending) = (Vec::new(), vec![self]);
        while let Some(operation) = pending.pop() {
            seen.push(operation);
            pending.extend(operation.blocks().into_iter().flat_map(Block::operations).rev());
        }
        seen
    }

    /// Takes the operation out of its block, if it is in one.
    pub fn detach(self) {
        unsafe { mlirOperationRemoveFromParent(self.0) }
    }

    /// Moves or inserts the operation just before `anchor`.
    pub fn move_before(self, anchor: Operation) {
        let block = anchor.block().expect("an anchor is in a block");
        assert!(self != anchor, "an operation is not its own anchor");
        self.detach();
        unsafe { mlirBlockInsertOwnedOperationBefore(block.0, anchor.0, self.0) }
    }

    /// Moves or inserts the operation just after `anchor`.
    pub fn move_after(self, anchor: Operation) {
        let block = anchor.block().expect("an anchor is in a block");
        assert!(self != anchor, "an operation is not its own anchor");
        self.detach();
        unsafe { mlirBlockInsertOwnedOperationAfter(block.0, anchor.0, self.0) }
    }

    /// Erases the operation and all that it contains. Any remaining user must be erased too.
    pub fn erase(self) {
        unsafe { kilnOperationErase(self.0) }
    }

    /// Checks the operation and all that it contains; the error is the verifier's first complaint.
    pub fn verify(self) -> Result<(), String> {
        let (valid, diagnostics) = self.context().capture(|| unsafe { mlirOperationVerify(self.0) });
        let complaint = diagnostics.into_iter().find(|diagnostic| diagnostic.severity == Severity::Error);
        if valid { Ok(()) } else { Err(complaint.map(|diagnostic| diagnostic.message).unwrap_or_default()) }
    }

    /// Runs registered passes on a module. Failures are reported as diagnostics. Only the end result is
    /// verified, since some conversions are valid only together.
    pub fn run_passes(self, pipeline: &str) -> bool {
        unsafe {
            let manager = mlirPassManagerCreateOnOperation(self.context().0, MlirStringRef::new(self.name()));
            mlirPassManagerEnableVerifier(manager, false);
            let mut parsed = false;
            let complaint = text::collect(|callback, data| {
                let passes = mlirPassManagerGetAsOpPassManager(manager);
                parsed = mlirOpPassManagerAddPipeline(passes, MlirStringRef::new(pipeline), callback, data)
                    .value
                    != 0;
            });
            if !parsed {
                crate::Diagnostic::new(Severity::Error, self.location(), complaint).emit();
            }
            let succeeded = parsed && mlirPassManagerRunOnOp(manager, self.0).value != 0;
            mlirPassManagerDestroy(manager);
            succeeded && mlirOperationVerify(self.0)
        }
    }

    /// A lowered module as an `LLVMModuleRef`. Failures are reported as diagnostics.
    ///
    /// # Safety
    /// `llvm` must be an `LLVMContextRef`.
    pub unsafe fn translate(self, llvm: *mut std::ffi::c_void) -> Option<*mut std::ffi::c_void> {
        Some(unsafe { kilnTranslate(self.0, llvm) }).filter(|module| !module.is_null())
    }

    /// Whether it neither reads nor writes memory, nor has any other effect. It may still trap.
    pub fn is_effect_free(self) -> bool {
        unsafe { kilnOperationIsEffectFree(self.0) }
    }

    /// Whether it is harmless to run where the program would not have.
    pub fn is_speculatable(self) -> bool {
        unsafe { kilnOperationIsSpeculatable(self.0) }
    }

    /// Whether the same operation on vectors acts on each lane as it does on scalars.
    pub fn is_elementwise(self) -> bool {
        unsafe { kilnOperationIsElementwise(self.0) }
    }

    /// Whether its regions see no value from outside, as those of a function.
    pub fn is_isolated(self) -> bool {
        unsafe { kilnOperationIsIsolated(self.0) }
    }
}
