//! Turns "a hyperplane respects this dependence" into linear constraints on the hyperplane's coefficients.
//!
//! A hyperplane respects a dependence if its distance, from the source to the target, is nowhere negative.
//! That is one condition for each of infinitely many pairs of instances. By Farkas' lemma, the affine forms
//! that are non-negative on a polyhedron make a cone with finitely many facets, one for each vertex, ray and
//! line of the polyhedron. So it is enough to test the distance on those *generators*.
//!
//! The polyhedron is taken over the rationals, which can only add pairs: a hyperplane that passes is legal, but
//! a legal hyperplane may fail where a dependence has strides.

use kiln_math::linear::Vector;
use kiln_math::{Atom, Constraint, Expr};
use kiln_scop::Result;
use kiln_scop::sets::Space;

/// A vertex (in homogeneous coordinates), a ray or a line of a dependence.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Generator {
    /// The denominator of a vertex; 0 for a ray or a line.
    pub weight: i64,
    pub parameters: Vector,
    pub source: Vector,
    pub target: Vector,
    /// A line runs both ways, so the distance along it must be zero.
    pub is_line: bool,
}

/// A dependence without the names of its statements, so that equal ones are solved once.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Pairs {
    pub source_depth: usize,
    pub target_depth: usize,
    pub same_statement: bool,
    /// Over the source's iterators, followed by the target's.
    pub constraints: Vec<Constraint>,
}

impl Pairs {
    pub fn generators(&self, parameters: usize) -> Result<Vec<Generator>> {
        let (sources, targets) = (self.source_depth, self.target_depth);
        // The variables are the target's iterators, the source's and the parameters. Within one
        // statement only differences matter: they take the target's place, and the rest is projected out.
        let place = |atom: &Atom| match *atom {
            Atom::Iterator(index) if index < sources => Some(Expr::iterator(targets + index)),
            Atom::Iterator(index) if self.same_statement => {
                Some(Expr::iterator(index - sources) + Expr::iterator(index))
            }
            Atom::Iterator(index) => Some(Expr::iterator(index - sources)),
            Atom::Parameter(index) => Some(Expr::iterator(targets + sources + index)),
            Atom::Floor(..) => None,
        };
        let variables = targets + sources + parameters;
        let placed = self.constraints.iter().map(|constraint| constraint.map(|expr| expr.substitute(&place)));
        let kept = if self.same_statement { targets } else { variables };
        let space = Space { parameters: 0, iterators: variables };
        let cone = space.polyhedron(&placed.collect::<Vec<_>>())?.non_negative_forms(kept)?;
        let generator = |facet: &Vector, is_line| {
            let mut entries = facet[2..].iter().copied().chain(std::iter::repeat(0));
            let mut take = |count| entries.by_ref().take(count).collect();
            let (target, source) = (take(targets), take(sources));
            Generator { weight: facet[1], target, source, parameters: take(parameters), is_line }
        };
        let lines = cone.equalities.iter().map(|facet| generator(facet, true));
        Ok(lines.chain(cone.inequalities.iter().map(|facet| generator(facet, false))).collect())
    }
}
