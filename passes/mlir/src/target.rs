//! The processor that code is scheduled and lowered for.

use crate::ir::Cpu;

#[derive(Clone, Debug)]
pub struct Target {
    pub(crate) cpu: Cpu,
}

impl Target {
    /// `native`, or LLVM's name for a processor of the host's architecture.
    pub fn new(cpu: &str) -> Result<Target, String> {
        let found = if cpu == "native" { Some(Cpu::host()) } else { Cpu::named(cpu) };
        let unknown = || format!("unknown CPU `{cpu}`; `clang --print-supported-cpus` lists the names");
        Ok(Target { cpu: found.ok_or_else(unknown)? })
    }

    pub(crate) fn vector_bytes(&self) -> usize {
        match () {
            () if self.cpu.has("avx512f") => 64,
            () if self.cpu.has("avx") => 32,
            () => 16,
        }
    }
}
