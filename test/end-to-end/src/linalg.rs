//! The loops that the stock `--convert-linalg-to-affine-loops` makes, with static and dynamic shapes.

use std::fs;

use anyhow::{Context, Result};
use itertools::Itertools;
use kiln_harness::{Kernel, Trial, output_of};

use crate::support::{awkward_calls, overlapping_calls, tests, tools};

struct Case {
    element: &'static str,
    /// Each argument's name, its shape in terms of sizes, and its static shape.
    arrays: &'static [(&'static str, &'static str, &'static str)],
    /// `$a` stands for the type of `%a`.
    body: &'static str,
}

const MATMUL: Case = Case {
    element: "f32",
    arrays: &[("a", "m, k", "211x157"), ("b", "k, n", "157x301"), ("c", "m, n", "211x301")],
    body: "linalg.matmul ins(%a, %b : $a, $b) outs(%c : $c)",
};

const BATCH_MATMUL: Case = Case {
    element: "f64",
    arrays: &[("a", "p, m, k", "5x97x64"), ("b", "p, k, n", "5x64x131"), ("c", "p, m, n", "5x97x131")],
    body: "%zero = arith.constant 0.0 : f64
           linalg.fill ins(%zero : f64) outs(%c : $c)
           linalg.batch_matmul ins(%a, %b : $a, $b) outs(%c : $c)",
};

const CONVOLUTION: Case = Case {
    element: "f32",
    arrays: &[
        ("a", "n, c, h + r - 1, w + s - 1", "2x16x39x58"),
        ("b", "f, c, r, s", "19x16x3x3"),
        ("c", "n, f, h, w", "2x19x37x56"),
    ],
    body: "linalg.conv_2d_nchw_fchw ins(%a, %b : $a, $b) outs(%c : $c)",
};

const MAX_POOLING: Case = Case {
    element: "f32",
    arrays: &[
        ("a", "n, 2 * h + r, 2 * w + s, c", "2x113x113x67"),
        ("b", "r, s", "3x3"),
        ("c", "n, h, w, c", "2x56x56x67"),
    ],
    body: "linalg.pooling_nhwc_max {strides = dense<2> : tensor<2xi64>} ins(%a, %b : $a, $b) outs(%c : $c)",
};

const SUM_POOLING: Case = Case {
    element: "f32",
    arrays: &[
        ("a", "n, c, h + 2 * r, w + 2 * s", "2x33x60x75"),
        ("b", "r, s", "3x3"),
        ("c", "n, c, h, w", "2x33x56x71"),
    ],
    body: "linalg.pooling_nchw_sum {dilations = dense<2> : tensor<2xi64>} ins(%a, %b : $a, $b) outs(%c : $c)",
};

const TRANSPOSE: Case = Case {
    element: "f64",
    arrays: &[("a", "m, n", "1031x773"), ("b", "n, m", "773x1031")],
    body: "linalg.transpose ins(%a : $a) outs(%b : $b) permutation = [1, 0]",
};

