//! The plugin fits in with the rest of a build.

use std::fs;

use anyhow::Result;

use super::{PRODUCT, Source, both_outputs, plain, with_kiln};

#[test]
fn threads_come_only_with_openmp_and_not_inside_the_users_own() -> Result<()> {
    let source = Source::new(PRODUCT)?;
    assert!(source.compile(with_kiln("-fopenmp"))?.0.contains("__kmpc_fork_call"));
    let (alone, _) = source.compile(with_kiln(""))?;
    assert!(alone.contains(".kiln") && !alone.contains("__kmpc"));

    let in_threads =
        Source::new(&PRODUCT.replacen("  for", "#pragma omp parallel\n#pragma omp single\n  for", 1))?;
    let (text, _) = in_threads.compile(with_kiln("-fopenmp"))?;
    assert!(text.contains(".kiln") && !text.contains("__kmpc_dispatch"));
    Ok(())
}

#[test]
fn the_nests_inside_one_that_has_no_model_get_their_turn() -> Result<()> {
    // Each inner nest has 40 parameters, and a region may have 64.
    let nest = |first: usize| {
        let sum = (first..first + 40).map(|number| format!(" + s[{number}]")).collect::<String>();
        format!("for (long i = 0; i < 0{sum}; i++)\n for (long j = 0; j < 999; j++) a[i][j] += 1;\n")
    };
    let loops = format!("for (int t = 0; t < 9; t++) {{\n{}{}}}", nest(0), nest(40));
    let source =
        Source::new(&format!("void f(const long *restrict s, double (*restrict a)[999]) {{ {loops} }}"))?;
    let (_, remarks) =
        source.compile(with_kiln("-Rpass=kiln -Rpass-missed=kiln -mllvm -kiln-thresholds=false"))?;
    assert_eq!(remarks.matches("remark: applied").count(), 2, "{remarks}");
    assert!(remarks.contains("it has more than 64 parameters"), "{remarks}");
    Ok(())
}

#[test]
fn what_is_not_improved_compiles_exactly_as_before() -> Result<()> {
    let refused = PRODUCT.replace("a[i * n + k]", "pick(a, j * k)");
    let helper = "static double pick(const volatile double *restrict a, int at) { return a[at]; }\n";
    let cases = [
        (format!("{helper}{refused}"), ""),
        (format!("__attribute__((optnone)) {PRODUCT}"), ""),
        (PRODUCT.replace("< n", "< 3"), ""),
        (PRODUCT.to_owned(), "-mllvm -kiln-functions=other"),
    ];
    let modes = [
        "-O0",
        "-Os",
        "-fsanitize=address",
        "-fsanitize=thread",
        "-fsanitize=undefined",
        "-ffp-model=strict",
    ];
    for (text, flags) in cases.into_iter().chain(modes.map(|flags| (PRODUCT.to_owned(), flags))) {
        let source = Source::new(&text)?;
        let stock = plain(if flags.contains("kiln") { "" } else { flags });
        assert_eq!(source.compile(with_kiln(flags))?, source.compile(stock)?, "with `{flags}`");
    }
    Ok(())
}

/// Inlining into the copy uses up numbers for the atoms of debug information, which show in IR but not in objects.
#[test]
fn so_does_its_debug_information() -> Result<()> {
    let helper = "static int at(int j, int k) { volatile int it = j * k; return it; }\n";
    let source = Source::new(&format!("{helper}{}", PRODUCT.replace("i * n + k", "at(j, k)")))?;
    let [kiln, stock] =
        [with_kiln, plain].map(|clang| both_outputs(clang("-g -S -o-").arg(source.path("source.c"))));
    assert_eq!(kiln?, stock?);
    Ok(())
}

