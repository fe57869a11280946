//! The calls in a function that is to run alone.

use anyhow::{Context, Result, bail};
use itertools::Itertools;
use kiln_ir::{Attribute, Operation};
use kiln_mlir::{lift, operations};

/// Such a callee may print, read or never return.
pub fn refuse_unknown(function: Operation) -> Result<()> {
    let unknown = function.walk().into_iter().filter(|it| library_name(*it).is_none());
    match unknown.filter_map(callee).next() {
        Some(symbol) => bail!("the function calls `{symbol}`, so it cannot run alone"),
        None => Ok(()),
    }
}

/// Gives bodies to what stands for C's mathematical functions, as the clang plugin does in a build.
pub fn define(module: Operation) -> Result<()> {
    let calls = module.walk().into_iter().filter_map(|it| Some((it, callee(it)?, library_name(it)?)));
    for (call, symbol, name) in calls.unique_by(|it| it.1.clone()) {
        let is_it = |it: &Operation| {
            it.attribute("sym_name").and_then(Attribute::as_string).as_ref() == Some(&symbol)
        };
        let declaration = lift::functions(module).into_iter().find(is_it);
        let (declaration, definition) = (declaration.zip(definition(call, &name)))
            .with_context(|| format!("the function calls `{name}`, so it cannot run alone"))?;
        declaration.regions()[0].take_body(definition.regions()[0]);
    }
    Ok(())
}

fn callee(operation: Operation) -> Option<String> {
    operation.attribute("callee")?.as_symbol()
}

fn library_name(operation: Operation) -> Option<String> {
    operation.attribute("kiln.pure")?.as_string()
}

fn definition(call: Operation, name: &str) -> Option<Operation> {
    let (ty, operands) = (call.results().first()?.ty().to_string(), call.operands());
    let operation = match if ty == "f32" { name.strip_suffix('f').unwrap_or(name) } else { name } {
        "pow" => "powf",
        other => other,
    };
    let parameters =
        operands.iter().enumerate().map(|(number, it)| format!("%{number}: {}", it.ty())).join(", ");
    let values = (0..operations::lift(call)?.call()?.arity).map(|number| format!("%{number}")).join(", ");
    let body = format!("%result = math.{operation} {values} : {ty}\nreturn %result : {ty}");
    let text = format!("func.func @f({parameters}) -> {ty} {{ {body} }}");
    let (module, _) = call.context().capture(|| call.context().parse_module(name, text.as_bytes()));
    lift::functions(module?).pop()
}
