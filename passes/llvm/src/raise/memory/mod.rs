//! From addresses to arrays with subscripts.

mod delinearization;
mod indirect;
mod tables;

use std::collections::HashMap;

use inkwell::types::AsTypeRef;
use itertools::Itertools;
use kiln_math::{Condition, Expr, Formula, Polynomial};
use kiln_nest::Footprint;
use num_integer::Integer;
pub use tables::{Entries, Table};

use crate::ir::*;
use crate::raise::dataflow::{Access, Dataflow};
use crate::raise::names;
use crate::raise::obstacle::{Result, refuse};
use crate::raise::ranges::{Range, Ranges};
use crate::raise::symbolic::Parameters;

pub struct Array {
    pub name: Option<String>,
    pub element: Type,
    pub is_read: bool,
    pub is_written: bool,
    pub base: Value,
    /// In bytes, from `base`, or else from the start of a row, to the cell whose subscripts are all 0.
    pub offset: Polynomial,
    pub dimensions: Vec<Dimension>,
    /// Arrays with the same number are different members of one array of structs, and share no cell.
    pub family: Option<usize>,
    pub footprint: Footprint,
    /// Whether alias analysis shows that the region writes none of its cells. Only asked of irregular regions.
    pub is_untouched: bool,
    /// Whether neighbouring cells have been put into different rows, so that it will seem to overlap itself or the array
    /// before it. Stored scripts count on that cut, and so only an irregular region has a better one.
    pub is_miscut: bool,
    /// The data, by number, whose values an inspector has to find before its dimensions are known.
    pub inspected: Vec<usize>,
    /// If pointers lead to its rows. Its first dimensions then choose the row.
    pub table: Option<Table>,
}

pub struct Dimension {
    /// In elements.
    pub stride: Polynomial,
    /// The least subscript, and one more than the greatest.
    pub least: Formula,
    pub size: Formula,
}

#[derive(Default)]
pub struct Memory {
    pub arrays: Vec<Array>,
    /// The array and the subscripts of each access, in the order of [`Dataflow::all_steps`].
    pub subscripts: Vec<(usize, Vec<Expr>)>,
    /// By the number of a row that a width is taken of, its entries.
    pub measured: HashMap<usize, Entries>,
    /// Fortran's lower bounds, if they are all that tells some accesses of a written array from the others. That is so
    /// where it is used both whole and by subscripts.
    pub telling_bounds: Vec<Value>,
    /// Whether a scratch array has become several, since sizes that no bound has are in some of its subscripts. Those
    /// would overlap. Only an irregular region keeps it whole.
    pub has_split_scratch: bool,
}

/// An access, with its address in bytes from its array's base.
#[derive(Clone)]
struct Use<'a> {
    number: usize,
    access: &'a Access,
    domain: &'a Condition,
    base: Value,
    /// The row that it lies in, by number. `base` is then that of the outermost table.
    row: Option<usize>,
    /// The part of the offset that has nothing to do with the loops.
    shift: Polynomial,
    offset: Polynomial,
}

