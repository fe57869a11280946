//! The nests that Kiln does most to, and that chance alone would hardly draw. Their details are random.

use super::grow::Grower;
use super::{
    Access, Affine, Array, Carried, Handle, Layout, Loop, Manner, Operator, Statement, Style, Test, Unknown,
    Value,
};

impl Grower<'_> {
    pub(super) fn shape(&mut self) -> (Vec<Array>, Vec<Statement>) {
        self.elements.truncate(1);
        let (ranks, nest) = match self.random.u8(..13) {
            0 | 1 => (vec![2; 3], self.product()),
            2 => (vec![1, 2, 2], self.all_pairs()),
            3 | 4 => {
                let rank = self.pick(&[1, 2]);
                (vec![rank; 2], self.stencil(rank))
            }
            9 => (vec![2; 2], self.filter()),
            10 => (vec![2, 2, 1], self.scratch_row()),
            11 => (vec![2; 2], self.taps()),
            12 => (vec![2; 3], self.total()),
            _ => (vec![2; 3], self.map()),
        };
        let layout = self.pick(&[Layout::Static, Layout::Dynamic, Layout::Dynamic, Layout::Strided]);
        let array =
            |rank| Array { element: self.elements[0], rank, layout, is_global: false, has_table: false };
        (ranks.into_iter().map(array).collect(), nest)
    }

    /// Packed operands and register tiles. The sum is in its cell or in a scalar.
    fn product(&mut self) -> Vec<Statement> {
        let [left, right] = [(1, [2, 0]), (2, [0, 1])].map(|(array, mut iterators)| {
            if self.chance(25) {
                iterators.reverse();
            }
            Value::Load(cell(array, iterators))
        });
        let term = self.term(left, right);
        let inner = if self.random.bool() {
            let sum = combined(Operator::Add, Value::Load(cell(0, [2, 1])), term);
            self.over(vec![Statement::Store(cell(0, [2, 1]), sum)])
        } else {
            let sum =
                self.carrying(Value::Constant(0), combined(Operator::Add, Value::Variable(0), term), vec![]);
            vec![Statement::For(sum), Statement::Store(cell(0, [1, 0]), Value::Variable(0))]
        };
        let columns = self.over(inner);
        self.over(columns)
    }

    /// A short sum for each pair of points, gathered into one scalar or into one for each point.
    fn all_pairs(&mut self) -> Vec<Statement> {
        let [left, right] = [(1, 2), (2, 1)].map(|(array, point)| Value::Load(cell(array, [point, 0])));
        let sum = combined(Operator::Add, Value::Variable(0), self.term(left, right));
        let mut pair = self.carrying(Value::Constant(0), sum, vec![]);
        pair.upper = vec![Affine { constant: self.pick(&[2, 3, 5]), ..Affine::default() }];
        let (operator, is_total) = (self.pick(&[Operator::Add, Operator::Maximum]), self.chance(70));
        let initial = if is_total { Value::Variable(0) } else { Value::Constant(0) };
        let gathered = combined(operator, Value::Variable(1), Value::Variable(0));
        let row = Statement::For(self.carrying(initial, gathered, vec![Statement::For(pair)]));
        let store = Statement::Store(cell(0, [0, 0]), Value::Variable(0));
        match is_total {
            true => {
                vec![Statement::For(self.carrying(Value::Constant(0), Value::Variable(0), vec![row])), store]
            }
            false => self.over(vec![row, store]),
        }
    }

    /// One sum or maximum over all cells, perhaps of results that are stored too.
    fn total(&mut self) -> Vec<Statement> {
        let load = |array| Value::Load(cell(array, [1, 0]));
        let new =
            combined(Operator::Sum, combined(Operator::Sum, load(1), load(2)), self.term(load(1), load(2)));
        let body = Vec::from_iter(self.random.bool().then(|| Statement::Store(cell(0, [1, 0]), new)));
        let other = load(self.pick(&[0, 0, 1]));
        let term = if self.random.bool() { self.term(load(0), other) } else { other };
        let next =
            combined(self.pick(&[Operator::Add, Operator::Add, Operator::Maximum]), Value::Variable(0), term);
        let row = Statement::For(self.carrying(Value::Variable(0), next, body));
        // Terms are taken at once only where they are small beside the sum.
        let factors = (0..self.pick(&[0, 3, 7])).map(|_| Value::Constant(99));
        let start = factors.fold(load(1), |all, it| combined(Operator::Multiply, all, it));
        let all = self.carrying(start, Value::Variable(0), vec![row]);
        vec![Statement::For(all), Statement::Store(cell(2, [0, 0]), Value::Variable(0))]
    }

    /// Sweeps in a time loop, in place or to and fro, for skewed tiles and diamonds.
    fn stencil(&mut self, rank: usize) -> Vec<Statement> {
        let sweeps: &[_] = if self.chance(30) { &[(0, 0)] } else { &[(0, 1), (1, 0)] };
        let offsets = [[0, -1], [0, 1], [-1, 0], [1, 0]];
        let sweep = |&(from, to): &(usize, usize)| {
            let neighbour = |offset: &[i64; 2]| {
                let mut cell = cell(from, [1, 0]);
                cell.subscripts.iter_mut().zip(offset).for_each(|(subscript, by)| subscript.constant = *by);
                Value::Load(cell)
            };
            let centre = neighbour(&[0, 0]);
            let sum =
                offsets[..2 * rank].iter().map(neighbour).fold(centre, |a, b| combined(Operator::Sum, a, b));
            (0..rank).fold(Statement::Store(cell(to, [1, 0]), sum), |body, _| {
                Statement::For(up_to("n", vec![body]))
            })
        };
        vec![Statement::For(up_to("m", sweeps.iter().map(sweep).collect()))]
    }

    /// A window along a row or a column. Beyond the borders it reads another cell or a constant, or it is cut off.
    fn filter(&mut self) -> Vec<Statement> {
        let (source, along, radius) = (self.pick(&[1, 1, 1, 0]), self.pick(&[0, 1, 1]), self.pick(&[1, 2]));
        let sizes = [self.pick(&["n", "m"]), self.pick(&["n", "m"])];
        let (outer, inner, size) =
            (Unknown::Iterator(2 - along), Unknown::Iterator(0), Unknown::Size(sizes[along]));
        let affine =
            |terms: &[(i64, Unknown)], constant| Affine { terms: terms.to_vec(), constant, division: None };
        let read = |subscript: Affine| {
            let mut cell = cell(source, [2, 1]);
            cell.subscripts[along] = subscript;
            Value::Load(cell)
        };
        let (at, room) =
            (affine(&[(1, outer), (1, inner)], 0), affine(&[(1, size), (-1, outer), (-1, inner)], -1));
        let mut term = read(at.clone());
        let ends = [(at, affine(&[], 0), 1), (room, affine(&[(1, size)], -1), -1)];
        let is_cut = self.chance(20);
        for (test, end, side) in ends.into_iter().filter(|_| !is_cut) {
            let beyond = match self.random.u8(..5) {
                0 => Value::Constant(0),
                1 => read(affine(&[(1, outer), (1, inner), (side, size)], 0)),
                _ => read(end),
            };
            term = Value::Clamp(test, Box::new([term, beyond]));
        }
        let operator = self.pick(&[Operator::Add, Operator::Sum]);
        let mut window =
            self.carrying(Value::Constant(0), combined(operator, Value::Variable(0), term), vec![]);
        (window.lower, window.upper) = (vec![affine(&[], -radius)], vec![affine(&[], radius + 1)]);
        window.lower.extend(is_cut.then(|| affine(&[(-1, Unknown::Iterator(1 - along))], 0)));
        let body = vec![Statement::For(window), Statement::Store(cell(0, [1, 0]), Value::Variable(0))];
        vec![Statement::For(up_to(sizes[0], vec![Statement::For(up_to(sizes[1], body))]))]
    }

    /// A row that each iteration fills up to one size, and reads up to another.
    fn scratch_row(&mut self) -> Vec<Statement> {
        let row = |g: &mut Self| {
            let mut cell = cell(2, [0, 0]);
            cell.subscripts.iter_mut().for_each(|it| it.constant = g.pick(&[0, 0, 1]));
            cell
        };
        let mut body = self.over(vec![Statement::Store(cell(2, [0, 0]), Value::Load(cell(1, [1, 0])))]);
        for _ in 0..self.pick(&[0, 1, 4]) {
            let old = Value::Load(if self.chance(70) { cell(1, [1, 0]) } else { row(self) });
            let store = Statement::Store(row(self), combined(Operator::Sum, old, Value::Constant(9)));
            body.extend(self.over(vec![store]));
        }
        let last = Statement::Store(cell(0, [1, 0]), Value::Load(row(self)));
        body.extend(self.over(vec![last]));
        self.over(body)
    }

    /// A few terms for each cell, whose subscripts C takes from a constant table.
    fn taps(&mut self) -> Vec<Statement> {
        let tap = Value::Index(just(Unknown::Iterator(0)));
        let read = Access { indirect: Some(Box::new(tap)), ..cell(self.pick(&[1, 1, 0]), [2, 1]) };
        let mut sum = self.carrying(
            Value::Constant(0),
            combined(Operator::Sum, Value::Variable(0), Value::Load(read)),
            vec![],
        );
        sum.upper = vec![Affine { constant: self.pick(&[3, 4, 8]), ..Affine::default() }];
        let columns =
            self.over(vec![Statement::For(sum), Statement::Store(cell(0, [1, 0]), Value::Variable(0))]);
        self.over(columns)
    }

    /// Any operations, cell by cell. Some results are used only under a condition.
    fn map(&mut self) -> Vec<Statement> {
        let load = |array| Value::Load(cell(array, [1, 0]));
        let body = self.some(1, 3, |g| {
            let (target, mut value) = (cell(g.pick(&[0, 0, 1]), [1, 0]), g.operation(load(1), load(2)));
            if g.chance(30) {
                value = combined(Operator::Add, value, g.operation(load(2), load(0)));
            }
            let test = Test::Data(combined(Operator::Bits, load(2), Value::Constant(g.pick(&[0, 20]))));
            match g.random.u8(..4) {
                0 => vec![Statement::If(test, vec![Statement::Store(target, value)], vec![])],
                1 => vec![
                    Statement::Let(g.elements[0], value),
                    Statement::If(test, vec![Statement::Store(target, Value::Variable(0))], vec![]),
                ],
                _ => vec![Statement::Store(target, value)],
            }
        });
        let columns = self.over(body.concat());
        self.over(columns)
    }

    fn term(&mut self, left: Value, right: Value) -> Value {
        if self.chance(25) { self.operation(left, right) } else { combined(Operator::Multiply, left, right) }
    }

    fn over(&mut self, body: Vec<Statement>) -> Vec<Statement> {
        vec![Statement::For(up_to(self.pick(&["n", "m"]), body))]
    }

    fn carrying(&mut self, initial: Value, next: Value, body: Vec<Statement>) -> Loop {
        let carried = vec![Carried { element: self.elements[0], initial, next }];
        Loop { carried, ..up_to(self.pick(&["n", "m"]), body) }
    }
}

fn up_to(size: &'static str, body: Vec<Statement>) -> Loop {
    let (lower, upper) = (vec![Affine::default()], vec![just(Unknown::Size(size))]);
    Loop { lower, upper, step: 1, limit: None, exit: None, style: Style::default(), carried: vec![], body }
}

fn just(unknown: Unknown) -> Affine {
    Affine { terms: vec![(1, unknown)], ..Affine::default() }
}

fn cell(array: usize, iterators: [usize; 2]) -> Access {
    let subscripts = iterators.map(|iterator| just(Unknown::Iterator(iterator)));
    Access { array, subscripts, indirect: None, handle: Handle::Own, manner: Manner::Plain }
}

fn combined(operator: Operator, left: Value, right: Value) -> Value {
    Value::Combine(operator, Box::new([left, right]))
}
