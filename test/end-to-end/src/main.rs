//! Programs go through Kiln and the stock tools, run, and are compared with their unoptimized selves.

mod benchmark;
mod clang;
mod fortran;
mod kernels;
mod linalg;
mod models;
mod other_targets;
mod reproducible;
mod sanitizer;
mod scale;
mod stored;
mod stories;
mod support;
mod sync_free;
mod traps;
