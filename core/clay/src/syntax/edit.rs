//! Changes to the text of a script, which leave the user's comments and layout as they are.

use std::ops::Range;

use super::{Directive, Script, parse};
use itertools::Itertools;

/// Adds `directives` to `script`, which was parsed from `text`, after the one of its own that ends at `after`.
pub fn insert(text: &str, script: &Script, after: usize, directives: &[Directive]) -> String {
    let next = script.directives.iter().map(|it| it.span.start).find(|&start| start >= after);
    let place = next.or_else(|| closing_brace(text, script)).unwrap_or(text.len());
    let line_start = text[..place].rfind('\n').map_or(0, |end| end + 1);
    let indent = if script.header.is_some() { "  " } else { "" };
    let lines = directives.iter().map(|directive| format!("{indent}{directive};\n")).join("");
    match text[line_start..place].trim().is_empty() {
        true => [&text[..line_start], &lines, &text[line_start..]].concat(),
        false => [&text[..place], "\n", &lines, &text[place..]].concat(),
    }
}

/// Puts the text `new` in the place of `old`, which was parsed from `text`, or at the end.
pub fn replace(text: &str, old: Option<&Script>, new: &str) -> String {
    match (old, old.and_then(|old| block(text, old))) {
        (_, Some(block)) => [&text[..block.start], new.trim_end(), &text[block.end..]].concat(),
        // A script without a header is all the text from its first directive on.
        (Some(old), None) => {
            [&text[..old.directives.first().map_or(0, |first| first.span.start)], new].concat()
        }
        (None, None) if text.trim().is_empty() => new.to_owned(),
        (None, None) => format!("{}\n\n{new}", text.trim_end()),
    }
}

/// Where a script that was parsed from `text` stands, from its header to its closing brace.
pub fn block(text: &str, script: &Script) -> Option<Range<usize>> {
    Some(script.header.as_ref()?.span.start..closing_brace(text, script)? + 1)
}

/// Comments may hold braces too, so the parser has the last word.
fn closing_brace(text: &str, script: &Script) -> Option<usize> {
    let header = script.header.as_ref()?.span;
    let from = script.directives.last().map_or(header.end, |last| last.span.end);
    let mut braces = text[from..].match_indices('}').map(|(offset, _)| from + offset);
    braces.find(|&end| parse(&text[header.start..=end]).is_ok())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn with_fuse(text: &str, step: usize) -> String {
        let script = parse(text).unwrap().remove(0);
        let after = script.directives[..step].last().map_or(0, |it| it.span.end);
        insert(text, &script, after, &parse("fuse([0]);").unwrap()[0].directives)
    }

    #[test]
    fn a_directive_gets_a_line_of_its_own_and_comments_stay() {
        assert_eq!(with_fuse("embed([0]) # why", 1), "embed([0]) # why\nfuse([0]);\n");
        assert_eq!(with_fuse("embed([0]);\nembed([1]);\n", 1), "embed([0]);\nfuse([0]);\nembed([1]);\n");
        assert_eq!(with_fuse("embed([0]);\n", 0), "fuse([0]);\nembed([0]);\n");
        assert_eq!(
            with_fuse("scop @f 0 {\n  # é }\n}\nscop @g 0 {}", 0),
            "scop @f 0 {\n  # é }\n  fuse([0]);\n}\nscop @g 0 {}"
        );
        assert_eq!(with_fuse("scop @f 0 { embed([0]) }", 1), "scop @f 0 { embed([0]) \n  fuse([0]);\n}");
    }

    #[test]
    fn replacing_a_block_leaves_its_neighbours() {
        let text = "# top\nscop @f 0 {\n  embed([0]); # }\n}\n# about g\nscop @g 0 {}\n";
        let new = parse("scop @f 0 { fuse([0]); }").unwrap().remove(0);
        assert_eq!(
            replace(text, Some(&parse(text).unwrap()[0]), &new.to_string()),
            "# top\nscop @f 0 {\n  fuse([0]);\n}\n# about g\nscop @g 0 {}\n"
        );
    }
}
