//! Compiles one kernel with each compiler.

use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;
use std::process::Command;
use std::thread;
use std::time::Instant;

use anyhow::{Context, Result};
use kiln_harness::{Convention, Kernel, Program, Toolchain, output_of, repository};
use serde::Serialize;

use crate::job::Job;
use crate::machine::Machine;

const NATIVE: &str = "-O3 -march=native";

#[derive(Clone, Copy, PartialEq, PartialOrd, clap::ValueEnum)]
pub enum Rivals {
    /// Nothing, so results go unchecked
    None,
    /// clang alone
    Clang,
    /// clang, and Polly in three settings
    All,
}

#[derive(Clone, Serialize)]
#[serde(tag = "compiler", rename_all = "snake_case")]
pub enum Compiler {
    Clang { flags: String },
    Polly { flags: String },
    Kiln(Optimization),
}

/// One run of `kiln opt`, from MLIR to LLVM IR, or of clang with the plugin, from C to an object file.
#[derive(Clone, Default, Serialize)]
pub struct Optimization {
    pub script_file: Option<String>,
    pub script: String,
    pub optimizer_seconds: f64,
    pub optimizer_megabytes: f64,
}

pub struct Contender {
    pub name: String,
    pub compiler: Compiler,
    pub program: Program,
}

pub struct Builder<'a> {
    pub tools: &'a Toolchain,
    pub machine: &'a Machine,
    pub rivals: Rivals,
    pub folder: &'a Path,
}

impl Builder<'_> {
    /// clang comes first, since its results are the reference.
    pub fn contenders(&self, job: &Job) -> Result<Vec<Contender>> {
        let folder = self.folder.join(&job.kernel.name);
        fs::create_dir_all(&folder).with_context(|| format!("cannot create {}", folder.display()))?;
        let link = |name: &str, compiler, convention| {
            let program =
                Program::link(self.tools, &folder.join(name).with_extension("o"), &job.kernel, convention)?;
            anyhow::Ok(Contender { name: name.to_owned(), compiler, program })
        };

        let c = job.source.with_extension("c");
        let mut contenders = Vec::new();
        if self.rivals >= Rivals::Clang {
            self.tools.compile(&c, NATIVE, &folder.join("clang.o"))?;
            contenders.push(link("clang", Compiler::Clang { flags: NATIVE.to_owned() }, Convention::C)?);
        }
        if self.rivals == Rivals::All {
            let polly = |(name, flags): (&str, String)| {
                self.compile_once(&c, &flags, &folder.join(name).with_extension("o"))?;
                link(name, Compiler::Polly { flags }, Convention::C)
            };
            let built = thread::scope(|scope| {
                let threads = polly_settings(self.machine).map(|setting| scope.spawn(|| polly(setting)));
                threads.map(|thread| thread.join().expect("compiling should not panic"))
            });
            contenders.extend(built.into_iter().collect::<Result<Vec<_>>>()?);
        }
        for (index, script) in job.scripts.iter().enumerate() {
            let name = if index == 0 { "kiln".to_owned() } else { format!("kiln-{}", index + 1) };
            let object = folder.join(&name).with_extension("o");
            let (optimization, convention) = if Kernel::is_c(&job.source) {
                (self.optimize_c(&job.source, script.as_deref(), &object)?, Convention::C)
            } else {
                (self.optimize_mlir(&job.source, script.as_deref(), &object)?, Convention::Mlir)
            };
            contenders.push(link(&name, Compiler::Kiln(optimization), convention)?);
        }
        Ok(contenders)
    }

    /// Polly takes up to minutes over a matrix product with run-time sizes, so its objects outlive the run.
    fn compile_once(&self, c: &Path, flags: &str, object: &Path) -> Result<()> {
        let mut key = DefaultHasher::new();
        let text = fs::read_to_string(c)?;
        let code: String = text.split_inclusive('\n').filter(|line| !line.starts_with("//!")).collect();
        (code.as_bytes(), flags, &self.machine.clang, &self.machine.processor).hash(&mut key);
        let cache = repository().join("target/polly-objects");
        let cached = cache.join(format!("{:016x}.o", key.finish()));
        if !cached.exists() {
            fs::create_dir_all(&cache)?;
            self.tools.compile(c, flags, &cached)?;
        }
        Ok(fs::copy(cached, object).map(drop)?)
    }

    fn optimize_mlir(&self, mlir: &Path, script: Option<&Path>, object: &Path) -> Result<Optimization> {
        let emit = |form: &str, output: &Path| {
            let mut kiln = self.tools.kiln();
            kiln.arg("opt").arg(mlir).args(["--emit", form, "-o"]).arg(output);
            kiln.args(script.into_iter().flat_map(|script| [Path::new("--script"), script]));
            kiln
        };
        let (applied, llvm_ir) = (object.with_extension("clay"), object.with_extension("ll"));
        output_of(&mut emit("script", &applied))?;
        let cost = Optimization::measure(&emit("llvm", &llvm_ir), script)?;
        self.tools.compile(&llvm_ir, NATIVE, object)?;
        Ok(Optimization { script: fs::read_to_string(applied)?, ..cost })
    }

    fn optimize_c(&self, c: &Path, script: Option<&Path>, object: &Path) -> Result<Optimization> {
        let emitted = tempfile::tempdir()?;
        let mut clang = self.tools.compiler_with_kiln(c, NATIVE, object);
        clang.arg("-mllvm").arg(format!("-kiln-emit-scripts={}", emitted.path().display()));
        if let Some(script) = script {
            clang.arg("-mllvm").arg(format!("-kiln-script={}", script.display()));
        }
        let cost = Optimization::measure(&clang, script)?;
        // The folder stays empty if no nest was raised.
        let files = fs::read_dir(&emitted)?.map(|entry| fs::read_to_string(entry?.path()));
        let applied: String = files.collect::<Result<_, _>>()?;
        fs::write(object.with_extension("clay"), &applied)?;
        Ok(Optimization { script: applied, ..cost })
    }
}

