//! Directives that change the region itself: its arrays, its statements and its context.

mod arrays;
mod block;
mod copies;
mod datacopy;
mod draft;
mod interior;
mod layout;
mod replace;
mod reshaped;
mod stand_in;
mod temporaries;
mod text;

use std::collections::BTreeSet;

use arrays::{add_array, is_taken, sites};
pub(crate) use draft::Draft;
pub use draft::State;
pub use interior::{Bordered, bordered_loops, with_choices_joined};
use kiln_math::{Condition, Constraint, Expr};
use kiln_scop::StatementId;
use kiln_scop::sets::Space;
use layout::Edit;

use crate::Value;
use crate::call::{Call, Result, array_value};
use crate::step::counted;
use crate::syntax::is_identifier;

pub(crate) const DIRECTIVES: [&str; 9] = [
    "context",
    "interior",
    "add_array",
    "block",
    "replace_array",
    "datacopy",
    "dimreorder",
    "dimprivatize",
    "dimcontract",
];

impl Draft<'_> {
    /// Runs one of [`DIRECTIVES`], and gives its value if it has one.
    pub(crate) fn change_region(&mut self, call: &Call) -> Result<Option<Value>> {
        match call.name() {
            "add_array" => return self.add_array(call).map(Some),
            "context" => self.context(call)?,
            "interior" => self.interior(call)?,
            "block" => self.schedule = self.blocks.join(call)?,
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
        Ok(array_value(add_array(self.edit_scop(), name.to_owned())))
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
}
