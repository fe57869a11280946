//! What one instance of a statement computes, with the operations of the source.

use std::collections::{BTreeSet, HashMap};

use itertools::Itertools;
use kiln_loops::{Instance, Lanes, Register};
use kiln_model::{Access, ArrayId, Condition, Expr, Origin};

use super::Writer;
use super::builder::widen;
use crate::ir::Value;
use crate::lift::{Body, NodeId, NodeKind};

const NO_LANES: Lanes = Lanes { variable: usize::MAX, count: 1 };

/// Whether the statement always writes, and is harmless to evaluate on any values.
pub fn is_speculable(body: &Body) -> bool {
    let is_harmless = |kind: &NodeKind| match kind {
        NodeKind::Apply { operation, .. } => operation.is_speculatable(),
        _ => true,
    };
    body.guards.is_empty() && body.nodes.iter().all(|node| is_harmless(&node.kind))
}

/// Where the reads of a body get their values.
#[derive(Clone, Copy)]
enum Reads<'a> {
    Registers(&'a [Register]),
    Memory(&'a [Access]),
    Cells,
}

#[derive(Clone)]
struct Evaluation<'a> {
    body: &'a Body,
    iterators: &'a [Expr],
    lanes: Lanes,
    reads: Reads<'a>,
    values: HashMap<NodeId, Value>,
}

impl<'a> Evaluation<'a> {
    fn new(body: &'a Body, iterators: &'a [Expr], lanes: Lanes, reads: Reads<'a>) -> Evaluation<'a> {
        Evaluation { body, iterators, lanes, reads, values: HashMap::new() }
    }

    /// The nodes without a value that `root` needs whichever way its choices go, operands first.
    fn needs(&self, root: NodeId, common: &mut HashMap<usize, Vec<NodeId>>) -> BTreeSet<usize> {
        let (mut needed, mut pending) = (BTreeSet::new(), vec![root]);
        while let Some(node) = pending.pop() {
            if self.values.contains_key(&node) || !needed.insert(node.0) {
                continue;
            }
            match &self.body.nodes[node.0].kind {
                NodeKind::Load { unmodelled_subscripts: operands, .. } | NodeKind::Apply { operands, .. } => {
                    pending.extend(operands);
                }
                &NodeKind::Choice { condition, then, otherwise } if self.is_eager() => {
                    pending.extend([condition, then, otherwise]);
                }
                &NodeKind::Choice { condition, then, otherwise } => {
                    if !common.contains_key(&node.0) {
                        let both = &self.needs(then, common) & &self.needs(otherwise, common);
                        common.insert(node.0, both.into_iter().map(NodeId).collect());
                    }
                    pending.extend([condition].iter().chain(&common[&node.0]));
                }
                NodeKind::Outside(_) | NodeKind::Index(_) | NodeKind::Holds(_) => {}
            }
        }
        needed
    }

    /// Whether both sides of a choice are computed.
    fn is_eager(&self) -> bool {
        matches!(self.reads, Reads::Registers(_))
    }
}

impl<'a> Writer<'a> {
    pub(super) fn compute(
        &mut self,
        instance: &Instance,
        lanes: Lanes,
        registers: &[Register],
        mask: &Condition,
    ) {
        let accesses = &self.program.scop[instance.statement].accesses;
        let written = registers[accesses.iter().position(Access::is_write).expect("a statement writes")];
        let value = match self.body(instance) {
            Some(body) => {
                let mut evaluation =
                    Evaluation::new(body, &instance.iterators, lanes, Reads::Registers(registers));
                self.evaluate(&mut evaluation, body.value)
            }
            None => self.scope.registers[&registers[0]],
        };
        let mut value = self.builder.spread(value, lanes.count);
        if let Some(mask) = self.mask(mask, lanes) {
            value = self.builder.select(mask, value, self.scope.registers[&written]);
        }
        self.scope.registers.insert(written, value);
    }

    pub(super) fn run(&mut self, instance: &Instance, accesses: &[Access]) {
        let write = accesses.iter().find(|access| access.is_write()).expect("a statement writes");
        let Some(body) = self.body(instance) else {
            let (from, to) = (self.locate(&accesses[0], &[]), self.locate(write, &[]));
            let value = self.read(&from);
            return self.write(value, &to);
        };
        let evaluation = Evaluation::new(body, &instance.iterators, NO_LANES, Reads::Memory(accesses));
        self.guarded(evaluation, &body.guards, write);
    }

