//! Decides which values cannot simply be recomputed by each statement that uses them.
//!
//! A statement repeats the loads and operations that feed it. That is wrong where a cell may have been written
//! since it was loaded, and wasteful where the work is slow. Such a value is read back from where the program
//! stored it anyway, or else gets a scalar of its own.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::rc::Rc;

use itertools::Itertools;
use kiln_math::Constraint;
use kiln_nest::{Cost, Nest, Reach, SourceLocation};

use super::totals::costly_terms;
use super::trace::{Place, Reference, Store, TermId, TermKind, Trace};
use crate::sets;

/// A trace in which every statement may evaluate its terms at its own place.
pub struct Settled<'a> {
    pub nest: &'a Nest,
    pub trace: Trace,
    /// See [`crate::Region::has_costly_total`].
    pub has_costly_total: bool,
    /// For a term that waits in memory, the load that stands in for it from that load's time on.
    stand_ins: HashMap<TermId, TermId>,
    /// Whether a load and a store, by their numbers, may touch one cell.
    meetings: HashMap<(TermId, usize), bool>,
}

impl<'a> Settled<'a> {
    pub fn new(nest: &'a Nest, trace: Trace) -> Settled<'a> {
        let mut settled = Settled {
            nest,
            trace,
            has_costly_total: false,
            stand_ins: HashMap::new(),
            meetings: HashMap::new(),
        };
        settled.share_slow_work();
        for store in settled.trace.stores.clone() {
            for term in costly_terms(&settled, &store) {
                match nest.reach {
                    Reach::Affine => settled.has_costly_total = true,
                    Reach::Irregular => settled.keep(term, store.place.time, store.location.clone()),
                }
            }
        }
        // A stand-in is a load like any other, and may be overwritten in turn.
        loop {
            let terms = settled.trace.terms.len();
            for store in settled.trace.stores.clone() {
                store.roots().into_iter().for_each(|root| settled.preserve(root, &store));
            }
            settled.keep_calls();
            if settled.trace.terms.len() == terms {
                break;
            }
        }
        settled.trace.stores.sort_by_key(|store| store.place.time);
        settled
    }

    /// What is evaluated for `term` at `time`.
    pub fn resolve(&self, mut term: TermId, time: usize) -> TermId {
        while let Some(&load) = self.stand_ins.get(&term).filter(|&&load| self.trace[load].place.time < time)
        {
            term = load;
        }
        term
    }

    pub fn reachable(&self, mut pending: Vec<TermId>, time: usize) -> BTreeSet<TermId> {
        let mut seen = BTreeSet::new();
        while let Some(term) = pending.pop() {
            let term = self.resolve(term, time);
            if seen.insert(term) {
                pending.extend(self.trace[term].kind.operands());
            }
        }
        seen
    }

    fn share_slow_work(&mut self) {
        let mut computed = HashSet::new();
        for store in self.trace.stores.clone() {
            let (mut pending, mut seen) = (store.roots(), HashSet::new());
            while let Some(id) = pending.pop() {
                let id = self.resolve(id, store.place.time);
                let term = &self.trace[id];
                if !seen.insert(id) {
                    continue;
                }
                let is_repeated = !computed.insert(id) || term.place.depth() < store.place.depth();
                if is_repeated && self.is_slow(id, store.place.time) {
                    self.keep(id, store.place.time, store.location.clone());
                } else {
                    pending.extend(self.trace[id].kind.operands());
                }
            }
        }
    }

    pub fn is_slow(&self, term: TermId, time: usize) -> bool {
        let slow = |&term: &TermId| match &self.trace[term].kind {
            TermKind::Apply { operation, .. } => {
                operation.cost > Cost::Simple && !self.trace[term].is_invariant
            }
            _ => false,
        };
        self.reachable(vec![term], time).iter().any(slow)
    }

    /// Gives a statement of its own to each call that may set `errno`, unless another makes it wherever the source does.
    fn keep_calls(&mut self) {
        let is_call = |id: &TermId| matches!(&self.trace[*id].kind, TermKind::Apply { operation, .. } if operation.sets_errno());
        let mut calls = (0..self.trace.terms.len()).map(TermId).filter(is_call).collect_vec();
        for store in &self.trace.stores {
            if !calls.is_empty() {
                let made = self.evaluated_as_in_the_source(store);
                calls.retain(|call| !made.contains(call));
            }
        }
        if let Some(&call) = calls.last() {
            self.keep(call, 0, None);
        }
    }

    /// The terms that a statement evaluates in every instance in which the source does.
    fn evaluated_as_in_the_source(&self, store: &Store) -> HashSet<TermId> {
        let at = &store.place;
        let runs_as_often = |own: &Place| {
            own.surrounds(at) && own.depth() == at.depth() && own.scope.domain == at.scope.domain
        };
        let reachable = self.reachable(store.roots(), at.time);
        let mut pending =
            reachable.into_iter().filter(|&it| runs_as_often(&self.trace[it].place)).collect_vec();
        let mut found = HashSet::new();
        while let Some(id) = pending.pop() {
            if !found.insert(id) {
                continue;
            }
            let term = &self.trace[id];
            // Only a choice has operands from further inside: its sides.
            let operands = term.kind.operands().into_iter().map(|operand| self.resolve(operand, at.time));
            pending.extend(operands.filter(|&operand| term.place.surrounds(&self.trace[operand].place)));
        }
        found
    }

    /// Makes `term` give its original value when `user` evaluates it.
    fn preserve(&mut self, term: TermId, user: &Store) {
        while !self.is_intact(term, &user.place) {
            // Keep the last value on the way to the user that is still right where it is defined.
            let (mut spoiled, mut needed) = (self.resolve(term, user.place.time), user.place.clone());
            loop {
                let defined = self.trace[spoiled].place.clone();
                let mut operands = self.trace[spoiled].kind.operands().into_iter();
                let Some(operand) = operands.find(|&operand| !self.is_intact(operand, &defined)) else {
                    break;
                };
                (spoiled, needed) = (self.resolve(operand, defined.time), defined);
            }
            self.keep(spoiled, needed.time, user.location.clone());
        }
    }

    fn is_intact(&mut self, term: TermId, at: &Place) -> bool {
        !self.trace[term].reads_memory
            || self.reachable(vec![term], at.time).into_iter().all(|term| !self.is_overwritten(term, at))
    }

    fn is_overwritten(&mut self, load: TermId, at: &Place) -> bool {
        let term = &self.trace[load];
        let TermKind::Load(source) = &term.kind else { return false };
        let loop_below = |place: &Place| place.scope.loops.get(term.place.depth()).map(|inner| inner.time);
        self.trace.stores.iter().enumerate().any(|(number, store)| {
            // In a loop around the use alone, a later store comes before the next iteration's use.
            let comes_round = loop_below(at).is_some() && loop_below(at) == loop_below(&store.place);
            let is_between =
                term.place.time < store.place.time && (store.place.time < at.time || comes_round);
            let may_write = store.target.array == source.array
                || matches!(self.trace[store.value].kind, TermKind::Compound(_));
            may_write
                && is_between
                && *self
                    .meetings
                    .entry((load, number))
                    .or_insert_with(|| may_meet(&self.trace, source, store))
        })
    }

    /// Lets statements at `needed` and later load `term`.
    fn keep(&mut self, term: TermId, needed: usize, location: Option<SourceLocation>) {
        let (ty, place) = (self.trace[term].ty.clone(), self.trace[term].place.clone());
        let is_home = |store: &&Store| {
            store.value == term
                && Rc::ptr_eq(&store.place.scope, &place.scope)
                && store.place.time < needed
                && store.target.unmodelled().next().is_none()
        };
        let home = self.trace.stores.iter().find(is_home).filter(|_| !self.stand_ins.contains_key(&term));
        let home = home.cloned().unwrap_or_else(|| {
            let target = Reference::scalar(self.trace.add_scalar(ty.clone(), place.depth(), None));
            let location = match self.trace[term].kind {
                TermKind::Apply { instruction: Some(instruction), .. } => {
                    self.nest[instruction].location.clone()
                }
                _ => location,
            };
            let spill =
                Store { target, value: term, place, location, is_spill: true, name: None, label: None };
            self.trace.stores.push(spill.clone());
            spill
        });
        let load = self.trace.add_term(ty, TermKind::Load(home.target), home.place.just_after());
        self.stand_ins.insert(term, load);
    }
}

/// Whether `store` may write the cell that `source` names, in one iteration of the loops around that load. Those
/// loops are around the store too, so both speak of the same iterators.
fn may_meet(trace: &Trace, source: &Reference, store: &Store) -> bool {
    trace.written(store).into_iter().filter(|it| it.0 == source.array).any(|(_, subscripts)| {
        let pairs = source.modelled().into_iter().zip(subscripts);
        let same_cell =
            pairs.filter_map(|(left, right)| Some(Constraint::zero(left? - right?))).collect_vec();
        let cases = &store.place.scope.domain.cases;
        cases.iter().any(|case| sets::is_empty(&[&case[..], &same_cell].concat()) != Ok(true))
    })
}
