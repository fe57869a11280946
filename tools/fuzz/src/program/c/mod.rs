//! A program as C without undefined behaviour: its function, its statements and its arrays.

mod loops;
mod values;

use itertools::Itertools;
use kiln_harness::Element;

use super::write::{Language, Scratch, Writer, handle_name, plus};
use super::{Access, Handle, Layout, Listing, Manner, Operand, Program, Statement, Test, Value};

pub const PRELUDE: &str = include_str!("prelude.h");

pub struct C;

impl Language for C {
    fn size(name: &str) -> String {
        name.to_owned()
    }

    fn divided(sum: &str, division: &str, by: i64) -> String {
        match division {
            "mod" if by == 256 => format!("(uint8_t)({sum})"),
            "mod" => format!("({sum}) % {by}"),
            "floordiv" => format!("({sum}) / {by}"),
            _ => format!("({sum} + {}) / {by}", by - 1),
        }
    }
}

impl Program {
    /// The function takes `n`, `m`, three numbers that may be near the limits of their types, and then the pitch and
    /// the address of each array.
    pub fn c(&self, name: &str) -> Listing {
        let mut writer = Writer::<C>::twice(self, name, |writer| writer.statements(&self.body));
        let (body, mut parameters) = (std::mem::take(&mut writer.text), String::new());
        if body.contains("blur") {
            writer.line("double blur = 1 + (far & 7) * 0.01;");
        }
        if body.contains("fail()") {
            writer.line("if (setjmp(after_failure)) return;");
        }
        for array in 0..self.arrays.len() {
            let operand = writer.operand(array);
            let pointer = |handle| declaration(&operand, array, handle);
            if let Some(symbol) = &operand.global {
                let shape = operand.shape.iter().map(|size| format!("[{size}]")).join("");
                let shape = if shape.is_empty() { "[1]" } else { &shape };
                writer.helpers.insert(format!("{} {symbol}{shape};\n", type_name(operand.element)));
                writer.line(&format!("{} = {symbol};", pointer(Handle::Own)));
            } else {
                let pitch = if has_wide_pitch(array) { "long" } else { "int" };
                parameters += &format!(", {pitch} pitch{array}, {}", pointer(Handle::Own));
            }
            if writer.has_table(array) {
                let (ty, rows) = (type_name(operand.element), operand.shape[0]);
                let row = if operand.layout == Layout::Strided {
                    format!(" + r * pitch{array}")
                } else {
                    "[r]".to_owned()
                };
                writer.helpers.insert(format!("{ty} *{name}_rows{array}[{rows}];\n"));
                writer.line(&format!("for (int r = 0; r < {rows}; r++) *({ty} *volatile *)&{name}_rows{array}[r] = A{array}{row};"));
            }
            for (handle, source) in [(Handle::Alias, "(void *)(char *)A#"), (Handle::Shifted, "A# + 1")] {
                if writer.handles.contains(&(array, handle)) {
                    writer.line(&format!(
                        "{} = {};",
                        pointer(handle),
                        source.replace('#', &array.to_string())
                    ));
                }
            }
        }
        writer.listing(format!(
            "void {name}(int n, int m, long far, int near, unsigned wrap{parameters}) {{\n{}{body}}}\n",
            writer.text
        ))
    }
}

fn has_wide_pitch(array: usize) -> bool {
    array % 2 == 1
}

fn declaration(operand: &Operand, array: usize, handle: Handle) -> String {
    let (element, name) = (type_name(operand.element), handle_name(array, handle));
    match (operand.layout, &operand.shape[..]) {
        (Layout::Static, [_, columns]) => format!("{element} (*{name})[{columns}]"),
        (Layout::Dynamic, [_, _]) => format!("{element} (*{name})[pitch{array}]"),
        _ => format!("{element} *{name}"),
    }
}

fn type_name(element: Element) -> String {
    match element {
        Element::F32 => "float".to_owned(),
        Element::F64 => "double".to_owned(),
        _ => format!("int{}_t", element.bytes() * 8),
    }
}

