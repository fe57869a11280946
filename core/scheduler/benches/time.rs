//! For each nest of the tests: how long the whole decision takes, and how long Chlore takes over its affine part.

use std::error::Error;
use std::fs;
use std::time::Instant;

use itertools::Itertools;
use kiln_scheduler::{Decision, Options, Strategy, schedule};
use kiln_scop::Dependences;
use kiln_scop::sketch::sketch;
use kiln_target::Machine;

const NESTS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/scheduler/nests");
const TILING: [&str; 5] = ["tile", "iss", "parallelize", "unroll_jam", "vectorize"];
const RUNS: usize = 5;

/// The result, and the milliseconds of the fastest run.
fn timed<T>(mut call: impl FnMut() -> T) -> (T, f64) {
    let runs = (0..RUNS).map(|_| {
        let start = Instant::now();
        (call(), start.elapsed())
    });
    let (result, time) = runs.min_by_key(|run| run.1).expect("there is a run");
    (result, time.as_secs_f64() * 1e3)
}

fn main() -> Result<(), Box<dyn Error>> {
    let options = Options { strategy: Strategy::Locality, machine: Machine::new(64) };
    let paths: Vec<_> = fs::read_dir(NESTS)?.map_ok(|entry| entry.path()).try_collect()?;
    println!("{:16}{:>14}{:>14}{:>14}", "nest", "decision, ms", "affine steps", "Chlore, ms");
    for path in paths.into_iter().sorted() {
        let scop = sketch(&fs::read_to_string(&path)?);
        let dependences = Dependences::of(&scop)?;
        let (decision, deciding) =
            timed(|| schedule(&scop, &dependences, &options, kiln_scheduler::FallbackLevel::Full));
        let Ok(Decision::Script(mut script)) = decision else { continue };
        let affine = script.directives.iter().take_while(|it| !TILING.contains(&&*it.name)).count();
        script.directives.truncate(affine);
        let target =
            kiln_clay::run(&scop, &script, Default::default()).map_err(|it| it.to_string())?.schedule;
        let (steps, recovering) = timed(|| kiln_chlore::recover(&scop, &scop.original, &target));
        let name = path.file_stem().unwrap_or_default().display().to_string();
        println!("{name:16}{deciding:14.1}{:14}{recovering:14.2}", steps?.len());
    }
    Ok(())
}
