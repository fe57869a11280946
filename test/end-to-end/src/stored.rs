//! Scripts and attributes that earlier versions emitted still do the same to the same loops. See `test/stored`.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use itertools::Itertools;
use kiln_harness::repository;

use crate::support::{tests, tools};

const CPU: &str = "skylake-avx512";
/// Its script has only ever given invalid IR. It still opens, with a warning.
const NEVER_COMPILED: &str = "unsafe/address_space.c";

/// One region's script. Its number is left out, since that shifts when Kiln takes more of a function.
#[derive(Debug, Default, PartialEq)]
struct Block {
    function: String,
    line: Option<usize>,
    fingerprint: String,
    /// Each without spaces, in which attributes differ from files, and with its reason.
    directives: Vec<(String, String)>,
}

fn in_file(text: &str) -> Vec<Block> {
    let mut blocks = Vec::<Block>::new();
    for line in text.lines() {
        let (code, comment) = line.split_once('#').map_or((line, ""), |it| (it.0.trim(), it.1.trim()));
        if let Some(header) = code.strip_prefix("scop ") {
            let function = header.rsplitn(3, ' ').last().unwrap_or_default().to_owned();
            let line = comment.rsplit(':').next().and_then(|number| number.parse().ok());
            blocks.push(Block { function, line, ..Block::default() });
        } else if let Some(block) = blocks.last_mut() {
            if let Some(directive) = code.strip_suffix(';') {
                block.directives.push((directive.replace(' ', ""), comment.to_owned()));
            } else if let Some(fingerprint) = comment.strip_prefix("fingerprint: ") {
                fingerprint.clone_into(&mut block.fingerprint);
            }
        }
    }
    blocks
}

/// The blocks that were carried out in a module, without their lines.
fn in_module(text: &str) -> Vec<Block> {
    let (mut blocks, mut function, mut lines) = (Vec::new(), "", text.lines().map(str::trim));
    while let Some(line) = lines.next() {
        if let Some(rest) = line.strip_prefix("func.func ") {
            function = rest.split(['(', ' ']).find(|word| word.starts_with('@')).unwrap_or_default();
        } else if line.ends_with("clay.applied = #clay.script<") {
            let mut block = Block { function: function.to_owned(), ..Block::default() };
            for line in lines.by_ref().take_while(|line| !line.starts_with('>')) {
                let (code, string) = line.split_once('"').unwrap_or((line, ""));
                match (code.trim(), string.trim_end_matches('"').to_owned()) {
                    ("note", _) => {}
                    ("fingerprint", fingerprint) => block.fingerprint = fingerprint,
                    (directive, reason) => block.directives.push((directive.replace(' ', ""), reason)),
                }
            }
            blocks.push(block);
        }
    }
    blocks
}

/// Runs in the source's folder, and gives the output and the remarks. A warning is about a changed fingerprint.
fn run(command: &mut Command, source: &Path) -> Result<(String, String)> {
    let output = command.current_dir(source.parent().context("a source is in a folder")?).output()?;
    let (printed, remarks) = (String::from_utf8(output.stdout)?, String::from_utf8(output.stderr)?);
    ensure!(output.status.success() && !remarks.contains("warning:"), "{command:?}\n{remarks}");
    Ok((printed, remarks))
}

fn applied_lines(remarks: &str) -> Vec<usize> {
    let places = remarks.lines().filter_map(|line| Some(line.split_once(": remark: applied")?.0));
    places.filter_map(|place| place.rsplit(':').nth(1)?.parse().ok()).collect()
}

