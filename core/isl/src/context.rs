//! The isl context of each thread, with its budget and its errors.

use std::cell::RefCell;
use std::ffi::{CStr, c_int};
use std::rc::Rc;

use crate::ffi::{self, Raw};

/// Why isl gave no answer.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Undecided {
    #[error("the analysis needs more than its budget of operations")]
    OverBudget,
    #[error("a number in the analysis is too large")]
    Overflow,
    #[error("the analysis failed: {0}")]
    Failed(String),
}

pub type Result<T> = std::result::Result<T, Undecided>;

/// What one question may cost outside [`with_budget`].
const OPERATIONS_PER_QUESTION: u64 = 50_000_000;

/// Every object holds its context, which must outlive it.
pub(crate) struct Context {
    pub raw: Raw,
    /// Whether each new question starts with a full budget.
    refills: bool,
}

thread_local! {
    static CURRENT: RefCell<Rc<Context>> = RefCell::new(Context::new(OPERATIONS_PER_QUESTION, true));
}

/// Runs `work` with `operations` to spend in all. The count does not depend on the machine or on earlier work.
pub fn with_budget<T>(operations: u64, work: impl FnOnce() -> T) -> T {
    struct Restore(Rc<Context>);
    impl Drop for Restore {
        fn drop(&mut self) {
            CURRENT.set(self.0.clone());
        }
    }
    // isl takes a budget of 0 to mean none.
    let _restore = Restore(CURRENT.replace(Context::new(operations.max(1), false)));
    work()
}

impl Context {
    fn new(operations: u64, refills: bool) -> Rc<Context> {
        // SAFETY: the context is checked before it is used.
        unsafe {
            let raw = ffi::isl_ctx_alloc();
            assert!(!raw.is_null(), "out of memory");
            ffi::isl_options_set_on_error(raw, ffi::ON_ERROR_CONTINUE);
            ffi::isl_ctx_set_max_operations(raw, operations);
            Rc::new(Context { raw, refills })
        }
    }

    pub fn current() -> Rc<Context> {
        let context = CURRENT.with_borrow(Rc::clone);
        if context.refills && Rc::strong_count(&context) == 2 {
            // SAFETY: the context is live. No object refers to it, so no question is under way.
            unsafe {
                ffi::isl_ctx_reset_operations(context.raw);
                ffi::isl_ctx_reset_error(context.raw);
            }
        }
        context
    }

    /// The reason for the latest null result.
    pub fn failure(&self) -> Undecided {
        // SAFETY: the context is live, and its message is a static string or null.
        unsafe {
            // Once the budget is spent, every allocation fails, whatever error came last.
            let probe = ffi::isl_val_int_from_si(self.raw, 0);
            ffi::isl_val_free(probe);
            let message = ffi::isl_ctx_last_error_msg(self.raw);
            match ffi::isl_ctx_last_error(self.raw) {
                ffi::ERROR_QUOTA => Undecided::OverBudget,
                _ if message.is_null() => Undecided::Failed("isl gave no reason".to_owned()),
                _ => Undecided::Failed(CStr::from_ptr(message).to_string_lossy().into_owned()),
            }
        }
    }

    /// An `isl_size`, `isl_bool` or enumeration, which is negative on failure.
    pub fn count(&self, count: c_int) -> Result<usize> {
        usize::try_from(count).map_err(|_| self.failure())
    }

    /// Takes an `isl_val`. Gives `None` for one that is infinite, undefined or a fraction.
    ///
    /// # Safety
    /// `value` is null or an owned value of this context.
    pub unsafe fn integer(&self, value: Raw) -> Result<Option<i64>> {
        // SAFETY: isl accepts null, and the value is freed once.
        unsafe {
            let value = Owned::new(value, ffi::isl_val_free);
            if self.count(ffi::isl_val_is_int(value.raw))? == 0 {
                return Ok(None);
            }
            let limit = i64::MAX / 2;
            if ffi::isl_val_cmp_si(value.raw, limit) > 0 || ffi::isl_val_cmp_si(value.raw, -limit) < 0 {
                return Err(Undecided::Overflow);
            }
            Ok(Some(ffi::isl_val_get_num_si(value.raw)))
        }
    }

    /// [`Context::integer`], for a value that is known to be one.
    ///
    /// # Safety
    /// As there.
    pub unsafe fn known_integer(&self, value: Raw) -> Result<i64> {
        // SAFETY: the caller's promise.
        unsafe { self.integer(value) }?.ok_or_else(|| Undecided::Failed("expected an integer".to_owned()))
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        // SAFETY: every object holds a reference to its context, so none is left.
        unsafe { ffi::isl_ctx_free(self.raw) }
    }
}

/// Frees an object, which may be null, at the end of a function.
pub(crate) struct Owned {
    pub raw: Raw,
    free: unsafe extern "C" fn(Raw) -> Raw,
}

impl Owned {
    /// # Safety
    /// `raw` is null or owned, `free` is the function for its type, and its context outlives the result.
    pub unsafe fn new(raw: Raw, free: unsafe extern "C" fn(Raw) -> Raw) -> Owned {
        Owned { raw, free }
    }
}

impl Drop for Owned {
    fn drop(&mut self) {
        // SAFETY: promised to `new`.
        unsafe { (self.free)(self.raw) };
    }
}
