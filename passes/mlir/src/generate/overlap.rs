//! The model takes different arrays, and different subscripts, to mean different cells. These tests make sure.

use itertools::Itertools;
use kiln_model::{ArrayId, Scop};

use super::arrays;
use super::builder::{Builder, Comparison};
use crate::ir::{Attribute, Operation, Type, Value};
use crate::lift::Lifted;

/// Truth values that all hold if no cell that the region writes has two names.
pub fn tests(builder: &mut Builder, lifted: &Lifted, scop: &Scop) -> Vec<Value> {
    let accesses = || scop.statements.iter().flat_map(|statement| &statement.accesses);
    let is_written = |array: ArrayId| accesses().any(|access| access.array == array && access.is_write());
    let used = arrays::given(lifted).filter(|&(array, _)| accesses().any(|access| access.array == array));
    let mut memrefs = used
        .map(|(array, memref)| Footprint { memref, is_written: is_written(array), bytes: None })
        .collect_vec();

    let mut tests = Vec::new();
    for footprint in memrefs.iter().filter(|it| it.is_written && !it.memref.ty().has_identity_layout()) {
        tests.extend(Layout::of(builder, footprint.memref).is_injective(builder));
    }
    // MLIR lowers an address with `nuw`, which a negative stride turns into poison. C makes no such promise.
    if lifted.is_raised() {
        for footprint in memrefs.iter().filter(|it| !it.memref.ty().has_identity_layout()) {
            tests.extend(Layout::of(builder, footprint.memref).runs_forward(builder));
        }
    }
    for (left, right) in (0..memrefs.len()).tuple_combinations() {
        let pair = [&memrefs[left], &memrefs[right]];
        if pair.iter().any(|it| it.is_written) && !are_distinct(root(pair[0].memref), root(pair[1].memref)) {
            let (left, right) = (memrefs[left].bytes(builder), memrefs[right].bytes(builder));
            let apart = [(left, right), (right, left)]
                .map(|((_, end), (start, _))| builder.compare(Comparison::LessOrEqual, end, start));
            tests.push(builder.any(apart));
        }
    }
    tests
}

pub struct Footprint {
    memref: Value,
    is_written: bool,
    bytes: Option<(Value, Value)>,
}

impl Footprint {
    /// [`Footprint::bytes`] of any memref.
    pub fn of(builder: &mut Builder, memref: Value) -> (Value, Value) {
        Footprint { memref, is_written: false, bytes: None }.bytes(builder)
    }

    /// The lowest address, and the one after the highest.
    fn bytes(&mut self, builder: &mut Builder) -> (Value, Value) {
        *self.bytes.get_or_insert_with(|| {
            let layout = Layout::of(builder, self.memref);
            let zero = builder.index(0);
            let (mut low, mut high) = (layout.offset, builder.offset(layout.offset, 1));
            for &(size, stride) in &layout.dimensions {
                let last = builder.offset(size, -1);
                let span = builder.multiply(last, stride);
                let [down, up] = ["arith.minsi", "arith.maxsi"].map(|name| builder.binary(name, span, zero));
                (low, high) = (builder.add(low, down), builder.add(high, up));
            }
            let base =
                builder.pure("memref.extract_aligned_pointer_as_index", &[self.memref], zero.ty(), &[]);
            let element_bytes =
                self.memref.ty().element().bytes().expect("lifted elements have a size") as i64;
            let address = |cell: Value| {
                let distance = builder.scale(cell, element_bytes);
                builder.add(base, distance)
            };
            [low, high].map(address).into()
        })
    }
}

pub struct Layout {
    pub offset: Value,
    /// Sizes and strides.
    pub dimensions: Vec<(Value, Value)>,
}

impl Layout {
    pub fn of(builder: &mut Builder, memref: Value) -> Layout {
        let (ty, rank) = (memref.ty(), memref.ty().shape().len());
        let mut types = vec![Type::memref_with(&[], ty.element(), None, ty.memory_space())];
        types.resize(2 + 2 * rank, Type::index(ty.context()));
        let results =
            builder.create("memref.extract_strided_metadata", &[memref], &types, &[], &[]).results();
        let dimensions = (0..rank).map(|dimension| (results[2 + dimension], results[2 + rank + dimension]));
        Layout { offset: results[1], dimensions: dimensions.collect() }
    }

    fn runs_forward(&self, builder: &mut Builder) -> Vec<Value> {
        let zero = builder.index(0);
        self.dimensions.iter().map(|it| builder.compare(Comparison::GreaterOrEqual, it.1, zero)).collect()
    }

    /// That each stride steps over all that the strides no longer than it can reach.
    fn is_injective(&self, builder: &mut Builder) -> Vec<Value> {
        let (zero, one) = (builder.index(0), builder.index(1));
        let magnitude = |&(_, stride): &(Value, Value)| {
            let negated = builder.scale(stride, -1);
            builder.binary("arith.maxsi", stride, negated)
        };
        let steps = self.dimensions.iter().map(magnitude).collect_vec();
        let test = |own: usize| {
            let mut reach = zero;
            for other in (0..steps.len()).filter(|&other| other != own) {
                let last = builder.offset(self.dimensions[other].0, -1);
                let span = builder.multiply(last, steps[other]);
                let is_finer = builder.compare(Comparison::LessOrEqual, steps[other], steps[own]);
                let counted = builder.select(is_finer, span, zero);
                reach = builder.add(reach, counted);
            }
            let never_steps = builder.compare(Comparison::LessOrEqual, self.dimensions[own].0, one);
            let clears = builder.compare(Comparison::Less, reach, steps[own]);
            builder.any([never_steps, clears])
        };
        (0..steps.len()).map(test).collect()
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

#[derive(PartialEq)]
enum Source {
    /// Memory that the function allocates, or an argument that is marked `llvm.noalias`.
    Own,
    Argument,
    Global(Option<Attribute>),
    Unknown,
}

fn are_distinct(left: Value, right: Value) -> bool {
    let families = [left, right].map(|root| mark(root, "kiln.family"));
    match [left, right].map(source) {
        _ if families[0].is_some() && families[0] == families[1] => left != right,
        [Source::Unknown, _] | [_, Source::Unknown] => false,
        [Source::Own, _] | [_, Source::Own] => left != right,
        [Source::Global(left), Source::Global(right)] => left != right,
        _ => false,
    }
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
