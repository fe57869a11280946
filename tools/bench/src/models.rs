//! Whole models, beside MLIR's own lowering and ONNX Runtime.

use std::fs;
use std::path::Path;
use std::process::Command;
use std::time::Instant;

use anyhow::{Result, ensure};
use comfy_table::{Table, presets};
use itertools::Itertools;
use kiln_harness::models::{self, Lowering, Model, Outcome, Scale};
use kiln_harness::{Toolchain, output_of};

use crate::machine::Machine;

/// For each program in each round.
const SECONDS: &str = "0.4";
/// By how much the sum of a result's magnitudes may differ where the arithmetic does.
const TOLERANCE: f64 = 1e-3;

#[derive(clap::Args)]
#[group(skip)]
#[command(next_help_heading = "Whole models")]
pub struct Arguments {
    /// Time these, or all, in place of kernels. ONNX Runtime takes part if `python3` has `onnx` and `onnxruntime`
    #[arg(long, value_name = "NAME", num_args = 0.., conflicts_with_all = ["kernels", "suite"])]
    pub models: Option<Vec<String>>,
    /// How many layers the transformer has
    #[arg(long, value_name = "COUNT", default_value = "1", requires = "models")]
    layers: usize,
}

pub struct Site<'a> {
    pub tools: &'a Toolchain,
    pub machine: &'a Machine,
    pub folder: &'a Path,
    pub rounds: usize,
    pub is_quick: bool,
}

impl Arguments {
    pub fn run(&self, site: &Site) -> Result<()> {
        let [exact, fast] = [false, true].map(|is_fast_math| {
            let scale = Scale { is_quick: site.is_quick, is_fast_math };
            let deepened = |it: Model| {
                if it.name == "transformer" { models::transformer(scale, self.layers) } else { it }
            };
            models::all(scale).into_iter().map(deepened).collect_vec()
        });
        let wanted = self.models.as_deref().unwrap_or_default();
        for name in wanted {
            ensure!(
                exact.iter().any(|it| it.name == name),
                "there is no model `{name}`, but {}",
                exact.iter().map(|it| it.name).join(", ")
            );
        }
        let has_runtime = output_of(Command::new("python3").args(["-c", "import onnx, onnxruntime"])).is_ok();
        let (mut table, mut ratios) = (Table::new(), Vec::new());
        let header = [
            "Model",
            "Threads",
            "ONNX Runtime, ms",
            "Kiln, ms",
            "With fast-math, ms",
            "Stock, ms",
            "Kiln, MB",
            "Stock, MB",
            "Build, s",
        ];
        table.load_preset(presets::ASCII_MARKDOWN).set_header(header);
        for (exact, fast) in exact
            .iter()
            .zip(&fast)
            .filter(|it| wanted.is_empty() || wanted.iter().any(|name| name == it.0.name))
        {
            site.measure([exact, fast], has_runtime, &mut table, &mut ratios)?;
        }
        println!("{table}");
        for (threads, own) in ratios.into_iter().into_group_map().into_iter().sorted_by_key(|it| it.0) {
            let [exact, fast] = [0, 1]
                .map(|at| own.iter().map(|it| it[at]).product::<f64>().powf((own.len() as f64).recip()));
            println!(
                "Threads: {threads}. Geometric mean of the time over ONNX Runtime's: {exact:.2}, and {fast:.2} with fast-math"
            );
        }
        Ok(())
    }
}

impl Site<'_> {
    /// Adds a row for each number of threads, and that number with Kiln's two times over the runtime's.
    fn measure(
        &self,
        [exact, fast]: [&Model; 2],
        has_runtime: bool,
        table: &mut Table,
        ratios: &mut Vec<(usize, [f64; 2])>,
    ) -> Result<()> {
        let build = |model: &Model, lowering, kind: &str| {
            fs::create_dir_all(self.folder.join(kind))?;
            model.build(self.tools, lowering, &self.machine.cpu, &self.folder.join(kind))
        };
        let (stock, start) =
            (Outcome::of(&mut Command::new(build(exact, Lowering::Stock, "exact")?))?, Instant::now());
        let (first, building) = (build(exact, Lowering::Kiln, "exact")?, start.elapsed());
        let programs = [first, build(fast, Lowering::Kiln, "fast")?];
        let [text, arguments] =
            ["onnx.txt", "json"].map(|it| self.folder.join(format!("{}.{it}", exact.name)));
        fs::write(&text, &exact.onnx)?;
        fs::write(
            &arguments,
            serde_json::to_string(
                &exact.arguments.iter().map(|it| (&it.shape, it.range, it.is_index)).collect_vec(),
            )?,
        )?;
        for threads in [1, self.machine.threads].into_iter().dedup() {
            let mut commands = programs.iter().map(Command::new).collect_vec();
            if has_runtime {
                commands.push(Command::new("python3"));
                commands[2]
                    .args(["-c", include_str!("models.py")])
                    .args([&text, &arguments])
                    .arg(threads.to_string());
            }
            commands
                .iter_mut()
                .for_each(|it| _ = it.arg(SECONDS).env("OMP_NUM_THREADS", threads.to_string()));
            let (mut best, mut kilobytes) = (vec![f64::INFINITY; commands.len()], 0);
            for (_, number) in (0..self.rounds).cartesian_product(0..commands.len()) {
                let own = Outcome::of(&mut commands[number])?;
                ensure!(
                    number > 0 || own.digest == stock.digest,
                    "{}: the bits are not the stock lowering's",
                    exact.name
                );
                let is_close = (own.magnitude / stock.magnitude - 1.0).abs() < TOLERANCE;
                ensure!(
                    is_close,
                    "{}: {:?} computes something else",
                    exact.name,
                    commands[number].get_program()
                );
                best[number] = best[number].min(own.seconds);
                kilobytes = if number == 0 { own.kilobytes } else { kilobytes };
            }
            ratios.extend(best.get(2).map(|runtime| (threads, [best[0] / runtime, best[1] / runtime])));
            let times = [best.get(2), best.first(), best.get(1), Some(&stock.seconds)];
            let times =
                times.map(|it| it.map_or("not installed".to_owned(), |it| format!("{:.1}", it * 1e3)));
            let (memory, building) = (
                [kilobytes, stock.kilobytes].map(|it| (it >> 10).to_string()),
                format!("{:.1}", building.as_secs_f64()),
            );
            table.add_row(
                [&[exact.name.to_owned(), threads.to_string()][..], &times, &memory, &[building]].concat(),
            );
        }
        Ok(())
    }
}
