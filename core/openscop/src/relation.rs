//! Unions of integer matrices, as a file spells them.

use std::fmt::{self, Display, Formatter};

use itertools::Itertools;
use kiln_math::{Atom, Constraint, Expr};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Context,
    Domain,
    Scattering,
    Read,
    Write,
    MayWrite,
}

impl Kind {
    pub const ALL: [Kind; 6] =
        [Kind::Context, Kind::Domain, Kind::Scattering, Kind::Read, Kind::Write, Kind::MayWrite];

    pub fn keyword(self) -> &'static str {
        match self {
            Kind::Context => "CONTEXT",
            Kind::Domain => "DOMAIN",
            Kind::Scattering => "SCATTERING",
            Kind::Read => "READ",
            Kind::Write => "WRITE",
            Kind::MayWrite => "MAY_WRITE",
        }
    }
}

#[derive(Clone, Debug)]
pub struct Relation {
    pub line: usize,
    pub kind: Kind,
    pub parts: Vec<Part>,
}

/// A row is 0 for an equality or 1 for an inequality, then a coefficient for each output, input, local
/// variable and parameter, and then the constant.
#[derive(Clone, Debug, Default)]
pub struct Part {
    pub line: usize,
    pub outputs: usize,
    pub inputs: usize,
    pub locals: usize,
    pub parameters: usize,
    pub rows: Vec<Vec<i64>>,
}

impl Part {
    pub fn columns(&self) -> usize {
        self.outputs + self.inputs + self.locals + self.parameters + 2
    }

    /// Tools give all parts of a union the local variables that any of them needs.
    pub fn without_unused_locals(mut self) -> Part {
        let first = 1 + self.outputs + self.inputs;
        for column in (first..first + self.locals).rev() {
            if self.rows.iter().all(|row| row[column] == 0) {
                self.rows.iter_mut().for_each(|row| _ = row.remove(column));
                self.locals -= 1;
            }
        }
        self
    }

    /// The rows, given what the outputs, inputs and local variables stand for.
    pub fn constraints(&self, variables: impl IntoIterator<Item = Expr>) -> Vec<Constraint> {
        let others = (0..self.parameters).map(Expr::parameter).chain([Expr::constant(1)]);
        let columns = variables.into_iter().chain(others).collect_vec();
        let constraint = |row: &Vec<i64>| Constraint {
            expr: columns.iter().zip(&row[1..]).map(|(column, &factor)| column.clone() * factor).sum(),
            is_equality: row[0] == 0,
        };
        self.rows.iter().map(constraint).collect()
    }

    /// The part whose outputs and inputs are the iterators of `constraints`, in that order. Each floor becomes a
    /// local variable.
    pub fn of(outputs: usize, inputs: usize, parameters: usize, constraints: &[Constraint]) -> Part {
        let mut constraints = constraints.to_vec();
        let mut variables = outputs + inputs;
        while let Some(floor) = constraints.iter().find_map(|row| floors(&row.expr).into_iter().next()) {
            let local = Expr::iterator(variables);
            constraints =
                constraints.iter().map(|row| row.map(|expr| floor.replaced(expr, &local))).collect();
            constraints.extend(floor.bounds(&local));
            variables += 1;
        }
        let row = |Constraint { expr, is_equality }: &Constraint| {
            let parameters = (0..parameters).map(|index| expr.coefficient(&Atom::Parameter(index)));
            let factors = expr.iterator_coefficients(variables).into_iter().chain(parameters);
            [i64::from(!is_equality)].into_iter().chain(factors).chain([expr.constant_term()]).collect()
        };
        let locals = variables - outputs - inputs;
        let rows = constraints.iter().map(row).unique().collect();
        Part { line: 0, outputs, inputs, locals, parameters, rows }
    }
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Floor {
    pub numerator: Expr,
    pub divisor: i64,
}

/// Every floor in an expression, each after the floors that it holds.
pub fn floors(expr: &Expr) -> Vec<Floor> {
    expr.floors()
        .into_iter()
        .map(|(_, numerator, divisor)| Floor { numerator: numerator.clone(), divisor })
        .collect()
}

impl Floor {
    pub fn atom(&self) -> Atom {
        Atom::Floor(Box::new(self.numerator.clone()), self.divisor)
    }

    pub fn replaced(&self, expr: &Expr, value: &Expr) -> Expr {
        let floor = self.atom();
        expr.substitute(&|atom| (*atom == floor).then(|| value.clone()))
    }

    /// The two inequalities that make `variable` equal to this floor.
    pub fn bounds(&self, variable: &Expr) -> [Constraint; 2] {
        let remainder = self.numerator.clone() - variable.clone() * self.divisor;
        [remainder.clone(), -remainder + (self.divisor - 1)].map(Constraint::non_negative)
    }
}

impl Display for Relation {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        writeln!(out, "{}", self.kind.keyword())?;
        if self.parts.len() != 1 {
            writeln!(out, "{} # parts", self.parts.len())?;
        }
        for part @ Part { outputs, inputs, locals, parameters, rows, .. } in &self.parts {
            writeln!(out, "{} {} {outputs} {inputs} {locals} {parameters}", rows.len(), part.columns())?;
            for row in rows {
                writeln!(
                    out,
                    "{}",
                    row.iter().format_with(" ", |entry, show| show(&format_args!("{entry:4}")))
                )?;
            }
        }
        Ok(())
    }
}
