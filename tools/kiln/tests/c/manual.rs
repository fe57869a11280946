//! Runs the commands of the manual, page by page, each page in a folder with the files that the examples speak of.
//!
//! An `sh` block must succeed. In a `console` block, each command must print what follows it, where `...` stands for
//! anything; `cat FILE` makes the file. A block after `<!-- not run: why -->` is left out.

use std::os::unix::fs::symlink;
use std::process::Command;
use std::{env, fs};

use itertools::Itertools;
use kiln_harness::{ForTests, Toolchain, repository};
use regex_lite::Regex;

use crate::{Folder, MAIN, PRODUCT, Ran};

fn reader() -> Folder {
    let gemm = fs::read_to_string(repository().join("tools/bench/kernels/gemm.mlir")).unwrap();
    let folder = Folder::with(&[
        ("file.c", &format!("{PRODUCT}{MAIN}")),
        ("main.c", "int main(void) {}\n"),
        ("product.c", PRODUCT),
        ("blur.cpp", PRODUCT),
        ("gemm.mlir", &gemm),
        ("in.mlir", &gemm),
        ("in.clay", "parallelize([0]);\n"),
        ("Makefile", "product.o:\n"),
    ]);
    for name in ["cmake", "examples", "tools"] {
        symlink(repository().join(name), folder.path(name)).unwrap();
    }
    let tools = Toolchain::for_tests();
    fs::create_dir(folder.path("bin")).unwrap();
    symlink(tools.kiln().get_program(), folder.path("bin/kiln")).unwrap();
    for tool in ["clang", "clang++", "mlir-opt", "mlir-translate"] {
        symlink(tools.llvm(tool).get_program(), folder.path(&format!("bin/{tool}-22"))).unwrap();
    }
    folder
}

fn shell(folder: &Folder, commands: &str) -> Ran {
    let path = format!("{}:{}", folder.path("bin").display(), env::var("PATH").unwrap());
    let mut bash = Command::new("bash");
    bash.args(["-euo", "pipefail", "-c", &format!("exec 2>&1\n{commands}")]);
    folder.run(bash.env("PATH", path).env("CCACHE_DIR", folder.path("ccache")))
}

fn follow(folder: &Folder, transcript: &str) {
    for exchange in format!("\n{}", transcript.trim_end()).split("\n$ ").skip(1) {
        let (command, shown) = exchange.split_once('\n').unwrap_or((exchange, ""));
        if let Some(file) = command.strip_prefix("cat ").filter(|file| !folder.path(file).exists()) {
            folder.write(file, &format!("{shown}\n"));
            continue;
        }
        let pattern = format!("(?s)^{}$", shown.split("...").map(regex_lite::escape).join(".*"));
        let printed = shell(folder, command).output;
        assert!(Regex::new(&pattern).unwrap().is_match(printed.trim_end()), "`{command}` prints:\n{printed}");
    }
}

#[test]
fn the_commands_work_as_shown() {
    let blocks = Regex::new(r"(?ms)^(<!-- not run: [^\n]+ -->\n)?```(sh|console)\n(.*?)^```").unwrap();
    let pages = fs::read_dir(repository().join("docs")).unwrap().map(|entry| entry.unwrap().path());
    let pages = pages.filter(|page| page.extension().is_some_and(|it| it == "md"));
    let mut count = 0;
    for page in pages.chain([repository().join("README.md")]) {
        let (text, folder) = (fs::read_to_string(&page).unwrap(), reader());
        for block in blocks.captures_iter(&text).filter(|block| block.get(1).is_none()) {
            println!("{}:\n{}", page.display(), &block[3]);
            match &block[2] {
                "sh" => drop(shell(&folder, &block[3]).succeeds()),
                _ => follow(&folder, &block[3]),
            }
            count += 1;
        }
    }
    assert!(count >= 20, "only {count} blocks were found");
}
