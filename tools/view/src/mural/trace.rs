//! Every access of a run, in order.

use kiln_scop::{ArrayId, Schedule, Scop};

use super::cache::{Cache, LINE_BYTES};
use crate::sample::{Order, Sample};

pub struct AccessLog {
    pub accesses: Vec<Reference>,
    /// For each instance in turn: its statement, and the number of its first access.
    pub instances: Vec<(u32, u32)>,
}

#[derive(Clone, Copy)]
pub struct Reference {
    pub cell: i64,
    pub array: u32,
    pub misses: bool,
}

/// Scalars live in registers.
pub fn is_in_memory(scop: &Scop, array: ArrayId) -> bool {
    !scop[array].extents.is_empty()
}

impl AccessLog {
    pub fn of(sample: &Sample, schedule: &Schedule, cache_bytes: usize) -> AccessLog {
        let scop = &sample.scop;
        let starts: Vec<u64> = (scop.array_ids())
            .scan(0_u64, |next, array| {
                let bytes =
                    (sample.addresses.cells(array) as u64).wrapping_mul(scop[array].element_bytes as u64);
                Some(std::mem::replace(
                    next,
                    next.wrapping_add(bytes / LINE_BYTES * LINE_BYTES).wrapping_add(LINE_BYTES),
                ))
            })
            .collect();
        let (mut cache, mut trace) =
            (Cache::new(cache_bytes), AccessLog { accesses: vec![], instances: vec![] });
        for instance in Order::of(sample, schedule).sequence.into_iter().map(|it| it as usize) {
            let (statement, iterators) =
                (sample.instances.statement(instance), sample.instances.iterators(instance));
            trace.instances.push((statement.0 as u32, trace.accesses.len() as u32));
            for access in scop[statement].accesses.iter().filter(|it| is_in_memory(scop, it.array)) {
                let cell = sample.addresses.cell(access, iterators, &sample.sizes);
                let offset = (cell as u64).wrapping_mul(scop[access.array].element_bytes as u64);
                let misses = cache.misses(starts[access.array.0].wrapping_add(offset));
                trace.accesses.push(Reference { cell, array: access.array.0 as u32, misses });
            }
        }
        trace
    }

    /// The number of the first access of the instance at this time, which may be the end.
    pub fn start(&self, time: usize) -> usize {
        self.instances.get(time).map_or(self.accesses.len(), |instance| instance.1 as usize)
    }

    pub fn accesses_at(&self, time: usize) -> &[Reference] {
        &self.accesses[self.start(time)..self.start(time + 1)]
    }
}
