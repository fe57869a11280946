//! `interior`.

use itertools::Itertools;
use kiln_scop::Scop;
use kiln_scop::sketch::sketch;

use crate::{GEMM, assert_refused, declared, managed};

const CLAMPED: &str = "for y in 0..H { for x in 0..W { for v in 0 - 1..2 { local t;
    if x + v < 0 { t = A[y][0]; }
    if x + v >= 0 { if x + v < W { t = A[y][x + v]; } }
    if x + v >= W { t = A[y][W - 1]; }
    B[y][x] += t;
} } }";
const PADDED: &str = "for y in 0..H { for x in 0..W { for u in 0 - 1..2 { for v in 0 - 1..2 {
    if y + u >= 0 { if y + u < H { if x + v >= 0 { if x + v < W { B[y][x] += A[y + u][x + v]; } } } }
} } } }";

/// For each instance that adds to `B`, in the order of the region: its iterators, and the cell of `A` that it adds.
fn terms(scop: &Scop, sizes: &[i64]) -> Vec<(Vec<i64>, Vec<i64>)> {
    let mut instances = Vec::new();
    for piece in &scop.original.pieces {
        let statement = &scop[piece.statement];
        let points = (0..statement.depth()).map(|_| -1..6).multi_cartesian_product();
        let points = points.filter(|it| statement.domain.holds(it, sizes));
        instances.extend(points.map(|it| (piece.timestamp(&it, sizes), statement, it)));
    }
    instances.sort_by(|left, right| left.0.cmp(&right.0));
    let (mut cell, mut terms) = (Vec::new(), Vec::new());
    for (_, statement, at) in instances {
        for read in statement.accesses.iter().filter(|it| scop[it.array].name == "A") {
            let mut chosen = read.cases.iter().map(|cases| {
                let (last, others) = cases.split_last().unwrap();
                &others.iter().rfind(|it| it.0.holds(&at, sizes)).unwrap_or(last).1
            });
            let subscripts = read.subscripts.iter().map(|it| it.as_ref().or_else(|| chosen.next()).unwrap());
            cell = subscripts.map(|it| it.evaluate(&at, sizes)).collect();
        }
        terms.extend(statement.text.starts_with('B').then(|| (at, cell.clone())));
    }
    terms
}

#[test]
fn the_same_cells_are_read_in_the_same_order() {
    for nest in [CLAMPED, PADDED] {
        let separated = managed(nest, "interior(S0.x);").unwrap().scop;
        for sizes in [0, 1, 2, 3, 5].into_iter().cartesian_product([1, 2, 3, 5]).map(<[i64; 2]>::from) {
            assert_eq!(terms(&separated, &sizes), terms(&sketch(nest), &sizes), "{sizes:?}");
        }
    }
}

#[test]
fn the_interior_keeps_its_names_and_reads_plainly() {
    let texts = |nest| {
        let scop = managed(nest, "interior(S0.x);").unwrap().scop;
        scop.statements.iter().map(|it| format!("{}: {}", it.name, it.text)).collect_vec()
    };
    assert_eq!(
        texts(CLAMPED),
        ["S3_before: B[y][x] += A[y][?]", "S3: B[y][x] += A[y][x + v]", "S3_after: B[y][x] += A[y][?]"]
    );
    assert_eq!(
        texts(PADDED).iter().map(|it| it.split(':').next().unwrap()).collect_vec(),
        ["S0_before", "S0", "S0_beside", "S0_after"]
    );
}

#[test]
fn a_cell_that_is_overwritten_on_the_way_is_still_read_early() {
    let nest = CLAMPED.replace("B[y][x] += t;", "A[y][x] = 0; B[y][x] += t;");
    let scop = managed(&nest, "interior(S0.x);").unwrap().scop;
    assert!(scop.statements.iter().filter(|it| it.text.starts_with('B')).all(|it| it.text.ends_with("+= t")));
}

#[test]
fn later_directives_are_checked_on_the_new_statements() {
    managed(PADDED, "interior(S0.x); split(S0_before, y); parallelize(S0.y); vectorize(S0.x, 4);").unwrap();
    assert_refused(managed(PADDED, "interior(S0.x); reverse(S0_after.u);"), "from `reverse(S0_after.u)` on");
}

#[test]
fn mistakes_are_named() {
    assert_refused(managed(GEMM, "interior(S1.j);"), "has no border");
    assert_refused(managed(CLAMPED, "interior(S0.y);"), "nothing but a border");
    assert_refused(managed(CLAMPED, "interior(S0);"), "needs a loop");
    assert_refused(managed(CLAMPED, "reverse(S0.y); interior(S0.x);"), "has to come before");
    assert_refused(declared(CLAMPED, "interior(S0.x);"), "OpenScop");
}
