//! What one instance of a statement computes, with the operations of the source.

use std::collections::{BTreeSet, HashMap};

use itertools::Itertools;
use kiln_loops::{Cell, Instance, Lanes, Register};
use kiln_model::{Access, ArrayId, Condition, Expr, Origin, StatementId};

use super::Writer;
use super::builder::{lanes_of, widen};
use crate::ir::{Attribute, Operation, Type, Value};
use crate::lift::{Body, NodeId, NodeKind, is_square_root};

/// Where the reads of a body get their values.
#[derive(Clone, Copy)]
enum Reads<'a> {
    Registers(&'a [Register]),
    Memory(&'a [Access]),
    Cells,
    /// There is just one read.
    Given(Value),
}

#[derive(Clone)]
struct Evaluation<'a> {
    body: &'a Body,
    iterators: &'a [Expr],
    lanes: Lanes,
    reads: Reads<'a>,
    /// The lanes in which the source would get here; `None` for all, or where that cannot matter.
    mask: Option<Value>,
    /// The nodes whose values a packed copy holds, each with the access that reads them.
    prepared: HashMap<NodeId, usize>,
    values: HashMap<NodeId, Value>,
}

impl<'a> Evaluation<'a> {
    fn new(body: &'a Body, iterators: &'a [Expr], lanes: Lanes, reads: Reads<'a>) -> Evaluation<'a> {
        Evaluation {
            body,
            iterators,
            lanes,
            reads,
            mask: None,
            prepared: HashMap::new(),
            values: HashMap::new(),
        }
    }

    fn of(body: &'a Body, instance: &'a Instance, lanes: Lanes, reads: Reads<'a>) -> Evaluation<'a> {
        let node = |&access: &usize| (body.preparation(access).expect("the model says so"), access);
        let prepared = instance.prepared.iter().map(node).collect();
        Evaluation { prepared, ..Evaluation::new(body, &instance.iterators, lanes, reads) }
    }

    /// The nodes without a value that `root` needs whichever way its choices go, operands first.
    fn needs(&self, root: NodeId, common: &mut HashMap<usize, Vec<NodeId>>) -> BTreeSet<usize> {
        let (mut needed, mut pending) = (BTreeSet::new(), vec![root]);
        let is_eager = self.is_eager();
        while let Some(node) = pending.pop() {
            if self.values.contains_key(&node) || !needed.insert(node.0) || self.prepared.contains_key(&node)
            {
                continue;
            }
            match &self.body.nodes[node.0].kind {
                NodeKind::Load { unmodelled_subscripts: operands, .. } | NodeKind::Apply { operands, .. } => {
                    pending.extend(operands);
                }
                &NodeKind::Choice { condition, then, otherwise } if is_eager => {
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

    /// Whether it makes no difference in which lanes a node is evaluated.
    fn is_eager(&self) -> bool {
        matches!(self.reads, Reads::Registers(_)) && !self.body.operations().any(is_square_root)
    }

    /// Whether a condition narrows the mask, where it would otherwise be a branch.
    fn masks(&self) -> bool {
        matches!(self.reads, Reads::Registers(_)) || self.lanes.count > 1
    }
}

impl<'a> Writer<'a> {
    pub(super) fn compute(
        &mut self,
        instance: &Instance,
        lanes: Lanes,
        registers: &[Register],
        mask: &Condition,
        merges: bool,
    ) {
        let accesses = &self.program.scop[instance.statement].accesses;
        let written = registers[accesses.iter().position(Access::is_write).expect("a statement writes")];
        let value = match self.body(instance.statement) {
            Some(body) => {
                let mut evaluation = Evaluation::of(body, instance, lanes, Reads::Registers(registers));
                if !evaluation.is_eager() {
                    evaluation.mask = self.mask(mask, lanes);
                }
                self.evaluate(&mut evaluation, body.value)
            }
            None => self.prepare(self.scope.registers[&registers[0]], instance, lanes),
        };
        let mut value = self.builder.spread(value, lanes.count);
        if let Some(mask) = merges.then(|| self.mask(mask, lanes)).flatten() {
            value = self.builder.select(mask, value, self.scope.registers[&written]);
        }
        self.scope.registers.insert(written, value);
    }

    pub(super) fn run(&mut self, instance: &Instance, lanes: Lanes, accesses: &[Access], mask: &Condition) {
        let write = accesses.iter().find(|access| access.is_write()).expect("a statement writes");
        let mask = self.mask(mask, lanes);
        let Some(body) = self.body(instance.statement) else {
            let value = self.fetch(&accesses[0], &[], lanes, mask);
            let value = self.prepare(value, instance, lanes);
            return self.put(value, write, &[], lanes, mask);
        };
        let evaluation =
            Evaluation { mask, ..Evaluation::of(body, instance, lanes, Reads::Memory(accesses)) };
        self.guarded(evaluation, &body.guards, write);
    }

    pub(super) fn result(&mut self, body: &Body) -> Value {
        self.evaluate(&mut Evaluation::new(body, &[], Lanes::NONE, Reads::Cells), body.value)
    }

    /// `None` for a copy.
    fn body(&self, statement: StatementId) -> Option<&'a Body> {
        match self.program.scop[statement].origin {
            Origin::Source(number) => Some(&self.lifted.bodies[number]),
            Origin::Copy => None,
        }
    }

    /// What a copy stores for the value that it has read.
    fn prepare(&mut self, read: Value, copy: &Instance, lanes: Lanes) -> Value {
        let Some(site) = copy.prepares else { return read };
        let body = self.body(site.statement).expect("only the source has arithmetic");
        let node = body.preparation(site.access).expect("the model says so");
        self.evaluate(&mut Evaluation::new(body, &[], lanes, Reads::Given(read)), node)
    }

    fn guarded(&mut self, mut evaluation: Evaluation, guards: &[(NodeId, bool)], write: &Access) {
        let body = evaluation.body;
        let Some((&(guard, expected), inner)) = guards.split_first() else {
            let value = self.evaluate(&mut evaluation, body.value);
            let unmodelled =
                body.unmodelled_subscripts.iter().map(|&node| self.evaluate(&mut evaluation, node));
            let unmodelled = unmodelled.collect_vec();
            return self.put(value, write, &unmodelled, evaluation.lanes, evaluation.mask);
        };
        let condition = self.evaluate(&mut evaluation, guard);
        if evaluation.masks() {
            evaluation.mask = Some(self.builder.narrow(evaluation.mask, condition, expected));
            return self.guarded(evaluation, inner, write);
        }
        self.branch(condition, &[], |writer, taken| {
            if taken == expected {
                writer.guarded(evaluation.clone(), inner, write);
            }
            Vec::new()
        });
    }

    fn fetch(&mut self, access: &Access, unmodelled: &[Value], lanes: Lanes, mask: Option<Value>) -> Value {
        if let Some(cell) = Cell::of(access, lanes) {
            return self.load(&cell, mask);
        }
        let address = self.locate(access, unmodelled);
        self.read(&address)
    }

    fn put(
        &mut self,
        value: Value,
        access: &Access,
        unmodelled: &[Value],
        lanes: Lanes,
        mask: Option<Value>,
    ) {
        if let Some(cell) = Cell::of(access, lanes) {
            return self.store(value, &cell, mask);
        }
        let address = self.locate(access, unmodelled);
        self.write(value, &address);
    }

    /// A statement with a subscript that is not modelled has neither lanes nor a mask.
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
        let Evaluation { body, iterators, lanes, reads, mask, ref prepared, ref values } = *evaluation;
        let known = |nodes: &[NodeId]| nodes.iter().map(|node| values[node]).collect_vec();
        let load =
            prepared.get(&id).map(|&access| NodeKind::Load { access, unmodelled_subscripts: Vec::new() });
        match load.as_ref().unwrap_or(&body.nodes[id.0].kind) {
            NodeKind::Outside(value) => *value,
            NodeKind::Index(expr) => self.in_lanes(&expr.compose(iterators), lanes),
            NodeKind::Holds(condition) => {
                self.truth_in_lanes(&condition.map(|it| it.compose(iterators)), lanes)
            }
            NodeKind::Load { access, unmodelled_subscripts } => match reads {
                Reads::Registers(registers) => self.scope.registers[&registers[*access]],
                Reads::Memory(accesses) => {
                    self.fetch(&accesses[*access], &known(unmodelled_subscripts), lanes, mask)
                }
                Reads::Given(value) => value,
                Reads::Cells => self.read(&[self.scope.memrefs[&ArrayId(*access)]]),
            },
            NodeKind::Apply { operation, operands, .. }
                if is_square_root(*operation) && evaluation.masks() =>
            {
                self.square_root(*operation, values[&operands[0]], values[&operands[1]], mask)
            }
            NodeKind::Apply { operation, result, operands } => {
                let (operands, count) = self.align(known(operands), lanes);
                let types = operation.results().into_iter().map(|it| widen(it.ty(), count)).collect_vec();
                self.builder.like(*operation, &operands, &types).result(*result)
            }
            &NodeKind::Choice { condition, then, otherwise } if evaluation.masks() => {
                let sides = [(then, true), (otherwise, false)].map(|(side, expected)| {
                    values.get(&side).copied().unwrap_or_else(|| {
                        let mask = Some(self.builder.narrow(mask, values[&condition], expected));
                        self.evaluate(&mut Evaluation { mask, ..evaluation.clone() }, side)
                    })
                });
                let (operands, _) = self.align(vec![values[&condition], sides[0], sides[1]], lanes);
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

    /// All lanes at once. The source's call is left to note `errno`, if a lane that counts is negative.
    fn square_root(&mut self, call: Operation, number: Value, errno: Value, mask: Option<Value>) -> Value {
        const ORDERED_LESS: i64 = 4;
        let (builder, element) = (&mut self.builder, number.ty().element());
        let predicate = Attribute::integer(Type::integer(builder.context(), 64), ORDERED_LESS);
        let truths = widen(Type::integer(builder.context(), 1), lanes_of(number));
        let operands = [number, builder.zero(number.ty())];
        let is_negative = builder.pure("arith.cmpf", &operands, truths, &[("predicate", predicate)]);
        let fails = builder.narrow(mask, is_negative, true);
        let fails = builder.in_any_lane(fails);
        if builder.is_new(fails) {
            let negative = builder.constant(Attribute::float(element, -1.0), element);
            self.only_if(Some(fails), |writer| _ = writer.builder.like(call, &[negative, errno], &[element]));
        }
        self.builder.pure("math.sqrt", &[number], number.ty(), &[])
    }

    /// The operands with one number of lanes, which is 1 if none of them varies.
    fn align(&mut self, operands: Vec<Value>, lanes: Lanes) -> (Vec<Value>, i64) {
        let count = if operands.iter().any(|operand| operand.ty().is_vector()) { lanes.count } else { 1 };
        (operands.into_iter().map(|operand| self.builder.spread(operand, count)).collect(), count)
    }
}
