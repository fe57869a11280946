//! The report as one page that needs no other file.

use std::fs;

use maud::{DOCTYPE, Markup, PreEscaped, html};

use crate::report::{Outcome, Report, Row};

const EXCERPT_LINES: usize = 24;
const LINE_LENGTH: usize = 200;
/// How many of the hottest nests start with their source open.
const OPEN: usize = 3;

impl Report {
    pub fn page(&self, program: &str) -> String {
        let (rows, others) = self.shown();
        let longest = rows
            .iter()
            .flat_map(|it| [it.seconds_before, it.seconds_after.unwrap_or(0.0)])
            .fold(1e-9, f64::max);
        let page = html! {
            (DOCTYPE)
            html lang="en" {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width";
                title { "Profile of " (program) }
                style { (PreEscaped(include_str!("page.css"))) }
                h1 { "Profile of " code { (program) } }
                p { (self.summary()) }
                @for (rank, row) in rows.iter().enumerate() { (row.section(longest, rank < OPEN)) }
                @if others > 0 { p { (others) " more nests took little time." } }
            }
        };
        page.into_string()
    }
}

impl Row {
    fn section(&self, longest: f64, is_open: bool) -> Markup {
        let class = match self.outcome {
            Outcome::Faster => "faster",
            Outcome::Slower | Outcome::FellBack => "slower",
            _ => "",
        };
        let times = [("before", Some(self.seconds_before)), ("after", self.seconds_after)];
        html! {
            section class=(class) {
                h2 { code { (self.function) } span.place { (self.place()) } span.verdict { (self.verdict()) } }
                @for (label, seconds) in times {
                    @if let Some(seconds) = seconds {
                        div class={ "time " (label) } {
                            span { (label) }
                            div { div.bar style=(format!("width: {:.1}%", 100.0 * seconds / longest)) {} }
                            span { (format!("{seconds:.3} s")) }
                        }
                    }
                }
                p { (format!("{:.1}% of the run. Calls: {}. ", 100.0 * self.share, self.calls)) code { (self.shown_sizes()) } }
                ul { @for note in self.notes() { li { (note) } } }
                @if let Some(excerpt) = self.excerpt() { details open[is_open] { summary { "Source" } pre { (excerpt) } } }
                @if let (Some(script), None) = (&self.nest.script, &self.obstacle) { details { summary { "Script" } pre { (script) } } }
            }
        }
    }

    /// From its line to the end of the block around it, as far as indentation tells.
    fn excerpt(&self) -> Option<String> {
        let bytes = fs::read(&self.file).ok()?;
        let text = kiln_clay::with_line_feeds(&String::from_utf8_lossy(&bytes));
        let mut lines =
            (1..).zip(text.lines()).skip(self.line.checked_sub(1)?).take(EXCERPT_LINES).peekable();
        let indent =
            |line: &str| line.find(|it: char| !it.is_whitespace()).filter(|_| !line.starts_with('#'));
        let own = indent(lines.peek()?.1).unwrap_or(0);
        let lines = lines.take_while(|it| indent(it.1).is_none_or(|it| it >= own));
        Some(
            lines
                .map(|(number, line): (usize, &str)| format!("{number:5}  {line:.LINE_LENGTH$}\n"))
                .collect(),
        )
    }
}
