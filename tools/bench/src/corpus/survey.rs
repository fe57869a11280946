//! Kiln's automatic choices against clang, as a distribution of ratios.

use std::ops::Range;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use comfy_table::{Table, presets};
use indicatif::ProgressIterator;
use itertools::{Itertools, iproduct};
use kiln_harness::Toolchain;
use rayon::prelude::*;

use super::kernel::Kernel;
use super::timing::{Build, Call};
use super::{Site, kiln_cc, quantile};
use crate::report::geometric_mean;

/// A ratio under the first is measured again, at more length. Under either it counts as a loss.
const LOSSES: [f64; 2] = [0.9, 0.7];
/// So is one under this share of the baseline's.
const LAG: f64 = 0.8;
const ROUNDS: [u32; 3] = [4, 12, 24];

struct Entry {
    kernel: Kernel,
    /// clang's comes first.
    libraries: Vec<PathBuf>,
    /// clang's, and then each other build's on each number of threads.
    seconds: Vec<f64>,
    has_same_bits: bool,
}

/// Tells whether all results had clang's bits.
pub fn run(site: &Site, seeds: Range<u64>, baseline: Option<&Path>) -> Result<bool> {
    ensure!(!seeds.is_empty(), "there are no kernels to time");
    let baseline = baseline.map(Toolchain::new);
    let kilns =
        [("kiln", site.tools)].into_iter().chain(baseline.iter().map(|it| ("baseline", it))).collect_vec();
    let counts = [1, site.machine.threads].into_iter().dedup().collect_vec();
    let build = |seed: u64| {
        let kernel = Kernel::of(seed)?;
        let source = site.source(&kernel)?;
        let compilers = [("clang", site.tools.llvm("clang"))]
            .into_iter()
            .chain(kilns.iter().map(|it| (it.0, kiln_cc(it.1))));
        let libraries =
            compilers.map(|(name, compiler)| site.build(compiler, &source, name)).try_collect()?;
        Ok(Entry {
            kernel,
            libraries,
            seconds: vec![f64::INFINITY; 1 + kilns.len() * counts.len()],
            has_same_bits: true,
        })
    };
    let mut entries: Vec<Entry> = seeds.into_par_iter().map(build).collect::<Result<_>>()?;
    for (pass, rounds) in ROUNDS.into_iter().enumerate() {
        let due = entries
            .iter_mut()
            .filter(|it| pass == 0 || it.ratios().any(|it| it < LOSSES[0]) || it.lags(counts.len()))
            .collect_vec();
        due.into_iter().progress().try_for_each(|it| it.measure(site, &counts, rounds))?;
    }

    for entry in entries.iter().filter(|it| {
        !it.has_same_bits || it.ratios().take(counts.len()).any(|it| it < LOSSES[0]) || it.lags(counts.len())
    }) {
        let (ratios, bits) = (
            entry.ratios().map(|it| format!("{it:.2}x")).join(" "),
            if entry.has_same_bits { "" } else { ", with other bits" },
        );
        println!(
            "seed {}: {}: {:.1} µs, {ratios}{bits}",
            entry.kernel.seed,
            entry.kernel.describe(),
            entry.seconds[0] * 1e6
        );
    }
    for (family, own) in
        entries.iter().into_group_map_by(|it| &it.kernel.family).into_iter().sorted_by_key(|it| it.0)
    {
        let column =
            |column| geometric_mean(&own.iter().filter_map(|it| it.ratios().nth(column)).collect_vec());
        println!(
            "{family:>12} {}",
            (0..kilns.len() * counts.len()).map(|it| format!("{:6.2}x", column(it))).join("")
        );
    }
    let mut table = Table::new();
    table.load_preset(presets::NOTHING);
    table.set_header(["", "threads", "geomean", "worst", "5%", "median", "95%", "under 0.9x", "under 0.7x"]);
    for (column, (kiln, threads)) in iproduct!(&kilns, &counts).enumerate() {
        let ratios =
            entries.iter().filter_map(|it| it.ratios().nth(column)).sorted_by(f64::total_cmp).collect_vec();
        let figures = [geometric_mean(&ratios)]
            .into_iter()
            .chain([0.0, 0.05, 0.5, 0.95].map(|it| quantile(&ratios, it)))
            .map(|it| format!("{it:.2}x"));
        let losses =
            LOSSES.map(|limit| format!("{} of {}", ratios.partition_point(|&it| it < limit), ratios.len()));
        table.add_row([kiln.0.to_owned(), threads.to_string()].into_iter().chain(figures).chain(losses));
    }
    println!("{table}");
    Ok(entries.iter().all(|it| it.has_same_bits))
}

impl Entry {
    fn ratios(&self) -> impl Iterator<Item = f64> {
        self.seconds[1..].iter().map(|it| self.seconds[0] / it)
    }

    /// Whether it is well behind the baseline, on one of so many numbers of threads.
    fn lags(&self, counts: usize) -> bool {
        self.ratios().zip(self.ratios().skip(counts)).any(|(own, baseline)| own < LAG * baseline)
    }

    /// Takes the place of any earlier times, which may be from a quieter or a busier moment.
    fn measure(&mut self, site: &Site, counts: &[usize], rounds: u32) -> Result<()> {
        let builds: Vec<Build> = self.libraries.iter().map(|it| Build::load(it)).try_collect()?;
        let entries = [(&builds[0], 1)]
            .into_iter()
            .chain(iproduct!(&builds[1..], counts.iter().copied()))
            .collect_vec();
        let results =
            Call::new(&self.kernel, &self.kernel.sizes, &builds[0])?.race(&entries, rounds, &site.threads)?;
        self.has_same_bits &= results[..=counts.len()].iter().map(|it| it.1).all_equal();
        self.seconds = results.iter().map(|it| it.0).collect();
        Ok(())
    }
}
