//! The script file that keeps what has gained, and nothing else.

use std::path::Path;

use itertools::Itertools;
use kiln_clay::{Script, Source};

use crate::report::{Outcome, Report, Row};

impl Report {
    /// `folder` is where the file will be.
    pub fn scripts(&self, folder: &Path) -> String {
        let rows =
            self.nests.iter().filter(|it| it.nest.obstacle.is_none()).sorted_by_key(|it| (&it.file, it.line));
        let blocks = rows.filter_map(|row| Some((row, row.script()?))).flat_map(|(row, script)| {
            row.sources.iter().map(move |path| {
                let (mut script, source) =
                    (script.clone(), Source { path: path.clone(), ..Source::default() });
                script
                    .header
                    .iter_mut()
                    .for_each(|it| it.source = row.nest.is_shared.then(|| source.seen_from(folder)));
                script
            })
        });
        let place = |it: &Script| it.header.clone().map(|it| (it.function, it.index, it.source));
        blocks.unique_by(place).join("\n")
    }
}

impl Row {
    /// A block without directives keeps automatic mode away too.
    fn script(&self) -> Option<Script> {
        let mut script = kiln_clay::parse(self.nest.script.as_ref()?).ok()?.pop()?;
        let has_sizes = !self.largest_sizes.is_empty() && self.largest_sizes.len() == self.nest.sizes.len();
        if self.outcome != Outcome::Faster {
            (script.directives, script.notes) = Default::default();
        } else if let Some(sized) =
            self.nest.model.as_ref().filter(|_| has_sizes).and_then(|it| it.script_for(&self.largest_sizes))
        {
            script.directives = sized.directives;
        }
        script.notes.push(format!("profile: {:.1}% of the run, {}", 100.0 * self.share, self.verdict()));
        Some(script)
    }
}
