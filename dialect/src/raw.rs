//! The C functions of `definition/Clay.cpp`, and the one that it calls back.

use std::ffi::c_void;

use kiln_ir::sys::{MlirAttribute, MlirDialectRegistry, MlirStringCallback, MlirStringRef};
use kiln_ir::{Attribute, Registry};

/// The attributes of `Clay.td`. Their parts are the parameters there, in order.
#[derive(Clone, Copy, PartialEq)]
#[repr(C)]
pub enum Kind {
    #[expect(dead_code, reason = "only C++ makes one")]
    Other,
    Name,
    Constraint,
    Directive,
    Script,
}

impl Kind {
    fn parts(self) -> usize {
        match self {
            Kind::Other => 0,
            Kind::Name | Kind::Constraint => 1,
            Kind::Directive => 4,
            Kind::Script => 3,
        }
    }
}

unsafe extern "C" {
    fn kilnClayRegister(registry: MlirDialectRegistry);
    fn kilnClayJoin(kind: Kind, parts: *const Attribute) -> Attribute;
    fn kilnClaySplit(attribute: MlirAttribute, parts: *mut Attribute) -> Kind;
}

/// Adds the `clay` dialect to `registry`.
pub fn register(registry: Registry) {
    unsafe { kilnClayRegister(registry.raw()) }
}

pub fn join(kind: Kind, parts: &[Attribute]) -> Attribute {
    assert_eq!(parts.len(), kind.parts());
    unsafe { kilnClayJoin(kind, parts.as_ptr()) }
}

/// The parts of `attribute`, if it is of this kind.
pub fn split<const PARTS: usize>(kind: Kind, attribute: Attribute) -> Option<[Attribute; PARTS]> {
    let mut parts = [attribute; 4];
    let found = unsafe { kilnClaySplit(attribute.raw(), parts.as_mut_ptr()) };
    parts[..found.parts()].try_into().ok().filter(|_| found == kind)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn kilnClayCheck(parts: &[Attribute; 4], complain: MlirStringCallback, data: *mut c_void) {
    if let (Some(mistake), Some(complain)) = (crate::mistake(*parts), complain) {
        unsafe { complain(MlirStringRef::new(&mistake), data) }
    }
}
