//! Makes sure that two files schedule the same program.

use itertools::Itertools;
use kiln_math::Condition;
use kiln_scop::sets::Space;
use kiln_scop::{Access, Scop, StatementId};

use crate::parse::Block;
use crate::{Error, Result, require};

/// What can be compared before the block is solved.
pub fn counts(block: &Block, other: &Scop) -> Result<()> {
    for (what, line, own, theirs) in [
        ("statements", block.line, block.statements.len(), other.statements.len()),
        ("parameters", block.context.line, block.context.parts[0].parameters, other.parameters.len()),
    ] {
        require!(
            own == theirs,
            line,
            "the SCoPs differ in their number of {what}: {own} here, {theirs} in the other"
        );
    }
    Ok(())
}

pub fn programs(block: &Block, scop: &Scop, other: &Scop) -> Result<()> {
    let line = block.context.line;
    let [own, theirs] = [scop, other].map(|scop| scop.parameters.join(", "));
    let is_reordered = own != theirs && scop.parameters.iter().sorted().eq(other.parameters.iter().sorted());
    require!(
        !is_reordered,
        line,
        "the SCoPs differ in the order of parameters: {own} here, {theirs} in the other"
    );
    let space = scop.space(0);
    let is_same = same_points(space, &Condition::always(), [&scop.context, &other.context]);
    require!(is_same.map_err(|why| Error::at(line, why))?, line, "the SCoPs differ in their context");

    for (id, entry) in scop.statement_ids().zip(&block.statements) {
        let (statement, twin, line) = (&scop[id], &other[id], entry.domain.line);
        let (name, space) = (&statement.name, Space { iterators: statement.depth(), ..space });
        let is_same = same_points(space, &scop.context, [&statement.domain, &twin.domain]);
        require!(
            is_same.map_err(|why| Error::at(line, why))?,
            line,
            "the SCoPs differ in the domain of {name}"
        );

        let is_same =
            statement.accesses.is_empty() || twin.accesses.is_empty() || same_accesses(scop, other, id);
        require!(is_same, entry.line, "the SCoPs differ in the accesses of {name}");

        let [own, theirs] =
            [statement, twin].map(|it| it.text.replace(char::is_whitespace, "").replace(';', ""));
        let same_names = statement.iterators == twin.iterators && scop.parameters == other.parameters;
        let is_same = !same_names || own.is_empty() || theirs.is_empty() || own == theirs;
        require!(is_same, entry.line, "the SCoPs differ in the code of {name}");
    }
    Ok(())
}

fn same_points(space: Space, context: &Condition, [left, right]: [&Condition; 2]) -> kiln_scop::Result<bool> {
    let exceeds = |one, other| {
        space
            .union(one)?
            .intersect(&space.union(context)?)
            .subtract(&space.union(other)?)
            .is_empty()
            .map(|is| !is)
    };
    Ok(left == right || !(exceeds(left, right)? || exceeds(right, left)?))
}

/// Tools renumber arrays and drop their names, so either may vouch for an array.
fn same_accesses(scop: &Scop, other: &Scop, id: StatementId) -> bool {
    let same = |own: &Access, theirs: &Access| {
        (own.kind, &own.subscripts) == (theirs.kind, &theirs.subscripts)
            && (own.array == theirs.array || scop[own.array].name == other[theirs.array].name)
    };
    let (own, theirs) = (&scop[id].accesses, &other[id].accesses);
    own.iter().all(|own| theirs.iter().any(|theirs| same(own, theirs)))
        && theirs.iter().all(|theirs| own.iter().any(|own| same(own, theirs)))
}
