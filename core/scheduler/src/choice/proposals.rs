//! The scripts that are worth pricing, from the boldest to the plainest.

use itertools::{Itertools, izip};
use kiln_clay::{Directive, Step};
use kiln_scop::{Phase, Result, Schedule, legality};

use super::logarithm;
use super::samples::Samples;
use crate::borders::Start;
use crate::decision::{self, FallbackLevel, Steps};
use crate::region::Analysis;
use crate::{Options, tiling};

/// Statements times dependences.
const SMALL_REGION: usize = 400;
/// A proposal that typically gains this much spares the work on plainer tilings.
const AMPLE_GAIN: f64 = 3.0;
/// How much a nest has to gain before it gets more than a plainer treatment.
const NEST_MARGIN: f64 = 1.06;
/// Past this, small tiles lose more to missed prefetches than prices show.
const MODEST_BYTES: f64 = 4e6;
/// A supplement can gain in few samples. But most programs have modest sizes, and make small products many times over.
const MODEST_WEIGHT: f64 = 2.0;
const SMALL_WEIGHT: f64 = 6.0;
/// How much another tiling has to gain over the boldest, whose sizes are tuned for large arrays.
const RIVAL_MARGIN: f64 = 1.1;
/// A nest with less of the time stays as it is, which keeps the code small.
const LEAST_SHARE: f64 = 0.002;
/// Conditions keep a script from the sizes at which it loses, so a loss counts no more than this among a nest's options.
const WORST_LOSS: f64 = 1.15;

pub struct Proposal<'a> {
    start: &'a Start<'a>,
    steps: Steps,
    /// Over the original loops, by sample.
    pub gains: Vec<f64>,
    pub code_size: f64,
    /// How many times its gains count, if it is only for the sizes at which another version falls short. Alone, it would take
    /// the largest too.
    pub supplement: Option<f64>,
}

/// A way to treat the nest at a position.
type Tile = fn(&Analysis, &Options, &Schedule, &[usize]) -> Result<(Steps, Schedule)>;

impl Proposal<'_> {
    pub fn directives(&self) -> Result<Vec<Directive>> {
        self.start.directives(self.steps.clone())
    }

    fn into_supplement(mut self, boldest: &Proposal, samples: &Samples, weight: f64) -> Self {
        let large = izip!(&mut self.gains, &boldest.gains, &samples.bytes).filter(|it| *it.2 > MODEST_BYTES);
        large.for_each(|(own, other, _)| *own = own.min(other * 0.8));
        Proposal { supplement: Some(weight), ..self }
    }

    /// Where it is only a little ahead of the boldest, it counts as a little behind.
    fn into_rival(mut self, boldest: Option<&Proposal>) -> Self {
        for (own, &other) in izip!(&mut self.gains, boldest.iter().flat_map(|it| &it.gains)) {
            *own = if *own < other * RIVAL_MARGIN { own.min(other * 0.98) } else { *own };
        }
        self
    }

    fn has(&self, is: fn(&Step) -> bool) -> bool {
        self.steps.iter().any(|it| is(&it.0))
    }

    fn shares_tiles(&self) -> bool {
        self.has(|it| matches!(it, Step::Tile { .. }))
            && self.has(|it| matches!(it, Step::Parallelize { .. }))
    }

    fn packs(&self) -> bool {
        self.has(|it| matches!(it, Step::Pack { .. }))
    }

    fn is_ample(&self) -> bool {
        2 * self.gains.iter().filter(|&&it| it >= AMPLE_GAIN).count() > self.gains.len()
    }

    pub fn only_adds_threads(&self) -> bool {
        !self.start.has_borders() && self.steps.iter().all(|it| matches!(it.0, Step::Parallelize { .. }))
    }
}

/// Fails if the boldest cannot be had.
pub fn all<'a>(starts: &'a [Start], options: &Options, samples: &Samples) -> Result<Vec<Proposal<'a>>> {
    let mut all = from(&starts[0], options, samples)?;
    for start in &starts[1..] {
        if !all.iter().any(Proposal::is_ample) {
            all.splice(..0, from(start, options, samples).unwrap_or_default());
        }
    }
    Ok(all)
}

