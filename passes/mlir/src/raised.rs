//! A nest from the clang plugin as a function of affine MLIR. It takes the nest's inputs, and returns whether it ran and
//! then the nest's results.

use itertools::Itertools;
use kiln_nest::{
    self as nest, Action, Branch, InstructionId, Loop, Map, Nest, Reach, SourceLocation, Test, ValueId, While,
};
use kiln_protocol::Kernel;
use melior::dialect::{arith, func, memref, scf};
use melior::ir::Identifier;
use melior::ir::attribute::{ArrayAttribute, DictionaryAttribute, IntegerAttribute, StridedLayoutAttribute};
use melior::ir::operation::OperationBuilder;
use melior::ir::r#type::MemRefType;

use crate::emit::Builder;
use crate::ir::ods::affine;
use crate::ir::prelude::*;
use crate::ir::{AffineMap, Block, Context, DYNAMIC, Operation, Region};
use crate::lifted::{CARRIED, IRREGULAR, Lifted, Ties};
use crate::operations;
use crate::provenance::{FOOTPRINTS, FRESH_LOOPS, LOWER_BOUNDS, SCRATCH, TABLE};

/// Adds the function to `module`, behind declarations of those that it calls.
pub fn add<'c>(module: OperationRef<'c>, kernel: &Kernel) -> Lifted<'c> {
    let (context, nest) = (module.borrow_context(), &kernel.region.nest);
    let mut writer = Writer { context, module: module.blocks()[0], nest, ties: Ties::default() };
    let inputs = (0..nest.values.len()).map(ValueId).filter(|&it| nest[it].argument.is_some());
    let inputs = inputs.sorted_by_key(|&it| nest[it].argument).collect_vec();
    let (region, body) = writer.block_with(&inputs);

    let nowhere = Location::unknown(context);
    let ran = body.append_operation(arith::constant(
        context,
        integer_attribute(integer_type(context, 1), 1),
        nowhere,
    ));
    let constants = (0..nest.values.len()).map(ValueId).filter(|&it| nest.literal(it).is_some());
    let inside = nest.walk(&nest.body);
    writer.instructions(
        body,
        &constants.filter_map(|it| nest[it].definition).filter(|it| !inside.contains(it)).collect_vec(),
    );
    writer.instructions(body, &nest.body);
    let results = [vec![ran.result_at(0)], writer.values(&nest.results)].concat();
    body.append_operation(func::r#return(&results, nowhere));

    let marks = |input: &ValueId| {
        let (array, unit) = (nest.arrays.get(input), Attribute::unit(context));
        let number = |it: usize| integer_attribute(integer_type(context, 64), it as i64);
        let marks = [
            ("kiln.family", array.and_then(|it| it.family).map(number)),
            ("kiln.identified", array.filter(|it| it.is_identified).map(|_| unit)),
            (SCRATCH, array.filter(|it| it.is_scratch).map(|_| unit)),
            (FRESH_LOOPS, array.map(|it| it.fresh_loops).filter(|&it| it > 0).map(number)),
            (
                LOWER_BOUNDS,
                array.and_then(|it| {
                    Some(
                        melior::ir::attribute::DenseI64ArrayAttribute::new(
                            context,
                            it.lower_bounds.as_ref()?,
                        )
                        .into(),
                    )
                }),
            ),
            (TABLE, array.and_then(|it| it.table).map(|it| number(it.rank))),
        ];
        let footprints =
            FOOTPRINTS.map(|(own, name)| (name, array.filter(|it| it.footprint == own).map(|_| unit)));
        let marks = marks
            .into_iter()
            .chain(footprints)
            .filter_map(|(name, it)| Some((Identifier::new(context, name), it?)));
        DictionaryAttribute::new(context, &marks.collect_vec()).into()
    };
    let attributes = [
        ("kiln.raised_from", string_attribute(context, &kernel.function)),
        ("arg_attrs", ArrayAttribute::new(context, &inputs.iter().map(marks).collect_vec()).into()),
    ];
    let attributes = attributes
        .into_iter()
        .chain((nest.reach == Reach::Irregular).then(|| (IRREGULAR, Attribute::unit(context))));
    let signature = [&types_of(&body.arguments())[..], &types_of(&results)];
    let builder = Builder::new(writer.location(&nest[nest.body[0]].location));
    writer
        .module
        .append_operation(with_attributes(builder.function(&kernel.symbol, signature, region), attributes));
    writer.ties.operations =
        nest.body.iter().map(|instruction| writer.ties.instructions[instruction]).collect();
    Lifted { region: kernel.region.clone(), ties: writer.ties }
}

struct Writer<'a, 'c> {
    context: &'c Context,
    module: BlockRef<'c>,
    nest: &'a Nest,
    ties: Ties<'c>,
}

