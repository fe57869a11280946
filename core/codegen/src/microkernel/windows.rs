//! Vectors that overlap in one row. Each iteration loads only the foremost, and takes the others from that and the
//! one before: a load that straddles two cache lines costs more than a shuffle.

use itertools::Itertools;
use kiln_math::{Condition, Constraint, Expr, Formula};

use crate::{Cell, Code, Range, Register, Variable};

#[derive(Default)]
pub struct Windows {
    pub before_loop: Vec<Code>,
    pub carried: Vec<Register>,
    /// For the start of each iteration. After them the `served` registers have their values.
    pub loads: Vec<Code>,
    pub served: Vec<Register>,
}

/// `reads` happen in every iteration and lane, of cells that the loop does not write. Registers from `spare` on are free.
pub fn find(reads: &[(Register, &Cell)], range: &Range, spare: usize) -> Windows {
    let mut windows = Windows::default();
    let Variable::Dimension(dimension) = range.variable else { return windows };
    let column = |cell: &Cell| cell.subscripts[cell.subscripts.len() - 1].constant_term();
    let row = |(_, cell): &(Register, &Cell)| {
        let (last, others) = cell.subscripts.split_last()?;
        let stands_still = |it: &Expr| !it.uses_iterator(dimension) && !it.uses_iterator(cell.lanes.variable);
        let advances = cell.lanes.stride(last) == Some(1)
            && kiln_scop::bounds::slope(last, dimension) == Some(cell.lanes.count);
        (advances && others.iter().all(stands_still))
            .then(|| (cell.array, others.to_vec(), last.variable_part()))
    };
    for key in reads.iter().filter_map(row).unique() {
        let mut own =
            reads.iter().filter(|read| row(read).as_ref() == Some(&key)).sorted_by_key(|it| -column(it.1));
        let Some(&(later, foremost)) = own.next() else { continue };
        let behind = own.map(|(register, cell)| (*register, column(foremost) - column(cell)));
        let behind = behind.filter(|&(_, by)| by <= foremost.lanes.count).collect_vec();
        let Some(&(_, reach)) = behind.last() else { continue };

        let earlier = Register(spare + windows.carried.len());
        let back = |it: &Expr| it.replace_iterator(dimension, &(Expr::iterator(dimension) - 1));
        let cell = Cell { subscripts: foremost.subscripts.iter().map(back).collect(), ..foremost.clone() };
        let lane = Expr::iterator(cell.lanes.variable);
        let mask = Condition::all(vec![Constraint::at_least(lane, Expr::constant(cell.lanes.count - reach))]);
        let dimensions =
            (0..dimension).map(|outer| Formula::Affine(Expr::iterator(outer))).chain([range.first.clone()]);
        let body = Box::new(Code::Load { register: earlier, cell, mask });
        windows.before_loop.push(Code::At { dimensions: dimensions.collect(), body });
        windows.carried.push(earlier);

        windows.loads.push(Code::Load { register: later, cell: foremost.clone(), mask: Condition::always() });
        let slides = behind.iter().copied().chain([(earlier, 0)]);
        windows.loads.extend(slides.map(|(register, by)| Code::Slide { register, earlier, later, by }));
        windows.served.extend(behind.iter().map(|it| it.0).chain([later]));
    }
    windows
}
