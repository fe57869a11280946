//! A program behaves as with plain clang, whatever its threads, its stack, its libraries and its traps. The programs
//! are in `unsafe/`.

use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result};
use kiln_harness::output_of;
use tempfile::TempDir;

use super::{both_outputs, plain, with_kiln};
use crate::support::{data, kiln_opt, tests, tools};

const NATIVE: &str = "-march=native -fopenmp";
/// For loops that would not repay a change, but are to show that it is safe.
const BOLD: &str = "-mllvm -kiln-thresholds=false";
const TRACED: &str = "-Rpass=kiln -mllvm -kiln-trace-fallbacks=true";

tests! {
    a_remainder_at_the_edge: same("rem_edge.c", NATIVE, 1);
    a_remainder_under_its_condition: same("rem_guard.c", NATIVE, 1);
    a_remainder_on_the_baseline_processor: same("rem_edge.c", "-O2", 1);
    traps_stay_quiet: same("fetrap.c", NATIVE, 1);
    idle_lanes_raise_nothing: raises_nothing("-march=native");
    nor_do_they_with_sixteen_bytes: raises_nothing("");
    nor_do_they_without_mask_registers: raises_nothing("-march=native -mno-avx512f");
    a_second_runtime: same("two_runtimes.c", "-march=native -fopenmp -lgomp", 1);
    a_league_of_teams: same("teams.c", NATIVE, 1);
    no_team_inside_the_programs_own: same("nested.c", NATIVE, 2);
    a_small_stack: same("small_stack.c", NATIVE, 1);
    local_arrays_share_the_stack: compare("local_arrays.c", NATIVE, 4, &[]).map(drop);
    a_call_that_knows_its_thread: same("pthread_self.c", NATIVE, 1);
    each_function_has_its_own_flags: same("fast_math_leak.c", "-march=native -fopenmp -ffast-math", 2);
    a_narrowing_is_kept: same("narrow.c", "-march=native -fopenmp -ffp-contract=fast", 1);
    products_of_constants_round_as_before: same("constant_products.c", NATIVE, 1);
    a_local_array_keeps_what_a_later_run_reads: compare("scratch_in_a_loop.c", NATIVE, 1, &[]).map(drop);
    static_pointers_may_share_a_block: compare("static_pointers.c", NATIVE, 1, &[]).map(drop);
    a_call_whose_result_is_not_needed: same("errno_lost.c", NATIVE, 1);
    the_last_failure_sets_errno: compare("errno_order.c", NATIVE, 7, &[]).map(drop);
    a_failed_allocation_sets_no_errno: compare("errno_enomem.c", "-march=native", 1, &[]).map(drop);
    all_pairs_of_two_sets: small("all_pairs_memory.c", "", 1, "25000");
    all_pairs_with_an_optional_output: within_memory("optional_output.c", "", 0, "6000").map(drop);
    all_pairs_of_many_kinds: small("all_pairs.c", "", 4, "9000");
}

#[test]
fn short_loops_go_without_teams_while_those_lose() -> Result<()> {
    let folder = TempDir::new()?;
    let program = folder.path().join("program");
    both_outputs(plain("").arg(data("runtime/teams.c")).arg("-o").arg(&program))?;
    let (shares, _) = both_outputs(&mut Command::new(program))?;
    assert_eq!(shares, "idle 100\ncrowded 0\nlong 100\nrecovered 100\nsparse 1\nrare 100\n");
    Ok(())
}

#[test]
fn other_loops_still_know_that_static_pointers_are_apart() -> Result<()> {
    let source = super::Source::new(
        "void *malloc(unsigned long), tick(void);
        static double (*a)[900], (*b)[900];
        void start(void) { a = malloc(1 << 24), b = malloc(1 << 24); }
        void step(int n, int m, int is_timed) {
          for (int j = 0; j < m; j++) for (int i = 0; i < n; i++) a[i][j] += b[i][j];
          if (is_timed) tick();
          for (int j = 0; j < m; j++) for (int i = 0; i < n; i++) b[i][j] *= a[i][j];
        }
        void other(int n) { for (int j = 0; j < n; j++) a[0][j] += b[0][j]; }",
    )?;
    let (text, _) = source.compile(with_kiln(&format!("{NATIVE} -fno-discard-value-names")))?;
    let other = text.split("\ndefine ").find(|it| it.contains("@other(")).context("it is gone")?;
    assert!(text.contains("@step.kiln0") && other.contains("vector.body"), "{text}");
    assert!(!other.contains("vector.memcheck"), "{other}");
    Ok(())
}

