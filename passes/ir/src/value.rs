//! Where an SSA value is defined, and where it is used.

use std::iter::successors;

use crate::prelude::*;
use crate::sys::*;

pub fn types_of<'c>(values: &[Value<'c>]) -> Vec<Type<'c>> {
    values.iter().map(Value::r#type).collect()
}

pub trait ValueExt<'c>: ValueLike<'c> + Copy {
    fn ty(self) -> Type<'c> {
        self.r#type()
    }

    /// `None` for a block's argument.
    fn defining_operation(self) -> Option<OperationRef<'c>> {
        self.is_operation_result()
            .then(|| unsafe { OperationRef::from_raw(mlirOpResultGetOwner(self.to_raw())) })
    }

    /// Its number among its operation's results or its block's arguments.
    fn number(self) -> usize {
        let get = if self.is_block_argument() {
            mlirBlockArgumentGetArgNumber
        } else {
            mlirOpResultGetResultNumber
        };
        unsafe { get(self.to_raw()) as usize }
    }

    /// The block that defines it.
    fn block(self) -> Option<BlockRef<'c>> {
        match self.defining_operation() {
            Some(operation) => operation.block(),
            None => Some(unsafe { BlockRef::from_raw(mlirBlockArgumentGetOwner(self.to_raw())) }),
        }
    }

    /// Each user with the number of its operand, in an order that depends on the IR's history.
    fn uses(self) -> Vec<(OperationRef<'c>, usize)> {
        unsafe {
            let present = |it: MlirOpOperand| (!mlirOpOperandIsNull(it)).then_some(it);
            successors(present(mlirValueGetFirstUse(self.to_raw())), |&it| {
                present(mlirOpOperandGetNextUse(it))
            })
            .map(|it| {
                (
                    OperationRef::from_raw(mlirOpOperandGetOwner(it)),
                    mlirOpOperandGetOperandNumber(it) as usize,
                )
            })
            .collect()
        }
    }

    /// The value of an integer or `index` that `arith.constant` or `index.constant` defines.
    fn as_constant(self) -> Option<i64> {
        let constant = self.defining_operation()?;
        matches!(constant.name_str(), "arith.constant" | "index.constant")
            .then(|| constant.attribute("value").ok()?.as_integer())?
    }
}

impl<'c> ValueExt<'c> for Value<'c> {}
