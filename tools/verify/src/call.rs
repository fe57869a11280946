//! The arguments of one call.

use itertools::Itertools;
use kiln_ir::prelude::*;

use crate::scalar::{Number, mix};
use crate::signature::{Extent, Signature, cell_bytes};
use crate::view::{View, dense};

#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct Call {
    pub sizes: Vec<i64>,
    pub data: Data,
    pub seed: i64,
    /// The second array starts this many cells into the first.
    pub overlap: Option<(usize, usize, i64)>,
    pub pitch: Pitch,
    /// Whether arrays whose shape the program can see are much longer than the sizes say.
    pub is_roomy: bool,
}

/// What integers in memory are like. Each kind is tamer than the one before, for programs that take subscripts,
/// bounds or divisors from there.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub enum Data {
    #[default]
    Wide,
    Mixed,
    Small,
    Positive,
}

/// How far apart rows are, where the type leaves that open.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Pitch {
    #[default]
    Padded,
    Short,
    Zero,
    Negative,
}

impl Data {
    pub fn tamer(self) -> Option<Data> {
        match self {
            Data::Wide | Data::Mixed => Some(Data::Small),
            Data::Small => Some(Data::Positive),
            Data::Positive => None,
        }
    }

    /// The value that a hash stands for.
    pub fn draw(self, hash: i64, number: Number) -> i64 {
        let (dice, is_free) = (hash as u64 >> 40, !number.is_exact || number.width == 1);
        number.fit(match self {
            _ if is_free => hash,
            Data::Mixed if hash < 0 => (dice % 7) as i64 - 2,
            Data::Wide | Data::Mixed => mix(hash, 0),
            Data::Small => (dice % 4) as i64,
            Data::Positive => (dice % 3) as i64 + 1,
        })
    }
}

impl Call {
    /// The sizes that each array starts with, before it is fitted to the subscripts.
    pub fn least_shapes(&self, signature: &Signature) -> Vec<Vec<i64>> {
        let largest = self.sizes.iter().fold(0, |largest, &size| size.clamp(largest, 1 << 12));
        let size = |extent: &Extent| match *extent {
            Extent::Fixed(size) => size,
            Extent::Fitted(None) => 0,
            Extent::Fitted(Some(_)) if self.is_roomy => (largest + 8).pow(2),
            Extent::Fitted(Some(size)) => self.sizes[size].clamp(0, 1 << 20),
        };
        signature.arrays.iter().map(|array| array.extents.iter().map(size).collect()).collect()
    }

    /// Each array has the allocation of its own number, but for one that overlaps another. `None` if one is too large.
    pub fn views(&self, signature: &Signature, shapes: &[Vec<i64>]) -> Option<Vec<View>> {
        let mut views = Vec::new();
        for (number, (array, shape)) in signature.arrays.iter().zip(shapes).enumerate() {
            let (strides, offset) = array.ty.strides_and_offset()?;
            let dimensions =
                if array.ty.has_identity_layout() { dense(shape) } else { self.pitched(shape, &strides)? };
            let (allocation, distance) = match self.overlap {
                Some((host, guest, distance)) if guest == number => (host, distance),
                _ => (number, 0),
            };
            let (name, cell_bytes, offset) = (array.name.clone(), cell_bytes(array.ty), offset.unwrap_or(3));
            // Distances are between first cells, whatever the offsets.
            let pointer = distance.checked_sub(offset)?.checked_mul(cell_bytes)?;
            let array = Some(number);
            views.push(
                View { name, allocation, pointer, cell_bytes, offset, dimensions, span: 0..0, array }
                    .spanned()?,
            );
        }
        Some(views)
    }

    /// The open strides step over all that the fixed ones reach, unless the pitch is meant to overlap.
    fn pitched(&self, shape: &[i64], strides: &[Option<i64>]) -> Option<Vec<(i64, i64)>> {
        let reach = |(size, stride): (&i64, &Option<i64>)| {
            (size.max(&1) - 1).saturating_mul(stride.unwrap_or(0).abs())
        };
        let mut reached = shape.iter().zip(strides).map(reach).fold(1, i64::saturating_add);
        let mut dimensions = Vec::new();
        for (&size, stride) in shape.iter().zip(strides).rev() {
            let open = match self.pitch {
                Pitch::Padded => reached.checked_add(1)?,
                Pitch::Short => (reached / 2).max(1),
                Pitch::Zero => 0,
                Pitch::Negative => -reached,
            };
            dimensions.insert(0, (size, stride.unwrap_or(open)));
            if stride.is_none() {
                reached = reached.checked_add(open.abs().checked_mul(size.max(1) - 1)?)?;
            }
        }
        Some(dimensions)
    }

    /// Empty, or what follows a verb: ` with n = 3, m = 5`.
    pub fn describe(&self, signature: &Signature) -> String {
        let name = |array: usize| &signature.arrays[array].name;
        let mut parts =
            signature.sizes.iter().zip(&self.sizes).map(|(it, size)| format!("{it} = {size}")).collect_vec();
        parts.extend(
            self.overlap.map(|(host, guest, cells)| format!("{} at {} {cells:+}", name(guest), name(host))),
        );
        if self.pitch != Pitch::Padded {
            parts.push(format!("{:?} strides", self.pitch).to_lowercase());
        }
        if parts.is_empty() { String::new() } else { format!(" with {}", parts.join(", ")) }
    }
}
