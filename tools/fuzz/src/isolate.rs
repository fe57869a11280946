//! Work in a process of its own, so that a crash or a hang is a finding.

use std::io::{Seek, Write};
use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;

use anyhow::{Result, ensure};
use serde::Serialize;
use serde::de::DeserializeOwned;

/// A process that keeps the processor busy for longer is taken to hang.
const SECONDS: u64 = 30;

/// Runs `work` in a copy of this process, which must have one thread. That copy, and each program that it starts, is
/// stopped after [`SECONDS`] of processor time, however busy the machine is.
pub fn in_child<T: Serialize + DeserializeOwned>(work: impl FnOnce() -> T) -> Result<Result<T, ExitStatus>> {
    let (mut answer, mut status) = (tempfile::tempfile()?, 0);
    std::io::stdout().flush()?;
    // SAFETY: with one thread no lock is held, and the child never returns from here.
    unsafe {
        let child = libc::fork();
        if child == 0 {
            libc::setrlimit(libc::RLIMIT_CPU, &libc::rlimit { rlim_cur: SECONDS, rlim_max: SECONDS + 1 });
            libc::setrlimit(libc::RLIMIT_CORE, &libc::rlimit { rlim_cur: 0, rlim_max: 0 });
            let result = std::panic::catch_unwind(std::panic::AssertUnwindSafe(work));
            let json = result.ok().and_then(|result| serde_json::to_vec(&result).ok());
            libc::_exit(json.is_none_or(|json| answer.write_all(&json).is_err()).into());
        }
        ensure!(child > 0 && libc::waitpid(child, &mut status, 0) == child, std::io::Error::last_os_error());
    }
    if status != 0 {
        return Ok(Err(ExitStatus::from_raw(status)));
    }
    answer.rewind()?;
    Ok(Ok(serde_json::from_str(&std::io::read_to_string(answer)?)?))
}

pub fn has_run_out_of_time(status: ExitStatus) -> bool {
    status.signal() == Some(libc::SIGXCPU)
}

pub fn processor_seconds() -> f64 {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: it only fills in the struct.
    unsafe { libc::clock_gettime(libc::CLOCK_PROCESS_CPUTIME_ID, &mut time) };
    time.tv_sec as f64 + time.tv_nsec as f64 / 1e9
}
