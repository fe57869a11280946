//! A program as MLIR: its statements, its affine expressions and its arrays.

use std::collections::BTreeMap;

use itertools::Itertools;
use kiln_harness::Element;

use super::{Access, Affine, Layout, Loop, MAX_SIZE, Program, Statement, Test, Unknown, Value};

const MOST_CELLS_ON_THE_STACK: i64 = 100_000;

/// The least and the greatest value.
type Range = (i64, i64);

impl Program {
    /// The function `@f`, with the comments that tell the harness how to call it.
    pub fn mlir(&self) -> String {
        // The first pass finds the range of each subscript, which the second needs for offsets and shapes.
        let mut writer = Writer::new(self, BTreeMap::new());
        writer.statements(&self.body);
        let mut writer = Writer::new(self, writer.subscripts);
        writer.statements(&self.body);

        let arrays = 0..self.arrays.len();
        let shapes = arrays.clone().filter(|&a| self.arrays[a].rank > 0);
        let header = shapes.map(|a| format!("A{a} = \"{}\"", writer.shape(a).format(", "))).join(", ");
        let arrays = arrays.map(|a| format!("%A{a}: {}", writer.argument_type(a))).join(", ");
        let body = writer.text;
        format!(
            "//! arrays = {{ {header} }}\nfunc.func @f(%n: index, %m: index, {arrays}) {{\n{body}  return\n}}\n"
        )
    }
}

pub(super) struct Writer<'a> {
    program: &'a Program,
    /// By argument and dimension.
    subscripts: BTreeMap<(usize, usize), Range>,
    text: String,
    indent: usize,
    names: usize,
    iterators: Vec<Range>,
    scratch: Vec<(String, Element, Option<i64>)>,
    pub variables: Vec<(String, Element)>,
}

/// What follows `load` or the stored value, and whether the operation is from `affine` or `memref`.
pub(super) struct Cell {
    pub dialect: &'static str,
    pub text: String,
    pub element: Element,
}

impl<'a> Writer<'a> {
    fn new(program: &'a Program, subscripts: BTreeMap<(usize, usize), Range>) -> Self {
        let (iterators, scratch, variables) = Default::default();
        Self { program, subscripts, text: String::new(), indent: 1, names: 0, iterators, scratch, variables }
    }

    pub fn line(&mut self, line: &str) {
        self.text += &format!("{}{line}\n", "  ".repeat(self.indent));
    }

    fn fresh_name(&mut self) -> String {
        self.names += 1;
        format!("%v{}", self.names)
    }

    pub fn define(&mut self, operation: &str) -> String {
        let name = self.fresh_name();
        self.line(&format!("{name} = {operation}"));
        name
    }

    /// Writes the inside of a region, and then the line that closes it.
    pub fn region(&mut self, closing: &str, inside: impl FnOnce(&mut Self)) {
        let variables = self.variables.len();
        self.indent += 1;
        inside(self);
        self.indent -= 1;
        self.variables.truncate(variables);
        self.line(closing);
    }

    fn statements(&mut self, statements: &[Statement]) {
        for statement in statements {
            match statement {
                Statement::Store(access, value) => {
                    let Cell { dialect, text, element } = self.cell(access);
                    let value = self.value(value, element);
                    self.line(&format!("{dialect}.store {value}, {text}"));
                }
                Statement::Let(element, value) => {
                    let name = self.value(value, *element);
                    self.variables.push((name, *element));
                }
                Statement::For(nest) => self.nest(nest),
                Statement::If(test, then, otherwise) => {
                    let opening = self.test(test);
                    self.line(&format!("{opening} {{"));
                    self.region(if otherwise.is_empty() { "}" } else { "} else {" }, |w| w.statements(then));
                    if !otherwise.is_empty() {
                        self.region("}", |w| w.statements(otherwise));
                    }
                }
                Statement::Scratch { element, length, on_heap, initial, body } => {
                    // The stock lowering frees no stack until the function returns.
                    let times: i64 = self.iterators.iter().map(|(low, high)| high - low + 1).product();
                    let on_heap = *on_heap || times * length.unwrap_or(2) > MOST_CELLS_ON_THE_STACK;
                    let memref = memref_type(*length, *element, "");
                    let name =
                        self.define(&format!("memref.alloc{}() : {memref}", if on_heap { "" } else { "a" }));
                    self.fill(&name, *element, *length, initial);
                    self.scratch.push((name.clone(), *element, *length));
                    self.statements(body);
                    self.scratch.pop();
                    if on_heap {
                        self.line(&format!("memref.dealloc {name} : {memref}"));
                    }
                }
            }
        }
    }

