//! A seeded sample of the campaign, through the command.

use kiln_harness::{ForTests, Toolchain, output_of};

/// Runs without a fault, and returns the report.
fn fuzz(arguments: &str) -> String {
    let mut command = Toolchain::for_tests().built("kiln-fuzz");
    let output = command.arg("--no-shrink").args(arguments.split(' ')).output().expect("the fuzzer starts");
    let report = String::from_utf8_lossy(&output.stdout).into_owned();
    assert!(output.status.success(), "{report}{}", String::from_utf8_lossy(&output.stderr));
    report
}

#[track_caller]
fn expect(report: &str, least: usize, remarks: &[&str]) {
    for remark in remarks {
        let count = report.lines().find_map(|line| line.strip_suffix(remark)?.trim().parse().ok());
        assert!(count >= Some(least), "fewer than {least} {remark}:\n{report}");
    }
}

const CHECKS: [&str; 2] =
    ["had new loops verified by the checker", "kept their bits natively on 1, 2 and 7 threads"];
const SURROUNDINGS: [&str; 3] = [
    "ran at a size over 512, within their memory",
    "ran on small stacks",
    "ran beside a second OpenMP runtime",
];
const FEATURES: [&str; 8] = [
    "got tiles of full size",
    "got skewed tiles of full size",
    "got packed copies of full size",
    "got threads",
    "got masked vectors",
    "took an automatic script",
    "took a random script",
    "had a wrong or illegal script refused",
];

#[test]
fn mlir_programs_keep_their_results() {
    let report = fuzz("--count 60 --native-every 1");
    expect(&report, 30, &CHECKS);
    expect(&report, 5, &SURROUNDINGS);
    expect(&report, 2, &FEATURES);
}

#[test]
fn c_programs_keep_their_results() {
    let report = fuzz("--language c --count 40");
    expect(&report, 10, &CHECKS);
    expect(&report, 5, &SURROUNDINGS);
    expect(&report, 5, &["ran with contraction"]);
    expect(&report, 1, &FEATURES);
}

#[test]
fn fortran_programs_keep_their_results() {
    expect(&fuzz("--language fortran --seed 50 --count 20"), 12, &["were transformed"]);
}

/// Of the batches with large sizes, every other one is priced.
#[test]
fn priced_scripts_keep_their_results() {
    for language in ["mlir", "c"] {
        expect(
            &fuzz(&format!("--language {language} --seed 180 --count 20")),
            3,
            &[SURROUNDINGS[0], "got tiles of full size"],
        );
    }
}

/// Few programs have calls that fail. This batch has several.
#[test]
fn c_programs_keep_their_errno() {
    expect(&fuzz("--language c --seed 80 --count 20"), 2, &["set errno as the plain build does"]);
}

#[test]
fn a_campaign_goes_on_where_its_log_ends() {
    let folder = tempfile::tempdir().unwrap();
    let log = folder.path().join("log");
    let run = |count| fuzz(&format!("--seed 38 --count {count} --log {}", log.display()));
    run(2);
    assert!(run(4).contains("0 faults in 4 programs"));
    assert_eq!(std::fs::read_to_string(log).unwrap().lines().count(), 2);
}

/// Each kind of trap, by a trace that it leaves in the text.
#[test]
fn the_programs_hold_every_kind_of_trap() {
    let in_mlir = [
        "memref.subview",
        "memref.cast",
        "memref.get_global",
        "func.call",
        "atomic_rmw",
        "arith.index_cast",
        "iter_args",
        "memref<f64>",
        " step 3",
        "floordiv",
        "arith.remsi",
        "symbol(%far)",
        "vector.store",
        "    memref.dealloc",
        "strided<",
        "* -5 +",
        "fastmath<reassoc>",
        "mod 97",
        "affine.parallel",
        "arith.remui",
        "arith.floordivsi",
        "arith.ceildivsi",
        "arith.ceildivui",
        "arith.shrui",
        "arith.fptoui",
        "arith.remf",
        "math.powf",
        "affine.delinearize_index",
        "memref<700x700x",
    ];
    let in_c = [
        "*shifted",
        "*alias",
        "_A0[",
        "store_float(&",
        "__atomic_store",
        "  *(volatile",
        "& 7]",
        "+= 3",
        ") % 3",
        ") / 2",
        "(uint8_t)(wrap",
        "near +",
        "far +",
        "  *(four_",
        "= malloc(",
        "* pitch",
        "% 97",
        "} while",
        "!= -1 ? ",
        "fmod(",
        "logf(",
        "__builtin_clzll(",
    ];
    for (language, traces) in [("mlir", &in_mlir[..]), ("c", &in_c[..])] {
        let mut command = Toolchain::for_tests().built("kiln-fuzz");
        let programs =
            output_of(command.args(["--print", "--count", "3000", "--language", language])).unwrap();
        traces.iter().for_each(|trace| assert!(programs.contains(trace), "no `{trace}` in {language}"));
    }
}
