//! The access under the pointer.

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use super::Mural;
use super::listing::in_memory;

/// A small part of one side. Time and address run from 0 to 1.
#[derive(Deserialize)]
pub struct Spot {
    side: usize,
    time: [f64; 2],
    address: [f64; 2],
}

#[derive(Serialize)]
pub struct Found {
    /// Counted from 1.
    number: usize,
    statement: usize,
    iterators: Vec<i64>,
    cell: String,
    is_write: bool,
    misses: bool,
}

impl Mural {
    /// The one nearest to the middle of the spot, if any is in it.
    pub fn reference_in(&self, spot: &Spot) -> Result<Option<Found>> {
        let trace = &self.sides.get(spot.side).context("a mural has two sides")?.trace;
        let (sample, bands, total) = (&self.sample, self.bands(), trace.accesses.len());
        // In halves of the spot, from its middle to the nearer edge of a stretch.
        let away = |[from, to]: [f64; 2], start: f64, length: f64| {
            let middle = (from + to) / 2.0;
            (middle - middle.clamp(start, start + length)).abs() / (middle - from)
        };
        let distance = |number: usize| {
            let access = trace.accesses[number];
            let band = &bands[access.array as usize];
            let height = (band.end - band.start)
                / sample.addresses.cells(kiln_scop::ArrayId(access.array as usize)) as f64;
            let across = away(spot.time, number as f64 / total as f64, 1.0 / total as f64);
            (across.hypot(away(spot.address, band.start + access.cell as f64 * height, height)), number)
        };
        let [first, last] = spot.time.map(|it| (it * total as f64) as usize);
        let near = (first..last.saturating_add(1).min(total)).map(distance).filter(|it| it.0 <= 1.0);
        let Some((_, number)) = near.min_by(|a, b| a.0.total_cmp(&b.0)) else { return Ok(None) };

        let time = trace.time_of(number);
        let instance = trace.sequence[time] as usize;
        let statement = sample.instances.statement(instance);
        let access =
            in_memory(sample, statement).nth(number - trace.start(time)).expect("it is in the trace");
        Ok(Some(Found {
            number: number + 1,
            statement: statement.0,
            iterators: sample.instances.iterators(instance).to_vec(),
            cell: sample.show_cell(access, instance),
            is_write: access.is_write(),
            misses: trace.accesses[number].misses,
        }))
    }
}
