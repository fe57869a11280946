//! What a statement costs.

use std::collections::{HashMap, HashSet};

use kiln_nest::{Action, Cost, Hazard, InstructionId, Nest, Operation, Operator, Type, ValueId};

use super::{Body, Compound, Node, NodeId, NodeKind};
use crate::Work;

/// Lanes gain by hiding a loop's chain of float operations. One this long repays their masks, as does a slow operation.
const CHAIN_FOR_MASKS: usize = 3;

/// The nodes that each instance needs. Notes of `errno` are rare, and what is invariant counts as one value.
fn source_nodes(body: &Body) -> impl Iterator<Item = (usize, &Node)> {
    let is_needed = body.needed(|id: NodeId, node| match &node.kind {
        _ if node.is_invariant => Vec::new(),
        &NodeKind::Choice { condition, otherwise, .. } if body.is_rare(id) => vec![condition, otherwise],
        NodeKind::Apply { operation, operands, .. } => operation.own(operands).to_vec(),
        kind => kind.operands(),
    });
    body.nodes.iter().enumerate().filter(move |it| is_needed[it.0])
}

pub fn of(body: &Body, nest: &Nest) -> Work {
    let mut work = Work { widest_bytes: 1, vectorizable: body.is_harmless(), ..Work::default() };
    let values =
        body.needed(
            |_, node| if let NodeKind::Load { .. } = node.kind { Vec::new() } else { node.kind.operands() },
        );
    for (number, node) in source_nodes(body) {
        // Subscripts are taken lane by lane, so their width does not halve the lanes.
        let is_subscript = !values[number] && matches!(node.ty, Type::Index | Type::Integer(64));
        let bytes = node.ty.bytes().filter(|_| !is_subscript);
        work.widest_bytes = work.widest_bytes.max(bytes.unwrap_or(1));
        work.vectorizable &= node.ty.is_scalar();
        match &node.kind {
            NodeKind::Apply { operands, .. } if operands.is_empty() || node.is_invariant => {}
            NodeKind::Apply { operation, .. } => work.add(operation, 1),
            NodeKind::Choice { .. } => work.simple_operations += 1,
            NodeKind::Load { access, unmodelled_subscripts } => {
                let is_plain = unmodelled_subscripts.is_empty() && *access < u64::BITS as usize;
                if is_plain && body.preparation(*access).is_some() {
                    work.prepared_reads |= 1 << access;
                }
            }
            NodeKind::Compound { compound, .. } => work.add_compound(compound, nest),
            NodeKind::Outside(_) | NodeKind::Index(_) | NodeKind::Holds(_) => {}
        }
    }
    work
}

/// The most float operations in a round that wait for one another, and for the round before.
fn chain(nest: &Nest, loop_: InstructionId) -> usize {
    let mut depths: HashMap<ValueId, usize> =
        nest[loop_].action.arguments().into_iter().map(|it| (it, 0)).collect();
    for action in nest.walk(&[loop_]).into_iter().map(|it| &nest[it].action) {
        let own = match action {
            Action::Apply { operation, .. }
                if matches!(operation.hazard, Hazard::Arithmetic | Hazard::Function) =>
            {
                if operation.cost > Cost::Simple { CHAIN_FOR_MASKS } else { 1 }
            }
            // Loads run well ahead of the chain.
            Action::Load { .. } => continue,
            _ => 0,
        };
        // The results of a branch or a loop come before its body here.
        let before = action.mentioned().iter().filter_map(|it| depths.get(it).copied()).max();
        let before = before.or((!action.blocks().is_empty()).then_some(0));
        depths.extend(action.results().into_iter().filter_map(|it| Some((it, before? + own))));
    }
    depths.into_values().max().unwrap_or(0)
}

/// The values that change with the innermost loop around an instruction.
fn varies_around(nest: &Nest, inner: InstructionId) -> HashSet<ValueId> {
    let loops = (0..nest.instructions.len())
        .map(InstructionId)
        .filter(|&it| it != inner && nest[it].action.is_loop());
    let around = loops.map(|it| (it, nest.walk(&[it]))).filter(|it| it.1.contains(&inner));
    let Some((loop_, _)) = around.min_by_key(|it| it.1.len()) else { return HashSet::new() };
    let mut varying = nest[loop_].action.arguments().into_iter().collect();
    kiln_nest::complete_varying(&mut varying, nest, loop_, |_| false);
    varying
}

impl Work {
    fn add(&mut self, operation: &Operation, times: usize) {
        self.vectorizable &= operation.has_lanes;
        self.calls += times * usize::from(operation.cost == Cost::Call);
        *if operation.cost > Cost::Simple {
            &mut self.slow_operations
        } else {
            &mut self.simple_operations
        } += times;
    }

    fn add_compound(&mut self, compound: &Compound, nest: &Nest) {
        (self.is_compound, self.prepared_reads) = (true, 0);
        for (instruction, percent) in compound.frequencies(nest) {
            let (action, times) = (&nest[instruction].action, percent.div_ceil(100) as usize);
            match action {
                Action::Apply { operation, .. } if operation.operator == Operator::Constant => {}
                Action::Apply { operation, operands, .. } => {
                    // The lanes of a vector would all give one time for their failures.
                    self.vectorizable &= operation.call().is_none_or(|it| operands.len() <= it.arity + 1);
                    self.add(operation, times);
                }
                Action::Load { .. } | Action::Store { .. } => self.simple_operations += times - 1,
                Action::While(it) if chain(nest, instruction) < CHAIN_FOR_MASKS => {
                    self.is_search |= varies_around(nest, compound.instruction).contains(&it.body.yields[0]);
                }
                _ => {}
            }
            for ty in action.results().into_iter().map(|it| &nest[it].ty) {
                self.vectorizable &= ty.is_scalar();
                let is_data = *ty != Type::Index && matches!(action, Action::Load { .. })
                    || matches!(ty, Type::Float(_));
                self.widest_bytes = self.widest_bytes.max(ty.bytes().filter(|_| is_data).unwrap_or(4));
            }
        }
    }
}