impl Writer<'_, C> {
    fn define(&mut self, element: Element, value: &str) -> String {
        let name = format!("v{}", self.fresh_number());
        self.line(&format!("{} {name} = {value};", type_name(element)));
        name
    }

    fn has_table(&self, array: usize) -> bool {
        self.program.arrays[array].has_table && self.operand(array).shape.len() == 2
    }

    fn statements(&mut self, statements: &[Statement]) {
        for statement in statements {
            match statement {
                Statement::Store(access, value) => self.store(access, value),
                Statement::Let(element, value) => {
                    let value = self.value(value, *element);
                    let name = self.define(*element, &value);
                    self.variables.push((name, *element));
                }
                Statement::For(nest) => self.nest(nest),
                Statement::Repeat(own) => self.repeat(own),
                Statement::Check(value) => {
                    let test = if let Value::Index(_) = value { "> 33" } else { "% 1024 == 5" };
                    let value = self.value(value, Element::I32);
                    self.line(&format!("if ({value} {test}) fail();"));
                }
                Statement::If(test, then, otherwise) => {
                    let test = self.test(test);
                    self.line(&format!("if ({test}) {{"));
                    self.region(if otherwise.is_empty() { "}" } else { "} else {" }, |w| w.statements(then));
                    if !otherwise.is_empty() {
                        self.region("}", |w| w.statements(otherwise));
                    }
                }
                &Statement::Scratch { element, length, on_heap, ref initial, ref body } => {
                    // `malloc` keeps Kiln from the loops around it, so few arrays come from there.
                    let on_heap = on_heap && length == Some(48);
                    let name = self.allocate(element, length, on_heap, initial);
                    self.scratch.push(Scratch { name: name.clone(), element, length });
                    self.statements(body);
                    self.scratch.pop();
                    if on_heap {
                        self.line(&format!("free({name});"));
                    }
                }
            }
        }
    }

    fn allocate(&mut self, element: Element, length: Option<i64>, on_heap: bool, initial: &Value) -> String {
        let Some(length) = length else {
            let value = self.value(initial, element);
            return self.define(element, &value);
        };
        let (name, ty, iterator) =
            (format!("v{}", self.fresh_number()), type_name(element), format!("i{}", self.iterators.len()));
        self.line(&if on_heap {
            format!("{ty} *{name} = malloc({length} * sizeof({ty}));")
        } else if length == 3 {
            format!("{ty} {name}[{length} + m % 2];")
        } else {
            format!("{ty} {name}[{length}];")
        });
        self.line(&format!("for (int {iterator} = 0; {iterator} < {length}; {iterator}++) {{"));
        self.iterators.push((iterator.clone(), (0, length - 1)));
        self.region("}", |w| {
            let value = w.value(initial, element);
            w.line(&format!("{name}[{iterator}] = {value};"));
        });
        self.iterators.pop();
        name
    }

    fn test(&mut self, test: &Test) -> String {
        match test {
            Test::Data(value) => format!("{} < 0", self.value(value, self.program.arrays[0].element)),
            Test::Affine(conditions) => {
                let condition = |(affine, is_equality): &(_, bool)| {
                    format!("{} {} 0", self.affine(affine, true).0, if *is_equality { "==" } else { ">=" })
                };
                conditions.iter().map(condition).join(" && ")
            }
        }
    }

    fn store(&mut self, access: &Access, value: &Value) {
        let is_in_a_row = |array: usize| {
            self.program.arrays[array].rank == 2 || self.operand(array).layout == Layout::Dynamic
        };
        let is_vector = access.manner == Manner::Vector && self.target(access).is_ok_and(is_in_a_row);
        let (cell, element) = self.cell(access, if is_vector { 4 } else { 1 });
        if let (Manner::Copy, Value::Load(from)) = (access.manner, value)
            && let (source, own) = self.cell(from, 1)
            && own == element
        {
            return self.line(&format!("memmove(&{cell}, &{source}, sizeof {cell});"));
        }
        let (value, ty) = (self.value(value, element), type_name(element));
        let statement = match access.manner {
            Manner::Call => format!("store_{ty}(&{cell}, {value});"),
            Manner::Atomic => {
                format!("__atomic_store(&{cell}, &{}, __ATOMIC_RELAXED);", self.define(element, &value))
            }
            Manner::Volatile => format!("*(volatile {ty} *)&{cell} = {value};"),
            _ if is_vector => format!(
                "*(four_{ty} *)&{cell} {}= ({ty})({value});",
                if element.is_float() { '+' } else { '^' }
            ),
            _ => format!("{cell} = {value};"),
        };
        self.line(&statement);
    }

    /// Leaves room for `lanes` cells from there on.
    fn cell(&mut self, access: &Access, lanes: i64) -> (String, Element) {
        let array = match self.target(access) {
            Ok(array) => array,
            Err(Scratch { name, element, length }) => {
                let (subscript, (least, greatest)) = self.affine(&access.subscripts[1], true);
                let subscript = match length {
                    None => String::new(),
                    Some(length) if least >= 0 && greatest < length => format!("[{subscript}]"),
                    Some(length) if least >= 0 => format!("[({subscript}) % {length}]"),
                    Some(length) => format!("[(({subscript}) % {length} + {length}) % {length}]"),
                };
                return (name + &subscript, element);
            }
        };
        let (operand, name) = (self.operand(array), handle_name(array, self.handle(array, access)));
        // A strided array is shifted by a cell, and not by a row.
        let lanes = lanes + i64::from(access.handle == Handle::Shifted);
        let placed = self.subscripts(array, access, lanes, |writer, affine| writer.affine(affine, true));
        let mut subscripts = placed.iter().map(plus).collect_vec();
        // One unsigned counter plus constants may wrap on its way, and still ends up right.
        let may_be_unsigned = matches!(&access.subscripts[1].terms[..], [(1, _)])
            && access.subscripts[1].division.is_none()
            && match operand.layout {
                Layout::Strided => has_wide_pitch(array) && subscripts.len() == 2,
                layout => !matches!(layout, Layout::Flat(_)),
            };
        if let Some(last) = subscripts.last_mut().filter(|_| may_be_unsigned) {
            *last = last.replace("(int)", "");
        }
        if let Some(value) = access.indirect.as_ref().filter(|_| !subscripts.is_empty()) {
            let is_tap = matches!(**value, Value::Index(_));
            let (value, place) = (
                self.value(value, Element::I32),
                if access.array.is_multiple_of(3) { 0 } else { subscripts.len() - 1 },
            );
            // Only an inspector can find the limits of the last.
            subscripts[place] = if is_tap {
                format!("taps[{value} & 7]")
            } else if access.array.is_multiple_of(2) {
                format!("{value} & 7")
            } else {
                format!("MIN(MAX({value} % 11, 0), 7)")
            };
        }
        let cell = match (operand.layout, &subscripts[..]) {
            (_, []) => format!("{name}[0]"),
            (_, [row, column]) if self.has_table(array) && access.handle == Handle::Own => {
                format!("{}_rows{array}[{row}][{column}]", self.name)
            }
            (Layout::Strided, [index]) => format!("{name}[({index}) * pitch{array}]"),
            (Layout::Strided, [row, column]) => format!("{name}[({row}) * pitch{array} + ({column})]"),
            _ => format!("{name}[{}]", subscripts.join("][")),
        };
        (cell, operand.element)
    }
}
