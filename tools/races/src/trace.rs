//! What a front end has seen a program do.

use std::rc::Rc;

use kiln_math::Expr;

use crate::report::Position;
use crate::{Formula, Terms, Time};

#[derive(Default)]
pub struct Trace {
    pub terms: Terms,
    pub objects: Vec<Object>,
    pub accesses: Vec<Access>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ObjectId(pub(crate) usize);

/// A variable, or another block of memory.
#[derive(Clone)]
pub struct Object {
    pub name: String,
    pub origin: Origin,
    /// Each thread of a construct has its own copy of what is born inside.
    pub born: Time,
    /// Whether its address may have become that of an [`Origin::Unknown`].
    pub escapes: bool,
    /// Whether its rows lie behind pointers, which are assumed to lead to separate memory.
    pub has_assumed_rows: bool,
    /// The bytes that a step of each subscript covers, to name a cell as the source would.
    pub pitches: Vec<Expr>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Origin {
    /// It overlaps nothing.
    Distinct,
    /// It overlaps nothing, but callers know its address.
    Global,
    /// It comes from outside, and is assumed to overlap nothing.
    Given,
    /// It lies somewhere in another object.
    Within(ObjectId),
    /// It may be any object that escapes, for this reason.
    Unknown(String),
}

#[derive(Clone)]
pub struct Access {
    pub object: ObjectId,
    /// Subscripts that select separate parts of the object.
    pub rows: Vec<Expr>,
    pub offset: Expr,
    /// In the units of `offset`.
    pub size: i64,
    pub writes: bool,
    pub is_atomic: bool,
    pub locks: Vec<Lock>,
    /// Holds wherever it happens.
    pub path: Vec<Formula>,
    /// Outermost first.
    pub frames: Vec<Frame>,
    pub text: Rc<str>,
    pub position: Position,
}

/// A lock that is held, or a critical section.
#[derive(Clone, PartialEq)]
pub struct Lock {
    pub object: ObjectId,
    pub offset: Expr,
    pub since: Time,
}

#[derive(Clone)]
pub enum Frame {
    /// The parallel loop of this number, which is to blame for races of the accesses in it.
    Site(usize),
    /// A sequential loop. The counter runs from zero.
    Loop {
        start: Time,
        counter: Expr,
    },
    /// A value that tells the user which instance is meant.
    Named(String, Expr),
    Team(Team),
    Share(Share),
    Lanes(Lanes),
}

/// Threads that all run the code inside.
#[derive(Clone)]
pub struct Team {
    /// `None` for the team of a caller.
    pub site: Option<usize>,
    pub start: Time,
    pub thread: Expr,
    /// How many barriers the thread has passed.
    pub phase: Expr,
    /// Locks have no hold between the teams of a league.
    pub is_league: bool,
}

/// Work that is dealt out to the nearest team.
#[derive(Clone)]
pub struct Share {
    pub start: Time,
    /// Instances with equal values run on the same thread.
    pub portion: Vec<Expr>,
    /// For a static schedule: the trip count, the chunk size and the iteration. Where these are the same in two
    /// loops, so is the thread.
    pub placement: Option<[Expr; 3]>,
    /// In an ordered loop: the iteration, and whether this is before (0), in (1) or after (2) its ordered block.
    pub turn: Option<(Vec<Expr>, Expr)>,
}

/// Iterations that run in lockstep on one thread.
#[derive(Clone)]
pub struct Lanes {
    pub site: Option<usize>,
    pub start: Time,
    pub iteration: Vec<Expr>,
    /// The iteration's number, and the distance from which on iterations do not run together.
    pub limit: Option<(Expr, Expr)>,
    pub is_enabled: Formula,
    /// Whether a dependence that runs forward in the text is kept.
    pub keeps_order: bool,
    /// As in [`Share::turn`].
    pub stage: Expr,
}

impl Trace {
    pub fn ids(&self) -> impl Iterator<Item = ObjectId> + use<> {
        (0..self.objects.len()).map(ObjectId)
    }

    pub fn object(&self, id: ObjectId) -> &Object {
        &self.objects[id.0]
    }

    pub fn object_mut(&mut self, id: ObjectId) -> &mut Object {
        &mut self.objects[id.0]
    }

    pub fn add_object(&mut self, name: &str, origin: Origin) -> ObjectId {
        let (born, escapes) = (self.terms.tick(), origin != Origin::Distinct);
        let name = name.to_owned();
        self.objects.push(Object {
            name,
            origin,
            born,
            escapes,
            has_assumed_rows: false,
            pitches: Vec::new(),
        });
        ObjectId(self.objects.len() - 1)
    }
}

impl Frame {
    /// The site and the start of a frame that makes things happen at once.
    pub(crate) fn fork(&self) -> Option<(Option<usize>, Time)> {
        match self {
            Frame::Team(team) => Some((team.site, team.start)),
            Frame::Lanes(lanes) => Some((lanes.site, lanes.start)),
            _ => None,
        }
    }

    pub(crate) fn site(&self) -> Option<usize> {
        if let Frame::Site(site) = self { Some(*site) } else { self.fork()?.0 }
    }
}
