//! Totals whose terms are tried many at a time, and taken one by one where that fails.

use kiln_target::Machine;
use kiln_target::costs::TOTAL_OPERATIONS;

use crate::Resource::*;
use crate::Table;
use crate::trace::Tally;

/// So many terms change a new total too much, and this share of the later ones is taken one by one too.
pub const FIRST_TERMS: f64 = 2048.0;
const FAILING: f64 = 0.15;
/// What an attempt costs beyond its terms, in starts of a block.
const ATTEMPT: f64 = 2.0;

/// The price of latency is fitted to recurrences that other work overlaps in part. Nothing overlaps a long total.
pub const UNHIDDEN: f64 = 1.6;
/// A line that threads have just written comes to a total from their caches, and goes back, for so many migrations.
const HANDOVER: f64 = 5.0;

/// What one term needs.
pub struct Attempts {
    in_lanes: Table,
    alone: Table,
    block: f64,
}

impl Attempts {
    /// The tallies are of one block of `count` totals, in vectors of so many `lanes` and without any.
    pub fn new([vectors, scalars]: [&Tally; 2], count: usize, block: i64, lanes: i64) -> Attempts {
        let (mut in_lanes, mut alone, block) = (Table::ZERO, Table::ZERO, block as f64);
        in_lanes.add(&vectors.each, 1.0 / block);
        for resource in [VectorOperation, Instruction] {
            in_lanes[resource] += count as f64 * TOTAL_OPERATIONS / lanes as f64;
        }
        alone.add(&scalars.each, 1.0 / block);
        alone[Latency] += UNHIDDEN * count as f64 * scalars.recurrence / block;
        Attempts { in_lanes, alone, block }
    }

    /// About how many instructions they are compiled to.
    pub fn size(&self) -> f64 {
        const CHECKS: f64 = 60.0;
        CHECKS + 4.0 * self.alone[Instruction]
    }

    /// The migrations for so many terms, if threads have made them.
    pub fn handover(&self, terms: f64, machine: &Machine) -> f64 {
        HANDOVER * terms * self.in_lanes[VectorLoad] * machine.vector_bytes as f64
            / Machine::LINE_BYTES as f64
    }

    /// For so many terms, in so many runs of their loop, of which so many start a total.
    pub fn demand(&self, terms: f64, runs: f64, starts: f64) -> Table {
        let at_once = (terms - starts * FIRST_TERMS).max(0.0) * (1.0 - FAILING);
        let mut counts = Table::ZERO;
        counts.add(&self.in_lanes, at_once);
        counts.add(&self.alone, terms - at_once);
        counts[BlockStart] += ATTEMPT * (runs + terms / self.block);
        counts
    }
}
