//! The answers that a build stands behind: its script, its speed, and whether it takes the saved file.

use anyhow::{Context, Result, anyhow, bail, ensure};
use itertools::Itertools;
use kiln_clay::Script;
use serde_json::{Value, json};
use tokio::sync::Mutex;

use super::{Answer, Focus, LARGEST_SIZE, Session};
use crate::sample::sizes;
use crate::script::file::Saved;
use crate::{Task, Timing, Worker, gesture};

/// Timings that ran together would slow each other.
static STOPWATCH: Mutex<()> = Mutex::const_new(());

impl Session {
    pub(super) fn compiler(&self) -> Option<Worker> {
        self.worker.clone().filter(|_| !self.subject.is_openscop)
    }

    fn require_source(&self) -> Result<()> {
        ensure!(self.source_error.is_none(), "mend {} first: it has an error", self.subject.name);
        Ok(())
    }

    pub(super) fn automatic(&mut self, focus: &Focus) -> Result<Answer> {
        let (run, region) = (self.run(focus)?, focus.region);
        ensure!(run.block.all.is_understood, "mend or clear the script first: it has an error");
        self.require_source()?;
        let own = &self.subject.regions[region];
        let Some(worker) = self.compiler() else {
            let auto = kiln_clay::parse("auto();").expect("it is a script").remove(0);
            let script = kiln_clay::run(&own.scop, &auto, self.subject.options(region))?.script;
            return Ok(Answer::Now(json!({ "script": run.block.replaced(&script) })));
        };
        let task = Task::Automatic { region, digest: own.digest() };
        Ok(Answer::Later(Box::pin(async move {
            let text: String = worker.run(task).await?;
            let scripts =
                kiln_clay::parse(&text).map_err(|it| anyhow!("internal error in Kiln: {}", it[0]))?;
            Ok(json!({ "script": run.block.replaced(&scripts[0]) }))
        })))
    }

    pub(super) fn time(&mut self, focus: &Focus) -> Result<Answer> {
        let (run, region) = (self.run(focus)?, focus.region);
        let worker = self.compiler().context("these loops have no code to run")?;
        self.require_source()?;
        let directives = match focus.step {
            Some(_) => {
                let scene = run.scene(focus.step)?;
                if let Some(violation) = gesture::violation(scene, &scene.schedule) {
                    bail!("only a legal step can be timed, and this one {violation}");
                }
                run.leading_to(focus.step)
            }
            None => {
                if let Some(error) = run.error() {
                    bail!("only a legal script can be timed: {}", error.message);
                }
                run.block.script().map_or(Vec::new(), |it| it.directives.clone())
            }
        };
        let census = self.census(&run.scene(Some(0))?.scop)?;
        let wanted = focus.sizes.clone().unwrap_or_else(|| sizes::for_timing(&census));
        let (sizes, note) = sizes::capped(&census.scop, &wanted, LARGEST_SIZE)?;
        ensure!(census.runs(&sizes), "nothing runs at these sizes");
        let shown =
            focus.step.and_then(|step| run.versions(&sizes).into_iter().find(|it| step <= it.last_step));
        let elsewhere = shown
            .filter(|it| !it.applies)
            .map(|it| format!("At these sizes, a build does not take the version `{}`.", it.condition));

        let words = directives.iter().map(ToString::to_string).collect_vec();
        let script = Script { directives, ..Script::default() }.to_string();
        let task = Task::Time { region, digest: self.subject.regions[region].digest(), script, sizes };
        Ok(Answer::Later(Box::pin(async move {
            let _alone = STOPWATCH.lock().await;
            let mut timing: Timing = worker.run(task).await?;
            timing.notes.extend(note.into_iter().chain(elsewhere));
            let mut answer = json!(timing);
            answer["directives"] = json!(words);
            Ok(answer)
        })))
    }

    pub(super) fn save(
        &mut self,
        script: String,
        base: Option<String>,
        replace_changes: bool,
    ) -> Result<Value> {
        let file = self.file.as_ref().context("no file was named with --script")?;
        let saved = file.save(&script, base.as_deref(), replace_changes)?;
        let run = self.run(&Focus { script, ..Focus::default() });
        let diagnostics = run.map(|run| self.diagnostics(&run)).unwrap_or_default();
        let first = |is_warning: bool| {
            let (_, found) = diagnostics.iter().find(|it| it.1.is_warning == is_warning)?;
            Some(format!("line {}: {}", found.span.line, found.message))
        };
        Ok(json!({
            "changed_on_disk": saved == Saved::ChangedOnDisk,
            "error": first(false),
            "warning": first(true),
        }))
    }

    /// Only a build knows whether the new loops can be generated.
    pub(super) fn build(&mut self) -> Result<Answer> {
        ensure!(self.file.is_some(), "no file was named with --script");
        let worker = self.compiler().context("these loops have no code to compile")?;
        Ok(Answer::Later(Box::pin(async move {
            Ok(json!({ "error": worker.run::<()>(Task::Build).await.err().map(|why| format!("{why:#}")) }))
        })))
    }
}
