//! Decides which statements share loops. Cycles must; a temporary's producer and consumers should; and neighbours
//! do if the source or their data suggests it, and no parallel loop is lost.

use itertools::Itertools;
use kiln_scop::{Result, StatementId, Undecided};

use super::band::{self, Bond};
use super::group::{Group, Part};
use super::search::Search;
use super::tree::{Hyperplane, Node};
use crate::Strategy;

/// Past this many statements, a loop runs out of registers and prefetch streams.
const LARGEST_FUSION: usize = 12;

/// Statements that are to share a band.
struct Cluster {
    group: Group,
    hyperplanes: Vec<Hyperplane>,
}

impl Cluster {
    fn new(search: &Search, group: Group, bond: Bond) -> Result<Cluster> {
        Ok(Cluster { hyperplanes: band::find(search, &group, bond)?, group })
    }

    fn parallel_loops(&self) -> usize {
        self.hyperplanes.iter().filter(|it| it.parallel).count()
    }
}

/// The loops and statements directly inside the loops around the group.
pub fn arrange(search: &Search, group: &Group) -> Result<Vec<Node>> {
    let mut clusters: Vec<Cluster> = Vec::new();
    for part in group.glued_components(search) {
        for next in units(search, group.only(&part))? {
            let fused = clusters.last().map(|last| fuse(search, group, last, &next)).transpose()?.flatten();
            clusters.truncate(clusters.len() - usize::from(fused.is_some()));
            clusters.push(fused.unwrap_or(next));
        }
    }
    clusters.into_iter().map(|cluster| descend(search, cluster)).flatten_ok().collect()
}

/// Statements tied by temporaries, unless expanding those is cheap and the only way to threads.
fn units(search: &Search, group: Group) -> Result<Vec<Cluster>> {
    let whole = Cluster::new(search, group, Bond::Necessary)?;
    let (group, parts) = (&whole.group, whole.group.components(search));
    if parts.len() == 1 || group.threaded || whole.parallel_loops() > 0 {
        return Ok(vec![whole]);
    }
    let together = |one, other| parts.iter().any(|part| part.contains(one) && part.contains(other));
    let is_cheap = group.glue().all(|(edge, growth)| {
        together(&edge.source, &edge.target) || search.region.affords(growth, group.level)
    });
    let apart = separate(search, group)?;
    let gains = apart.iter().any(|it| it.group.missing() == group.missing() && it.parallel_loops() > 0);
    Ok(if is_cheap && gains { apart } else { vec![whole] })
}

fn separate(search: &Search, group: &Group) -> Result<Vec<Cluster>> {
    group
        .components(search)
        .iter()
        .map(|part| Cluster::new(search, group.only(part), Bond::Necessary))
        .collect()
}

fn fuse(search: &Search, group: &Group, first: &Cluster, second: &Cluster) -> Result<Option<Cluster>> {
    let part: Part = first.group.statements().chain(second.group.statements()).collect();
    let both = group.only(&part);
    if both.members.values().any(|span| span.missing() == 0) {
        return Ok(None);
    }
    let shared = search.shared_loops(both.statements());
    let deepest = || [first, second].into_iter().filter(|it| it.group.missing() == both.missing());
    let (fewest, most) = deepest().map(Cluster::parallel_loops).minmax().into_option().unwrap_or_default();
    let all_stream = both.statements().all(|statement| streams(search, statement));
    let keeps_enough = |fused: &Cluster| match search.strategy {
        // Inside threads, the tiler distributes statements as it sees fit.
        _ if group.threaded => !fused.hyperplanes.is_empty(),
        Strategy::SyncFree => fused.parallel_loops() >= first.parallel_loops().max(second.parallel_loops()),
        Strategy::Locality if most == 0 => {
            deepest().all(|it| fused.hyperplanes.len() >= it.hyperplanes.len().max(1))
        }
        // Inside the tiles of the outer loops, the tiler can still set apart the innermost.
        Strategy::Locality if all_stream && fused.hyperplanes.first().is_some_and(|it| it.parallel) => {
            fused.parallel_loops() >= fewest.min(both.missing() - 1)
        }
        Strategy::Locality => fused.parallel_loops() >= fewest.max(1),
    };
    let is_linked = both.edges.len() > first.group.edges.len() + second.group.edges.len();
    let may_gain = !group.threaded
        && most > 0
        && match search.strategy {
            Strategy::SyncFree => is_linked,
            Strategy::Locality => {
                deepest().count() == 2
                    && both.members.values().filter(|it| it.missing() == both.missing()).count()
                        <= LARGEST_FUSION
                    && all_stream
                    && (is_linked || read_alike(search, &first.group, &second.group))
            }
        };
    let bonds = [(may_gain, Bond::Reuse), (shared > group.level, Bond::Source(shared))];
    for (_, bond) in bonds.into_iter().filter(|(applies, _)| *applies) {
        let fused = Cluster::new(search, both.clone(), bond)?;
        if keeps_enough(&fused) && (bond != Bond::Reuse || is_linked || keeps_in_step(search, &fused)) {
            return Ok(Some(fused));
        }
    }
    Ok(None)
}

/// Whether each instance accesses a cell of its own, so that memory sets the pace and fusion can help.
fn streams(search: &Search, statement: StatementId) -> bool {
    search.region.scop.sites(statement).any(|site| search.region.cell(site).len() >= search.depth(statement))
}

/// Whether the deepest statements all have the same dimensions, so that equal accesses meet in one iteration.
fn keeps_in_step(search: &Search, cluster: &Cluster) -> bool {
    let deepest = cluster.group.statements().max_set_by_key(|&id| search.depth(id));
    cluster.hyperplanes.iter().all(|hyperplane| deepest.iter().map(|id| &hyperplane.exprs[id]).all_equal())
}

fn read_alike(search: &Search, first: &Group, second: &Group) -> bool {
    let accesses = |group: &Group| {
        let statements = group.statements().map(|id| &search.region.scop[id]);
        let all = statements
            .flat_map(|it| it.accesses.iter().filter(|access| access.subscripts.len() >= it.depth()));
        all.collect_vec()
    };
    let (first, second) = (accesses(first), accesses(second));
    first.iter().any(|access| second.contains(access))
}

fn descend(search: &Search, Cluster { group, mut hyperplanes }: Cluster) -> Result<Vec<Node>> {
    if let Some(statement) = group.finished() {
        return Ok(vec![Node::Statement(statement)]);
    }
    if hyperplanes.is_empty() {
        hyperplanes.extend(band::last_resort(search, &group)?);
    }
    if hyperplanes.is_empty() {
        let apart = separate(search, &group)?;
        if apart.len() == 1 {
            return Err(Undecided::Failed("no loop of the source orders a cycle of dependences".to_owned()));
        }
        return apart.into_iter().map(|cluster| descend(search, cluster)).flatten_ok().collect();
    }
    let body = arrange(search, &group.inside(search, &hyperplanes)?)?;
    Ok(vec![Node::Band { hyperplanes, body }])
}
