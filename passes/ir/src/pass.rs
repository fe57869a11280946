//! Passes on any operation, written in Rust. melior's external passes have no options, and no pipeline can name them.

use std::ffi::c_void;
use std::panic::catch_unwind;

use crate::context::generated_dialects;
use crate::prelude::*;
use crate::sys::*;
use crate::text::{lossy, string_ref};
use crate::{Diagnostic, DialectRegistry, Severity, with_registry};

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
    /// Adds the dialects of Kiln's own that it may create.
    pub add_dialects: fn(&DialectRegistry),
    /// Returns whether it succeeded. The second argument gives the value of an option, if the pass has it.
    pub run: fn(OperationRef, &OptionValues) -> bool,
}

pub type OptionValues<'a> = dyn Fn(&str) -> Option<String> + 'a;

impl Pass {
    /// Makes the pass known to pipelines in this process.
    pub fn register(&'static self) {
        let describe = |option: &PassOption| KilnPassOption {
            name: string_ref(option.name),
            initial: string_ref(option.initial),
            description: string_ref(option.description),
        };
        let options = self.options.iter().map(describe).collect::<Vec<_>>().leak();
        unsafe {
            kilnRegisterPass(KilnPass {
                name: string_ref(self.name),
                description: string_ref(self.description),
                pipeline: string_ref(self.pipeline),
                options: options.as_ptr(),
                optionCount: options.len() as isize,
                addDialects: Some(add_dialects),
                run: Some(run),
                data: (&raw const *self).cast(),
            })
        }
    }
}

unsafe extern "C" fn add_dialects(pass: *const c_void, registry: MlirDialectRegistry) {
    unsafe {
        with_registry(registry, |registry| {
            generated_dialects().iter().for_each(|dialect| dialect.insert_dialect(registry));
            ((*pass.cast::<Pass>()).add_dialects)(registry);
        });
    }
}

unsafe extern "C" fn run(pass: *const c_void, module: MlirOperation, values: *const MlirStringRef) -> bool {
    let (pass, module) = unsafe { (&*pass.cast::<Pass>(), OperationRef::from_raw(module)) };
    let value = |name: &str| {
        let index = pass.options.iter().position(|option| option.name == name)?;
        Some(unsafe { lossy(*values.add(index)) })
    };
    catch_unwind(|| (pass.run)(module, &value)).unwrap_or_else(|_| {
        Diagnostic::new(Severity::Error, module.location(), format!("internal error in {}", pass.name))
            .emit();
        false
    })
}
