//! The counts of a campaign, and the log from which one can be resumed.

use std::collections::BTreeMap;
use std::fmt;
use std::fs::{self, File};
use std::io::{ErrorKind, Write};
use std::ops::Range;
use std::path::Path;

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use crate::case::{Language, Outcome};

/// One line of the log.
#[derive(Serialize, Deserialize)]
pub struct Record {
    pub language: Language,
    pub seeds: Range<u64>,
    pub tally: Tally,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Tally {
    /// How many programs had no fault, and how many of those each remark was made about.
    sound: usize,
    remarks: BTreeMap<String, usize>,
    /// The most seconds that Kiln took, and the seed.
    slowest: (f64, u64),
    pub faults: BTreeMap<u64, String>,
}

impl Tally {
    pub fn count(&mut self, seed: u64, outcome: &Outcome) {
        self.add(&Tally {
            sound: outcome.fault.is_none().into(),
            remarks: outcome
                .remarks
                .iter()
                .filter(|_| outcome.fault.is_none())
                .map(|remark| (remark.clone(), 1))
                .collect(),
            slowest: (outcome.seconds, seed),
            faults: outcome.fault.iter().map(|fault| (seed, fault.broken_promise.clone())).collect(),
        });
    }

    pub fn add(&mut self, other: &Tally) {
        self.sound += other.sound;
        other
            .remarks
            .iter()
            .for_each(|(remark, count)| *self.remarks.entry(remark.clone()).or_default() += count);
        if other.slowest > self.slowest {
            self.slowest = other.slowest;
        }
        self.faults.extend(other.faults.clone());
    }
}

impl fmt::Display for Tally {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        self.remarks.iter().try_for_each(|(remark, programs)| writeln!(out, "{programs:6} {remark}"))?;
        writeln!(out, "Kiln took longest on seed {}: {:.1} s", self.slowest.1, self.slowest.0)?;
        self.faults.iter().try_for_each(|(seed, promise)| writeln!(out, "Seed {seed}: {promise}"))?;
        writeln!(out, "{} faults in {} programs", self.faults.len(), self.sound + self.faults.len())
    }
}

impl Record {
    /// A line that a killed run has left unfinished is skipped.
    pub fn read_all(log: &Path) -> Result<Vec<Record>> {
        let text = match fs::read_to_string(log) {
            Err(error) if error.kind() == ErrorKind::NotFound => String::new(),
            text => text.with_context(|| format!("cannot read {}", log.display()))?,
        };
        Ok(text.lines().filter_map(|line| serde_json::from_str(line).ok()).collect())
    }

    /// In one write, so that several runs can share a log.
    pub fn append_to(&self, log: &Path) -> Result<()> {
        let line = serde_json::to_string(self)? + "\n";
        let written = File::options()
            .create(true)
            .append(true)
            .open(log)
            .and_then(|mut it| it.write_all(line.as_bytes()));
        written.with_context(|| format!("cannot write {}", log.display()))
    }
}
