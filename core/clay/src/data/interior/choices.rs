//! Reads of a scalar that the counters fill from one of several statements. A clamped or wrapped subscript is one.

use std::cmp::Reverse;

use itertools::Itertools;
use kiln_math::{Atom, Condition, Expr};
use kiln_scop::{Access, ArrayId, Lifetime, Result, Scop, Site, Statement, StatementId, TermKind};

pub struct Choice {
    pub read: Site,
    /// Each with the instances of the reader that get its value. The main one is first.
    pub sources: Vec<(StatementId, Condition)>,
}

impl Choice {
    /// Those of a link count for the statement at the end of its chain.
    pub fn all(scop: &Scop, reader: StatementId) -> Result<Vec<Choice>> {
        let mut all = Vec::new();
        for read in scop.sites(reader).filter(|it| !it.of(scop).is_write() && !is_link(scop, &scop[reader])) {
            let Some(mut sources) = sources(scop, reader, read.of(scop).array, &scop[reader].domain)? else {
                continue;
            };
            sources.sort_by_key(|(id, instances)| rank(&scop[*id], instances));
            all.extend((sources.len() > 1).then_some(Choice { read, sources }));
        }
        Ok(all)
    }

    /// The cell that a source copies, if the reader would still find the same value there.
    pub fn cell<'a>(&self, scop: &'a Scop, source: StatementId) -> Option<&'a Access> {
        let read = copied(&scop[source]).filter(|it| !it.subscripts.is_empty())?;
        let (first, last) = (position(scop, source), position(scop, self.read.statement));
        let between = scop.statement_ids().filter(|&it| (first..=last).contains(&position(scop, it)));
        let mut accesses = between.flat_map(|it| &scop[it].accesses);
        (!accesses.any(|it| it.is_write() && it.array == read.array)).then_some(read)
    }

    /// One read in place of all the sources, for the instances in `domain`.
    pub fn joined(&self, scop: &Scop, domain: &Condition) -> Result<Option<Access>> {
        let cells: Option<Vec<&Access>> = self.sources.iter().map(|it| self.cell(scop, it.0)).collect();
        let Some(cells) = cells.filter(|all| all.iter().map(|it| it.array).all_equal()) else {
            return Ok(None);
        };
        let space = scop.space(scop[self.read.statement].depth());
        let (mut joined, known) = (cells[0].clone(), space.union(&scop[self.read.statement].domain)?);
        for (index, subscript) in joined.subscripts.iter_mut().enumerate() {
            let mut cases = Vec::new();
            for value in cells.iter().filter_map(|it| it.subscripts[index].as_ref()).unique() {
                let own = self
                    .sources
                    .iter()
                    .zip(&cells)
                    .filter(|it| it.1.subscripts[index].as_ref() == Some(value));
                let own = space.union(&own.fold(Condition::never(), |all, it| all.or(it.0.1.clone())))?;
                if !own.clone().intersect(&space.union(domain)?).is_empty()? {
                    cases.push((space.condition(&own.simplify().given(&known).simplify())?, value.clone()));
                }
            }
            // The last needs no test.
            cases.sort_by_key(|it| it.0.constraints().count());
            *subscript = cases.iter().exactly_one().ok().map(|it| it.1.clone());
            joined.cases.extend(subscript.is_none().then_some(cases));
        }
        Ok(Some(joined))
    }
}

/// The main source has the fewest equalities in its domain, and reads along the most counters, forwards and with the
/// fewest sizes added.
fn rank(source: &Statement, instances: &Condition) -> impl Ord + use<> {
    let equalities = instances.cases.iter().map(|it| it.iter().filter(|it| it.is_equality).count()).min();
    let reads = source.accesses.iter().filter(|it| !it.is_write());
    let terms = reads.flat_map(|it| it.subscripts.iter().flatten()).flat_map(Expr::terms);
    let (sizes, counters): (Vec<_>, Vec<_>) = terms.partition(|it| matches!(it.0, Atom::Parameter(_)));
    (equalities, Reverse(counters.len()), counters.iter().filter(|it| it.1 < 0).count(), sizes.len())
}

/// The one read of a statement that does nothing but copy it.
fn copied(statement: &Statement) -> Option<&Access> {
    let ([read, write], [term]) = (&statement.accesses[..], &statement.dataflow[..]) else { return None };
    let is_plain = !read.conditional && !write.conditional && read.is_exact();
    (is_plain && term.kind == TermKind::Read(0)).then_some(read)
}

/// Whether it only passes a value on to another statement of the same iteration.
pub fn is_link(scop: &Scop, statement: &Statement) -> bool {
    copied(statement).is_some() && is_fresh(scop, statement.accesses[1].array, statement)
}

/// Whether it is a scalar that each instance of the statement has afresh.
pub fn is_fresh(scop: &Scop, array: ArrayId, statement: &Statement) -> bool {
    let depth = statement.depth();
    depth > 0 && scop[array].extents.is_empty() && scop[array].lifetime == Lifetime::Local { depth }
}

pub fn position(scop: &Scop, statement: StatementId) -> &[usize] {
    &scop.original.pieces_of(statement).next().expect("every statement is scheduled").position
}

/// `None` unless each instance in `domain` finds the value of just one statement in front of it.
fn sources(
    scop: &Scop,
    reader: StatementId,
    scalar: ArrayId,
    domain: &Condition,
) -> Result<Option<Vec<(StatementId, Condition)>>> {
    if !is_fresh(scop, scalar, &scop[reader]) {
        return Ok(None);
    }
    let space = scop.space(scop[reader].depth());
    let (whole, mut found) = (space.union(domain)?, Vec::new());
    let mut open = whole.clone();
    for writer in scop.statement_ids() {
        let Some(write) = scop[writer].accesses.iter().find(|it| it.is_write() && it.array == scalar) else {
            continue;
        };
        if write.conditional
            || scop[writer].depth() != scop[reader].depth()
            || position(scop, writer) >= position(scop, reader)
        {
            return Ok(None);
        }
        let own = whole.clone().intersect(&space.union(&scop[writer].domain)?);
        if !own.clone().subtract(&open).is_empty()? {
            return Ok(None);
        }
        open = open.subtract(&own);
        let own = space.condition(&own.simplify())?;
        let earlier = copied(&scop[writer]).map(|it| sources(scop, writer, it.array, &own)).transpose()?;
        found.extend(earlier.flatten().unwrap_or(vec![(writer, own)]));
    }
    found.retain(|it| !it.1.cases.is_empty());
    Ok(open.is_empty()?.then_some(found))
}
