//! Functions that give a value and change nothing.

use itertools::Itertools;
use kiln_scop::Piece;

use super::{Call, Result};
use crate::Value;
use crate::step::counted;

impl Call<'_> {
    /// The argument of `let` or `print`, with variables read and names turned into positions.
    pub fn evaluated(&self) -> Result<Value> {
        Ok(match self.value("value") {
            Value::Name(_) => Value::position(&self.place("value")?.at),
            Value::Array(_) => {
                let items = self.items("value")?;
                if !items.iter().all(|item| matches!(item, Value::Integer(_) | Value::Name(_))) {
                    return Err(self.error_in("value", "an array holds only integers and names"));
                }
                Value::Array(items.into_iter().cloned().collect())
            }
            other => other.clone(),
        })
    }

    /// Loops count from 1 in textual order, and 0 is the root.
    pub fn nth_loop(&self) -> Result<Value> {
        let around =
            self.schedule.pieces.iter().flat_map(|it| (0..=it.depth()).map(|depth| &it.position[..depth]));
        let (loops, number) = (around.unique().collect_vec(), self.count("number")?);
        loops.get(number).map(|at| Value::position(at)).ok_or_else(|| {
            let count = counted(loops.len().saturating_sub(1), "loop");
            self.error_in("number", format!("the region has {count}, so there is no loop {number}"))
        })
    }

    /// Pieces count from 0.
    pub fn nth_piece(&self) -> Result<Value> {
        let (pieces, number) = (&self.schedule.pieces, self.count("number")?);
        pieces.get(number).map(|piece| Value::position(&piece.position)).ok_or_else(|| {
            let count = counted(pieces.len(), "statement");
            self.error_in(
                "number",
                format!("the region has {count}, counted from 0, so there is no number {number}"),
            )
        })
    }

    /// The first loop of that name, wherever it has been moved; or else the innermost that steps that iterator.
    pub fn loop_by_name(&self) -> Result<Value> {
        let name = self.text("name")?;
        let find = |piece: &Piece| {
            let by_iterator = || {
                let iterator = self.scop[piece.statement].iterators.iter().position(|other| other == name)?;
                piece.dimensions.iter().rposition(|dimension| dimension.expr.uses_iterator(iterator))
            };
            let by_name = piece.dimensions.iter().position(|dimension| dimension.name == name);
            by_name.or_else(by_iterator).map(|index| Value::position(&piece.position[..=index]))
        };
        self.schedule.pieces.iter().find_map(find).ok_or_else(|| {
            let known = self.schedule.pieces.iter().flat_map(|piece| &piece.dimensions).map(|it| &it.name);
            self.error_in("name", format!("there is no loop `{name}`")).or_meant(name, known)
        })
    }
}
