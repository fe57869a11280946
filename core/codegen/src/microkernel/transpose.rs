//! Vectors whose lanes lie in different rows. Where several are neighbours along those rows, the rows are accessed
//! in pieces, and shuffles turn the block around.

use itertools::Itertools;
use kiln_math::{Condition, Expr};
use kiln_scop::Scop;

use crate::{Cell, Code, Lanes, Register};

/// The most columns in a block. More would need too many registers.
pub const WIDEST_BLOCK: i64 = 8;

/// The registers of neighbouring columns, from left to right, and the cell of the first.
pub struct Block {
    registers: Vec<Register>,
    first: Cell,
}

/// The blocks that these vectors form. Each is accessed in all its lanes.
pub fn blocks(scop: &Scop, vectors: &[(Register, &Cell)]) -> Vec<Block> {
    let column = |cell: &Cell| cell.subscripts[cell.subscripts.len() - 1].constant_term();
    let rows = |(_, cell): &(Register, &Cell)| {
        let ((last, rows), count) = (cell.subscripts.split_last()?, cell.lanes.count);
        let crosses_rows = count > 1 && count.count_ones() == 1 && !last.uses_iterator(cell.lanes.variable);
        (crosses_rows && scop[cell.array].contiguous)
            .then(|| (cell.array, rows.to_vec(), last.variable_part(), count))
    };
    let mut blocks = Vec::new();
    for key in vectors.iter().filter_map(rows).unique() {
        let own = vectors.iter().filter(|it| rows(it).as_ref() == Some(&key));
        let own = own.sorted_by_key(|it| column(it.1)).collect_vec();
        for mut run in own.chunk_by(|left, right| column(left.1) + 1 == column(right.1)) {
            while run.len() > 1 {
                let block;
                (block, run) = run.split_at((1 << run.len().ilog2()).min(key.3.min(WIDEST_BLOCK) as usize));
                blocks.push(Block {
                    registers: block.iter().map(|it| it.0).collect(),
                    first: block[0].1.clone(),
                });
            }
        }
    }
    blocks
}

/// Code that uses the registers from `next` on.
struct Writer {
    code: Vec<Code>,
    next: usize,
}

impl Writer {
    fn fresh(&mut self) -> Register {
        self.next += 1;
        Register(self.next - 1)
    }

    fn shuffle(&mut self, sources: [Register; 2], lanes: impl Iterator<Item = i64>) -> Register {
        let register = self.fresh();
        self.code.push(Code::Shuffle { register, sources, lanes: lanes.collect() });
        register
    }

    /// Swaps the number of each vector with the place in its stretch of as many lanes, one bit at a time.
    fn turn(&mut self, mut vectors: Vec<Register>, count: i64) -> Vec<Register> {
        for bit in (0..vectors.len().ilog2()).map(|power| 1_i64 << power) {
            let swapped = (0..vectors.len() as i64).map(|number| {
                let sources = [number & !bit, number | bit].map(|it| vectors[it as usize]);
                let source =
                    |lane: i64| (lane & !bit | number & bit) + if lane & bit == 0 { 0 } else { count };
                self.shuffle(sources, (0..count).map(source))
            });
            vectors = swapped.collect();
        }
        vectors
    }
}

impl Block {
    /// The cells of one lane.
    fn row(&self, lane: i64) -> Cell {
        let Cell { array, subscripts, lanes } = &self.first;
        let mut subscripts = subscripts.iter().map(|it| lanes.pick(lane, it)).collect_vec();
        let last = subscripts.pop().expect("it has a column");
        subscripts.push(last + Expr::iterator(lanes.variable));
        Cell { array: *array, subscripts, lanes: Lanes { count: self.registers.len() as i64, ..*lanes } }
    }

    /// Loads the whole block where its first register was loaded. Registers from `spare` on are free.
    pub fn replace_loads(&self, places: &mut [Vec<Code>], spare: usize) {
        let is_own =
            |code: &Code| matches!(code, Code::Load { register, .. } if self.registers.contains(register));
        let first = places.iter().position(|codes| codes.iter().any(is_own)).expect("they are loaded");
        places.iter_mut().for_each(|codes| codes.retain(|code| !is_own(code)));
        places[first].extend(self.load(spare));
    }

    /// Stores it where its last register was stored.
    pub fn replace_stores(&self, places: &mut [Vec<Code>], spare: usize) {
        let is_own =
            |code: &Code| matches!(code, Code::Store { register, .. } if self.registers.contains(register));
        let last = places.iter().rposition(|codes| codes.iter().any(is_own)).expect("they are stored");
        places.iter_mut().for_each(|codes| codes.retain(|code| !is_own(code)));
        places[last].extend(self.store(spare));
    }

    fn load(&self, spare: usize) -> Vec<Code> {
        let (count, width) = (self.first.lanes.count, self.registers.len());
        let mut writer = Writer { code: Vec::new(), next: spare };
        let joined_rows = (0..width as i64).map(|first| {
            let load = |lane: i64| {
                let register = writer.fresh();
                writer.code.push(Code::Load { register, cell: self.row(lane), mask: Condition::always() });
                register
            };
            let mut pieces = (first..count).step_by(width).map(load).collect_vec();
            while pieces.len() > 1 {
                let lanes = 0..2 * count / pieces.len() as i64;
                pieces =
                    pieces.chunks(2).map(|pair| writer.shuffle([pair[0], pair[1]], lanes.clone())).collect();
            }
            pieces[0]
        });
        let joined_rows = joined_rows.collect();
        for (&register, column) in self.registers.iter().zip(writer.turn(joined_rows, count)) {
            writer.code.push(Code::Shuffle { register, sources: [column; 2], lanes: (0..count).collect() });
        }
        writer.code
    }

    fn store(&self, spare: usize) -> Vec<Code> {
        let (count, width) = (self.first.lanes.count, self.registers.len() as i64);
        let mut writer = Writer { code: Vec::new(), next: spare };
        let joined_rows = writer.turn(self.registers.clone(), count);
        for lane in 0..count {
            let start = lane / width * width;
            let register = writer.shuffle([joined_rows[(lane % width) as usize]; 2], start..start + width);
            writer.code.push(Code::Store { register, cell: self.row(lane), mask: Condition::always() });
        }
        writer.code
    }
}
