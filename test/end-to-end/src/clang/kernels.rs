//! The benchmark's C kernels are transformed, and keep their bits.

use std::collections::BTreeSet;
use std::path::PathBuf;

use anyhow::{Context, Result};
use kiln_harness::{Call, Convention, Kernel, Program, Sizes, Suite};

use super::both_outputs;
use crate::support::{overlapping_calls, tools};

const FLAGS: &str = "-O3 -march=native -fverify-intermediate-code -Rpass=kiln -Rpass-missed=kiln \
    -fno-caret-diagnostics -mllvm -kiln-thresholds=false -mllvm -kiln-trace-fallbacks=true";

/// One test for each kernel, and one that no kernel lacks its test.
macro_rules! kernels {
    ($($test:ident)+) => {
        $(#[test]
        fn $test() -> Result<()> {
            check(stringify!($test))
        })+

        #[test]
        fn every_kernel_has_a_test() -> Result<()> {
            let tested = BTreeSet::from([$(stringify!($test).to_owned()),+]);
            assert_eq!(tested, all()?.into_iter().map(|(function, _)| function).collect());
            Ok(())
        }
    };
}

// By the names of their functions.
kernels! {
    adi atax bicg cholesky correlation covariance deriche doitgen durbin fdtd_2d floyd_warshall gemm gemver
    gesummv gramschmidt heat_3d jacobi_1d jacobi_2d lu ludcmp mvt nussinov seidel_2d symm syr2k syrk
    three_products trisolv trmm two_mm
    attention biquad blur dense dft fir kmeans nbody poisson sobel stereo wave
    alignment ladder mixing options triangles
    backprojection bilateral checked_covariance complex_product embeddings escape hidden_layer matched_filter neighbours
    newton ocean own_tiles padded_layer row_distances row_elimination row_filter row_product row_relaxation saturation
    sparse_product swapped_heat
    active_rows codebook packed_gram prefixes rotation row_paths row_volume turned_pixels twiddles within_reach
}

fn all() -> Result<Vec<(String, PathBuf)>> {
    let files = [Suite::Polybench.files()?, Suite::Applications.files()?, Suite::Irregular.files()?].concat();
    files.into_iter().map(|file| Ok((Kernel::read(&file)?.function().to_owned(), file))).collect()
}

fn check(function: &str) -> Result<()> {
    let (_, source) = all()?.into_iter().find(|(it, _)| it == function).context("no such kernel")?;
    let (kernel, folder) = (Kernel::read(&source)?, tempfile::tempdir()?);
    let objects = ["reference.o", "optimized.o"].map(|name| folder.path().join(name));
    tools().compile(&source, "-O0", &objects[0])?;
    let (_, remarks) = both_outputs(&mut tools().compiler_with_kiln(&source, FLAGS, &objects[1]))?;
    // Each step of durbin waits for a sum over the whole of the last, so it is raised and then left as it is.
    let verdict = if function == "durbin" { "would make these loops faster" } else { "remark: applied" };
    let is_irregular = Suite::Irregular.files()?.contains(&source);
    assert!(remarks.contains(verdict), "{remarks}");
    assert!(is_irregular || remarks.lines().all(|remark| remark.contains(verdict)), "{remarks}");

    let [reference, optimized] =
        objects.map(|object| Program::link(tools(), &object, &kernel, Convention::C));
    let (reference, optimized) = (reference?, optimized?);
    let ordinary = ordinary_calls(&kernel)?;
    assert_eq!(reference.run(&ordinary[..1], 1)?[0].degenerate_array(), None);
    for (calls, may_fall_back) in [(ordinary, false), (degenerate_calls(&kernel, is_irregular)?, true)] {
        let expected = reference.run(&calls, 1)?;
        for threads in [1, 3] {
            let (found, fallbacks) = optimized.run_and_listen(&calls, threads)?;
            for ((call, found), expected) in calls.iter().zip(found).zip(&expected) {
                assert_eq!(found.difference_from(expected), None, "{} on {threads} threads", call.label);
            }
            assert!(may_fall_back || fallbacks.is_empty(), "{fallbacks}");
        }
    }
    Ok(())
}

/// All sizes alike, then mixed around the edges of vectors and tiles, then each one long in its turn.
fn ordinary_calls(kernel: &Kernel) -> Result<Vec<Call>> {
    const EDGES: [i64; 12] = [7, 8, 9, 13, 16, 17, 23, 31, 32, 33, 48, 65];
    let (names, mut random) = (kernel.size_names(), fastrand::Rng::with_seed(1));
    let mut calls = vec![call(kernel, |_| 37)?];
    for _ in 0..6 {
        calls.push(call(kernel, |_| EDGES[random.usize(..EDGES.len())])?);
    }
    for long in names {
        calls.push(call(kernel, |name| if name == long { 131 } else { EDGES[random.usize(..6)] })?);
    }
    calls.iter_mut().step_by(2).for_each(|call| call.guard_the_end = true);
    Ok(calls)
}

/// Empty and tiny loops, and arrays that overlap where the kernel allows it.
fn degenerate_calls(kernel: &Kernel, is_irregular: bool) -> Result<Vec<Call>> {
    // A store into what subscripts are made from would lead outside the arrays, and C forbids copies between structs
    // that overlap in part.
    let forbids = |word: &&str| is_irregular && kernel.text.contains(word);
    let may_overlap =
        !kernel.text.contains("restrict") && !["const int *", "(int)", "struct"].iter().any(forbids);
    let mut calls = if may_overlap { overlapping_calls(kernel)? } else { vec![] };
    for tiny in 0..4 {
        calls.push(call(kernel, |_| tiny)?);
        for chosen in kernel.size_names() {
            calls.push(call(kernel, |name| if name == chosen { tiny } else { 9 })?);
        }
    }
    calls.iter_mut().step_by(2).for_each(|call| call.guard_the_end = true);
    Ok(calls)
}

fn call(kernel: &Kernel, mut size: impl FnMut(&str) -> i64) -> Result<Call> {
    const MOST_OPERATIONS: i64 = 100_000_000;
    let mut sizes: Sizes =
        kernel.size_names().into_iter().map(|name| (name.to_owned(), size(name))).collect();
    // The reference is not optimized, and six loops of 37 would take it minutes.
    while kernel.operations(&sizes)? > Some(MOST_OPERATIONS) {
        sizes.values_mut().for_each(|size| *size -= *size / 4);
    }
    kernel.call(&sizes)
}
