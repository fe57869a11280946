//! Statements as a person would write them.

use std::collections::HashMap;

use itertools::Itertools;
use kiln_scop::{Access, Scop, StatementId};

use super::{Body, NodeId, NodeKind, arity};
use crate::ir::{Attribute, Operation, Value};

/// An operand with a longer text is shown as `...`; shared operands could otherwise double it at every step.
const LONGEST_OPERAND: usize = 240;

/// C's precedences.
const CHOICE: u8 = 1;
const COMPARISON: u8 = 5;
const SUM: u8 = 7;
const ATOM: u8 = 9;

struct Phrase {
    text: String,
    precedence: u8,
}

impl Phrase {
    fn new(text: String, precedence: u8) -> Phrase {
        Phrase { text, precedence }
    }

    fn at(&self, precedence: u8) -> String {
        match () {
            () if self.text.len() > LONGEST_OPERAND => "...".to_owned(),
            () if self.precedence < precedence => format!("({})", self.text),
            () => self.text.clone(),
        }
    }
}

/// The statement's last access is its write. `outside` names the values that are not constants.
pub fn show(scop: &Scop, id: StatementId, body: &Body, outside: &HashMap<Value, String>) -> String {
    let accesses = &scop[id].accesses;
    let cell = |access: &Access, unmodelled: &[NodeId], phrases: &[Phrase]| {
        let mut unmodelled = unmodelled.iter();
        let subscripts = access.subscripts.iter().map(|subscript| match subscript {
            Some(expr) => format!("[{}]", expr.show(scop.names(id))),
            None => format!("[{}]", unmodelled.next().map_or("?".into(), |node| phrases[node.0].at(0))),
        });
        format!("{}{}", scop[access.array].name, subscripts.collect::<String>())
    };
    let mut phrases: Vec<Phrase> = Vec::new();
    for node in &body.nodes {
        let of = |node: &NodeId| &phrases[node.0];
        phrases.push(match &node.kind {
            NodeKind::Outside(value) => {
                let literal = || value.defining_operation().and_then(literal).unwrap_or_default();
                Phrase::new(outside.get(value).cloned().unwrap_or_else(literal), ATOM)
            }
            NodeKind::Index(expr) => {
                let text = expr.show(scop.names(id));
                let precedence = if text.contains([' ', '*']) { SUM } else { ATOM };
                Phrase::new(text, precedence)
            }
            NodeKind::Holds(condition) => Phrase::new(condition.show(scop.names(id)), CHOICE + 1),
            NodeKind::Load { access, unmodelled_subscripts } => {
                Phrase::new(cell(&accesses[*access], unmodelled_subscripts, &phrases), ATOM)
            }
            NodeKind::Apply { operation, operands, .. } => {
                apply(*operation, &operands.iter().map(of).collect_vec())
            }
            NodeKind::Choice { condition, then, otherwise } => choice(of(condition), of(then), of(otherwise)),
        });
    }

    let guard = |&(node, side): &(NodeId, bool)| match side {
        true => format!("if ({}) ", phrases[node.0].at(0)),
        false => format!("if (!{}) ", phrases[node.0].at(ATOM)),
    };
    let guards: String = body.guards.iter().map(guard).collect();
    let target = cell(accesses.last().expect("a statement writes"), &body.unmodelled_subscripts, &phrases);
    if let NodeKind::Apply { operation, operands, .. } = &body.nodes[body.value.0].kind
        && let (Some((symbol, _)), &[left, right]) = (infix(*operation), &operands[..])
    {
        let commutes = matches!(symbol, "+" | "*" | "&" | "|" | "^");
        let mut orders = [(left, right), (right, left)].into_iter().take(1 + usize::from(commutes));
        if let Some((_, other)) = orders.find(|(own, _)| phrases[own.0].text == target) {
            return format!("{guards}{target} {symbol}= {}", phrases[other.0].text);
        }
    }
    format!("{guards}{target} = {}", phrases[body.value.0].text)
}

