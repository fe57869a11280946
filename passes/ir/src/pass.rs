//! Passes on modules, written in Rust.

use std::ffi::c_void;
use std::panic::catch_unwind;

use crate::sys::*;
use crate::{Diagnostic, Operation, Registry, Severity};

pub struct PassOption {
    pub name: &'static str,
    pub initial: &'static str,
    pub description: &'static str,
}

pub struct Pass {
    pub name: &'static str,
    pub description: &'static str,
    pub options: &'static [PassOption],
    /// The upstream passes that it runs, whose dialects must be loaded beforehand.
    pub pipeline: &'static str,
    /// Returns whether it succeeded. The second argument gives the value of an option, if the pass has it.
    pub run: fn(Operation, &OptionValues) -> bool,
}

pub type OptionValues<'a> = dyn Fn(&str) -> Option<String> + 'a;

impl Pass {
    /// Makes the pass known to pipelines in this process. `add_dialects` adds those that it may create.
    pub fn register(&'static self, add_dialects: extern "C" fn(Registry)) {
        let describe = |option: &PassOption| KilnPassOption {
            name: MlirStringRef::new(option.name),
            initial: MlirStringRef::new(option.initial),
            description: MlirStringRef::new(option.description),
        };
        let options = self.options.iter().map(describe).collect::<Vec<_>>().leak();
        unsafe {
            kilnRegisterPass(KilnPass {
                name: MlirStringRef::new(self.name),
                description: MlirStringRef::new(self.description),
                pipeline: MlirStringRef::new(self.pipeline),
                options: options.as_ptr(),
                optionCount: options.len() as isize,
                addDialects: Some(std::mem::transmute::<extern "C" fn(Registry), AddDialects>(add_dialects)),
                run: Some(run),
                data: (&raw const *self).cast(),
            })
        }
    }
}

type AddDialects = unsafe extern "C" fn(MlirDialectRegistry);

unsafe extern "C" fn run(pass: *const c_void, module: MlirOperation, values: *const MlirStringRef) -> bool {
    let (pass, module) = (unsafe { &*pass.cast::<Pass>() }, Operation(module));
    let value = |name: &str| {
        let index = pass.options.iter().position(|option| option.name == name)?;
        Some(unsafe { (*values.add(index)).to_text() })
    };
    catch_unwind(|| (pass.run)(module, &value)).unwrap_or_else(|_| {
        Diagnostic::new(Severity::Error, module.location(), format!("internal error in {}", pass.name))
            .emit();
        false
    })
}
