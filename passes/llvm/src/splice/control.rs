//! Loops, branches and variables for the guard. LLVM puts the variables in registers later.

use inkwell::types::{BasicTypeEnum, IntType};
use inkwell::values::BasicValue;
use kiln_math::Operator;

use super::numbers::Numbers;
use super::{Basic, Integer, Pointer};
use crate::ir::*;
use crate::raise::ranges::Range;

#[derive(Clone, Copy)]
pub struct Variable(Pointer, BasicTypeEnum<'static>);

impl Variable {
    /// It has no value yet.
    pub fn of(builder: &Builder, ty: BasicTypeEnum<'static>) -> Built<Variable> {
        Ok(Variable(Builder::in_frame(builder.block().function()).build_alloca(ty, "")?, ty))
    }

    pub fn with(builder: &Builder, value: impl BasicValue<'static>) -> Built<Variable> {
        let variable = Variable::of(builder, value.as_basic_value_enum().get_type())?;
        variable.set(builder, value).map(|()| variable)
    }

    pub fn get(self, builder: &Builder) -> Built<Basic> {
        builder.build_load(self.1, self.0, "")
    }

    pub fn integer(self, builder: &Builder) -> Built<Integer> {
        self.get(builder).map(Basic::into_int_value)
    }

    pub fn set(self, builder: &Builder, value: impl BasicValue<'static>) -> Built {
        builder.build_store(self.0, value).map(drop)
    }
}

/// The least and the greatest of some integers, in their own type, which gives LLVM's vectors the most lanes. The first
/// is the greater until there has been one.
#[derive(Clone, Copy)]
pub struct Extremes([Variable; 2]);

impl Extremes {
    pub fn new(builder: &Builder, ty: IntType<'static>) -> Built<Extremes> {
        let greatest = i64::MAX >> (64 - ty.get_bit_width());
        let start = |it: i64| Variable::with(builder, ty.const_int(it as u64, true));
        Ok(Extremes([start(greatest)?, start(-greatest - 1)?]))
    }

    pub fn include(self, numbers: &mut Numbers, value: Integer) -> Built {
        self.0.into_iter().zip([Operator::Min, Operator::Max]).try_for_each(|(end, operator)| {
            end.set(numbers.builder, numbers.apply(operator, end.integer(numbers.builder)?, value)?)
        })
    }

    /// As words. Both are 0 if there has been none.
    pub fn get(self, numbers: &mut Numbers) -> Built<[Integer; 2]> {
        let (builder, zero) = (numbers.builder, numbers.constant(0));
        let word =
            |it: Variable| builder.build_int_s_extend_or_bit_cast(it.integer(builder)?, zero.get_type(), "");
        let (least, greatest) = (word(self.0[0])?, word(self.0[1])?);
        let has_any = numbers.apply(Operator::LessOrEqual, least, greatest)?;
        let or_zero = |it: Integer| builder.build_select(has_any, it, zero, "").map(Basic::into_int_value);
        Ok([or_zero(least)?, or_zero(greatest)?])
    }
}

impl Numbers<'_> {
    fn new_blocks<const N: usize>(&self) -> [Block; N] {
        std::array::from_fn(|_| self.builder.block().function().append_block())
    }

    /// `side` is told whether the condition holds.
    pub fn branch(&mut self, condition: Integer, mut side: impl FnMut(&mut Self, bool) -> Built) -> Built {
        let (builder, [then, otherwise, join]) = (self.builder, self.new_blocks());
        builder.build_conditional_branch(condition, then, otherwise)?;
        for block in [then, otherwise] {
            builder.position_at_end(block);
            self.aside(|numbers| side(numbers, block == then))?;
            builder.build_unconditional_branch(join)?;
        }
        builder.position_at_end(join);
        Ok(())
    }

    /// Runs `body` until it gives false.
    pub fn repeat_while(&mut self, body: impl FnOnce(&mut Self) -> Built<Integer>) -> Built {
        let (builder, [head, exit]) = (self.builder, self.new_blocks());
        builder.build_unconditional_branch(head)?;
        builder.position_at_end(head);
        builder.build_conditional_branch(self.aside(body)?, head, exit)?;
        builder.position_at_end(exit);
        Ok(())
    }

    /// Counts the iterator of this depth from `first` up to, but not including, `end`.
    pub fn count(
        &mut self,
        depth: usize,
        [first, end]: [Integer; 2],
        body: &mut dyn FnMut(&mut Self) -> Built,
    ) -> Built {
        let (builder, counter) = (self.builder, Variable::with(self.builder, first)?);
        let runs = self.apply(Operator::Less, first, end)?;
        self.branch(runs, |numbers, runs| {
            let iterate = |numbers: &mut Self| {
                let own = counter.integer(builder)?;
                numbers.iterators.insert(depth, own);
                body(numbers)?;
                let next = builder.build_int_nsw_add(own, numbers.constant(1), "")?;
                counter.set(builder, next)?;
                numbers.apply(Operator::Less, next, end)
            };
            if runs { numbers.repeat_while(iterate) } else { Ok(()) }
        })
    }

    /// Runs through a box, with an iterator for each of its ranges.
    pub fn count_through(&mut self, ranges: &[Range], body: &mut dyn FnMut(&mut Self) -> Built) -> Built {
        let Some((last, outer)) = ranges.split_last() else { return body(self) };
        let ends = [self.formula(&last.least)?, self.formula(&last.greatest.clone().plus(1))?];
        self.count_through(outer, &mut |numbers| numbers.count(outer.len(), ends, body))
    }
}
