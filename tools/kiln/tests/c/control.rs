//! What a source and a build can say about Kiln's work.

use kiln_harness::{ForTests, Toolchain};

use crate::{Folder, MAIN, PRODUCT, has};

fn remarks(source: &str, flags: &str) -> String {
    let folder = Folder::with(&[("f.cpp", source), ("f.clay", "scop @product 0 { reverse(S0.i); }")]);
    folder.kiln(&format!("c++ -O2 -c f.cpp -Rpass=kiln -Rpass-missed=kiln {flags}")).succeeds().errors
}

#[test]
fn a_pragma_that_forbids_a_transformation_exempts_its_region_unless_that_has_a_script() {
    let with = |pragma: &str| PRODUCT.replace("for (int j", &format!("\n#pragma {pragma}\nfor (int j"));
    for option in ["vectorize", "interleave", "distribute"] {
        has(&remarks(&with(&format!("clang loop {option}(disable)")), ""), "a pragma forbids");
    }
    has(&remarks(&with("nounroll_and_jam"), ""), "a pragma forbids");
    has(&remarks(&with("nounroll_and_jam"), "--script f.clay"), "applied reverse");
    has(&remarks(&with("clang loop vectorize(enable)"), "-Wno-pass-failed"), "applied");
}

#[test]
fn an_annotation_exempts_its_function() {
    let with = |word: &str| remarks(&format!("[[clang::annotate(\"{word}\")]] {PRODUCT}"), "");
    has(&with("no_kiln"), "the function is annotated with `no_kiln`");
    has(&with("other"), "applied");
}

#[test]
fn threads_are_set_apart_from_the_programs_pragmas() {
    let own = format!("{PRODUCT}\n#ifdef _OPENMP\nint has_pragmas;\n#endif\n");
    let folder = Folder::with(&[("product.c", &own), ("main.c", MAIN)]);
    let has_both = |flags| {
        let text = folder.kiln(&format!("cc -O2 -S -o - product.c {flags}")).quietly();
        [text.contains("__kmpc_fork_call"), text.contains("has_pragmas")]
    };
    assert_eq!(["--threads=on", "-fopenmp --threads off"].map(has_both), [[true, false], [false, true]]);
    for line in ["-O2 product.c main.c -o p", "-O2 -c product.c main.c", "product.o main.o -o p"] {
        folder.kiln(&format!("cc --threads=on -Werror {line}")).quietly();
        assert_eq!(folder.execute("p"), "48\n");
    }
    folder.kiln("cc -O2 -c product.c --threads=4").fails_with("must be `on` or `off`");
}

#[test]
fn a_nest_has_one_remark_in_the_sources_terms() {
    let nest = |body: &str| {
        format!(
            "struct Pair {{ double x, y, z; }}; void use(double *);
            template <int N> void f(int n, Pair *a, Pair *b) {{
              for (int i = 0; i < n; i++) for (int j = 0; j < n; j++) {{ {body} }}
            }}
            template void f<1>(int, Pair *, Pair *);
            template void f<2>(int, Pair *, Pair *);"
        )
    };
    for (body, words) in [
        ("__builtin_memmove(a + j, b + i, j * i);", "a size depends on a product of loop counters"),
        ("double row[j]; use(row);", "it declares an array whose size changes in the loops"),
        ("_Pragma(\"omp barrier\")", "it holds an OpenMP construct"),
    ] {
        let said = remarks(&nest(body), "-w -fopenmp -fno-caret-diagnostics");
        has(&said, words);
        assert_eq!(said.lines().count(), 1, "{said}");
    }
}

#[test]
fn sizes_are_named_as_in_the_source_and_collapsed_loops_are_taken() {
    let nest = "for (int i = 0; i < n / m; i++) for (int j = 0; j < n * m; j++) for (int k = 0; k < m; k++) a[j][i] += k;";
    let source = |pragma: &str| format!("void f(int n, int m, double a[][999]) {{ {pragma} {nest} }}");
    let collapsed = source("_Pragma(\"omp parallel for collapse(2)\")");
    has(&remarks(&collapsed, "-fopenmp"), "remark: applied");
    let explained = Folder::with(&[("f.c", &source(""))]).kiln("explain f.c").quietly();
    ["n_over_m", "n_times_m"].into_iter().for_each(|name| has(&explained, name));
}

