//! What a statement computes from what, as plain data for the cost function.

use std::collections::HashMap;

use kiln_math::{Atom, Expr};
use kiln_nest::{Action, Cost, Detail, Hazard, Literal, Nest, Operation, Operator, ValueId};
use serde::{Deserialize, Serialize};

use super::{Body, Compound, NodeId, NodeKind};

/// A value that may change from one instance to the next.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Term {
    pub kind: TermKind,
    /// The source's instruction, which other statements may compute too.
    pub source: Option<usize>,
    /// Earlier terms.
    pub operands: Vec<usize>,
    /// How often it is needed in 100 instances, if each condition holds half of the time.
    pub percent: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum TermKind {
    /// The statement's access of this number.
    Read(usize),
    /// A function of the iterators that have their bits set.
    Index(u64),
    /// A condition that picks what is evaluated.
    Choice,
    /// One that picks between values.
    Select,
    /// Or any other operation of one cycle.
    Integer,
    Float,
    Quotient,
    IntegerQuotient,
    /// The C library's `sqrt`, whose `errno` keeps LLVM from vectorizing a loop.
    Root,
    Call,
}

pub fn of(body: &Body, nest: &Nest) -> Vec<Term> {
    let operands = |id: NodeId| match &body.nodes[id.0].kind {
        _ if body.nodes[id.0].is_invariant => Vec::new(),
        NodeKind::Apply { operation, operands, .. } => operation.own(operands).to_vec(),
        &NodeKind::Choice { condition, otherwise, .. } if body.is_rare(id) => vec![condition, otherwise],
        kind => kind.operands(),
    };
    let mut percents = vec![0; body.nodes.len()];
    for (passed, root) in body.roots().enumerate() {
        percents[root.0] = percents[root.0].max(100 >> passed.min(body.guards.len()).min(3));
    }
    for id in (0..body.nodes.len()).rev().map(NodeId) {
        let is_choice = matches!(body.nodes[id.0].kind, NodeKind::Choice { .. }) && !body.is_rare(id);
        for (place, operand) in operands(id).into_iter().enumerate() {
            let own: u32 =
                if is_choice && place > 0 { u32::div_ceil(percents[id.0], 2) } else { percents[id.0] };
            percents[operand.0] = (percents[operand.0] + own).min(100);
        }
    }

    let (mut terms, mut numbers) = (Vec::new(), Vec::<Option<usize>>::new());
    for (id, node) in body.nodes.iter().enumerate() {
        let (kind, source) = match &node.kind {
            _ if node.is_invariant || percents[id] == 0 => (None, None),
            NodeKind::Outside(_) => (None, None),
            NodeKind::Load { access, .. } => (Some(TermKind::Read(*access)), None),
            NodeKind::Index(expr) => (Some(TermKind::Index(iterators(expr))), None),
            NodeKind::Holds(it) => {
                (Some(TermKind::Index(it.constraints().fold(0, |all, it| all | iterators(&it.expr)))), None)
            }
            NodeKind::Choice { .. } if body.is_rare(NodeId(id)) => (Some(TermKind::Select), None),
            NodeKind::Choice { .. } => (Some(TermKind::Choice), None),
            NodeKind::Compound { compound, inputs } => {
                let given =
                    compound.inputs.iter().zip(inputs).filter_map(|(&it, node)| Some((it, numbers[node.0]?)));
                add_compound(&mut terms, compound, nest, given.collect());
                (None, None)
            }
            NodeKind::Apply { operation, instruction, operands, .. } => {
                let kind =
                    operands.last().map(|last| kind(operation, literal(&body.nodes[last.0].kind, nest)));
                (kind, instruction.map(|it| it.0))
            }
        };
        numbers.push(kind.map(|_| terms.len()));
        let operands = operands(NodeId(id)).iter().filter_map(|it| numbers[it.0]).collect();
        terms.extend(kind.map(|kind| Term { kind, source, operands, percent: percents[id] }));
    }
    terms
}

/// `numbers` has the term of each value so far.
fn add_compound(
    terms: &mut Vec<Term>,
    compound: &Compound,
    nest: &Nest,
    mut numbers: HashMap<ValueId, usize>,
) {
    for (instruction, percent) in compound.frequencies(nest) {
        let action = &nest[instruction].action;
        let kind = match action {
            Action::Apply { operation, operands, .. } => match operands.last() {
                Some(&last) if !operation.is_rare() => kind(operation, nest.literal(last)),
                _ => continue,
            },
            Action::Load { .. } => TermKind::Read(compound.accesses[&instruction]),
            Action::Index { .. } => continue,
            _ => TermKind::Integer,
        };
        let operands = action.mentioned().iter().filter_map(|it| numbers.get(it).copied()).collect();
        numbers
            .extend([action.arguments(), action.results()].concat().into_iter().map(|it| (it, terms.len())));
        terms.push(Term { kind, source: Some(instruction.0), operands, percent });
    }
}

fn literal(kind: &NodeKind, nest: &Nest) -> Option<Literal> {
    match kind {
        NodeKind::Outside(value) => nest.literal(*value),
        NodeKind::Apply { operation: Operation { detail: Detail::Literal(literal), .. }, .. } => {
            Some(*literal)
        }
        _ => None,
    }
}

/// `last` is its last operand, if that is a constant.
fn kind(operation: &Operation, last: Option<Literal>) -> TermKind {
    use Operator::{MaxNumber, Maximum, MinNumber, Minimum};
    // LLVM multiplies in place of dividing by such a number.
    let has_inverse = |it: Literal| !matches!(it, Literal::Float { value, .. } if value.to_bits() << 12 != 0);
    match (operation.cost, operation.hazard) {
        _ if operation.is_square_root() => TermKind::Root,
        _ if operation.operator == Operator::Select => TermKind::Select,
        _ if matches!(operation.operator, MaxNumber | MinNumber | Maximum | Minimum) => TermKind::Float,
        (Cost::Call, _) => TermKind::Call,
        (Cost::Slow, _) if last.is_some_and(has_inverse) => TermKind::Float,
        (Cost::Slow, Hazard::Division) => TermKind::IntegerQuotient,
        (Cost::Slow, _) => TermKind::Quotient,
        (Cost::Simple, Hazard::Arithmetic) => TermKind::Float,
        (Cost::Simple, _) => TermKind::Integer,
    }
}

pub(crate) fn iterators(expr: &Expr) -> u64 {
    let is_used = |&bit: &usize| expr.mentions(&|atom| *atom == Atom::Iterator(bit));
    (0..kiln_nest::limits::DEPTH.min(63)).filter(is_used).fold(0, |all, bit| all | 1 << bit)
}
