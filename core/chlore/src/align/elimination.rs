//! The row operations that turn one piece's matrix into another.
//!
//! This is an LU factorization that cares about the number of factors. Interchanges come first, and bring each
//! loop to the depth where it will end up. Then the rows are rewritten one by one, the cheapest first, each from
//! the rows as they stand at that moment. Several permutations are tried.

use itertools::Itertools;
use kiln_math::linear::{Combination, Span, content};

use super::operation::{Matrix, Operation, cost};

const MAX_PERMUTATIONS: usize = 24;

/// `None` unless the rows of the two matrices have the same span.
pub fn operations(from: &Matrix, to: &Matrix) -> Option<Vec<Operation>> {
    if !from.frozen.is_empty() {
        let free = (0..from.rows.len()).filter(|row| !from.frozen.contains(row)).collect_vec();
        let [from, to] = [from, to].map(|matrix| Matrix {
            rows: free.iter().map(|&row| matrix.rows[row].clone()).collect(),
            frozen: Vec::new(),
            ..*matrix
        });
        return Some(operations(&from, &to)?.iter().map(|it| it.renumbered(|row| free[row])).collect());
    }
    let count = from.rows.len();
    if (0..count).all(|row| from.linear(row) == to.linear(row)) {
        return Some((0..count).filter_map(|row| shift(row, from.offset(row), to.offset(row))).collect());
    }
    let mut best: Option<Vec<Operation>> = None;
    for order in permutations(from, to)? {
        let swaps = swaps(&order);
        let unequal = (0..count).filter(|&row| from.rows[order[row]] != to.rows[row]).count();
        let least = (swaps.len() + unequal) * Operation::CLASSICAL_COST;
        for style in STYLES {
            if best.as_ref().is_some_and(|best| cost(best) <= least) {
                break;
            }
            if style.shift_early
                && (0..count).all(|row| content(from.offset(row)) + content(to.offset(row)) == 0)
            {
                continue;
            }
            let found = rewrite(from, to, swaps.clone(), style);
            best = best.into_iter().chain(found).min_by_key(|operations| cost(operations));
        }
    }
    best
}

#[derive(Clone, Copy)]
struct Style {
    /// Shift a row before others are skewed by it, so that they inherit the shift.
    shift_early: bool,
    /// Among rows of equal cost, rewrite the innermost first.
    inner_first: bool,
}

const STYLES: [Style; 4] = [
    Style { shift_early: false, inner_first: false },
    Style { shift_early: false, inner_first: true },
    Style { shift_early: true, inner_first: false },
    Style { shift_early: true, inner_first: true },
];

fn rank(matrix: &Matrix) -> Option<usize> {
    Some(Span::of(matrix.variables, (0..matrix.rows.len()).map(|row| matrix.linear(row))).ok()?.rank())
}

fn combination(matrix: &Matrix, rows: impl Iterator<Item = usize>, target: &[i64]) -> Option<Combination> {
    Combination::of(rows.map(|row| matrix.linear(row)), target)
}

/// Promising answers to "which old row becomes row `k`?", the most promising first.
fn permutations(from: &Matrix, to: &Matrix) -> Option<Vec<Vec<usize>>> {
    let count = from.rows.len();
    let rank = rank(from).filter(|&old| Some(old) == rank(to))?;
    let sources = |row: usize| {
        let Combination { factors, denominator } = combination(from, 0..count, to.linear(row))?;
        let unlikeness = |source: usize| match factors[source].abs() {
            _ if from.linear(source) == to.linear(row) => 0,
            0 => 3,
            factor if factor == denominator => 1,
            _ => 2,
        };
        let possible = (0..count).filter(|&source| unlikeness(source) < 3 || rank < count);
        Some(possible.map(|source| (unlikeness(source), source)).collect_vec())
    };
    // A beam search, which charges for each row that moves or changes.
    let mut orders = vec![(0, Vec::new())];
    for row in 0..count {
        let sources = sources(row)?;
        let pairs = orders.iter().cartesian_product(&sources);
        let longer = pairs.filter(|((_, order), (_, source))| !order.contains(source)).map(
            |((charge, order), &(unlikeness, source))| {
                (charge + 2 * unlikeness + usize::from(source != row), [&order[..], &[source]].concat())
            },
        );
        orders = longer.k_smallest(MAX_PERMUTATIONS).collect();
    }
    // The identity wins ties, since it leaves every name where it is.
    let identity = (0..count).collect_vec();
    Some([identity].into_iter().chain(orders.into_iter().map(|order| order.1)).unique().collect())
}

fn swaps(order: &[usize]) -> Vec<Operation> {
    let mut current = (0..order.len()).collect_vec();
    let mut swaps = Vec::new();
    for (row, wanted) in order.iter().enumerate() {
        if let Some(other) = current.iter().position(|source| source == wanted).filter(|&other| other != row)
        {
            current.swap(row, other);
            swaps.push(Operation::swap(row, other));
        }
    }
    swaps
}

