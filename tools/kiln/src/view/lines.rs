//! The line of each statement.
//!
//! A store to an array says where it is. A scalar lives in a register, and its assignments have left nothing in the
//! IR: one that starts a sum has the location of the loop, and others that of an operand, or none. They are looked up
//! in the text, from there.

use itertools::Itertools;
use kiln_command::Language;
use kiln_nest::{Action, SourceLocation};
use kiln_scop::{Body, Region, Statement};
use regex_lite::{Captures, Regex};

/// `start` is where the region is, and `text` that file. MLIR has no language.
pub fn of(
    region: &Region,
    start: &SourceLocation,
    text: &str,
    language: Option<Language>,
) -> Vec<Option<usize>> {
    let own = |location: &Option<SourceLocation>| {
        location.clone().filter(|it| it.file == start.file && it.line >= start.line.max(1))
    };
    let mut lines: Vec<_> = region.locations.iter().map(|it| Some(own(it)?.line)).collect();
    let Some(language) = language else { return lines };
    let code = Code::of(text, language == Language::Fortran, &start.file);
    let (mut previous, mut unplaced) = (code.offset(start), Vec::new());
    for (number, statement) in region.scop.statements.iter().enumerate() {
        let (location, nest) = (own(&region.locations[number]), &region.nest);
        let at = location.as_ref().map(|it| code.offset(it));
        let (name, is_scalar) = target(region, statement);
        let is_loop = |it: &kiln_nest::Instruction| it.action.is_loop() && it.location == location;
        let found = match (region.bodies[number].compound(), at) {
            (Some(compound), _) => {
                // Its header only counts; what it stores or adds up says more.
                let inside = compound.frequencies(nest).into_iter().filter_map(|(it, percent)| {
                    let (at, action) = (own(&nest[it].location)?, &nest[it].action);
                    let is_work = matches!(action, Action::Apply { .. }) && Some(at.line) != lines[number];
                    Some((matches!(action, Action::Store { .. }), is_work, percent, code.offset(&at)))
                });
                inside.max().filter(|it| it.0 || it.1).map(|it| it.3)
            }
            (None, Some(_)) if !is_scalar => None,
            (None, Some(at)) if nest.instructions.iter().any(is_loop) => code.value_before(name, at),
            (None, Some(at)) => code.assignment_after(name, code.statement_around(at)),
            (None, None) => {
                code.assignment_after(name, previous).or_else(|| code.value_before(name, previous))
            }
        };
        previous = found.or(at).unwrap_or(previous);
        lines[number] = found.map(|it| code.line(it)).or(lines[number]);
        let is_lost = at.is_none() || is_scalar && nest.instructions.iter().any(is_loop);
        unplaced.extend((found.is_none() && is_lost).then_some(number));
    }
    // A value that Kiln only keeps for later goes with the statement that uses it.
    for number in unplaced.into_iter().rev() {
        let (own, later) = (&region.scop.statements[number], &region.scop.statements[number + 1..]);
        let written = own.accesses.iter().find(|it| it.is_write()).map(|it| it.array);
        let user = later.iter().position(|it| it.accesses.iter().any(|it| Some(it.array) == written));
        let earlier = lines[..number].iter().rev().find_map(|&it| it).unwrap_or(start.line);
        lines[number] = user.and_then(|it| lines[number + 1 + it]).or(lines[number]).or(Some(earlier));
    }
    lines
}

/// By statement: the first and the last line of one that holds loops of its own.
pub fn extents(region: &Region, start: &SourceLocation) -> Vec<Option<[usize; 2]>> {
    let extent = |body: &Body| {
        let inside = region.nest.walk(&[body.compound()?.instruction]);
        let places = inside.iter().filter_map(|&it| region.nest[it].location.as_ref());
        let lines = places.filter(|it| it.file == start.file && it.line >= start.line).map(|it| it.line);
        lines.minmax().into_option().map(Into::into)
    };
    region.bodies.iter().map(extent).collect()
}

/// The name of what it writes, and whether that is a scalar.
fn target<'a>(region: &'a Region, statement: &Statement) -> (&'a str, bool) {
    let array = statement.accesses.iter().find(|it| it.is_write()).map(|it| &region.scop[it.array]);
    array.map_or(("", false), |it| (&it.name, it.extents.is_empty()))
}

/// A source without its comments. Every byte keeps its offset.
struct Code {
    text: String,
    is_fortran: bool,
    /// Where each line starts.
    starts: Vec<usize>,
}

