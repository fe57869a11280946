//! What the clang plugin asks for: its nests as MLIR, or their new loops as LLVM IR.

use std::ffi::c_void;

use itertools::Itertools;
use kiln_driver::Failure;
use kiln_protocol::{Compilation, Kernel};
use kiln_scop::guarded;

use crate::ir::{Block, Operation, OwnedContext, Region, Value};
use crate::isolate::{self, Isolated};
use crate::{generate, lower, raised};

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
    let Compilation { jobs, records, line_tables } = *compilation;
    let compiled = with_module(|module| {
        let mut regions = jobs.iter().map(|(kernel, _)| raised::add(module, kernel)).collect_vec();
        if records {
            let headers =
                jobs.iter().map(|(_, job)| job.planned.script.header.clone().expect("a plan has headers"));
            let isolated = headers.zip(regions).map(|(header, it)| Isolated::new(header, it)).collect_vec();
            isolate::record(module, &isolated);
            regions = isolated.into_iter().map(|it| it.lifted).collect();
        }
        match generate::replace_all(&regions.iter().zip(jobs.iter().map(|it| it.1)).collect_vec()) {
            Ok(replacements) => replacements.into_iter().for_each(report_instead_of_falling_back),
            Err(failures) => return Some(Err(failures)),
        }
        let is_lowered = lower(module, &jobs[0].1.planned.target)
            && (!line_tables || module.run_passes("ensure-debug-info-scope-on-llvm-func"));
        is_lowered.then(|| unsafe { module.translate(llvm) })?.map(Ok)
    });
    compiled.unwrap_or_else(|why| Err(jobs.iter().map(|(_, job)| (job.number, why.clone())).collect()))
}

/// `work` gives `None` after MLIR has complained.
fn with_module<T>(work: impl FnOnce(Operation) -> Option<T>) -> Result<T, String> {
    let attempt = || {
        let context = OwnedContext::new(crate::register);
        ["llvm", "clay"].into_iter().for_each(|dialect| context.load_dialect(dialect));
        let (done, diagnostics) = context.capture(|| work(context.parse_module("raised.mlir", b"")?));
        done.ok_or_else(|| {
            format!("internal error in Kiln: {}", diagnostics.iter().map(|it| &it.message).join("; "))
        })
    };
    guarded(attempt).flatten()
}

/// The original loops are still in the caller, which runs them if the kernel returns false.
fn report_instead_of_falling_back(replacement: Operation) {
    let location = replacement.location();
    let nothing = Block::new(&[], location);
    let poison = |result: &Value| {
        nothing.append(Operation::create("ub.poison", location, &[], &[result.ty()], &[], &[])).result(0)
    };
    let results = replacement.results().iter().map(poison).collect_vec();
    nothing.append(Operation::create("scf.yield", location, &results, &[], &[], &[]));
    let holder = Operation::create("scf.execute_region", location, &[], &[], &[], &[Region::new(&[nothing])]);
    replacement.regions()[1].take_body(holder.regions()[0]);
    holder.erase();
    let end = replacement.block().and_then(Block::terminator).expect("a function returns");
    end.set_operand(0, replacement.operand(0));
}
