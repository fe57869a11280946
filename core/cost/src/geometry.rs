//! The shape of one piece under a schedule: which way each loop moves, and how long it is at given sizes.

use itertools::{Itertools, izip};
use kiln_math::{Atom, Condition, Constraint, Expr};
use kiln_scop::bounds::{Bounds, slope, stays_within};
use kiln_scop::{Mark, Piece, Result, Scop, sets};

/// The points at which a domain that is no box is looked at.
const POINTS: usize = 8;
/// A loop that nothing bounds is taken to be this long.
const ENDLESS: f64 = 1e9;

/// A direction in which one loop moves while the others stand still. Tile loops only cut the axes.
#[derive(Clone, Debug)]
pub struct Axis {
    /// The dimension inside which it stands still.
    pub level: usize,
    /// The loop that steps it. That is `level`, unless copies or lanes take `block` steps at a time.
    pub loop_level: usize,
    pub block: i64,
    pub is_lanes: bool,
    /// What one step adds to the iterators.
    pub step: Vec<i64>,
    expr: Expr,
}

/// A floor in a dimension: the edges of tiles or blocks.
struct Cut {
    level: usize,
    numerator: Expr,
    size: f64,
    /// What a step of each axis adds to the numerator.
    slopes: Vec<f64>,
    /// The first cut with the same slopes, whose tiles this one divides again.
    family: usize,
}

/// A convex part of the piece.
struct Case {
    /// Of each iterator, from the earlier ones.
    bounds: Vec<Bounds>,
    /// Those that are no bounds, such as `i % 4 > 0`.
    filters: Vec<Constraint>,
    /// Each bound, with what a step of each axis adds to it.
    walls: Vec<(Constraint, Vec<f64>)>,
    is_box: bool,
}

pub struct Geometry {
    pub axes: Vec<Axis>,
    depth: usize,
    /// From the values of the axes to the iterators.
    inverse: Vec<Vec<f64>>,
    /// How far apart the values of each iterator lie.
    strides: Vec<i64>,
    cuts: Vec<Cut>,
    cases: Vec<Case>,
}

/// Means over a piece's instances.
#[derive(Clone, Default)]
pub struct Extents {
    pub instances: f64,
    /// For each number of outer loops that stand still, the length of each axis.
    pub lengths: Vec<Vec<f64>>,
    /// How many iterations those loops have in all.
    pub runs: Vec<f64>,
    /// For each axis, its blocks for each step, and how many of them are full.
    pub blocks: Vec<[f64; 2]>,
}

impl Geometry {
    pub fn of(scop: &Scop, piece: &Piece) -> Result<Geometry> {
        let statement = &scop[piece.statement];
        let domain = statement.domain.and(&Condition::all(piece.conditions.clone()));
        let strides = (0..statement.depth()).map(|it| stride(&domain, it)).collect_vec();
        let (axes, inverse) = axes(piece, &strides);
        let along = |expr: &Expr| {
            let factors = expr.iterator_coefficients(statement.depth());
            axes.iter()
                .map(|axis| izip!(&factors, &axis.step).map(|(&it, &by)| it as f64 * by as f64).sum())
                .collect_vec()
        };
        let mut cuts: Vec<Cut> = Vec::new();
        for (level, dimension) in piece.dimensions.iter().enumerate() {
            for (atom, _) in dimension.expr.terms() {
                // Of the two tile loops that a wavefront adds up, the inner one is still to come.
                let is_later = dimension.expr.terms().len() > 1
                    && piece.dimensions[level + 1..].iter().any(|it| it.expr == atom.clone().into());
                if let (Atom::Floor(numerator, size), false, true) = (atom, is_later, dimension.is_real()) {
                    let slopes: Vec<f64> = along(numerator);
                    let family = cuts.iter().position(|it| it.slopes == slopes).unwrap_or(cuts.len());
                    cuts.push(Cut {
                        level,
                        numerator: (**numerator).clone(),
                        size: *size as f64,
                        slopes,
                        family,
                    });
                }
            }
        }
        let cases =
            domain.cases.iter().map(|case| Case::of(case, statement.depth(), &along)).try_collect()?;
        Ok(Geometry { axes, depth: piece.depth(), inverse, strides, cuts, cases })
    }

