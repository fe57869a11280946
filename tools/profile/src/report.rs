//! Two runs side by side. Its JSON is that of `kiln profile --json`.

use std::path::{Path, PathBuf};

use itertools::Itertools;
use kiln_protocol::profile::Nest;
use kiln_scop::Assumption;
use serde::Serialize;

use crate::Run;
use crate::advice::advice;
use crate::sampler::Measured;

/// Times within this factor of each other are not told apart.
const MARGIN: f64 = 1.1;
/// Nor are those that differ by less than this share of the run, or by a few samples.
const LEAST_SHARE: f64 = 0.005;
const LEAST_SECONDS: f64 = 0.003;

#[derive(Serialize)]
pub struct Report {
    pub(crate) seconds_before: f64,
    /// `None` if the first run has failed.
    pub(crate) seconds_after: Option<f64>,
    /// The hottest first.
    pub(crate) nests: Vec<Row>,
}

#[derive(Serialize)]
pub struct Row {
    pub file: String,
    pub line: usize,
    pub function: String,
    /// Of the first run, from 0 to 1.
    pub share: f64,
    pub calls: u64,
    /// Those that it has spent the most time at.
    pub sizes: Vec<Size>,
    pub seconds_before: f64,
    pub seconds_after: Option<f64>,
    pub outcome: Outcome,
    pub fallbacks: Vec<Fallback>,
    pub obstacle: Option<String>,
    pub advice: Option<&'static str>,
    #[serde(skip)]
    pub nest: Nest,
    /// The translation units that have it.
    #[serde(skip)]
    pub sources: Vec<String>,
    #[serde(skip)]
    pub largest_sizes: Vec<i64>,
    /// Whether its time is in that of a larger region too, and whether the new loops of that have left it nothing to do.
    #[serde(skip)]
    is_replaced: bool,
    #[serde(skip)]
    is_idle: bool,
}

#[derive(Serialize)]
pub struct Size {
    pub name: String,
    pub value: i64,
}

#[derive(Serialize)]
pub struct Fallback {
    pub reason: String,
    pub calls: u64,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    Faster,
    Slower,
    Same,
    /// In every call.
    FellBack,
    LeftAlone,
    /// It has not run with the new loops.
    Unmeasured,
}

impl Report {
    pub fn of(before: &Run, after: Option<&Run>) -> Report {
        // A function from a header is in several units.
        let key = |Measured { nest, .. }: &Measured| {
            (nest.file.clone(), nest.line, nest.column, nest.function.clone(), nest.script.clone())
        };
        let [old, new] = [Some(before), after]
            .map(|run| run.into_iter().flat_map(|it| &it.nests).into_group_map_by(|it| key(it)));
        let keys = old.keys().chain(new.keys()).unique().sorted();
        let rows = keys.map(|key| {
            let [old, new] = [&old, &new].map(|it| it.get(key).map_or(&[][..], Vec::as_slice));
            Row::of(old, after.map(|_| new), before.seconds)
        });
        let heat = |row: &Row| row.seconds_before.max(row.seconds_after.unwrap_or(0.0));
        Report {
            seconds_before: before.seconds,
            seconds_after: after.map(|it| it.seconds),
            nests: rows
                .sorted_by(|left, right| {
                    heat(right).total_cmp(&heat(left)).then(right.calls.cmp(&left.calls))
                })
                .collect(),
        }
    }

    pub fn sources(&self) -> Vec<PathBuf> {
        self.nests
            .iter()
            .flat_map(|it| it.sources.iter().chain([&it.file]))
            .unique()
            .map(PathBuf::from)
            .collect()
    }

    /// Those that the program has reached, unless a larger region has done all their work.
    pub(crate) fn reached(&self) -> impl Iterator<Item = &Row> {
        self.nests.iter().filter(|it| it.calls > 0 && !(it.is_replaced && it.is_idle))
    }

    pub(crate) fn summary(&self) -> String {
        let outside = (self.seconds_before
            - self.nests.iter().filter(|it| !it.is_replaced).map(|it| it.seconds_before).sum::<f64>())
        .max(0.0);
        let after = self
            .seconds_after
            .map(|it| format!(", and {it:.3} s with the new ones: {:.2}x", self.seconds_before / it));
        format!(
            "The run took {:.3} s with the original loops{}. Of the first, {:.0}% was outside any nest.",
            self.seconds_before,
            after.unwrap_or_default(),
            100.0 * outside / self.seconds_before
        )
    }
}

