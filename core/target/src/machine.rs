//! What the cost model knows of the target.

use serde::{Deserialize, Serialize};

/// Depends on the target and on options alone, so that a build gives the same code on whatever machine it runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Machine {
    pub vector_bytes: usize,
    pub vector_registers: usize,
    pub l1_bytes: usize,
    pub l2_bytes: usize,
    pub cores: usize,
    /// Whether a masked load or store costs no more than a plain one.
    pub has_cheap_masks: bool,
    /// Whether an instruction shifts each lane by a count of its own.
    pub has_lane_shifts: bool,
}

impl Machine {
    /// Of a cache, and also of the widest vector.
    pub const LINE_BYTES: usize = 64;
    /// The lines in one set of a cache.
    pub const CACHE_WAYS: usize = 8;
    /// No machine takes lanes that are more cells apart in one access.
    pub const WIDEST_SPACING: i64 = 4;

    /// A typical core whose vectors have this many bytes. Caches are at the small end of what such cores have.
    pub const fn new(vector_bytes: usize) -> Machine {
        let is_wide = vector_bytes >= 64;
        Machine {
            vector_bytes,
            vector_registers: if is_wide { 32 } else { 16 },
            l1_bytes: 32 << 10,
            l2_bytes: if is_wide { 1 << 20 } else { 512 << 10 },
            cores: 4,
            has_cheap_masks: is_wide,
            has_lane_shifts: vector_bytes >= 32,
        }
    }

    /// How many values of this size a register holds; at least 1.
    pub fn lanes(&self, element_bytes: usize) -> i64 {
        (self.vector_bytes / element_bytes.max(1)).max(1) as i64
    }

    /// How many cells apart the lanes of one masked access may lie. Those further apart are accessed one by one.
    pub fn widest_spacing(&self) -> i64 {
        if self.has_cheap_masks { Machine::WIDEST_SPACING } else { 1 }
    }

    /// With the figures of a list such as `l1=48K,l2=2M,vector=32,registers=32,cores=16`.
    pub fn with(mut self, changes: &str) -> Result<Machine, String> {
        for change in changes.split(',').map(str::trim).filter(|change| !change.is_empty()) {
            let (name, value) = change.split_once('=').unwrap_or((change, ""));
            let (figure, range) = match name {
                "l1" => (&mut self.l1_bytes, 1 << 12..=1 << 30),
                "l2" => (&mut self.l2_bytes, 1 << 14..=1 << 30),
                "vector" => (&mut self.vector_bytes, 16..=64),
                "registers" => (&mut self.vector_registers, 8..=64),
                "cores" => (&mut self.cores, 1..=1024),
                _ => {
                    return Err(format!(
                        "the machine has no `{name}`; it has `l1`, `l2`, `vector`, `registers` and `cores`"
                    ));
                }
            };
            let units = [("K", 1 << 10), ("M", 1 << 20), ("", 1)];
            let number = units
                .into_iter()
                .find_map(|(unit, size)| value.strip_suffix(unit)?.parse::<usize>().ok()?.checked_mul(size));
            let kind = if name == "vector" { "a power of two" } else { "a number" };
            *figure = number
                .filter(|number| range.contains(number) && (name != "vector" || number.is_power_of_two()))
                .ok_or_else(|| {
                    format!("the machine's `{name}` must be {kind} from {} to {}", range.start(), range.end())
                })?;
        }
        Ok(self)
    }
}