#[test]
fn other_loops_keep_what_llvm_knows_of_static_arrays() {
    for arrays in ["a[900][900], b[900][900]", "(*a)[900], (*b)[900]"] {
        let source = format!(
            "void *malloc(unsigned long); static double {arrays};
            #if {}
            void start(void) {{ a = malloc(1 << 23), b = malloc(1 << 23); }}
            #endif
            void turn(int n) {{ for (int j = 0; j < n; j++) for (int i = 0; i < n; i++) a[i][j] += b[i][j]; }}
            double kept(int i) {{ a[1][1] = 7; b[i][i] = 2; return a[1][1]; }}
            double own(double *p) {{ b[1][1] = 8; *p = 2; return b[1][1]; }}",
            u8::from(arrays.contains('*'))
        );
        let folder = Folder::with(&[("f.c", &source)]);
        let ran = folder.kiln("cc -O2 -S -emit-llvm -o - -Rpass=kiln f.c").succeeds();
        has(&ran.errors, "applied");
        has(&ran.output, if arrays.contains('*') { "ret double 7.0" } else { "ret double 8.0" });
        assert!(!ran.output.contains("stub"), "{}", ran.output);
    }
}

#[test]
fn a_profile_guided_build_skips_the_nests_that_have_not_run() {
    let rare =
        PRODUCT.replace("void product", "int is_rare;\nvoid rare").replacen("{\n", "{ if (is_rare)\n", 1);
    let main = MAIN.replace("int main(void) {", "void rare(); int main(void) { rare(0, 0, 0, 0);");
    let folder = Folder::with(&[("both.c", &format!("{PRODUCT}{rare}")), ("main.c", &main)]);
    folder.kiln("cc -O2 -w -fprofile-instr-generate both.c main.c -o p").quietly();
    assert_eq!(folder.execute("p"), "48\n");
    let mut merge = Toolchain::for_tests().llvm("llvm-profdata");
    folder.run(merge.args(["merge", "default.profraw", "-o", "p.profdata"])).quietly();
    let said = folder
        .kiln("cc -O2 -c both.c -fprofile-instr-use=p.profdata -Rpass=kiln -Rpass-missed=kiln")
        .succeeds()
        .errors;
    has(&said, "both.c:2:3: remark: applied");
    has(&said, "both.c:9:3: remark: loop left alone: the profile says that it hardly runs");
}

#[test]
fn new_loops_survive_link_time_optimization_and_coverage() {
    let folder = Folder::with(&[("product.c", PRODUCT), ("main.c", MAIN)]);
    for flags in [
        "-flto -fuse-ld=lld -g",
        "-flto=thin -fuse-ld=lld -g",
        "--coverage",
        "-fprofile-instr-generate -fcoverage-mapping",
    ] {
        let ran = folder
            .kiln(&format!("cc -O2 -fopenmp --no-thresholds -Rpass=kiln {flags} product.c main.c -o p"));
        has(&ran.succeeds().errors, "product.c:2:3: remark: ");
        assert_eq!(folder.execute("p"), "48\n", "{flags}");
    }
}

#[test]
fn flags_come_from_a_builds_database() {
    let folder =
        Folder::with(&[("src/p.c", "#include <p.h>\n"), ("build/include/p.h", PRODUCT), ("other.c", "")]);
    let database = |flags: &str| {
        let command = format!("ccache kiln cc -Iinclude -O2 {flags} -MD -MF p.d -o p.o -c ../src/p.c");
        let entry =
            serde_json::json!({"directory": folder.path("build"), "file": "../src/p.c", "command": command});
        folder.write("build/compile_commands.json", &format!("[{entry}]"));
    };
    let explain = |file: &str| folder.kiln(&format!("opt {file} --emit=llvm --compile-commands build"));
    for flags in ["", "-fopenmp", "--threads=on"] {
        database(flags);
        assert_eq!(explain("src/p.c").quietly().contains("__kmpc_fork_call"), !flags.is_empty());
    }
    has(&folder.kiln("explain src/p.c --compile-commands build").succeeds().output, "scop @product 0");
    assert!(!folder.path("build/p.d").exists() && !folder.path("build/p.o").exists());
    explain("other.c").fails_with("has no entry for other.c");
    folder.write("build/compile_commands.json", "[{\n}]");
    explain("src/p.c").fails_with("line 2");
}
