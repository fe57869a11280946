//! Reads what `print` writes, but for calls and foreign operations and types.

use std::cell::RefCell;
use std::collections::HashMap;

use crate::*;

/// The instructions in front of the first loop have run before the nest. Each instruction's location is its line.
pub fn parse(text: &str) -> Result<Nest, String> {
    let draft = Draft { text, nest: RefCell::default(), names: RefCell::default() };
    let (instructions, results) = grammar::nest(text, &draft).map_err(|why| why.to_string())?;
    let nest = draft.nest.take();
    let body = instructions
        .into_iter()
        .skip_while(|&instruction| !matches!(nest[instruction].action, Action::Loop(_)))
        .collect();
    let has_while = nest.instructions.iter().any(|it| matches!(it.action, Action::While(_)));
    Ok(Nest { body, results, reach: if has_while { Reach::Irregular } else { Reach::Affine }, ..nest })
}

struct Draft<'a> {
    text: &'a str,
    nest: RefCell<Nest>,
    names: RefCell<HashMap<&'a str, ValueId>>,
}

impl<'a> Draft<'a> {
    fn value(&self, name: &'a str) -> ValueId {
        let own = name.split('.').next().and_then(identifier);
        *self
            .names
            .borrow_mut()
            .entry(name)
            .or_insert_with(|| self.nest.borrow_mut().add_value(Type::Index, own))
    }

    fn declare(&self, value: ValueId, element: Type, array: Option<(Vec<Option<i64>>, bool)>) -> ValueId {
        let mut nest = self.nest.borrow_mut();
        nest.values[value.0].ty = if array.is_some() { Type::Pointer } else { element.clone() };
        if let Some((extents, is_scratch)) = array {
            let strides = (1..=extents.len()).map(|next| extents[next..].iter().copied().product()).collect();
            nest.arrays.insert(
                value,
                Array {
                    element,
                    extents,
                    strides,
                    family: None,
                    is_identified: false,
                    is_scratch,
                    lower_bounds: None,
                    fresh_loops: 0,
                    footprint: Footprint::Known,
                    table: None,
                },
            );
        }
        value
    }

    /// `results` name operands by their numbers in the nest.
    fn map(&self, mut results: Vec<Affine>) -> Map {
        fn renumber(expr: &mut Affine, operands: &mut Vec<ValueId>) {
            match expr {
                Affine::Operand(number) => operands.push(ValueId(std::mem::replace(number, operands.len()))),
                Affine::Constant(_) => {}
                Affine::Binary(_, left, right) => {
                    [left, right].into_iter().for_each(|it| renumber(it, operands))
                }
            }
        }
        let mut operands = Vec::new();
        results.iter_mut().for_each(|it| renumber(it, &mut operands));
        Map { operands, results, takes_data: true }
    }

    fn constant(&self, text: &str, result: ValueId) -> Option<Operation> {
        Some(Operation::constant(match self.nest.borrow()[result].ty {
            Type::Float(bits) => Literal::Float { value: text.parse().ok()?, bits },
            _ => Literal::Integer(text.parse().ok()?),
        }))
    }

    fn add(&self, offset: usize, action: Action) -> InstructionId {
        let line = self.text[..offset].matches('\n').count() + 1;
        self.nest
            .borrow_mut()
            .add_instruction(action, Some(SourceLocation { file: "nest".into(), line, column: 1 }))
    }
}

