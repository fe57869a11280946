//! The values that stay the same throughout a region, so that the guard can compute them beforehand.

use std::cell::OnceCell;
use std::collections::{HashMap, HashSet};

use itertools::Itertools;
use kiln_math::{Expr, Formula, Monomial, Operator, Polynomial};
use kiln_nest::Reach;

use super::descriptors::{Descriptor, Stride};
use super::{Datum, Rows, Tile};
use crate::ir::*;
use crate::raise::flow::Flow;
use crate::raise::{limits, names, speculation};

#[derive(Clone, Debug, PartialEq)]
pub enum Parameter {
    /// An integer, read as signed, or a pointer.
    Value(Value),
    /// A product of other parameters, or a distance between pointers.
    Derived(Polynomial),
    /// The least subscript of an array, where that may be negative.
    Origin(Formula),
    /// A function of other parameters, such as the trips of a loop whose step is one.
    Computed(Formula),
    /// Stands for a phi while its step is being found, or for the start of one of the source's own tiles.
    Probe(Value),
    /// The pointer to the row of this number. It changes with the iterators, and is only ever the base of an address.
    Row(usize),
    /// The bytes from the first of these rows to the second, which have to be the same in all iterations.
    Width([usize; 2]),
    /// What the inspector finds of the datum of this number.
    Least(usize),
    Greatest(usize),
}

pub struct Parameters {
    pub all: Vec<Parameter>,
    pub rows: Rows,
    pub data: Vec<Datum>,
    pub tiles: Vec<Tile>,
    /// The invariants that are taken to be 1.
    pub units: Vec<Value>,
    /// Values from just before the loops that count as computed in them, and so are one with their likes.
    pub adopted: Vec<Value>,
    pub is_fortran: bool,
    pub(super) descriptors: Vec<Descriptor>,
    /// By number, the parameters that are read from those as strides.
    pub strides: HashMap<usize, Stride>,
    reach: Reach,
    analyses: Analyses,
    pub blocks: HashSet<Block>,
    stores: Vec<Value>,
    /// For each instruction that has been asked about, the first that computes the same, if it is invariant.
    representatives: HashMap<Value, Option<Value>>,
    invariants: Vec<(Value, Vec<Value>)>,
    /// For each invariant load, those like it that alias analysis may tell apart, and whether a store may hit them.
    loads: HashMap<Value, Vec<(Value, OnceCell<bool>)>>,
    /// The blocks of earlier regions, whose values are taken as they are.
    pub(super) closed: HashSet<Block>,
}

impl Parameters {
    pub fn new(flow: &Flow, blocks: &[Block], closed: &HashSet<Block>) -> Parameters {
        let instructions = blocks.iter().flat_map(|block| block.instructions());
        Parameters {
            all: Vec::new(),
            rows: Rows::default(),
            data: Vec::new(),
            tiles: Vec::new(),
            units: Vec::new(),
            adopted: Vec::new(),
            is_fortran: blocks[0].function().module().is_fortran(),
            descriptors: Vec::new(),
            strides: HashMap::new(),
            reach: flow.reach,
            analyses: flow.analyses,
            blocks: blocks.iter().copied().collect(),
            stores: instructions
                .filter(|it| it.opcode() == Some(Opcode::Store) || it.calls("llvm.mem"))
                .collect(),
            representatives: HashMap::new(),
            invariants: Vec::new(),
            loads: HashMap::new(),
            closed: closed.clone(),
        }
    }

    pub fn is_irregular(&self) -> bool {
        self.reach == Reach::Irregular
    }

    pub fn is_inside(&self, value: Value) -> bool {
        value.block().is_some_and(|block| self.blocks.contains(&block))
    }

    /// How many of the region's loops are around a block.
    pub fn depth_of(&self, block: Block) -> usize {
        self.analyses.loops_around(block).filter(|it| self.blocks.contains(&it.header())).count()
    }

    pub fn number(&mut self, parameter: Parameter) -> usize {
        self.all.iter().position(|known| *known == parameter).unwrap_or_else(|| {
            self.all.push(parameter);
            self.all.len() - 1
        })
    }

