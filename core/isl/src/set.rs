//! Unions of polyhedra over numbered variables. Parameters are variables like any other.

use std::ffi::c_int;
use std::ops::Range;
use std::rc::Rc;

use crate::context::{Context, Owned};
use crate::ffi::{self, CONSTANT, DIVISION, INPUT, PARAMETER, VARIABLE, isl_basic_set, isl_set};
use crate::{Result, matrix};

/// An affine form: the constant, then a coefficient for each variable, then one for each quotient.
pub type Row = Vec<i64>;

/// A row divided by a positive number and rounded down. It mentions only earlier quotients.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Quotient {
    pub numerator: Row,
    pub divisor: i64,
}

/// The integer points where the equalities are zero and the inequalities are not negative.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Polyhedron {
    pub variables: usize,
    pub quotients: Vec<Quotient>,
    pub equalities: Vec<Row>,
    pub inequalities: Vec<Row>,
}

pub struct Set {
    /// An owned `isl_set` without isl parameters, or null after a failure.
    raw: *mut isl_set,
    variables: usize,
    pub(crate) context: Rc<Context>,
}

impl Polyhedron {
    /// An owned `isl_basic_set`, or null.
    pub(crate) fn to_basic_set(&self, context: &Context) -> *mut isl_basic_set {
        let width = 1 + self.variables + self.quotients.len();
        let mut inequalities = self.inequalities.clone();
        for (index, Quotient { numerator, divisor }) in self.quotients.iter().enumerate() {
            let mut remainder = numerator.clone();
            remainder[1 + self.variables + index] -= divisor;
            let mut slack: Row = remainder.iter().map(|number| -number).collect();
            slack[0] += divisor - 1;
            inequalities.extend([remainder, slack]);
        }
        // SAFETY: the call takes its three arguments, and reads columns past the variables as existential.
        unsafe {
            ffi::isl_basic_set_from_constraint_matrices(
                ffi::isl_space_set_alloc(context.raw, 0, self.variables as _),
                matrix::from_rows(context, &self.equalities, width),
                matrix::from_rows(context, &inequalities, width),
                CONSTANT,
                PARAMETER,
                VARIABLE,
                DIVISION,
            )
        }
    }

    /// Takes an `isl_basic_set`.
    ///
    /// # Safety
    /// `set` is null or an owned basic set of this context, without isl parameters.
    pub(crate) unsafe fn from_basic_set(context: &Context, set: *mut isl_basic_set) -> Result<Polyhedron> {
        // SAFETY: these calls only borrow the set, and each result is freed once.
        unsafe {
            let set = Owned::new(set, ffi::isl_basic_set_free);
            let variables = context.count(ffi::isl_basic_set_dim(set.raw, VARIABLE))?;
            let divisions = context.count(ffi::isl_basic_set_dim(set.raw, DIVISION))? as c_int;
            let quotient = |index| {
                let fraction = ffi::isl_basic_set_get_div(set.raw, index);
                let divisor = Owned::new(ffi::isl_aff_get_denominator_val(fraction), ffi::isl_val_free);
                let whole = ffi::isl_aff_scale_val(fraction, ffi::isl_val_copy(divisor.raw));
                let whole = Owned::new(whole, ffi::isl_aff_free);
                let mut numerator = vec![context.known_integer(ffi::isl_aff_get_constant_val(whole.raw))?];
                for (kind, count) in [(INPUT, variables as c_int), (DIVISION, divisions)] {
                    for at in 0..count {
                        let coefficient = ffi::isl_aff_get_coefficient_val(whole.raw, kind, at);
                        numerator.push(context.known_integer(coefficient)?);
                    }
                }
                Ok(Quotient { numerator, divisor: context.known_integer(ffi::isl_val_copy(divisor.raw))? })
            };
            let rows = |get: unsafe extern "C" fn(_, _, _, _, _) -> _| {
                matrix::into_rows(context, get(set.raw, CONSTANT, PARAMETER, VARIABLE, DIVISION))
            };
            Ok(Polyhedron {
                variables,
                quotients: (0..divisions).map(quotient).collect::<Result<_>>()?,
                equalities: rows(ffi::isl_basic_set_equalities_matrix)?,
                inequalities: rows(ffi::isl_basic_set_inequalities_matrix)?,
            })
        }
    }
}

