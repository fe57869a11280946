//! Lifts, generates and lowers MLIR.