peg::parser! {
    grammar grammar(draft: &Draft<'input>) for str {
        pub rule nest() -> (Vec<InstructionId>, Vec<ValueId>)
            = _ inputs:("input " it:declared() _ { it })* instructions:instruction()* results:("return " it:values() _ { it })? {
                inputs.iter().enumerate().for_each(|(number, it)| draft.nest.borrow_mut().values[it.0].argument = Some(number));
                (instructions, results.unwrap_or_default())
            }

        rule _ = [' ' | '\n']*
        rule word() -> &'input str = $(['a'..='z' | 'A'..='Z' | '0'..='9' | '_' | '.' | '-']+)
        rule number() -> i64 = it:$("-"? ['0'..='9']+) {? it.parse().or(Err("a smaller number")) }
        rule value() -> ValueId = "%" it:word() { draft.value(it) }
        rule values() -> Vec<ValueId> = value() ** ", "
        rule ty() -> Type = "index" { Type::Index } / "i" it:number() { Type::Integer(it as u32) } / "f" it:number() { Type::Float(it as u32) }
        rule extent() -> Option<i64> = "?" { None } / it:number() { Some(it) }
        rule declared() -> ValueId
            = it:value() ": " ty:ty() array:("[" all:extent() ** ", " "]" scratch:" scratch"? { (all, scratch.is_some()) })? {
                draft.declare(it, ty, array)
            }

        rule affine() -> Affine = precedence! {
            left:(@) " + " right:@ { left.binary(AffineOperator::Add, right) }
            --
            left:(@) " * " right:@ { left.binary(AffineOperator::Mul, right) }
            left:(@) " mod " right:@ { left.binary(AffineOperator::Mod, right) }
            left:(@) " floordiv " right:@ { left.binary(AffineOperator::FloorDiv, right) }
            left:(@) " ceildiv " right:@ { left.binary(AffineOperator::CeilDiv, right) }
            --
            it:value() { Affine::Operand(it.0) }
            it:number() { Affine::Constant(it) }
            "(" it:affine() ")" { it }
        }
        rule map() -> Map = results:affine() ** ", " { draft.map(results) }
        rule element() -> Element = array:value() "[" subscripts:map() "]" { Element { array, subscripts } }

        rule instruction() -> InstructionId
            = at:position!() results:(all:declared() ++ ", " " = " { all })? action:action(&results.clone().unwrap_or_default()) _ {
                draft.add(at, action)
            }
        rule block() -> Block = " {" _ instructions:instruction()* yields:("yield " it:values() _ { it })? "}" {
            Block { instructions, yields: yields.unwrap_or_default(), end: None }
        }
        rule action(results: &[ValueId]) -> Action
            = "load " element:element() { Action::Load { element, result: results[0] } }
            / "store " value:value() ", " element:element() { Action::Store { element, value, name: None } }
            / "allocate" " "? sizes:values() { Action::Allocate { sizes, array: results[0] } }
            / extreme:extreme() " " map:map() { Action::Index { map, extreme, result: results[0] } }
            / "obstacle " reason:$([^ '\n']*) { Action::Obstacle(reason.to_owned()) }
            / "for " counter:value() " = " lower:map() " to " upper:map() step:(" step " it:number() { it })?
              carried:carried(results) body:block() {
                let names = Vec::from_iter(draft.nest.borrow()[counter].name.clone());
                Action::Loop(Loop { counter, names, lower, upper, step: step.unwrap_or(1), carried, body })
            }
            / "while" carried:carried(results) body:block() {
                Action::While(While { results: results[carried.len()..].to_vec(), carried, body })
            }
            / "if " test:test() then:block() otherwise:(" else" it:block() { it })? {
                Action::Branch(Branch { test, sides: [then, otherwise.unwrap_or_default()], results: results.to_vec() })
            }
            / operation:operation(results) " "? operands:values() {
                let divisor = operands.get(1).and_then(|&it| draft.nest.borrow().literal(it)?.as_integer());
                Action::Apply { operation: operation.by_constant(divisor), operands, results: results.to_vec() }
            }
        rule carried(results: &[ValueId]) -> Vec<Carried>
            = all:(" carry " current:declared() " = " initial:value() { (initial, current) })* {
                all.into_iter().zip(results).map(|((initial, current), &last)| Carried { initial, current, last }).collect()
            }
        rule extreme() -> Option<Operator> = "index" { None } / "least" { Some(Operator::MinS) } / "greatest" { Some(Operator::MaxS) }
        rule test() -> Test
            = all:(it:affine() " " relation:$("==" / ">=") " 0" { (it, relation == "==") }) ++ ", " {
                let (results, equalities) = all.into_iter().unzip();
                Test::Affine(draft.map(results), equalities)
            }
            / it:value() { Test::Value(it) }

        rule operation(results: &[ValueId]) -> Operation
            = "constant " it:word() {? draft.constant(it, results[0]).ok_or("a number") }
            / name:word() comparison:(" " it:comparison() { it })? flags:(" " it:word() { it })* {?
                let plain = Operation::new(Operator::named(name).ok_or("an operator")?, comparison.map_or(Detail::None, Detail::Comparison));
                Ok(Operation { fast_math: FastMath::those(|flag| flags.contains(&flag)), ..plain })
            }
        rule comparison() -> Comparison = unsigned:"u"? symbol:$(['<' | '>' | '=' | '!']+) {?
            use Relation::*;
            let relation = [Equal, Unequal, Less, LessOrEqual, Greater, GreaterOrEqual].into_iter().find(|it| it.symbol() == Some(symbol));
            Ok(Comparison { relation: relation.ok_or("a relation")?, is_unsigned: unsigned.is_some() })
        }
    }
}
