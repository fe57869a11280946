//! Paths that part and join, and code that is run again until all that it writes is known.

use std::collections::{BTreeMap, BTreeSet};
use std::mem;
use std::rc::Rc;

use kiln_math::Expr;

use super::machine::{Address, Machine};
use super::memory::{Contents, Rest, Written};
use super::syntax::Type;
use super::values::Pointer;
use crate::{Formula, Lock, ObjectId, Time};

#[derive(Clone, Default)]
pub struct State {
    /// An object that is missing has its initial contents.
    pub memory: BTreeMap<ObjectId, Rc<Contents>>,
    pub path: Vec<Formula>,
    pub locks: Vec<Lock>,
}

/// Why what follows may not be reached, or only after another thread has done something.
#[derive(Clone, PartialEq)]
pub enum Stop {
    Exit(Rc<str>),
    Wait(Rc<str>),
}

/// A loop or a switch, with the paths that have jumped to its end.
#[derive(Default)]
pub struct Target {
    pub breaks: Vec<State>,
    pub continues: Vec<State>,
    pub switch: Option<Switch>,
}

pub struct Switch {
    pub value: Expr,
    pub entry: State,
    /// Where no case applies, until a `default` takes it.
    pub otherwise: Option<Formula>,
}

impl State {
    pub fn is_dead(&self) -> bool {
        self.path.last().is_some_and(|last| last.is(false))
    }

    pub fn assume(&mut self, condition: Formula) {
        if !self.is_dead() && !condition.is(true) {
            self.path.push(condition);
        }
    }

    /// Takes this path away, to be joined with another later.
    pub fn leave(&mut self) -> State {
        let left = self.clone();
        self.assume(Formula::constant(false));
        left
    }
}

impl Machine<'_> {
    pub fn branch<T>(&mut self, condition: &Formula, arm: &mut dyn FnMut(&mut Self, bool) -> T) -> (T, T) {
        let mut other = self.state.clone();
        self.state.assume(condition.clone());
        let then = arm(self, true);
        mem::swap(&mut self.state, &mut other);
        self.state.assume(!condition.clone());
        let otherwise = arm(self, false);
        self.join(other);
        (then, otherwise)
    }

    /// Returns the condition under which it is `other` that has come here.
    pub fn join(&mut self, other: State) -> Formula {
        if other.is_dead() {
            return Formula::constant(false);
        } else if self.state.is_dead() {
            self.state = other;
            return Formula::constant(true);
        }
        let common = self.state.path.iter().zip(&other.path).take_while(|(own, other)| own == other).count();
        let (own, theirs) =
            (Formula::all(self.state.path.split_off(common)), Formula::all(other.path[common..].to_vec()));
        if !theirs.clone() != own {
            self.state.assume(Formula::any([theirs.clone(), own]));
        }
        let objects: BTreeSet<_> = self.state.memory.keys().chain(other.memory.keys()).copied().collect();
        for object in objects {
            let own = self.contents(object);
            let others =
                other.memory.get(&object).cloned().unwrap_or_else(|| self.traits(object).initial.clone());
            if !Rc::ptr_eq(&own, &others) {
                let joined = self.join_contents(object, &theirs, &others, &own);
                self.state.memory.insert(object, Rc::new(joined));
            }
        }
        if self.state.locks != other.locks {
            self.state.locks.retain(|lock| other.locks.contains(lock));
            self.stop(Stop::Wait("a lock that is held on some paths only".into()));
        }
        theirs
    }

    fn join_contents(
        &mut self,
        object: ObjectId,
        condition: &Formula,
        then: &Contents,
        otherwise: &Contents,
    ) -> Contents {
        let name = self.trace.object(object).name.clone();
        let mut cells = BTreeMap::new();
        for (&offset, &(ty, _)) in then.cells.iter().chain(&otherwise.cells) {
            if cells.get(&offset).is_none_or(|old: &(Type, _)| old.0.bytes() < ty.bytes()) {
                self.culprit = format!("the value of `{name}`").into();
                let at = Pointer::to(object).plus(Expr::constant(offset));
                let [then, otherwise] = [then, otherwise].map(|it| self.peek(it, &at, ty, &name));
                let value = self.choose(condition, then, otherwise);
                cells.insert(offset, (ty, self.pin(value, ty)));
            }
        }
        let rest =
            if then.rest == otherwise.rest { then.rest } else { Rest::Unknown(self.trace.terms.tick()) };
        Contents { cells, rest }
    }

    /// No witness can lie beyond this point.
    pub fn stop(&mut self, stop: Stop) {
        let (Stop::Exit(what) | Stop::Wait(what)) = &stop;
        let perhaps = self.trace.terms.perhaps(what);
        self.state.assume(perhaps);
        self.stops.push(stop);
    }

    /// Goes on from a path as it was when there were so many stops.
    pub fn resume(&mut self, path: Vec<Formula>, stops: usize) {
        self.state.path = path;
        if let Some(stop) = self.stops.get(stops).cloned() {
            self.stop(stop);
        }
    }

    /// Runs code that may run many times. It is given the time of its start, and what it may write among the objects
    /// from before. Returns that too.
    pub fn until_stable<T>(
        &mut self,
        (code, part): (Address, &'static str),
        run: &mut dyn FnMut(&mut Self, Time, &BTreeSet<Written>) -> T,
    ) -> (T, BTreeSet<Written>) {
        let key = (self.call.context, code, part);
        let (state, extents) = (self.state.clone(), self.call.extents.clone());
        let (accesses, stops, returns) =
            (self.trace.accesses.len(), self.stops.len(), self.call.returns.len());
        loop {
            let known = self.known.get(&key).cloned().unwrap_or_default();
            let (outer, escapes, start) =
                (mem::take(&mut self.written), self.escapes, self.trace.terms.tick());
            let result = run(self, start, &known);
            let mut written = mem::replace(&mut self.written, outer);
            written.retain(|what| match *what {
                Written::Cell(object, ..) | Written::Redirected(object, _) | Written::Object(object) => {
                    self.trace.object(object).born < start
                }
                Written::Escaped | Written::All => true,
            });
            self.call.extents.clone_from(&extents);
            if written.is_subset(&known) && (escapes == self.escapes || !known.contains(&Written::Escaped)) {
                self.written.extend(&known);
                return (result, known);
            }
            self.known.entry(key).or_default().extend(written);
            self.state = state.clone();
            self.trace.accesses.truncate(accesses);
            self.stops.truncate(stops);
            self.call.returns.truncate(returns);
        }
    }
}
