//! Scripts as they are written. Nothing here knows of a region.

mod attribute;
pub mod edit;
mod lexer;
mod parser;
mod print;
pub(crate) mod signature;

use crate::Span;
pub use attribute::Attribute;
pub(crate) use lexer::is_identifier;
pub use parser::parse;

/// The directives for one region. `Display` prints text that parses back to an equal script.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Script {
    /// A plain Clay script has none.
    pub header: Option<Header>,
    /// Identifies the region as it was when the script was emitted.
    pub fingerprint: Option<String>,
    /// The comment lines above the first directive.
    pub notes: Vec<String>,
    pub directives: Vec<Directive>,
}

/// `scop @function index {`. Equality ignores the span.
#[derive(Clone, Debug, Eq)]
pub struct Header {
    pub function: String,
    /// Counts the function's regions from 0.
    pub index: usize,
    /// The comment on the same line, usually the region's file and line.
    pub comment: Option<String>,
    /// From `# source file: PATH`, which tells apart the functions of one name in a build.
    pub source: Option<String>,
    pub span: Span,
}

/// `variable = name(arguments);  # reason`. Equality ignores the spans.
#[derive(Clone, Debug, Eq)]
pub struct Directive {
    pub variable: Option<String>,
    /// A plain assignment, `x = [0, 1];`, is a call of `let`.
    pub name: String,
    pub arguments: Vec<Value>,
    /// The comment on the same line.
    pub reason: Option<String>,
    pub span: Span,
    argument_spans: Vec<Span>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Value {
    Integer(i64),
    /// A variable, an array, a loop (`k`), a statement (`S1`), a piece (`S1:0`) or a loop around one (`S1.k`).
    Name(String),
    /// `"text"`
    Text(String),
    /// `[1, 0]` or `[i, j]`: integers and names only.
    Array(Vec<Value>),
    /// `{1, 0 | | -1 | 0}`: one group at least.
    List(Vec<Vec<i64>>),
}

impl Script {
    /// One version as a script of its own, without its condition. It is empty if there is no such version.
    pub fn alone(&self, version: usize) -> Script {
        let own = self.versions().get(version).copied().unwrap_or_default();
        Script { directives: own.iter().filter(|it| !it.starts_version()).cloned().collect(), ..self.clone() }
    }

    /// The directives as text, without their reasons and places: what tells two scripts apart.
    pub fn words(&self) -> Vec<String> {
        self.directives.iter().map(ToString::to_string).collect()
    }

    /// The directives of each version, its `when` included. A script without versions is one.
    pub fn versions(&self) -> Vec<&[Directive]> {
        let live = self.directives.iter().take_while(|it| it.name != "break").count();
        let versions: Vec<_> = self.directives[..live].chunk_by(|_, next| !next.starts_version()).collect();
        if versions.is_empty() { vec![&[]] } else { versions }
    }

    /// The names of the directives that change the loops, in order.
    pub fn transformations(&self) -> impl Iterator<Item = &str> {
        self.directives.iter().filter(|it| !it.starts_version()).map(|it| it.name.as_str())
    }

    /// As if it had not been read from text.
    pub fn without_spans(mut self) -> Script {
        for directive in &mut self.directives {
            (directive.span, directive.argument_spans) = Default::default();
        }
        self
    }
}

impl Header {
    pub fn new(function: impl Into<String>, index: usize) -> Header {
        Header { function: function.into(), index, comment: None, source: None, span: Span::default() }
    }

    /// The file of a comment such as `gemm.c:9`.
    pub fn file(&self) -> Option<&str> {
        let (file, line) = self.comment.as_ref()?.rsplit_once(':')?;
        line.parse::<u32>().ok().map(|_| file)
    }
}

impl Directive {
    pub fn new(name: impl Into<String>, arguments: Vec<Value>) -> Directive {
        let (span, argument_spans) = Default::default();
        Directive { variable: None, name: name.into(), arguments, reason: None, span, argument_spans }
    }

    pub fn starts_version(&self) -> bool {
        self.name == "when" || self.name == "otherwise"
    }

    pub(crate) fn argument_span(&self, index: usize) -> Span {
        self.argument_spans.get(index).copied().unwrap_or(self.span)
    }
}

impl Value {
    pub(crate) fn integers(numbers: impl IntoIterator<Item = i64>) -> Value {
        Value::Array(numbers.into_iter().map(Value::Integer).collect())
    }

    pub(crate) fn position(position: &[usize]) -> Value {
        Value::integers(position.iter().map(|&index| index as i64))
    }
}

impl PartialEq for Header {
    fn eq(&self, other: &Header) -> bool {
        (&self.function, self.index, &self.comment, &self.source)
            == (&other.function, other.index, &other.comment, &other.source)
    }
}

impl PartialEq for Directive {
    fn eq(&self, other: &Directive) -> bool {
        (&self.variable, &self.name, &self.arguments, &self.reason)
            == (&other.variable, &other.name, &other.arguments, &other.reason)
    }
}
