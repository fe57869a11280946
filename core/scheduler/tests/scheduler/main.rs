mod auto;
mod choice;
mod random;
mod scripts;
mod sync_free;

use kiln_clay::Script;
use kiln_driver::Optimizer;
use kiln_scheduler::{Decision, Options, Strategy};
use kiln_scop::{Schedule, Scop};
use kiln_target::Machine;

const AVX512: Options = Options { strategy: Strategy::Locality, machine: Machine::new(64) };

fn decide(scop: &Scop, options: Options) -> Decision {
    Optimizer { options }.automatic(scop).map_or_else(Decision::LeaveAlone, Decision::Script)
}

#[track_caller]
fn script(scop: &Scop, options: Options) -> Script {
    match decide(scop, options) {
        Decision::Script(script) => script,
        Decision::LeaveAlone(reason) => panic!("left alone: {reason}"),
    }
}

/// Prints the script, parses it, runs it and checks it, as for a user's file.
fn replay(scop: &Scop, script: &Script) -> Schedule {
    let parsed = kiln_clay::parse(&script.to_string()).unwrap().remove(0);
    let outcome = kiln_clay::run(scop, &parsed, kiln_clay::Options::default());
    outcome.unwrap_or_else(|error| panic!("{error}\n{script}")).schedule
}