    /// How many iterations of the axis at each end of a run have only some copies or lanes of a block, since a bound
    /// depends on those.
    pub fn ragged(&self, axis: usize) -> f64 {
        let walls = self.cases.iter().take(1).flat_map(|it| &it.walls).filter(|it| it.1[axis] != 0.0);
        let width = |slopes: &Vec<f64>| {
            let others = izip!(&self.axes, slopes).enumerate().filter(|it| it.0 != axis);
            others
                .map(|(_, (other, slope))| (other.block - 1) as f64 * (slope / slopes[axis]).abs())
                .sum::<f64>()
        };
        let cuts =
            self.cuts.iter().filter(|it| it.slopes[axis] != 0.0 && it.level < self.axes[axis].loop_level);
        let leaning = cuts.filter(|it| it.slopes.iter().filter(|&&it| it != 0.0).count() > 1);
        walls.map(|it| width(&it.1)).chain(leaning.map(|it| width(&it.slopes))).sum()
    }

    /// The instance at which the axes have these values, or one near it.
    pub fn instance(&self, values: &[i64], parameters: &[i64]) -> Vec<i64> {
        let origin = vec![0; self.strides.len()];
        let own =
            izip!(&self.axes, values).map(|(axis, it)| (it - axis.expr.evaluate(&origin, parameters)) as f64);
        let own = own.collect_vec();
        self.inverse
            .iter()
            .map(|row| izip!(row, &own).map(|(it, by)| it * by).sum::<f64>().round() as i64)
            .collect()
    }

    /// The values of an axis that is one iterator between constant bounds.
    pub fn constant_values(&self, axis: &Axis) -> Option<Vec<i64>> {
        let iterator = (0..self.strides.len()).find(|&it| axis.expr == Expr::iterator(it))?;
        let ends = self.cases.iter().map(|case| {
            let constants = |ends: &[Expr]| ends.iter().map(Expr::as_constant).collect::<Option<Vec<_>>>();
            let Bounds { lower, upper } = &case.bounds[iterator];
            Some((constants(lower)?.into_iter().max()?, constants(upper)?.into_iter().min()?))
        });
        let (first, last) = ends.reduce(|all, own| Some((all?.0.min(own?.0), all?.1.max(own?.1))))??;
        (last - first < 1 << 10).then(|| (first..=last).step_by(self.strides[iterator] as usize).collect())
    }

    pub fn measure(&self, sizes: &[i64]) -> Extents {
        let count = self.axes.len();
        // Until the end, `lengths` adds up their inverses: a line of the piece counts once, however long it is.
        let mut sums = Extents {
            lengths: vec![vec![0.0; count]; self.depth + 1],
            blocks: vec![[0.0; 2]; count],
            ..Extents::default()
        };
        for case in &self.cases {
            let points = if case.is_box { 1 } else { POINTS };
            for number in 0..points {
                if let Some((point, weight)) = case.point(number, points, &self.strides, sizes) {
                    (0..count).for_each(|axis| self.add_line(&mut sums, case, axis, &point, weight, sizes));
                    sums.instances += weight;
                }
            }
        }
        let all = sums.instances;
        sums.blocks.iter_mut().flatten().for_each(|it| *it /= all.max(f64::MIN_POSITIVE));
        sums.lengths.iter_mut().flatten().for_each(|it| *it = if *it > 0.0 { all / *it } else { 1.0 });
        sums.runs.push(all.min(1.0));
        for (level, lengths) in sums.lengths.iter().enumerate().skip(1) {
            sums.runs.push((all / lengths.iter().product::<f64>()).max(sums.runs[level - 1]));
        }
        sums
    }

