//! Integer linear programs, and the cones that Farkas' lemma makes of polyhedra.

use std::ffi::c_int;

use crate::context::{Context, Owned};
use crate::ffi::{self, VARIABLE};
use crate::{Polyhedron, Result, Row};

impl Polyhedron {
    /// The lexicographically least integer point, if there is any point. The variables must be bounded below.
    pub fn least_point(&self) -> Result<Option<Row>> {
        let context = Context::current();
        // SAFETY: isl accepts null and checks positions, and each object is taken or freed once.
        unsafe {
            // Naming the (absent) parameters' domain saves isl from projecting the whole program onto them.
            let parameters = ffi::isl_basic_set_universe(ffi::isl_space_params_alloc(context.raw, 0));
            let least = ffi::isl_basic_set_partial_lexmin(
                self.to_basic_set(&context),
                parameters,
                std::ptr::null_mut(),
            );
            let point = Owned::new(ffi::isl_set_sample_point(least), ffi::isl_point_free);
            if context.count(ffi::isl_point_is_void(point.raw))? != 0 {
                return Ok(None);
            }
            let coordinate =
                |index| context.known_integer(ffi::isl_point_get_coordinate_val(point.raw, VARIABLE, index));
            (0..self.variables as c_int).map(coordinate).collect::<Result<_>>().map(Some)
        }
    }

    /// The affine forms over the first `kept` variables that are nowhere negative on the polyhedron, taken over
    /// the rationals. The result's variables are a form's constant, then its coefficients.
    pub fn non_negative_forms(&self, kept: usize) -> Result<Polyhedron> {
        let context = Context::current();
        // SAFETY: as above.
        unsafe {
            let relaxed = ffi::isl_basic_set_remove_divs(self.to_basic_set(&context));
            let dropped = self.variables.saturating_sub(kept);
            let shadow = ffi::isl_basic_set_remove_dims(relaxed, VARIABLE, kept as _, dropped as _);
            Polyhedron::from_basic_set(&context, ffi::isl_basic_set_coefficients(shadow))
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn polyhedron(inequalities: &[&[i64]]) -> Polyhedron {
        let inequalities: Vec<Row> = inequalities.iter().map(|row| row.to_vec()).collect();
        Polyhedron { variables: inequalities[0].len() - 1, inequalities, ..Polyhedron::default() }
    }

    #[test]
    fn the_least_point_is_an_integer_one() {
        // 2x >= 3 and x + 2y >= 7.
        assert_eq!(polyhedron(&[&[-3, 2, 0], &[-7, 1, 2]]).least_point(), Ok(Some(vec![2, 3])));
        assert_eq!(polyhedron(&[&[-1, 2], &[1, -2]]).least_point(), Ok(None));
    }

    /// `size` variables that are not negative, under as many constraints with coefficients up to `largest`.
    fn dense(size: usize, largest: i64) -> Polyhedron {
        let mut random = fastrand::Rng::with_seed(1);
        let mut inequalities: Vec<Row> = (0..size)
            .map(|_| [-7 * largest].into_iter().chain((0..size).map(|_| random.i64(1..=largest))).collect())
            .collect();
        inequalities.extend((1..=size).map(|own| (0..=size).map(|at| i64::from(at == own)).collect()));
        Polyhedron { variables: size, inequalities, ..Polyhedron::default() }
    }

    #[test]
    fn long_numbers_cost_more_than_short_ones() {
        let cost = |largest| {
            let (point, operations) =
                crate::count_operations(10_000_000, || dense(20, largest).least_point());
            assert!(point.unwrap().is_some());
            operations
        };
        assert!(cost(1 << 30) > 3 * cost(3), "{} and {}", cost(1 << 30), cost(3));
    }

    #[test]
    fn each_vertex_and_ray_bounds_the_forms() {
        // x >= 2, whatever y >= x is.
        let mut cone = polyhedron(&[&[-2, 1, 0], &[0, -1, 1]]).non_negative_forms(1).unwrap();
        cone.inequalities.sort();
        assert_eq!(cone.inequalities, [[0, 0, 1], [0, 1, 2]]);
    }
}
