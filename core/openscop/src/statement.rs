//! Solves the relations of one statement.

use itertools::Itertools;
use kiln_math::{Condition, Constraint, Expr};
use kiln_scop::sets::Space;
use kiln_scop::{Access, AccessKind, ArrayId};

use crate::parse::{self, Entry};
use crate::relation::{Kind, Part, Relation};
use crate::solve::{Solution, solve};
use crate::spelling::respell;
use crate::{Error, Result, limits, require};

/// A statement's relations, seen without the iterators that only count tiles. Pluto puts those first.
pub struct Reading<'a> {
    entry: &'a Entry,
    /// What each of the file's iterators stands for.
    columns: Vec<Expr>,
    pub iterators: Vec<String>,
    pub text: String,
    pub domain: Condition,
}

/// One part of a scattering relation.
pub struct Scattering {
    pub line: usize,
    pub dimensions: Vec<Expr>,
    pub conditions: Vec<Constraint>,
}

impl Entry {
    pub fn depth(&self) -> usize {
        self.domain.parts[0].outputs
    }

    pub fn check_sizes(&self, parameters: usize) -> Result<()> {
        let depth = self.depth();
        for relation in [&self.domain, &self.scattering].into_iter().chain(&self.accesses) {
            for &Part { line, outputs, inputs, parameters: own, .. } in &relation.parts {
                let keyword = relation.kind.keyword();
                require!(
                    own == parameters,
                    line,
                    "{keyword} has {own} parameters, but CONTEXT has {parameters}"
                );
                let fits = match relation.kind {
                    Kind::Domain => outputs == depth && inputs == 0,
                    Kind::Scattering => inputs == depth,
                    // Pluto adds its tile iterators to the domain, but not to the accesses.
                    _ => inputs <= depth,
                };
                require!(
                    fits,
                    line,
                    "{keyword} with {outputs} outputs and {inputs} inputs does not fit a statement of {depth} iterators"
                );
            }
        }
        Ok(())
    }

    /// The names of the iterators, and the code.
    pub fn body(&self) -> Result<(Vec<String>, String)> {
        let depth = self.depth();
        let Some((count, mut cursor)) = parse::body(&self.extensions)? else {
            return Ok(((1..=depth).map(|number| format!("i{number}")).collect(), String::new()));
        };
        require!(count == depth, cursor.line, "the body has {count} iterators, but the DOMAIN has {depth}");
        let names = if count == 0 { "" } else { cursor.rest_of_line("the names of the iterators")? };
        let names = names.split_whitespace().map(str::to_owned).collect_vec();
        require!(
            names.len() == count,
            cursor.line,
            "expected {count} iterator names, but found {}",
            names.len()
        );
        Ok((names, cursor.skip_blanks().trim_end().to_owned()))
    }

    /// Whether the accesses were written for fewer iterators than the domain has.
    pub fn has_gained_iterators(&self) -> bool {
        self.accesses.iter().flat_map(|access| &access.parts).any(|part| part.inputs < self.depth())
    }

    /// How many of the first iterators are used neither by the code nor by an access.
    pub fn idle_iterators(&self) -> Result<usize> {
        let (names, text) = self.body()?;
        let is_idle = |(index, name): &(usize, &String)| {
            let subscripts_use = |part: &Part| {
                let input = (index + part.inputs).checked_sub(self.depth());
                input.is_some_and(|input| part.rows.iter().any(|row| row[1 + part.outputs + input] != 0))
            };
            !text.split(|letter: char| !letter.is_alphanumeric() && letter != '_').contains(&name.as_str())
                && !self.accesses.iter().flat_map(|access| &access.parts).any(subscripts_use)
        };
        Ok(names.iter().enumerate().take_while(is_idle).count())
    }
}

