//! The benchmark's kernels, in groups.

use std::path::PathBuf;

use anyhow::Result;

use crate::{Kernel, benchmark_kernels, repository};

/// The MLIR kernels whose algorithms PolyBench lacks.
const NOT_IN_POLYBENCH: [&str; 2] = ["beamforming.mlir", "convolution.mlir"];

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Suite {
    Mlir,
    Polybench,
    Applications,
}

impl Suite {
    /// The file that Kiln is given for each kernel.
    pub fn files(self) -> Result<Vec<PathBuf>> {
        let c_files =
            |folder| Kernel::files_with("c", &repository().join("tools/bench/kernels").join(folder));
        match self {
            Self::Mlir => benchmark_kernels(),
            Self::Applications => c_files("applications"),
            Self::Polybench => {
                let shared = (benchmark_kernels()?.into_iter())
                    .filter(|mlir| !NOT_IN_POLYBENCH.iter().any(|name| mlir.ends_with(name)));
                Ok(shared.map(|mlir| mlir.with_extension("c")).chain(c_files("polybench")?).collect())
            }
        }
    }
}
