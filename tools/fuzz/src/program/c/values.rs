//! A program's arithmetic as C. Each function returns an expression that can stand as an operand.

use kiln_harness::Element;

use super::{C, type_name};
use crate::program::operations;
use crate::program::write::Writer;
use crate::program::{Guard, Operator, Value};

impl Writer<'_, C> {
    pub(super) fn value(&mut self, value: &Value, element: Element) -> String {
        match value {
            &Value::Constant(number) if element.is_float() => {
                format!("({})", constant(f64::from(number) / 129.0, element))
            }
            &Value::Constant(number) => format!("({}){number}", type_name(element)),
            Value::Index(affine) => {
                convert(format!("(int32_t)({})", self.affine(affine, true).0), Element::I32, element)
            }
            Value::Variable(back) => match self.variable(*back) {
                Some((name, from)) => convert(name, from, element),
                None => self.value(&Value::Constant(3), element),
            },
            Value::Load(access) => {
                let (cell, from) = self.cell(access, 1);
                convert(cell, from, element)
            }
            Value::Combine(operator, operands) => {
                let [left, right] = operands.each_ref().map(|operand| self.value(operand, element));
                let guard = |drawn| self.guard(drawn, &operands[1], element);
                let template = match *operator {
                    Operator::Partial(number, it) => {
                        guarded(operations::C.partial(number, element), guard(it), element)
                    }
                    operator => template(operator, element).to_owned(),
                };
                fill(&format!("($T)({template})"), &left, &right, element)
            }
            Value::Convert(from, is_signed, operand) => {
                let (operand, to) = (self.value(operand, *from), type_name(element));
                let template = match (from.is_float(), element.is_float(), is_signed) {
                    (true, false, true) => format!("$a > -1.2f && $a < 1.2f ? ({to})($a * 100) : 0"),
                    (true, false, false) => format!("$a > 0 && $a < 1.2f ? (u{to})($a * 100) : 0"),
                    (false, _, false) => "($U)$a".to_owned(),
                    _ => "$a".to_owned(),
                };
                format!("({to})({})", fill(&template, &operand, "", *from))
            }
            Value::Clamp(test, operands) => {
                let [inside, outside] = operands.each_ref().map(|operand| self.value(operand, element));
                format!("({} >= 0 ? {inside} : {outside})", self.affine(test, true).0)
            }
            Value::Choose(branches, operands) => {
                let [test, mut then, mut otherwise] =
                    operands.each_ref().map(|operand| self.value(operand, element));
                if !branches {
                    (then, otherwise) = (self.define(element, &then), self.define(element, &otherwise));
                }
                format!("({test} < 0 ? {then} : {otherwise})")
            }
        }
    }
}

/// Whatever may overflow is unsigned.
fn template(operator: Operator, element: Element) -> &'static str {
    let (on_floats, on_integers) = match operator {
        Operator::Sum => ("($a + $b) * 0.49$f", "(($W)$a + $b) * 5"),
        Operator::Product => ("$a * $b * -0.97$f", "($W)$a * $b + 7"),
        Operator::Multiply => ("$a * $b", "($W)$a * $b"),
        Operator::Add => ("$a + $b", "($W)$a + $b"),
        Operator::Bits => ("$a - $b", "$a ^ $b"),
        Operator::Minimum => ("MIN($a, $b)", "MIN(($U)$a, ($U)$b)"),
        Operator::Maximum => ("MAX($a, $b)", "MAX($a, $b)"),
        Operator::Exotic => ("MIN(sqrt$f($b), $a)", "($W)$a << ($b & 7)"),
        Operator::Total(number) => return operations::C.total(number, element),
        Operator::Partial(..) => unreachable!("it needs a guard"),
    };
    if element.is_float() { on_floats } else { on_integers }
}

fn guarded(template: &str, guard: Guard, element: Element) -> String {
    let (is_good, offset) = match element.is_float() {
        true => ("$b > 0", "($b * $b + 0.5f)"),
        false => ("$b != 0 && $b != -1", "(($b & 7) + 1)"),
    };
    let with = |right: &str| with_blur(template).replace("$b", right);
    match guard {
        Guard::Absent => template.to_owned(),
        Guard::Branch => format!("{is_good} ? {template} : $a"),
        Guard::Select => with(&format!("({is_good} ? $b : 3)")),
        Guard::Offset => with(offset),
    }
}

fn with_blur(template: &str) -> String {
    template.replace("$x", "($a * ($T)blur)").replace("$y", "($b * ($T)blur)")
}

fn fill(template: &str, left: &str, right: &str, element: Element) -> String {
    let wide = if element.bytes() == 8 { "uint64_t" } else { "uint32_t" };
    let typed =
        with_blur(template).replace("$U", "u$T").replace("$T", &type_name(element)).replace("$W", wide);
    typed.replace("$f", suffix(element)).replace("$a", left).replace("$b", right)
}

fn convert(value: String, from: Element, to: Element) -> String {
    match (from.is_float(), to.is_float()) {
        _ if from == to => value,
        (true, false) => format!("({})bits_{}({value})", type_name(to), type_name(from)),
        (false, true) => format!("((int8_t){value} * {})", constant(0.0077, to)),
        _ => format!("({}){value}", type_name(to)),
    }
}

fn constant(number: f64, element: Element) -> String {
    format!("{number:.4}{}", suffix(element))
}

fn suffix(element: Element) -> &'static str {
    if element == Element::F32 { "f" } else { "" }
}
