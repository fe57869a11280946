//! One MLIR module, built with and without Kiln by the stock tools.

use std::fmt;
use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result, bail, ensure};
use kiln_runner::{Call, Convention, Kernel, Program, Toolchain, output_of, within};
use tempfile::TempDir;

/// An optimizer that runs for longer is taken to hang.
const HANG_SECONDS: u32 = 120;

pub struct Trial<'a> {
    tools: &'a Toolchain,
    folder: TempDir,
    input: PathBuf,
    /// For the optimized build. Level 0 is much quicker, but hides false promises made to LLVM.
    pub clang_level: u8,
}

/// The stages of one optimized build.
pub struct Optimized {
    pub remarks: String,
    pub mlir: String,
    pub llvm_ir: String,
    pub object: PathBuf,
}

/// The errors with which `kiln-optimize` has turned its input down.
#[derive(Debug)]
pub struct Refusal(String);

impl fmt::Display for Refusal {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(&self.0)
    }
}

impl<'a> Trial<'a> {
    pub fn new(tools: &'a Toolchain, mlir: &str) -> Result<Self> {
        let folder = tempfile::tempdir()?;
        let input = folder.path().join("input.mlir");
        fs::write(&input, mlir)?;
        Ok(Self { tools, folder, input, clang_level: 1 })
    }

    /// Saves a script, and returns the pass option that names it.
    pub fn script_option(&self, script: &str) -> Result<String> {
        let path = self.folder.path().join("script.clay");
        fs::write(&path, script)?;
        Ok(format!("script={}", path.display()))
    }

    /// The script that `kiln opt` emits, given the options of `kiln-optimize`.
    pub fn script(&self, options: &str) -> Result<String> {
        let flags = options.split_whitespace().map(|option| match option {
            "thresholds=false" => "--no-thresholds".to_owned(),
            _ => format!("--{option}"),
        });
        output_of(self.tools.kiln().arg("opt").arg(&self.input).arg("--emit=script").args(flags))
    }

    /// Runs `kiln-optimize` with these options. Returns the new module, and the remarks.
    pub fn transform(&self, options: &str) -> Result<(String, String)> {
        let optimize = self.tools.mlir_opt(&self.input, &format!("kiln-optimize{{{options}}}"))?;
        let output = within(HANG_SECONDS.into(), &optimize).output()?;
        let remarks = String::from_utf8(output.stderr)?;
        ensure!(output.status.code() != Some(1), Refusal(remarks));
        ensure!(output.status.success(), "kiln-optimize ended with {}\n{remarks}", output.status);
        Ok((String::from_utf8(output.stdout)?, remarks))
    }

    /// Transforms, lowers and compiles. The object file lasts until the next call.
    pub fn optimize(&self, options: &str) -> Result<Optimized> {
        let file = |extension| self.folder.path().join("optimized").with_extension(extension);
        let (transformed, lowered, llvm_ir, object) =
            (file("mlir"), file("lowered.mlir"), file("ll"), file("o"));
        let (mlir, remarks) = self.transform(options)?;
        fs::write(&transformed, &mlir)?;
        output_of(self.tools.mlir_opt(&transformed, "kiln-lower")?.arg("-o").arg(&lowered))?;
        self.tools.translate(&lowered, &llvm_ir)?;
        self.tools.compile(&llvm_ir, &format!("-O{} -march=native", self.clang_level), &object)?;
        Ok(Optimized { remarks, mlir, llvm_ir: fs::read_to_string(llvm_ir)?, object })
    }

    /// The unoptimized program.
    pub fn reference(&self, kernel: &Kernel) -> Result<Program> {
        let (llvm_ir, object) = (self.folder.path().join("plain.ll"), self.folder.path().join("plain.o"));
        self.tools.lower_plainly(&self.input, &llvm_ir)?;
        self.tools.compile(&llvm_ir, "-O0", &object)?;
        Program::link(self.tools, &object, kernel, Convention::Mlir)
    }

    /// Fails unless `optimized` leaves the same bits as `reference` after every call, on one thread and on three.
    pub fn compare(
        &self,
        kernel: &Kernel,
        reference: &Program,
        optimized: &Optimized,
        calls: &[Call],
    ) -> Result<()> {
        let program = Program::link(self.tools, &optimized.object, kernel, Convention::Mlir)?;
        let expected = reference.run(calls, 1).context("the unoptimized program fails")?;
        for threads in [1, 3] {
            let found =
                program.run(calls, threads).with_context(|| format!("a crash on {threads} threads"))?;
            for ((call, found), expected) in calls.iter().zip(found).zip(&expected) {
                if let Some(difference) = found.difference_from(expected) {
                    bail!("wrong bits: {} on {threads} threads: {difference}", call.label);
                }
            }
        }
        Ok(())
    }
}

impl Optimized {
    pub fn is_transformed(&self) -> bool {
        self.mlir.contains("clay.applied")
    }

    pub fn is_threaded(&self) -> bool {
        self.llvm_ir.contains("@__kmpc_fork_call")
    }

    /// Before LLVM's own vectorizer has had its turn.
    pub fn is_vectorized(&self) -> bool {
        self.llvm_ir.lines().any(|line| line.trim_start().starts_with("store <"))
    }
}
