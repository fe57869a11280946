//! Pointers that are read from a table at affine subscripts, as `a[i]` of a `double **` or of nested vectors.

use std::rc::Rc;

use itertools::Itertools;
use kiln_math::{Expr, Polynomial};
use kiln_scop::bounds::stays_within;

use super::{Evaluator, Form, Parameter, Parameters};
use crate::ir::*;
use crate::raise::dataflow::Place;
use crate::raise::names;
use crate::raise::obstacle::{Result, refuse};

/// Of tables that lead to one row.
const MOST_LEVELS: usize = 3;

#[derive(Default)]
pub struct Rows {
    pub tables: Vec<Table>,
    pub all: Vec<Row>,
}

pub struct Table {
    /// The table whose rows are tables like this one.
    pub parent: Option<usize>,
    /// The address of entry 0, or its offset in the parent's row.
    pub start: Polynomial,
    /// In bytes.
    pub stride: i64,
    /// Those that read it.
    pub loads: Vec<Value>,
}

pub struct Row {
    pub table: usize,
    /// One for each table on the way.
    pub subscripts: Vec<Expr>,
    pub place: Rc<Place>,
    /// Whether the source reads the pointer at all points of the place, whatever the data.
    pub is_read: bool,
}

impl Rows {
    /// The tables on the way to a row of this one, outermost first.
    pub fn levels(&self, table: usize) -> Vec<&Table> {
        let inward = std::iter::successors(Some(&self.tables[table]), |it| Some(&self.tables[it.parent?]));
        inward.collect_vec().into_iter().rev().collect()
    }

    /// What it takes to find all the pointers of a row.
    pub fn ingredients(&self, row: usize) -> Vec<Polynomial> {
        let Row { table, subscripts, place, .. } = &self.all[row];
        let exprs = subscripts.iter().chain(place.domain.constraints().map(|it| &it.expr));
        self.levels(*table)
            .into_iter()
            .map(|it| it.start.clone())
            .chain(exprs.map(Polynomial::from))
            .collect()
    }

    /// Whether the guard may read the row's pointers, since the source does.
    pub fn may_read(&self, row: usize) -> bool {
        let own = &self.all[row];
        let covers = |wide: &Row| {
            let is_within = |case: &Vec<_>| {
                wide.place.domain.cases.iter().any(|it| it.iter().all(|it| case.contains(it)))
            };
            wide.is_read
                && (wide.table, &wide.subscripts) == (own.table, &own.subscripts)
                && own.place.domain.cases.iter().all(is_within)
        };
        self.all.iter().any(covers)
    }
}

impl Parameters {
    /// Whether a store of the region might change a pointer on the way to a row of this table.
    pub fn table_may_change(&self, table: usize) -> bool {
        self.rows.levels(table).iter().flat_map(|it| &it.loads).any(|&it| self.may_be_overwritten(it))
    }

    /// Whether a loop over a row's table ends at a distance from the table's start, as at a vector's `size()`.
    pub fn runs_to_own_size(&self, row: usize) -> bool {
        let Row { table, place, .. } = &self.rows.all[row];
        let Table { parent, start, .. } = &self.rows.tables[*table];
        let starts = self.values(start);
        let mut limits = place.domain.constraints().flat_map(|it| self.values(&(&it.expr).into()));
        parent.is_none() && limits.any(|it| self.recipe(it).iter().any(|it| starts.contains(it)))
    }

    /// The row that an address lies in, and its offset in bytes.
    pub fn row_of(&self, address: &Polynomial) -> Option<(usize, Polynomial)> {
        address.parameters().into_iter().find_map(|number| match self.all[number] {
            Parameter::Row(row) if address.factor(&[number]).as_constant() == Some(1) => {
                Some((row, address.clone() - Polynomial::parameter(number)))
            }
            _ => None,
        })
    }

    /// For a multiple of the distance between two pointers with the same subscripts, as a vector's end and its start.
    pub(super) fn width(&mut self, distance: &Polynomial) -> Option<Expr> {
        let row = |(monomial, factor): (&Vec<usize>, &Expr)| match (&monomial[..], factor.as_constant()) {
            (&[number], Some(factor)) if let Parameter::Row(row) = self.all[number] => Some((row, factor)),
            _ => None,
        };
        let terms: Vec<(usize, i64)> = distance.terms().map(row).collect::<Option<_>>()?;
        let offset =
            |it: &(usize, i64)| self.rows.tables[self.rows.all[it.0].table].start.factor(&[]).constant_term();
        let ((start, less), (end, more)) = terms.into_iter().sorted_by_key(offset).collect_tuple()?;
        let [own, other] = [start, end].map(|it| &self.rows.all[it]);
        let [first, second] = [own, other].map(|it| &self.rows.tables[it.table]);
        let are_neighbours = (first.parent, first.stride) == (second.parent, second.stride)
            && (second.start.clone() - first.start.clone()).as_constant().is_some_and(|it| it < first.stride);
        let is_sound = less == -more && are_neighbours && own.subscripts == other.subscripts;
        let is_sound = is_sound && !self.table_may_change(own.table) && !self.table_may_change(other.table);
        (is_sound
            && self.rows.may_read(start)
            && self.rows.may_read(end)
            && own.place.domain == other.place.domain)
            .then(|| Expr::parameter(self.number(Parameter::Width([start, end]))) * more)
    }
}

