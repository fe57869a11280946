//! The whole road: an affine schedule, the steps that lead to it, the steps that shape it, and a last check.

use kiln_clay::{Auto, Recorder, Script, Step};
use kiln_model::{Dependences, Result, Schedule, Scop, Undecided, legality, with_budget};

use crate::region::Region;
use crate::{Options, Strategy, affine, shape};

/// The isl operations for finding an affine schedule, and for shaping one.
const SEARCH_OPERATIONS: u64 = 5_000_000;
const SHAPE_OPERATIONS: u64 = 10_000_000;

type Steps = Vec<(Step, String)>;

#[derive(Clone, Debug)]
pub enum Decision {
    Script(Script),
    /// With the reason why.
    LeaveAlone(String),
}

/// Optimizes a whole region.
pub fn schedule(scop: &Scop, dependences: &Dependences, options: &Options) -> Result<Decision> {
    let steps = optimize(&Region::new(scop, dependences)?, options)?;
    if steps.is_empty() {
        return Ok(Decision::LeaveAlone(match options.strategy {
            Strategy::Locality => "no tiles, threads or vectors would make these loops faster".to_owned(),
            Strategy::SyncFree => "no loop can run without synchronization".to_owned(),
        }));
    }
    let mut recorder = Recorder::new(scop);
    for (step, reason) in steps {
        recorder.push(step, reason).map_err(|error| Undecided::Failed(error.to_string()))?;
    }
    Ok(Decision::Script(recorder.finish()))
}

/// Carries out the `auto` directive.
#[derive(Clone, Copy, Debug)]
pub struct Optimizer {
    pub options: Options,
}

impl Auto for Optimizer {
    /// An untouched region gets the whole road. Otherwise the script's fusion and skewing stay as they are.
    fn complete(
        &self,
        scop: &Scop,
        dependences: &Dependences,
        schedule: &Schedule,
        at: &[usize],
    ) -> std::result::Result<Steps, String> {
        let steps = Region::new(scop, dependences).and_then(|region| match at {
            [] if *schedule == scop.original => optimize(&region, &self.options),
            _ => shape_legally(&region, &self.options, schedule, at),
        });
        steps.map_err(|error| error.to_string())
    }
}

/// Where the search fails or runs over its budget, the source's own order is shaped.
fn optimize(region: &Region, options: &Options) -> Result<Steps> {
    let rescheduled = reschedule(region, options.strategy).and_then(|(steps, schedule)| {
        let shaping = shape_legally(region, options, &schedule, &[]).ok()?;
        Some(if shaping.is_empty() { shaping } else { [steps, shaping].concat() })
    });
    rescheduled.map_or_else(|| shape_legally(region, options, &region.scop.original, &[]), Ok)
}

fn reschedule(region: &Region, strategy: Strategy) -> Option<(Steps, Schedule)> {
    let scop = region.scop;
    let target = with_budget(SEARCH_OPERATIONS, || affine::find(region, strategy)).ok()?;
    let (mut steps, mut schedule) = (Vec::new(), scop.original.clone());
    for step in kiln_chlore::recover(scop, &scop.original, &target).ok()? {
        let reason = kiln_chlore::reason(scop, &schedule, &step);
        step.apply(scop, &mut schedule).ok()?;
        steps.push((step, reason));
    }
    Some((steps, schedule))
}

fn shape_legally(region: &Region, options: &Options, schedule: &Schedule, at: &[usize]) -> Result<Steps> {
    with_budget(SHAPE_OPERATIONS, || {
        let (steps, shaped) = shape::shape(region, options, schedule, at)?;
        let is_legal = |schedule| Ok(legality::check(region.scop, region.dependences, schedule)?.is_none());
        // A script may be illegal midway, and is then checked when it ends.
        match steps.is_empty() || is_legal(&shaped)? || !is_legal(schedule)? {
            true => Ok(steps),
            false => Err(Undecided::Failed("the shaped schedule breaks a dependence".to_owned())),
        }
    })
}

#[cfg(test)]
mod tests {
    use kiln_model::sketch::sketch;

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
            let region = Region::new(&scop, &dependences).unwrap();
            reschedule(&region, Strategy::Locality).expect("a schedule is found and recovered").0.len()
        };
        let counts = nests.map(directives);
        assert!(counts.iter().sum::<usize>() <= 8 * counts.len(), "{counts:?}");
    }
}
