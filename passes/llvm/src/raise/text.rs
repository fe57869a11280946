//! A region as a function of affine MLIR.

use std::collections::BTreeSet;
use std::fmt::Write;

use itertools::Itertools;
use kiln_math::{Atom, Expr, Polynomial};

use super::dataflow::{Action, Branch, Dataflow, Definition, Export, Loop, NodeId, Step};
use super::errno::Clock;
use super::memory::{Array, Memory};
use super::symbolic::{Parameter, Parameters, Test};
use super::{calls, names};
use crate::ir::*;

/// The function takes the arrays, the parameters, the arguments and, if it has opaque operations, a record
/// for `errno`. It returns whether it ran, and then the results.
pub struct Kernel {
    pub symbol: String,
    pub text: String,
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

/// What the optimizer is told of the function that a region lies in.
pub struct Host<'a> {
    /// The name that scripts know it by.
    pub name: &'a str,
    pub has_heap: bool,
    /// Why the region, although it has a model, must stay as it is.
    pub objection: Option<&'a str>,
}

struct Writer<'a> {
    dataflow: &'a Dataflow,
    memory: &'a Memory,
    clock: &'a Clock,
    symbol: &'a str,
    body: String,
    declarations: String,
    indent: usize,
    /// The names of the loops around the line being written.
    iterators: Vec<Option<String>>,
    accesses: usize,
    temporaries: usize,
    parameters: BTreeSet<usize>,
    given: Vec<NodeId>,
    calls: Vec<Call>,
}

pub fn kernel(
    dataflow: &Dataflow,
    memory: &Memory,
    parameters: &Parameters,
    clock: &Clock,
    symbol: &str,
    host: &Host,
) -> Kernel {
    let (body, declarations, iterators, given, calls) = Default::default();
    let mut writer = Writer {
        dataflow,
        memory,
        clock,
        symbol,
        body,
        declarations,
        indent: 1,
        iterators,
        accesses: 0,
        temporaries: 0,
        parameters: BTreeSet::new(),
        given,
        calls,
    };
    writer.steps(&dataflow.steps);
    let results = dataflow.exports.iter().filter_map(|(value, export)| match export {
        Export::Result(node) => Some((*value, *node)),
        Export::Known(_) => None,
    });
    let (results, nodes): (Vec<Value>, Vec<NodeId>) = results.unzip();
    let returned =
        ["%ran".to_owned()].into_iter().chain(nodes.iter().map(|&node| writer.name(node))).join(", ");
    let types =
        ["i1".to_owned()].into_iter().chain(results.iter().map(|value| scalar(value.ty()))).join(", ");
    writer.line(format!("return {returned} : {types}"), None);

    let (mut inputs, mut constants, mut arguments) = (Vec::new(), String::new(), Vec::new());
    for (number, array) in memory.arrays.iter().enumerate() {
        let family = array.family.map_or(String::new(), |family| format!(" {{kiln.family = {family}}}"));
        inputs.push(format!("%a{number}: {}{family} {}", memref(array), place(array.name.as_deref(), None)));
    }
    for &number in &writer.parameters {
        let name = if let Parameter::Value(value) = parameters.all[number] { names::of(value) } else { None };
        inputs.push(format!("%p{number}: index {}", place(name.as_deref(), None)));
    }
    for &id in &writer.given {
        let ty = scalar(dataflow[id].ty);
        match &dataflow[id].definition {
            Definition::Argument(value) => {
                inputs.push(format!("%v{}: {ty} {}", id.0, place(names::of(*value).as_deref(), None)));
                arguments.push(*value);
            }
            Definition::Constant(value) => {
                let constant = format!("\"arith.constant\"() <{{value = {value} : {ty}}}> : () -> {ty}");
                let _ = writeln!(constants, "  %v{} = {constant} loc(unknown)", id.0);
            }
            _ => {}
        }
    }
    inputs.extend((!writer.calls.is_empty()).then(|| "%errno: !llvm.ptr loc(\"errno\")".to_owned()));
    let start = dataflow
        .steps
        .iter()
        .find_map(|step| if let Action::Loop(it) = &step.action { it.location } else { None });
    let marks = [
        Some(format!("kiln.raised_from = {}", quoted(host.name))),
        (!host.has_heap).then(|| "kiln.no_heap".to_owned()),
        host.objection.map(|why| format!("kiln.objection = {}", quoted(why))),
    ];
    let text = format!(
        "{}func.func @{symbol}({}) -> ({types}) attributes {{{}}} {{\n  \
         %ran = arith.constant true loc(unknown)\n{constants}{}}} {}\n",
        writer.declarations,
        inputs.join(", "),
        marks.into_iter().flatten().join(", "),
        writer.body,
        place(None, start)
    );
    let parameters = writer.parameters.into_iter().collect();
    Kernel { symbol: symbol.to_owned(), text, parameters, arguments, calls: writer.calls }
}

