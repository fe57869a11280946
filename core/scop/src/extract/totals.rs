//! Finds the costly terms of totals that have to keep their order, such as a sum of floats or the least time step. In a
//! statement of their own, those terms can have vectors and threads while the total has neither.

use std::collections::BTreeSet;
use std::rc::Rc;

use kiln_nest::Type;

use super::spill::Settled;
use super::trace::{Store, TermId, TermKind};

/// The operations from which a total had better read a stored value back than compute it again.
const WORTH_A_LOAD: usize = 3;

/// The parts of a store's value that do not depend on the total so far, and are slow, or long and stored anyway.
pub fn costly_terms(settled: &Settled, store: &Store) -> Vec<TermId> {
    let (trace, time) = (&settled.trace, store.place.time);
    let stays = store.target.modelled().iter().all(|it| it.as_ref().is_some_and(|it| !it.uses_iterators()));
    if !stays || store.place.depth() == 0 || !matches!(trace[store.value].ty, Type::Float(_)) {
        return Vec::new();
    }
    let (mut chain, mut terms) = (BTreeSet::new(), BTreeSet::new());
    for id in settled.reachable(vec![store.value], time) {
        let operands: Vec<_> =
            trace[id].kind.operands().into_iter().map(|it| settled.resolve(it, time)).collect();
        match &trace[id].kind {
            TermKind::Load(cell) if *cell == store.target => _ = chain.insert(id),
            _ if !operands.iter().any(|it| chain.contains(it)) => {}
            // Its terms may come in any order as they are.
            TermKind::Apply { operation, .. } if operation.fast_math.reassociates() => return Vec::new(),
            _ => {
                terms.extend(operands.into_iter().filter(|it| !chain.contains(it)));
                chain.insert(id);
            }
        }
    }
    let is_due = |&id: &TermId| trace[id].place.depth() == store.place.depth() && settled.is_slow(id, time);
    let (mut costly, quick): (Vec<_>, Vec<_>) = terms.into_iter().partition(is_due);
    let is_stored = |&id: &TermId| {
        let mut earlier = trace.stores.iter().filter(|it| it.place.time < time && !it.is_spill);
        let is_operation =
            |it: &TermId| matches!(trace[*it].kind, TermKind::Apply { .. }) && !trace[*it].is_invariant;
        earlier.any(|it| {
            it.value == id
                && Rc::ptr_eq(&it.place.scope, &store.place.scope)
                && it.target.modelled().iter().all(Option::is_some)
                && it.target.modelled().iter().flatten().any(|it| it.uses_iterators())
        }) && settled.reachable(vec![id], time).into_iter().filter(is_operation).count() >= WORTH_A_LOAD
    };
    costly.extend(settled.reachable(quick, time).into_iter().filter(is_stored));
    costly
}
