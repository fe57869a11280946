//! `kiln cc` and `kiln c++` as a build's compilers, and the plugin in the wrong one.

use std::fs;

use kiln_harness::{ForTests, Toolchain};

use crate::{Folder, MAIN, PRODUCT, has};

const SCRIPT: &str = "scop @elsewhere 0 { reverse(S7.q); }\nscop @product 0 { interchange(S0.j, k); }\n";

#[test]
fn every_step_of_a_build_takes_the_same_flags() {
    let files =
        [("p.c", PRODUCT), ("main.c", MAIN), ("a.s", ".text\n"), ("b.S", ".text\n"), ("s.clay", SCRIPT)];
    let folder = Folder::with(&files);
    let cc =
        |step: &str| folder.kiln(&format!("cc -Werror --script s.clay --no-thresholds {step}")).quietly();
    has(&cc("--version"), "clang version 22.");
    has(&cc("-E p.c"), "void product(");
    has(&cc("-O2 -S -emit-llvm -o - p.c"), "interchange(S0.j, k);");
    for step in ["-fsyntax-only p.c", "-O2 -S p.c", "-c p.s", "-c a.s b.S main.c", "p.o main.o -o linked"] {
        cc(step);
    }
    cc("-O2 -flto p.c main.c -o whole");
    assert_eq!([folder.execute("linked"), folder.execute("whole")], ["48\n"; 2]);
    folder.kiln("cc absent.c").fails_with("no such file or directory: 'absent.c'");
}

#[test]
fn cxx_links_its_library() {
    let text = format!("#include <iostream>\n{PRODUCT}int main() {{ std::cout << 7; }}\n");
    let folder = Folder::with(&[("p.cpp", &text)]);
    has(&folder.kiln("c++ -O2 -Rpass=kiln p.cpp").succeeds().errors, "p.cpp:3:3: remark: applied");
    assert_eq!(folder.execute("a.out"), "7");
}

#[test]
fn nothing_is_optimized_twice() {
    let folder = Folder::with(&[("p.c", PRODUCT)]);
    let plugin = format!("-fpass-plugin={}", folder.kiln("config --clang-plugin").quietly().trim_end());
    let mut kiln = Toolchain::for_tests().kiln();
    let ran = folder.run(kiln.args(["cc", "-O2", "-Rpass=kiln", "-S", "-emit-llvm", "p.c", &plugin]));
    assert_eq!(ran.succeeds().errors.matches("remark: ").count(), 1);
    folder.kiln("cc -O2 -Rpass=kiln -Rpass-missed=kiln -c p.ll").quietly();
}

#[test]
fn the_script_is_a_dependency() {
    let folder = Folder::with(&[("p.c", PRODUCT), ("s.clay", SCRIPT)]);
    folder.kiln("cc -O2 -MMD -c p.c --script=s.clay").quietly();
    assert_eq!(folder.read("p.d"), "p.o: s.clay p.c\n");
    assert_eq!(folder.kiln("cc -MM p.c --script=s.clay").quietly(), "p.o: s.clay p.c\n");
}

#[test]
fn scripts_are_emitted_for_the_chosen_functions() {
    let folder = Folder::with(&[("p.c", &(PRODUCT.replace("product", "other") + PRODUCT))]);
    folder.kiln("cc -O2 -c p.c --emit-scripts out --functions product").quietly();
    let script =
        fs::read_to_string(fs::read_dir(folder.path("out")).unwrap().next().unwrap().unwrap().path());
    let script = script.unwrap();
    assert!(script.starts_with("scop @product 0 {") && !script.contains("@other"), "{script}");
    has(&script, "# p.c:8\n  # S0: c[i][j] = c[i][j] + a[i][k] * b[k][j]");
}

#[test]
fn options_are_told_from_the_linkers() {
    let folder = Folder::with(&[("p.c", PRODUCT)]);
    let commands = folder.kiln("cc -### p.c -Xlinker --script=link.ld").succeeds().errors;
    assert!(commands.contains("\"--script=link.ld\"") && !commands.contains("kiln-script"), "{commands}");
    folder.kiln("cc p.c --script").fails_with("`--script` needs a value");
    folder.kiln("cc -O2 -c p.c --strategy=best").fails_with("unknown strategy `best`");
}

#[test]
fn a_file_without_a_nest_never_loads_mlir() {
    let folder = Folder::with(&[("main.c", MAIN)]);
    let mut kiln = Toolchain::for_tests().kiln();
    let loaded =
        folder.run(kiln.args(["cc", "-O2", "-c", "main.c"]).env("LD_DEBUG", "files")).succeeds().errors;
    assert!(loaded.contains("kiln_clang_plugin") && !loaded.contains("libMLIR"));
}

/// A preloaded library answers for the host's LLVM.
#[test]
fn another_llvm_gets_a_message() {
    let creator = "void LLVMContextCreate(void) {}\n";
    let newer = format!("{creator}void LLVMGetVersion(unsigned *major) {{ *major = 23; }}\n");
    let folder = Folder::with(&[("p.c", PRODUCT), ("older.c", creator), ("newer.c", &newer)]);
    let plugin = format!("-fpass-plugin={}", folder.kiln("config --clang-plugin").quietly().trim_end());
    let clang = || Toolchain::for_tests().llvm("clang");
    for (host, version) in [("newer.c", "LLVM 23"), ("older.c", "an LLVM before 16")] {
        folder.run(clang().args(["-shared", "-fPIC", host, "-o", "host.so"])).quietly();
        let ran = folder.run(clang().args(["-O2", "-c", "p.c", &plugin]).env("LD_PRELOAD", "./host.so"));
        ran.fails_with(&format!("Kiln's plugin is for LLVM 22, but this compiler uses {version};"));
    }
    let ran = folder.run(clang().args(["-O2", "-c", "p.c", "-Rpass=kiln", &plugin]));
    has(&ran.succeeds().errors, "remark: applied");
}
