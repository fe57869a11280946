//! What a function must be given.

use std::rc::Rc;

use itertools::Itertools;
use kiln_ir::prelude::*;

use crate::scalar::Number;

/// The marks of an argument that shares no written cell with another. The guard of a C kernel sees to Kiln's own.
const ALONE: [&str; 5] = ["llvm.noalias", "kiln.inspected", "kiln.scratch", "kiln.table", "kiln.unbounded"];

#[derive(Default)]
pub struct Signature<'c> {
    /// One for each register.
    pub parameters: Vec<Parameter>,
    /// The memref arguments, and then the globals.
    pub arrays: Vec<Array<'c>>,
    /// The names of the numbers that a call may choose.
    pub sizes: Vec<String>,
}

pub enum Parameter {
    Size(usize, Number),
    Data(Number),
    Array(usize),
}

pub struct Array<'c> {
    pub name: Rc<str>,
    pub ty: Type<'c>,
    pub extents: Vec<Extent>,
    /// The symbol of a global.
    pub global: Option<String>,
    /// Whether its contents matter to nothing after the call.
    pub is_scratch: bool,
    is_alone: bool,
    family: Option<Attribute<'c>>,
}

#[derive(Clone, Copy)]
pub enum Extent {
    Fixed(i64),
    /// As long as the original's subscripts need, and at least as long as the size of this number.
    Fitted(Option<usize>),
}

impl<'c> Signature<'c> {
    /// An error says what cannot be made up.
    pub fn of(
        function: OperationRef<'c>,
        globals: &[(String, Type<'c>)],
        source: &str,
    ) -> Result<Signature<'c>, String> {
        let mut signature = Signature::default();
        let marks = function.attribute("arg_attrs").ok().and_then(Attribute::as_array).unwrap_or_default();
        for (index, argument) in function.blocks()[0].arguments().into_iter().enumerate() {
            let (ty, number) = (argument.ty(), Number::of(argument.ty()));
            let name = name_at(argument.location(), source).unwrap_or(format!("arg{index}"));
            if ty.is_mem_ref() {
                let mark = |name| marks.get(index)?.entry(name);
                let is_alone = ALONE.into_iter().any(|it| mark(it).is_some());
                let (family, is_scratch) = (mark("kiln.family"), mark("kiln.scratch").is_some());
                let array = signature.array(&name, ty, shows_its_shape(argument))?;
                signature.parameters.push(Parameter::Array(signature.arrays.len()));
                signature.arrays.push(Array { is_alone, is_scratch, family, ..array });
            } else if ty.is_unranked_mem_ref() {
                return Err(format!("the checker cannot make up a `{ty}`"));
            } else if ty.is_scalar() && number.is_exact && number.width > 8 {
                signature.parameters.push(Parameter::Size(signature.sizes.len(), number));
                signature.sizes.push(name);
            } else {
                signature.parameters.extend((0..lanes(ty)).map(|_| Parameter::Data(number)));
            }
        }
        for (name, ty) in globals {
            let array = signature.array(name, *ty, false)?;
            signature.arrays.push(Array { global: Some(name.clone()), ..array });
        }
        Ok(signature)
    }

    fn array(&mut self, name: &str, ty: Type<'c>, shows_its_shape: bool) -> Result<Array<'c>, String> {
        if ty.strides_and_offset().is_none() {
            return Err(format!("the layout of `{ty}` is not strided"));
        }
        let extent = |(dimension, size): (usize, Option<i64>)| match size {
            Some(size) => Extent::Fixed(size),
            None => Extent::Fitted(shows_its_shape.then(|| {
                self.sizes.push(format!("size {dimension} of {name}"));
                self.sizes.len() - 1
            })),
        };
        let extents = ty.shape().into_iter().enumerate().map(extent).collect();
        Ok(Array {
            name: name.into(),
            ty,
            extents,
            global: None,
            is_scratch: false,
            is_alone: false,
            family: None,
        })
    }

    /// The pairs of arrays that the function must expect to overlap. The second is an argument.
    pub fn overlappable(&self) -> Vec<(usize, usize)> {
        let may_overlap = |&(host, guest): &(usize, usize)| {
            let (host, guest) = (&self.arrays[host], &self.arrays[guest]);
            let are_kin = host.family.is_some() && host.family == guest.family;
            !(host.is_alone || guest.is_alone || are_kin || guest.global.is_some())
                && cell_bytes(host.ty) == cell_bytes(guest.ty)
        };
        (0..self.arrays.len())
            .tuple_combinations()
            .map(|(guest, host)| (host, guest))
            .filter(may_overlap)
            .collect()
    }
}

/// Whether the program does more with a memref than to load and store its cells.
fn shows_its_shape(memref: Value) -> bool {
    memref
        .uses()
        .iter()
        .any(|(user, _)| !user.name_str().ends_with("load") && !user.name_str().ends_with("store"))
}

/// The name in a location, or the `%name` that it points to.
pub fn name_at(location: Location, source: &str) -> Option<String> {
    location.as_name().or_else(|| {
        let position = location.in_source()?;
        let line = source.lines().nth(position.line.checked_sub(1)?)?;
        let (before, after) = line.split_at_checked(position.column.checked_sub(1)?)?;
        let text = after.strip_prefix('%').or(before.trim().strip_prefix('%'))?;
        text.split(|it: char| !it.is_alphanumeric() && it != '_').next().map(String::from)
    })
}

pub fn lanes(ty: Type) -> usize {
    if ty.is_vector() { ty.shape().into_iter().flatten().product::<i64>() as usize } else { 1 }
}

pub fn cell_bytes(memref: Type) -> i64 {
    memref.element().bytes().unwrap_or(8) as i64
}
