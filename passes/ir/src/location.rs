//! Where an operation came from.

use std::fmt;

use crate::sys::*;
use crate::text::lossy;
use crate::{Context, Location};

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

pub trait LocationExt<'c>: Copy + Into<Location<'c>> {
    /// Its context, as melior's constructors take it.
    fn borrow_context(self) -> &'c Context {
        unsafe { crate::context::borrow(mlirLocationGetContext(self.into().to_raw())) }
    }

    /// The name in `loc("name")`.
    fn as_name(self) -> Option<String> {
        let this = self.into();
        this.is_name().then(|| unsafe { lossy(this.name_value().as_string_ref().to_raw()) })
    }

    /// The first place in a file that the location mentions.
    fn position(self) -> Option<SourcePosition> {
        let this = self.into();
        if this.is_file_line_col_range() {
            Some(SourcePosition {
                file: unsafe { lossy(this.file_line_col_range_filename().as_string_ref().to_raw()) },
                line: this.file_line_col_range_start_line(),
                column: this.file_line_col_range_start_column(),
            })
        } else if this.is_name() {
            this.name_child_location().position()
        } else if this.is_call_site() {
            this.call_site_callee().position()
        } else if this.is_fused() {
            (0..this.fused_num_locations()).find_map(|index| this.fused_location(index).position())
        } else {
            None
        }
    }
}

impl<'c> LocationExt<'c> for Location<'c> {}
