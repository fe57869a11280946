//! `kiln opt`, `run` and `explain` on C and C++.

use crate::{Folder, MAIN, PRODUCT, has};

#[test]
fn the_script_is_the_one_that_the_plugin_applies() {
    let folder = Folder::with(&[("p.c", PRODUCT)]);
    folder.kiln("opt p.c --emit=script -o s.clay").quietly();
    let (script, automatic) = (folder.read("s.clay"), folder.kiln("opt p.c --emit=llvm").quietly());
    has(&script, "S0: c[i][j] = c[i][j] + a[i][k] * b[k][j]");
    has(&automatic, "__kmpc_fork_call");
    let without_places = |text: &str| text.split("!clay.applied").next().unwrap().to_owned();
    let replayed = folder.kiln("opt p.c --emit=llvm --script s.clay").quietly();
    assert_eq!(without_places(&replayed), without_places(&automatic));
    for line in script.lines().skip(1) {
        has(&automatic, &line.replace('"', "\\22"));
    }
    has(&folder.kiln("opt p.c").quietly(), "clay.applied");
    has(&folder.kiln("opt p.c --emit=openscop").quietly(), "<OpenScop>");
    folder.kiln("opt p.c --emit=openscop --script s.clay").fails_with("OpenScop cannot hold the `when`");
}

#[test]
fn explain_has_the_sources_names_and_the_missed_nests() {
    let missed = PRODUCT.replace("product", "other").replace("a[i * n + k]", "*(volatile double *)a");
    let folder = Folder::with(&[(
        "p.cpp",
        &format!("{PRODUCT}{missed}__attribute__((cold)) {}", PRODUCT.replace("product", "rare")),
    )]);
    let text = folder.kiln("explain p.cpp -- -Dc=sums").quietly();
    has(&text, "at p.cpp:2:3");
    has(&text, "S0 -> S0: flow on sums");
    has(&text, "p.cpp:8:3: loop left alone: ");
    has(&text, "a volatile or atomic access");
    has(&text, "p.cpp:14:3: loop left alone: the function is marked as cold");
    let json: serde_json::Value =
        serde_json::from_str(&folder.kiln("explain p.cpp --json").quietly()).unwrap();
    assert_eq!(json["unmodelled"][0]["location"], "p.cpp:8:3");
    has(&folder.kiln("opt p.cpp").succeeds().errors, "p.cpp:8:3: remark: loop left alone");
}

#[test]
fn a_script_may_name_other_units_and_keeps_its_lines() {
    let script = "scop @elsewhere 0 {\n  reverse(S7.q);\n}\nscop @product 0 {\n  reverse(S0.k);\n}\n";
    let folder = Folder::with(&[("p.c", PRODUCT), ("s.clay", script)]);
    for command in ["opt p.c", "opt p.c --emit=llvm", "run p.c"] {
        folder.kiln(&format!("{command} --script s.clay")).fails_with("s.clay:5:3");
    }
    folder.write("s.clay", &script.replace("S0.k", "S0.j"));
    let ran = folder.kiln("explain p.c --script s.clay").succeeds();
    has(&ran.output, "1. reverse(S0.j);");
    has(&ran.errors, "warning: the scripts for `elsewhere` are not applied");
}

#[test]
fn the_language_of_another_source_goes_with_that_source() {
    let folder = Folder::with(&[("p.cpp", PRODUCT), ("main.txt", MAIN)]);
    for flags in ["-x c main.txt", "-xc main.txt -x none"] {
        has(&folder.kiln(&format!("explain p.cpp -- {flags}")).quietly(), "at p.cpp:2:3");
    }
}

#[test]
fn run_gives_the_programs_output_and_status() {
    let folder =
        Folder::with(&[("p.c", PRODUCT), ("main.c", MAIN), ("s.cc", "int main() { return *new int(N); }")]);
    for (option, is_optimized) in [("--no-thresholds", true), ("--no-opt", false)] {
        let ran = folder.kiln(&format!("run main.c {option} -- p.c -Rpass=kiln")).succeeds();
        assert_eq!((&*ran.output, ran.errors.contains("remark: applied")), ("48\n", is_optimized));
    }
    assert_eq!(folder.kiln("run s.cc -- -DN=5").status, Some(5));
}

#[test]
fn what_cannot_be_raised_says_why() {
    let folder =
        Folder::with(&[("p.c", PRODUCT), ("main.c", MAIN), ("bad.c", "\nint x = ;\n"), ("m.mlir", "")]);
    assert_eq!(folder.kiln("explain main.c").quietly(), "There are no loop nests.\n");
    for command in ["opt", "explain", "run"] {
        folder.kiln(&format!("{command} bad.c")).fails_with("bad.c:2:9: error: expected expression");
    }
    folder.kiln("opt absent.c").fails_with("no such file");
    folder.kiln("opt p.c -- -O0").fails_with("with these flags, clang does not optimize p.c");
    folder.kiln("opt m.mlir -- -O3").fails_with("flags after `--` are for C, C++ and Fortran");
}
