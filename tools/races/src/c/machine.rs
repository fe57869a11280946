//! The state of a symbolic run, and its objects.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::rc::Rc;

use kiln_math::Expr;

use super::calls::Activation;
use super::flow::{State, Stop, Target};
use super::memory::{Contents, Rest, Written};
use super::openmp::Crew;
use super::strays::Setting;
use super::syntax::{FunctionId, Program, Storage, Type, VariableId};
use super::values::{Pointer, Value};
use crate::report::{Position, Verdict};
use crate::{Access, Frame, ObjectId, Origin, Time, Trace};

/// Who calls the function at which a run starts.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Callers {
    /// It is `main`, so global variables have their first values.
    None,
    /// Anybody may, with any arguments.
    Any,
    /// This program does, with arguments that are not known.
    Unseen,
}

/// Tells a piece of syntax from all others.
pub type Address = usize;

pub fn address<T>(syntax: &T) -> Address {
    std::ptr::from_ref(syntax).addr()
}

/// What makes an object the same one when a loop is run again.
#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Identity {
    Global(VariableId),
    /// A chain of calls, and what makes the object.
    Made(usize, Address),
    Rows(ObjectId),
    Named(String),
}

/// What the machine knows of an object beyond the trace's description.
#[derive(Clone, Default)]
pub struct Traits {
    pub initial: Rc<Contents>,
    pub is_constant: bool,
    pub is_per_thread: bool,
    pub is_integer: bool,
    /// It takes the name of the first variable that points to it.
    pub is_anonymous: bool,
    /// Whether the pointers that it came with are the rows of one array.
    pub holds_rows: Option<bool>,
    pub pointee_pitches: Vec<Expr>,
}

pub struct Machine<'a> {
    pub program: &'a Program,
    pub callers: Callers,
    /// The functions that lead to a parallel construct.
    pub relevant: &'a BTreeSet<FunctionId>,
    pub trace: Trace,
    pub notes: Vec<(usize, Verdict)>,
    /// The strays that have run, and where.
    pub strays: BTreeSet<(usize, Setting)>,
    pub entered: BTreeSet<FunctionId>,
    /// Functions with a call that was not followed.
    pub skipped: BTreeSet<FunctionId>,
    /// Whether work is shared out where there is no team.
    pub needs_team: bool,

    pub state: State,
    pub call: Activation,
    pub frames: Vec<Frame>,
    pub crews: Vec<Crew>,
    /// For the frames that start at these times, the cell that says whether their ordered block has been passed.
    pub stages: Vec<(Time, ObjectId)>,
    pub targets: Vec<Target>,
    pub stops: Vec<Stop>,
    /// What the assignments under way have read.
    pub olds: Vec<Value>,
    /// What the innermost loop or construct has written so far.
    pub written: BTreeSet<Written>,
    /// What each loop or construct is known to write.
    pub known: HashMap<(usize, Address, &'static str), BTreeSet<Written>>,
    /// For each fork around, what its other threads or lanes write.
    pub contested: Vec<BTreeSet<Written>>,

    pub traits: BTreeMap<ObjectId, Traits>,
    pub identities: HashMap<Identity, ObjectId>,
    /// Numbers the chains of calls.
    pub contexts: HashMap<(usize, Address), usize>,
    /// What has been read from memory that the run has not written.
    pub readings: HashMap<(ObjectId, Time, Vec<Expr>, Type), Value>,
    /// The latest source of a value that is not followed, in words.
    pub culprit: Rc<str>,
    pub escapes: usize,
    pub steps: usize,
}

