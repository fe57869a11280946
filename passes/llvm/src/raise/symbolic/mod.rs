//! Integers and addresses as polynomials in loop counters and parameters.
//!
//! Machine arithmetic wraps and this does not. So each result lists what it needs in order to be right, and the
//! guard tests that for all iterations before any of them runs.

mod choices;
mod conditions;
mod counters;
mod integers;
mod parameters;
mod pointers;

use std::collections::HashMap;
use std::mem::ManuallyDrop;

pub use choices::{Choice, Joins};
pub use parameters::{Parameter, Parameters};
pub use pointers::Path;

use crate::ir::*;
use crate::raise::obstacle::Result;
use kiln_math::Polynomial;

/// Polynomials that must not be negative.
pub type Needs = Vec<Polynomial>;

#[derive(Clone, Debug, Default)]
pub struct Form {
    /// Equal to the value, up to a multiple of 2 to the power of its width.
    pub polynomial: Polynomial,
    /// Whether that multiple is 0 when the value is read as signed.
    pub is_exact: bool,
    pub needs: Needs,
    pub path: Path,
}

/// What is known at one place in the region.
#[derive(Clone, Default)]
pub struct Scope {
    /// The number of the region's loops around it.
    pub depth: usize,
    forms: HashMap<Value, Result<Form>>,
    /// The phis whose way in is known.
    aliases: HashMap<Value, Value>,
}

pub struct Evaluator {
    pub analyses: Analyses,
    pub module: ManuallyDrop<Module>,
    pub parameters: Parameters,
    pub scope: Scope,
    /// How deep the evaluation under way has gone.
    chain: usize,
}

impl Evaluator {
    pub fn new(analyses: Analyses, module: ManuallyDrop<Module>, parameters: Parameters) -> Evaluator {
        Evaluator { analyses, module, parameters, scope: Scope::default(), chain: 0 }
    }
}

impl Scope {
    pub fn alias(&mut self, phi: Value, value: Value) {
        self.aliases.insert(phi, value);
    }

    pub fn resolve(&self, mut value: Value) -> Value {
        while let Some(&other) = self.aliases.get(&value) {
            value = other;
        }
        value
    }
}

impl Form {
    fn exact(polynomial: Polynomial) -> Form {
        Form { polynomial, is_exact: true, ..Form::default() }
    }

    fn needing(mut self, needs: impl IntoIterator<Item = Polynomial>) -> Form {
        for need in needs {
            if need.as_constant().is_none_or(|value| value < 0) && !self.needs.contains(&need) {
                self.needs.push(need);
            }
        }
        self
    }
}
