//! From what a call needs to the time that it takes. Only exact arithmetic is used, so every host gets the same numbers.

use crate::Resource::{self, *};
use crate::{Table, Unit};

/// What one call of a region needs.
#[derive(Clone, Debug)]
pub struct Demand {
    /// For each body, with the number of the team that runs it.
    pub(crate) bodies: Vec<(Table, Option<usize>)>,
    pub(crate) teams: Vec<Team>,
    /// The instances of all statements.
    pub instances: f64,
    /// Of the cells that are accessed.
    pub bytes: f64,
}

/// A parallel loop.
#[derive(Clone, Debug)]
pub(crate) struct Team {
    /// For each fork. The last may be a fraction.
    pub tasks: f64,
    /// What threads need beyond the bodies.
    pub overhead: Table,
}

impl Demand {
    pub fn cycles(&self, prices: &Table, threads: usize) -> f64 {
        self.parts(prices, threads).map(|it| it.0).sum()
    }

    /// The busiest unit of the bodies that take the most time.
    pub fn bottleneck(&self, prices: &Table, threads: usize) -> Unit {
        let mut totals = [0.0; Unit::COUNT];
        for (cycles, units) in self.parts(prices, threads) {
            totals[busiest(&units) as usize] += cycles;
        }
        busiest(&totals)
    }

    fn parts(&self, prices: &Table, threads: usize) -> impl Iterator<Item = (f64, [f64; Unit::COUNT])> {
        let forks = move |team: &&Team| threads > 1 && team.tasks > 1.0;
        let bodies = self.bodies.iter().map(move |(counts, team)| {
            let mut units = by_unit(counts, prices);
            if let Some(team) = team.map(|it| &self.teams[it]).filter(forks) {
                // The last task ends, on average, half of its length after the others.
                let share = (1.0 / threads as f64 + 0.5 / team.tasks).max(1.0 / team.tasks).min(1.0);
                let memory = units[Unit::Memory as usize];
                units.iter_mut().for_each(|it| *it *= share * (1.0 + prices[Contention]));
                units[Unit::Memory as usize] = memory * (share + (1.0 - share) * prices[Bandwidth]);
            }
            units
        });
        let teams = self.teams.iter().filter(forks).map(|team| by_unit(&team.overhead, prices));
        bodies.chain(teams).map(|units| (overlapped(&units), units))
    }
}

fn busiest(units: &[f64; Unit::COUNT]) -> Unit {
    let all = Resource::ALL.iter().map(|it| it.unit());
    all.max_by(|&left, &right| units[left as usize].total_cmp(&units[right as usize])).unwrap_or(Unit::Setup)
}

pub(crate) fn by_unit(counts: &Table, prices: &Table) -> [f64; Unit::COUNT] {
    let mut units = [0.0; Unit::COUNT];
    Resource::ALL.iter().for_each(|&it| units[it.unit() as usize] += counts[it] * prices[it]);
    units
}

/// The busiest of the units that work side by side sets the pace, though none hides the others completely.
pub(crate) fn overlapped(units: &[f64; Unit::COUNT]) -> f64 {
    let (core, rest) = units.split_at(Unit::Cache as usize);
    let core_squared = core.iter().map(|it| (it * it) * (it * it)).sum::<f64>().sqrt();
    let traffic = rest[0] + rest[1];
    (core_squared + traffic * traffic).sqrt() + rest[2..].iter().sum::<f64>()
}
