//! What a region computes, as a nest.

use std::collections::{BTreeMap, HashMap, HashSet};

use itertools::Itertools;
use kiln_math::{Expr, Polynomial, Predicate};
use kiln_nest::{
    self as nest, Action, Comparison, Detail, Footprint, InstructionId, Map, Nest, Operation, Operator,
    Reach, Relation, SourceLocation, ValueId,
};

use super::affine::Operands;
use super::dataflow::{self, Branch, Dataflow, Definition, Export, Loop, NodeId, Step, While};
use super::errno::Clock;
use super::flow::reachable;
use super::memory::{Array, Memory};
use super::symbolic::{Parameter, Parameters, has_data, split_data};
use super::{calls, names};
use crate::ir::*;

/// How the nest's kernel is called. It takes the arrays, the parameters, the arguments, the offsets of each table's rows
/// and, if it has opaque operations, a record for `errno`. It returns whether it ran, and then the results.
#[derive(Default)]
pub struct Interface {
    pub parameters: Vec<usize>,
    pub arguments: Vec<Value>,
    pub calls: Vec<Call>,
}

/// A function that stands for an opaque operation.
pub struct Call {
    pub instruction: Value,
    pub node: NodeId,
    pub symbol: String,
}

struct Translator<'a> {
    dataflow: &'a Dataflow,
    memory: &'a Memory,
    parameters: &'a Parameters,
    clock: &'a Clock,
    symbol: &'a str,
    draft: Draft,
}

#[derive(Default)]
struct Draft {
    nest: Nest,
    interface: Interface,
    /// Those of the innermost open block.
    instructions: Vec<InstructionId>,
    /// The counters of the loops around it, each with its name.
    counters: Vec<(ValueId, Option<String>)>,
    accesses: usize,
    values: HashMap<NodeId, ValueId>,
    arrays: Vec<ValueId>,
    parameters: BTreeMap<usize, ValueId>,
    arguments: Vec<ValueId>,
    offsets: Vec<ValueId>,
    record: Option<ValueId>,
}

/// `symbol` is that of the kernel.
pub fn translate(
    dataflow: &Dataflow,
    memory: &Memory,
    parameters: &Parameters,
    clock: &Clock,
    symbol: &str,
) -> (Nest, Interface) {
    let mut translator = Translator { dataflow, memory, parameters, clock, symbol, draft: Draft::default() };
    memory.arrays.iter().for_each(|array| translator.declare(array));
    translator.declare_offsets();
    translator.steps(&dataflow.steps);
    let results = dataflow.exports.iter().filter_map(|(_, export)| match export {
        Export::Result(node) => Some(translator.value(*node)),
        Export::Known(_) | Export::Swapped(..) => None,
    });
    let results = results.collect();

    let Draft {
        mut nest,
        mut interface,
        instructions,
        arrays,
        parameters: used,
        arguments,
        offsets,
        record,
        ..
    } = translator.draft;
    for (&number, &id) in &used {
        nest.values[id.0].name = parameters.name(number);
        interface.parameters.push(number);
    }
    for (number, id) in
        arrays.into_iter().chain(used.into_values()).chain(arguments).chain(offsets).chain(record).enumerate()
    {
        let value = &mut nest.values[id.0];
        value.name = value.name.as_deref().and_then(nest::identifier).or(Some(format!("arg{number}")));
        value.argument = Some(number);
    }
    let reach = if parameters.is_irregular() { Reach::Irregular } else { Reach::Affine };
    (Nest { body: instructions, results, numbers_scalars: true, reach, ..nest }, interface)
}

pub fn in_source(location: Option<Location>) -> Option<SourceLocation> {
    let location = location?.in_caller();
    Some(SourceLocation {
        file: location.file().into(),
        line: location.get_line() as usize,
        column: location.get_column() as usize,
    })
}

fn births(variable: Value) -> impl Iterator<Item = Value> {
    variable.users().into_iter().filter(|it| it.calls("llvm.lifetime.start"))
}

