//! Memrefs as parts of buffers, and indices as expressions.

use itertools::Itertools;
use kiln_graph::{BufferId, Memory};
use kiln_math::Expr;
use kiln_nest::limits::LOOK_BACK;

use super::read::{Parameter, Reading};
use crate::ir::prelude::*;
use crate::ir::{AffineExpr, AffineOperator, DYNAMIC};
use crate::lift::integers;
use crate::provenance::Provenance;

#[derive(Clone)]
pub struct View {
    pub buffer: BufferId,
    /// The buffer's, from its own.
    pub subscripts: Vec<Expr>,
    pub shape: Vec<Expr>,
}

fn groups(reshape: OperationRef) -> Option<Vec<Vec<i64>>> {
    reshape.attribute("reassociation").ok()?.as_array()?.into_iter().map(Attribute::as_integers).collect()
}

/// For each of some neighbouring dimensions, the cells of those behind it.
fn pitches(inner: impl DoubleEndedIterator<Item = Option<i64>>) -> Option<Vec<i64>> {
    let mut pitches = vec![1_i64];
    for size in inner.rev() {
        pitches.insert(0, pitches[0].checked_mul(size.filter(|&it| it > 0)?)?);
    }
    Some(pitches)
}

fn affine(expr: &AffineExpr, operands: &[Expr]) -> Option<Expr> {
    match expr {
        AffineExpr::Operand(number) => Some(operands[*number].clone()),
        AffineExpr::Constant(value) => Some(Expr::constant(*value)),
        AffineExpr::Binary(operator, left, right) => {
            combine(*operator, affine(left, operands)?, affine(right, operands)?)
        }
    }
}

fn combine(operator: AffineOperator, left: Expr, right: Expr) -> Option<Expr> {
    let divisor = right.as_constant().filter(|&it| it > 0);
    let result = match operator {
        AffineOperator::Add => left + right,
        AffineOperator::Mul => {
            right.as_constant().map(|it| left.clone() * it).or_else(|| Some(right * left.as_constant()?))?
        }
        AffineOperator::Mod => left.modulo(divisor?),
        AffineOperator::FloorDiv => left.floor_div(divisor?),
        AffineOperator::CeilDiv => left.ceil_div(divisor?),
    };
    is_modest(&result).then_some(result)
}

pub fn is_modest(expr: &Expr) -> bool {
    expr.magnitude() <= Expr::MAX_MAGNITUDE && expr.size() <= kiln_nest::limits::TERMS
}

impl<'c> Reading<'c> {
    /// `None` if it changes in the nest at hand in some other way.
    pub(super) fn expr(&mut self, value: Value<'c>) -> Option<Expr> {
        if let Some(known) = self.exprs.get(&Key(value)) {
            return Some(known.clone());
        }
        self.depth += 1;
        let definition =
            value.defining_operation().filter(|_| self.depth <= LOOK_BACK && value.ty().is_index());
        let computed =
            value.as_constant().map(Expr::constant).filter(is_modest).or_else(|| self.computed(definition?));
        self.depth -= 1;
        let found =
            computed.or_else(|| (!self.is_inside(value)).then(|| self.parameter(Parameter::Value(value))))?;
        self.exprs.insert(Key(value), found.clone());
        Some(found)
    }

    fn computed(&mut self, operation: OperationRef<'c>) -> Option<Expr> {
        let operands = operation.all_operands();
        let mut both = || self.expr(operands[0]).zip(self.expr(operands[1]));
        match operation.name_str() {
            "arith.addi" => both().and_then(|it| combine(AffineOperator::Add, it.0, it.1)),
            "arith.subi" => both().and_then(|it| combine(AffineOperator::Add, it.0, -it.1)),
            "arith.muli" => both().and_then(|it| combine(AffineOperator::Mul, it.0, it.1)),
            "arith.divsi" => {
                let (whole, divisor) = both()?;
                let quotient = combine(AffineOperator::FloorDiv, whole.clone(), divisor.clone())?;
                (quotient.clone() * divisor.as_constant()? == whole).then_some(quotient)
            }
            "affine.apply" => self.mapped(operation, "map", &operands)?.pop(),
            "memref.dim" => {
                self.view(operands[0])?.shape.get(usize::try_from(operands[1].as_constant()?).ok()?).cloned()
            }
            _ => None,
        }
    }