impl<'a> Machine<'a> {
    pub fn new(program: &'a Program, callers: Callers, relevant: &'a BTreeSet<FunctionId>) -> Machine<'a> {
        Machine {
            program,
            callers,
            relevant,
            trace: Trace::default(),
            notes: Vec::new(),
            strays: BTreeSet::new(),
            entered: BTreeSet::new(),
            skipped: BTreeSet::new(),
            needs_team: false,
            state: State::default(),
            call: Activation::default(),
            frames: Vec::new(),
            crews: Vec::new(),
            stages: Vec::new(),
            targets: Vec::new(),
            stops: Vec::new(),
            olds: Vec::new(),
            written: BTreeSet::new(),
            known: HashMap::new(),
            contested: Vec::new(),
            traits: BTreeMap::new(),
            identities: HashMap::new(),
            contexts: HashMap::new(),
            readings: HashMap::new(),
            culprit: "a value that is not followed".into(),
            escapes: 0,
            steps: 0,
        }
    }

    pub fn traits(&mut self, object: ObjectId) -> &mut Traits {
        self.traits.entry(object).or_default()
    }

    /// An object that has always been there.
    pub fn lasting(&mut self, identity: Identity, name: &str, origin: Origin) -> ObjectId {
        let object = *self.identities.entry(identity).or_insert_with(|| self.trace.add_object(name, origin));
        self.trace.object_mut(object).born = 0;
        object
    }

    /// An object that starts its life here, with unknown contents.
    pub fn make(&mut self, maker: Address, name: &str, origin: Origin) -> ObjectId {
        let object = self.lasting(Identity::Made(self.call.context, maker), name, origin);
        let born = self.trace.terms.tick();
        self.trace.object_mut(object).born = born;
        self.state.memory.insert(object, Contents::of(Rest::Unknown(born)));
        object
    }

    pub fn declare(&mut self, maker: Address, id: VariableId) -> ObjectId {
        let object = self.make(maker, &self.program.variables[id].name, Origin::Distinct);
        self.measure(object, id);
        self.call.scope.insert(id, object);
        object
    }

    pub fn measure(&mut self, object: ObjectId, id: VariableId) {
        let variable = &self.program.variables[id];
        self.evaluate(&variable.size);
        let pitches = variable.pitches.iter().map(|pitch| self.integer_of(pitch)).collect();
        match variable.ty {
            Type::Pointer(_) => self.traits(object).pointee_pitches = pitches,
            Type::Integer(..) => self.traits(object).is_integer = true,
            Type::Other(_) => self.trace.object_mut(object).pitches = pitches,
        }
    }

    /// `None` for a variable of another function, as a lambda may name.
    pub fn variable(&mut self, id: VariableId) -> Option<ObjectId> {
        let variable = &self.program.variables[id];
        let declared = self.call.scope.get(&id).copied();
        if declared.is_some() || variable.storage == Storage::Local {
            return declared;
        }
        let (Storage::Thread, Some(crew)) = (variable.storage, self.crews.last_mut()) else {
            return self.identities.get(&Identity::Global(id)).copied();
        };
        let copy =
            *crew.copies.entry(id).or_insert_with(|| self.trace.add_object(&variable.name, Origin::Distinct));
        self.trace.object_mut(copy).born = crew.start;
        self.traits(copy).is_per_thread = true;
        Some(copy)
    }

    pub fn escape(&mut self, value: &Value) {
        if let Value::Pointer(pointer) = value {
            let escapes = &mut self.trace.object_mut(pointer.object).escapes;
            self.escapes += usize::from(!std::mem::replace(escapes, true));
        }
    }

    pub fn in_fork(&self) -> bool {
        !self.contested.is_empty()
    }

    pub fn record(
        &mut self,
        at: &Pointer,
        size: i64,
        writes: bool,
        is_atomic: bool,
        text: &Rc<str>,
        position: &Position,
    ) {
        if !self.in_fork() || self.state.is_dead() {
            return;
        }
        if self.traits(at.object).is_per_thread
            && !self.crews.is_empty()
            && self.trace.object(at.object).born == 0
        {
            self.doubt(format!("`{text}` at {position} reaches a thread-private variable through a pointer"));
        }
        self.trace.accesses.push(Access {
            object: at.object,
            rows: at.rows.clone(),
            offset: at.offset.clone(),
            size,
            writes,
            is_atomic,
            locks: self.state.locks.clone(),
            path: self.state.path.clone(),
            frames: self.frames.clone(),
            text: text.clone(),
            position: position.clone(),
        });
        self.stamp_latest_access();
    }

    /// Leaves every construct around here unknown, unless it has a race.
    pub fn doubt(&mut self, reason: String) {
        let unknown = |site| (site, Verdict::Unknown { reason: reason.clone() });
        self.notes.extend(self.frames.iter().filter_map(Frame::site).map(unknown));
    }
}
