//! A test that looks at data takes time, and mostly fails again once it has failed. So after each failure in a row, twice
//! as many calls take the original loops without it.

use inkwell::AtomicOrdering;
use inkwell::module::Linkage;
use inkwell::values::BasicValue;
use kiln_math::Operator;
use kiln_scop::Assumption;

use super::numbers::Numbers;
use super::{Integer, Pointer};
use crate::ir::*;

const LONGEST_PAUSE: i64 = 1 << 12;

/// Two static words: the calls that are still to be passed over, and the length of the latest pause.
pub struct Patience([Pointer; 2]);

impl Patience {
    /// Falls back during a pause. Otherwise it counts this call as a failure, until it is told better.
    pub fn test(numbers: &mut Numbers) -> Built<Patience> {
        let (builder, zero) = (numbers.builder, numbers.constant(0));
        let [left, pause] = [(); 2].map(|()| {
            let word = builder.block().function().module().add_global(zero.get_type(), None, "kiln.pause");
            word.set_initializer(&zero);
            word.set_linkage(Linkage::Private);
            word.as_pointer_value()
        });
        let calls = read(builder, left)?;
        let is_due = numbers.apply(Operator::LessOrEqual, calls, zero)?;
        numbers.branch(is_due, |numbers, is_due| {
            if !is_due {
                return write(builder, left, numbers.apply(Operator::Subtract, calls, numbers.constant(1))?);
            }
            let last = read(builder, pause)?;
            write(builder, left, last)?;
            let longer = numbers.apply(Operator::Add, last, last)?;
            let longer = numbers.apply(Operator::Add, longer, numbers.constant(1))?;
            write(builder, pause, numbers.apply(Operator::Min, longer, numbers.constant(LONGEST_PAUSE))?)
        })?;
        numbers.require_value(Assumption::EnoughWork, is_due).map(|()| Patience([left, pause]))
    }

    pub fn note_success(&self, numbers: &mut Numbers, has_run: Integer) -> Built {
        numbers.branch(has_run, |numbers, has_run| {
            self.0
                .iter()
                .filter(|_| has_run)
                .try_for_each(|&it| write(numbers.builder, it, numbers.constant(0)))
        })
    }
}

// The program's threads share the words. It does no harm if one undoes another's count.
fn read(builder: &Builder, word: Pointer) -> Built<Integer> {
    let value = builder.build_load(builder.context().i64_type(), word, "")?.into_int_value();
    relax(value.as_instruction_value().expect("it is a load"));
    Ok(value)
}

fn write(builder: &Builder, word: Pointer, value: Integer) -> Built {
    builder.build_store(word, value).map(relax)
}

fn relax(access: Instruction) {
    access.set_atomic_ordering(AtomicOrdering::Unordered).expect("it accesses memory")
}
