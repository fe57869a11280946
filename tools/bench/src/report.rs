//! The measurements as a Markdown table, and as JSON.

use std::fmt;

use comfy_table::{CellAlignment, Table, presets};
use itertools::Itertools;
use kiln_harness::Sizes;
use serde::Serialize;

use crate::build::{Compiler, Optimization};
use crate::job::Job;
use crate::machine::Machine;
use crate::race::{Bits, Timing};
use crate::roofline::{Demand, Roofline};

#[derive(Serialize)]
pub struct Report {
    machine: Machine,
    roofline: Option<Roofline>,
    kernels: Vec<Measured>,
    pub failures: Vec<String>,
}

#[derive(Serialize)]
struct Measured {
    kernel: String,
    sizes: Sizes,
    /// Of the kernel's first script, over the fastest rival.
    speedup: Option<f64>,
    demand: Option<Demand>,
    programs: Vec<Timing>,
}

impl Measured {
    fn fastest(&self, counts: impl Fn(&Timing) -> bool) -> Option<f64> {
        self.programs.iter().filter(|timing| counts(timing)).map(Timing::fastest).reduce(f64::min)
    }

    fn speedup_of(&self, timing: &Timing) -> Option<f64> {
        Some(self.fastest(Timing::is_rival)? / timing.fastest())
    }

    fn optimized(&self) -> impl Iterator<Item = (&Timing, &Optimization)> {
        self.programs.iter().filter_map(|timing| match &timing.compiler {
            Compiler::Kiln(optimization) => Some((timing, optimization)),
            _ => None,
        })
    }

    /// The gain of the tuned script over the first, and the seconds of the search.
    fn tuning(&self) -> Option<(f64, f64)> {
        let (first, (tuned, optimization)) = (self.optimized().next()?.0, self.optimized().last()?);
        Some((first.fastest() / tuned.fastest(), optimization.tuning_seconds?))
    }

    fn cell(&self, counts: impl Fn(&Timing) -> bool) -> Option<String> {
        let own = self.programs.iter().filter(|timing| counts(timing));
        let best = own.min_by(|left, right| left.fastest().total_cmp(&right.fastest()))?;
        Some(format!("{}{}", if best.was_stopped { "over " } else { "" }, milliseconds(best.fastest())))
    }

    fn row(
        &self,
        timing: &Timing,
        optimization: &Optimization,
        roofline: Option<Roofline>,
    ) -> [Option<String>; 12] {
        let script = optimization.script_file.as_ref().map(|file| format!(", {file}")).unwrap_or_default();
        [
            Some(format!("{}{script}", self.kernel)),
            self.cell(|t| matches!(t.compiler, Compiler::Clang { .. })),
            self.cell(|t| matches!(t.compiler, Compiler::Gcc { .. })),
            self.cell(|t| matches!(t.compiler, Compiler::Polly { .. })),
            self.cell(|t| matches!(t.compiler, Compiler::Pluto { .. })),
            self.cell(|t| matches!(t.compiler, Compiler::Openblas)),
            Some(milliseconds(timing.fastest())),
            self.speedup_of(timing).map(|speedup| format!("{speedup:.2}x")),
            roofline
                .zip(self.demand)
                .map(|(it, demand)| format!("{:.0}%", 100.0 * it.seconds(demand) / timing.fastest())),
            match timing.bits {
                Bits::Unchecked => None,
                Bits::Same => Some("yes".to_owned()),
                Bits::Different(_) => Some("NO".to_owned()),
            },
            Some(format!("{:.2}", optimization.optimizer_seconds)),
            Some(format!("{:.0}", optimization.optimizer_megabytes)),
        ]
    }
}

pub fn geometric_mean(ratios: &[f64]) -> f64 {
    (ratios.iter().map(|ratio| ratio.ln()).sum::<f64>() / ratios.len() as f64).exp()
}

const HEADINGS: [&str; 12] = [
    "Kernel",
    "clang, ms",
    "gcc, ms",
    "Polly, ms",
    "Pluto, ms",
    "OpenBLAS, ms",
    "Kiln, ms",
    "Speed-up",
    "Of roofline",
    "Same bits",
    "Compile, s",
    "Compile, MB",
];

impl Report {
    pub fn new(machine: Machine) -> Self {
        Self { machine, roofline: None, kernels: vec![], failures: vec![] }
    }

    pub fn note_limits(&mut self, measured: Roofline) {
        self.roofline = Some(self.roofline.map_or(measured, |known| known.best(measured)));
    }

    /// The greatest first.
    pub fn speedups(&self) -> Vec<(&str, f64)> {
        let all = self.kernels.iter().filter_map(|it| Some((it.kernel.as_str(), it.speedup?)));
        all.sorted_by(|left, right| right.1.total_cmp(&left.1)).collect()
    }

    pub fn add(&mut self, job: &Job, programs: Vec<Timing>, demand: Option<Demand>) {
        let kernel = job.kernel.name.clone();
        let mut measured = Measured { kernel, sizes: job.sizes.clone(), speedup: None, demand, programs };
        let speedup = measured.optimized().next().and_then(|(timing, _)| measured.speedup_of(timing));
        measured.speedup = speedup;
        for (timing, _) in measured.optimized() {
            if let Bits::Different(how) = &timing.bits {
                self.failures.push(format!("{}: {}: {how}", measured.kernel, timing.name));
            }
        }
        self.kernels.push(measured);
    }