    /// For the line through `point` along one axis.
    fn add_line(
        &self,
        sums: &mut Extents,
        case: &Case,
        axis: usize,
        point: &[i64],
        weight: f64,
        sizes: &[i64],
    ) {
        let [back, ahead] = case.room(axis, point, sizes);
        let (length, own) = (back + ahead + 1.0, &self.axes[axis]);
        let (mut crossed, mut pieces) = ([0.0; 16], 1.0);
        let mut cuts = self.cuts.iter().filter(|it| it.slopes[axis] != 0.0).peekable();
        sums.lengths[0][axis] += weight / length;
        for level in 0..self.depth {
            while let Some(cut) = cuts.next_if(|it| it.level == level) {
                let (slope, before) = (cut.slopes[axis], &mut crossed[cut.family % 16]);
                let is_aligned = cut.numerator.terms().len() == 1 && case.is_box;
                let at = cut.numerator.evaluate(point, sizes) as f64;
                let [low, high] = [at - slope * back, at + slope * ahead].map(|it| it / cut.size);
                let edges = if is_aligned { high.floor() - low.floor() } else { high - low }.abs();
                pieces = (pieces + (edges - *before).max(0.0)).min(length);
                *before = edges.max(*before);
                if own.block > 1 && level == own.loop_level {
                    let last = high.max(low) + slope.abs() / cut.size;
                    let full = if is_aligned {
                        (last + 1e-9).floor() - low.min(high).ceil()
                    } else {
                        edges - 1.0 + 2.0 / cut.size
                    };
                    sums.blocks[axis][0] += weight * pieces / length;
                    sums.blocks[axis][1] += weight * full.clamp(0.0, pieces) / length;
                }
            }
            sums.lengths[level + 1][axis] += weight * if level < own.level { pieces / length } else { 1.0 };
        }
    }
}

impl Case {
    fn of(constraints: &[Constraint], depth: usize, along: &dyn Fn(&Expr) -> Vec<f64>) -> Result<Case> {
        let constraints =
            constraints.iter().filter(|it| !it.is_equality || it.expr.is_affine()).collect_vec();
        let innermost = |it: &Constraint| (0..depth).rfind(|&iterator| it.expr.uses_iterator(iterator));
        let is_bound = |it: &&Constraint| innermost(it).is_some_and(|own| slope(&it.expr, own).is_some());
        let (walls, filters): (Vec<Constraint>, Vec<Constraint>) =
            constraints.into_iter().cloned().partition(|it| is_bound(&it));
        let iterators =
            |it: &Constraint| (0..depth).filter(|&iterator| it.expr.uses_iterator(iterator)).count();
        let is_box = walls.iter().all(|it| iterators(it) == 1) && filters.iter().all(|it| iterators(it) == 0);
        let mut bounds = Vec::new();
        for iterator in 0..depth {
            let mut own =
                walls.iter().filter(|it| stays_within(&it.expr, iterator + 1)).cloned().collect_vec();
            // Without what inner loops imply, the points would miss a thin piece.
            if !is_box && iterator + 1 < depth {
                own.extend(sets::shadow(&walls, iterator + 1)?.unwrap_or_default());
            }
            bounds.push(Bounds::on(iterator, own.iter().unique()));
        }
        let walls = walls.into_iter().map(|it| (it.clone(), along(&it.expr))).collect();
        Ok(Case { bounds, filters, walls, is_box })
    }

    /// One of so many that are spread evenly along each iterator, with the instances that it stands for.
    fn point(&self, number: usize, points: usize, strides: &[i64], sizes: &[i64]) -> Option<(Vec<i64>, f64)> {
        let (mut point, mut weight) = (vec![0; strides.len()], 1.0 / points as f64);
        for (iterator, Bounds { lower, upper }) in self.bounds.iter().enumerate() {
            let first = lower.iter().map(|it| it.evaluate(&point, sizes)).max().unwrap_or(0);
            let last = upper.iter().map(|it| it.evaluate(&point, sizes)).min().unwrap_or(first);
            let count = (last.saturating_sub(first).div_euclid(strides[iterator]) as f64 + 1.0).min(ENDLESS);
            if count < 1.0 {
                return None;
            }
            let rank = (number * [1, 3, 5, 7][iterator % 4] + 3 * iterator) % points;
            // The small shift keeps points from all falling on the edges of tiles.
            let place = (rank as f64 + 0.45 + 0.013 * rank as f64) / points as f64;
            point[iterator] = first.saturating_add((place * count) as i64 * strides[iterator]);
            weight *= count;
        }
        self.filters.iter().all(|it| it.holds(&point, sizes)).then_some((point, weight))
    }

