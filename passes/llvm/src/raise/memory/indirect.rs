//! Arrays with subscripts from data. One that is only read gets a dimension for what data adds to its address, and
//! need not be cut into rows.

use itertools::Itertools;
use kiln_math::{Expr, Formula, Monomial, Polynomial};
use kiln_nest::Footprint;

use super::{Array, Dimension, Use, delinearization};
use crate::ir::*;
use crate::raise::obstacle::{Result, refuse};
use crate::raise::ranges::{Range, Ranges};
use crate::raise::symbolic::{Known, Parameter, Parameters, split_data};

pub(super) fn give_ranges(parameters: &mut Parameters, ranges: &mut Ranges) -> Result {
    for number in 0..parameters.data.len() {
        let range = match parameters.data[number].known.clone() {
            Known::Between([least, greatest]) => {
                Range { least: Formula::constant(least), greatest: Formula::constant(greatest) }
            }
            Known::Fenced(range) => range,
            Known::Counter([first, end], place) => Range {
                least: ranges.of_expr(&first, &place.domain)?.least,
                greatest: ranges.of_expr(&(end - 1), &place.domain)?.greatest,
            },
            Known::Nothing => {
                let ends = [Parameter::Least(number), Parameter::Greatest(number)];
                let [least, greatest] =
                    ends.map(|it| Formula::Affine(Expr::parameter(parameters.number(it))));
                Range { least, greatest }
            }
        };
        ranges.data.push(range);
    }
    Ok(())
}

fn from_data(offset: &Polynomial) -> Polynomial {
    let own = |(monomial, factor): (&Monomial, &Expr)| {
        Polynomial::term(monomial.clone(), factor.clone() - split_data(factor).1)
    };
    offset.terms().map(own).sum()
}

/// Divides the uses of one stretch of memory among arrays.
pub(super) fn groups<'a, 'b>(uses: Vec<&'a Use<'b>>) -> Vec<Vec<&'a Use<'b>>> {
    if uses.iter().any(|it| it.access.is_write) {
        return vec![uses];
    }
    let parts = uses.iter().map(|it| from_data(&it.offset)).unique();
    parts.map(|part| uses.iter().copied().filter(|it| from_data(&it.offset) == part).collect()).collect()
}

/// The data in these addresses of which nothing is known.
pub(super) fn unknown_data(uses: &[&Use], parameters: &Parameters) -> Vec<usize> {
    let all = uses.iter().flat_map(|it| it.access.data()).unique();
    all.filter(|&it| matches!(parameters.data[it].known, Known::Nothing)).collect()
}

pub(super) fn is_untouched(uses: &[&Use], parameters: &Parameters) -> bool {
    parameters.is_irregular()
        && uses.iter().all(|it| !it.access.is_write && !parameters.may_be_overwritten(it.access.instruction))
}

/// The array of one of the [`groups`], and the subscripts of each use.
pub(super) fn array(
    uses: &[&Use],
    module: &Module,
    parameters: &mut Parameters,
    ranges: &mut Ranges,
) -> Result<(Array, Vec<Vec<Expr>>)> {
    let (is_untouched, mut inspected) = (is_untouched(uses, parameters), unknown_data(uses, parameters));
    inspected.retain(|_| !is_untouched);
    let is_written = uses.iter().any(|it| it.access.is_write);
    let part = if is_written { Polynomial::default() } else { from_data(&uses[0].offset) };
    let rests =
        uses.iter().map(|&it| Use { offset: it.offset.clone() - part.clone(), ..it.clone() }).collect_vec();
    let (mut array, mut subscripts) =
        delinearization::array(&rests.iter().collect_vec(), module, parameters, ranges)?;
    for (monomial, factor) in part.terms() {
        let (bytes, content) = (module.bytes(array.element), factor.content());
        if content % bytes != 0 {
            return refuse(
                uses[0].access.instruction,
                "data gives an address in bytes, not in whole elements",
            );
        }
        let subscript = factor.floor_div(content);
        let Range { least, greatest } = match is_untouched {
            true => Range { least: Formula::constant(0), greatest: Formula::constant(0) },
            false => ranges.of_expr(&subscript, uses[0].domain)?,
        };
        let stride = Polynomial::term(monomial.clone(), Expr::constant(content / bytes));
        // Longer strides come first, so that `a[i * n + column[j]]` is seen to stay in one row.
        let is_longer = |it: &&Dimension| {
            stride.as_constant().is_some_and(|own| it.stride.as_constant().is_none_or(|it| it > own))
        };
        let place = array.dimensions.iter().take_while(is_longer).count();
        array.dimensions.insert(place, Dimension { stride, least, size: greatest.plus(1) });
        subscripts.iter_mut().for_each(|own| own.insert(place, subscript.clone()));
        array.footprint = Footprint::Unknown;
    }
    let footprint = if inspected.is_empty() { array.footprint } else { Footprint::Inspected };
    Ok((Array { footprint, is_untouched, inspected, ..array }, subscripts))
}
