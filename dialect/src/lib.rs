//! The clay dialect: scripts as MLIR attributes.
