//! From a settled trace to the model: each store becomes a statement with a body of its own.

use std::collections::{BTreeSet, HashMap, HashSet};

use itertools::Itertools;
use kiln_math::{Atom, Condition, Expr};
use kiln_nest::{Action, Nest, Type, ValueId, limits};

use super::spill::Settled;
use super::trace::{Cause, Place, Reference, Store, TermId, TermKind, Trace, TracedArray, TracedCompound};
use super::{Result, refuse, skipping};
use crate::body::{accumulator, dataflow, text, total, work};
use crate::{
    Access, AccessKind, Array, ArrayId, Body, Compound, Memory, Node, NodeId, NodeKind, Origin, Piece,
    Region, Schedule, Scop, Statement, StatementId, Work,
};

pub fn assemble(nest: Nest, trace: Trace) -> Result<Region> {
    if trace.stores.len() > limits::STATEMENTS {
        return refuse(format!("it has more than {} statements", limits::STATEMENTS));
    }
    let mut settled = Settled::new(&nest, trace);
    settled.trace.stores.retain(|store| !store.place.scope.domain.cases.is_empty());
    if settled.trace.stores.is_empty() {
        return refuse("it stores nothing");
    }
    let (mut statements, mut bodies): (Vec<_>, Vec<_>) = settled
        .trace
        .stores
        .iter()
        .enumerate()
        .map(|(number, store)| statement(&settled, number, store))
        .unzip();
    let Settled { trace, has_costly_total, .. } = settled;
    let parameters = renumber_parameters(&nest, &trace.parameters, &mut statements, &mut bodies);
    if parameters.len() > limits::PARAMETERS {
        return refuse(format!("it has more than {} parameters", limits::PARAMETERS));
    }

    let mut namespace = Namespace::default();
    for iterator in statements.iter().flat_map(|statement| &statement.iterators) {
        namespace.reserve(iterator);
    }
    name_statements(&trace.stores, &mut statements, &mut namespace);
    let mut outside: HashMap<ValueId, String> = HashMap::new();
    let mut name = |value: ValueId, stem: &str| {
        outside.entry(value).or_insert_with(|| namespace.claim(nest[value].name.clone(), stem)).clone()
    };
    let parameter_names = parameters.iter().map(|&parameter| name(parameter, "N")).collect();
    for node in bodies.iter().flat_map(|body| &body.nodes) {
        match node.kind {
            NodeKind::Outside(value) if nest.literal(value).is_none() => name(value, "x"),
            _ => continue,
        };
    }
    // With another number of arrays, the stored names are for other loops.
    let mut attached =
        nest.array_names.iter().filter(|_| nest.array_names.len() == trace.arrays.len()).cloned();
    let is_numbered =
        |array: &TracedArray| nest.numbers_scalars && !matches!(array.storage.memory, Memory::Given(_));
    let arrays = trace.arrays.iter().map(|array| Array {
        name: namespace.claim(
            attached.next().or_else(|| array.name.clone().filter(|_| !is_numbered(array))),
            if array.extents.is_empty() { "t" } else { "buffer" },
        ),
        alias: None,
        extents: array.extents.clone(),
        element_bytes: array.storage.element.bytes().expect("checked by the walk"),
        contiguous: array.contiguous,
        may_alias: array.may_alias,
        lower_bounds: array.lower_bounds.clone(),
        fresh_loops: array.fresh_loops,
        inspection: array.inspection,
        lifetime: array.lifetime,
    });
    let mut arrays = arrays.collect_vec();
    for (array, traced) in arrays.iter_mut().zip(&trace.arrays) {
        if is_numbered(traced) && traced.name.as_ref().is_some_and(|name| *name != array.name) {
            array.alias = Some(std::mem::replace(&mut array.name, namespace.claim(traced.name.clone(), "t")));
        }
    }
    // Labels come last, so that no other name depends on them.
    for (statement, store) in statements.iter_mut().zip(&trace.stores) {
        if store.name.is_none() && store.label.is_some() {
            statement.alias =
                Some(std::mem::replace(&mut statement.name, namespace.claim(store.label.clone(), "S")));
        }
    }
    let mut scop = Scop {
        parameters: parameter_names,
        context: Condition::always(),
        arrays,
        original: source_order(&trace.stores, &statements),
        statements,
    };
    for (id, body) in scop.statement_ids().zip(&bodies) {
        scop.statements[id.0].text = text::show(&nest, &scop, id, body, &outside);
    }
    let cancelled = trace.parameters.into_iter().filter(|it| !parameters.contains(it)).collect();
    let results = trace.results.iter().map(|&(value, scalar)| (value, final_value(&nest[value].ty, scalar)));
    Ok(Region {
        scop,
        ending: None,
        hoisted: trace.hoisted,
        parameters,
        cancelled,
        may_skip_most: skipping::may_skip_most(&nest, &trace.on_data),
        has_costly_total,
        storage: trace.arrays.into_iter().map(|array| array.storage).collect(),
        bodies,
        locations: trace.stores.into_iter().map(|store| store.location).collect(),
        results: results.collect(),
        names: trace.names,
        nest,
    })
}

