//! What a call does to its process apart from its arrays, and the stack that it runs on.

use std::ffi::{c_int, c_void};
use std::{fs, mem, ptr};

use anyhow::{Context, Result, ensure};

/// The floating-point exceptions that programs trap, with their flags in `<fenv.h>`.
const EXCEPTIONS: [(&str, c_int); 3] = match cfg!(target_arch = "x86_64") {
    true => [("invalid", 1), ("divide-by-zero", 4), ("overflow", 8)],
    false => [("invalid", 1), ("divide-by-zero", 2), ("overflow", 4)],
};

unsafe extern "C" {
    safe fn feclearexcept(flags: c_int) -> c_int;
    safe fn fetestexcept(flags: c_int) -> c_int;
}

pub struct Effects {
    pub errno: c_int,
    /// Those of the calling thread.
    pub exceptions: Vec<&'static str>,
    /// How far the resident memory rose, if that was measured.
    pub peak_bytes: usize,
}

/// Makes a call, which finds `errno` as given.
pub fn observe(errno: c_int, measures_memory: bool, call: impl FnOnce()) -> Result<Effects> {
    let peak = || if measures_memory { peak_bytes() } else { Ok(0) };
    if measures_memory {
        // Memory that was freed but is still resident could be used again unseen.
        // SAFETY: it frees nothing that is in use.
        unsafe { libc::malloc_trim(0) };
        fs::write("/proc/self/clear_refs", "5").context("cannot reset the peak of resident memory")?;
    }
    let (before, all) = (peak()?, EXCEPTIONS.iter().map(|it| it.1).sum());
    feclearexcept(all);
    // SAFETY: the cell is this thread's own.
    let errno = unsafe {
        libc::__errno_location().write(errno);
        call();
        libc::__errno_location().read()
    };
    let raised = fetestexcept(all);
    let exceptions = EXCEPTIONS.iter().filter(|it| raised & it.1 != 0).map(|it| it.0).collect();
    Ok(Effects { errno, exceptions, peak_bytes: peak()?.saturating_sub(before) })
}

fn peak_bytes() -> Result<usize> {
    let status = fs::read_to_string("/proc/self/status")?;
    let peak = status.lines().find_map(|line| line.strip_prefix("VmHWM:")?.strip_suffix("kB"));
    Ok(peak.context("the kernel gives no peak of resident memory")?.trim().parse::<usize>()? << 10)
}

/// Runs `work` on a new thread. Its guard is wide, since a large frame would step over the usual single page.
pub fn on_a_stack_of<T: Send>(bytes: usize, work: impl FnOnce() -> T + Send) -> Result<T> {
    extern "C" fn start(task: *mut c_void) -> *mut c_void {
        // SAFETY: it is the closure below, whose thread waits for this one.
        unsafe { (*task.cast::<&mut dyn FnMut()>())() };
        ptr::null_mut()
    }
    let (mut work, mut result) = (Some(work), None);
    let mut task: &mut dyn FnMut() = &mut || result = work.take().map(|work| work());
    // SAFETY: the attributes are initialized before their use, and the thread is joined.
    let failure = unsafe {
        let (mut attributes, mut thread) = mem::zeroed();
        libc::pthread_attr_init(&mut attributes);
        libc::pthread_attr_setstacksize(&mut attributes, bytes.max(libc::PTHREAD_STACK_MIN));
        libc::pthread_attr_setguardsize(&mut attributes, 16 << 20);
        match libc::pthread_create(&mut thread, &attributes, start, (&raw mut task).cast()) {
            0 => libc::pthread_join(thread, ptr::null_mut()),
            failure => failure,
        }
    };
    ensure!(failure == 0, std::io::Error::from_raw_os_error(failure));
    result.context("the thread has not run")
}

#[cfg(test)]
mod tests {
    use std::hint::black_box;

    use super::*;

    #[test]
    fn each_effect_is_seen_and_none_is_left_over() {
        let busy = observe(7, true, || {
            black_box(vec![1_u8; 40 << 20]);
            black_box([black_box(1.0) / black_box(0.0_f64), black_box(1e300) * black_box(1e300_f64)]);
            black_box(fs::read("/dev/null/file")).unwrap_err();
        });
        let (busy, idle) = (busy.unwrap(), observe(7, true, || {}).unwrap());
        assert_eq!((busy.errno, busy.exceptions), (libc::ENOTDIR, vec!["divide-by-zero", "overflow"]));
        assert_eq!((idle.errno, idle.exceptions), (7, vec![]));
        assert!(busy.peak_bytes > 30 << 20 && idle.peak_bytes < 10 << 20);
    }
}
