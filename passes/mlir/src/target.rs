//! The processor that a name or a module stands for.

use kiln_target::{Processor, Target};

use crate::ir::Cpu;
use crate::ir::prelude::*;

/// `native`, or LLVM's name for a processor of the architecture that `module` names, or else of the host's. A
/// processor of the host's stands for none of another architecture.
pub fn named(cpu: &str, module: Option<OperationRef>) -> Result<Target, String> {
    let triple = module.and_then(triple_around);
    let named = |triple: &str| if cpu == "native" { Some(Cpu::host()) } else { Cpu::named(triple, cpu) };
    let Some(Cpu { triple, name, features }) =
        named(triple.as_deref().unwrap_or_default()).or_else(|| named(""))
    else {
        let option = triple.map(|triple| format!(" --target={triple}")).unwrap_or_default();
        return Err(format!("unknown CPU `{cpu}`; `clang{option} --print-supported-cpus` lists the names"));
    };
    let target = Target::new(Processor { triple, name, features, vector_bits: None, threads: true });
    Ok(module.map_or(target.clone(), |module| at(&target, module)))
}

/// Makes the module one for this target, unless `triple` is empty.
pub fn set_triple(module: OperationRef, triple: &str) -> Result<(), String> {
    if !triple.is_empty() {
        Cpu::named(triple, "generic")
            .ok_or_else(|| format!("LLVM has no target for the triple `{triple}`"))?;
        module.edit().set_attribute("llvm.target_triple", string_attribute(module.borrow_context(), triple));
    }
    Ok(())
}

/// The warning that is due if `target` was made for `cpu` and is not that processor.
pub fn mismatch(Target { processor, .. }: &Target, cpu: &str) -> Option<String> {
    let is_dropped = cpu != "native" && processor.name.is_empty();
    is_dropped.then(|| format!("`{cpu}` is no processor for {}, so none is chosen", processor.triple))
}

/// `target`, unless the module around `operation` is for another architecture.
pub(crate) fn at(target: &Target, operation: OperationRef) -> Target {
    other_processor(target, operation).map_or_else(|| target.clone(), |it| target.changed_to(it))
}

pub(crate) fn other_processor(
    Target { processor, .. }: &Target,
    operation: OperationRef,
) -> Option<Processor> {
    let triple = triple_around(operation).filter(|it| !Cpu::same_architecture(&processor.triple, it))?;
    Some(Processor { triple, threads: processor.threads, ..Processor::default() })
}

pub(crate) fn triple_around(operation: OperationRef) -> Option<String> {
    let in_target = |target: Attribute| {
        Some(target.to_string().split_once("triple = \"")?.1.split_once('"')?.0.to_owned())
    };
    let triple = |it: OperationRef| match it.attribute("llvm.target_triple").ok() {
        Some(triple) => triple.as_string(),
        None => in_target(it.attribute("llvm.target").ok()?),
    };
    operation.ancestors().find_map(triple).filter(|triple| !triple.is_empty())
}
