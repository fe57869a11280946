//! Finds sizes at which an array is written before it is read.
//!
//! A scratch row is often filled up to one variable and read up to another. Nothing in the loops relates the two, but
//! a program that works has the one no less than the other.

use itertools::Itertools;
use kiln_isl::{Result, Set};
use kiln_math::Constraint;

use crate::{Scop, Site, sets};

/// No relation between sizes is assumed if it keeps some loop shorter than this.
const LONG: i64 = 16;
const MOST_ASSUMED: usize = 16;

pub struct Coverage {
    /// That all the accesses run, which spares the analysis many cases; and what rules out reads of old contents.
    pub assumed: Vec<Constraint>,
    /// That all the accesses run, and that their loops are long.
    usual: Vec<Constraint>,
}

impl Coverage {
    /// `None` if no one set of sizes is usual.
    pub fn of(scop: &Scop, sites: &[Site]) -> Result<Option<Coverage>> {
        let mut running = Vec::new();
        for domain in sites.iter().map(|it| &scop[it.statement].domain).unique() {
            let [case] = &domain.cases[..] else { return Ok(None) };
            let Some(runs) = sets::shadow(case, 0)? else { return Ok(None) };
            // A condition on the sizes alone is the program's choice, and may well go the other way.
            if case.iter().any(|it| !it.expr.uses_iterators()) {
                return Ok(None);
            }
            running.extend(runs);
        }
        let space = scop.space(0);
        let Some(assumed) = space.condition(&space.set(&running)?.simplify())?.cases.pop() else {
            return Ok(None);
        };
        let longer = |it: &Constraint| it.map(|expr| expr.clone() - LONG * i64::from(!it.is_equality));
        let usual = assumed.iter().map(longer).collect_vec();
        Ok((!sets::is_empty(&usual)?).then_some(Coverage { assumed, usual }))
    }

    /// Assumes what it takes for there to be none of these instances. Tells whether usual sizes allow that.
    pub fn rule_out(&mut self, scop: &Scop, instances: Set) -> Result<bool> {
        let (parameters, variables) = (scop.parameters.len(), instances.variables());
        let sizes = scop.space(0).condition(&instances.project_out(parameters..variables).simplify())?;
        for case in sizes.cases {
            if sets::is_empty(&[&case[..], &self.assumed].concat())? {
                continue;
            }
            match self.way_out_of(&case)? {
                Some(claim) if self.assumed.len() < MOST_ASSUMED => self.assumed.push(claim),
                _ => return Ok(false),
            }
        }
        Ok(true)
    }

    /// One that all usual sizes meet, or else one that some do.
    fn way_out_of(&self, case: &[Constraint]) -> Result<Option<Constraint>> {
        let (known, mut possible) = ([&self.usual[..], &self.assumed].concat(), None);
        for claim in case.iter().filter(|it| it.expr.is_affine()).flat_map(Constraint::negations) {
            if sets::implies(&known, &claim)? {
                return Ok(Some(claim));
            }
            // A mere limit on sizes would rule out the large ones.
            let is_limit = claim.expr.terms().iter().all(|it| it.1 < 0);
            if possible.is_none()
                && !is_limit
                && !sets::is_empty(&[&known[..], std::slice::from_ref(&claim)].concat())?
            {
                possible = Some(claim);
            }
        }
        Ok(possible)
    }
}
