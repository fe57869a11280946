//! Recovers the subscripts of one array from flat offsets. Any split gives the same addresses; the right one is that whose
//! rows do not overlap, which the kernel tests at run time.

use itertools::Itertools;
use kiln_math::{Condition, Expr, Formula, Polynomial};
use num_integer::Integer;

use super::{Array, Dimension, Use};
use crate::ir::*;
use crate::raise::obstacle::{Result, refuse};
use crate::raise::ranges::{Range, Ranges};
use crate::raise::samples::Sample;
use crate::raise::symbolic::{Parameter, Parameters};

/// Below this many elements, a constant factor is taken for a row only if what it leaves always fits.
const SHORTEST_LIKELY_ROW: i64 = 32;

/// A stride, with one subscript for each access.
type Column = (Polynomial, Vec<Expr>);

struct Delinearizer<'a> {
    domains: Vec<&'a Condition>,
    parameters: &'a mut Parameters,
    ranges: &'a mut Ranges,
    columns: Vec<Column>,
    /// See [`Array::is_miscut`].
    is_miscut: bool,
    /// Whether a column that has wrapped around has been put behind the row before its own.
    has_wrap: bool,
}

/// The array, and the subscripts of each use.
pub(super) fn array(
    uses: &[&Use],
    module: &Module,
    parameters: &mut Parameters,
    ranges: &mut Ranges,
) -> Result<(Array, Vec<Vec<Expr>>)> {
    let (first, element) = (uses[0], uses[0].access.element);
    let (culprit, name, bytes) = (first.access.instruction, first.name(), module.bytes(element));
    let quoted = name.as_ref().map_or("an array".to_owned(), |name| format!("`{name}`"));
    let start = Polynomial::constant(first.offset.factor(&[]).constant_term().rem_euclid(bytes));
    let offsets = uses.iter().map(|it| (it.offset.clone() - start.clone()).divide_exactly(bytes));
    let Some(offsets) = offsets.collect::<Option<Vec<_>>>() else {
        return refuse(culprit, format!("the accesses to {quoted} are not whole elements apart"));
    };

    let mut delinearizer = Delinearizer {
        domains: uses.iter().map(|it| it.domain).collect(),
        parameters,
        ranges,
        columns: Vec::new(),
        is_miscut: false,
        has_wrap: false,
    };
    let Some(rests) = delinearizer.split_parametric(offsets)? else {
        return refuse(culprit, format!("Kiln cannot tell the rows of {quoted} from its subscripts"));
    };
    let of_global = std::iter::successors(first.base.global_type().filter(|_| first.row.is_none()), |ty| {
        ty.array_element()
    })
    .skip(1);
    let declared = uses
        .iter()
        .flat_map(|it| it.access.address.path.strides.clone())
        .chain(of_global.map(|it| module.bytes(it)));
    delinearizer.split_constant(
        rests,
        declared.filter(|size| size % bytes == 0).map(|size| size / bytes).collect(),
    )?;

    let is_written = uses.iter().any(|it| it.access.is_write);
    let is_read = uses.iter().any(|it| !it.access.is_write);
    let offset = first.shift.clone() + start;
    let mut array = Array {
        name,
        element,
        is_read,
        is_written,
        base: first.base,
        offset,
        dimensions: Vec::new(),
        family: None,
        footprint: kiln_nest::Footprint::Known,
        is_untouched: false,
        is_miscut: is_written && delinearizer.is_miscut || delinearizer.has_wrap,
        inspected: Vec::new(),
        table: None,
    };
    let mut subscripts = vec![Vec::new(); uses.len()];
    for (stride, column) in std::mem::take(&mut delinearizer.columns) {
        let (origin, dimension) = delinearizer.dimension(&stride, &column)?;
        array.offset = array.offset + stride.times(&(&origin).into()).expect("a stride is fixed") * bytes;
        if let Some(dimension) = dimension {
            subscripts.iter_mut().zip(column).for_each(|(all, own)| all.push(own - origin.clone()));
            array.dimensions.push(dimension);
        }
    }
    if is_written && !Sample::several(parameters).iter().any(|sample| rows_are_apart(&array, sample)) {
        return refuse(culprit, format!("the rows of {quoted} overlap, as its subscripts have them"));
    }
    Ok((array, subscripts))
}

