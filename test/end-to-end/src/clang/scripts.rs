//! Scripts in a clang build.

use std::fs;

use anyhow::Result;
use itertools::Itertools;

use super::{PRODUCT, Source, with_kiln};

const WITH_SCRIPT: &str = "-mllvm -kiln-script=build.clay";

#[test]
fn an_emitted_script_replays_to_the_same_code() -> Result<()> {
    let source = Source::new(PRODUCT)?;
    let automatic = source.compile(with_kiln("-fopenmp -mllvm -kiln-emit-scripts=scripts"))?;
    let emitted = fs::read_dir(source.path("scripts"))?.exactly_one().expect("one source gives one file")?;
    fs::copy(emitted.path(), source.path("build.clay"))?;
    assert!(fs::read_to_string(emitted.path())?.contains("S0: c[i][j] = c[i][j] + a[i][k] * b[k][j]"));
    assert_eq!(source.compile(with_kiln(&format!("-fopenmp {WITH_SCRIPT}")))?, automatic);
    Ok(())
}

#[test]
fn a_script_is_followed_and_recorded_and_may_name_other_units() -> Result<()> {
    let source = Source::new(PRODUCT)?;
    let script = "scop @elsewhere 3 { reverse(S9.q); }\nscop @product 0 { vectorize(S0.j, 2); }\n";
    fs::write(source.path("build.clay"), script)?;
    let (text, remarks) = source.compile(with_kiln(&format!("-Rpass=kiln {WITH_SCRIPT}")))?;
    assert_eq!(remarks, "source.c:2:3: remark: applied vectorize [-Rpass=kiln]\n");
    assert!(text.contains("!clay.applied") && text.contains("vectorize(S0.j, 2);"));
    Ok(())
}

#[test]
fn a_wrong_script_is_an_error_at_its_line() -> Result<()> {
    let source = Source::new(PRODUCT)?;
    let cases = [
        ("scop @product 0 {\n  reverse(S0.k);\n}", "build.clay:2:3: error: illegal script"),
        ("scop @product 0 {\n\n  revers(S0.k);\n}", "build.clay:3:3: error: there is no directive `revers`"),
        ("\nscop @product 1 { }", "error: there is no region"),
    ];
    for (script, expected) in cases {
        fs::write(source.path("build.clay"), script)?;
        let error = source.compile(with_kiln(WITH_SCRIPT)).expect_err(script).to_string();
        assert!(error.contains(expected), "{error}");
    }
    let error =
        source.compile(with_kiln("-mllvm -kiln-script=absent.clay")).expect_err("there is no such file");
    assert!(error.to_string().contains("cannot read the script absent.clay"));
    Ok(())
}

/// Stored scripts know a region by its number.
#[test]
fn nests_inside_one_that_has_no_model_are_numbered_last() -> Result<()> {
    let source = Source::new(
        "void f(int n, double a[n][n], double b[n][n]) {
          for (int t = 0; t < n; t++) {
            for (int i = 0; i < n; i++) for (int j = 0; j < n; j++) a[j][i] += b[j][i];
            for (int i = 0; i < t / 2 + t / 3 + t / 5; i++) b[0][i] += 1;
          }
          __asm__ volatile(\"\" ::: \"memory\");
          for (int i = 0; i < n; i++) for (int j = 0; j < n; j++) b[j][i] = a[j][i] * 2;
        }",
    )?;
    fs::write(
        source.path("build.clay"),
        "scop @f 0 { reverse(S0.i); }\nscop @f 1 { interchange(S0.j, i); }",
    )?;
    let (_, remarks) = source.compile(with_kiln(&format!("-Rpass=kiln {WITH_SCRIPT}")))?;
    assert!(remarks.contains("source.c:7:11: remark: applied reverse"), "{remarks}");
    assert!(remarks.contains("source.c:3:13: remark: applied interchange"), "{remarks}");
    Ok(())
}
