//! What one instance of a statement computes, with the operations of the source.

use std::collections::{BTreeSet, HashMap};

use itertools::Itertools;
use kiln_codegen::{Cell, Instance, Lanes, Register};
use kiln_math::{Condition, Expr};
use kiln_nest::{Detail, Hazard, InstructionId, Operation, Operator, ValueId};
use kiln_scop::{Access, ArrayId, Body, Node, NodeId, NodeKind, Origin, StatementId};

use super::Writer;
use super::builder::Model;
use super::idle::Mask;
use crate::ir::prelude::*;

/// Where the reads of a body get their values.
#[derive(Clone, Copy)]
enum Reads<'a, 'c> {
    /// But for the indirect ones.
    Registers(&'a [Register], &'a [Access]),
    Memory(&'a [Access]),
    Cells,
    /// There is just one read.
    Given(Value<'c>),
}

#[derive(Clone)]
struct Evaluation<'a, 'c> {
    body: &'a Body,
    iterators: &'a [Expr],
    lanes: Lanes,
    reads: Reads<'a, 'c>,
    /// The lanes in which the source would get here.
    mask: Mask<'c>,
    /// Whether both sides of every choice may be evaluated, in all lanes.
    is_eager: bool,
    /// Whether its branches may hold a division, a function or a conversion, which LLVM must then not take out.
    is_wary: bool,
    /// Whether it has two quotients that would fill half a register.
    has_narrow_quotients: bool,
    /// The nodes whose values a packed copy holds, each with the access that reads them.
    prepared: HashMap<NodeId, usize>,
    values: HashMap<NodeId, Value<'c>>,
}

impl<'a, 'c> Evaluation<'a, 'c> {
    fn new(body: &'a Body, iterators: &'a [Expr], lanes: Lanes, reads: Reads<'a, 'c>) -> Evaluation<'a, 'c> {
        let is_harmless =
            |node: &Node| node.level.is_some() || node.operation().is_none_or(|it| it.hazard == Hazard::None);
        Evaluation {
            body,
            iterators,
            lanes,
            reads,
            mask: Mask::default(),
            is_eager: matches!(reads, Reads::Registers(..)) && body.nodes.iter().all(is_harmless),
            is_wary: body.operations().any(Operation::is_worth_a_condition),
            has_narrow_quotients: body.nodes.iter().filter(|it| is_narrow_quotient(it)).count() > 1,
            prepared: HashMap::new(),
            values: HashMap::new(),
        }
    }

    fn of(body: &'a Body, instance: &'a Instance, lanes: Lanes, reads: Reads<'a, 'c>) -> Evaluation<'a, 'c> {
        let node = |&access: &usize| (body.preparation(access).expect("the model says so"), access);
        let prepared = instance.prepared.iter().map(node).collect();
        Evaluation { prepared, ..Evaluation::new(body, &instance.iterators, lanes, reads) }
    }

    /// The nodes without a value that `root` needs whichever way its choices go, operands first.
    fn needs(&self, root: NodeId, common: &mut HashMap<usize, Vec<NodeId>>) -> BTreeSet<usize> {
        let (mut needed, mut pending) = (BTreeSet::new(), vec![root]);
        while let Some(node) = pending.pop() {
            if self.values.contains_key(&node) || !needed.insert(node.0) || self.prepared.contains_key(&node)
            {
                continue;
            }
            match &self.body.nodes[node.0].kind {
                // It makes its own use of the others.
                NodeKind::Apply { operation, operands, .. }
                    if operation.is_square_root() && self.roots_at_once() =>
                {
                    pending.extend(&operands[..2]);
                }
                &NodeKind::Choice { condition, then, otherwise } if !self.is_eager => {
                    if !common.contains_key(&node.0) {
                        let both = &self.needs(then, common) & &self.needs(otherwise, common);
                        common.insert(node.0, both.into_iter().map(NodeId).collect());
                    }
                    pending.extend([condition].iter().chain(&common[&node.0]));
                }
                kind => pending.extend(kind.operands()),
            }
        }
        needed
    }

    /// The nodes to evaluate once this many guards have passed, as the source does, although only a later guard or one
    /// side of a choice has a use for them. A call must not move there, and lanes would need another mask for it.
    fn due(&self, level: usize) -> Vec<NodeId> {
        let body = self.body;
        let is_used =
            body.needed(
                |id, node| if self.prepared.contains_key(&id) { Vec::new() } else { node.kind.operands() },
            );
        let is_due = |(node, is_used): (&Node, bool)| {
            let is_work = matches!(node.kind, NodeKind::Apply { .. } | NodeKind::Choice { .. });
            is_used && is_work && node.level == Some(level) && (node.sets_errno || self.masks())
        };
        body.nodes.iter().zip(is_used).positions(is_due).map(NodeId).collect()
    }

    /// Whether a condition narrows the mask, where it would otherwise be a branch.
    fn masks(&self) -> bool {
        self.lanes.count > 1
    }

    fn roots_at_once(&self) -> bool {
        self.masks() || matches!(self.reads, Reads::Registers(..))
    }
}

impl<'a, 'c> Writer<'a, 'c> {
    pub(super) fn compute(
        &mut self,
        instance: &Instance,
        lanes: Lanes,
        registers: &[Register],
        accesses: &[Access],
        mask: &Condition,
        merges: bool,
    ) {
        let written = registers[accesses.iter().position(Access::is_write).expect("a statement writes")];
        let mask = self.lanes_where(mask, lanes);
        let value = match self.body(instance.statement) {
            Some(body) => {
                let reads = Reads::Registers(registers, accesses);
                let mut evaluation =
                    Evaluation { mask: mask.clone(), ..Evaluation::of(body, instance, lanes, reads) };
                self.catch_up(&mut evaluation, 0);
                self.evaluate(&mut evaluation, body.value)
            }
            None => self.prepare(self.scope.registers[&registers[0]], instance, lanes, &mask),
        };
        let value = self.unpaired(value, lanes);
        let mut value = self.builder.spread(value, lanes.count);
        if let Some(mask) = merges.then(|| mask.value(&mut self.builder)).flatten() {
            value = self.builder.select(mask, value, self.scope.registers[&written]);
        }
        self.scope.registers.insert(written, value);
    }

    /// LLVM would put the floats of two copies into half a register, and compute with whatever the other half holds.
    fn unpaired(&mut self, value: Value<'c>, lanes: Lanes) -> Value<'c> {
        let is_narrow = value.ty().is_float() && value.ty().bits() < Some(64);
        if is_narrow && lanes.count == 1 && self.scope.has_copies {
            self.fence_in_place(value)
        } else {
            value
        }
    }

    pub(super) fn run(&mut self, instance: &Instance, lanes: Lanes, accesses: &[Access], mask: &Condition) {
        let write = accesses.iter().find(|access| access.is_write()).expect("a statement writes");
        let mask = self.lanes_where(mask, lanes);
        let Some(body) = self.body(instance.statement) else {
            let value = self.fetch(&accesses[0], &[], lanes, &mask);
            let value = self.prepare(value, instance, lanes, &mask);
            return self.put(value, write, &[], lanes, &mask);
        };
        let evaluation =
            Evaluation { mask, ..Evaluation::of(body, instance, lanes, Reads::Memory(accesses)) };
        self.guarded(evaluation, 0, write);
    }

    pub(super) fn result(&mut self, body: &Body) -> Value<'c> {
        self.evaluate(&mut Evaluation::new(body, &[], Lanes::NONE, Reads::Cells), body.value)
    }

    /// The value of `root` in all lanes, where some nodes have the `known` values. It adds those that it finds.
    pub(super) fn value_of(
        &mut self,
        root: NodeId,
        (instance, lanes, accesses): (&Instance, Lanes, &[Access]),
        known: &mut HashMap<NodeId, Value<'c>>,
    ) -> Value<'c> {
        let body = self.body(instance.statement).expect("only the source has arithmetic");
        let start = Evaluation::of(body, instance, lanes, Reads::Memory(accesses));
        let mut evaluation = Evaluation { values: std::mem::take(known), ..start };
        let value = self.evaluate(&mut evaluation, root);
        *known = evaluation.values;
        self.builder.spread(value, lanes.count)
    }

    /// `None` for a copy.
    pub(super) fn body(&self, statement: StatementId) -> Option<&'a Body> {
        match self.program.scop[statement].origin {
            Origin::Source(number) => Some(&self.lifted.bodies[number]),
            Origin::Copy => None,
        }
    }