impl<'c> Writer<'_, 'c> {
    fn location(&self, location: &Option<SourceLocation>) -> Location<'c> {
        let known = location.as_ref().map(|it| Location::new(self.context, &it.file, it.line, it.column));
        known.unwrap_or_else(|| Location::unknown(self.context))
    }

    fn ty(&self, value: ValueId) -> Type<'c> {
        let plain = |ty| operations::plain_type(self.context, ty).expect("nothing foreign is raised");
        let Some(array) = self.nest.arrays.get(&value) else { return plain(&self.nest[value].ty) };
        let [extents, strides] = [&array.extents, &array.strides]
            .map(|it| it.iter().map(|it| it.unwrap_or(DYNAMIC)).collect_vec());
        let layout = StridedLayoutAttribute::new(self.context, 0, &strides);
        MemRefType::new(plain(&array.element), &extents, Some(layout.into()), None).into()
    }

    fn values(&self, values: &[ValueId]) -> Vec<Value<'c>> {
        values.iter().map(|value| self.ties.values[value]).collect()
    }

    fn named(&self, name: Option<&String>, location: Location<'c>) -> Location<'c> {
        name.map_or(location, |name| Location::name(self.context, name, location))
    }

    /// A region, and its one block.
    fn block_with(&mut self, arguments: &[ValueId]) -> (Region<'c>, BlockRef<'c>) {
        let region = Region::new();
        let block = region.append_block(Block::new(&[]));
        for &argument in arguments {
            let location = self.named(self.nest[argument].name.as_ref(), Location::unknown(self.context));
            self.ties.values.insert(argument, block.add_argument(self.ty(argument), location));
        }
        (region, block)
    }

    fn region(
        &mut self,
        arguments: &[ValueId],
        source: &nest::Block,
        terminator: impl FnOnce(&[Value<'c>], Location<'c>) -> Operation<'c>,
    ) -> Region<'c> {
        let (region, block) = self.block_with(arguments);
        self.instructions(block, &source.instructions);
        block.append_operation(terminator(&self.values(&source.yields), self.location(&source.end)));
        region
    }

    /// Counters are its dimensions, and come before the parameters.
    fn map(&self, map: &Map) -> Attribute<'c> {
        let dimensions = map.operands.iter().filter(|&&it| self.nest[it].argument.is_none()).count();
        AffineMap { operands: map.operands.len(), results: map.results.clone() }
            .to_attribute(self.context, dimensions)
    }

    fn instructions(&mut self, block: BlockRef<'c>, instructions: &[InstructionId]) {
        for &instruction in instructions {
            let operation = block.append_operation(self.operation(&self.nest[instruction]));
            self.ties.instructions.insert(instruction, operation);
            self.ties
                .values
                .extend(self.nest[instruction].action.results().into_iter().zip(operation.all_results()));
        }
    }

    fn operation(&mut self, nest::Instruction { action, location }: &nest::Instruction) -> Operation<'c> {
        let (context, at, operands) =
            (self.context, self.location(location), self.values(&action.operands()));
        let results = action.results().into_iter().map(|it| self.ty(it)).collect_vec();
        match action {
            Action::Apply { operation, .. } => {
                if let Some(call) = operation.call() {
                    let builder = Builder::new(Location::unknown(context));
                    self.module.append_operation(
                        builder.declaration(&call.symbol, [&types_of(&operands), &results]),
                    );
                }
                operations::create(operation, &operands, results[0], at)
            }
            Action::Index { map, .. } => {
                // The generated builder leaves out a result that has no name in TableGen.
                let apply =
                    OperationBuilder::new(affine::AffineApplyOperation::name(), at).add_operands(&operands);
                with_attributes(
                    apply.add_results(&results).build().expect("no type is inferred"),
                    [("map", self.map(map))],
                )
            }
            Action::Load { element, .. } if element.subscripts.takes_data => {
                memref::load(operands[0], &operands[1..], at)
            }
            Action::Store { element, .. } if element.subscripts.takes_data => {
                memref::store(operands[0], operands[1], &operands[2..], at)
            }
            Action::While(While { carried, body, .. }) => {
                let current = carried.iter().map(|it| it.current).collect_vec();
                let before = self.region(&current, body, |it, at| scf::condition(it[0], &it[1..], at));
                let after = Region::new();
                let passed =
                    after.append_block(Block::new(&results.iter().map(|&ty| (ty, at)).collect_vec()));
                passed.append_operation(scf::r#yield(&passed.arguments()[..carried.len()], at));
                scf::r#while(&operands, &results, before, after, at)
            }
            Action::Load { element, .. } => affine::load(
                context,
                results[0],
                operands[0],
                &operands[1..],
                self.map(&element.subscripts),
                at,
            )
            .into(),
            Action::Store { element, .. } => affine::store(
                context,
                operands[0],
                operands[1],
                &operands[2..],
                self.map(&element.subscripts),
                at,
            )
            .into(),
            Action::Loop(Loop { counter, names, lower, upper, step, carried, body }) => {
                let arguments =
                    [*counter].into_iter().chain(carried.iter().map(|it| it.current)).collect_vec();
                let body = self.region(&arguments, body, |it, at| affine::r#yield(context, it, at).into());
                let (below, rest) = operands.split_at(lower.operands.len());
                let (above, initial) = rest.split_at(upper.operands.len());
                let counted = affine::AffineForOperation::builder(context, self.named(names.first(), at))
                    .lower_bound_operands(below)
                    .upper_bound_operands(above)
                    .inits(initial)
                    .lower_bound_map(self.map(lower))
                    .upper_bound_map(self.map(upper))
                    .step(IntegerAttribute::new(Type::index(context), *step));
                let names =
                    carried.iter().map(|it| self.nest[it.current].name.as_deref().unwrap_or("")).join(",");
                let names = (!carried.is_empty()).then(|| (CARRIED, string_attribute(context, &names)));
                with_attributes(
                    counted.results(&results).region(body).build(),
                    segments(context, [below, above, initial]).into_iter().chain(names),
                )
            }
            Action::Branch(Branch { test: Test::Value(_), sides, .. }) => {
                let [then, otherwise] = sides.each_ref().map(|side| self.region(&[], side, scf::r#yield));
                scf::r#if(operands[0], &results, then, otherwise, at)
            }
            other => unreachable!("{other:?} is never raised"),
        }
    }
}