    pub fn name(&self, number: usize) -> Option<String> {
        match &self.all[number] {
            Parameter::Value(value) => names::of_size(*value),
            Parameter::Derived(polynomial) => {
                let (factors, _) = polynomial.terms().exactly_one().ok()?;
                factors
                    .iter()
                    .map(|&it| self.name(it))
                    .collect::<Option<Vec<_>>>()
                    .map(|it| it.join("_times_"))
            }
            Parameter::Origin(_) => Some("least_subscript".to_owned()),
            Parameter::Computed(formula) => {
                match self.strides.keys().sorted().find(|&&it| formula.uses_parameter(it)) {
                    Some(&stride) => Some(self.name(stride)? + "_in_cells"),
                    None => Some("trips".to_owned()),
                }
            }
            Parameter::Width(_) => Some("row_bytes".to_owned()),
            Parameter::Least(_) | Parameter::Greatest(_) | Parameter::Probe(_) | Parameter::Row(_) => None,
        }
    }

    pub fn is_unit(&self, number: usize) -> bool {
        matches!(self.all[number], Parameter::Value(value) if self.units.contains(&value))
            || self.strides.contains_key(&number)
    }

    pub fn is_pointer(&self, number: usize) -> bool {
        matches!(self.all[number], Parameter::Value(value) | Parameter::Probe(value) if value.ty().is_pointer())
            || matches!(self.all[number], Parameter::Row(_))
    }

    /// Whether the guard can compute it without looking at data, as long as its values are harmless.
    pub fn needs_no_inspector(&self, number: usize) -> bool {
        match &self.all[number] {
            Parameter::Least(_) | Parameter::Greatest(_) => false,
            Parameter::Origin(formula) => {
                (0..number).all(|it| !formula.uses_parameter(it) || self.needs_no_inspector(it))
            }
            _ => true,
        }
    }

    /// Whether the guard may compute it before any test.
    pub fn is_at_hand(&self, number: usize) -> bool {
        match &self.all[number] {
            Parameter::Value(value) => self.is_harmless(*value),
            Parameter::Derived(polynomial) => {
                polynomial.parameters().into_iter().all(|it| self.is_at_hand(it))
            }
            Parameter::Origin(formula) | Parameter::Computed(formula) => {
                (0..number).all(|it| !formula.uses_parameter(it) || self.is_at_hand(it))
            }
            _ => false,
        }
    }

    pub fn computed(&mut self, formula: Formula) -> Expr {
        match formula {
            Formula::Affine(expr) if expr.is_affine() => expr,
            _ => Expr::parameter(self.number(Parameter::Computed(formula))),
        }
    }

    /// Rounded down. It means nothing unless `divisor` is positive.
    pub fn quotient(&mut self, numerator: &Polynomial, divisor: &Polynomial) -> Expr {
        let divisor = Formula::max([divisor.into(), Formula::constant(1)]);
        self.computed(Formula::Apply(Operator::Divide, vec![numerator.into(), divisor]))
    }

    /// The pointer that an address is counted from, and its offset in bytes.
    pub fn base(&self, address: &Polynomial) -> Option<(Value, Polynomial)> {
        address.parameters().into_iter().find_map(|number| match self.all[number] {
            Parameter::Value(base)
                if base.ty().is_pointer() && address.factor(&[number]).as_constant() == Some(1) =>
            {
                Some((base, address.clone() - Polynomial::parameter(number)))
            }
            _ => None,
        })
    }

    /// Whether it has a probe or a row, and so changes with the loops although it seems not to.
    pub fn has_probe(&self, polynomial: &Polynomial) -> bool {
        polynomial
            .parameters()
            .into_iter()
            .any(|number| matches!(self.all[number], Parameter::Probe(_) | Parameter::Row(_)))
    }

    /// The same value, with a parameter of its own for what is not linear. `None` if that involves an iterator.
    pub fn affine(&mut self, polynomial: &Polynomial) -> Option<Expr> {
        let is_linear =
            |monomial: &Monomial| monomial.len() <= 1 && !monomial.iter().any(|&it| self.is_pointer(it));
        let rest = polynomial.only(|monomial, _| !is_linear(monomial));
        let linear =
            polynomial.terms().filter(|term| is_linear(term.0)).map(
                |(monomial, factor)| match monomial[..] {
                    [number] => Some(Expr::parameter(number) * factor.as_constant()?),
                    _ => Some(factor.clone()),
                },
            );
        let linear: Expr = linear.sum::<Option<Expr>>()?;
        if rest.as_constant().is_some() {
            return Some(linear);
        } else if let Some(width) = self.width(&rest) {
            return Some(linear + width);
        }
        (rest.is_fixed() && !self.has_probe(&rest)).then(|| {
            let (content, primitive) = rest.primitive();
            linear + Expr::parameter(self.number(Parameter::Derived(primitive))) * content
        })
    }

    /// The one value that stands for all equal to this one, provided that no store changes what its loads read.
    pub fn invariant(&mut self, value: Value) -> Option<Value> {
        self.invariant_within(value, limits::CHAIN)
    }

