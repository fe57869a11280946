//! Contexts, Kiln's own and the host's.

use std::cell::RefCell;
use std::mem::{ManuallyDrop, transmute};
use std::sync::mpsc;
use std::thread;

use melior::diagnostic::DiagnosticHandlerId;
use melior::dialect::DialectHandle;
use melior::utility::{register_all_dialects, register_all_passes};

use crate::sys::*;
use crate::text::string_ref;
use crate::{Context, Diagnostic, DialectRegistry, Location, Module};

/// The dialects that generated code is made of.
pub(crate) fn generated_dialects() -> [DialectHandle; 9] {
    let getters = [
        mlirGetDialectHandle__affine__,
        mlirGetDialectHandle__arith__,
        mlirGetDialectHandle__func__,
        mlirGetDialectHandle__math__,
        mlirGetDialectHandle__memref__,
        mlirGetDialectHandle__omp__,
        mlirGetDialectHandle__scf__,
        mlirGetDialectHandle__ub__,
        mlirGetDialectHandle__vector__,
    ];
    getters.map(|get| unsafe { DialectHandle::from_raw(get()) })
}

/// A context without threads, with every upstream dialect and pass.
pub fn new_context(register: impl FnOnce(&DialectRegistry)) -> Context {
    let registry = DialectRegistry::new();
    register_all_passes();
    register_all_dialects(&registry);
    register(&registry);
    let context = Context::new_with_registry(&registry, false);
    generated_dialects().iter().for_each(|dialect| _ = dialect.load_dialect(&context));
    context
}

/// Lends a registry that the host owns.
///
/// # Safety
/// It must be alive.
pub unsafe fn with_registry(registry: MlirDialectRegistry, work: impl FnOnce(&DialectRegistry)) {
    work(&ManuallyDrop::new(unsafe { transmute::<MlirDialectRegistry, DialectRegistry>(registry) }));
}

/// The reference that melior's constructors want. That of `ContextRef::to_ref` points into the `ContextRef`, and dies
/// with it, so each thread keeps a copy of the pointer for good.
pub(crate) unsafe fn borrow<'c>(context: MlirContext) -> &'c Context {
    thread_local!(static KEPT: RefCell<Vec<&'static Context>> = const { RefCell::new(Vec::new()) });
    KEPT.with_borrow_mut(|kept| {
        kept.iter().copied().rfind(|it| it.to_raw().ptr == context.ptr).unwrap_or_else(|| {
            kept.push(Box::leak(Box::new(unsafe { transmute::<MlirContext, Context>(context) })));
            kept[kept.len() - 1]
        })
    })
}

pub trait ContextExt {
    /// A verified module from text or bytecode. Errors are reported as diagnostics.
    fn parse_module(&self, name: &str, contents: &[u8]) -> Option<Module<'_>>;

    /// Runs `work`, and returns the diagnostics that it caused instead of reporting them.
    fn capture<T>(&self, work: impl FnOnce() -> T) -> (T, Vec<Diagnostic<'_>>);
}

impl ContextExt for Context {
    fn parse_module(&self, name: &str, contents: &[u8]) -> Option<Module<'_>> {
        unsafe {
            Module::from_option_raw(kilnParseModule(self.to_raw(), string_ref(name), string_ref(contents)))
        }
    }

    fn capture<T>(&self, work: impl FnOnce() -> T) -> (T, Vec<Diagnostic<'_>>) {
        struct Attached<'c>(&'c Context, DiagnosticHandlerId);
        impl Drop for Attached<'_> {
            fn drop(&mut self) {
                self.0.detach_diagnostic_handler(self.1);
            }
        }
        let (owner, (sender, heard)) = (thread::current().id(), mpsc::channel());
        let handler = self.attach_diagnostic_handler(move |diagnostic| {
            // A handler hears the whole context, where other threads may be running passes.
            thread::current().id() == owner && {
                let location = unsafe { Location::from_raw(diagnostic.location().to_raw()) };
                sender.send(Diagnostic::new(diagnostic.severity(), location, message(diagnostic))).is_ok()
            }
        });
        let _attached = Attached(self, handler);
        (work(), heard.try_iter().collect())
    }
}

/// melior's `Display` fails on a message that quotes bytes other than UTF-8.
fn message(diagnostic: melior::diagnostic::Diagnostic) -> String {
    let raw = unsafe { transmute::<melior::diagnostic::Diagnostic, MlirDiagnostic>(diagnostic) };
    crate::text::pieces(|callback, data| unsafe { mlirDiagnosticPrint(raw, callback, data) }).0.concat()
}
