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
