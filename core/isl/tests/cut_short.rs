//! A budget may stop isl anywhere. It must then fail cleanly, and never answer wrongly.

use std::fmt::Debug;

use kiln_isl::{Ast, LoopTree, Polyhedron, Result, Set, Undecided, count_operations, with_budget};

const CUTS: u64 = 150;

/// Over `n, tile, i, j`: the points `0 <= j <= i + skew < n` in tiles of `size` along `i`.
fn triangle(size: i64, skew: i64) -> Polyhedron {
    let inequalities = vec![
        vec![0, 0, 0, 0, 1],
        vec![skew, 0, 0, 1, -1],
        vec![-1 - skew, 1, 0, -1, 0],
        vec![0, 0, -size, 1, 0],
        vec![size - 1, 0, size, -1, 0],
    ];
    Polyhedron { variables: 4, inequalities, ..Polyhedron::default() }
}

fn fails_at_every_cut<T: Debug + PartialEq>(question: impl Fn() -> Result<T>) {
    let (answer, cost) = count_operations(1 << 24, &question);
    assert!(answer.is_ok(), "{answer:?}");
    for budget in (0..CUTS).map(|cut| cost * cut / CUTS) {
        assert_eq!(with_budget(budget, &question), Err(Undecided::OverBudget), "{budget} of {cost}");
    }
    assert_eq!(with_budget(cost, &question), answer);
}

#[test]
fn loops() {
    let leaf = |number, skew| LoopTree::Leaf { number, points: Set::new(&triangle(8, skew)) };
    let around = |tree| LoopTree::Loop(vec![tree]);
    fails_at_every_cut(|| {
        Ast::scan(&[around(LoopTree::Loop(vec![around(leaf(0, 0)), around(leaf(1, 3))]))], 1)
    });
}

#[test]
fn last_points() {
    let rest = || Set::new(&triangle(8, 0)).subtract(&Set::new(&triangle(4, 1)));
    fails_at_every_cut(|| rest().last_for_each(2).simplify().disjoint().polyhedra());
}

#[test]
fn programs_and_cones() {
    fails_at_every_cut(|| triangle(8, 3).least_point());
    fails_at_every_cut(|| triangle(8, 3).non_negative_forms(4));
}
