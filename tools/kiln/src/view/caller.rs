//! Makes up the arguments with which a region's function runs at given sizes.

use std::collections::HashMap;
use std::fmt::Write;

use anyhow::{Result, bail, ensure};
use itertools::Itertools;
use kiln_ir::prelude::*;
use kiln_mlir::Lifted;
use kiln_scop::{ArrayId, Scop, sets};

/// The name under which the function is linked.
pub const CALLEE: &str = "kiln_timed";
const MOST_BYTES: f64 = (2_u64 << 30) as f64;

/// A kernel for the harness that calls `function`, and what the user should know of it.
pub fn write(function: OperationRef, lifted: &Lifted, sizes: &[i64]) -> Result<(String, Vec<String>)> {
    let (scop, mut notes) = (&lifted.scop, Vec::new());
    // An argument, or the extent of one along a dimension.
    let mut given: HashMap<(Key<Value>, Option<usize>), i64> = HashMap::new();
    for ((parameter, name), &size) in
        lifted.parameters.iter().map(|&it| lifted.value(it)).zip(&scop.parameters).zip(sizes)
    {
        match source(parameter) {
            Some((argument, dimension)) => drop(given.insert((Key(argument), dimension), size)),
            None => notes.push(format!("The function works out {name} itself.")),
        }
    }
    if !scop.context.holds(&[], sizes) {
        notes.push("At these sizes a script does not apply, and the original loops run.".to_owned());
    }
    let usual = sizes.iter().copied().max().unwrap_or(0).max(1);

    let (mut header, mut body, mut parameters, mut bytes) = (String::new(), String::new(), Vec::new(), 0.0);
    let arguments = function.blocks()[0].arguments();
    let mut names = Vec::new();
    for (number, &argument) in arguments.iter().enumerate() {
        let (ty, array) = (argument.ty(), lifted.memrefs().position(|it| it == Some(argument)).map(ArrayId));
        let plain = |name: &&String| name.chars().all(|it| it.is_ascii_alphanumeric() || it == '_');
        let name = array.map(|it| &scop[it].name).filter(plain).cloned().unwrap_or(format!("_{number}"));
        if ty.is_mem_ref() {
            let mut shape = Vec::new();
            for (dimension, fixed) in ty.shape().into_iter().enumerate() {
                let needed = array.map(|it| reach(scop, it, dimension, sizes)).transpose()?.flatten();
                let extent = fixed.or(given.get(&(Key(argument), Some(dimension))).copied());
                if let Some((needed, extent)) = needed.zip(extent) {
                    ensure!(needed <= extent, "at these sizes, the loops pass the end of {name}");
                }
                shape.push(extent.or(needed).unwrap_or(usual).max(0));
            }
            bytes +=
                shape.iter().map(|&it| it as f64).product::<f64>() * ty.element().bytes().unwrap_or(8) as f64;
            if !shape.is_empty() {
                writeln!(header, "//! arrays.{name} = \"{}\"", shape.iter().join(", "))?;
            }
            if !ty.element().is_float() {
                // They may be subscripts.
                writeln!(header, "//! ranges.{name} = [0, 2]")?;
            }
            parameters.push((name.clone(), ty.to_string(), shape.len() == 2 && ty.element().is_float()));
        } else if ty.is_float() {
            writeln!(body, "  %{name} = arith.constant 0.75 : {ty}")?;
        } else if ty.is_integer() || ty.is_index() {
            let value =
                given.get(&(Key(argument), None)).copied().unwrap_or(if ty.is_index() { usual } else { 1 });
            writeln!(body, "  %{name} = \"arith.constant\"() <{{value = {value} : {ty}}}> : () -> {ty}")?;
        } else if ty.to_string() == "!llvm.ptr" {
            writeln!(body, "  %{name}.count = arith.constant 1 : i64")?;
            writeln!(body, "  %{name} = llvm.alloca %{name}.count x i64 : (i64) -> {ty}")?;
        } else {
            bail!("the function takes a `{ty}`, for which no value can be made up");
        }
        names.push(format!("%{name}"));
    }
    ensure!(bytes <= MOST_BYTES, "at these sizes, the arrays take more than the limit of 2 GiB");

    // A factorization of a random matrix would overflow.
    let matrices = parameters.iter().filter(|it| it.2).map(|it| format!("\"{}\"", it.0)).join(", ");
    let parameters = parameters
        .iter()
        .map(|(name, ty, _)| format!("%{name}: {ty}"))
        .chain(["%_unused: index".into()])
        .join(", ");
    let signature = function.attribute("function_type").ok().map(|it| it.to_string()).unwrap_or_default();
    let text = format!(
        "{header}//! diagonally_dominant = [{matrices}]\n//! values._unused = 0\n\
         func.func @kiln_caller({parameters}) {{\n{body}  func.call @{CALLEE}({}) : {signature}\n  return\n}}\n\
         func.func private @{CALLEE}{signature}\n",
        names.join(", ")
    );
    Ok((text, notes))
}

/// The argument that a parameter is, or the argument and the dimension of which it is the extent.
fn source(value: Value) -> Option<(Value, Option<usize>)> {
    let Some(operation) = value.defining_operation() else {
        return (value.block()?.parent_operation()?.name_str() == "func.func").then_some((value, None));
    };
    match operation.name_str() {
        "arith.index_cast" | "arith.index_castui" | "arith.extsi" | "arith.extui" => {
            source(operation.operand_at(0))
        }
        "memref.dim" => {
            Some((source(operation.operand_at(0))?.0, Some(operation.operand_at(1).as_constant()? as usize)))
        }
        _ => None,
    }
}

/// How many cells along a dimension the loops need, if they touch any and that is known.
fn reach(scop: &Scop, array: ArrayId, dimension: usize, sizes: &[i64]) -> Result<Option<i64>> {
    let mut most = None;
    for statement in &scop.statements {
        let accesses = statement.accesses.iter().filter(|access| access.array == array);
        let subscripts =
            accesses.filter_map(|access| access.subscripts.get(dimension)?.as_ref()).collect_vec();
        for case in statement.domain.map(|expr| expr.at_sizes(sizes)).cases {
            for subscript in subscripts.iter().filter(|_| sets::is_empty(&case) == Ok(false)) {
                most = most.max(sets::extremes(&case, &subscript.at_sizes(sizes))?.1);
            }
        }
    }
    Ok(most.map(|last| last.saturating_add(1)))
}
