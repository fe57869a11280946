//! The types of values.

use std::fmt;
use std::sync::Arc;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Type {
    /// The 64 bits of a bound or a subscript.
    Index,
    Integer(u32),
    /// IEEE's, of 32 or 64 bits.
    Float(u32),
    /// An address that is only handed on.
    Pointer,
    Foreign(Arc<Foreign>),
}

/// What core has to know of any other type of the host's.
#[derive(Debug, PartialEq, Eq, Hash)]
pub struct Foreign {
    pub name: String,
    /// The width, if it is a number that can be a lane of a vector.
    pub bits: Option<u32>,
    /// The size, if an array can hold it.
    pub bytes: Option<usize>,
}

impl Type {
    /// The width, if it can be a lane of a vector.
    pub fn bits(&self) -> Option<u32> {
        match self {
            Type::Index => Some(64),
            Type::Integer(bits) | Type::Float(bits) => Some(*bits),
            Type::Pointer => None,
            Type::Foreign(foreign) => foreign.bits,
        }
    }

    pub fn is_scalar(&self) -> bool {
        self.bits().is_some()
    }

    /// The distance between neighbours, if an array can hold it.
    pub fn bytes(&self) -> Option<usize> {
        match self {
            Type::Foreign(foreign) => foreign.bytes,
            _ => Some((self.bits()? as usize).div_ceil(8).next_power_of_two()),
        }
    }
}

impl fmt::Display for Type {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Type::Index => write!(formatter, "index"),
            Type::Integer(bits) => write!(formatter, "i{bits}"),
            Type::Float(bits) => write!(formatter, "f{bits}"),
            Type::Pointer => write!(formatter, "ptr"),
            Type::Foreign(foreign) => write!(formatter, "{}", foreign.name),
        }
    }
}
