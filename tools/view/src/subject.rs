//! What the viewer is opened on. It is plain data, so that another process can read it anew.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::PathBuf;

use kiln_clay::{Header, Options, Place, Source, Storage};
use kiln_driver::Optimizer;
use kiln_scheduler::Strategy;
use kiln_scop::{Reach, Scop};
use kiln_target::Machine;
use serde::{Deserialize, Serialize};

use crate::tutorial::Lesson;

#[derive(Default, Serialize, Deserialize)]
pub struct Subject {
    pub name: String,
    /// Empty if the file is not one that people read.
    pub source: String,
    pub regions: Vec<ShownRegion>,
    /// Why other loops of the file are not among the regions.
    pub omissions: Vec<String>,
    /// The text to start with while there is no script file.
    pub script: String,
    /// Such loops have no code behind them.
    pub is_openscop: bool,
    /// For C, C++ and Fortran, whose script file may serve a whole build.
    pub unit: Option<Source>,
    /// The files that it is read from.
    pub inputs: Vec<PathBuf>,
}

#[derive(Serialize, Deserialize)]
pub struct ShownRegion {
    #[serde(with = "HeaderFields")]
    pub header: Header,
    pub scop: Scop,
    pub is_irregular: bool,
    /// The file of its loops, if that is not the subject's own.
    pub included: Option<Listing>,
    /// That of its first loop, counted from 1.
    pub line: Option<usize>,
    /// By statement.
    pub lines: Vec<Option<usize>>,
    /// The first and the last line of each that holds loops of its own.
    pub extents: Vec<Option<[usize; 2]>>,
    /// Whether a build gives its parallel loops any.
    pub has_threads: bool,
    /// Why a build leaves it alone, whatever its script.
    pub objection: Option<String>,
    #[serde(with = "OptimizerFields")]
    pub optimizer: Optimizer,
    #[serde(skip)]
    pub lesson: Option<Lesson>,
}

#[derive(Serialize, Deserialize)]
pub struct Listing {
    pub name: String,
    pub text: String,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Header")]
struct HeaderFields {
    function: String,
    index: usize,
    comment: Option<String>,
    source: Option<String>,
    #[serde(skip)]
    span: kiln_clay::Span,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Optimizer")]
struct OptimizerFields {
    #[serde(with = "OptionFields")]
    options: kiln_scheduler::Options,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "kiln_scheduler::Options")]
struct OptionFields {
    #[serde(with = "Strategies")]
    strategy: Strategy,
    machine: Machine,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Strategy")]
enum Strategies {
    Locality,
    SyncFree,
}

impl ShownRegion {
    /// One that is in no source.
    pub fn new(header: Header, scop: Scop, optimizer: Optimizer) -> ShownRegion {
        ShownRegion {
            header,
            scop,
            is_irregular: false,
            included: None,
            line: None,
            lines: Vec::new(),
            extents: Vec::new(),
            has_threads: true,
            objection: None,
            optimizer,
            lesson: None,
        }
    }

    /// Unlike a fingerprint, it changes with the arithmetic too.
    pub fn digest(&self) -> String {
        let mut hasher = DefaultHasher::new();
        self.scop.hash(&mut hasher);
        format!("{:x}", hasher.finish())
    }

    pub(crate) fn title(&self) -> String {
        format!("{} {}", self.header.function, self.header.index)
    }

    pub(crate) fn place(&self) -> Place {
        let reach = if self.is_irregular { Reach::Irregular } else { Reach::Affine };
        Place::new(self.header.clone(), &self.scop).with_reach(reach)
    }
}

impl Subject {
    pub(crate) fn options(&self, region: usize) -> Options<'_> {
        let storage = if self.is_openscop { Storage::Declared } else { Storage::Managed };
        Options { storage, auto: Some(&self.regions[region].optimizer), ..Options::default() }
    }
}
