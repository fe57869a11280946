//! Takes a region out of its program, for `kiln tune`. `record` makes the program hand over the region's inputs, and
//! `outline` makes a function that takes them. Both see each input as the same words of 64 bits.

mod outline;
mod record;

use std::collections::HashSet;
use std::hash::{DefaultHasher, Hash, Hasher};

use itertools::Itertools;
use kiln_clay::Header;
use kiln_scop::NodeKind;
use melior::dialect::arith;
pub use outline::{KERNEL, outline};
pub use record::record;

use crate::emit::Builder;
use crate::ir::prelude::*;
use crate::lift::Survey;
use crate::lifted::Lifted;
use crate::provenance::Provenance;

/// A region, with all that does not depend on its loops moved out of it.
pub struct Isolated<'c> {
    pub header: Header,
    pub lifted: Lifted<'c>,
    inputs: Vec<Value<'c>>,
}

/// Every region, in the order of the text. The module keeps its meaning.
pub fn regions(mut survey: Survey) -> Vec<Isolated> {
    let headers = kiln_driver::headers(&survey.candidates());
    headers.into_iter().zip(survey.regions).map(|(header, lifted)| Isolated::new(header, lifted)).collect()
}

impl<'c> Isolated<'c> {
    pub(crate) fn new(header: Header, mut lifted: Lifted<'c>) -> Isolated<'c> {
        lifted.ties.operations = lifted.move_out_invariants();
        // Nothing is to move again, past what is put around the loops.
        lifted.ties.sunk.clear();
        lifted.region.hoisted.iter().for_each(|step| _ = lifted.ties.instructions.remove(step));

        let operations =
            lifted.ties.operations.iter().flat_map(|operation| operation.descendants()).collect_vec();
        let arguments = operations.iter().flat_map(|it| it.blocks()).flat_map(|block| block.arguments());
        let own: HashSet<Key<Value>> =
            operations.iter().flat_map(|it| it.all_results()).chain(arguments).map(Key).collect();
        // New loops may use what the old ones reach only through other values.
        let bodies = lifted.bodies.iter().chain(lifted.results.iter().map(|result| &result.1));
        let outside = bodies.flat_map(|body| &body.nodes).filter_map(|node| match node.kind {
            NodeKind::Outside(value) => lifted.ties.values.get(&value).copied(),
            _ => None,
        });
        let used = operations.iter().flat_map(|operation| operation.all_operands());
        let is_constant =
            |value: &Value| value.defining_operation().is_some_and(|it| it.name_str() == "arith.constant");
        let all = lifted
            .parameters
            .iter()
            .map(|&it| lifted.value(it))
            .chain(lifted.memrefs().flatten())
            .chain(outside)
            .chain(used);
        let inputs = all
            .filter(|value| !own.contains(&Key(*value)) && !is_constant(value))
            .unique_by(|&it| Key(it))
            .collect();
        Isolated { header, lifted, inputs }
    }

    /// What a program of this build of Kiln calls the region.
    pub fn number(&self) -> i64 {
        let mut hasher = DefaultHasher::new();
        (&self.header.function, self.header.index).hash(&mut hasher);
        (hasher.finish() >> 1) as i64
    }

    /// The value of each parameter, given the words that were recorded.
    pub fn sizes(&self, words: &[i64]) -> Option<Vec<i64>> {
        let size = |parameter: Value| {
            let before = self.inputs.iter().take_while(|&&input| input != parameter);
            parameter
                .as_constant()
                .or(words.get(before.map(|it| word_count(it.ty())).sum::<usize>()).copied())
        };
        self.lifted.parameters.iter().map(|&it| size(self.lifted.value(it))).collect()
    }

    pub fn word_count(&self) -> usize {
        self.inputs.iter().map(|input| word_count(input.ty())).sum()
    }

    /// The type of an input or a result that cannot be passed in words.
    pub fn obstacle(&self) -> Option<Type<'c>> {
        // The cells of such an array lie in no one stretch of memory that is known.
        if let Some(array) =
            self.lifted.memrefs().flatten().find(|&it| Provenance::of(it).is_apart_from_all())
        {
            return Some(array.ty());
        }
        let is_word = |ty: Type| ty.is_index() || (ty.is_integer() || ty.is_float()) && ty.bits() <= Some(64);
        let is_raised = self.lifted.is_raised();
        let is_array =
            |ty: Type| ty.is_mem_ref() && ty.strides_and_offset().is_some() && ty.element().bytes().is_some();
        let inputs =
            self.inputs.iter().map(|it| it.ty()).filter(|&ty| !(is_array(ty) || is_raised && is_errno(ty)));
        inputs
            .chain(self.lifted.results.iter().map(|it| self.lifted.value(it.0).ty()))
            .find(|&ty| !is_word(ty))
    }
}

/// The only pointer that a raised function takes.
fn is_errno(ty: Type) -> bool {
    crate::operations::lift_type(ty) == kiln_nest::Type::Pointer
}

/// A memref is two pointers, an offset, sizes and strides.
fn word_count(ty: Type) -> usize {
    if ty.is_mem_ref() { 3 + 2 * ty.shape().len() } else { 1 }
}

fn to_word<'c>(builder: &mut Builder<'c>, mut value: Value<'c>) -> Value<'c> {
    let (context, ty) = (builder.context, value.ty());
    if ty.is_index() {
        return value;
    }
    if let Some(bits) = ty.bits().filter(|_| ty.is_float()) {
        value = builder.cast(arith::bitcast, value, integer_type(context, bits));
    }
    builder.cast(arith::index_cast, value, Type::index(context))
}

fn from_word<'c>(builder: &mut Builder<'c>, word: Value<'c>, ty: Type<'c>) -> Value<'c> {
    let Some(bits) = ty.bits().filter(|_| !ty.is_index()) else { return word };
    let value = builder.cast(arith::index_cast, word, integer_type(builder.context, bits));
    if ty.is_float() { builder.cast(arith::bitcast, value, ty) } else { value }
}

/// Calls one of the functions that `kiln tune` links in. They take words, and give nothing.
fn call<'c>(builder: &mut Builder<'c>, module: OperationRef<'c>, name: &str, words: &[Value<'c>]) {
    let block = module.blocks()[0];
    if !block.operations().iter().any(|it| it.symbol().as_deref() == Some(name)) {
        block.append_operation(builder.declaration(name, [&types_of(words), &[]]));
    }
    builder.call(name, words, &[]);
}
