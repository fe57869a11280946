//! As much of C's tokens as it takes to tell code, comments and directives apart.

use std::ops::Range;

use regex_lite::Regex;

/// Comments, raw strings, literals, numbers, words, spliced lines, and anything else but spaces.
const TOKEN: &str = r#"(?s)/\*.*?\*/|//(?:\\\r?\n|[^\n])*|(?:u8|[uUL])?R"\(.*?\)"|"(?:\\\r\n|\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'|\d[\w']*|\w+|\\\r?\n|\n|\S"#;

/// A line, and a byte in it, both counted from 1.
pub type Place = (usize, usize);

pub struct Token<'a> {
    pub kind: Kind,
    pub text: &'a str,
    pub range: Range<usize>,
    pub place: Place,
}

#[derive(PartialEq)]
pub enum Kind {
    Code,
    Comment,
    /// The words after the `#`, with a space after each.
    Directive(String),
}

pub fn of(source: &str) -> Vec<Token<'_>> {
    let breaks: Vec<usize> = source.match_indices('\n').map(|(offset, _)| offset + 1).collect();
    let (mut tokens, mut directive) = (Vec::<Token>::new(), None::<usize>);
    for found in Regex::new(TOKEN).expect("the pattern is valid").find_iter(source) {
        let (text, range) = (found.as_str(), found.range());
        let kind = match (text, directive) {
            ("\n", _) => {
                directive = None;
                continue;
            }
            ("\\\n" | "\\\r\n", _) => continue,
            _ if text.starts_with("/*") || text.starts_with("//") => Kind::Comment,
            (_, Some(index)) => {
                if let Kind::Directive(words) = &mut tokens[index].kind {
                    words.extend([text, " "]);
                }
                continue;
            }
            ("#", None) => {
                directive = Some(tokens.len());
                Kind::Directive(String::new())
            }
            _ => Kind::Code,
        };
        let earlier = breaks.partition_point(|&start| start <= range.start);
        let column = range.start - breaks[..earlier].last().unwrap_or(&0) + 1;
        tokens.push(Token { kind, text, range, place: (earlier + 1, column) });
    }
    tokens
}
