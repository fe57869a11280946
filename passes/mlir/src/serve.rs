//! What the clang plugin asks for: its nests as MLIR, or their new loops as LLVM IR.

use std::ffi::c_void;

use itertools::Itertools;
use kiln_driver::Failure;
use kiln_protocol::{Compilation, Kernel};
use kiln_scop::guarded;
use llvm_sys::core::LLVMDisposeModule;
use melior::dialect::scf;
use melior::utility::register_all_llvm_translations;

use crate::ir::prelude::*;
use crate::ir::sys::mlirTranslateModuleToLLVMIR;
use crate::ir::{Block, Module, Region, new_context, ods};
use crate::isolate::{self, Isolated};
use crate::{emit, lower, raised};

pub fn print(kernels: &[Kernel]) -> Result<String, String> {
    with_module(|module| {
        kernels.iter().for_each(|kernel| _ = raised::add(module, kernel));
        Some(module.blocks()[0].operations().into_iter().map(|it| it.with_locations() + "\n").collect())
    })
}

/// An `LLVMModuleRef`. A fault in Kiln costs the kernels, and not the build.
///
/// # Safety
/// `llvm` must be an `LLVMContextRef`.
pub unsafe fn compile(compilation: &Compilation, llvm: *mut c_void) -> Result<*mut c_void, Vec<Failure>> {
    let Compilation { jobs, records, instruments, line_tables } = *compilation;
    let compiled = with_module(|module| {
        let mut regions = jobs.iter().map(|(kernel, _)| raised::add(module, kernel)).collect_vec();
        if records {
            let headers =
                jobs.iter().map(|(_, job)| job.planned.script.header.clone().expect("a plan has headers"));
            let isolated = headers.zip(regions).map(|(header, it)| Isolated::new(header, it)).collect_vec();
            isolate::record(module, &isolated);
            regions = isolated.into_iter().map(|it| it.lifted).collect();
        }
        match emit::replace_all(&regions.iter().zip(jobs.iter().map(|it| it.1)).collect_vec(), instruments) {
            Ok(replacements) => replacements.into_iter().for_each(report_instead_of_falling_back),
            Err(failures) => return Some(Err(failures)),
        }
        let is_lowered = lower(module, &jobs[0].1.planned.target)
            && (!line_tables || module.run_passes("ensure-debug-info-scope-on-llvm-func"));
        register_all_llvm_translations(module.borrow_context());
        let translated =
            is_lowered.then(|| unsafe { mlirTranslateModuleToLLVMIR(module.to_raw(), llvm.cast()) })?;
        (!translated.is_null()).then_some(Ok(translated.cast()))
    });
    compiled.unwrap_or_else(|why| {
        // One kernel's fault should not cost the others their scripts.
        let alone = jobs.chunks(1).filter(|_| jobs.len() > 1).filter_map(|jobs| {
            let module = unsafe { compile(&Compilation { jobs, ..*compilation }, llvm) };
            module.map(|it| unsafe { LLVMDisposeModule(it.cast()) }).err()
        });
        let culprits = Some(alone.concat()).filter(|it| !it.is_empty());
        Err(culprits.unwrap_or_else(|| jobs.iter().map(|(_, job)| (job.number, why.clone())).collect()))
    })
}

/// `work` gives `None` after MLIR has complained.
fn with_module<T>(work: impl FnOnce(OperationRef) -> Option<T>) -> Result<T, String> {
    let attempt = || {
        let context = new_context(crate::register);
        ["llvm", "clay"].into_iter().for_each(|dialect| _ = context.get_or_load_dialect(dialect));
        let module = Module::new(Location::new(&context, "raised.mlir", 0, 0));
        let (done, diagnostics) = context.capture(|| work(module.as_operation()));
        done.ok_or_else(|| {
            format!("internal error in Kiln: {}", diagnostics.iter().map(|it| &it.message).join("; "))
        })
    };
    guarded(attempt).flatten()
}

/// The original loops are still in the caller, which runs them if the kernel returns false.
fn report_instead_of_falling_back(replacement: OperationRef) {
    let (context, location, nothing) = (replacement.borrow_context(), replacement.location(), Region::new());
    let block = nothing.append_block(Block::new(&[]));
    let poison = |ty| block.append_operation(ods::ub::poison(context, ty, location).into()).result_at(0);
    let results = types_of(&replacement.all_results()).into_iter().map(poison).collect_vec();
    block.append_operation(scf::r#yield(&results, location));
    // SAFETY: the regions that name the original loops have been written, and are not looked at again.
    unsafe { replacement.take_body(1, &nothing) };
    let end = replacement.block().and_then(|block| block.terminator()).expect("a function returns");
    end.edit().set_operand(0, replacement.operand_at(0));
}
