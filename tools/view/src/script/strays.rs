//! Directives that are typed outside every block are meant for the region that is shown.

use itertools::Itertools;
use kiln_clay::parse;
use serde::Serialize;

use super::{Block, Blocks};
use crate::Subject;

#[derive(Serialize)]
pub struct Enclosed {
    script: String,
    /// The line where those directives now end.
    line: usize,
}

/// `None` if there are none, or if they may stay where they are. `saved` is the text of the script file.
pub fn enclose(subject: &Subject, region: usize, text: &str, saved: &str) -> Option<Enclosed> {
    let (rest, strays) = take_strays(text).filter(|it| !it.1.is_empty())?;
    let has_blocks = parse(&rest).ok()?[0].header.is_some();
    let is_bare = |it: &kiln_clay::Script| it.header.is_none();
    let owner =
        Blocks::of(subject, region, saved).scripts.iter().position(|it| it.as_ref().is_some_and(is_bare));
    let may_stay = subject.regions.len() == 1 || subject.regions[region].lesson.is_some() || owner.is_some();
    if may_stay && !has_blocks {
        return None;
    }
    let mut block = Block::of(subject, region, &rest);
    if block.script().is_none() {
        block = Block::of(subject, region, &block.extended(None, &[]));
    }
    let brace = block.all.range(region).filter(|_| block.script().is_some_and(|it| !is_bare(it)))?.end - 1;
    let (inside, below) = block.all.text.split_at(brace);
    let above = format!("{}\n  {}", inside.trim_end(), strays.iter().format("\n  "));
    Some(Enclosed { line: above.lines().count(), script: format!("{above}\n{below}") })
}

/// The text without them, and their lines. `None` if one is unfinished, or if the text has other mistakes.
fn take_strays(text: &str) -> Option<(String, Vec<String>)> {
    let (mut rest, mut strays) = (text.to_owned(), Vec::new());
    loop {
        let start = match parse(&rest) {
            Err(errors) => errors[0].span.start,
            Ok(scripts) => match scripts[0].directives.first().filter(|_| scripts[0].header.is_none()) {
                Some(first) => first.span.start,
                None => return Some((rest, strays)),
            },
        };
        let lines =
            rest[start..].split_inclusive('\n').take_while(|it| !it.trim_start().starts_with("scop "));
        let run = &rest[start..start + lines.map(str::len).sum::<usize>()];
        let last = parse(run).ok()?.pop().filter(|it| it.header.is_none())?.directives.pop()?.span.end;
        let ending =
            run[last..].split_inclusive('\n').next().filter(|it| it.trim_start().starts_with(';'))?;
        let end = last + ending.len();
        strays.extend(run[..end].lines().map(|it| it.trim().to_owned()));
        rest.replace_range(start..start + end, "");
    }
}
