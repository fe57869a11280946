//! The sizes and the numbers of threads at which scripts are priced. Unknown sizes are drawn over all their orders of
//! magnitude, alike and unlike, so that no one guess decides.

use std::borrow::Cow;
use std::collections::HashMap;

use itertools::Itertools;
use kiln_clay::{Factor, limits};
use kiln_cost::{Estimator, Table, Writer};
use kiln_math::Formula;
use kiln_scop::{Dependences, Result, Schedule, Scop, StatementId};
use kiln_target::Machine;

use super::Outlook;
use crate::Options;
use crate::borders::Start;
use crate::region::Analysis;

/// As many as the effort allows.
const COUNTS: [usize; 2] = [48, 384];
const EFFORT: usize = 24_000;
/// Most draws fail where a size has to be small, as the width of a halo does.
const DRAWS_PER_SAMPLE: usize = 24;
/// One sample in so many may be mostly borders.
const UNUSUAL_PART: usize = 8;
const LARGEST_EXPONENT: u32 = 18;
/// The instances and the bytes that real calls have.
const INSTANCES: std::ops::RangeInclusive<f64> = 64.0..=6e10;
const MOST_BYTES: f64 = 1e9;
/// The instances of the call that explanations speak of.
const TYPICAL_INSTANCES: f64 = 3e7;
/// From so many cycles on, the calls share this part of the weight. Users wait for the long ones.
const CLASSES: [(f64, f64); 4] = [(0.0, 0.15), (1e5, 0.25), (1e7, 0.3), (1e9, 0.3)];
const MOST_WEIGHT: f64 = 8.0;
/// The loops of so many statements may appear in a condition.
const TELLING_STATEMENTS: usize = 3;

/// Each set of sizes with each number of threads is one sample.
pub struct Samples<'a> {
    /// The original loops, which the features speak of.
    pub source: Cow<'a, Scop>,
    machine: Machine,
    sizes: Vec<Vec<i64>>,
    threads: Vec<usize>,
    /// The cycles of the original loops.
    pub original: Vec<f64>,
    /// Of the cells that they access.
    pub bytes: Vec<f64>,
    /// How much a gain counts, 1 on average.
    pub weights: Vec<f64>,
    pub features: Vec<Feature>,
}

/// A product that a condition can test.
pub struct Feature {
    pub factors: Vec<Factor>,
    /// By sample.
    pub values: Vec<i64>,
}

/// The lengths of the loops around each statement. Statements with one domain count as the first of them.
struct Lengths(Vec<(StatementId, Vec<Formula>)>);

impl<'a> Samples<'a> {
    pub fn draw(scop: &'a Scop, start: &Start, options: &Options, outlook: &Outlook) -> Result<Self> {
        let (source, dependences) = match start.has_borders() {
            true => {
                let joined = kiln_clay::with_choices_joined(scop)?;
                let dependences = Cow::Owned(Dependences::of(&joined)?);
                (Cow::Owned(joined), dependences)
            }
            false => (Cow::Borrowed(scop), Cow::Borrowed(&*start.dependences)),
        };
        let (machine, lengths, scop) = (options.machine, Lengths::of(&source)?, &*source);
        let original = Estimator::new(scop, &dependences, &scop.original, machine, Writer::Source)?;
        let count = (EFFORT / original.effort().max(1)).clamp(COUNTS[0], COUNTS[1]);
        let drawn = match &outlook.sizes {
            Some(largest) => up_to(largest),
            None => lengths.draw(scop, count, &Lengths::inside(start)?),
        };
        let priced = drawn.into_iter().map(|sizes| (original.demand(&sizes), sizes));
        let is_real = |it: &kiln_cost::Demand| {
            it.instances > 0.0 && (it.bytes <= MOST_BYTES || !lengths.vary() || outlook.sizes.is_some())
        };
        let (demands, sizes): (Vec<_>, Vec<_>) = priced.filter(|it| is_real(&it.0)).unzip();

        let threads = [1, 2, machine.cores]
            .into_iter()
            .filter(|&it| it == 1 || outlook.has_threads && it <= machine.cores);
        let threads = threads.unique().collect_vec();
        let original: Vec<f64> =
            demands.iter().flat_map(|it| vec![it.cycles(&Table::FITTED, 1); threads.len()]).collect();
        let bytes = demands.iter().flat_map(|it| vec![it.bytes; threads.len()]).collect();
        let features = lengths.features(scop, &sizes, &threads);
        Ok(Samples {
            source,
            machine,
            sizes,
            threads,
            weights: weights(&original),
            original,
            bytes,
            features,
        })
    }

