//! What needs a compiler is done in a process of its own, so that it holds up no other answer and can be stopped.
//!
//! The process reads one [`Task`] as a line of JSON and prints a [`Reply`]. It gives up when its input is closed, as
//! happens when the page stops waiting or the server ends.

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::Stdio;

use anyhow::{Context, Result, bail};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use tokio::io::AsyncWriteExt;
use tokio::process::Command;

#[derive(Clone)]
pub struct Worker {
    pub program: PathBuf,
    pub arguments: Vec<OsString>,
}

/// A region goes by its number and its [digest](crate::ShownRegion::digest).
#[derive(Serialize, Deserialize)]
pub enum Task {
    /// Gives the [`Subject`](crate::Subject) as it is now.
    Read,
    /// Gives the script that a build would choose.
    Automatic { region: usize, digest: String },
    /// Gives a [`Timing`].
    Time { region: usize, digest: String, script: String, sizes: Vec<i64> },
    /// Compiles the input with the script file.
    Build,
}

/// An error without words is in the standard error.
pub type Reply<T> = Result<T, Option<String>>;

#[derive(Serialize, Deserialize)]
pub struct Timing {
    pub original_seconds: f64,
    pub scripted_seconds: f64,
    pub threads: usize,
    /// If not, both times are of the same loops.
    pub runs_new_loops: bool,
    /// The first cell whose bits differ.
    pub difference: Option<String>,
    pub notes: Vec<String>,
}

impl Worker {
    pub(crate) async fn run<T: DeserializeOwned>(self, task: Task) -> Result<T> {
        let mut command = Command::new(&self.program);
        // In a group of its own, it can end all that it has started.
        command.args(&self.arguments).process_group(0);
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child =
            command.spawn().with_context(|| format!("cannot start {}", self.program.display()))?;
        let mut input = child.stdin.take().expect("it is a pipe");
        input.write_all((serde_json::to_string(&task)? + "\n").as_bytes()).await?;
        let output = child.wait_with_output().await?;
        let complaint = String::from_utf8_lossy(&output.stderr);
        match serde_json::from_slice::<Reply<T>>(&output.stdout) {
            Ok(Ok(answer)) => Ok(answer),
            Ok(Err(why)) => bail!("{}", why.as_deref().unwrap_or(complaint.trim())),
            Err(_) => {
                bail!("internal error in Kiln, which ended with {}\n{}", output.status, complaint.trim())
            }
        }
    }
}
