//! Contexts, and the diagnostics that pass through them.

use std::ffi::c_void;
use std::ops::Deref;
use std::thread::{self, ThreadId};

use crate::sys::*;
use crate::{Location, Operation, handle, text};

handle!(Context(MlirContext));
handle!(
    /// The dialects that a context may load.
    Registry(MlirDialectRegistry)
);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Severity {
    Error,
    Warning,
    Remark,
}

#[derive(Clone, Debug)]
pub struct Diagnostic {
    pub severity: Severity,
    pub location: Location,
    pub message: String,
}

/// A context of Kiln's own, with every upstream dialect and pass.
pub struct OwnedContext(Context);

impl OwnedContext {
    pub fn new(register: impl FnOnce(Registry)) -> OwnedContext {
        unsafe {
            let registry = mlirDialectRegistryCreate();
            kilnRegisterUpstream(registry);
            register(Registry(registry));
            let context = mlirContextCreateWithRegistry(registry, false);
            mlirDialectRegistryDestroy(registry);
            let context = Context(context);
            for name in ["affine", "arith", "func", "math", "memref", "omp", "scf", "ub", "vector"] {
                context.load_dialect(name);
            }
            OwnedContext(context)
        }
    }
}

impl Deref for OwnedContext {
    type Target = Context;

    fn deref(&self) -> &Context {
        &self.0
    }
}

impl Drop for OwnedContext {
    fn drop(&mut self) {
        unsafe { mlirContextDestroy(self.0.0) }
    }
}

impl Registry {
    pub fn add_generated_dialects(self) {
        unsafe { kilnAddGeneratedDialects(self.0) }
    }
}

impl Context {
    pub fn load_dialect(self, name: &str) {
        unsafe { mlirContextGetOrLoadDialect(self.0, MlirStringRef::new(name)) };
    }

    /// Whether an operation of this name is loaded.
    pub fn knows(self, name: &str) -> bool {
        unsafe { mlirContextIsRegisteredOperation(self.0, MlirStringRef::new(name)) }
    }

    /// The size of MLIR's pool, or 1 if its threading is off.
    pub fn threads(self) -> usize {
        unsafe { mlirContextGetNumThreads(self.0) as usize }
    }

    /// A verified module from text or bytecode. Errors are reported as diagnostics.
    pub fn parse_module(self, name: &str, contents: &[u8]) -> Option<Operation> {
        Operation::unless_null(unsafe {
            kilnParseModule(self.0, MlirStringRef::new(name), MlirStringRef::new(contents))
        })
    }

    /// Runs `work`, and returns the diagnostics that it caused instead of reporting them.
    pub fn capture<T>(self, work: impl FnOnce() -> T) -> (T, Vec<Diagnostic>) {
        struct Attached(Context, MlirDiagnosticHandlerID);
        impl Drop for Attached {
            fn drop(&mut self) {
                unsafe { mlirContextDetachDiagnosticHandler(self.0.0, self.1) }
            }
        }
        unsafe extern "C" fn record(diagnostic: MlirDiagnostic, list: *mut c_void) -> MlirLogicalResult {
            unsafe {
                // A handler hears the whole context, where other threads may be running passes.
                let (owner, list) = &mut *list.cast::<(ThreadId, Vec<Diagnostic>)>();
                if *owner != thread::current().id() {
                    return MlirLogicalResult { value: 0 };
                }
                #[allow(non_upper_case_globals)]
                let severity = match mlirDiagnosticGetSeverity(diagnostic) {
                    MlirDiagnosticError => Severity::Error,
                    MlirDiagnosticWarning => Severity::Warning,
                    _ => Severity::Remark,
                };
                let location = Location(mlirDiagnosticGetLocation(diagnostic));
                let message = text::collect(|callback, data| mlirDiagnosticPrint(diagnostic, callback, data));
                // MLIR holds a lock while it calls a handler.
                list.push(Diagnostic { severity, location, message });
            }
            MlirLogicalResult { value: 1 }
        }
        let mut list: (ThreadId, Vec<Diagnostic>) = (thread::current().id(), Vec::new());
        let id =
            unsafe { mlirContextAttachDiagnosticHandler(self.0, Some(record), (&raw mut list).cast(), None) };
        let attached = Attached(self, id);
        let result = work();
        drop(attached);
        (result, list.1)
    }
}

impl Diagnostic {
    pub fn new(severity: Severity, location: Location, message: impl Into<String>) -> Diagnostic {
        Diagnostic { severity, location, message: message.into() }
    }

    pub fn emit(&self) {
        let severity = match self.severity {
            Severity::Error => MlirDiagnosticError,
            Severity::Warning => MlirDiagnosticWarning,
            Severity::Remark => MlirDiagnosticRemark,
        };
        unsafe { kilnEmit(self.location.0, severity, MlirStringRef::new(&self.message)) }
    }
}
