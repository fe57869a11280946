//! Cuts a script's text into tokens. A mistake becomes a token too, so that the parser can go on.

use super::Span;
use crate::limits;

/// Where the text stands. In an attribute, comments, escapes and numbers are MLIR's.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Syntax {
    File,
    Attribute,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Kind {
    Name(String),
    Integer(i64),
    Text(String),
    /// `@function` or `@"function"`
    Function(String),
    Symbol(char),
    Mistake(String),
    End,
}

#[derive(Clone, Debug)]
pub(super) struct Token {
    pub kind: Kind,
    pub span: Span,
    /// The comment lines between the previous token's line and this token.
    pub comments_above: Vec<String>,
    /// The comment that follows on the same line.
    pub comment_after: Option<String>,
}

fn is_line_break(letter: char) -> bool {
    matches!(letter, '\n' | '\r')
}

fn is_word(letter: char) -> bool {
    letter.is_ascii_alphanumeric() || letter == '_'
}

pub(super) fn is_in_function(letter: char) -> bool {
    is_word(letter) || matches!(letter, '$' | '.' | '-')
}

pub(crate) fn is_identifier(text: &str) -> bool {
    text.starts_with(|first: char| !first.is_ascii_digit())
        && text.chars().all(is_word)
        && !matches!(text, "true" | "false")
}

/// Whether the text has the form `S1`, `S1:0`, `S1.k` or `S1:0.k`.
pub(super) fn is_name(text: &str) -> bool {
    let (piece, loop_name) = text.split_once('.').unwrap_or((text, "k"));
    let (statement, number) = piece.split_once(':').unwrap_or((piece, "0"));
    is_identifier(statement)
        && is_identifier(loop_name)
        && number.parse::<u32>().is_ok()
        && !text.contains('+')
}

/// The text of a comment, as it is both read and printed. A line break would turn the rest into directives.
pub(super) fn plain(comment: &str) -> String {
    comment.replace(char::is_control, " ").trim().to_owned()
}

/// The last token is always `End`.
pub(super) fn tokens(text: &str, syntax: Syntax) -> Vec<Token> {
    let start = text.len() - text.trim_start_matches('\u{feff}').len();
    let mut lexer = Lexer { text, syntax, here: Span { start, end: start, line: 1, column: 1 } };
    let (mut tokens, mut comments_above) = (Vec::<Token>::new(), Vec::new());
    loop {
        lexer.take_while(char::is_whitespace);
        let first = lexer.here;
        if syntax == Syntax::Attribute && text[first.end..].starts_with("//") {
            lexer.take_while(|letter| !is_line_break(letter));
            continue;
        } else if syntax == Syntax::File && lexer.take('#') {
            let comment = plain(lexer.take_while(|letter| !is_line_break(letter)));
            match tokens.last_mut().filter(|token| token.span.line == first.line) {
                Some(token) => token.comment_after = Some(comment).filter(|text| !text.is_empty()),
                None => comments_above.push(comment),
            }
            continue;
        }
        let kind = lexer.token();
        let (is_last, comments_above) = (kind == Kind::End, std::mem::take(&mut comments_above));
        tokens.push(Token { kind, span: first.to(lexer.here), comments_above, comment_after: None });
        if is_last {
            return tokens;
        }
    }
}

struct Lexer<'a> {
    text: &'a str,
    syntax: Syntax,
    /// An empty span before the next letter.
    here: Span,
}

impl<'a> Lexer<'a> {
    fn next_if(&mut self, test: impl Fn(char) -> bool) -> Option<char> {
        let letter = self.text[self.here.end..].chars().next().filter(|&letter| test(letter))?;
        let Span { end, line, column, .. } = self.here;
        let ends_line = is_line_break(letter) && !self.text[end..].starts_with("\r\n");
        let (line, column) = if ends_line { (line + 1, 1) } else { (line, column + 1) };
        let end = end + letter.len_utf8();
        self.here = Span { start: end, end, line, column };
        Some(letter)
    }

    fn take(&mut self, wanted: char) -> bool {
        self.next_if(|letter| letter == wanted).is_some()
    }