// SAFETY, for every block below: `raw` is null or owned, isl accepts null, and it checks positions and spaces.
// A call that takes its argument gets a copy, which only raises a count.
impl Set {
    pub fn empty(variables: usize) -> Set {
        let context = Context::current();
        let raw = unsafe { ffi::isl_set_empty(ffi::isl_space_set_alloc(context.raw, 0, variables as _)) };
        Set { raw, variables, context }
    }

    pub fn new(polyhedron: &Polyhedron) -> Set {
        let context = Context::current();
        let raw = unsafe { ffi::isl_set_from_basic_set(polyhedron.to_basic_set(&context)) };
        Set { raw, variables: polyhedron.variables, context }
    }

    pub fn variables(&self) -> usize {
        self.variables
    }

    pub(crate) fn copy(&self) -> *mut isl_set {
        unsafe { ffi::isl_set_copy(self.raw) }
    }

    fn change(mut self, operation: impl FnOnce(*mut isl_set) -> *mut isl_set) -> Set {
        self.raw = operation(std::mem::take(&mut self.raw));
        self
    }

    fn combine(
        self,
        other: &Set,
        operation: unsafe extern "C" fn(*mut isl_set, *mut isl_set) -> *mut isl_set,
    ) -> Set {
        assert!(Rc::ptr_eq(&self.context, &other.context), "sets from different budgets were mixed");
        self.change(|raw| unsafe { operation(raw, other.copy()) })
    }

    pub fn union(self, other: &Set) -> Set {
        self.combine(other, ffi::isl_set_union)
    }

    pub fn intersect(self, other: &Set) -> Set {
        self.combine(other, ffi::isl_set_intersect)
    }

    pub fn subtract(self, other: &Set) -> Set {
        self.combine(other, ffi::isl_set_subtract)
    }

    /// A simpler set that agrees with this one inside `known`.
    pub fn given(self, known: &Set) -> Set {
        self.combine(known, ffi::isl_set_gist)
    }

    /// The same points, in fewer polyhedra with fewer constraints.
    pub fn simplify(self) -> Set {
        self.change(|raw| unsafe { ffi::isl_set_remove_redundancies(ffi::isl_set_coalesce(raw)) })
    }

    pub fn disjoint(self) -> Set {
        self.change(|raw| unsafe { ffi::isl_set_make_disjoint(raw) })
    }

    /// The exact projection that drops these variables.
    pub fn project_out(mut self, dropped: Range<usize>) -> Set {
        self.variables -= dropped.len();
        self.change(|raw| unsafe {
            ffi::isl_set_project_out(raw, VARIABLE, dropped.start as _, dropped.len() as _)
        })
    }

    /// A superset of [`Set::project_out`] that has no quotients, and is quicker to find.
    pub fn shadow(mut self, dropped: Range<usize>) -> Set {
        self.variables -= dropped.len();
        self.change(|raw| unsafe {
            let relaxed = ffi::isl_set_remove_divs(raw);
            let shadow = ffi::isl_set_remove_dims(relaxed, VARIABLE, dropped.start as _, dropped.len() as _);
            ffi::isl_set_remove_divs(shadow)
        })
    }

    /// For each value of the first `given` variables, keeps the lexicographically last point.
    pub fn last_for_each(self, given: usize) -> Set {
        self.change(|raw| unsafe {
            let map = ffi::isl_map_move_dims(ffi::isl_map_from_range(raw), INPUT, 0, VARIABLE, 0, given as _);
            ffi::isl_set_flatten(ffi::isl_map_wrap(ffi::isl_map_lexmax(map)))
        })
    }

    pub fn is_empty(&self) -> Result<bool> {
        Ok(self.context.count(unsafe { ffi::isl_set_is_empty(self.raw) })? != 0)
    }

    /// The least value of a variable; `None` if the set is empty or there is no least.
    pub fn minimum(&self, variable: usize) -> Result<Option<i64>> {
        unsafe { self.context.integer(ffi::isl_set_dim_min_val(self.copy(), variable as _)) }
    }

    pub fn maximum(&self, variable: usize) -> Result<Option<i64>> {
        unsafe { self.context.integer(ffi::isl_set_dim_max_val(self.copy(), variable as _)) }
    }

