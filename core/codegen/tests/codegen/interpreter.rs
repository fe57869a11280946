//! Runs a planned program on values that record how they were computed, and panics at whatever a host may not do.

use std::collections::{BTreeMap, HashMap};
use std::hash::{DefaultHasher, Hash, Hasher};

use itertools::Itertools;
use kiln_codegen::{Cell, Code, Instance, Lanes, Program, Range, Register, Threads, Variable};
use kiln_math::{Condition, Expr, Formula, Operator};
use kiln_scop::{Access, ArrayId, Lifetime, Origin, Scop, StatementId};
use kiln_testing::brute_force::instances;

type Address = (ArrayId, Vec<i64>);

/// The program's own cells that a run has accessed, with the last value of those that it has written.
pub type Contents = BTreeMap<Address, Option<u64>>;

const UNDEFINED: u64 = 0;
/// No test has nearly so much work.
const LONGEST_LOOP: i64 = 1 << 20;

fn hash(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

fn value(scop: &Scop, statement: StatementId, iterators: &[i64], reads: &[u64]) -> u64 {
    match scop[statement].work.accumulator.map(|it| it.read) {
        _ if scop[statement].origin == Origin::Copy => reads[0],
        Some(sum) => reads[sum].wrapping_add(hash((statement, iterators, &reads[..sum], &reads[sum + 1..]))),
        None => hash((statement, iterators, reads)),
    }
}

/// A subscript that is not modelled has some small value.
fn address(access: &Access, iterators: &[i64], mut evaluate: impl FnMut(&Expr) -> i64) -> Address {
    let subscript = |it: &Option<Expr>| it.as_ref().map_or((hash(iterators) % 3) as i64, &mut evaluate);
    (access.array, access.subscripts.iter().map(subscript).collect())
}

pub fn source(scop: &Scop, parameters: &[i64]) -> Contents {
    let mut contents = Contents::new();
    for instance in instances(scop, &scop.original, parameters) {
        let iterators = &instance.iterators;
        let at = |access| address(access, iterators, |expr| expr.evaluate(iterators, parameters));
        let (writes, reads): (Vec<_>, Vec<_>) =
            scop[instance.statement].accesses.iter().partition(|it| it.is_write());
        let reads = reads
            .into_iter()
            .map(|it| contents.entry(at(it)).or_default().unwrap_or(hash(at(it))))
            .collect_vec();
        contents.insert(at(writes[0]), Some(value(scop, instance.statement, iterators, &reads)));
    }
    contents.retain(|(array, _), _| scop[*array].lifetime == Lifetime::Outside);
    contents
}

pub fn planned(program: &Program, parameters: &[i64]) -> Contents {
    let mut machine = Machine { program, parameters, ..Machine::new(program) };
    program.shared.iter().for_each(|&array| _ = machine.buffers.insert(array, HashMap::new()));
    machine.run(&program.code);
    machine.contents.retain(|(array, _), _| program.scop[*array].lifetime == Lifetime::Outside);
    machine.contents
}

/// Whether the test in front of the new loops lets them run. No array is too short.
pub fn is_entered(program: &Program, parameters: &[i64]) -> bool {
    let parameters = &[parameters, &vec![1 << 35; program.extents.len()]].concat();
    Machine { parameters, ..Machine::new(program) }.formula(&program.precondition()) == 1
}

struct Machine<'a> {
    program: &'a Program,
    parameters: &'a [i64],
    counters: HashMap<usize, i64>,
    dimensions: Vec<i64>,
    registers: HashMap<Register, Vec<u64>>,
    contents: Contents,
    buffers: HashMap<ArrayId, HashMap<Vec<i64>, u64>>,
    /// What the current iteration of a parallel loop has accessed, and whether it wrote.
    accessed: Vec<(Address, bool)>,
    /// The reductions of the current parallel loop, and the terms that they add when it ends.
    deferred: HashMap<StatementId, Vec<(Address, u64)>>,
}