impl Code {
    fn of(text: &str, is_fortran: bool, file: &str) -> Code {
        let is_fixed = [".f", ".for", ".f77", ".fpp"].iter().any(|it| file.to_lowercase().ends_with(it));
        let comments = match (is_fortran, is_fixed) {
            (true, true) => r"(?m)^[cC*].*|!.*",
            (true, false) => r"!.*",
            (false, _) => r#"(?s)/\*.*?\*/|//[^\n]*|"(?:[^"\\\n]|\\.)*""#,
        };
        let blank =
            |it: &Captures| it[0].bytes().map(|it| if it == b'\n' { '\n' } else { ' ' }).collect::<String>();
        let text = pattern(comments).replace_all(&kiln_clay::with_line_feeds(text), blank).into_owned();
        let starts = [0].into_iter().chain(text.match_indices('\n').map(|it| it.0 + 1)).collect();
        Code { text, is_fortran, starts }
    }

    fn offset(&self, location: &SourceLocation) -> usize {
        let start = self.starts.get(location.line.saturating_sub(1)).copied().unwrap_or(self.text.len());
        self.text.floor_char_boundary(start + location.column.saturating_sub(1))
    }

    fn line(&self, offset: usize) -> usize {
        self.starts.partition_point(|&start| start <= offset)
    }

    /// Where the statement starts that goes on at `offset`.
    fn statement_around(&self, offset: usize) -> usize {
        if !self.is_fortran {
            return self.text[..offset].rfind([';', '{', '}']).map_or(0, |it| it + 1);
        }
        let continues = |&start: &usize| {
            let mark = self.text[start..].strip_prefix("     ").and_then(|it| it.chars().next());
            self.text[..start].trim_end().ends_with('&')
                || mark.is_some_and(|it| "&$*+123456789".contains(it))
        };
        self.starts[..self.line(offset)].iter().copied().rfind(|it| !continues(it)).unwrap_or(0)
    }

    /// The function around `offset`, as far as a glance can tell.
    fn function_around(&self, offset: usize) -> (usize, usize) {
        let ends = pattern(if self.is_fortran {
            r"(?im)^[ \t\d]*end[ \t]*(subroutine|function|program|\r?$)"
        } else {
            r"(?m)^\}"
        });
        let start = ends.find_iter(&self.text[..offset]).last().map_or(0, |it| it.end());
        (start, ends.find_at(&self.text, offset).map_or(self.text.len(), |it| it.start()))
    }

    /// Where `name` stands in a part of the text, in each form. Compilers add numbers to tell variables apart.
    fn places(&self, name: &str, forms: &[&str], (start, end): (usize, usize)) -> Vec<usize> {
        let stem = name.trim_end_matches(|it: char| it.is_ascii_digit() || it == '_');
        // What has no name is called `t0`, `t1` and so on.
        let stem = if stem == "t" { name } else { stem };
        let find = |name: &str| {
            let name = format!(r"\b{}\b", regex_lite::escape(name));
            let forms = forms.join("|").replace("NAME", &name);
            let all = pattern(&format!("{}{forms}", if self.is_fortran { "(?i)" } else { "" }));
            all.find_iter(&self.text[start..end]).map(|it| start + it.start()).collect::<Vec<_>>()
        };
        [name, stem]
            .into_iter()
            .filter(|it| !it.is_empty())
            .map(find)
            .find(|it| !it.is_empty())
            .unwrap_or_default()
    }

    fn assignment_after(&self, name: &str, offset: usize) -> Option<usize> {
        self.places(name, &ASSIGNMENTS, (offset, self.function_around(offset).1)).first().copied()
    }

    /// Where the variable gets the value that it has at `offset`: an assignment, or else its declaration.
    fn value_before(&self, name: &str, offset: usize) -> Option<usize> {
        let part = (self.function_around(offset).0, offset);
        self.places(name, &ASSIGNMENTS, part).pop().or_else(|| self.places(name, &["NAME"], part).pop())
    }
}

const ASSIGNMENTS: [&str; 3] = [
    r"NAME(?:\[[^;=]*\]|\([^;=\n]*\))?\s*(?:[-+*/%&|^]|<<|>>)?=[^=]",
    r"NAME\s*(?:\+\+|--)",
    r"(?:\+\+|--)\s*NAME",
];

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("it is a pattern")
}
