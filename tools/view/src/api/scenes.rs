//! The answers that come from the model alone.

use std::sync::Arc;

use anyhow::{Result, ensure};
use itertools::Itertools;
use kiln_clay::Diagnostic;
use kiln_scop::{Origin, Schedule, Scop, StatementId, with_budget};
use serde_json::{Value, json};

use super::{Focus, LARGEST_SIZE, Session};
use crate::gesture::{self, Gesture};
use crate::mural::{self, Mural};
use crate::picture::{Picture, threads};
use crate::sample::links::{self, Link};
use crate::sample::{Order, Sample, sizes};
use crate::script::{Run, Scene};
use crate::{OPERATIONS, memory};

const PICTURE_INSTANCES: usize = 2500;

impl Session {
    fn sample(&mut self, scene: &Scene, focus: &Focus) -> Result<Arc<(Sample, Vec<Link>)>> {
        let census = self.census(&scene.scop)?;
        let wanted = focus.sizes.clone().unwrap_or_else(|| sizes::for_picture(&census));
        self.known.sample.get((scene.scop.clone(), wanted.clone(), focus.span), || {
            let (sizes, note) = sizes::capped(&scene.scop, &wanted, LARGEST_SIZE)?;
            let span = focus.span.map_or_else(|| sizes::span(&census, &sizes), |span| span.max(1));
            let mut sample =
                with_budget(OPERATIONS, || Sample::of(&scene.scop, &sizes, Some(span), PICTURE_INSTANCES))?;
            sample.notes.extend(note);
            let links = links::find(&sample, &scene.dependences);
            Ok((sample, links))
        })
    }

    /// Those of the whole text in its order, each with the region whose block it is in.
    pub(super) fn diagnostics(&mut self, run: &Run) -> Vec<(Option<usize>, Diagnostic)> {
        let general = run.block.all.diagnostics.iter().map(|it| (None, it.clone()));
        let own = run.diagnostics.iter().map(|it| (Some(run.block.region), it.clone()));
        let others = self.known.neighbours.check(&self.subject, &run.block);
        general.chain(own).chain(others).sorted_by_key(|it| it.1.span.line).collect()
    }

    pub(super) fn picture(&mut self, focus: &Focus) -> Result<Value> {
        let run = self.run(focus)?;
        let diagnostic = |(region, it): (Option<usize>, Diagnostic)| {
            json!({
                "line": it.span.line,
                "is_warning": it.is_warning,
                "message": it.message,
                "notes": it.notes,
                "region": region,
            })
        };
        let mut answer = json!({
            "diagnostics": self.diagnostics(&run).into_iter().map(diagnostic).collect_vec(),
            "block": run.block.lines(),
            "renewed": run.block.renewed(),
        });
        if let Ok(scene) = run.scene(focus.step) {
            answer["scene"] = self.scene(&run, scene, focus)?;
        }
        Ok(answer)
    }

    fn scene(&mut self, run: &Run, scene: &Scene, focus: &Focus) -> Result<Value> {
        let (sample, links) = &*self.sample(scene, focus)?;
        let census = self.census(&scene.scop)?;
        let large = focus.work_sizes.clone().unwrap_or_else(|| sizes::for_timing(&census));
        let (large, _) = sizes::capped(&scene.scop, &large, LARGEST_SIZE)?;
        let region = &self.subject.regions[run.block.region];
        let statements = scene.scop.statements.iter().zip(census.shares(&large)).map(|(it, share)| {
            let number = if let Origin::Source(number) = it.origin { Some(number) } else { None };
            json!({
                "name": it.name,
                "text": it.text,
                "iterators": it.iterators,
                "line": number.and_then(|it| region.lines.get(it)),
                "extent": number.and_then(|it| region.extents.get(it)),
                "share": share,
            })
        });
        let steps = run.scenes.iter().filter_map(|scene| scene.directive.as_ref());
        let steps =
            steps.map(|it| json!({ "line": it.span.line, "text": it.to_string(), "reason": it.reason }));
        let violation = gesture::violation(scene, &scene.schedule);
        Ok(json!({
            "picture": Picture::of(scene, sample, links, violation.is_none()),
            "remaining": region.lesson.as_ref().and_then(|it| it.remaining(&scene.schedule, violation.is_none())),
            "violation": violation,
            "marked": threads::marked(&scene.schedule),
            "statements": statements.collect_vec(),
            "arrays": scene.scop.arrays.iter().map(|array| &array.name).collect_vec(),
            "sizes": sample.sizes,
            "span": sample.instances.window,
            "notes": sample.notes,
            "loops": loops(&scene.scop, &scene.schedule),
            "steps": steps.collect_vec(),
            "versions": run.versions(&large),
        }))
    }

    pub(super) fn gesture(&mut self, focus: &Focus, gesture: &Gesture) -> Result<Value> {
        let run = self.run(focus)?;
        let scene = run.scene(focus.step)?;
        let (sample, links) = &*self.sample(scene, focus)?;
        let refusal = |why: anyhow::Error| json!({ "directives": [], "refusal": why.to_string() });
        if let Some(at) = gesture.parallel_loop(scene) {
            let undone = gesture::take_threads(&run, focus.step, at);
            return Ok(undone.map_or_else(refusal, |it| json!(it)));
        }
        Ok(gesture.preview(scene, sample, links).map_or_else(refusal, |preview| {
            json!({
                "directives": preview.directives.iter().map(ToString::to_string).collect_vec(),
                "script": run.block.extended(scene.directive.as_ref(), &preview.directives),
                "preview": preview,
            })
        }))
    }

    pub(super) fn neighbours(&mut self, focus: &Focus, instance: usize) -> Result<Value> {
        let run = self.run(focus)?;
        let (sample, _) = &*self.sample(run.scene(focus.step)?, focus)?;
        ensure!(instance < sample.instances.len(), "there is no instance {instance}");
        Ok(json!(memory::neighbours(sample, instance)))
    }

    pub(super) fn accesses(&mut self, focus: &Focus, statement: usize) -> Result<Value> {
        let run = self.run(focus)?;
        let scene = run.scene(focus.step)?;
        let (sample, _) = &*self.sample(scene, focus)?;
        ensure!(statement < scene.scop.statements.len(), "there is no statement {statement}");
        Ok(json!(memory::lines(sample, &Order::of(sample, &scene.schedule), StatementId(statement))))
    }

    pub(super) fn mural(&mut self, focus: &Focus, cache_bytes: usize) -> Result<Arc<Mural>> {
        let run = self.run(focus)?;
        let Scene { scop, schedule, .. } = run.scene(focus.step)?;
        let census = self.census(scop)?;
        let sizes = focus.sizes.clone().unwrap_or_else(|| mural::usual_sizes(&census));
        let make = || with_budget(OPERATIONS, || Mural::of(&census, schedule, &sizes, cache_bytes));
        self.known.mural.get((scop.clone(), schedule.clone(), sizes.clone(), cache_bytes), make)
    }
}

pub(super) fn loops(scop: &Scop, schedule: &Schedule) -> String {
    with_budget(OPERATIONS, || kiln_codegen::show(scop, schedule))
        .unwrap_or_else(|why| format!("(not shown: {why})\n"))
}
