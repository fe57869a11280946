//! Brings the kernels into the module.

use itertools::Itertools;
use kiln_llvm::{Module, Opcode};

use crate::pass::Candidate;

pub fn link(module: Module, code: Module, group: &[&Candidate]) -> Result<(), String> {
    let model = group[0].function;
    let defined = code.functions().into_iter().filter(|function| !function.is_defined_elsewhere());
    let names =
        defined.inspect(|function| function.copy_target(model)).map(|it| it.value().name()).collect_vec();
    if !module.absorb(code) {
        return Err("cannot link the optimized loops".to_owned());
    }
    for function in names.iter().filter_map(|name| module.function(name)) {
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
    Ok(())
}
