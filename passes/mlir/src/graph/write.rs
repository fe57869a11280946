//! A graph's operators as affine loops, in the place of those that they were read from.

use std::collections::{HashMap, HashSet};
use std::ops::Range;
use std::rc::Rc;

use itertools::Itertools;
use kiln_graph::{BufferId, Cell, Memory, Operator, Term};
use kiln_math::{Atom, Expr};
use melior::dialect::{arith, memref};
use melior::ir::attribute::{ArrayAttribute, IntegerAttribute};
use melior::ir::operation::OperationBuilder;

use super::constants::Globals;
use super::read::{Parameter, Reading};
use crate::emit::Builder;
use crate::ir::ods::affine;
use crate::ir::prelude::*;
use crate::ir::{AffineExpr, AffineMap, Operation};
use crate::lift::label;
use crate::operations;

struct Writer<'a, 'c> {
    reading: &'a Reading<'c>,
    builder: Builder<'c>,
    memrefs: &'a HashMap<BufferId, Value<'c>>,
    iterators: Vec<Value<'c>>,
    parameters: HashMap<usize, Value<'c>>,
    /// What the block at hand has computed.
    terms: HashMap<*const Term, Value<'c>>,
    loads: HashMap<Cell, Value<'c>>,
    accumulator: Option<Value<'c>>,
}

/// # Safety
/// It erases operations of the block, to which no reference may be used again.
pub unsafe fn write<'c>(reading: Reading<'c>, globals: &mut Globals<'c>) {
    for &(nest, _) in reading.nests.iter().filter(|it| it.1) {
        let copy = reading.block.insert_operation_before(nest, Operation::clone(&nest));
        for own in copy.descendants().into_iter().rev() {
            let is_dead = own.result_count() > 0 && own.all_results().iter().all(|it| it.uses().is_empty());
            if is_dead || own.name_str().ends_with(".store") {
                drop(unsafe { own.detach() });
            }
        }
    }
    let buffers =
        |it: &Operator| it.read_buffers().into_iter().chain([it.target.buffer]).unique().collect_vec();
    let operators = reading.graph.operators().collect_vec();
    let last: HashMap<BufferId, usize> =
        (0..).zip(&operators).flat_map(|(at, it)| buffers(it).into_iter().map(move |it| (it, at))).collect();
    let mut memrefs = HashMap::new();
    for (at, operator) in operators.into_iter().enumerate() {
        let (anchor, location) =
            (reading.operations[operator.anchor], location_of(&reading, &operator.sources));
        for buffer in buffers(operator) {
            if !memrefs.contains_key(&buffer) {
                let mut writer = Writer::new(&reading, &memrefs, location);
                let memref = writer.memref(buffer, globals);
                writer.builder.finish_before(anchor);
                memrefs.insert(buffer, memref);
            }
        }
        let mut writer = Writer::new(&reading, &memrefs, location);
        writer.operator(operator);
        for buffer in buffers(operator)
            .into_iter()
            .filter(|it| last[it] == at && reading.graph[*it].memory == Memory::Private)
        {
            let (memref, release) = (memrefs[&buffer], memref::dealloc(memrefs[&buffer], location));
            // One that is filled in front of the loop around the block outlives that loop.
            match memref.block().filter(|&it| it != reading.block).zip(reading.block.parent_operation()) {
                Some((outer, around)) => outer.insert_operation_after(around, release),
                None => writer.builder.append(|_, _| release),
            };
        }
        writer.builder.finish_before(anchor);
    }
    unsafe { erase_old(&reading) }
}

/// The nests, the buffers that have become private, and the views that nothing uses any more.
unsafe fn erase_old(reading: &Reading) {
    let private =
        reading.memrefs.iter().zip(&reading.graph.buffers).filter(|it| it.1.memory == Memory::Private);
    let private: HashSet<Key<Value>> = private.map(|it| Key(*it.0)).collect();
    let mut doomed: HashSet<Key<OperationRef>> = reading.nests.iter().map(|it| Key(it.0)).collect();
    let mut answered = Vec::new();
    for operation in reading.block.operations().into_iter().flat_map(|it| it.descendants()) {
        let Some(memref) = operation.all_operands().first().copied().filter(|it| it.ty().is_mem_ref()) else {
            continue;
        };
        let view = reading.views.get(&Key(memref)).and_then(Option::as_ref);
        let Some(view) = view.filter(|it| private.contains(&Key(reading.memrefs[it.buffer.0]))) else {
            continue;
        };
        if operation.name_str() == "memref.dim" {
            let size = view.shape
                [operation.operand_at(1).as_constant().expect("or it would be a use") as usize]
                .clone();
            let none = HashMap::new();
            let mut writer = Writer::new(reading, &none, operation.location());
            let value = writer.index(&size);
            writer.builder.finish_before(operation);
            operation
                .result_at(0)
                .uses()
                .into_iter()
                .for_each(|(user, at)| user.edit().set_operand(at, value));
            answered.push(operation);
        }
        doomed.extend((operation.name_str() == "memref.dealloc").then_some(Key(operation)));
    }
    answered.into_iter().for_each(|it| drop(unsafe { it.detach() }));
    for operation in reading.block.operations().into_iter().rev() {
        let is_glue = operation.name_str().starts_with("memref.") && operation.is_effect_free()
            || operation.all_results().iter().any(|it| private.contains(&Key(*it)));
        if doomed.contains(&Key(operation))
            || is_glue && operation.all_results().iter().all(|it| it.uses().is_empty())
        {
            drop(unsafe { operation.detach() });
        }
    }
}

