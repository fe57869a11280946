//! What a host says of the processor, and the figures that follow from it.

use serde::{Deserialize, Serialize};

use crate::Machine;

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Processor {
    pub triple: String,
    /// LLVM's name for it. Empty if the choice is left to whoever compiles the module.
    pub name: String,
    /// Each as `+name` or `-name`.
    pub features: Vec<String>,
    /// The widest vectors that the user wants.
    pub vector_bits: Option<usize>,
    /// Whether the program is linked with an OpenMP runtime. Without one, parallel loops run in order.
    pub threads: bool,
}

impl Processor {
    pub fn has(&self, feature: &str) -> bool {
        self.features.iter().any(|listed| listed.strip_prefix('+') == Some(feature))
    }

    pub(crate) fn machine(&self) -> Machine {
        let wanted = self.vector_bits.map_or(usize::MAX, |bits| (bits / 8).max(16));
        let mut machine = Machine::new(wanted.min(match () {
            () if self.has("avx512f") => 64,
            () if self.has("avx") => 32,
            () => 16,
        }));
        machine.has_cheap_masks = self.has("avx512bw");
        machine.has_lane_shifts = self.has("avx2") || !self.triple.starts_with("x86");
        if ["aarch64", "arm64"].iter().any(|name| self.triple.starts_with(name)) {
            (machine.vector_registers, machine.l1_bytes) = (32, 64 << 10);
        } else if self.has("avx512vl") {
            (machine.vector_registers, machine.l2_bytes) = (32, 1 << 20);
        }
        machine
    }
}
