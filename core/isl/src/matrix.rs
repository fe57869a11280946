//! Rows of integers, to and from isl's matrices.

use std::ffi::c_int;

use crate::context::{Context, Owned};
use crate::ffi::{self, isl_mat};
use crate::{Result, Row};

/// An owned `isl_mat`, or null.
pub(crate) fn from_rows(context: &Context, rows: &[Row], width: usize) -> *mut isl_mat {
    assert!(rows.iter().all(|row| row.len() == width), "a row has the wrong width");
    // SAFETY: each call takes the matrix and returns it, or null; the positions are within it.
    unsafe {
        let mut matrix = ffi::isl_mat_alloc(context.raw, rows.len() as _, width as _);
        for (row, numbers) in (0..).zip(rows) {
            for (column, &number) in (0..).zip(numbers) {
                matrix = match c_int::try_from(number) {
                    Ok(small) => ffi::isl_mat_set_element_si(matrix, row, column, small),
                    Err(_) => {
                        let value = ffi::isl_val_int_from_si(context.raw, number);
                        ffi::isl_mat_set_element_val(matrix, row, column, value)
                    }
                };
            }
        }
        matrix
    }
}

/// Takes an `isl_mat`.
///
/// # Safety
/// `matrix` is null or an owned matrix of this context.
pub(crate) unsafe fn into_rows(context: &Context, matrix: *mut isl_mat) -> Result<Vec<Row>> {
    // SAFETY: the positions are within the matrix, which is freed once.
    unsafe {
        let matrix = Owned::new(matrix, ffi::isl_mat_free);
        let height = context.count(ffi::isl_mat_rows(matrix.raw))? as c_int;
        let width = context.count(ffi::isl_mat_cols(matrix.raw))? as c_int;
        let element =
            |row, column| context.known_integer(ffi::isl_mat_get_element_val(matrix.raw, row, column));
        (0..height).map(|row| (0..width).map(|column| element(row, column)).collect()).collect()
    }
}