    /// How many steps an axis can take from `point`, back and ahead.
    fn room(&self, axis: usize, point: &[i64], sizes: &[i64]) -> [f64; 2] {
        let mut room = [ENDLESS; 2];
        for (wall, slopes) in self.walls.iter().filter(|it| it.1[axis] != 0.0) {
            if wall.is_equality {
                return [0.0; 2];
            }
            let (side, steps) =
                (&mut room[usize::from(slopes[axis] < 0.0)], wall.expr.evaluate(point, sizes) as f64);
            *side = side.min((steps / slopes[axis].abs()).floor().max(0.0));
        }
        room.map(|it| if it == ENDLESS { 0.0 } else { it })
    }
}

/// That of a loop with a step, whose domain says that its counter is a multiple.
fn stride(domain: &Condition, iterator: usize) -> i64 {
    let is_own = |expr: &Expr| expr.uses_iterator(iterator) && stays_within(expr, iterator + 1);
    let floors =
        domain.constraints().filter(|it| it.is_equality && is_own(&it.expr)).flat_map(|it| it.expr.floors());
    floors.filter(|it| it.1.uses_iterator(iterator)).map(|it| it.2).max().unwrap_or(1)
}

/// With the matrix that takes their values to the iterators.
fn axes(piece: &Piece, strides: &[i64]) -> (Vec<Axis>, Vec<Vec<f64>>) {
    let count = strides.len();
    let own = piece.dimensions.iter().enumerate().map(|(level, dimension)| {
        let floors = dimension.expr.terms().iter().filter(|term| matches!(term.0, Atom::Floor(..)));
        let floors = floors.map(|(atom, factor)| (Expr::from(atom.clone()), *factor)).collect_vec();
        let steps = |it: &kiln_scop::Dimension| floors.iter().any(|floor| floor.0 == it.expr);
        let loop_level = piece.dimensions[..level].iter().rposition(steps).filter(|_| !dimension.is_real());
        Axis {
            level,
            loop_level: loop_level.unwrap_or(level),
            block: loop_level.and(dimension.mark.copies()).unwrap_or(1),
            is_lanes: loop_level.is_some() && matches!(dimension.mark, Mark::Vector(_)),
            step: Vec::new(),
            expr: dimension.expr.clone() - floors.into_iter().map(|it| it.0 * it.1).sum::<Expr>(),
        }
    });
    let (level, step) = (piece.depth(), Vec::new());
    let spare = (0..count).map(|it| Axis {
        level,
        loop_level: level,
        block: 1,
        is_lanes: false,
        step: step.clone(),
        expr: Expr::iterator(it),
    });

    // Gauss-Jordan. A row has the factors of the iterators, and then those of the axes that it is made of.
    let (mut axes, mut rows) = (Vec::new(), Vec::<(usize, Vec<f64>)>::new());
    let eliminate = |row: &mut Vec<f64>, (pivot, by): &(usize, Vec<f64>)| {
        let factor = row[*pivot];
        izip!(row, by).for_each(|(own, other)| *own -= factor * other);
    };
    for axis in own.chain(spare) {
        let factors = axis.expr.iterator_coefficients(count).into_iter().map(|it| it as f64);
        let mut row = factors.chain((0..count).map(|it| f64::from(it == axes.len()))).collect_vec();
        rows.iter().for_each(|known| eliminate(&mut row, known));
        if let Some(pivot) = (0..count).find(|&it| row[it].abs() > 1e-9) {
            let new = (pivot, row.iter().map(|it| it / row[pivot]).collect());
            rows.iter_mut().for_each(|known| eliminate(&mut known.1, &new));
            rows.push(new);
            axes.push(axis);
        }
    }
    let inverse = rows.into_iter().sorted_by_key(|it| it.0).map(|it| it.1[count..].to_vec()).collect_vec();
    for (number, axis) in axes.iter_mut().enumerate() {
        let steps = |times: i64| {
            izip!(&inverse, strides).map(move |(row, &stride)| (row[number] * times as f64, stride))
        };
        let lands = |&times: &i64| {
            steps(times).all(|(it, by)| (it / by as f64 - (it / by as f64).round()).abs() < 1e-6)
        };
        axis.step = steps((1..=64).find(lands).unwrap_or(1)).map(|it| it.0.round() as i64).collect();
    }
    (axes, inverse)
}
