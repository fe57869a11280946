//! The requests of the page. Each brings all that its answer depends on; what is kept here only saves time.

use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};
use itertools::Itertools;
use kiln_clay::{Diagnostic, Script};
use kiln_scop::{Schedule, Scop, StatementId, with_budget};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::gesture::{self, Gesture};
use crate::mural::{self, Mural, Window};
use crate::picture::Picture;
use crate::sample::links::{self, Link};
use crate::sample::{Order, Sample, sizes};
use crate::script::file::Saved;
use crate::script::{Run, Scene};
use crate::{OPERATIONS, ShownRegion, Subject, memory};

const PICTURE_INSTANCES: usize = 2500;
const LARGEST_SIZE: i64 = 1_000_000_000;
const TIMED_ACCESSES: f64 = 2e9;
const TIMED_CELLS: f64 = 4e6;

pub struct Session<'a> {
    subject: Subject<'a>,
    start: Latest<usize, Scene>,
    run: Latest<(usize, String), Run>,
    sample: Latest<SampleKey, (Sample, Vec<Link>)>,
    mural: Latest<MuralKey, Mural>,
}

type SampleKey = (Arc<Scop>, Vec<i64>, Option<i64>);
type MuralKey = (Arc<Scop>, Schedule, Vec<i64>, usize);

/// What the page is looking at.
#[derive(Deserialize)]
struct Focus {
    region: usize,
    script: String,
    /// How many directives have run; all by default.
    step: Option<usize>,
    sizes: Option<Vec<i64>>,
    /// How many values of each loop are drawn.
    span: Option<i64>,
}

/// The answer to the last question of its kind.
struct Latest<K, V>(Option<(K, Arc<V>)>);

impl<K: PartialEq, V> Latest<K, V> {
    fn get(&mut self, key: K, find: impl FnOnce() -> Result<V>) -> Result<Arc<V>> {
        let known = self.0.take().filter(|(known, _)| *known == key).map(|it| it.1);
        let value = known.map_or_else(|| find().map(Arc::new), Ok)?;
        Ok(self.0.insert((key, value)).1.clone())
    }
}

