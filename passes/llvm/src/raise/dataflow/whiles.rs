//! Loops that end on data. Each way through one round gives whether there is another, the next values, and the results.

use itertools::{Itertools, izip};
use kiln_math::{Expr, Polynomial, Predicate};
use kiln_nest::Literal;

use super::loops::incoming;
use super::walk::Walker;
use super::{Action, Branch, Carried, Definition, NodeId, Place, While};
use crate::ir::*;
use crate::raise::flow::LoopBlocks;
use crate::raise::obstacle::{Result, refuse};
use crate::raise::structuring::{self, Item, Iteration};
use crate::raise::symbolic::Known;

/// The instruction that adds the same to a phi in each round. `blocks` are the loop's.
fn step_of(phi: Value, loop_: Loop, blocks: &[Block]) -> Option<Value> {
    let next = incoming(phi, loop_.latch()?);
    let is_sum = matches!(next.opcode(), Some(Opcode::Add | Opcode::Sub));
    let is_fixed = |step: Value| step.block().is_none_or(|it| !blocks.contains(&it));
    (is_sum && next.operand(0) == phi && is_fixed(next.operand(1))).then_some(next)
}

impl Walker<'_> {
    pub(super) fn while_loop(&mut self, loop_: Loop) -> Result {
        let Iteration { items, mut results } = structuring::iteration(&self.evaluator.flow, loop_)?;
        let (header, preheader) = (loop_.header(), loop_.preheader().expect("it has an iteration"));
        if loop_.is_declared_parallel() {
            return refuse(header.terminator(), "a pragma already says how a loop is to run");
        }
        let (phis, counter) = (header.phis().collect_vec(), self.counter(loop_, &items));
        let initial = phis.iter().map(|&phi| self.data(incoming(phi, preheader))).collect_vec();
        let current = phis.iter().map(|&phi| self.node(phi, Definition::Handed(Vec::new()))).collect_vec();
        self.counters.extend(
            counter.and_then(|(phi, known)| Some((current[phis.iter().position(|&it| it == phi)?], known))),
        );
        let (place, joins) = (
            Place { is_guarded: true, domain: self.place.domain.clone(), ..*self.place },
            self.joins.clone(),
        );
        // A counter steps on whichever way a round takes, and so stays the same in all lanes. Where it stopped is a result.
        let steps =
            phis.iter().map(|&phi| step_of(phi, loop_, self.evaluator.flow.blocks(loop_))).collect_vec();
        results.extend(izip!(&phis, &steps).filter(|it| it.1.is_some()).map(|it| *it.0));
        let (body, given) = self.nested(place, |walker| {
            walker.forget_phis(loop_);
            walker.data.extend(izip!(phis.clone(), current.clone()));
            let stepped = steps.iter().map(|it| it.map(|it| walker.operation(it))).collect_vec();
            let mut given = walker.round(&items, &phis, &results)?;
            izip!(&mut given[1..], stepped).for_each(|(next, own)| *next = own.unwrap_or(*next));
            Ok(given)
        })?;
        self.joins = joins;

        let (again, (next, outcomes)) = (given[0], given[1..].split_at(phis.len()));
        let mut carried = Vec::new();
        for (&phi, initial, current, &next) in izip!(&phis, initial, current, next) {
            if let Definition::Handed(sources) = &mut self.nodes[current.0].definition {
                *sources = vec![initial, next];
            }
            let last = self.node(phi, Definition::Handed(vec![current, again]));
            self.data.insert(phi, last);
            carried.push(Carried { initial, current, next, last });
        }
        let result = |(value, &outcome): (Value, &NodeId)| {
            let node = self.node(value, Definition::Handed(vec![outcome, again]));
            self.data.insert(value, node);
            (node, outcome)
        };
        let results = izip!(results, outcomes).map(result).collect();
        self.forget_phis(loop_);
        self.act(Action::While(Box::new(While {
            location: loop_.location(),
            branch: header.terminator(),
            again,
            carried,
            results,
            body,
        })));
        Ok(())
    }

    /// Walks the rest of a round, and gives what it ends with.
    fn round(&mut self, items: &[Item], phis: &[Value], results: &[Value]) -> Result<Vec<NodeId>> {
        self.items(items)?;
        let source = phis.iter().chain(results).next().copied();
        match items.last() {
            Some(&Item::Fork { branch, ref sides }) => {
                let (condition, [(then, left), (otherwise, right)]) =
                    self.both_sides(branch, |walker, side| walker.round(&sides[side], phis, results))?;
                let mut own = Vec::new();
                let merge = |(left, right): (NodeId, NodeId)| {
                    let literals = [left, right].map(|it| match self.nodes[it.0].definition {
                        Definition::Constant(Literal::Integer(number)) => Some(number),
                        _ => None,
                    });
                    let (ty, source) = (self.nodes[left.0].ty, self.nodes[left.0].source);
                    if left == right {
                        return left;
                    } else if ty == self.truth_type() && literals == [Some(-1), Some(0)] {
                        return condition;
                    }
                    let result = self.typed(ty, source, Definition::Handed(vec![condition, left, right]));
                    own.push((result, [left, right]));
                    result
                };
                let merged = izip!(left, right).map(merge).collect();
                self.act(Action::Branch(Box::new(Branch {
                    condition,
                    sides: [then, otherwise],
                    results: own,
                })));
                Ok(merged)
            }
            last => {
                let from = if let Some(&Item::Again(from)) = last { Some(from) } else { None };
                let Some(source) = source else { return Err(super::prune::not_counted()) };
                let again = self.typed(
                    self.truth_type(),
                    source,
                    Definition::Constant(Literal::Integer(-i64::from(from.is_some()))),
                );
                let next =
                    phis.iter().map(|&phi| self.data(from.map_or(phi, |it| incoming(phi, it)))).collect_vec();
                let outcome =
                    |&value: &Value| if from.is_some() { self.nothing(value) } else { self.data(value) };
                Ok([vec![again], next, results.iter().map(outcome).collect()].concat())
            }
        }
    }

    /// Any number of the value's type.
    fn nothing(&mut self, value: Value) -> NodeId {
        let zero =
            value.ty().float_bits().map_or(Literal::Integer(0), |bits| Literal::Float { value: 0.0, bits });
        self.node(value, Definition::Constant(zero))
    }

    /// The phi that the test at the head keeps within affine bounds, wherever the loop accesses memory.
    fn counter(&mut self, loop_: Loop, round: &[Item]) -> Option<(Value, Known)> {
        let (flow, header) = (self.evaluator.flow.clone(), loop_.header());
        let blocks = flow.left_by(loop_, flow.exits(loop_).into_iter().find(|it| it.0 == header)).ok()?;
        let is_access = |it: &Value| matches!(it.opcode(), Some(Opcode::Load | Opcode::Store | Opcode::Call));
        let is_plain =
            header.body().filter(is_access).all(|it| self.evaluator.parameters.invariant(it).is_some());
        // On the way out from the head, the phi is past its bounds.
        let Some(Item::Fork { sides, .. }) = round.last() else { return None };
        let is_quiet = |item: &Item| match item {
            Item::Instruction(it) => !is_access(it) || it.calls("llvm.lifetime."),
            other => matches!(other, Item::Phis(_)),
        };
        let way_out = header.successors().iter().position(|&it| it == blocks.exit)?;
        sides[way_out].iter().all(is_quiet).then_some(())?;
        // As in `i < n && sum < limit`, either part of which holds in the body.
        let is_conjunction = blocks.exiting.successors()[1] == blocks.exit
            && match blocks.test.opcode() {
                Some(Opcode::Select) => blocks.test.operand(2).as_integer() == Some(0),
                opcode => opcode == Some(Opcode::And),
            };
        let parts = blocks.test.operands().into_iter().take(if is_conjunction { 2 } else { 0 });
        let mut tests = [blocks.test].into_iter().chain(parts).filter(|_| is_plain && !blocks.tests_last());
        let counted =
            tests.find_map(|test| self.evaluator.count_to_exit(loop_, LoopBlocks { test, ..blocks }).ok())?;
        let iterator = Polynomial::from(&Expr::iterator(self.place.depth));
        let counter =
            counted.inductions.iter().find(|it| it.form.polynomial == iterator && it.form.is_exact)?;
        let ends = [counted.lower[0].clone(), counted.upper.first()?.clone()];
        let needs = [counted.needs_before.clone(), self.needs_at_ends(&counted)?].concat();
        let test = Predicate::All(ends.iter().cloned().map(Predicate::NotZero).collect());
        self.is_safe_to_test(&test, &needs).then_some(())?;
        self.act(Action::Need(header.terminator(), needs));
        Some((counter.phi, Known::Counter(ends, self.place.clone())))
    }
}
