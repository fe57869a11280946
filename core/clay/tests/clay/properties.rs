//! Random nests and random scripts of up to 12 directives. `KILN_CASES` sets the number of cases.

use itertools::Itertools;
use kiln_clay::{Diagnostic, Header, Options, Recorder, Script, Step, Storage, parse, run};
use kiln_scop::legality::{self, Fault, Violation};
use kiln_scop::sketch::sketch;
use kiln_scop::{Dependences, Schedule, Scop};
use kiln_testing::brute_force::{execute, is_legal};
use kiln_testing::{Kinds, for_all, guesses, nest, nest_with_steps};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};

const DIRECTIVES: usize = 12;

#[test]
fn printing_parsing_and_replaying_lose_nothing() {
    let reasons = vec(select(&["", "why; # not } (", "größer"][..]), DIRECTIVES);
    let function = prop::option::of(select(&["main", "a \"b\"\n\\ é"][..]));
    let cases = nest_with_steps(DIRECTIVES, Kinds::Packs).prop_filter("no script", |it| !it.1.is_empty());
    for_all(300, (cases, reasons, function), |((nest, steps), reasons, function)| {
        let scop = sketch(&nest);
        let mut recorder = Recorder::new(&scop);
        for (step, reason) in steps.iter().zip(reasons) {
            recorder.push(step.clone(), reason).unwrap();
        }
        let schedule = recorder.schedule().clone();
        let mut named = recorder.finish();
        named.header = function.map(|function| Header::new(function, 1));
        let directives = steps.iter().map(|step| step.to_directive().unwrap()).collect();
        for script in [named, Script { directives, ..Script::default() }] {
            let text = script.to_string();
            let parsed = parse(&text).unwrap_or_else(|errors| panic!("{errors:?} in\n{text}"));
            assert_eq!(parsed, [script], "{text}");
            let outcome = run(&scop, &parsed[0], Options { skip_check: true, ..Options::default() });
            assert_eq!(outcome.map(|outcome| outcome.schedule), Ok(schedule.clone()), "{text}");
        }
    });
}

/// Most long scripts are illegal many times over, so these mostly keep to steps that look legal at one size.
fn borderline_scripts() -> impl Strategy<Value = (String, Vec<Step>, Storage)> {
    let storage = select(&[Storage::Managed, Storage::Declared][..]);
    let all =
        (nest(), guesses(DIRECTIVES, Kinds::Packs), vec(prop::bool::weighted(0.33), DIRECTIVES), storage);
    all.prop_map(|(nest, guesses, mut unchecked, storage)| {
        let scop = sketch(&nest);
        let sizes = vec![3; scop.parameters.len()];
        (
            nest,
            guesses.steps(&scop, |after| unchecked.remove(0) || is_legal(&scop, &[], after, &sizes)),
            storage,
        )
    })
}

/// The script as a reader of the error's help would amend it.
fn follow_advice(script: &Script, error: &Diagnostic) -> Option<Script> {
    let help = error.notes.iter().find(|note| note.starts_with("help: "))?;
    let (mut mended, mut index) = (script.clone(), error.directive?);
    for (added, words) in help.split('`').skip(1).tuples().filter(|(_, words)| !words.is_empty()) {
        let (added, place) =
            (parse(added).unwrap().remove(0).directives, index + usize::from(words.contains("after")));
        index += added.len();
        mended.directives.splice(place..place, added);
    }
    Some(mended)
}

struct Case {
    scop: Scop,
    script: Script,
    options: Options<'static>,
    dependences: Dependences,
    schedule: Schedule,
    violation: Option<Violation>,
}

fn case((nest, steps, storage): (String, Vec<Step>, Storage)) -> Case {
    let scop = sketch(&nest);
    let mut recorder = Recorder::new(&scop);
    steps.into_iter().for_each(|step| recorder.push(step, "").unwrap());
    let script = recorder.finish();
    let find = if storage == Storage::Managed { Dependences::of } else { Dependences::in_memory };
    let (dependences, options) = (find(&scop).unwrap(), Options { storage, ..Options::default() });
    let schedule = run(&scop, &script, Options { skip_check: true, ..options }).unwrap().schedule;
    let violation = legality::check(&scop, &dependences, &schedule).unwrap();
    Case { scop, script, options, dependences, schedule, violation }
}

