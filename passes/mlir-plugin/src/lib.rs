//! The plugin that mlir-opt loads.
