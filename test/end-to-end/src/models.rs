//! Small versions of the benchmark's models, from tensors to a program.

use std::fs;
use std::process::Command;

use anyhow::{Context, Result};
use kiln_harness::models::{self, Lowering, Model, Outcome, Scale};
use kiln_harness::output_of;

use crate::support::{data, directives, kiln_opt, tests, tools};

const QUICK: Scale = Scale { is_quick: true, is_fast_math: false };

tests! {
    resnet: keeps_its_bits("resnet", Lowering::Kiln);
    transformer: keeps_its_bits("transformer", Lowering::Kiln);
    mobilenet: keeps_its_bits("mobilenet", Lowering::Kiln);
    unet: keeps_its_bits("unet", Lowering::Kiln);
    lstm: keeps_its_bits("lstm", Lowering::Kiln);
    classifier: keeps_its_bits("classifier", Lowering::Kiln);
    classifier_with_default_layouts: keeps_its_bits("classifier", Lowering::KilnWithDefaultLayouts);
}

fn named(name: &str, scale: Scale) -> Result<Model> {
    models::all(scale).into_iter().find(|it| it.name == name).context("there is no such model")
}

fn run(program: &std::path::Path, threads: &str) -> Result<Outcome> {
    Outcome::of(Command::new(program).env("OMP_NUM_THREADS", threads).env("OMP_WAIT_POLICY", "passive"))
}

fn keeps_its_bits(name: &str, lowering: Lowering) -> Result<()> {
    let (model, folder) = (named(name, QUICK)?, tempfile::tempdir()?);
    let expected = run(&model.build(tools(), Lowering::Stock, "native", folder.path())?, "1")?;
    assert!(expected.magnitude.is_normal());
    let program = model.build(tools(), lowering, "native", folder.path())?;
    let llvm_ir = fs::read_to_string(program.with_extension("ll"))?;
    assert!(llvm_ir.contains("fmul <") && !llvm_ir.contains("memrefCopy"));
    for threads in ["1", "3"] {
        assert_eq!(run(&program, threads)?.digest, expected.digest, "on {threads} threads");
    }
    Ok(())
}

#[test]
fn an_empty_batch_gives_an_empty_result() -> Result<()> {
    let (mut model, folder) = (named("classifier", QUICK)?, tempfile::tempdir()?);
    model.arguments[0].shape[0] = 0;
    let outcome = run(&model.build(tools(), Lowering::Kiln, "native", folder.path())?, "2")?;
    assert_eq!((outcome.digest, outcome.magnitude), (0, 0.0));
    Ok(())
}

#[test]
fn a_token_that_is_not_in_the_table_ends_the_program_as_it_would() -> Result<()> {
    let (mut model, folder) = (named("transformer", QUICK)?, tempfile::tempdir()?);
    model.arguments[0].range = [40.0, 1e9];
    let [stock, kiln] = [Lowering::Stock, Lowering::Kiln].map(|lowering| {
        anyhow::Ok(Command::new(model.build(tools(), lowering, "native", folder.path())?).output()?)
    });
    let (stock, kiln) = (stock?, kiln?);
    assert!(!stock.status.success());
    assert_eq!((kiln.status, kiln.stdout), (stock.status, stock.stdout));
    Ok(())
}

#[test]
fn fast_math_flags_leave_no_call_of_the_library() -> Result<()> {
    let (model, folder) = (named("lstm", Scale { is_fast_math: true, ..QUICK })?, tempfile::tempdir()?);
    let expected =
        run(&named("lstm", QUICK)?.build(tools(), Lowering::Stock, "native", folder.path())?, "1")?;
    let program = model.build(tools(), Lowering::Kiln, "native", folder.path())?;
    let llvm_ir = fs::read_to_string(program.with_extension("ll"))?;
    assert!(!llvm_ir.contains("llvm.exp") && !llvm_ir.contains("tanh"));
    assert!((run(&program, "2")?.magnitude / expected.magnitude - 1.0).abs() < 1e-5);
    Ok(())
}

#[test]
fn approximations_are_within_three_units_of_the_last_place() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let [llvm_ir, program] = ["math.ll", "math"].map(|it| folder.path().join(it));
    fs::write(&llvm_ir, kiln_opt(&data("models/math.mlir"), &["--emit=llvm"])?)?;
    let text = fs::read_to_string(&llvm_ir)?;
    let mut declared = text.lines().filter(|it| it.starts_with("declare"));
    assert_eq!(declared.find(|line| ["exp", "tanh", "erf"].iter().any(|it| line.contains(it))), None);
    output_of(
        tools().linker().args(["-O2", "-w"]).arg(&llvm_ir).arg(data("models/math.c")).arg("-o").arg(&program),
    )?;
    let errors: Vec<f64> =
        output_of(&mut Command::new(program))?.lines().map(str::parse).collect::<Result<_, _>>()?;
    assert!(errors.len() == 3 && errors.iter().all(|it| (0.1..3.0).contains(it)), "{errors:?}");
    Ok(())
}

#[test]
fn a_transformer_layer_reads_as_its_source_does_and_replays() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let loops =
        named("transformer", Scale { is_quick: false, ..QUICK })?.bufferize(tools(), true, folder.path())?;
    let script = kiln_opt(&loops, &["--emit=script", "--cpu=haswell"])?;
    assert!((30..=100).contains(&directives(&script).len()), "{script}");
    let lines = script.lines().map(str::trim).filter_map(|it| it.split('#').next()?.split_once('('));
    for (_, target) in lines.filter(|it| !["when", "otherwise"].contains(&it.0)) {
        assert!(target.starts_with("layer0_") || target.starts_with("embedding_"), "{target}");
    }
    let stored = folder.path().join("layer.clay");
    fs::write(&stored, script)?;
    let replayed =
        kiln_opt(&loops, &["--cpu=haswell", "--script", stored.to_str().context("a plain name")?])?;
    assert!(replayed == kiln_opt(&loops, &["--cpu=haswell"])?);
    Ok(())
}

#[test]
fn more_layers_need_no_more_functions_or_blocks() -> Result<()> {
    let [fewer, more] = [2, 4].map(|layers| {
        let folder = tempfile::tempdir()?;
        let loops = models::transformer(QUICK, layers).bufferize(tools(), true, folder.path())?;
        let llvm_ir = kiln_opt(&loops, &["--emit=llvm"])?;
        anyhow::Ok(["\ndefine ", "@malloc("].map(|it| llvm_ir.matches(it).count()))
    });
    assert_eq!(fewer?, more?);
    Ok(())
}

#[test]
fn a_model_that_is_too_much_to_interpret_is_verified_by_running_it() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let loops = named("unet", QUICK)?.bufferize(tools(), true, folder.path())?;
    let output =
        tools().kiln().arg("opt").arg(loops).args(["--verify=strict", "--verify-steps=100000"]).output()?;
    let remarks = String::from_utf8(output.stderr)?;
    assert!(output.status.success() && remarks.contains("gives the same bits in all 800 cells"), "{remarks}");
    Ok(())
}
