//! No script is ignored or misplaced in silence, and every command describes the same compile.

use std::fs;

use itertools::Itertools;

use crate::{Folder, MAIN, PRODUCT, has};

const LLVM: &str = "cc -O3 -fopenmp -Werror -S -emit-llvm -o -";

/// The directives of scripts, be they plain or in LLVM's metadata.
fn directives(text: &str) -> Vec<String> {
    let text = text.replace("\\0A", "\n").replace("\\22", "\"");
    let lines = text.lines().filter_map(|line| line.split('#').next()?.trim().strip_suffix(");"));
    lines.map(String::from).collect()
}

fn fill(qualifier: &str, name: &str, ty: &str, size: &str) -> String {
    let nest = format!(
        "for (int i = 0; i < {size}; i++)\n  for (int j = 0; j < {size}; j++)\n    a[j * n + i] += 1;"
    );
    format!("{qualifier} void {name}(int n, {ty} *a) {{\n{nest}\n}}\n")
}

fn emitted(folder: &Folder) -> Vec<String> {
    fs::read_dir(folder.path("out"))
        .unwrap()
        .map(|it| it.unwrap().file_name().into_string().unwrap())
        .collect()
}

#[test]
fn a_misspelt_function_gets_a_warning_from_every_command_and_fails_a_strict_check() {
    let folder =
        Folder::with(&[("p.c", PRODUCT), ("main.c", MAIN), ("s.clay", "scop @prodcut 0 { reverse(S0.j); }")]);
    for option in ["--script s.clay", "--functions prodcut"] {
        for command in ["opt p.c", "opt p.c --emit=llvm", "explain p.c", "run main.c"] {
            let others = if command.contains("main") { "-- p.c" } else { "" };
            let ran = folder.kiln(&format!("{command} {option} {others}")).succeeds();
            assert_eq!(ran.errors.matches("did you mean `product`?").count(), 1, "{command}: {}", ran.errors);
        }
        for flags in [option.to_owned(), format!("-- {option}")] {
            folder.kiln(&format!("opt p.c --verify=strict {flags}")).fails_with("cannot vouch for p.c");
        }
    }
    folder
        .kiln("opt p.c --verify=strict -- -mllvm -kiln-functions=prodcut")
        .fails_with("cannot vouch for p.c");
    has(&folder.kiln("tune p.c --budget 1 -o s.clay -- main.c").errors, "did you mean `product`?");
    assert_eq!(folder.kiln("run main.c --functions product -- p.c").quietly(), "48\n");

    has(&folder.kiln("explain p.c --script s.clay").succeeds().output, "Kiln's script");
    let built = directives(&folder.kiln(&format!("{LLVM} -march=native p.c --script s.clay")).quietly());
    assert!(!built.is_empty());
    assert_eq!(directives(&folder.kiln("opt p.c --script s.clay --emit=script").succeeds().output), built);

    folder.write("s.clay", "scop @quite_another 0 { reverse(S0.j); }");
    folder
        .kiln("opt p.c --script s.clay --verify=strict")
        .fails_with("the scripts for `quite_another` are not");
    folder.write("s.clay", "scop @quite_another 0 { reverse(S0.j); }\nscop @product 0 { reverse(S0.j); }");
    has(
        &folder.kiln("opt p.c --script s.clay --verify=strict --verify-steps 999999").succeeds().errors,
        "verified",
    );
}

