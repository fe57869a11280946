//! Integers and addresses as polynomials in loop counters and parameters.
//!
//! Machine arithmetic wraps and this does not. So each result lists what it needs in order to be right, and the
//! guard tests that for all iterations before any of them runs.

mod choices;
mod conditions;
mod counters;
mod data;
mod descriptors;
mod extents;
mod fences;
mod integers;
mod intervals;
mod parameters;
mod pointers;
mod rows;
mod steps;

use std::collections::HashMap;
use std::mem::ManuallyDrop;
use std::rc::Rc;

pub use choices::{Choice, Joins};
pub use counters::{Counted, unsteady};
pub use data::{Datum, FIRST_DATUM, Known, has_data, split_data};
pub use intervals::likely_values;
pub use parameters::{Parameter, Parameters};
pub use pointers::Path;
pub use rows::Rows;
pub use steps::{Tile, at_ends};

use crate::ir::*;
use crate::raise::dataflow::Place;
use crate::raise::flow::Flow;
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
    /// It may be less deep, while the head of a loop is looked at.
    pub place: Rc<Place>,
    /// Numerators and divisors whose quotient is an iterator, with that.
    pub quotients: Vec<[Polynomial; 3]>,
    forms: HashMap<Value, Result<Form>>,
    /// The phis whose way in is known.
    aliases: HashMap<Value, Value>,
}

pub struct Evaluator {
    pub analyses: Analyses,
    pub flow: Rc<Flow>,
    pub module: ManuallyDrop<Module>,
    pub parameters: Parameters,
    pub scope: Scope,
    /// How deep the evaluation under way has gone.
    chain: usize,
}

impl Evaluator {
    pub fn new(flow: Rc<Flow>, module: ManuallyDrop<Module>, parameters: Parameters) -> Evaluator {
        Evaluator { analyses: flow.analyses, flow, module, parameters, scope: Scope::default(), chain: 0 }
    }
}

impl Scope {
    pub fn alias(&mut self, phi: Value, value: Value) {
        self.aliases.insert(phi, value);
    }

    pub fn define(&mut self, value: Value, form: Result<Form>) {
        self.forms.insert(value, form);
    }

    pub fn resolve(&self, mut value: Value) -> Value {
        while let Some(&other) = self.aliases.get(&value) {
            value = other;
        }
        value
    }
}

impl Form {
    pub fn exact(polynomial: Polynomial) -> Form {
        Form { polynomial, is_exact: true, ..Form::default() }
    }

    pub fn needing(mut self, needs: impl IntoIterator<Item = Polynomial>) -> Form {
        for need in needs {
            if need.as_constant().is_none_or(|value| value < 0) && !self.needs.contains(&need) {
                self.needs.push(need);
            }
        }
        self
    }
}
