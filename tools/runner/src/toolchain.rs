//! The programs that turn a kernel into an object file: Kiln, and LLVM's own.

use std::env;
use std::env::consts::{DLL_PREFIX, DLL_SUFFIX};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::OnceLock;

use anyhow::{Context, Result, ensure};

/// Upstream passes alone, so that the reference owes nothing to Kiln.
const STOCK_LOWERING: &str = "builtin.module(convert-linalg-to-affine-loops, convert-vector-to-scf, \
    expand-strided-metadata, lower-affine, arith-expand, convert-scf-to-cf, convert-vector-to-llvm, \
    convert-math-to-llvm, convert-math-to-libm, convert-to-llvm, reconcile-unrealized-casts)";

#[derive(Debug)]
pub struct Toolchain {
    llvm: PathBuf,
    folder: PathBuf,
    plugin: OnceLock<PathBuf>,
}

impl Toolchain {
    /// Uses the `kiln` in `folder`, and the LLVM that `KILN_LLVM_PREFIX` names now, or named during the build.
    pub fn new(folder: &Path) -> Self {
        let llvm = env::var_os("KILN_LLVM_PREFIX").unwrap_or_else(|| env!("KILN_LLVM_PREFIX").into());
        Self { llvm: llvm.into(), folder: folder.to_owned(), plugin: OnceLock::new() }
    }

    /// Uses the `kiln` that was built together with the running program.
    pub fn beside_this_program() -> Result<Self> {
        Ok(Self::new(env::current_exe()?.parent().context("the program is in no folder")?))
    }

    pub fn plugin(&self) -> Result<&Path> {
        if self.plugin.get().is_none() {
            let path = output_of(self.kiln().args(["config", "--mlir-plugin"]))?;
            self.plugin.get_or_init(|| path.trim_end().into());
        }
        Ok(self.plugin.wait())
    }

    /// The stock `mlir-opt` with the plugin loaded, set to run `passes` on `input`.
    pub fn mlir_opt(&self, input: &Path, passes: &str) -> Result<Command> {
        let mut opt = self.llvm("mlir-opt");
        opt.arg(input).arg("--load-dialect-plugin").arg(self.plugin()?);
        opt.arg(format!("--pass-pipeline=builtin.module({passes})"));
        Ok(opt)
    }

    pub fn kiln(&self) -> Command {
        self.built("kiln")
    }

    /// One of this workspace's programs.
    pub fn built(&self, program: &str) -> Command {
        Command::new(self.folder.join(program))
    }

    pub fn llvm(&self, tool: &str) -> Command {
        Command::new(self.llvm.join("bin").join(tool))
    }

    /// clang, set to link with LLVM's OpenMP runtime and find its other libraries.
    pub fn linker(&self) -> Command {
        let libraries = self.llvm.join("lib");
        let mut clang = self.llvm("clang");
        clang
            .args(["-fopenmp", "-lm"])
            .arg("-L")
            .arg(&libraries)
            .args(["-Xlinker", "-rpath", "-Xlinker"])
            .arg(&libraries);
        clang
    }

    /// Turns MLIR into LLVM IR without Kiln.
    pub fn lower_plainly(&self, mlir: &Path, llvm_ir: &Path) -> Result<()> {
        let lowered = llvm_ir.with_extension("lowered.mlir");
        let pipeline = format!("--pass-pipeline={STOCK_LOWERING}");
        output_of(self.llvm("mlir-opt").arg(mlir).arg(pipeline).arg("-o").arg(&lowered))?;
        self.translate(&lowered, llvm_ir)
    }

    /// Turns MLIR's LLVM dialect into LLVM IR.
    pub fn translate(&self, lowered: &Path, llvm_ir: &Path) -> Result<()> {
        output_of(self.llvm("mlir-translate").arg("--mlir-to-llvmir").arg(lowered).arg("-o").arg(llvm_ir))
            .map(drop)
    }

    /// Compiles C or LLVM IR.
    pub fn compile(&self, source: &Path, flags: &str, object: &Path) -> Result<()> {
        output_of(&mut self.compiler(source, flags, object)).map(drop)
    }

    /// clang, set to compile C with Kiln's plugin.
    pub fn compiler_with_kiln(&self, source: &Path, flags: &str, object: &Path) -> Command {
        let plugin = self.folder.join(format!("{DLL_PREFIX}kiln_clang_plugin{DLL_SUFFIX}"));
        let mut clang = self.compiler(source, flags, object);
        clang.arg("-fopenmp").arg(format!("-fpass-plugin={}", plugin.display()));
        clang
    }

    /// A multiplication and an addition are never fused, since that changes the bits.
    fn compiler(&self, source: &Path, flags: &str, object: &Path) -> Command {
        let mut clang = self.llvm("clang");
        clang
            .args(["-c", "-fPIC", "-ffp-contract=off", "-Wno-override-module"])
            .args(flags.split_whitespace());
        clang.arg(source).arg("-o").arg(object);
        clang
    }
}

/// How a command of [`within`] says that it was stopped.
pub const TIMED_OUT: i32 = 124;

/// The same program and arguments, stopped after this many seconds.
pub fn within(seconds: f64, command: &Command) -> Command {
    let mut limited = Command::new("timeout");
    // To `timeout`, 0 means no limit.
    limited.args(["--foreground", "--kill-after=1", &format!("{:.2}", seconds.max(0.01))]);
    limited.arg(command.get_program()).args(command.get_args());
    limited
}

/// Runs a command that must succeed, and returns what it printed.
pub fn output_of(command: &mut Command) -> Result<String> {
    let output =
        command.output().with_context(|| format!("cannot start {}", command.get_program().display()))?;
    let complaint = String::from_utf8_lossy(&output.stderr);
    ensure!(output.status.success(), "{command:?} ended with {}\n{}", output.status, complaint.trim_end());
    Ok(String::from_utf8(output.stdout)?)
}
