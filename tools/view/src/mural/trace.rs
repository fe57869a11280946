//! Every access of a run, in order.

use kiln_scop::{ArrayId, Schedule, Scop};

use super::cache::{Cache, LINE_BYTES};
use crate::sample::{Order, Sample};

pub struct AccessLog {
    pub accesses: Vec<Reference>,
    /// For each instance that accesses memory, in turn: its statement, and the number of its first access.
    pub instances: Vec<(u32, u32)>,
    /// Which instances of the sample those are.
    pub sequence: Vec<u32>,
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
        let (mut cache, mut sequence) = (Cache::new(cache_bytes), Order::of(sample, schedule).sequence);
        let has_accesses =
            |it: &kiln_scop::Statement| it.accesses.iter().any(|it| is_in_memory(scop, it.array));
        let has_accesses: Vec<bool> = scop.statements.iter().map(has_accesses).collect();
        sequence.retain(|&it| has_accesses[sample.instances.statement(it as usize).0]);
        let mut trace = AccessLog { accesses: vec![], instances: vec![], sequence };
        for instance in trace.sequence.iter().map(|&it| it as usize) {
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

    /// The time of the instance that makes an access.
    pub fn time_of(&self, access: usize) -> usize {
        self.instances.partition_point(|it| it.1 as usize <= access) - 1
    }

    /// By statement: its accesses, and how many of them miss.
    pub fn counts(&self, statements: usize) -> Vec<[usize; 2]> {
        let mut counts = vec![[0; 2]; statements];
        for (time, &(statement, _)) in self.instances.iter().enumerate() {
            let ([accesses, misses], own) = (&mut counts[statement as usize], self.accesses_at(time));
            *accesses += own.len();
            *misses += own.iter().filter(|it| it.misses).count();
        }
        counts
    }

    pub fn accesses_at(&self, time: usize) -> &[Reference] {
        &self.accesses[self.start(time)..self.start(time + 1)]
    }
}