impl<'a> Reading<'a> {
    /// `None` unless the domain makes the first `tiles` iterators functions of the others.
    pub fn new(entry: &'a Entry, tiles: usize) -> Result<Option<Reading<'a>>> {
        let depth = entry.depth() - tiles;
        let (mut domain, mut counters) = (Condition::never(), Vec::new());
        for part in &entry.domain.parts {
            let (points, values) = points(part, tiles)?;
            domain = domain.or(points);
            counters.push(values);
        }
        let Ok(Some(mut columns)) = counters.into_iter().all_equal_value() else { return Ok(None) };
        columns.extend((0..depth).map(Expr::iterator));
        let (mut iterators, text) = entry.body()?;
        Ok(Some(Reading { entry, columns, iterators: iterators.split_off(tiles), text, domain }))
    }

    fn solve(&self, part: &Part) -> Result<Solution> {
        let depth = self.iterators.len();
        let unknowns = (depth..depth + part.outputs + part.locals).map(Expr::iterator).collect_vec();
        let (outputs, locals) = unknowns.split_at(part.outputs);
        let inputs = &self.columns[self.columns.len() - part.inputs..];
        solve(part.constraints([outputs, inputs, locals].concat()), depth, unknowns.len(), part.line)
    }

    pub fn dimensions(&self) -> Result<Vec<Scattering>> {
        let of_part = |part: &Part| {
            let Solution { values, mut conditions } = self.solve(part)?;
            let loose =
                values.iter().position(Option::is_none).map(|index| match index.checked_sub(part.outputs) {
                    None => format!("dimension {}", index + 1),
                    Some(local) => format!("local variable {}", local + 1),
                });
            if let Some(loose) = loose {
                return Err(Error::at(part.line, format!("SCATTERING does not give {loose} a single value")));
            }
            let mut dimensions = values.into_iter().flatten().take(part.outputs).collect_vec();
            respell(&mut dimensions, &mut conditions);
            Ok(Scattering { line: part.line, dimensions, conditions })
        };
        self.entry.scattering.parts.iter().map(of_part).collect()
    }

    pub fn accesses(&self) -> Result<Vec<Access>> {
        let parts =
            |relation: &'a Relation| relation.parts.iter().map(move |part| self.access(relation, part));
        self.entry.accesses.iter().flat_map(parts).collect()
    }

    fn access(&self, relation: &Relation, part: &Part) -> Result<Access> {
        let Solution { values, conditions } = self.solve(part)?;
        let id = values[..part.outputs].first().and_then(|id| id.as_ref()?.as_constant());
        let id = id.and_then(|id| usize::try_from(id).ok()).filter(|id| (1..=limits::ARRAY_ID).contains(id));
        let problem = || format!("an access starts with its array's number, from 1 to {}", limits::ARRAY_ID);
        Ok(Access {
            array: ArrayId(id.ok_or_else(|| Error::at(part.line, problem()))? - 1),
            kind: if relation.kind == Kind::Read { AccessKind::Read } else { AccessKind::Write },
            subscripts: values[1..part.outputs].to_vec(),
            conditional: relation.kind == Kind::MayWrite || !conditions.is_empty(),
            cases: Vec::new(),
            steady: 0,
        })
    }
}

/// A part of a domain or of the context without its first `dropped` outputs, and their values if they have any.
pub fn points(part: &Part, dropped: usize) -> Result<(Condition, Option<Vec<Expr>>)> {
    let (kept, all) = (part.outputs - dropped, part.outputs + part.locals);
    let rows =
        part.constraints((kept..part.outputs).chain(0..kept).chain(part.outputs..all).map(Expr::iterator));
    let Solution { values, conditions } = solve(rows.clone(), kept, all - kept, part.line)?;
    let dropped: Option<Vec<_>> = values[..dropped].iter().cloned().collect();
    if dropped.is_none() || values.iter().all(Option::is_some) {
        return Ok((Condition::all(conditions), dropped));
    }
    let space = Space { parameters: part.parameters, iterators: all };
    let projected = space.set(&rows).map(|set| set.project_out(part.parameters + kept..space.variables()));
    Ok((projected.and_then(|set| space.condition(&set)).map_err(|why| Error::at(part.line, why))?, dropped))
}
