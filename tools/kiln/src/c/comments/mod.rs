//! `/* Clay ... */` comments between `#pragma scop` and `#pragma endscop`.
//!
//! Their positions count the source's statements, whereas Kiln's count stores in what clang has made of them. A
//! comment is taken only where the two agree throughout.

mod outline;
mod tokens;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};
use itertools::{EitherOrBoth, Itertools};
use kiln_command::{Compilation, tell};
use kiln_driver::ScriptFile;
use kiln_mlir::lift::Survey;
use kiln_nest::SourceLocation;
use kiln_protocol::COMMENT_OPENING;
use kiln_scop::{Origin, Region};
use tokens::{Kind, Place, Token};

use super::Raised;
use crate::reported::Reported;

/// Those of one source.
pub struct Comments {
    /// As clang names it.
    path: PathBuf,
    /// ASCII, with the lines and columns of the file. Empty if it has no such comment.
    source: String,
    /// Whether one has drawn a warning.
    pub is_ignoring: bool,
}

impl Comments {
    pub fn of(compilation: &Compilation, path: &Path) -> Result<Comments> {
        let bytes = compilation.contents(path).with_context(|| format!("cannot read {}", path.display()))?;
        // clang's columns count bytes.
        let ascii = |&byte: &u8| if byte.is_ascii() { char::from(byte) } else { '?' };
        let source: String =
            bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&bytes).iter().map(ascii).collect();
        let source = if source.contains(COMMENT_OPENING) {
            kiln_clay::with_line_feeds(&source)
        } else {
            String::new()
        };
        Ok(Comments {
            path: if path == "-" { "<stdin>".into() } else { path.into() },
            source,
            is_ignoring: false,
        })
    }

    pub fn ignore_all(&mut self, why: &str) {
        let source = std::mem::take(&mut self.source);
        tokens::of(&source).iter().filter(|token| is_script(token)).for_each(|it| self.ignore(it, why));
    }

    fn ignore(&mut self, comment: &Token, why: &str) {
        let (line, column) = comment.place;
        tell!("{}:{line}:{column}: warning: this script is not applied: {why}", self.path.display());
        self.is_ignoring = true;
    }

    /// The text of a script file in which each directive has the line and column that it has in the source. A `file`
    /// that has anything for the source comes before all of its comments.
    pub fn scripts(
        &mut self,
        raised: &Raised,
        mut survey: Survey,
        file: Option<&ScriptFile>,
    ) -> Result<Option<String>> {
        let (path, source) = (self.path.clone(), std::mem::take(&mut self.source));
        if source.is_empty() {
            return Ok(None);
        }
        let in_file = match file.map(|file| kiln_clay::parse(&file.text)) {
            // It is left to be reported like any script's errors.
            Some(Err(_)) => return Ok(None),
            parsed => parsed.and_then(Result::ok).unwrap_or_default(),
        };
        let candidates = survey.candidates();
        let all = kiln_driver::headers(&candidates)
            .into_iter()
            .zip(candidates.into_iter().map(|it| it.region))
            .collect_vec();
        let places = all
            .iter()
            .map(|(header, it)| kiln_clay::Place::new(header.clone(), &it.scop).with_reach(it.nest.reach))
            .collect_vec();
        let assigned = kiln_clay::assign(&in_file, &places, Some(&raised.unit.source));
        let has_directives = |it: &&kiln_clay::Script| it.header.is_some() || !it.directives.is_empty();
        let is_for_here =
            !assigned.errors.is_empty() || assigned.scripts.iter().flatten().any(has_directives);
        let replacement = file.filter(|_| is_for_here);

        let (tokens, mut text, mut headers) = (tokens::of(&source), blank(&source), Vec::new());
        for tokens in self.scops(&tokens)? {
            let scop = Scop { path: &path, source: &source, tokens };
            let Some(comment) = tokens.iter().find(|token| is_script(token)) else { continue };
            let regions = all.iter().positions(|it| scop.holds(&it.1));
            // A comment is for the affine loops that it stands by, if there are any.
            let regions = regions.min_set_by_key(|&it| all[it].1.nest.reach);
            if let Some(file) = replacement {
                if regions.iter().all(|&region| assigned.scripts[region].is_none()) {
                    self.ignore(comment, &format!("{} replaces all the comments of this source", file.name));
                }
                continue;
            }
            match scop.region(comment, raised, &regions.iter().map(|&it| &all[it]).collect_vec())? {
                Ok(header) => {
                    scop.copy_directives(&mut text);
                    text.replace_range(tokens[tokens.len() - 1].range.clone(), "}");
                    headers.push((tokens[0].range.start, format!("{header} {{")));
                }
                Err(why) => self.ignore(comment, why),
            }
        }
        headers.iter().rev().for_each(|(offset, header)| text.insert_str(*offset, header));
        Ok((!headers.is_empty()).then(|| text.trim_end().lines().map(str::trim_end).join("\n")))
    }

    /// The tokens from each `#pragma scop` to its `#pragma endscop`.
    fn scops<'a>(&mut self, tokens: &'a [Token<'a>]) -> Result<Vec<&'a [Token<'a>]>> {
        let (mut scops, mut start) = (Vec::new(), None);
        let unclosed = |start: usize, end: usize| {
            tokens[start..end].iter().any(is_script).then_some(tokens[start].place.0)
        };
        let mut open_line = None;
        for (index, token) in tokens.iter().enumerate() {
            match &token.kind {
                Kind::Directive(words) if words == "pragma scop " => {
                    open_line = open_line.or(start.replace(index).and_then(|start| unclosed(start, index)));
                }
                Kind::Directive(words) if words == "pragma endscop " => {
                    scops.extend(start.take().map(|start| &tokens[start..=index]));
                }
                _ if is_script(token) && start.is_none() => {
                    self.ignore(token, "it is not between `#pragma scop` and `#pragma endscop`");
                }
                _ if is_crowded(token) => self.ignore(token, "nothing may follow `/* Clay` on its line"),
                _ => {}
            }
        }
        if let Some(line) = open_line.or(start.and_then(|start| unclosed(start, tokens.len()))) {
            tell!("{}:{line}: error: this `#pragma scop` has no `#pragma endscop`", self.path.display());
            bail!(Reported);
        }
        Ok(scops)
    }
}

