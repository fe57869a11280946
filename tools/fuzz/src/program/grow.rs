//! Draws a program. Most subscripts and bounds are plain, so that there is something legal to do with it.

use std::array;

use fastrand::Rng;
use kiln_harness::Element;

use super::{
    Access, Affine, Array, Carried, Counter, DIVISORS, Form, Guard, Handle, Layout, Loop, Manner, Operator,
    Program, Repeat, Statement, Style, Test, Unknown, Value,
};

const MAX_DEPTH: usize = 3;
const ELEMENTS: [Element; 8] = {
    use Element::{F32, F64, I8, I16, I32, I64};
    [F32, F32, F64, F64, I8, I16, I32, I64]
};

impl Program {
    pub fn random(is_large: bool, random: &mut Rng) -> Program {
        // Kiln's time grows steeply with both, so few programs are long and odd at once.
        let statements =
            if random.u8(..25) == 0 { random.usize(4..=6) } else { [1, 1, 2, 2, 3][random.usize(..5)] };
        let oddness = [2, 5, 10, 20][random.usize(..if statements > 2 { 3 } else { 4 })];
        let is_irregular = random.u8(..5) < 2;
        let mut grower = Grower { random, oddness, is_irregular, statements, elements: vec![] };
        grower.elements = grower.some(1, 2, |g| g.pick(&ELEMENTS));
        let is_shaped = grower.chance(if is_large { 60 } else { 25 });
        let (mut arrays, body) = if is_shaped { grower.shape() } else { grower.anything() };
        arrays.iter_mut().for_each(|it| it.has_table = grower.irregularly(35));
        if arrays.len() > 1 && !is_shaped && grower.irregularly(30) {
            arrays[0] = Array { is_global: false, has_table: false, ..arrays[0] };
            arrays[1] = arrays[0];
        }
        arrays.push(Array { element: grower.elements[0], is_global: false, ..arrays[arrays.len() - 1] });
        Program { arrays, body, reassociates: grower.chance(25), is_large }
    }
}

pub(super) struct Grower<'a> {
    pub random: &'a mut Rng,
    /// The chance of each unusual feature, in percent.
    oddness: u32,
    /// Whether it is rich in what only an irregular region can hold.
    is_irregular: bool,
    /// How many more stores there are to be.
    statements: usize,
    pub elements: Vec<Element>,
}

