//! Loops, branches, loads, stores and operations.

use std::collections::BTreeMap;
use std::ops::Index;

use crate::{Detail, Literal, Map, Operation, Operator, SourceLocation, Type};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct InstructionId(pub usize);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ValueId(pub usize);

#[derive(Clone, Debug, Default)]
pub struct Nest {
    /// The outermost instructions. The first and the last are loops.
    pub body: Vec<InstructionId>,
    /// The values of `body` that later code uses.
    pub results: Vec<ValueId>,
    /// Those that no block holds have run before the loops, and say how inputs relate: that one is `N - 1`.
    pub instructions: Vec<Instruction>,
    pub values: Vec<Value>,
    /// By the value that stands for its memory. Different ones are taken to share no element.
    pub arrays: BTreeMap<ValueId, Array>,
    /// What a stored script calls the arrays and scalars, in order of first use.
    pub array_names: Vec<String>,
    /// Whether a stored script may know its scalars by number, as `t0`, although they have names.
    pub numbers_scalars: bool,
    /// For stores and loops that carry values, the source's operation. Their statements are named after it.
    pub labels: std::collections::BTreeMap<InstructionId, String>,
    pub reach: Reach,
}

/// How much a region may hold. Scripts number a function's affine regions first, whatever else is taken around them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Reach {
    /// Loops with affine bounds.
    #[default]
    Affine,
    /// Also what has to be approximated, or looked at before the loops run.
    Irregular,
}

#[derive(Clone, Debug)]
pub struct Value {
    pub ty: Type,
    /// What the source calls it.
    pub name: Option<String>,
    /// Its number among the arguments of the function around the loops.
    pub argument: Option<usize>,
    /// The instruction that computes it, if that is an [`Action::Apply`] or an [`Action::Index`].
    pub definition: Option<InstructionId>,
}

#[derive(Clone, Debug)]
pub struct Array {
    pub element: Type,
    /// `None` where the size is known only at run time.
    pub extents: Vec<Option<i64>>,
    /// In elements, likewise.
    pub strides: Vec<Option<i64>>,
    /// Arrays with the same number are different members of one array of structs, and are known to be apart.
    pub family: Option<usize>,
    /// Whether LLVM tells it from other arrays without a test: a variable, an allocation or a `restrict` pointer.
    pub is_identified: bool,
    /// Whether its contents matter to nothing but one run of the nest.
    pub is_scratch: bool,
    /// The source declares it inside this many loops, each iteration of which finds it undefined.
    pub fresh_loops: usize,
    /// If it is shown as in Fortran, what the source adds to each subscript. It has those in the opposite order.
    pub lower_bounds: Option<Vec<i64>>,
    pub footprint: Footprint,
    /// If its rows are reached through pointers.
    pub table: Option<Table>,
}

/// How the host knows which cells an array has. Unless that is [`Footprint::Known`], subscripts may be negative, and
/// the host has made sure that no other array shares a written cell with it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Footprint {
    /// From its type, or from affine subscripts.
    #[default]
    Known,
    /// An inspector runs through the subscripts that come from data, in front of the loops.
    Inspected,
    /// The nest only reads it, and the host needs no inspector.
    Unknown,
}

#[derive(Clone, Copy, Debug)]
pub struct Table {
    /// How many subscripts choose the row.
    pub rank: usize,
    /// An array that has, for each row, how many elements after the start it lies. Without one the rows are strided.
    pub offsets: Option<ValueId>,
}

#[derive(Clone, Debug)]
pub struct Instruction {
    pub action: Action,
    pub location: Option<SourceLocation>,
}

#[derive(Clone, Debug)]
pub enum Action {
    /// It has no effect on memory.
    Apply {
        operation: Operation,
        operands: Vec<ValueId>,
        results: Vec<ValueId>,
    },
    /// The map's only result, or the least or the greatest of several: `extreme` is `MinS` or `MaxS`.
    Index {
        map: Map,
        extreme: Option<Operator>,
        result: ValueId,
    },
    Load {
        element: Element,
        result: ValueId,
    },
    Store {
        element: Element,
        value: ValueId,
        name: Option<String>,
    },
    /// Memory with undefined contents, for the rest of the block.
    Allocate {
        sizes: Vec<ValueId>,
        array: ValueId,
    },
    Loop(Loop),
    While(While),
    Branch(Branch),
    /// What the host cannot translate, and why.
    Obstacle(String),
}

#[derive(Clone, Debug)]
pub struct Element {
    pub array: ValueId,
    pub subscripts: Map,
}

#[derive(Clone, Debug, Default)]
pub struct Block {
    pub instructions: Vec<InstructionId>,
    /// The next values of a loop's [`Carried`], or the results of a branch.
    pub yields: Vec<ValueId>,
    pub end: Option<SourceLocation>,
}

/// It counts from the greatest result of `lower` up to, but not including, the least of `upper`.
#[derive(Clone, Debug)]
pub struct Loop {
    pub counter: ValueId,
    /// What a script might call it, best first.
    pub names: Vec<String>,
    pub lower: Map,
    pub upper: Map,
    pub step: i64,
    pub carried: Vec<Carried>,
    pub body: Block,
}

/// A loop that ends on data. Its body yields whether it runs again, and then a value for each carried one and each result.
#[derive(Clone, Debug)]
pub struct While {
    pub carried: Vec<Carried>,
    /// Further values of the last iteration.
    pub results: Vec<ValueId>,
    pub body: Block,
}

