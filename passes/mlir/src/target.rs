//! The processor that code is scheduled and lowered for.

use kiln_protocol::Processor;
use kiln_scheduler::Machine;

use crate::ir::Cpu;

#[derive(Clone, Debug)]
pub struct Target {
    pub(crate) cpu: Cpu,
    /// Whether the program is linked with an OpenMP runtime.
    pub(crate) threads: bool,
    pub(crate) machine: Machine,
}

impl Target {
    /// `native`, or LLVM's name for a processor of the host's architecture.
    pub fn new(cpu: &str) -> Result<Target, String> {
        let found = if cpu == "native" { Some(Cpu::host()) } else { Cpu::named(cpu) };
        let unknown = || format!("unknown CPU `{cpu}`; `clang --print-supported-cpus` lists the names");
        Ok(Target::of(found.ok_or_else(unknown)?, true, usize::MAX))
    }

    pub(crate) fn described(processor: &Processor) -> Target {
        let Processor { triple, name, features, vector_bits, threads } = processor.clone();
        let most_vector_bytes = vector_bits.map_or(usize::MAX, |bits| (bits / 8).max(16));
        Target::of(Cpu { triple, name, features }, threads, most_vector_bytes)
    }

    fn of(cpu: Cpu, threads: bool, most_vector_bytes: usize) -> Target {
        let machine = Machine::new(most_vector_bytes.min(match () {
            () if cpu.has("avx512f") => 64,
            () if cpu.has("avx") => 32,
            () => 16,
        }));
        let is_arm = ["aarch64", "arm64"].iter().any(|name| cpu.triple.starts_with(name));
        let changes = match () {
            () if is_arm => "registers=32,l1=64K",
            () if cpu.has("avx512vl") => "registers=32,l2=1M",
            () => "",
        };
        Target { cpu, threads, machine: machine.with(changes).expect("these figures are in range") }
    }

    /// With other figures for the cost model, as [`Machine::with`] reads them.
    pub fn with_machine(self, changes: &str) -> Result<Target, String> {
        Ok(Target { machine: self.machine.with(changes)?, ..self })
    }

    pub(crate) fn vector_bytes(&self) -> usize {
        self.machine.vector_bytes
    }
}
