//! What the command line asks to have measured.

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use itertools::Itertools;
use kiln_harness::{Kernel, Sizes, benchmark_kernels};

pub struct Job {
    pub kernel: Kernel,
    pub mlir: PathBuf,
    pub sizes: Sizes,
    /// `None` lets Kiln decide.
    pub scripts: Vec<Option<PathBuf>>,
}

impl Job {
    /// One job for each kernel that `requests` name, or for every kernel if they name none.
    pub fn list(requests: &[String], quick: bool, changes: &[(String, i64)]) -> Result<Vec<Self>> {
        let known = benchmark_kernels()?;
        let requests: Vec<_> = match requests {
            [] => known.into_iter().map(|mlir| (mlir, None)).collect(),
            _ => requests.iter().map(|request| resolve(request, &known)).try_collect()?,
        };
        let jobs = requests.iter().map(|(mlir, _)| mlir).unique().map(|mlir| {
            let kernel = Kernel::read(mlir)?;
            let mut sizes = if quick { kernel.quick() } else { kernel.large() }.clone();
            sizes.extend(changes.iter().filter(|(name, _)| kernel.size_names().contains(&**name)).cloned());
            let scripts = requests.iter().filter(|(file, _)| file == mlir).map(|(_, script)| script.clone());
            anyhow::Ok(Self { kernel, mlir: mlir.clone(), sizes, scripts: scripts.collect() })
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
    if kernel.ends_with(".mlir") {
        return Ok((kernel.into(), script));
    }
    let names = known.iter().map(|path| path.file_stem().unwrap_or_default().to_string_lossy());
    let position = names.clone().position(|name| name == kernel);
    let position =
        position.with_context(|| format!("no kernel is called `{kernel}`; try {}", names.format(", ")))?;
    Ok((known[position].clone(), script))
}

pub fn parse_size(text: &str) -> Result<(String, i64)> {
    let (name, value) = text.split_once('=').context("expected NAME=N")?;
    Ok((name.to_owned(), value.parse::<u32>()?.into()))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn list(requests: &[&str], size: &str) -> Result<Vec<Job>> {
        Job::list(&requests.iter().map(|&r| r.to_owned()).collect_vec(), true, &[parse_size(size)?])
    }

    #[test]
    fn scripts_of_one_kernel_share_a_job() {
        let jobs = list(&["lu=a.clay", "gemm", "lu"], "n=9").unwrap();
        assert_eq!(jobs.iter().map(|job| &job.kernel.name).collect_vec(), ["lu", "gemm"]);
        assert_eq!(jobs[0].scripts, [Some("a.clay".into()), None]);
        assert_eq!((jobs[0].sizes.get("n"), jobs[1].sizes.get("n")), (Some(&9), None));
    }

    #[test]
    fn unknown_names_are_refused() {
        for (kernel, size, cause) in [("gem", "n=9", "called `gem`"), ("lu", "m=9", "the size `m`")] {
            let message = list(&[kernel], size).err().unwrap().to_string();
            assert!(message.contains(cause), "{message}");
        }
    }
}
