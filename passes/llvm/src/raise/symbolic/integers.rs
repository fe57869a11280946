//! Integer arithmetic. An obstacle's reason here is what a value "depends on".

use kiln_math::{Expr, Polynomial};

use super::{Evaluator, Form, Parameter};
use crate::ir::Opcode::*;
use crate::ir::*;
use crate::raise::obstacle::{Result, refuse};
use crate::raise::{limits, names};

pub fn bits(value: Value) -> u32 {
    value.ty().integer_bits().unwrap_or(64)
}

impl Evaluator {
    pub fn form(&mut self, value: Value) -> Result<Form> {
        let value = self.scope.resolve(value);
        if let Some(known) = self.scope.forms.get(&value) {
            return known.clone();
        } else if self.chain >= limits::CHAIN {
            return refuse(value, format!("a chain of more than {} operations", limits::CHAIN));
        } else if !value.ty().is_pointer() && value.ty().integer_bits().is_none_or(|bits| bits > 64) {
            return refuse(value, format!("a value of type `{}`", value.ty().spelling()));
        }
        self.chain += 1;
        let found = self.look_into(value).and_then(|form| {
            let is_modest = form.polynomial.is_modest(limits::TERMS) && form.needs.len() <= limits::TERMS;
            if is_modest { Ok(form) } else { refuse(value, "numbers or expressions that are too large") }
        });
        self.chain -= 1;
        let found = found.or_else(|obstacle| match self.parameters.invariant(value) {
            Some(invariant) if value.as_integer().is_none() => Ok(self.parameter(invariant)),
            _ => Err(obstacle),
        });
        self.scope.forms.insert(value, found.clone());
        found
    }

    pub(super) fn parameter(&mut self, invariant: Value) -> Form {
        if let Some(stride) = self.stride(invariant) {
            return stride;
        }
        let (own, one) = (
            Polynomial::parameter(self.parameters.number(Parameter::Value(invariant))),
            Polynomial::constant(1),
        );
        match self.parameters.units.contains(&invariant) {
            true => Form::exact(one.clone()).needing([own.clone() - one.clone(), one - own]),
            false => Form::exact(own),
        }
    }

    /// Arithmetic before the region is followed too, since it tells how the parameters relate.
    fn look_into(&mut self, value: Value) -> Result<Form> {
        if let Some(constant) = value.as_integer() {
            return Ok(Form::exact(Polynomial::constant(constant)));
        } else if self.parameters.is_inside(value) {
            return self.operation(value);
        }
        let is_open = !value.block().is_some_and(|block| self.parameters.closed.contains(&block));
        let is_plain = match value.opcode() {
            // flang makes no promise of the bounds in a declaration.
            Some(Add | Sub) if self.parameters.is_fortran && bits(value) == 32 => true,
            Some(Add | Sub | Mul | Shl) => bits(value) == 64 || value.never_wraps_signed(),
            Some(SExt | ZExt | GetElementPtr) => true,
            Some(Select) if is_open && let Some(extent) = self.extent(value) => return Ok(extent),
            _ => false,
        };
        if is_open && is_plain {
            self.operation(value)
        } else {
            refuse(value, "a value from before the loops")
        }
    }

    fn operation(&mut self, value: Value) -> Result<Form> {
        let operands = value.operands();
        let right = operands.get(1).and_then(|operand| operand.as_integer());
        let power = right.filter(|shift| (0..40).contains(shift)).map(|shift| 1 << shift);
        match (value.opcode(), right) {
            (Some(Phi), _) => self.phi(value),
            (Some(GetElementPtr), _) => self.address(value),
            (Some(Mul), _) if self.parameters.is_fortran => {
                let (left, right) = (self.factor(operands[0])?, self.factor(operands[1])?);
                self.arithmetic(value, left, right)
            }
            (Some(Add | Sub | Mul), _) => {
                let (left, right) = (self.form(operands[0])?, self.form(operands[1])?);
                self.arithmetic(value, left, right)
            }
            (Some(Shl), _) if power.is_some() => {
                let left = self.form(operands[0])?;
                self.arithmetic(value, left, Form::exact(Polynomial::constant(power.unwrap_or(1))))
            }
            (Some(SExt), _) if bits(operands[0]) > 1 => self.signed(operands[0]),
            // A small unsigned number often has its top bit set, so it is better taken whole.
            (Some(ZExt), _) if bits(operands[0]) >= 32 || self.parameters.invariant(value).is_none() => {
                self.unsigned(operands[0])
            }
            // Two fields of a struct may have been passed in one word.
            (Some(Trunc), _)
                if self.flow.is_irregular()
                    && self.parameters.invariant(value).is_some()
                    && operands[0].opcode().is_none_or(|it| !matches!(it, Add | Sub | Mul | SExt)) =>
            {
                refuse(value, "a parameter")
            }
            (Some(Trunc), _) => Ok(Form { is_exact: false, ..self.form(operands[0])? }),
            (Some(PtrToInt), _) if bits(value) == 64 => self.form(operands[0]),
            (Some(Load), _) if self.reads_a_row(value) => self.row(value),
            (Some(Select), _) if let Some(extent) = self.extent(value) => Ok(extent),
            // flang turns bytes into cells so.
            (Some(AShr), _)
                if let Some(whole) = power.and_then(|it| self.exact_quotient(operands[0], it)) =>
            {
                Ok(whole)
            }
            _ if self.parameters.invariant(value).is_some() => refuse(value, "a parameter"),
            (Some(SDiv | UDiv | SRem | URem), _) if let Some(known) = self.known_quotient(value) => Ok(known),
            (Some(SDiv | SRem), Some(divisor @ 1..)) => {
                let numerator = self.signed(operands[0])?;
                let need = numerator.polynomial.clone();
                self.quotient(value, numerator.needing([need]), divisor)
            }
            (Some(UDiv | URem), Some(divisor @ 1..)) => {
                let numerator = self.unsigned(operands[0])?;
                self.quotient(value, numerator, divisor)
            }
            (Some(opcode @ (AShr | LShr)), Some(1..)) if power.is_some() => {
                let numerator =
                    if opcode == AShr { self.signed(operands[0]) } else { self.unsigned(operands[0]) };
                self.quotient(value, numerator?, power.unwrap_or(1))
            }
            (Some(And), Some(mask @ 1..Expr::MAX_MAGNITUDE)) if (mask + 1).count_ones() == 1 => {
                let numerator = self.form(operands[0])?;
                self.quotient(value, numerator, mask + 1)
            }
            (Some(Load), _) if value.ty().is_pointer() => {
                refuse(value, format!("a pointer that is read from {}", names::quoted(value, "an array")))
            }
            (Some(Load), _) => {
                refuse(value, format!("data that is read from {}", names::quoted(value, "memory")))
            }
            (Some(SDiv | UDiv), _) if names::is_collapsed(value) => {
                refuse(value, "a counter that `collapse` has merged with another")
            }
            (Some(SDiv | UDiv | SRem | URem), _) => refuse(value, "a division by a variable"),
            (Some(Select), _) => refuse(value, "a choice between two values"),
            (Some(Call), _) => refuse(value, "the result of a call"),
            (Some(FPToSI | FPToUI), _) => refuse(value, "floating-point arithmetic"),
            _ => refuse(value, "arithmetic that is not linear"),
        }
    }

