//! The conformance corpus, which holds what the original Clay made of its own tests.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use itertools::Itertools;
use kiln_scop::{Access, Piece, Scop};

use crate::{chlore, clay, directives, model, pieces};

struct Case(PathBuf);

impl Case {
    fn name(&self) -> &str {
        self.0.file_name().unwrap().to_str().unwrap()
    }

    fn file(&self, extension: &str) -> String {
        fs::read_to_string(self.0.with_extension(extension)).unwrap()
    }

    fn outcome(&self) -> String {
        println!("{}", self.name());
        clay(&self.file("scop"), &self.file("clay")).text()
    }
}

/// The corpus lies beside the repository. `./x test` includes these tests where it is there.
fn cases(folder: &str, count: usize) -> Vec<Case> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../shared/clay-corpus").join(folder);
    let entries = fs::read_dir(&folder).unwrap_or_else(|why| panic!("{}: {why}", folder.display()));
    let names = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap());
    let stems: BTreeSet<_> = names.map(|name| name.split('.').next().unwrap().to_owned()).collect();
    assert_eq!(stems.len(), count);
    stems.iter().map(|stem| Case(folder.join(stem))).collect()
}

/// The matrices of each statement's scattering, read without the reader that is under test.
fn scatterings(text: &str) -> Vec<Vec<Vec<Vec<i64>>>> {
    let relation = |after_keyword: &str| {
        let lines = directives(after_keyword).into_iter();
        let mut lines =
            lines.map(|line| line.split_whitespace().map(|it| it.parse().unwrap()).collect::<Vec<i64>>());
        let first = lines.next().unwrap();
        let (count, mut sizes) = if let [count] = first[..] { (count, None) } else { (1, Some(first)) };
        let part = |_| {
            let sizes = sizes.take().or_else(|| lines.next()).unwrap();
            assert_eq!(sizes[4], 0, "local variables would need a search");
            lines.by_ref().take(sizes[0] as usize).collect()
        };
        (0..count).map(part).collect()
    };
    text.split("\nSCATTERING\n").skip(1).map(relation).collect()
}

/// Both files give the same timestamps, and these satisfy the rows of both, on a grid that reaches past the domains.
#[track_caller]
fn assert_same_dates(actual: &str, expected: &str) {
    assert_eq!(pieces(actual), pieces(expected));
    let scop = model(actual);
    let parameters = (0..scop.parameters.len() as i64).map(|index| 30 + 7 * index).collect_vec();
    for relations in [actual, expected].map(scatterings) {
        for piece in &scop.original.pieces {
            let axes = vec![[-5, 0, 3, 10, 15, 31, 32, 70]; scop[piece.statement].depth()];
            let points = axes.into_iter().multi_cartesian_product();
            for point in points.filter(|point| piece.conditions.iter().all(|it| it.holds(point, &parameters)))
            {
                let values = [&piece.timestamp(&point, &parameters)[..], &point, &parameters, &[1]].concat();
                let holds = |row: &Vec<i64>| {
                    let sum: i64 = row[1..].iter().zip(&values).map(|(factor, value)| factor * value).sum();
                    row.len() == values.len() + 1 && (sum == 0 || (sum > 0 && row[0] == 1))
                };
                let parts = &relations[piece.statement.0];
                assert_eq!(parts.iter().filter(|rows| rows.iter().all(holds)).count(), 1, "at {values:?}");
            }
        }
    }
}

#[test]
#[ignore = "needs the corpus"]
fn schedule_cases_give_the_expected_dates() {
    for case in cases("schedule", 66) {
        assert_same_dates(&case.outcome(), &case.file("expected.scop"));
    }
}

#[test]
#[ignore = "needs the corpus"]
fn thesis_cases_give_the_expected_dates_in_both_spellings() {
    for case in cases("thesis", 7) {
        assert_same_dates(&case.outcome(), &case.file("expected.scop"));
        if case.0.with_extension("thesis.clay").exists() {
            let outcome = clay(&case.file("scop"), &case.file("thesis.clay")).text();
            assert_same_dates(&outcome, &case.file("expected.scop"));
        }
    }
}

/// Everything about the program, in the order of its schedule, since Clay lists new statements first.
fn program(text: &str) -> Vec<String> {
    let scop: &Scop = &model(text);
    let describe = |piece: &Piece| {
        let (statement, names) = (&scop[piece.statement], scop.names(piece.statement));
        let access =
            |it: &Access| format!("{:?} {} {}", it.kind, it.array.0, scop.show_access(piece.statement, it));
        format!(
            "{:?} ({}) where {}: {} {{ {} }}",
            piece.position,
            piece.dimensions.iter().map(|it| it.expr.show(names)).join(", "),
            statement.domain.constraints().map(|it| it.show(names)).sorted().dedup().join(", "),
            statement.accesses.iter().map(access).sorted().join(", "),
            statement.text.replace(char::is_whitespace, "")
        )
    };
    let context = scop.context.show(kiln_math::Names { iterators: &[], parameters: &scop.parameters });
    scop.original.pieces.iter().map(describe).chain([context]).collect()
}