/// A bias and a rectifier, the sum of each row, and each row scaled by its sum.
const GENERICS: Case = Case {
    element: "f32",
    arrays: &[("a", "m, n", "1031x773"), ("b", "n", "773"), ("c", "m, n", "1031x773"), ("d", "m", "1031")],
    body: r#"
        %zero = arith.constant 0.0 : f32
        linalg.generic {indexing_maps = [#cell, #column, #cell], iterator_types = ["parallel", "parallel"]}
            ins(%a, %b : $a, $b) outs(%c : $c) {
          ^bb0(%x: f32, %bias: f32, %old: f32):
            %biased = arith.addf %x, %bias : f32
            %rectified = arith.maximumf %biased, %zero : f32
            linalg.yield %rectified : f32
        }
        linalg.generic {indexing_maps = [#cell, #row], iterator_types = ["parallel", "reduction"]}
            ins(%c : $c) outs(%d : $d) {
          ^bb0(%x: f32, %sum: f32):
            %more = arith.addf %sum, %x : f32
            linalg.yield %more : f32
        }
        linalg.generic {indexing_maps = [#row, #cell], iterator_types = ["parallel", "parallel"]}
            ins(%d : $d) outs(%c : $c) {
          ^bb0(%sum: f32, %x: f32):
            %scaled = arith.mulf %x, %sum : f32
            linalg.yield %scaled : f32
        }"#,
};

const MAPS: &str = "#cell = affine_map<(i, j) -> (i, j)>
#row = affine_map<(i, j) -> (i)>
#column = affine_map<(i, j) -> (j)>";

#[derive(Clone, Copy, PartialEq)]
enum Shapes {
    Static,
    Dynamic,
}

impl Case {
    fn kernel(&self, shapes: Shapes) -> Result<Kernel> {
        let (mut header, mut parameters, mut body) = (String::new(), vec![], self.body.to_owned());
        for (name, sizes, fixed) in self.arrays {
            let mut shape = fixed.to_string();
            if shapes == Shapes::Dynamic {
                header += &format!("//! arrays.{name} = \"{sizes}\"\n");
                shape = sizes.split(',').map(|_| "?").join("x");
            }
            let memref = format!("memref<{shape}x{}>", self.element);
            body = body.replace(&format!("${name}"), &memref);
            parameters.push(format!("%{name}: {memref}"));
        }
        let parameters = parameters.join(", ");
        Kernel::parse("linalg", &format!("{header}{MAPS}\nfunc.func @f({parameters}) {{\n{body}\nreturn\n}}"))
    }

    fn check(&self, shapes: Shapes) -> Result<()> {
        let kernel = self.kernel(shapes)?;
        let file = tempfile::NamedTempFile::new()?;
        fs::write(&file, &kernel.text)?;
        let loops =
            output_of(tools().llvm("mlir-opt").arg("--convert-linalg-to-affine-loops").arg(file.path()))?;
        let (options, calls) = match shapes {
            Shapes::Static => {
                let apart = kernel.call(&Default::default())?;
                ("", vec![apart.clone(), apart.overlapping("a", "b", 3)])
            }
            Shapes::Dynamic => {
                ("thresholds=false", [awkward_calls(&kernel)?, overlapping_calls(&kernel)?].concat())
            }
        };
        let trial = Trial::new(tools(), &loops)?;
        let optimized = trial.optimize(options)?;
        trial
            .compare(&kernel, &trial.reference(&kernel)?, &optimized, &calls)
            .with_context(|| loops.clone())?;
        assert!(optimized.is_threaded(), "no threads for\n{loops}");
        // Where LLVM vectorizes the source's inner loop as well, a priced script leaves it to that.
        let is_left_to_llvm = options.is_empty() && optimized.mlir.contains("kiln.independent");
        assert!(optimized.is_vectorized() || is_left_to_llvm, "no vectors for\n{loops}");
        Ok(())
    }
}

tests! {
    static_matmul: MATMUL.check(Shapes::Static);
    dynamic_matmul: MATMUL.check(Shapes::Dynamic);
    static_batch_matmul: BATCH_MATMUL.check(Shapes::Static);
    dynamic_batch_matmul: BATCH_MATMUL.check(Shapes::Dynamic);
    static_convolution: CONVOLUTION.check(Shapes::Static);
    dynamic_convolution: CONVOLUTION.check(Shapes::Dynamic);
    static_max_pooling: MAX_POOLING.check(Shapes::Static);
    dynamic_max_pooling: MAX_POOLING.check(Shapes::Dynamic);
    static_sum_pooling: SUM_POOLING.check(Shapes::Static);
    dynamic_sum_pooling: SUM_POOLING.check(Shapes::Dynamic);
    static_transpose: TRANSPOSE.check(Shapes::Static);
    dynamic_transpose: TRANSPOSE.check(Shapes::Dynamic);
    static_generics: GENERICS.check(Shapes::Static);
    dynamic_generics: GENERICS.check(Shapes::Dynamic);
}