impl Delinearizer<'_> {
    /// Takes out the strides that are known only at run time, longest first. What is left must be affine.
    fn split_parametric(&mut self, mut rests: Vec<Polynomial>) -> Result<Option<Vec<Expr>>> {
        let typical = Sample::uniform(self.parameters, Sample::TYPICAL);
        for stride in parametric_strides(&rests) {
            let (mut column, mut guesses) = (Vec::new(), Vec::new());
            let (length, is_irregular) =
                (typical.value(&Formula::from(&stride)), self.parameters.is_irregular());
            let ends = |(rest, domain): (&Polynomial, &&Condition)| {
                let Range { least, greatest } = self.ranges.of(&rest.divide(&stride).1, domain)?;
                Result::<_>::Ok([least, greatest].map(|it| typical.value(&it)))
            };
            let ends: Vec<_> = rests.iter().zip(&self.domains).map(ends).try_collect()?;
            // Where columns count from 1, the last one is past the stride and yet in its row.
            let counts_from_zero = ends.iter().all(|it| it[0] >= length || it[1] < length);
            for (rest, [least, greatest]) in rests.iter_mut().zip(ends) {
                let (quotient, remainder) = rest.divide(&stride);
                // `a[i * n + n - 1]` is in row `i`, and so is `a[i * n + j - n]` where `j >= n`.
                let is_past = stride.parameters().len() == 1 && (length..=greatest).contains(&least);
                // Nor is `a[(i + 1) * n + j - n]` in row `i`, though its terms add up so.
                let wraps = is_past && counts_from_zero && quotient.constant_term() >= 0;
                self.has_wrap |= wraps && !is_irregular;
                let carries = is_past && quotient.constant_term() < 0 || wraps && is_irregular;
                let borrow = i64::from(greatest < 0) - i64::from(carries);
                // A loop from `halo` to `n - halo` is empty where the two are alike, and so tells nothing.
                let is_empty = least > greatest;
                let borrow = if is_empty && is_irregular { 0 } else { borrow };
                guesses.extend(is_empty.then_some(borrow));
                column.push(quotient - borrow);
                *rest = remainder + stride.clone() * borrow;
            }
            self.is_miscut |= !guesses.iter().all_equal();
            self.columns.push((stride, column));
        }
        Ok(rests.iter().map(|rest| self.parameters.affine(rest)).collect())
    }

    /// Takes out the constant strides that the types declare, and those that the subscripts suggest.
    fn split_constant(&mut self, mut rests: Vec<Expr>, declared: Vec<i64>) -> Result {
        let samples = Sample::several(self.parameters);
        let mut tried = vec![1];
        loop {
            let factors =
                rests.iter().flat_map(Expr::terms).filter(|it| Expr::from(it.0.clone()).uses_iterators());
            let factors = factors.map(|term| term.1.abs()).collect_vec();
            // A diagonal's stride is one off its row's.
            let is_diagonal = |factor: i64| {
                factor > 8 && factor % 2 == 1 && factors.iter().any(|it| (it - factor).abs() == 1)
            };
            let suggested = factors.iter().copied().filter(|&factor| !is_diagonal(factor));
            let shortest =
                self.columns.iter().filter_map(|column| column.0.as_constant()).min().unwrap_or(i64::MAX);
            let is_open = |stride: &i64| (2..shortest).contains(stride) && !tried.contains(stride);
            let Some(stride) =
                declared.iter().copied().filter(is_open).max().or(suggested.filter(is_open).max())
            else {
                break;
            };
            tried.push(stride);
            let splits: Vec<_> =
                (0..rests.len()).map(|index| self.split(&rests[index], stride, index)).try_collect()?;
            let (column, remainders): (Vec<Expr>, Vec<Expr>) = splits.into_iter().unzip();
            let width = self.range(&remainders)?.width();
            let fitting = samples.iter().filter(|sample| sample.value(&width) <= stride).count();
            let is_likely = declared.contains(&stride) || stride >= SHORTEST_LIKELY_ROW;
            if fitting == samples.len() || is_likely && fitting > 0 {
                self.columns.push((Polynomial::constant(stride), column));
                rests = remainders;
            }
        }
        self.columns.push((Polynomial::constant(1), rests));
        Ok(())
    }

    /// The row, and the place in it, such that the middle of the places lies within the row.
    fn split(&mut self, offset: &Expr, stride: i64, access: usize) -> Result<(Expr, Expr)> {
        let nearest = |factor: i64| (factor.abs() + (stride - 1) / 2) / stride * factor.signum();
        let row: Expr =
            offset.terms().iter().map(|(atom, factor)| Expr::from(atom.clone()) * nearest(*factor)).sum();
        let place = offset.clone() - row.clone() * stride;
        let range = self.ranges.of_expr(&place, self.domains[access])?;
        // The sizes must leave room for the shorter rows inside this one.
        let inner = place.terms().iter().map(|term| term.1.abs()).max().unwrap_or(1);
        let small = Sample::uniform(self.parameters, (stride / 8 / inner).clamp(4, 64));
        let row = row + (small.value(&range.least) + small.value(&range.greatest)).div_euclid(2 * stride);
        Ok((row.clone(), offset.clone() - row * stride))
    }

    fn range(&mut self, column: &[Expr]) -> Result<Range> {
        let each = column.iter().zip(&self.domains).filter(|(_, domain)| !domain.cases.is_empty());
        let mut each: Vec<Range> =
            each.map(|(expr, domain)| self.ranges.of_expr(expr, domain)).try_collect()?;
        each.extend(
            each.is_empty().then(|| Range { least: Formula::constant(0), greatest: Formula::constant(0) }),
        );
        Ok(Range::around(each))
    }

    /// The range from `origin` on. `z != 0` has a case below 0, which must not stretch it in the calls that leave that empty.
    fn reach(&mut self, column: &[Expr], origin: &Expr) -> Result<Range> {
        let from_origin = |Range { least, greatest }: Range| {
            let [least, greatest] = [least, greatest].map(|end| end.minus(Formula::Affine(origin.clone())));
            Range { least, greatest }
        };
        if self.domains.iter().all(|it| it.cases.len() <= 1) {
            return self.range(column).map(from_origin);
        }
        let mut all = Vec::new();
        for (expr, domain) in column.iter().zip(&self.domains) {
            for case in &domain.cases {
                let own = from_origin(self.ranges.of_expr(expr, &Condition::all(case.clone()))?);
                all.push(if domain.cases.len() > 1 { own.unless_empty() } else { own });
            }
        }
        Ok(Range::around(all.into_iter().unique().collect()))
    }

    /// What to count the subscripts from, and the dimension, unless they never change.
    fn dimension(&mut self, stride: &Polynomial, column: &[Expr]) -> Result<(Expr, Option<Dimension>)> {
        if column.iter().all_equal() && !column[0].uses_iterators() {
            return Ok((column[0].clone(), None));
        }
        let Range { least, .. } = self.range(column)?;
        let origin = match least.as_constant() {
            Some(least) => Expr::constant(least.min(0)),
            None if Sample::uniform(self.parameters, Sample::TYPICAL).value(&least) >= 0
                && !subtracts(&least) =>
            {
                Expr::constant(0)
            }
            None => Expr::parameter(self.parameters.number(Parameter::Origin(least.clone()))),
        };
        let Range { least, greatest } = self.reach(column, &origin)?;
        let size = Formula::max([greatest.plus(1), Formula::constant(1)]);
        Ok((origin, Some(Dimension { stride: stride.clone(), least, size })))
    }
}

