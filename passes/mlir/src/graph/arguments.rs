//! By default, bufferization says nothing of the strides of a function's arguments, though nearly every caller has the
//! plain ones. A function that only reads its arguments gets a copy of those that have others, if it reads
//! most of their cells.

use itertools::Itertools;
use kiln_dialect::FUSED;
use kiln_graph::BufferId;
use melior::dialect::{memref, scf};

use super::constants::Globals;
use super::read::{Reading, written};
use super::write::counted;
use crate::emit::{Builder, Layout, Predicate};
use crate::ir::ods::affine;
use crate::ir::prelude::*;
use crate::ir::{AffineExpr, AffineMap};
use crate::provenance::Provenance;

/// Tells whether it has changed the function.
pub fn make_contiguous<'c>(function: OperationRef<'c>, globals: &mut Globals<'c>) -> bool {
    let [body] = function.blocks()[..] else { return false };
    let operations = function.descendants();
    let keeps_to_itself = |&it: &OperationRef| {
        written(it).is_some_and(|it| it.is_none_or(|it| Provenance::of(it).is_allocated()))
    };
    // A function without buffers of its own is no model, and may well be meant for any strides.
    if !operations[1..].iter().all(keeps_to_itself)
        || !operations.iter().any(|it| it.name_str() == "memref.alloc")
    {
        return false;
    }
    let is_open = |it: &Value| {
        let is_unknown = it
            .ty()
            .strides_and_offset()
            .is_some_and(|(strides, offset)| offset.is_none() && strides.iter().all(Option::is_none));
        is_unknown
            && it.ty().element().bytes().is_some()
            && !it.ty().has_memory_space()
            && is_only_read(*it, 0)
    };
    let mut arguments = body.arguments().into_iter().filter(is_open).collect_vec();
    if !arguments.is_empty() {
        let Reading { graph, memrefs, .. } = Reading::of(body, function, globals);
        arguments.retain(|own| {
            memrefs.iter().position(|it| it == own).is_some_and(|it| graph.sweeps(BufferId(it)))
        });
    }
    arguments.iter().for_each(|&it| replace(body, it));
    !arguments.is_empty()
}

fn is_only_read(memref: Value, depth: usize) -> bool {
    memref.uses().into_iter().all(|(user, operand)| match user.name_str() {
        "affine.load" | "memref.load" | "memref.dim" => true,
        "memref.copy" => operand == 0,
        "memref.subview" | "memref.expand_shape" => {
            depth < kiln_nest::limits::LOOK_BACK && is_only_read(user.result_at(0), depth + 1)
        }
        _ => false,
    })
}

fn replace<'c>(body: BlockRef<'c>, argument: Value<'c>) {
    let (uses, ty) = (argument.uses(), argument.ty());
    let (plain, mut builder) = (memref_type(&ty.shape(), ty.element()), Builder::new(argument.location()));
    let (layout, zero) = (Layout::of(&mut builder, argument), builder.index(0));
    let (mut tests, mut pitch) =
        (vec![builder.compare(Predicate::Eq, layout.offset, zero)], builder.index(1));
    for &(size, stride) in layout.dimensions.iter().rev() {
        tests.push(builder.compare(Predicate::Eq, stride, pitch));
        pitch = builder.multiply(pitch, size);
    }
    let (is_plain, sizes) = (builder.all(tests), layout.dimensions.iter().map(|it| it.0).collect_vec());
    let branch = |builder: &mut Builder<'c>,
                  types: &[Type<'c>],
                  side: &dyn Fn(&mut Builder<'c>, bool) -> Vec<Value<'c>>| {
        let [then, otherwise] = [true, false].map(|taken| {
            builder.enter(&[]);
            let values = side(builder, taken);
            builder.append(|_, at| scf::r#yield(&values, at));
            builder.leave()
        });
        builder.append(|context, at| {
            with_attributes(
                scf::r#if(is_plain, types, then, otherwise, at),
                [(FUSED, Attribute::unit(context))],
            )
        })
    };
    let own = branch(&mut builder, &[plain.into()], &|builder, is_plain| {
        if is_plain {
            return vec![builder.append(|_, at| memref::cast(argument, plain, at)).result_at(0)];
        }
        let unknown = sizes.iter().zip(ty.shape()).filter(|it| it.1.is_none()).map(|it| *it.0).collect_vec();
        let copy =
            builder.append(|context, at| memref::alloc(context, plain, &unknown, &[], None, at)).result_at(0);
        copy_cells(builder, [argument, copy], &sizes, &[]);
        vec![copy]
    });
    let seen =
        builder.append(|_, at| memref::cast(own.result_at(0), ty.try_into().expect("it is a memref"), at));
    builder.finish_before(body.operations()[0]);
    uses.into_iter().for_each(|(user, operand)| user.edit().set_operand(operand, seen.result_at(0)));

    let mut builder = Builder::new(argument.location());
    branch(&mut builder, &[], &|builder, is_plain| {
        (!is_plain).then(|| builder.append(|_, at| memref::dealloc(own.result_at(0), at)));
        Vec::new()
    });
    builder.finish_before(body.terminator().expect("a function returns"));
}

/// `memref.copy` would call a library.
fn copy_cells<'c>(
    builder: &mut Builder<'c>,
    [source, target]: [Value<'c>; 2],
    sizes: &[Value<'c>],
    indices: &[Value<'c>],
) {
    let Some(&size) = sizes.get(indices.len()) else {
        let value = builder.append(|_, at| memref::load(source, indices, at)).result_at(0);
        builder.append(|_, at| memref::store(value, target, indices, at));
        return;
    };
    let counter = builder.enter(&[size.ty()]).arguments();
    copy_cells(builder, [source, target], sizes, &[indices, &counter].concat());
    builder.append(|context, at| affine::r#yield(context, &[], at));
    let (body, upper) = (builder.leave(), AffineMap { operands: 1, results: vec![AffineExpr::Operand(0)] });
    counted(builder, (upper.to_attribute(builder.context, 0), vec![size]), &[], body);
}