#[test]
fn a_script_for_a_function_that_is_passed_over_gets_a_warning() {
    let flat = "void product(int n, double *a) { for (int i = 0; i < n; i++) a[i] = 0; }";
    let cases = [
        (PRODUCT, "-Og", "the function keeps its variables for a debugger"),
        (PRODUCT, "-Os", "the function is optimized for size"),
        (PRODUCT, "-fsanitize=address", "a sanitizer checks the function's accesses"),
        (PRODUCT, "--functions=other", "the function is not among `--functions`"),
        (PRODUCT, "-O0", "the compiler does not optimize, as with `-O0`"),
        (flat, "", "`product` has no loop nest"),
    ];
    for (source, flag, why) in cases {
        let folder = Folder::with(&[("p.c", source), ("s.clay", "\rscop @product 0 { reverse(S0.j); }")]);
        let ran = folder.kiln(&format!("{LLVM} p.c --script s.clay {flag}")).succeeds();
        assert_eq!(ran.errors, format!("s.clay:2:1: warning: this script is not applied: {why}\n"));
        if flag != "-O0" {
            let ran = folder.kiln(&format!("opt p.c --script s.clay --verify=strict -- {flag}"));
            has(&ran.errors, "s.clay:2:1");
            ran.fails_with(why);
        }
    }
    let folded = fill("", "f", "double", "3").replace("+= 1", "+= (j + 0.1) * 0.3");
    let folder = Folder::with(&[("p.c", &folded), ("s.clay", "scop @f 0 { reverse(S0.j); }")]);
    let ran = folder.kiln(&format!("{LLVM} -march=haswell p.c --script s.clay")).succeeds();
    has(&ran.errors, "s.clay:1:1: warning: this script is not applied: clang rounds a product");
    folder.kiln("opt p.c --cpu haswell --script s.clay --verify=strict").fails_with("cannot vouch");

    let refused = PRODUCT.replace("a[i * n + k]", "*(volatile double *)a");
    let folder = Folder::with(&[("p.c", &refused), ("s.clay", "scop @product 0 { reverse(S0.j); }")]);
    for command in [LLVM, "opt", "explain"] {
        folder
            .kiln(&format!("{command} p.c --script s.clay"))
            .fails_with("there is no region `scop @product 0`");
    }
}

#[test]
fn so_does_one_for_a_helper_that_is_inlined_into_a_nest() {
    let caller = "void steps(int n, double *a) { for (int t = 0; t < n; t++) step(n, a); }";
    let script = "scop @step 0 { reverse(S0.j); }";
    let folder =
        Folder::with(&[("p.c", &(fill("static", "step", "double", "n") + caller)), ("s.clay", script)]);
    for command in [LLVM, "explain"] {
        let errors = folder.kiln(&format!("{command} p.c --script s.clay")).succeeds().errors;
        has(&errors, "this script is not applied in `steps`, whose loops have `step` inlined");
    }
    folder.write("s.clay", &format!("{script} scop @steps 0 {{}}"));
    let errors =
        folder.kiln("cc -O2 -c -Rpass=kiln -fno-caret-diagnostics p.c --script s.clay").succeeds().errors;
    assert_eq!(errors, "p.c:2:1: remark: applied reverse [-Rpass=kiln]\n");
}

#[test]
#[cfg(target_arch = "x86_64")]
fn the_scripts_that_are_shown_are_those_of_the_build() {
    let wide =
        format!("__attribute__((target(\"arch=skylake-avx512\"))) {}", PRODUCT.replace("product", "f"));
    let overloads = [
        fill("", "f", "float", "3"),
        wide,
        PRODUCT.replace("product", "f").replace("double", "float"),
        fill("", "tiny", "int", "3"),
    ];
    let folder = Folder::with(&[("p.cpp", &overloads.concat())]);
    let mut all = Vec::new();
    for flags in ["-march=x86-64", "-march=haswell", "-march=haswell --strategy sync-free"] {
        let built = folder.kiln(&format!("{LLVM} p.cpp {flags}")).quietly();
        folder.kiln(&format!("opt p.cpp --emit=script -o s.clay -- {flags}")).succeeds();
        assert_eq!(directives(&folder.read("s.clay")), directives(&built), "{flags}");
        let replayed = folder.kiln(&format!("{LLVM} p.cpp {flags} --script s.clay")).quietly();
        assert_eq!(directives(&replayed), directives(&built), "{flags}");
        all.push(directives(&built));
    }
    assert!(all.iter().all_unique(), "{all:?}");
    let has_threads = |flag| folder.kiln(&format!("opt p.cpp -- {flag}")).succeeds().output.contains("omp.");
    assert_eq!(["-fopenmp", "-fno-openmp"].map(has_threads), [true, false]);
    assert_eq!(
        folder.kiln("explain p.cpp").quietly().matches("Left alone: it has too few iterations").count(),
        2
    );
}