    pub(super) fn arithmetic(&mut self, value: Value, left: Form, right: Form) -> Result<Form> {
        let polynomial = match value.opcode() {
            Some(Add) => Some(left.polynomial + right.polynomial),
            Some(Sub) => Some(left.polynomial - right.polynomial),
            _ => left.polynomial.times(&right.polynomial),
        };
        let Some(polynomial) = polynomial else { return refuse(value, "a product of loop counters") };
        // The guard keeps parameters far enough from 2^63.
        let is_exact = bits(value) == 64 || value.never_wraps_signed() && left.is_exact && right.is_exact;
        Ok(Form { polynomial, is_exact, needs: left.needs, ..Form::default() }.needing(right.needs))
    }

    /// The quotient or the remainder, whichever `value` is, rounding down.
    fn quotient(&mut self, value: Value, numerator: Form, divisor: i64) -> Result<Form> {
        let expr = self.affine(value, &numerator.polynomial)?;
        let is_remainder = matches!(value.opcode(), Some(SRem | URem | And));
        let result = if is_remainder { expr.modulo(divisor) } else { expr.floor_div(divisor) };
        let is_exact = is_remainder || divisor > 1 || numerator.is_exact && value.opcode() == Some(SDiv);
        Ok(Form { is_exact, ..Form::exact((&result).into()) }.needing(numerator.needs))
    }

    fn exact_quotient(&mut self, numerator: Value, divisor: i64) -> Option<Form> {
        let form = self.parameters.is_fortran.then(|| self.signed(numerator))?.ok()?;
        Some(Form { polynomial: form.polynomial.divide_exactly(divisor)?, ..form })
    }

    fn known_quotient(&mut self, value: Value) -> Option<Form> {
        (!self.scope.quotients.is_empty()).then_some(())?;
        let (numerator, divisor) = (self.signed(value.operand(0)).ok()?, self.signed(value.operand(1)).ok()?);
        let is_it = |it: &&[Polynomial; 3]| it[0] == numerator.polynomial && it[1] == divisor.polynomial;
        let quotient = self.scope.quotients.iter().find(is_it)?[2].clone();
        let result = match value.opcode()? {
            SDiv | UDiv => quotient,
            _ => numerator.polynomial - quotient.times(&divisor.polynomial)?,
        };
        Some(Form::exact(result).needing(numerator.needs).needing(divisor.needs))
    }

    pub fn affine(&mut self, value: Value, polynomial: &Polynomial) -> Result<Expr> {
        let found = self.parameters.affine(polynomial);
        found.map_or_else(|| refuse(value, "a product of a loop counter and a variable"), Ok)
    }

    /// A form that is equal to the value read as signed.
    pub fn signed(&mut self, value: Value) -> Result<Form> {
        self.form(value).map(|form| Evaluator::as_signed(form, value))
    }

    pub(super) fn as_signed(form: Form, value: Value) -> Form {
        let half = Polynomial::constant(1 << (bits(value) - 1).min(62));
        let needs = [
            half.clone() + form.polynomial.clone(),
            half - Polynomial::constant(1) - form.polynomial.clone(),
        ];
        if form.is_exact { form } else { Form { is_exact: true, ..form }.needing(needs) }
    }

    /// A form that is equal to the value read as unsigned. It is exact for any wider type.
    pub(super) fn unsigned(&mut self, value: Value) -> Result<Form> {
        let (form, range) = (self.form(value)?, 1i64 << bits(value).min(62));
        if let Some(constant) = form.polynomial.as_constant().filter(|_| bits(value) <= 32) {
            return Ok(Form::exact(Polynomial::constant(constant.rem_euclid(range))).needing(form.needs));
        }
        let is_address =
            form.polynomial.parameters().into_iter().any(|number| self.parameters.is_pointer(number));
        let not_negative = (!is_address || !value.ty().is_pointer()).then(|| form.polynomial.clone());
        let fits = (!form.is_exact).then(|| Polynomial::constant(range - 1) - form.polynomial.clone());
        Ok(Form { is_exact: true, ..form }.needing(not_negative.into_iter().chain(fits)))
    }
}