    pub fn sample(&self) -> Result<Option<Vec<i64>>> {
        unsafe {
            let point = Owned::new(ffi::isl_set_sample_point(self.copy()), ffi::isl_point_free);
            if self.context.count(ffi::isl_point_is_void(point.raw))? != 0 {
                return Ok(None);
            }
            let coordinate = |index| {
                self.context.known_integer(ffi::isl_point_get_coordinate_val(point.raw, VARIABLE, index))
            };
            (0..self.variables as c_int).map(coordinate).collect::<Result<_>>().map(Some)
        }
    }

    /// The polyhedra whose union is this set. Some may be empty.
    pub fn polyhedra(&self) -> Result<Vec<Polyhedron>> {
        unsafe {
            let explicit = Owned::new(ffi::isl_set_compute_divs(self.copy()), ffi::isl_set_free);
            let list =
                Owned::new(ffi::isl_set_get_basic_set_list(explicit.raw), ffi::isl_basic_set_list_free);
            let count = self.context.count(ffi::isl_basic_set_list_size(list.raw))? as c_int;
            let polyhedron = |index| {
                Polyhedron::from_basic_set(&self.context, ffi::isl_basic_set_list_get_at(list.raw, index))
            };
            (0..count).map(polyhedron).collect()
        }
    }
}

impl Clone for Set {
    fn clone(&self) -> Set {
        Set { raw: self.copy(), variables: self.variables, context: self.context.clone() }
    }
}

impl Drop for Set {
    fn drop(&mut self) {
        // SAFETY: the set is owned, and its context is dropped after it.
        unsafe { ffi::isl_set_free(self.raw) };
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Undecided, count_operations, spend, with_budget};

    /// `0 <= x <= 9` and `y = 3x`.
    fn multiples_of_three() -> Set {
        Set::new(&Polyhedron {
            variables: 2,
            quotients: Vec::new(),
            equalities: vec![vec![0, 3, -1]],
            inequalities: vec![vec![0, 1, 0], vec![9, -1, 0]],
        })
    }

    #[test]
    fn an_exact_projection_keeps_its_holes_through_a_round_trip() {
        let projected = multiples_of_three().project_out(0..1).polyhedra().unwrap();
        let contains = |y: i64| {
            let point = Polyhedron { variables: 1, equalities: vec![vec![-y, 1]], ..Polyhedron::default() };
            !Set::new(&projected[0]).intersect(&Set::new(&point)).is_empty().unwrap()
        };
        assert_eq!([-3, 0, 4, 27, 30].map(contains), [false, true, false, true, false]);
    }

    #[test]
    fn finds_extremes() {
        let set = multiples_of_three();
        assert_eq!((set.minimum(1), set.maximum(1)), (Ok(Some(0)), Ok(Some(27))));
        assert_eq!(set.last_for_each(0).sample(), Ok(Some(vec![9, 27])));
    }

    #[test]
    fn every_budget_gives_the_right_answer_or_none() {
        let question = || {
            let small =
                Polyhedron { variables: 1, inequalities: vec![vec![20, -1]], ..Polyhedron::default() };
            multiples_of_three().project_out(0..1).subtract(&Set::new(&small)).simplify().minimum(0)
        };
        let (answer, cost) = count_operations(1 << 20, question);
        assert_eq!(answer, Ok(Some(21)));
        assert_eq!(with_budget(cost, question), answer);
        for budget in 0..cost {
            assert_eq!(with_budget(budget, question), Err(Undecided::OverBudget), "{budget} of {cost}");
        }
    }

    #[test]
    fn an_inner_budget_is_part_of_the_outer_one() {
        let question = || multiples_of_three().is_empty();
        let alone = count_operations(1 << 20, question).1;
        let twice = count_operations(1 << 20, || [(); 2].map(|()| with_budget(1 << 30, question))).1;
        assert_eq!(twice, 2 * alone);
        assert_eq!(with_budget(alone / 2, || with_budget(1 << 20, question)), Err(Undecided::OverBudget));
        assert_eq!(with_budget(100, || [spend(60), spend(60)]), [Ok(()), Err(Undecided::OverBudget)]);
    }

    #[test]
    fn a_spent_budget_is_an_error_that_ends_with_its_scope() {
        assert_eq!(with_budget(3, || multiples_of_three().is_empty()), Err(Undecided::OverBudget));
        assert_eq!(multiples_of_three().is_empty(), Ok(false));
    }
}