    pub fn is_empty(&self) -> bool {
        self.sizes.is_empty()
    }

    /// How much of the original time these cycles are in some of the larger samples.
    pub fn share(&self, cycles: &[f64]) -> f64 {
        let by_size = self.original.iter().zip(cycles).sorted_by(|left, right| left.0.total_cmp(right.0));
        let shares = by_size
            .skip(cycles.len() / 2)
            .map(|(all, own)| own / all)
            .sorted_by(f64::total_cmp)
            .collect_vec();
        shares[shares.len() * 7 / 8]
    }

    pub fn vary(&self) -> bool {
        self.sizes.len() > 1
    }

    pub fn has_threads(&self) -> bool {
        self.threads.len() > 1
    }

    /// The cycles of a schedule, or of a part of one, in each sample; and the size of its code.
    pub fn price(&self, region: &Analysis, schedule: &Schedule) -> Result<(Vec<f64>, f64)> {
        let estimator =
            Estimator::new(region.scop, region.dependences, schedule, self.machine, Writer::Kiln)?;
        let demands = self.sizes.iter().map(|it| estimator.demand(it));
        let cycles = demands
            .flat_map(|it| self.threads.iter().map(move |&threads| it.cycles(&Table::FITTED, threads)));
        Ok((cycles.collect(), estimator.code_size()))
    }
}

/// Sizes at which the region is large, and its loops are about equally long.
pub fn typical_sizes(scop: &Scop) -> Result<Option<Vec<i64>>> {
    let lengths = Lengths::of(scop)?;
    let alike = (2..=LARGEST_EXPONENT)
        .map(|it| vec![1 << it; scop.parameters.len()])
        .filter(|it| lengths.are_real(scop, it));
    let distance = |sizes: &Vec<i64>| {
        let instances = lengths.instances(sizes).fold(0.0, f64::max);
        (instances / TYPICAL_INSTANCES).max(TYPICAL_INSTANCES / instances)
    };
    let nearest =
        |all: Vec<Vec<i64>>| all.into_iter().min_by(|left, right| distance(left).total_cmp(&distance(right)));
    Ok(nearest(alike.collect()).or_else(|| nearest(lengths.draw(scop, COUNTS[0], &Lengths(Vec::new())))))
}

fn weights(cycles: &[f64]) -> Vec<f64> {
    let class = |cycles: &f64| CLASSES.iter().rposition(|it| *cycles >= it.0).unwrap_or(0);
    let counts = cycles.iter().counts_by(class);
    let all: f64 = counts.keys().sorted().map(|&it| CLASSES[it].1).sum();
    let weight = |own: usize| CLASSES[own].1 / all * cycles.len() as f64 / counts[&own] as f64;
    cycles.iter().map(|it| weight(class(it)).min(MOST_WEIGHT)).collect()
}

/// These sizes count the most. A program that has them often has smaller ones of the same shape too.
fn up_to(largest: &[i64]) -> Vec<Vec<i64>> {
    const FIXED: i64 = 8;
    let part = |sixty_fourths: i64| {
        largest.iter().map(|&it| it.min(FIXED).max(it.saturating_mul(sixty_fourths) / 64)).collect()
    };
    [64, 64, 64, 64, 48, 32, 24, 16, 12, 8, 4, 2, 1].map(part).into()
}

impl Lengths {
    fn of(scop: &Scop) -> Result<Lengths> {
        Lengths::among(scop, scop.statement_ids())
    }

    /// Those of the interior, if there are borders.
    fn inside(start: &Start) -> Result<Lengths> {
        let ids = start.scop.statement_ids().filter(|it| start.has_borders() && !start.borders.contains(it));
        Lengths::among(&start.scop, ids)
    }

    fn among(scop: &Scop, statements: impl Iterator<Item = StatementId>) -> Result<Lengths> {
        let heaviest_first = statements.sorted_by_key(|&id| -scop[id].operations());
        let own = |id: StatementId| {
            let loops = (0..scop[id].depth())
                .map(|depth| Factor::Loop(id, depth).formula(scop, &Formula::constant(1)));
            Ok((id, loops.try_collect()?))
        };
        heaviest_first
            .unique_by(|&id| (&scop[id].domain, scop[id].depth()))
            .map(own)
            .try_collect()
            .map(Lengths)
    }

    fn vary(&self) -> bool {
        self.0.iter().flat_map(|it| &it.1).any(|it| it.as_constant().is_none())
    }

