//! Finds the statements that only add a term to their cell, by an operation whose terms may come in any order.

use itertools::Itertools;
use kiln_nest::{Operation, Operator, Relation, Type};

use super::{Body, NodeId, NodeKind};
use crate::{Access, Accumulator, Combination};

/// How a node depends on the accumulator.
#[derive(Clone, Copy, PartialEq)]
enum Role {
    Free,
    Itself,
    /// It is the accumulator, combined with something that does not depend on it.
    Combined(Combination),
    Other,
}

/// The write is the last access.
pub fn find(body: &Body, accesses: &[Access]) -> Option<Accumulator> {
    let (write, reads) = accesses.split_last()?;
    let ty = &body.nodes[body.value.0].ty;
    let is_plain = accesses.iter().all(|it| !it.conditional && it.is_exact());
    // Threads combine their results atomically, which needs one of the processor's own types.
    let fits_atomics = matches!(ty, Type::Integer(8 | 16 | 32 | 64) | Type::Float(_));
    if !(is_plain && fits_atomics && body.is_speculable()) {
        return None;
    }
    let read = reads.iter().position(|it| (it.array, &it.subscripts) == (write.array, &write.subscripts))?;
    let mut roles: Vec<Role> = Vec::new();
    for node in &body.nodes {
        roles.push(match &node.kind {
            NodeKind::Load { access, .. } if *access == read => Role::Itself,
            NodeKind::Apply { operands, .. } if operands.iter().all(|it| roles[it.0] == Role::Free) => {
                Role::Free
            }
            NodeKind::Apply { operation, operands, .. } if operation.operator == Operator::Select => {
                chosen(body, &roles, [operands[0], operands[1], operands[2]])
            }
            NodeKind::Apply { operation, operands, .. } => {
                applied(operation, &operands.iter().map(|it| roles[it.0]).collect_vec())
            }
            &NodeKind::Choice { condition, then, otherwise } => {
                chosen(body, &roles, [condition, then, otherwise])
            }
            _ => Role::Free,
        });
    }
    match roles[body.value.0] {
        Role::Combined(combination) => Some(Accumulator { read, combination }),
        _ => None,
    }
}

fn applied(operation: &Operation, operands: &[Role]) -> Role {
    let combination = match operation.operator {
        // In another order, a sum might overflow on its way.
        Operator::AddI | Operator::SubI if !operation.never_wraps => Combination::Add,
        Operator::AddF | Operator::SubF if operation.fast_math.reassociates() => Combination::AddFloats,
        Operator::And => Combination::And,
        Operator::Or => Combination::Or,
        Operator::Xor => Combination::Xor,
        max @ (Operator::MaxS | Operator::MaxU) => Combination::Max { is_signed: max == Operator::MaxS },
        min @ (Operator::MinS | Operator::MinU) => Combination::Min { is_signed: min == Operator::MinS },
        _ => return Role::Other,
    };
    match *operands {
        [own, Role::Free] => own.then(combination),
        [Role::Free, own] if !matches!(operation.operator, Operator::SubI | Operator::SubF) => {
            own.then(combination)
        }
        _ => Role::Other,
    }
}

fn chosen(body: &Body, roles: &[Role], nodes: [NodeId; 3]) -> Role {
    match nodes.map(|node| roles[node.0]) {
        [Role::Free, then, otherwise] if then == otherwise => then,
        [Role::Free, Role::Itself, own @ Role::Combined(_)]
        | [Role::Free, own @ Role::Combined(_), Role::Itself] => own,
        [_, own, Role::Free] | [_, Role::Free, own] => {
            extreme(body, nodes).map_or(Role::Other, |it| own.then(it))
        }
        _ => Role::Other,
    }
}

/// What a choice between the two sides of an integer comparison comes to.
fn extreme(body: &Body, [condition, then, otherwise]: [NodeId; 3]) -> Option<Combination> {
    let NodeKind::Apply { operation, operands, .. } = &body.nodes[condition.0].kind else { return None };
    let comparison = operation.comparison().filter(|_| operation.operator == Operator::CompareI)?;
    let takes_left =
        [[otherwise, then], [then, otherwise]].iter().position(|sides| sides == &operands[..])? == 1;
    let is_less = match comparison.relation {
        Relation::Less | Relation::LessOrEqual => true,
        Relation::Greater | Relation::GreaterOrEqual => false,
        _ => return None,
    };
    let is_signed = !comparison.is_unsigned;
    Some(if is_less == takes_left { Combination::Min { is_signed } } else { Combination::Max { is_signed } })
}

impl Role {
    fn then(self, combination: Combination) -> Role {
        match self == Role::Itself || self == Role::Combined(combination) {
            true => Role::Combined(combination),
            false => Role::Other,
        }
    }
}