/// Copies the terms that one statement evaluates.
struct Copier<'a> {
    settled: &'a Settled<'a>,
    place: &'a Place,
    nodes: Vec<Node>,
    accesses: Vec<Access>,
    copies: HashMap<TermId, NodeId>,
    /// Loads of one cell are one load, as nothing is written while a statement reads.
    loads: HashMap<(Reference, bool), NodeId>,
}

impl Copier<'_> {
    fn node(&mut self, term: TermId) -> NodeId {
        let id = self.settled.resolve(term, self.place.time);
        if let Some(&node) = self.copies.get(&id) {
            return node;
        }
        let term = &self.settled.trace[id];
        let kind = match &term.kind {
            TermKind::Outside(value) => NodeKind::Outside(*value),
            TermKind::Index(expr) => NodeKind::Index(expr.clone()),
            TermKind::Holds(condition) => NodeKind::Holds(condition.clone()),
            TermKind::Load(source) => {
                let key = (source.clone(), !term.place.scope.guards.is_empty());
                if let Some(&node) = self.loads.get(&key) {
                    return node;
                }
                let unmodelled_subscripts = self.access(source, AccessKind::Read, key.1);
                self.loads.insert(key, NodeId(self.nodes.len()));
                NodeKind::Load { access: self.accesses.len() - 1, unmodelled_subscripts }
            }
            TermKind::Apply { operation, instruction, result, operands } => {
                let operands = operands.iter().map(|&operand| self.node(operand)).collect();
                NodeKind::Apply {
                    operation: operation.clone(),
                    instruction: *instruction,
                    result: *result,
                    operands,
                }
            }
            &TermKind::Choice { condition, then, otherwise } => {
                let [condition, then, otherwise] = [condition, then, otherwise].map(|term| self.node(term));
                NodeKind::Choice { condition, then, otherwise }
            }
            TermKind::Compound(traced) => self.compound(traced),
        };
        let level = match kind {
            NodeKind::Outside(_) => Some(0),
            _ => term.place.surrounds(self.place).then_some(term.place.scope.guards.len()),
        };
        let sets_errno = matches!(&kind, NodeKind::Apply { operation, .. } if operation.sets_errno())
            || kind.operands().iter().any(|operand| self.nodes[operand.0].sets_errno);
        self.nodes.push(Node {
            ty: term.ty.clone(),
            kind,
            level,
            is_invariant: term.is_invariant,
            sets_errno,
        });
        self.copies.insert(id, NodeId(self.nodes.len() - 1));
        NodeId(self.nodes.len() - 1)
    }

    /// Adds an access, and returns its unmodelled subscripts.
    fn access(&mut self, reference: &Reference, kind: AccessKind, conditional: bool) -> Vec<NodeId> {
        let unmodelled = reference.unmodelled().map(|term| self.node(term)).collect();
        let changing = reference.unmodelled().fold(0, |all, term| all | self.iterators(term));
        self.accesses.push(Access {
            array: reference.array,
            kind,
            subscripts: reference.modelled(),
            conditional,
            cases: Vec::new(),
            steady: if reference.unmodelled().next().is_some() { !changing } else { 0 },
        });
        unmodelled
    }

    fn compound(&mut self, traced: &TracedCompound) -> NodeKind {
        let (nest, inputs) = (self.settled.nest, traced.inputs.iter().map(|it| self.node(it.1)).collect());
        let applied = nest.walk(&[traced.instruction]).into_iter().filter_map(|it| match &nest[it].action {
            Action::Apply { operation, .. } => Some(operation.clone()),
            _ => None,
        });
        let mut compound = Compound {
            instruction: traced.instruction,
            inputs: traced.inputs.iter().map(|it| it.0).collect(),
            accesses: HashMap::new(),
            outputs: Vec::new(),
            operations: applied.collect(),
        };
        for touch in &traced.touches {
            let loaded = touch.sources.iter().map(|&it| &traced.touches[it]);
            let loaded = loaded.map(|it| self.iterators_of_cell(it.array, &it.subscripts, self.place));
            let changing =
                touch.inputs.iter().map(|&it| self.iterators(it)).chain(loaded).fold(0, |all, it| all | it);
            let access = Access {
                array: touch.array,
                kind: if touch.is_write { AccessKind::Write } else { AccessKind::Read },
                subscripts: touch.subscripts.clone(),
                conditional: matches!(touch.cause, Cause::Instruction(_))
                    || !self.place.scope.guards.is_empty(),
                cases: Vec::new(),
                steady: if touch.subscripts.contains(&None) { !changing } else { 0 },
            };
            let number = self.accesses.iter().position(|it| *it == access).unwrap_or(self.accesses.len());
            self.accesses.extend((number == self.accesses.len()).then_some(access));
            match touch.cause {
                Cause::Instruction(instruction) => _ = compound.accesses.insert(instruction, number),
                Cause::Result(value) => compound.outputs.push((value, number)),
            }
        }
        NodeKind::Compound { compound, inputs }
    }

    /// A bit for each iterator whose steps may change a term.
    fn iterators(&self, term: TermId) -> u64 {
        let own = self.settled.reachable(vec![term], self.place.time).into_iter().map(|it| {
            let term = &self.settled.trace[it];
            match &term.kind {
                TermKind::Index(expr) => dataflow::iterators(expr),
                TermKind::Holds(it) => {
                    it.constraints().fold(0, |all, it| all | dataflow::iterators(&it.expr))
                }
                TermKind::Load(it) => self.iterators_of_cell(it.array, &it.modelled(), &term.place),
                _ => 0,
            }
        });
        own.fold(0, |all, it| all | it)
    }

    fn iterators_of_cell(&self, array: ArrayId, subscripts: &[Option<Expr>], place: &Place) -> u64 {
        let trace = &self.settled.trace;
        match trace.stores.iter().flat_map(|it| trace.written(it)).any(|it| it.0 == array) {
            true => (1 << place.depth()) - 1,
            false => subscripts.iter().flatten().fold(0, |all, it| all | dataflow::iterators(it)),
        }
    }
}

