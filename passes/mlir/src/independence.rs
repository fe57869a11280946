//! Tells LLVM which loops have independent iterations, by an access group on the loop and on its loads and stores,
//! and which functions get arrays that are apart.

use melior::Context;
use melior::ir::attribute::ArrayAttribute;

use crate::ir::prelude::*;

/// On an `scf.for`. It does not speak of memory that the function has allocated.
pub const INDEPENDENT: &str = "kiln.independent";

/// On a `func.func`: the attributes of each pointer that its arguments will be lowered to.
const APART: &str = "kiln.apart";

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

/// The attribute of a function with arguments of these types, of which some share no written cell with another.
pub fn apart<'c>(
    context: &'c Context,
    types: &[Type<'c>],
    are_apart: &[bool],
) -> Option<(&'static str, Attribute<'c>)> {
    let pointers = |it: &Type| if it.is_mem_ref() { 2 } else { usize::from(it.is_llvm_pointer_type()) };
    let marks = ["{}", "{llvm.noalias}"].map(|it| parse_attribute(context, it));
    let each = types
        .iter()
        .zip(are_apart)
        .flat_map(|(ty, &is_apart)| vec![marks[usize::from(is_apart)]; pointers(ty)]);
    are_apart.contains(&true).then(|| (APART, ArrayAttribute::new(context, &each.collect::<Vec<_>>()).into()))
}

/// For a lowered module. Without `noalias`, LLVM would load each coefficient again after every store.
pub fn mark_arguments(module: OperationRef) {
    let context = module.borrow_context();
    let none = parse_attribute(context, "{}");
    for function in module.descendants() {
        let Some(marks) = function.attribute(APART).ok().and_then(|it| it.as_array()) else { continue };
        let (arguments, mut marks) = (function.blocks()[0].arguments().into_iter(), marks.into_iter());
        let mark = |it: Value| it.ty().is_llvm_pointer_type().then(|| marks.next()).flatten().unwrap_or(none);
        let own = arguments.map(mark).collect::<Vec<_>>();
        _ = function.edit().remove_attribute(APART);
        function.edit().set_attribute("arg_attrs", ArrayAttribute::new(context, &own).into());
    }
}
