//! Symbolic integers. Each is an [`Expr`] whose iterators are the variables of a [`Terms`], and whatever is not affine
//! is a variable with a definition.

use std::collections::{BTreeSet, HashMap};
use std::rc::Rc;

use kiln_math::{Atom, Expr};
use num_integer::Integer;

use crate::Formula;

/// A moment of the symbolic run. What is born inside a parallel construct differs between its threads.
pub type Time = u64;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Freedom {
    /// The program's user or caller picks it. It has this name.
    Input(Rc<str>),
    /// It takes every value that the conditions allow, as a loop's counter does.
    Chosen,
    /// It has some value, which is not known. The text says what it stands for.
    Opaque(Rc<str>),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Free {
    pub freedom: Freedom,
    pub born: Time,
    /// What tells it from others of that time, such as the address that it was read from.
    pub key: Vec<Expr>,
    pub least: Option<i64>,
    pub most: Option<i64>,
    pub is_twin: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Definition {
    Free(Free),
    /// What a variable turned out to be after it had been used.
    Alias(Expr),
    Choice(Formula, Expr, Expr),
    Product(Expr, Expr),
    /// A dividend and a divisor. The quotient is rounded towards zero.
    Quotient(Expr, Expr),
    /// The value of a key in a sorted table, or else zero.
    Lookup(Rc<[(i64, i64)]>, Expr),
}

#[derive(Default)]
pub struct Terms {
    definitions: Vec<Definition>,
    numbers: HashMap<Definition, usize>,
    clock: Time,
}

impl Terms {
    pub fn tick(&mut self) -> Time {
        self.clock += 1;
        self.clock
    }

    pub(crate) fn definition(&self, variable: usize) -> &Definition {
        &self.definitions[variable]
    }

    pub(crate) fn define(&mut self, definition: Definition) -> Expr {
        let number = self.numbers.entry(definition).or_insert_with_key(|definition| {
            self.definitions.push(definition.clone());
            self.definitions.len() - 1
        });
        Expr::iterator(*number)
    }

    pub(crate) fn fresh(&mut self, freedom: Freedom, least: Option<i64>, most: Option<i64>) -> Expr {
        let born = self.tick();
        self.define(Definition::Free(Free { freedom, born, key: Vec::new(), least, most, is_twin: false }))
    }

    pub fn input(&mut self, name: &str, least: Option<i64>, most: Option<i64>) -> Expr {
        self.fresh(Freedom::Input(name.into()), least, most)
    }

    pub fn chosen(&mut self) -> Expr {
        self.fresh(Freedom::Chosen, None, None)
    }

    pub fn opaque(&mut self, what: &str) -> Expr {
        self.fresh(Freedom::Opaque(what.into()), None, None)
    }

    /// A condition that may hold, and that no witness can rest on.
    pub fn perhaps(&mut self, what: &str) -> Formula {
        Formula::non_negative(self.opaque(what))
    }

    /// Gives a free variable the value that it has had all along.
    pub(crate) fn settle(&mut self, variable: &Expr, value: Expr) {
        let number = as_variable(variable).expect("only a variable is settled");
        self.definitions[number] = Definition::Alias(value);
    }

    pub fn choice(&mut self, condition: Formula, then: Expr, otherwise: Expr) -> Expr {
        match () {
            () if condition.is(true) || then == otherwise => then,
            () if condition.is(false) => otherwise,
            () => self.define(Definition::Choice(condition, then, otherwise)),
        }
    }

    pub fn minimum(&mut self, left: Expr, right: Expr) -> Expr {
        self.choice(Formula::less(&left, &right), left, right)
    }

    pub fn maximum(&mut self, left: Expr, right: Expr) -> Expr {
        self.choice(Formula::less(&left, &right), right, left)
    }

    pub fn product(&mut self, left: Expr, right: Expr) -> Expr {
        let product = match (left.as_constant(), right.as_constant()) {
            (Some(factor), _) => right * factor,
            (_, Some(factor)) => left * factor,
            _ => {
                let [first, second] = [&left, &right].map(|it| it.content().gcd(&it.constant_term()));
                let (left, right) = (left.floor_div(first), right.floor_div(second));
                // Older variables are the sizes, and the solver tries values for the left factor.
                let is_older = variables(&left).last() <= variables(&right).last();
                let (left, right) = if is_older { (left, right) } else { (right, left) };
                self.define(Definition::Product(left, right)) * first * second
            }
        };
        self.checked(product)
    }

    /// Arithmetic on expressions saturates, so a large number may be a wrong one.
    pub fn checked(&mut self, expr: Expr) -> Expr {
        const MAX_TERMS: usize = 200;
        match expr.magnitude() <= Expr::MAX_MAGNITUDE && expr.size() <= MAX_TERMS {
            true => expr,
            false => self.opaque("a number or a formula that is too large"),
        }
    }

    /// Rounded towards zero.
    pub fn quotient(&mut self, dividend: Expr, divisor: Expr) -> Expr {
        match divisor.as_constant() {
            None | Some(0) => self.define(Definition::Quotient(dividend, divisor)),
            Some(divisor) => {
                let (down, up) = (floor(&dividend, divisor.abs()), -floor(&-dividend.clone(), divisor.abs()));
                let sign = Formula::non_negative(dividend.clone());
                let sign = if self.is_non_negative(&dividend) { Formula::constant(true) } else { sign };
                self.choice(sign, down, up) * divisor.signum()
            }
        }
    }

    /// Whether that is plain from the ranges of its variables.
    pub(crate) fn is_non_negative(&self, expr: &Expr) -> bool {
        let is_positive = |(atom, factor): &(Atom, i64)| match atom {
            _ if *factor < 0 => false,
            Atom::Floor(inner, _) => self.is_non_negative(inner),
            Atom::Iterator(variable) => match self.definition(*variable) {
                Definition::Free(free) => free.least >= Some(0),
                Definition::Product(left, right) | Definition::Quotient(left, right) => {
                    self.is_non_negative(left) && self.is_non_negative(right)
                }
                _ => false,
            },
            Atom::Parameter(_) => false,
        };
        expr.constant_term() >= 0 && expr.terms().iter().all(is_positive)
    }

    /// Every variable that the expressions depend on.
    pub(crate) fn cone<'a>(&self, exprs: impl IntoIterator<Item = &'a Expr>) -> BTreeSet<usize> {
        let mut pending: Vec<usize> = exprs.into_iter().flat_map(variables).collect();
        let mut seen = BTreeSet::new();
        while let Some(variable) = pending.pop() {
            if seen.insert(variable) {
                pending.extend(self.definition(variable).operands().into_iter().flat_map(variables));
            }
        }
        seen
    }

    /// Whether it depends on anything born at that time or later.
    pub(crate) fn varies(&self, expr: &Expr, since: Time) -> bool {
        let is_late =
            |&it: &usize| matches!(self.definition(it), Definition::Free(free) if free.born >= since);
        self.cone([expr]).iter().any(is_late)
    }
}

impl Definition {
    pub fn operands(&self) -> Vec<&Expr> {
        match self {
            Definition::Free(free) => free.key.iter().collect(),
            Definition::Alias(expr) | Definition::Lookup(_, expr) => vec![expr],
            Definition::Choice(condition, then, otherwise) => {
                [condition.exprs(), vec![then, otherwise]].concat()
            }
            Definition::Product(left, right) | Definition::Quotient(left, right) => vec![left, right],
        }
    }
}

/// `floor(x / d)` and `-floor((d - 1 - x) / d)` get one spelling, so both arms of a `floord` macro are the same.
pub fn floor(dividend: &Expr, divisor: i64) -> Expr {
    match dividend.terms().first() {
        Some((_, ..0)) => -(-dividend.clone()).ceil_div(divisor),
        _ => dividend.floor_div(divisor),
    }
}

pub fn as_variable(expr: &Expr) -> Option<usize> {
    match (expr.terms(), expr.constant_term()) {
        ([(Atom::Iterator(variable), 1)], 0) => Some(*variable),
        _ => None,
    }
}

/// Those that it names itself.
pub fn variables(expr: &Expr) -> BTreeSet<usize> {
    let of_term = |(atom, _): &(Atom, i64)| match atom {
        Atom::Iterator(variable) => BTreeSet::from([*variable]),
        Atom::Floor(inner, _) => variables(inner),
        Atom::Parameter(_) => BTreeSet::new(),
    };
    expr.terms().iter().flat_map(of_term).collect()
}
