//! Where an operation came from.

use kiln_nest::SourceLocation;

use crate::sys::*;
use crate::text::lossy;
use crate::{Context, Location};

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

    /// The first name that the location mentions.
    fn first_name(self) -> Option<String> {
        let this = self.into();
        match () {
            () if this.is_call_site() => this.call_site_callee().first_name(),
            () if this.is_fused() => {
                (0..this.fused_num_locations()).find_map(|it| this.fused_location(it).first_name())
            }
            () => this.as_name(),
        }
    }

    fn fused_with(self, others: &[Location<'c>]) -> Location<'c> {
        let all: Vec<_> = [self.into()].iter().chain(others).map(|it| it.to_raw()).collect();
        unsafe {
            let context = mlirLocationGetContext(all[0]);
            Location::from_raw(mlirLocationFusedGet(
                context,
                all.len() as isize,
                all.as_ptr(),
                mlirAttributeGetNull(),
            ))
        }
    }

    /// The first place in a file that the location mentions.
    fn in_source(self) -> Option<SourceLocation> {
        let this = self.into();
        if this.is_file_line_col_range() {
            Some(SourceLocation {
                file: unsafe { lossy(this.file_line_col_range_filename().as_string_ref().to_raw()) }.into(),
                line: this.file_line_col_range_start_line(),
                column: this.file_line_col_range_start_column(),
            })
        } else if this.is_name() {
            this.name_child_location().in_source()
        } else if this.is_call_site() {
            this.call_site_callee().in_source()
        } else if this.is_fused() {
            (0..this.fused_num_locations()).find_map(|index| this.fused_location(index).in_source())
        } else {
            None
        }
    }
}

impl<'c> LocationExt<'c> for Location<'c> {}
