//! Which loops run for a call, and what LLVM is told of them.

use std::fs;
use std::process::Command;

use anyhow::Result;

use super::{Source, both_outputs, plain, with_kiln};

const TRACED: &str = "-fopenmp -mllvm -kiln-trace-fallbacks=true -mllvm -kiln-script=";

/// Runs a program under a script, and counts the calls that took the original loops.
fn fallbacks(program: &str, script: &str, expected: &str) -> Result<usize> {
    let source = Source::new(program)?;
    fs::write(source.path("build.clay"), script)?;
    let flags = format!("-mllvm -kiln-functions=f {TRACED}{}", source.path("build.clay").display());
    Ok(source.run(&flags, expected)?.0.matches("runs its original loops").count())
}

const SQUARES: &str = r#"
#include <stdio.h>
void omp_set_num_threads(int);
__attribute__((noinline)) void f(int n, int a[n][n]) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      a[j][i] += i;
}
int a[400 * 400];
int main(void) {
  for (int n = 100; n <= 400; n += 100)
    f(n, (void *)a);
  omp_set_num_threads(1);
  f(400, (void *)a);
  long sum = 0;
  for (int i = 0; i < 400 * 400; i++)
    sum += a[i];
  printf("%ld\n", sum);
}
"#;

#[test]
fn the_first_version_that_applies_runs() -> Result<()> {
    for (script, expected) in [
        (r#"when("S0.i >= 200"); interchange(S0.i, j);"#, 1),
        (r#"when("threads >= 3"); parallelize(S0.i);"#, 1),
        (r#"when("threads >= 4"); parallelize(S0.i); when("n < 300"); interchange(S0.i, j);"#, 3),
        (r#"when("S0.i * S0.j > 40000"); otherwise(); interchange(S0.i, j);"#, 3),
        (r#"when("n >= 400"); parallelize(S0.i); otherwise(); vectorize(S0.i, 8);"#, 0),
    ] {
        assert_eq!(fallbacks(SQUARES, script, "81770000\n")?, expected, "{script}");
    }
    Ok(())
}

const HALO: &str = r#"
#include <stdio.h>
__attribute__((noinline)) void f(int w, int halo, int *a) {
  for (int y = halo; y < 300 - halo; y++)
    for (int x = halo; x < w - halo; x++)
      a[x + y * w] += 1;
}
int a[40 * 300];
int main(void) {
  for (int halo = 1; halo < 4; halo++)
    f(40, halo, a);
  printf("%d %d %d\n", a[41], a[82], a[123]);
}
"#;

#[test]
fn a_halo_of_any_width_passes_the_test() -> Result<()> {
    assert_eq!(fallbacks(HALO, "otherwise(); parallelize(S0.y);", "1 2 3\n")?, 0);
    Ok(())
}

const SMALL_LOCAL: &str = r#"
#include <stdio.h>
__attribute__((noinline)) void f(int n, int a[n][4]) {
  int sums[6] = {1, 2, 3, 4, 5, 6}, weights[4] = {n > 0, 1, 1, n > 1};
  for (int i = 0; i < n; i++)
    for (int j = 0; j < 4; j++)
      sums[j + 1] += a[i][j] * weights[j] * weights[0];
  printf("%d %d %d %d\n", sums[0], sums[1], sums[4], sums[5]);
}
int a[9000][4] = {{1, 0, 0, 2}, [8999] = {10, 0, 0, 20}};
int main(void) {
  f(9000, a);
  f(3000, a);
}
"#;

#[test]
fn a_small_local_array_ends_the_same_either_way() -> Result<()> {
    let script = r#"when("n >= 5000"); interchange(S0.i, j);"#;
    assert_eq!(fallbacks(SMALL_LOCAL, script, "1 13 27 6\n1 3 7 6\n")?, 1);
    Ok(())
}

#[test]
fn only_independent_loops_are_marked_so() -> Result<()> {
    for (read, is_marked) in [("a[i][j] + b[i][j - 1]", true), ("a[i][j - 1] + b[i][j]", false)] {
        let source = Source::new(&format!(
            "void f(int n, float a[n][n], float b[n][n]) {{
               for (int i = 0; i < n; i++) for (int j = 1; j < n; j++) a[i][j] = {read};
             }}"
        ))?;
        fs::write(source.path("build.clay"), "parallelize(S0.i);")?;
        let (llvm_ir, _) = source.compile(with_kiln("-fopenmp -mllvm -kiln-script=build.clay"))?;
        assert_eq!(llvm_ir.contains("llvm.loop.parallel_accesses"), is_marked, "{read}");
    }
    Ok(())
}

const FILTER: &str = r#"
#include <stdio.h>
#define CLAMP(v, n) ((v) < 0 ? 0 : (v) >= (n) ? (n) - 1 : (v))
__attribute__((noinline)) void f(int h, int w, int r, float *out, const float *in) {
  for (int y = 0; y < h; y++)
    for (int x = 0; x < w; x++) {
      float s = 0;
      for (int u = -r; u <= r; u++)
        for (int v = -r; v <= r; v++)
          TERM;
      out[y * w + x] = s;
    }
}
float in[40 * 150], out[40 * 150];
int main(void) {
  for (int at = 0; at < 40 * 150; at++)
    in[at] = 1.0f / (at % 97 + 1);
  double sum = 0;
  for (int h = 1; h < 40; h += 6)
    for (int w = 1; w < 150; w += 1 + w / 2)
      for (int r = 0; r < 3; r++) {
        f(h, w, r, out, in);
        for (int at = 0; at < h * w; at++)
          sum += out[at] * (at % 7 + 1);
      }
  printf("%a\n", sum);
}
"#;

#[test]
fn an_interior_and_its_borders_keep_the_bits() -> Result<()> {
    for (term, script) in [
        ("s += in[CLAMP(y + u, h) * w + CLAMP(x + v, w)]", ""),
        ("s += x + v < 0 || x + v >= w ? 0.5f : in[y * w + x + v] * u", "interior(S0.x); auto();"),
        (
            "if (y + u >= 0 && y + u < h && x + v >= 0 && x + v < w) s += in[(y + u) * w + x + v]",
            "interior(S0.x); auto();",
        ),
    ] {
        let source = Source::new(&FILTER.replace("TERM", term))?;
        let (expected, _) = both_outputs(plain("-o").arg(source.path("plain")).arg(source.path("source.c")))
            .and_then(|_| both_outputs(&mut Command::new(source.path("plain"))))?;
        fs::write(source.path("build.clay"), if script.is_empty() { "scop @other 0 {}" } else { script })?;
        let flags = format!(
            "-Rpass=kiln -mllvm -kiln-thresholds=false -mllvm -kiln-functions=f {TRACED}{}",
            source.path("build.clay").display()
        );
        let (fallbacks, remarks) = source.run(&flags, &expected)?;
        assert!(
            remarks.contains("applied interior") && fallbacks.lines().count() < 40,
            "{remarks}{fallbacks}"
        );
    }
    Ok(())
}
