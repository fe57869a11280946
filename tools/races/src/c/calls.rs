//! Enters functions.

use std::collections::HashMap;
use std::mem;

use kiln_math::Expr;

use super::flow::{State, Stop};
use super::machine::{Address, Callers, Identity, Machine, address};
use super::memory::{Contents, Rest, Written};
use super::syntax::{Call, Function, FunctionId, Storage, Type, VariableId};
use super::values::{Pointer, Value};
use crate::report::Position;
use crate::{Formula, ObjectId, Origin};

/// Past these, a call is not followed.
const MAX_CALL_DEPTH: usize = 32;
const MAX_STEPS: usize = 2_000_000;

/// A call under way.
#[derive(Default)]
pub struct Activation {
    /// The same whenever the same chain of calls leads here.
    pub context: usize,
    pub chain: Vec<FunctionId>,
    pub scope: HashMap<VariableId, ObjectId>,
    pub extents: HashMap<usize, Expr>,
    pub this: Option<Value>,
    pub returns: Vec<(State, Value)>,
    pub cleanups: Vec<(String, Position)>,
    /// The path at the start of the function, or of the OpenMP construct, which no jump can enter.
    pub anchor: Vec<Formula>,
}

impl Machine<'_> {
    /// Runs a function for its callers, on one thread or on each of a team.
    pub fn enter(&mut self, id: FunctionId, in_team: bool) {
        self.start_globals();
        self.start_threads();
        let rest = if self.callers == Callers::Unseen { Rest::Inherited(0) } else { Rest::Input(0) };
        let function = &self.program.functions[id];
        let this = self.lasting(Identity::Named("this".to_owned()), "*this", Origin::Given);
        self.traits(this).initial = Contents::of(rest);
        let mut run = |machine: &mut Self| {
            let mut pass =
                |machine: &mut Self, _, object| drop(machine.state.memory.insert(object, Contents::of(rest)));
            machine.activate(id, address(function), Some(Value::address_of(this)), &mut pass);
        };
        if in_team { self.callers_team(address(function), &mut run) } else { run(self) }
    }

    fn start_globals(&mut self) {
        let variables =
            self.program.variables.iter().enumerate().filter(|(_, it)| it.storage != Storage::Local);
        let is_main = self.callers == Callers::None;
        let mut initialized = Vec::new();
        for (id, variable) in variables {
            let object = self.lasting(Identity::Global(id), &variable.name, Origin::Global);
            self.trace.object_mut(object).escapes = variable.is_public || !is_main;
            self.measure(object, id);
            let traits = self.traits(object);
            (traits.is_constant, traits.is_per_thread) =
                (variable.is_constant, variable.storage == Storage::Thread);
            let is_free = variable.is_public && !variable.is_constant && self.callers == Callers::Any;
            self.traits(object).initial =
                Contents::of(if is_free { Rest::Input(0) } else { Rest::Inherited(0) });
            initialized.extend(
                variable.initial.iter().filter(|_| is_main || variable.is_constant).map(|it| (object, it)),
            );
        }
        initialized.into_iter().for_each(|(object, parts)| self.initialize(object, parts));
    }

    pub fn call(&mut self, call: &Call) -> Value {
        let function = &self.program.functions[call.function];
        let mut arguments: Vec<_> = call.arguments.iter().map(|argument| self.evaluate(argument)).collect();
        // The functions with parallel constructs are worth more than those that only compute values.
        let budget = if self.relevant.contains(&call.function) { 2 * MAX_STEPS } else { MAX_STEPS };
        let is_affordable = self.call.chain.len() < MAX_CALL_DEPTH && self.steps < budget;
        if self.state.is_dead() {
            return Value::Other;
        } else if function.body.is_some() && is_affordable && !self.call.chain.contains(&call.function) {
            let this = function.is_method.then(|| arguments.remove(0));
            arguments.iter().for_each(|argument| self.escape(argument));
            let mut pass = |machine: &mut Self, number: usize, object| {
                let ty = machine.program.variables[function.parameters[number]].ty;
                let value = machine.pin(arguments.get(number).cloned().unwrap_or(Value::Other), ty);
                machine.write(&Pointer::to(object), ty, value);
            };
            return self.activate(call.function, address(call), this, &mut pass);
        }
        self.skipped.insert(call.function);
        let value = self.library(function, call, &arguments).unwrap_or_else(|| {
            arguments.iter().for_each(|argument| self.escape(argument));
            self.unknown_effect(&format!("the call of `{}`", function.name), &call.position);
            self.result(function, call, &arguments)
        });
        if !function.returns {
            self.stops.push(Stop::Exit(
                format!("whether `{}` at {} is called", function.name, call.position).into(),
            ));
            self.state.leave();
        }
        value
    }

    /// A pointer that an outside function makes up is taken, like an argument, to lead to memory of its own.
    pub fn result(&mut self, function: &Function, call: &Call, arguments: &[Value]) -> Value {
        self.culprit = format!("the result of `{}` at {}", function.name, call.position).into();
        let is_lent = |it: &Value| matches!(it, Value::Pointer(it) if !self.traits.get(&it.object).is_some_and(|it| it.is_constant));
        let is_new = function.body.is_none() && !self.in_fork() && !arguments.iter().any(is_lent);
        match call.ty {
            Type::Pointer(_) if is_new => {
                Value::address_of(self.allocate(address(call), &function.name, Origin::Given))
            }
            ty => self.unknown(ty),
        }
    }

    pub fn allocate(&mut self, maker: Address, how: &str, origin: Origin) -> ObjectId {
        let object = self.make(maker, &format!("the memory from {how}"), origin);
        self.traits(object).is_anonymous = true;
        object
    }

    /// Something that may touch all memory that it can reach, and may synchronize threads.
    pub fn unknown_effect(&mut self, what: &str, position: &Position) {
        if self.state.is_dead() {
            return;
        }
        self.culprit = format!("{what} at {position}").into();
        if self.in_fork() {
            let reason = format!("{} may touch any memory", self.culprit);
            let anywhere = Pointer::to(self.trace.add_object(what, Origin::Unknown(reason)));
            self.record(&anywhere, 1, true, false, &what.into(), position);
            self.stop(Stop::Wait(self.culprit.clone()));
        }
        self.clobber(Written::Escaped);
    }

    pub fn subcontext(&mut self, cause: Address) -> usize {
        let next = self.contexts.len() + 1;
        *self.contexts.entry((self.call.context, cause)).or_insert(next)
    }

    fn activate(
        &mut self,
        id: FunctionId,
        cause: Address,
        this: Option<Value>,
        pass: &mut dyn FnMut(&mut Self, usize, ObjectId),
    ) -> Value {
        let function = &self.program.functions[id];
        self.entered.insert(id);
        let (context, chain) = (self.subcontext(cause), [&self.call.chain[..], &[id]].concat());
        let (anchor, stops) = (self.state.path.clone(), self.stops.len());
        let caller = mem::replace(
            &mut self.call,
            Activation { context, chain, this, anchor, ..Activation::default() },
        );
        for (number, parameter) in function.parameters.iter().enumerate() {
            let object = self.declare(address(parameter), *parameter);
            pass(self, number, object);
        }
        function.body.iter().for_each(|body| self.execute(body));

        let callee = mem::replace(&mut self.call, caller);
        let mut result = Value::Other;
        for (state, value) in callee.returns.into_iter().rev() {
            let is_taken = self.join(state);
            result = self.choose(&is_taken, value, result);
        }
        if self.stops.len() == stops {
            self.state.path = callee.anchor;
        }
        self.state.memory.retain(|object, _| !callee.scope.values().any(|local| local == object));
        result
    }
}
