//! `/* Clay ... */` comments between `#pragma scop` and `#pragma endscop`.
//!
//! Their positions count the source's statements, whereas Kiln's count stores in what clang has made of them. A
//! comment is taken only where the two agree throughout.

mod outline;
mod tokens;

use std::path::Path;

use anyhow::{Result, bail, ensure};
use itertools::{EitherOrBoth, Itertools};
use kiln_command::COMMENT_OPENING;
use kiln_ir::Location;
use kiln_mlir::lift::Lifted;
use kiln_model::Origin;
use tokens::{Kind, Place, Token};

use super::{Raised, blank};
use crate::files;
use crate::reported::Reported;

/// The text of a script file in which each directive has the line and column that it has in the source.
pub fn scripts(path: &Path, raised: &Raised) -> Result<Option<String>> {
    // clang's columns count bytes.
    let ascii = |byte: u8| if byte.is_ascii() { char::from(byte) } else { '?' };
    let source: String = files::read(path)?.into_iter().map(ascii).collect();
    let (tokens, mut text, mut start) = (tokens::of(&source), blank(&source), None);
    let mut headers = Vec::new();
    for (index, token) in tokens.iter().enumerate() {
        match &token.kind {
            Kind::Directive(words) if words == "pragma scop " => start = Some(index),
            Kind::Directive(words) if words == "pragma endscop " => {
                let Some(start) = start.take() else { continue };
                let scop = Scop { path, source: &source, tokens: &tokens[start..=index] };
                let Some(header) = scop.region(raised)? else { continue };
                scop.copy_directives(&mut text);
                text.replace_range(token.range.clone(), "}");
                headers.push((tokens[start].range.start, format!("{header} {{")));
            }
            _ => {}
        }
    }
    if let Some(start) = start.filter(|&start| tokens[start..].iter().any(is_script)) {
        eprintln!(
            "{}:{}: error: this `#pragma scop` has no `#pragma endscop`",
            path.display(),
            tokens[start].place.0
        );
        bail!(Reported);
    }
    headers.iter().rev().for_each(|(offset, header)| text.insert_str(*offset, header));
    Ok((!headers.is_empty()).then(|| text.trim_end().lines().map(str::trim_end).join("\n")))
}

/// As in Clay, nothing else may stand on the comment's first line.
fn is_script(token: &Token) -> bool {
    token.kind == Kind::Comment && token.text.lines().next().map(str::trim_end) == Some(COMMENT_OPENING)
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

    /// The region that its comments are for, if it has comments and its loops are raised.
    fn region<'a>(&self, raised: &'a Raised) -> Result<Option<&'a kiln_clay::Header>> {
        let Some(comment) = self.tokens.iter().find(|token| is_script(token)) else { return Ok(None) };
        let at = format!("{}:{}:{}", self.path.display(), comment.place.0, comment.place.1);
        self.check_syntax(&at)?;
        let is_here = |region: &Lifted| region.locations.iter().any(|&it| self.place(it).is_some());
        let why = match raised.regions.iter().filter(|it| is_here(&it.1)).collect_vec()[..] {
            [] => {
                let miss = raised.misses.iter().find(|miss| self.place(miss.location).is_some());
                let why = miss.map_or("no nest is compiled here", |miss| &miss.reason);
                eprintln!("{at}: warning: this script is not applied: {why}");
                return Ok(None);
            }
            [(header, region)] => match self.compare(region) {
                Ok(()) => return Ok(Some(header)),
                Err(why) => why,
            },
            _ => "its loops become several regions".to_owned(),
        };
        eprintln!("{at}: error: this script's positions cannot be matched to the source: {why}");
        eprintln!(
            "  help: `kiln explain` shows Kiln's regions and statements, which a `--script` file can name"
        );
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
        eprint!("{complaints}");
        ensure!(complaints.is_empty(), Reported);
        Ok(())
    }

    /// `None` if it is not between the pragmas. clang's flags can change the folder that it gives for a file.
    fn place(&self, location: Location) -> Option<Place> {
        let position =
            location.position().filter(|it| Path::new(&it.file).file_name() == self.path.file_name())?;
        let extent = self.tokens[0].place..self.tokens[self.tokens.len() - 1].place;
        Some((position.line, position.column)).filter(|place| extent.contains(place))
    }

    /// Fails with the first difference.
    fn compare(&self, region: &Lifted) -> Result<(), String> {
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
            modelled.push((&piece.position, self.place(region.locations[number]).ok_or_else(outside)?));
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