fn from<'a>(start: &'a Start, options: &Options, samples: &Samples) -> Result<Vec<Proposal<'a>>> {
    let (region, scop, level, mut all) = (&start.region()?, &*start.scop, start.level, Vec::new());
    let priced = |steps| priced(start, region, samples, steps);
    let tiled = |tile: Tile, (steps, schedule): (Steps, Schedule)| {
        priced(Phase::Tiling.run(scop, || nest_by_nest(region, options, samples, tile, steps, schedule))?)
    };
    if let Some(steps) = decision::layer(region, options, level)? {
        all.extend(priced(steps)?);
    } else if level <= FallbackLevel::SourceOrder {
        // Where many statements stream through their arrays, more ways to order them cost much time and seldom gain.
        let is_promising = region.binding().count() * scop.statements.len() <= SMALL_REGION
            || tiling::has_reuse(region, options)?;
        let source_order = (Vec::new(), scop.original.clone());
        let boldest = match level {
            FallbackLevel::Full if is_promising => {
                Phase::Search.run(scop, || decision::reschedule(region, options.strategy))?
            }
            _ => source_order.clone(),
        };
        all.extend(tiled(tiling::tile, boldest.clone())?);
        // Fusion alone may shrink a large temporary, which tiles would have to keep a part of.
        let only_fuses = boldest.0.iter().all(|it| matches!(it.0, Step::Fuse { .. }));
        if only_fuses && !boldest.0.is_empty() && scop.arrays.iter().any(|it| it.is_large_scratch()) {
            let fused = tiled(tiling::thread, boldest.clone()).ok().flatten();
            all.extend(fused.map(|it| it.into_rival(all.first())));
        }
        let is_deep = is_promising && scop.statements.iter().any(|it| it.depth() > 2);
        let plainer = [(!boldest.0.is_empty(), tiling::tile as Tile), (is_deep, tiling::tile_inside)];
        if is_deep && all.iter().any(Proposal::shares_tiles) && samples.has_threads() && samples.vary() {
            let fine = tiled(tiling::tile_finely, boldest.clone()).ok().flatten();
            all.extend(fine.map(|it| it.into_supplement(&all[0], samples, MODEST_WEIGHT)));
        }
        if all.first().is_some_and(Proposal::packs) && samples.vary() {
            let small = tiled(tiling::tile_registers, boldest).ok().flatten();
            all.extend(small.map(|it| it.into_supplement(&all[0], samples, SMALL_WEIGHT)));
        }
        for (is_due, tile) in plainer {
            if is_due && !all.iter().any(Proposal::is_ample) {
                let rival = tiled(tile, source_order.clone()).ok().flatten();
                all.extend(rival.map(|it| it.into_rival(all.first())));
            }
        }
    } else if level == FallbackLevel::NestByNest {
        all.extend(priced(decision::attempt(region, options, level)?)?);
    }
    let threads = || Phase::Tiling.run(scop, || tiling::thread(region, options, &scop.original, &[]));
    all.extend(priced(if samples.has_threads() { threads()?.0 } else { Vec::new() })?);
    all.dedup_by(|later, earlier| {
        later.steps.iter().map(|it| &it.0).eq(earlier.steps.iter().map(|it| &it.0))
    });
    Ok(all)
}

fn priced<'a>(
    start: &'a Start,
    region: &Analysis,
    samples: &Samples,
    mut steps: Steps,
) -> Result<Option<Proposal<'a>>> {
    steps.retain(|it| samples.has_threads() || !matches!(it.0, Step::Parallelize { .. }));
    if steps.is_empty() && !start.has_borders() {
        return Ok(None);
    }
    let mut schedule = region.scop.original.clone();
    steps.iter().try_for_each(|it| it.0.apply(region.scop, &mut schedule)).map_err(decision::failed)?;
    let (cycles, code_size) = samples.price(region, &schedule)?;
    Ok(Some(Proposal {
        start,
        steps,
        gains: izip!(&samples.original, cycles).map(|(old, new)| old / new).collect(),
        code_size,
        supplement: None,
    }))
}

/// Gives each outermost loop tiles and vectors, or threads alone, or nothing, whichever pays. `steps` lead to `schedule`.
fn nest_by_nest(
    region: &Analysis,
    options: &Options,
    samples: &Samples,
    tile: Tile,
    mut steps: Steps,
    mut schedule: Schedule,
) -> Result<Steps> {
    let count = schedule.child_count(&[]);
    let has_several = (0..count).filter(|&it| schedule.is_loop(&[it])).count() > 1;
    for left in (0..count).rev() {
        // Each nest may become several.
        let first = schedule.child_count(&[]) - 1 - left;
        if !schedule.is_loop(&[first]) {
            continue;
        }
        let cycles = |whole: &Schedule| {
            let own = first..whole.child_count(&[]) - left;
            samples.price(
                region,
                &Schedule {
                    pieces: whole.pieces.iter().filter(|it| own.contains(&it.position[0])).cloned().collect(),
                },
            )
        };
        let plain = if has_several { cycles(&schedule)?.0 } else { Vec::new() };
        if has_several && samples.share(&plain) < LEAST_SHARE {
            continue;
        }
        let mut best = tile(region, options, &schedule, &[first])?;
        if has_several && !best.0.is_empty() {
            // Conditions will keep the script from small sizes, so the larger half decides.
            let middle = plain.iter().copied().sorted_by(f64::total_cmp).nth(plain.len() / 2).unwrap_or(0.0);
            let gain = |new: &[f64]| {
                let large = izip!(new, &plain).filter(|it| *it.1 >= middle && *it.1 > 0.0);
                large.map(|(new, old)| logarithm((old / new).max(1.0 / WORST_LOSS))).sum::<f64>()
            };
            let margin = gain(&plain.iter().map(|it| it / NEST_MARGIN).collect_vec());
            let threaded = samples
                .has_threads()
                .then(|| tiling::thread(region, options, &schedule, &[first]))
                .transpose()?;
            let mut most = (0.0, (Vec::new(), schedule.clone()));
            for option in threaded.into_iter().chain([best]).filter(|it| !it.0.is_empty()) {
                let own = gain(&cycles(&option.1)?.0);
                if own > most.0 + margin {
                    most = (own, option);
                }
            }
            best = most.1;
        }
        steps.extend(best.0);
        schedule = best.1;
    }
    match steps.is_empty() || legality::check(region.scop, region.dependences, &schedule)?.is_none() {
        true => Ok(steps),
        false => Err(decision::failed("the tiled schedule breaks a dependence")),
    }
}
