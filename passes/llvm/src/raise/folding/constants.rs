//! Guesses which values LLVM may come to know, by unrolling, inlining and forwarding stores. In doubt it says yes.

use std::collections::HashSet;

use itertools::Itertools;

use super::inlining;
use crate::ir::*;
use crate::raise::names::root;

/// A loop with others inside it is unrolled whole only up to about so many iterations.
const MOST_UNROLLED_TRIPS: i64 = 64;
/// A value that depends on more is taken to be data.
const MOST_VALUES: usize = 1024;

/// Follows values back to constants. What is under way counts as one, as a counter depends on itself.
pub struct Predictor {
    analyses: Analyses,
    function: Function,
    copy: Function,
    seen: HashSet<Value>,
    /// The greatest magnitude of the integers on the way.
    largest: i64,
    /// Whether a small constant maximum will do, as it does for the end of a loop.
    takes_limits: bool,
    /// Whether some constant comes from a caller.
    pub uses_callers: bool,
    /// See [`inlining::is_bulky`], of the block that uses the values.
    pub is_bulky: bool,
    room: usize,
}

impl Predictor {
    /// `copy` stands for `function`, whose callers it has.
    pub fn new(analyses: Analyses, function: Function, copy: Function) -> Predictor {
        let (seen, largest, takes_limits, uses_callers, is_bulky) = Default::default();
        Predictor {
            analyses,
            function,
            copy,
            seen,
            largest,
            takes_limits,
            uses_callers,
            is_bulky,
            room: MOST_VALUES,
        }
    }

    pub fn is_constant(&mut self, value: Value) -> bool {
        if let Some(integer) = value.as_integer() {
            self.largest = self.largest.max(integer.saturating_abs());
            return true;
        }
        value.as_float().is_some()
            || value.is_undefined()
            || self.visit(value, |predictor| predictor.look_into(value))
    }

    /// Whether a float may turn out to be a constant that passes the test.
    pub fn may_be(&mut self, value: Value, test: fn(f64) -> bool) -> bool {
        match value.as_float() {
            Some(number) => test(number),
            None if value.as_parameter().is_some() => {
                let found = self.visit(value, |own| own.is_passed(value, |own, it| own.may_be(it, test)));
                self.seen.remove(&value);
                found
            }
            None => self.is_constant(value),
        }
    }

    fn visit(&mut self, value: Value, look: impl FnOnce(&mut Predictor) -> bool) -> bool {
        if !self.seen.insert(value) {
            return true;
        }
        self.room = self.room.saturating_sub(1);
        let found = self.room > 0 && look(self);
        if !found || value.ty().is_pointer() {
            self.seen.remove(&value);
        }
        found
    }

    fn look_into(&mut self, value: Value) -> bool {
        if value.as_parameter().is_some() {
            return self.is_passed(value, Predictor::is_constant);
        }
        let mut operands = value.operands();
        if self.takes_limits && is_limited(value) {
            return true;
        }
        match (value.opcode(), value.callee()) {
            // The ends of an array, between which a loop runs.
            (None | Some(Opcode::Alloca), _) => value.ty().is_pointer(),
            (Some(Opcode::Load), _) => {
                !value.ty().is_pointer() && (self.holds_constant(operands[0], true) || is_forwarded(value))
            }
            (Some(Opcode::Phi), _) => {
                self.is_unrolled(value) && operands.into_iter().all(|it| self.is_constant(it))
            }
            (Some(Opcode::Call | Opcode::Invoke), Some(callee)) if !callee.is_defined_elsewhere() => {
                let returns = callee.instructions().filter(|it| it.opcode() == Some(Opcode::Return));
                !callee.has("noinline") && returns.flat_map(Value::operands).all(|it| self.is_constant(it))
            }
            (Some(Opcode::Call), Some(callee)) => {
                operands.pop();
                (callee.name().starts_with("llvm.") || self.analyses.calls_library(value))
                    && !value.ty().is_pointer()
                    && !operands.is_empty()
                    && operands.into_iter().all(|it| self.is_constant(it))
            }
            (Some(Opcode::Call | Opcode::Invoke), None) | (Some(Opcode::Invoke), _) => false,
            (Some(_), _) => operands.into_iter().all(|it| self.is_constant(it)),
        }
    }

    /// Whether some caller that LLVM can look through has such an argument.
    fn is_passed(&mut self, parameter: Value, mut test: impl FnMut(&mut Predictor, Value) -> bool) -> bool {
        let Some((owner, number)) = parameter.as_parameter() else { return false };
        let owner = if owner == self.copy { self.function } else { owner };
        let is_open = owner.value().is_internal() || !owner.has("noinline");
        let found = is_open && owner.call_sites().any(|call| test(self, call.operand(number)));
        self.uses_callers |= found && owner == self.function;
        found
    }

    /// An element must be one of a table. A field, which is at a fixed place, may have been assigned too.
    fn holds_constant(&mut self, pointer: Value, is_field: bool) -> bool {
        self.visit(pointer, |predictor| match (pointer.opcode(), &pointer.operands()[..]) {
            _ if pointer.as_parameter().is_some() => {
                predictor.is_passed(pointer, |predictor, it| predictor.holds_constant(it, is_field))
            }
            (Some(Opcode::GetElementPtr), [base, indices @ ..]) => {
                predictor
                    .holds_constant(*base, is_field && indices.iter().all(|it| it.as_integer().is_some()))
                    && indices.iter().all(|&it| predictor.is_constant(it))
            }
            (Some(Opcode::Phi), sides) => {
                sides.iter().all(|&it| predictor.holds_constant(it, false)) && predictor.is_unrolled(pointer)
            }
            _ => {
                pointer.has_known_contents() && !is_assigned(pointer)
                    || predictor.is_filled(pointer, is_field)
            }
        })
    }

