//! Loops over the shadows of the sets, with a test in front of each leaf. They may have idle iterations, but finding
//! them takes no integer programming.

use itertools::Itertools;
use kiln_isl::{Ast, AstExpr, Result, Undecided};
use kiln_math::{Atom, Constraint, Expr, Operator};
use kiln_scop::sets;

use super::Tree;
use crate::bounds::{Bounds, stays_within};

/// The values of one dimension that a convex set may have.
#[derive(PartialEq)]
struct Span {
    /// Where this fails, it has none.
    is_live: AstExpr,
    first: AstExpr,
    last: AstExpr,
}

pub fn scan(tree: &Tree, depth: usize) -> Result<Ast> {
    let children = match tree {
        Tree::Leaf { number, points } => {
            let leaf = Ast::Leaf { number: *number, coordinates: (0..depth).map(AstExpr::Loop).collect() };
            return Ok(only_if(points.cases.iter().map(|case| holds(case)), leaf));
        }
        Tree::Loop(children) => children,
    };
    let mut spans = Vec::new();
    for case in cases(tree).into_iter().unique() {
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

fn cases(tree: &Tree) -> Vec<&[Constraint]> {
    match tree {
        Tree::Leaf { points, .. } => points.cases.iter().map(Vec::as_slice).collect(),
        Tree::Loop(children) => children.iter().flat_map(cases).collect(),
    }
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
fn outermost(spans: &[Span], [outward, inward]: [Operator; 2], end: fn(&Span) -> &AstExpr) -> AstExpr {
    if spans.iter().map(end).all_equal() {
        return end(&spans[0]).clone();
    }
    let innermost = apply(inward, spans.iter().map(end).cloned());
    let if_live =
        |span: &Span| apply(Operator::Select, [span.is_live.clone(), end(span).clone(), innermost.clone()]);
    apply(outward, spans.iter().map(if_live))
}

fn only_if(any: impl IntoIterator<Item = AstExpr>, then: Ast) -> Ast {
    let condition = apply(Operator::Or, any);
    Ast::If { condition, then: Box::new(then), otherwise: Box::new(Ast::Block(Vec::new())) }
}

fn holds(constraints: &[Constraint]) -> AstExpr {
    let test = |it: &Constraint| {
        let operator = if it.is_equality { Operator::Equal } else { Operator::GreaterOrEqual };
        apply(operator, [integer(&it.expr), AstExpr::Integer(0)])
    };
    apply(Operator::And, constraints.iter().map(test))
}

pub fn integer(expr: &Expr) -> AstExpr {
    expr.terms().iter().fold(AstExpr::Integer(expr.constant_term()), |sum, (atom, factor)| {
        let value = match atom {
            Atom::Iterator(depth) => AstExpr::Loop(*depth),
            Atom::Parameter(index) => AstExpr::Parameter(*index),
            Atom::Floor(inner, divisor) => {
                apply(Operator::Divide, [integer(inner), AstExpr::Integer(*divisor)])
            }
        };
        apply(Operator::Add, [sum, apply(Operator::Multiply, [AstExpr::Integer(*factor), value])])
    })
}

pub fn apply(operator: Operator, operands: impl IntoIterator<Item = AstExpr>) -> AstExpr {
    AstExpr::Apply(operator, operands.into_iter().collect())
}
