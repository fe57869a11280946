//! Which statements can be given loops of their own.

use std::collections::BTreeSet;

use petgraph::algo::tarjan_scc;
use petgraph::graphmap::DiGraphMap;

/// The strongly connected components, each sorted. Of those that may run next, the one whose node comes first in
/// `nodes` does.
pub fn components(nodes: &[usize], arcs: impl IntoIterator<Item = (usize, usize)>) -> Vec<Vec<usize>> {
    let graph: DiGraphMap<usize, ()> = nodes.iter().map(|&node| (node, node)).chain(arcs).collect();
    let mut waiting = tarjan_scc(&graph);
    waiting.iter_mut().for_each(|part| part.sort());
    waiting.sort_by_cached_key(|part| nodes.iter().position(|node| part.contains(node)));
    let mut done = BTreeSet::new();
    let mut ordered = Vec::new();
    while !waiting.is_empty() {
        let is_ready = |part: &Vec<usize>| {
            let mut sources =
                part.iter().flat_map(|&node| graph.neighbors_directed(node, petgraph::Incoming));
            sources.all(|source| done.contains(&source) || part.contains(&source))
        };
        let next = waiting.remove(waiting.iter().position(is_ready).expect("components form no cycle"));
        done.extend(next.iter().copied());
        ordered.push(next);
    }
    ordered
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn components_keep_the_given_order_where_arcs_allow() {
        assert_eq!(
            components(&[0, 1, 2, 3, 4], [(3, 1), (1, 2), (2, 1)]),
            [vec![0], vec![3], vec![1, 2], vec![4]]
        );
    }
}
