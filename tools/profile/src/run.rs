//! Runs a program more than once, with the same input.

use std::ffi::OsString;
use std::fs::File;
use std::io::{self, IsTerminal, Read, Seek, SeekFrom, Write};
use std::os::fd::AsFd;
use std::process::{ChildStdin, Command, ExitStatus, Stdio};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use kiln_protocol::profile::{FOLDER, ORIGINAL};
use tempfile::NamedTempFile;

use crate::sampler::{Measured, Sampler};

const INTERVAL: Duration = Duration::from_millis(1);

#[derive(Clone, Copy, PartialEq)]
pub enum Loops {
    Original,
    New,
}

pub struct Run {
    pub status: ExitStatus,
    pub(crate) seconds: f64,
    pub(crate) nests: Vec<Measured>,
}

enum Input {
    Terminal,
    /// And where in it each run starts.
    File(File, u64),
    /// The first run leaves a copy of what it has been sent.
    Pipe(Option<NamedTempFile>),
}

pub struct Runner<'a> {
    command: &'a [OsString],
    input: Input,
}

impl Run {
    pub fn is_empty(&self) -> bool {
        self.nests.is_empty()
    }
}

impl Runner<'_> {
    pub fn new(command: &[OsString]) -> Result<Runner<'_>> {
        let mut own = File::from(io::stdin().as_fd().try_clone_to_owned()?);
        let input = match own.stream_position() {
            _ if own.is_terminal() => Input::Terminal,
            Ok(start) => Input::File(own, start),
            Err(_) => Input::Pipe(None),
        };
        Ok(Runner { command, input })
    }

    pub fn run(&mut self, loops: Loops) -> Result<Run> {
        let (folder, mut command) = (tempfile::tempdir()?, Command::new(&self.command[0]));
        command.args(&self.command[1..]).env(FOLDER, folder.path()).env_remove(ORIGINAL).stdout(io::stderr());
        command.envs((loops == Loops::Original).then_some((ORIGINAL, "1")));
        command.stdin(match &mut self.input {
            Input::Terminal => Stdio::inherit(),
            Input::File(file, start) => file.seek(SeekFrom::Start(*start)).map(|_| Stdio::inherit())?,
            Input::Pipe(copy) => {
                copy.as_ref().map_or(Ok(Stdio::piped()), |it| it.reopen().map(Stdio::from))?
            }
        });
        let start = Instant::now();
        let mut child =
            command.spawn().with_context(|| format!("cannot start {}", self.command[0].display()))?;
        if let Some(pipe) = child.stdin.take() {
            let copy = NamedTempFile::new()?;
            let file = copy.reopen()?;
            // Whoever writes may never close the pipe, so nothing waits for this.
            thread::spawn(move || pass_on(file, pipe));
            self.input = Input::Pipe(Some(copy));
        }

        let (mut sampler, mut seconds) = (Sampler::new(folder.path()), 0.0);
        let status = loop {
            thread::sleep(INTERVAL);
            let earlier = std::mem::replace(&mut seconds, start.elapsed().as_secs_f64());
            match child.try_wait()? {
                Some(status) => break status,
                None => sampler.sample(seconds - earlier),
            }
        };
        Ok(Run { status, seconds, nests: sampler.finish()? })
    }
}

fn pass_on(mut copy: File, mut pipe: ChildStdin) -> io::Result<()> {
    let mut buffer = [0; 1 << 16];
    while let length @ 1.. = io::stdin().read(&mut buffer)? {
        copy.write_all(&buffer[..length])?;
        pipe.write_all(&buffer[..length])?;
    }
    Ok(())
}
