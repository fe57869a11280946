//! From MLIR to the form that is interpreted.

mod affine;
mod arithmetic;
mod control;
mod memrefs;
mod source;
mod vectors;

use std::rc::Rc;

use itertools::Itertools;
use kiln_ir::prelude::*;
use rustc_hash::FxHashMap;
pub use source::{Source, Symbols};

use crate::code::{Block, Foreign, Function, Instruction, Program, Register, Site};
use crate::scalar::{Number, Scalar};
use crate::signature::{Signature, lanes};

/// The registers of a value, one for each lane.
type Lanes = Rc<[Register]>;

/// No vector may have more lanes.
const MOST_LANES: usize = 1 << 16;

struct Decoder<'a, 'c> {
    source: &'a Source<'a, 'c>,
    signature: &'a Signature<'c>,
    symbols: &'a mut Symbols<'c>,
    program: Program<'c>,
    functions: FxHashMap<Key<OperationRef<'c>>, usize>,
    /// The region whose new loops are being decoded.
    region: Option<usize>,
    /// Whether the next worksharing loop is shared out among a team.
    is_in_team: bool,
    site: Site,
    scope: Scope<'c>,
}

/// What belongs to one function.
#[derive(Default)]
struct Scope<'c> {
    frame: Vec<Scalar>,
    values: FxHashMap<Key<Value<'c>>, Lanes>,
    constants: FxHashMap<i64, Register>,
    instructions: Vec<(Site, Instruction)>,
}

pub fn program<'c>(
    function: OperationRef<'c>,
    source: &Source<'_, 'c>,
    signature: &Signature<'c>,
    symbols: &mut Symbols<'c>,
) -> Program<'c> {
    let (program, functions, scope) = Default::default();
    let mut decoder = Decoder {
        source,
        signature,
        symbols,
        program,
        functions,
        region: None,
        is_in_team: false,
        site: Site(0),
        scope,
    };
    decoder.function(function);
    decoder.program
}

