//! `datacopy`: which cells it copies, and where the copy runs.

use kiln_math::{Condition, Expr};
use kiln_scop::{Access, ArrayId, Dimension, Origin, Piece, Scop, Site, StatementId};

use super::arrays::show;
use super::copies::{Reference, add_copy, first_piece, insert};
use super::draft::Draft;
use super::stand_in::StandIn;
use crate::call::{Call, Result};
use crate::step::check_distinct_timestamps;

impl Draft<'_> {
    pub(super) fn datacopy(&mut self, call: &Call) -> Result {
        let (to, from) = (call.array("array")?, call.array("other_array")?);
        let is_before = call.integer("before")? != 0;
        let Some(&nest) = call.target()?.at.first() else {
            return Err(call.error_in("target", "the copy goes beside a nest, so name a loop or a statement"));
        };
        let cells = match self.is_managed() {
            true => self.cells_of_stand_in(call, to, from)?,
            false => self.declared_cells(call, to, from)?,
        };
        let model = call.statement("other_statement")?;
        let (iterators, domain, renumbering) = call.decide(|| narrowed(call.scop, model, &cells[0]))?;
        let renumber = |subscript: &Option<Expr>| subscript.as_ref().map(|it| it.compose(&renumbering));
        let cells = cells.map(|(array, subscripts)| (array, subscripts.iter().map(renumber).collect()));

        let original_nest = match self.stand_ins.iter().find(|it| it.array == to || it.array == from) {
            Some(stand_in) if stand_in.array == to => 0,
            Some(_) => self.scop.original.child_count(&[]),
            None => self.original_nest(nest, is_before),
        };
        let ending = if self.is_managed() { "" } else { ";" };
        let scop = self.edit_scop();
        let copy = add_copy(scop, model, iterators, domain, cells, original_nest);
        scop.statements[copy.0].text.push_str(ending);

        let used = |index: usize| renumbering[index].uses_iterators();
        let place = call.place("other_statement")?;
        let dimensions = place.pieces[0].dimensions.iter().filter(|it| {
            it.expr.uses_iterators() && (0..renumbering.len()).all(|k| used(k) || !it.expr.uses_iterator(k))
        });
        let mut piece = first_piece(scop, copy);
        let inherited = dimensions.map(|it| Dimension::new(it.expr.compose(&renumbering), &it.name));
        let inherited = Piece { dimensions: inherited.collect(), ..piece.clone() };
        if check_distinct_timestamps(scop, &inherited).is_ok() {
            piece = inherited;
        }
        insert(&mut self.schedule, piece, nest + usize::from(!is_before));
        Ok(())
    }

    /// What is read and what is written: both with the subscripts of the model's first access to either.
    fn declared_cells(&mut self, call: &Call, to: ArrayId, from: ArrayId) -> Result<[Reference; 2]> {
        let site = self.model_site(
            call,
            |access| access.array == to || access.array == from,
            "access either array",
        )?;
        self.settle(call)?;
        let subscripts = &site.of(call.scop).subscripts;
        for array in [to, from] {
            let extents = &mut self.edit_scop().arrays[array.0].extents;
            extents.resize(extents.len().max(subscripts.len()), None);
        }
        Ok([(from, subscripts.clone()), (to, subscripts.clone())])
    }

    /// What a `datacopy` reads and writes.
    fn cells_of_stand_in(&self, call: &Call, to: ArrayId, from: ArrayId) -> Result<[Reference; 2]> {
        let is_pair = |it: &&StandIn| [(to, from), (from, to)].contains(&(it.array, it.original));
        let stand_in = self.stand_ins.iter().find(is_pair).ok_or_else(|| {
            let (to, from) = (&call.scop[to].name, &call.scop[from].name);
            call.error(format!("neither of `{to}` and `{from}` has taken the other's place, so the copy could change the results"))
                .with_help("call `add_array` and `replace_array` first")
        })?;
        let is_inward = stand_in.array == to;
        let need =
            format!("{} `{}`", if is_inward { "access" } else { "write" }, call.scop[stand_in.array].name);
        let fits = |access: &Access| access.array == stand_in.array && (is_inward || access.is_write());
        let site = self.model_site(call, fits, &need)?;
        if call.scop[site.statement].origin == Origin::Copy {
            return Err(call.error_in("other_statement", "name a statement of the program, not another copy"));
        }
        Ok(stand_in.cells(site.of(call.scop).subscripts.clone(), is_inward))
    }

    /// The first access of the model statement that `fits`. `need` says in words what that takes.
    fn model_site(&self, call: &Call, fits: impl Fn(&Access) -> bool, need: &str) -> Result<Site> {
        let (scop, statement) = (call.scop, call.statement("other_statement")?);
        let mut all = self.blocks.members(statement).flat_map(|member| scop.sites(member));
        let message = match all.find(|site| fits(site.of(scop))) {
            Some(site) if site.of(scop).is_exact() => return Ok(site),
            Some(site) => format!("the cells that {} touches are not known", show(scop, site)),
            None => format!("{} does not {need}, so it cannot say what to copy", scop[statement].name),
        };
        Err(call.error_in("other_statement", message))
    }

    /// The place in the original order that is before, or after, all that this nest now holds.
    fn original_nest(&self, nest: usize, is_before: bool) -> usize {
        let nest = [nest];
        let statements = self.schedule.under(&nest).flat_map(|piece| self.blocks.members(piece.statement));
        let nests = statements.flat_map(|id| self.scop.original.pieces_of(id)).map(|piece| piece.position[0]);
        match self.blocks.expand(&self.schedule) == self.scop.original {
            true => nest[0] + usize::from(!is_before),
            false if is_before => nests.min().unwrap_or(0),
            false => nests.max().map_or(0, |last| last + 1),
        }
    }
}

/// The iterators of `model` that the subscripts use, their domain, and what each of the model's becomes.
fn narrowed(
    scop: &Scop,
    model: StatementId,
    cell: &Reference,
) -> kiln_scop::Result<(Vec<String>, Condition, Vec<Expr>)> {
    let model = &scop[model];
    let space = scop.space(model.depth());
    let (used, unused): (Vec<_>, Vec<_>) =
        (0..model.depth()).partition(|&index| cell.1.iter().flatten().any(|it| it.uses_iterator(index)));
    let domain = match unused.is_empty() {
        true => model.domain.clone(),
        false => {
            let columns = unused.iter().rev().map(|index| space.parameters + index);
            let points = columns.fold(space.union(&model.domain)?, |set, it| set.project_out(it..it + 1));
            space.condition(&points.simplify().disjoint())?
        }
    };
    let renumbered = |index| used.binary_search(&index).map_or(Expr::constant(0), Expr::iterator);
    let iterators = used.iter().map(|&index| model.iterators[index].clone()).collect();
    Ok((iterators, domain, (0..model.depth()).map(renumbered).collect()))
}