/// A legal script passes at each of several small sizes, and an illegal one fails at the sizes of its example.
#[test]
fn the_verdict_is_that_of_brute_force() {
    let mut verdicts = Vec::new();
    for_all(200, borderline_scripts(), |drawn| {
        let Case { scop, dependences, schedule, violation, .. } = case(drawn);
        let temporaries = dependences.temporaries();
        verdicts.push(violation.as_ref().map_or("legal", |violation| match violation.fault {
            Fault::Reversed => "reversed",
            Fault::Parallel { .. } => "race",
            Fault::Lanes { .. } => "lanes",
            Fault::Stale { .. } => "stale",
        }));
        if let Some(violation) = violation {
            return assert!(!is_legal(&scop, temporaries, &schedule, &violation.parameters));
        }
        for sizes in [[1, 4], [2, 2], [4, 3], [6, 5]].iter().map(|sizes| &sizes[..scop.parameters.len()]) {
            assert!(is_legal(&scop, temporaries, &schedule, sizes), "at {sizes:?}");
            let expected = execute(&scop, &[], &scop.original, sizes).computed;
            assert_eq!(execute(&scop, temporaries, &schedule, sizes).computed, expected, "at {sizes:?}");
        }
    });
    let counts = verdicts.iter().counts();
    println!("{counts:?}");
    assert!(verdicts.len() < 200 || counts.len() == 5, "some kind of verdict is never tested: {counts:?}");
}

#[test]
fn a_script_is_refused_exactly_if_it_is_illegal_and_the_advice_mends_it() {
    let mut mended = Vec::new();
    for_all(40, borderline_scripts(), |drawn| {
        let Case { scop, script, options, dependences, violation, .. } = case(drawn);
        let error = run(&scop, &script, options).err();
        assert_eq!(error.is_some(), violation.is_some(), "{error:?}");
        let Some((error, violation)) = error.zip(violation) else { return };
        assert!(error.message.starts_with("illegal script"), "{error}");
        let amended = follow_advice(&script, &error);
        mended.push(amended.is_some());
        let Some(amended) = amended else { return };
        let schedule = run(&scop, &amended, options).unwrap().schedule;
        assert!(is_legal(&scop, dependences.temporaries(), &schedule, &violation.parameters), "{error}");
    });
    println!("mended: {:?}", mended.iter().counts());
    assert!(mended.len() < 10 || mended.contains(&true), "no advice was given");
}

/// A data directive, which may well be refused.
fn data_directive(scop: &Scop, number: usize, (kind, picks): (u8, [Index; 6])) -> String {
    let array = picks[0].get(&scop.arrays);
    let orders = (0..array.extents.len()).permutations(array.extents.len()).collect_vec();
    let (name, order) = (&array.name, picks[1].get(&orders));
    let [one, other] = [picks[2], picks[3]].map(|it| &it.get(&scop.statements).name);
    let (depth, before) = (1 + picks[4].index(2), picks[5].index(2) == 1);
    let buffer = format!("c = add_array(\"P{number}\"); replace_array({name}, c);");
    match kind {
        0 | 1 => format!("dimreorder([], {name}, {order:?});"),
        2 => buffer,
        3 => format!("{buffer} datacopy(c, {name}, {one}, {before}, {other}); dimreorder([], c, {order:?});"),
        4 => format!("{buffer} dimreorder([], c, {order:?}); datacopy({name}, c, {one}, {before}, {other});"),
        5 => format!("dimprivatize({one}, {name}, {depth});"),
        6 => format!("dimcontract([], {name}, {depth});"),
        _ => format!("block({one}, {other});"),
    }
}

#[test]
fn on_real_ir_no_data_directive_changes_a_result() {
    let mut accepted = Vec::new();
    let all = (any::<bool>(), nest_with_steps(2, Kinds::Packs), vec((0..8_u8, any::<[Index; 6]>()), 1..=2));
    let cases = all.prop_map(|(has_scratch, (nest, steps), data)| {
        let nest = if has_scratch { format!("scratch x; {nest}") } else { nest };
        let mut script = steps.iter().map(|step| format!("{};", step.to_directive().unwrap())).join("");
        script.extend(
            data.into_iter().enumerate().map(|(number, it)| data_directive(&sketch(&nest), number, it)),
        );
        (nest, script)
    });
    for_all(150, cases, |(nest, script)| {
        let scop = sketch(&nest);
        let outcome = crate::run_text(&scop, &script, Options::default());
        accepted.push(outcome.is_ok());
        let Ok(outcome) = outcome else { return };
        let dependences = outcome.dependences.as_ref().unwrap();
        assert_eq!(legality::check(&outcome.scop, dependences, &outcome.schedule), Ok(None));
        crate::assert_same_results(&scop, &outcome);
    });
    let count = accepted.iter().filter(|&&it| it).count();
    println!("{count} accepted");
    assert!(count >= accepted.len() / 10, "only {count} scripts were accepted");
}