    /// Whether an object gets constants, near enough to the function that LLVM may forward them.
    fn is_filled(&mut self, object: Value, is_field: bool) -> bool {
        let users = |value: Value| value.users().into_iter().take(MOST_VALUES);
        let is_part = |it: &Value| it.opcode() == Some(Opcode::GetElementPtr) && it.operand(0) == object;
        let parts = users(object)
            .filter(is_part)
            .filter(|it| it.operands()[1..].iter().all(|it| it.as_integer().is_some()));
        let is_inlined = self.function.call_sites().any(|call| self.analyses.may_inline(call));
        let may_meet = |own: &Predictor, writer: Function| {
            !own.is_bulky || !inlining::hosts(own.function, true).is_disjoint(&inlining::hosts(writer, false))
        };
        for (place, user) in
            [object].into_iter().chain(parts).flat_map(|it| users(it).map(move |user| (it, user)))
        {
            let Some(writer) = user.block().map(|it| it.function()) else { continue };
            let is_own = writer == self.copy;
            let fills = match user.callee() {
                Some(callee) if callee.name().starts_with("llvm.memcpy.") => {
                    user.operand(0) == place && user.operand(1).has_known_contents()
                }
                // A constructor.
                Some(callee) => {
                    is_field
                        && callee != self.function
                        && !callee.is_defined_elsewhere()
                        && user.operands().iter().any(|it| it.as_float().is_some())
                }
                None => {
                    is_field
                        && user.opcode() == Some(Opcode::Store)
                        && user.operand(1) == place
                        && self.is_constant(user.operand(0))
                }
            };
            if fills && (is_own || is_inlined && may_meet(self, writer)) {
                self.uses_callers |= !is_own;
                return true;
            }
        }
        false
    }

    /// Whether a phi joins two ways, or is of a loop that may be unrolled. A long loop counts too if it is, or may become,
    /// innermost: its vectors are unrolled, and so is what they leave over.
    fn is_unrolled(&mut self, phi: Value) -> bool {
        let Some(loop_) = phi.block().and_then(|block| self.analyses.loop_headed_by(block)) else {
            return true;
        };
        let Some(trips) = self.trips(loop_) else { return false };
        let loops = loop_
            .header()
            .function()
            .get_basic_block_iter()
            .filter_map(|it| self.analyses.loop_headed_by(it));
        let inner = loops.filter(|it| it.parent() == Some(loop_)).collect_vec();
        trips <= MOST_UNROLLED_TRIPS
            || inner.into_iter().all(|it| self.trips(it).is_some_and(|trips| trips <= MOST_UNROLLED_TRIPS))
    }

    /// About how many iterations the loop has, if its test is made of constants.
    fn trips(&mut self, loop_: Loop) -> Option<i64> {
        let test = loop_.way_out()?.0.terminator().condition()?;
        let mut own = Predictor {
            room: self.room,
            takes_limits: true,
            ..Predictor::new(self.analyses, self.function, self.copy)
        };
        own.seen = self.seen.iter().copied().filter(|it| it.opcode() == Some(Opcode::Phi)).collect();
        own.seen.extend(loop_.header().phis());
        let starts = loop_.header().phis().filter(|it| it.ty().integer_bits().is_some());
        let starts = starts.filter_map(|it| it.incoming(loop_.preheader()?)?.as_integer());
        own.largest = starts.map(i64::saturating_abs).max().unwrap_or(0);
        let is_constant = own.is_constant(test);
        self.room = own.room;
        self.uses_callers |= is_constant && own.uses_callers;
        is_constant.then_some(own.largest)
    }
}

/// Whether it is the lesser of something and a small constant, a remainder by one, or a test that includes one.
fn is_limited(value: Value) -> bool {
    use Opcode::*;
    let has_limit = |it: Value| {
        it.operands()
            .iter()
            .any(|it| it.as_integer().is_some_and(|it| (2..=MOST_UNROLLED_TRIPS).contains(&it)))
    };
    match value.opcode() {
        Some(Select | And | Phi) if value.ty().integer_bits() == Some(1) => {
            value.operands().into_iter().any(|it| it.predicate().is_some() && has_limit(it))
        }
        Some(Select | And | Phi | SRem | URem) => has_limit(value),
        _ => value.callee().is_some_and(|it| it.name().contains("min")) && has_limit(value),
    }
}

/// Whether the block of `load` stores a constant in the same array, which may get to it in the next iteration.
fn is_forwarded(load: Value) -> bool {
    let is_number = |it: Value| it.as_integer().is_some() || it.as_float().is_some();
    load.block().into_iter().flat_map(|it| it.instructions()).any(|it| {
        it.opcode() == Some(Opcode::Store)
            && is_number(it.operand(0))
            && root(it.operand(1)) == root(load.operand(0))
    })
}

fn is_assigned(global: Value) -> bool {
    global.users().into_iter().any(|it| it.opcode() == Some(Opcode::Store) && it.operand(1) == global)
}
