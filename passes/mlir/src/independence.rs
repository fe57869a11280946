//! Tells LLVM which loops have independent iterations, by an access group on the loop and on its loads and stores,
//! and which functions get arrays that are apart.

use melior::ir::attribute::ArrayAttribute;

use crate::ir::prelude::*;

/// On an `scf.for`. It does not speak of memory that the function has allocated.
pub const INDEPENDENT: &str = "kiln.independent";

/// On a `func.func` in which no written cell is reached through two arguments.
pub const APART: &str = "kiln.apart";

const GROUP: &str = "#llvm.access_group<id = distinct[0]<>>";

/// Runs `convert`, which lowers the module to the LLVM dialect.
pub fn carry_through(module: OperationRef, convert: impl FnOnce() -> bool) -> bool {
    let (context, mut loops) = (module.borrow_context(), module.descendants());
    loops.retain(|it| it.has_attribute(INDEPENDENT));
    if loops.is_empty() {
        return convert();
    }
    // A distinct attribute is the same only within one text.
    let annotation = |hints: &str| format!("#llvm.loop_annotation<{hints}parallelAccesses = {GROUP}>");
    let text =
        format!("[[{GROUP}], {}, {}]", annotation(""), annotation("unroll = <runtimeDisable = true>, "));
    let attributes = parse_attribute(context, &text).as_array().expect("it is one");
    // Conversions drop the attributes of an access, and keep its location.
    let mut marked = Vec::new();
    for own in loops {
        _ = own.edit().remove_attribute(INDEPENDENT);
        own.edit().set_attribute(
            "loop_annotation",
            attributes[1 + usize::from(own.has_attribute("loop_annotation"))],
        );
        for access in own.descendants() {
            let memory = match access.name_str() {
                "memref.load" => access.operand_at(0),
                "memref.store" => access.operand_at(1),
                _ => continue,
            };
            if !memory
                .defining_operation()
                .is_some_and(|it| matches!(it.name_str(), "memref.alloca" | "memref.view"))
            {
                let location = Location::name(context, INDEPENDENT, access.location());
                access.edit().set_location(location);
                marked.extend((!marked.contains(&location)).then_some(location));
            }
        }
    }
    let is_converted = convert();
    for access in
        module.descendants().into_iter().filter(|it| matches!(it.name_str(), "llvm.load" | "llvm.store"))
    {
        if marked.contains(&access.location()) {
            access.edit().set_attribute("access_groups", attributes[0]);
        }
    }
    is_converted
}

/// For a lowered module. Without `noalias`, LLVM would load each coefficient again after every store.
pub fn mark_arguments(module: OperationRef) {
    let context = module.borrow_context();
    let marks = ["{}", "{llvm.noalias}"].map(|it| parse_attribute(context, it));
    for function in module.descendants().into_iter().filter(|it| it.has_attribute(APART)) {
        let arguments = function.blocks()[0].arguments().into_iter();
        let own = arguments.map(|it| marks[usize::from(it.ty().is_llvm_pointer_type())]).collect::<Vec<_>>();
        _ = function.edit().remove_attribute(APART);
        function.edit().set_attribute("arg_attrs", ArrayAttribute::new(context, &own).into());
    }
}
