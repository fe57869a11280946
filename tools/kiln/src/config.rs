//! `kiln config`.

use std::env::consts::{DLL_PREFIX, DLL_SUFFIX};
use std::process::ExitCode;

use anyhow::{Result, ensure};

/// Print where the parts of this installation are
#[derive(clap::Args)]
#[group(id = "part", required = true, multiple = false)]
pub struct Arguments {
    /// The plugin for `mlir-opt --load-dialect-plugin`
    #[arg(long)]
    mlir_plugin: bool,
    /// The LLVM installation that the plugin loads into
    #[arg(long)]
    llvm_prefix: bool,
}

pub fn run(arguments: &Arguments) -> Result<ExitCode> {
    if arguments.llvm_prefix {
        println!("{}", kiln_ir::LLVM_PREFIX);
    } else {
        let plugin =
            std::env::current_exe()?.with_file_name(format!("{DLL_PREFIX}kiln_mlir_plugin{DLL_SUFFIX}"));
        ensure!(plugin.exists(), "{} is missing; `cargo build --release` builds it", plugin.display());
        println!("{}", plugin.display());
    }
    Ok(ExitCode::SUCCESS)
}