    fn fill(&mut self, name: &str, element: Element, length: Option<i64>, value: &Value) {
        let store = |w: &mut Self, subscript: &str| {
            let value = w.value(value, element);
            w.line(&format!(
                "affine.store {value}, {name}[{subscript}] : {}",
                memref_type(length, element, "")
            ));
        };
        let Some(length) = length else { return store(self, "") };
        let iterator = format!("%i{}", self.iterators.len());
        self.line(&format!("affine.for {iterator} = 0 to {length} {{"));
        self.iterators.push((0, length - 1));
        self.region("}", |w| store(w, &iterator));
        self.iterators.pop();
    }

    fn test(&mut self, test: &Test) -> String {
        match test {
            Test::Data(value) => {
                format!("scf.if {}", self.is_negative(value, self.program.arrays[0].element))
            }
            Test::Affine(conditions) => {
                let conditions = conditions.iter().map(|(affine, is_equality)| {
                    format!("{} {} 0", self.affine(affine).0, if *is_equality { "==" } else { ">=" })
                });
                format!("affine.if {}", self.applied("affine_set", ":", &conditions.format(", ").to_string()))
            }
        }
    }

    fn nest(&mut self, nest: &Loop) {
        let (lower, lows): (Vec<_>, Vec<_>) = nest.lower.iter().map(|bound| self.affine(bound)).unzip();
        let (upper, highs): (Vec<_>, Vec<_>) = nest.upper.iter().map(|bound| self.affine(bound)).unzip();
        let least = lows.iter().map(|range| range.0).fold(i64::MIN, i64::max);
        let greatest = highs.iter().map(|range| range.1 - 1).fold(i64::MAX, i64::min).max(least);
        let (lower, upper) = (self.bound("max", &lower), self.bound("min", &upper));
        let step = if nest.step == 1 { String::new() } else { format!(" step {}", nest.step) };
        let opening = format!("affine.for %i{} = {lower} to {upper}{step}", self.iterators.len());

        let elements = nest.carried.iter().map(|carried| carried.element);
        let types = elements.clone().map(Element::mlir_name).join(", ");
        let [inside, after] = [(); 2].map(|()| nest.carried.iter().map(|_| self.fresh_name()).collect_vec());
        if nest.carried.is_empty() {
            self.line(&format!("{opening} {{"));
        } else {
            let initial = nest.carried.iter().map(|carried| self.value(&carried.initial, carried.element));
            let arguments =
                inside.iter().zip(initial).map(|(name, value)| format!("{name} = {value}")).join(", ");
            self.line(&format!("{} = {opening} iter_args({arguments}) -> ({types}) {{", after.join(", ")));
        }
        self.iterators.push((least, greatest));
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
        self.variables.extend(after.into_iter().zip(elements));
    }

    fn bound(&self, extreme: &str, expressions: &[String]) -> String {
        match expressions {
            [plain] if plain.parse::<i64>().is_ok() => plain.clone(),
            [size] if size == "symbol(%n)" || size == "symbol(%m)" => size["symbol(".len()..][..2].to_owned(),
            [one] => self.map(one),
            several => format!("{extreme} {}", self.map(&several.join(", "))),
        }
    }

    pub fn map(&self, results: &str) -> String {
        self.applied("affine_map", "->", results)
    }

    /// A map or a set over every iterator and size, with its operands.
    fn applied(&self, kind: &str, separator: &str, results: &str) -> String {
        let iterators = (0..self.iterators.len()).map(|depth| format!("%i{depth}")).join(", ");
        let inside = format!("({iterators})[n, m] {separator} ({results})");
        let inside = inside.replace("symbol(%n)", "n").replace("symbol(%m)", "m").replace('%', "");
        format!("{kind}<{inside}>({iterators})[%n, %m]")
    }

