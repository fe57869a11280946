//! Runs a decoded program.

mod access;
mod control;
mod memrefs;

use crate::call::Call;
use crate::code::{Block, Instruction, Program, Register, Site};
use crate::memory::{Allocation, Threads};
use crate::report::place;
use crate::scalar::{Scalar, mix};
use crate::signature::{Parameter, Signature};
use crate::view::View;

/// What `omp_get_max_threads` answers: enough for each iteration to have a thread of its own.
pub const THREADS: i64 = 1 << 14;
/// How many cells, memrefs and observed values a run may keep.
const ROOM: usize = 1 << 23;

pub enum Stop {
    /// The program does something that has no meaning.
    Fault(String),
    /// The checker does not know what the program does.
    Unknown(String),
    TooLong,
}

type Result<T = ()> = std::result::Result<T, Box<Stop>>;

/// What an operation with unknown effects, or the caller, gets to see.
pub struct Observation {
    /// `None` for the function's results.
    pub site: Option<Site>,
    pub scalars: Vec<Scalar>,
    pub arrays: Vec<(View, Vec<Scalar>)>,
    /// Of all the memory that the call was given.
    pub digest: Scalar,
}

pub struct Machine<'a> {
    program: &'a Program<'a>,
    call: &'a Call,
    steps: u64,
    steps_left: u64,
    room_used: usize,
    depth: usize,
    views: Vec<View>,
    /// The allocations that end with the function that is running.
    stack: Vec<usize>,
    next_address: i64,
    threads: Threads,
    /// The number of the running thread in its team, and whether the shared loop has work for the next.
    turn: (i64, bool),
    digest: Scalar,
    moving: Vec<Scalar>,
    pub allocations: Vec<Allocation>,
    pub observations: Vec<Observation>,
    /// By site, whether it has stored anything.
    pub has_stored: Vec<bool>,
    pub has_drawn_integers: bool,
    /// If it is set, a subscript past the end of a given array lengthens its shape here, and is no fault.
    pub needed_shapes: Option<Vec<Vec<i64>>>,
    /// A byte of an allocation, and the name by which it was last written.
    pub watched: Option<(usize, i64, String)>,
}

