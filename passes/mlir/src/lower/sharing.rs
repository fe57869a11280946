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
    let fused = functions(module).into_iter().filter(|it| it.has_attribute(FUSED)).collect_vec();
    for &owner in
        fused.iter().filter_map(|it| it.parent_operation()).unique_by(|&it| Key(it)).collect_vec().iter()
    {
        unsafe { merge_tasks(owner) };
    }
    for function in fused {
        symbols.enter(function);
        let (stem, mut known) = (function.symbol().unwrap_or_default(), HashMap::new());
        let mut pending = function.blocks();
        let mut names = (0..).map(|it| format!("{stem}.nest{it}"));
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

/// Makes the calls of equal tasks and tests of a fused function go to one of them.
unsafe fn merge_tasks(module: OperationRef) {
    let (context, mut known) = (module.borrow_context(), HashMap::new());
    let siblings = module.blocks().into_iter().flat_map(|it| it.operations()).collect_vec();
    let fused: HashSet<String> =
        siblings.iter().filter(|it| it.has_attribute(FUSED)).filter_map(|it| it.symbol()).collect();
    let is_own = |name: &String| owner_of(name).is_some_and(|it| fused.contains(it));
    let functions = siblings.iter().filter(|it| it.name_str() == "func.func");
    let calls =
        functions.flat_map(|it| it.descendants()).filter_map(|it| Some((callee(it)?, it))).into_group_map();
    for sibling in
        siblings.into_iter().filter(|it| it.has_attribute("llvm.linkage") && it.has_attribute("passthrough"))
    {
        let Some(name) = sibling.symbol().filter(|it| is_own(it) && calls.contains_key(it)) else { continue };
        let first: &mut String = known.entry(text(sibling)).or_insert(name.clone());
        if *first != name {
            let callee = FlatSymbolRefAttribute::new(context, first);
            calls[&name].iter().for_each(|call| call.edit().set_attribute("callee", callee.into()));
            drop(unsafe { sibling.detach() });
        }
    }
}

fn callee(operation: OperationRef) -> Option<String> {
    operation.attribute("callee").ok()?.as_symbol()
}

/// The function that a task or a test has been made for.
fn owner_of(helper: &str) -> Option<&str> {
    let stem = helper.trim_end_matches(|it: char| it.is_ascii_digit());
    stem.strip_suffix(".task").or(stem.strip_suffix(".test"))
}

/// Whether it may be part of the test in front of a region, which touches none of the program's memory.
fn only_tests(operation: &OperationRef) -> bool {
    let is_own = |it: Value| it.defining_operation().is_some_and(|it| it.name_str() == "memref.alloca");
    match (crate::graph::written(*operation), callee(*operation)) {
        (Some(written), _) => written.is_none_or(is_own),
        (_, name) => {
            name.is_some_and(|it| it.starts_with("omp_") || it == "malloc" || owner_of(&it).is_some())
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
        if !is_own
            || earlier.name_str() == "memref.alloc"
            || !earlier.descendants().iter().all(|it| may_move(it) && only_tests(it))
        {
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
    let written = originals.iter().map(|&it| crate::graph::written(it)).collect::<Option<Vec<_>>>();
    let written = written.map(|it| it.into_iter().flatten().map(|it| (it, Provenance::of(it))).collect_vec());
    // A global that it names itself may be what an argument points to.
    let globals = all.iter().filter(|it| it.name_str() == "memref.get_global").map(|it| it.result_at(0));
    let used = globals.chain(originals.iter().flat_map(|it| it.all_operands())).collect_vec();
    let with_origin = |it: Value<'c>| it.ty().is_mem_ref().then(|| (it, Provenance::of(it)));
    let mut memrefs = used.into_iter().unique_by(|&it| Key(it)).filter_map(with_origin).collect_vec();
    let arguments = capture(body);
    memrefs.extend(arguments.iter().copied().filter_map(with_origin));
    let is_apart = written.is_some_and(|it| {
        it.iter()
            .cartesian_product(&memrefs)
            .all(|(own, other)| own.0 == other.0 || own.1.is_apart_from(&other.1))
    });
    let (signature, region) = ([&types_of(&arguments)[..], &[]], builder.leave());
    (
        builder.helper("nest", signature, region, owner, &["noinline"], &vec![is_apart; arguments.len()]),
        arguments,
    )
}
