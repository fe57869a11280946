//! The times that prices are fitted to: of each kernel's original loops and of all its candidates, at several sizes.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Error, Result, ensure};
use indicatif::ProgressIterator;
use itertools::{Itertools, iproduct};
use kiln_clay::When;
use kiln_driver::Model;
use kiln_harness::output_of;
use kiln_math::Atom;
use kiln_scheduler::{Options, Outlook, Strategy};
use kiln_scop::Dependences;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::kernel::Kernel;
use super::timing::{Build, Call};
use super::{Site, kiln_cc};

const SIZES: usize = 5;
const ROUNDS: u32 = 3;

#[derive(Serialize, Deserialize)]
pub struct Measured {
    pub seed: u64,
    /// `None` unless the kernel is one region, whose loops depend on nothing but its own sizes.
    pub model: Option<Model>,
    pub scripts: Vec<String>,
    pub threads: Vec<usize>,
    pub calls: Vec<Timed>,
}

#[derive(Serialize, Deserialize)]
pub struct Timed {
    /// By parameter.
    pub sizes: Vec<i64>,
    /// The original loops', and then each script's on each number of threads.
    pub seconds: Vec<f64>,
}

pub fn gather(site: &Site, count: u64, file: Option<&Path>) -> Result<Vec<Measured>> {
    let kept = file.filter(|it| it.exists()).map(|it| anyhow::Ok(serde_json::from_slice(&fs::read(it)?)?));
    let mut all: Vec<Measured> = kept.transpose()?.unwrap_or_default();
    let missing = (0..count).filter(|&seed| all.iter().all(|it| it.seed != seed)).collect_vec();
    let built: Vec<_> =
        missing.into_par_iter().map(|seed| build(site, Kernel::of(seed)?)).collect::<Result<_>>()?;
    for (kernel, mut measured, libraries) in built.into_iter().progress() {
        measure(site, &kernel, &mut measured, &libraries)?;
        all.push(measured);
    }
    file.iter().try_for_each(|it| anyhow::Ok(fs::write(it, serde_json::to_vec(&all)?)?))?;
    all.retain(|it| it.seed < count);
    Ok(all)
}

fn build(site: &Site, kernel: Kernel) -> Result<(Kernel, Measured, Vec<PathBuf>)> {
    let source = site.source(&kernel)?;
    let models =
        output_of(site.tools.kiln().arg("opt").arg(&source).args(["--emit=model", "--"]).args(site.flags()))?;
    let is_known = |model: &Model| {
        let unknown = |atom: &Atom| matches!(atom, Atom::Parameter(it) if size(&kernel, &kernel.sizes, &model.scop.parameters[*it]).is_none());
        !model
            .scop
            .statements
            .iter()
            .flat_map(|it| it.domain.constraints())
            .any(|it| it.expr.mentions(&unknown))
    };
    let model = serde_json::from_str::<Vec<Model>>(&models)?.into_iter().exactly_one().ok().filter(is_known);
    let (mut scripts, mut libraries) = (Vec::new(), Vec::new());
    if let Some(Model { scop, machine, .. }) = &model {
        let (options, outlook) = (
            Options { strategy: Strategy::Locality, machine: *machine },
            Outlook { has_threads: true, sizes: None },
        );
        let candidates =
            Dependences::of(scop).and_then(|it| kiln_scheduler::candidates(scop, &it, &options, &outlook));
        libraries.push(site.build(site.tools.llvm("clang"), &source, "clang")?);
        for (number, mut script) in candidates.unwrap_or_default().into_iter().enumerate() {
            script.directives.insert(0, When::always().directive(scop));
            let (mut kiln, path) = (kiln_cc(site.tools), source.with_extension(format!("{number}.clay")));
            fs::write(&path, script.to_string())?;
            kiln.arg("--script").arg(path);
            // One that cannot be generated would never be chosen.
            if let Ok(library) = site.build(kiln, &source, &number.to_string()) {
                libraries.push(library);
                scripts.push(script.to_string());
            }
        }
    }
    let threads = [1, site.machine.threads].into_iter().dedup().collect();
    let measured = Measured { seed: kernel.seed, model, scripts, threads, calls: Vec::new() };
    Ok((kernel, measured, libraries))
}

fn measure(site: &Site, kernel: &Kernel, measured: &mut Measured, libraries: &[PathBuf]) -> Result<()> {
    let Some(model) = &measured.model else { return Ok(()) };
    let builds: Vec<Build> = libraries.iter().map(|it| Build::load(it)).try_collect::<_, _, Error>()?;
    let entries = [(&builds[0], 1)]
        .into_iter()
        .chain(iproduct!(&builds[1..], measured.threads.iter().copied()))
        .collect_vec();
    let mut random = fastrand::Rng::with_seed(kernel.seed);
    for sizes in (0..SIZES).map(|_| kernel.draw_sizes(&mut random)).unique() {
        let results = Call::new(kernel, &sizes, &builds[0])?.race(&entries, ROUNDS, &site.threads)?;
        ensure!(
            results.iter().map(|it| it.1).all_equal(),
            "seed {} has other bits than clang's at {sizes:?}",
            kernel.seed
        );
        measured.calls.push(Timed {
            sizes: model.scop.parameters.iter().map(|it| size(kernel, &sizes, it).unwrap_or(0)).collect(),
            seconds: results.iter().map(|it| it.0).collect(),
        });
    }
    Ok(())
}

fn size(kernel: &Kernel, sizes: &[i64], name: &str) -> Option<i64> {
    kernel.template.sizes.iter().position(|it| it.name == name).map(|it| sizes[it])
}
