//! The C of `runtime/`, which is linked into each module that needs it.

use inkwell::attributes::AttributeLoc;
use inkwell::memory_buffer::MemoryBuffer;
use inkwell::module::Linkage;
use itertools::Itertools;
use kiln_llvm::ir::*;

pub const PROBES: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/probes.bc"));
const ROWS: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/rows.bc"));
const TEAMS: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/teams.bc"));
const THREADS: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/threads.bc"));
const FORK: &str = "__kiln_fork";

/// Makes kernels leave cores to the other ranks of an MPI job, and to other programs.
pub fn share_cores(kernels: &Module) -> Result<(), String> {
    let stand_ins =
        [("omp_get_max_threads", kiln_protocol::MOST_THREADS, THREADS), ("__kmpc_fork_call", FORK, TEAMS)];
    for (name, stand_in, part) in stand_ins {
        if let Some(function) = kernels.get_function(name) {
            function.as_global_value().set_name(stand_in);
            link(kernels, part)?;
        }
    }
    Ok(())
}

/// Links what the guards of a module call.
pub fn complete_guards(module: &Module) -> Result<(), String> {
    let lacks = |name: &str| module.get_function(name).is_some_and(Function::is_defined_elsewhere);
    let parts = [(kiln_protocol::rows::TAKE, ROWS), (kiln_protocol::MOST_THREADS, THREADS)];
    parts.into_iter().filter(|it| lacks(it.0)).try_for_each(|it| link(module, it.1))
}

/// Its functions become internal, and are compiled as the rest of the module is.
pub fn link(module: &Module, part: &[u8]) -> Result<(), String> {
    let bitcode = MemoryBuffer::create_from_memory_range_copy(part, "runtime");
    let runtime =
        Module::parse_bitcode_from_buffer(&bitcode, module.get_context()).map_err(|it| it.to_string())?;
    ["llvm.module.flags", "llvm.ident"].into_iter().for_each(|name| runtime.erase_metadata(name));
    let defined = runtime.get_functions().filter(|it| !it.is_defined_elsewhere()).collect_vec();
    for (function, key) in defined.iter().cartesian_product(["target-cpu", "target-features", "tune-cpu"]) {
        function.remove_string_attribute(AttributeLoc::Function, key);
    }
    let exported =
        defined.iter().filter(|it| it.get_linkage() == Linkage::External).map(|it| it.name()).collect_vec();
    if !module.absorb(runtime) {
        return Err("cannot link Kiln's runtime".to_owned());
    }
    let linked = exported.iter().filter_map(|name| module.get_function(name));
    linked.for_each(|it| it.set_linkage(Linkage::Internal));
    Ok(())
}
