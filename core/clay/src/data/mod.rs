//! Directives that change the region itself: its arrays, its statements and its context.

mod block;
mod copies;
mod layout;
mod stand_in;
mod temporaries;
mod text;

use std::collections::BTreeSet;
use std::sync::Arc;

pub(crate) use block::Blocks;
use kiln_math::{Condition, Constraint, Expr};
use kiln_scop::sets::Space;
use kiln_scop::{Array, ArrayId, Dimension, Lifetime, Scop, Site, StatementId, legality};
use layout::Edit;
pub(crate) use stand_in::StandIn;
pub(crate) use temporaries::Reshaped;

use crate::run::Interpreter;
use crate::run::call::{Call, Result};
use crate::step::counted;
use crate::syntax::is_identifier;
use crate::{Value, limits};

pub(crate) const DIRECTIVES: [&str; 8] = [
    "context",
    "add_array",
    "block",
    "replace_array",
    "datacopy",
    "dimreorder",
    "dimprivatize",
    "dimcontract",
];

/// One buffer of Kiln's for the whole region.
const OWNED: Lifetime = Lifetime::Local { depth: 0 };

impl Interpreter<'_> {
    /// Runs one of [`DIRECTIVES`], and gives its value if it has one.
    pub(crate) fn change_region(&mut self, call: &Call) -> Result<Option<Value>> {
        match call.name() {
            "add_array" => return self.add_array(call).map(Some),
            "context" => self.context(call)?,
            "block" => self.block(call)?,
            "datacopy" => self.datacopy(call)?,
            _ => self.change_layout(call)?,
        }
        Ok(None)
    }

    fn add_array(&mut self, call: &Call) -> Result<Value> {
        let name = call.text("name")?;
        if !is_identifier(name) {
            return Err(call.error_in("name", "an array's name is made of letters, digits and `_`"));
        }
        if is_taken(&self.scop, name) {
            return Err(call.error_in("name", format!("the region already uses the name `{name}`")));
        }
        Ok(number(add_array(self.edit_scop(), name.to_owned())))
    }

    fn context(&mut self, call: &Call) -> Result {
        let (row, count) = (call.integers("row")?, self.scop.parameters.len());
        if row.len() != count + 2 {
            let (parameters, given) = (counted(count, "parameter"), row.len());
            let message = format!(
                "a context row needs a kind flag, one coefficient per parameter and a constant; with \
                 {parameters} that makes {} entries, not {given}",
                count + 2
            );
            return Err(call.error_in("row", message));
        }
        let expr = Expr::affine(&[], &row[1..=count], row[count + 1]);
        let constraint = match row[0] {
            0 => Constraint::zero(expr),
            1 => Constraint::non_negative(expr),
            _ => return Err(call.error_in("row", "the first entry is 0 for `= 0`, or 1 for `>= 0`")),
        };
        let context = self.scop.context.and(&Condition::all(vec![constraint]));
        if call.decide(|| Space { parameters: count, iterators: 0 }.union(&context)?.is_empty())? {
            return Err(call.error_in("row", "no values of the parameters would meet the context"));
        }
        self.edit_scop().context = context;
        Ok(())
    }

    fn change_layout(&mut self, call: &Call) -> Result {
        let mut array = call.array("array")?;
        if call.name() != "replace_array" {
            array = self.stand_ins.iter().find(|it| it.original == array).map_or(array, |it| it.array);
        }
        let statements = self.statements_in(call)?;
        let sites: Vec<_> =
            sites(&self.scop, array).filter(|it| statements.contains(&it.statement)).collect();
        let edit = Edit::read(call)?;
        if sites.is_empty() {
            let name = &call.scop[array].name;
            self.warn(call.span("array"), format!("nothing here accesses `{name}`, so nothing changes"));
            return Ok(());
        }
        match edit {
            _ if !self.is_managed() => {
                self.settle(call)?;
                edit.check(call, &sites)?;
                edit.check_texts(call, &sites)?;
                edit.apply(self.edit_scop(), array, &sites);
                Ok(())
            }
            Edit::Replace(new) => self.replace(call, array, new),
            Edit::Reorder(ref order) => {
                self.require_plain_shape(call, array)?;
                edit.check(call, &sites)?;
                self.reorder_subscripts(call, array, order, &sites)
            }
            Edit::Privatize(iterator) => {
                edit.check(call, &sites)?;
                self.privatize(call, array, iterator, &sites)
            }
            Edit::Contract(subscript) => self.contract(call, array, subscript, &sites),
        }
    }

    /// The statements that have a piece in the target.
    fn statements_in(&self, call: &Call) -> Result<BTreeSet<StatementId>> {
        let place = call.target()?;
        Ok(self.schedule.under(&place.at).flat_map(|piece| self.blocks.members(piece.statement)).collect())
    }

    /// Rewriting declared arrays may change what the program means. If the schedule is legal so far, the new
    /// meaning is that of the present order, so that an array may be contracted after a fusion.
    fn settle(&mut self, call: &Call) -> Result {
        let mut order = self.blocks.expand(&self.schedule);
        if self.options.skip_check || order == self.scop.original {
            return Ok(());
        }
        let dependences = self.dependences().map_err(|why| call.error(why))?;
        if call.decide(|| legality::check(&self.scop, &dependences, &order))?.is_none() {
            let dimensions = order.pieces.iter_mut().flat_map(|piece| &mut piece.dimensions);
            dimensions
                .for_each(|dimension| *dimension = Dimension::new(dimension.expr.clone(), &dimension.name));
            self.edit_scop().original = order;
            self.settled = self.states.len();
        }
        Ok(())
    }

    fn edit_scop(&mut self) -> &mut Scop {
        self.dependences = None;
        Arc::make_mut(&mut self.scop)
    }
}