#[test]
fn the_joined_scripts_of_a_build_go_back_to_their_own_functions() {
    let user = |name: &str, ty: &str, more: &str| {
        let calls = format!("void {name}(int n, {ty} *a, int *b) {{ kernel(n, a); common(n, b); }}\n");
        let kernel = fill("static", "kernel", ty, "n").replace("\n}", &format!("\n{more}}}"));
        format!("#include \"../common.h\"\n{kernel}{calls}")
    };
    let second_region =
        "void g(void); g(); for (int i = 0; i < n; i++) for (int j = 0; j < i; j++) a[i * n + j] = 0;";
    let folder = Folder::with(&[
        ("common.h", &fill("static inline", "common", "int", "n")),
        ("a/u.c", &user("a", "double", "")),
        ("b/u.c", &user("b", "float", second_region)),
    ]);
    let compile = |place: &str, option: &str| {
        folder.shell(&format!("cd {place}; kiln {LLVM} -Rpass=^$ u.c {option}")).quietly()
    };
    let automatic = ["a", "b"].map(|place| compile(place, "--emit-scripts ../out"));
    folder.shell("cat out/*.clay > all.clay").quietly();
    assert_eq!(folder.read("all.clay").matches("scop @kernel 0").count(), 2);
    assert_eq!(["a", "b"].map(|place| compile(place, "--script ../all.clay")), automatic);

    let marked = |place| (format!("# source file: ../{place}/u.c\n"), format!("print(\"for {place}\");\n"));
    let text = ["a", "b"].map(marked).iter().fold(folder.read("all.clay"), |text, (line, mark)| {
        text.replace(line, &format!("{line}when(\"n < 0\"); {mark}"))
    });
    folder.write("all.clay", &text);
    for (place, count) in [("a", 2), ("b", 3)] {
        let errors = folder.kiln(&format!("explain {place}/u.c --script all.clay")).succeeds().errors;
        assert_eq!(
            [errors.matches(&format!("for {place}")).count(), errors.lines().count()],
            [count; 2],
            "{errors}"
        );
    }
}

#[test]
fn a_source_has_one_emitted_file_for_as_long_as_it_has_scripts() {
    let folder = Folder::with(&[("e.c", PRODUCT)]);
    let emit = |words: &str| folder.shell(&format!("kiln cc -O2 -c --emit-scripts out {words}")).quietly();
    folder.shell("ln -s . link").quietly();
    for spelling in ["e.c", "./e.c", "\"$PWD/e.c\"", "out/../e.c", "link/e.c"] {
        emit(spelling);
        assert_eq!(emitted(&folder).len(), 1, "{spelling}");
    }
    for flags in ["-O0", "-Os", "--functions other"] {
        emit("e.c");
        emit(&format!("e.c {flags}"));
        assert_eq!(emitted(&folder), [""; 0], "{flags}");
    }

    emit("e.c");
    let own = format!("out/{}", emitted(&folder)[0]);
    let edited = "# mine\nscop @product 0 { reverse(S0.j); }";
    folder.write(&own, edited);
    let ran = folder.kiln(&format!("cc -O2 -c e.c --emit-scripts out --script {own}")).succeeds();
    has(&ran.errors, "this file is not written again");
    folder.write("wrong.clay", "scop @product 0 { reverse(S0.k); }");
    folder.kiln("cc -O2 -c e.c --emit-scripts out --script wrong.clay").fails_with("illegal script");
    assert_eq!(folder.read(&own), edited);
    folder.write("e.c", "int no_loops;");
    emit("e.c");
    assert_eq!(emitted(&folder), [""; 0]);
}