    /// The expression as a subscript would spell it, and its range.
    pub fn affine(&self, affine: &Affine) -> (String, Range) {
        let (mut terms, mut least, mut greatest) = (vec![], affine.constant, affine.constant);
        for &(factor, unknown) in &affine.terms {
            let (name, (low, high)) = match unknown {
                Unknown::Size(name) => (format!("symbol(%{name})"), (0, MAX_SIZE)),
                Unknown::Iterator(_) if self.iterators.is_empty() => continue,
                Unknown::Iterator(outwards) => {
                    let depth = self.iterators.len() - 1 - outwards % self.iterators.len();
                    (format!("%i{depth}"), self.iterators[depth])
                }
            };
            terms.push(if factor == 1 { name } else { format!("{factor} * {name}") });
            least += (factor * low).min(factor * high);
            greatest += (factor * low).max(factor * high);
        }
        if affine.constant != 0 || terms.is_empty() {
            terms.push(affine.constant.to_string());
        }
        let sum = terms.join(" + ");
        match affine.division {
            None => (sum, (least, greatest)),
            Some(("mod", by)) => (format!("({sum}) mod {by}"), (0, by - 1)),
            Some((division, by)) => {
                (format!("({sum}) {division} {by}"), (least.div_euclid(by), greatest.div_euclid(by) + 1))
            }
        }
    }

    pub fn cell(&mut self, access: &Access) -> Cell {
        let inwards = access.array % (self.scratch.len() + self.program.arrays.len());
        let Some(a) = inwards.checked_sub(self.scratch.len()) else {
            let (name, element, length) = &self.scratch[self.scratch.len() - 1 - inwards];
            let (subscript, (least, greatest)) = self.affine(&access.subscripts[1]);
            let subscript = match *length {
                None => String::new(),
                Some(length) if least >= 0 && greatest < length => subscript,
                Some(length) => format!("({subscript}) mod {length}"),
            };
            let text = format!("{name}[{subscript}] : {}", memref_type(*length, *element, ""));
            return Cell { dialect: "affine", text, element: *element };
        };

        let array = self.program.arrays[a];
        let mut subscripts = Vec::new();
        for (dimension, affine) in access.subscripts[2 - array.rank..].iter().enumerate() {
            let (text, (least, greatest)) = self.affine(affine);
            // The first eight cells are always there, for indirect subscripts.
            let range = self.subscripts.entry((a, dimension)).or_insert((0, 7));
            *range = (range.0.min(least), range.1.max(greatest));
            subscripts.push(if range.0 == 0 { text } else { format!("{text} + {}", -range.0) });
        }
        let mut dialect = "affine";
        if let (Some(value), Some((_, outer))) = (&access.indirect, subscripts.split_last()) {
            let mut operands =
                outer.iter().map(|s| self.define(&format!("affine.apply {}", self.map(s)))).collect_vec();
            let low_bits = self.low_bits(value, Element::I32, 3);
            operands.push(self.define(&format!("arith.index_cast {low_bits} : i32 to index")));
            (dialect, subscripts) = ("memref", operands);
        }
        let text = format!("%A{a}[{}] : {}", subscripts.join(", "), self.argument_type(a));
        Cell { dialect, text, element: array.element }
    }

    fn shape(&self, a: usize) -> impl Iterator<Item = i64> {
        let extent =
            move |dimension| self.subscripts.get(&(a, dimension)).map_or(1, |(low, high)| high - low + 1);
        (0..self.program.arrays[a].rank).map(extent)
    }

    fn argument_type(&self, a: usize) -> String {
        let array = self.program.arrays[a];
        let unknown = || self.shape(a).map(|_| "?");
        match array.layout {
            Layout::Static => memref_type(self.shape(a), array.element, ""),
            Layout::Dynamic => memref_type(unknown(), array.element, ""),
            Layout::Strided => memref_type(
                unknown(),
                array.element,
                &format!(", strided<[{}], offset: ?>", unknown().join(", ")),
            ),
        }
    }
}

fn memref_type(shape: impl IntoIterator<Item: std::fmt::Display>, element: Element, layout: &str) -> String {
    let shape = shape.into_iter().map(|extent| format!("{extent}x")).join("");
    format!("memref<{shape}{}{layout}>", element.mlir_name())
}
