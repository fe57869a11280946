//! Kernels linked with `driver.c`, and the exchange with it.

use std::fs;
use std::io::{BufWriter, Read, Seek, Write};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow};
use itertools::Itertools;

use crate::call::{Argument, Call, Outcome};
use crate::kernel::Kernel;
use crate::signature::{Element, Parameter};
use crate::toolchain::{Toolchain, output_of};

/// How a function receives an array.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Convention {
    /// Two pointers, an offset, sizes and strides.
    Mlir,
    /// One pointer.
    C,
}

#[derive(Debug)]
pub struct Program {
    executable: PathBuf,
    convention: Convention,
}

impl Program {
    /// Links `object`, which defines the kernel's function. The executable goes beside it.
    pub fn link(tools: &Toolchain, object: &Path, kernel: &Kernel, convention: Convention) -> Result<Self> {
        Self::link_with(tools, object, kernel, convention, &[])
    }

    pub fn link_with(
        tools: &Toolchain,
        object: &Path,
        kernel: &Kernel,
        convention: Convention,
        libraries: &[&str],
    ) -> Result<Self> {
        let (source, executable) = (object.with_extension("driver.c"), object.with_extension(""));
        Self::write_driver(kernel, convention, &source)?;
        output_of(tools.linker().arg(&source).arg(object).args(libraries).arg("-o").arg(&executable))?;
        Ok(Self { executable, convention })
    }

    /// The C file with the `main` that calls the kernel.
    pub fn write_driver(kernel: &Kernel, convention: Convention, source: &Path) -> Result<()> {
        Ok(fs::write(source, [include_str!("driver.c"), &adapter(kernel, convention)].concat())?)
    }

    /// The driver's standard input for these calls.
    pub fn input(calls: &[Call], convention: Convention) -> Result<fs::File> {
        let mut input = tempfile::tempfile()?;
        write_calls(&mut BufWriter::new(&mut input), calls, convention)?;
        input.rewind()?;
        Ok(input)
    }

    /// Makes the calls one after the other, in one process.
    pub fn run(&self, calls: &[Call], threads: usize) -> Result<Vec<Outcome>> {
        Ok(self.run_and_listen(calls, threads)?.0)
    }

    /// `None` if the process has not ended within `limit`.
    pub fn run_within(&self, limit: Duration, call: &Call, threads: usize) -> Result<Option<Outcome>> {
        let (command, start) =
            (crate::within(limit.as_secs_f64(), &Command::new(&self.executable)), Instant::now());
        match Self::run_by(command, self.convention, std::slice::from_ref(call), threads) {
            Err(_) if start.elapsed() >= limit => Ok(None),
            answer => Ok(answer?.0.pop()),
        }
    }

    /// Also returns what the program has written to standard error.
    pub fn run_and_listen(&self, calls: &[Call], threads: usize) -> Result<(Vec<Outcome>, String)> {
        Self::run_by(Command::new(&self.executable), self.convention, calls, threads)
    }

    /// The same for any command that runs a driver.
    pub fn run_by(
        mut command: Command,
        convention: Convention,
        calls: &[Call],
        threads: usize,
    ) -> Result<(Vec<Outcome>, String)> {
        if calls.iter().all(|call| call.repeat_for.is_zero()) {
            // With more threads than idle cores, one that spins at a barrier holds up the one it waits for.
            command.env("OMP_WAIT_POLICY", "passive");
        }
        let output = command
            .env("OMP_NUM_THREADS", threads.to_string())
            .stdin(Self::input(calls, convention)?)
            .output()
            .with_context(|| format!("cannot start {}", command.get_program().display()))?;

        let mut answers = output.stdout.as_slice();
        let complaint = String::from_utf8_lossy(&output.stderr);
        let outcomes = calls.iter().map(|call| {
            read_outcome(&mut answers, call)
                .map_err(|_| anyhow!("{} ended with {} {}", call.label, output.status, complaint.trim()))
        });
        Ok((outcomes.try_collect()?, complaint.into_owned()))
    }
}

fn write_calls(out: &mut impl Write, calls: &[Call], convention: Convention) -> Result<()> {
    write_words(out, [calls.len() as u64])?;
    for call in calls {
        let repeat_for = call.repeat_for.as_nanos() as u64;
        write_words(out, [repeat_for, call.guard_the_end.into(), call.buffers.len() as u64])?;
        for buffer in &call.buffers {
            write_words(out, [buffer.bytes.len() as u64])?;
            out.write_all(&buffer.bytes)?;
        }
        let words =
            call.arguments.iter().flat_map(|argument| spread(argument, call, convention)).collect_vec();
        write_words(out, [words.len() as u64])?;
        write_words(out, words.into_iter().flatten())?;
    }
    Ok(out.flush()?)
}

/// For each machine-level argument: the buffer whose address is to be added, if any, and a number.
fn spread(argument: &Argument, call: &Call, convention: Convention) -> Vec<[u64; 2]> {
    let number = |bits| [u64::MAX, bits];
    match argument {
        Argument::Scalar(bits) => vec![number(*bits)],
        Argument::Array(view) => {
            let pointer =
                [view.buffer as u64, view.start as u64 * call.buffers[view.buffer].element.bytes() as u64];
            let layout = [&view.offset].into_iter().chain(&view.shape).chain(&view.strides);
            match convention {
                Convention::Mlir => {
                    [pointer; 2].into_iter().chain(layout.map(|&n| number(n as u64))).collect()
                }
                Convention::C => vec![pointer],
            }
        }
    }
}

fn write_words(out: &mut impl Write, words: impl IntoIterator<Item = u64>) -> std::io::Result<()> {
    words.into_iter().try_for_each(|word| out.write_all(&word.to_le_bytes()))
}

fn read_outcome(answers: &mut impl Read, call: &Call) -> std::io::Result<Outcome> {
    let mut time = [0; 8];
    answers.read_exact(&mut time)?;
    let mut buffers = call.buffers.clone();
    buffers.iter_mut().try_for_each(|buffer| answers.read_exact(&mut buffer.bytes))?;
    Ok(Outcome { time: Duration::from_nanos(u64::from_le_bytes(time)), buffers })
}

/// The C that the driver expects. An assembler label keeps the kernel's name apart from C's own.
fn adapter(kernel: &Kernel, convention: Convention) -> String {
    let types = kernel.signature.parameters.iter().flat_map(|p| c_types(p, convention)).collect_vec();
    let argument = |(w, name)| format!("(union {{ uint64_t word; {name} value; }}){{words[{w}]}}.value");
    let arguments = types.iter().enumerate().map(argument).join(", ");
    let (types, function) = (types.join(", "), kernel.function());
    format!(
        "\nvoid kiln_kernel({types}) __asm__(\"{function}\");\n\
         static void call_kernel(uint64_t *words) {{ kiln_kernel({arguments}); }}\n"
    )
}

fn c_types(parameter: &Parameter, convention: Convention) -> Vec<&'static str> {
    match (&parameter.memref, convention, parameter.element) {
        (Some(memref), Convention::Mlir, _) => {
            [vec!["void *"; 2], vec!["int64_t"; 1 + 2 * memref.shape.len()]].concat()
        }
        (Some(_), Convention::C, _) => vec!["void *"],
        (None, _, Element::F32) => vec!["float"],
        (None, _, Element::F64) => vec!["double"],
        (None, _, _) => vec!["int64_t"],
    }
}