#[test]
fn vectors_follow_the_functions_target() -> Result<()> {
    let avx2 = format!("__attribute__((target(\"avx2\"))) {PRODUCT}");
    let cases = [
        (PRODUCT, "--target=x86_64-linux-gnu", 2),
        (&avx2, "--target=x86_64-linux-gnu", 4),
        (PRODUCT, "--target=x86_64-linux-gnu -march=x86-64-v4", 8),
        (PRODUCT, "--target=x86_64-linux-gnu -march=x86-64-v4 -mprefer-vector-width=256", 4),
        (PRODUCT, "--target=aarch64-linux-gnu", 2),
    ];
    for (text, flags, lanes) in cases {
        let (text, remarks) =
            Source::new(text)?.compile(with_kiln(&format!("{flags} -fno-vectorize -fno-slp-vectorize")))?;
        let uses = |lanes: usize| text.contains(&format!("@llvm.fmuladd.v{lanes}f64"));
        assert!(uses(lanes) && !uses(2 * lanes) && remarks.is_empty(), "with `{flags}`: {remarks}");
    }
    Ok(())
}

#[test]
fn contraction_and_fast_math_are_as_the_flags_say() -> Result<()> {
    let source = Source::new(PRODUCT)?;
    let kernel = |flags: &str| -> Result<String> {
        let (text, _) = source.compile(with_kiln(flags))?;
        Ok(text
            .split("\ndefine ")
            .filter(|it| it.lines().next().is_some_and(|it| it.contains(".kiln")))
            .collect())
    };
    let apart = kernel("-ffp-contract=off")?;
    assert!(apart.contains("fmul <") && !apart.contains("fmuladd") && !apart.contains("contract"));
    assert!(kernel("-ffp-contract=fast")?.contains("fmul contract <"));
    assert!(kernel("-ffast-math")?.contains("fmul fast <"));
    Ok(())
}

#[test]
fn the_new_loops_have_line_tables_only_if_asked() -> Result<()> {
    let source = Source::new(PRODUCT)?;
    let (text, _) = source.compile(with_kiln("-g"))?;
    let multiplication =
        text.lines().rfind(|line| line.contains("call <") && line.contains("fmuladd")).unwrap_or_default();
    let location = multiplication.rsplit("!dbg ").next().unwrap_or_default();
    assert!(text.contains(&format!("\n{location} = !DILocation(line: 5,")), "{multiplication}");
    assert!(!source.compile(with_kiln("-Rpass=kiln"))?.0.contains("LineTablesOnly"));
    Ok(())
}

#[test]
fn remarks_reach_the_optimization_record() -> Result<()> {
    let source = Source::new(&format!(
        "{PRODUCT}{}",
        PRODUCT.replace("product", "other").replace("a[i * n + k]", "*(volatile double *)a")
    ))?;
    source.compile(with_kiln("-foptimization-record-file=record.yaml -foptimization-record-passes=kiln"))?;
    let record = fs::read_to_string(source.path("record.yaml"))?;
    let has =
        |kind: &str, words: &str| record.split("--- ").any(|it| it.starts_with(kind) && it.contains(words));
    assert!(has("!Passed", "Line: 2") && has("!Missed", "a volatile or atomic access"), "{record}");
    Ok(())
}

#[test]
fn mlir_is_loaded_only_for_loops_that_gain() -> Result<()> {
    let chain = PRODUCT.replace("c[i * n + j] += a[i * n + k] * b[k * n + j]", "*c = 1 / (*c + a[k])");
    for (text, is_needed) in [
        (PRODUCT.replace("a[i * n + k]", "*(volatile double *)a"), false),
        (chain, false),
        (PRODUCT.to_owned(), true),
    ] {
        let source = Source::new(&text)?;
        let mut clang = with_kiln("-c -o /dev/null");
        let (_, loaded) = both_outputs(clang.arg(source.path("source.c")).env("LD_DEBUG", "files"))?;
        assert_eq!(loaded.contains("libMLIR"), is_needed);
    }
    Ok(())
}