    fn take_while(&mut self, test: impl Fn(char) -> bool) -> &'a str {
        let start = self.here.end;
        while self.next_if(&test).is_some() {}
        &self.text[start..self.here.end]
    }

    fn token(&mut self) -> Kind {
        let start = self.here.end;
        let Some(first) = self.next_if(|_| true) else { return Kind::End };
        let in_attribute = self.syntax == Syntax::Attribute;
        match first {
            '<' | '>' if in_attribute => Kind::Symbol(first),
            ';' | '#' if in_attribute => {
                Kind::Mistake("in the IR, a directive has no `;`, and its reason is a string".into())
            }
            _ if in_attribute && (is_word(first) || first == '-') => {
                self.take_while(|letter| is_word(letter) || ".:$+-".contains(letter));
                attribute_word(&self.text[start..self.here.end])
            }
            '(' | ')' | '[' | ']' | '{' | '}' | ',' | ';' | '|' | '=' => Kind::Symbol(first),
            '"' => self.quoted().map_or_else(Kind::Mistake, Kind::Text),
            '@' if self.take('"') => self.quoted().map_or_else(Kind::Mistake, Kind::Function),
            '@' => match self.take_while(is_in_function) {
                "" => Kind::Mistake("a function's name must follow `@`".into()),
                name => Kind::Function(name.into()),
            },
            '/' if !in_attribute && (self.take('/') || self.take('*')) => {
                self.take_while(|letter| !is_line_break(letter));
                Kind::Mistake("comments start with `#`".into())
            }
            _ if is_word(first) || first == '-' => {
                self.take_while(|letter| is_word(letter) || matches!(letter, '.' | ':'));
                word(&self.text[start..self.here.end])
            }
            _ => Kind::Mistake(format!("{first:?} has no meaning in a script")),
        }
    }

    /// Reads up to the closing quote. The escapes are `\"`, `\\` and two hexadecimal digits, as in MLIR. An
    /// attribute also has `\n` and `\t`.
    fn quoted(&mut self) -> Result<String, String> {
        let mut bytes = Vec::new();
        while !self.take('"') {
            let letter =
                self.next_if(|letter| !is_line_break(letter)).ok_or("this string has no closing quote")?;
            if letter != '\\' {
                bytes.extend(letter.to_string().bytes());
            } else if let Some(escaped) = self.next_if(|letter| matches!(letter, '"' | '\\')) {
                bytes.push(escaped as u8);
            } else if self.syntax == Syntax::Attribute
                && let Some(escaped) = self.next_if(|letter| matches!(letter, 'n' | 't'))
            {
                bytes.push(if escaped == 'n' { b'\n' } else { b'\t' });
            } else {
                let mut digit = || self.next_if(|letter| letter.is_ascii_hexdigit())?.to_digit(16);
                let (high, low) = digit().zip(digit()).ok_or("a backslash must be written `\\\\`")?;
                bytes.push((high * 16 + low) as u8);
            }
        }
        String::from_utf8(bytes).map_err(|_| "this string is not valid UTF-8".into())
    }
}

/// A malformed name and a number beyond the limit pass, for the check of the directive to judge.
fn attribute_word(text: &str) -> Kind {
    let radix = if text.trim_start_matches('-').starts_with("0x") { 16 } else { 10 };
    match (i64::from_str_radix(&text.replacen("0x", "", usize::from(radix == 16)), radix), word(text)) {
        (Ok(number), _) => Kind::Integer(number),
        (_, Kind::Mistake(_)) if is_identifier(&text[..1]) => Kind::Name(text.into()),
        (_, kind) => kind,
    }
}

fn word(text: &str) -> Kind {
    let digits = text.strip_prefix('-').unwrap_or(text);
    match text {
        "true" => Kind::Integer(1),
        "false" => Kind::Integer(0),
        _ if is_name(text) => Kind::Name(text.into()),
        _ if !digits.is_empty() && digits.bytes().all(|digit| digit.is_ascii_digit()) => {
            match text.parse::<i64>() {
                Ok(number) if number.unsigned_abs() <= limits::NUMBER as u64 => Kind::Integer(number),
                _ => Kind::Mistake("this number is beyond the limit of 2^40".into()),
            }
        }
        _ => Kind::Mistake(format!("`{text}` is neither a decimal integer nor a name such as S1 or S1.k")),
    }
}
