//! Teams of threads, and their barriers.

use std::collections::HashMap;

use kiln_math::Expr;

use super::Construct;
use crate::c::flow::Stop;
use crate::c::machine::{Address, Machine, address};
use crate::c::syntax::{Type, VariableId};
use crate::c::values::{Pointer, Value};
use crate::terms::Freedom;
use crate::{Formula, Frame, ObjectId, Origin, Share, Team, Time};

/// A team, as one of its threads sees it.
pub struct Crew {
    pub start: Time,
    pub thread: Expr,
    pub size: Expr,
    /// The size that was asked for.
    pub limit: Expr,
    pub is_league: bool,
    pub is_callers: bool,
    /// Counts the barriers. As a cell of memory, it is followed through loops and branches like any other.
    phase: ObjectId,
    /// Of the thread-private variables.
    pub copies: HashMap<VariableId, ObjectId>,
}

impl Machine<'_> {
    pub(super) fn fork<T>(
        &mut self,
        construct: &Construct,
        leaf: &str,
        inside: &mut dyn FnMut(&mut Self) -> T,
    ) -> T {
        let asked = match leaf {
            "teams" => construct.value("num_teams").unwrap_or_else(|| self.trace.terms.chosen()),
            "parallel" => construct.value("num_threads").unwrap_or_else(|| self.default_threads()),
            _ => self.crews.last().map_or(Expr::constant(1), |crew| crew.size.clone()),
        };
        self.needs_team |= leaf == "taskloop" && self.crews.is_empty();
        let cap = construct.value("thread_limit").filter(|_| leaf == "parallel");
        let asked = cap.into_iter().fold(asked, |asked, cap| self.trace.terms.minimum(asked, cap));
        let is_enabled = if leaf == "teams" { Formula::constant(true) } else { construct.is_enabled(leaf) };
        let limit = self.trace.terms.choice(is_enabled, asked, Expr::constant(1));
        let (directive, is_tasks) = (construct.directive, leaf == "taskloop");
        let mut inside =
            |machine: &mut Self| if is_tasks { machine.dealt_out(inside) } else { inside(machine) };
        self.team(address(directive), directive.site, leaf, limit, &mut inside)
    }

    pub fn callers_team(&mut self, code: Address, inside: &mut dyn FnMut(&mut Self)) {
        let limit = self.default_threads();
        self.team(code, None, "parallel", limit, inside);
    }

    fn team<T>(
        &mut self,
        code: Address,
        site: Option<usize>,
        leaf: &str,
        limit: Expr,
        inside: &mut dyn FnMut(&mut Self) -> T,
    ) -> T {
        let (is_league, is_tasks) = (leaf == "teams", leaf == "taskloop");
        let part = if is_league {
            "league"
        } else if is_tasks {
            "tasks"
        } else {
            "team"
        };
        let (entry, size) = (self.state.clone(), self.trace.terms.fresh(Freedom::Chosen, Some(1), None));
        let (result, written) = self.until_stable((code, part), &mut |machine, start, written| {
            let thread = machine.trace.terms.fresh(Freedom::Chosen, Some(0), None);
            machine
                .state
                .assume(Formula::all([Formula::less(&thread, &size), Formula::at_least(&limit, &size)]));
            let context = machine.call.context;
            machine.call.context = machine.subcontext(part.as_ptr().addr());
            let phase = machine.make(code, "the count of barriers", Origin::Distinct);
            machine.call.context = context;
            machine.set(phase, 0, Type::LONG, Value::constant(0));
            machine.frames.push(Frame::Team(Team {
                site,
                start,
                thread: thread.clone(),
                phase: Expr::default(),
                is_league,
            }));
            let (size, limit, is_callers, copies) =
                (size.clone(), limit.clone(), site.is_none(), HashMap::new());
            machine.crews.push(Crew { start, thread, size, limit, is_league, is_callers, phase, copies });
            machine.contested.push(written.clone());
            machine.call.anchor = machine.state.path.clone();
            let scope = machine.call.scope.clone();
            let result = inside(machine);
            machine.call.scope = scope;
            machine.contested.pop();
            machine.crews.pop();
            machine.frames.pop();
            result
        });
        self.state = entry;
        self.forget(&written);
        result
    }

    pub(super) fn barrier(&mut self) {
        let Some(crew) = self.crews.last() else { return };
        let (cell, start) = (Pointer::to(crew.phase), crew.start);
        let count = self.count_in(cell.object);
        self.write(&cell, Type::LONG, Value::Integer(count + 1));
        if self.state.locks.iter().any(|lock| lock.since > start) {
            self.stop(Stop::Wait("a lock that is held across a barrier".into()));
        }
    }

    pub(super) fn count_in(&mut self, object: ObjectId) -> Expr {
        let culprit = self.culprit.clone();
        let value = self.value_in((object, 0, Type::LONG));
        self.culprit = culprit;
        self.integer(value)
    }

    /// Fills in what changes while a frame lasts.
    pub fn stamp_latest_access(&mut self) {
        let phases: Vec<_> = self.crews.iter().map(|crew| crew.phase).collect();
        let mut phases = phases.into_iter().map(|phase| self.count_in(phase)).collect::<Vec<_>>().into_iter();
        let stages = self.stages.clone().into_iter().map(|(start, stage)| (start, self.count_in(stage)));
        let stages: HashMap<_, _> = stages.collect();
        for frame in &mut self.trace.accesses.last_mut().expect("there is one").frames {
            match frame {
                Frame::Team(team) => team.phase = phases.next().expect("each team has a crew"),
                Frame::Share(Share { start, turn: Some((_, stage)), .. })
                | Frame::Lanes(crate::Lanes { start, stage, .. }) => {
                    *stage = stages.get(start).cloned().unwrap_or_default();
                }
                _ => {}
            }
        }
    }

    pub(super) fn on_one_thread<T>(&mut self, portion: i64, run: &mut dyn FnMut(&mut Self) -> T) -> T {
        let start = self.trace.terms.tick();
        self.in_portion(start, Expr::constant(portion), run)
    }

    pub(super) fn in_portion<T>(
        &mut self,
        start: Time,
        portion: Expr,
        run: &mut dyn FnMut(&mut Self) -> T,
    ) -> T {
        self.frames.push(Frame::Share(Share { start, portion: vec![portion], placement: None, turn: None }));
        let result = run(self);
        self.frames.pop();
        result
    }

    /// Until the loop's iteration is known, each thread has a portion of its own, in which it evaluates the bounds.
    pub(super) fn dealt_out<T>(&mut self, run: &mut dyn FnMut(&mut Self) -> T) -> T {
        let (start, thread) = (self.trace.terms.tick(), self.crews.last().map(|crew| crew.thread.clone()));
        self.in_portion(start, -thread.unwrap_or_default() - 1, run)
    }
}
