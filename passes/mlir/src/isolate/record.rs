//! Calls around each region that report its inputs and its time.

use kiln_scop::Lifetime;

use super::{Isolated, call, is_errno, to_word};
use crate::emit::{Builder, Layout, footprint};
use crate::ir::ods;
use crate::ir::prelude::*;

/// As in `tools/kiln/src/tune/recording.h`.
#[derive(Clone, Copy)]
enum Role {
    Read,
    /// Written, with contents that nothing looks at afterwards.
    Scratch,
    Result,
}

const ERRNO_BYTES: i64 = 4;

pub fn record<'c>(module: OperationRef<'c>, regions: &[Isolated<'c>]) {
    module.borrow_context().get_or_load_dialect("clay");
    for region in regions.iter().filter(|region| region.obstacle().is_none()) {
        let operations = &region.lifted.ties.operations;
        let mut builder = Builder::new(operations[0].location());
        region.inputs.iter().for_each(|&input| report(&mut builder, module, region, input));
        let number = builder.index(region.number());
        call(&mut builder, module, "kiln_record_enter", &[number]);
        builder.finish_before(operations[0]);

        let mut builder = Builder::new(operations[0].location());
        call(&mut builder, module, "kiln_record_leave", &[]);
        builder.finish_before(
            operations[operations.len() - 1].next_in_block().expect("a block has a terminator"),
        );
    }
}

fn report<'c>(builder: &mut Builder<'c>, module: OperationRef<'c>, region: &Isolated<'c>, input: Value<'c>) {
    if is_errno(input.ty()) {
        let address =
            builder.pure(|context, at| ods::llvm::ptrtoint(context, integer_type(context, 64), input, at));
        let start = to_word(builder, address);
        let words = [start, start, builder.offset(start, ERRNO_BYTES), builder.index(Role::Scratch as i64)];
        return call(builder, module, "kiln_record_pointer", &words);
    }
    if !input.ty().is_mem_ref() {
        let word = to_word(builder, input);
        return call(builder, module, "kiln_record_word", &[word]);
    }
    let pointer = builder.base_address(input);
    let ([low, high], role) = (footprint(builder, input, &[]), builder.index(role(region, input) as i64));
    // The pointer to the allocation serves only to free it.
    let nothing = builder.index(0);
    call(builder, module, "kiln_record_word", &[nothing]);
    call(builder, module, "kiln_record_pointer", &[pointer, low, high, role]);
    let Layout { offset, dimensions } = Layout::of(builder, input);
    let (sizes, strides): (Vec<Value>, Vec<Value>) = dimensions.into_iter().unzip();
    for word in [vec![offset], sizes, strides].concat() {
        call(builder, module, "kiln_record_word", &[word]);
    }
}

fn role<'c>(region: &Isolated<'c>, memref: Value<'c>) -> Role {
    let (scop, memrefs) = (&region.lifted.scop, Vec::from_iter(region.lifted.memrefs()));
    let writes = scop.statements.iter().flat_map(|it| &it.accesses).filter(|access| access.is_write());
    let mut own = writes.filter(|it| memrefs[it.array.0] == Some(memref));
    match own.next().map(|access| scop[access.array].lifetime) {
        None => Role::Read,
        Some(Lifetime::Outside) => Role::Result,
        Some(_) => Role::Scratch,
    }
}