/// Its name and text are left for later.
fn statement(settled: &Settled, number: usize, store: &Store) -> (Statement, Body) {
    let mut copier = Copier {
        settled,
        place: &store.place,
        nodes: Vec::new(),
        accesses: Vec::new(),
        copies: HashMap::new(),
        loads: HashMap::new(),
    };
    let scope = &store.place.scope;
    let guards = scope.guards.iter().map(|&(condition, side)| (copier.node(condition), side)).collect_vec();
    let value = copier.node(store.value);
    let is_compound = matches!(copier.nodes[value.0].kind, NodeKind::Compound { .. });
    let unmodelled_subscripts = if is_compound {
        Vec::new()
    } else {
        copier.access(&store.target, AccessKind::Write, !guards.is_empty())
    };
    let mut body = Body { nodes: copier.nodes, guards, value, unmodelled_subscripts };
    body.restore_conditions();
    let accumulator = accumulator::find(&body, &copier.accesses);
    let histogram = accumulator::find_histogram(&body, &copier.accesses);
    let total = total::find(&body, &copier.accesses).filter(|_| accumulator.is_none());
    let statement = Statement {
        name: String::new(),
        alias: None,
        iterators: scope.loops.iter().map(|around| around.iterator.clone()).collect(),
        domain: scope.domain.clone(),
        text: String::new(),
        work: Work { accumulator, histogram, total, ..work::of(&body, settled.nest) },
        dataflow: dataflow::of(&body, settled.nest),
        accesses: copier.accesses,
        origin: Origin::Source(number),
    };
    (statement, body)
}

