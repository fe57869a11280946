//! Where an operation came from.

use std::fmt;

use crate::sys::*;
use crate::{Context, handle};

handle!(Location(MlirLocation), printed by mlirLocationPrint);

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SourcePosition {
    pub file: String,
    pub line: usize,
    pub column: usize,
}

impl fmt::Display for SourcePosition {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{}:{}:{}", self.file, self.line, self.column)
    }
}

impl Location {
    pub fn unknown(context: Context) -> Location {
        Location(unsafe { mlirLocationUnknownGet(context.0) })
    }

    pub fn in_file(context: Context, file: &str, line: usize, column: usize) -> Location {
        let file = MlirStringRef::new(file);
        Location(unsafe { mlirLocationFileLineColGet(context.0, file, line as u32, column as u32) })
    }

    pub fn named(self, name: &str) -> Location {
        Location(unsafe { mlirLocationNameGet(self.context().0, MlirStringRef::new(name), self.0) })
    }

    pub fn context(self) -> Context {
        Context(unsafe { mlirLocationGetContext(self.0) })
    }

    /// The name in `loc("name")`.
    pub fn name(self) -> Option<String> {
        unsafe {
            mlirLocationIsAName(self.0).then(|| mlirIdentifierStr(mlirLocationNameGetName(self.0)).to_text())
        }
    }

    /// The first place in a file that the location mentions.
    pub fn position(self) -> Option<SourcePosition> {
        unsafe {
            if mlirLocationIsAFileLineColRange(self.0) {
                Some(SourcePosition {
                    file: mlirIdentifierStr(mlirLocationFileLineColRangeGetFilename(self.0)).to_text(),
                    line: mlirLocationFileLineColRangeGetStartLine(self.0) as usize,
                    column: mlirLocationFileLineColRangeGetStartColumn(self.0) as usize,
                })
            } else if mlirLocationIsAName(self.0) {
                Location(mlirLocationNameGetChildLoc(self.0)).position()
            } else if mlirLocationIsACallSite(self.0) {
                Location(mlirLocationCallSiteGetCallee(self.0)).position()
            } else if mlirLocationIsAFused(self.0) {
                let mut parts = vec![self; mlirLocationFusedGetNumLocations(self.0) as usize];
                mlirLocationFusedGetLocations(self.0, parts.as_mut_ptr().cast());
                parts.into_iter().find_map(Location::position)
            } else {
                None
            }
        }
    }
}
