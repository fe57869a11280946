//! `kiln config`.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result};
use clap_complete::{Generator, Shell};

use crate::files;

/// Where each shell looks, below `share`.
const COMPLETIONS: [(Shell, &str); 3] = [
    (Shell::Bash, "bash-completion/completions"),
    (Shell::Fish, "fish/vendor_completions.d"),
    (Shell::Zsh, "zsh/vendor-completions"),
];

/// Print where the parts of this installation are, or write its man pages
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
    /// Write the man pages and the shells' completions into a folder such as ~/.local/share
    #[arg(long, value_name = "FOLDER")]
    write_help: Option<PathBuf>,
}

pub fn run(arguments: &Arguments, command: clap::Command) -> Result<ExitCode> {
    if let Some(share) = &arguments.write_help {
        write_help(command, share).with_context(|| format!("cannot write to {}", share.display()))?;
    } else if arguments.llvm_prefix {
        files::write(None, &format!("{}\n", kiln_ir::LLVM_PREFIX))?;
    } else {
        let host = if arguments.clang_plugin { "clang" } else { "mlir" };
        files::write(None, &format!("{}\n", kiln_command::plugin(host)?.display()))?;
    }
    Ok(ExitCode::SUCCESS)
}

fn write_help(mut command: clap::Command, share: &Path) -> Result<()> {
    let folder = |name: &str| fs::create_dir_all(share.join(name)).map(|()| share.join(name));
    clap_mangen::generate_to(command.clone(), folder("man/man1")?)?;
    for (shell, place) in COMPLETIONS {
        // The generators panic if they cannot write.
        let mut text = Vec::new();
        clap_complete::generate(shell, &mut command, "kiln", &mut text);
        fs::write(folder(place)?.join(shell.file_name("kiln")), text)?;
    }
    Ok(())
}
