//! What the viewer is opened on.

use anyhow::Result;
use kiln_clay::{Header, Options, Script, Source, Storage};
use kiln_driver::Optimizer;
use kiln_scop::Scop;
use serde::Serialize;

use crate::ScriptFile;
use crate::tutorial::Lesson;

pub struct Subject<'a> {
    pub name: String,
    /// Empty if the file is not one that people read.
    pub source: String,
    pub regions: Vec<ShownRegion>,
    /// Why other loops of the file are not among the regions.
    pub omissions: Vec<String>,
    /// The text to start with while there is no file.
    pub script: String,
    pub file: Option<ScriptFile>,
    pub storage: Storage,
    /// For C and C++, whose script file may serve a whole build.
    pub unit: Option<Source>,
    /// `None` for loops that have no code behind them.
    pub compiler: Option<Box<dyn Compiler + 'a>>,
}

pub struct ShownRegion {
    pub header: Header,
    pub scop: Scop,
    pub reach: kiln_scop::Reach,
    /// By statement, counted from 1.
    pub lines: Vec<Option<usize>>,
    pub optimizer: Optimizer,
    pub(crate) lesson: Option<Lesson>,
}

/// What needs the IR.
pub trait Compiler {
    /// The script that a build would choose.
    fn automatic(&mut self, region: usize) -> Result<Script>;

    /// Runs the region's function with and without the script.
    fn time(&mut self, region: usize, script: &Script, sizes: &[i64]) -> Result<Timing>;
}

#[derive(Serialize)]
pub struct Timing {
    pub original_seconds: f64,
    pub scripted_seconds: f64,
    pub threads: usize,
    /// The first cell whose bits differ.
    pub difference: Option<String>,
    pub notes: Vec<String>,
}

impl ShownRegion {
    pub fn new(header: Header, scop: Scop, lines: Vec<Option<usize>>, optimizer: Optimizer) -> ShownRegion {
        ShownRegion { header, scop, reach: Default::default(), lines, optimizer, lesson: None }
    }
}

impl Subject<'_> {
    pub(crate) fn options(&self, region: usize) -> Options<'_> {
        Options { storage: self.storage, auto: Some(&self.regions[region].optimizer), ..Options::default() }
    }
}
