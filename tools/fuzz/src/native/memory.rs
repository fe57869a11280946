//! The arrays of a compiled program.

use fastrand::Rng;
use kiln_harness::Element;

use crate::program::Operand;

/// Each array starts in the middle of a buffer that has room for any layout and overlap.
#[derive(Clone)]
pub struct Memory {
    buffers: Vec<Vec<u64>>,
}

impl Memory {
    /// Floats have full mantissas, so that any change of order shows. Half the integers are small enough to be bounds.
    pub fn random(arrays: &[Operand], random: &mut Rng) -> Memory {
        let cells = |array: &Operand| array.shape.iter().map(|size| size + 2).product::<i64>() as usize;
        let buffer = |array: &Operand| {
            let kin = arrays.iter().filter(|other| other.element == array.element);
            let (reach, bytes) = (2 * kin.map(cells).max().unwrap_or(0) + 64, array.element.bytes());
            let mut cell = || match array.element {
                Element::F32 => (random.f32() * 2.0 - 1.0).to_bits().into(),
                Element::F64 => (random.f64() * 2.0 - 1.0).to_bits(),
                _ if random.bool() => random.u64(..24),
                _ => random.u64(..) >> (64 - 8 * bytes),
            };
            let word = |_| (0..8 / bytes).fold(0, |word, index| word | cell() << (8 * bytes * index));
            (0..2 * (reach * bytes).div_ceil(8)).map(word).collect()
        };
        Memory { buffers: arrays.iter().map(buffer).collect() }
    }

    pub fn start(&mut self, array: usize) -> *mut u8 {
        let buffer = &mut self.buffers[array];
        buffer.as_mut_ptr().wrapping_add(buffer.len() / 2).cast()
    }

    /// The first cell that differs. All NaNs count as one, since their bits are unspecified.
    pub fn difference_from(&self, expected: &Memory, arrays: &[Operand]) -> Option<String> {
        let mut buffers =
            self.buffers.iter().zip(&expected.buffers).enumerate().filter(|(_, it)| it.0 != it.1);
        buffers.find_map(|(array, (found, wanted))| {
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
                index as i64 - cells as i64 / 2
            ))
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::program::Layout;

    #[test]
    fn one_bit_is_a_difference() {
        let arrays =
            [Operand { element: Element::I16, layout: Layout::Static, shape: vec![9], global: None }];
        let expected = Memory::random(&arrays, &mut Rng::with_seed(0));
        let mut found = expected.clone();
        assert_eq!(found.difference_from(&expected, &arrays), None);
        let middle = found.buffers[0].len() / 2;
        found.buffers[0][middle + 1] ^= 1 << 16;
        assert!(found.difference_from(&expected, &arrays).is_some_and(|it| it.starts_with("cell 5 of A0")));
    }
}
