//! A model as a program.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};
use itertools::Itertools;
use kiln_runner::{Toolchain, output_of};

use super::Model;

/// Upstream's way from tensors to buffers.
const BUFFERIZATION: &str = "canonicalize,one-shot-bufferize{allow-return-allocs-from-loops bufferize-function-boundaries LAYOUT},canonicalize,\
    buffer-deallocation-pipeline,convert-bufferization-to-memref,convert-linalg-to-affine-loops,canonicalize";

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Lowering {
    Stock,
    /// `kiln-pipeline`.
    Kiln,
    /// Kiln's passes, on arguments whose strides bufferization has left open.
    KilnWithDefaultLayouts,
}

pub struct Outcome {
    pub digest: u64,
    pub magnitude: f64,
    pub seconds: f64,
    pub kilobytes: u64,
}

impl Outcome {
    /// Runs a program that prints one.
    pub fn of(command: &mut Command) -> Result<Outcome> {
        let text = output_of(command)?;
        let (digest, magnitude, seconds, kilobytes) =
            text.split_whitespace().collect_tuple().context("no result is printed")?;
        Ok(Outcome {
            digest: digest.parse()?,
            magnitude: magnitude.parse()?,
            seconds: seconds.parse()?,
            kilobytes: kilobytes.parse()?,
        })
    }
}

impl Model {
    /// Its affine loops, in a file in `folder`.
    pub fn bufferize(&self, tools: &Toolchain, has_identity_layouts: bool, folder: &Path) -> Result<PathBuf> {
        let [tensors, loops] = ["mlir", "loops.mlir"].map(|it| folder.join(format!("{}.{it}", self.name)));
        let layout =
            if has_identity_layouts { "function-boundary-type-conversion=identity-layout-map" } else { "" };
        fs::write(&tensors, &self.mlir)?;
        let mut opt = tools.mlir_opt(&tensors, &BUFFERIZATION.replace("LAYOUT", layout))?;
        output_of(opt.args(["--mlir-print-debuginfo", "-o"]).arg(&loops)).map(|_| loops)
    }

    /// A program that takes the seconds for which to run it, and prints an [`Outcome`].
    pub fn build(&self, tools: &Toolchain, lowering: Lowering, cpu: &str, folder: &Path) -> Result<PathBuf> {
        let stem = format!("{}.{lowering:?}", self.name);
        let [lowered, llvm_ir, object, driver, program] =
            ["llvm.mlir", "ll", "o", "c", "out"].map(|it| folder.join(format!("{stem}.{it}")));
        let (input, passes) = match lowering {
            Lowering::Kiln => {
                let tensors = folder.join(format!("{}.mlir", self.name));
                fs::write(&tensors, &self.mlir)?;
                (tensors, format!("kiln-pipeline{{cpu={cpu}}}"))
            }
            _ => (
                self.bufferize(tools, lowering == Lowering::Stock, folder)?,
                format!("kiln-optimize{{cpu={cpu}}},kiln-lower{{cpu={cpu}}}"),
            ),
        };
        if lowering == Lowering::Stock {
            tools.lower_plainly(&input, &llvm_ir)?;
        } else {
            output_of(tools.mlir_opt(&input, &passes)?.arg("-o").arg(&lowered))?;
            tools.translate(&lowered, &llvm_ir)?;
        }
        tools.compile(&llvm_ir, &format!("-O3 -march={cpu}"), &object)?;
        fs::write(&driver, self.driver())?;
        let mut linker = tools.linker();
        linker.args(["-O1", "-ffp-contract=off"]).args([&driver, &object]).args([
            "-Wl,--as-needed",
            "-lmlir_c_runner_utils",
            "-o",
        ]);
        output_of(linker.arg(&program)).map(|_| program)
    }

    /// A call without a result draws the arguments.
    pub fn driver(&self) -> String {
        let drawn = self.arguments.iter().enumerate().map(|(at, it)| {
            let (rank, sizes, [least, most]) = (it.shape.len(), it.shape.iter().join(", "), it.range);
            format!(
                "a[{at}] = draw({at}, {rank}, (int64_t[]){{{sizes}}}, {least:?}, {most:?}, {});",
                u8::from(it.is_index)
            )
        });
        let count = self.arguments.len();
        format!(
            "#define RANK {}\n{}\nvoid _mlir_ciface_forward(void *{});
static void call(struct memref *result) {{
  static struct memref a[{count}];
  if (result) return _mlir_ciface_forward(result, {});\n{}\n}}\n",
            self.result_rank,
            include_str!("driver.c"),
            ", void *".repeat(count),
            (0..count).map(|it| format!("a + {it}")).join(", "),
            drawn.format("\n")
        )
    }
}
