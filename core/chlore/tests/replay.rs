//! What is recovered from a random script gives every instance the date that the script gives it.

use itertools::Itertools;
use kiln_clay::{Options, Step, Storage};
use kiln_model::{Mark, Schedule, Scop, StatementId, openscop};
use kiln_testing::{Kinds, Random, brute_force, for_each_seed, nest, steps};

const MOST_STEPS: usize = 12;

type Timetable = Vec<(StatementId, Vec<i64>, Vec<i64>, Vec<Mark>)>;

/// Lists the instances, so it owes nothing to the comparison that `recover` makes itself.
fn timetable(scop: &Scop, schedule: &Schedule) -> Timetable {
    let sizes = (0..scop.parameters.len()).map(|index| 4 + index as i64).collect_vec();
    let row = |it: brute_force::Instance| {
        let marks = it.piece.dimensions.iter().map(|dimension| dimension.mark).collect();
        (it.statement, it.iterators, it.date, marks)
    };
    brute_force::instances(scop, schedule, &sizes).into_iter().map(row).collect()
}

fn applied(scop: &Scop, start: &Schedule, steps: &[Step]) -> Schedule {
    let mut schedule = start.clone();
    steps.iter().for_each(|step| step.apply(scop, &mut schedule).unwrap());
    schedule
}

fn random_schedule(random: &mut Random, scop: &Scop, kinds: Kinds) -> Schedule {
    applied(scop, &scop.original, &steps(random, scop, MOST_STEPS, kinds))
}

fn through_text(scop: &Scop, goal: &Schedule) -> Schedule {
    let text = kiln_chlore::script(scop, goal).unwrap().to_string();
    let script = kiln_clay::parse(&text).unwrap().pop().unwrap_or_default();
    let options = Options { storage: Storage::Declared, skip_check: true, ..Options::default() };
    kiln_clay::run(scop, &script, options).unwrap().schedule
}

#[test]
fn the_printed_script_replays() {
    for_each_seed(150, |random| {
        let scop = nest(random);
        let goal = random_schedule(random, &scop, Kinds::Marks);
        assert_eq!(timetable(&scop, &through_text(&scop, &goal)), timetable(&scop, &goal));
    });
}

#[test]
fn any_schedule_leads_to_any_other() {
    for_each_seed(50, |random| {
        let scop = nest(random);
        let [from, to] = [(); 2].map(|()| random_schedule(random, &scop, Kinds::Tiles));
        let steps = kiln_chlore::recover(&scop, &from, &to).unwrap();
        assert_eq!(timetable(&scop, &applied(&scop, &from, &steps)), timetable(&scop, &to));
    });
}

#[test]
fn a_schedule_survives_openscop_and_is_recovered_from_there() {
    for_each_seed(50, |random| {
        let scop = nest(random);
        let goal = random_schedule(random, &scop, Kinds::Tiles);
        let [start, finish] = [&scop.original, &goal]
            .map(|schedule| openscop::read(&openscop::export(&scop, schedule)).unwrap().remove(0));
        let read = finish.schedule_for(start.scop()).unwrap();
        assert_eq!(timetable(&scop, &through_text(start.scop(), &read)), timetable(&scop, &goal));
    });
}