    pub(super) fn result(&mut self, body: &Body) -> Value {
        self.evaluate(&mut Evaluation::new(body, &[], NO_LANES, Reads::Cells), body.value)
    }

    /// `None` for a copy.
    fn body(&self, instance: &Instance) -> Option<&'a Body> {
        match self.program.scop[instance.statement].origin {
            Origin::Source(number) => Some(&self.lifted.bodies[number]),
            Origin::Copy => None,
        }
    }

    fn guarded(&mut self, mut evaluation: Evaluation, guards: &[(NodeId, bool)], write: &Access) {
        let body = evaluation.body;
        let Some((&(guard, expected), inner)) = guards.split_first() else {
            let value = self.evaluate(&mut evaluation, body.value);
            let unmodelled =
                body.unmodelled_subscripts.iter().map(|&node| self.evaluate(&mut evaluation, node));
            let unmodelled = unmodelled.collect_vec();
            let address = self.locate(write, &unmodelled);
            return self.write(value, &address);
        };
        let condition = self.evaluate(&mut evaluation, guard);
        self.branch(condition, &[], |writer, taken| {
            if taken == expected {
                writer.guarded(evaluation.clone(), inner, write);
            }
            Vec::new()
        });
    }

    fn locate(&mut self, access: &Access, unmodelled: &[Value]) -> Vec<Value> {
        let mut unmodelled = unmodelled.iter().copied();
        let subscripts = access.subscripts.iter().map(|subscript| match subscript {
            Some(expr) => self.expr(expr),
            None => unmodelled.next().expect("each subscript that is not modelled has a node"),
        });
        let subscripts = subscripts.collect();
        self.address(access.array, subscripts)
    }

    fn evaluate(&mut self, evaluation: &mut Evaluation, root: NodeId) -> Value {
        for node in evaluation.needs(root, &mut HashMap::new()) {
            let value = self.node(evaluation, NodeId(node));
            evaluation.values.insert(NodeId(node), value);
        }
        evaluation.values[&root]
    }

    fn node(&mut self, evaluation: &Evaluation, id: NodeId) -> Value {
        let Evaluation { body, iterators, lanes, reads, ref values } = *evaluation;
        let known = |nodes: &[NodeId]| nodes.iter().map(|node| values[node]).collect_vec();
        match &body.nodes[id.0].kind {
            NodeKind::Outside(value) => *value,
            NodeKind::Index(expr) => self.in_lanes(&expr.compose(iterators), lanes),
            NodeKind::Holds(condition) => {
                self.truth_in_lanes(&condition.map(|it| it.compose(iterators)), lanes)
            }
            NodeKind::Load { access, unmodelled_subscripts } => match reads {
                Reads::Registers(registers) => self.scope.registers[&registers[*access]],
                Reads::Memory(accesses) => {
                    let address = self.locate(&accesses[*access], &known(unmodelled_subscripts));
                    self.read(&address)
                }
                Reads::Cells => self.read(&[self.scope.memrefs[&ArrayId(*access)]]),
            },
            NodeKind::Apply { operation, result, operands } => {
                let (operands, count) = self.align(known(operands), lanes);
                let types = operation.results().into_iter().map(|it| widen(it.ty(), count)).collect_vec();
                self.builder.like(*operation, &operands, &types).result(*result)
            }
            &NodeKind::Choice { condition, then, otherwise } if evaluation.is_eager() => {
                let (operands, _) = self.align(known(&[condition, then, otherwise]), lanes);
                self.builder.select(operands[0], operands[1], operands[2])
            }
            &NodeKind::Choice { condition, then, otherwise } => {
                let side = |writer: &mut Self, taken: bool| {
                    vec![writer.evaluate(&mut evaluation.clone(), if taken { then } else { otherwise })]
                };
                self.branch(values[&condition], &[body.nodes[id.0].ty], side)[0]
            }
        }
    }

    /// The operands with one number of lanes, which is 1 if none of them varies.
    fn align(&mut self, operands: Vec<Value>, lanes: Lanes) -> (Vec<Value>, i64) {
        let count = if operands.iter().any(|operand| operand.ty().is_vector()) { lanes.count } else { 1 };
        (operands.into_iter().map(|operand| self.builder.spread(operand, count)).collect(), count)
    }
}
