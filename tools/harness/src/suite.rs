//! The benchmark's kernels, in groups.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use itertools::Itertools;

use crate::repository;

/// The MLIR kernels whose algorithms PolyBench lacks.
const NOT_IN_POLYBENCH: [&str; 2] = ["beamforming.mlir", "convolution.mlir"];

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Suite {
    Mlir,
    Polybench,
    Applications,
    Irregular,
}

impl Suite {
    /// The file that Kiln is given for each kernel.
    pub fn files(self) -> Result<Vec<PathBuf>> {
        let c_files = |folder| files_with("c", &repository().join("tools/bench/kernels").join(folder));
        match self {
            Self::Mlir => benchmark_kernels(),
            Self::Applications => c_files("applications"),
            Self::Irregular => c_files("irregular"),
            Self::Polybench => {
                let shared = (benchmark_kernels()?.into_iter())
                    .filter(|mlir| !NOT_IN_POLYBENCH.iter().any(|name| mlir.ends_with(name)));
                Ok(shared.map(|mlir| mlir.with_extension("c")).chain(c_files("polybench")?).collect())
            }
        }
    }
}

/// Each benchmark kernel that is written in MLIR. Its C twin lies beside it.
pub fn benchmark_kernels() -> Result<Vec<PathBuf>> {
    files_with("mlir", &repository().join("tools/bench/kernels"))
}

/// Sorted.
pub fn files_with(extension: &str, folder: &Path) -> Result<Vec<PathBuf>> {
    let entries = fs::read_dir(folder).with_context(|| format!("cannot list {}", folder.display()))?;
    let paths: Vec<_> = entries.map_ok(|entry| entry.path()).try_collect()?;
    Ok(paths.into_iter().filter(|path| path.extension().is_some_and(|it| it == extension)).sorted().collect())
}
