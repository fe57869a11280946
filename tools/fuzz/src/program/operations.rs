//! Every operation of each language, as a template of two operands.
//!
//! | In a template | Stands for |
//! |---|---|
//! | `$a`, `$b` | The operands |
//! | `$x`, `$y` | The same, times a number near 1 that no compiler knows. It would fold a function of a constant in its own way, which may round differently from the library's |
//! | `$T`, `$U`, `$W`, `$f` | Their type; in C also its unsigned twin, that twin promoted, and the suffix of its functions |
//! | `;`, `$1`, `{7}` | In MLIR: the end of a step, the result of the first step, and a constant |
//!
//! The sign of a NaN, and that of the lesser of two zeros, is unspecified. No template lets either show.

use kiln_harness::Element;

pub struct Operations {
    /// Defined for any operands.
    pub integers: &'static [&'static str],
    /// Defined where `$b` is neither 0 nor -1.
    pub divisions: &'static [&'static str],
    pub floats: &'static [&'static str],
    /// These raise an exception, or set `errno`, where `$b` is zero or negative.
    pub poles: &'static [&'static str],
}

impl Operations {
    pub fn total(&self, number: usize, element: Element) -> &'static str {
        let list = if element.is_float() { self.floats } else { self.integers };
        list[number % list.len()]
    }

    pub fn partial(&self, number: usize, element: Element) -> &'static str {
        let list = if element.is_float() { self.poles } else { self.divisions };
        list[number % list.len()]
    }
}

/// `math.isinf`, `isnormal` and `clampf` are missing, since upstream's conversions to LLVM do not take them.
pub const MLIR: Operations = Operations {
    integers: &[
        "arith.subi $a, $b",
        "arith.muli $a, $b",
        "arith.andi $a, $b",
        "arith.ori $a, $b",
        "arith.minsi $a, $b",
        "arith.minui $a, $b",
        "arith.maxui $a, $b",
        "arith.andi $b, {7}; arith.shli $a, $1",
        "arith.andi $b, {7}; arith.shrsi $a, $1",
        "arith.andi $b, {7}; arith.shrui $a, $1",
        "arith.andi $a, {7}; arith.andi $b, {15}; arith.muli $1, $2 overflow<nsw, nuw>",
        "2 = arith.addui_extended $a, $b : $T, i1; arith.select $1#1, $1#0, $b",
        "2 = arith.mulsi_extended $a, $b; arith.xori $1#0, $1#1",
        "2 = arith.mului_extended $a, $b; arith.xori $1#0, $1#1",
        "arith.cmpi sle, $a, $b; arith.extui $1 : i1 to $T; arith.addi $2, $a",
        "arith.cmpi uge, $a, $b; arith.extsi $1 : i1 to $T; arith.xori $2, $b",
        "arith.cmpi eq, $a, $b; arith.cmpi sgt, $a, {9}; arith.ori $1, $2 : i1; arith.select $3, $b, {3}",
        "arith.index_castui $a : $T to index; arith.index_cast $b : $T to index; arith.maxsi $1, $2 : index; \
         arith.index_cast $3 : index to $T",
        "arith.divsi $a, {-7}",
        "arith.remui $a, {10}",
        "arith.floordivsi $a, {3}",
        "math.absi $a",
        "math.ctlz $a",
        "math.cttz $a",
        "math.ctpop $a",
        "arith.andi $b, {3}; math.ipowi $a, $1",
    ],
    divisions: &[
        "arith.divsi $a, $b",
        "arith.divui $a, $b",
        "arith.remsi $a, $b",
        "arith.remui $a, $b",
        "arith.floordivsi $a, $b",
        "arith.ceildivsi $a, $b",
        "arith.ceildivui $a, $b",
        "arith.andi $a, {127}; arith.index_cast $1 : $T to index; \
         arith.minui $b, {100}; arith.index_cast $3 : $T to index; \
         2 = affine.delinearize_index $2 into ($4) : index, index; \
         affine.linearize_index [$5#0, $5#1] by (101) : index; arith.index_cast $6 : index to $T",
    ],
    floats: &[
        "arith.negf $a",
        "arith.divf $a, $b",
        "arith.minimumf $a, $b",
        "arith.minnumf $a, $b; arith.addf $1, {0}",
        "arith.maxnumf $a, $b; arith.addf $1, {0}",
        "arith.cmpf uge, $a, $b; arith.uitofp $1 : i1 to $T; arith.addf $2, $a",
        "arith.cmpf one, $a, $b; arith.cmpf ule, $a, {0}; arith.andi $1, $2 : i1; arith.select $3, $a, $b",
        "arith.cmpf ord, $b, $b; arith.select $1, $b, {1}; math.copysign $a, $2",
        "math.isfinite $a; arith.select $1, $a, $b",
        "math.isnan $a; arith.select $1, $b, $a",
        "math.absf $a",
        "math.ceil $a",
        "math.floor $a",
        "math.round $a",
        "math.roundeven $a",
        "math.trunc $a",
        "math.fma $a, $b, $a",
        "arith.cmpf olt, $x, $y; arith.extui $1 : i1 to i32; arith.constant 2 : i32; arith.addi $2, $3 : i32; \
         math.fpowi $x, $4 : $T, i32",
        "math.acos $x",
        "math.asin $x",
        "math.asinh $x",
        "math.atan $x",
        "math.atan2 $x, $y",
        "math.atanh $x",
        "math.cbrt $x",
        "math.cos $x",
        "math.cosh $x",
        "math.erf $x",
        "math.erfc $x",
        "math.exp $x",
        "math.exp2 $x",
        "math.expm1 $x",
        "math.log1p $x",
        "math.sin $x",
        "2 = math.sincos $x; arith.subf $1#0, $1#1",
        "math.sinh $x",
        "math.tan $x",
        "math.tanh $x",
    ],
    poles: &[
        "arith.divf $a, $b",
        "arith.divf $b, $b; arith.addf $1, $a",
        "arith.divf {1}, $b",
        "arith.remf $a, $b",
        "math.sqrt $b",
        "math.rsqrt $y",
        "math.log $y",
        "math.log2 $y",
        "math.log10 $y",
        "math.powf $y, $x",
        "arith.addf $y, {0.75}; math.acosh $1",
    ],
};

