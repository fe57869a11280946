//! Writes out an inspector.

use std::collections::HashMap;

use inkwell::types::BasicTypeEnum;
use itertools::Itertools;
use kiln_math::{Expr, Formula};
use kiln_scop::Assumption;

use super::control::{Extremes, Variable};
use super::numbers::Numbers;
use super::{Basic, Integer, calls};
use crate::ir::*;
use crate::raise::dataflow::{Access, Action, Carried, Check, Dataflow, Definition, NodeId, Step};
use crate::raise::inspection::Inspector;
use crate::raise::symbolic::{FIRST_DATUM, Parameter};

struct Writer<'a> {
    dataflow: &'a Dataflow,
    values: HashMap<NodeId, Basic>,
    /// By the number of a datum.
    extremes: HashMap<usize, Extremes>,
}

pub fn inspect(inspector: &Inspector, dataflow: &Dataflow, numbers: &mut Numbers) -> Built {
    let ty = |number: usize| dataflow[numbers.parameters.data[number].node].ty.into_int_type();
    let extremes = inspector
        .data
        .iter()
        .map(|&it| Extremes::new(numbers.builder, ty(it)).map(|own| (it, own)))
        .try_collect()?;
    let mut writer = Writer { dataflow, values: HashMap::new(), extremes };
    numbers.aside(|numbers| writer.steps(numbers, &inspector.steps))?;
    for &number in &inspector.data {
        let [least, greatest] = writer.extremes[&number].get(numbers)?;
        numbers.found.extend([(Parameter::Least(number), least), (Parameter::Greatest(number), greatest)]);
    }
    Ok(())
}

