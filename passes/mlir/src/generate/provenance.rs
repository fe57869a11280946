//! Which memrefs share no cell, going by where they come from.

use crate::ir::{Attribute, Operation, Value};

pub struct Provenance {
    root: Value,
    source: Source,
    family: Option<Attribute>,
}

impl Provenance {
    pub fn of(memref: Value) -> Provenance {
        let root = root(memref);
        Provenance { root, source: source(root), family: mark(root, "kiln.family") }
    }

    pub fn is_apart_from(&self, other: &Provenance) -> bool {
        match [&self.source, &other.source] {
            _ if self.family.is_some() && self.family == other.family => self.root != other.root,
            [Source::Unknown, _] | [_, Source::Unknown] => false,
            [Source::Own, _] | [_, Source::Own] => self.root != other.root,
            [Source::Global(left), Source::Global(right)] => left != right,
            _ => false,
        }
    }
}

/// The memref that `memref` is a view of.
fn root(memref: Value) -> Value {
    const VIEWS: [&str; 8] = [
        "memref.subview",
        "memref.view",
        "memref.cast",
        "memref.reinterpret_cast",
        "memref.expand_shape",
        "memref.collapse_shape",
        "memref.transpose",
        "memref.assume_alignment",
    ];
    let source = |view: &Value| {
        view.defining_operation().filter(|it| VIEWS.contains(&it.name())).map(|it| it.operand(0))
    };
    std::iter::successors(Some(memref), source).last().unwrap_or(memref)
}

enum Source {
    /// Memory that the function allocates, or an argument that is marked `llvm.noalias`.
    Own,
    Argument,
    Global(Option<Attribute>),
    Unknown,
}

fn source(root: Value) -> Source {
    if let Some(operation) = root.defining_operation() {
        return match operation.name() {
            "memref.alloc" | "memref.alloca" => Source::Own,
            "memref.get_global" => Source::Global(operation.attribute("name")),
            _ => Source::Unknown,
        };
    }
    match (function_of(root), mark(root, "llvm.noalias")) {
        (None, _) => Source::Unknown,
        (_, Some(_)) => Source::Own,
        (_, None) => Source::Argument,
    }
}

fn function_of(argument: Value) -> Option<Operation> {
    let block = argument.block().filter(|_| argument.defining_operation().is_none())?;
    block.parent_operation().filter(|owner| owner.name() == "func.func" && owner.blocks()[0] == block)
}

fn mark(argument: Value, name: &str) -> Option<Attribute> {
    function_of(argument)?.attribute("arg_attrs")?.as_array()?[argument.number()].entry(name)
}