impl<'a> Machine<'a> {
    pub fn new(program: &'a Program<'a>, call: &'a Call, arrays: Vec<View>, steps: u64) -> Machine<'a> {
        let mut machine = Machine {
            program,
            call,
            steps,
            steps_left: steps,
            room_used: 0,
            depth: 0,
            views: arrays,
            stack: Vec::new(),
            next_address: 0,
            threads: Threads::default(),
            turn: (0, false),
            digest: Scalar::new(0),
            moving: Vec::new(),
            allocations: Vec::new(),
            observations: Vec::new(),
            has_stored: vec![false; program.sites.len()],
            has_drawn_integers: false,
            needed_shapes: None,
            watched: None,
        };
        for number in 0..machine.views.len() {
            let spans =
                machine.views.iter().filter(|view| view.allocation == number).map(|view| view.span.clone());
            let bytes = spans.reduce(|all, span| all.start.min(span.start)..all.end.max(span.end));
            machine.allocate(bytes.unwrap_or_default(), true);
        }
        machine
    }

    pub fn steps_taken(&self) -> u64 {
        self.steps - self.steps_left
    }

    pub fn run(&mut self, signature: &Signature) -> Result {
        let argument = |(index, parameter): (usize, &Parameter)| match *parameter {
            Parameter::Size(size, number) => number.fit(self.call.sizes[size]),
            Parameter::Data(number) => self.call.data.draw(mix(self.call.seed, index as i64), number),
            Parameter::Array(array) => array as i64,
        };
        let arguments = signature.parameters.iter().enumerate().map(argument).map(Scalar::new).collect();
        for (view, array) in self.views.iter().zip(&signature.arrays) {
            self.allocations[view.allocation].is_scratch = array.is_scratch;
        }
        let results = self.invoke(0, arguments)?;
        self.allocations.iter_mut().filter(|it| it.is_scratch).for_each(|it| it.cells.clear());
        let (mut scalars, mut memrefs) = (Vec::new(), Vec::new());
        for (result, &is_memref) in results.into_iter().zip(&self.program.functions[0].returns_memref) {
            if is_memref { &mut memrefs } else { &mut scalars }.push(result);
        }
        self.observe(None, scalars, &memrefs)
    }

    fn block(&mut self, block: &Block, frame: &mut Frame) -> Result {
        self.spend(block.instructions.len() as u64 + 1)?;
        for (site, instruction) in &block.instructions {
            let site = *site;
            match *instruction {
                Instruction::Arithmetic { to, arithmetic, operands: [left, right] } => {
                    frame[to] =
                        arithmetic.apply(frame[left], frame[right]).map_err(|why| self.fault(site, why))?;
                }
                Instruction::Opaque { to, number, salt, ref operands } => {
                    let hash = operands.iter().fold(salt, |hash, &it| mix(hash, frame[it].bits));
                    let is_poison = operands.iter().any(|&it| frame[it].is_poison);
                    self.has_drawn_integers |= number.is_exact && number.width > 1;
                    frame[to] = Scalar { bits: self.call.data.draw(hash, number), is_poison };
                }
                Instruction::Select { to, condition, sides } => {
                    let Scalar { bits, is_poison } = frame[condition];
                    frame[to] = if is_poison { Scalar::POISON } else { frame[sides[usize::from(bits == 0)]] };
                }
                Instruction::Pick { to, index, ref lanes } => {
                    let lane = lanes.get(frame[index].bits as usize).filter(|_| !frame[index].is_poison);
                    frame[to] = lane.map_or(Scalar::POISON, |&lane| frame[lane]);
                }
                Instruction::Load { to, ref access, otherwise } => {
                    frame[to] = self.load(site, access, frame)?.unwrap_or(frame[otherwise]);
                }
                Instruction::Store { value, ref access } => self.store(site, frame[value], access, frame)?,
                Instruction::Atomic(ref update) => self.update(site, &update.0, &update.1, frame)?,
                Instruction::Memref { to, ref operation } => {
                    frame[to] = Scalar::new(self.memref_operation(site, operation, frame)?);
                }
                Instruction::Free(memref) => self.deallocate(site, frame[memref])?,
                Instruction::For(ref counted) => self.counted(site, counted, frame)?,
                Instruction::While(ref repeated) => self.repeated(site, repeated, frame)?,
                Instruction::If { condition, ref sides, ref results } => {
                    let side = &sides[usize::from(self.defined(site, frame[condition], "a condition")? == 0)];
                    self.block(side, frame)?;
                    self.assign(results, &side.yielded, frame);
                }
                Instruction::Team(ref body) => self.team(body, frame)?,
                Instruction::Call { function, ref arguments, ref results } => {
                    let values = self.invoke(function, arguments.iter().map(|&it| frame[it]).collect())?;
                    results.iter().zip(values).for_each(|(&to, value)| frame[to] = value);
                }
                Instruction::Foreign(ref foreign) => self.foreign(site, foreign, frame)?,
                Instruction::Abort => return Err(Stop::Fault("an assertion fails".to_owned()).into()),
                Instruction::Unknown(ref name) => {
                    let text = format!("the checker cannot run `{name}` at {}", self.place(site));
                    return Err(Stop::Unknown(text).into());
                }
            }
        }
        Ok(())
    }

    fn spend(&mut self, steps: u64) -> Result {
        self.steps_left = self.steps_left.checked_sub(steps).ok_or(Stop::TooLong)?;
        if self.room_used > ROOM { Err(Stop::TooLong.into()) } else { Ok(()) }
    }

    /// The bits of a value that decides something.
    fn defined(&self, site: Site, value: Scalar, role: &str) -> Result<i64> {
        match value.is_poison {
            true => Err(self.fault(site, &format!("{role} comes from unwritten memory or from an overflow"))),
            false => Ok(value.bits),
        }
    }

    #[cold]
    fn fault(&self, site: Site, why: &str) -> Box<Stop> {
        Stop::Fault(format!("at {}, {why}", self.place(site))).into()
    }

    pub fn place(&self, site: Site) -> String {
        place(self.program.sites[site.0 as usize])
    }
}

struct Frame(Vec<Scalar>);

impl std::ops::Index<Register> for Frame {
    type Output = Scalar;

    fn index(&self, register: Register) -> &Scalar {
        &self.0[register.0 as usize]
    }
}

impl std::ops::IndexMut<Register> for Frame {
    fn index_mut(&mut self, register: Register) -> &mut Scalar {
        &mut self.0[register.0 as usize]
    }
}
