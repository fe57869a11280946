//! `kiln config`.

use std::process::ExitCode;

use anyhow::Result;

/// Print where the parts of this installation are
#[derive(clap::Args)]
#[group(id = "part", required = true, multiple = false)]
pub struct Arguments {
    /// The plugin for `mlir-opt --load-dialect-plugin`
    #[arg(long)]
    mlir_plugin: bool,
    /// The plugin for `clang -fpass-plugin`
    #[arg(long)]
    clang_plugin: bool,
    /// The LLVM installation that the plugins load into
    #[arg(long)]
    llvm_prefix: bool,
}

pub fn run(arguments: &Arguments) -> Result<ExitCode> {
    if arguments.llvm_prefix {
        println!("{}", kiln_ir::LLVM_PREFIX);
    } else {
        let host = if arguments.clang_plugin { "clang" } else { "mlir" };
        println!("{}", kiln_command::plugin(host)?.display());
    }
    Ok(ExitCode::SUCCESS)
}