pub fn arrays(
    dataflow: &Dataflow,
    module: &Module,
    parameters: &mut Parameters,
    ranges: &mut Ranges,
) -> Result<Memory> {
    let steps = dataflow.all_steps();
    let constraints =
        steps.iter().map(|step| &step.place).dedup().flat_map(|place| place.domain.constraints());
    let mut in_bounds =
        constraints.flat_map(|it| parameters.values(&(&it.expr).into())).unique().collect_vec();
    let accesses = steps.iter().filter_map(|step| Some((dataflow.access(step)?, &step.place.domain)));
    let bounds = parameters.lower_bounds(module);
    let anchored = |in_bounds: &[Value]| {
        let numbered = accesses.clone().enumerate();
        let uses =
            numbered.map(|(number, (access, domain))| anchor(number, access, domain, parameters, in_bounds));
        let (rows, mut uses): (Vec<Use>, Vec<Use>) =
            uses.process_results(|all| all.partition(|it| it.row.is_some()))?;
        keep_rows_together(&mut uses, parameters);
        Result::<_>::Ok((rows, uses))
    };
    let (mut rows, mut uses) = anchored(&in_bounds)?;
    let telling =
        shifts(&uses, parameters, |_| true).into_iter().filter(|it| it.iter().any(|it| bounds.contains(it)));
    let telling = telling.concat();
    let telling_bounds = if telling.is_empty() { Vec::new() } else { bounds };
    let is_declared_inside = |base: Value| base.variable_type().is_some() && parameters.is_inside(base);
    let of_scratch =
        shifts(&uses, parameters, |it| is_declared_inside(it[0].base) || is_refilled(it)).concat();
    let has_split_scratch = !of_scratch.is_empty() && !parameters.is_irregular();
    let related = if has_split_scratch { telling } else { [telling, of_scratch].concat() };
    if !related.is_empty() {
        in_bounds.extend(related);
        (rows, uses) = anchored(&in_bounds)?;
    }
    indirect::give_ranges(parameters, ranges)?;

    let interleaved =
        uses.iter().filter(|it| it.access.address.path.is_interleaved).map(|it| it.base).collect_vec();
    let member = |it: &Use| if interleaved.contains(&it.base) { 0 } else { it.access.address.path.member };
    let owner = |it: &Use| (it.base, it.shift.clone(), member(it));
    let mut memory = Memory {
        subscripts: vec![Default::default(); uses.len() + rows.len()],
        telling_bounds,
        has_split_scratch,
        ..Memory::default()
    };
    for (number, own) in uses.iter().map(owner).unique().enumerate() {
        let owned = uses.iter().filter(|it| owner(it) == own).collect_vec();
        let types = owned.iter().map(|it| it.access.element).unique_by(AsTypeRef::as_type_ref).collect_vec();
        let family = (types.len() > 1 && members_are_apart(&owned, module)).then_some(number);
        for element in types {
            let group = owned.iter().copied().filter(|it| it.access.element == element).collect_vec();
            for group in indirect::groups(group) {
                let (array, subscripts) = indirect::array(&group, module, parameters, ranges)?;
                memory.add(Array { family, ..array }, &group, subscripts);
            }
        }
    }
    let table = |it: &Use| it.row.map(|row| parameters.rows.all[row].table);
    let groups =
        rows.iter().map(table).unique().map(|own| rows.iter().filter(|it| table(it) == own).collect_vec());
    for group in groups.collect_vec() {
        let (array, subscripts) = tables::array(&group, module, parameters, ranges)?;
        memory.add(array, &group, subscripts);
    }
    Ok(memory)
}

/// For each two parts of the written arrays that pass a test, the values that tell the one from the other.
fn shifts(uses: &[Use], parameters: &Parameters, test: impl Fn(&[&Use]) -> bool) -> Vec<Vec<Value>> {
    let bases = uses.iter().filter(|it| it.access.is_write).map(|it| it.base).unique();
    let arrays = bases.map(|base| uses.iter().filter(|it| it.base == base).collect_vec());
    let pairs = arrays.filter(|it| test(it)).flat_map(|own| {
        let written = own.iter().filter(|it| it.access.is_write).map(|it| &it.shift).unique().collect_vec();
        written.into_iter().cartesian_product(own.iter().map(|it| &it.shift).unique().collect_vec())
    });
    pairs.map(|(write, other)| parameters.values(&(write.clone() - other.clone()))).collect()
}

/// Whether each iteration of the outermost loop fills the same cells, by several statements.
fn is_refilled(uses: &[&Use]) -> bool {
    let stays = |it: &&Use| it.offset.terms().all(|term| !term.1.uses_iterator(0));
    let written = uses.iter().filter(|it| it.access.is_write).map(|it| &it.shift);
    uses.iter().all(stays) && !{ written }.all_equal()
}

impl Memory {
    fn add(&mut self, array: Array, uses: &[&Use], subscripts: Vec<Vec<Expr>>) {
        for (used, subscripts) in uses.iter().zip(subscripts) {
            self.subscripts[used.number] = (self.arrays.len(), subscripts);
        }
        self.arrays.push(array);
    }

    /// Whether the guard knows all the cells that the region writes before it has looked at any data.
    pub fn has_plain_writes(&self) -> bool {
        self.arrays.iter().all(|it| !it.is_written || it.is_plain())
    }
}

impl Array {
    /// Whether its cells follow from the sizes alone.
    pub fn is_plain(&self) -> bool {
        self.table.is_none() && self.inspected.is_empty()
    }

