//! The integer program for one hyperplane.
//!
//! Its unknowns are each statement's coefficients, each split into a positive and a negative part. It minimizes,
//! in this order: how fast distances grow with the sizes, the greatest distance, the coefficients, the negative
//! ones among them, the shifts by parameters, the shifts by constants, and the depth of the source loops used.

use std::collections::{BTreeMap, BTreeSet};

use kiln_isl::Polyhedron;
use kiln_math::Expr;
use kiln_math::linear::Vector;
use kiln_scop::StatementId;

use super::farkas::Generator;
use super::group::{Edge, Group};
use super::search::Search;
use super::tree::Hyperplane;
use crate::Strategy;

// The objectives are the first variables.
const GROWTH: usize = 0;
const DISTANCE: usize = 1;
const COEFFICIENTS: usize = 2;
const NEGATIVES: usize = 3;
const PARAMETER_SHIFTS: usize = 4;
const SHIFTS: usize = 5;
const SOURCE_DEPTH: usize = 6;
const OBJECTIVES: usize = 7;

/// For locality, a larger skew makes tiles too thin, and a larger shift is distribution in disguise.
const LARGEST_SKEW: i64 = 12;
/// With three dimensions, a tile that fits the cache has short sides.
const LARGEST_SKEW_IN_SPACE: i64 = 3;
const LARGEST_SHIFT: i64 = 16;
const LARGEST_SYNC_FREE_COEFFICIENTS: i64 = 256;
/// The programs that the search for independent hyperplanes may solve.
const BRANCHES: usize = 48;

#[derive(Clone, Copy, Default)]
pub struct Demands {
    pub parallel: bool,
    /// No skewing or scaling.
    pub plain: bool,
    /// Statements that need fewer hyperplanes than others may repeat an outer one.
    pub slack: bool,
    /// Distances between different statements may not grow with the sizes.
    pub near: bool,
    /// It may not use a loop that only [adds terms](Search::sums) to a cell.
    pub by_cell: bool,
}

impl Demands {
    pub fn needs_new(self, group: &Group, statement: StatementId) -> bool {
        !self.slack || group.members[&statement].missing() == group.missing()
    }
}

/// A linear form over the program's variables, after its constant.
type Form = Vector;

struct Program<'a> {
    search: &'a Search<'a>,
    group: &'a Group,
    demands: Demands,
    /// Where each statement's variables start: those of its iterators, of the parameters, and of the constant.
    starts: BTreeMap<StatementId, usize>,
    /// The parameters by which a statement may be shifted.
    parameters: usize,
    variables: usize,
}

/// The best hyperplane that respects all the group's dependences, if one is found within the budget.
pub fn best_hyperplane(search: &Search, group: &Group, demands: Demands) -> Option<Hyperplane> {
    let parameters =
        if search.strategy == Strategy::SyncFree { search.region.scop.parameters.len() } else { 0 };
    let mut program =
        Program { search, group, demands, starts: BTreeMap::new(), parameters, variables: OBJECTIVES };
    for statement in group.statements() {
        program.starts.insert(statement, program.variables);
        program.variables += 2 * (search.depth(statement) + parameters + 1);
    }
    let solution =
        program.branch(&program.constraints()?, vec![0; program.variables], true, &mut { BRANCHES })?;
    let exprs = group.statements().map(|statement| (statement, program.expr(statement, &solution))).collect();
    Some(Hyperplane { exprs, parallel: solution[GROWTH] == 0 && solution[DISTANCE] == 0 })
}