    /// The results of the map in an attribute, on as many of `operands` as it takes.
    pub(super) fn mapped(
        &mut self,
        operation: OperationRef<'c>,
        name: &str,
        operands: &[Value<'c>],
    ) -> Option<Vec<Expr>> {
        let map = operation.attribute(name).ok()?.as_affine_map()?;
        let operands =
            operands[..map.operands].iter().map(|&it| self.expr(it)).collect::<Option<Vec<_>>>()?;
        map.results.iter().map(|it| affine(it, &operands)).collect()
    }

    /// A memref that is no view of another, or one that Kiln cannot follow, is a buffer itself.
    pub(super) fn view(&mut self, memref: Value<'c>) -> Option<View> {
        if let Some(known) = self.views.get(&Key(memref)) {
            return known.clone();
        }
        self.depth += 1;
        let definition = memref.defining_operation().filter(|_| self.depth <= LOOK_BACK);
        let found = definition
            .and_then(|it| self.through(it))
            .filter(|it| it.subscripts.iter().chain(&it.shape).all(is_modest));
        let found = found.or_else(|| self.buffer(memref));
        self.depth -= 1;
        self.views.insert(Key(memref), found.clone());
        found
    }

    /// Whether it is a view whose buffer is known.
    pub(super) fn is_followed(&mut self, operation: OperationRef<'c>) -> bool {
        let [result] = operation.all_results()[..] else { return false };
        result.ty().is_mem_ref() && self.view(result).is_some_and(|it| self.memrefs[it.buffer.0] != result)
    }

    fn buffer(&mut self, memref: Value<'c>) -> Option<View> {
        let (ty, definition) = (memref.ty(), memref.defining_operation());
        let element = self
            .element(ty.element())
            .filter(|_| ty.strides_and_offset().is_some() && !self.is_inside(memref))?;
        let is_plain = ty == memref_type(&ty.shape(), ty.element()).into();
        let allocation = definition.filter(|it| it.name_str() == "memref.alloc" && is_plain);
        let mut sizes = allocation.into_iter().flat_map(|it| it.all_operands());
        let size = |(dimension, size): (usize, Option<i64>)| match (
            size,
            size.map_or_else(|| sizes.next(), |_| None),
        ) {
            (Some(size), _) => Some(Expr::constant(size)).filter(is_modest),
            (_, Some(operand)) => self.expr(operand),
            _ => Some(self.parameter(Parameter::Extent(memref, dimension))),
        };
        let shape = ty.shape().into_iter().enumerate().map(size).collect::<Option<Vec<_>>>()?;
        let memory = match definition.and_then(|it| self.constants.get(&Key(it))) {
            Some(&has_contents) => Memory::Constant(has_contents),
            None if allocation.is_some_and(|it| it.block() == Some(self.block)) => Memory::Local,
            None => Memory::Given(Provenance::of(memref).origin(memref)),
        };
        let buffer = self.graph.add(shape.clone(), element, memory);
        self.graph.buffers[buffer.0].is_contiguous = is_plain;
        self.memrefs.push(memref);
        Some(View { buffer, subscripts: (0..shape.len()).map(Expr::iterator).collect(), shape })
    }

    fn through(&mut self, operation: OperationRef<'c>) -> Option<View> {
        let name = operation.name_str().strip_prefix("memref.")?;
        ["cast", "subview", "expand_shape", "collapse_shape"].contains(&name).then_some(())?;
        let (ty, source) = (operation.result_at(0).ty(), self.view(operation.operand_at(0))?);
        let (sizes, mut values, mut shape) = (ty.is_mem_ref().then(|| ty.shape())?, Vec::new(), Vec::new());
        match name {
            "cast" => return Some(source),
            "subview" => {
                let mut operands = operation.all_operands().into_iter().skip(1);
                let mut list = |name: &str| {
                    let own = |it: i64| {
                        if it == DYNAMIC { self.expr(operands.next()?) } else { Some(Expr::constant(it)) }
                    };
                    integers(operation, name).into_iter().map(own).collect::<Option<Vec<_>>>()
                };
                let [offsets, lengths, strides] =
                    ["static_offsets", "static_sizes", "static_strides"].map(&mut list);
                let declared = integers(operation, "static_sizes");
                for (offset, length, stride, declared) in
                    itertools::izip!(offsets?, lengths?, strides?, declared)
                {
                    // The others have one cell, and are left out.
                    let is_kept = sizes.get(shape.len()).is_some_and(|it| it.unwrap_or(DYNAMIC) == declared);
                    values.push(
                        offset + Expr::iterator(shape.len()) * (stride.as_constant()? * i64::from(is_kept)),
                    );
                    shape.extend(is_kept.then_some(length));
                }
            }
            "expand_shape" if !source.shape.is_empty() => {
                for (group, whole) in groups(operation)?.into_iter().zip(&source.shape) {
                    let own = group.iter().map(|&it| sizes[it as usize]).collect_vec();
                    let pitches = pitches(own[1..].iter().copied())?;
                    values.push(
                        group
                            .iter()
                            .zip(&pitches)
                            .map(|(&it, &pitch)| Expr::iterator(it as usize) * pitch)
                            .sum(),
                    );
                    shape.extend(
                        own.iter().map(|it| it.map_or_else(|| whole.floor_div(pitches[0]), Expr::constant)),
                    );
                }
            }
            "collapse_shape" if !sizes.is_empty() => {
                for (dimension, group) in groups(operation)?.into_iter().enumerate() {
                    let own = group.iter().map(|&it| &source.shape[it as usize]).collect_vec();
                    let pitches = pitches(own[1..].iter().map(|it| it.as_constant()))?;
                    let quotients =
                        pitches.iter().map(|&it| Expr::iterator(dimension).floor_div(it)).collect_vec();
                    values.push(quotients[0].clone());
                    for (pair, size) in quotients.windows(2).zip(&own[1..]) {
                        values.push(pair[1].clone() - pair[0].clone() * size.as_constant()?);
                    }
                    shape.push(own[0].clone() * pitches[0]);
                }
            }
            // To or from a single cell.
            _ => {
                (values, shape) =
                    (vec![Expr::constant(0); source.shape.len()], vec![Expr::constant(1); sizes.len()])
            }
        }
        let subscripts = source.subscripts.iter().map(|it| it.compose(&values)).collect();
        (shape.len() == sizes.len()).then_some(View { buffer: source.buffer, subscripts, shape })
    }
}
