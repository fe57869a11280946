//! The computer that the benchmark runs on.

use std::fs;
use std::num::NonZero;
use std::thread::available_parallelism;

use anyhow::Result;
use kiln_harness::{Toolchain, output_of};
use serde::Serialize;

#[derive(Clone, Default, Serialize)]
pub struct Machine {
    pub processor: String,
    /// What the compilers are told to generate code for.
    pub cpu: String,
    pub threads: usize,
    pub vector_bits: u32,
    pub caches: Vec<Cache>,
    pub clang: String,
}

#[derive(Clone, Serialize)]
pub struct Cache {
    pub level: u32,
    pub bytes: u32,
    pub ways: u32,
}

impl Machine {
    pub fn host(tools: &Toolchain, cpu: &str, threads: Option<NonZero<usize>>) -> Result<Self> {
        let macros =
            output_of(tools.llvm("clang").args([&format!("-march={cpu}"), "-dM", "-E", "-xc", "/dev/null"]))?;
        let value = |name| macros.lines().find_map(|line| line.strip_prefix(&format!("#define {name} ")));
        let widest = [("__AVX512F__", 512), ("__AVX__", 256)].into_iter().find(|(m, _)| value(*m).is_some());
        let cpuinfo = fs::read_to_string("/proc/cpuinfo")?;
        let model = cpuinfo.lines().find_map(|line| line.strip_prefix("model name")?.split_once(": "));
        Ok(Self {
            processor: model.map_or(std::env::consts::ARCH, |(_, name)| name).to_owned(),
            cpu: cpu.to_owned(),
            threads: threads.map_or_else(available_parallelism, Ok)?.get(),
            vector_bits: widest.map_or(128, |(_, bits)| bits),
            caches: (0..4).filter_map(data_cache).collect(),
            clang: value("__clang_version__").unwrap_or_default().trim_matches(['"', ' ']).to_owned(),
        })
    }

    pub fn flags(&self) -> String {
        format!("-O3 -march={}", self.cpu)
    }
}

fn data_cache(index: u32) -> Option<Cache> {
    let read = |name| fs::read_to_string(format!("/sys/devices/system/cpu/cpu0/cache/index{index}/{name}"));
    let number = |name| read(name).ok()?.trim_end().trim_end_matches('K').parse::<u32>().ok();
    read("type").ok().filter(|kind| kind.trim_end() != "Instruction")?;
    Some(Cache {
        level: number("level")?,
        bytes: number("size")? * 1024,
        ways: number("ways_of_associativity")?,
    })
}
