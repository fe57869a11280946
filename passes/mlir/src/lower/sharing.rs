//! Each nest of a fused function becomes a function, and equal ones become one. The layers of a model repeat, and LLVM's
//! time grows faster than a function does.

use std::collections::{HashMap, HashSet};

use itertools::Itertools;
use kiln_dialect::{APPLIED, FUSED};
use melior::dialect::func;
use melior::ir::attribute::FlatSymbolRefAttribute;

use crate::emit::{Builder, Symbols, capture};
use crate::ir::prelude::*;
use crate::ir::{Operation, borrowed};
use crate::lift::functions;
use crate::provenance::Provenance;

/// # Safety
/// It erases functions, to which no reference may be used again.
pub unsafe fn outline(module: OperationRef) {
    let mut symbols = Symbols::default();
    for function in functions(module).into_iter().filter(|it| it.has_attribute(FUSED)).collect_vec() {
        symbols.enter(function);
        let (stem, mut known) = (function.symbol().unwrap_or_default(), HashMap::new());
        let mut pending = function.blocks();
        let mut names = (0..).map(|it| format!("{stem}.nest{it}"));
        unsafe { merge_tasks(function, &mut known) };
        while let Some(block) = pending.pop() {
            let mut earlier = Vec::new();
            for operation in block.operations() {
                earlier.push(operation);
                if is_nest(&operation)
                    && operation.result_count() == 0
                    && operation.descendants().iter().all(may_move)
                {
                    let mut builder = Builder::new(operation.location());
                    let next = operation.next_in_block().expect("a block ends with a terminator");
                    let (mut new, arguments) =
                        extract(&mut builder, function, with_its_test(std::mem::take(&mut earlier)));
                    let name = known.entry(text(borrowed(&new))).or_insert_with(|| {
                        let name = names.find(|it| !symbols.contains(it)).expect("there are numbers enough");
                        new.set_attribute("sym_name", string_attribute(builder.context, &name));
                        symbols.add(new);
                        name
                    });
                    builder.call(name, &arguments, &[]);
                    builder.finish_before(next);
                }
            }
            let holders =
                block.operations().into_iter().filter(|it| !is_nest(it) && it.name_str().starts_with("scf."));
            pending.extend(holders.flat_map(|it| it.blocks()));
        }
    }
}

fn is_nest(operation: &OperationRef) -> bool {
    operation.has_attribute(APPLIED) || operation.name_str() == "affine.for"
}

/// Memory from the stack would not outlive the new function.
fn may_move(operation: &OperationRef) -> bool {
    !operation.name_str().ends_with(".alloca")
}

/// What a function does, whatever it is called and wherever it is from.
fn text(function: OperationRef) -> String {
    for operation in function.descendants() {
        super::remove_scripts(operation);
    }
    let text = function.on_its_own();
    text.split_once('(').map_or(text.clone(), |it| it.1.to_owned())
}

/// Makes the calls of equal tasks and tests go to one of them. None of those calls another.
unsafe fn merge_tasks(function: OperationRef, known: &mut HashMap<String, String>) {
    let (context, stem) = (function.borrow_context(), function.symbol().unwrap_or_default());
    let is_own = |name: &String| [".task", ".test"].iter().any(|it| name.starts_with(&format!("{stem}{it}")));
    let siblings = function.block().map(|it| it.operations()).unwrap_or_default();
    let operations = function.descendants();
    let calls = operations
        .iter()
        .filter_map(|&it| Some((it.attribute("callee").ok()?.as_symbol()?, it)))
        .into_group_map();
    for sibling in
        siblings.into_iter().filter(|it| it.has_attribute("llvm.linkage") && it.has_attribute("passthrough"))
    {
        let Some(name) = sibling.symbol().filter(|it| is_own(it) && calls.contains_key(it)) else { continue };
        let first = known.entry(text(sibling)).or_insert(name.clone());
        if *first != name {
            let callee = FlatSymbolRefAttribute::new(context, first);
            calls[&name].iter().for_each(|call| call.edit().set_attribute("callee", callee.into()));
            drop(unsafe { sibling.detach() });
        }
    }
}

/// The nest that ends the run, and the operations just before it that serve it alone.
fn with_its_test(mut run: Vec<OperationRef>) -> Vec<OperationRef> {
    let nest = run.pop().expect("it ends with one");
    let (mut all, mut inside) = (vec![nest], nest.descendants().into_iter().map(Key).collect::<HashSet<_>>());
    while let Some(earlier) = run.pop().filter(|it| nest.has_attribute(APPLIED) && it.result_count() > 0) {
        let is_own =
            earlier.all_results().iter().flat_map(|it| it.uses()).all(|it| inside.contains(&Key(it.0)));
        if !is_own || earlier.name_str() == "memref.alloc" || !earlier.descendants().iter().all(may_move) {
            break;
        }
        inside.extend(earlier.descendants().into_iter().map(Key));
        all.push(earlier);
    }
    // The new loops' small buffers have to stay where LLVM can see all their uses. The original loops have none of them.
    let old = nest.blocks().last().copied();
    let is_new =
        |user: OperationRef| inside.contains(&Key(user)) && user.ancestors().all(|it| it.block() != old);
    let operands =
        all.iter().flat_map(|it| it.descendants()).flat_map(|it| it.all_operands()).unique_by(|&it| Key(it));
    let buffers = operands
        .filter(|it| it.uses().iter().all(|it| is_new(it.0)))
        .filter_map(|it| it.defining_operation());
    let is_small = |it: &OperationRef| it.name_str() == "memref.alloca" && it.operand_count() == 0;
    buffers.filter(is_small).collect_vec().into_iter().chain(all.into_iter().rev()).collect()
}

/// A function that is in no module yet, and what it has to be given.
fn extract<'c>(
    builder: &mut Builder<'c>,
    owner: OperationRef<'c>,
    operations: Vec<OperationRef<'c>>,
) -> (Operation<'c>, Vec<Value<'c>>) {
    let body = builder.enter(&[]);
    let all = operations.into_iter().flat_map(|it| body.adopt(it).descendants()).collect_vec();
    builder.append(|_, at| func::r#return(&[], at));
    // The original loops are among them, and write all that the new ones do.
    let fallback = all.iter().rfind(|it| it.has_attribute(APPLIED)).and_then(|it| it.blocks().pop());
    let originals = fallback
        .map_or(all.clone(), |it| it.operations().into_iter().flat_map(|it| it.descendants()).collect());
    let written = originals.into_iter().map(crate::graph::written).collect::<Option<Vec<_>>>();
    let written = written.map(|it| it.into_iter().flatten().map(|it| (it, Provenance::of(it))).collect_vec());
    let arguments = capture(body);
    let memrefs =
        arguments.iter().filter(|it| it.ty().is_mem_ref()).map(|&it| (it, Provenance::of(it))).collect_vec();
    let is_apart = written.is_some_and(|it| {
        it.iter()
            .cartesian_product(&memrefs)
            .all(|(own, other)| own.0 == other.0 || own.1.is_apart_from(&other.1))
    });
    let (signature, region) = ([&types_of(&arguments)[..], &[]], builder.leave());
    (builder.helper("nest", signature, region, owner, &["noinline"], is_apart), arguments)
}
