//! A program as MLIR: its function and its statements.

mod cells;
mod templates;
mod values;

use cells::{memref_type, scratch_type};
use itertools::Itertools;
use kiln_harness::Element;

use super::write::{Language, Scratch, Writer};
use super::{Form, Listing, Loop, Program, Repeat, Statement, Test, Value};

const MOST_CELLS_ON_THE_STACK: i64 = 100_000;

/// Starts a comment that is code in the build without Kiln.
pub const ONLY_IN_THE_REFERENCE: &str = "// reference: ";

pub struct Mlir;

impl Language for Mlir {
    fn size(name: &str) -> String {
        format!("symbol(%{name})")
    }

    fn divided(sum: &str, division: &str, by: i64) -> String {
        format!("({sum}) {division} {by}")
    }
}

impl Program {
    /// The function takes `n`, `m`, `far` and the arrays.
    pub fn mlir(&self, name: &str) -> Listing {
        let mut writer = Writer::<Mlir>::twice(self, name, |writer| writer.statements(&self.body));
        let body = std::mem::take(&mut writer.text);
        writer.define_handles();
        writer.define_blurs(&body);
        let arguments = (0..self.arrays.len()).filter(|&it| !self.arrays[it].is_global);
        let arguments =
            arguments.map(|it| format!(", %A{it}: {}", memref_type(&writer.operand(it)))).join("");
        writer.listing(format!(
            "func.func @{name}(%n: index, %m: index, %far: index{arguments}) attributes {{llvm.emit_c_interface}} {{\n\
             {}{body}  return\n}}\n",
            writer.text
        ))
    }

    /// About how many operations a call runs at most, in either language.
    pub fn work(&self, sizes: [i64; 2]) -> i64 {
        let mut writer = Writer::<Mlir>::new(self, "", sizes);
        writer.statements(&self.body);
        writer.work
    }
}

