//! A nest as text, for people and for tests. It leaves out locations, and what follows from an operator.

use std::collections::{HashMap, HashSet};
use std::fmt;

use itertools::Itertools;

use crate::{
    Action, Affine, AffineOperator, Block, Carried, Detail, Element, InstructionId, Map, Nest, Operation,
    Operator, Test, ValueId,
};

struct Printer<'a> {
    nest: &'a Nest,
    names: HashMap<ValueId, String>,
    lines: Vec<String>,
}

impl fmt::Display for Nest {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let inside = self.walk(&self.body);
        let earlier = (0..self.instructions.len())
            .map(InstructionId)
            .filter(|instruction| !inside.contains(instruction))
            .collect_vec();
        let own = |instruction: &InstructionId| match &self[*instruction].action {
            Action::Loop(it) => {
                it.carried.iter().flat_map(|it| [it.current, it.last]).chain([it.counter]).collect()
            }
            other => [other.arguments(), other.results()].concat(),
        };
        let defined = earlier.iter().chain(&inside).flat_map(own).collect_vec();
        let inputs = (0..self.values.len()).map(ValueId).filter(|value| !defined.contains(value));
        let inputs = inputs.sorted_by_key(|&it| self[it].argument.unwrap_or(usize::MAX)).collect_vec();

        let counters = self.instructions.iter().filter_map(|instruction| match &instruction.action {
            Action::Loop(it) => Some((it.counter, it.names.first()?)),
            _ => None,
        });
        let (counters, mut taken) = (counters.collect::<HashMap<_, _>>(), HashSet::new());
        let name = |&value: &ValueId| {
            let own = counters.get(&value).copied().or(self[value].name.as_ref()).cloned();
            let numbered = (0..).map(|number| {
                format!("{}{number}", own.as_ref().map_or(String::new(), |it| format!("{it}.")))
            });
            (
                value,
                own.iter().cloned().chain(numbered).find(|it| taken.insert(it.clone())).unwrap_or_default(),
            )
        };
        let mut printer = Printer {
            nest: self,
            names: inputs.iter().chain(&defined).map(name).collect(),
            lines: Vec::new(),
        };
        printer.lines = inputs.iter().map(|&it| format!("input {}", printer.declared(it))).collect();
        earlier.iter().chain(&self.body).for_each(|&instruction| printer.instruction(instruction, ""));
        printer
            .lines
            .extend((!self.results.is_empty()).then(|| format!("return {}", printer.values(&self.results))));
        printer.lines.iter().try_for_each(|line| writeln!(formatter, "{line}"))
    }
}

impl Printer<'_> {
    fn value(&self, value: ValueId) -> String {
        format!("%{}", self.names[&value])
    }

    fn values(&self, values: &[ValueId]) -> String {
        values.iter().map(|&it| self.value(it)).join(", ")
    }

    fn declared(&self, value: ValueId) -> String {
        let ty = self.nest.arrays.get(&value).map_or(self.nest[value].ty.to_string(), |array| {
            let extents =
                array.extents.iter().map(|it| it.map_or("?".to_owned(), |it| it.to_string())).join(", ");
            format!("{}[{extents}]{}", array.element, if array.is_scratch { " scratch" } else { "" })
        });
        format!("{}: {ty}", self.value(value))
    }

    fn affine(&self, expr: &Affine, map: &Map, is_factor: bool) -> String {
        match *expr {
            Affine::Operand(number) => self.value(map.operands[number]),
            Affine::Constant(value) => value.to_string(),
            Affine::Binary(operator, ref left, ref right) => {
                let left = self.affine(left, map, operator != AffineOperator::Add);
                let text = format!("{left} {} {}", operator.symbol(), self.affine(right, map, true));
                if is_factor { format!("({text})") } else { text }
            }
        }
    }

    fn map(&self, map: &Map) -> String {
        map.results.iter().map(|it| self.affine(it, map, false)).join(", ")
    }

    fn element(&self, element: &Element) -> String {
        format!("{}[{}]", self.value(element.array), self.map(&element.subscripts))
    }

    fn carried(&self, all: &[Carried]) -> String {
        all.iter()
            .map(|it| format!(" carry {} = {}", self.declared(it.current), self.value(it.initial)))
            .join("")
    }

    fn instruction(&mut self, instruction: InstructionId, indent: &str) {
        let action = &self.nest[instruction].action;
        let text = match action {
            Action::Apply { operation, operands, .. } => {
                format!("{} {}", spelling(operation), self.values(operands))
            }
            Action::Index { map, extreme, .. } => {
                let word =
                    extreme.map_or("index", |it| if it == Operator::MinS { "least" } else { "greatest" });
                format!("{word} {}", self.map(map))
            }
            Action::Load { element, .. } => format!("load {}", self.element(element)),
            Action::Store { element, value, .. } => {
                format!("store {}, {}", self.value(*value), self.element(element))
            }
            Action::Allocate { sizes, .. } => format!("allocate {}", self.values(sizes)),
            Action::Loop(it) => {
                let step = if it.step == 1 { String::new() } else { format!(" step {}", it.step) };
                format!(
                    "for {} = {} to {}{step}{} {{",
                    self.value(it.counter),
                    self.map(&it.lower),
                    self.map(&it.upper),
                    self.carried(&it.carried)
                )
            }
            Action::While(it) => format!("while{} {{", self.carried(&it.carried)),
            Action::Branch(it) => match &it.test {
                Test::Value(value) => format!("if {} {{", self.value(*value)),
                Test::Affine(map, equalities) => {
                    let each = map.results.iter().zip(equalities).map(|(expr, &is_equality)| {
                        format!(
                            "{} {} 0",
                            self.affine(expr, map, false),
                            if is_equality { "==" } else { ">=" }
                        )
                    });
                    format!("if {} {{", each.format(", "))
                }
            },
            Action::Obstacle(reason) => format!("obstacle {reason}"),
        };
        let results = action.results().into_iter().map(|it| self.declared(it)).join(", ");
        self.lines.push(format!(
            "{indent}{results}{}{}",
            if results.is_empty() { "" } else { " = " },
            text.trim_end()
        ));
        let is_shown = |(side, block): &(usize, &Block)| {
            *side == 0 || !block.instructions.is_empty() || !block.yields.is_empty()
        };
        for (side, block) in action.blocks().iter().enumerate().filter(is_shown) {
            self.lines.extend((side > 0).then(|| format!("{indent}}} else {{")));
            block
                .instructions
                .iter()
                .for_each(|&instruction| self.instruction(instruction, &format!("{indent}  ")));
            self.lines.extend(
                (!block.yields.is_empty()).then(|| format!("{indent}  yield {}", self.values(&block.yields))),
            );
        }
        self.lines.extend((!action.blocks().is_empty()).then(|| format!("{indent}}}")));
    }
}

fn spelling(operation: &Operation) -> String {
    let detail = match &operation.detail {
        Detail::Literal(literal) => Some(literal.to_string()),
        Detail::Comparison(it) => {
            let relation = it.relation.symbol().map_or(format!("{:?}", it.relation), String::from);
            Some(format!("{}{relation}", if it.is_unsigned { "u" } else { "" }))
        }
        Detail::Call(call) => Some(call.callee.clone()),
        Detail::None | Detail::Extent(_) => None,
    };
    let name = if operation.operator == crate::Operator::Foreign {
        &operation.name
    } else {
        operation.operator.mnemonic()
    };
    [name]
        .into_iter()
        .chain(detail.as_deref())
        .chain(operation.fast_math.names().map(|it| it as &str))
        .join(" ")
}
