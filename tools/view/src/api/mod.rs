//! The requests of the page. Each brings all that its answer depends on; what is kept here only saves time.

mod builds;
mod opening;
mod scenes;

use std::pin::Pin;
use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};
use kiln_scop::{Schedule, Scop};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::mural::Mural;
use crate::sample::Sample;
use crate::sample::census::Census;
use crate::sample::links::Link;
use crate::script::{Neighbours, Run, Scene};
use crate::{Profile, ScriptFile, Subject, Worker};

const LARGEST_SIZE: i64 = 1_000_000_000;

pub struct Session {
    subject: Subject,
    pub file: Option<ScriptFile>,
    pub profile: Option<Profile>,
    /// `None` in the tutorial.
    pub worker: Option<Worker>,
    /// Counts the changes of `subject`.
    revision: u64,
    is_reading: bool,
    /// Why `subject` is older than its files.
    source_error: Option<String>,
    /// Why changes may go unnoticed.
    pub(crate) watch_error: Option<String>,
    known: Known,
}

#[derive(Default)]
struct Known {
    regions: Latest<(), Vec<Value>>,
    start: Latest<usize, Scene>,
    run: Latest<(usize, String), Run>,
    neighbours: Neighbours,
    census: Latest<Arc<Scop>, Census>,
    sample: Latest<SampleKey, (Sample, Vec<Link>)>,
    mural: Latest<MuralKey, Mural>,
}

type SampleKey = (Arc<Scop>, Vec<i64>, Option<i64>);
type MuralKey = (Arc<Scop>, Schedule, Vec<i64>, usize);

pub(crate) enum Answer {
    Now(Value),
    /// Dropping it stops the work.
    Later(Pin<Box<dyn Future<Output = Result<Value>> + Send>>),
}

/// The request is about loops that the source no longer has.
#[derive(Debug, thiserror::Error)]
#[error("the source has changed")]
pub(crate) struct Outdated;

/// What the page is looking at.
#[derive(Default, Deserialize)]
struct Focus {
    region: usize,
    script: String,
    /// How many directives have run; all by default.
    step: Option<usize>,
    sizes: Option<Vec<i64>>,
    /// How many values of each loop are drawn.
    span: Option<i64>,
    /// Those at which the statements' shares of the work are counted.
    work_sizes: Option<Vec<i64>>,
}

/// The answer to the last question of its kind.
struct Latest<K, V>(Option<(K, Arc<V>)>);

impl<K, V> Default for Latest<K, V> {
    fn default() -> Self {
        Latest(None)
    }
}

impl<K: PartialEq, V> Latest<K, V> {
    fn get(&mut self, key: K, find: impl FnOnce() -> Result<V>) -> Result<Arc<V>> {
        let known = self.0.take().filter(|(known, _)| *known == key).map(|it| it.1);
        let value = known.map_or_else(|| find().map(Arc::new), Ok)?;
        Ok(self.0.insert((key, value)).1.clone())
    }
}

fn field<'a, T: Deserialize<'a>>(request: &'a Value, name: &str) -> Result<T> {
    T::deserialize(&request[name]).with_context(|| format!("the request's `{name}` is wrong"))
}

impl Session {
    pub fn new(subject: Subject) -> Session {
        Session {
            subject,
            file: None,
            profile: None,
            worker: None,
            revision: 0,
            is_reading: false,
            source_error: None,
            watch_error: None,
            known: Known::default(),
        }
    }

    pub(crate) fn answer(&mut self, name: &str, request: &Value) -> Result<Answer> {
        ensure!(field::<Option<u64>>(request, "revision")?.is_none_or(|it| it == self.revision), Outdated);
        let focus = || Focus::deserialize(request).context("the request is wrong");
        Ok(Answer::Now(match name {
            "open" => self.open(),
            "picture" => self.picture(&focus()?),
            "gesture" => self.gesture(&focus()?, &field(request, "gesture")?),
            "neighbours" => self.neighbours(&focus()?, field(request, "instance")?),
            "accesses" => self.accesses(&focus()?, field(request, "statement")?),
            "mural" => {
                let mural = self.mural(&focus()?, field(request, "cache_bytes")?)?;
                Ok(json!(mural.draw(&field(request, "window")?)?))
            }
            "reference" => {
                let mural = self.mural(&focus()?, field(request, "cache_bytes")?)?;
                Ok(json!(mural.reference_in(&field(request, "spot")?)?))
            }
            "enclose" => self.enclose(&focus()?),
            "restore" => self.restore(&focus()?, field(request, "earlier")?),
            "save" => self.save(
                field(request, "script")?,
                field(request, "base")?,
                field(request, "replace_changes")?,
            ),
            "automatic" => return self.automatic(&focus()?),
            "time" => return self.time(&focus()?),
            "build" => return self.build(),
            _ => bail!("there is no request `{name}`"),
        }?))
    }

    fn run(&mut self, focus: &Focus) -> Result<Arc<Run>> {
        let (subject, region) = (&self.subject, focus.region);
        ensure!(region < subject.regions.len(), "there is no region {region}");
        let start = self.known.start.get(region, || Run::start(subject, region))?;
        self.known.run.get((region, focus.script.clone()), || Run::of(subject, region, &start, &focus.script))
    }

    fn census(&mut self, scop: &Arc<Scop>) -> Result<Arc<Census>> {
        self.known.census.get(scop.clone(), || Ok(Census::of(scop)))
    }

    /// A file that is in use as the script of one region is not moved to another.
    fn enclose(&mut self, focus: &Focus) -> Result<Value> {
        ensure!(focus.region < self.subject.regions.len(), "there is no region {}", focus.region);
        let saved = self.file.as_ref().and_then(|file| file.text().ok().flatten()).unwrap_or_default();
        Ok(json!(crate::script::enclose(&self.subject, focus.region, &focus.script, &saved)))
    }

    fn restore(&mut self, focus: &Focus, earlier: &str) -> Result<Value> {
        Ok(json!({ "script": self.run(focus)?.block.restored(&self.subject, earlier)? }))
    }
}