fn rewrite(from: &Matrix, to: &Matrix, mut done: Vec<Operation>, style: Style) -> Option<Vec<Operation>> {
    let mut matrix = from.clone();
    done.iter().try_for_each(|swap| swap.apply(&mut matrix))?;
    let rows = 0..matrix.rows.len();
    loop {
        let (finished, mut pending): (Vec<_>, Vec<_>) =
            rows.clone().partition(|&row| matrix.linear(row) == to.linear(row));
        for row in finished.iter().copied().filter(|_| style.shift_early || pending.is_empty()) {
            if let Some(shift) = shift(row, matrix.offset(row), to.offset(row)) {
                shift.apply(&mut matrix)?;
                done.push(shift);
            }
        }
        if pending.is_empty() {
            return Some(done);
        }
        if style.inner_first {
            pending.reverse();
        }
        let ways = pending.iter().flat_map(|&row| [classical(&matrix, to, row), reshapes(&matrix, to, row)]);
        let next = match ways.flatten().min_by_key(|operations| cost(operations)) {
            Some(operations) => operations,
            None => pivot(&matrix, to, &pending)?,
        };
        next.iter().try_for_each(|operation| operation.apply(&mut matrix))?;
        done.extend(next);
    }
}

/// When no row takes part in its own new value, one of them can once it has changed places with another.
fn pivot(matrix: &Matrix, to: &Matrix, pending: &[usize]) -> Option<Vec<Operation>> {
    pending.iter().cartesian_product(pending).find_map(|(&row, &other)| {
        let swap = Operation::swap(row, other);
        let mut swapped = matrix.clone();
        swap.apply(&mut swapped)?;
        Some([vec![swap], classical(&swapped, to, row)?].concat())
    })
}

/// Gives `row` its final variable part by scaling it and skewing it by the others.
fn classical(matrix: &Matrix, to: &Matrix, row: usize) -> Option<Vec<Operation>> {
    let (own, goal) = (matrix.linear(row), to.linear(row));
    let change = goal.iter().zip(own).map(|(goal, own)| goal - own).collect_vec();
    let weight = |other: &usize| matrix.linear(*other).iter().filter(|&&entry| entry != 0).count();
    let others = (0..matrix.rows.len()).filter(|&other| other != row).sorted_by_key(weight).collect_vec();
    let skewing = |by: &[usize]| {
        let Combination { factors, denominator } = combination(matrix, by.iter().copied(), &change)?;
        spell(matrix, to, row, denominator, by.iter().copied().zip(factors).collect(), denominator)
    };
    let scaling = |by: &[usize]| {
        let rows = [row].into_iter().chain(by.iter().copied());
        let Combination { factors, denominator } = combination(matrix, rows, goal)?;
        let skews = by.iter().copied().zip(factors[1..].iter().copied()).collect();
        (factors[0] != 0).then(|| spell(matrix, to, row, factors[0], skews, denominator))?
    };
    let mut ways = vec![skewing(&others), scaling(&others)];
    // Dependent rows allow several combinations, and one that uses a single row may have been passed over.
    if matrix.rows.len() > matrix.variables {
        let support =
            |other: &&usize| change.iter().zip(matrix.linear(**other)).all(|(a, b)| (*a == 0) == (*b == 0));
        ways.extend(others.iter().filter(support).map(|&other| skewing(&[other])));
    }
    ways.into_iter().flatten().min_by_key(|operations| cost(operations))
}

/// The operations for `row = (scale * row + sum of factor * other row) / divisor`.
fn spell(
    matrix: &Matrix,
    to: &Matrix,
    row: usize,
    scale: i64,
    skews: Vec<(usize, i64)>,
    divisor: i64,
) -> Option<Vec<Operation>> {
    let mut operations = Vec::new();
    if content(matrix.linear(row)) != 0 {
        operations.extend((scale < 0).then_some(Operation::Negate(row)));
        operations.extend((scale.abs() > 1).then_some(Operation::Multiply { row, factor: scale.abs() }));
    }
    let skews = skews.into_iter().filter(|skew| skew.1 != 0).sorted();
    operations.extend(skews.map(|(by, factor)| Operation::Skew { row, by, factor }));
    if divisor > 1 && content(to.linear(row)) != 0 {
        // Densify divides by all that it can, constant included, so the row must be an exact multiple first.
        let mut scaled = matrix.clone();
        operations.iter().try_for_each(|operation| operation.apply(&mut scaled))?;
        let multiple: Option<Vec<_>> =
            to.offset(row).iter().map(|entry| entry.checked_mul(divisor)).collect();
        operations.extend(shift(row, scaled.offset(row), &multiple?));
        let grain = content(&to.rows[row]);
        operations.push(Operation::Divide { row, factor: divisor.checked_mul(grain)? });
        operations.extend((grain > 1).then_some(Operation::Multiply { row, factor: grain }));
    }
    Some(operations)
}

/// Gives `row` its final variable part coefficient by coefficient, if no two instances share a timestamp on the way.
fn reshapes(matrix: &Matrix, to: &Matrix, row: usize) -> Option<Vec<Operation>> {
    let mut matrix = matrix.reshapable.then(|| matrix.clone())?;
    let mut operations = Vec::new();
    for iterator in 0..matrix.variables {
        let factor = to.rows[row][iterator] - matrix.rows[row][iterator];
        if factor != 0 {
            let reshape = Operation::Reshape { row, iterator, factor };
            reshape.apply(&mut matrix)?;
            (rank(&matrix)? == matrix.variables).then_some(())?;
            operations.push(reshape);
        }
    }
    Some(operations)
}

fn shift(row: usize, offset: &[i64], goal: &[i64]) -> Option<Operation> {
    let amount = || goal.iter().zip(offset).map(|(goal, own)| goal.saturating_sub(*own)).collect();
    (offset != goal).then(|| Operation::Shift { row, amount: amount() })
}
