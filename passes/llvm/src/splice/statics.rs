//! Keeps apart the blocks that static pointers own. LLVM knows that they are, until one such pointer meets another copy of
//! itself in a phi, as the reads of a guard easily make it. Every loop in the file would then lose by a region.

use std::collections::HashMap;
use std::iter::successors;

use inkwell::values::BasicMetadataValueEnum as Metadata;
use itertools::Itertools;

use crate::ir::*;

/// In one function. Each has a list of all others.
const MOST_OWNERS: usize = 128;

pub fn keep_blocks_apart(module: &Module) {
    let owners =
        module.get_globals().map(Value::of).filter_map(|it| Some((it, allocations(it)?))).collect_vec();
    let shares: HashMap<Value, usize> = owners.iter().flat_map(|it| it.1.iter().copied()).counts();
    let context = module.get_context();
    let node = |parts: &[Metadata<'static>]| context.metadata_node(parts);
    let domain = node(&[context.metadata_string("kiln.statics").into()]);
    let mut functions: HashMap<Function, Vec<(Metadata, Value)>> = HashMap::new();
    let sole = owners.iter().filter(|it| it.1.iter().all(|call| shares[call] == 1));
    for (number, &(owner, _)) in sole.enumerate() {
        let scope = node(&[context.metadata_string(&format!("kiln.static{number}")).into(), domain.into()]);
        let reads = owner.users().into_iter().filter(|it| it.opcode() == Some(Opcode::Load));
        for access in reads.flat_map(accesses) {
            let function = access.block().expect("it is an instruction").function();
            functions.entry(function).or_default().push((scope.into(), access));
        }
    }
    let add = |access: Value, key: &str, scopes: Vec<Metadata<'static>>| {
        let (access, kind) = (access.instruction().expect("it is an instruction"), context.get_kind_id(key));
        let own = access.get_metadata(kind).and_then(|it| it.get_node_values()).unwrap_or_default();
        access.set_metadata(node(&[own, scopes].concat()), kind).expect("it is a node");
    };
    for accesses in functions.into_values() {
        let scopes = accesses.iter().map(|it| it.0).dedup().take(MOST_OWNERS).collect_vec();
        for (scope, access) in accesses.into_iter().filter(|_| scopes.len() > 1) {
            add(access, "alias.scope", vec![scope]);
            add(access, "noalias", scopes.iter().copied().filter(|&it| it != scope).collect());
        }
    }
}

/// The calls whose new blocks a static pointer points into, if it never points anywhere else.
fn allocations(global: Value) -> Option<Vec<Value>> {
    if !global.is_internal() || !global.global_type()?.is_pointer() || global.has_known_contents() {
        return None;
    }
    let mut calls = Vec::new();
    for user in global.users() {
        match user.opcode()? {
            Opcode::Load if user.ty().is_pointer() => {}
            Opcode::Store if user.operand(0).ty().is_pointer() => {
                let start = successors(Some(user.operand(0)), |it| it.indexed_type().map(|_| it.operand(0)))
                    .last()?;
                if start.allocates() {
                    calls.push(start);
                } else if !start.into_pointer_value().is_null() || start != user.operand(0) {
                    return None;
                }
            }
            _ => return None,
        }
    }
    Some(calls.into_iter().unique().collect())
}

/// The loads and stores at a pointer, and at those computed from it.
fn accesses(pointer: Value) -> Vec<Value> {
    let own = |user: Value| match user.opcode() {
        Some(Opcode::GetElementPtr) if user.operand(0) == pointer => accesses(user),
        Some(Opcode::Load) => vec![user],
        Some(Opcode::Store) if user.operand(1) == pointer => vec![user],
        _ => Vec::new(),
    };
    pointer.users().into_iter().unique().flat_map(own).collect()
}
