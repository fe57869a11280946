//! What an instrumented program tells `kiln profile`. `passes/plugins/clang/runtime/probes.c` is the program's side.
//!
//! Each thread has a file of 64-bit words: a header, and then a block for each translation unit that it has entered. A
//! block has the unit's key, its own length, and a record for each nest: the calls, some pairs of an
//! [`Assumption`](kiln_scop::Assumption)'s code and how often that has failed, and the sizes of the latest call.

use std::hash::{DefaultHasher, Hash, Hasher};

use kiln_driver::{Model, Options, RegionPlan, Verdict};
use kiln_nest::SourceLocation;
use serde::{Deserialize, Serialize};

/// The environment variable that names the folder for those files, and the one that asks for the original loops.
pub const FOLDER: &str = "KILN_PROFILE";
pub const ORIGINAL: &str = "KILN_PROFILE_ORIGINAL";

/// The global that holds [`Unit::text`], and the functions of the runtime.
pub const UNIT: &str = "__kiln_profile_unit";
pub const ENTER: &str = "__kiln_profile_enter";
pub const LEAVE: &str = "__kiln_profile_leave";
pub const IS_ORIGINAL: &str = "__kiln_profile_is_original";
pub const NOTE_SIZE: &str = "__kiln_profile_note_size";
pub const NOTE_FAILURE: &str = "__kiln_profile_note_failure";

/// In a thread's header: the words in use, and the [`Layout::add`] of the nest at hand, counted from the file's start.
pub const USED: usize = 0;
pub const CURRENT: usize = 1;
pub const THREAD_HEADER: usize = 3;
pub const BLOCK_HEADER: usize = 2;
/// The words of a record in front of its sizes.
pub const RECORD_HEADER: usize = 9;

#[derive(Serialize, Deserialize)]
pub struct Unit {
    /// Absolute.
    pub source: String,
    /// In the order of their records.
    pub nests: Vec<Nest>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Nest {
    /// Absolute, or empty.
    pub file: String,
    pub line: usize,
    pub column: usize,
    pub function: String,
    /// Whether another source may define a function of that name.
    pub is_shared: bool,
    /// Why it has been left alone.
    pub obstacle: Option<String>,
    /// That of a region, with its header.
    pub script: Option<String>,
    pub sizes: Vec<String>,
    pub arrays: Vec<String>,
    pub model: Option<Model>,
    /// The nests of its unit, by number, whose work its new loops take over.
    pub replaces: Vec<usize>,
}

/// Hands out the places of a unit's records.
#[derive(Default)]
pub struct Layout(usize);

impl Layout {
    /// What `ENTER` takes for the next nest: the number of its sizes, above the place of its record.
    pub fn add(&mut self, sizes: usize) -> i64 {
        let place = BLOCK_HEADER + self.0;
        self.0 += RECORD_HEADER + sizes;
        (sizes << 32 | place) as i64
    }
}

impl Nest {
    pub fn left_alone(location: Option<&SourceLocation>, function: &str, why: &str) -> Nest {
        let file = location.and_then(|it| std::path::absolute(&*it.file).ok()).unwrap_or_default();
        let (line, column) = location.map_or((0, 0), |it| (it.line, it.column));
        let (file, function) = (file.display().to_string(), function.to_owned());
        Nest { file, line, column, function, obstacle: Some(why.to_owned()), ..Nest::default() }
    }

    pub fn of(planned: &RegionPlan, options: &Options) -> Nest {
        let (scop, header) = (&planned.region.scop, planned.script.header.as_ref());
        Nest {
            obstacle: if let Verdict::LeaveAlone(why) = &planned.verdict { Some(why.clone()) } else { None },
            script: Some(planned.script.to_string()),
            sizes: scop.parameters.clone(),
            arrays: scop.arrays.iter().map(|it| it.name.clone()).collect(),
            model: Model::of(planned, options),
            ..Nest::left_alone(planned.site.location.as_ref(), header.map_or("", |it| &it.function), "")
        }
    }
}

impl Unit {
    /// Its key and the length of its block, for the runtime, and then itself as JSON.
    pub fn text(&self) -> String {
        let (json, mut key) = (serde_json::to_string(self).expect("it is plain data"), DefaultHasher::new());
        json.hash(&mut key);
        let words: usize = self.nests.iter().map(|it| RECORD_HEADER + it.sizes.len()).sum();
        format!("{} {} {json}", key.finish(), BLOCK_HEADER + words)
    }

    pub fn parse(text: &str) -> serde_json::Result<Unit> {
        serde_json::from_str(text.trim_start_matches(|it: char| it.is_ascii_digit() || it == ' '))
    }
}
