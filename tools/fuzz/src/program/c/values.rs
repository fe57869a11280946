//! A program's arithmetic as C. Each function returns an expression that can stand as an operand.

use kiln_harness::Element;

use super::{C, type_name};
use crate::program::write::Writer;
use crate::program::{Operator, Value};

impl Writer<'_, C> {
    pub(super) fn value(&mut self, value: &Value, element: Element) -> String {
        match value {
            &Value::Constant(number) if element.is_float() => constant(f64::from(number) / 129.0, element),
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
                match element.is_float() {
                    true => on_floats(*operator, &left, &right, element),
                    false => on_integers(*operator, &left, &right, element),
                }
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

fn on_floats(operator: Operator, left: &str, right: &str, element: Element) -> String {
    match operator {
        Operator::Sum => format!("(({left} + {right}) * {})", constant(0.49, element)),
        Operator::Product => format!("({left} * {right} * {})", constant(-0.97, element)),
        Operator::Add => format!("({left} + {right})"),
        Operator::Bits => format!("({left} - {right})"),
        Operator::Minimum => format!("MIN({left}, {right})"),
        Operator::Maximum => format!("MAX({left}, {right})"),
        Operator::Exotic => format!("MIN(sqrt{}({right}), {left})", suffix(element)),
        Operator::Quotient => format!("({left} / ({right} + 2))"),
    }
}

/// Whatever may overflow is unsigned.
fn on_integers(operator: Operator, left: &str, right: &str, element: Element) -> String {
    let (ty, wide) = (type_name(element), if element.bytes() == 8 { "uint64_t" } else { "uint32_t" });
    let result = match operator {
        Operator::Sum => format!("(({wide}){left} + {right}) * 5"),
        Operator::Product => format!("({wide}){left} * {right} + 7"),
        Operator::Add => format!("({wide}){left} + {right}"),
        Operator::Bits => format!("{left} ^ {right}"),
        Operator::Minimum => format!("MIN((u{ty}){left}, (u{ty}){right})"),
        Operator::Maximum => format!("MAX({left}, {right})"),
        Operator::Exotic => format!("({wide}){left} << ({right} & 7)"),
        Operator::Quotient => format!("{right} & 3 ? {left} / ({right} & 3) : {left}"),
    };
    format!("({ty})({result})")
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