fn final_value(ty: &Type, scalar: ArrayId) -> Body {
    let kind = NodeKind::Load { access: scalar.0, unmodelled_subscripts: Vec::new() };
    let load = Node { ty: ty.clone(), kind, level: Some(0), is_invariant: false, sets_errno: false };
    Body { nodes: vec![load], guards: Vec::new(), value: NodeId(0), unmodelled_subscripts: Vec::new() }
}

/// Spills are numbered apart, so that the author's statements keep their names whatever needs spilling.
fn name_statements(stores: &[Store], statements: &mut [Statement], namespace: &mut Namespace) {
    let given = stores.iter().map(|store| store.name.clone()).collect_vec();
    for (statement, name) in statements.iter_mut().zip(&given) {
        let is_unique = |name: &&String| given.iter().flatten().filter(|other| other == name).count() == 1;
        statement.name = name
            .as_ref()
            .filter(is_unique)
            .filter(|name| namespace.reserve(name))
            .cloned()
            .unwrap_or_default();
    }
    for (statement, store) in statements.iter_mut().zip(stores).filter(|pair| pair.0.name.is_empty()) {
        statement.name = namespace.claim(None, if store.is_spill { "T" } else { "S" });
    }
}

fn source_order(stores: &[Store], statements: &[Statement]) -> Schedule {
    let piece = |(number, (store, statement)): (usize, (&Store, &Statement))| {
        let loops = store.place.scope.loops.iter().map(|around| around.time);
        Piece::identity(StatementId(number), loops.chain([store.place.time]).collect(), &statement.iterators)
    };
    let mut schedule = Schedule { pieces: stores.iter().zip(statements).enumerate().map(piece).collect() };
    schedule.normalize();
    schedule
}

/// Keeps the candidates that are in use: the function's arguments in order, then the rest as they were met.
fn renumber_parameters(
    nest: &Nest,
    candidates: &[ValueId],
    statements: &mut [Statement],
    bodies: &mut [Body],
) -> Vec<ValueId> {
    let mut exprs: Vec<&mut Expr> = Vec::new();
    let mut conditions: Vec<&mut Condition> = Vec::new();
    for statement in statements {
        conditions.push(&mut statement.domain);
        exprs.extend(statement.accesses.iter_mut().flat_map(|access| &mut access.subscripts).flatten());
    }
    for node in bodies.iter_mut().flat_map(|body| &mut body.nodes) {
        match &mut node.kind {
            NodeKind::Index(expr) => exprs.push(expr),
            NodeKind::Holds(condition) => conditions.push(condition),
            _ => {}
        }
    }
    let constraints = conditions.into_iter().flat_map(|condition| &mut condition.cases).flatten();
    exprs.extend(constraints.map(|constraint| &mut constraint.expr));

    let mut used = BTreeSet::new();
    exprs.iter().for_each(|expr| collect_parameters(expr, &mut used));
    let rank = |&index: &usize| nest[candidates[index]].argument.unwrap_or(usize::MAX);
    let kept = used.into_iter().sorted_by_key(rank).collect_vec();
    for expr in exprs {
        *expr = expr.substitute(&|atom| match atom {
            Atom::Parameter(old) => kept.iter().position(|kept| kept == old).map(Expr::parameter),
            _ => None,
        });
    }
    kept.into_iter().map(|index| candidates[index]).collect()
}

fn collect_parameters(expr: &Expr, used: &mut BTreeSet<usize>) {
    for (atom, _) in expr.terms() {
        match atom {
            Atom::Parameter(index) => used.extend([*index]),
            Atom::Floor(inner, _) => collect_parameters(inner, used),
            Atom::Iterator(_) => {}
        }
    }
}

/// Hands out each name once.
#[derive(Default)]
struct Namespace(HashSet<String>);

impl Namespace {
    fn reserve(&mut self, name: &str) -> bool {
        self.0.insert(name.to_owned())
    }

    /// `wanted` or a variant of it; without a wish, `stem` and a number.
    fn claim(&mut self, wanted: Option<String>, stem: &str) -> String {
        let variants = wanted.iter().flat_map(|name| {
            std::iter::once(name.clone()).chain((2..).map(move |number| format!("{name}_{number}")))
        });
        let numbered = (0..).map(|number| format!("{stem}{number}"));
        variants.chain(numbered).find(|name| self.reserve(name)).expect("the candidates never end")
    }
}
