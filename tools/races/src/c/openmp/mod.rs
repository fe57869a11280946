//! OpenMP directives. A combined one is taken apart into its leaves, and each leaf runs the rest inside itself.

mod runtime;
mod sharing;
mod teams;
mod worksharing;

use std::collections::BTreeSet;

use kiln_math::Expr;
use sharing::Copy;
pub use teams::Crew;

use super::flow::Stop;
use super::machine::{Callers, Identity, Machine, address};
use super::memory::Written;
use super::strays::Setting;
use super::syntax::{Directive, Statement};
use crate::report::Verdict;
use crate::{Formula, Frame, Lock, Origin};

const LEAVES: &[&str] = &[
    "target",
    "teams",
    "parallel",
    "master",
    "masked",
    "single",
    "sections",
    "distribute",
    "for",
    "loop",
    "taskloop",
    "simd",
];

/// A directive under way, with what was evaluated in front of it.
pub struct Construct<'a> {
    directive: &'a Directive,
    /// One for each clause.
    values: Vec<Option<Expr>>,
    copies: Vec<Copy>,
    /// How many frames lie around it.
    depth: usize,
}

impl Construct<'_> {
    fn value(&self, name: &str) -> Option<Expr> {
        self.directive.clauses.iter().zip(&self.values).find(|(clause, _)| clause.name == name)?.1.clone()
    }

    /// What the `if` clauses say to this leaf.
    fn is_enabled(&self, leaf: &str) -> Formula {
        let clauses = self.directive.clauses.iter().zip(&self.values);
        let ifs =
            clauses.filter(|(clause, _)| clause.name == "if" && [leaf, ""].contains(&&*clause.modifier));
        Formula::all(ifs.filter_map(|(_, value)| value.clone()).map(|value| !Formula::zero(value)))
    }
}

