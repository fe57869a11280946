//! The isl context of each thread, with its budget and its errors.

use std::cell::{Cell, RefCell};
use std::ffi::{CStr, c_int};
use std::rc::Rc;

use crate::ffi::{self, isl_ctx, isl_val};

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
const OPERATIONS_PER_QUESTION: u64 = 20_000_000;

/// Every object holds its context, which must outlive it.
pub(crate) struct Context {
    pub raw: *mut isl_ctx,
    /// Whether each new question starts with a full budget.
    refills: bool,
    /// The count at which isl stops.
    limit: Cell<u64>,
}

thread_local! {
    static CURRENT: RefCell<Rc<Context>> = RefCell::new(Context::new(OPERATIONS_PER_QUESTION, true));
}

/// Runs `work` with `operations` to spend in all, or with what is left of an enclosing budget, which also pays.
///
/// An operation is an allocation, a pivot, or arithmetic that takes about as long. The count does not depend on the
/// machine or on earlier work.
pub fn with_budget<T>(operations: u64, work: impl FnOnce() -> T) -> T {
    count_operations(operations, work).0
}

/// [`with_budget`], which also says how many operations were spent.
pub fn count_operations<T>(operations: u64, work: impl FnOnce() -> T) -> (T, u64) {
    struct Restore(Rc<Context>);
    impl Drop for Restore {
        fn drop(&mut self) {
            self.0.attach_meter();
            CURRENT.set(self.0.clone());
        }
    }
    let outer = Restore(CURRENT.with_borrow(Rc::clone));
    let operations = if outer.0.refills { operations } else { operations.min(outer.0.left()) };
    let inner = Context::new(operations, false);
    CURRENT.set(inner.clone());
    let result = work();
    let spent = operations.saturating_sub(inner.left());
    drop(inner);
    if !outer.0.refills {
        outer.0.set_limit(outer.0.limit.get().saturating_sub(spent));
    }
    (result, spent)
}

/// Charges the enclosing budget, if there is one, for work that is not isl's. Fails once it is spent.
pub fn spend(operations: u64) -> Result<()> {
    let context = Context::current();
    if !context.refills {
        context.set_limit(context.limit.get().saturating_sub(operations));
    }
    context.count(0).map(drop)
}

impl Context {
    fn new(operations: u64, refills: bool) -> Rc<Context> {
        // SAFETY: the context is checked before it is used.
        let raw = unsafe {
            let raw = ffi::isl_ctx_alloc();
            assert!(!raw.is_null(), "out of memory");
            ffi::isl_options_set_on_error(raw, ffi::ISL_ON_ERROR_CONTINUE as c_int);
            raw
        };
        let context = Context { raw, refills, limit: Cell::new(0) };
        context.set_limit(operations.min(u64::MAX / 2));
        context.attach_meter();
        Rc::new(context)
    }

    pub fn current() -> Rc<Context> {
        let context = CURRENT.with_borrow(Rc::clone);
        if context.refills && Rc::strong_count(&context) == 2 {
            // SAFETY: the context is live. No object refers to it, so no question is under way.
            unsafe {
                ffi::isl_ctx_reset_operations(context.raw);
                ffi::isl_ctx_reset_error(context.raw);
            }
            context.attach_meter();
        }
        context
    }

    fn attach_meter(&self) {
        // SAFETY: the context is live, and detaches itself when it ends.
        unsafe { ffi::kiln_meter_attach(self.raw) }
    }

    fn set_limit(&self, limit: u64) {
        self.limit.set(limit);
        // SAFETY: the context is live. isl takes a limit of 0 to mean none.
        unsafe { ffi::isl_ctx_set_max_operations(self.raw, limit.max(1)) }
    }

    /// Spends one operation, if there is one.
    fn can_spend(&self) -> bool {
        // SAFETY: the context is live.
        self.limit.get() > 0 && unsafe { ffi::isl_ctx_next_operation(self.raw) } == 0
    }

    /// isl does not tell its count, so this bisects for the least limit that it has not reached.
    fn left(&self) -> u64 {
        let limit = self.limit.get();
        let (mut low, mut high, mut probes) = (0, limit, 0);
        while low < high {
            let middle = (low + high).div_ceil(2);
            self.set_limit(middle + probes);
            match self.can_spend() {
                true => (high, probes) = (middle - 1, probes + 1),
                false => low = middle,
            }
        }
        self.set_limit(limit + probes);
        // SAFETY: the context is live.
        unsafe { ffi::isl_ctx_reset_error(self.raw) };
        limit - low
    }

    /// The reason for the latest null result.
    pub fn failure(&self) -> Undecided {
        // SAFETY: the context is live, and its message is a static string or null.
        unsafe {
            match ffi::isl_ctx_last_error_msg(self.raw) {
                _ if !self.can_spend() => Undecided::OverBudget,
                message if message.is_null() => Undecided::Failed("isl gave no reason".to_owned()),
                message => Undecided::Failed(CStr::from_ptr(message).to_string_lossy().into_owned()),
            }
        }
    }

    /// An `isl_size`, `isl_bool` or enumeration, which is negative on failure. Every answer passes through here.
    pub fn count(&self, count: c_int) -> Result<usize> {
        // Parts of isl take a failed step for a "no" and go on, so no answer counts once the budget is spent.
        usize::try_from(count).ok().filter(|_| self.can_spend()).ok_or_else(|| self.failure())
    }

    /// Takes an `isl_val`. Gives `None` for one that is infinite, undefined or a fraction.
    ///
    /// # Safety
    /// `value` is null or an owned value of this context.
    pub unsafe fn integer(&self, value: *mut isl_val) -> Result<Option<i64>> {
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
    pub unsafe fn known_integer(&self, value: *mut isl_val) -> Result<i64> {
        // SAFETY: the caller's promise.
        unsafe { self.integer(value) }?.ok_or_else(|| Undecided::Failed("expected an integer".to_owned()))
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        // SAFETY: every object holds a reference to its context, so none is left.
        unsafe {
            ffi::kiln_meter_detach(self.raw);
            ffi::isl_ctx_free(self.raw);
        }
    }
}

/// Frees an object, which may be null, at the end of a function.
pub(crate) struct Owned<T> {
    pub raw: *mut T,
    free: unsafe extern "C" fn(*mut T) -> *mut T,
}

impl<T> Owned<T> {
    /// # Safety
    /// `raw` is null or owned, `free` frees it, and its context outlives the result.
    pub unsafe fn new(raw: *mut T, free: unsafe extern "C" fn(*mut T) -> *mut T) -> Owned<T> {
        Owned { raw, free }
    }
}

impl<T> Drop for Owned<T> {
    fn drop(&mut self) {
        // SAFETY: promised to `new`.
        unsafe { (self.free)(self.raw) };
    }
}