impl Evaluator {
    /// A pointer that stays the same counts too if others come from its table. As an array, it would overlap them.
    pub(super) fn reads_a_row(&mut self, load: Value) -> bool {
        let is_pointer_load = |it: &Value| {
            it.opcode() == Some(Opcode::Load) && it.ty().is_pointer() && it.plain_alignment().is_some()
        };
        if !self.flow.is_irregular() || !is_pointer_load(&load) || !self.parameters.is_inside(load) {
            return false;
        } else if self.parameters.invariant(load).is_none() {
            return true;
        }
        let all =
            self.flow.order.iter().filter(|it| self.parameters.blocks.contains(it)).flat_map(|it| it.body());
        let (all, parameters) = (all.filter(is_pointer_load).collect_vec(), &mut self.parameters);
        let own = parameters.invariant(names::root(load.operand(0)));
        all.into_iter().any(|it| {
            parameters.invariant(it).is_none() && parameters.invariant(names::root(it.operand(0))) == own
        })
    }

    pub(super) fn row(&mut self, load: Value) -> Result<Form> {
        let unknown =
            || refuse(load, format!("a pointer that is read from {}", names::quoted(load, "an array")));
        let Ok(Form { polynomial: address, needs, path, .. }) = self.form(load.operand(0)) else {
            return unknown();
        };
        let outer = self.parameters.row_of(&address);
        let Some(offset) = outer.clone().map(|it| it.1).or_else(|| Some(self.parameters.base(&address)?.1))
        else {
            return unknown();
        };
        // A constant address has lost its types, but the table may be known by then.
        let known = self.parameters.rows.tables.iter().find(|it| {
            let is_alike = it.parent == outer.as_ref().map(|it| self.parameters.rows.all[it.0].table);
            is_alike
                && (it.parent.is_some()
                    || self.parameters.base(&it.start).map(|it| it.0)
                        == self.parameters.base(&address).map(|it| it.0))
        });
        let stride = known
            .map(|it| it.stride)
            .or(path.strides.iter().copied().min().filter(|_| path.is_interleaved))
            .unwrap_or(8);
        let within = Polynomial::constant(offset.factor(&[]).constant_term().rem_euclid(stride));
        let entry = (offset.clone() - within.clone())
            .divide_exactly(stride)
            .filter(|it| !self.parameters.has_probe(it));
        let place = self.scope.place.clone();
        let Some(entry) =
            entry.and_then(|it| self.parameters.affine(&it)).filter(|it| stays_within(it, place.depth))
        else {
            return unknown();
        };
        let rows = &mut self.parameters.rows;
        let (parent, start, mut subscripts) = match outer {
            Some((row, _)) => (Some(rows.all[row].table), within, rows.all[row].subscripts.clone()),
            None => (None, address - offset + within, Vec::new()),
        };
        subscripts.push(entry);
        if subscripts.len() > MOST_LEVELS {
            return unknown();
        }
        let is_table = |it: &Table| (it.parent, &it.start, it.stride) == (parent, &start, stride);
        let table = rows.tables.iter().position(is_table).unwrap_or(rows.tables.len());
        rows.tables.extend((table == rows.tables.len()).then(|| Table {
            parent,
            start,
            stride,
            loads: Vec::new(),
        }));
        rows.tables[table].loads.push(load);
        let is_row =
            |it: &Row| (it.table, &it.subscripts, &it.place.domain) == (table, &subscripts, &place.domain);
        let row = rows.all.iter().position(is_row).unwrap_or(rows.all.len());
        let is_read = !place.is_guarded;
        rows.all.extend((row == rows.all.len()).then_some(Row { table, subscripts, place, is_read }));
        rows.all[row].is_read |= is_read;
        Ok(Form::exact(Polynomial::parameter(self.parameters.number(Parameter::Row(row)))).needing(needs))
    }
}