    /// In bytes from `base`, the first that it has and the last. It has no table.
    pub fn stretch(&self, module: &Module) -> Range {
        let (bytes, start) = (module.bytes(self.element), Formula::from(&self.offset));
        self.dimensions.iter().fold(
            Range { least: start.clone(), greatest: start.plus(bytes - 1) },
            |all, it| {
                let ends = [it.least.clone(), it.size.clone().plus(-1)];
                let ends = ends.map(|end| end * Formula::from(&(it.stride.clone() * bytes)));
                Range {
                    least: all.least + Formula::min(ends.clone()),
                    greatest: all.greatest + Formula::max(ends),
                }
            },
        )
    }
}

/// Offsets that no bound mentions tell nothing about dependences, so they count as part of the base, and the
/// overlap test decides.
fn anchor<'a>(
    number: usize,
    access: &'a Access,
    domain: &'a Condition,
    parameters: &Parameters,
    in_bounds: &[Value],
) -> Result<Use<'a>> {
    if let Some((row, offset)) = parameters.row_of(&access.address.polynomial) {
        let start = &parameters.rows.levels(parameters.rows.all[row].table)[0].start;
        let base = parameters.base(start).expect("the outermost table has a base").0;
        return Ok(Use {
            number,
            access,
            domain,
            base,
            row: Some(row),
            offset,
            shift: Polynomial::default(),
        });
    }
    let Some((base, whole)) = parameters.base(&access.address.polynomial) else {
        return refuse(access.instruction, "an address is made from an integer");
    };
    let is_unrelated = |&number: &usize| {
        parameters.values(&Polynomial::parameter(number)).iter().any(|it| !in_bounds.contains(it))
    };
    let shift = whole.only(|monomial, factor| !factor.uses_iterators() && monomial.iter().any(is_unrelated));
    // Nothing but their strides tells the rows of Fortran's arrays, so they have to start where the array does.
    let path = &access.address.path;
    let shift = shift
        + Polynomial::constant(if parameters.is_fortran && !path.is_interleaved { path.member } else { 0 });
    Ok(Use { number, access, domain, base, row: None, offset: whole - shift.clone(), shift })
}

/// A shift by whole rows, as in `a[(i + 1) * n + j]`, stays with the subscripts.
fn keep_rows_together(uses: &mut [Use], parameters: &Parameters) {
    let mut slopes: HashMap<Value, Vec<Polynomial>> = HashMap::new();
    for used in uses.iter() {
        slopes.entry(used.base).or_default().extend(used.offset.slopes());
    }
    for used in uses {
        let slopes = &slopes[&used.base];
        let is_stride = |number: &usize| {
            slopes.iter().any(|it| it.parameters().contains(number)) && !parameters.is_pointer(*number)
        };
        // So does one whose other half is there, as that of `(i - first) * (n + 2)` is.
        let has_other_half = |monomial: &Vec<usize>| {
            let padded =
                slopes.iter().filter(|it| it.terms().count() == 2 && it.factor(&[]).constant_term() != 0);
            padded.cartesian_product(monomial).any(|(slope, &count)| {
                let whole = slope.times(&Polynomial::parameter(count)).expect("a slope is fixed");
                whole.leading().0 == *monomial && used.offset.factor(&[count]) != Expr::default()
            })
        };
        let rows = used.shift.only(|monomial, _| {
            !monomial.is_empty() && (monomial.iter().all(is_stride) || has_other_half(monomial))
        });
        used.shift = used.shift.clone() - rows.clone();
        used.offset = used.offset.clone() + rows;
    }
}

/// Whether accesses of different types reach different bytes of each struct.
fn members_are_apart(uses: &[&Use], module: &Module) -> bool {
    let variable = |(monomial, factor): (&Vec<usize>, &Expr)| {
        factor.content().gcd(&if monomial.is_empty() { 0 } else { factor.constant_term() })
    };
    let period =
        uses.iter().flat_map(|it| it.offset.terms().map(variable)).fold(0, |all, factor| factor.gcd(&all));
    let mut pairs =
        uses.iter().tuple_combinations().filter(|(left, right)| left.access.element != right.access.element);
    period > 0
        && pairs.all(|(left, right)| {
            let gap =
                (right.offset.clone() - left.offset.clone()).factor(&[]).constant_term().rem_euclid(period);
            module.bytes(left.access.element) <= gap && module.bytes(right.access.element) <= period - gap
        })
}

impl Use<'_> {
    fn name(&self) -> Option<String> {
        let is_member = self.access.address.path.member > 0 && !self.access.address.path.is_interleaved;
        let of_member = || names::of(self.access.pointer).filter(|_| is_member);
        of_member().or_else(|| names::of(self.base))
    }
}
