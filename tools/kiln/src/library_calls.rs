//! The calls in a function that is to run alone.

use anyhow::{Context, Result, bail};
use itertools::Itertools;
use kiln_ir::prelude::*;
use kiln_ir::{Block, Region};
use kiln_mlir::{lift, operations};
use melior::dialect::func;
use melior::ir::operation::OperationBuilder;

/// Such a callee may print, read or never return.
pub fn refuse_unknown(function: OperationRef) -> Result<()> {
    let unknown = function.descendants().into_iter().filter(|it| library_name(*it).is_none());
    match unknown.filter_map(callee).next() {
        Some(symbol) => bail!("the function calls `{symbol}`, so it cannot run alone"),
        None => Ok(()),
    }
}

/// Gives bodies to what stands for C's mathematical functions, as the clang plugin does in a build.
pub fn define(module: OperationRef) -> Result<()> {
    let calls = module.descendants().into_iter().filter_map(|it| Some((it, callee(it)?, library_name(it)?)));
    for (call, symbol, name) in calls.unique_by(|it| it.1.clone()) {
        let declaration =
            lift::functions(module).into_iter().find(|it| it.symbol().as_ref() == Some(&symbol));
        let (declaration, body) = (declaration.zip(body(call, &name)))
            .with_context(|| format!("the function calls `{name}`, so it cannot run alone"))?;
        // SAFETY: a declaration has no blocks.
        unsafe { declaration.take_body(0, &body) };
    }
    Ok(())
}

fn callee(operation: OperationRef) -> Option<String> {
    operation.attribute("callee").ok()?.as_symbol()
}

fn library_name(operation: OperationRef) -> Option<String> {
    operation.attribute("kiln.pure").ok()?.as_string()
}

/// `None` unless the `math` dialect has such an operation.
fn body<'c>(call: OperationRef<'c>, name: &str) -> Option<Region<'c>> {
    let (context, at, ty) = (call.borrow_context(), call.location(), call.all_results().first()?.ty());
    let name = match if ty.is_f32() { name.strip_suffix('f').unwrap_or(name) } else { name } {
        "pow" => "math.powf".to_owned(),
        other => format!("math.{other}"),
    };
    let region = context.is_registered_operation(&name).then(Region::new)?;
    let block = region.append_block(Block::new(&call.operands().map(|it| (it.ty(), at)).collect_vec()));
    let operands = &block.arguments()[..operations::lift(call)?.call()?.arity];
    let result = block.append_operation(
        OperationBuilder::new(&name, at).add_operands(operands).add_results(&[ty]).build().ok()?,
    );
    block.append_operation(func::r#return(&result.all_results(), at));
    result.check().ok().map(|()| region)
}
