//! Finds each region's part of the text, and changes one of them.

use std::ops::Range;

use anyhow::{Result, ensure};
use itertools::Itertools;
use kiln_clay::{Diagnostic, Directive, Header, Recorder, Script, edit};

use crate::{Subject, profile};

pub struct Blocks {
    pub text: String,
    /// By region.
    pub scripts: Vec<Option<Script>>,
    /// What is wrong before any directive runs.
    pub diagnostics: Vec<Diagnostic>,
    /// Whether it is known which directives are whose.
    pub is_understood: bool,
}

/// The text, as one region sees it.
pub struct Block {
    pub all: Blocks,
    pub region: usize,
    /// The script to start from, where the text has none for the region.
    blank: Script,
}

impl Blocks {
    /// A lesson has the whole text to itself.
    pub fn of(subject: &Subject, region: usize, text: &str) -> Blocks {
        let scripts = vec![None; subject.regions.len()];
        let mut blocks =
            Blocks { text: text.to_owned(), scripts, diagnostics: Vec::new(), is_understood: false };
        let scripts = match kiln_clay::parse(text) {
            Ok(scripts) => scripts,
            Err(diagnostics) => return Blocks { diagnostics, ..blocks },
        };
        let numbers = if subject.regions[region].lesson.is_some() {
            region..region + 1
        } else {
            0..subject.regions.len()
        };
        let places = subject.regions[numbers.clone()].iter().map(|it| it.place()).collect_vec();
        let assigned = kiln_clay::assign(&scripts, &places, subject.unit.as_ref());
        blocks.is_understood = assigned.errors.is_empty() || scripts[0].header.is_some();
        blocks.diagnostics = [assigned.errors, assigned.warnings].concat();
        for (number, script) in numbers.zip(assigned.scripts) {
            let script = script.filter(|it| it.header.is_some() || !it.directives.is_empty());
            let first = script.and_then(|it| it.directives.first());
            let objection = first.zip(subject.regions[number].objection.as_ref());
            blocks.diagnostics.extend(objection.map(|(first, why)| Diagnostic::not_applied(first.span, why)));
            blocks.scripts[number] = script.cloned();
        }
        if let Some(source) = &subject.unit {
            let undefined = kiln_clay::undefined_functions(&scripts, &[source]).into_iter().map(|it| it.0);
            blocks.diagnostics.extend(source.passed_over(&scripts).into_iter().chain(undefined));
        }
        blocks
    }

    /// A script without a header is the whole text.
    pub fn range(&self, region: usize) -> Option<Range<usize>> {
        Some(edit::block(&self.text, self.scripts[region].as_ref()?).unwrap_or(0..self.text.len()))
    }

    /// Counted from 1.
    pub fn line(&self, offset: usize) -> usize {
        1 + self.text[..offset].matches('\n').count()
    }
}

impl Block {
    pub fn of(subject: &Subject, region: usize, text: &str) -> Block {
        let own = &subject.regions[region];
        let blank = match own.lesson {
            Some(_) => Script::default(),
            None => Script { header: Some(own.header.clone()), ..Recorder::new(&own.scop).finish() },
        };
        Block { all: Blocks::of(subject, region, text), region, blank }
    }

    pub fn script(&self) -> Option<&Script> {
        self.all.scripts[self.region].as_ref()
    }

    /// The first and the last.
    pub fn lines(&self) -> Option<[usize; 2]> {
        self.all.range(self.region).map(|it| [it.start, it.end].map(|offset| self.all.line(offset)))
    }

    /// The text with more directives after one of the region's own, or else before all.
    pub fn extended(&self, after: Option<&Directive>, directives: &[Directive]) -> String {
        match self.script() {
            Some(script) => {
                edit::insert(&self.all.text, script, after.map_or(0, |it| it.span.end), directives)
            }
            None => self.replaced(&Script { directives: directives.to_vec(), ..self.blank.clone() }),
        }
    }

    /// The text with another script for the region.
    pub fn replaced(&self, script: &Script) -> String {
        let source = self.script().and_then(|old| old.header.as_ref()?.source.clone());
        let header = self.blank.header.clone().map(|header| Header { source, ..header });
        let mut script = Script { header, ..script.clone() };
        script.notes.extend(self.script().and_then(profile::note).cloned());
        edit::replace(&self.all.text, self.script(), &script.to_string())
    }

    /// The text with `others` in the place of one of the region's directives.
    pub fn exchanged(&self, old: &Directive, others: &[Directive]) -> String {
        let text = &self.all.text;
        let (before, after) = (&text[..old.span.start], &text[old.span.end..]);
        if !others.is_empty() {
            return format!("{before}{}{after}", others.iter().format("; "));
        }
        let after = after.trim_start().strip_prefix(';').unwrap_or(after);
        let (indented, (rest, below)) =
            (before.trim_end_matches([' ', '\t']), after.split_once('\n').unwrap_or((after, "")));
        let has_own_line = (indented.is_empty() || indented.ends_with('\n'))
            && rest.trim_start().chars().next().is_none_or(|it| it == '#');
        let shorter =
            if has_own_line { [indented, below] } else { [before, after.trim_start_matches(' ')] }.concat();
        // An empty block would keep the optimizer away, which the first gesture was not meant to do.
        let blank = self.blank.to_string();
        match shorter.strip_suffix(&blank).filter(|_| !blank.is_empty()) {
            Some(rest) => rest.strip_suffix('\n').unwrap_or(rest).to_owned(),
            None => shorter,
        }
    }

    /// The text with the region's part as it was in an `earlier` one.
    pub fn restored(&self, subject: &Subject, earlier: &str) -> Result<String> {
        ensure!(self.all.is_understood, "mend or clear the script first: it has an error");
        let old = Block::of(subject, self.region, earlier);
        let own =
            old.all.range(self.region).map_or(String::new(), |it| format!("{}\n", earlier[it].trim_end()));
        Ok(match old.script() {
            Some(script) if script.header.is_none() && self.all.scripts.len() > 1 => self.replaced(script),
            Some(script) if script.header.is_none() => earlier.to_owned(),
            _ => edit::replace(&self.all.text, self.script(), &own),
        })
    }

    /// If the loops have changed since the block was written: the text with their statements and their fingerprint.
    pub fn renewed(&self) -> Option<String> {
        let script = self.script()?;
        let (old, new) = (script.fingerprint.as_ref()?, self.blank.fingerprint.as_ref()?);
        let range = self.all.range(self.region).filter(|_| old != new)?;
        let is_listed = |line: &str| {
            let name = line
                .trim_start()
                .strip_prefix("# ")
                .and_then(|it| it.strip_prefix(['S', 'T'])?.split_once(": "));
            name.is_some_and(|it| it.0.parse::<usize>().is_ok())
        };
        let renew = |line: &str| match line.split_once("# fingerprint:") {
            Some((indent, _)) if indent.trim().is_empty() => {
                let notes = self.blank.notes.iter().map(|note| format!("{indent}# {note}\n"));
                format!("{}{}", notes.format(""), line.replace(old, new))
            }
            _ => line.to_owned(),
        };
        let text = &self.all.text;
        let own = text[range.clone()].split_inclusive('\n').filter(|it| !is_listed(it)).map(renew).join("");
        Some([&text[..range.start], &own, &text[range.end..]].concat())
    }
}
