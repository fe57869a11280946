//! The arrays of a compiled program, and what they start with.

use fastrand::Rng;
use kiln_harness::Element;

use crate::program::{Layout, Operand};

/// An array's contents repeat after this many words. It is prime, so that no two rows or tiles are alike.
const PERIOD: usize = 2053;

/// What the floats are like. An exception or an `errno` out of place shows only where the source has few of its own.
#[derive(Clone, Copy, Debug)]
pub enum Floats {
    Signed,
    Positive,
    /// Positive, or now and then zero.
    Sparse,
    /// Positive, but for a rare one that is zero, negative or huge.
    Spiked,
}

/// One period of each array.
pub struct Contents(Vec<Vec<u64>>);

impl Contents {
    /// Floats have full mantissas, so that any change of order shows. Half the integers are small enough to be bounds.
    pub fn random(arrays: &[Operand], floats: Floats, random: &mut Rng) -> Contents {
        let period = |array: &Operand| {
            let bytes = array.element.bytes();
            let mut cell = || match array.element {
                Element::F32 => (float(array, floats, random) as f32).to_bits().into(),
                Element::F64 => float(array, floats, random).to_bits(),
                _ if array.holds_divisors => (random.i64(2..100) * [1, 1, -1][random.usize(..3)]) as u64,
                _ if random.bool() => random.u64(..24),
                _ => random.u64(..),
            } & u64::MAX >> (64 - 8 * bytes);
            let word = |_| (0..8 / bytes).fold(0, |word, index| word | cell() << (8 * bytes * index));
            (0..PERIOD).map(word).collect()
        };
        Contents(arrays.iter().map(period).collect())
    }
}

fn float(array: &Operand, floats: Floats, random: &mut Rng) -> f64 {
    match floats {
        _ if array.holds_divisors => 0.5 + random.f64(),
        Floats::Signed => random.f64() * 2.0 - 1.0,
        Floats::Sparse if random.u8(..8) == 0 => 0.0,
        Floats::Spiked if random.u8(..100) == 0 => [0.0, -2.0, 1e30][random.usize(..3)],
        _ => 0.1 + random.f64() * 0.75,
    }
}

#[derive(Clone)]
pub struct Memory {
    /// Each with the word at which its array starts.
    buffers: Vec<(Vec<u64>, usize)>,
}

impl Memory {
    /// Has room for gaps between cells and rows. If `is_roomy`, also for any other layout, and for any overlap.
    pub fn new(arrays: &[Operand], is_roomy: bool) -> Memory {
        let span = |array: &Operand| {
            let cells = array.shape.iter().map(|size| size + 2).product::<i64>() as usize;
            cells * if is_roomy || array.layout == Layout::Strided { 2 } else { 1 }
        };
        let buffer = |array: &Operand| {
            let words = |cells: usize| ((cells + 64) * array.element.bytes()).div_ceil(8);
            let kin = arrays.iter().filter(|other| other.element == array.element);
            let widest = kin.map(span).max().unwrap_or(0);
            let [before, after] = if is_roomy { [widest; 2] } else { [0, span(array)] }.map(words);
            (vec![0; before + after], before)
        };
        Memory { buffers: arrays.iter().map(buffer).collect() }
    }

    pub fn fill(&mut self, contents: &Contents) {
        for ((buffer, _), period) in self.buffers.iter_mut().zip(&contents.0) {
            buffer.chunks_mut(PERIOD).for_each(|chunk| chunk.copy_from_slice(&period[..chunk.len()]));
        }
    }

    pub fn start(&mut self, array: usize) -> *mut u8 {
        let (buffer, start) = &mut self.buffers[array];
        buffer.as_mut_ptr().wrapping_add(*start).cast()
    }

    /// The first cell that differs. All NaNs count as one, since their bits are unspecified.
    pub fn difference_from(&self, expected: &Memory, arrays: &[Operand]) -> Option<String> {
        let mut buffers =
            self.buffers.iter().zip(&expected.buffers).enumerate().filter(|(_, it)| it.0 != it.1);
        buffers.find_map(|(array, ((found, start), (wanted, _)))| {
            let (element, bytes) = (arrays[array].element, arrays[array].element.bytes());
            let cell = |buffer: &[u64], index: usize| {
                let bits =
                    buffer[index * bytes / 8] >> (index * bytes % 8 * 8) & u64::MAX >> (64 - 8 * bytes);
                let is_nan = match element {
                    Element::F32 => f32::from_bits(bits as u32).is_nan(),
                    _ => element == Element::F64 && f64::from_bits(bits).is_nan(),
                };
                if is_nan { u64::MAX } else { bits }
            };
            let cells = found.len() * 8 / bytes;
            let index = (0..cells).find(|&index| cell(found, index) != cell(wanted, index))?;
            let (found, wanted) = (cell(found, index), cell(wanted, index));
            Some(format!(
                "cell {} of A{array} is {found:#x}, not {wanted:#x}",
                index as i64 - (start * 8 / bytes) as i64
            ))
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_bit_is_a_difference() {
        let arrays = [Operand {
            element: Element::I16,
            layout: Layout::Static,
            shape: vec![9],
            global: None,
            holds_divisors: false,
        }];
        let mut expected = Memory::new(&arrays, true);
        expected.fill(&Contents::random(&arrays, Floats::Signed, &mut Rng::with_seed(0)));
        let mut found = expected.clone();
        assert_eq!(found.difference_from(&expected, &arrays), None);
        let (buffer, start) = &mut found.buffers[0];
        buffer[*start + 1] ^= 1 << 16;
        assert!(found.difference_from(&expected, &arrays).is_some_and(|it| it.starts_with("cell 5 of A0")));
    }
}
