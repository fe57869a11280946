//! Loads and stores, and all that they must not do.

use itertools::Itertools;

use super::{Frame, Machine, Result, Stop};
use crate::code::{Access, Block, Site};
use crate::memory::Touch;
use crate::scalar::{Number, Scalar, mix};
use crate::view::View;

/// A given array does not grow past this size in any dimension.
const LONGEST_EXTENT: i64 = 1 << 20;

/// An allocation and a byte of it.
pub(super) type Place = (usize, i64);

impl Machine<'_> {
    /// `None` if the mask is off.
    pub(super) fn load(&mut self, site: Site, access: &Access, frame: &Frame) -> Result<Option<Scalar>> {
        let place = self.reach(site, access, Touch::Read, frame)?;
        Ok(place.map(|place| self.read(place, access.number)))
    }

    pub(super) fn store(&mut self, site: Site, value: Scalar, access: &Access, frame: &Frame) -> Result {
        if let Some(place) = self.reach(site, access, Touch::Write, frame)? {
            self.write(site, place, value, access.number);
        }
        Ok(())
    }

    pub(super) fn update(
        &mut self,
        site: Site,
        access: &Access,
        change: &Block,
        frame: &mut Frame,
    ) -> Result {
        if let Some(place) = self.reach(site, access, Touch::Atomic, frame)? {
            frame[change.arguments[0]] = self.read(place, access.number);
            self.block(change, frame)?;
            self.write(site, place, frame[change.yielded[0]], access.number);
        }
        Ok(())
    }

    pub(super) fn read(&mut self, (allocation, byte): Place, number: Number) -> Scalar {
        let memory = &self.allocations[allocation];
        match memory.cells.get(&byte).and_then(|cell| cell.value) {
            Some((value, _)) => Scalar { bits: number.fit(value.bits), ..value },
            None if memory.is_given => {
                self.has_drawn_integers |= number.is_exact;
                self.given((allocation, byte), number)
            }
            None => Scalar::POISON,
        }
    }

    fn given(&self, (allocation, byte): Place, number: Number) -> Scalar {
        Scalar::new(self.call.data.draw(mix(mix(self.call.seed, allocation as i64), byte), number))
    }

    pub(super) fn write(&mut self, site: Site, (allocation, byte): Place, value: Scalar, number: Number) {
        let given = self.given((allocation, byte), number);
        let memory = &mut self.allocations[allocation];
        let before = memory.cells.len();
        let cell = memory.cells.entry(byte).or_default();
        let old = cell.value.replace((value, site)).map_or(given, |it| it.0);
        cell.is_unchanged = value == given;
        self.room_used += memory.cells.len() - before;
        self.has_stored[site.0 as usize] = true;
        if memory.is_given && !memory.is_scratch {
            let hash = |value: Scalar| mix(memory.address.wrapping_add(byte), value.bits);
            self.digest.bits ^= hash(value) ^ hash(old);
            self.digest.is_poison |= value.is_poison;
        }
    }

    pub(super) fn view(&self, site: Site, memref: Scalar) -> Result<&View> {
        Ok(&self.views[self.defined(site, memref, "a memref")? as usize])
    }

    /// The cell that an access may touch now, or `None` if its mask is off.
    fn reach(&mut self, site: Site, access: &Access, touch: Touch, frame: &Frame) -> Result<Option<Place>> {
        if let Some(mask) = access.mask
            && self.defined(site, frame[mask], "a mask")? == 0
        {
            return Ok(None);
        }
        let view = self.view(site, frame[access.memref])?;
        let mut is_inside = true;
        for (&subscript, &(size, _)) in access.subscripts.iter().zip(&view.dimensions) {
            is_inside &= (0..size).contains(&self.defined(site, frame[subscript], "a subscript")?);
        }
        let subscripts = access.subscripts.iter().map(|&it| frame[it].bits);
        let (allocation, byte) = (view.allocation, view.byte(subscripts, access.lane.unwrap_or(0).into()));
        if access.lane.is_some() {
            is_inside = view.span.contains(&byte);
        }
        let place = (allocation, byte.wrapping_add(access.part.into()));
        let is_inside = is_inside && self.allocations[allocation].bytes.contains(&byte);
        // A lane may lie within the array and yet past the end of its row.
        let will_fit = (!is_inside || access.lane.is_some()) && self.lengthen(access, frame);
        if !is_inside && !will_fit {
            return Err(self.out_of_bounds(site, access, touch, frame));
        }
        if !self.threads.teams.is_empty() {
            let cells = &mut self.allocations[allocation].cells;
            let before = cells.len();
            let outcome = self.threads.touch(cells.entry(place.1).or_default(), touch, site);
            self.room_used += cells.len() - before;
            outcome.map_err(|(other, other_site)| {
                let (cell, there) = (self.cell_name(access, frame), self.place(other_site));
                let (verb, other) = (touch.verb(), other.verb());
                let why = format!(
                    "one iteration of a parallel loop {verb} {cell}, which another {other} at {there}"
                );
                self.fault(site, &why)
            })?;
        }
        if touch != Touch::Read && self.watched.as_ref().is_some_and(|it| (it.0, it.1) == place) {
            self.watched = Some((place.0, place.1, self.cell_name(access, frame)));
        }
        Ok(Some(place))
    }

    /// Notes that a given array must be long enough for the access, if shapes are being measured and it can be.
    fn lengthen(&mut self, access: &Access, frame: &Frame) -> bool {
        let array = self.views[frame[access.memref].bits as usize].array;
        let Some((shapes, array)) = self.needed_shapes.as_mut().zip(array) else { return false };
        let subscripts = subscripts(access, frame);
        let can_fit = subscripts.clone().all(|index| (0..LONGEST_EXTENT).contains(&index));
        if can_fit {
            shapes[array].iter_mut().zip(subscripts).for_each(|(size, index)| *size = (*size).max(index + 1));
        }
        can_fit
    }

    #[cold]
    fn out_of_bounds(&self, site: Site, access: &Access, touch: Touch, frame: &Frame) -> Box<Stop> {
        let view = &self.views[frame[access.memref].bits as usize];
        let shape = view.dimensions.iter().map(|it| it.0).join(" x ");
        let why = match self.allocations[view.allocation].bytes.is_empty() && !view.span.is_empty() {
            true => "after its memory has been freed".to_owned(),
            false => format!("outside its {shape} cells"),
        };
        self.fault(site, &format!("it {} {}, {why}", touch.verb(), self.cell_name(access, frame)))
    }

    fn cell_name(&self, access: &Access, frame: &Frame) -> String {
        self.views[frame[access.memref].bits as usize].cell_name(&subscripts(access, frame).collect_vec())
    }
}

fn subscripts(access: &Access, frame: &Frame) -> impl Iterator<Item = i64> + Clone {
    let lane =
        |dimension: usize| access.lane.filter(|_| dimension + 1 == access.subscripts.len()).unwrap_or(0);
    access
        .subscripts
        .iter()
        .enumerate()
        .map(move |(dimension, &it)| frame[it].bits.wrapping_add(lane(dimension).into()))
}
