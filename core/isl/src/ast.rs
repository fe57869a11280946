//! Loops that scan a tree of sets, from isl's AST generator.

use std::ffi::{CStr, CString, c_int, c_void};
use std::ptr::null_mut;

use kiln_math::{Expr, Formula, Operator};

use crate::context::{Context, Owned};
use crate::ffi::{self, PARAMETER, VARIABLE};
use crate::{Result, Set, Undecided};

/// The order in which to scan. A leaf's set has the parameters, then one variable for each loop around it.
pub enum LoopTree<Points = Set> {
    /// The number comes back in [`Ast::Leaf`].
    Leaf { number: usize, points: Points },
    /// The children share a loop, and run in order within it.
    Loop(Vec<LoopTree<Points>>),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Ast {
    /// One after the other.
    Block(Vec<Ast>),
    /// Scans coordinate number `depth`, up to and including `last`. Its variable is `Formula::Counter(counter)`.
    For { depth: usize, counter: usize, first: Formula, last: Formula, step: i64, body: Box<Ast> },
    /// Without an `else`, `otherwise` is an empty block.
    If { condition: Formula, then: Box<Ast>, otherwise: Box<Ast> },
    /// isl leaves out loops that run once and rescales strided ones, so a leaf is told its own coordinates.
    Leaf { number: usize, coordinates: Vec<Formula> },
}

impl Ast {
    /// The numbers of its leaves, in order.
    pub fn leaves(&self) -> Vec<usize> {
        match self {
            Ast::Block(children) => children.iter().flat_map(Ast::leaves).collect(),
            Ast::For { body, .. } => body.leaves(),
            Ast::If { then, otherwise, .. } => [then.leaves(), otherwise.leaves()].concat(),
            Ast::Leaf { number, .. } => vec![*number],
        }
    }

    /// Code that visits each point of each leaf once, for any values of the first `parameters` variables.
    pub fn scan(trees: &[LoopTree], parameters: usize) -> Result<Ast> {
        if trees.is_empty() {
            return Ok(Ast::Block(Vec::new()));
        }
        let scanner = Scanner { context: &Context::current(), parameters };
        let everything = Set::new(&crate::Polyhedron { variables: parameters, ..Default::default() });
        // SAFETY: each result is taken by the next call, or freed once.
        unsafe {
            let build =
                ffi::isl_ast_build_from_context(ffi::isl_set_params(scanner.name_parameters(&everything)));
            let build = Owned::new(build, ffi::isl_ast_build_free);
            let schedule = scanner.sequence(trees, 0);
            let schedule = ffi::isl_schedule_map_schedule_node_bottom_up(schedule, Some(anchor), null_mut());
            scanner.node(ffi::isl_ast_build_node_from_schedule(build.raw, schedule), 0)
        }
    }
}

/// Puts a guard that always holds on a leaf. Without one, isl shifts strided leaves onto a common lattice. It compares
/// each only with the first, and so reorders those that never meet that one in an iteration of the outer loops.
unsafe extern "C" fn anchor(
    node: *mut ffi::isl_schedule_node,
    _: *mut c_void,
) -> *mut ffi::isl_schedule_node {
    // SAFETY: the node is ours until it is returned. After a failure, the null makes isl give up.
    unsafe {
        if ffi::isl_schedule_node_get_type(node) != ffi::isl_schedule_node_leaf {
            return node;
        }
        let Ok(depth) = ffi::isl_schedule_node_get_schedule_depth(node).try_into() else {
            return ffi::isl_schedule_node_free(node);
        };
        let space = ffi::isl_space_set_alloc(ffi::isl_schedule_node_get_ctx(node), 0, depth);
        ffi::isl_schedule_node_insert_guard(node, ffi::isl_set_universe(space))
    }
}

struct Scanner<'a> {
    context: &'a Context,
    parameters: usize,
}

