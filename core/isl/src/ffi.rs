//! The parts of isl's C interface that the wrapper calls. All of isl's objects are opaque, so one pointer type
//! serves for them.

use std::ffi::{c_char, c_int, c_long, c_uint, c_ulong, c_void};

pub type Raw = *mut c_void;

// `enum isl_dim_type`
pub const CONSTANT: c_int = 0;
pub const PARAMETER: c_int = 1;
pub const INPUT: c_int = 2;
pub const VARIABLE: c_int = 3;
pub const DIVISION: c_int = 4;

pub const ON_ERROR_CONTINUE: c_int = 1;
pub const LOOP_ATOMIC: c_int = 1;
// `enum isl_schedule_node_type`
pub const LEAF: c_int = 6;

unsafe extern "C" {
    pub fn kiln_meter_attach(context: Raw);
    pub fn kiln_meter_detach(context: Raw);

    pub fn isl_ctx_alloc() -> Raw;
    pub fn isl_ctx_free(context: Raw);
    pub fn isl_ctx_set_max_operations(context: Raw, operations: c_ulong);
    pub fn isl_ctx_reset_operations(context: Raw);
    pub fn isl_ctx_next_operation(context: Raw) -> c_int;
    pub fn isl_ctx_last_error_msg(context: Raw) -> *const c_char;
    pub fn isl_ctx_reset_error(context: Raw);
    pub fn isl_options_set_on_error(context: Raw, action: c_int) -> c_int;

    pub fn isl_val_int_from_si(context: Raw, value: c_long) -> Raw;
    pub fn isl_val_is_int(value: Raw) -> c_int;
    pub fn isl_val_cmp_si(value: Raw, other: c_long) -> c_int;
    pub fn isl_val_get_num_si(value: Raw) -> c_long;
    pub fn isl_val_free(value: Raw) -> Raw;
    pub fn isl_val_copy(value: Raw) -> Raw;

    pub fn isl_mat_alloc(context: Raw, rows: c_uint, columns: c_uint) -> Raw;
    pub fn isl_mat_set_element_si(matrix: Raw, row: c_int, column: c_int, value: c_int) -> Raw;
    pub fn isl_mat_set_element_val(matrix: Raw, row: c_int, column: c_int, value: Raw) -> Raw;
    pub fn isl_mat_get_element_val(matrix: Raw, row: c_int, column: c_int) -> Raw;
    pub fn isl_mat_rows(matrix: Raw) -> c_int;
    pub fn isl_mat_cols(matrix: Raw) -> c_int;
    pub fn isl_mat_free(matrix: Raw) -> Raw;

    pub fn isl_id_alloc(context: Raw, name: *const c_char, user: *mut c_void) -> Raw;
    pub fn isl_id_get_name(id: Raw) -> *const c_char;
    pub fn isl_id_free(id: Raw) -> Raw;
    pub fn isl_space_set_alloc(context: Raw, parameters: c_uint, variables: c_uint) -> Raw;
    pub fn isl_local_space_from_space(space: Raw) -> Raw;

    pub fn isl_aff_var_on_domain(space: Raw, kind: c_int, index: c_uint) -> Raw;
    pub fn isl_aff_get_denominator_val(aff: Raw) -> Raw;
    pub fn isl_aff_get_constant_val(aff: Raw) -> Raw;
    pub fn isl_aff_get_coefficient_val(aff: Raw, kind: c_int, index: c_int) -> Raw;
    pub fn isl_aff_scale_val(aff: Raw, factor: Raw) -> Raw;
    pub fn isl_aff_free(aff: Raw) -> Raw;

    pub fn isl_basic_set_from_constraint_matrices(
        space: Raw,
        equalities: Raw,
        inequalities: Raw,
        first: c_int,
        second: c_int,
        third: c_int,
        fourth: c_int,
    ) -> Raw;
    pub fn isl_basic_set_equalities_matrix(set: Raw, a: c_int, b: c_int, c: c_int, d: c_int) -> Raw;
    pub fn isl_basic_set_inequalities_matrix(set: Raw, a: c_int, b: c_int, c: c_int, d: c_int) -> Raw;
    pub fn isl_basic_set_dim(set: Raw, kind: c_int) -> c_int;
    pub fn isl_basic_set_get_div(set: Raw, index: c_int) -> Raw;
    pub fn isl_basic_set_free(set: Raw) -> Raw;
    pub fn isl_basic_set_list_size(list: Raw) -> c_int;
    pub fn isl_basic_set_list_get_at(list: Raw, index: c_int) -> Raw;
    pub fn isl_basic_set_list_free(list: Raw) -> Raw;

    pub fn isl_set_empty(space: Raw) -> Raw;
    pub fn isl_set_from_basic_set(set: Raw) -> Raw;
    pub fn isl_set_copy(set: Raw) -> Raw;
    pub fn isl_set_free(set: Raw) -> Raw;
    pub fn isl_set_get_space(set: Raw) -> Raw;
    pub fn isl_set_universe(space: Raw) -> Raw;
    pub fn isl_set_get_basic_set_list(set: Raw) -> Raw;
    pub fn isl_set_union(left: Raw, right: Raw) -> Raw;
    pub fn isl_set_intersect(left: Raw, right: Raw) -> Raw;
    pub fn isl_set_subtract(left: Raw, right: Raw) -> Raw;
    pub fn isl_set_gist(set: Raw, known: Raw) -> Raw;
    pub fn isl_set_coalesce(set: Raw) -> Raw;
    pub fn isl_set_make_disjoint(set: Raw) -> Raw;
    pub fn isl_set_compute_divs(set: Raw) -> Raw;
    pub fn isl_set_remove_divs(set: Raw) -> Raw;
    pub fn isl_set_remove_redundancies(set: Raw) -> Raw;
    pub fn isl_set_project_out(set: Raw, kind: c_int, first: c_uint, count: c_uint) -> Raw;
    pub fn isl_set_remove_dims(set: Raw, kind: c_int, first: c_uint, count: c_uint) -> Raw;
    pub fn isl_set_move_dims(set: Raw, to: c_int, at: c_uint, from: c_int, first: c_uint, n: c_uint) -> Raw;
    pub fn isl_set_set_dim_id(set: Raw, kind: c_int, index: c_uint, id: Raw) -> Raw;
    pub fn isl_set_set_tuple_id(set: Raw, id: Raw) -> Raw;
    pub fn isl_set_params(set: Raw) -> Raw;
    pub fn isl_set_flatten(set: Raw) -> Raw;
    pub fn isl_set_is_empty(set: Raw) -> c_int;
    pub fn isl_set_dim_min_val(set: Raw, index: c_int) -> Raw;
    pub fn isl_set_dim_max_val(set: Raw, index: c_int) -> Raw;
    pub fn isl_set_sample_point(set: Raw) -> Raw;
    pub fn isl_point_is_void(point: Raw) -> c_int;
    pub fn isl_point_get_coordinate_val(point: Raw, kind: c_int, index: c_int) -> Raw;
    pub fn isl_point_free(point: Raw) -> Raw;

    pub fn isl_map_from_range(set: Raw) -> Raw;
    pub fn isl_map_move_dims(map: Raw, to: c_int, at: c_uint, from: c_int, first: c_uint, n: c_uint) -> Raw;
    pub fn isl_map_lexmax(map: Raw) -> Raw;
    pub fn isl_map_wrap(map: Raw) -> Raw;

    pub fn isl_union_set_from_set(set: Raw) -> Raw;
    pub fn isl_union_pw_aff_from_aff(aff: Raw) -> Raw;
    pub fn isl_union_pw_aff_union_add(left: Raw, right: Raw) -> Raw;
    pub fn isl_multi_union_pw_aff_from_union_pw_aff(aff: Raw) -> Raw;
    pub fn isl_schedule_from_domain(domain: Raw) -> Raw;
    pub fn isl_schedule_sequence(first: Raw, second: Raw) -> Raw;
    pub fn isl_schedule_insert_partial_schedule(schedule: Raw, dates: Raw) -> Raw;
    pub fn isl_schedule_get_root(schedule: Raw) -> Raw;
    pub fn isl_schedule_free(schedule: Raw) -> Raw;
    pub fn isl_schedule_node_child(node: Raw, index: c_int) -> Raw;
    pub fn isl_schedule_node_band_member_set_ast_loop_type(node: Raw, member: c_int, kind: c_int) -> Raw;
    pub fn isl_schedule_node_get_schedule(node: Raw) -> Raw;
    pub fn isl_schedule_node_free(node: Raw) -> Raw;
    pub fn isl_schedule_node_get_ctx(node: Raw) -> Raw;
    pub fn isl_schedule_node_get_type(node: Raw) -> c_int;
    pub fn isl_schedule_node_get_schedule_depth(node: Raw) -> c_int;
    pub fn isl_schedule_node_insert_guard(node: Raw, guard: Raw) -> Raw;
    pub fn isl_schedule_map_schedule_node_bottom_up(
        schedule: Raw,
        change: unsafe extern "C" fn(node: Raw, user: Raw) -> Raw,
        user: Raw,
    ) -> Raw;

    pub fn isl_ast_build_from_context(parameters: Raw) -> Raw;
    pub fn isl_ast_build_node_from_schedule(build: Raw, schedule: Raw) -> Raw;
    pub fn isl_ast_build_free(build: Raw) -> Raw;
    pub fn isl_ast_node_get_type(node: Raw) -> c_int;
    pub fn isl_ast_node_for_get_iterator(node: Raw) -> Raw;
    pub fn isl_ast_node_for_get_init(node: Raw) -> Raw;
    pub fn isl_ast_node_for_get_cond(node: Raw) -> Raw;
    pub fn isl_ast_node_for_get_inc(node: Raw) -> Raw;
    pub fn isl_ast_node_for_get_body(node: Raw) -> Raw;
    pub fn isl_ast_node_if_get_cond(node: Raw) -> Raw;
    pub fn isl_ast_node_mark_get_id(node: Raw) -> Raw;
    pub fn isl_ast_node_mark_get_node(node: Raw) -> Raw;
    pub fn isl_schedule_node_insert_mark(node: Raw, mark: Raw) -> Raw;
    pub fn isl_ast_node_if_get_then_node(node: Raw) -> Raw;
    pub fn isl_ast_node_if_has_else_node(node: Raw) -> c_int;
    pub fn isl_ast_node_if_get_else_node(node: Raw) -> Raw;
    pub fn isl_ast_node_block_get_children(node: Raw) -> Raw;
    pub fn isl_ast_node_user_get_expr(node: Raw) -> Raw;
    pub fn isl_ast_node_free(node: Raw) -> Raw;
    pub fn isl_ast_node_list_size(list: Raw) -> c_int;
    pub fn isl_ast_node_list_get_at(list: Raw, index: c_int) -> Raw;
    pub fn isl_ast_node_list_free(list: Raw) -> Raw;
    pub fn isl_ast_expr_get_type(expr: Raw) -> c_int;
    pub fn isl_ast_expr_id_get_id(expr: Raw) -> Raw;
    pub fn isl_ast_expr_int_get_val(expr: Raw) -> Raw;
    pub fn isl_ast_expr_op_get_type(expr: Raw) -> c_int;
    pub fn isl_ast_expr_op_get_n_arg(expr: Raw) -> c_int;
    pub fn isl_ast_expr_op_get_arg(expr: Raw, index: c_int) -> Raw;
    pub fn isl_ast_expr_free(expr: Raw) -> Raw;
}