    fn invariant_within(&mut self, value: Value, steps: usize) -> Option<Value> {
        if !self.is_inside(value) && !self.adopted.contains(&value) {
            return Some(value);
        } else if let Some(&known) = self.representatives.get(&value) {
            return known;
        }
        let can_repeat = match value.opcode()? {
            Opcode::Phi | Opcode::Freeze => false,
            Opcode::Alloca => self.reach == Reach::Irregular,
            Opcode::Load => value.plain_alignment().is_some(),
            Opcode::Call => value.effects().is_some_and(|effects| effects != Effects::Unknown),
            Opcode::SDiv | Opcode::UDiv | Opcode::SRem | Opcode::URem => true,
            _ => value.has_no_effects(),
        };
        let steps = steps.checked_sub(1).filter(|_| can_repeat);
        let operands = value.operands().into_iter().map(|operand| self.invariant_within(operand, steps?));
        let found = operands.collect::<Option<Vec<_>>>().filter(|_| can_repeat).map(|operands| {
            let is_shared = value.opcode() != Some(Opcode::Alloca);
            let known = self
                .invariants
                .iter()
                .find(|known| is_shared && known.1 == operands && known.0.is_same_operation(value));
            known.map(|known| known.0).unwrap_or_else(|| {
                self.invariants.push((value, operands));
                value
            })
        });
        if let Some(first) = found.filter(|_| value.opcode() == Some(Opcode::Load)) {
            let equals = self.loads.entry(first).or_default();
            equals.extend(
                (!equals.iter().any(|it| it.0.is_same_location(value))).then(|| (value, OnceCell::new())),
            );
        }
        self.representatives.insert(value, found);
        found
    }

    /// The operands of an invariant instruction, as their representatives.
    pub fn operands(&self, invariant: Value) -> &[Value] {
        self.invariants.iter().find(|known| known.0 == invariant).map_or(&[], |known| &known.1)
    }

    /// The region's instructions that an invariant value is computed by, operands first.
    pub fn recipe(&self, invariant: Value) -> Vec<Value> {
        let mut needed = HashSet::from([invariant]);
        let steps = self.invariants.iter().rev().filter(|(instruction, operands)| {
            needed.contains(instruction) && {
                needed.extend(operands);
                true
            }
        });
        steps.map(|step| step.0).collect_vec().into_iter().rev().collect()
    }

    /// The values behind the parameters of `polynomial`.
    pub fn values(&self, polynomial: &Polynomial) -> Vec<Value> {
        let behind = |number: usize| match &self.all[number] {
            Parameter::Value(value) => vec![*value],
            Parameter::Derived(inner) => self.values(inner),
            Parameter::Computed(formula) => (0..number)
                .filter(|&it| formula.uses_parameter(it))
                .flat_map(|it| self.values(&Polynomial::parameter(it)))
                .collect(),
            Parameter::Row(row) | Parameter::Width([row, _]) => {
                self.rows.ingredients(*row).iter().flat_map(|it| self.values(it)).collect()
            }
            Parameter::Origin(_) | Parameter::Probe(_) | Parameter::Least(_) | Parameter::Greatest(_) => {
                Vec::new()
            }
        };
        polynomial.parameters().into_iter().flat_map(behind).collect()
    }

    /// Whether alias analysis leaves open that the region overwrites what this load, or one like it, reads.
    pub fn may_change(&self, step: Value) -> bool {
        let is_hit = |load: Value| self.stores.iter().any(|&store| self.analyses.may_overwrite(store, load));
        self.loads.get(&step).into_iter().flatten().any(|(load, known)| *known.get_or_init(|| is_hit(*load)))
    }

    /// Whether alias analysis leaves open that some store of the region writes a cell that this load reads, in any iteration.
    pub fn may_be_overwritten(&self, load: Value) -> bool {
        self.stores.iter().any(|&store| self.analyses.may_ever_overwrite(store, load))
    }

    /// The value that stands for an instruction, if that has been found to be invariant.
    pub fn representative(&self, instruction: Value) -> Option<Value> {
        *self.representatives.get(&instruction)?
    }

    /// Whether an invariant value is known to be so, without a test.
    pub fn is_certain(&self, invariant: Value) -> bool {
        !self.recipe(invariant).into_iter().any(|step| self.may_change(step))
    }

    /// Whether the guard may compute it although the source might not.
    pub fn is_harmless(&self, invariant: Value) -> bool {
        self.recipe(invariant).into_iter().all(speculation::is_harmless)
    }
}