// SAFETY, for every block below: objects are null or owned, isl accepts null, and each is taken or freed once.
impl Scanner<'_> {
    fn id(&self, name: String) -> *mut ffi::isl_id {
        let name = CString::new(name).expect("a name has no zero byte");
        unsafe { ffi::isl_id_alloc(self.context.raw, name.as_ptr(), null_mut()) }
    }

    fn name_parameters(&self, set: &Set) -> *mut ffi::isl_set {
        assert_eq!(set.context.raw, self.context.raw, "sets from different budgets were mixed");
        let moved =
            unsafe { ffi::isl_set_move_dims(set.copy(), PARAMETER, 0, VARIABLE, 0, self.parameters as _) };
        (0..self.parameters).fold(moved, |set, index| unsafe {
            ffi::isl_set_set_dim_id(set, PARAMETER, index as _, self.id(format!("p{index}")))
        })
    }

    fn domain(&self, number: usize, points: &Set) -> *mut ffi::isl_set {
        unsafe { ffi::isl_set_set_tuple_id(self.name_parameters(points), self.id(format!("s{number}"))) }
    }

    fn sequence(&self, trees: &[LoopTree], depth: usize) -> *mut ffi::isl_schedule {
        let schedules = trees.iter().map(|tree| self.schedule(tree, depth));
        schedules
            .reduce(|first, second| unsafe { ffi::isl_schedule_sequence(first, second) })
            .unwrap_or_default()
    }

    fn schedule(&self, tree: &LoopTree, depth: usize) -> *mut ffi::isl_schedule {
        match tree {
            LoopTree::Leaf { number, points } => unsafe {
                ffi::isl_schedule_from_domain(ffi::isl_union_set_from_set(self.domain(*number, points)))
            },
            LoopTree::Loop(children) => unsafe {
                let dimensions = ffi::isl_multi_union_pw_aff_from_union_pw_aff(self.coordinate(tree, depth));
                let schedule =
                    ffi::isl_schedule_insert_partial_schedule(self.sequence(children, depth + 1), dimensions);
                let schedule = Owned::new(schedule, ffi::isl_schedule_free);
                let band = ffi::isl_schedule_node_child(ffi::isl_schedule_get_root(schedule.raw), 0);
                // Each leaf appears once, so code grows with the tree and no faster.
                let band =
                    ffi::isl_schedule_node_band_member_set_ast_loop_type(band, 0, ffi::isl_ast_loop_atomic);
                // The names of isl's counters are not promised to tell the depth.
                let band = ffi::isl_schedule_node_insert_mark(band, self.id(format!("d{depth}")));
                ffi::isl_schedule_node_get_schedule(Owned::new(band, ffi::isl_schedule_node_free).raw)
            },
        }
    }

    /// The function that gives coordinate `depth` on every leaf of `tree`.
    fn coordinate(&self, tree: &LoopTree, depth: usize) -> *mut ffi::isl_union_pw_aff {
        match tree {
            LoopTree::Leaf { number, points } => unsafe {
                let domain = Owned::new(self.domain(*number, points), ffi::isl_set_free);
                let space = ffi::isl_local_space_from_space(ffi::isl_set_get_space(domain.raw));
                ffi::isl_union_pw_aff_from_aff(ffi::isl_aff_var_on_domain(space, VARIABLE, depth as _))
            },
            LoopTree::Loop(children) => (children.iter().map(|child| self.coordinate(child, depth)))
                .reduce(|left, right| unsafe { ffi::isl_union_pw_aff_union_add(left, right) })
                .unwrap_or_default(),
        }
    }

    unsafe fn node(&self, node: *mut ffi::isl_ast_node, depth: usize) -> Result<Ast> {
        unsafe {
            let owned = Owned::new(node, ffi::isl_ast_node_free);
            let node = owned.raw;
            match self.context.count(ffi::isl_ast_node_get_type(node))? as c_int {
                ffi::isl_ast_node_for => self.for_node(node, depth),
                ffi::isl_ast_node_if => Ok(Ast::If {
                    condition: truth(self.expr(ffi::isl_ast_node_if_get_cond(node))?),
                    then: Box::new(self.node(ffi::isl_ast_node_if_get_then_node(node), depth)?),
                    otherwise: Box::new(
                        match self.context.count(ffi::isl_ast_node_if_has_else_node(node))? {
                            0 => Ast::Block(Vec::new()),
                            _ => self.node(ffi::isl_ast_node_if_get_else_node(node), depth)?,
                        },
                    ),
                }),
                ffi::isl_ast_node_block => {
                    let list =
                        Owned::new(ffi::isl_ast_node_block_get_children(node), ffi::isl_ast_node_list_free);
                    let count = self.context.count(ffi::isl_ast_node_list_size(list.raw))? as c_int;
                    let children =
                        (0..count).map(|at| self.node(ffi::isl_ast_node_list_get_at(list.raw, at), depth));
                    children.collect::<Result<_>>().map(Ast::Block)
                }
                ffi::isl_ast_node_mark => {
                    let depth = self.name(ffi::isl_ast_node_mark_get_id(node))?.1;
                    self.node(ffi::isl_ast_node_mark_get_node(node), depth)
                }
                ffi::isl_ast_node_user => {
                    let call = Owned::new(ffi::isl_ast_node_user_get_expr(node), ffi::isl_ast_expr_free);
                    let callee =
                        Owned::new(ffi::isl_ast_expr_op_get_arg(call.raw, 0), ffi::isl_ast_expr_free);
                    Ok(Ast::Leaf {
                        number: self.name(ffi::isl_ast_expr_id_get_id(callee.raw))?.1,
                        coordinates: self.operands(call.raw, 1)?,
                    })
                }
                _ => Err(unexpected("node")),
            }
        }
    }

    unsafe fn for_node(&self, node: *mut ffi::isl_ast_node, depth: usize) -> Result<Ast> {
        unsafe {
            let variable = self.expr(ffi::isl_ast_node_for_get_iterator(node))?;
            let condition = self.expr(ffi::isl_ast_node_for_get_cond(node))?;
            let step = self.expr(ffi::isl_ast_node_for_get_inc(node))?;
            // With isl's default of atomic upper bounds, the condition compares the variable with one bound.
            let (&Formula::Counter(counter), Formula::Apply(comparison, sides), Some(step)) =
                (&variable, condition, step.as_constant())
            else {
                return Err(unexpected("loop"));
            };
            let last = match (comparison, &sides[..]) {
                (Operator::LessOrEqual, [left, bound]) if *left == variable => bound.clone(),
                (Operator::Less, [left, bound]) if *left == variable => {
                    Formula::Apply(Operator::Subtract, vec![bound.clone(), Formula::constant(1)])
                }
                _ => return Err(unexpected("loop condition")),
            };
            let first = self.expr(ffi::isl_ast_node_for_get_init(node))?;
            let body = Box::new(self.node(ffi::isl_ast_node_for_get_body(node), depth)?);
            Ok(Ast::For { depth, counter, first, last, step, body })
        }
    }

    unsafe fn expr(&self, expr: *mut ffi::isl_ast_expr) -> Result<Formula> {
        unsafe {
            let owned = Owned::new(expr, ffi::isl_ast_expr_free);
            let expr = owned.raw;
            match self.context.count(ffi::isl_ast_expr_get_type(expr))? as c_int {
                ffi::isl_ast_expr_op => {
                    let kind = self.context.count(ffi::isl_ast_expr_op_get_type(expr))? as c_int;
                    Ok(apply(operator(kind)?, self.operands(expr, 0)?))
                }
                ffi::isl_ast_expr_id => Ok(match self.name(ffi::isl_ast_expr_id_get_id(expr))? {
                    ('p', index) => Formula::Affine(Expr::parameter(index)),
                    (_, counter) => Formula::Counter(counter),
                }),
                _ => self.context.known_integer(ffi::isl_ast_expr_int_get_val(expr)).map(Formula::constant),
            }
        }
    }

    unsafe fn operands(&self, expr: *mut ffi::isl_ast_expr, first: c_int) -> Result<Vec<Formula>> {
        unsafe {
            let count = self.context.count(ffi::isl_ast_expr_op_get_n_arg(expr))? as c_int;
            (first..count).map(|index| self.expr(ffi::isl_ast_expr_op_get_arg(expr, index))).collect()
        }
    }

    /// The letter and the number of a name: ours, or isl's `c0`, `c1`... for counters.
    unsafe fn name(&self, id: *mut ffi::isl_id) -> Result<(char, usize)> {
        unsafe {
            let id = Owned::new(id, ffi::isl_id_free);
            if id.raw.is_null() {
                return Err(self.context.failure());
            }
            let name = CStr::from_ptr(ffi::isl_id_get_name(id.raw)).to_string_lossy();
            let mut letters = name.chars();
            letters.next().zip(letters.as_str().parse().ok()).ok_or_else(|| unexpected("name"))
        }
    }
}

