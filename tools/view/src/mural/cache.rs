//! A set-associative cache that drops the line used longest ago.

use kiln_target::Machine;

pub const LINE_BYTES: u64 = Machine::LINE_BYTES as u64;
const WAYS: usize = Machine::CACHE_WAYS;

pub struct Cache {
    /// The lines of each set, the latest first.
    sets: Vec<[u64; WAYS]>,
}

impl Cache {
    pub fn new(bytes: usize) -> Cache {
        Cache { sets: vec![[u64::MAX; WAYS]; (bytes / LINE_BYTES as usize / WAYS).max(1)] }
    }

    pub fn misses(&mut self, address: u64) -> bool {
        let (line, count) = (address / LINE_BYTES, self.sets.len() as u64);
        let set = &mut self.sets[(line % count) as usize];
        let found = set.iter().position(|&held| held == line);
        set.copy_within(..found.unwrap_or(WAYS - 1), 1);
        set[0] = line;
        found.is_none()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_sweep_hits_only_if_it_fits() {
        for (bytes, expected) in [(1024, 16), (2048, 64)] {
            let mut cache = Cache::new(1024);
            let sweep = (0..bytes).step_by(8);
            assert_eq!(sweep.clone().chain(sweep).filter(|&it| cache.misses(it)).count(), expected);
        }
    }
}