    /// What a copy stores for the value that it has read.
    fn prepare(&mut self, read: Value<'c>, copy: &Instance, lanes: Lanes, mask: &Mask<'c>) -> Value<'c> {
        let Some(site) = copy.prepares else { return read };
        let body = self.body(site.statement).expect("only the source has arithmetic");
        let node = body.preparation(site.access).expect("the model says so");
        self.evaluate(
            &mut Evaluation { mask: mask.clone(), ..Evaluation::new(body, &[], lanes, Reads::Given(read)) },
            node,
        )
    }

    fn catch_up(&mut self, evaluation: &mut Evaluation<'_, 'c>, level: usize) {
        for node in evaluation.due(level) {
            self.evaluate(evaluation, node);
        }
    }

    /// The rest of a statement, past this many of its guards.
    fn guarded(&mut self, mut evaluation: Evaluation<'_, 'c>, level: usize, write: &Access) {
        let body = evaluation.body;
        self.catch_up(&mut evaluation, level);
        let Some(&(guard, expected)) = body.guards.get(level) else {
            if let (NodeKind::Compound { compound, inputs }, Reads::Memory(accesses)) =
                (&body.nodes[body.value.0].kind, evaluation.reads)
            {
                let inputs = inputs.iter().map(|&it| self.evaluate(&mut evaluation, it)).collect_vec();
                return self.compound(body, compound, &inputs, accesses, evaluation.lanes, evaluation.mask);
            }
            let value = self.evaluate(&mut evaluation, body.value);
            let value = self.unpaired(value, evaluation.lanes);
            let unmodelled =
                body.unmodelled_subscripts.iter().map(|&node| self.evaluate(&mut evaluation, node));
            let unmodelled = unmodelled.collect_vec();
            return self.put(value, write, &unmodelled, evaluation.lanes, &evaluation.mask);
        };
        let condition = self.evaluate(&mut evaluation, guard);
        if evaluation.masks() {
            evaluation.mask = evaluation.mask.narrowed(&mut self.builder, condition, expected);
            // The source's branch saves slow work wherever the condition is rare, and so must this.
            let is_slow = |node: &Node| {
                node.level > Some(level) && node.operation().is_some_and(Operation::is_worth_a_condition)
            };
            let lanes = evaluation.mask.value(&mut self.builder).filter(|_| body.nodes.iter().any(is_slow));
            let is_needed = lanes.map(|it| self.builder.in_any_lane(it));
            return self.only_if(is_needed, |writer| writer.guarded(evaluation.clone(), level + 1, write));
        }
        self.fork(&evaluation, condition, &[], |writer, evaluation, taken| {
            if taken == expected {
                writer.guarded(evaluation, level + 1, write);
            }
            Vec::new()
        });
    }

    /// A branch on a condition of the source's, for an instance without lanes.
    fn fork(
        &mut self,
        evaluation: &Evaluation<'_, 'c>,
        condition: Value<'c>,
        types: &[Type<'c>],
        mut side: impl FnMut(&mut Self, Evaluation<'_, 'c>, bool) -> Vec<Value<'c>>,
    ) -> Vec<Value<'c>> {
        let test = if evaluation.is_wary { self.builder.disguise(condition) } else { condition };
        let masks = [false, true].map(|taken| match evaluation.is_wary {
            true => evaluation.mask.narrowed(&mut self.builder, condition, taken),
            false => evaluation.mask.clone(),
        });
        self.branch(test, types, |writer, taken| {
            side(writer, Evaluation { mask: masks[usize::from(taken)].clone(), ..evaluation.clone() }, taken)
        })
    }

    pub(super) fn fetch(
        &mut self,
        access: &Access,
        unmodelled: &[Value<'c>],
        lanes: Lanes,
        mask: &Mask<'c>,
    ) -> Value<'c> {
        // Without lanes, a branch has been taken already.
        let all = Mask::default();
        self.fetch_masked(access, unmodelled, lanes, if lanes.count > 1 { mask } else { &all })
    }

    fn fetch_masked(
        &mut self,
        access: &Access,
        unmodelled: &[Value<'c>],
        lanes: Lanes,
        mask: &Mask<'c>,
    ) -> Value<'c> {
        let (cell, is_busy) = (self.locate(access, unmodelled, lanes), mask.value(&mut self.builder));
        let value = self.load(&cell, is_busy);
        self.filled(value, mask)
    }

    pub(super) fn put(
        &mut self,
        value: Value<'c>,
        access: &Access,
        unmodelled: &[Value<'c>],
        lanes: Lanes,
        mask: &Mask<'c>,
    ) {
        let mask = mask.value(&mut self.builder).filter(|_| lanes.count > 1);
        let cell = self.locate(access, unmodelled, lanes);
        self.store(value, &cell, mask);
    }

    /// An access with cases has no lanes.
    fn locate(&mut self, access: &Access, unmodelled: &[Value<'c>], lanes: Lanes) -> Cell {
        let chosen = access.cases.iter().map(|it| self.choose(it)).collect_vec();
        self.cell_with(access, &[unmodelled, &chosen].concat(), lanes)
    }

    fn choose(&mut self, cases: &[(Condition, Expr)]) -> Value<'c> {
        let (last, others) = cases.split_last().expect("each instance is in some case");
        let last = self.expr(&last.1);
        others.iter().fold(last, |otherwise, (condition, value)| {
            let (holds, value) = (self.truth_in_lanes(condition, Lanes::NONE), self.expr(value));
            self.builder.select(holds, value, otherwise)
        })
    }

    fn evaluate(&mut self, evaluation: &mut Evaluation<'_, 'c>, root: NodeId) -> Value<'c> {
        for node in evaluation.needs(root, &mut HashMap::new()) {
            let value = self.node(evaluation, NodeId(node));
            evaluation.values.insert(NodeId(node), value);
        }
        evaluation.values[&root]
    }

    fn node(&mut self, evaluation: &Evaluation<'_, 'c>, id: NodeId) -> Value<'c> {
        let Evaluation { body, iterators, lanes, reads, ref mask, ref prepared, ref values, .. } =
            *evaluation;
        let lifted = self.lifted;
        let ty = &body.nodes[id.0].ty;
        let model = |operation, instruction: &Option<InstructionId>| Model {
            operation,
            source: instruction.and_then(|it| lifted.ties.instructions.get(&it).copied()),
            ty: lifted.ty(ty),
        };
        let known = |nodes: &[NodeId]| nodes.iter().map(|node| values[node]).collect_vec();
        let load =
            prepared.get(&id).map(|&access| NodeKind::Load { access, unmodelled_subscripts: Vec::new() });
        match load.as_ref().unwrap_or(&body.nodes[id.0].kind) {
            NodeKind::Outside(value) => self.outside(*value),
            NodeKind::Apply { operation: Operation { detail: Detail::Literal(literal), .. }, .. } => {
                self.builder.literal(*literal, self.lifted.ty(ty))
            }
            NodeKind::Index(expr) => self.in_lanes(&expr.compose(iterators), lanes),
            NodeKind::Holds(condition) => {
                self.truth_in_lanes(&condition.map(|it| it.compose(iterators)), lanes)
            }
            NodeKind::Load { access, unmodelled_subscripts } => match reads {
                Reads::Registers(_, accesses) if !accesses[*access].is_exact() => {
                    self.fetch_masked(&accesses[*access], &known(unmodelled_subscripts), lanes, mask)
                }
                Reads::Registers(registers, _) => self.scope.registers[&registers[*access]],
                Reads::Memory(accesses) => {
                    self.fetch(&accesses[*access], &known(unmodelled_subscripts), lanes, mask)
                }
                Reads::Given(value) => value,
                Reads::Cells => self.read(&[self.scope.memrefs[&ArrayId(*access)]]),
            },
            NodeKind::Apply { operation, instruction, operands, .. }
                if operation.is_square_root() && evaluation.roots_at_once() =>
            {
                let iterator = |node: &NodeId| match &body.nodes[node.0].kind {
                    NodeKind::Index(expr) => expr.compose(iterators),
                    _ => unreachable!("a time is made of iterators"),
                };
                let time = operands[2..].iter().map(iterator).collect_vec();
                self.square_root(
                    model(operation, instruction),
                    [0, 1].map(|at| values[&operands[at]]),
                    &time,
                    lanes,
                    mask,
                )
            }
            NodeKind::Apply { operation, instruction, result, operands } => {
                let value =
                    self.apply(model(operation, instruction), &known(operands), lanes.count, mask)[*result];
                // LLVM would put two quotients into half a register, and divide by 0 in the other half.
                let is_paired = is_narrow_quotient(&body.nodes[id.0])
                    && (self.scope.has_copies || evaluation.has_narrow_quotients);
                match value.ty().is_vector() {
                    false if is_paired => self.fence_in_place(value),
                    // To make a mask of it, LLVM would compare a whole register, with whatever its other lanes hold.
                    false if evaluation.masks() && operation.operator == Operator::CompareF => {
                        self.builder.disguise(value)
                    }
                    _ => value,
                }
            }
            &NodeKind::Choice { condition, then, otherwise } if evaluation.masks() && body.is_rare(id) => {
                let usual = self.evaluate(&mut evaluation.clone(), otherwise);
                self.repair(usual, values[&condition], mask, lanes, |writer, mask| {
                    writer.evaluate(&mut Evaluation { mask, ..evaluation.clone() }, then)
                })
            }
            NodeKind::Compound { .. } => unreachable!("it has no value"),
            &NodeKind::Choice { condition, then, otherwise } if evaluation.masks() || evaluation.is_eager => {
                let sides = [(then, true), (otherwise, false)].map(|(side, expected)| {
                    values.get(&side).copied().unwrap_or_else(|| {
                        let mask = mask.narrowed(&mut self.builder, values[&condition], expected);
                        self.evaluate(&mut Evaluation { mask, ..evaluation.clone() }, side)
                    })
                });
                let operands = self.align(vec![values[&condition], sides[0], sides[1]], lanes);
                self.builder.select(operands[0], operands[1], operands[2])
            }
            &NodeKind::Choice { condition, then, otherwise } => {
                let side = |writer: &mut Self, mut evaluation: Evaluation<'_, 'c>, taken: bool| {
                    vec![writer.evaluate(&mut evaluation, if taken { then } else { otherwise })]
                };
                self.fork(evaluation, values[&condition], &[lifted.ty(ty)], side)[0]
            }
        }
    }

    pub(super) fn outside(&mut self, value: ValueId) -> Value<'c> {
        let lifted = self.lifted;
        lifted.ties.values.get(&value).copied().unwrap_or_else(|| {
            self.builder.literal(
                lifted.nest.literal(value).expect("it is implied"),
                lifted.ty(&lifted.nest[value].ty),
            )
        })
    }

    /// The operands with one number of lanes, which is 1 if none of them varies.
    pub(super) fn align(&mut self, operands: Vec<Value<'c>>, lanes: Lanes) -> Vec<Value<'c>> {
        let count = if operands.iter().any(|operand| operand.ty().is_vector()) { lanes.count } else { 1 };
        operands.into_iter().map(|operand| self.builder.spread(operand, count)).collect()
    }
}

fn is_narrow_quotient(node: &Node) -> bool {
    node.operation().is_some_and(|it| matches!(it.operator, Operator::DivF | Operator::Rsqrt))
        && node.ty.bits() < Some(64)
}
