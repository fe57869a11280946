//! One directive's arguments, read by the names of their parameters and resolved against the current schedule.

mod lower;
mod queries;

use std::collections::BTreeMap;

use kiln_scop::{ArrayId, Schedule, Scop, StatementId};

use crate::names::{self, Place};
use crate::step::show_position;
use crate::syntax::signature;
use crate::{Diagnostic, Directive, Span, Step, Value, limits};

pub(crate) type Result<T = ()> = std::result::Result<T, Diagnostic>;
pub(crate) type Variables = BTreeMap<String, Value>;

pub(crate) struct Call<'a> {
    pub scop: &'a Scop,
    pub schedule: &'a Schedule,
    pub directive: &'a Directive,
    variables: &'a Variables,
    form: &'static [&'static str],
}

impl<'a> Call<'a> {
    pub fn new(
        scop: &'a Scop,
        schedule: &'a Schedule,
        variables: &'a Variables,
        directive: &'a Directive,
    ) -> Result<Call<'a>> {
        Ok(Call { scop, schedule, directive, variables, form: signature::form_of(directive)? })
    }

    pub fn name(&self) -> &'a str {
        signature::canonical(&self.directive.name)
    }

    pub fn has(&self, parameter: &str) -> bool {
        self.form.contains(&parameter)
    }

    fn index(&self, parameter: &str) -> usize {
        self.form.iter().position(|name| *name == parameter).expect("the form has this parameter")
    }

    pub fn span(&self, parameter: &str) -> Span {
        self.directive.argument_span(self.index(parameter))
    }

    pub fn error(&self, message: impl ToString) -> Diagnostic {
        Diagnostic::error(self.directive.span, message.to_string())
    }

    pub fn error_in(&self, parameter: &str, message: impl Into<String>) -> Diagnostic {
        Diagnostic::error(self.span(parameter), message)
    }

    /// The error for an argument that is not what the parameter takes.
    pub fn mismatch(&self, parameter: &str) -> Diagnostic {
        let (name, expected) = (&self.directive.name, signature::expected(parameter));
        let error = self.error_in(parameter, format!("`{parameter}` of `{name}` must be {expected}"));
        match &self.directive.arguments[self.index(parameter)] {
            Value::Name(name) => error.with_note(match self.variables.get(name) {
                Some(value) => format!("the variable `{name}` holds {value}"),
                None => format!("no variable `{name}` has been set"),
            }),
            _ => error,
        }
    }

    /// A variable hides a statement, loop or array of the same name.
    fn expand(&self, value: &'a Value) -> &'a Value {
        if let Value::Name(name) = value { self.variables.get(name).unwrap_or(value) } else { value }
    }

    pub fn value(&self, parameter: &str) -> &'a Value {
        self.expand(&self.directive.arguments[self.index(parameter)])
    }

    pub fn items(&self, parameter: &str) -> Result<Vec<&'a Value>> {
        let Value::Array(items) = self.value(parameter) else { return Err(self.mismatch(parameter)) };
        Ok(items.iter().map(|item| self.expand(item)).collect())
    }

    fn integer_in(&self, parameter: &str, value: &Value) -> Result<i64> {
        if let Value::Integer(number) = value { Ok(*number) } else { Err(self.mismatch(parameter)) }
    }

    fn count_in(&self, parameter: &str, value: &Value) -> Result<usize> {
        let number = self.integer_in(parameter, value)?;
        let negative =
            || self.error_in(parameter, format!("`{parameter}` cannot hold the negative number {number}"));
        usize::try_from(number).map_err(|_| negative())
    }

    pub fn integer(&self, parameter: &str) -> Result<i64> {
        self.integer_in(parameter, self.value(parameter))
    }

    pub fn count(&self, parameter: &str) -> Result<usize> {
        self.count_in(parameter, self.value(parameter))
    }

    pub fn integers(&self, parameter: &str) -> Result<Vec<i64>> {
        self.items(parameter)?.into_iter().map(|item| self.integer_in(parameter, item)).collect()
    }

    pub fn counts(&self, parameter: &str) -> Result<Vec<usize>> {
        self.items(parameter)?.into_iter().map(|item| self.count_in(parameter, item)).collect()
    }

    pub fn text(&self, parameter: &str) -> Result<&'a str> {
        match self.value(parameter) {
            Value::Text(text) | Value::Name(text) => Ok(text),
            _ => Err(self.mismatch(parameter)),
        }
    }

    pub fn place(&self, parameter: &str) -> Result<Place<'a>> {
        if let Value::Name(name) = self.value(parameter) {
            return names::find(self.scop, self.schedule, name, self.span(parameter));
        }
        let at = self.counts(parameter)?;
        let pieces: Vec<_> = self.schedule.pieces.iter().filter(|it| it.position.starts_with(&at)).collect();
        if pieces.is_empty() && !at.is_empty() {
            return Err(
                self.error_in(parameter, format!("no loop or statement sits at {}", show_position(&at)))
            );
        }
        Ok(Place { at, pieces })
    }

    /// What the directive is aimed at; the whole region if it does not say.
    pub fn target(&self) -> Result<Place<'a>> {
        match ["target", "loop", "statement"].into_iter().find(|parameter| self.has(parameter)) {
            Some(parameter) => self.place(parameter),
            None => Ok(Place { at: Vec::new(), pieces: self.schedule.pieces.iter().collect() }),
        }
    }

    /// The depth of a loop, or that of the innermost loop around a statement.
    pub fn own_depth(&self, place: &Place) -> usize {
        if self.schedule.is_loop(&place.at) { place.at.len() } else { place.at.len().saturating_sub(1) }
    }

    pub fn depth_in(&self, parameter: &str, value: &Value, place: &Place) -> Result<usize> {
        match value {
            Value::Name(name) => place.depth(name, self.span(parameter)),
            _ => self.count_in(parameter, value),
        }
    }

    /// Forms that leave the depth out mean the target's own.
    pub fn depth(&self, parameter: &str, place: &Place) -> Result<usize> {
        match self.own_depth(place) {
            _ if self.has(parameter) => self.depth_in(parameter, self.value(parameter), place),
            0 => {
                Err(self.error(format!("{} takes a loop, but its target is outside every loop", self.name())))
            }
            own => Ok(own),
        }
    }

    pub fn iterator(&self, place: &Place) -> Result<usize> {
        match self.value("iterator") {
            Value::Name(name) => place.iterator(self.scop, name, self.span("iterator")),
            _ => self.count("iterator"),
        }
    }

    /// Scripts number arrays from 1.
    pub fn array(&self, parameter: &str) -> Result<ArrayId> {
        let Value::Integer(number) = *self.value(parameter) else { return self.array_named(parameter) };
        self.scop.array_ids().find(|id| id.0 as i64 + 1 == number).ok_or_else(|| {
            self.error_in(parameter, format!("there is no array number {number}"))
                .with_help("write the array's name in its place")
        })
    }

    fn array_named(&self, parameter: &str) -> Result<ArrayId> {
        let name = self.text(parameter)?;
        let is_it = |array: &kiln_scop::Array| array.name == name || array.alias.as_deref() == Some(name);
        // An array that the script has added comes before a scalar of the same name.
        self.scop.arrays.iter().rposition(is_it).map(ArrayId).ok_or_else(|| {
            let known = self.scop.arrays.iter().map(|array| &array.name);
            self.error_in(parameter, format!("there is no array `{name}`")).or_meant(name, known)
        })
    }

    pub fn array_number(&self) -> Result<Value> {
        self.array_named("name").map(array_value)
    }

    /// The statement that has a piece at this argument.
    pub fn statement(&self, parameter: &str) -> Result<StatementId> {
        let place = self.place(parameter)?;
        let piece = place.pieces.iter().find(|piece| piece.position == place.at);
        let refusal = || self.error_in(parameter, format!("{} takes a statement here", self.name()));
        piece.map(|piece| piece.statement).ok_or_else(refusal)
    }

    pub fn decide<T>(&self, question: impl FnOnce() -> kiln_scop::Result<T>) -> Result<T> {
        kiln_scop::with_budget(limits::OPERATIONS, question)
            .map_err(|why| self.error(format!("{} cannot be checked: {why}", self.name())))
    }

    /// The schedule after these steps.
    pub fn apply(&self, steps: &[Step]) -> Result<Schedule> {
        let mut schedule = self.schedule.clone();
        steps
            .iter()
            .try_for_each(|step| step.apply(self.scop, &mut schedule))
            .map_err(|it| self.error(it))?;
        Ok(schedule)
    }
}

pub(crate) fn array_value(array: ArrayId) -> Value {
    Value::Integer(array.0 as i64 + 1)
}
