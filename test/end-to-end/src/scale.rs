//! Large inputs, and what becomes of a region that exceeds a budget.

use std::fs;

use anyhow::{Result, ensure};
use itertools::Itertools;
use kiln_harness::{Kernel, Trial};

use crate::support::{directives, tools};

const MATRIX: &str = "memref<?x?xf32>";

/// Statement `number` adds two arrays into a third, and every other one reads a column ahead.
fn statement(number: usize, arrays: usize) -> String {
    let [written, first, second] = [2, 1, 0].map(|ahead| (number + ahead) % arrays);
    format!(
        "%x{number} = affine.load %a{first}[%i, %j + {}] : {MATRIX}
         %y{number} = affine.load %a{second}[%i, %j] : {MATRIX}
         %z{number} = arith.subf %x{number}, %y{number} : f32
         affine.store %z{number}, %a{written}[%i, %j] : {MATRIX}\n",
        number % 2
    )
}

fn nest(body: String) -> String {
    format!("affine.for %i = 0 to %n {{\naffine.for %j = 0 to %n {{\n{body}}}\n}}\n")
}

fn function(name: &str, arrays: usize, body: String) -> String {
    let shapes = (0..arrays).map(|array| format!("//! arrays.a{array} = \"n, n + 1\"\n")).join("");
    let arguments = (0..arrays).map(|array| format!("%a{array}: {MATRIX}")).join(", ");
    format!("{shapes}func.func @{name}(%n: index, {arguments}) {{\n{body}return\n}}\n")
}

/// What `kiln opt` prints, and its remarks.
fn optimize(mlir: &str, arguments: &[&str]) -> Result<(String, String)> {
    let input = tempfile::NamedTempFile::new()?;
    fs::write(&input, mlir)?;
    let output = tools().kiln().arg("opt").arg(input.path()).args(arguments).output()?;
    let remarks = String::from_utf8(output.stderr)?;
    ensure!(output.status.success(), remarks);
    Ok((String::from_utf8(output.stdout)?, remarks))
}

/// Checks that replaying the script gives the same module. Gives the script, and the remarks.
fn replayed(mlir: &str) -> Result<(String, String)> {
    let trial = Trial::new(tools(), mlir)?;
    let (script, (module, remarks)) = (trial.script("")?, trial.transform("")?);
    assert!(module == trial.transform(&trial.script_option(&script)?)?.0, "{script}");
    Ok((script, remarks))
}

#[test]
fn two_hundred_nests_are_all_optimized() -> Result<()> {
    let nests = (0..200).map(|number| nest(statement(number, 202))).collect();
    let (script, remarks) = optimize(&function("f", 202, nests), &["--emit=script"])?;
    let regions = script.split("scop @f").skip(1).collect_vec();
    assert_eq!(regions.len(), 7);
    assert!(regions.iter().all(|region| directives(region).contains(&"parallelize")), "{script}");
    assert_eq!(remarks, "");
    Ok(())
}

#[test]
fn a_body_of_two_hundred_statements_gets_threads() -> Result<()> {
    let body = (0..200).map(|number| statement(number, 100)).collect();
    let (script, _) = optimize(&function("f", 100, nest(body)), &["--emit=script"])?;
    assert!(directives(&script).contains(&"parallelize"), "{script}");
    Ok(())
}

#[test]
fn the_test_for_overlap_grows_with_the_arrays_and_not_with_their_square() -> Result<()> {
    let comparisons = |arrays: usize| -> Result<usize> {
        let body = (0..arrays - 2).map(|number| statement(number, arrays)).collect();
        let (trial, script) = (function("f", arrays, nest(body)), "parallelize(S0.i);");
        let trial = Trial::new(tools(), &trial)?;
        Ok(trial.transform(&trial.script_option(script)?)?.0.matches("arith.cmpi").count())
    };
    let (few, many) = (comparisons(25)?, comparisons(100)?);
    assert!(many < 5 * few, "{few} and {many}");
    Ok(())
}

#[test]
fn any_two_of_many_arrays_may_overlap() -> Result<()> {
    // `a0` and `a1` are only read, and `a29` is the last to be written.
    let mlir = function("f", 30, nest((0..28).map(|number| statement(number, 30)).collect()));
    let (trial, kernel) = (Trial::new(tools(), &mlir)?, Kernel::parse("f", &mlir)?);
    let script = "reverse(S0.i);";
    let optimized = trial.optimize(&format!("thresholds=false {}", trial.script_option(script)?))?;
    assert!(optimized.mlir.contains("call @f.test0("));
    let call = || kernel.call(&[("n".to_owned(), 5)].into());
    let mut calls = vec![call()?];
    for (host, guest) in [(0, 1), (0, 2), (29, 1), (2, 3), (29, 2), (28, 29), (17, 9)] {
        calls.push(call()?.overlapping(&format!("a{host}"), &format!("a{guest}"), 6));
    }
    trial.compare(&kernel, &trial.reference(&kernel)?, &optimized, &calls)?;
    // The checker says so only if the new loops ran.
    let (_, remarks) =
        optimize(&mlir, &["--verify", "--no-thresholds", &format!("--{}", trial.script_option(script)?)])?;
    assert!(remarks.contains("remark: verified"), "{remarks}");
    Ok(())
}

