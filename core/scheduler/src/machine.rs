//! What the cost model knows of the target.

/// Depends on the target's vector width alone, so that a build gives the same code on whatever machine it runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Machine {
    pub(crate) vector_bytes: usize,
    pub(crate) vector_registers: usize,
    pub(crate) l1_bytes: usize,
    pub(crate) l2_bytes: usize,
}

impl Machine {
    /// A typical core whose vectors have this many bytes. Caches are at the small end of what such cores have.
    pub const fn new(vector_bytes: usize) -> Machine {
        let is_wide = vector_bytes >= 64;
        Machine {
            vector_bytes,
            vector_registers: if is_wide { 32 } else { 16 },
            l1_bytes: 32 << 10,
            l2_bytes: if is_wide { 1 << 20 } else { 512 << 10 },
        }
    }
}