#[test]
fn constants_that_cannot_reach_a_loop_do_not_hold_it_back() -> Result<()> {
    let terms = (1..140).map(|it| format!(" + v[j * n + i + {it}] / 3")).collect::<String>();
    let source = super::Source::new(&format!(
        "#include <math.h>
        double step, pull;
        void large(int n, double *restrict u, const double *v) {{
          for (int i = 0; i < n; i++) for (int j = 0; j < n; j++) u[j * n + i] = step * pull {terms};
        }}
        void decay(int n, double *restrict u, double rate, int t) {{
          for (int i = 0; i < n; i++) for (int j = 0; j < n; j++) u[j * n + i] *= pow(rate, t);
        }}
        void all(int n, double *u, double *v) {{ step = 0.1, pull = 0.7, large(n, u, v), decay(n, u, RATE, n); }}"
    ))?;
    for (rate, regions) in [("0.9", 2), ("0.25", 1)] {
        let flags = format!("-march=haswell -fopenmp -DRATE={rate} {TRACED} {BOLD}");
        let (_, remarks) = source.compile(with_kiln(&flags))?;
        assert_eq!(remarks.matches("remark: applied").count(), regions, "{remarks}");
    }
    Ok(())
}

/// Builds the program both ways, and checks that it prints the same. Gives what each says on its standard error.
fn compare(name: &str, flags: &str, least_regions: usize, arguments: &[&str]) -> Result<[String; 2]> {
    let folder = TempDir::new()?;
    let run = |mut clang: Command| -> Result<[String; 3]> {
        let program = folder.path().join("program");
        let linker = tools().linker();
        let library = linker.get_args().filter(|it| *it != "-fopenmp");
        let (_, remarks) =
            both_outputs(clang.arg(data("unsafe").join(name)).args(library).arg("-o").arg(&program))?;
        let (printed, said) =
            both_outputs(Command::new(program).args(arguments).env("OMP_NUM_THREADS", "3"))?;
        Ok([remarks, printed, said])
    };
    let stock =
        flags.split_whitespace().filter(|it| !it.contains("kiln") && *it != "-mllvm").collect::<Vec<_>>();
    let [_, expected, reference] = run(plain(&stock.join(" ")))?;
    let [remarks, printed, said] = run(with_kiln(&format!("{flags} {TRACED}")))?;
    assert_eq!(printed, expected);
    assert!(remarks.matches("remark: applied").count() >= least_regions, "{remarks}");
    Ok([reference, said])
}

/// The new loops are the ones that run.
fn same(name: &str, flags: &str, least_regions: usize) -> Result<()> {
    let [reference, said] = compare(name, &format!("{flags} {BOLD}"), least_regions, &[])?;
    assert_eq!(said, reference);
    Ok(())
}

/// Optimizing clang raises some exceptions of its own, so the reference is not optimized.
fn raises_nothing(flags: &str) -> Result<()> {
    let folder = TempDir::new()?;
    let program = folder.path().join("program");
    let run = |mut clang: Command| {
        let (_, remarks) =
            both_outputs(clang.arg(data("unsafe/idle_lanes.c")).args(["-lm", "-o"]).arg(&program))?;
        anyhow::Ok((both_outputs(&mut Command::new(&program))?, remarks))
    };
    let (expected, _) = run(plain(&format!("{flags} -O0")))?;
    let (found, remarks) = run(with_kiln(&format!("{flags} {TRACED} {BOLD}")))?;
    assert_eq!(found, expected);
    assert!(remarks.matches("remark: applied").count() >= 12, "{remarks}");
    Ok(())
}

/// Gives whether the original loops have run.
fn within_memory(name: &str, flags: &str, least_regions: usize, size: &str) -> Result<bool> {
    let said = compare(name, &format!("{NATIVE} {flags}"), least_regions, &[size])?;
    let [reference, own] = said.each_ref().map(|it| it.lines().last().unwrap_or_default().parse::<u64>());
    let (reference, own) = (reference?, own?);
    assert!(own <= reference + (32 << 10), "{own} KiB for {reference}");
    Ok(said[1].contains("original loops"))
}

fn small(name: &str, flags: &str, least_regions: usize, size: &str) -> Result<()> {
    assert!(!within_memory(name, flags, least_regions, size)?);
    Ok(())
}