/// The last of them that has a name comes first, and so names the statement.
fn location_of<'c>(reading: &Reading<'c>, sources: &[usize]) -> Location<'c> {
    let all = sources
        .iter()
        .rev()
        .map(|&it| reading.operations[it])
        .sorted_by_key(|it| label(it.location()).is_none());
    let all = all.map(|it| it.location()).collect_vec();
    all[0].fused_with(&all[1..])
}

/// `operands` has a place for each atom.
fn affine_expr(expr: &Expr, operands: &[Atom]) -> AffineExpr {
    use crate::ir::AffineOperator::*;
    let term = |(atom, factor): &(Atom, i64)| {
        let own = match atom {
            Atom::Floor(inner, divisor) => {
                affine_expr(inner, operands).binary(FloorDiv, AffineExpr::Constant(*divisor))
            }
            _ => {
                AffineExpr::Operand(operands.iter().position(|it| it == atom).expect("it has been collected"))
            }
        };
        own.binary(Mul, AffineExpr::Constant(*factor))
    };
    let terms = expr.terms().iter().map(term).chain([AffineExpr::Constant(expr.constant_term())]);
    terms.reduce(|sum, it| sum.binary(Add, it)).expect("there is a constant")
}

fn atoms(expr: &Expr) -> Vec<Atom> {
    let own = |atom: &Atom| if let Atom::Floor(inner, _) = atom { atoms(inner) } else { vec![atom.clone()] };
    expr.terms().iter().flat_map(|it| own(&it.0)).collect()
}

/// An `affine.for` from 0 up to the least result of a map. `body` takes the counter and the carried values.
pub fn counted<'c>(
    builder: &mut Builder<'c>,
    (upper, operands): (Attribute<'c>, Vec<Value<'c>>),
    initial: &[Value<'c>],
    body: crate::ir::Region<'c>,
) -> Vec<Value<'c>> {
    let zero = AffineMap { operands: 0, results: vec![AffineExpr::Constant(0)] };
    let made = builder.append(|context, at| {
        let plain = affine::AffineForOperation::builder(context, at).lower_bound_operands(&[]);
        let plain = plain
            .upper_bound_operands(&operands)
            .inits(initial)
            .lower_bound_map(zero.to_attribute(context, 0));
        let plain = plain.upper_bound_map(upper).step(IntegerAttribute::new(Type::index(context), 1));
        with_attributes(
            plain.results(&types_of(initial)).region(body).build(),
            segments(context, [&[], &operands, initial]),
        )
    });
    made.all_results()
}

impl<'a, 'c> Writer<'a, 'c> {
    fn new(
        reading: &'a Reading<'c>,
        memrefs: &'a HashMap<BufferId, Value<'c>>,
        location: Location<'c>,
    ) -> Self {
        let (iterators, parameters, terms, loads, accumulator) = Default::default();
        Writer {
            reading,
            builder: Builder::new(location),
            memrefs,
            iterators,
            parameters,
            terms,
            loads,
            accumulator,
        }
    }