/// Where a block is ignored, the scheduler may come to the same directives. It would not give these reasons.
fn apply_to_c(source: &Path, script: &Path) -> Result<()> {
    let folder = tempfile::tempdir()?;
    let mark = |line: &str| format!("{line}{}\n", if line.contains(';') { " (stored)" } else { "" });
    let marked = fs::read_to_string(script)?.lines().map(mark).join("");
    let [script, emitted] = ["marked.clay", "emitted"].map(|name| folder.path().join(name));
    fs::write(&script, &marked)?;
    let mut cc = tools().kiln();
    cc.args(["cc", "-O3", &format!("-march={CPU}"), "-fopenmp", "-Rpass=kiln"]);
    // This leaves most of LLVM's work to a link that never comes.
    cc.args(["-flto=thin", "-S", "-emit-llvm", "-o-"]).arg(source);
    cc.arg("--script").arg(script).arg("--emit-scripts").arg(&emitted);
    if source.ends_with(NEVER_COMPILED) {
        let output = cc.output()?;
        let remarks = String::from_utf8(output.stderr)?;
        ensure!(output.status.success() && remarks.contains("this script is not applied"), remarks);
        return Ok(());
    }
    let (llvm_ir, remarks) = run(&mut cc, source)?;
    let emitted = fs::read_dir(emitted)?.next().context("no scripts were emitted")??.path();
    let applied = in_file(&fs::read_to_string(emitted)?);
    for block in in_file(&marked) {
        ensure!(applied.contains(&block), "{block:?}\nis not among {applied:?}");
        if !block.directives.is_empty() {
            ensure!(llvm_ir.contains(&block.fingerprint), "no function records {block:?}");
            // An emitted header only repeats the stored one's line.
            ensure!(applied_lines(&remarks).iter().any(|&it| Some(it) == block.line), "{block:?}\n{remarks}");
        }
    }
    Ok(())
}

/// `kiln-apply` has no scheduler, so it transforms nothing but by a stored block.
fn apply_to_mlir(source: &Path, script: &Path) -> Result<()> {
    let mut stored = in_file(&fs::read_to_string(script)?);
    stored.retain(|block| !block.directives.is_empty());
    let lines = stored.iter_mut().filter_map(|block| block.line.take()).collect_vec();
    let from_file = format!("script={}", script.file_name().context("a script has a name")?.display());
    let cpu = if fs::read_to_string(source)?.contains("aarch64") { "neoverse-n1" } else { CPU };
    for (extension, option) in [("mlir", &*from_file), ("mlirbc", ""), ("mlir.txt", "")] {
        let input = source.with_extension(extension);
        let (module, remarks) =
            run(&mut tools().mlir_opt(&input, &format!("kiln-apply{{cpu={cpu} {option}}}"))?, source)?;
        let applied = in_module(&module);
        ensure!(applied == stored, "the .{extension} gets {applied:?}\nand not {stored:?}");
        let found = applied_lines(&remarks);
        // Printed IR has lines of its own.
        ensure!(
            extension == "mlir.txt" || found == lines,
            "the .{extension} has {found:?} for lines {lines:?}"
        );
    }
    Ok(())
}

fn files_under(folder: &Path) -> Result<Vec<PathBuf>> {
    let within = |path: PathBuf| if path.is_dir() { files_under(&path) } else { Ok(vec![path]) };
    fs::read_dir(folder)?.map(|entry| within(entry?.path())).flatten_ok().collect()
}

/// The count keeps a file from going missing.
fn apply_all(folder: &str, language: &str, count: usize) -> Result<()> {
    let mut scripts = files_under(&repository().join("test/stored").join(folder))?;
    scripts.retain(|path| path.to_string_lossy().ends_with(&format!(".{language}.clay")));
    assert_eq!(scripts.len(), count);
    let apply = if language == "c" { apply_to_c } else { apply_to_mlir };
    let mut failures = scripts.iter().sorted().filter_map(|script| {
        Some(format!("{}: {:#}", script.display(), apply(&script.with_extension(""), script).err()?))
    });
    let failures = failures.join("\n\n");
    ensure!(failures.is_empty(), failures);
    Ok(())
}

tests! {
    the_benchmark_in_c: apply_all("1/bench", "c", 49);
    the_benchmark_in_mlir: apply_all("1/bench", "mlir", 12);
    the_cases_in_c: apply_all("1/cases", "c", 32);
    the_cases_in_mlir: apply_all("1/cases", "mlir", 12);
}
