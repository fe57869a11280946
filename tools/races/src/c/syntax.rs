//! C and C++ as the outline plugin writes them. An lvalue is an expression for its address.

use std::rc::Rc;

use serde::Deserialize;

use crate::report::{Position, Site};

pub type VariableId = usize;
pub type FunctionId = usize;

#[derive(Deserialize)]
pub struct Program {
    pub(super) functions: Vec<Function>,
    pub(super) variables: Vec<Variable>,
    /// Functions that may be called in ways that the outline does not show.
    pub(super) exposed: Vec<FunctionId>,
    pub(super) sites: Vec<Site>,
    pub(super) strays: Vec<Stray>,
}

/// A directive outside the text of every site.
#[derive(Deserialize)]
pub struct Stray {
    pub site: Site,
    /// Whether it has `nowait`.
    pub is_deferred: bool,
}

#[derive(Deserialize)]
pub struct Function {
    pub name: String,
    /// Its first argument is `this`.
    pub is_method: bool,
    pub is_public: bool,
    pub is_library: bool,
    pub is_pure: bool,
    pub returns: bool,
    pub parameters: Vec<VariableId>,
    pub callees: Vec<FunctionId>,
    pub sites: Vec<usize>,
    pub body: Option<Statement>,
}

#[derive(Deserialize)]
pub struct Variable {
    pub name: String,
    pub storage: Storage,
    pub is_public: bool,
    pub is_constant: bool,
    pub is_reference: bool,
    pub ty: Type,
    /// Of a reference: that of its target.
    pub size: Expression,
    /// Of an array, or of what a pointer points to.
    pub pitches: Vec<Expression>,
    /// For a global variable whose first value is known.
    pub initial: Option<Initializer>,
}

/// The parts that may not be zero, each with its offset.
pub type Initializer = Vec<(i64, Type, Expression)>;

#[derive(Clone, Copy, PartialEq, Deserialize)]
pub enum Storage {
    Local,
    Global,
    Thread,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Deserialize)]
pub enum Type {
    /// Its bytes, and whether it is signed.
    Integer(i64, bool),
    /// Whether it is `restrict`.
    Pointer(bool),
    /// So many bytes, whose value is not followed.
    Other(i64),
}

impl Type {
    pub const LONG: Type = Type::Integer(8, true);

    pub fn bytes(self) -> i64 {
        match self {
            Type::Integer(bytes, _) | Type::Other(bytes) => bytes.max(1),
            Type::Pointer(_) => 8,
        }
    }

    pub fn unqualified(self) -> Type {
        if let Type::Pointer(_) = self { Type::Pointer(false) } else { self }
    }
}

#[derive(Deserialize)]
pub enum Expression {
    Constant(i64),
    Variable(VariableId),
    This,
    /// The address of a string literal.
    Text,
    /// What the reference at this address, of this name, refers to.
    Referent(Box<Expression>, Rc<str>, Position),
    Load(Box<Place>),
    /// The target, whether it is read first, the new value, and the result.
    Assign(Box<Place>, bool, Box<Expression>, Outcome),
    /// What the nearest assignment has read.
    Old,
    /// A pointer, an index and a pitch.
    Offset(Box<Expression>, Box<Expression>, Box<Expression>),
    /// The operator, and the type that it computes or compares in.
    Binary(String, Type, Box<Expression>, Box<Expression>),
    Convert(Type, Type, Box<Expression>),
    Conditional(Box<Expression>, Box<Expression>, Box<Expression>),
    /// The size of a variable-length array, which is fixed where it is first evaluated.
    Extent(usize, Box<Expression>),
    Temporary(Type, Box<Expression>),
    New(Box<Expression>),
    Call(Call),
    UnknownCall(String, Box<Expression>, Position),
    Statement(Box<Statement>),
    /// The operands are evaluated. The value is not followed.
    Opaque(Vec<Expression>),
    Unsupported(String, Position),
}

#[derive(Deserialize)]
pub enum Outcome {
    Old,
    New,
    Address,
}

#[derive(Deserialize)]
pub struct Place {
    pub address: Expression,
    pub ty: Type,
    pub is_float: bool,
    pub is_atomic: bool,
    pub text: Rc<str>,
    pub position: Position,
}

#[derive(Deserialize)]
pub struct Call {
    pub function: FunctionId,
    pub arguments: Vec<Expression>,
    pub roles: Vec<Role>,
    pub ty: Type,
    pub position: Position,
}

/// What the type of an argument lets a library function do with it.
#[derive(Clone, Copy, PartialEq, Deserialize)]
pub enum Role {
    Value,
    Source,
    Target,
    Callback,
}

#[derive(Deserialize)]
pub enum Statement {
    Evaluate(Expression),
    Block(Vec<Statement>),
    /// Unlike a block, it does not end the lives of its variables.
    Group(Vec<Statement>),
    Declare(VariableId, Option<Initializer>),
    /// The variable has a destructor.
    Cleanup(VariableId, Position),
    If(Expression, Box<Statement>, Box<Statement>),
    /// What starts it, and a loop.
    For(Box<Statement>, Box<Statement>),
    Loop(Box<Loop>),
    Switch(Expression, Vec<Case>, Box<Statement>),
    /// `None` is the default.
    Case(Option<Case>),
    Label(Position),
    Goto,
    Break,
    Continue,
    Return(Option<Expression>),
    Directive(Box<Directive>),
}

/// A value, or the two ends of a range.
pub type Case = (Expression, Option<Expression>);

#[derive(Deserialize)]
pub struct Loop {
    pub test: Expression,
    pub step: Expression,
    pub body: Statement,
    pub tests_first: bool,
    pub position: Position,
}

#[derive(Deserialize)]
pub struct Directive {
    pub name: String,
    /// The name of a critical section.
    pub label: String,
    pub site: Option<usize>,
    pub stray: Option<usize>,
    pub clauses: Vec<Clause>,
    /// Of the loops that it applies to. The first `collapsed` of them are shared out.
    pub counters: Vec<VariableId>,
    pub collapsed: usize,
    pub body: Statement,
    pub position: Position,
}

#[derive(Deserialize)]
pub struct Clause {
    pub name: String,
    pub modifier: String,
    pub value: Option<Expression>,
    /// The variables that it makes private.
    pub items: Vec<Item>,
}

#[derive(Deserialize)]
pub struct Item {
    pub variable: VariableId,
    pub is_section: bool,
}

impl Directive {
    pub fn clause(&self, name: &str) -> Option<&Clause> {
        self.clauses.iter().find(|clause| clause.name == name)
    }
}
