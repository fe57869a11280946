//! Loops over the shadows of the sets, with a test in front of each leaf. They may have idle iterations, but finding
//! them takes no integer programming.

use itertools::Itertools;
use kiln_isl::{Ast, LoopTree, Result, Undecided};
use kiln_math::{Atom, Condition, Constraint, Expr, Formula, Operator};
use kiln_scop::sets;

use kiln_scop::bounds::{Bounds, stays_within};

/// Iterator `d` of a leaf is the dimension at depth `d`.
pub type Tree = LoopTree<Condition>;

/// The values of one dimension that a convex set may have.
#[derive(PartialEq)]
struct Span {
    /// Where this fails, it has none.
    is_live: Formula,
    first: Formula,
    last: Formula,
}

pub fn scan(tree: &Tree, depth: usize) -> Result<Ast> {
    let children = match tree {
        Tree::Leaf { number, points } => {
            let leaf = Ast::Leaf { number: *number, coordinates: (0..depth).map(Formula::Counter).collect() };
            return Ok(only_if(points.cases.iter().map(|case| holds(case)), leaf));
        }
        Tree::Loop(children) => children,
    };
    let mut spans = Vec::new();
    for case in cases(tree, &|_| true) {
        spans.extend(span(case, depth)?.filter(|span| !spans.contains(span)));
    }
    if spans.is_empty() {
        return Ok(Ast::Block(Vec::new()));
    }
    let body = Ast::Block(children.iter().map(|child| scan(child, depth + 1)).try_collect()?);
    let first = outermost(&spans, [Operator::Min, Operator::Max], |span| &span.first);
    let last = outermost(&spans, [Operator::Max, Operator::Min], |span| &span.last);
    let repeated = Ast::For { depth, counter: depth, first, last, step: 1, body: Box::new(body) };
    Ok(only_if(spans.into_iter().map(|span| span.is_live), repeated))
}

/// The convex sets of the chosen leaves, each once.
pub fn cases<'a>(tree: &'a Tree, is_chosen: &dyn Fn(usize) -> bool) -> Vec<&'a [Constraint]> {
    let all: Vec<_> = match tree {
        Tree::Leaf { number, points } => {
            points.cases.iter().filter(|_| is_chosen(*number)).map(Vec::as_slice).collect()
        }
        Tree::Loop(children) => children.iter().flat_map(|child| cases(child, is_chosen)).collect(),
    };
    all.into_iter().unique().collect()
}

fn span(case: &[Constraint], depth: usize) -> Result<Option<Span>> {
    let Some(shadow) = sets::shadow(case, depth + 1)? else { return Ok(None) };
    let bounds = Bounds::on(depth, &shadow);
    if !bounds.is_bounded() {
        return Err(Undecided::Failed("a loop has no bound".to_owned()));
    }
    let first = apply(Operator::Max, bounds.lower.iter().map(integer));
    let last = apply(Operator::Min, bounds.upper.iter().map(integer));
    let outer = shadow.into_iter().filter(|it| stays_within(&it.expr, depth)).collect_vec();
    let has_iterations = apply(Operator::LessOrEqual, [first.clone(), last.clone()]);
    Ok(Some(Span { is_live: apply(Operator::And, [holds(&outer), has_iterations]), first, last }))
}

/// One end of the live spans. The others may lie anywhere, and must not stretch the loop.
fn outermost(spans: &[Span], [outward, inward]: [Operator; 2], end: fn(&Span) -> &Formula) -> Formula {
    if spans.iter().map(end).all_equal() {
        return end(&spans[0]).clone();
    }
    let innermost = apply(inward, spans.iter().map(end).cloned());
    let if_live =
        |span: &Span| apply(Operator::Select, [span.is_live.clone(), end(span).clone(), innermost.clone()]);
    apply(outward, spans.iter().map(if_live))
}

fn only_if(any: impl IntoIterator<Item = Formula>, then: Ast) -> Ast {
    let condition = apply(Operator::Or, any);
    Ast::If { condition, then: Box::new(then), otherwise: Box::new(Ast::Block(Vec::new())) }
}

fn holds(constraints: &[Constraint]) -> Formula {
    let test = |it: &Constraint| {
        let operator = if it.is_equality { Operator::Equal } else { Operator::GreaterOrEqual };
        apply(operator, [integer(&it.expr), Formula::constant(0)])
    };
    apply(Operator::And, constraints.iter().map(test))
}

pub fn integer(expr: &Expr) -> Formula {
    expr.terms().iter().fold(Formula::constant(expr.constant_term()), |sum, (atom, factor)| {
        let value = match atom {
            Atom::Iterator(depth) => Formula::Counter(*depth),
            Atom::Parameter(index) => Formula::Affine(Expr::parameter(*index)),
            Atom::Floor(inner, divisor) => {
                apply(Operator::Divide, [integer(inner), Formula::constant(*divisor)])
            }
        };
        apply(Operator::Add, [sum, apply(Operator::Multiply, [Formula::constant(*factor), value])])
    })
}

pub fn apply(operator: Operator, operands: impl IntoIterator<Item = Formula>) -> Formula {
    Formula::Apply(operator, operands.into_iter().collect())
}
