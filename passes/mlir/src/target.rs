//! The processor that code is scheduled and lowered for.

use kiln_protocol::Processor;
use kiln_target::Machine;

use crate::ir::{Attribute, Cpu, Operation};

#[derive(Clone, Debug)]
pub struct Target {
    pub(crate) cpu: Cpu,
    /// Whether the program is linked with an OpenMP runtime.
    pub(crate) threads: bool,
    pub(crate) machine: Machine,
    /// The user's changes to the machine, which hold for any processor.
    figures: String,
}

impl Target {
    /// `native`, or LLVM's name for a processor of the host's architecture.
    pub fn new(cpu: &str) -> Result<Target, String> {
        Target::named(cpu, None)
    }

    /// The same for the architecture that `module` names. A processor of the host's stands for none of another one.
    pub fn for_module(cpu: &str, module: Operation) -> Result<Target, String> {
        let own = Target::named(cpu, triple_around(module));
        Ok(own.or_else(|why| Target::new(cpu).map_err(|_| why))?.at(module))
    }

    /// The warning that is due if it was made for `cpu` and is not that processor.
    pub fn mismatch(&self, cpu: &str) -> Option<String> {
        let is_dropped = cpu != "native" && self.cpu.name.is_empty();
        is_dropped.then(|| format!("`{cpu}` is no processor for {}, so none is chosen", self.cpu.triple))
    }

    fn named(cpu: &str, triple: Option<String>) -> Result<Target, String> {
        let found = match cpu {
            "native" => Some(Cpu::host()),
            _ => Cpu::named(triple.as_deref().unwrap_or_default(), cpu),
        };
        let option = triple.map(|triple| format!(" --target={triple}")).unwrap_or_default();
        let unknown =
            || format!("unknown CPU `{cpu}`; `clang{option} --print-supported-cpus` lists the names");
        Ok(Target::of(found.ok_or_else(unknown)?, true, usize::MAX))
    }

    /// This one, unless the module around `operation` is for another architecture.
    pub(crate) fn at(&self, operation: Operation) -> Target {
        match triple_around(operation).filter(|triple| !self.cpu.has_architecture_of(triple)) {
            Some(triple) => self.changed_to(&Processor {
                triple,
                name: String::new(),
                features: Vec::new(),
                vector_bits: None,
                threads: self.threads,
            }),
            None => self.clone(),
        }
    }

    /// Another processor, with the same figures from the user.
    pub(crate) fn changed_to(&self, processor: &Processor) -> Target {
        Target::described(processor).with_machine(&self.figures).expect("they have been accepted before")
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
        let machine = machine.with(changes).expect("these figures are in range");
        Target { cpu, threads, machine, figures: String::new() }
    }

    /// With other figures for the cost model, as [`Machine::with`] reads them.
    pub fn with_machine(self, changes: &str) -> Result<Target, String> {
        Ok(Target { machine: self.machine.with(changes)?, figures: changes.to_owned(), ..self })
    }

    pub(crate) fn vector_bytes(&self) -> usize {
        self.machine.vector_bytes
    }
}

fn triple_around(operation: Operation) -> Option<String> {
    let in_target = |target: Attribute| {
        Some(target.to_string().split_once("triple = \"")?.1.split_once('"')?.0.to_owned())
    };
    let triple = |it: Operation| match it.attribute("llvm.target_triple") {
        Some(triple) => triple.as_string(),
        None => in_target(it.attribute("llvm.target")?),
    };
    operation.ancestors().find_map(triple).filter(|triple| !triple.is_empty())
}
