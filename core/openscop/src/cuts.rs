//! Checks that each instance has exactly one timestamp, and describes the pieces of a statement as nested cuts.
//!
//! `collapse` joins pieces that differ in one negated inequality. A file may leave out what is implied, or tile
//! the domain like a pinwheel, so the conditions are derived afresh, cutting a piece in two where need be.

use std::collections::HashMap;

use itertools::Itertools;
use kiln_math::{Condition, Constraint};
use kiln_scop::{Piece, Schedule, Scop, StatementId, sets};

use crate::parse::Block;
use crate::spelling::canonical;
use crate::{Error, Result, limits, require};

pub fn nested(scop: &Scop, block: &Block) -> Result<Schedule> {
    let mut done = Vec::new();
    for (statement, entry) in scop.statement_ids().zip(&block.statements) {
        let line = entry.scattering.line;
        let cases = scop[statement].domain.cases.len() * scop.context.cases.len();
        require!(
            cases <= limits::PARTS,
            line,
            "DOMAIN and CONTEXT have over {} parts together",
            limits::PARTS
        );
        let instances = scop[statement].domain.and(&scop.context);
        let mut spellings = HashMap::new();
        let mut as_first_seen = |cut: Constraint| {
            spellings.entry(canonical(&negation(&cut).expr)).or_insert_with(|| negation(&cut));
            spellings.entry(canonical(&cut.expr)).or_insert(cut).clone()
        };
        let pieces = scop.original.pieces_of(statement).map(|piece| Piece {
            conditions: piece.conditions.iter().flat_map(inequalities).map(&mut as_first_seen).collect(),
            ..piece.clone()
        });
        Cutter { scop, statement, line, instances, done: &mut done }.divide(pieces.collect(), &[])?;
    }
    // The parts of one piece become neighbours.
    let count = done.len();
    for (index, piece) in done.iter_mut().enumerate() {
        piece.position.iter_mut().for_each(|position| *position *= count);
        piece.position.last_mut().into_iter().for_each(|last| *last += index);
    }
    let mut schedule = Schedule { pieces: done };
    schedule.normalize();
    Ok(schedule)
}

fn inequalities(constraint: &Constraint) -> Vec<Constraint> {
    let signs = if constraint.is_equality { &[1, -1][..] } else { &[1] };
    signs.iter().map(|&sign| Constraint::non_negative(constraint.expr.clone() * sign).tightened()).collect()
}

fn negation(cut: &Constraint) -> Constraint {
    Constraint::non_negative(-cut.expr.clone() - 1)
}

/// The pieces where a cut holds, and those where it fails.
type Sides = [Vec<Piece>; 2];

struct Cutter<'a> {
    scop: &'a Scop,
    statement: StatementId,
    line: usize,
    instances: Condition,
    done: &'a mut Vec<Piece>,
}

impl Cutter<'_> {
    /// Shares out the instances that meet `known` among pieces that list only their further conditions.
    fn divide(&mut self, mut pieces: Vec<Piece>, known: &[Constraint]) -> Result<()> {
        let (line, limit) = (self.line, limits::CONDITIONS);
        require!(known.len() <= limit, line, "a piece needs more than the limit of {limit} conditions");
        require!(
            self.done.len() < limits::PARTS,
            line,
            "the pieces are beyond the limit of {}",
            limits::PARTS
        );
        let halves = match pieces[0]
            .conditions
            .iter()
            .find_map(|cut| Some((cut.clone(), as_written(&pieces, cut)?)))
        {
            Some(halves) => Some(halves),
            None => self.by_meaning(&pieces, known)?,
        };
        if let Some((cut, [holding, failing])) = halves {
            self.divide(failing, &[known, &[negation(&cut)]].concat())?;
            return self.divide(holding, &[known, &[cut]].concat());
        }
        // No cut has pieces on both sides, so one of them must have everything.
        let mut occupied = Vec::new();
        for (index, piece) in pieces.iter().enumerate().filter(|_| pieces.len() > 1) {
            occupied.extend(self.instance(known, &piece.conditions)?.map(|_| index));
        }
        let piece = pieces.swap_remove(occupied.first().copied().unwrap_or(0));
        for cut in &piece.conditions {
            self.refuse(known, &[negation(cut)], "no timestamp")?;
        }
        for other in &pieces {
            self.refuse(known, &other.conditions, "two timestamps")?;
        }
        self.done.push(Piece { conditions: known.to_vec(), ..piece });
        Ok(())
    }

    /// Of the cuts with instances on both sides, the one that goes through the fewest pieces.
    fn by_meaning(&self, pieces: &[Piece], known: &[Constraint]) -> Result<Option<(Constraint, Sides)>> {
        let mut best: Option<(usize, (Constraint, Sides))> = None;
        for cut in pieces.iter().filter(|_| pieces.len() > 1).flat_map(|piece| &piece.conditions).unique() {
            let mut sides = Sides::default();
            for (side, half) in sides.iter_mut().zip([cut.clone(), negation(cut)]) {
                let known = [known, &[half]].concat();
                for piece in pieces {
                    side.extend(self.instance(&known, &piece.conditions)?.map(|_| piece.clone()));
                }
            }
            let count = sides[0].len() + sides[1].len();
            if !sides.iter().any(Vec::is_empty) && best.as_ref().is_none_or(|best| count < best.0) {
                best = Some((count, (cut.clone(), sides)));
                if count <= pieces.len() {
                    break;
                }
            }
        }
        Ok(best.map(|best| best.1))
    }

    /// The first case of the domain that meets the constraints, together with them.
    fn instance(&self, known: &[Constraint], further: &[Constraint]) -> Result<Option<Vec<Constraint>>> {
        for case in &self.instances.cases {
            let constraints = [case, known, further].concat();
            if !sets::is_empty(&constraints).map_err(|why| Error::at(self.line, why))? {
                return Ok(Some(constraints));
            }
        }
        Ok(None)
    }

    fn refuse(&self, known: &[Constraint], further: &[Constraint], fault: &str) -> Result<()> {
        let Some(constraints) = self.instance(known, further)? else { return Ok(()) };
        let statement = &self.scop[self.statement];
        let point = sets::sample(&constraints).ok().flatten().map(|point| {
            let iterators = statement.iterators.iter().zip(point.iterators);
            let values = iterators.chain(self.scop.parameters.iter().zip(point.parameters));
            format!(" at {}", values.map(|(name, value)| format!("{name}={value}")).join(", "))
        });
        Err(Error::at(
            self.line,
            format!("SCATTERING gives {} {fault}{}", statement.name, point.unwrap_or_default()),
        ))
    }
}

/// The two sides of a cut that every piece lists, as it is or negated. Empty pieces keep their place.
fn as_written(pieces: &[Piece], cut: &Constraint) -> Option<Sides> {
    let (mut sides, opposite) = (Sides::default(), negation(cut));
    for mut piece in pieces.iter().cloned() {
        let index = piece.conditions.iter().position(|own| own == cut || *own == opposite)?;
        sides[usize::from(piece.conditions.remove(index) == opposite)].push(piece);
    }
    (!sides.iter().any(Vec::is_empty)).then_some(sides)
}