    /// For each statement, or somewhat more.
    fn instances(&self, sizes: &[i64]) -> impl Iterator<Item = f64> {
        self.0.iter().map(|(_, loops)| loops.iter().map(|it| it.evaluate(sizes) as f64).product())
    }

    fn are_real(&self, scop: &Scop, sizes: &[i64]) -> bool {
        let deepest = self.0.iter().map(|it| it.1.len()).max().unwrap_or(0);
        let (most, runs) =
            self.instances(sizes).zip(&self.0).fold((0.0, false), |(most, runs), (own, it)| {
                (own.max(most), runs || own > 0.0 && it.1.len() == deepest)
            });
        runs && (INSTANCES.contains(&most) || !self.vary())
            && Formula::from(&scop.context).evaluate(sizes) != 0
    }

    /// In real calls, a window is much smaller than its image, and so most of the work is in the `interior`.
    fn draw(&self, scop: &Scop, count: usize, interior: &Lengths) -> Vec<Vec<i64>> {
        let most = |of: &Lengths, sizes: &[i64]| of.instances(sizes).fold(0.0, f64::max);
        let is_usual =
            |sizes: &Vec<i64>| interior.0.is_empty() || 2.0 * most(interior, sizes) >= most(self, sizes);
        let (mut random, count) = (fastrand::Rng::with_seed(0), if self.vary() { count } else { 1 });
        let draw = |_| {
            let top = random.u32(2..=LARGEST_EXPONENT).min(random.u32(2..=LARGEST_EXPONENT + 8));
            let (common, unlike) = (random.i64(1 << top..2 << top), random.u8(..=4));
            let size = |_| {
                let exponent = random.u32(..=top);
                if random.u8(..4) < unlike { random.i64(1 << exponent..2 << exponent) } else { common }
            };
            (0..scop.parameters.len()).map(size).collect_vec()
        };
        let real =
            (0..count.max(COUNTS[0]) * DRAWS_PER_SAMPLE).map(draw).filter(|it| self.are_real(scop, it));
        let mut others = 0;
        let is_wanted = |sizes: &Vec<i64>| {
            others += usize::from(!is_usual(sizes));
            is_usual(sizes) || others <= count.div_ceil(UNUSUAL_PART)
        };
        real.filter(is_wanted).take(count).collect()
    }

    /// The plainest come first: threads, single loops, and then products.
    fn features(&self, scop: &Scop, sizes: &[Vec<i64>], threads: &[usize]) -> Vec<Feature> {
        let mut shares = vec![0.0; self.0.len()];
        for sizes in sizes {
            let work = self
                .instances(sizes)
                .zip(&self.0)
                .map(|(it, own)| it * scop[own.0].operations() as f64)
                .collect_vec();
            let all: f64 = work.iter().sum();
            shares.iter_mut().zip(work).for_each(|(share, own)| *share += own / all.max(1.0));
        }
        let telling = (0..self.0.len()).sorted_by(|&left, &right| shares[right].total_cmp(&shares[left]));

        let mut values = HashMap::new();
        let mut products = vec![vec![Factor::Threads]];
        values.insert(Factor::Threads, sizes.iter().flat_map(|_| threads).map(|&it| it as i64).collect_vec());
        for (id, loops) in telling.take(TELLING_STATEMENTS).map(|it| &self.0[it]) {
            let varying = loops.iter().enumerate().filter(|it| it.1.as_constant().is_none());
            let own = varying.map(|(depth, length)| {
                let each =
                    sizes.iter().flat_map(|it| std::iter::repeat_n(length.evaluate(it), threads.len()));
                values.insert(Factor::Loop(*id, depth), each.collect());
                Factor::Loop(*id, depth)
            });
            let own = own.collect_vec();
            products.extend(
                [1, own.len(), own.len().saturating_sub(1), 2]
                    .into_iter()
                    .flat_map(|it| own.iter().copied().combinations(it)),
            );
        }
        let feature = |factors: Vec<Factor>| {
            let product = |sample: usize| {
                factors.iter().fold(1, |all: i64, it| (all * values[it][sample]).min(limits::PRODUCT))
            };
            Feature { values: (0..sizes.len() * threads.len()).map(product).collect(), factors }
        };
        let features = products.into_iter().unique().sorted_by_key(Vec::len).map(feature);
        features.filter(|it| !it.values.iter().all_equal()).unique_by(|it| it.values.clone()).collect()
    }
}