impl Grower<'_> {
    fn anything(&mut self) -> (Vec<Array>, Vec<Statement>) {
        let arrays = self.some(2, 6, |g| Array {
            element: g.element(),
            rank: g.pick(&[0, 1, 1, 1, 2, 2, 2, 2, 2]),
            layout: match g.oddly() {
                true => Layout::Flat(g.pick(&[0, 3, 8, 40, -5])),
                false => g.pick(&[Layout::Static, Layout::Dynamic, Layout::Dynamic, Layout::Strided]),
            },
            is_global: g.oddly(),
            has_table: false,
        });
        let mut body = Vec::new();
        while self.statements > 0 {
            body.extend(self.statement(0));
        }
        (arrays, body)
    }

    pub fn chance(&mut self, percent: u32) -> bool {
        self.random.u32(..100) < percent
    }

    fn oddly(&mut self) -> bool {
        self.chance(self.oddness)
    }

    /// For what keeps Kiln from a nest, or slows it down.
    fn rarely(&mut self) -> bool {
        self.oddly() && self.chance(20)
    }

    fn irregularly(&mut self, percent: u32) -> bool {
        self.is_irregular && self.chance(percent)
    }

    pub fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.random.usize(..choices.len())]
    }

    pub fn some<T>(&mut self, least: usize, most: usize, mut one: impl FnMut(&mut Self) -> T) -> Vec<T> {
        (0..self.random.usize(least..=most)).map(|_| one(self)).collect()
    }

    fn element(&mut self) -> Element {
        self.elements[self.random.usize(..self.elements.len())]
    }

    fn block(&mut self, depth: usize) -> Vec<Statement> {
        let mut block = self.statement(depth);
        while self.statements > 0 && self.chance(40) {
            block.extend(self.statement(depth));
        }
        block
    }

    /// One statement, and perhaps another that uses its value.
    fn statement(&mut self, depth: usize) -> Vec<Statement> {
        if depth > 0 && self.irregularly(20) {
            let repeat = Statement::Repeat(self.repeat());
            return vec![repeat, self.store(Value::Variable(0))];
        } else if depth > 0 && self.irregularly(8) {
            let checked = if self.random.bool() { Value::Index(self.affine()) } else { self.value(0) };
            return [vec![Statement::Check(checked)], self.statement(depth)].concat();
        } else if depth < MAX_DEPTH && self.chance([95, 85, 25][depth]) {
            let nest = self.nest(depth);
            let is_reduction = !nest.carried.is_empty();
            let store = is_reduction.then(|| self.store(Value::Variable(0)));
            return [Statement::For(nest)].into_iter().chain(store).collect();
        }
        vec![if self.oddly() || self.irregularly(10) {
            let test = match self.random.bool() {
                true => Test::Affine(self.some(1, 2, |g| (g.affine(), g.chance(25)))),
                false => Test::Data(self.value(1)),
            };
            Statement::If(test, self.block(depth), if self.chance(40) { self.block(depth) } else { vec![] })
        } else if self.chance(10) {
            self.statements = self.statements.saturating_sub(1);
            Statement::Scratch {
                element: self.element(),
                length: self.random.bool().then(|| self.pick(&[2, 3, 8, 48])),
                on_heap: self.random.bool(),
                initial: self.value(1),
                body: (0..1 + usize::from(self.chance(40))).flat_map(|_| self.statement(depth)).collect(),
            }
        } else if self.chance(12) {
            Statement::Let(self.element(), self.value(1))
        } else {
            let value = self.value(2);
            self.store(value)
        }]
    }

    fn repeat(&mut self) -> Repeat {
        let next = Value::Combine(self.accumulation(), Box::new([Value::Variable(0), self.value(1)]));
        Repeat {
            trips: self.value(0),
            exit: self.random.bool().then(|| self.value(1)),
            carried: Carried { element: self.element(), initial: self.value(0), next },
            body: if self.chance(35) { self.block(MAX_DEPTH) } else { Vec::new() },
        }
    }

    fn store(&mut self, mut value: Value) -> Statement {
        self.statements = self.statements.saturating_sub(1);
        let mut cell = self.access();
        if self.chance(50) {
            value = Value::Combine(self.accumulation(), Box::new([Value::Load(cell.clone()), value]));
        }
        if self.oddly() && self.chance(35) {
            cell.manner = self.pick(&[Manner::Call, Manner::Atomic, Manner::Volatile, Manner::Vector]);
        } else if self.irregularly(8) {
            cell.manner = Manner::Copy;
        }
        Statement::Store(cell, value)
    }

    fn accumulation(&mut self) -> Operator {
        use Operator::{Add, Bits, Maximum, Minimum, Sum};
        self.pick(&[Sum, Sum, Sum, Sum, Add, Add, Add, Bits, Minimum, Maximum])
    }

    fn style(&mut self) -> Style {
        use Counter::{Byte, Int, Long, Size, Unsigned};
        use Form::{Countdown, DoWhile, Down, Inclusive, Parallel, UntilEqual, Up};
        Style {
            form: if self.irregularly(15) {
                self.pick(&[Form::Stepped, Form::Tiled])
            } else if self.chance(30) {
                self.pick(&[Inclusive, Down, Down, Countdown, UntilEqual, DoWhile, Parallel])
            } else {
                Up
            },
            counter: self.pick(&[Int, Int, Int, Int, Long, Long, Unsigned, Unsigned, Size, Size, Byte]),
            is_far: self.oddly(),
            escapes: self.oddly(),
            swaps: self.irregularly(50),
        }
    }

    fn nest(&mut self, depth: usize) -> Loop {
        let mut lower = vec![Affine { constant: self.pick(&[0, 0, 0, 1, 2, -3]), ..Affine::default() }];
        let mut upper = vec![match self.chance(20) {
            true => Affine { constant: self.pick(&[1, 3, 8, 16, 19, 33]), ..Affine::default() },
            false => {
                Affine { terms: vec![(1, self.size())], constant: self.pick(&[0, 0, -1, 1]), division: None }
            }
        }];
        if depth > 0 && self.chance(20) {
            let triangular = self.near(0);
            *if self.random.bool() { &mut lower } else { &mut upper } = vec![triangular];
        }
        for bounds in [&mut lower, &mut upper] {
            if self.oddly() {
                bounds.push(self.affine());
            }
        }
        let step = if self.oddly() { self.pick(&[2, 3, 5]) } else { 1 };
        let count = if self.chance(15) { self.pick(&[1, 1, 2]) } else { 0 };
        self.statements = self.statements.saturating_sub(count);
        let carried = self.some(count, count, |g| Carried {
            element: g.element(),
            initial: g.value(0),
            next: match g.chance(80) {
                true => Value::Combine(g.accumulation(), Box::new([Value::Variable(0), g.value(1)])),
                false => g.value(1),
            },
        });
        let body = if count > 0 && self.chance(60) { vec![] } else { self.block(depth + 1) };
        let limit = (self.oddly() && self.chance(40)).then(|| self.access());
        let exit = (depth > 0 && self.irregularly(12)).then(|| self.value(1));
        Loop { lower, upper, step, limit, exit, style: self.style(), carried, body }
    }

    fn value(&mut self, height: usize) -> Value {
        use Operator::{Exotic, Maximum, Product, Sum};
        if height > 0 && self.oddly() {
            Value::Choose(self.random.bool(), Box::new(array::from_fn(|_| self.value(height - 1))))
        } else if height > 0 && self.chance(15) {
            let (left, right) = (self.value(height - 1), self.value(height - 1));
            self.operation(left, right)
        } else if height > 0 && self.chance(55) {
            let operator =
                if self.oddly() { self.pick(&[Maximum, Exotic]) } else { self.pick(&[Sum, Product]) };
            Value::Combine(operator, Box::new(array::from_fn(|_| self.value(height - 1))))
        } else {
            match self.random.u8(..20) {
                0 => Value::Constant(self.random.i8(..)),
                1 => Value::Index(self.affine()),
                2..=4 => Value::Variable(self.random.usize(..3)),
                _ => Value::Load(self.access()),
            }
        }
    }

    /// Any operation or conversion of the language.
    pub fn operation(&mut self, left: Value, mut right: Value) -> Value {
        let number = self.random.usize(..1 << 16);
        let operator = match self.random.u8(..10) {
            0 => return Value::Convert(self.pick(&ELEMENTS), self.random.bool(), Box::new(left)),
            1..=4 => Operator::Total(number),
            _ => Operator::Partial(
                number,
                self.pick(&[Guard::Absent, Guard::Absent, Guard::Branch, Guard::Select, Guard::Offset]),
            ),
        };
        if let (Operator::Partial(..), Value::Load(cell), true) = (operator, &mut right, self.chance(40)) {
            cell.array = DIVISORS;
        }
        Value::Combine(operator, Box::new([left, right]))
    }

    fn access(&mut self) -> Access {
        let mut iterators = [2, 1, 0];
        if self.chance(35) {
            self.random.shuffle(&mut iterators);
        }
        Access {
            array: if self.chance(20) { 0 } else { self.random.usize(..12) },
            subscripts: [iterators[1], iterators[2]]
                .map(|iterator| if self.oddly() { self.affine() } else { self.near(iterator) }),
            indirect: (self.rarely() || self.irregularly(12)).then(|| Box::new(self.value(0))),
            handle: if self.rarely() { self.pick(&[Handle::Alias, Handle::Shifted]) } else { Handle::Own },
            manner: if self.oddly() { Manner::Computed } else { Manner::Plain },
        }
    }

    fn size(&mut self) -> Unknown {
        Unknown::Size(self.pick(&["n", "m"]))
    }

    fn near(&mut self, iterator: usize) -> Affine {
        let constant = self.pick(&[0, 0, 0, 0, 0, 0, 1, -1, 2]);
        Affine { terms: vec![(1, Unknown::Iterator(iterator))], constant, division: None }
    }

    fn affine(&mut self) -> Affine {
        let mut terms = self.some(1, 2, |g| {
            let unknown =
                if g.chance(20) { g.size() } else { Unknown::Iterator(g.random.usize(..MAX_DEPTH)) };
            (g.pick(&[1, 1, 1, -1, -1, 2]), unknown)
        });
        let division =
            self.chance(30).then(|| (self.pick(&["mod", "floordiv", "ceildiv"]), self.random.i64(2..=4)));
        if self.rarely() {
            // Remainders whose lattices isl takes long to find, or the wrapping of a byte.
            terms.iter_mut().for_each(|term| term.0 *= self.pick(&[1, 7, 37]));
            return Affine { terms, constant: 250, division: Some(("mod", self.pick(&[11, 97, 256]))) };
        }
        Affine { terms, constant: self.random.i64(-4..=4), division }
    }
}
