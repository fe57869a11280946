//! A program's arithmetic as MLIR. Each function returns the name of what it has computed.

use kiln_harness::Element;

use super::Mlir;
use super::cells::Cell;
use crate::program::operations::MLIR;
use crate::program::write::Writer;
use crate::program::{Guard, Operator, Test, Value};

impl Writer<'_, Mlir> {
    pub fn value(&mut self, value: &Value, element: Element) -> String {
        match value {
            &Value::Constant(number) if element.is_float() => {
                self.constant(f64::from(number) / 129.0, element)
            }
            &Value::Constant(number) => self.constant(number.into(), element),
            Value::Index(affine) => {
                let index = self.define(&format!("affine.apply {}", self.map(&self.affine(affine, false).0)));
                let number = self.define(&format!("arith.index_cast {index} : index to i32"));
                self.convert(number, Element::I32, element)
            }
            Value::Variable(back) => match self.variable(*back) {
                Some((name, from)) => self.convert(name, from, element),
                None => self.value(&Value::Constant(3), element),
            },
            Value::Load(access) => {
                let cell @ Cell { dialect, element: from, .. } = self.cell(access, false);
                let loaded = self.define(&format!("{dialect}.load {cell}"));
                self.convert(loaded, from, element)
            }
            Value::Convert(from, is_signed, operand) => {
                let operand = self.value(operand, *from);
                self.convert_number(operand, *from, element, *is_signed)
            }
            &Value::Combine(Operator::Partial(number, guard), ref operands) => {
                let [left, right] = operands.each_ref().map(|operand| self.value(operand, element));
                let guard = self.guard(guard, &operands[1], element);
                self.guarded(MLIR.partial(number, element), guard, &left, &right, element)
            }
            Value::Combine(operator, operands) => {
                let [left, right] = operands.each_ref().map(|operand| self.value(operand, element));
                self.combine(*operator, &left, &right, element)
            }
            Value::Clamp(test, operands) => {
                let head = self.test(&Test::Affine(vec![(test.clone(), false)]));
                self.branch(&head, element, |w, taken| w.value(&operands[usize::from(!taken)], element))
            }
            Value::Choose(branches, operands) => {
                let [test, then, otherwise] = &**operands;
                let test = self.is_negative(test, element);
                if *branches {
                    return self.branch(&format!("scf.if {test}"), element, |w, taken| {
                        w.value(if taken { then } else { otherwise }, element)
                    });
                }
                let (then, otherwise) = (self.value(then, element), self.value(otherwise, element));
                self.binary(&format!("select {test},"), &then, &otherwise, element)
            }
        }
    }

    fn combine(&mut self, operator: Operator, left: &str, right: &str, element: Element) -> String {
        let (operation, then, constant) = match (operator, element.is_float()) {
            (Operator::Sum, true) => ("addf", "mulf", 0.49),
            (Operator::Sum, false) => ("addi", "muli", 5.0),
            (Operator::Product, true) => ("mulf", "mulf", -0.97),
            (Operator::Product, false) => ("muli", "addi", 7.0),
            (Operator::Add | Operator::Bits, true) => {
                let name = if matches!(operator, Operator::Add) { "addf" } else { "subf" };
                let flags = if self.program.reassociates { " fastmath<reassoc>" } else { "" };
                return self.binary(name, left, &format!("{right}{flags}"), element);
            }
            (Operator::Multiply, true) => return self.binary("mulf", left, right, element),
            (Operator::Multiply, false) => return self.binary("muli", left, right, element),
            (Operator::Add, false) => return self.binary("addi", left, right, element),
            (Operator::Bits, false) => return self.binary("xori", left, right, element),
            (Operator::Minimum, _) => {
                let is_less = self.binary(
                    if element.is_float() { "cmpf olt," } else { "cmpi ult," },
                    left,
                    right,
                    element,
                );
                return self.binary(&format!("select {is_less},"), left, right, element);
            }
            (Operator::Exotic, true) => {
                let root = self.define(&format!("math.sqrt {right} : {}", element.mlir_name()));
                return self.combine(Operator::Minimum, &root, left, element);
            }
            (Operator::Exotic, false) => {
                let ty = element.mlir_name();
                let lanes =
                    self.define(&format!("vector.from_elements {left}, {right}, {left} : vector<3x{ty}>"));
                return self.define(&format!("vector.reduction <add>, {lanes} : vector<3x{ty}> into {ty}"));
            }
            (Operator::Maximum, true) => return self.binary("maximumf", left, right, element),
            (Operator::Maximum, false) => return self.binary("maxsi", left, right, element),
            (Operator::Total(number), _) => {
                return self.expand(MLIR.total(number, element), left, right, element);
            }
            (Operator::Partial(..), _) => unreachable!("it needs its operands as they were drawn"),
        };
        let (combined, constant) =
            (self.binary(operation, left, right, element), self.constant(constant, element));
        self.binary(then, &combined, &constant, element)
    }

    fn guarded(&mut self, template: &str, guard: Guard, left: &str, right: &str, element: Element) -> String {
        let (is_good, offset) = match element.is_float() {
            true => ("arith.cmpf ogt, $b, {0}", "arith.mulf $b, $b; arith.addf $1, {0.5}"),
            false => {
                ("arith.addi $b, {1}; arith.cmpi ugt, $1, {1}", "arith.andi $b, {7}; arith.addi $1, {1}")
            }
        };
        let right = match guard {
            Guard::Absent => right.to_owned(),
            Guard::Offset => self.expand(offset, left, right, element),
            Guard::Select => {
                let is_good = self.expand(is_good, left, right, element);
                self.expand("arith.select $a, $b, {3}", &is_good, right, element)
            }
            Guard::Branch => {
                let is_good = self.expand(is_good, left, right, element);
                return self.branch(&format!("scf.if {is_good}"), element, |w, taken| match taken {
                    true => w.expand(template, left, right, element),
                    false => left.to_owned(),
                });
            }
        };
        self.expand(template, left, &right, element)
    }

    /// A float becomes an integer only under a test that it fits.
    fn convert_number(&mut self, name: String, from: Element, to: Element, is_signed: bool) -> String {
        let sign = if is_signed { 's' } else { 'u' };
        let cast = |operation: &str| format!("arith.{operation} $a : $T to {}", to.mlir_name());
        match (from.is_float(), to.is_float()) {
            (false, true) => self.expand(&cast(&format!("{sign}itofp")), &name, "", from),
            (false, false) if to.bytes() > from.bytes() => {
                self.expand(&cast(&format!("ext{sign}i")), &name, "", from)
            }
            (true, false) => {
                let scaled = self.expand("arith.mulf $a, {100}", &name, "", from);
                let least = self.constant(if is_signed { -120.0 } else { 0.0 }, from);
                let test = "arith.cmpf ogt, $a, $b; arith.cmpf olt, $a, {120}; arith.andi $1, $2 : i1";
                let fits = self.expand(test, &scaled, &least, from);
                self.branch(&format!("scf.if {fits}"), to, |w, taken| match taken {
                    true => w.expand(&cast(&format!("fpto{sign}i")), &scaled, "", from),
                    false => w.constant(0.0, to),
                })
            }
            _ => self.convert(name, from, to),
        }
    }

    pub fn is_negative(&mut self, value: &Value, element: Element) -> String {
        let (value, zero) = (self.value(value, element), self.constant(0.0, element));
        self.binary(if element.is_float() { "cmpf olt," } else { "cmpi slt," }, &value, &zero, element)
    }

    pub fn low_bits(&mut self, value: &Value, integer: Element, count: u8) -> String {
        let (value, mask) = (self.value(value, integer), self.constant(f64::from((1 << count) - 1), integer));
        self.binary("andi", &value, &mask, integer)
    }

    fn branch(
        &mut self,
        head: &str,
        element: Element,
        mut arm: impl FnMut(&mut Self, bool) -> String,
    ) -> String {
        let result = self.define(&format!("{head} -> {} {{", element.mlir_name()));
        for (taken, closing) in [(true, "} else {"), (false, "}")] {
            self.region(closing, |w| {
                let value = arm(w, taken);
                let dialect = if head.starts_with("scf") { "scf" } else { "affine" };
                w.line(&format!("{dialect}.yield {value} : {}", element.mlir_name()));
            });
        }
        result
    }

    fn convert(&mut self, mut name: String, from: Element, to: Element) -> String {
        if from.is_float() && !to.is_float() {
            let (is_number, other) = (self.binary("cmpf ord,", &name, &name, from), self.constant(0.3, from));
            name = self.binary(&format!("select {is_number},"), &name, &other, from);
        }
        let mut cast = |operation: &str, name: &str, from: Element, to: Element| match from == to {
            true => name.to_owned(),
            false => {
                self.define(&format!("arith.{operation} {name} : {} to {}", from.mlir_name(), to.mlir_name()))
            }
        };
        let widens = to.bytes() > from.bytes();
        match (from.is_float(), to.is_float()) {
            (true, true) => cast(if widens { "extf" } else { "truncf" }, &name, from, to),
            (false, false) => cast(if widens { "extsi" } else { "trunci" }, &name, from, to),
            (true, false) => {
                let bits = if from == Element::F32 { Element::I32 } else { Element::I64 };
                let name = cast("bitcast", &name, from, bits);
                self.convert(name, bits, to)
            }
            (false, true) => {
                let byte = cast("trunci", &name, from, Element::I8);
                let number = cast("sitofp", &byte, Element::I8, to);
                let scale = self.constant(0.0077, to);
                self.binary("mulf", &number, &scale, to)
            }
        }
    }

    pub fn constant(&mut self, number: f64, element: Element) -> String {
        let decimals = if element.is_float() { 4 } else { 0 };
        self.define(&format!("arith.constant {number:.decimals$} : {}", element.mlir_name()))
    }

    fn binary(&mut self, operation: &str, left: &str, right: &str, element: Element) -> String {
        self.define(&format!("arith.{operation} {left}, {right} : {}", element.mlir_name()))
    }
}
