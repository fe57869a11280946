//! Whatever is decided for a random nest, a brute-force run at small sizes must find it legal.

use kiln_clay::Auto;
use kiln_scheduler::{Decision, Optimizer, Options, Strategy, schedule};
use kiln_scop::Dependences;
use kiln_scop::sketch::sketch;
use kiln_target::Machine;
use kiln_testing::{Kinds, brute_force, for_each_seed, nest_text};

use crate::replay;

#[test]
fn decisions_are_legal() {
    let (mut cases, mut scripts) = (0, 0);
    for_each_seed(40, |random| {
        let text = nest_text(random);
        let scop = sketch(&text);
        let strategy = if random.u8(..4) == 0 { Strategy::SyncFree } else { Strategy::Locality };
        let options = Options { strategy, machine: Machine::new(16 << random.u8(..3)) };
        let dependences = Dependences::of(&scop).unwrap();
        cases += 1;
        let decision =
            schedule(&scop, &dependences, &options).unwrap_or_else(|error| panic!("{error}\n{text}"));
        let Decision::Script(script) = decision else { return };
        scripts += 1;
        let sizes = &[7, 5][..scop.parameters.len()];
        let is_legal =
            brute_force::is_legal(&scop, dependences.temporaries(), &replay(&scop, &script), sizes);
        assert!(is_legal, "{text}\n{script}");
    });
    assert!(3 * scripts >= cases, "only {scripts} of {cases} nests were optimized");
}

#[test]
fn auto_keeps_a_legal_schedule_legal() {
    for_each_seed(40, |random| {
        let text = nest_text(random);
        let scop = sketch(&text);
        let (dependences, mut schedule) = (Dependences::of(&scop).unwrap(), scop.original.clone());
        let by_hand = [(); 2].map(|()| kiln_testing::step(random, &scop, &mut schedule, Kinds::Marks));
        let steps = Optimizer { options: crate::AVX512 }.complete(&scop, &dependences, &schedule, &[]);
        let steps = steps.unwrap_or_else(|error| panic!("{error}\n{text}\n{by_hand:?}"));
        let is_legal =
            |schedule: &_| kiln_scop::legality::check(&scop, &dependences, schedule).unwrap().is_none();
        let was_legal = is_legal(&schedule);
        steps.iter().for_each(|(step, _)| step.apply(&scop, &mut schedule).unwrap());
        assert!(!was_legal || is_legal(&schedule), "{text}\n{by_hand:?}\n{steps:?}");
    });
}
