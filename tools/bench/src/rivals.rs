//! Compiles one kernel with the other compilers.

use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;
use std::process::Command;
use std::thread;

use anyhow::{Context, Result};
use kiln_harness::{Convention, Program, output_of, repository};

use crate::build::{Builder, Compiler, Contender, Rivals};
use crate::job::Job;
use crate::machine::Machine;

const PLUTO: &str = "--tile --parallel";
/// Pluto does not finish on some stencils.
const PLUTO_SECONDS: f64 = 300.0;

impl Builder<'_> {
    /// clang comes first, since its results are the reference.
    pub fn rivals(&self, job: &Job, folder: &Path) -> Result<Vec<Contender>> {
        let object = |name: &str| folder.join(name).with_extension("o");
        let link = |name: &str, compiler: Compiler, libraries: &[&str]| {
            let program =
                Program::link_with(self.tools, &object(name), &job.kernel, Convention::C, libraries)?;
            anyhow::Ok(Contender { name: name.to_owned(), compiler, program })
        };
        let (c, flags, mut rivals) = (job.source.with_extension("c"), self.machine.flags(), Vec::new());
        if self.rivals >= Rivals::Clang {
            self.tools.compile(&c, &flags, &object("clang"))?;
            rivals.push(link("clang", Compiler::Clang { flags: flags.clone() }, &[])?);
        }
        if self.rivals < Rivals::All {
            return Ok(rivals);
        }
        let mut gcc = Command::new("gcc");
        output_of(
            gcc.args(flags.split(' '))
                .args(["-ffp-contract=off", "-fPIC", "-c"])
                .arg(&c)
                .arg("-o")
                .arg(object("gcc")),
        )?;
        rivals.push(link("gcc", Compiler::Gcc { flags: flags.clone() }, &[])?);

        let polly = |(name, flags): (&str, String)| {
            self.compile_once(&c, &flags, &object(name))?;
            link(name, Compiler::Polly { flags }, &[])
        };
        let built = thread::scope(|scope| {
            let threads = polly_settings(self.machine).map(|setting| scope.spawn(|| polly(setting)));
            threads.map(|thread| thread.join().expect("compiling should not panic"))
        });
        rivals.extend(built.into_iter().collect::<Result<Vec<_>>>()?);

        // These two may be missing, and Pluto refuses much ordinary C.
        if self.pluto(job, &c, &object("pluto")).is_ok() {
            rivals.push(link("pluto", Compiler::Pluto { flags: PLUTO.to_owned() }, &[])?);
        }
        let with_library = c.with_file_name("openblas").join(c.file_name().unwrap_or_default());
        if with_library.exists() && self.tools.compile(&with_library, &flags, &object("openblas")).is_ok() {
            rivals.extend(link("openblas", Compiler::Openblas, &["-lopenblas"]));
        }
        Ok(rivals)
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

    /// Pluto rewrites what stands between two pragmas, which here is the body of the file's last function.
    fn pluto(&self, job: &Job, c: &Path, object: &Path) -> Result<()> {
        let text = fs::read_to_string(c)?;
        let name = text.find(&format!("{}(", job.kernel.function()));
        let start = name.and_then(|name| Some(name + text[name..].find('{')? + 1));
        let (start, end) = start.zip(text.rfind('}')).context("the kernel has no body")?;
        let [marked, rewritten] = ["marked.c", "c"].map(|extension| object.with_extension(extension));
        fs::write(
            &marked,
            format!(
                "{}\n#pragma scop\n{}\n#pragma endscop\n{}",
                &text[..start],
                &text[start..end],
                &text[end..]
            ),
        )?;
        let [marked, rewritten] = [std::path::absolute(marked)?, std::path::absolute(rewritten)?];
        let mut polycc = kiln_harness::within(PLUTO_SECONDS, &Command::new("polycc"));
        polycc.arg(&marked).args(PLUTO.split(' ')).arg("-o").arg(&rewritten);
        // It leaves files in the folder where it runs.
        output_of(polycc.current_dir(marked.parent().context("a file is in a folder")?))?;
        self.tools.compile(&rewritten, &format!("{} -fopenmp", self.machine.flags()), object)
    }
}

/// No one setting is Polly's best on every kernel.
fn polly_settings(machine: &Machine) -> [(&'static str, String); 3] {
    // Where clang has turned a zeroing loop into `memset`, Polly gives up on the whole function.
    let serial = format!("{} -fno-builtin -mllvm -polly -mllvm -polly-vectorizer=stripmine", machine.flags());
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
