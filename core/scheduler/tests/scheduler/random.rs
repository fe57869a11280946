//! Whatever is decided for a random nest, a brute-force run at small sizes must find it legal.

use kiln_clay::Auto;
use kiln_driver::Optimizer;
use kiln_scheduler::{Options, Strategy};
use kiln_scop::Dependences;
use kiln_scop::sketch::sketch;
use kiln_target::Machine;
use kiln_testing::{Kinds, applied, brute_force, for_all, nest, nest_with_steps};
use proptest::bool::weighted;

use crate::replay;

#[test]
fn decisions_are_legal() {
    let (mut cases, mut scripts) = (0, 0);
    for_all(40, (nest(), weighted(0.25), 0..3_u8), |(text, is_sync_free, width)| {
        let scop = sketch(&text);
        let strategy = if is_sync_free { Strategy::SyncFree } else { Strategy::Locality };
        let options = Options { strategy, machine: Machine::new(16 << width) };
        let dependences = Dependences::of(&scop).unwrap();
        cases += 1;
        let steps = Optimizer { options }.complete(&scop, &dependences, &scop.original, &[]).unwrap();
        if steps.is_empty() {
            return;
        }
        let mut recorder = kiln_clay::Recorder::new(&scop);
        steps.into_iter().for_each(|(step, reason)| recorder.push(step, reason).unwrap());
        let script = recorder.finish();
        scripts += 1;
        let sizes = &[7, 5][..scop.parameters.len()];
        let is_legal =
            brute_force::is_legal(&scop, dependences.temporaries(), &replay(&scop, &script), sizes);
        assert!(is_legal, "{script}");
    });
    assert!(3 * scripts >= cases, "only {scripts} of {cases} nests were optimized");
}

#[test]
fn auto_keeps_a_legal_schedule_legal() {
    for_all(40, nest_with_steps(2, Kinds::Marks), |(text, by_hand)| {
        let scop = sketch(&text);
        let (dependences, mut schedule) =
            (Dependences::of(&scop).unwrap(), applied(&scop, &scop.original, &by_hand));
        let steps = Optimizer { options: crate::AVX512 }.complete(&scop, &dependences, &schedule, &[]);
        let steps = steps.unwrap();
        let is_legal =
            |schedule: &_| kiln_scop::legality::check(&scop, &dependences, schedule).unwrap().is_none();
        let was_legal = is_legal(&schedule);
        steps.iter().for_each(|(step, _)| step.apply(&scop, &mut schedule).unwrap());
        assert!(!was_legal || is_legal(&schedule), "{steps:?}");
    });
}
