//! Runs `test/lit`. To run some of it, set `LIT_FILTER` to a regular expression for the paths.

use kiln_harness::{ForTests, Toolchain, repository};

#[test]
fn lit() {
    let tools = Toolchain::for_tests();
    let mut lit = tools.llvm("lit");
    lit.arg(repository().join("test/lit")).arg("-sv");
    lit.env("KILN", tools.kiln().get_program()).env("KILN_TEST_OUTPUT", env!("CARGO_TARGET_TMPDIR"));
    let output = lit.output().expect("lit should start");
    let report = [output.stdout, output.stderr].concat();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&report));
}