fn scalar(ty: Type) -> nest::Type {
    ty.float_bits()
        .map(nest::Type::Float)
        .or(ty.integer_bits().map(nest::Type::Integer))
        .expect("only numbers are data")
}

impl Translator<'_> {
    fn declare(&mut self, array: &Array) {
        let id = self.draft.nest.add_value(nest::Type::Pointer, array.name.clone());
        let rank = array.table.as_ref().map_or(0, |it| it.rows.len());
        let extents = array
            .dimensions
            .iter()
            .map(|it| it.size.as_constant().filter(|_| array.footprint == Footprint::Known))
            .collect();
        let strides = array
            .dimensions
            .iter()
            .enumerate()
            .map(|(at, it)| it.stride.as_constant().filter(|_| at >= rank))
            .collect();
        let is_scratch = rank == 0 && self.is_scratch(array);
        let array = nest::Array {
            element: scalar(array.element),
            extents,
            strides,
            family: array.family,
            is_identified: array.base.is_identified_object() && rank == 0,
            is_scratch,
            fresh_loops: if is_scratch { self.fresh_loops(array.base) } else { 0 },
            lower_bounds: self.lower_bounds(array),
            footprint: array.footprint,
            table: (rank > 0).then_some(nest::Table { rank, offsets: None }),
        };
        self.draft.nest.arrays.insert(id, array);
        self.draft.arrays.push(id);
    }

    /// `None` unless the array's dimensions and its first cell are those that the source declares.
    fn lower_bounds(&self, array: &Array) -> Option<Vec<i64>> {
        let (start, shifts) = (array.offset.factor(&[]).constant_term(), array.offset.parameters());
        let bounds = array.base.module()?.lower_bounds(array.base, start)?;
        let is_bound = |it: usize| !matches!(self.parameters.all[it], Parameter::Origin(_));
        let is_own = match bounds.iter().any(Option::is_none) {
            true => !shifts.is_empty() && shifts.into_iter().all(is_bound),
            false => shifts.is_empty(),
        };
        // A descriptor's bounds have gone into the offset.
        (is_own && bounds.len() == array.dimensions.len())
            .then(|| bounds.into_iter().rev().map(|it| it.unwrap_or(0)).collect())
    }

    /// Whether each iteration declares the array anew, or only the region uses it.
    /// A buffer may replace it with no test for overlaps, so no other array may reach its cells.
    fn is_scratch(&self, array: &Array) -> bool {
        let (base, is_variable) = (array.base, array.base.variable_type().is_some());
        let mut parts = self.memory.arrays.iter().filter(|it| it.base == base);
        let is_alone = parts.clone().count() == 1;
        let is_own = match is_variable && self.parameters.is_inside(base) {
            true => is_alone || parts.all(|it| it.family.is_some() && it.family == array.family),
            false if is_variable => is_alone && !self.may_run_again(base),
            false => is_alone && self.parameters.is_fortran && base.calls("malloc"),
        };
        is_own && self.stays_inside(base)
    }

    /// Only an affine region has just the loops of the source.
    fn fresh_loops(&self, variable: Value) -> usize {
        let birth = births(variable).exactly_one().ok().filter(|_| !self.parameters.is_irregular());
        birth.and_then(Value::block).map_or(0, |it| self.parameters.depth_of(it))
    }

    /// Whether the loops may run twice in a variable's life. The second time, an assumption may fail, and the original
    /// loops may then read what the first time has left.
    fn may_run_again(&self, variable: Value) -> bool {
        let region = &self.parameters.blocks;
        if births(variable).exactly_one().is_ok_and(|it| self.parameters.is_inside(it)) {
            return false;
        }
        let barriers = births(variable)
            .chain([variable])
            .filter_map(Value::block)
            .chain(region.iter().copied())
            .collect();
        let later = reachable(region.iter().flat_map(|it| it.successors()).collect(), &barriers);
        later.iter().flat_map(|it| it.successors()).any(|it| region.contains(&it))
    }

    fn stays_inside(&self, pointer: Value) -> bool {
        let steps = self.dataflow.all_steps();
        let own: HashSet<Value> =
            steps.iter().filter_map(|it| self.dataflow.access(it)).map(|it| it.instruction).collect();
        pointer.is_only_accessed(
            &|access| {
                own.contains(&access)
                    || self.parameters.is_inside(access) && self.parameters.representative(access).is_none()
            },
            &|user| user.callee().is_some_and(|it| it.name() == "free") || user.calls("llvm.lifetime."),
        )
    }

    fn declare_offsets(&mut self) {
        let Draft { nest, arrays, offsets, .. } = &mut self.draft;
        for id in arrays {
            let Some(rank) = nest.arrays[id].table.map(|it| it.rank) else { continue };
            let own = nest.add_value(nest::Type::Pointer, Some("row_offsets".to_owned()));
            let table = nest.arrays.get_mut(id).expect("it has been declared");
            table.table = Some(nest::Table { rank, offsets: Some(own) });
            let (extents, strides) =
                (vec![None; rank], (1..=rank).map(|it| (it == rank).then_some(1)).collect());
            let array = nest::Array {
                element: nest::Type::Index,
                extents,
                strides,
                table: None,
                footprint: Footprint::Known,
                ..table.clone()
            };
            nest.arrays.insert(own, array);
            offsets.push(own);
        }
    }

    fn value(&mut self, node: NodeId) -> ValueId {
        let Draft { nest, values, interface, arguments, .. } = &mut self.draft;
        *values.entry(node).or_insert_with(|| {
            let id = nest.add_value(scalar(self.dataflow[node].ty), None);
            match self.dataflow[node].definition {
                Definition::Argument(value) => {
                    nest.values[id.0].name = names::of(value);
                    interface.arguments.push(value);
                    arguments.push(id);
                }
                Definition::Constant(literal) => {
                    nest.add_instruction(
                        Action::Apply {
                            operation: Operation::constant(literal),
                            operands: Vec::new(),
                            results: vec![id],
                        },
                        None,
                    );
                }
                _ => {}
            }
            id
        })
    }

    fn values(&mut self, nodes: impl IntoIterator<Item = NodeId>) -> Vec<ValueId> {
        nodes.into_iter().map(|node| self.value(node)).collect()
    }

    fn parameter(&mut self, number: usize) -> ValueId {
        *self
            .draft
            .parameters
            .entry(number)
            .or_insert_with(|| self.draft.nest.add_value(nest::Type::Index, None))
    }

    fn add(&mut self, action: Action, location: Option<Location>) {
        self.draft.instructions.push(self.draft.nest.add_instruction(action, in_source(location)));
    }

    /// An instruction on the way to a node's value.
    fn temporary(&mut self, ty: nest::Type, (operation, operands): (Operation, Vec<ValueId>)) -> ValueId {
        let result = self.draft.nest.add_value(ty, None);
        self.add(Action::Apply { operation, operands, results: vec![result] }, None);
        result
    }

    fn steps(&mut self, steps: &[Step]) {
        for step in steps {
            match &step.action {
                dataflow::Action::Define(node) => self.define(*node),
                dataflow::Action::Store(access, value) => {
                    let store =
                        Action::Store { value: self.value(*value), element: self.next_element(), name: None };
                    self.add(store, access.instruction.location());
                }
                dataflow::Action::Loop(it) => self.repeat(it),
                dataflow::Action::Branch(it) => self.branch(it),
                dataflow::Action::While(it) => self.repeat_on_data(it),
                // These are the guard's.
                _ => {}
            }
        }
    }

    fn define(&mut self, id: NodeId) {
        let (node, result) = (&self.dataflow[id], self.value(id));
        let (operation, operands) = match &node.definition {
            Definition::Apply(operation, operands) => {
                let operands = self.values(operands.clone());
                let divisor = operands.get(1).and_then(|&it| self.draft.nest.literal(it)?.as_integer());
                (operation.clone().by_constant(divisor), operands)
            }
            Definition::Opaque { operands, stays_on_thread } => self.call(id, operands, *stays_on_thread),
            Definition::Load(_) => {
                let element = self.next_element();
                return self.add(Action::Load { element, result }, node.source.location());
            }
            Definition::Integer(form) => (Operator::IndexCastS.into(), vec![self.integer(&form.polynomial)]),
            Definition::Holds(predicate, _) => self.test(predicate),
            _ => unreachable!("no step defines such a node"),
        };
        self.add(Action::Apply { operation, operands, results: vec![result] }, node.source.location());
    }

    fn call(&mut self, node: NodeId, own: &[NodeId], stays_on_thread: bool) -> (Operation, Vec<ValueId>) {
        let (instruction, mut operands) = (self.dataflow[node].source, self.values(own.to_vec()));
        let Draft { nest, interface, record, counters, .. } = &mut self.draft;
        operands.push(
            *record.get_or_insert_with(|| nest.add_value(nest::Type::Pointer, Some("errno".to_owned()))),
        );
        let depth = self.clock.places.get(&node).map_or(0, |places| places.len() - 1);
        operands.extend(counters[..depth].iter().map(|it| it.0));
        let symbol = format!("{}.call{}", self.symbol, interface.calls.len());
        interface.calls.push(Call { instruction, node, symbol: symbol.clone() });
        let call = nest::Call {
            callee: calls::callee_behind(instruction)
                .map_or("fmod".to_owned(), |callee| callee.value().source_name()),
            symbol,
            arity: own.len(),
            sets_errno: calls::sets_errno(instruction),
            is_square_root: calls::is_square_root(instruction) && own.len() == 1,
            stays_on_thread,
            is_rare: calls::complex_call_behind(instruction).is_some_and(calls::repairs_product),
        };
        (Operation::new(Operator::Call, Detail::Call(call)), operands)
    }

    fn next_element(&mut self) -> nest::Element {
        let (array, subscripts) = &self.memory.subscripts[self.draft.accesses];
        self.draft.accesses += 1;
        let subscripts = match subscripts.iter().any(has_data) {
            true => Map::of_values(subscripts.iter().map(|it| self.subscript(it)).collect()),
            false => self.map(subscripts),
        };
        nest::Element { array: self.draft.arrays[*array], subscripts }
    }

    fn subscript(&mut self, expr: &Expr) -> ValueId {
        let (data, rest) = split_data(expr);
        let mut sum = (data.is_empty() || rest != Expr::default()).then(|| self.index(&rest));
        for (number, factor) in data {
            let datum = self.value(self.parameters.data[number].node);
            let mut term = self.temporary(nest::Type::Index, (Operator::IndexCastS.into(), vec![datum]));
            if factor != 1 {
                let operands = vec![term, self.index(&Expr::constant(factor))];
                term = self.temporary(nest::Type::Index, (Operator::MulI.into(), operands));
            }
            sum = Some(sum.map_or(term, |sum| {
                self.temporary(nest::Type::Index, (Operator::AddI.into(), vec![term, sum]))
            }));
        }
        sum.expect("it has some term")
    }

    /// Its operands are the counters, and then the parameters that it uses.
    fn map(&mut self, results: &[Expr]) -> Map {
        let used =
            results.iter().flat_map(|it| Polynomial::from(it).parameters()).sorted().dedup().collect_vec();
        let mut operands = self.draft.counters.iter().map(|it| it.0).collect_vec();
        let writer = Operands { depth: operands.len(), parameters: &used };
        let results = results.iter().map(|it| writer.affine(it)).collect();
        operands.extend(used.into_iter().map(|number| self.parameter(number)));
        Map { operands, results, takes_data: false }
    }

    fn index(&mut self, expr: &Expr) -> ValueId {
        let (map, result) =
            (self.map(std::slice::from_ref(expr)), self.draft.nest.add_value(nest::Type::Index, None));
        self.add(Action::Index { map, extreme: None, result }, None);
        result
    }

    fn integer(&mut self, polynomial: &Polynomial) -> ValueId {
        let mut sum = self.index(&polynomial.factor(&[]));
        for (monomial, factor) in polynomial.terms().filter(|term| !term.0.is_empty()) {
            let mut product = self.index(factor);
            for &number in monomial {
                let operands = vec![product, self.parameter(number)];
                product = self.temporary(nest::Type::Index, (Operator::MulI.into(), operands));
            }
            sum = self.temporary(nest::Type::Index, (Operator::AddI.into(), vec![sum, product]));
        }
        sum
    }

    /// The last operation of those that compute it.
    fn test(&mut self, predicate: &Predicate) -> (Operation, Vec<ValueId>) {
        let (relation, expr) = match predicate {
            Predicate::Holds(it) => {
                (if it.is_equality { Relation::Equal } else { Relation::GreaterOrEqual }, &it.expr)
            }
            Predicate::NotZero(expr) => (Relation::Unequal, expr),
            Predicate::All(parts) | Predicate::Any(parts) => {
                let operator =
                    if matches!(predicate, Predicate::All(_)) { Operator::And } else { Operator::Or };
                let first = self.test(&parts[0]);
                return parts[1..].iter().fold(first, |earlier, next| {
                    let (earlier, next) = (self.temporary(nest::Type::Integer(1), earlier), self.test(next));
                    (operator.into(), vec![earlier, self.temporary(nest::Type::Integer(1), next)])
                });
            }
        };
        let comparison = Detail::Comparison(Comparison { relation, is_unsigned: false });
        (
            Operation::new(Operator::CompareI, comparison),
            vec![self.index(expr), self.index(&Expr::constant(0))],
        )
    }

    fn block(&mut self, steps: &[Step], yields: impl IntoIterator<Item = NodeId>) -> nest::Block {
        let outer = std::mem::take(&mut self.draft.instructions);
        self.steps(steps);
        nest::Block {
            instructions: std::mem::replace(&mut self.draft.instructions, outer),
            yields: self.values(yields),
            end: None,
        }
    }

    fn carried(&mut self, all: &[dataflow::Carried]) -> Vec<nest::Carried> {
        let each = |it: &dataflow::Carried| {
            let [initial, current, last] = [it.initial, it.current, it.last].map(|it| self.value(it));
            let name = names::variable(self.dataflow[it.current].source);
            self.draft.nest.values[current.0].name = name.as_deref().and_then(nest::identifier);
            nest::Carried { initial, current, last }
        };
        all.iter().map(each).collect()
    }

    fn repeat_on_data(&mut self, it: &While) {
        let (carried, results) = (self.carried(&it.carried), self.values(it.results.iter().map(|it| it.0)));
        let yields = it.carried.iter().map(|it| it.next).chain(it.results.iter().map(|it| it.1));
        let body = self.block(&it.body, [it.again].into_iter().chain(yields));
        self.add(Action::While(nest::While { carried, results, body }), it.location);
    }

    fn repeat(&mut self, it: &Loop) {
        let (lower, upper) = (self.map(&it.lower), self.map(&it.upper));
        let (carried, counter) =
            (self.carried(&it.carried), self.draft.nest.add_value(nest::Type::Index, None));
        let is_new = |name: &String| self.draft.counters.iter().all(|outer| outer.1.as_ref() != Some(name));
        let name = it.name.as_deref().and_then(nest::identifier).filter(is_new);
        self.draft.counters.push((counter, name.clone()));
        let body = self.block(&it.body, it.carried.iter().map(|carried| carried.next));
        self.draft.counters.pop();
        let names = Vec::from_iter(name);
        self.add(
            Action::Loop(nest::Loop { counter, names, lower, upper, step: 1, carried, body }),
            it.location,
        );
    }

    fn branch(&mut self, it: &Branch) {
        let (results, test) =
            (self.values(it.results.iter().map(|it| it.0)), nest::Test::Value(self.value(it.condition)));
        let sides =
            [0, 1].map(|side| self.block(&it.sides[side], it.results.iter().map(|result| result.1[side])));
        self.add(
            Action::Branch(nest::Branch { test, sides, results }),
            self.dataflow[it.condition].source.location(),
        );
    }
}
