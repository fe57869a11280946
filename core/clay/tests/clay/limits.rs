//! Scripts that explode are stopped at the directive that goes too far.

use kiln_clay::{limits, parse};

use crate::{GEMM, assert_refused, managed};

#[test]
fn each_limit_is_named_with_its_line() {
    let eight_times = "iss([0], {1|||-3});\n".repeat(8);
    for (script, cause, line) in [
        ("unroll(S1.j, 1000000000);".to_owned(), "copies of S1 are beyond the limit of 1024", 1),
        ("unroll(S1.j, 64);\nunroll_jam(S1.k, 64);".to_owned(), "4096 copies", 2),
        (format!("{eight_times}unroll([0], 64);"), "copies in all", 9),
        ("vectorize(S1.j, 2048);".to_owned(), "lanes are beyond the limit", 1),
        ("iss([0], {1|||-3});\n".repeat(100), "2048 pieces are beyond the limit of 1024", 10),
        ("peel(S0:0.j, {-3});\n".repeat(100), "32 conditions", 33),
        ("embed(S0);\n".repeat(100), "limit of 32 loops", 31),
        ("grain(S0.j, 1000000);\n".repeat(100), "2^40", 3),
        ("shift(S0.j, 1099511627776);\n".repeat(100), "2^40", 2),
        ("context([1, 1, 0, 0, 0]);\n".repeat(300), "limit of 256", 257),
    ] {
        let outcome = managed(GEMM, &script);
        assert_eq!(outcome.as_ref().err().map(|error| error.span.line), Some(line), "{cause}");
        assert_refused(outcome, cause);
    }
}

#[test]
fn growing_expressions_and_endless_work_are_stopped() {
    let nested = "stripmine([0], 1, 3); skew([0], 1, 2, 1); skew([0], 2, 1, 1);".repeat(30);
    assert_refused(managed(GEMM, &nested), "256 terms");
    let endless = "iss([0], {1|||-3});".repeat(8) + &"reverse([0]);".repeat(1000);
    assert_refused(managed(GEMM, &endless), "limit on work");
}

#[test]
fn oversized_text_is_refused() {
    for (text, cause) in [
        (" ".repeat(limits::BYTES + 1), "bytes"),
        ("fuse([0]);".repeat(limits::DIRECTIVES + 1), "4096 directives"),
        (format!("shift(S0.i, {});", "9".repeat(40)), "2^40"),
        ("shift(S0.i, -9223372036854775808);".to_owned(), "2^40"),
        (format!("fuse({}", "[".repeat(100_000)), "expected a value"),
    ] {
        assert!(parse(&text).unwrap_err()[0].message.contains(cause), "{cause}");
    }
    assert_eq!(parse(&"fuze([0]);".repeat(1000)).unwrap_err().len(), limits::ERRORS);
}
