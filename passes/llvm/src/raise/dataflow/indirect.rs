//! Subscripts that come from data.

use kiln_math::{Expr, Polynomial};

use super::walk::Walker;
use crate::ir::*;
use crate::raise::obstacle::Result;
use crate::raise::symbolic::{Datum, FIRST_DATUM, Form, Known, likely_values, split_data};

impl Walker<'_> {
    pub(super) fn address(&mut self, pointer: Value) -> Result<Form> {
        let affine = self.evaluator.form(pointer);
        if affine.is_ok() || !self.evaluator.flow.is_irregular() {
            return affine;
        }
        let mut values = Vec::new();
        let form = self.evaluator.address_with_data(pointer, &mut values)?;
        let mut polynomial = Polynomial::default();
        for (monomial, factor) in form.polynomial.terms() {
            let (data, rest) = split_data(factor);
            let data: Expr = data
                .into_iter()
                .map(|(own, factor)| Expr::iterator(FIRST_DATUM + self.datum(values[own])) * factor)
                .sum();
            polynomial = polynomial + Polynomial::term(monomial.clone(), data + rest);
        }
        Ok(Form { polynomial, ..form })
    }

    /// Its number in the region.
    fn datum(&mut self, value: Value) -> usize {
        let node = self.data(value);
        let known = self
            .counters
            .get(&node)
            .cloned()
            .unwrap_or_else(|| likely_values(value).map_or(Known::Nothing, Known::Between));
        let data = &mut self.evaluator.parameters.data;
        data.iter().position(|it| it.node == node).unwrap_or_else(|| {
            data.push(Datum { node, known });
            data.len() - 1
        })
    }
}