impl<'a> Session<'a> {
    pub fn new(subject: Subject<'a>) -> Session<'a> {
        Session { subject, start: Latest(None), run: Latest(None), sample: Latest(None), mural: Latest(None) }
    }

    pub fn answer(&mut self, name: &str, request: &Value) -> Result<Value> {
        fn field<'a, T: Deserialize<'a>>(request: &'a Value, name: &str) -> Result<T> {
            T::deserialize(&request[name]).with_context(|| format!("the request's `{name}` is wrong"))
        }
        let focus = || Focus::deserialize(request).context("the request is wrong");
        match name {
            "open" => self.open(),
            "picture" => self.picture(&focus()?),
            "gesture" => self.gesture(&focus()?, &field(request, "gesture")?),
            "neighbours" => self.neighbours(&focus()?, field(request, "instance")?),
            "accesses" => self.accesses(&focus()?, field(request, "statement")?),
            "mural" => self.mural(&focus()?, field(request, "cache_bytes")?, &field(request, "window")?),
            "automatic" => self.automatic(&focus()?),
            "time" => self.time(&focus()?),
            "save" => self.save(
                field(request, "script")?,
                field(request, "base")?,
                field(request, "replace_changes")?,
            ),
            _ => bail!("there is no request `{name}`"),
        }
    }

    fn open(&self) -> Result<Value> {
        let subject = &self.subject;
        let on_disk = subject.file.as_ref().map(|file| file.text()).transpose()?.flatten();
        let region = |ShownRegion { header, scop, lines, lesson, .. }: &ShownRegion| {
            json!({
                "title": format!("{} {}", header.function, header.index),
                "parameters": scop.parameters,
                "lines": lines,
                "loops": loops(scop, &scop.original),
                "lesson": lesson,
                "sizes": {
                    "picture": sizes::for_picture(scop),
                    "mural": mural::usual_sizes(scop),
                    "time": sizes::for_work(scop, TIMED_ACCESSES, TIMED_CELLS),
                },
            })
        };
        Ok(json!({
            "name": subject.name,
            "source": subject.source,
            "regions": subject.regions.iter().map(region).collect_vec(),
            "omissions": subject.omissions,
            "script": on_disk.as_ref().unwrap_or(&subject.script),
            "base": on_disk,
            "file": subject.file.as_ref().map(|file| file.name()),
            "can_time": subject.compiler.is_some(),
        }))
    }

    fn run(&mut self, focus: &Focus) -> Result<Arc<Run>> {
        let (subject, region) = (&self.subject, focus.region);
        ensure!(region < subject.regions.len(), "there is no region {region}");
        let start = self.start.get(region, || Run::start(subject, region))?;
        self.run.get((region, focus.script.clone()), || Run::of(subject, region, &start, &focus.script))
    }

    fn sample(&mut self, scene: &Scene, focus: &Focus) -> Result<Arc<(Sample, Vec<Link>)>> {
        let wanted = focus.sizes.clone().unwrap_or_else(|| sizes::for_picture(&scene.scop));
        self.sample.get((scene.scop.clone(), wanted.clone(), focus.span), || {
            let (sizes, note) = sizes::capped(&scene.scop, &wanted, LARGEST_SIZE)?;
            let span = focus.span.map_or_else(|| sizes::span(&scene.scop, &sizes), |span| span.max(1));
            let mut sample =
                with_budget(OPERATIONS, || Sample::of(&scene.scop, &sizes, Some(span), PICTURE_INSTANCES))?;
            sample.notes.extend(note);
            let links = links::find(&sample, &scene.dependences);
            Ok((sample, links))
        })
    }

    fn picture(&mut self, focus: &Focus) -> Result<Value> {
        let run = self.run(focus)?;
        let diagnostic = |it: &Diagnostic| json!({ "line": it.span.line, "is_warning": it.is_warning, "message": it.message, "notes": it.notes });
        let diagnostics = run.diagnostics.iter().map(diagnostic).collect_vec();
        let Ok(scene) = run.scene(focus.step) else { return Ok(json!({ "diagnostics": diagnostics })) };
        let (sample, links) = &*self.sample(scene, focus)?;
        let violation = gesture::violation(scene, &scene.schedule);
        let steps = run.scenes.iter().filter_map(|scene| scene.directive.as_ref());
        let steps =
            steps.map(|it| json!({ "line": it.span.line, "text": it.to_string(), "reason": it.reason }));
        let statements = scene.scop.statements.iter();
        let lesson = self.subject.regions[run.region].lesson.as_ref();
        Ok(json!({
            "diagnostics": diagnostics,
            "scene": {
                "picture": Picture::of(scene, sample, links, violation.is_none()),
                "remaining": lesson.and_then(|it| it.remaining(&scene.schedule, violation.is_none())),
                "violation": violation,
                "statements": statements
                    .map(|it| json!({ "name": it.name, "text": it.text, "iterators": it.iterators }))
                    .collect_vec(),
                "arrays": scene.scop.arrays.iter().map(|array| &array.name).collect_vec(),
                "sizes": sample.sizes,
                "span": sample.instances.window,
                "notes": sample.notes,
                "loops": loops(&scene.scop, &scene.schedule),
                "steps": steps.collect_vec(),

            },
        }))
    }

    fn gesture(&mut self, focus: &Focus, gesture: &Gesture) -> Result<Value> {
        let run = self.run(focus)?;
        let scene = run.scene(focus.step)?;
        Ok(match gesture.preview(scene, &self.sample(scene, focus)?.0) {
            Ok(preview) => json!({
                "directives": preview.directives.iter().map(ToString::to_string).collect_vec(),
                "script": run.extended(scene, &preview.directives),
                "preview": preview,
            }),
            Err(why) => json!({ "directives": [], "refusal": why.to_string() }),
        })
    }

    fn neighbours(&mut self, focus: &Focus, instance: usize) -> Result<Value> {
        let run = self.run(focus)?;
        let (sample, _) = &*self.sample(run.scene(focus.step)?, focus)?;
        ensure!(instance < sample.instances.len(), "there is no instance {instance}");
        Ok(json!(memory::neighbours(sample, instance)))
    }

    fn accesses(&mut self, focus: &Focus, statement: usize) -> Result<Value> {
        let run = self.run(focus)?;
        let scene = run.scene(focus.step)?;
        let (sample, _) = &*self.sample(scene, focus)?;
        ensure!(statement < scene.scop.statements.len(), "there is no statement {statement}");
        Ok(json!(memory::lines(sample, &Order::of(sample, &scene.schedule), StatementId(statement))))
    }

    fn mural(&mut self, focus: &Focus, cache_bytes: usize, window: &Window) -> Result<Value> {
        let run = self.run(focus)?;
        let Scene { scop, schedule, .. } = run.scene(focus.step)?;
        let sizes = focus.sizes.clone().unwrap_or_else(|| mural::usual_sizes(scop));
        let make = || with_budget(OPERATIONS, || Mural::of(scop, schedule, &sizes, cache_bytes));
        let mural = self.mural.get((scop.clone(), schedule.clone(), sizes.clone(), cache_bytes), make)?;
        Ok(json!(mural.draw(window)?))
    }

    fn automatic(&mut self, focus: &Focus) -> Result<Value> {
        let run = self.run(focus)?;
        let is_understood = run.script.is_some() || run.error().is_none();
        ensure!(is_understood, "mend or clear the script first: it has an error");
        let script = match &mut self.subject.compiler {
            Some(compiler) => compiler.automatic(run.region)?,
            None => {
                let auto = kiln_clay::parse("auto();").expect("it is a script").remove(0);
                kiln_clay::run(
                    &self.subject.regions[run.region].scop,
                    &auto,
                    self.subject.options(run.region),
                )?
                .script
            }
        };
        Ok(json!({ "script": run.replaced(&script) }))
    }

    fn time(&mut self, focus: &Focus) -> Result<Value> {
        let run = self.run(focus)?;
        if let Some(error) = run.error() {
            bail!("only a legal script can be timed: {}", error.message);
        }
        let scop = &self.subject.regions[run.region].scop;
        let wanted =
            focus.sizes.clone().unwrap_or_else(|| sizes::for_work(scop, TIMED_ACCESSES, TIMED_CELLS));
        let (sizes, note) = sizes::capped(scop, &wanted, LARGEST_SIZE)?;
        let compiler = self.subject.compiler.as_mut().context("these loops have no code to run")?;
        let mut timing =
            compiler.time(run.region, run.script.as_ref().unwrap_or(&Script::default()), &sizes)?;
        timing.notes.extend(note);
        Ok(json!(timing))
    }

    fn save(&mut self, script: String, base: Option<String>, replace_changes: bool) -> Result<Value> {
        let file = self.subject.file.as_ref().context("no file was named with --script")?;
        let saved = file.save(&script, base.as_deref(), replace_changes)?;
        let mut error = None;
        for region in 0..self.subject.regions.len() {
            let run =
                self.run(&Focus { region, script: script.clone(), step: None, sizes: None, span: None });
            let own = run
                .ok()
                .and_then(|run| run.error().map(|it| format!("line {}: {}", it.span.line, it.message)));
            error = error.or(own);
        }
        Ok(json!({ "changed_on_disk": saved == Saved::ChangedOnDisk, "error": error }))
    }
}

fn loops(scop: &Scop, schedule: &Schedule) -> String {
    with_budget(OPERATIONS, || kiln_codegen::show(scop, schedule))
        .unwrap_or_else(|why| format!("(not shown: {why})\n"))
}