impl Row {
    fn of(old: &[&Measured], new: Option<&[&Measured]>, whole: f64) -> Row {
        let (all, later) = (|| old.iter().chain(new.unwrap_or_default()), new.unwrap_or_default());
        let nest = all().next().expect("some run has it").nest.clone();
        let seconds =
            |run: &[&Measured]| run.iter().fold(0.0, |sum, it| sum + it.own_seconds() + it.replaced_seconds);
        let calls = |run: &[&Measured]| run.iter().map(|it| it.calls).sum::<u64>();
        let (before, after) = (seconds(old), new.map(seconds));

        let failures = later
            .iter()
            .flat_map(|it| &it.failures)
            .map(|(&code, &count)| (code, count))
            .into_grouping_map()
            .sum();
        let fallbacks = failures.into_iter().sorted_by_key(|it| (std::cmp::Reverse(it.1), it.0));
        let fallbacks = fallbacks
            .map(|(code, calls)| Fallback { reason: Assumption::failure(code, &nest.arrays), calls })
            .collect_vec();
        // Only a guard notes sizes, and none has run where all of them are still 0.
        let seen = later.iter().flat_map(|it| &it.seconds).filter(|it| it.0.iter().any(|&size| size != 0));
        let seen = seen.map(|(sizes, &seconds)| (sizes, seconds)).into_grouping_map().sum();
        let typical = seen.iter().max_by(|left, right| left.1.total_cmp(right.1).then(left.0.cmp(right.0)));
        let sizes = nest.sizes.iter().zip(typical.into_iter().flat_map(|it| it.0.iter()));

        let matters = |gain: f64| gain >= LEAST_SECONDS.max(LEAST_SHARE * whole);
        let outcome = match after.filter(|_| calls(later) > 0) {
            _ if nest.obstacle.is_some() => Outcome::LeftAlone,
            None => Outcome::Unmeasured,
            Some(_) if fallbacks.iter().map(|it| it.calls).sum::<u64>() == calls(later) => Outcome::FellBack,
            Some(after) if before > MARGIN * after && matters(before - after) => Outcome::Faster,
            Some(after) if after > MARGIN * before && matters(after - before) => Outcome::Slower,
            Some(_) => Outcome::Same,
        };
        Row {
            file: nest.file.clone(),
            line: nest.line,
            function: nest.function.clone(),
            share: before / whole,
            calls: calls(old).max(calls(later)),
            sizes: sizes.map(|(name, &value)| Size { name: name.clone(), value }).collect(),
            seconds_before: before,
            seconds_after: after,
            outcome,
            fallbacks,
            obstacle: nest.obstacle.clone(),
            advice: nest.obstacle.as_deref().and_then(advice),
            sources: all().map(|it| it.source.clone()).unique().collect(),
            largest_sizes: (0..nest.sizes.len())
                .filter_map(|it| seen.keys().filter_map(|sizes| sizes.get(it).copied()).max())
                .collect(),
            is_replaced: all().any(|it| it.is_replaced),
            is_idle: new.is_some() && calls(later) == 0,
            nest,
        }
    }

    /// From the current folder, if it lies in that.
    pub fn place(&self) -> String {
        let (file, folder) = (Path::new(&self.file), std::env::current_dir().unwrap_or_default());
        match self.line {
            0 => "no line".to_owned(),
            line => format!("{}:{line}", file.strip_prefix(folder).unwrap_or(file).display()),
        }
    }

    pub fn shown_sizes(&self) -> String {
        self.sizes.iter().map(|it| format!("{}={}", it.name, it.value)).join(" ")
    }

    pub fn verdict(&self) -> String {
        let ratio =
            self.seconds_after.filter(|&it| it > 0.0).map(|it| format!(", {:.2}x", self.seconds_before / it));
        match self.outcome {
            Outcome::Faster => format!("faster{}", ratio.unwrap_or_default()),
            Outcome::Slower => format!("slower{}", ratio.unwrap_or_default()),
            Outcome::Same => "about the same".to_owned(),
            Outcome::FellBack => "always fell back".to_owned(),
            Outcome::LeftAlone => "left alone".to_owned(),
            Outcome::Unmeasured => "not measured".to_owned(),
        }
    }

    /// Why it has not gained, or not always.
    pub fn notes(&self) -> Vec<String> {
        let fallback = |it: &Fallback| {
            format!("the original loops ran in {} of {} calls: {}", it.calls, self.calls, it.reason)
        };
        let advice = self.advice.map(|it| format!("help: {it}"));
        self.fallbacks.iter().map(fallback).chain(self.obstacle.clone()).chain(advice).collect()
    }
}
