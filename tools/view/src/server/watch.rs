//! Follows the files: reads the subject anew when one of its own changes, and wakes the pages.

use std::collections::BTreeSet;
use std::path::{self, Path, PathBuf};
use std::time::Duration;

use anyhow::Result;
use notify::{Event, RecommendedWatcher, RecursiveMode, Watcher};
use tokio::sync::mpsc::{UnboundedReceiver, unbounded_channel};
use tokio::time::timeout;

use super::Engine;
use crate::{Session, Subject, Task, Worker};

/// An editor takes several steps to save a file.
const CALM: Duration = Duration::from_millis(80);

struct Files {
    watcher: RecommendedWatcher,
    changed: UnboundedReceiver<PathBuf>,
    /// As in [`Session::files`], and absolute.
    wanted: [Vec<PathBuf>; 2],
    /// The files that the last error names. A new header is nowhere else until the source compiles.
    suspects: Vec<PathBuf>,
}

/// Nothing that happens after this call is missed.
pub fn start(
    engine: Engine,
    worker: Worker,
    files: [Vec<PathBuf>; 2],
) -> Result<impl Future<Output = Result<()>>> {
    let (sender, changed) = unbounded_channel();
    let watcher = notify::recommended_watcher(move |event: notify::Result<Event>| {
        let events = event.into_iter().filter(|it| !it.kind.is_access());
        events.flat_map(|it| it.paths).for_each(|path| _ = sender.send(path));
    })?;
    let mut files = Files { watcher, changed, wanted: files.map(spellings), suspects: Vec::new() };
    files.watch()?;
    Ok(async move {
        while let Some(is_input) = files.next_change().await {
            if is_input {
                engine.call(Session::begin_reading).await?;
                engine.changes.send_modify(|count| *count += 1);
                let read = worker.clone().run::<Subject>(Task::Read).await;
                files.suspects =
                    spellings(read.as_ref().err().map_or(Vec::new(), |why| named_in(&why.to_string())));
                engine.call(|session| session.finish_reading(read)).await?;
            }
            files.wanted = engine.call(|session| session.files()).await?.map(spellings);
            let error = files.watch().err().as_ref().map(complaint);
            engine.call(|session| session.watch_error = error).await?;
            engine.changes.send_modify(|count| *count += 1);
        }
        Ok(())
    })
}

pub fn complaint(why: &anyhow::Error) -> String {
    format!("Changes on disk may go unnoticed, since the files cannot be watched: {why:#}")
}

impl Files {
    /// Editors replace a file rather than write to it, so its folder is watched, or the nearest that exists.
    fn watch(&mut self) -> Result<()> {
        let all = self.wanted.iter().flatten().chain(&self.suspects);
        let folders: BTreeSet<_> =
            all.filter_map(|it| it.ancestors().skip(1).find(|it| it.is_dir())).collect();
        Ok(folders.into_iter().try_for_each(|it| self.watcher.watch(it, RecursiveMode::NonRecursive))?)
    }

    /// Says whether the subject is concerned.
    async fn next_change(&mut self) -> Option<bool> {
        let (wanted, suspects) = (&self.wanted, &self.suspects);
        let concerns = |changed: &Path| {
            let among = |files: &[PathBuf]| files.iter().any(|it| it.starts_with(changed));
            // A missing header may turn up in any folder.
            let is_input =
                among(&wanted[0]) || suspects.iter().any(|it| it.file_name() == changed.file_name());
            (is_input || among(&wanted[1])).then_some(is_input)
        };
        let mut next = async || loop {
            if let Some(is_input) = concerns(&self.changed.recv().await?) {
                return Some(is_input);
            }
        };
        let mut is_input = next().await?;
        while let Ok(more) = timeout(CALM, next()).await {
            is_input |= more?;
        }
        Some(is_input)
    }
}

/// Each as it is named, and where its links lead. Events name a folder in one way, so folders are resolved.
fn spellings(files: Vec<PathBuf>) -> Vec<PathBuf> {
    let named = |file: &Path| {
        let file = path::absolute(file).ok()?;
        let (folder, real) = file.ancestors().skip(1).find_map(|it| Some((it, it.canonicalize().ok()?)))?;
        Some(real.join(file.strip_prefix(folder).ok()?))
    };
    files.iter().flat_map(|it| [named(it), it.canonicalize().ok()]).flatten().collect()
}

/// The file at the start of each `file:line:` of a compiler's message, and each that it has not found.
fn named_in(error: &str) -> Vec<PathBuf> {
    let places = error.lines().filter_map(|line| {
        let (file, rest) = line.trim_start_matches("In file included from ").split_once(':')?;
        rest.starts_with(|it: char| it.is_ascii_digit()).then_some(file)
    });
    let missing = error.lines().filter(|it| it.contains("not found")).filter_map(|it| it.rsplit('\'').nth(1));
    places.chain(missing).map(PathBuf::from).collect()
}
