//! The values of formulas at made-up sizes.

use kiln_math::{Expr, Formula, Polynomial};

use super::symbolic::{Parameter, Parameters};

/// Sizes that a program might run at. They tell a guard that can pass from one that never will, and a row from a
/// coincidence; nothing that is decided by them can make a result wrong.
pub struct Sample(Vec<i64>);

impl Sample {
    /// Large, and divisible by the usual steps.
    pub const TYPICAL: i64 = 960;

    pub fn uniform(parameters: &Parameters, size: i64) -> Sample {
        Sample::with(parameters, || size)
    }

    pub fn several(parameters: &Parameters) -> Vec<Sample> {
        let mut random = fastrand::Rng::with_seed(0);
        let varied = (0..48)
            .map(|_| Sample::with(parameters, || [2, 3, 4, 24, 96, Sample::TYPICAL][random.usize(..6)]));
        [Sample::uniform(parameters, Sample::TYPICAL), Sample::uniform(parameters, 4)]
            .into_iter()
            .chain(varied)
            .collect()
    }

    fn with(parameters: &Parameters, mut size: impl FnMut() -> i64) -> Sample {
        let mut sample = Sample(Vec::new());
        for (number, parameter) in parameters.all.iter().enumerate() {
            let is_distance =
                |it: &Polynomial| it.parameters().into_iter().any(|it| parameters.is_pointer(it));
            sample.0.push(match parameter {
                Parameter::Derived(polynomial) if !is_distance(polynomial) => {
                    sample.value(&Formula::from(polynomial))
                }
                Parameter::Origin(formula) | Parameter::Computed(formula) => sample.value(formula),
                Parameter::Least(_) => 0,
                Parameter::Greatest(_) => size() - 1,
                Parameter::Width(_) => 8 * size(),
                _ if parameters.is_pointer(number) => 0,
                _ if let Some(stride) = parameters.strides.get(&number) => {
                    stride.cell_bytes * if stride.is_first { 1 } else { size() }
                }
                _ if parameters.is_unit(number) => 1,
                _ => size(),
            });
        }
        sample
    }

    pub fn value(&self, formula: &Formula) -> i64 {
        formula.evaluate(&self.0).clamp(-Expr::MAX_MAGNITUDE, Expr::MAX_MAGNITUDE)
    }
}
