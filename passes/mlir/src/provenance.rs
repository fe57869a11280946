//! Which memrefs share no cell, going by where they come from.

use kiln_graph::Origin;
use kiln_nest::Footprint;

use crate::ir::prelude::*;

/// Marks on the arguments of a raised function.
pub const FOOTPRINTS: [(Footprint, &str); 2] =
    [(Footprint::Inspected, "kiln.inspected"), (Footprint::Unknown, "kiln.unbounded")];
pub const SCRATCH: &str = "kiln.scratch";
pub const FRESH_LOOPS: &str = "kiln.fresh_loops";
pub const LOWER_BOUNDS: &str = "kiln.lower_bounds";
pub const TABLE: &str = "kiln.table";

pub struct Provenance<'c> {
    root: Value<'c>,
    source: Source<'c>,
    family: Option<Attribute<'c>>,
}

impl<'c> Provenance<'c> {
    pub fn of(memref: Value<'c>) -> Provenance<'c> {
        let root = root(memref);
        Provenance { root, source: source(root), family: mark(root, "kiln.family") }
    }

    /// See [`kiln_nest::Array::is_identified`].
    pub fn is_identified(&self) -> bool {
        matches!(self.source, Source::Own | Source::Global(_)) || mark(self.root, "kiln.identified").is_some()
    }

    pub fn is_allocated(&self) -> bool {
        matches!(self.source, Source::Own) && self.root.defining_operation().is_some()
    }

    /// What the graph may assume of `memref`, whose provenance this is. Two views of one root are two buffers to it.
    pub fn origin(&self, memref: Value<'c>) -> Origin {
        match self.source {
            Source::Own if memref == self.root => Origin::Own,
            Source::Argument | Source::Global(_) => Origin::Argument,
            Source::Own | Source::Unknown => Origin::Unknown,
        }
    }

    /// Whether it is allocated when the other one is there already.
    fn is_newer_than(&self, other: &Provenance<'c>) -> bool {
        let Some(allocation) = self.root.defining_operation().filter(|_| self.is_allocated()) else {
            return false;
        };
        let beside = allocation.ancestors().find(|it| it.block() == other.root.block());
        beside.is_some_and(|own| other.root.defining_operation().is_none_or(|it| it.is_before_in_block(own)))
    }

    pub fn footprint(&self) -> Footprint {
        FOOTPRINTS.into_iter().find(|it| mark(self.root, it.1).is_some()).map_or(Footprint::Known, |it| it.0)
    }

    pub fn is_scratch(&self) -> bool {
        mark(self.root, SCRATCH).is_some()
    }

    pub fn fresh_loops(&self) -> usize {
        mark(self.root, FRESH_LOOPS).and_then(|it| it.as_integer()?.try_into().ok()).unwrap_or(0)
    }

    pub fn lower_bounds(&self) -> Option<Vec<i64>> {
        mark(self.root, LOWER_BOUNDS)?.as_integers()
    }

    /// How many subscripts choose a row that the source reaches through a pointer.
    pub fn table_rank(&self) -> Option<usize> {
        Some(mark(self.root, TABLE)?.as_integer()? as usize)
    }

    /// Whether the caller of a raised function has seen to it.
    pub fn is_apart_from_all(&self) -> bool {
        self.footprint() != Footprint::Known || self.table_rank().is_some()
    }

    pub fn is_apart_from(&self, other: &Provenance<'c>) -> bool {
        match [&self.source, &other.source] {
            _ if self.is_apart_from_all() || other.is_apart_from_all() => self.root != other.root,
            _ if self.family.is_some() && self.family == other.family => self.root != other.root,
            [Source::Unknown, _] | [_, Source::Unknown] => {
                self.is_newer_than(other) || other.is_newer_than(self)
            }
            [Source::Own, _] | [_, Source::Own] => self.root != other.root,
            [Source::Global(left), Source::Global(right)] => left != right,
            _ => false,
        }
    }
}

/// The memref that `memref` is a view of.
fn root<'c>(memref: Value<'c>) -> Value<'c> {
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
    let source = |view: &Value<'c>| {
        view.defining_operation().filter(|it| VIEWS.contains(&it.name_str())).map(|it| it.operand_at(0))
    };
    std::iter::successors(Some(memref), source).last().unwrap_or(memref)
}

enum Source<'c> {
    /// Memory that the function allocates, or an argument that is marked `llvm.noalias`.
    Own,
    Argument,
    Global(Option<Attribute<'c>>),
    Unknown,
}

fn source(root: Value) -> Source {
    if let Some(operation) = root.defining_operation() {
        return match operation.name_str() {
            "memref.alloc" | "memref.alloca" => Source::Own,
            "memref.get_global" => Source::Global(operation.attribute("name").ok()),
            // An argument, or a copy of it that nothing writes to.
            "scf.if" if operation.has_attribute(kiln_dialect::FUSED) => Source::Argument,
            _ => Source::Unknown,
        };
    }
    match (function_of(root), mark(root, "llvm.noalias")) {
        (None, _) => Source::Unknown,
        (_, Some(_)) => Source::Own,
        (_, None) => Source::Argument,
    }
}

fn function_of(argument: Value) -> Option<OperationRef> {
    let block = argument.block().filter(|_| argument.defining_operation().is_none())?;
    block.parent_operation().filter(|owner| owner.name_str() == "func.func" && owner.blocks()[0] == block)
}

fn mark<'c>(argument: Value<'c>, name: &str) -> Option<Attribute<'c>> {
    function_of(argument)?.attribute("arg_attrs").ok()?.as_array()?[argument.number()].entry(name)
}
