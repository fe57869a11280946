//! What the model assumed, as a test on the parameters.

use itertools::{Itertools, izip};
use kiln_isl::Result;
use kiln_math::{Atom, Condition, Constraint, Expr, Formula};
use kiln_scop::bounds::Bounds;
use kiln_scop::sets::Space;
use kiln_scop::{ArrayId, Assumption, Scop};

/// That every subscript of the program's own arrays stays within its extent, so that different subscripts mean
/// different cells. The extents that are not constants become further parameters, listed in `extents`.
pub fn in_bounds(scop: &Scop, extents: &mut Vec<(ArrayId, usize)>) -> Result<Vec<(Assumption, Formula)>> {
    let subscripts = scop.statements.iter().flat_map(|statement| {
        let accesses = statement.accesses.iter().filter(|access| !access.conditional);
        let accesses = accesses.filter(|access| !scop[access.array].is_local());
        accesses.flat_map(move |access| {
            access.known_subscripts().map(move |(index, condition, subscript)| {
                let domain = condition.map_or(statement.domain.clone(), |it| statement.domain.and(it));
                ((access.array, index), subscript, domain, statement.depth())
            })
        })
    });
    let mut tests = Vec::new();
    let subscripts = subscripts.unique().collect_vec();
    for &(dimension @ (array, index), subscript, ref domain, iterators) in &subscripts {
        // Of those that differ by constants, the least and the greatest tell all.
        let alike = subscripts
            .iter()
            .filter(|it| it.0 == dimension && it.1.terms() == subscript.terms() && it.2 == *domain);
        let (least, most) =
            alike.map(|it| it.1.constant_term()).minmax().into_option().expect("it is among them");
        let extent = extent(scop, array, index, extents);
        let space = Space { parameters: scop.parameters.len() + extents.len(), iterators };
        let inside =
            [Constraint::non_negative(subscript.clone()), Constraint::less(subscript.clone(), extent)];
        let matters = izip!(&inside, [least, most]).filter(|it| it.1 == subscript.constant_term());
        for outside in matters.flat_map(|it| it.0.negations()) {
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

/// A constant, or else the parameter that `extents` has or gets for it.
pub fn extent(scop: &Scop, array: ArrayId, index: usize, extents: &mut Vec<(ArrayId, usize)>) -> Expr {
    scop[array].extents[index].map(Expr::constant).unwrap_or_else(|| {
        let number = extents.iter().position(|it| *it == (array, index)).unwrap_or(extents.len());
        extents.extend((number == extents.len()).then_some((array, index)));
        Expr::parameter(scop.parameters.len() + number)
    })
}

/// [`Program::starts`](crate::Program::starts). Where a size is part of a subscript, the cut of a flat address into rows may
/// be a row off, as in `a[y - 1][x + w]`. Where loops start past 0, as Fortran's do, a row is shorter than its last
/// subscript. Those rows are apart all the same, and so are neighbouring arrays.
pub fn starts(scop: &Scop) -> Result<Vec<(ArrayId, Vec<Formula>)>> {
    let mut all = Vec::new();
    for array in scop.array_ids().filter(|&it| !scop[it].is_local() && scop[it].extents.len() > 1) {
        let uses = scop
            .statements
            .iter()
            .flat_map(|statement| statement.accesses.iter().map(move |it| (statement, it)));
        let uses = uses.filter(|it| it.1.array == array).collect_vec();
        let start = |index: usize| {
            let mut firsts = Vec::new();
            let subscripts =
                uses.iter().map(|it| (it.1.subscripts[index].as_ref(), &it.0.domain)).unique().collect_vec();
            if !subscripts.iter().all(|(own, domain)| own.is_some_and(|it| may_start_late(it, domain))) {
                return Ok(Formula::constant(0));
            }
            for (subscript, domain) in subscripts.into_iter().filter_map(|it| Some((it.0?, it.1))) {
                for case in &domain.cases {
                    let lower = Bounds::of(subscript, case, 0)?.lower.into_iter().chain([Expr::constant(0)]);
                    firsts.push(Formula::max(lower.map(Formula::Affine)));
                }
            }
            Ok(if firsts.is_empty() { Formula::constant(0) } else { Formula::min(firsts) })
        };
        all.push((array, (0..scop[array].extents.len()).map(start).try_collect()?));
    }
    Ok(all)
}

/// A quick test, to spare most subscripts the search for their least value.
fn may_start_late(subscript: &Expr, domain: &Condition) -> bool {
    let has_size = |it: &Expr| it.mentions(&|atom| matches!(atom, Atom::Parameter(_)));
    let starts_late = |(atom, factor): &(Atom, i64)| {
        let Atom::Iterator(own) = *atom else { return false };
        let mut lower = domain.constraints().map(|it| &it.expr).filter(|it| it.iterator_coefficient(own) > 0);
        lower.any(|it| has_size(it) || subscript.constant_term() - it.constant_term() * factor > 0)
    };
    has_size(subscript) || subscript.terms().iter().any(starts_late)
}