#[test]
fn a_nest_twelve_deep_gets_threads() -> Result<()> {
    let (ty, cell) =
        (format!("memref<{}f32>", "?x".repeat(12)), (0..12).map(|it| format!("%i{it}")).join(", "));
    let loops = (0..12).rev().map(|depth| format!("affine.for %i{depth} = 0 to %n {{\n")).join("");
    let mlir = format!(
        "func.func @f(%n: index, %a: {ty}, %b: {ty}) {{ {loops}
           %x = affine.load %a[{cell}] : {ty}
           %y = arith.mulf %x, %x : f32
           affine.store %y, %b[{cell}] : {ty}
         {} return }}",
        "}".repeat(12)
    );
    let (script, remarks) = optimize(&mlir, &["--emit=script"])?;
    assert!(directives(&script).contains(&"parallelize") && remarks.is_empty(), "{script}{remarks}");
    Ok(())
}

#[test]
fn each_of_many_functions_gets_a_task_with_a_name_of_its_own() -> Result<()> {
    let functions = (0..100).map(|number| function(&format!("f{number}"), 3, nest(statement(0, 3)))).join("");
    let (module, remarks) = optimize(&(functions + "func.func private @f7.task0()\n"), &[])?;
    assert_eq!((module.matches("clay.applied").count(), remarks.as_str()), (100, ""));
    assert!(module.contains("call @f7.task1(") && module.contains("call @f8.task0("));
    Ok(())
}

#[test]
fn a_region_that_is_too_large_to_search_keeps_its_order_and_gets_threads() -> Result<()> {
    let nests = (0..50).map(|number| nest(statement(number, 4))).join("");
    let mlir = function("f", 4, format!("affine.for %t = 0 to 2 {{\n{nests}}}\n"));
    let trial = Trial::new(tools(), &mlir)?;
    let optimized = trial.optimize("thresholds=false")?;
    assert!(optimized.remarks.contains("plainer script: the loops are not fused"), "{}", optimized.remarks);
    assert!(optimized.is_threaded());
    let kernel = Kernel::parse("f", &mlir)?;
    let calls = [kernel.call(&[("n".to_owned(), 37)].into())?];
    trial.compare(&kernel, &trial.reference(&kernel)?, &optimized, &calls)
}

/// Tasks grow with the loop, and differ with the number of threads.
#[test]
fn tasks_of_every_length_cover_their_loop() -> Result<()> {
    let mlir = function("f", 3, nest(statement(0, 3)));
    let trial = Trial::new(tools(), &mlir)?;
    let optimized = trial.optimize("")?;
    assert!(optimized.mlir.contains("call @omp_get_max_threads"));
    let kernel = Kernel::parse("f", &mlir)?;
    let calls: Vec<_> =
        [401, 1009, 2003].iter().map(|&n| kernel.call(&[("n".to_owned(), n)].into())).try_collect()?;
    trial.compare(&kernel, &trial.reference(&kernel)?, &optimized, &calls)
}

#[test]
fn a_fault_in_generation_costs_only_that_script() -> Result<()> {
    let gemm = fs::read_to_string(kiln_harness::repository().join("tools/bench/kernels/gemm.mlir"))?;
    // Threads call this, and cannot.
    let clash = format!("module {{\n{gemm}func.func private @omp_get_level(f32)\n}}\n");
    let other = |name| function(name, 3, nest(statement(0, 3)));
    let (script, remarks) = replayed(&[other("before"), clash, other("after")].concat())?;
    assert_eq!(remarks.matches("remark: loop left alone: internal error").count(), 1, "{remarks}");
    assert_eq!(remarks.matches("remark: applied").count(), 2, "{remarks}");
    assert!(!directives(&script).contains(&"pack"), "{script}");
    Ok(())
}

/// The numbers in its integer programs grow until a single pivot is slow.
#[test]
fn a_block_transform_is_optimized_although_its_programs_explode() -> Result<()> {
    let script = crate::support::kiln_opt(&crate::support::data("scale/dct.c"), &["--emit=script"])?;
    assert!(directives(&script).contains(&"parallelize"), "{script}");
    Ok(())
}

#[test]
fn a_script_whose_bounds_are_too_hard_gets_loose_ones() -> Result<()> {
    let [mlir, script] = ["mlir", "clay"].map(|it| crate::support::data(&format!("scale/skewed.{it}")));
    let script = format!("--script={}", script.display());
    let (_, remarks) = optimize(&fs::read_to_string(mlir)?, &[&script, "--no-thresholds", "--verify"])?;
    assert!(remarks.contains("remark: loose bounds") && remarks.contains("remark: verified"), "{remarks}");
    Ok(())
}
