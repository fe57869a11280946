//! isl bounds a loop by the constraints that all its sets have in common. Where one stops at `min(n, m - 1)` and another at
//! 1, that may be `n` alone, however far it is. And the last case of a bound in cases serves wherever no set has a point.

use std::collections::BTreeSet;

use itertools::Itertools;
use kiln_isl::{Ast, Result};
use kiln_math::{Atom, Constraint, Expr, Formula, Operator, Polynomial};

use super::loose::{Tree, apply, cases, integer};
use kiln_scop::bounds::Bounds;

/// Gives each loop of `ast` back the limits of its sets in `tree`, where it has lost a parameter of theirs.
pub fn restore(ast: &mut Ast, tree: &Tree) -> Result<()> {
    match ast {
        Ast::Block(children) => children.iter_mut().try_for_each(|child| restore(child, tree)),
        Ast::If { then, otherwise, .. } => restore(then, tree).and_then(|()| restore(otherwise, tree)),
        Ast::Leaf { .. } => Ok(()),
        Ast::For { depth, first, last, step, body, .. } => {
            let inside = body.leaves();
            let sets = cases(tree, &|leaf| inside.contains(&leaf));
            if sets.len() > 1 {
                limit(last, &sets, *depth, -1)?;
                // Another start would miss the steps.
                if *step == 1 {
                    limit(first, &sets, *depth, 1)?;
                }
            }
            restore(body, tree)
        }
    }
}

/// `sign` is that of the dimension in the constraints that limit this end.
fn limit(end: &mut Formula, sets: &[&[Constraint]], depth: usize, sign: i64) -> Result<()> {
    let known = parameters(end);
    let is_lost = |it: &Constraint| {
        it.expr.iterator_coefficient(depth) * sign > 0
            && it.expr.mentions(&|atom| matches!(atom, Atom::Parameter(number) if !known.contains(number)))
    };
    if !sets.iter().copied().flatten().any(is_lost) {
        return Ok(());
    }
    let bounds: Vec<Bounds> =
        sets.iter().map(|set| Bounds::of(&Expr::iterator(depth), set, 0)).try_collect()?;
    let ends = bounds.into_iter().map(|it| if sign > 0 { it.lower } else { it.upper }).unique().collect_vec();
    let [inward, outward] =
        if sign > 0 { [Operator::Max, Operator::Min] } else { [Operator::Min, Operator::Max] };
    if ends.iter().all(|it| !it.is_empty()) {
        let outermost = apply(outward, ends.iter().map(|it| apply(inward, it.iter().map(integer))));
        *end = apply(inward, [end.clone(), outermost]);
    }
    Ok(())
}

/// Those that `expr` depends on in all its cases.
fn parameters(expr: &Formula) -> BTreeSet<usize> {
    match expr {
        Formula::Apply(Operator::Select, operands) => &parameters(&operands[1]) & &parameters(&operands[2]),
        Formula::Affine(expr) => Polynomial::from(expr).parameters(),
        Formula::Apply(_, operands) => operands.iter().flat_map(parameters).collect(),
        Formula::Counter(_) => BTreeSet::new(),
    }
}
