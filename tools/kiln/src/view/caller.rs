//! Makes up the arguments with which a region's function runs at given sizes.

use std::collections::HashMap;
use std::fmt::Write;

use anyhow::{Result, bail, ensure};
use itertools::Itertools;
use kiln_ir::prelude::*;
use kiln_ir::{Block, Module, Region};
use kiln_math::{Atom, Expr};
use kiln_mlir::Lifted;
use kiln_scop::{Access, ArrayId, Scop, Statement, sets};
use melior::dialect::{arith, func, llvm};
use melior::ir::attribute::{FlatSymbolRefAttribute, StringAttribute, TypeAttribute};
use melior::ir::r#type::FunctionType;

/// The name under which the function is linked.
pub const CALLEE: &str = "kiln_timed";
const MOST_BYTES: f64 = (2_u64 << 30) as f64;

/// A kernel for the harness that calls `function`, and what the user should know of it.
pub fn write(function: OperationRef, lifted: &Lifted, sizes: &[i64]) -> Result<(String, Vec<String>)> {
    let (scop, mut notes) = (&lifted.scop, Vec::new());
    let sizes = &with_offsets(scop, sizes, &mut notes)?;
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
    let is_irregular = |it: &Statement| it.work.is_compound || it.accesses.iter().any(|it| it.is_indirect());
    if scop.statements.iter().any(is_irregular) {
        let note = "Data steers these loops, and here it is random, with integers of 0 or 1. Your own may take quite another time: `kiln profile` and `kiln tune` use it.";
        notes.push(note.to_owned());
    }
    let usual = sizes.iter().copied().max().unwrap_or(0).max(1);

    let (context, at) = (function.borrow_context(), Location::unknown(function.borrow_context()));
    let (region, mut header, mut matrices, mut bytes) = (Region::new(), String::new(), Vec::new(), 0.0);
    let body = region.append_block(Block::new(&[]));
    let parameter = |name: &str, ty| body.add_argument(ty, Location::name(context, name, at));
    let constant = |value| body.append_operation(arith::constant(context, value, at)).result_at(0);
    let arguments = function.blocks()[0].arguments();
    let mut values = Vec::new();
    for (number, &argument) in arguments.iter().enumerate() {
        let (ty, array) = (argument.ty(), lifted.memrefs().position(|it| it == Some(argument)).map(ArrayId));
        let plain = |name: &&String| name.chars().all(|it| it.is_ascii_alphanumeric() || it == '_');
        let name = array.map(|it| &scop[it].name).filter(plain).cloned().unwrap_or(format!("_{number}"));
        values.push(if ty.is_mem_ref() {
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
            // A factorization of a random matrix would overflow.
            matrices.extend((shape.len() == 2 && ty.element().is_float()).then(|| name.clone()));
            parameter(&name, ty)
        } else if ty.is_float() {
            constant(float_attribute(ty, 0.75))
        } else if ty.is_integer() || ty.is_index() {
            let value =
                given.get(&(Key(argument), None)).copied().unwrap_or(if ty.is_index() { usual } else { 1 });
            constant(integer_attribute(ty, value))
        } else if ty == llvm::r#type::pointer(context, 0) {
            let word = integer_type(context, 64);
            let options = llvm::AllocaOptions::new().elem_type(Some(TypeAttribute::new(word)));
            let record = llvm::alloca(context, constant(integer_attribute(word, 1)), ty, at, options);
            body.append_operation(record).result_at(0)
        } else {
            bail!("the function takes a `{ty}`, for which no value can be made up");
        });
    }
    ensure!(bytes <= MOST_BYTES, "at these sizes, the arrays take more than the limit of 2 GiB");

    parameter("_unused", Type::index(context));
    let signature = TypeAttribute::try_from(function.attribute("function_type")?)?;
    let callee = FunctionType::try_from(signature.value())?;
    let results: Vec<_> = (0..callee.result_count()).map(|it| callee.result(it)).try_collect()?;
    body.append_operation(func::call(
        context,
        FlatSymbolRefAttribute::new(context, CALLEE),
        &values,
        &results,
        at,
    ));
    body.append_operation(func::r#return(&[], at));

    let module = Module::new(at);
    let define = |name, ty, body| func::func(context, StringAttribute::new(context, name), ty, body, &[], at);
    let own = TypeAttribute::new(FunctionType::new(context, &types_of(&body.arguments()), &[]).into());
    module.body().append_operation(define("kiln_caller", own, region));
    let private = [("sym_visibility", string_attribute(context, "private"))];
    module.body().append_operation(with_attributes(define(CALLEE, signature, Region::new()), private));
    let code = module.as_operation().with_names();
    let text = format!("{header}//! diagonally_dominant = {matrices:?}\n//! values._unused = 0\n{code}");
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

/// The arrays start at 0. A parameter that bounds no loop may be what keeps a subscript from going below that.
fn with_offsets(scop: &Scop, sizes: &[i64], notes: &mut Vec<String>) -> Result<Vec<i64>> {
    let mut sizes = sizes.to_vec();
    let bounds =
        || scop.statements.iter().flat_map(|it| it.domain.constraints()).chain(scop.context.constraints());
    let is_free = |&index: &usize| !bounds().any(|it| it.expr.mentions(&|it| *it == Atom::Parameter(index)));
    for (statement, access) in accesses(scop) {
        for subscript in access.subscripts.iter().flatten() {
            let Some((least, _)) = extremes(statement, subscript, &sizes)?.filter(|it| it.0 < 0) else {
                continue;
            };
            let factor = |index: usize| subscript.coefficient(&Atom::Parameter(index));
            if let Some(index) = (0..sizes.len()).filter(is_free).find(|&it| factor(it).abs() == 1) {
                sizes[index] -= least * factor(index);
                notes.push(format!(
                    "{} is {} here, so that no subscript is negative.",
                    scop.parameters[index], sizes[index]
                ));
            }
        }
    }
    Ok(sizes)
}

fn accesses(scop: &Scop) -> impl Iterator<Item = (&Statement, &Access)> {
    scop.statements.iter().flat_map(|statement| statement.accesses.iter().map(move |it| (statement, it)))
}

/// `None` if the statement does not run.
fn extremes(statement: &Statement, subscript: &Expr, sizes: &[i64]) -> Result<Option<(i64, i64)>> {
    let mut ends = Vec::new();
    for case in statement.domain.map(|expr| expr.at_sizes(sizes)).cases {
        if sets::is_empty(&case) == Ok(false) {
            let (least, most) = sets::extremes(&case, &subscript.at_sizes(sizes))?;
            ends.extend(least.into_iter().chain(most));
        }
    }
    Ok(ends.into_iter().minmax().into_option())
}

/// How many cells along a dimension the loops need, if they touch any and that is known.
fn reach(scop: &Scop, array: ArrayId, dimension: usize, sizes: &[i64]) -> Result<Option<i64>> {
    let mut most = None;
    for (statement, access) in accesses(scop).filter(|it| it.1.array == array) {
        let Some(Some(subscript)) = access.subscripts.get(dimension) else { continue };
        let Some((first, last)) = extremes(statement, subscript, sizes)? else { continue };
        ensure!(
            first >= 0 || access.conditional,
            "at these sizes, the loops start before the first cell of {}",
            scop[array].name
        );
        most = most.max(Some(last));
    }
    Ok(most.map(|last| last.saturating_add(1)))
}
