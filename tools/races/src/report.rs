//! The answers. Their fields are those of the JSON.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::rc::Rc;

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Position {
    pub file: Rc<str>,
    pub line: usize,
    pub column: usize,
}

/// A parallel construct in the source.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Site {
    pub construct: String,
    pub function: String,
    pub position: Position,
    /// A region that is no loop answers for the code outside its parallel loops.
    pub is_loop: bool,
}

#[derive(Clone, Debug, Serialize)]
pub struct Report {
    #[serde(flatten)]
    pub site: Site,
    #[serde(flatten)]
    pub verdict: Verdict,
}

#[derive(Clone, Debug, Serialize)]
#[serde(tag = "verdict", rename_all = "kebab-case")]
pub enum Verdict {
    RaceFree { assumptions: BTreeSet<String> },
    Unknown { reason: String },
    Race(Box<Race>),
}

#[derive(Clone, Debug, Serialize)]
pub struct Race {
    pub cell: String,
    pub parameters: BTreeMap<String, i64>,
    pub accesses: [Instance; 2],
}

#[derive(Clone, Debug, Serialize)]
pub struct Instance {
    pub writes: bool,
    pub text: Rc<str>,
    pub position: Position,
    /// The counters of the loops around it, and its thread where that matters, outermost first.
    pub instance: Vec<Coordinate>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Coordinate {
    pub name: String,
    pub value: i64,
}

impl fmt::Display for Position {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{}:{}:{}", self.file, self.line, self.column)
    }
}
