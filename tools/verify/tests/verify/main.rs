//! The checker on what Kiln generates, as it is and with faults planted in it.

mod planted;
mod verdicts;

use kiln_driver::{Options, Plan, ScriptFile};
use kiln_ir::new_context;
use kiln_ir::prelude::*;
use kiln_mlir::lift::Sources;

/// The module after a script, without thresholds. `meddle` gets the plan before it is carried out.
fn generate_with(source: &str, script: &str, meddle: impl FnOnce(&mut Plan, &Options)) -> String {
    let target = kiln_mlir::target::named("native", None).unwrap().with_machine("vector=32").unwrap();
    let file = Some(ScriptFile::new("script.clay".into(), script.into()));
    let options = Options { file, thresholds: false, ..Options::new(target) };
    let context = new_context(kiln_mlir::register);
    let module = context.parse_module("old.mlir", source.as_bytes()).expect("the source is valid");
    let mut sources = Sources::default();
    sources.add("old.mlir", source.as_bytes());
    let mut decided =
        kiln_mlir::decide(kiln_mlir::lift::survey(module.as_operation(), &mut sources), None, &options);
    meddle(&mut decided.plan, &options);
    decided.apply(&options);
    assert!(!decided.plan.has_errors(), "`{script}` is refused");
    module.as_operation().to_string()
}

fn generate(source: &str, script: &str) -> String {
    generate_with(source, script, |_, _| {})
}

/// The verdict on each region, as the user reads it.
fn verdicts(source: &str, generated: &str) -> String {
    let context = new_context(kiln_mlir::register);
    let [old, new] = [("old.mlir", source), ("new.mlir", generated)]
        .map(|(name, text)| context.parse_module(name, text.as_bytes()).expect("the module is valid"));
    let reports = kiln_verify::verify(
        old.as_operation(),
        new.as_operation(),
        kiln_verify::Options { steps: 1 << 24, source },
    );
    reports.iter().map(|report| format!("{}\n", report.verdict)).collect()
}

#[track_caller]
fn expect(source: &str, generated: &str, parts: &[&str]) {
    let found = verdicts(source, generated);
    assert!(
        found.starts_with(parts[0]) && parts.iter().all(|part| found.contains(part)),
        "{found}\n{generated}"
    );
}

/// Checks that the loops are right as they are, and returns them with `right` turned into `wrong`.
#[track_caller]
fn spoil(source: &str, script: &str, right: &str, wrong: &str) -> String {
    let generated = generate(source, script);
    expect(source, &generated, &["verified"]);
    assert!(generated.contains(right), "no `{right}` in\n{generated}");
    generated.replace(right, wrong)
}

const WRONG: &str = "the new loops are wrong";

const SCALE: &str = "
func.func @f(%n: index, %A: memref<?xf64>, %B: memref<?xf64>) {
  affine.for %i = 0 to %n {
    %a = affine.load %A[%i] : memref<?xf64>
    %b = arith.mulf %a, %a : f64
    affine.store %b, %B[%i] : memref<?xf64>
  }
  return
}";
