//! Requests and their answers, without a browser.

use kiln_clay::Header;
use kiln_driver::Optimizer;
use kiln_scheduler::{Options, Strategy};
use kiln_scop::sketch::sketch;
use kiln_target::Machine;
use serde_json::{Value, json};

use crate::api::Answer;
use crate::{Session, ShownRegion, Subject, tutorial};

const POLYNOMIAL: usize = 7;

impl Session {
    fn ask(&mut self, name: &str, request: &Value) -> Value {
        let Answer::Now(value) = self.answer(name, request).unwrap() else {
            panic!("`{name}` needs a worker")
        };
        value
    }
}

fn optimizer() -> Optimizer {
    Optimizer { options: Options { strategy: Strategy::Locality, machine: Machine::new(32) } }
}

/// On the regions `@f 0`, `@f 1` and so on.
fn session_on(loops: &[&str]) -> Session {
    let region =
        |(index, text): (usize, &&str)| ShownRegion::new(Header::new("f", index), sketch(text), optimizer());
    Session::new(Subject { regions: loops.iter().enumerate().map(region).collect(), ..Subject::default() })
}

fn session() -> (Session, Vec<Value>) {
    let mut session = Session::new(tutorial(optimizer()));
    let regions = items(&session.ask("open", &json!({}))["regions"]).to_vec();
    (session, regions)
}

fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], |items| items)
}

fn scene(session: &mut Session, region: usize, script: &str) -> Value {
    let mut answer = session.ask("picture", &json!({ "region": region, "script": script }));
    assert!(answer["scene"].is_object(), "{script}\n{answer}");
    answer["scene"].take()
}

fn within<'a>(values: impl IntoIterator<Item = &'a Value>, name: &str) -> Vec<&'a Value> {
    values.into_iter().flat_map(|value| items(&value[name])).collect()
}

#[test]
fn each_lesson_is_done_by_its_solution_and_not_before() {
    let (mut session, regions) = session();
    for (number, region) in regions.iter().enumerate() {
        let solution = region["lesson"]["solution"].as_str().unwrap();
        assert!(scene(&mut session, number, "")["remaining"].is_string());
        assert_eq!(scene(&mut session, number, solution)["remaining"], Value::Null, "{solution}");
    }
    assert_eq!(scene(&mut session, POLYNOMIAL, "parallelize(S0.i);")["remaining"], "A dependence is broken.");
}

/// A gesture's script runs, puts the dots where its shadow was, and is as legal as the shadow said.
#[test]
fn random_gestures_keep_their_promises() {
    let (mut session, regions) = session();
    let (mut random, mut accepted, mut red) = (fastrand::Rng::with_seed(7), 0, 0);
    for region in (0..regions.len()).cycle().take(40) {
        let mut script = String::new();
        for _ in 0..5 {
            let before = scene(&mut session, region, &script);
            let planes = within(within(items(&before["picture"]["nests"]), "piles"), "planes");
            let shape = random.choice(within(planes.iter().copied(), "shapes")).unwrap();
            let (by, handle) =
                ([random.i32(-7..8), random.i32(-1..2) * 5], [random.i8(-1..2), random.i8(-1..2)]);
            let points: Vec<_> =
                items(&shape["dots"]).iter().map(|dot| &dot[0]).take(random.usize(1..9)).collect();
            let (to, side) =
                (&random.choice(&planes).unwrap()["at"], random.choice(["before", "after", "inside"]));
            let kind = random.choice(["shift", "handle", "handle", "move", "move", "cut", "tile"]).unwrap();
            let gesture = json!({
                "kind": kind, "at": shape["at"], "by": by, "handle": handle, "to": to, "side": side, "points": points,
            });
            let request = json!({ "region": region, "script": script, "gesture": gesture });
            let answer = session.ask("gesture", &request);
            let Some(longer) = answer["script"].as_str() else { continue };
            script = longer.to_owned();
            accepted += usize::from(!items(&answer["directives"]).is_empty());

            let after = scene(&mut session, region, &script);
            assert_eq!(after["violation"], answer["preview"]["violation"], "{script}");
            let shapes =
                within(within(within(items(&after["picture"]["nests"]), "piles"), "planes"), "shapes");
            for shadow in items(&answer["preview"]["shadows"]) {
                assert!(shapes.iter().any(|it| it["outline"] == shadow["outline"]), "{script}");
            }
            red += usize::from(items(&after["picture"]["arrows"]).iter().any(|it| it["is_broken"] == true));
        }
    }
    assert!(accepted > 80 && red > 20, "{accepted} gestures, of which {red} show a broken arrow");
}