impl Optimization {
    /// Runs `command`, and fills in all but the script that it applied.
    fn measure(command: &Command, script_file: Option<&Path>) -> Result<Self> {
        // A child of this process would start out with this process's peak memory as its own.
        let (mut time, peak) = (Command::new("time"), tempfile::NamedTempFile::new()?);
        time.args(["--format=%M", "--output"]).arg(peak.path());
        let start = Instant::now();
        output_of(time.arg(command.get_program()).args(command.get_args()))?;
        Ok(Self {
            optimizer_seconds: start.elapsed().as_secs_f64(),
            optimizer_megabytes: fs::read_to_string(peak)?.trim().parse::<f64>()? * 1024.0 / 1e6,
            script_file: script_file.and_then(Path::file_name).map(|name| name.display().to_string()),
            script: String::new(),
        })
    }
}

/// No one setting is Polly's best on every kernel.
fn polly_settings(machine: &Machine) -> [(&'static str, String); 3] {
    // Where clang has turned a zeroing loop into `memset`, Polly gives up on the whole function.
    let serial = format!("{NATIVE} -fno-builtin -mllvm -polly -mllvm -polly-vectorizer=stripmine");
    let parallel = format!("{serial} -mllvm -polly-parallel");

    let bits = machine.vector_bits;
    let mut tuned = format!("{parallel} -mprefer-vector-width={bits}");
    let mut target = |setting: &str| tuned += &format!(" -mllvm -polly-target-{setting}");
    target(&format!("vector-register-bitwidth={bits}"));
    target("latency-vector-fma=4");
    target("throughput-vector-fma=2");
    for (level, ordinal) in [(1, "1st"), (2, "2nd")] {
        if let Some(cache) = machine.caches.iter().find(|cache| cache.level == level) {
            target(&format!("{ordinal}-cache-level-size={}", cache.bytes));
            target(&format!("{ordinal}-cache-level-associativity={}", cache.ways));
        }
    }
    [("polly", serial), ("polly-parallel", parallel), ("polly-tuned", tuned)]
}