pub const C: Operations = Operations {
    integers: &[
        "($W)$a - $b",
        "($W)$a * $b",
        "-($W)$a",
        "(int8_t)$a * (int16_t)$b - (int8_t)$b",
        "-(int16_t)$a + +(int16_t)$b",
        "$a & $b",
        "$a | $b",
        "~$a",
        "!$a",
        "$a && $b",
        "$a < 9 || $b > 9",
        "($a == $b) + ($a <= $b) * 2 + (($U)$a >= ($U)$b) * 4 + ($a != 3)",
        "$a >> ($b & 7)",
        "($U)$a >> ($b & 7)",
        "($U)$b < 8 ? ($W)$a << $b : $a",
        "($U)$a << 3 | ($U)$a >> (8 * sizeof($T) - 3)",
        "$a / -7",
        "($U)$a % 10",
        "(_Bool)$a",
        "(unsigned __int128)$a * $b >> 8 * sizeof($T)",
        "abs((int16_t)$a)",
        "__builtin_popcountll($a)",
        "$a ? __builtin_clzll($a) : 64",
        "$a ? __builtin_ctzll($a) : 64",
        "__builtin_bswap32($a)",
        "__builtin_elementwise_add_sat(($T)$a, ($T)$b)",
        "__builtin_mul_overflow($a, $b, &($T){0})",
    ],
    divisions: &["$a / $b", "$a % $b", "($U)$a / ($U)$b", "($U)$a % ($U)$b"],
    floats: &[
        "__real__(__builtin_complex($x, $y) * __builtin_complex($y, ($T)0.5))",
        "__imag__(__builtin_complex($x, $y) / __builtin_complex($y, ($T)0.5))",
        "__builtin_cabs(__builtin_cexp(__builtin_complex($x * 800.0, (double)$y)))",
        "-$a",
        "$a / $b",
        "$a * $b + $a",
        "$b - $a * $b",
        "$a * $a - $b * $b",
        "(float)($a * $b) + $a",
        "$a * 0.3 + $b",
        "(long double)$a * $b",
        "($a <= $b) + ($a == $b) - ($a >= 0) + !$b",
        "$a != 0 && $b ? $a : $b",
        "isnan($a) || isinf($a) ? $b : $a",
        "isless($a, $b) ? $a : $b",
        "copysign$f($a, $b == $b ? $b : 1)",
        "fmin$f($a, $b) + 0.0f",
        "fmax$f($a, $b) + 0.0f",
        "fabs$f($a) < 9 ? lrint$f($a * 9) : 0",
        "fabs$f($a) < 9 ? lround$f($a * 9) : 0",
        "fabs$f($a)",
        "ceil$f($a)",
        "floor$f($a)",
        "round$f($a)",
        "trunc$f($a)",
        "rint$f($a)",
        "nearbyint$f($a)",
        "fma$f($a, $b, $a)",
        "fdim$f($x, $y)",
        "nextafter$f($x, $y)",
        "ldexp$f($x, $y < 0.9 ? 2 : 2000)",
        "scalbn$f($x, $y < 0.9 ? 2 : -2000)",
        "hypot$f($x, $y)",
        "acos$f($x)",
        "asin$f($x * 1.1f)",
        "asinh$f($x)",
        "atan$f($x)",
        "atan2$f($x, $y)",
        "atanh$f($x)",
        "cbrt$f($x)",
        "cos$f($x)",
        "cosh$f($x)",
        "erf$f($x)",
        "erfc$f($x)",
        "exp$f($x)",
        "exp$f($x * 800)",
        "exp2$f($x)",
        "expm1$f($x)",
        "log1p$f($x)",
        "sin$f($x)",
        "sinh$f($x)",
        "tan$f($x)",
        "tanh$f($x)",
        "log$f($x) + exp$f($y)",
        "sqrt$f($x) - log2$f($y)",
    ],
    poles: &[
        "$a / $b",
        "$b / $b + $a",
        "1 / $b",
        "$a / sqrt$f($b)",
        "fmod$f($x, $y)",
        "remainder$f($x, $y)",
        "log$f($y)",
        "log2$f($y)",
        "log10$f($y)",
        "logb$f($y)",
        "ilogb$f($y)",
        "pow$f($y, $x)",
        "acosh$f($y + 0.75f)",
        "tgamma$f($y)",
        "lgamma$f($y)",
    ],
};
