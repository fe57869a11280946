//! Statements that share their outer loops, and the dependences that those loops leave open.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use itertools::Itertools;
use kiln_math::Expr;
use kiln_math::linear::Span;
use kiln_scop::{Result, StatementId, Undecided};

use super::farkas::Pairs;
use super::search::Search;
use super::tree::Hyperplane;
use crate::distance::Signs;
use crate::graph;
use crate::region::Growth;

pub type Exprs = BTreeMap<StatementId, Expr>;
pub type Part = BTreeSet<StatementId>;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Edge {
    pub source: StatementId,
    pub target: StatementId,
    pub pairs: Rc<Pairs>,
    pub growth: Option<Growth>,
}

impl Edge {
    fn distance(&self, search: &Search, exprs: &Exprs) -> Expr {
        search.region.distance(self.source, &exprs[&self.source], &exprs[&self.target])
    }

    pub fn signs(&self, search: &Search, exprs: &Exprs) -> Result<Signs> {
        search.region.distances.signs(&self.pairs.constraints, &self.distance(search, exprs))
    }

    /// The pairs whose distance is zero in all of `hyperplanes`.
    fn inside(&self, search: &Search, hyperplanes: &[Hyperplane]) -> Result<Option<Edge>> {
        let mut constraints = self.pairs.constraints.clone();
        for hyperplane in hyperplanes.iter().filter(|it| !it.parallel) {
            match search.region.distances.tie(constraints, &self.distance(search, &hyperplane.exprs))? {
                Some(tied) => constraints = tied,
                None => return Ok(None),
            }
        }
        Ok(Some(Edge { pairs: Rc::new(Pairs { constraints, ..*self.pairs }), ..*self }))
    }
}

#[derive(Clone, Debug)]
pub struct Group {
    /// Each statement, with the span of the hyperplanes around it.
    pub members: BTreeMap<StatementId, Span>,
    pub edges: Vec<Edge>,
    /// The number of loops around the group.
    pub level: usize,
    /// Whether one of them is parallel.
    pub threaded: bool,
}

impl Group {
    pub fn root(search: &Search) -> Group {
        let edges = search.region.binding().map(|dependence| {
            let (source, target) = (dependence.source, dependence.target);
            let pairs = Pairs {
                source_depth: search.depth(source),
                target_depth: search.depth(target),
                same_statement: source == target,
                constraints: dependence.constraints.iter().cloned().sorted().collect(),
            };
            Edge { source, target, pairs: Rc::new(pairs), growth: search.region.growth(dependence) }
        });
        let members = search.region.scop.statement_ids().map(|id| (id, Span::empty(search.depth(id))));
        Group {
            members: members.collect(),
            edges: edges.sorted().dedup().collect(),
            level: 0,
            threaded: false,
        }
    }

    pub fn statements(&self) -> impl Iterator<Item = StatementId> + Clone {
        self.members.keys().copied()
    }

    /// The number of hyperplanes that the deepest statement still needs.
    pub fn missing(&self) -> usize {
        self.members.values().map(Span::missing).max().unwrap_or(0)
    }

    /// The only statement, once it needs no more hyperplanes.
    pub fn finished(&self) -> Option<StatementId> {
        self.statements().exactly_one().ok().filter(|_| self.missing() == 0)
    }

    pub fn only(&self, part: &Part) -> Group {
        let within = |edge: &&Edge| part.contains(&edge.source) && part.contains(&edge.target);
        Group {
            members: part.iter().map(|id| (*id, self.members[id].clone())).collect(),
            edges: self.edges.iter().filter(within).cloned().collect(),
            ..*self
        }
    }

    /// The group after one more hyperplane of the same band, which must respect all the same dependences.
    pub fn add(&mut self, search: &Search, hyperplane: &Hyperplane) -> Result<()> {
        for (id, span) in &mut self.members {
            span.add(&hyperplane.exprs[id].iterator_coefficients(search.depth(*id)))
                .or(Err(Undecided::Overflow))?;
        }
        self.level += 1;
        self.threaded |= hyperplane.parallel;
        Ok(())
    }

    /// What is left to order within one iteration of `hyperplanes`.
    pub fn inside(&self, search: &Search, hyperplanes: &[Hyperplane]) -> Result<Group> {
        let mut inner = self.clone();
        hyperplanes.iter().try_for_each(|hyperplane| inner.add(search, hyperplane))?;
        let may_be_open =
            |edge: &&Edge| edge.source != edge.target || inner.members[&edge.source].missing() > 0;
        let edges = self.edges.iter().filter(may_be_open).map(|edge| edge.inside(search, hyperplanes));
        Ok(Group { edges: edges.flatten_ok().collect::<Result<_>>()?, ..inner })
    }

    /// The edges along which a temporary would grow if the next loop were not shared.
    pub fn glue(&self) -> impl Iterator<Item = (&Edge, Growth)> {
        let growing = self.edges.iter().filter_map(|edge| Some((edge, edge.growth?)));
        growing.filter(|(edge, growth)| {
            growth.loops > self.level
                && [edge.source, edge.target].iter().all(|id| self.members[id].missing() > 0)
        })
    }

    /// The strongly connected components, in a legal order that is close to the source's.
    pub fn components(&self, search: &Search) -> Vec<Part> {
        self.components_with(search, [])
    }

    /// The same, if both ends of each edge of [`Group::glue`] are to stay together.
    pub fn glued_components(&self, search: &Search) -> Vec<Part> {
        self.components_with(search, self.glue().map(|(edge, _)| (edge.target.0, edge.source.0)))
    }

    fn components_with(&self, search: &Search, more: impl IntoIterator<Item = (usize, usize)>) -> Vec<Part> {
        let nodes =
            self.statements().sorted_by_key(|&id| &search.source(id).position).map(|id| id.0).collect_vec();
        let arcs = self.edges.iter().map(|edge| (edge.source.0, edge.target.0)).chain(more);
        let parts = graph::components(&nodes, arcs).into_iter();
        parts.map(|part| part.into_iter().map(StatementId).collect()).collect()
    }
}
