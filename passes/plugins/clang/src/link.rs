//! Brings the kernels into the module.

use inkwell::values::AsValueRef;
use itertools::Itertools;
use kiln_llvm::ir::*;
use llvm_sys::LLVMGEPFlagInBounds;
use llvm_sys::core::{LLVMGEPGetNoWrapFlags, LLVMGEPSetNoWrapFlags};

use crate::census::Surveyed;
use crate::runtime;

/// `code` has the kernels of `group`, and the functions that they call.
pub fn link(module: &Module, code: Module, group: &[&Surveyed]) -> Result<(), String> {
    runtime::share_cores(&code)?;
    let defined = code.get_functions().filter(|function| !function.is_defined_elsewhere());
    let names = defined.map(|it| it.name()).collect_vec();
    code.erase_metadata("llvm.dbg.cu");
    if !module.absorb(code) {
        return Err("cannot link the optimized loops".to_owned());
    }
    for name in names {
        let Some(function) = module.get_function(&name) else { continue };
        // A function that the lowering has added for several kernels only does arithmetic on integers.
        let owner = group.iter().find(|it| it.suffix(&name).is_some()).unwrap_or(&group[0]);
        function.make_helper_of(owner.survey.copy);
        function.adopt_lines(owner.survey.copy, &owner.suffix(&name).unwrap_or(format!(".{name}")));
        let is_own =
            |symbol: &str| name.strip_prefix(symbol).is_some_and(|rest| !rest.starts_with(char::is_numeric));
        finish(function, owner.survey.regions.iter().any(|it| it.1.is_irregular() && is_own(&it.1.symbol)));
    }
    Ok(())
}

/// In an irregular kernel, subscripts and the offsets of rows may be negative.
fn finish(function: Function, is_irregular: bool) {
    if !function.has("alwaysinline") {
        function.add("noinline");
    }
    let context = function.module().get_context();
    for instruction in function.get_basic_block_iter().flat_map(Block::get_instructions) {
        match instruction.get_opcode() {
            // One mispredicted branch would stall all the copies that are jammed with it.
            Opcode::Select => instruction
                .set_metadata(context.metadata_node(&[]), context.get_kind_id("unpredictable"))
                .expect("it is a node"),
            // MLIR counts from the cell whose subscripts are all 0, which the C program need not have.
            Opcode::GetElementPtr => unsafe {
                let raw = instruction.as_value_ref();
                let kept = if is_irregular { 0 } else { !LLVMGEPFlagInBounds };
                LLVMGEPSetNoWrapFlags(raw, LLVMGEPGetNoWrapFlags(raw) & kept)
            },
            Opcode::Add | Opcode::Mul if is_irregular => {
                instruction.set_no_unsigned_wrap_flag(false).expect("it is arithmetic")
            }
            _ => {}
        }
    }
}
