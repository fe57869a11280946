//! Brings the kernels into the module.

use itertools::Itertools;
use kiln_llvm::{Function, Module, Opcode};

use crate::pass::Candidate;

/// `code` has the kernels of `group`, and the functions that they call.
pub fn link(module: Module, code: Module, group: &[&Candidate]) -> Result<(), String> {
    let defined = code.functions().into_iter().filter(|function| !function.is_defined_elsewhere());
    let names = defined.map(|it| it.value().name()).collect_vec();
    if !module.absorb(code) {
        return Err("cannot link the optimized loops".to_owned());
    }
    for name in names {
        let Some(function) = module.function(&name) else { continue };
        // A function that the lowering has added for several kernels only does arithmetic on integers.
        let owner = group.iter().find(|it| it.survey.owns(&name)).unwrap_or(&group[0]);
        function.inherit_settings(owner.survey.copy);
        finish(function);
    }
    Ok(())
}

fn finish(function: Function) {
    function.make_internal();
    function.add("noinline");
    for instruction in function.instructions() {
        match instruction.opcode() {
            // One mispredicted branch would stall all the copies that are jammed with it.
            Some(Opcode::LLVMSelect) => instruction.mark_unpredictable(),
            // MLIR counts from the cell whose subscripts are all 0, which the C program need not have.
            Some(Opcode::LLVMGetElementPtr) => instruction.allow_out_of_bounds(),
            _ => {}
        }
    }
}
