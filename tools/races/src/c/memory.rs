//! What memory holds. Only cells at constant offsets are followed.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use kiln_math::Expr;

use super::machine::{Identity, Machine};
use super::syntax::Type;
use super::values::{Pointer, Value};
use crate::terms::{Definition, Freedom};
use crate::{ObjectId, Origin, Time};

#[derive(Clone, Default, PartialEq)]
pub struct Contents {
    pub cells: BTreeMap<i64, (Type, Value)>,
    pub rest: Rest,
}

/// What the other bytes are, and since when.
#[derive(Clone, Copy, PartialEq)]
pub enum Rest {
    Zero,
    /// The user picks them.
    Input(Time),
    /// They are as a caller left them, who is not free to pick them.
    Inherited(Time),
    Unknown(Time),
}

impl Default for Rest {
    fn default() -> Rest {
        Rest::Unknown(0)
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Written {
    Cell(ObjectId, i64, Type),
    /// The pointer in this cell does not stay within one object.
    Redirected(ObjectId, i64),
    Object(ObjectId),
    /// Whatever an unknown pointer or function can reach.
    Escaped,
    All,
}

impl Contents {
    pub fn of(rest: Rest) -> Rc<Contents> {
        Rc::new(Contents { cells: BTreeMap::new(), rest })
    }

    fn overlapping(&self, offset: i64, ty: Type) -> impl Iterator<Item = i64> {
        self.cells
            .range(..offset + ty.bytes())
            .filter(move |(at, cell)| *at + cell.0.bytes() > offset)
            .map(|it| *it.0)
    }
}

impl Machine<'_> {
    pub fn contents(&mut self, object: ObjectId) -> Rc<Contents> {
        self.state.memory.get(&object).cloned().unwrap_or_else(|| self.traits(object).initial.clone())
    }

    /// `name` is what the source calls the cell.
    pub fn read(&mut self, at: &Pointer, ty: Type, name: &str) -> Value {
        let is_contested = self.contested.iter().any(|written| self.covers(written, at, ty));
        if is_contested {
            self.culprit = format!("{}, which other threads or lanes may write", self.culprit).into();
        }
        // Unknown memory may have changed under another name.
        if is_contested || self.is_unknown(at.object) || self.traits(at.object).is_per_thread {
            return self.unknown(ty);
        }
        let contents = self.contents(at.object);
        self.peek(&contents, at, ty, name)
    }

    pub fn peek(&mut self, contents: &Contents, at: &Pointer, ty: Type, name: &str) -> Value {
        match at.fixed() {
            _ if matches!(ty, Type::Other(_)) => Value::Other,
            Some(offset) => match contents.cells.get(&offset) {
                Some((held, value)) if *held == ty.unqualified() && *value != Value::Other => value.clone(),
                _ if contents.overlapping(offset, ty).next().is_some() => self.unknown(ty),
                _ => self.untouched(contents.rest, at, ty, name),
            },
            None if contents.cells.is_empty() => self.untouched(contents.rest, at, ty, name),
            None => self.look_up(contents, at, ty).unwrap_or_else(|| self.unknown(ty)),
        }
    }

    /// Reads a table of constants at any subscript.
    fn look_up(&mut self, contents: &Contents, at: &Pointer, ty: Type) -> Option<Value> {
        let entry = |(offset, (held, value)): (&i64, &(Type, Value))| match value {
            Value::Integer(value) if *held == ty && offset % ty.bytes() == 0 => {
                Some((offset / ty.bytes(), value.as_constant()?))
            }
            _ => None,
        };
        let is_aligned = at.offset.content() % ty.bytes() == 0 && at.offset.constant_term() % ty.bytes() == 0;
        let table = contents.cells.iter().map(entry).collect::<Option<_>>()?;
        let lookup = Definition::Lookup(table, at.offset.floor_div(ty.bytes()));
        (contents.rest == Rest::Zero && is_aligned).then(|| Value::Integer(self.trace.terms.define(lookup)))
    }

    fn untouched(&mut self, rest: Rest, at: &Pointer, ty: Type, name: &str) -> Value {
        let (Rest::Input(born) | Rest::Inherited(born) | Rest::Unknown(born)) = rest else {
            return Value::constant(0);
        };
        let place = [&at.rows[..], &[at.offset.clone(), Expr::constant(at.object.0 as i64)]].concat();
        let key = (at.object, born, place.clone(), ty.unqualified());
        if let Some(value) = self.readings.get(&key) {
            return value.clone();
        }
        let value = match (ty, rest) {
            (Type::Pointer(_), Rest::Unknown(_)) => {
                let pointer = self.pointer(Value::Other);
                if at.fixed().is_some() {
                    self.trace.object_mut(pointer.object).born = born;
                }
                Value::Pointer(pointer)
            }
            (Type::Pointer(is_restrict), _) => self.pointee(rest, born, at, is_restrict, name),
            (_, Rest::Input(_)) if at.fixed().is_some() => {
                Value::Integer(self.free(Freedom::Input(name.into()), born, place, ty))
            }
            _ => Value::Integer(self.free(Freedom::Opaque(self.culprit.clone()), born, place, ty)),
        };
        // An unknown pointer from a varying address is as old as its reading.
        if at.fixed().is_some() || !matches!(ty, Type::Pointer(_)) {
            self.readings.insert(key, value.clone());
        }
        value
    }

    /// Where a pointer leads that came from outside.
    fn pointee(&mut self, rest: Rest, born: Time, at: &Pointer, is_restrict: bool, name: &str) -> Value {
        let holder = self.trace.object(at.object).clone();
        let is_table = holder.has_assumed_rows || holder.pitches.last() == Some(&Expr::constant(8));
        let pointer = if *self.traits(at.object).holds_rows.get_or_insert(is_table) {
            let object = self.lasting(Identity::Rows(at.object), &holder.name, Origin::Given);
            self.trace.object_mut(object).has_assumed_rows = true;
            Pointer { rows: [&at.rows[..], &[at.offset.floor_div(8)]].concat(), ..Pointer::to(object) }
        } else if at.fixed().is_some() {
            let object =
                self.trace.add_object(name, if is_restrict { Origin::Distinct } else { Origin::Given });
            self.trace.object_mut(object).pitches = self.traits(at.object).pointee_pitches.clone();
            Pointer::to(object)
        } else {
            return self.unknown(Type::Pointer(false));
        };
        let object = self.trace.object_mut(pointer.object);
        (object.born, object.escapes) = (born, true);
        self.traits(pointer.object).initial = Contents::of(rest);
        Value::Pointer(pointer)
    }

    pub fn write(&mut self, at: &Pointer, ty: Type, value: Value) {
        self.escape(&value);
        if let Value::Pointer(target) = &value
            && std::mem::take(&mut self.traits(target.object).is_anonymous)
        {
            let (name, pitches) =
                (self.trace.object(at.object).name.clone(), self.traits(at.object).pointee_pitches.clone());
            if !pitches.is_empty() {
                let target = self.trace.object_mut(target.object);
                (target.name, target.pitches) = (name, pitches);
            }
        }
        match at.fixed() {
            _ if self.traits(at.object).is_per_thread => {}
            Some(offset) if !self.is_unknown(at.object) => {
                self.written.insert(Written::Cell(at.object, offset, ty.unqualified()));
                self.set(at.object, offset, ty, value);
            }
            _ => self.overwrite(at.object),
        }
    }

    /// Like [`Machine::write`], but the program has not done it.
    pub fn set(&mut self, object: ObjectId, offset: i64, ty: Type, value: Value) {
        let initial = self.traits(object).initial.clone();
        let contents = Rc::make_mut(self.state.memory.entry(object).or_insert(initial));
        for at in contents.overlapping(offset, ty).collect::<Vec<_>>() {
            // What is left of the old cell must not read as if it had never been written.
            contents.cells.entry(at).and_modify(|cell| cell.1 = Value::Other);
        }
        if contents.cells.get(&offset).is_none_or(|old| old.0.bytes() <= ty.bytes()) {
            contents.cells.insert(offset, (ty.unqualified(), value));
        }
    }

    pub fn is_unknown(&self, object: ObjectId) -> bool {
        matches!(self.trace.object(object).origin, Origin::Unknown(_))
    }

    pub fn overwrite(&mut self, object: ObjectId) {
        self.clobber(if self.is_unknown(object) { Written::Escaped } else { Written::Object(object) });
    }

    pub fn clobber(&mut self, what: Written) {
        self.written.insert(what);
        self.forget(&[what].into());
    }

    pub fn forget(&mut self, written: &BTreeSet<Written>) {
        let blank = Contents::of(Rest::Unknown(self.trace.terms.tick()));
        for &what in written {
            match what {
                Written::Cell(object, offset, ty) => {
                    self.culprit =
                        format!("the changing value of `{}`", self.trace.object(object).name).into();
                    let value = self.unknown(ty);
                    self.set(object, offset, ty, value);
                }
                Written::Redirected(..) => {}
                Written::Object(object) => drop(self.state.memory.insert(object, blank.clone())),
                Written::Escaped | Written::All => {
                    let objects: Vec<_> = self.trace.ids().filter(|&it| self.is_hit(what, it)).collect();
                    self.state.memory.extend(objects.into_iter().map(|it| (it, blank.clone())));
                }
            }
        }
    }

    fn is_hit(&self, what: Written, id: ObjectId) -> bool {
        let object = self.trace.object(id);
        let is_reached = what == Written::All || object.escapes || object.origin == Origin::Global;
        is_reached && !self.traits.get(&id).is_some_and(|traits| traits.is_constant)
    }

    /// Whether more than a followed cell of this object is among what is written.
    pub fn is_lost(&self, written: &BTreeSet<Written>, object: ObjectId) -> bool {
        written.contains(&Written::Object(object))
            || [Written::Escaped, Written::All]
                .iter()
                .any(|it| written.contains(it) && self.is_hit(*it, object))
    }

    fn covers(&self, written: &BTreeSet<Written>, at: &Pointer, ty: Type) -> bool {
        let first = Written::Cell(at.object, i64::MIN, Type::LONG);
        let mut cells = written.range(first..Written::Cell(at.object, i64::MAX, Type::LONG));
        let overlaps = |cell: &Written| match (cell, at.fixed()) {
            (Written::Cell(_, start, held), Some(offset)) => {
                *start < offset + ty.bytes() && offset < start + held.bytes()
            }
            _ => true,
        };

        self.is_lost(written, at.object) || cells.any(overlaps)
    }
}
