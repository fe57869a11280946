//! Operations on whole memrefs.

use std::ops::Range;

use itertools::Itertools;

use super::{Frame, Machine, Observation, Result, Stop};
use crate::code::{Foreign, MemrefOperation, Register, Site};
use crate::memory::Allocation;
use crate::scalar::{Number, Scalar, mix};
use crate::view::{View, dense};

/// The bytes between two allocations.
const GAP: i64 = 4096;
/// No machine grants so many bytes, and `malloc` returns null.
const ADDRESS_SPACE: i64 = 1 << 48;

impl Machine<'_> {
    pub(super) fn allocate(&mut self, bytes: Range<i64>, is_given: bool) -> usize {
        let address = self.next_address.wrapping_add(GAP).wrapping_sub(bytes.start);
        self.next_address = address.wrapping_add(bytes.end).wrapping_add(GAP) & -GAP;
        self.allocations.push(Allocation {
            address,
            bytes,
            is_given,
            is_scratch: false,
            cells: Default::default(),
        });
        self.allocations.len() - 1
    }

    pub(super) fn free(&mut self, allocation: usize) {
        let allocation = &mut self.allocations[allocation];
        self.room_used -= std::mem::take(&mut allocation.cells).len();
        allocation.bytes = 0..0;
    }

    pub(super) fn deallocate(&mut self, site: Site, memref: Scalar) -> Result {
        let view = self.view(site, memref)?;
        if self.allocations[view.allocation].bytes.is_empty() && !view.span.is_empty() {
            return Err(self.fault(site, &format!("`{}` is freed twice", view.name)));
        }
        self.free(view.allocation);
        Ok(())
    }

    pub(super) fn memref_operation(
        &mut self,
        site: Site,
        operation: &MemrefOperation,
        frame: &Frame,
    ) -> Result<i64> {
        let number = |it: &Register| self.defined(site, frame[*it], "the layout of a memref");
        let view = |it: &Register| self.view(site, frame[*it]);
        let made = match operation {
            MemrefOperation::Size { memref, dimension } => {
                let size = view(memref)?.dimensions.get(number(dimension)? as usize);
                return size.map(|it| it.0).ok_or_else(|| self.fault(site, "a memref has no such dimension"));
            }
            MemrefOperation::Stride { memref, dimension } => {
                return Ok(view(memref)?.dimensions[*dimension].1);
            }
            MemrefOperation::Offset(memref) => return Ok(view(memref)?.offset),
            MemrefOperation::Address(memref) => {
                let view = view(memref)?;
                return Ok(self.allocations[view.allocation].address.wrapping_add(view.pointer));
            }
            MemrefOperation::Global(array) => return Ok(*array as i64),
            &MemrefOperation::Allocate { ref name, ref sizes, cell_bytes, .. } => {
                let dimensions = dense(&sizes.iter().map(number).collect::<Result<Vec<_>>>()?);
                let (name, allocation) = (name.clone(), self.allocations.len());
                View {
                    name,
                    allocation,
                    pointer: 0,
                    cell_bytes,
                    offset: 0,
                    dimensions,
                    span: 0..0,
                    array: None,
                }
            }
            MemrefOperation::Recast { source, shift, cell_bytes, layout } => {
                let dimension = |(size, stride)| Ok((number(size)?, number(stride)?));
                let source = view(source)?;
                View {
                    pointer: source.pointer.wrapping_add(number(shift)?),
                    cell_bytes: *cell_bytes,
                    offset: number(&layout.offset)?,
                    dimensions: layout
                        .sizes
                        .iter()
                        .zip(&layout.strides)
                        .map(dimension)
                        .collect::<Result<_>>()?,
                    array: None,
                    ..source.clone()
                }
            }
        };
        let made = made.spanned().filter(|view| view.dimensions.iter().all(|it| it.0 >= 0));
        let made = made.ok_or_else(|| self.fault(site, "a memref's size is negative, or overflows"))?;
        if let MemrefOperation::Allocate { on_stack, .. } = operation {
            let allocation = self.allocate(made.span.clone(), false);
            if made.span.end >= ADDRESS_SPACE {
                self.allocations[allocation].address = 0;
            }
            self.stack.extend(on_stack.then_some(allocation));
        }
        self.room_used += 2;
        self.views.push(made);
        Ok(self.views.len() as i64 - 1)
    }

    pub(super) fn foreign(&mut self, site: Site, foreign: &Foreign, frame: &mut Frame) -> Result {
        let memrefs = foreign.memrefs.iter().map(|it| frame[it.0]).collect_vec();
        self.observe(Some(site), foreign.scalars.iter().map(|&it| frame[it]).collect(), &memrefs)?;
        let mut hash = mix(self.call.seed, self.observations.len() as i64);
        let mut draw = |machine: &mut Self, number: Number| {
            hash = mix(hash, 1);
            machine.has_drawn_integers |= number.is_exact;
            Scalar::new(machine.call.data.draw(hash, number))
        };
        for &(memref, number) in &foreign.memrefs {
            for place in self.places(frame[memref])? {
                let value = draw(self, number);
                self.write(site, place, value, number);
            }
        }
        foreign.results.iter().for_each(|&(to, number)| frame[to] = draw(self, number));
        Ok(())
    }

    pub(super) fn observe(&mut self, site: Option<Site>, scalars: Vec<Scalar>, memrefs: &[Scalar]) -> Result {
        const WHOLE: Number = Number { width: 64, is_exact: false };
        let mut arrays = Vec::new();
        for &memref in memrefs.iter().filter(|memref| !memref.is_poison) {
            let cells = self.places(memref)?.into_iter().map(|place| self.read(place, WHOLE)).collect_vec();
            self.room_used += cells.len() / 2;
            arrays.push((self.views[memref.bits as usize].clone(), cells));
        }
        self.room_used += 2;
        self.observations.push(Observation { site, scalars, arrays, digest: self.digest });
        Ok(())
    }

    /// The cells of a memref, row by row.
    fn places(&mut self, memref: Scalar) -> Result<Vec<(usize, i64)>> {
        let cells = if memref.is_poison { 0 } else { self.views[memref.bits as usize].cells() };
        if cells as usize > super::ROOM {
            return Err(Stop::TooLong.into());
        }
        self.spend(4 * cells as u64)?;
        let place = |cell| {
            let view = &self.views[memref.bits as usize];
            (view.allocation, view.byte(view.subscripts(cell).into_iter(), 0))
        };
        Ok((0..cells).map(place).collect())
    }
}
