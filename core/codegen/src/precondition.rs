//! What the model assumed, as a test on the parameters.

use itertools::Itertools;
use kiln_isl::Result;
use kiln_math::{Condition, Constraint, Expr, Formula};
use kiln_scop::sets::Space;
use kiln_scop::{ArrayId, Assumption, Scop};

/// That every subscript of the program's own arrays stays within its extent, so that different subscripts mean
/// different cells. The extents that are not constants become further parameters, listed in `extents`.
pub fn in_bounds(scop: &Scop, extents: &mut Vec<(ArrayId, usize)>) -> Result<Vec<(Assumption, Formula)>> {
    let subscripts = scop.statements.iter().flat_map(|statement| {
        let accesses = statement.accesses.iter().filter(|access| !access.conditional);
        let accesses = accesses.filter(|access| !scop[access.array].is_local());
        accesses.flat_map(move |access| {
            let modelled =
                access.subscripts.iter().enumerate().filter_map(|(index, it)| Some((index, it.as_ref()?)));
            modelled.map(move |(index, subscript)| {
                ((access.array, index), subscript, &statement.domain, statement.depth())
            })
        })
    });
    let mut tests = Vec::new();
    for (dimension @ (array, index), subscript, domain, iterators) in subscripts.unique() {
        let extent = scop[array].extents[index].map(Expr::constant).unwrap_or_else(|| {
            let number = extents.iter().position(|it| *it == dimension).unwrap_or(extents.len());
            extents.extend((number == extents.len()).then_some(dimension));
            Expr::parameter(scop.parameters.len() + number)
        });
        let space = Space { parameters: scop.parameters.len() + extents.len(), iterators };
        let inside =
            [Constraint::non_negative(subscript.clone()), Constraint::less(subscript.clone(), extent)];
        for outside in inside.iter().flat_map(Constraint::negations) {
            let strays = space.union(&domain.and(&Condition::all(vec![outside])))?;
            let strays =
                space.condition(&strays.project_out(space.parameters..space.variables()).simplify())?;
            tests.extend(
                strays.cases.iter().map(|case| (Assumption::InRow(array, index), Formula::fails(case))),
            );
        }
    }
    Ok(tests)
}
