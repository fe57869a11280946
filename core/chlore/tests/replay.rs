//! What is recovered from a random script gives every instance the timestamp that the script gives it.

use itertools::Itertools;
use kiln_chlore::Error;
use kiln_clay::{Options, Script, Step, Storage};
use kiln_openscop as openscop;
use kiln_scop::sketch::sketch;
use kiln_scop::{Mark, Schedule, Scop, StatementId};
use kiln_testing::{Kinds, applied, brute_force, for_all, guesses, nest_with_steps};
use proptest::prelude::Strategy;

const MOST_STEPS: usize = 12;

type Timetable = Vec<(StatementId, Vec<i64>, Vec<i64>, Vec<Mark>)>;

/// Lists the instances, so it owes nothing to the comparison that `recover` makes itself.
fn timetable(scop: &Scop, schedule: &Schedule) -> Timetable {
    let sizes = (0..scop.parameters.len()).map(|index| 4 + index as i64).collect_vec();
    let row = |it: brute_force::Instance| {
        let marks = it.piece.dimensions.iter().map(|dimension| dimension.mark).collect();
        (it.statement, it.iterators, it.timestamp, marks)
    };
    brute_force::instances(scop, schedule, &sizes).into_iter().map(row).collect()
}

fn through_text(scop: &Scop, script: &Script) -> Schedule {
    let text = script.to_string();
    let script = kiln_clay::parse(&text).unwrap().pop().unwrap_or_default();
    let options = Options { storage: Storage::Declared, skip_check: true, ..Options::default() };
    kiln_clay::run(scop, &script, options).unwrap().schedule
}

/// Only a schedule with copies or lanes may be refused, and few are.
#[test]
fn the_printed_script_replays() {
    let (mut recovered, mut refused) = (0, 0);
    for_all(250, nest_with_steps(MOST_STEPS, Kinds::Marks), |(nest, steps)| {
        let scop = sketch(&nest);
        let goal = applied(&scop, &scop.original, &steps);
        let has_copies =
            goal.pieces.iter().flat_map(|piece| &piece.dimensions).any(|it| it.mark.copies().is_some());
        match kiln_chlore::script(&scop, &goal) {
            Err(Error::Unreachable(why)) if has_copies && why.starts_with('S') => refused += 1,
            script => {
                assert_eq!(timetable(&scop, &through_text(&scop, &script.unwrap())), timetable(&scop, &goal));
                recovered += 1;
            }
        }
    });
    println!("{recovered} recovered, {refused} refused");
    assert!(refused * 100 <= recovered);
}

/// Records a gap. `unroll_jam` went inside the first copies only because they held the loop of another statement.
#[test]
fn nested_copies_that_were_split_afterwards_are_refused() {
    let scop = sketch("for i in 0..N { A[i] = 0; for j in 0..N { B[i][j] = 0; } }");
    let steps = [
        Step::Unroll { at: vec![0], factor: 4 },
        Step::UnrollJam { at: vec![0], factor: 3 },
        Step::Split { at: vec![0, 0, 0], depth: 1 },
    ];
    let error = kiln_chlore::script(&scop, &applied(&scop, &scop.original, &steps)).unwrap_err();
    assert!(error.to_string().contains("S0 has copies or lanes that no unrolling"), "{error}");
}

#[test]
fn any_schedule_leads_to_any_other() {
    let cases = (nest_with_steps(MOST_STEPS, Kinds::Tiles), guesses(MOST_STEPS, Kinds::Tiles))
        .prop_map(|((nest, steps), others)| ([steps, others.steps(&sketch(&nest), |_| true)], nest));
    for_all(50, cases, |(scripts, nest)| {
        let scop = sketch(&nest);
        let [from, to] = scripts.map(|steps| applied(&scop, &scop.original, &steps));
        let steps = kiln_chlore::recover(&scop, &from, &to).unwrap();
        assert_eq!(timetable(&scop, &applied(&scop, &from, &steps)), timetable(&scop, &to));
    });
}

#[test]
fn a_schedule_survives_openscop_and_is_recovered_from_there() {
    for_all(50, nest_with_steps(MOST_STEPS, Kinds::Tiles), |(nest, steps)| {
        let scop = sketch(&nest);
        let goal = applied(&scop, &scop.original, &steps);
        let [start, finish] = [&scop.original, &goal]
            .map(|schedule| openscop::read(&openscop::export(&scop, schedule)).unwrap().remove(0));
        let again = |it: &openscop::Section| it.write(it.scop(), &it.scop().original);
        assert_eq!(again(&openscop::read(&again(&finish)).unwrap()[0]), again(&finish));
        let read = finish.schedule_for(start.scop()).unwrap();
        let script = kiln_chlore::script(start.scop(), &read).unwrap();
        assert_eq!(timetable(&scop, &through_text(start.scop(), &script)), timetable(&scop, &goal));
    });
}