impl Writer<'_> {
    fn ty(&self, node: NodeId) -> BasicTypeEnum<'static> {
        self.dataflow[node].ty.try_into().expect("it is a number")
    }

    fn value(&self, numbers: &mut Numbers, node: NodeId) -> Built<Basic> {
        Ok(match (&self.dataflow[node].definition, self.ty(node)) {
            (Definition::Argument(value), _) => numbers.invariant(*value)?,
            (Definition::Constant(kiln_nest::Literal::Float { value, .. }), ty) => {
                ty.into_float_type().const_float(*value).into()
            }
            (Definition::Constant(literal), ty) => ty
                .into_int_type()
                .const_int(literal.as_integer().expect("it is no float") as u64, true)
                .into(),
            _ => self.values[&node],
        })
    }

    fn truth(&self, numbers: &mut Numbers, node: NodeId) -> Built<Integer> {
        self.value(numbers, node).map(Basic::into_int_value)
    }

    /// Frozen, since the source may test it before it uses it.
    fn datum(&self, numbers: &mut Numbers, number: usize) -> Built<Integer> {
        let value = self.value(numbers, numbers.parameters.data[number].node)?;
        Ok(numbers.builder.freeze(value).into_int_value())
    }

    fn steps(&mut self, numbers: &mut Numbers, steps: &[Step]) -> Built {
        steps.iter().try_for_each(|step| self.step(numbers, step))
    }

    fn step(&mut self, numbers: &mut Numbers, step: &Step) -> Built {
        let (builder, carried) = (numbers.builder, step.action.carried());
        if let Action::Define(node) = step.action {
            let value = self.define(numbers, node)?;
            self.values.insert(node, value);
            return Ok(());
        }
        let results = step.action.results();
        let variables: Vec<Variable> =
            results.iter().map(|&it| Variable::of(builder, self.ty(it))).try_collect()?;
        self.assign(numbers, &variables, carried.iter().map(|it| it.initial))?;
        match &step.action {
            Action::Note(number) => {
                let datum = self.datum(numbers, *number)?;
                self.extremes[number].include(numbers, datum)?;
            }
            Action::Check(_, Check::Data(node, holds)) => {
                let own = self.truth(numbers, *node)?;
                numbers.require_value(
                    Assumption::ChecksPass,
                    if *holds { own } else { builder.build_not(own, "")? },
                )?;
            }
            Action::Loop(it) => {
                let formulas = |ends: &[Expr]| ends.iter().cloned().map(Formula::Affine).collect_vec();
                let ends = [
                    numbers.formula(&Formula::max(formulas(&it.lower)))?,
                    numbers.formula(&Formula::min(formulas(&it.upper)))?,
                ];
                numbers.count(step.place.depth, ends, &mut |numbers| {
                    self.iterate(numbers, &it.body, carried, &variables)
                })?;
            }
            Action::While(it) => numbers.repeat_while(|numbers| {
                self.iterate(numbers, &it.body, carried, &variables)?;
                self.assign(numbers, &variables[carried.len()..], it.results.iter().map(|it| it.1))?;
                self.truth(numbers, it.again)
            })?,
            Action::Branch(it) => {
                let condition = self.truth(numbers, it.condition)?;
                numbers.branch(condition, |numbers, holds| {
                    self.steps(numbers, &it.sides[usize::from(!holds)])?;
                    self.assign(numbers, &variables, it.results.iter().map(|it| it.1[usize::from(!holds)]))
                })?;
            }
            _ => unreachable!("an inspector has no such step"),
        }
        self.read(builder, results, &variables)
    }

    fn iterate(
        &mut self,
        numbers: &mut Numbers,
        body: &[Step],
        carried: &[Carried],
        variables: &[Variable],
    ) -> Built {
        self.read(numbers.builder, carried.iter().map(|it| it.current).collect(), variables)?;
        self.steps(numbers, body)?;
        self.assign(numbers, variables, carried.iter().map(|it| it.next))
    }

    fn assign(
        &self,
        numbers: &mut Numbers,
        variables: &[Variable],
        nodes: impl Iterator<Item = NodeId>,
    ) -> Built {
        variables
            .iter()
            .zip(nodes)
            .try_for_each(|(variable, node)| variable.set(numbers.builder, self.value(numbers, node)?))
    }

    fn read(&mut self, builder: &Builder, nodes: Vec<NodeId>, variables: &[Variable]) -> Built {
        for (node, variable) in nodes.into_iter().zip(variables) {
            self.values.insert(node, variable.get(builder)?);
        }
        Ok(())
    }

    fn define(&self, numbers: &mut Numbers, id: NodeId) -> Built<Basic> {
        let (builder, node) = (numbers.builder, &self.dataflow[id]);
        let mut values =
            |nodes: &[NodeId]| nodes.iter().map(|&it| self.value(numbers, it)).collect::<Built<Vec<_>>>();
        match &node.definition {
            Definition::Apply(operation, operands) => match values(operands)?[..] {
                [test, then, otherwise] if operation.operator == kiln_nest::Operator::Select => {
                    builder.build_select(test.into_int_value(), then, otherwise, "")
                }
                ref all => {
                    Ok(builder.repeat(node.source, &all.iter().copied().map(Value::of).collect_vec()).basic())
                }
            },
            Definition::Opaque { operands, .. } => {
                let operands = calls::substitute(
                    node.source,
                    &node.source.operands(),
                    &mut values(operands)?.into_iter(),
                );
                Ok(builder.repeat(node.source, &operands).basic())
            }
            Definition::Load(access) => self.load(numbers, access, self.ty(id)),
            Definition::Integer(form) => numbers.value(&form.polynomial, node.ty),
            Definition::Holds(test, _) => numbers.formula(&(&test.condition()).into()).map(Basic::from),
            _ => unreachable!("no step defines such a node"),
        }
    }

    fn load(&self, numbers: &mut Numbers, access: &Access, ty: BasicTypeEnum<'static>) -> Built<Basic> {
        for number in access.data() {
            let datum = self.datum(numbers, number)?;
            let word = numbers.builder.build_int_s_extend_or_bit_cast(
                datum,
                numbers.builder.context().i64_type(),
                "",
            )?;
            numbers.iterators.insert(FIRST_DATUM + number, word);
        }
        let (builder, parameters, address) =
            (numbers.builder, numbers.parameters, &access.address.polynomial);
        let address = match parameters.row_of(address) {
            Some((row, offset)) => {
                let own = &parameters.rows.all[row];
                builder
                    .advance(numbers.row(own.table, &own.subscripts)?, numbers.formula(&(&offset).into())?)?
            }
            None => numbers.value(address, access.pointer.ty())?.into_pointer_value(),
        };
        builder.build_load(ty, address, "")
    }
}