    fn memref(&mut self, id: BufferId, globals: &mut Globals<'c>) -> Value<'c> {
        let (reading, context) = (self.reading, self.builder.context);
        let buffer = &reading.graph[id];
        let sizes = buffer.shape.iter().map(Expr::as_constant).map(|it| it.map(|it| it.max(0))).collect_vec();
        let element = reading.elements[buffer.element.host];
        let at = self.builder.location;
        let named = label(at).map(|it| Location::name(context, &format!("{it}_out"), at));
        if let Some(named) = named.filter(|_| buffer.memory == Memory::Local) {
            reading.memrefs[id.0].defining_operation().inspect(|it| it.edit().set_location(named));
        }
        match &buffer.memory {
            Memory::Private => {
                let zero = self.builder.index(0);
                let unknown = buffer.shape.iter().filter(|it| it.as_constant().is_none());
                let unknown = unknown.map(|it| self.index(it)).collect_vec();
                // A loop may have had a negative bound.
                let unknown =
                    unknown.into_iter().map(|it| self.builder.binary(arith::maxsi, it, zero)).collect_vec();
                let line =
                    IntegerAttribute::new(integer_type(context, 64), kiln_target::Machine::LINE_BYTES as i64);
                let at = named.unwrap_or(self.builder.location);
                let ty = memref_type(&sizes, element);
                self.builder
                    .append(|context, _| memref::alloc(context, ty, &unknown, &[], Some(line), at))
                    .result_at(0)
            }
            Memory::Packed(source) => {
                let strides = reading.graph[source.buffer].shape.iter().zip(&source.subscripts);
                let place = strides.fold(Expr::constant(0), |all, (size, it)| {
                    all * size.as_constant().unwrap_or(0) + it.clone()
                });
                globals.packed(
                    &mut self.builder,
                    reading.memrefs[source.buffer.0],
                    &place,
                    memref_type(&sizes, element),
                )
            }
            _ if buffer.merged.iter().all(|&it| it == 1) => reading.memrefs[id.0],
            _ => {
                let (whole, mut numbers) = (reading.memrefs[id.0], 0..);
                let groups = buffer
                    .merged
                    .iter()
                    .map(|&count| numbers.by_ref().take(count).collect_vec())
                    .collect_vec();
                let declared = whole.ty().shape();
                let sizes = groups
                    .iter()
                    .map(|group| group.iter().map(|&it: &usize| declared[it]).product())
                    .collect_vec();
                let number = |&it: &usize| integer_attribute(integer_type(context, 64), it as i64);
                let groups = groups
                    .iter()
                    .map(|it| ArrayAttribute::new(context, &it.iter().map(number).collect_vec()).into());
                let groups = ArrayAttribute::new(context, &groups.collect_vec());
                let made = self.builder.append(|_, at| {
                    let plain = OperationBuilder::new("memref.collapse_shape", at).add_operands(&[whole]);
                    let plain = plain.add_results(&[memref_type(&sizes, element).into()]).build();
                    with_attributes(plain.expect("no type is inferred"), [("reassociation", groups.into())])
                });
                made.result_at(0)
            }
        }
    }

    fn operator(&mut self, operator: &Operator) {
        // A size is a symbol only outside the loops.
        let exprs = operator.exprs().chain(&operator.extents).chain(&operator.conditions);
        exprs.flat_map(atoms).filter(|it| matches!(it, Atom::Parameter(_))).for_each(|it| _ = self.atom(&it));
        if operator.conditions.is_empty() {
            return self.store(operator);
        }
        let once = self.map(&[&operator.conditions[..], &[Expr::constant(1)]].concat());
        let context = self.builder.context;
        self.builder.enter(&[Type::index(context)]);
        self.store(operator);
        self.builder.append(|context, at| affine::r#yield(context, &[], at));
        let body = self.builder.leave();
        counted(&mut self.builder, once, &[], body);
    }

    fn store(&mut self, operator: &Operator) {
        self.loops(operator, operator.outer(), &[], &mut |writer, _| {
            if let Some(reduction) = &operator.reduction {
                let (initial, own) =
                    (writer.term(&reduction.initial), writer.reading.operations[reduction.source]);
                let location = std::mem::replace(&mut writer.builder.location, own.location());
                let last = writer.loops(operator, operator.inner(), &[initial], &mut |writer, so_far| {
                    writer.accumulator = Some(so_far[0]);
                    vec![writer.term(&reduction.step)]
                });
                (writer.accumulator, writer.builder.location) = (Some(last[0]), location);
            }
            let value = writer.term(&operator.value);
            writer.access(&operator.target, Some(value));
            Vec::new()
        });
    }

    fn loops(
        &mut self,
        operator: &Operator,
        loops: Range<usize>,
        carried: &[Value<'c>],
        body: &mut dyn FnMut(&mut Self, &[Value<'c>]) -> Vec<Value<'c>>,
    ) -> Vec<Value<'c>> {
        if loops.is_empty() {
            return body(self, carried);
        }
        let upper = self.map(&operator.extents[loops.start..=loops.start]);
        let arguments = self
            .builder
            .enter(&[vec![Type::index(self.builder.context)], types_of(carried)].concat())
            .arguments();
        let outer = (std::mem::take(&mut self.terms), std::mem::take(&mut self.loads));
        self.iterators.push(arguments[0]);
        let next = self.loops(operator, loops.start + 1..loops.end, &arguments[1..], body);
        self.iterators.pop();
        (self.terms, self.loads) = outer;
        self.builder.append(|context, at| affine::r#yield(context, &next, at));
        let body = self.builder.leave();
        counted(&mut self.builder, upper, carried, body)
    }

    fn term(&mut self, term: &Rc<Term>) -> Value<'c> {
        if let Some(&known) = self.terms.get(&Rc::as_ptr(term)) {
            return known;
        }
        let (reading, operands) =
            (self.reading, term.operands().iter().map(|it| self.term(it)).collect_vec());
        let value = match &**term {
            Term::Accumulator => return self.accumulator.expect("it is in or behind a reduction"),
            Term::Outside(number) => reading.outside[*number],
            Term::Index(expr) => self.index(expr),
            Term::Load(cell) => self.loads.get(cell).copied().unwrap_or_else(|| {
                let loaded = self.access(cell, None).result_at(0);
                *self.loads.entry(cell.clone()).or_insert(loaded)
            }),
            Term::Gather(buffer, _) => self
                .builder
                .append(|_, at| memref::load(reading.memrefs[buffer.0], &operands, at))
                .result_at(0),
            Term::Apply(operation, _) => {
                let model = reading.operations[operation.host];
                self.builder
                    .append(|_, _| operations::recreate(model, &operands, &types_of(&model.all_results())))
                    .result_at(0)
            }
        };
        self.terms.insert(Rc::as_ptr(term), value);
        value
    }

    /// A store if there is a value.
    fn access(&mut self, cell: &Cell, value: Option<Value<'c>>) -> OperationRef<'c> {
        let memref = self.memrefs[&cell.buffer];
        if !cell.subscripts.iter().all(|it| self.fits_a_map(it)) {
            let indices = cell.subscripts.iter().map(|it| self.index(it)).collect_vec();
            return self.builder.append(|_, at| match value {
                Some(value) => memref::store(value, memref, &indices, at),
                None => memref::load(memref, &indices, at),
            });
        }
        let (map, operands) = self.map(&cell.subscripts);
        self.builder.append(|context, at| match value {
            Some(value) => Operation::from(affine::store(context, value, memref, &operands, map, at)),
            None => affine::load(context, memref.ty().element(), memref, &operands, map, at).into(),
        })
    }

    fn fits_a_map(&self, expr: &Expr) -> bool {
        !expr.mentions(&|atom| matches!(*atom, Atom::Parameter(it) if !self.reading.is_symbol(it)))
    }

    fn map(&mut self, exprs: &[Expr]) -> (Attribute<'c>, Vec<Value<'c>>) {
        let is_iterator = |it: &Atom| matches!(it, Atom::Iterator(_));
        let operands =
            exprs.iter().flat_map(atoms).unique().sorted_by_key(|it| !is_iterator(it)).collect_vec();
        let map = AffineMap {
            operands: operands.len(),
            results: exprs.iter().map(|it| affine_expr(it, &operands)).collect(),
        };
        let map =
            map.to_attribute(self.builder.context, operands.iter().filter(|it| is_iterator(it)).count());
        (map, operands.iter().map(|it| self.atom(it)).collect())
    }

    fn index(&mut self, expr: &Expr) -> Value<'c> {
        if self.fits_a_map(expr) && !expr.is_affine() {
            let (map, operands) = self.map(std::slice::from_ref(expr));
            return self.builder.pure(|context, at| {
                let plain =
                    OperationBuilder::new(affine::AffineApplyOperation::name(), at).add_operands(&operands);
                with_attributes(
                    plain.add_results(&[Type::index(context)]).build().expect("no type is inferred"),
                    [("map", map)],
                )
            });
        }
        let start = self.builder.index(expr.constant_term());
        expr.terms().iter().fold(start, |sum, (atom, factor)| {
            let value = self.atom(atom);
            let term = self.builder.scale(value, *factor);
            self.builder.add(sum, term)
        })
    }

    fn atom(&mut self, atom: &Atom) -> Value<'c> {
        match *atom {
            Atom::Iterator(depth) => self.iterators[depth],
            Atom::Parameter(number) => {
                *self.parameters.entry(number).or_insert_with(|| match self.reading.parameters[number] {
                    Parameter::Value(value) => value,
                    Parameter::Extent(memref, dimension) => {
                        let dimension = self.builder.index(dimension as i64);
                        self.builder.binary(memref::dim, memref, dimension)
                    }
                })
            }
            Atom::Floor(ref inner, divisor) => {
                let (value, divisor) = (self.index(inner), self.builder.index(divisor));
                self.builder.divide(value, divisor)
            }
        }
    }
}
