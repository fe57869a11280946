//! A table of pointers to rows as one array, and what the guard needs in order to find those rows apart.

use itertools::Itertools;
use kiln_math::{Condition, Constraint, Expr, Formula, Polynomial};
use kiln_nest::Footprint;
use kiln_scop::bounds::Bounds;
use kiln_scop::sets::Space;

use super::{Array, Dimension, Use, delinearization, indirect};
use crate::ir::*;
use crate::raise::names;
use crate::raise::obstacle::{Result, refuse};
use crate::raise::ranges::{Range, Ranges};
use crate::raise::symbolic::{Parameters, has_data};

pub struct Table {
    /// Among those of the parameters.
    pub number: usize,
    /// One for each subscript that chooses a row.
    pub rows: Vec<Range>,
    pub stretches: Vec<Stretch>,
    /// Whether a store might change its pointers.
    pub may_change: bool,
}

/// The bytes of a row that one access reaches. The iterators of its formulas are the row's subscripts.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Stretch {
    pub is_reached: Formula,
    pub bytes: Range,
    pub is_written: bool,
}

/// The entries of a table that are read at one place.
pub struct Entries {
    pub rows: Vec<Range>,
    /// Its iterators are their subscripts.
    pub is_reached: Formula,
}

impl Entries {
    pub fn of(row: usize, parameters: &Parameters, ranges: &mut Ranges) -> Result<Entries> {
        let (subscripts, domain) =
            (&parameters.rows.all[row].subscripts, &parameters.rows.all[row].place.domain);
        let each = domain
            .cases
            .iter()
            .map(|case| reached(&with_rows(subscripts, case), subscripts.len(), parameters));
        Ok(Entries {
            rows: subscripts.iter().map(|it| ranges.of_expr(it, domain)).try_collect()?,
            is_reached: Formula::any(each.collect::<Result<Vec<_>>>()?),
        })
    }
}

/// The same constraints, behind an iterator for each subscript.
fn with_rows(subscripts: &[Expr], case: &[Constraint]) -> Vec<Constraint> {
    let moved = |expr: &Expr| expr.offset_iterators(subscripts.len());
    let rows = subscripts
        .iter()
        .enumerate()
        .map(|(number, it)| Constraint::equal(Expr::iterator(number), moved(it)));
    rows.chain(case.iter().map(|it| it.map(moved))).collect()
}

/// Exactly the values that the first `rank` iterators take.
fn reached(constraints: &[Constraint], rank: usize, parameters: &Parameters) -> Result<Formula> {
    let space =
        Space { parameters: parameters.all.len(), ..Space::around(constraints.iter().map(|it| &it.expr)) };
    let rows = space.set(constraints)?.project_out(space.parameters + rank..space.variables());
    Ok((&space.condition(&rows.simplify())?).into())
}

/// The array of all the uses of one table, and the subscripts of each.
pub(super) fn array(
    uses: &[&Use],
    module: &Module,
    parameters: &mut Parameters,
    ranges: &mut Ranges,
) -> Result<(Array, Vec<Vec<Expr>>)> {
    let rows = uses.iter().filter_map(|it| it.row).collect_vec();
    let (number, culprit) = (parameters.rows.all[rows[0]].table, uses[0].access.instruction);
    let levels = parameters.rows.levels(number);
    let (rank, load) = (levels.len(), levels[0].loads[0]);
    let (name, may_change) = (names::quoted(load, "an array"), parameters.table_may_change(number));
    if !rows.iter().all(|&it| parameters.rows.may_read(it)) {
        return refuse(culprit, format!("a pointer is read from {name} only under a condition on data"));
    } else if !uses.iter().map(|it| it.access.element).all_equal() {
        return refuse(culprit, format!("the rows of {name} hold values of several types"));
    } else if may_change && rank > 1 {
        return refuse(culprit, format!("the loops' stores might change the pointers in {name}"));
    }

    let (mut array, mut subscripts) = delinearization::array(uses, module, parameters, ranges)?;
    let mut table = Table { number, rows: Vec::new(), stretches: Vec::new(), may_change };
    for level in 0..rank {
        let column = rows.iter().map(|&it| &parameters.rows.all[it].subscripts[level]).collect_vec();
        let each = column.iter().zip(uses).map(|(own, used)| ranges.of_expr(own, used.domain));
        let Range { least, greatest } = Range::around(each.try_collect()?);
        let origin = least.as_constant().unwrap_or(0).min(0);
        subscripts.iter_mut().zip(column).for_each(|(all, own)| all.insert(level, own.clone() - origin));
        // The kernel puts a row's offset in the place of the first subscript.
        let (stride, size) = (Polynomial::constant((level == 0).into()), greatest.clone().plus(1 - origin));
        let size = Formula::max([size, Formula::constant(1)]);
        array.dimensions.insert(level, Dimension { stride, least: least.clone().plus(-origin), size });
        table.rows.push(Range { least, greatest });
    }
    for (used, &row) in uses.iter().zip(&rows) {
        for case in &used.domain.cases {
            let constraints = with_rows(&parameters.rows.all[row].subscripts, case);
            let Range { least, greatest } = match parameters.affine(&used.offset).filter(|it| !has_data(it)) {
                Some(offset) => {
                    let bounds = Bounds::of(&offset.offset_iterators(rank), &constraints, rank)?;
                    Range { least: bounds.first(), greatest: bounds.last() }
                }
                None => ranges.of(&used.offset, &Condition::all(case.clone()))?,
            };
            table.stretches.push(Stretch {
                is_reached: reached(&constraints, rank, parameters)?,
                bytes: Range { least, greatest: greatest.plus(module.bytes(array.element) - 1) },
                is_written: used.access.is_write,
            });
        }
    }
    table.stretches = table.stretches.into_iter().unique().collect();
    let inspected = indirect::unknown_data(uses, parameters);
    let array = Array {
        name: names::of(load),
        footprint: if inspected.is_empty() { Footprint::Known } else { Footprint::Inspected },
        is_untouched: indirect::is_untouched(uses, parameters),
        inspected,
        table: Some(table),
        ..array
    };
    Ok((array, subscripts))
}
