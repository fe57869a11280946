//! Builders from MLIR's TableGen files, for the operations that `melior::dialect` has none for. They neither count
//! operand segments, nor add a result that has no name in TableGen and no type inference.

#![allow(clippy::all, rustdoc::all)]

// What `dialect!` generates names two marker types that melior has only with its feature `ods-dialects`, which generates
// thirty dialects. So this crate stands in for melior there.
extern crate melior as upstream;
extern crate self as melior;

use upstream::{Context, Error, ir};

#[doc(hidden)]
pub mod dialect {
    pub mod ods {
        pub mod __private {
            pub struct Set;
            pub struct Unset;
        }
    }
}

upstream::dialect! { name: "affine", files: ["mlir/Dialect/Affine/IR/AffineOps.td"] }
upstream::dialect! { name: "complex", files: ["mlir/Dialect/Complex/IR/ComplexOps.td"] }
upstream::dialect! { name: "llvm", files: ["mlir/Dialect/LLVMIR/LLVMOps.td"] }
upstream::dialect! { name: "math", files: ["mlir/Dialect/Math/IR/MathOps.td"] }
upstream::dialect! { name: "memref", files: ["mlir/Dialect/MemRef/IR/MemRefOps.td"] }
upstream::dialect! { name: "omp", files: ["mlir/Dialect/OpenMP/OpenMPOps.td"] }
upstream::dialect! { name: "scf", files: ["mlir/Dialect/SCF/IR/SCFOps.td"] }
upstream::dialect! { name: "ub", files: ["mlir/Dialect/UB/IR/UBOps.td"] }
upstream::dialect! { name: "vector", files: ["mlir/Dialect/Vector/IR/VectorOps.td"] }