impl Writer<'_, Mlir> {
    fn fresh_name(&mut self) -> String {
        format!("%v{}", self.fresh_number())
    }

    fn define(&mut self, operation: &str) -> String {
        let name = self.fresh_name();
        self.line(&format!("{name} = {operation}"));
        name
    }

    fn statements(&mut self, statements: &[Statement]) {
        for statement in statements {
            match statement {
                Statement::Store(access, value) => self.store(access, value),
                Statement::Let(element, value) => {
                    let name = self.value(value, *element);
                    self.variables.push((name, *element));
                }
                Statement::For(nest) => self.nest(nest),
                Statement::Repeat(own) => self.repeat(own),
                Statement::Check(_) => {}
                Statement::If(test, then, otherwise) => {
                    let opening = self.test(test);
                    self.line(&format!("{opening} {{"));
                    self.region(if otherwise.is_empty() { "}" } else { "} else {" }, |w| w.statements(then));
                    if !otherwise.is_empty() {
                        self.region("}", |w| w.statements(otherwise));
                    }
                }
                &Statement::Scratch { element, length, on_heap, ref initial, ref body } => {
                    // The stock lowering frees no stack until the function returns.
                    let cells = self.times() * (length.unwrap_or(0) + 2);
                    let on_heap = on_heap || cells > MOST_CELLS_ON_THE_STACK;
                    self.stack_bytes += if on_heap { 0 } else { 8 * cells as usize };
                    let scratch = Scratch { name: self.fresh_name(), element, length };
                    let (name, memref) = (scratch.name.clone(), scratch_type(&scratch));
                    self.line(&format!(
                        "{name} = memref.alloc{}() : {memref}",
                        if on_heap { "" } else { "a" }
                    ));
                    self.fill(&scratch, initial);
                    self.scratch.push(scratch);
                    self.statements(body);
                    self.scratch.pop();
                    if on_heap {
                        self.line(&format!("memref.dealloc {name} : {memref}"));
                    }
                }
            }
        }
    }

    fn fill(&mut self, scratch: &Scratch, value: &Value) {
        let store = |w: &mut Self, subscript: &str| {
            let value = w.value(value, scratch.element);
            w.line(&format!(
                "affine.store {value}, {}[{subscript}] : {}",
                scratch.name,
                scratch_type(scratch)
            ));
        };
        let Some(length) = scratch.length else { return store(self, "") };
        let iterator = format!("%i{}", self.iterators.len());
        self.line(&format!("affine.for {iterator} = 0 to {length} {{"));
        self.iterators.push((iterator.clone(), (0, length - 1)));
        self.region("}", |w| store(w, &iterator));
        self.iterators.pop();
    }

    pub(super) fn test(&mut self, test: &Test) -> String {
        match test {
            Test::Data(value) => {
                format!("scf.if {}", self.is_negative(value, self.program.arrays[0].element))
            }
            Test::Affine(conditions) => {
                let conditions = conditions.iter().map(|(affine, is_equality)| {
                    format!("{} {} 0", self.affine(affine, false).0, if *is_equality { "==" } else { ">=" })
                });
                format!("affine.if {}", self.applied("affine_set", ":", &conditions.format(", ").to_string()))
            }
        }
    }

    fn nest(&mut self, nest: &Loop) {
        let (bounds, counter) = (self.bounds(nest, false), format!("%i{}", self.iterators.len()));
        let is_far = nest.style.is_far && bounds.are_modest() && nest.limit.is_none();
        let spell =
            |(bound, _): &(String, _)| if is_far { format!("{bound} + symbol(%far)") } else { bound.clone() };
        let [lower, mut upper] = [&bounds.lower, &bounds.upper].map(|it| it.iter().map(spell).collect_vec());
        // Only what the function's own block defines can be a bound.
        if let Some(cell) = nest.limit.as_ref().filter(|_| self.indent == 1) {
            let limit = self.value(&Value::Load(cell.clone()), Element::I32);
            upper.push(format!(
                "symbol({})",
                self.define(&format!("arith.index_cast {limit} : i32 to index"))
            ));
        }
        let elements = nest.carried.iter().map(|carried| carried.element);
        let types = elements.clone().map(Element::mlir_name).join(", ");
        let [inside, after] = [(); 2].map(|()| nest.carried.iter().map(|_| self.fresh_name()).collect_vec());
        let step = if nest.step == 1 { String::new() } else { format!(" step {}", nest.step) };
        let opening = format!(
            "affine.for {counter} = {} to {}{step}",
            self.bound("max", &lower),
            self.bound("min", &upper)
        );
        if !nest.carried.is_empty() {
            let initial = nest.carried.iter().map(|carried| self.value(&carried.initial, carried.element));
            let arguments =
                inside.iter().zip(initial).map(|(name, value)| format!("{name} = {value}")).join(", ");
            self.line(&format!("{} = {opening} iter_args({arguments}) -> ({types}) {{", after.join(", ")));
        } else if nest.style.form == Form::Parallel {
            let (lower, upper, step) = (lower.join(", "), upper.join(", "), nest.step);
            self.line(&format!(
                "affine.parallel ({counter}) = (max({lower})) to (min({upper})) step ({step}) {{"
            ));
        } else {
            self.line(&format!("{opening} {{"));
        }
        self.iterators
            .push((if is_far { format!("({counter} - symbol(%far))") } else { counter }, bounds.range));
        self.region("}", |w| {
            w.variables.extend(inside.into_iter().zip(elements.clone()));
            w.statements(&nest.body);
            if !nest.carried.is_empty() {
                let next =
                    nest.carried.iter().map(|carried| w.value(&carried.next, carried.element)).join(", ");
                w.line(&format!("affine.yield {next} : {types}"));
            }
        });
        self.iterators.pop();
        after
            .iter()
            .zip(elements.clone())
            .for_each(|(name, element)| self.keep_alive(name, element.mlir_name()));
        self.variables.extend(after.into_iter().zip(elements));
    }

    fn repeat(&mut self, own: &Repeat) {
        let (element, ty) = (own.carried.element, own.carried.element.mlir_name());
        let (trips, initial) =
            (self.low_bits(&own.trips, Element::I32, 3), self.value(&own.carried.initial, element));
        let end = self.define(&format!("arith.index_cast {trips} : i32 to index"));
        let [zero, one] = [0, 1].map(|it| self.define(&format!("arith.constant {it} : index")));
        let [counter, number, current, last, other] = [(); 5].map(|()| self.fresh_name());
        self.line(&match own.exit {
            None => format!("{last} = scf.for {counter} = {zero} to {end} step {one} iter_args({current} = {initial}) -> ({ty}) {{"),
            Some(_) => format!("{other}, {last} = scf.while ({counter} = {zero}, {current} = {initial}) : (index, {ty}) -> (index, {ty}) {{"),
        });
        let closing = match own.exit {
            None => "}".to_owned(),
            Some(_) => format!(
                "}} do {{ ^bb0({counter}: index, {current}: {ty}): scf.yield {counter}, {current} : index, {ty} }}"
            ),
        };
        self.repeated(&closing, [(number.clone(), Element::I32), (current, element)], |w| {
            w.line(&format!("{number} = arith.index_cast {counter} : index to i32"));
            w.statements(&own.body);
            let next = w.value(&own.carried.next, element);
            let Some(exit) = &own.exit else { return w.line(&format!("scf.yield {next} : {ty}")) };
            let (leaves, later) =
                (w.is_negative(exit, element), w.define(&format!("arith.addi {counter}, {one} : index")));
            let has_more = w.define(&format!("arith.cmpi slt, {later}, {end} : index"));
            let again = w.define(&format!("arith.cmpi ugt, {has_more}, {leaves} : i1"));
            w.line(&format!("scf.condition({again}) {later}, {next} : index, {ty}"));
        });
        self.keep_alive(&last, ty);
        self.variables.push((last, element));
    }

    /// Upstream's lowering would drop a loop's unused results, and the exceptions that the source raises for them.
    fn keep_alive(&mut self, name: &str, ty: &str) {
        self.line(&format!(
            "{ONLY_IN_THE_REFERENCE}llvm.inline_asm has_side_effects \"\", \"X\" {name} : ({ty}) -> ()"
        ));
    }

    fn bound(&self, extreme: &str, expressions: &[String]) -> String {
        match expressions {
            [plain] if plain.parse::<i64>().is_ok() => plain.clone(),
            [size] if size == "symbol(%n)" || size == "symbol(%m)" => size["symbol(".len()..][..2].to_owned(),
            [one] => self.map(one),
            several => format!("{extreme} {}", self.map(&several.join(", "))),
        }
    }

    fn map(&self, results: &str) -> String {
        self.applied("affine_map", "->", results)
    }

    /// A map or a set over every iterator and the symbols that it names, with its operands.
    fn applied(&self, kind: &str, separator: &str, results: &str) -> String {
        let iterators = (0..self.iterators.len()).map(|depth| format!("%i{depth}")).join(", ");
        let symbols = results.split("symbol(").skip(1).filter_map(|rest| rest.split(')').next()).unique();
        let operands = format!("({iterators})[{}]", symbols.clone().join(", "));
        let results = symbols.fold(results.to_owned(), |text, it| text.replace(&format!("symbol({it})"), it));
        format!("{kind}<{}>{operands}", format!("{operands} {separator} ({results})").replace('%', ""))
    }
}