#[test]
fn a_sum_of_floats_gets_threads_only_if_the_flags_allow_it() -> Result<()> {
    let source = Source::new(
        "#include <stdio.h>
        static double a[500][700];
        __attribute__((noinline)) double total(int n, int m) {
          double sum = 0;
          for (int i = 0; i < n; i++)
            for (int j = 0; j < m; j++)
              sum += a[i][j];
          return sum;
        }
        int main(void) {
          for (int at = 0; at < 350000; at++)
            a[at / 700][at % 700] = at;
          printf(\"%.1f\", total(500, 700));
        }",
    )?;
    for (flags, is_reordered) in [("", false), ("-ffast-math", true)] {
        let (_, remarks) = source.run(&format!("-Rpass=kiln {flags}"), "61249825000.0")?;
        let own = remarks.lines().find(|it| it.contains("source.c:5:")).unwrap_or_default();
        assert_eq!(
            ["parallelize", "vectorize"].map(|it| own.contains(it)),
            [is_reordered, true],
            "{remarks}"
        );
    }
    Ok(())
}

#[test]
fn short_loops_are_aligned_only_beside_new_ones() -> Result<()> {
    let source = Source::new(&format!(
        "{PRODUCT}\nfloat last(int n, float x) {{ while (n--) x = x * x + 1; return x; }}"
    ))?;
    let mut clang = with_kiln("-fno-unroll-loops");
    let (text, _) = both_outputs(clang.arg("-S").arg("-o-").arg(source.path("source.c")))?;
    let is_aligned = |name: &str| {
        let own =
            text.split(&format!("\n{name}:")).nth(1).and_then(|it| it.split(".Lfunc_end").next()).unwrap();
        own.contains(".p2align\t5") || own.contains(".p2align\t6")
    };
    assert_eq!(["product", "last"].map(is_aligned), [true, false], "{text}");
    Ok(())
}

#[test]
fn sums_in_a_scratch_array_keep_their_vectors() -> Result<()> {
    let source = Source::new(
        "void layer(int n, float *out, const float *in, const float *weight) {
          for (int i = 0; i < n; i++) {
            float own[64] = {0};
            for (int j = 0; j < 64; j++)
              for (int k = 0; k < n; k++)
                own[j] += weight[j * n + k] * in[i * n + k];
            for (int j = 0; j < 64; j++)
              out[i * 64 + j] = own[j];
          }
        }",
    )?;
    fs::write(source.path("s.clay"), "scop @layer 1 { vectorize(S1.i, 4); }")?;
    let (ir, _) = source.compile(with_kiln(
        "-fno-vectorize -fno-slp-vectorize -mllvm -kiln-scripted-only=true -mllvm -kiln-script=s.clay",
    ))?;
    assert!(ir.contains("@llvm.fmuladd.v4f32"), "{ir}");
    Ok(())
}

#[test]
fn a_total_does_no_arithmetic_that_only_a_new_maximum_needs() -> Result<()> {
    let source = Source::new(
        "double top(int n, double t, const double *x, const double *y) {
          for (int i = 0; i < n; i++)
            for (int j = 0; j < n; j++) {
              double own = x[i * n + j], other = y[i * n + j];
              if (own > t) t = NEW;
            }
          return t;
        }",
    )?;
    for (new, has_lanes) in [("own", true), ("own*other", false)] {
        let (_, remarks) =
            source.compile(with_kiln(&format!("-DNEW={new} -Rpass=kiln -mllvm -kiln-thresholds=false")))?;
        assert_eq!(remarks.contains("vectorize"), has_lanes, "{remarks}");
    }
    Ok(())
}

#[test]
fn a_failed_allocation_takes_the_original_loops() -> Result<()> {
    let product = PRODUCT.replace("c[i * n + j] +=", "sum +=").replace("j++)\n", "j++) { double sum = 0;\n");
    let source = Source::new(&format!(
        "#include <stdio.h>
        #include <stdlib.h>
        volatile int is_full;
        void *__real_malloc(size_t);
        void *__wrap_malloc(size_t size) {{ return is_full ? NULL : __real_malloc(size); }}
        __attribute__((noinline)) {} c[i * n + j] = sum; }} }}
        static double a[90000], c[90000];
        int main(void) {{
          for (is_full = 0; is_full < 2; is_full++) {{
            a[89999] = 3 + is_full;
            product(300, c, a, a);
            printf(\"%.0f \", c[89999]);
          }}
        }}",
        product.trim_end().trim_end_matches('}')
    ))?;
    let (fallbacks, _) = source.run("-Wl,--wrap=malloc -mllvm -kiln-trace-fallbacks=true", "9 16 ")?;
    assert_eq!(fallbacks.matches("`product` runs its original loops").count(), 1, "{fallbacks}");
    Ok(())
}