#[test]
fn only_the_arrows_that_a_script_breaks_are_red() {
    let (mut session, _) = session();
    let mut broken = |script: &str| {
        let scene = scene(&mut session, 1, script);
        let arrows = items(&scene["picture"]["arrows"]).iter().filter(|it| it["is_broken"] == true);
        arrows.map(|it| (it["source"].as_i64().unwrap(), it["target"].as_i64().unwrap())).collect::<Vec<_>>()
    };
    assert_eq!(broken("split(S0, i); parallelize(S1.i);"), []);
    assert_eq!(broken("parallelize(S0.i);"), [(0, 1), (1, 2), (2, 3), (3, 4)]);
    assert_eq!(broken("shift(S1, i, 1);"), [(0, 5), (1, 6), (2, 7), (3, 8), (4, 9)]);
}

#[test]
fn a_mural_counts_accesses_misses_and_patterns() {
    let (mut session, _) = session();
    let window = json!({ "width": 10, "height": 10, "time": [0, 1], "address": [0, 1] });
    let request = json!({ "region": 0, "script": "fuse(S0.i);", "sizes": [800], "cache_bytes": 1024, "window": window });
    let mural = session.ask("mural", &request);
    let [before, after] = [0, 1].map(|side| &mural["sides"][side]);
    // Each array has 100 lines, and only the fused loop finds Y still in the cache.
    assert_eq!([&before["accesses"], &before["misses"], &after["misses"]], [3200, 400, 300]);
    assert_eq!(items(&before["patterns"]).len(), 2);
    assert_eq!(after["patterns"][0]["text"], "S0: Z +1, Y +1; S1: Y +1, X +1");
}

#[test]
fn a_short_inner_loop_is_a_pattern_of_its_own() {
    let mut session = session_on(&["for i in 0..N { s = 0; for j in 0..8 { s += x[i + j]; } t = s; }"]);
    let window = json!({ "width": 10, "height": 10, "time": [0, 1], "address": [0, 1] });
    let request = json!({ "region": 0, "script": "", "sizes": [100], "cache_bytes": 1024, "window": window });
    let side = &session.ask("mural", &request)["sides"][0];
    assert_eq!(
        [&side["patterns"][0]["text"], &side["patterns"][0]["accesses"]],
        [&json!("S1: x +1"), &json!(800)]
    );
    assert_eq!(side["statements"][1][0], 800);
}

const SQUARE: &str = "for i in 0..N { for j in 0..N { A[i][j] = 0; } }";

#[test]
fn a_second_click_takes_the_threads_from_that_loop_alone() {
    let mut session = session_on(&[SQUARE]);
    let mut click = |script: &str, at: &[usize]| {
        let gesture = json!({ "kind": "parallelize", "at": at });
        let answer = session.ask("gesture", &json!({ "region": 0, "script": script, "gesture": gesture }));
        answer["script"].as_str().or(answer["refusal"].as_str()).unwrap().to_owned()
    };
    for start in ["", "# mine\n", "scop @f 0 {\n  # mine\n}\n"] {
        let once = click(start, &[0]);
        assert_eq!(click(&once, &[0]), start);
    }
    assert_eq!(
        click("parallelize(S0.i);  # why\ninterchange(S0.j, i);\n", &[0, 0]),
        "interchange(S0.j, i);\n"
    );
    assert_eq!(
        click("reverse(S0.j); parallelize(S0.i); grain(S0.j, 2);", &[0]),
        "reverse(S0.j); grain(S0.j, 2);"
    );
    assert_eq!(click("parallelize(S0, [i, j]);  # why\n", &[0]), "parallelize(S0.j);  # why\n");
}

#[test]
fn a_directive_outside_every_block_goes_into_the_shown_one() {
    let mut session = session_on(&[SQUARE, SQUARE]);
    let mut enclosed = |script: &str| session.ask("enclose", &json!({ "region": 1, "script": script }));
    let moved = enclosed("scop @f 1 {\n  reverse(S0.i);\n}\nreverse(S0.j);  # why\nscop @f 0 {}\n");
    let script = "scop @f 1 {\n  reverse(S0.i);\n  reverse(S0.j);  # why\n}\nscop @f 0 {}\n";
    assert_eq!(moved, json!({ "script": script, "line": 3 }));
    let fresh = enclosed("reverse(S0.j);");
    let fresh = fresh["script"].as_str().unwrap();
    assert!(fresh.starts_with("scop @f 1 {\n") && fresh.ends_with("\n  reverse(S0.j);\n}\n"), "{fresh}");
    for unfinished in
        ["reverse(S0.j)", "reverse(S0.j); rev", "scop @f 1 { reverse(S0.j);", "scop @f 0 { fuze(S0.i); }"]
    {
        assert_eq!(enclosed(unfinished), Value::Null, "{unfinished}");
    }
}

#[test]
fn an_error_in_another_block_moves_with_its_line() {
    let mut session = session_on(&[SQUARE, "for i in 1..N { x[i] = x[i - 1]; }"]);
    for (above, line) in [("", 2), ("scop @f 0 {\n}\n", 4)] {
        let script = format!("{above}scop @f 1 {{\n  parallelize(S0.i);\n}}\n");
        let found = &session.ask("picture", &json!({ "region": 0, "script": script }))["diagnostics"];
        assert_eq!([&found[0]["line"], &found[0]["region"]], [line, 1]);
    }
}