impl Program<'_> {
    fn form(&self, constant: i64, terms: impl IntoIterator<Item = (usize, i64)>) -> Form {
        let mut form = vec![0; 1 + self.variables];
        form[0] = constant;
        terms.into_iter().for_each(|(variable, factor)| form[1 + variable] += factor);
        form
    }

    /// The terms of `factors` times the statement's coefficients.
    fn product(&self, statement: StatementId, factors: impl IntoIterator<Item = i64>) -> Vec<(usize, i64)> {
        let places = (self.starts[&statement]..).step_by(2);
        // The negative part comes first, so that ties go to positive coefficients.
        places.zip(factors).flat_map(|(place, factor)| [(place, -factor), (place + 1, factor)]).collect()
    }

    fn expr(&self, statement: StatementId, solution: &[i64]) -> Expr {
        let depth = self.search.depth(statement);
        let parts = solution[self.starts[&statement]..].chunks(2).take(depth + self.parameters + 1);
        let numbers: Vector = parts.map(|part| part[1] - part[0]).collect();
        Expr::affine(
            &numbers[..depth],
            &numbers[depth..][..self.parameters],
            numbers[depth + self.parameters],
        )
    }

    fn distance(&self, edge: &Edge, generator: &Generator) -> Form {
        let shifts = generator.parameters[..self.parameters].iter().chain([&generator.weight]);
        let target = self.product(edge.target, generator.target.iter().chain(shifts.clone()).copied());
        let source = self.product(edge.source, generator.source.iter().chain(shifts).map(|factor| -factor));
        self.form(0, target.into_iter().chain(source))
    }

    fn constraints(&self) -> Option<Polyhedron> {
        let (mut equalities, mut inequalities) = (BTreeSet::new(), BTreeSet::new());
        for edge in &self.group.edges {
            // A scalar that lives within one iteration of all its loops should stay so.
            let is_register = edge.growth.is_some_and(|growth| {
                growth.rank == 0
                    && [edge.source, edge.target].iter().all(|&it| self.search.depth(it) == growth.loops)
            }) && self.search.strategy == Strategy::Locality;
            for generator in self.search.generators(&edge.pairs)?.iter() {
                let distance = self.distance(edge, generator);
                let must_not_grow = self.demands.near && generator.weight == 0 && edge.source != edge.target;
                if generator.is_line || self.demands.parallel || must_not_grow || is_register {
                    equalities.insert(distance);
                    continue;
                }
                let mut bounded: Form = distance.iter().map(|factor| -factor).collect();
                match generator.weight {
                    0 => bounded[1 + GROWTH] = 1,
                    weight => bounded[1 + DISTANCE] = weight,
                }
                inequalities.extend([distance, bounded]);
            }
            Search::may_solve(self.variables, equalities.len() + inequalities.len()).then_some(())?;
        }
        Search::may_solve(self.variables, self.variables).then_some(())?;
        inequalities.extend((0..self.variables).map(|variable| self.form(0, [(variable, 1)])));
        let mut sums: Vec<Form> = (0..OBJECTIVES).map(|objective| self.form(0, [(objective, -1)])).collect();
        for (&statement, &start) in &self.starts {
            let depth = self.search.depth(statement);
            let shift = start + 2 * (depth + self.parameters);
            for variable in start..shift + 2 {
                let (index, is_negative) = ((variable - start) / 2, (variable - start) % 2 == 0);
                if index < depth {
                    sums[COEFFICIENTS][1 + variable] = 1;
                    sums[NEGATIVES][1 + variable] = if is_negative { (depth - index) as i64 } else { 0 };
                    sums[SOURCE_DEPTH][1 + variable] = index as i64;
                } else {
                    sums[if variable < shift { PARAMETER_SHIFTS } else { SHIFTS }][1 + variable] = 1;
                }
            }
            let at_most =
                |limit, variables: std::ops::Range<usize>| self.form(limit, variables.map(|at| (at, -1)));
            let largest = match self.search.strategy {
                _ if self.demands.plain => 1,
                Strategy::Locality if self.search.sides(statement) > 2 => LARGEST_SKEW_IN_SPACE,
                Strategy::Locality => LARGEST_SKEW,
                Strategy::SyncFree => LARGEST_SYNC_FREE_COEFFICIENTS,
            };
            inequalities.insert(at_most(largest, start..start + 2 * depth));
            if self.search.strategy == Strategy::Locality {
                inequalities.insert(at_most(LARGEST_SHIFT, shift..shift + 2));
                let sums = self.search.sums(statement).filter(|_| self.demands.by_cell);
                let unused = self.search.windows(statement).chain(sums).map(|iterator| start + 2 * iterator);
                inequalities.extend(unused.map(|variable| at_most(0, variable..variable + 2)));
            }
        }
        Some(Polyhedron {
            variables: self.variables,
            quotients: Vec::new(),
            equalities: equalities.into_iter().chain(sums.drain(COEFFICIENTS..)).collect(),
            inequalities: inequalities.into_iter().collect(),
        })
    }

    /// Linear independence is not convex. So while a statement's hyperplane in `relaxed` repeats its outer ones, this tries
    /// each way out of their span: all of them for the first such statement, and later just until one works.
    fn branch(
        &self,
        system: &Polyhedron,
        relaxed: Vector,
        try_all: bool,
        branches: &mut usize,
    ) -> Option<Vector> {
        let repeats = |&statement: &StatementId| {
            let hyperplane =
                self.expr(statement, &relaxed).iterator_coefficients(self.search.depth(statement));
            self.demands.needs_new(self.group, statement)
                && self.group.members[&statement].contains(&hyperplane)
        };
        let Some(statement) = self.group.statements().find(repeats) else { return Some(relaxed) };
        let mut best: Option<Vector> = None;
        let mut narrowed = system.clone();
        for normal in self.group.members[&statement].normals().ok()? {
            let along = |sign: i64| self.product(statement, normal.iter().map(|factor| sign * factor));
            for sign in [1, -1] {
                let Some(left) = branches.checked_sub(1) else { return best };
                *branches = left;
                let mut case = narrowed.clone();
                case.inequalities.push(self.form(-1, along(sign)));
                let is_better = |found: &Vector| best.as_ref().is_none_or(|best| found < best);
                let bound = self.search.solve(&case).filter(is_better);
                let found =
                    bound.and_then(|bound| self.branch(&case, bound, false, branches)).filter(is_better);
                best = found.or(best);
                if best.is_some() && !try_all {
                    return best;
                }
            }
            narrowed.equalities.push(self.form(0, along(1)));
        }
        best
    }
}
