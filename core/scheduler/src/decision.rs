//! An affine schedule, the steps that lead to it, those that tile and vectorize it, and a last check.

use std::collections::HashSet;

use kiln_clay::{Directive, Recorder, Script, Step};
use kiln_scop::{Dependences, Phase, Result, Schedule, Scop, Undecided, legality, spend, with_budget};

use crate::borders::Start;
use crate::region::Analysis;
use crate::{Options, Strategy, affine, tiling};

/// One nest that is tiled alone may take this part of the region's budget.
const NEST_SHARE: u64 = 4;

/// Statements times dependences. The search's programs grow with this, and are written out before isl sees them.
const LARGEST_SEARCH: usize = 100_000;

/// Each with its reason.
pub type Steps = Vec<(Step, String)>;

#[derive(Clone, Debug)]
pub enum Decision {
    Script(Script),
    /// With the reason why.
    LeaveAlone(String),
}

/// How much a script attempts. Where one kind costs too much to find, check or generate, the next may not.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum FallbackLevel {
    /// A new affine schedule, tiled and vectorized.
    Full,
    /// The source's own order, tiled and vectorized.
    SourceOrder,
    /// Each nest tiled alone, or else the nests inside it.
    NestByNest,
    /// Threads for the outer loops that need no synchronization.
    Threads,
}

/// Optimizes a whole region in one way.
pub fn schedule(
    scop: &Scop,
    dependences: &Dependences,
    options: &Options,
    level: FallbackLevel,
) -> Result<Decision> {
    let start = Start::all(scop, dependences, options, level).swap_remove(0);
    let steps = attempt(&start.region()?, options, start.level)?;
    if steps.is_empty() && !start.has_borders() {
        return Ok(Decision::LeaveAlone(match options.strategy {
            Strategy::Locality => "no tiles, threads or vectors would make these loops faster".to_owned(),
            Strategy::SyncFree => "no loop can run without synchronization".to_owned(),
        }));
    }
    Ok(Decision::Script(script(scop, start.directives(steps)?)))
}

/// The same as steps, which leave borders where they are.
pub fn steps(
    scop: &Scop,
    dependences: &Dependences,
    options: &Options,
    level: FallbackLevel,
) -> Result<Steps> {
    attempt(&region(scop, dependences)?, options, level)
}

/// Tiles, threads and vectors for the loops at `at`, whose fusion and skewing stay as they are.
pub fn complete(
    scop: &Scop,
    dependences: &Dependences,
    options: &Options,
    schedule: &Schedule,
    at: &[usize],
) -> Result<Steps> {
    tile_legally(&region(scop, dependences)?, options, schedule, at)
}

pub(crate) fn region<'a>(scop: &'a Scop, dependences: &'a Dependences) -> Result<Analysis<'a>> {
    Phase::Tiling.run(scop, || Analysis::new(scop, dependences))
}

pub(crate) fn script(scop: &Scop, directives: Vec<Directive>) -> Script {
    Script { directives, ..Recorder::new(scop).finish() }
}

/// Those for a layer of a model, if the region is one. Its loops need no search.
pub(crate) fn layer(region: &Analysis, options: &Options, level: FallbackLevel) -> Result<Option<Steps>> {
    let tile = || Phase::Tiling.run(region.scop, || tiling::tile_layer(region, options));
    Ok((level == FallbackLevel::Full).then(tile).transpose()?.filter(|it| !it.is_empty()))
}

pub(crate) fn attempt(region: &Analysis, options: &Options, level: FallbackLevel) -> Result<Steps> {
    if let Some(steps) = layer(region, options, level)? {
        return Ok(steps);
    }
    let original = &region.scop.original;
    match level {
        FallbackLevel::Full => {
            let (steps, schedule) =
                Phase::Search.run(region.scop, || reschedule(region, options.strategy))?;
            let tiles = tile_legally(region, options, &schedule, &[])?;
            Ok(if tiles.is_empty() { tiles } else { [steps, tiles].concat() })
        }
        FallbackLevel::SourceOrder => tile_legally(region, options, original, &[]),
        FallbackLevel::NestByNest => {
            let mut steps = Vec::new();
            Phase::Tiling
                .run(region.scop, || tile_each(region, options, &mut original.clone(), &[], &mut steps));
            if steps.is_empty() { Err(Undecided::OverBudget) } else { Ok(steps) }
        }
        FallbackLevel::Threads => {
            tile_legally(region, &Options { strategy: Strategy::SyncFree, ..*options }, original, &[])
        }
    }
}