impl<'c> Decoder<'_, 'c> {
    fn function(&mut self, function: OperationRef<'c>) -> usize {
        if let Some(&number) = self.functions.get(&Key(function)) {
            return number;
        }
        let (number, outer) = (self.program.functions.len(), std::mem::take(&mut self.scope));
        self.functions.insert(Key(function), number);
        self.program.functions.push(Function::default());
        let entry = function.blocks()[0];
        let body = self.block(entry);
        let results =
            entry.terminator().map(OperationRef::all_operands).unwrap_or_default().into_iter().map(Value::ty);
        let returns_memref = results
            .flat_map(|ty| vec![ty.is_mem_ref() || ty.is_unranked_mem_ref(); lanes(ty).min(MOST_LANES)])
            .collect();
        let frame = std::mem::replace(&mut self.scope, outer).frame;
        self.program.functions[number] = Function { frame, body, returns_memref };
        number
    }

    fn block(&mut self, block: BlockRef<'c>) -> Block {
        let arguments = self.define_all(&block.arguments());
        self.nested(arguments, |decoder| decoder.operations(block))
    }

    /// A block that `fill` writes, which yields what `fill` returns.
    fn nested(&mut self, arguments: Vec<Register>, fill: impl FnOnce(&mut Self) -> Vec<Register>) -> Block {
        let (outer, site) = (std::mem::take(&mut self.scope.instructions), self.site);
        let yielded = fill(self);
        self.site = site;
        Block { arguments, instructions: std::mem::replace(&mut self.scope.instructions, outer), yielded }
    }

    /// Decodes a block in place, and returns what it yields.
    fn operations(&mut self, block: BlockRef<'c>) -> Vec<Register> {
        const ENDS: [&str; 9] = [
            "affine.yield",
            "scf.yield",
            "scf.condition",
            "scf.reduce",
            "scf.reduce.return",
            "scf.forall.in_parallel",
            "func.return",
            "omp.yield",
            "omp.terminator",
        ];
        for operation in block.operations() {
            if ENDS.contains(&operation.name_str()) {
                return self.all(&operation.all_operands());
            }
            self.site = Site(self.program.sites.len() as u32);
            self.program.sites.push(operation.location());
            if self.operation(operation).is_none() {
                self.emit(Instruction::Unknown(operation.name_str().to_owned()));
                self.define_all(&operation.all_results());
            }
        }
        Vec::new()
    }

    /// `None` for an operation that the checker has no meaning for.
    fn operation(&mut self, operation: OperationRef<'c>) -> Option<()> {
        let mut types = operation.operands().chain(operation.all_results()).map(Value::ty);
        if types.any(|ty| lanes(ty) > MOST_LANES || ty.is_vector() && ty.bytes().is_none()) {
            return None;
        }
        let known = match operation.name_str().split_once('.')?.0 {
            "affine" => self.affine(operation),
            "scf" | "cf" | "omp" | "func" => self.control(operation),
            "memref" => self.memref(operation),
            "vector" => self.vector(operation),
            "llvm" if is_disguise(operation) => {
                self.bind(operation.result_at(0), self.all(&operation.all_operands()))
            }
            _ => self.arithmetic(operation),
        };
        known.or_else(|| self.opaque(operation)).or_else(|| self.foreign(operation))
    }

    /// Only the source's own operations may go without a meaning, as both programs then have them in one place.
    fn foreign(&mut self, operation: OperationRef<'c>) -> Option<()> {
        let is_memref = |value: &Value| value.ty().is_mem_ref() || value.ty().is_unranked_mem_ref();
        let inside = operation.descendants();
        if self.region.is_some()
            || operation.block()?.terminator() == Some(operation)
            || operation.all_results().iter().any(is_memref)
            || inside.iter().any(|it| it.has_attribute(crate::APPLIED))
        {
            return None;
        }
        // What its regions take from around it counts as given to it.
        let used = inside
            .into_iter()
            .flat_map(OperationRef::all_operands)
            .filter(|it| self.scope.values.contains_key(&Key(*it)));
        let (memrefs, scalars): (Vec<_>, Vec<_>) = used.partition(is_memref);
        let memrefs = memrefs.iter().map(|&it| (self.one(it), Number::of(it.ty().element()))).collect();
        let mut results = Vec::new();
        for result in operation.all_results() {
            results.extend(self.define_all(&[result]).into_iter().map(|it| (it, Number::of(result.ty()))));
        }
        let scalars = self.all(&scalars);
        self.emit(Instruction::Foreign(Box::new(Foreign { scalars, memrefs, results })));
        Some(())
    }

    fn emit(&mut self, instruction: Instruction) {
        if let (Instruction::Store { .. } | Instruction::Atomic(_), Some(region)) =
            (&instruction, self.region)
        {
            let stores = &mut self.program.regions[region].stores;
            stores.extend((stores.last() != Some(&self.site)).then_some(self.site));
        }
        self.scope.instructions.push((self.site, instruction));
    }

    /// Emits an instruction that has one result.
    fn compute(&mut self, instruction: impl FnOnce(Register) -> Instruction) -> Register {
        let to = self.fresh();
        self.emit(instruction(to));
        to
    }

    /// It holds poison until something is put there.
    fn fresh(&mut self) -> Register {
        self.scope.frame.push(Scalar::POISON);
        Register(self.scope.frame.len() as u32 - 1)
    }

    fn constant(&mut self, bits: i64) -> Register {
        let frame = &mut self.scope.frame;
        *self.scope.constants.entry(bits).or_insert_with(|| {
            frame.push(Scalar::new(bits));
            Register(frame.len() as u32 - 1)
        })
    }

    fn bind(&mut self, value: Value<'c>, registers: impl Into<Lanes>) -> Option<()> {
        let registers: Lanes = registers.into();
        (registers.len() == lanes(value.ty())).then(|| drop(self.scope.values.insert(Key(value), registers)))
    }

    /// Gives the values registers of their own.
    fn define_all(&mut self, values: &[Value<'c>]) -> Vec<Register> {
        for &value in values {
            let registers = (0..lanes(value.ty()).min(MOST_LANES)).map(|_| self.fresh()).collect();
            self.scope.values.insert(Key(value), registers);
        }
        self.all(values)
    }

    fn lanes(&self, value: Value<'c>) -> Lanes {
        self.scope.values[&Key(value)].clone()
    }

    fn one(&self, value: Value<'c>) -> Register {
        self.scope.values[&Key(value)][0]
    }

    fn all(&self, values: &[Value<'c>]) -> Vec<Register> {
        values.iter().flat_map(|value| self.scope.values[&Key(*value)].iter().copied()).collect_vec()
    }
}

fn integers(operation: OperationRef, attribute: &str) -> Option<Vec<i64>> {
    operation.attribute(attribute).ok()?.as_integers()
}

/// Whether an attribute such as `#arith.fastmath<nnan, reassoc>` lists a flag.
fn has_flag(operation: OperationRef, attribute: &str, flags: &[&str]) -> bool {
    let text = operation.attribute(attribute).ok().map(|it| it.to_string()).unwrap_or_default();
    text.split(['<', '>', ',', ' ']).any(|word| flags.contains(&word))
}

/// It only hides its operand from LLVM.
fn is_disguise(operation: OperationRef) -> bool {
    let has = |name: &str, text: &str| {
        operation.attribute(name).ok().and_then(|it| it.as_string()).is_some_and(|it| it == text)
    };
    has("intrin", "llvm.arithmetic.fence") || has("asm_string", "") && has("constraints", "=r,0")
}