impl Call<'_> {
    /// Scripts number arrays from 1.
    pub(crate) fn array(&self, parameter: &str) -> Result<ArrayId> {
        let Value::Integer(number) = *self.value(parameter) else { return self.array_named(parameter) };
        self.scop.array_ids().find(|id| id.0 as i64 + 1 == number).ok_or_else(|| {
            self.error_in(parameter, format!("there is no array number {number}"))
                .with_help("write the array's name in its place")
        })
    }

    fn array_named(&self, parameter: &str) -> Result<ArrayId> {
        let name = self.text(parameter)?;
        self.scop.array_ids().find(|&id| self.scop[id].name == name).ok_or_else(|| {
            let known = self.scop.arrays.iter().map(|array| &array.name);
            self.error_in(parameter, format!("there is no array `{name}`")).or_meant(name, known)
        })
    }

    pub(crate) fn array_number(&self) -> Result<Value> {
        self.array_named("name").map(number)
    }

    /// The statement that has a piece at this argument.
    fn statement(&self, parameter: &str) -> Result<StatementId> {
        let place = self.place(parameter)?;
        let piece = place.pieces.iter().find(|piece| piece.position == place.at);
        let refusal = || self.error_in(parameter, format!("{} takes a statement here", self.name()));
        piece.map(|piece| piece.statement).ok_or_else(refusal)
    }

    fn decide<T>(&self, question: impl FnOnce() -> kiln_scop::Result<T>) -> Result<T> {
        kiln_scop::with_budget(limits::OPERATIONS, question)
            .map_err(|why| self.error(format!("{} cannot be checked: {why}", self.name())))
    }
}

fn number(array: ArrayId) -> Value {
    Value::Integer(array.0 as i64 + 1)
}

fn is_taken(scop: &Scop, name: &str) -> bool {
    let iterators = scop.statements.iter().flat_map(|statement| &statement.iterators);
    scop.arrays.iter().map(|array| &array.name).chain(&scop.parameters).chain(iterators).any(|it| it == name)
}

/// The array gets its shape from its first use.
fn add_array(scop: &mut Scop, name: String) -> ArrayId {
    scop.arrays.push(Array {
        name,
        extents: Vec::new(),
        element_bytes: 8,
        contiguous: true,
        lifetime: OWNED,
    });
    ArrayId(scop.arrays.len() - 1)
}

fn sites(scop: &Scop, array: ArrayId) -> impl Iterator<Item = Site> + Clone {
    let all = scop.statement_ids().flat_map(|statement| {
        (0..scop[statement].accesses.len()).map(move |access| Site { statement, access })
    });
    all.filter(move |site| site.of(scop).array == array)
}

fn show(scop: &Scop, site: Site) -> String {
    format!("{} in {}", scop.show_access(site.statement, site.of(scop)), scop[site.statement].name)
}
