//! The budget, Ctrl-C, and the line of progress.

use std::process::Command;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use anyhow::Result;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use kiln_command::tell;

static IS_INTERRUPTED: AtomicBool = AtomicBool::new(false);

pub struct Clock {
    end: Instant,
    progress: ProgressBar,
}

impl Clock {
    pub fn start(seconds: u32) -> Result<Clock> {
        // Child processes get the signal too, and end at once.
        ctrlc::set_handler(|| IS_INTERRUPTED.store(true, Ordering::Relaxed))?;
        let style = ProgressStyle::with_template(&format!("{{elapsed:>4}} of {seconds}s  {{wide_msg}}"))?;
        let progress = ProgressBar::new_spinner().with_style(style).with_finish(ProgressFinish::AndClear);
        progress.enable_steady_tick(Duration::from_secs(1));
        Ok(Clock { end: Instant::now() + Duration::from_secs(seconds.into()), progress })
    }

    pub fn is_interrupted(&self) -> bool {
        IS_INTERRUPTED.load(Ordering::Relaxed)
    }

    pub fn is_over(&self) -> bool {
        self.is_interrupted() || self.left().is_zero()
    }

    fn left(&self) -> Duration {
        self.end.saturating_duration_since(Instant::now())
    }

    /// When this part of the remaining time will be over.
    pub fn after_share(&self, share: f64) -> Instant {
        Instant::now() + self.left().mul_f64(share.clamp(0.0, 1.0))
    }

    /// A command that is stopped after so many seconds, or at the end of the budget.
    pub fn limited(&self, command: &Command, seconds: f64) -> Command {
        kiln_runner::within(seconds.min(self.left().as_secs_f64()), command)
    }

    pub fn show(&self, activity: &str) {
        self.progress.set_message(activity.to_owned());
    }

    pub fn say(&self, line: &str) {
        self.progress.suspend(|| tell!("{line}"));
    }
}
