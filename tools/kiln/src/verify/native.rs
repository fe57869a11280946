//! For a function of fixed sizes that is too much for the interpreter: compiles it with and without Kiln, and runs both.

use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, bail, ensure};
use itertools::Itertools;
use kiln_ir::prelude::*;
use kiln_runner::{Toolchain, output_of, within};

use crate::job::Job;

const THREADS: [usize; 2] = [1, 3];
const SECONDS: f64 = 600.0;
/// By how much of the largest result two may differ under fast-math flags.
const TOLERANCE: f64 = 1e-3;

pub enum Finding {
    /// With the number of cells, and whether they only had to be close.
    Same(usize, bool),
    Differs(String),
}

/// An error says why there is no finding. `function` is in the module as it was before Kiln.
pub fn compare(job: &Job, function: OperationRef) -> Result<Finding> {
    let (name, module) =
        (function.symbol().unwrap_or_default(), function.parent_operation().context("it is in no module")?);
    ensure!(module.parent_operation().is_none(), "it is in a nested module");
    let (tools, folder) = (Toolchain::beside_this_program()?, tempfile::tempdir()?);
    let file = |name: &str| folder.path().join(name);
    fs::write(file("driver.c"), [include_str!("driver.c"), &call(function)?].concat())?;
    let [old, new] = [module, job.module].map(|it| {
        let copy = it.clone_module();
        let own = copy.body().operations().into_iter().filter(|it| it.symbol().as_ref() == Some(&name));
        own.for_each(|it| {
            it.edit().set_attribute("llvm.emit_c_interface", Attribute::unit(it.borrow_context()))
        });
        copy
    });
    fs::write(file("old.mlir"), old.as_operation().to_string())?;
    tools.lower_plainly(&file("old.mlir"), &file("old.ll"))?;
    link(&tools, &file("old.ll"), "-O1", &file("old"))?;
    link(
        &tools,
        &job.translate_copy(new.as_operation(), &job.options.target, folder.path())?,
        "-O3",
        &file("new"),
    )?;
    let run = |program: &str, threads: usize| {
        let mut command = within(SECONDS, Command::new(file(program)).arg(file("cells")));
        output_of(command.env("OMP_NUM_THREADS", threads.to_string()).env("OMP_WAIT_POLICY", "passive"))?;
        anyhow::Ok(
            fs::read(file("cells"))?.as_chunks().0.iter().copied().map(f64::from_ne_bytes).collect_vec(),
        )
    };
    let expected = run("old", 1).ok().context("the original fails on made-up data")?;
    ensure!(
        expected.iter().all(|it| it.is_finite()),
        "the original's results are not finite on made-up data"
    );
    let has_flags =
        |it: &OperationRef| it.attribute("fastmath").is_ok_and(|it| !it.to_string().contains("none"));
    let is_loose = module.descendants().iter().any(has_flags);
    let slack = TOLERANCE * expected.iter().fold(0.0, |most, it| it.abs().max(most));
    // Only a difference is worth the time that it takes to rule out the original.
    let differs = |how: String| {
        let has_poison = function.descendants().iter().any(|it| it.name_str() == "ub.poison");
        ensure!(!has_poison, "the original's results may be poison");
        let leaves_its_arrays =
            link_guarded(&tools, &file("old.mlir"), &file("guarded")).is_ok() && run("guarded", 1).is_err();
        ensure!(!leaves_its_arrays, "the original leaves its arrays");
        Ok(Finding::Differs(how))
    };
    for threads in THREADS {
        let found = match run("new", threads) {
            Err(why) if !runs_here(job) => bail!("{why}"),
            Ok(found) if found.len() == expected.len() => found,
            _ => return differs(format!("on {threads} threads, the compiled function fails")),
        };
        let is_same = |(old, new): (&f64, &f64)| {
            old.to_bits() == new.to_bits() || is_loose && (old - new).abs() <= slack
        };
        if let Some(at) = expected.iter().zip(&found).position(|it| !is_same(it)) {
            return differs(format!(
                "on {threads} threads, cell {at} of the results is {:?}, not {:?}",
                found[at], expected[at]
            ));
        }
    }
    Ok(Finding::Same(expected.len(), is_loose))
}

fn runs_here(job: &Job) -> bool {
    let host = kiln_ir::Cpu::host();
    job.options
        .target
        .processor
        .features
        .iter()
        .all(|it| !it.starts_with('+') || !host.features.contains(&it.replacen('+', "-", 1)))
}

