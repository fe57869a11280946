//! Clay scripts.

use itertools::Itertools;
use kiln_clay::{Diagnostic, Script, parse};

use crate::{last_line, saved_otherwise};

pub fn check(text: &str) -> bool {
    let parsed = parse(text);
    let outcome = |parsed: &Result<Vec<Script>, Vec<Diagnostic>>| {
        parsed.clone().map_err(|errors| {
            errors.into_iter().map(|it| (it.span.line, it.span.column, it.message)).collect_vec()
        })
    };
    for other in saved_otherwise(text) {
        assert_eq!(outcome(&parse(&other)), outcome(&parsed), "for {other:?}");
    }
    match &parsed {
        Ok(scripts) => {
            assert!(scripts.iter().all(|script| script.verify().is_empty()));
            let printed = scripts.iter().join("");
            assert_eq!(parse(&printed), parsed, "for {printed:?}");
        }
        Err(errors) => {
            assert!(!errors.is_empty());
            for error in errors {
                assert!(text.get(error.span.start..error.span.end).is_some(), "{error:?}");
                assert_eq!(error.span.line, last_line(&text[..error.span.start]), "{error:?}");
                assert!(error.render("f.clay", text).contains(&error.message), "{error:?}");
            }
        }
    }
    parsed.is_ok()
}

/// The manual has an example of every directive.
pub fn seeds() -> Vec<String> {
    let blocks = include_str!("../../../docs/language.md").split("```");
    let examples = blocks.map(|block| block.lines().filter_map(|line| line.strip_prefix("> ")).join("\n"));
    let files = [
        include_str!("../../../examples/beamforming/corrected.clay"),
        include_str!("../../../examples/polynomial/folded.clay"),
        "scop @\"n::f<int>\" 0 { # f.c:3\n# fingerprint: 0a1b\nx = S0:1.k; # why\n}\nscop @g 1 { break(); ( }\n",
    ];
    examples.filter(|example| !example.is_empty()).chain(files.map(String::from)).collect()
}
