//! Finds the loops that the host may vectorize without tests of its own. LLVM's tests cost time at each start, and
//! fail for good where they are moved out of the loop around, since rows of one array then seem to overlap.

use itertools::{Itertools, iproduct, izip};
use kiln_isl::Result;
use kiln_math::{Constraint, Expr};
use kiln_scop::bounds::{slope, stays_within};
use kiln_scop::{Access, ArrayId, Scop, sets};

use crate::part::Part;
use crate::{Buffer, Code, Variable};

/// A loop that needs more questions than this is left to the host.
const MOST_QUESTIONS: usize = 48;

/// The most cells of a row that LLVM loads whole, and shuffles.
const SHORT_ROW: i64 = 8;

/// Marks the loops of `variable` in `code`, which is the dimension at `depth` around `parts`.
pub fn mark(
    scop: &Scop,
    code: &mut Code,
    variable: Variable,
    depth: usize,
    parts: &[&Part],
    buffers: &[Buffer],
) -> Result<()> {
    let mut loops = Vec::new();
    collect(code, variable, &mut loops);
    let has_lanes = parts.iter().any(|it| it.piece.lanes().is_some());
    // LLVM would gather what lies in different rows, at a loss. Its own tests keep it from that.
    let crosses_rows = |part: &&Part| {
        let far = |access: &&Access| {
            let moving =
                access.subscripts.iter().position(|it| it.as_ref().is_some_and(|it| it.uses_iterator(depth)));
            moving.is_some_and(|it| {
                scop[access.array].extents[it + 1..].iter().any(|it| it.is_none_or(|it| it > SHORT_ROW))
            })
        };
        part.accesses.iter().filter(|it| !is_reused(it.array, depth, buffers)).any(|it| far(&it))
    };
    if !loops.is_empty()
        && !has_lanes
        && !parts.iter().any(crosses_rows)
        && is_independent(depth, parts, buffers)?
    {
        loops.into_iter().for_each(|it| *it = true);
    }
    Ok(())
}

/// Those that are innermost once loops of constant length are unrolled.
fn collect<'a>(code: &'a mut Code, variable: Variable, found: &mut Vec<&'a mut bool>) {
    match code {
        Code::For { range, is_independent, body, .. } if range.variable == variable && unrolls(body) => {
            found.push(is_independent)
        }
        Code::Block(children) => children.iter_mut().for_each(|it| collect(it, variable, found)),
        Code::If { then, otherwise, .. } => {
            [then, otherwise].into_iter().for_each(|it| collect(it, variable, found))
        }
        _ => {}
    }
}

fn unrolls(code: &Code) -> bool {
    match code {
        Code::For { range, .. } if range.last.clone().minus(range.first.clone()).as_constant().is_none() => {
            false
        }
        Code::Threads(_) => false,
        _ => code.children().into_iter().all(unrolls),
    }
}

fn is_reused(array: ArrayId, depth: usize, buffers: &[Buffer]) -> bool {
    buffers.iter().any(|it| it.array == array && it.home.len() > depth)
}

fn is_independent(depth: usize, parts: &[&Part], buffers: &[Buffer]) -> Result<bool> {
    let accesses = parts.iter().flat_map(|part| part.accesses.iter().map(move |it| (*part, it)));
    let accesses = accesses.filter(|it| !is_reused(it.1.array, depth, buffers)).collect_vec();
    let mut questions = Vec::new();
    for (&(writer, write), &(user, access)) in
        iproduct!(accesses.iter().filter(|it| it.1.is_write()), &accesses)
    {
        let pairs =
            || izip!(&write.subscripts, &access.subscripts).filter_map(|it| it.0.as_ref().zip(it.1.as_ref()));
        let tells_apart = |(own, other): (&Expr, &Expr)| match (own.clone() - other.clone()).as_constant() {
            Some(0) => stays_within(own, depth + 1) && slope(own, depth).is_some_and(|it| it != 0),
            gap => gap.is_some() && stays_within(own, depth),
        };
        if write.array != access.array || pairs().any(tells_apart) {
            continue;
        }
        let offset = writer.piece.depth() - depth;
        let other =
            |expr: &Expr| expr.map_iterators(&|it| Expr::iterator(if it < depth { it } else { it + offset }));
        let same_cell = pairs().map(|it| Constraint::equal(it.0.clone(), other(it.1)));
        let both = writer
            .constraints
            .iter()
            .cloned()
            .chain(user.constraints.iter().map(|it| it.map(other)))
            .chain(same_cell);
        let elsewhere = Constraint::equal(Expr::iterator(depth), other(&Expr::iterator(depth))).negations();
        questions.extend(elsewhere.into_iter().map(|it| both.clone().chain([it]).collect_vec()));
    }
    let questions = questions.into_iter().unique().collect_vec();
    if questions.len() > MOST_QUESTIONS {
        return Ok(false);
    }
    questions.iter().map(|it| sets::is_empty(it)).process_results(|mut all| all.all(|is_empty| is_empty))
}