impl<'a> Machine<'a> {
    fn new(program: &'a Program) -> Machine<'a> {
        let (counters, registers, contents, buffers, accessed, deferred) = Default::default();
        Machine {
            program,
            parameters: &[],
            counters,
            dimensions: vec![i64::MIN; 32],
            registers,
            contents,
            buffers,
            accessed,
            deferred,
        }
    }

    fn formula(&self, formula: &Formula) -> i64 {
        let (operator, values) = match formula {
            Formula::Affine(expr) => return expr.evaluate(&self.dimensions, self.parameters),
            Formula::Counter(counter) => return self.counters[counter],
            Formula::Apply(operator, operands) => {
                (operator, operands.iter().map(|it| self.formula(it)).collect_vec())
            }
        };
        match (operator, &values[..]) {
            (Operator::And, all) => (!all.contains(&0)).into(),
            (Operator::Or, all) => all.contains(&1).into(),
            (Operator::Max, all) => *all.iter().max().unwrap(),
            (Operator::Min, all) => *all.iter().min().unwrap(),
            (Operator::Negate, [only]) => -only,
            (Operator::Add, [left, right]) => left + right,
            (Operator::Subtract, [left, right]) => left - right,
            (Operator::Multiply, [left, right]) => left * right,
            (Operator::Divide, [left, right]) if *right > 0 => left.div_euclid(*right),
            (Operator::Modulo, [left, right]) if *right > 0 => left.rem_euclid(*right),
            (Operator::Select, [test, then, otherwise]) => *if *test == 1 { then } else { otherwise },
            (Operator::Equal, [left, right]) => (left == right).into(),
            (Operator::LessOrEqual, [left, right]) => (left <= right).into(),
            (Operator::Less, [left, right]) => (left < right).into(),
            (Operator::GreaterOrEqual, [left, right]) => (left >= right).into(),
            (Operator::Greater, [left, right]) => (left > right).into(),
            _ => panic!("cannot evaluate {formula:?}"),
        }
    }

    fn all(&self, exprs: &[Expr]) -> Vec<i64> {
        exprs.iter().map(|expr| expr.evaluate(&self.dimensions, self.parameters)).collect()
    }

    fn values(&self, range: &Range) -> Vec<(Variable, i64)> {
        let (first, last) = (self.formula(&range.first), self.formula(&range.last));
        assert!(last - first < LONGEST_LOOP, "a loop idles from {first} to {last}");
        (first..=last).step_by(range.step as usize).map(|value| (range.variable, value)).collect()
    }

    fn set(&mut self, (variable, value): (Variable, i64)) {
        match variable {
            Variable::Counter(counter) => _ = self.counters.insert(counter, value),
            Variable::Dimension(depth) => self.dimensions[depth] = value,
        }
    }

    /// Reads the cell, or writes `new` to it.
    fn visit(&mut self, address: Address, new: Option<u64>) -> u64 {
        self.accessed.push((address.clone(), new.is_some()));
        let Some(buffer) = self.program.buffers.iter().find(|buffer| buffer.array == address.0) else {
            let cell = self.contents.entry(address.clone()).or_default();
            *cell = new.or(*cell);
            return cell.unwrap_or(hash(address));
        };
        for ((subscript, origin), extent) in address.1.iter().zip(&buffer.origin).zip(&buffer.extents) {
            assert!(
                (0..self.formula(extent)).contains(&(subscript - self.formula(origin))),
                "{address:?} is outside"
            );
        }
        let cell =
            self.buffers.get_mut(&address.0).expect("it is allocated").entry(address.1).or_insert(UNDEFINED);
        *cell = new.unwrap_or(*cell);
        *cell
    }

    /// What `work` gives in each lane that `mask` lets through.
    fn lanes(
        &mut self,
        lanes: Lanes,
        mask: &Condition,
        mut work: impl FnMut(&mut Self, usize) -> u64,
    ) -> Vec<Option<u64>> {
        let each = (0..lanes.count).map(|lane| {
            self.dimensions[lanes.variable] = if lanes.count == 1 { i64::MIN } else { lane };
            mask.holds(&self.dimensions, self.parameters).then(|| work(self, lane as usize))
        });
        each.collect()
    }

    fn lane(&self, register: Register, lane: usize) -> u64 {
        let lanes = &self.registers[&register];
        lanes[if lanes.len() == 1 { 0 } else { lane }]
    }

    fn cell(&self, cell: &Cell) -> Address {
        (cell.array, self.all(&cell.subscripts))
    }

    fn target(&self, access: &Access, instance: &Instance) -> Address {
        address(access, &self.all(&instance.iterators), |expr| {
            expr.evaluate(&self.dimensions, self.parameters)
        })
    }

    fn run(&mut self, code: &Code) {
        match code {
            Code::Block(children) => children.iter().for_each(|child| self.run(child)),
            Code::For { range, carried, body, .. } => {
                for value in self.values(range) {
                    self.set(value);
                    self.scoped(body, carried);
                }
            }
            Code::Threads(threads) => self.threads(threads),
            Code::If { condition, then, otherwise } => {
                self.scoped(if self.formula(condition) == 1 { then } else { otherwise }, &[]);
            }
            Code::At { dimensions, body } => {
                let dimensions = dimensions.iter().map(|dimension| self.formula(dimension)).collect_vec();
                self.dimensions.fill(i64::MIN);
                self.dimensions[..dimensions.len()].copy_from_slice(&dimensions);
                self.run(body);
            }
            Code::Load { register, cell, mask } => {
                let lanes =
                    self.lanes(cell.lanes, mask, |machine, _| machine.visit(machine.cell(cell), None));
                self.registers
                    .insert(*register, lanes.into_iter().map(|it| it.unwrap_or(UNDEFINED)).collect());
            }
            Code::Store { register, cell, mask } => {
                assert_eq!(self.registers[register].len() as i64, cell.lanes.count);
                self.lanes(cell.lanes, mask, |it, lane| {
                    it.visit(it.cell(cell), Some(it.lane(*register, lane)))
                });
            }
            Code::Compute { instance, lanes, registers, accesses, mask, merges } => {
                self.compute(instance, *lanes, accesses.iter().zip_eq(registers).collect(), mask, *merges)
            }
            Code::Run { instance, lanes, accesses, mask } => {
                let (writes, reads): (Vec<_>, Vec<_>) = accesses.iter().partition(|it| it.is_write());
                let values = self.lanes(*lanes, mask, |it, _| {
                    let reads =
                        reads.iter().map(|access| it.visit(it.target(access, instance), None)).collect_vec();
                    value(&it.program.scop, instance.statement, &it.all(&instance.iterators), &reads)
                });
                self.lanes(*lanes, mask, |it, lane| it.visit(it.target(writes[0], instance), values[lane]));
            }
            Code::Total { instance, lanes, accesses, mask } => {
                self.lanes(*lanes, mask, |it, _| {
                    let (write, reads) = accesses.split_last().unwrap();
                    let reads =
                        reads.iter().map(|read| it.visit(it.target(read, instance), None)).collect_vec();
                    let new =
                        value(&it.program.scop, instance.statement, &it.all(&instance.iterators), &reads);
                    it.visit(it.target(write, instance), Some(new))
                });
            }
            Code::Prefetch { .. } => {}
            Code::Slide { register, earlier, later, by } => {
                let mut lanes = [&self.registers[earlier][..], &self.registers[later]].concat();
                let count = lanes.len() / 2;
                self.registers.insert(*register, lanes.drain(count - *by as usize..).take(count).collect());
            }
            Code::Shuffle { register, sources, lanes } => {
                let both = sources.map(|source| self.registers[&source].clone()).concat();
                self.registers.insert(*register, lanes.iter().map(|&lane| both[lane as usize]).collect());
            }
            Code::Start { register, lanes, .. } => {
                _ = self.registers.insert(*register, vec![0; lanes.count as usize])
            }
            Code::Combine { register, statement, cell, mask } => {
                let all = self.registers[register].iter().fold(0, |sum: u64, &term| sum.wrapping_add(term));
                self.lanes(cell.lanes, mask, |it, lane| {
                    let term =
                        (it.cell(cell), if cell.lanes.count == 1 { all } else { it.lane(*register, lane) });
                    match it.deferred.get_mut(statement) {
                        Some(terms) => terms.push(term),
                        None => it.add(term),
                    }
                    UNDEFINED
                });
            }
        }
    }

    fn add(&mut self, (address, term): (Address, u64)) {
        let old = self.visit(address.clone(), None);
        self.visit(address, Some(old.wrapping_add(term)));
    }

    fn scoped(&mut self, code: &Code, carried: &[Register]) {
        let mut outer = self.registers.clone();
        self.run(code);
        for register in carried {
            let before = outer.insert(*register, self.registers[register].clone());
            assert_eq!(
                before.map(|it| it.len()),
                Some(self.registers[register].len()),
                "a register changes its type"
            );
        }
        self.registers = outer;
    }

    fn compute(
        &mut self,
        instance: &Instance,
        lanes: Lanes,
        accesses: Vec<(&Access, &Register)>,
        mask: &Condition,
        merges: bool,
    ) {
        let scop = &self.program.scop;
        let (writes, reads): (Vec<_>, Vec<_>) =
            accesses.into_iter().partition(|(access, _)| access.is_write());
        let new = self.lanes(lanes, mask, |machine, lane| {
            let reads = reads.iter().map(|&(access, register)| match !access.is_exact() {
                true => machine.visit(machine.target(access, instance), None),
                false => machine.lane(*register, lane),
            });
            let reads = reads.collect_vec();
            value(scop, instance.statement, &machine.all(&instance.iterators), &reads)
        });
        let merged = new.iter().enumerate().map(|(lane, new)| {
            new.unwrap_or_else(|| if merges { self.lane(*writes[0].1, lane) } else { hash(lane) })
        });
        self.registers.insert(*writes[0].1, merged.collect());
    }

    fn threads(&mut self, threads: &Threads) {
        assert!((1..=self.formula(&threads.long_grain)).contains(&self.formula(&threads.grain)));
        self.deferred = threads.reductions.iter().map(|&statement| (statement, Vec::new())).collect();
        let mut before: HashMap<Address, bool> = HashMap::new();
        for iteration in
            threads.ranges.iter().map(|range| self.values(range)).multi_cartesian_product().collect_vec()
        {
            iteration.into_iter().for_each(|value| self.set(value));
            self.buffers.extend(threads.private.iter().map(|&array| (array, HashMap::new())));
            self.accessed.clear();
            self.scoped(&threads.body, &[]);
            self.accessed.retain(|((array, _), _)| !threads.private.contains(array));
            for (address, writes) in &self.accessed {
                assert!(
                    before.get(address).is_none_or(|wrote| !wrote && !writes),
                    "threads race on {address:?}"
                );
            }
            self.accessed
                .drain(..)
                .for_each(|(address, writes)| *before.entry(address).or_default() |= writes);
        }
        std::mem::take(&mut self.deferred).into_values().flatten().for_each(|term| self.add(term));
        self.buffers.retain(|array, _| !threads.private.contains(array));
    }
}