/// The number that a constant stands for.
pub fn literal(operation: Operation) -> Option<String> {
    let value = operation.attribute("value").filter(|_| operation.name().ends_with(".constant"))?;
    let float = || {
        let value = value.as_float()?;
        // The shortest digits that give the value back depend on its width.
        let is_narrow = operation.result(0).ty().bits()? <= 32;
        Some(if is_narrow { format!("{:?}", value as f32) } else { format!("{value:?}") })
    };
    value.as_integer().map(|value| value.to_string()).or_else(float)
}

fn choice(condition: &Phrase, then: &Phrase, otherwise: &Phrase) -> Phrase {
    let text = format!("{} ? {} : {}", condition.at(CHOICE + 1), then.at(CHOICE + 1), otherwise.at(CHOICE));
    Phrase::new(text, CHOICE)
}

fn apply(operation: Operation, operands: &[&Phrase]) -> Phrase {
    let binary = infix(operation).or_else(|| Some((comparison(operation)?, COMPARISON)));
    let name = operation.name().rsplit('.').next().unwrap_or_default();
    match (name, operands, binary) {
        (_, [left, right], Some((symbol, precedence))) => {
            Phrase::new(format!("{} {symbol} {}", left.at(precedence), right.at(precedence + 1)), precedence)
        }
        ("fmuladd", [left, right, sum], _) => {
            Phrase::new(format!("{} + {} * {}", sum.at(SUM), left.at(SUM + 1), right.at(SUM + 2)), SUM)
        }
        ("select", [condition, then, otherwise], _) => choice(condition, then, otherwise),
        ("negf", [operand], _) => Phrase::new(format!("-{}", operand.at(ATOM)), ATOM - 1),
        ("index_cast" | "index_castui", [operand], _) => {
            Phrase::new(operand.text.clone(), operand.precedence)
        }
        (
            "extf" | "extsi" | "extui" | "truncf" | "trunci" | "sitofp" | "uitofp" | "fptosi" | "fptoui",
            [operand],
            _,
        ) => Phrase::new(format!("{}({})", operation.result(0).ty(), operand.at(0)), ATOM),
        _ => {
            let callee = operation.attribute("kiln.pure").and_then(Attribute::as_string);
            let operands = &operands[..arity(operation)];
            let name = match callee.as_deref().unwrap_or(name) {
                "maximumf" | "maxnumf" | "maxsi" | "maxui" => "max",
                "minimumf" | "minnumf" | "minsi" | "minui" => "min",
                "absf" | "absi" => "abs",
                name => name,
            };
            let call = || format!("{name}({})", operands.iter().map(|operand| operand.at(0)).join(", "));
            Phrase::new(literal(operation).unwrap_or_else(call), ATOM)
        }
    }
}

fn infix(operation: Operation) -> Option<(&'static str, u8)> {
    Some(match operation.name().rsplit('.').next()? {
        "mulf" | "muli" | "mul" => ("*", SUM + 1),
        "divf" | "divsi" | "divui" | "div" => ("/", SUM + 1),
        "remf" | "remsi" | "remui" => ("%", SUM + 1),
        "addf" | "addi" | "add" => ("+", SUM),
        "subf" | "subi" | "sub" => ("-", SUM),
        "shli" => ("<<", SUM - 1),
        "shrsi" | "shrui" => (">>", SUM - 1),
        "andi" => ("&", COMPARISON - 1),
        "xori" => ("^", COMPARISON - 2),
        "ori" => ("|", COMPARISON - 3),
        _ => return None,
    })
}

fn comparison(operation: Operation) -> Option<&'static str> {
    let predicate =
        usize::try_from(operation.attribute("predicate").and_then(Attribute::as_integer)?).ok()?;
    let symbols: &[&str] = match operation.name() {
        "arith.cmpi" => &["==", "!=", "<", "<=", ">", ">=", "<", "<=", ">", ">="],
        "arith.cmpf" => &["", "==", ">", ">=", "<", "<=", "!=", "", "==", ">", ">=", "<", "<=", "!="],
        _ => &[],
    };
    symbols.get(predicate).copied().filter(|symbol| !symbol.is_empty())
}
