//! The processor that code is scheduled and lowered for.

use kiln_protocol::Processor;

use crate::ir::Cpu;

#[derive(Clone, Debug)]
pub struct Target {
    pub(crate) cpu: Cpu,
    /// Whether the program is linked with an OpenMP runtime.
    pub(crate) threads: bool,
    most_vector_bytes: usize,
}

impl Target {
    /// `native`, or LLVM's name for a processor of the host's architecture.
    pub fn new(cpu: &str) -> Result<Target, String> {
        let found = if cpu == "native" { Some(Cpu::host()) } else { Cpu::named(cpu) };
        let unknown = || format!("unknown CPU `{cpu}`; `clang --print-supported-cpus` lists the names");
        Ok(Target { cpu: found.ok_or_else(unknown)?, threads: true, most_vector_bytes: usize::MAX })
    }

    pub(crate) fn described(processor: &Processor) -> Target {
        let Processor { triple, name, features, vector_bits, threads } = processor.clone();
        let most_vector_bytes = vector_bits.map_or(usize::MAX, |bits| (bits / 8).max(16));
        Target { cpu: Cpu { triple, name, features }, threads, most_vector_bytes }
    }

    pub(crate) fn vector_bytes(&self) -> usize {
        self.most_vector_bytes.min(match () {
            () if self.cpu.has("avx512f") => 64,
            () if self.cpu.has("avx") => 32,
            () => 16,
        })
    }
}
