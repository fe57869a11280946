//! What the files hold now.

use std::path::PathBuf;

use anyhow::Result;
use itertools::Itertools;
use serde_json::{Value, json};

use super::scenes::loops;
use super::{Known, Session};
use crate::sample::census::Census;
use crate::sample::sizes;
use crate::script::Blocks;
use crate::{Profile, ShownRegion, Subject, mural, profile};

impl Session {
    /// Those that make the subject, and the others that the page shows.
    pub(crate) fn files(&self) -> [Vec<PathBuf>; 2] {
        let others = self.file.iter().map(|it| &it.path).chain(self.profile.iter().map(|it| &it.path));
        [self.subject.inputs.clone(), others.cloned().collect()]
    }

    pub(crate) fn begin_reading(&mut self) {
        self.is_reading = true;
    }

    /// After an error, the last good subject stays.
    pub(crate) fn finish_reading(&mut self, read: Result<Subject>) {
        (self.is_reading, self.source_error) = (false, None);
        match read {
            Ok(subject) if json!(subject) == json!(self.subject) => {}
            Ok(subject) => {
                (self.subject, self.known) = (subject, Known::default());
                self.revision += 1;
            }
            Err(why) => self.source_error = Some(format!("{why:#}")),
        }
    }

    pub(super) fn open(&mut self) -> Result<Value> {
        let (subject, mut file_errors) = (&self.subject, Vec::from_iter(self.watch_error.clone()));
        let mut note = |why: anyhow::Error| file_errors.push(format!("{why:#}"));
        let on_disk = self.file.as_ref().and_then(|file| file.text().map_err(&mut note).ok()).flatten();
        let report = self.profile.as_ref().map(Profile::read).and_then(|it| it.map_err(&mut note).ok());
        let script = on_disk.as_ref().unwrap_or(&subject.script);

        let described = self.known.regions.get((), || Ok(subject.regions.iter().map(describe).collect()))?;
        let blocks = Blocks::of(subject, 0, script);
        let measured = |(number, (region, described)): (usize, (&ShownRegion, &Value))| {
            let mut described = described.clone();
            let nest = report.as_ref().and_then(|it| it.nest_of(subject, region));
            let noted = || profile::noted_share(blocks.scripts[number].as_ref()?);
            described["share"] = json!(nest.map(|it| it.share).or_else(noted));
            if let Some(sizes) = nest.and_then(|it| it.sizes(region)) {
                described["sizes"]["time"] = json!(sizes);
            }
            described
        };
        Ok(json!({
            "name": subject.name,
            "source": subject.source,
            "regions": subject.regions.iter().zip(&*described).enumerate().map(measured).collect_vec(),
            "omissions": subject.omissions,
            "script": script,
            "base": on_disk,
            "file": self.file.as_ref().map(|file| file.name()),
            "can_time": self.compiler().is_some(),
            "revision": self.revision,
            "is_reading": self.is_reading,
            "source_error": self.source_error,
            "file_errors": file_errors,
        }))
    }
}

fn describe(region: &ShownRegion) -> Value {
    let (scop, census) = (&region.scop, Census::of(&region.scop));
    json!({
        "title": region.title(),
        "digest": region.digest(),
        "parameters": scop.parameters,
        "included": region.included,
        "line": region.line,
        "lines": region.lines,
        "has_threads": region.has_threads,
        "loops": loops(scop, &scop.original),
        "lesson": region.lesson,
        "sizes": {
            "picture": sizes::for_picture(&census),
            "mural": mural::usual_sizes(&census),
            "time": sizes::for_timing(&census),
        },
    })
}