    pub fn scripts(&self) -> String {
        let all = self.kernels.iter().flat_map(Measured::optimized);
        all.map(|(_, optimization)| format!("{}\n\n", optimization.script.trim_end())).collect()
    }

    /// Absent after a failure, since a mean of the kernels that worked would flatter.
    fn geometric_mean(&self) -> Option<f64> {
        let speedups: Vec<_> = self.kernels.iter().map(|k| k.speedup).collect::<Option<_>>()?;
        self.failures.is_empty().then(|| geometric_mean(&speedups))
    }

    pub fn json(&self) -> serde_json::Result<String> {
        let mut json = serde_json::to_value(self)?;
        json["geometric_mean"] = self.geometric_mean().into();
        Ok(format!("{json:#}\n"))
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let rows = self
            .kernels
            .iter()
            .flat_map(|k| k.optimized().map(|(t, o)| k.row(t, o, self.roofline)))
            .collect_vec();
        if rows.is_empty() {
            return Ok(());
        }
        let columns =
            (0..HEADINGS.len()).filter(|&column| rows.iter().any(|row| row[column].is_some())).collect_vec();
        let mut table = Table::new();
        table.load_preset(presets::ASCII_MARKDOWN);
        table.set_header(columns.iter().map(|&column| HEADINGS[column]));
        table.add_rows(
            rows.iter().map(|row| columns.iter().map(|&column| row[column].as_deref().unwrap_or(""))),
        );
        table.column_iter_mut().skip(1).for_each(|column| column.set_cell_alignment(CellAlignment::Right));
        writeln!(f, "{table}\n")?;

        let is_a_suite = self.kernels.len() > 1 && rows.len() == self.kernels.len();
        if let Some(mean) = self.geometric_mean().filter(|_| is_a_suite) {
            writeln!(f, "Geometric mean of the speed-ups over each kernel's fastest rival: {mean:.2}x")?;
        }
        let (gains, seconds): (Vec<f64>, Vec<f64>) = self.kernels.iter().filter_map(Measured::tuning).unzip();
        if let Some(longest) = seconds.into_iter().reduce(f64::max) {
            let (mean, least) = (geometric_mean(&gains), gains.iter().copied().fold(f64::INFINITY, f64::min));
            writeln!(f, "Tuned over automatic: {mean:.2}x as a geometric mean, and at least {least:.2}x")?;
            writeln!(f, "The longest search took {longest:.1} s")?;
        }
        for measured in &self.kernels {
            for rival in measured.programs.iter().filter(|timing| timing.is_rival()) {
                if let Bits::Different(how) = &rival.bits {
                    writeln!(f, "{} changes the result of {}: {how}", rival.name, measured.kernel)?;
                }
            }
        }
        if let Some(Roofline { operations, bytes }) = self.roofline {
            writeln!(
                f,
                "Peak {:.0} GFLOPS without fusing, memory {:.0} GB/s",
                operations / 1e9,
                bytes / 1e9
            )?;
        }
        let Machine { processor, threads, vector_bits, clang, .. } = &self.machine;
        writeln!(f, "{processor}, {vector_bits}-bit vectors, threads: {threads}, clang {clang}")
    }
}

fn milliseconds(seconds: f64) -> String {
    let value = seconds * 1e3;
    let decimals = (2.0 - value.log10().floor()).clamp(0.0, 6.0) as usize;
    format!("{value:.decimals$}")
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Two kernels: clang is the faster rival on one, and Polly on the other.
    fn report(bits: Bits) -> Report {
        let timing = |compiler, seconds: &[f64], bits| Timing {
            name: "program".to_owned(),
            compiler,
            seconds: seconds.to_vec(),
            was_stopped: false,
            bits,
        };
        let mut report = Report::new(Machine::default());
        let jobs = Job::list(&["lu".to_owned(), "mvt".to_owned()], None, true, &[]).unwrap();
        for (job, [clang, polly]) in jobs.iter().zip([[1.0, 3.0], [9.0, 4.0]]) {
            let programs = vec![
                timing(Compiler::Clang { flags: String::new() }, &[clang], Bits::Same),
                timing(Compiler::Polly { flags: String::new() }, &[20.0], Bits::Same),
                timing(Compiler::Polly { flags: String::new() }, &[30.0, polly], Bits::Same),
                timing(Compiler::Openblas, &[0.1], Bits::Unchecked),
                timing(Compiler::Kiln(Optimization::default()), &[0.5, 0.7], bits.clone()),
            ];
            report.add(job, programs, None);
        }
        report
    }

    #[test]
    fn the_mean_is_over_the_fastest_rival_of_each_kernel() {
        let text = report(Bits::Same).to_string();
        assert!(["2.00x", "8.00x", "rival: 4.00x"].iter().all(|figure| text.contains(figure)), "{text}");
    }

    #[test]
    fn a_wrong_result_is_a_failure_and_leaves_no_mean() {
        let report = report(Bits::Different("cell 3".to_owned()));
        assert_eq!((report.failures.len(), report.geometric_mean()), (2, None));
    }
}