/// Whether a larger parameter can make it negative.
fn subtracts(formula: &Formula) -> bool {
    match formula {
        Formula::Affine(expr) => expr.terms().iter().any(|term| term.1 < 0),
        Formula::Apply(kiln_math::Operator::Max, operands) => operands.iter().all(subtracts),
        Formula::Apply(_, operands) => operands.iter().any(subtracts),
        Formula::Counter(_) => false,
    }
}

/// The strides with parameters in them that no simpler ones account for, longest first.
fn parametric_strides(offsets: &[Polynomial]) -> Vec<Polynomial> {
    let slopes = offsets.iter().flat_map(Polynomial::slopes).filter(|slope| slope.as_constant().is_none());
    let slopes = slopes.map(|slope| slope.primitive()).collect_vec();
    let simplicity =
        |it: &&Polynomial| (it.leading().0.len(), it.terms().count(), it.factor(&[]).constant_term().abs());
    let mut chosen: Vec<Polynomial> = Vec::new();
    for primitive in slopes.iter().map(|slope| &slope.1).unique().sorted_by_key(simplicity) {
        let lead = primitive.leading().0;
        let of_slopes = slopes.iter().filter(|slope| slope.1 == *primitive).map(|slope| slope.0);
        let terms = offsets.iter().flat_map(Polynomial::terms);
        let of_starts =
            terms.filter(|term| lead.iter().all(|it| term.0.contains(it))).map(|it| it.1.constant_term());
        let common = of_slopes.chain(of_starts).fold(0, |all, factor| factor.gcd(&all));
        let stride = primitive.clone() * common;
        let left = chosen.iter().rfold(stride.clone(), |rest, known| match rest.divide(known) {
            (quotient, remainder) if quotient.as_constant().is_some() => remainder,
            _ => rest,
        });
        if left.as_constant().is_none() {
            chosen.push(stride);
        }
    }
    chosen.into_iter().rev().collect()
}

fn rows_are_apart(array: &Array, sample: &Sample) -> bool {
    let measure = |it: &Dimension| (sample.value(&Formula::from(&it.stride)).abs(), sample.value(&it.size));
    let mut dimensions = array.dimensions.iter().map(measure).filter(|it| it.1 > 1).sorted();
    let clears = |reach: i64, (stride, size): (i64, i64)| {
        (stride > reach).then(|| reach.saturating_add(stride.saturating_mul(size - 1)))
    };
    dimensions.try_fold(0, clears).is_some()
}
