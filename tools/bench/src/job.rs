//! What the command line asks to have measured.

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
use itertools::Itertools;
use kiln_harness::{Kernel, Sizes, Suite};

const SUITES: [(Suite, &str, &str); 4] = [
    (Suite::Mlir, "mlir", "The kernels in MLIR, through `kiln opt`"),
    (Suite::Polybench, "polybench", "PolyBench's algorithms in C, through the clang plugin"),
    (Suite::Applications, "applications", "C in ordinary styles, through the clang plugin"),
    (
        Suite::Irregular,
        "irregular",
        "C with row pointers, indirection, exits on data, checks and complex numbers",
    ),
];

/// Sizes that are hard on tiles, or on caches.
#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Rounding {
    Prime,
    PowerOfTwo,
}

impl Rounding {
    pub fn nearest(self, size: i64) -> i64 {
        let fits = |&number: &i64| match self {
            Rounding::Prime => number > 1 && (2..=number.isqrt()).all(|divisor| number % divisor != 0),
            Rounding::PowerOfTwo => number > 0 && number.count_ones() == 1,
        };
        (0..)
            .flat_map(|distance| [size - distance, size + distance])
            .find(fits)
            .expect("there is always a larger one")
    }
}

pub struct Job {
    pub kernel: Kernel,
    /// What Kiln is given: MLIR or C. The rivals get the C file of the same name.
    pub source: PathBuf,
    pub sizes: Sizes,
    /// `None` lets Kiln decide.
    pub scripts: Vec<Option<PathBuf>>,
}

impl Job {
    /// One job for each kernel that `requests` name. If they name none, one for each kernel of `suite`, or
    /// else for every algorithm, in MLIR where there is a choice.
    pub fn list(
        requests: &[String],
        suite: Option<Suite>,
        quick: bool,
        changes: &[(String, i64)],
    ) -> Result<Vec<Self>> {
        let suites = SUITES.iter().map(|entry| entry.0).filter(|&it| suite.is_none_or(|chosen| chosen == it));
        let known: Vec<_> = suites.map(Suite::files).flatten_ok().try_collect()?;
        let requests: Vec<_> = match requests {
            [] => {
                known.into_iter().unique_by(|file| file.with_extension("")).map(|file| (file, None)).collect()
            }
            _ => requests.iter().map(|request| resolve(request, &known)).try_collect()?,
        };
        let jobs = requests.iter().map(|(source, _)| source).unique().map(|source| {
            let kernel = Kernel::read(source)?;
            let mut sizes = if quick { kernel.quick() } else { kernel.large() }.clone();
            sizes.extend(changes.iter().filter(|(name, _)| kernel.size_names().contains(&**name)).cloned());
            let scripts =
                requests.iter().filter(|(file, _)| file == source).map(|(_, script)| script.clone());
            anyhow::Ok(Self { kernel, source: source.clone(), sizes, scripts: scripts.collect() })
        });
        let jobs: Vec<_> = jobs.try_collect()?;
        for (name, _) in changes {
            ensure!(jobs.iter().any(|job| job.sizes.contains_key(name)), "no kernel has the size `{name}`");
        }
        Ok(jobs)
    }
}

fn resolve(request: &str, known: &[PathBuf]) -> Result<(PathBuf, Option<PathBuf>)> {
    let (kernel, script) = request.split_once('=').map_or((request, None), |(k, s)| (k, Some(s.into())));
    if kernel.ends_with(".mlir") || Kernel::is_c(kernel.as_ref()) {
        return Ok((kernel.into(), script));
    }
    let names = known.iter().map(|path| Kernel::name_of(path));
    let position = names.clone().position(|name| name == kernel);
    let position =
        position.with_context(|| format!("no kernel is called `{kernel}`; try {}", names.format(", ")))?;
    Ok((known[position].clone(), script))
}

pub fn suite_parser() -> impl TypedValueParser<Value = Suite> {
    let names = PossibleValuesParser::new(SUITES.map(|(_, name, help)| PossibleValue::new(name).help(help)));
    names.map(|name| SUITES.iter().find(|entry| entry.1 == name).expect("only these names are let through").0)
}

pub fn parse_size(text: &str) -> Result<(String, i64)> {
    let (name, value) = text.split_once('=').context("expected NAME=N")?;
    Ok((name.to_owned(), value.parse::<u32>()?.into()))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn list(requests: &[&str], size: &str) -> Result<Vec<Job>> {
        Job::list(&requests.iter().map(|&r| r.to_owned()).collect_vec(), None, true, &[parse_size(size)?])
    }

    #[test]
    fn scripts_of_one_kernel_share_a_job() {
        let jobs = list(&["lu=a.clay", "gemm", "lu"], "n=9").unwrap();
        assert_eq!(jobs.iter().map(|job| &job.kernel.name).collect_vec(), ["lu", "gemm"]);
        assert_eq!(jobs[0].scripts, [Some("a.clay".into()), None]);
        assert_eq!((jobs[0].sizes.get("n"), jobs[1].sizes.get("n")), (Some(&9), None));
    }

    #[test]
    fn a_name_says_which_file_kiln_gets() {
        let jobs = list(&["lu", "lu-c", "cholesky", "wave"], "n=9").unwrap();
        let files = jobs.iter().map(|job| job.source.file_name().unwrap()).collect_vec();
        assert_eq!(files, ["lu.mlir", "lu.c", "cholesky.c", "wave.c"]);
    }

    #[test]
    fn every_kernel_of_every_suite_has_all_its_sizes() {
        let suites = SUITES.map(|it| Some(it.0)).into_iter().chain([None]);
        for (suite, count) in suites.zip([12, 30, 17, 31, 80]) {
            let jobs = Job::list(&[], suite, false, &[]).unwrap();
            assert_eq!(jobs.iter().map(|job| &job.kernel.name).unique().count(), count, "{suite:?}");
            for Job { kernel, .. } in &jobs {
                let is_whole = |sizes: &Sizes| sizes.keys().eq(kernel.size_names());
                assert!(is_whole(kernel.large()) && is_whole(kernel.quick()), "{}", kernel.name);
            }
        }
    }

    #[test]
    fn sizes_move_to_the_nearest_of_their_kind() {
        assert_eq!([0, 9, 1000].map(|size| Rounding::Prime.nearest(size)), [2, 7, 997]);
        assert_eq!([0, 1200, 1900].map(|size| Rounding::PowerOfTwo.nearest(size)), [1, 1024, 2048]);
    }

    #[test]
    fn unknown_names_are_refused() {
        for (kernel, size, cause) in [("gem", "n=9", "called `gem`"), ("lu", "m=9", "the size `m`")] {
            let message = list(&[kernel], size).err().unwrap().to_string();
            assert!(message.contains(cause), "{message}");
        }
    }
}