impl Machine<'_> {
    pub fn directive(&mut self, directive: &Directive) {
        let (depth, anchor) = (self.frames.len(), self.call.anchor.clone());
        if let Some(stray) = directive.stray {
            let setting = match self.frames.iter().find_map(Frame::site) {
                Some(_) => Setting::Site,
                None if self.crews.is_empty() => Setting::OneThread,
                None => Setting::CallersTeam,
            };
            self.strays.insert((stray, setting));
        }
        if let Some(site) = directive.site {
            self.notes.push((site, Verdict::RaceFree { assumptions: self.assumptions() }));
            self.frames.extend(self.program.sites[site].is_loop.then_some(Frame::Site(site)));
        }
        self.call.anchor = self.state.path.clone();
        let leaves: Vec<_> = directive.name.split(' ').collect();
        let is_deferred = directive.clause("nogroup").is_some()
            || (leaves[0] == "target" && directive.clause("nowait").is_some());
        match &*directive.name {
            _ if is_deferred || directive.clause("unsupported").is_some() => self.unmodelled(directive),
            "barrier" => self.barrier(),
            "critical" => self.critical(directive),
            "ordered" => self.ordered(directive),
            "atomic" | "flush" | "section" | "taskgroup" | "taskwait" | "taskyield" => {
                self.execute(&directive.body)
            }
            "target data" | "target enter data" | "target exit data" | "target update" => {
                self.execute(&directive.body)
            }
            _ if leaves.iter().all(|leaf| LEAVES.contains(leaf)) => self.construct(directive, &leaves),
            _ => self.unmodelled(directive),
        }
        self.frames.truncate(depth);
        self.call.anchor = anchor;
    }

    fn assumptions(&self) -> BTreeSet<String> {
        let mut chain = self.call.chain.iter().map(|&it| &self.program.functions[it]);
        let root = chain.next();
        let public = chain.filter(|it| it.is_public && self.callers == Callers::None);
        let team = root.filter(|_| self.crews.last().is_some_and(|crew| crew.is_callers));
        let team = team.map(|it| format!("the threads of a team call `{}` with the same arguments", it.name));
        public.map(|it| format!("`{}` is called from this file only", it.name)).chain(team).collect()
    }

    /// Its body may run at any time, so what that writes may race with anything around.
    fn unmodelled(&mut self, directive: &Directive) {
        let what = format!("`omp {}` at {}", directive.name, directive.position);
        let verdict = Verdict::Unknown { reason: format!("{what} is not modelled") };
        self.notes.extend(directive.site.map(|site| (site, verdict)));
        self.doubt(format!("{what} is not modelled"));
        self.stop(Stop::Wait(what.into()));
        let (path, stops) = (self.state.path.clone(), self.stops.len());
        let ((), written) =
            self.until_stable((address(directive), "unmodelled"), &mut |machine, _, written| {
                machine.forget(written);
                machine.execute(&directive.body);
            });
        self.resume(path, stops);
        self.forget(&written);
    }

    fn critical(&mut self, directive: &Directive) {
        let name = format!("critical {}", directive.label);
        let object = self.lasting(Identity::Named(name.clone()), &name, Origin::Distinct);
        self.state.locks.push(Lock { object, offset: Expr::default(), since: self.trace.terms.tick() });
        self.execute(&directive.body);
        self.state.locks.retain(|lock| lock.object != object);
    }

    fn construct(&mut self, directive: &Directive, leaves: &[&str]) {
        let values =
            directive.clauses.iter().map(|it| it.value.as_ref().map(|it| self.integer_of(it))).collect();
        let mut construct = Construct { directive, values, copies: Vec::new(), depth: self.frames.len() };
        // A `loop` is shared out by a team that is right around it, and otherwise runs in any order.
        let is_bound = matches!(
            self.frames.iter().rfind(|it| matches!(it, Frame::Team(_) | Frame::Share(_))),
            Some(Frame::Team(_))
        );
        let leaves: &[&str] = match leaves {
            ["loop"] if is_bound => &["for"],
            ["loop"] => &["simd"],
            ["teams", "loop"] => &["teams", "distribute", "parallel", "for"],
            ["target", "teams", "loop"] => &["target", "teams", "distribute", "parallel", "for"],
            _ => leaves,
        };
        let shares = matches!(leaves[0], "for" | "sections" | "single");
        self.needs_team |= self.crews.is_empty() && (shares || leaves[0] == "distribute");
        self.copy_in(&mut construct, leaves);

        let (entry, scope, stops) = (self.state.clone(), self.call.scope.clone(), self.stops.len());
        let has_run = self.leaves(&construct, leaves);
        if self.crews.is_empty() {
            let since = self.stops.split_off(stops);
            self.stops.extend(since.into_iter().filter(|stop| matches!(stop, Stop::Exit(_))));
        }
        self.call.scope = scope;
        self.resume(entry.path, stops);
        self.copy_out(&construct, leaves, &has_run);
        if shares
            && directive.clause("nowait").is_none()
            && !self.crews.last().is_some_and(|crew| crew.is_league)
        {
            self.barrier();
        }
    }

    /// Returns the condition under which a loop has any iteration.
    fn leaves(&mut self, construct: &Construct, leaves: &[&str]) -> Formula {
        let directive = construct.directive;
        let Some((&leaf, rest)) = leaves.split_first() else {
            self.privatize(construct, &|copy| !copy.is_for_target);
            if !directive.counters.is_empty() {
                return self.shared_loop(construct);
            }
            self.execute(&directive.body);
            return Formula::constant(true);
        };
        let mut inside = |machine: &mut Self| machine.leaves(construct, rest);
        match leaf {
            "target" => self.apart(directive, leaf, &mut |machine, _| {
                machine.privatize(construct, &|copy| copy.is_for_target);
                inside(machine)
            }),
            "teams" | "parallel" | "taskloop" => self.fork(construct, leaf, &mut inside),
            "master" | "masked" => {
                let is_chosen =
                    Formula::equal(&self.thread(), &construct.value("filter").unwrap_or_default());
                self.branch(&is_chosen, &mut |machine, holds| holds.then(|| inside(machine)));
                Formula::constant(true)
            }
            "single" => self.apart(directive, leaf, &mut |machine, _| machine.on_one_thread(0, &mut inside)),
            "sections" => self.apart(directive, leaf, &mut |machine, _| machine.sections(construct)),
            "simd" => self.in_lanes(construct),
            _ => self.dealt_out(&mut inside),
        }
    }

    fn sections(&mut self, construct: &Construct) -> Formula {
        self.privatize(construct, &|copy| !copy.is_for_target);
        let Statement::Block(sections) = &construct.directive.body else { return Formula::constant(true) };
        let (start, path) = (self.trace.terms.tick(), self.state.path.clone());
        self.until_stable((address(construct.directive), "section"), &mut |machine, _, written| {
            // Statements in front of the first `section` are one of their own.
            let mut number = 0;
            machine.forget(written);
            for part in sections {
                if matches!(part, Statement::Directive(it) if it.name == "section") {
                    (number, machine.state.path) = (number + 1, path.clone());
                    machine.forget(written);
                }
                machine.in_portion(start, Expr::constant(number), &mut |machine| machine.execute(part));
            }
        });
        Formula::constant(true)
    }

    /// Runs code whose writes this thread may or may not see afterwards.
    fn apart<T>(
        &mut self,
        directive: &Directive,
        leaf: &str,
        run: &mut dyn FnMut(&mut Self, &BTreeSet<Written>) -> T,
    ) -> T {
        let part = LEAVES.iter().find(|known| **known == leaf).expect("it is a leaf");
        let (result, written) =
            self.until_stable((address(directive), part), &mut |machine, _, written| run(machine, written));
        self.forget(&written);
        result
    }
}
