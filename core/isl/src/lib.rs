//! isl
