//! isl's C interface, from its own headers.

#![allow(non_camel_case_types, non_upper_case_globals, dead_code, clippy::upper_case_acronyms)]

include!(concat!(env!("OUT_DIR"), "/bindings.rs"));

pub use self::{
    isl_dim_cst as CONSTANT, isl_dim_div as DIVISION, isl_dim_in as INPUT, isl_dim_param as PARAMETER,
    isl_dim_set as VARIABLE,
};