fn may_be_written(memref: Value) -> bool {
    memref.uses().into_iter().any(|(user, operand)| match user.name_str() {
        "affine.load" | "memref.load" | "memref.dim" => false,
        "memref.copy" => operand == 1,
        _ => !user.is_effect_free() || user.all_results().into_iter().any(may_be_written),
    })
}

/// Other functions of the module may need symbols that are not there.
fn link(tools: &Toolchain, llvm_ir: &Path, level: &str, program: &Path) -> Result<()> {
    let (object, mut linker) = (program.with_extension("o"), tools.linker());
    tools.compile(llvm_ir, level, &object)?;
    linker.args(["-O1", "-w", "-Wl,--wrap=main,--unresolved-symbols=ignore-all", "-lmlir_c_runner_utils"]);
    output_of(linker.arg(program.with_file_name("driver.c")).arg(object).arg("-o").arg(program)).map(drop)
}

/// With a test in front of each access.
fn link_guarded(tools: &Toolchain, mlir: &Path, program: &Path) -> Result<()> {
    let [guarded, llvm_ir] = ["mlir", "ll"].map(|it| program.with_extension(it));
    output_of(tools.mlir_opt(mlir, "lower-affine,generate-runtime-verification")?.arg("-o").arg(&guarded))?;
    tools.lower_plainly(&guarded, &llvm_ir)?;
    link(tools, &llvm_ir, "-O1", program)
}

/// The C that fills the arguments, calls the function, and writes the results and the arguments that it stores in.
fn call(function: OperationRef) -> Result<String> {
    let (name, entry) = (function.symbol().unwrap_or_default(), function.blocks()[0]);
    ensure!(name.chars().all(|it| it.is_ascii_alphanumeric() || it == '_'), "C cannot name it");
    let describe = |ty: Type| {
        let element = match ty.element().to_string().as_str() {
            "f32" => "float".to_owned(),
            "f64" => "double".to_owned(),
            "index" | "i1" | "i8" | "i16" | "i32" | "i64" => {
                format!("int{}_t", 8 * ty.element().bytes().unwrap_or(8))
            }
            _ => bail!("C has no type for `{ty}`"),
        };
        Ok((element, ty.shape().len()))
    };
    let (mut lines, mut arguments, mut written) = (Vec::new(), Vec::new(), Vec::new());
    let returns = function.descendants().into_iter().find(|it| it.name_str() == "func.return");
    let (results, mut words) = (returns.map(|it| it.all_operands()).unwrap_or_default(), 0);
    for result in &results {
        ensure!(result.ty().is_mem_ref(), "it returns a `{}`", result.ty());
        let (element, rank) = describe(result.ty())?;
        written.push(format!("WRITE({element}, results + {words}, {rank})"));
        words += 3 + 2 * rank;
    }
    if words > 0 {
        lines.push(format!("static int64_t results[{words}];"));
        arguments.push(("void *".to_owned(), "results".to_owned()));
    }
    for (number, ty) in entry.arguments().into_iter().map(Value::ty).enumerate() {
        let (element, rank) = describe(ty)?;
        if ty.is_float() {
            arguments.push((element, "0.5 + draw()".to_owned()));
            continue;
        }
        let is_open =
            ty.strides_and_offset().is_some_and(|it| it.0.iter().chain([&it.1]).all(Option::is_none));
        let sizes = ty
            .shape()
            .into_iter()
            .collect::<Option<Vec<_>>>()
            .filter(|_| ty.has_identity_layout() || is_open);
        let sizes = sizes.context("its sizes are not fixed")?;
        lines.push(format!(
            "static int64_t a{number}[{}] = {{0, 0, 0, {}}};",
            3 + 2 * rank,
            sizes.iter().join(", ")
        ));
        lines.push(format!("FILL({element}, a{number}, {rank})"));
        arguments.push(("void *".to_owned(), format!("a{number}")));
        if may_be_written(entry.arguments()[number]) {
            written.push(format!("WRITE({element}, a{number}, {rank})"));
        }
    }
    ensure!(!written.is_empty(), "it has no result to compare");
    let (types, values) =
        (arguments.iter().map(|it| &it.0).join(", "), arguments.iter().map(|it| &it.1).join(", "));
    let (lines, written) = (lines.join("\n"), written.join("\n"));
    Ok(format!(
        "void _mlir_ciface_{name}({types});\nstatic void run(void) {{\n{lines}\n_mlir_ciface_{name}({values});\n{written}\n}}\n"
    ))
}