/// A value that goes from each iteration to the next.
#[derive(Clone, Copy, Debug)]
pub struct Carried {
    pub initial: ValueId,
    pub current: ValueId,
    pub last: ValueId,
}

#[derive(Clone, Debug)]
pub struct Branch {
    pub test: Test,
    /// Where the test holds, and where it fails.
    pub sides: [Block; 2],
    pub results: Vec<ValueId>,
}

#[derive(Clone, Debug)]
pub enum Test {
    Value(ValueId),
    /// Each result of the map is zero if its flag is set, and otherwise not negative.
    Affine(Map, Vec<bool>),
}

impl Nest {
    pub fn add_value(&mut self, ty: Type, name: Option<String>) -> ValueId {
        self.values.push(Value { ty, name, argument: None, definition: None });
        ValueId(self.values.len() - 1)
    }

    /// The caller puts it in a block, unless it has run before the loops.
    pub fn add_instruction(&mut self, action: Action, location: Option<SourceLocation>) -> InstructionId {
        let id = InstructionId(self.instructions.len());
        if matches!(action, Action::Apply { .. } | Action::Index { .. }) {
            action.results().into_iter().for_each(|result| self.values[result.0].definition = Some(id));
        }
        self.instructions.push(Instruction { action, location });
        id
    }

    pub fn definition(&self, value: ValueId) -> Option<&Action> {
        Some(&self[self[value].definition?].action)
    }

    pub fn literal(&self, value: ValueId) -> Option<Literal> {
        match self.definition(value)? {
            Action::Apply { operation: Operation { detail: Detail::Literal(it), .. }, .. } => Some(*it),
            _ => None,
        }
    }

    /// These instructions and all that they contain, in the order of the text.
    pub fn walk(&self, instructions: &[InstructionId]) -> Vec<InstructionId> {
        let (mut seen, mut pending) = (Vec::new(), Vec::from_iter(instructions.iter().rev()));
        while let Some(&instruction) = pending.pop() {
            seen.push(instruction);
            pending
                .extend(self[instruction].action.blocks().iter().flat_map(|block| &block.instructions).rev());
        }
        seen
    }
}

impl Action {
    /// What it uses, but for what its blocks do.
    pub fn operands(&self) -> Vec<ValueId> {
        match self {
            Action::Apply { operands, .. } | Action::Allocate { sizes: operands, .. } => operands.clone(),
            Action::Index { map, .. } | Action::Branch(Branch { test: Test::Affine(map, _), .. }) => {
                map.operands.clone()
            }
            Action::Load { element, .. } => [&[element.array], &element.subscripts.operands[..]].concat(),
            Action::Store { element, value, .. } => {
                [&[*value, element.array], &element.subscripts.operands[..]].concat()
            }
            Action::Loop(Loop { lower, upper, carried, .. }) => {
                let initial = carried.iter().map(|it| &it.initial);
                lower.operands.iter().chain(&upper.operands).chain(initial).copied().collect()
            }
            Action::While(it) => it.carried.iter().map(|it| it.initial).collect(),
            Action::Branch(Branch { test: Test::Value(value), .. }) => vec![*value],
            Action::Obstacle(_) => Vec::new(),
        }
    }

    pub fn results(&self) -> Vec<ValueId> {
        match self {
            Action::Apply { results, .. } | Action::Branch(Branch { results, .. }) => results.clone(),
            Action::Index { result, .. }
            | Action::Load { result, .. }
            | Action::Allocate { array: result, .. } => vec![*result],
            Action::Loop(Loop { carried, .. }) => carried.iter().map(|it| it.last).collect(),
            Action::While(it) => it.carried.iter().map(|it| it.last).chain(it.results.clone()).collect(),
            Action::Store { .. } | Action::Obstacle(_) => Vec::new(),
        }
    }

    /// The operands that matter. A map may list others.
    pub fn mentioned(&self) -> Vec<ValueId> {
        match self {
            Action::Index { map, .. } | Action::Branch(Branch { test: Test::Affine(map, _), .. }) => {
                map.mentioned()
            }
            Action::Load { element, .. } => element.subscripts.mentioned(),
            Action::Store { element, value, .. } => [element.subscripts.mentioned(), vec![*value]].concat(),
            Action::Loop(it) => {
                [it.lower.mentioned(), it.upper.mentioned(), it.carried.iter().map(|it| it.initial).collect()]
                    .concat()
            }
            other => other.operands(),
        }
    }

    /// What its blocks are given.
    pub fn arguments(&self) -> Vec<ValueId> {
        match self {
            Action::Loop(it) => it.carried.iter().map(|it| it.current).chain([it.counter]).collect(),
            Action::While(it) => it.carried.iter().map(|it| it.current).collect(),
            _ => Vec::new(),
        }
    }

    pub fn is_loop(&self) -> bool {
        matches!(self, Action::Loop(_) | Action::While(_))
    }

    pub fn blocks(&self) -> &[Block] {
        match self {
            Action::Loop(Loop { body, .. }) | Action::While(While { body, .. }) => std::slice::from_ref(body),
            Action::Branch(Branch { sides, .. }) => sides,
            _ => &[],
        }
    }
}

impl Index<InstructionId> for Nest {
    type Output = Instruction;

    fn index(&self, id: InstructionId) -> &Instruction {
        &self.instructions[id.0]
    }
}

impl Index<ValueId> for Nest {
    type Output = Value;

    fn index(&self, id: ValueId) -> &Value {
        &self.values[id.0]
    }
}
