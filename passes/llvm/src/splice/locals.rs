//! A kernel gets a copy of each small local array. If it got the array, that would have to stay in memory, where the
//! original loops could have kept it in registers.

use itertools::Itertools;

use super::Pointer;
use crate::ir::*;
use crate::raise::memory::Array;

/// A larger array would not fit the registers anyway.
const LARGEST_BYTES: i64 = 1 << 10;

pub struct Copy {
    pub original: Value,
    pub stand_in: Pointer,
    bytes: i64,
    is_written: bool,
}

/// Whether nothing can reach its memory but through this address, and others computed from it.
fn is_private(address: Value) -> bool {
    address.is_only_accessed(&|_| true, &|user| {
        ["llvm.lifetime.", "llvm.memset.", "llvm.memcpy."].iter().any(|it| user.calls(it))
    })
}

/// Makes room for them in the function's frame.
pub fn copies(arrays: &[Array], function: Function) -> Built<Vec<Copy>> {
    let frame = Builder::in_frame(function);
    let copy = |original: Value| {
        let ty = original.variable_type().filter(|_| original.operand(0).as_integer() == Some(1))?;
        (original.block() == function.get_first_basic_block()).then_some(())?;
        let owner = |it: &Value| (it.opcode() == Some(Opcode::GetElementPtr)).then(|| it.operand(0));
        let is_inside = |it: &Array| std::iter::successors(owner(&it.base), owner).contains(&original);
        (is_private(original) && !arrays.iter().any(is_inside)).then_some(())?;
        let bytes = Some(function.module().bytes(ty)).filter(|&it| it <= LARGEST_BYTES)?;
        let is_written = arrays.iter().any(|it| it.base == original && it.is_written);
        let words = frame.context().i128_type().array_type((bytes as u32).div_ceil(16));
        Some(frame.build_alloca(words, "").map(|stand_in| Copy { original, stand_in, bytes, is_written }))
    };
    // The kernel would get the copy of a table in vain.
    let has_table = |base: &Value| arrays.iter().any(|it| it.base == *base && it.table.is_some());
    arrays.iter().map(|it| it.base).unique().filter(|it| !has_table(it)).filter_map(copy).collect()
}

impl Copy {
    pub fn fill(&self, builder: &Builder) -> Built {
        self.transfer(builder, self.stand_in, self.original.into_pointer_value())
    }

    pub fn hand_back(&self, builder: &Builder) -> Built {
        if self.is_written {
            self.transfer(builder, self.original.into_pointer_value(), self.stand_in)
        } else {
            Ok(())
        }
    }

    fn transfer(&self, builder: &Builder, to: Pointer, from: Pointer) -> Built {
        let bytes = builder.context().i64_type().const_int(self.bytes as u64, false);
        builder.build_memcpy(to, 1, from, 1, bytes).map(drop)
    }
}