/// As in Clay, nothing else may stand on the comment's first line.
fn is_script(token: &Token) -> bool {
    token.kind == Kind::Comment && token.text.lines().next().map(str::trim_end) == Some(COMMENT_OPENING)
}

/// Whether it would be a script but for that.
fn is_crowded(token: &Token) -> bool {
    let inside = token.text.strip_prefix(COMMENT_OPENING).and_then(|rest| rest.strip_suffix("*/"));
    let scripts = inside.filter(|_| !is_script(token)).and_then(|text| kiln_clay::parse(text).ok());
    scripts.iter().flatten().any(|script| !script.directives.is_empty())
}

fn blank(text: &str) -> String {
    text.replace(|letter| !matches!(letter, '\n' | '\r'), " ")
}

struct Scop<'a> {
    path: &'a Path,
    source: &'a str,
    /// From one pragma to the other.
    tokens: &'a [Token<'a>],
}

impl Scop<'_> {
    fn copy_directives(&self, text: &mut String) {
        for comment in self.tokens.iter().filter(|token| is_script(token)) {
            let inside = comment.range.start + COMMENT_OPENING.len()..comment.range.end - "*/".len();
            text.replace_range(inside.clone(), &self.source[inside]);
        }
    }

    fn holds(&self, region: &Region) -> bool {
        region.locations.iter().any(|it| self.place(it).is_some())
    }

    /// The region that its comments are for, or why its loops are not raised. It holds these `regions`.
    fn region<'a>(
        &self,
        comment: &Token,
        raised: &'a Raised,
        regions: &[&'a (kiln_clay::Header, Arc<Region>)],
    ) -> Result<Result<&'a kiln_clay::Header, &'a str>> {
        let at = format!("{}:{}:{}", self.path.display(), comment.place.0, comment.place.1);
        if raised.optimizes {
            self.check_syntax(&at)?;
        }
        let why = match *regions {
            [] => {
                let miss = raised.misses.iter().find(|miss| self.place(&miss.site.location).is_some());
                return Ok(Err(miss.map_or("no nest is compiled here", |miss| &miss.reason)));
            }
            [(header, region)] => match self.compare(region) {
                Ok(()) => return Ok(Ok(header)),
                Err(why) => why,
            },
            _ => "its loops become several regions".to_owned(),
        };
        tell!("{at}: error: this script's positions cannot be matched to the source: {why}");
        tell!("  help: `kiln explain` shows Kiln's regions and statements, which a `--script` file can name");
        bail!(Reported)
    }

    /// A header or a brace of the comment's own would carry its directives to another region.
    fn check_syntax(&self, at: &str) -> Result<()> {
        let mut alone = blank(&self.source[..self.tokens[self.tokens.len() - 1].range.end]);
        self.copy_directives(&mut alone);
        let alone = alone.lines().map(str::trim_end).join("\n");
        let complaints = match kiln_clay::parse(&alone) {
            Ok(scripts) if scripts[0].header.is_none() => String::new(),
            Ok(_) => format!("{at}: error: a script in a comment takes no `scop` header\n"),
            Err(errors) => {
                let file = self.path.display();
                errors
                    .iter()
                    .map(|it| format!("{file}:{}:{}: error: {it}\n", it.span.line, it.span.column))
                    .join("")
            }
        };
        complaints.lines().for_each(|line| tell!("{line}"));
        ensure!(complaints.is_empty(), Reported);
        Ok(())
    }

    /// `None` if it is not between the pragmas. clang's flags can change the folder that it gives for a file.
    fn place(&self, position: &Option<SourceLocation>) -> Option<Place> {
        let position =
            position.as_ref().filter(|it| Path::new(&*it.file).file_name() == self.path.file_name())?;
        let extent = self.tokens[0].place..self.tokens[self.tokens.len() - 1].place;
        Some((position.line, position.column)).filter(|place| extent.contains(place))
    }

    /// Fails with the first difference.
    fn compare(&self, region: &Region) -> Result<(), String> {
        let is_conditional =
            |token: &&Token| matches!(&token.kind, Kind::Directive(it) if it.starts_with("if"));
        if let Some(token) = self.tokens.iter().find(is_conditional) {
            return Err(format!("line {} compiles a part of it conditionally", token.place.0));
        }
        let code = self.tokens.iter().filter(|token| token.kind == Kind::Code).collect_vec();
        let mut modelled = Vec::new();
        for piece in region.scop.original.pieces.iter().sorted_by_key(|piece| &piece.position) {
            let statement = &region.scop[piece.statement];
            let Origin::Source(number) = statement.origin else { unreachable!("only scripts add copies") };
            let outside =
                || format!("its region also holds `{}`, which is no statement of it", statement.text);
            modelled.push((&piece.position, self.place(&region.locations[number]).ok_or_else(outside)?));
        }
        for pair in outline::statements(&code)?.iter().zip_longest(modelled) {
            let line = match pair {
                EitherOrBoth::Both(it, (position, place))
                    if it.position == *position && it.extent.contains(&place) =>
                {
                    continue;
                }
                EitherOrBoth::Both(written, _) | EitherOrBoth::Left(written) => written.extent.start().0,
                EitherOrBoth::Right((_, place)) => place.0,
            };
            return Err(format!("Kiln's statements differ from the source's at line {line}"));
        }
        Ok(())
    }
}
