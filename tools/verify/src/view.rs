//! A memref at run time.

use std::ops::Range;
use std::rc::Rc;

use itertools::Itertools;

#[derive(Clone)]
pub struct View {
    pub name: Rc<str>,
    pub allocation: usize,
    /// The byte of the allocation that the memref points to.
    pub pointer: i64,
    pub cell_bytes: i64,
    pub offset: i64,
    /// Sizes and strides.
    pub dimensions: Vec<(i64, i64)>,
    /// The bytes of the allocation between its lowest and its highest cell.
    pub span: Range<i64>,
    /// Its number, if it is one of the arrays that the call was given.
    pub array: Option<usize>,
}

impl View {
    /// `None` if an address would overflow.
    pub fn spanned(mut self) -> Option<View> {
        let (mut low, mut high) = (self.offset, self.offset.checked_add(1)?);
        for &(size, stride) in &self.dimensions {
            let reach = (size.max(1) - 1).checked_mul(stride)?;
            (low, high) = (low.checked_add(reach.min(0))?, high.checked_add(reach.max(0))?);
        }
        let is_empty = self.dimensions.iter().any(|&(size, _)| size <= 0);
        let byte = |cell: i64| cell.checked_mul(self.cell_bytes)?.checked_add(self.pointer);
        self.span = byte(low)?..byte(if is_empty { low } else { high })?;
        Some(self)
    }

    pub fn byte(&self, subscripts: impl Iterator<Item = i64>, lane: i64) -> i64 {
        let step = |cell: i64, (index, &(_, stride)): (i64, &(i64, i64))| {
            cell.wrapping_add(index.wrapping_mul(stride))
        };
        let cell = subscripts.zip(&self.dimensions).fold(self.offset.wrapping_add(lane), step);
        cell.wrapping_mul(self.cell_bytes).wrapping_add(self.pointer)
    }

    pub fn cells(&self) -> i64 {
        self.dimensions.iter().fold(1, |cells, &(size, _)| cells.saturating_mul(size.max(0)))
    }

    /// The subscripts of the cell of this number, row by row.
    pub fn subscripts(&self, mut cell: i64) -> Vec<i64> {
        let mut subscripts = vec![0; self.dimensions.len()];
        for (index, &(size, _)) in subscripts.iter_mut().zip(&self.dimensions).rev() {
            (*index, cell) = (cell % size, cell / size);
        }
        subscripts
    }

    pub fn cell_name(&self, subscripts: &[i64]) -> String {
        format!("`{}{}`", self.name, subscripts.iter().map(|index| format!("[{index}]")).join(""))
    }
}

/// The strides of rows that follow one another.
pub fn dense(sizes: &[i64]) -> Vec<(i64, i64)> {
    let stride =
        |dimension: usize| sizes[dimension + 1..].iter().fold(1, |all: i64, &it| all.saturating_mul(it));
    sizes.iter().enumerate().map(|(dimension, &size)| (size, stride(dimension))).collect()
}