pub(crate) fn reschedule(region: &Analysis, strategy: Strategy) -> Result<(Steps, Schedule)> {
    let scop = region.scop;
    if scop.statements.len() * region.binding().count() > LARGEST_SEARCH {
        return Err(Undecided::OverBudget);
    }
    let target = affine::find(region, strategy)?;
    if region.spills_in_vain(&target)? {
        return Err(failed("a temporary would need a cell for each pair of points"));
    }
    let (mut steps, mut schedule) = (Vec::new(), scop.original.clone());
    for step in kiln_chlore::recover(scop, &scop.original, &target).map_err(failed)? {
        let reason = kiln_chlore::reason(scop, &schedule, &step);
        step.apply(scop, &mut schedule).map_err(failed)?;
        steps.push((step, reason));
    }
    Ok((steps, schedule))
}

pub(crate) fn failed(why: impl ToString) -> Undecided {
    Undecided::Failed(why.to_string())
}

/// Tiles the loops directly inside `parent`, from the last, since tiling one may move those behind it.
fn tile_each(
    region: &Analysis,
    options: &Options,
    schedule: &mut Schedule,
    parent: &[usize],
    all: &mut Steps,
) {
    for child in (0..schedule.child_count(parent)).rev() {
        let at = [parent, &[child]].concat();
        if !schedule.is_loop(&at) || spend(0).is_err() {
            continue;
        }
        let tile_one = || {
            let (steps, tiled) = tiling::tile(region, options, schedule, &at)?;
            let statements: HashSet<_> = schedule.under(&at).map(|piece| piece.statement).collect();
            let inside = region.dependences.iter().filter(|it| {
                !it.removable && statements.contains(&it.source) && statements.contains(&it.target)
            });
            Result::Ok(legality::check_each(region.scop, inside, &tiled)?.is_none().then_some((steps, tiled)))
        };
        match with_budget(Phase::Tiling.operations(region.scop) / NEST_SHARE, tile_one) {
            Ok(Some((steps, tiled))) => {
                all.extend(steps);
                *schedule = tiled;
            }
            _ => tile_each(region, options, schedule, &at, all),
        }
    }
}

fn tile_legally(region: &Analysis, options: &Options, schedule: &Schedule, at: &[usize]) -> Result<Steps> {
    Phase::Tiling.run(region.scop, || {
        let (steps, tiled) = tiling::tile(region, options, schedule, at)?;
        let is_legal = |schedule| Ok(legality::check(region.scop, region.dependences, schedule)?.is_none());
        // A script may be illegal midway, and is then checked when it ends.
        match steps.is_empty() || is_legal(&tiled)? || !is_legal(schedule)? {
            true => Ok(steps),
            false => Err(Undecided::Failed("the tiled schedule breaks a dependence".to_owned())),
        }
    })
}

#[cfg(test)]
mod tests {
    use kiln_scop::sketch::sketch;

    use super::*;

    macro_rules! nests {
        ($($name:literal),*) => { [$(include_str!(concat!("../tests/scheduler/nests/", $name, ".nest"))),*] };
    }

    #[test]
    fn the_benchmarks_affine_schedules_take_at_most_8_directives_on_average() {
        let nests = nests![
            "2mm",
            "atax",
            "beamforming",
            "convolution",
            "covariance",
            "gemm",
            "jacobi-2d",
            "lu",
            "mvt",
            "seidel-2d",
            "syrk",
            "trmm"
        ];
        let directives = |text: &str| {
            let scop = sketch(text);
            let dependences = Dependences::of(&scop).unwrap();
            let region = Analysis::new(&scop, &dependences).unwrap();
            reschedule(&region, Strategy::Locality).expect("a schedule is found and recovered").0.len()
        };
        let counts = nests.map(directives);
        assert!(counts.iter().sum::<usize>() <= 8 * counts.len(), "{counts:?}");
    }

    #[test]
    fn every_level_gives_a_legal_script_with_threads() {
        let options = Options { strategy: Strategy::Locality, machine: kiln_target::Machine::new(32) };
        use FallbackLevel::*;
        for (text, level) in itertools::iproduct!(
            nests!["2mm", "jacobi-2d", "covariance"],
            [Full, SourceOrder, NestByNest, Threads]
        ) {
            let scop = sketch(text);
            let decision = schedule(&scop, &Dependences::of(&scop).unwrap(), &options, level);
            let Ok(Decision::Script(script)) = decision else { panic!("{level:?}: {decision:?}") };
            kiln_clay::run(&scop, &script, kiln_clay::Options::default()).unwrap();
            let threads = script.directives.iter().filter(|it| it.name == "parallelize").count();
            assert!(threads > 0, "{script}");
            assert_eq!(threads == script.directives.len(), level == Threads, "{script}");
        }
    }
}
