//! Which block goes to which region.

use itertools::Itertools;
use kiln_clay::{Header, Place, Recorder, Source, assign, parse};
use kiln_scop::sketch::sketch;

const COPY: &str = "for i in 0..N { y[i] = x[i]; }";
const SHIFT: &str = "for i in 0..N { y[i] = x[i + 1]; }";

/// A block for `f` that prints `mark`. Empty arguments are left out.
fn block(index: usize, comment: &str, loops: &str, source: &str, mark: usize) -> String {
    let mut lines = vec![format!("scop @f {index} {{ # {comment}")];
    if !loops.is_empty() {
        lines.push(format!("# fingerprint: {}", Recorder::new(&sketch(loops)).finish().fingerprint.unwrap()));
    }
    lines.extend((!source.is_empty()).then(|| format!("# source file: {source}")));
    format!("{}\nprint({mark}); }}\n", lines.join("\n"))
}

/// The mark that each region of `f` gets, and then the diagnostics.
fn outcome(blocks: &[String], path: &str, regions: &[&str]) -> String {
    let place = |(index, loops): (usize, &&str)| Place::new(Header::new("f", index), &sketch(loops));
    let source = Source { path: path.into(), surveyed: ["f".into()].into(), ..Source::default() };
    let scripts = parse(&blocks.concat()).unwrap();
    let found = assign(&scripts, &regions.iter().enumerate().map(place).collect_vec(), Some(&source));
    let marks =
        found.scripts.iter().map(|it| it.map_or("-".into(), |it| it.directives[0].arguments[0].to_string()));
    let errors = found.errors.iter().map(|it| format!("error: {}", it.message));
    marks.chain(errors).chain(found.warnings.iter().map(|it| it.message.clone())).join(" | ")
}

#[test]
fn each_region_gets_the_script_with_its_header() {
    let places =
        [("gemm", 0), ("gemm", 1), ("lu", 0)].map(|it| Place::new(Header::new(it.0, it.1), &sketch(COPY)));
    let scripts = parse("scop @lu 0 { fuse([0]); }\nscop @gemm 1 {}").unwrap();
    let found = assign(&scripts, &places, None);
    assert_eq!(found.scripts, [None, Some(&scripts[1]), Some(&scripts[0])]);
    assert_eq!([found.errors, found.warnings], [[], []]);
    for (text, cause) in [
        ("scop @gem 0 {}", "did you mean `gemm`?"),
        ("scop @lu 1 {}", "there is no region `scop @lu 1`"),
        ("fuse([0]);", "exactly one region, not 3"),
    ] {
        assert!(assign(&parse(text).unwrap(), &places, None).errors[0].to_string().contains(cause), "{text}");
    }
    for first in ["scop @f 0 {}".to_owned(), block(0, "", COPY, "a.c", 1)] {
        assert!(
            parse(&format!("{first} scop @f 0 {{}}")).unwrap_err()[0]
                .message
                .contains("already has a script")
        );
    }
}

#[test]
fn the_source_tells_functions_of_one_name_apart() {
    let blocks = [
        block(0, "u.c:2", COPY, "../u.c", 1),
        block(0, "u.c:2", COPY, "../a/u.c", 2),
        block(1, "u.c:9", SHIFT, "../a/u.c", 3),
    ];
    assert_eq!(outcome(&blocks, "/p/u.c", &[COPY]), "1");
    assert_eq!(outcome(&blocks, "/p/a/u.c", &[COPY, SHIFT]), "2 | 3");
    assert_eq!(outcome(&blocks, "/p/u.c", &[SHIFT]), "1");
    assert_eq!(outcome(&blocks, "/p/v.c", &[]), "");
    assert_eq!(
        outcome(&blocks[..1], "/p/v.c", &[SHIFT]),
        "- | this script is not applied: it is for other loops, in ../u.c"
    );
    assert_eq!(
        outcome(&blocks[..1], "/p/v.c", &[COPY]),
        "1 | this script is for ../u.c, and is applied to the same loops here"
    );
    assert_eq!(outcome(&blocks, "/p/a/u.c", &[COPY]), "2 | error: there is no region `scop @f 1`");
    let script = &parse(&blocks[0]).unwrap()[0];
    assert_eq!(parse(&script.to_string()).unwrap()[0], *script);
}

#[test]
fn without_it_the_fingerprint_and_the_comment_do() {
    let blocks =
        [block(0, "a.c:2", COPY, "", 1), block(0, "b.c:2", COPY, "", 2), block(1, "b.c:9", SHIFT, "", 3)];
    assert_eq!(outcome(&blocks, "/a.c", &[COPY]), "1");
    assert_eq!(outcome(&blocks, "/b.c", &[COPY, SHIFT]), "2 | 3");
    let bare = [block(0, "", COPY, "", 1), block(0, "", SHIFT, "", 2)];
    assert_eq!(
        outcome(&bare, "/a.c", &[SHIFT]),
        "2 | this script is not applied: another one fits `scop @f 0`"
    );
    let rivals = [block(0, "", COPY, "", 1), block(0, "", COPY, "", 2)];
    assert_eq!(outcome(&rivals, "/a.c", &[COPY]), "1 | error: `scop @f 0` already has a script");
}

#[test]
fn an_inline_function_may_have_a_block_from_each_source_or_from_one() {
    let blocks = [block(0, "f.h:2", COPY, "a.c", 1), block(0, "f.h:2", COPY, "b.c", 2)];
    assert_eq!(outcome(&blocks, "/b.c", &[COPY]), "2");
    assert_eq!(outcome(&blocks[..1], "/b.c", &[COPY]), "1");
    assert_eq!(
        outcome(&[block(0, "f.h:2", COPY, "", 1), block(0, "f.h:2", COPY, "", 1)], "/b.c", &[COPY]),
        "1"
    );
}

#[test]
fn a_block_follows_its_loops_to_another_number() {
    let moved = |to| format!("this script is applied to `scop @f {to}`, which has its fingerprint");
    let blocks = [block(0, "", COPY, "", 1), block(1, "", COPY, "", 2)];
    assert_eq!(
        outcome(&blocks, "/a.c", &[SHIFT, COPY, COPY]),
        format!("- | 1 | 2 | {} | {}", moved(1), moved(2))
    );
    assert_eq!(outcome(&blocks[1..], "/a.c", &[COPY, COPY]), "- | 2");
    assert_eq!(outcome(&blocks[..1], "/a.c", &[SHIFT]), "1");
}
