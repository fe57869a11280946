//! The ladder, under a host that cannot write some programs.

use kiln_driver::{Options, ScriptFile, Verdict, generate};

use crate::{decide, nest, options};

#[test]
fn a_host_that_fails_is_offered_plainer_scripts_and_then_none() {
    let mut plan = decide(nest("product"), &options()).unwrap();
    let mut offered = Vec::new();
    let emitted = generate::<()>(&mut plan, &options(), |jobs| {
        offered.push(jobs[0].planned.script.directives.iter().map(|it| it.name.clone()).collect::<Vec<_>>());
        Err(vec![(0, "it is too long".into())])
    });
    assert!(emitted.is_none() && !plan.has_errors());
    assert!(offered[0].contains(&"vectorize".into()), "{offered:?}");
    assert_eq!(offered[offered.len() - 1], ["when", "parallelize"]);
    assert!(matches!(&plan.regions[0].verdict, Verdict::LeaveAlone(why) if why == "it is too long"));
}

#[test]
fn a_plainer_script_says_what_it_has_lost() {
    let mut plan = decide(nest("product"), &options()).unwrap();
    let emitted = generate(&mut plan, &options(), |jobs| match jobs[0].planned.script.directives.len() {
        2 => Ok("code"),
        _ => Err(vec![(0, "it is too long".into())]),
    });
    assert_eq!(emitted, Some("code"));
    assert_eq!(
        plan.regions[0].caveat().unwrap(),
        "plainer script: the loops only get threads, since it is too long"
    );
}

#[test]
fn a_plainer_script_starts_from_the_statements_of_the_source() {
    let options = Options { thresholds: false, ..options() };
    let mut plan = decide(nest("clamped"), &options).unwrap();
    let emitted = generate(&mut plan, &options, |jobs| match &*jobs[0].planned.script.directives[0].name {
        "interior" => Err(vec![(0, "it is too long".into())]),
        _ => Ok("code"),
    });
    assert_eq!(emitted, Some("code"));
    assert!(plan.regions[0].caveat().unwrap().ends_with("since it is too long"));
}

#[test]
fn a_script_of_the_users_has_no_fallback() {
    let mut options = options();
    options.file = Some(ScriptFile::new("f.clay".into(), "parallelize(S0.i);".into()));
    let mut plan = decide(nest("product"), &options).unwrap();
    assert!(generate::<()>(&mut plan, &options, |_| Err(vec![(0, "it is too long".into())])).is_none());
    let errors: Vec<_> = plan.messages.iter().filter(|it| it.is_error()).map(|it| it.text()).collect();
    assert_eq!(errors, ["cannot generate the script's loops: it is too long"]);
}

#[test]
fn the_host_is_not_asked_where_nothing_is_to_gain() {
    let mut plan = decide(nest("recurrence"), &options()).unwrap();
    assert!(generate::<()>(&mut plan, &options(), |_| panic!("there is nothing to write")).is_none());
}
