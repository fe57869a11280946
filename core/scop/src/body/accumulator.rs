//! Finds the statements that only add a term to their cell, by an operation whose terms may come in any order.

use itertools::Itertools;
use kiln_nest::{Cost, Hazard, Operation, Operator, Relation, Type};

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
    accumulating(body, read)
}

/// The same where data chooses the cell.
pub fn find_histogram(body: &Body, accesses: &[Access]) -> Option<Accumulator> {
    let (write, reads) = accesses.split_last().filter(|_| body.compound().is_none())?;
    let read = reads.iter().positions(|it| it.array == write.array).exactly_one().ok()?;
    let reads_own_cell = body.nodes.iter().any(|node| {
        matches!(&node.kind, NodeKind::Load { access, unmodelled_subscripts }
            if *access == read && are_equal(body, unmodelled_subscripts, &body.unmodelled_subscripts, 6))
    });
    let fits = write.is_indirect()
        && reads_own_cell
        && reads[read].subscripts == write.subscripts
        && matches!(body.nodes[body.value.0].ty, Type::Integer(8 | 16 | 32 | 64));
    accumulating(body, read).filter(|_| fits)
}

/// A subscript is converted anew for each access.
fn are_equal(body: &Body, left: &[NodeId], right: &[NodeId], steps: usize) -> bool {
    let is_equal = |(left, right): (&NodeId, &NodeId)| {
        let [one, other] = [left, right].map(|it| &body.nodes[it.0]);
        let is_alike = match (&one.kind, &other.kind) {
            (NodeKind::Index(one), NodeKind::Index(other)) => one == other,
            (NodeKind::Outside(one), NodeKind::Outside(other)) => one == other,
            _ => {
                one.operation().is_some_and(|it| it.cost == Cost::Simple && it.hazard == Hazard::None)
                    && one.operation() == other.operation()
            }
        };
        left == right
            || steps > 0
                && is_alike
                && one.ty == other.ty
                && are_equal(body, &one.kind.operands(), &other.kind.operands(), steps - 1)
    };
    left.len() == right.len() && left.iter().zip(right).all(is_equal)
}

fn accumulating(body: &Body, read: usize) -> Option<Accumulator> {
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
            kind if kind.operands().iter().all(|it| roles[it.0] == Role::Free) => Role::Free,
            _ => Role::Other,
        });
    }
    let is_free = body.guards.iter().all(|it| roles[it.0.0] == Role::Free)
        && body.nodes.iter().zip(&roles).all(|(node, &role)| !node.sets_errno || role == Role::Free);
    match roles[body.value.0] {
        Role::Combined(combination) if is_free => Some(Accumulator { read, combination }),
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
