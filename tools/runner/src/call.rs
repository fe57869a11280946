//! The inputs of one call of a kernel, and what it leaves behind.

use std::ops::Range;
use std::time::Duration;

use crate::signature::{Element, Memref};

#[derive(Clone, Debug)]
pub(crate) struct Buffer {
    pub name: String,
    pub element: Element,
    pub bytes: Vec<u8>,
}

impl Buffer {
    /// Floats are uniform in [-1, 1) with full mantissas, so that any change of order shows in the rounding.
    pub fn random(name: &str, element: Element, cells: usize, seed: u64) -> Self {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut buffer = Self { name: name.to_owned(), element, bytes: vec![0; cells * element.bytes()] };
        if element.is_float() {
            (0..cells).for_each(|cell| buffer.set(cell, random.i64(..) as f64 / -(i64::MIN as f64)));
        } else {
            random.fill(&mut buffer.bytes);
        }
        buffer
    }

    /// Draws every cell anew, uniformly from `range`.
    pub fn fill(&mut self, range: Range<f64>, seed: u64) {
        let mut random = fastrand::Rng::with_seed(seed);
        for cell in 0..self.bytes.len() / self.element.bytes() {
            let value = range.start + random.f64() * (range.end - range.start);
            self.set(cell, if self.element.is_float() { value } else { value.floor() });
        }
    }

    pub fn set(&mut self, cell: usize, value: f64) {
        let width = self.element.bytes();
        self.bytes[cell * width..][..width].copy_from_slice(&self.element.bits(value).to_le_bytes()[..width]);
    }

    fn cells(&self) -> impl Iterator<Item = u64> {
        let cells = self.bytes.chunks(self.element.bytes());
        cells.map(|cell| cell.iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte)))
    }

    fn show(&self, bits: u64) -> String {
        match self.element {
            Element::F32 => format!("{:?}", f32::from_bits(bits as u32)),
            Element::F64 => format!("{:?}", f64::from_bits(bits)),
            _ => format!("{bits:#x}"),
        }
    }

    fn is_ordinary(&self, bits: u64) -> bool {
        use std::num::FpCategory::{Normal, Zero};
        match self.element {
            Element::F32 => matches!(f32::from_bits(bits as u32).classify(), Normal | Zero),
            Element::F64 => matches!(f64::from_bits(bits).classify(), Normal | Zero),
            _ => true,
        }
    }
}

/// A memref descriptor. All distances count cells.
#[derive(Clone, Debug)]
pub(crate) struct View {
    pub name: String,
    pub buffer: usize,
    /// From the start of the buffer to the descriptor's pointer.
    pub start: i64,
    pub offset: i64,
    pub shape: Vec<i64>,
    pub strides: Vec<i64>,
}

impl View {
    /// A dynamic stride or offset gets a value that leaves gaps, so that code which assumes none goes wrong.
    pub fn lay_out(name: &str, buffer: usize, memref: &Memref, shape: Vec<i64>) -> Self {
        let mut strides = vec![0; shape.len()];
        let mut dense = 1;
        for (dimension, stride) in strides.iter_mut().enumerate().rev() {
            *stride = memref.strides.as_ref().map_or(dense, |typed| typed[dimension].unwrap_or(dense + 1));
            dense = stride.abs() * shape[dimension];
        }
        let backwards: i64 =
            shape.iter().zip(&strides).map(|(size, stride)| (-(size - 1).max(0) * stride).max(0)).sum();
        let offset = memref.offset.unwrap_or(backwards + 5);
        Self { name: name.to_owned(), buffer, start: 0, offset, shape, strides }
    }

    /// The length of the shortest buffer that holds the view.
    pub fn cells(&self) -> usize {
        if self.shape.contains(&0) {
            return 0;
        }
        let last: i64 =
            self.shape.iter().zip(&self.strides).map(|(size, stride)| ((size - 1) * stride).max(0)).sum();
        (self.start + self.offset + last + 1) as usize
    }
}

#[derive(Clone, Debug)]
pub(crate) enum Argument {
    Scalar(u64),
    Array(View),
}

#[derive(Clone, Debug)]
pub struct Call {
    /// Names the kernel and its sizes.
    pub label: String,
    /// The kernel is run again, on fresh inputs, until this much time has gone into it.
    pub repeat_for: Duration,
    /// Whether buffers end, rather than start, at an inaccessible page.
    pub guard_the_end: bool,
    pub(crate) arguments: Vec<Argument>,
    pub(crate) buffers: Vec<Buffer>,
}

impl Call {
    /// The bytes of all its arrays, and of one cell of the largest.
    pub fn bytes(&self) -> (usize, usize) {
        let largest = self.buffers.iter().max_by_key(|buffer| buffer.bytes.len());
        (
            self.buffers.iter().map(|buffer| buffer.bytes.len()).sum(),
            largest.map_or(1, |it| it.element.bytes()),
        )
    }

    pub(crate) fn new(label: String) -> Self {
        Self { label, repeat_for: Duration::ZERO, guard_the_end: false, arguments: vec![], buffers: vec![] }
    }

    /// Makes the array `guest` begin `distance` cells into the memory of the array `host`.
    ///
    /// # Panics
    /// If the kernel lacks one of the two.
    pub fn overlapping(mut self, host: &str, guest: &str, distance: usize) -> Self {
        let shared = self.view(host).buffer;
        let view = self.view(guest);
        (view.buffer, view.start) = (shared, distance as i64);
        let needed = view.cells();
        let buffer = &mut self.buffers[shared];
        if needed * buffer.element.bytes() > buffer.bytes.len() {
            *buffer = Buffer::random(host, buffer.element, needed, shared as u64);
        }
        self.label += &format!(" with {guest} at {host} + {distance}");
        self
    }

    fn view(&mut self, name: &str) -> &mut View {
        let found = self.arguments.iter_mut().find_map(|argument| match argument {
            Argument::Array(view) if view.name == name => Some(view),
            _ => None,
        });
        found.unwrap_or_else(|| panic!("the kernel has no array `{name}`"))
    }
}

/// Every array after a call.
#[derive(Debug)]
pub struct Outcome {
    /// Of the fastest run.
    pub time: Duration,
    pub(crate) buffers: Vec<Buffer>,
}

impl Outcome {
    /// Describes the first cell whose bits differ.
    pub fn difference_from(&self, expected: &Self) -> Option<String> {
        let (ours, theirs) = self.buffers.iter().zip(&expected.buffers).find(|(a, b)| a.bytes != b.bytes)?;
        let mut wrong = ours.cells().zip(theirs.cells()).enumerate().filter(|(_, (a, b))| a != b);
        let (cell, (found, wanted)) = wrong.next()?;
        let (found, wanted, others) = (ours.show(found), ours.show(wanted), wrong.count());
        Some(format!("cell {cell} of {} is {found}, not {wanted} ({others} more differ)", ours.name))
    }

    /// The first array with a NaN, an infinity or a subnormal, which would hide errors and distort times.
    pub fn degenerate_array(&self) -> Option<&str> {
        let found = self.buffers.iter().find(|buffer| !buffer.cells().all(|bits| buffer.is_ordinary(bits)));
        found.map(|buffer| buffer.name.as_str())
    }
}