#[test]
#[ignore = "needs the corpus"]
fn data_layout_block_and_context_give_the_expected_program() {
    let all = cases("data-layout", 4).into_iter().chain(cases("other", 5));
    // The corpus says that Clay's own unrolling is wrong.
    for case in all.filter(|case| !case.name().starts_with("unroll")) {
        // Clay respells the subscripts that it moves.
        let outcome = case.outcome().replace("[j*4]", "[4*j]");
        assert_eq!(program(&outcome), program(&case.file("expected.scop")));
    }
}

/// Our words for each case's cause.
const CAUSES: [(&str, &str); 29] = [
    ("beta_not_found", "no loop or statement sits at [3]"),
    ("collapse_multi", "holds a single child, so one has no partner"),
    ("context", "that makes 3 entries, not 2"),
    ("dimprivatize_cant_privatize", "already use the iterator j, at depth 2"),
    ("embed_not_stmt", "embed takes a statement, but [0] is a loop"),
    ("embed_wrong_beta", "shares its loop with another statement"),
    ("grain_negative", "grain factor must be at least 1"),
    ("grain_overflow", "is 2 loops deep, so it has no depth 3"),
    ("interchange_overflow_loop", "is 1 loop deep, so it has no depth 2"),
    ("interchange_overflow_statement", "is outside every loop, so it has no depth 1"),
    ("interchange_overflow_statement2", "no loop or statement sits at [0,1]"),
    ("iss_inequation", "at most four groups, and this one has 5"),
    ("peel_not_a_loop", "peel takes a loop, but [0,0] is a statement"),
    ("reorder_array_too_small", "has 4 children, but the order places only 2"),
    ("reshape_remove_dim", "would be linearly dependent"),
    ("reshape_self", "iterator j would cancel out"),
    ("reverse_overflow_loop", "is 1 loop deep, so it has no depth 2"),
    ("reverse_overflow_statement", "is 1 loop deep, so it has no depth 2"),
    ("skew_itself", "cannot be skewed by itself"),
    ("skew_overflow_loop", "is 2 loops deep, so it has no depth 3"),
    ("skew_overflow_statement", "is outside every loop"),
    ("skew_overflow_statement2", "is 2 loops deep, so it has no depth 3"),
    ("skew_statement", "is 2 loops deep, so it has no depth 3"),
    ("skew_statement1", "is 2 loops deep, so it has no depth 3"),
    ("split_overflow_loop", "there is none at depth 2 around loop"),
    ("split_overflow_statement", "there is none at depth 2 around statement"),
    ("stripmine_not_in_a_loop", "is a statement outside every loop"),
    ("stripmine_statement", "stripmine takes a loop, but [0,0,1] is a statement"),
    ("unembed_wrong_coeff", "is a real loop, not a one-iteration loop"),
];

#[test]
#[ignore = "needs the corpus"]
fn must_fail_cases_are_refused_on_their_line_with_their_cause() {
    for (case, (name, cause)) in cases("must-fail", CAUSES.len()).into_iter().zip(CAUSES) {
        assert_eq!(case.name(), name);
        let line: String =
            case.file("error")["line ".len()..].chars().take_while(char::is_ascii_digit).collect();
        let refusal = clay(&case.file("scop"), &case.file("clay")).refusal();
        assert!(
            refusal.contains(cause) && refusal.contains(&format!("in.clay:{line}:")),
            "{name}: {refusal}"
        );
    }
}

/// The number of directives recovered from the input to the expected output, and back.
fn recovered(case: &Case) -> [usize; 2] {
    println!("{}", case.name());
    let (input, expected) = (case.file("scop"), case.file("expected.scop"));
    [(&input, &expected), (&expected, &input)].map(|(from, to)| {
        let script = chlore(from, to).text();
        assert_same_dates(&clay(from, &script).text(), to);
        directives(&script).len()
    })
}

#[test]
#[ignore = "needs the corpus"]
fn chlore_recovers_every_schedule_pair_both_ways_in_few_directives() {
    let cases = cases("schedule", 66);
    let counts = cases.iter().map(recovered).collect_vec();
    for direction in 0..2 {
        let total: usize = counts.iter().map(|pair| pair[direction]).sum();
        println!("{total} directives, at most {}", counts.iter().map(|pair| pair[direction]).max().unwrap());
        assert!(total <= 3 * cases.len());
    }
    for (case, count) in cases.iter().zip(counts).filter(|(case, _)| case.name().starts_with("skew")) {
        assert_eq!(count, [1, 1], "{}", case.name());
    }
}

#[test]
#[ignore = "needs the corpus"]
fn chlore_is_no_longer_than_the_thesis() {
    for case in cases("thesis", 7) {
        assert!(recovered(&case)[0] <= directives(&case.file("clay")).len(), "{}", case.name());
    }
}
