//! SSA values.

use crate::sys::*;
use crate::{Block, Location, Operation, Type, handle};

handle!(Value(MlirValue), printed by mlirValuePrint);

impl Value {
    pub fn ty(self) -> Type {
        Type(unsafe { mlirValueGetType(self.0) })
    }

    pub fn location(self) -> Location {
        Location(unsafe { mlirValueGetLocation(self.0) })
    }

    /// `None` for a block's argument.
    pub fn defining_operation(self) -> Option<Operation> {
        unsafe { mlirValueIsAOpResult(self.0).then(|| Operation(mlirOpResultGetOwner(self.0))) }
    }

    /// Its number among its operation's results or its block's arguments.
    pub fn number(self) -> usize {
        match self.defining_operation() {
            Some(_) => unsafe { mlirOpResultGetResultNumber(self.0) as usize },
            None => unsafe { mlirBlockArgumentGetArgNumber(self.0) as usize },
        }
    }

    /// The block that defines it.
    pub fn block(self) -> Option<Block> {
        match self.defining_operation() {
            Some(operation) => operation.block(),
            None => Some(Block(unsafe { mlirBlockArgumentGetOwner(self.0) })),
        }
    }

    /// Each user with the number of its operand, in an order that depends on the IR's history.
    pub fn uses(self) -> Vec<(Operation, usize)> {
        let mut uses = Vec::new();
        unsafe {
            let mut operand = mlirValueGetFirstUse(self.0);
            while !mlirOpOperandIsNull(operand) {
                let user = Operation(mlirOpOperandGetOwner(operand));
                uses.push((user, mlirOpOperandGetOperandNumber(operand) as usize));
                operand = mlirOpOperandGetNextUse(operand);
            }
        }
        uses
    }

    pub fn replace_all_uses_with(self, other: Value) {
        unsafe { mlirValueReplaceAllUsesOfWith(self.0, other.0) }
    }

    /// The value of an integer or `index` that `arith.constant` or `index.constant` defines.
    pub fn as_constant(self) -> Option<i64> {
        let constant = self.defining_operation()?;
        matches!(constant.name(), "arith.constant" | "index.constant")
            .then(|| constant.attribute("value")?.as_integer())?
    }
}
