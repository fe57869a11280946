//! Subscripts that come from data.

use kiln_math::{Expr, Polynomial};

use super::walk::Walker;
use crate::ir::*;
use crate::raise::obstacle::Result;
use crate::raise::symbolic::{Datum, FIRST_DATUM, Form, Known, likely_values, split_data};

impl Walker<'_> {
    pub(super) fn address(&mut self, pointer: Value, user: Value) -> Result<Form> {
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
                .map(|(own, factor)| Expr::iterator(FIRST_DATUM + self.datum(values[own], user)) * factor)
                .sum();
            polynomial = polynomial + Polynomial::term(monomial.clone(), data + rest);
        }
        Ok(Form { polynomial, ..form })
    }

    /// Its number in the region.
    fn datum(&mut self, value: Value, user: Value) -> usize {
        let node = self.data(value);
        let known = self.counters.get(&node).cloned().or_else(|| likely_values(value).map(Known::Between));
        let known = known.or_else(|| self.evaluator.fenced_range(value, user).map(Known::Fenced));
        let known = known.unwrap_or(Known::Nothing);
        // Each use has its own conditions around it.
        let fence = |known: &Known| if let Known::Fenced(range) = known { Some(range.clone()) } else { None };
        let data = &mut self.evaluator.parameters.data;
        data.iter().position(|it| it.node == node && fence(&it.known) == fence(&known)).unwrap_or_else(|| {
            data.push(Datum { node, known });
            data.len() - 1
        })
    }
}