/// As in C, isl writes true and false as numbers.
fn truth(formula: Formula) -> Formula {
    formula.as_constant().map_or(formula, |value| (value != 0).into())
}

fn apply(operator: Operator, operands: Vec<Formula>) -> Formula {
    let operand = |(place, operand)| match (operator, place) {
        (Operator::And | Operator::Or, _) | (Operator::Select, 0) => truth(operand),
        _ => operand,
    };
    Formula::Apply(operator, operands.into_iter().enumerate().map(operand).collect())
}

/// isl's kinds of division differ only in what is known of them.
fn operator(kind: ffi::isl_ast_expr_op_type) -> Result<Operator> {
    Ok(match kind {
        ffi::isl_ast_expr_op_and | ffi::isl_ast_expr_op_and_then => Operator::And,
        ffi::isl_ast_expr_op_or | ffi::isl_ast_expr_op_or_else => Operator::Or,
        ffi::isl_ast_expr_op_max => Operator::Max,
        ffi::isl_ast_expr_op_min => Operator::Min,
        ffi::isl_ast_expr_op_minus => Operator::Negate,
        ffi::isl_ast_expr_op_add => Operator::Add,
        ffi::isl_ast_expr_op_sub => Operator::Subtract,
        ffi::isl_ast_expr_op_mul => Operator::Multiply,
        ffi::isl_ast_expr_op_div | ffi::isl_ast_expr_op_fdiv_q | ffi::isl_ast_expr_op_pdiv_q => {
            Operator::Divide
        }
        ffi::isl_ast_expr_op_pdiv_r | ffi::isl_ast_expr_op_zdiv_r => Operator::Modulo,
        ffi::isl_ast_expr_op_cond | ffi::isl_ast_expr_op_select => Operator::Select,
        ffi::isl_ast_expr_op_eq => Operator::Equal,
        ffi::isl_ast_expr_op_le => Operator::LessOrEqual,
        ffi::isl_ast_expr_op_lt => Operator::Less,
        ffi::isl_ast_expr_op_ge => Operator::GreaterOrEqual,
        ffi::isl_ast_expr_op_gt => Operator::Greater,
        _ => return Err(unexpected("operator")),
    })
}

fn unexpected(what: &str) -> Undecided {
    Undecided::Failed(format!("isl generated an unexpected {what}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_in_the_place_of_conditions_become_truths() {
        let numbers = || vec![Formula::constant(1), Formula::constant(0)];
        assert_eq!(
            apply(Operator::Or, numbers()),
            Formula::Apply(Operator::Or, vec![Formula::TRUE, Formula::FALSE])
        );
        assert_eq!(apply(Operator::Max, numbers()), Formula::Apply(Operator::Max, numbers()));
    }
}