impl Writer<'_> {
    fn line(&mut self, text: String, location: Option<Location>) {
        let _ = writeln!(self.body, "{}{text} {}", "  ".repeat(self.indent), place(None, location));
    }

    fn bare_line(&mut self, text: String) {
        let _ = writeln!(self.body, "{}{text}", "  ".repeat(self.indent));
    }

    /// Defines a value of its own, and returns its name.
    fn temporary(&mut self, operation: String) -> String {
        self.temporaries += 1;
        self.line(format!("%t{} = {operation}", self.temporaries), None);
        format!("%t{}", self.temporaries)
    }

    fn name(&mut self, node: NodeId) -> String {
        let is_given =
            matches!(self.dataflow[node].definition, Definition::Argument(_) | Definition::Constant(_));
        if is_given && !self.given.contains(&node) {
            self.given.push(node);
        }
        format!("%v{}", node.0)
    }

    fn names(&mut self, nodes: impl IntoIterator<Item = NodeId>) -> String {
        nodes.into_iter().map(|node| self.name(node)).join(", ")
    }

    fn types(&self, nodes: impl IntoIterator<Item = NodeId>) -> String {
        nodes.into_iter().map(|node| scalar(self.dataflow[node].ty)).join(", ")
    }

    fn steps(&mut self, steps: &[Step]) {
        for step in steps {
            match &step.action {
                Action::Define(node) => self.define(*node),
                Action::Store(access, value) => {
                    let text = format!("affine.store {}, {}", self.name(*value), self.next_access());
                    self.line(text, access.instruction.location());
                }
                Action::Loop(loop_) => self.affine_for(loop_),
                Action::Branch(branch) => self.branch(branch),
                Action::Need(..) | Action::Pass(_) => {}
            }
        }
    }

    fn define(&mut self, id: NodeId) {
        let node = &self.dataflow[id];
        let ty = scalar(node.ty);
        let operation = match &node.definition {
            Definition::Apply(name, properties, operands) => {
                let (values, types) = (self.names(operands.clone()), self.types(operands.clone()));
                format!("\"{name}\"({values}) {{{properties}}} : ({types}) -> {ty}")
            }
            Definition::Opaque { operands, stays_on_thread } => {
                self.call(id, operands, *stays_on_thread, &ty)
            }
            Definition::Load(_) => format!("affine.load {}", self.next_access()),
            Definition::Integer(form) => {
                format!("arith.index_cast {} : index to {ty}", self.integer(&form.polynomial))
            }
            Definition::Holds(test, _) => self.test(test),
            _ => unreachable!("no step defines such a node"),
        };
        self.line(format!("%v{} = {operation}", id.0), node.source.location());
    }

    fn call(&mut self, node: NodeId, operands: &[NodeId], stays_on_thread: bool, result: &str) -> String {
        let instruction = self.dataflow[node].source;
        let callee = instruction.callee().map_or("fmod".to_owned(), |callee| callee.value().source_name());
        let symbol = format!("{}.call{}", self.symbol, self.calls.len());
        let mut passed =
            operands.iter().map(|&it| (self.name(it), scalar(self.dataflow[it].ty))).collect_vec();
        passed.push(("%errno".to_owned(), "!llvm.ptr".to_owned()));
        let depth = self.clock.places.get(&node).map_or(0, |places| places.len() - 1);
        passed.extend((0..depth).map(|it| (format!("%i{it}"), "index".to_owned())));
        let [values, types] =
            [passed.iter().map(|it| &it.0).join(", "), passed.iter().map(|it| &it.1).join(", ")];
        let _ = writeln!(self.declarations, "func.func private @{symbol}({types}) -> {result} loc(unknown)");
        self.calls.push(Call { instruction, node, symbol: symbol.clone() });
        let marks = [
            (calls::sets_errno(instruction), ", kiln.sets_errno"),
            (calls::is_square_root(instruction) && operands.len() == 1, ", kiln.square_root"),
            (stays_on_thread, ", kiln.stays_on_thread"),
        ];
        let marks: String = marks.into_iter().filter(|mark| mark.0).map(|mark| mark.1).collect();
        format!(
            "func.call @{symbol}({values}) {{kiln.pure = {}{marks}}} : ({types}) -> {result}",
            quoted(&callee)
        )
    }

    fn next_access(&mut self) -> String {
        let (array, subscripts) = &self.memory.subscripts[self.accesses];
        self.accesses += 1;
        self.parameters.extend(subscripts.iter().flat_map(|it| Polynomial::from(it).parameters()));
        let subscripts = subscripts
            .iter()
            .map(|it| affine(it, &|depth| format!("%i{depth}"), &|it| format!("symbol(%p{it})")));
        format!("%a{array}[{}] : {}", subscripts.format(", "), memref(&self.memory.arrays[*array]))
    }

    /// An affine map with these results, applied to the iterators and parameters.
    fn map(&mut self, results: &[Expr]) -> String {
        let used: BTreeSet<usize> = results.iter().flat_map(|it| Polynomial::from(it).parameters()).collect();
        self.parameters.extend(&used);
        let depths = || 0..self.iterators.len();
        let list = |prefix: &str, numbers: &mut dyn Iterator<Item = usize>| {
            numbers.map(|it| format!("{prefix}{it}")).join(", ")
        };
        format!(
            "affine_map<({})[{}] -> ({})>({})[{}]",
            list("d", &mut depths()),
            list("s", &mut used.iter().copied()),
            results
                .iter()
                .map(|it| affine(it, &|depth| format!("d{depth}"), &|it| format!("s{it}")))
                .format(", "),
            list("%i", &mut depths()),
            list("%p", &mut used.iter().copied()),
        )
    }

    fn index(&mut self, expr: &Expr) -> String {
        let map = self.map(std::slice::from_ref(expr));
        self.temporary(format!("affine.apply {map}"))
    }

    fn integer(&mut self, polynomial: &Polynomial) -> String {
        let mut sum = self.index(&polynomial.factor(&[]));
        for (monomial, factor) in polynomial.terms().filter(|term| !term.0.is_empty()) {
            self.parameters.extend(monomial);
            let mut product = self.index(factor);
            for number in monomial {
                product = self.temporary(format!("arith.muli {product}, %p{number} : index"));
            }
            sum = self.temporary(format!("arith.addi {sum}, {product} : index"));
        }
        sum
    }

    /// The last operation of those that compute a test.
    fn test(&mut self, test: &Test) -> String {
        let (predicate, expr) = match test {
            Test::Holds(constraint) => (if constraint.is_equality { "eq" } else { "sge" }, &constraint.expr),
            Test::NotZero(expr) => ("ne", expr),
            Test::All(tests) | Test::Any(tests) => {
                let name = if matches!(test, Test::All(_)) { "arith.andi" } else { "arith.ori" };
                let first = self.test(&tests[0]);
                return tests[1..].iter().fold(first, |earlier, next| {
                    let (earlier, next) = (self.temporary(earlier), self.test(next));
                    format!("{name} {earlier}, {} : i1", self.temporary(next))
                });
            }
        };
        format!("arith.cmpi {predicate}, {}, {} : index", self.index(expr), self.index(&Expr::constant(0)))
    }

    fn block(&mut self, steps: &[Step], terminator: &str, yielded: Vec<NodeId>) {
        self.indent += 1;
        self.steps(steps);
        let values = if yielded.is_empty() {
            String::new()
        } else {
            format!(" {} : {}", self.names(yielded.clone()), self.types(yielded))
        };
        self.line(format!("{terminator}{values}"), None);
        self.indent -= 1;
    }

    /// What comes before an operation with these results, and after its operands.
    fn results(&mut self, results: Vec<NodeId>) -> (String, String) {
        match results.is_empty() {
            true => Default::default(),
            false => {
                (format!("{} = ", self.names(results.clone())), format!(" -> ({})", self.types(results)))
            }
        }
    }

    fn affine_for(&mut self, loop_: &Loop) {
        let (lower, upper) = (self.map(&loop_.lower), self.map(&loop_.upper));
        let (results, types) = self.results(loop_.carried.iter().map(|carried| carried.last).collect());
        let mut carried =
            loop_.carried.iter().map(|it| format!("{} = {}", self.name(it.current), self.name(it.initial)));
        let carried = if loop_.carried.is_empty() {
            String::new()
        } else {
            format!(" iter_args({})", carried.join(", "))
        };
        let depth = self.iterators.len();
        self.bare_line(format!(
            "{results}affine.for %i{depth} = max {lower} to min {upper}{carried}{types} {{"
        ));
        let name = loop_.name.clone().filter(|name| !self.iterators.iter().flatten().contains(name));
        self.iterators.push(name.clone());
        self.block(&loop_.body, "affine.yield", loop_.carried.iter().map(|carried| carried.next).collect());
        self.iterators.pop();
        self.bare_line(format!("}} {}", place(name.as_deref(), loop_.location)));
    }

    fn branch(&mut self, branch: &Branch) {
        let (results, types) = self.results(branch.results.iter().map(|result| result.0).collect());
        let condition = self.name(branch.condition);
        for (side, opening) in
            [format!("{results}scf.if {condition}{types} {{"), "} else {".to_owned()].into_iter().enumerate()
        {
            self.bare_line(opening);
            self.block(
                &branch.sides[side],
                "scf.yield",
                branch.results.iter().map(|result| result.1[side]).collect(),
            );
        }
        self.line("}".to_owned(), self.dataflow[branch.condition].source.location());
    }
}