#[test]
fn a_script_whose_buffer_outgrows_the_arrays_takes_the_original_loops() -> Result<()> {
    let folder = TempDir::new()?;
    let script = folder.path().join("pairs.clay");
    fs::write(&script, "scop @best 0 { split(S2.k, i); parallelize(S2.i); }")?;
    let flags = format!("-mllvm -kiln-script={}", script.display());
    assert!(!within_memory("all_pairs_memory.c", &flags, 1, "1000")?);
    assert!(within_memory("all_pairs_memory.c", &flags, 1, "9000")?);
    Ok(())
}

#[test]
fn a_floor_division_at_the_edge() -> Result<()> {
    let run =
        |flags: &[&str]| output_of(tools().kiln().arg("run").arg(data("unsafe/floordivsi.mlir")).args(flags));
    assert_eq!(run(&[])?, run(&["--no-opt"])?);
    Ok(())
}

/// What `unsafe/NAME_main.c` prints when it calls `unsafe/NAME.mlir` under a script, on one thread.
fn called_from_c(name: &str, script: &str) -> Result<String> {
    let folder = TempDir::new()?;
    let [file, code, program] = ["script.clay", "code.ll", "program"].map(|it| folder.path().join(it));
    fs::write(&file, script)?;
    let options = ["--emit=llvm", &format!("--script={}", file.display())];
    fs::write(&code, kiln_opt(&data(&format!("unsafe/{name}.mlir")), &options)?)?;
    both_outputs(
        plain("-fopenmp -lm -o").arg(&program).arg(code).arg(data(&format!("unsafe/{name}_main.c"))),
    )?;
    output_of(Command::new(program).env("OMP_NUM_THREADS", "1"))
}

#[test]
fn nothing_traps_ahead_of_its_condition() -> Result<()> {
    assert_eq!(called_from_c("guarded", "unroll_jam(S0.i, 2); vectorize(S0.j, 8);")?, "0 1\n");
    Ok(())
}

#[test]
fn nor_where_the_lanes_are_left_to_llvm() -> Result<()> {
    let script = ["converted", "remainder_of"].map(|name| format!("scop @{name} 0 {{ parallelize(S0.i); }}"));
    assert_eq!(called_from_c("guarded_scalars", &script.join("\n"))?, "0 4\n0 2.5\n");
    Ok(())
}

/// What clang prints, and its remarks.
fn compile(mut clang: Command, name: &str) -> Result<(String, String)> {
    both_outputs(clang.arg("-o-").arg(data("unsafe").join(name)))
}

#[test]
fn callers_know_as_much_as_before() -> Result<()> {
    let promises = |clang: Command| -> Result<Vec<String>> {
        let (text, _) = compile(clang, "lost_attributes.c")?;
        let own = text.lines().filter(|line| line.starts_with("define dso_local"));
        let each = own.map(|line| {
            let (head, group) = line.rsplit_once(" #").context("it has attributes")?;
            let start = format!("attributes #{} ", group.split(' ').next().unwrap_or_default());
            let attributes =
                text.lines().find_map(|it| it.strip_prefix(&start)).context("they are listed")?;
            let parameters = head.split_once('@').context("it has a name")?.1;
            Ok(format!("{parameters} {}", attributes.split('"').next().unwrap_or_default()))
        });
        each.collect()
    };
    let flags = format!("{NATIVE} -S -emit-llvm");
    let expected = promises(plain(&flags))?;
    assert!(expected[0].contains("memory(argmem: read)"), "{expected:?}");
    assert_eq!(
        compile(with_kiln(&format!("{flags} -Rpass=kiln")), "lost_attributes.c")?.1.lines().count(),
        4
    );
    assert_eq!(promises(with_kiln(&flags))?, expected);
    Ok(())
}

#[test]
fn every_new_function_is_hardened() -> Result<()> {
    for (flag, attribute) in [
        ("-mfunction-return=thunk-extern", "fn_ret_thunk_extern"),
        ("-fstack-protector-all", "sspreq"),
        ("-mspeculative-load-hardening", "speculative_load_hardening"),
        ("-fsanitize=safe-stack", "safestack"),
        ("-fzero-call-used-regs=all", "\"zero-call-used-regs\""),
    ] {
        let (text, _) = compile(with_kiln(&format!("{NATIVE} {flag} -S -emit-llvm")), "build_breaks.c")?;
        let definitions = text.lines().filter(|line| line.starts_with("define ")).collect::<Vec<_>>();
        assert!(definitions.len() > 3, "{definitions:?}");
        for line in definitions {
            let group = line.rsplit(" #").next().and_then(|it| it.split(' ').next()).unwrap_or_default();
            let mut groups = text.lines().filter(|it| it.starts_with(&format!("attributes #{group} ")));
            assert!(groups.any(|it| it.contains(attribute)), "`{line}` lacks `{attribute}`");
        }
    }
    Ok(())
}

