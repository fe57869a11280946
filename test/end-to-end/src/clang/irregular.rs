//! The unsafe twins of irregular loops, and what happens when their tests fail. `styles.rs` has the ordinary ones.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;

use super::{Source, both_outputs, plain, with_kiln};
use crate::support::{data, tools};

const ALWAYS: &str = "-fopenmp -mllvm -kiln-thresholds=false -mllvm -kiln-trace-fallbacks=true -Rpass=kiln";

/// Without Kiln, and with it.
fn both_programs(trap: &str, flags: &str, folder: &Path) -> Result<[PathBuf; 2]> {
    let programs = ["reference", "optimized"].map(|name| folder.join(name));
    let flags = format!("-march=native {flags}");
    for (mut clang, program) in
        [plain(&flags), with_kiln(&format!("{flags} {ALWAYS}"))].into_iter().zip(&programs)
    {
        let source = data("traps/irregular").join(trap);
        both_outputs(clang.arg(source).args(tools().linker().get_args()).arg("-o").arg(program))?;
    }
    Ok(programs)
}

#[test]
fn the_ways_out_of_a_loop_are_those_of_the_source() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let programs = both_programs("ways_out.cpp", "--driver-mode=g++", folder.path())?;
    let [expected, found] = programs.map(|it| both_outputs(Command::new(it).env("OMP_NUM_THREADS", "3")));
    let expected = expected?.0;
    assert_eq!(expected.matches("thrown").count(), 7);
    assert_eq!(found?.0, expected);
    Ok(())
}

#[test]
fn a_gather_within_a_row_has_that_row_as_its_first_subscript() -> Result<()> {
    let source = Source::new(
        "void f(int n, float *restrict out, const float *in, const int *column) {
          for (int i = 0; i < n; i++) for (int j = 0; j < n; j++) out[i * n + j] = in[i * n + column[j]];
        }",
    )?;
    let (script, _) =
        both_outputs(tools().kiln().args(["opt", "--emit=script"]).arg(source.path("source.c")))?;
    assert!(script.contains("out[i][j] = in[i][column[j]]"), "{script}");
    Ok(())
}

#[test]
fn a_volatile_pair_is_read_although_it_is_not_used() -> Result<()> {
    let source = Source::new(
        "typedef float Pair __attribute__((vector_size(8)));
        void f(int n, double *restrict a, volatile Pair *p) {
          for (int i = 0; i < n; i++) for (int j = 0; j < n; j++) { Pair x = p[j]; a[j * n + i] *= 2; }
        }",
    )?;
    let (_, remarks) = source.compile(with_kiln(&format!("{ALWAYS} -Rpass-missed=kiln")))?;
    assert!(!remarks.contains("applied") && remarks.contains("volatile"), "{remarks}");
    Ok(())
}

#[test]
fn a_sum_over_a_border_with_several_cases_can_have_threads() -> Result<()> {
    let source = Source::new(
        "#include <stdio.h>
        __attribute__((noinline)) void f(int n, int *out, const int *in) {
          for (int i = 0; i < n; i++) {
            int sum = 0;
            for (int k = -1; k < 2; k++) sum += in[i + k < 0 ? i + k + n : i + k >= n ? i + k - n : i + k];
            out[i] = sum;
          }
        }
        int main(int count, char **arguments) {
          int in[] = {1, 2, 4, 8, 16}, out[5];
          f(4 + count, out, in);
          printf(\"%d %d %d\", out[0], out[2], out[4]);
        }",
    )?;
    let script = source.path("sum.clay");
    std::fs::write(&script, "scop @f 0 { interior(S5.i); parallelize(S5_after.k); }")?;
    let (notices, remarks) =
        source.run(&format!("{ALWAYS} -mllvm -kiln-script={}", script.display()), "19 14 25")?;
    assert!(notices.is_empty() && remarks.contains("applied interior, parallelize"), "{notices}{remarks}");
    Ok(())
}

/// Each case of the program has a kernel that is transformed, and must fall back.
#[test]
fn unsafe_twins_take_the_original_loops() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let [reference, optimized] = both_programs("twins.c", "", folder.path())?;
    let (cases, _) = both_outputs(&mut Command::new(&reference))?;
    assert!(cases.lines().count() > 10);
    for case in cases.lines() {
        let run = |program| both_outputs(Command::new(program).arg(case).env("OMP_NUM_THREADS", "3"));
        let (found, notices) = run(&optimized)?;
        assert_eq!(found, run(&reference)?.0, "{case}");
        assert_eq!(
            notices.contains("runs its original loops"),
            !case.starts_with("safe"),
            "{case}: {notices}"
        );
    }
    Ok(())
}

#[test]
fn a_test_that_has_failed_is_tried_again_after_a_pause() -> Result<()> {
    let source = Source::new(
        "#include <stdio.h>
        static double cells[3][200][200], *rows[3][200];
        __attribute__((noinline)) void product(int n, double **c, double **a, double **b) {
          for (int i = 0; i < n; i++) for (int j = 0; j < n; j++) for (int k = 0; k < n; k++) c[i][j] += a[i][k] * b[k][j];
        }
        int main(int count, char **arguments) {
          for (int at = 0; at < 600; at++) *(double *volatile *)&rows[at / 200][at % 200] = cells[at / 200][at % 200];
          for (int call = 0; call < 12; call++) {
            fprintf(stderr, \"call\\n\");
            product(199 + count, rows[0], rows[call < 3 ? 0 : 1], rows[2]);
          }
        }",
    )?;
    let (notices, _) = source.run("-march=native -mllvm -kiln-trace-fallbacks=true", "")?;
    let falls_back: Vec<bool> = notices.split("call\n").skip(1).map(|it| !it.is_empty()).collect();
    // Calls 0 and 1 fail, and then one is passed over.
    assert_eq!(falls_back, [vec![true; 3], vec![false; 9]].concat());
    Ok(())
}

/// Scripts count affine regions first, so a loop that has become a region of its own takes no number from them.
#[test]
fn an_irregular_region_leaves_the_numbers_of_affine_ones() -> Result<()> {
    let source = Source::new(
        "void f(int n, double **rows, double *a, void (*pause)(void)) {
          for (int j = 0; j < n; j++) for (int i = 0; i < n; i++) rows[i][j] += 1;
          pause();
          for (int j = 0; j < n; j++) for (int i = 0; i < n; i++) a[i * n + j] += 1;
        }",
    )?;
    for script in ["scop @f 0 { interchange(S0.i, j); }", "interchange(S0.i, j);"] {
        std::fs::write(source.path("f.clay"), script)?;
        let (_, remarks) = source.compile(with_kiln("-Rpass=kiln -mllvm -kiln-script=f.clay"))?;
        assert!(remarks.contains("source.c:4:11: remark: applied interchange ["), "{remarks}");
    }
    Ok(())
}