fn affine(expr: &Expr, iterator: &dyn Fn(usize) -> String, parameter: &dyn Fn(usize) -> String) -> String {
    let terms = expr.terms().iter().map(|(atom, factor)| {
        let atom = match atom {
            Atom::Iterator(depth) => iterator(*depth),
            Atom::Parameter(number) => parameter(*number),
            Atom::Floor(inner, divisor) => {
                format!("(({}) floordiv {divisor})", affine(inner, iterator, parameter))
            }
        };
        if *factor == 1 { atom } else { format!("{atom} * {factor}") }
    });
    let constant = Some(expr.constant_term()).filter(|&constant| constant != 0 || expr.terms().is_empty());
    terms.chain(constant.map(|constant| constant.to_string())).join(" + ")
}

fn scalar(ty: Type) -> String {
    ty.float_bits().map_or(ty.spelling(), |bits| format!("f{bits}"))
}

fn memref(array: &Array) -> String {
    let known = |number: Option<i64>| number.map_or("?".to_owned(), |number| number.to_string());
    let sizes: String = array.dimensions.iter().map(|it| known(it.size.as_constant()) + "x").collect();
    let strides = array.dimensions.iter().map(|it| known(it.stride.as_constant())).join(", ");
    format!("memref<{sizes}{}, strided<[{strides}]>>", scalar(array.element))
}

fn place(name: Option<&str>, location: Option<Location>) -> String {
    let position = location
        .map(Location::in_caller)
        .map(|it| format!("{}:{}:{}", quoted(&it.file()), it.get_line(), it.get_column()));
    match (name, position) {
        (Some(name), Some(position)) => format!("loc({}({position}))", quoted(name)),
        (Some(name), None) => format!("loc({})", quoted(name)),
        (None, position) => format!("loc({})", position.as_deref().unwrap_or("unknown")),
    }
}

/// Any text as one of MLIR's strings.
fn quoted(text: &str) -> String {
    let escape = |byte: u8| match byte {
        b' '..=b'~' if !matches!(byte, b'"' | b'\\') => char::from(byte).to_string(),
        _ => format!("\\{byte:02X}"),
    };
    format!("\"{}\"", text.bytes().map(escape).join(""))
}