#[test]
fn what_plain_clang_builds_kiln_builds() -> Result<()> {
    let folder = TempDir::new()?;
    let unknown = "Kiln knows only 64-bit Linux";
    for (name, flags, remark) in [
        (
            "build_breaks.c",
            "-fopenmp -O2 -ffreestanding -nostdlib -shared -fPIC -Wl,-z,defs",
            "need `malloc`",
        ),
        ("errno_lost.c", "-fopenmp -fno-builtin -c", "it calls `log`"),
        ("build_breaks.c", "-march=native -fopenmp -Werror -Wframe-larger-than=4096 -c", "applied"),
        ("build_breaks.c", "-O2 --target=bpf -c", unknown),
        ("build_breaks.c", "-O2 -nogpulib -S --target=amdgcn-amd-amdhsa", unknown),
        ("build_breaks.c", "-O2 -nogpulib -S --target=spirv64", unknown),
        ("build_breaks.c", "-O2 -c --target=x86_64-windows-msvc", unknown),
        ("build_breaks.c", "-O2 -c --target=aarch64-linux-gnu", "applied"),
        ("address_space.c", "-c", "another address space"),
    ] {
        let mut clang = with_kiln(&format!("{flags} -Rpass=kiln -Rpass-missed=kiln"));
        let (_, remarks) =
            both_outputs(clang.arg("-o").arg(folder.path().join("out")).arg(data("unsafe").join(name)))?;
        assert!(remarks.contains(remark), "with `{flags}`: {remarks}");
    }
    Ok(())
}

#[test]
fn a_debugger_finds_statics_and_local_types() -> Result<()> {
    let folder = TempDir::new()?;
    let object = folder.path().join("debug_info.o");
    let (_, remarks) = both_outputs(
        with_kiln(&format!("-O2 -g -Rpass=kiln -c {BOLD}"))
            .arg("-o")
            .arg(&object)
            .arg(data("unsafe/debug_info.c")),
    )?;
    assert!(remarks.contains("applied"), "{remarks}");
    let entries = described(&object, "f")?;
    for expected in ["DW_AT_low_pc", "(\"calls\")", "(\"L\")", "(\"x\")", "(\"l\")"] {
        assert!(entries.contains(expected), "no {expected} in {entries}");
    }
    assert_eq!(entries.matches("DW_TAG_subprogram").count(), 1, "{entries}");
    Ok(())
}

fn described(object: &Path, function: &str) -> Result<String> {
    output_of(tools().llvm("llvm-dwarfdump").args(["--show-children", "--name", function]).arg(object))
}

#[test]
fn equal_loops_share_their_code_unless_a_debugger_looks() -> Result<()> {
    let sum = |name: &str, sign: &str| {
        format!(
            "void {name}(int n, int m, double *a, double *b) {{
               for (int j = 0; j < m; j++) for (int i = 0; i < n; i++) a[i * m + j] {sign}= b[i * m + j];
             }}"
        )
    };
    let main = "int printf(const char *, ...);
                double a[900 * 900], b[900 * 900] = {[809999] = 3};
                int main() { f(900, 900, a, b), g(900, 900, a, b), h(900, 900, a, b); printf(\"%g\", a[809999]); }";
    let source = super::Source::new(&[sum("f", "+"), sum("g", "+"), sum("h", "*"), main.into()].join("\n"))?;
    let owners = |flags: &str| {
        let (text, _) = source.compile(with_kiln(&format!("{NATIVE} {flags}")))?;
        anyhow::Ok(["f", "g", "h"].map(|it| text.contains(&format!("@{it}.kiln0.task0("))))
    };
    assert_eq!((owners("")?, owners("-g")?), ([true, false, true], [true; 3]));
    assert_eq!(source.run(&format!("{NATIVE} {TRACED}"), "18")?.0, "");
    Ok(())
}
