//! Schedules that are not in 2d+1 form.

use itertools::Itertools;

use crate::{chlore, clay, directives, pieces};

/// A statement's iterators, the rows of its domain and the coefficients of its dimensions. Columns are the iterators,
/// `N` and the constant.
struct Statement<'a>(&'a str, Vec<Vec<i64>>, &'a [&'a [i64]]);

fn file(statements: &[Statement]) -> String {
    let mut text =
        format!("<OpenScop>\nC\nCONTEXT\n0 3 0 0 0 1\n1\n<strings>N</strings>\n{}\n", statements.len());
    for (index, Statement(names, domain, dimensions)) in statements.iter().enumerate() {
        let (depth, outputs) = (names.split(' ').count(), dimensions.len());
        text += &format!("2\nDOMAIN\n{} {} {depth} 0 0 1\n", domain.len(), depth + 3);
        text.extend(domain.iter().map(|row| format!("1 {}\n", row.iter().join(" "))));
        text += &format!("SCATTERING\n{outputs} {} {outputs} {depth} 0 1\n", outputs + depth + 3);
        for (row, dimension) in dimensions.iter().enumerate() {
            let output = (0..outputs).map(|column| -i64::from(column == row));
            text += &format!("0 {}\n", output.chain(dimension.iter().copied()).join(" "));
        }
        text += &format!("1\n<body>\n{depth}\n{names}\nf{index}(i, j);\n</body>\n");
    }
    text + "</OpenScop>\n"
}

/// `0 <= i, j < N`, after some tile iterators. Each counts tiles of its size along `a*i + b*j`.
fn square(tiles: &[(i64, [i64; 2])]) -> Vec<Vec<i64>> {
    let bounds = [[1, 0, 0, 0], [-1, 0, 1, -1], [0, 1, 0, 0], [0, -1, 1, -1]];
    let mut rows = bounds.map(|row| [&vec![0; tiles.len()], &row[..]].concat()).to_vec();
    for (index, &(size, [a, b])) in tiles.iter().enumerate() {
        let counter = (0..tiles.len()).map(|column| if column == index { -size } else { 0 });
        let lower = counter.chain([a, b, 0, 0]).collect_vec();
        let mut upper = lower.iter().map(|entry| -entry).collect_vec();
        upper[tiles.len() + 3] = size - 1;
        rows.extend([lower, upper]);
    }
    rows
}

const I: &[i64] = &[1, 0, 0, 0];
const J: &[i64] = &[0, 1, 0, 0];
const ZERO: &[i64] = &[0; 4];
const ONE: &[i64] = &[0, 0, 0, 1];

fn plain<'a>(dimensions: &'a [&'a [i64]]) -> Statement<'a> {
    Statement("i j", square(&[]), dimensions)
}

#[track_caller]
fn check(to: &[Statement], expected: &[&str]) {
    let nests = [plain(&[ZERO, I, ZERO, J, ZERO]), plain(&[ONE, I, ZERO, J, ZERO])];
    let (from, to) = (file(&nests[..to.len()]), file(to));
    let script = chlore(&from, &to).text();
    assert_eq!(directives(&script), expected);
    assert_eq!(pieces(&clay(&from, &script).text()), pieces(&to));
    assert_eq!(pieces(&clay(&to, &chlore(&to, &from).text()).text()), pieces(&from));
}

#[test]
fn timestamps_without_positions() {
    check(&[plain(&[I, &[1, 1, 0, 0]])], &["skew(S0.j, i, -1);"]);
}

#[test]
fn constant_dimensions_are_positions() {
    let seven: &[i64] = &[0, 0, 0, 7];
    check(
        &[plain(&[ZERO, seven, I, J, ZERO, ZERO]), plain(&[ZERO, ONE, I, J, ZERO, ZERO])],
        &["reorder([], [S1, S0]);"],
    );
}

#[test]
fn a_tie_between_statements_goes_to_the_earlier() {
    check(&[plain(&[I, J]), plain(&[I, J])], &["fuse(S0.i);", "fuse(S0.j);"]);
}

#[test]
fn a_tie_between_iterations_goes_to_the_earlier() {
    check(&[plain(&[J])], &["interchange(S0.j, i);"]);
}

#[test]
fn tile_iterators_in_the_domain_with_a_wavefront() {
    let dimensions: [&[i64]; 4] =
        [&[1, 1, 0, 0, 0, 0], &[0, 1, 0, 0, 0, 0], &[0, 0, 1, 0, 0, 0], &[0, 0, 1, 1, 0, 0]];
    check(
        &[Statement("ti tj i j", square(&[(32, [1, 0]), (16, [1, 1])]), &dimensions)],
        &["skew(S0.j, i, -1);", "tile(S0, [i, j], [32, 16]);", "skew(S0.i_tile, j_tile, -1);"],
    );
}

#[test]
fn two_levels_of_tiles() {
    let units = (0..6).map(|row| (0..8).map(|column| i64::from(column == row)).collect_vec()).collect_vec();
    let dimensions = units.iter().map(Vec::as_slice).collect_vec();
    let domain = square(&[(256, [1, 0]), (256, [0, 1]), (32, [1, 0]), (32, [0, 1])]);
    check(
        &[Statement("a b c d i j", domain, &dimensions)],
        &["tile(S0, [i, j], [256, 256]);", "tile(S0, [i, j], [32, 32]);"],
    );
}

#[test]
fn timestamps_that_no_script_gives_are_explained() {
    let halves: [&[i64]; 3] = [&[1, 0, 0, 0, 0, 0], &[0, 1, 0, 0, 0, 0], &[0, 0, 0, 1, 0, 0]];
    let mut domain = square(&[(2, [1, 0]), (2, [1, 0])]);
    (domain[6][5], domain[7][5]) = (1, 0);
    let from = file(&[plain(&[ZERO, I, ZERO, J, ZERO])]);
    let refusal = chlore(&from, &file(&[Statement("down up i j", domain, &halves)])).refusal();
    assert!(
        refusal.starts_with("error: to.scop:1: no script leads") && refusal.contains("S0 has timestamps"),
        "{refusal}"
    );
}
