//! What is wrong in the blocks of the regions that are not shown. Each is run again only when its own text changes.

use kiln_clay::{Diagnostic, Script};
use rustc_hash::FxHashMap;

use super::Block;
use crate::Subject;

/// By region: its block, and what was found in it, with lines counted from the block's first.
#[derive(Default)]
pub struct Neighbours(FxHashMap<usize, (String, Vec<Diagnostic>)>);

impl Neighbours {
    pub fn check(&mut self, subject: &Subject, shown: &Block) -> Vec<(Option<usize>, Diagnostic)> {
        let (all, mut found) = (&shown.all, Vec::new());
        for (region, script) in all.scripts.iter().enumerate().filter(|it| it.0 != shown.region) {
            let Some((script, range)) = script.as_ref().zip(all.range(region)) else { continue };
            let (first, text) = (all.line(range.start), &all.text[range]);
            if self.0.get(&region).is_none_or(|known| known.0 != text) {
                let mut own = diagnostics(subject, region, script);
                own.iter_mut().for_each(|it| it.span.line = it.span.line.saturating_sub(first));
                self.0.insert(region, (text.to_owned(), own));
            }
            for mut diagnostic in self.0[&region].1.clone() {
                diagnostic.span.line += first;
                found.push((Some(region), diagnostic));
            }
        }
        found
    }
}

fn diagnostics(subject: &Subject, region: usize, script: &Script) -> Vec<Diagnostic> {
    let options = kiln_clay::Options { skip_check: script.directives.is_empty(), ..subject.options(region) };
    kiln_clay::run(&subject.regions[region].scop, script, options)
        .map_or_else(|it| vec![it], |it| it.warnings)
}
