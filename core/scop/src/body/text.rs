//! Statements as a person would write them.

use std::collections::HashMap;

use itertools::Itertools;
use kiln_nest::{Detail, Nest, Operation, Operator, Type, ValueId};

use super::{Body, NodeId, NodeKind};
use crate::{Access, Scop, StatementId};

/// An operand with a longer text is shown as `...`; shared operands could otherwise double it at every instruction.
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
pub fn show(
    nest: &Nest,
    scop: &Scop,
    id: StatementId,
    body: &Body,
    outside: &HashMap<ValueId, String>,
) -> String {
    let accesses = &scop[id].accesses;
    let cell = |access: &Access, unmodelled: &[NodeId], phrases: &[Phrase]| {
        let mut unmodelled = unmodelled.iter();
        let mut on_data = || unmodelled.next().map_or("?".into(), |node| phrases[node.0].at(0));
        let subscripts = access.subscripts.iter().map(|it| it.clone().ok_or_else(&mut on_data));
        scop[access.array].show_cell(subscripts.collect(), scop.names(id))
    };
    let mut phrases: Vec<Phrase> = Vec::new();
    for node in &body.nodes {
        let of = |node: &NodeId| &phrases[node.0];
        phrases.push(match &node.kind {
            NodeKind::Outside(value) => {
                let literal = || nest.literal(*value).map(|it| it.to_string()).unwrap_or_default();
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
                apply(operation, &node.ty, &operands.iter().map(of).collect_vec())
            }
            NodeKind::Choice { otherwise, .. } if body.is_rare(NodeId(phrases.len())) => {
                Phrase::new(of(otherwise).text.clone(), of(otherwise).precedence)
            }
            NodeKind::Compound { compound, .. } => {
                let cells = |writes: bool| {
                    let own = accesses.iter().filter(|it| it.is_write() == writes);
                    own.map(|it| scop.show_access(id, it)).unique().join(", ")
                };
                let word = if nest[compound.instruction].action.is_loop() { "loop" } else { "branch" };
                Phrase::new(format!("{} = {word}({})", cells(true), cells(false)), ATOM)
            }
            NodeKind::Choice { condition, then, otherwise } => choice(of(condition), of(then), of(otherwise)),
        });
    }

    let guard = |&(node, side): &(NodeId, bool)| match side {
        true => format!("if ({}) ", phrases[node.0].at(0)),
        false => format!("if (!{}) ", phrases[node.0].at(ATOM)),
    };
    let guards: String = body.guards.iter().map(guard).collect();
    if body.compound().is_some() {
        return guards + &phrases[body.value.0].text;
    }
    let target = cell(accesses.last().expect("a statement writes"), &body.unmodelled_subscripts, &phrases);
    if let NodeKind::Apply { operation, operands, .. } = &body.nodes[body.value.0].kind
        && let (Some((symbol, _)), &[left, right]) = (infix(operation), &operands[..])
    {
        let commutes = matches!(symbol, "+" | "*" | "&" | "|" | "^");
        let mut orders = [(left, right), (right, left)].into_iter().take(1 + usize::from(commutes));
        if let Some((_, other)) = orders.find(|(own, _)| phrases[own.0].text == target) {
            return format!("{guards}{target} {symbol}= {}", phrases[other.0].text);
        }
    }
    format!("{guards}{target} = {}", phrases[body.value.0].text)
}

fn choice(condition: &Phrase, then: &Phrase, otherwise: &Phrase) -> Phrase {
    let text = format!("{} ? {} : {}", condition.at(CHOICE + 1), then.at(CHOICE + 1), otherwise.at(CHOICE));
    Phrase::new(text, CHOICE)
}

fn apply(operation: &Operation, ty: &Type, operands: &[&Phrase]) -> Phrase {
    use Operator::*;
    let binary = infix(operation).or_else(|| Some((operation.comparison()?.relation.symbol()?, COMPARISON)));
    match (operation.operator, operands, binary) {
        (_, [left, right], Some((symbol, precedence))) => {
            Phrase::new(format!("{} {symbol} {}", left.at(precedence), right.at(precedence + 1)), precedence)
        }
        (MulAdd, [left, right, sum], _) => {
            Phrase::new(format!("{} + {} * {}", sum.at(SUM), left.at(SUM + 1), right.at(SUM + 2)), SUM)
        }
        (Select, [condition, then, otherwise], _) => choice(condition, then, otherwise),
        (NegateF, [operand], _) => Phrase::new(format!("-{}", operand.at(ATOM)), ATOM - 1),
        (IndexCastS | IndexCastU, [operand], _) => Phrase::new(operand.text.clone(), operand.precedence),
        (
            ExtendF | ExtendS | ExtendU | TruncateF | TruncateI | SToFloat | UToFloat | FloatToS | FloatToU,
            [operand],
            _,
        ) => Phrase::new(format!("{ty}({})", operand.at(0)), ATOM),
        (operator, ..) => {
            let name = match (operator, &operation.detail) {
                (_, Detail::Literal(literal)) => return Phrase::new(literal.to_string(), ATOM),
                (_, Detail::Call(call)) => &call.callee,
                (Maximum | MaxNumber | MaxS | MaxU, _) => "max",
                (Minimum | MinNumber | MinS | MinU, _) => "min",
                (AbsF | AbsI, _) => "abs",
                _ => mnemonic(operation),
            };
            Phrase::new(
                format!("{name}({})", operation.own(operands).iter().map(|it| it.at(0)).join(", ")),
                ATOM,
            )
        }
    }
}

fn mnemonic(operation: &Operation) -> &str {
    operation.name.rsplit('.').next().unwrap_or_default()
}

fn infix(operation: &Operation) -> Option<(&'static str, u8)> {
    use Operator::*;
    Some(match (operation.operator, mnemonic(operation)) {
        (MulF | MulI, _) | (Foreign, "mul") => ("*", SUM + 1),
        (DivF | DivS | DivU, _) | (Foreign, "div") => ("/", SUM + 1),
        (RemF | RemS | RemU, _) => ("%", SUM + 1),
        (AddF | AddI, _) | (Foreign, "add") => ("+", SUM),
        (SubF | SubI, _) | (Foreign, "sub") => ("-", SUM),
        (ShiftLeft, _) => ("<<", SUM - 1),
        (ShiftRightS | ShiftRightU, _) => (">>", SUM - 1),
        (And, _) => ("&", COMPARISON - 1),
        (Xor, _) => ("^", COMPARISON - 2),
        (Or, _) => ("|", COMPARISON - 3),
        _ => return None,
    })
}
