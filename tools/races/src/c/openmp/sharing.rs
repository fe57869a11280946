//! Data-sharing clauses: private copies, and the reads and writes of their originals.

use std::rc::Rc;

use kiln_math::Expr;

use super::Construct;
use crate::c::machine::{Address, Machine, address};
use crate::c::memory::{Contents, Rest};
use crate::c::syntax::{Type, VariableId};
use crate::c::values::{Pointer, Value};
use crate::{Formula, Origin};

/// A variable of which each thread or lane has its own.
pub struct Copy {
    pub variable: VariableId,
    maker: Address,
    /// The clause that asks for it.
    pub clause: String,
    /// Only the device has its own, which its threads share.
    pub is_for_target: bool,
    /// It is not the variable that is copied, but what it points or refers to.
    is_indirect: bool,
    is_section: bool,
    original: Option<Pointer>,
    first: Option<Rc<Contents>>,
    /// For `linear`: the first value and the step.
    pub progression: Option<(Value, Expr)>,
}

impl Machine<'_> {
    /// Lists the copies, and reads the originals that give them their first values.
    pub(super) fn copy_in(&mut self, construct: &mut Construct, leaves: &[&str]) {
        let directive = construct.directive;
        let clauses = directive.clauses.iter().zip(&construct.values);
        let listed =
            clauses.flat_map(|(clause, value)| clause.items.iter().map(move |item| (clause, value, item)));
        for (clause, step, item) in listed {
            let mut copy = self.copy(item.variable, address(item), &clause.name, item.is_section);
            copy.is_for_target = leaves[0] == "target" && clause.modifier == "implicit";
            let variable = &self.program.variables[item.variable];
            if let (Some(original), "firstprivate" | "linear") = (copy.original.clone(), &*clause.name) {
                self.culprit = format!("the value of `{}` at {}", variable.name, directive.position).into();
                self.touch_original(construct, &copy, false);
                let value = self.read(&original, variable.ty, &variable.name);
                if clause.name == "linear" {
                    let pitch =
                        variable.pitches.first().map_or(Expr::constant(1), |pitch| self.integer_of(pitch));
                    let step = self.trace.terms.product(step.clone().unwrap_or(Expr::constant(1)), pitch);
                    copy.progression = (!copy.is_indirect).then_some((value, step));
                } else if !copy.is_indirect {
                    copy.first = self.snapshot(&original, variable.ty, value);
                }
            }
            construct.copies.push(copy);
        }
        // The counter of a `simd` loop keeps its last value.
        let rule = if directive.name.ends_with("simd") { "lastprivate" } else { "private" };
        for counter in &directive.counters {
            if !construct.copies.iter().any(|copy| copy.variable == *counter && !copy.is_for_target) {
                construct.copies.push(self.copy(*counter, address(counter), rule, false));
            }
        }
    }

    fn copy(&mut self, id: VariableId, maker: Address, clause: &str, is_section: bool) -> Copy {
        let variable = &self.program.variables[id];
        let is_indirect = variable.is_reference || (is_section && matches!(variable.ty, Type::Pointer(_)));
        let original = self.variable(id).map(Pointer::to).map(|own| match is_indirect {
            true => {
                let target = self.read(&own, variable.ty, &variable.name);
                self.pointer(target)
            }
            false => own,
        });
        let clause = clause.to_owned();
        Copy {
            variable: id,
            maker,
            clause,
            is_for_target: false,
            is_indirect,
            is_section,
            original,
            first: None,
            progression: None,
        }
    }

    fn snapshot(&mut self, original: &Pointer, ty: Type, value: Value) -> Option<Rc<Contents>> {
        if let Type::Other(_) = ty {
            // Read from the copy, what came from outside would pass for a second, independent input.
            let contents = self.contents(original.object);
            let rest =
                if contents.rest == Rest::Zero { Rest::Zero } else { Rest::Unknown(self.trace.terms.tick()) };
            return (!self.in_fork()).then(|| Rc::new(Contents { cells: contents.cells.clone(), rest }));
        }
        Some(Rc::new(Contents { cells: [(0, (ty.unqualified(), value))].into(), ..Contents::default() }))
    }

    pub(super) fn privatize(&mut self, construct: &Construct, is_due: &dyn Fn(&Copy) -> bool) {
        for copy in construct.copies.iter().filter(|copy| is_due(copy)) {
            let first = construct.copies.iter().find(|it| it.variable == copy.variable && it.first.is_some());
            let object = self.declare(copy.maker, copy.variable);
            self.state
                .memory
                .extend(first.and_then(|it| it.first.clone()).map(|contents| (object, contents)));
            if copy.is_indirect {
                let target =
                    self.make(copy.maker + 1, &self.program.variables[copy.variable].name, Origin::Distinct);
                self.write(&Pointer::to(object), Type::Pointer(false), Value::address_of(target));
            }
        }
    }

    /// One thread of the construct's own team writes each original. All the threads around may do so at once.
    pub(super) fn copy_out(&mut self, construct: &Construct, leaves: &[&str], has_run: &Formula) {
        for copy in
            construct.copies.iter().filter(|it| matches!(&*it.clause, "reduction" | "lastprivate" | "linear"))
        {
            let Some(original) = &copy.original else { continue };
            let (path, is_reduction) = (self.state.path.clone(), copy.clause == "reduction");
            self.state.assume(if is_reduction { Formula::constant(true) } else { has_run.clone() });
            match leaves[0] {
                "distribute" if is_reduction => self.touch_original(construct, copy, true),
                "for" | "sections" | "distribute" => {
                    self.on_one_thread(0, &mut |machine| machine.touch_original(construct, copy, true))
                }
                _ => self.touch_original(construct, copy, true),
            }
            self.state.path = path;
            let variable = &self.program.variables[copy.variable];
            self.culprit =
                format!("the value of `{}` after {}", variable.name, construct.directive.position).into();
            match copy.is_indirect {
                true => self.overwrite(original.object),
                false => {
                    let value = self.unknown(variable.ty);
                    self.write(original, variable.ty, value);
                }
            }
        }
    }

    fn touch_original(&mut self, construct: &Construct, copy: &Copy, writes: bool) {
        let (Some(original), variable) = (&copy.original, &self.program.variables[copy.variable]) else {
            return;
        };
        let text = format!("{}({})", copy.clause, variable.name);
        let (at, size) = match self.integer_of(&variable.size).as_constant() {
            Some(size) if !copy.is_section => (original.clone(), size.max(1)),
            _ => (original.plus(self.trace.terms.opaque(&format!("the extent of `{text}`"))), 1),
        };
        // The runtime orders the reductions of a team, and its reads of a variable before its write.
        let is_orderly = |it: &Copy| {
            it.variable == copy.variable && matches!(&*it.clause, "reduction" | "lastprivate" | "linear")
        };
        let is_shared_out =
            ["for", "sections", "distribute simd"].iter().any(|it| construct.directive.name.starts_with(it));
        let is_atomic = is_shared_out
            && (is_orderly(copy)
                || construct
                    .directive
                    .clause("lastprivate")
                    .is_some_and(|it| it.items.iter().any(|it| it.variable == copy.variable)));
        self.record(&at, size, writes, is_atomic, &text.into(), &construct.directive.position);
    }
}
