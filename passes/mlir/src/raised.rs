//! A nest from the clang plugin as a function of affine MLIR. It takes the nest's inputs, and returns whether it ran and
//! then the nest's results.

use itertools::Itertools;
use kiln_nest::{self as nest, Action, Branch, Element, Loop, Map, Nest, Position, StepId, Test, ValueId};
use kiln_protocol::Kernel;

use crate::generate::Builder;
use crate::ir::{AffineMap, Attribute, Block, Context, Location, Operation, Region, Type, Value};
use crate::lifted::{Lifted, Ties};
use crate::operations;

/// Adds the function to `module`, behind declarations of those that it calls.
pub fn add(module: Operation, kernel: &Kernel) -> Lifted {
    let (context, nest) = (module.context(), &kernel.region.nest);
    let mut writer = Writer { context, module: module.blocks()[0], nest, ties: Ties::default() };
    let inputs = (0..nest.values.len()).map(ValueId).filter(|&it| nest[it].argument.is_some());
    let inputs = inputs.sorted_by_key(|&it| nest[it].argument).collect_vec();
    let body = writer.block_with(&inputs);

    let (truth, nowhere) = (Type::integer(context, 1), Location::unknown(context));
    let ran = body.append(operations::create(
        &nest::Operation::constant(nest::Literal::Integer(1)),
        &[],
        truth,
        nowhere,
    ));
    let constants = (0..nest.values.len()).map(ValueId).filter(|&it| nest.literal(it).is_some());
    let inside = nest.walk(&nest.body);
    writer.steps(
        body,
        &constants.filter_map(|it| nest[it].definition).filter(|it| !inside.contains(it)).collect_vec(),
    );
    writer.steps(body, &nest.body);
    let results = [vec![ran.result(0)], writer.values(&nest.results)].concat();
    body.append(Operation::create("func.return", nowhere, &results, &[], &[], &[]));

    let marks = |input: &ValueId| {
        let family = nest.arrays.get(input).and_then(|array| array.family);
        let family =
            family.map(|it| ("kiln.family", Attribute::integer(Type::integer(context, 64), it as i64)));
        Attribute::dictionary(context, family.as_slice())
    };
    let attributes = [
        ("kiln.raised_from", Attribute::string(context, &kernel.function)),
        ("arg_attrs", Attribute::array(context, &inputs.iter().map(marks).collect_vec())),
    ];
    let signature = [&types(&body.arguments())[..], &types(&results)];
    let builder = Builder::new(writer.location(&nest[nest.body[0]].position));
    writer.module.append(builder.function(&kernel.symbol, signature, &attributes, &[body]));
    writer.ties.operations = nest.body.iter().map(|step| writer.ties.steps[step]).collect();
    Lifted { region: kernel.region.clone(), ties: writer.ties }
}

fn types(values: &[Value]) -> Vec<Type> {
    values.iter().map(|value| value.ty()).collect()
}

struct Writer<'a> {
    context: Context,
    module: Block,
    nest: &'a Nest,
    ties: Ties,
}

impl Writer<'_> {
    fn location(&self, position: &Option<Position>) -> Location {
        let known = position.as_ref().map(|it| Location::in_file(self.context, &it.file, it.line, it.column));
        known.unwrap_or_else(|| Location::unknown(self.context))
    }

    fn ty(&self, value: ValueId) -> Type {
        let plain = |ty| operations::plain_type(self.context, ty).expect("nothing foreign is raised");
        let Some(array) = self.nest.arrays.get(&value) else { return plain(&self.nest[value].ty) };
        let layout = Attribute::strided_layout(self.context, &array.strides, Some(0));
        Type::memref_with(&array.extents, plain(&array.element), Some(layout), None)
    }

    fn values(&self, values: &[ValueId]) -> Vec<Value> {
        values.iter().map(|value| self.ties.values[value]).collect()
    }

    fn block_with(&mut self, arguments: &[ValueId]) -> Block {
        let nowhere = Location::unknown(self.context);
        let block = Block::new(&[], nowhere);
        for &argument in arguments {
            let location = self.nest[argument].name.as_ref().map_or(nowhere, |name| nowhere.named(name));
            self.ties.values.insert(argument, block.add_argument(self.ty(argument), location));
        }
        block
    }

    fn region(&mut self, arguments: &[ValueId], source: &nest::Block, terminator: &str) -> Region {
        let block = self.block_with(arguments);
        self.steps(block, &source.steps);
        block.append(Operation::create(
            terminator,
            self.location(&source.end),
            &self.values(&source.yields),
            &[],
            &[],
            &[],
        ));
        Region::new(&[block])
    }

    /// Counters are its dimensions, and come before the parameters.
    fn map(&self, map: &Map) -> Attribute {
        let dimensions = map.operands.iter().filter(|&&it| self.nest[it].argument.is_none()).count();
        Attribute::affine_map(
            self.context,
            &AffineMap { operands: map.operands.len(), results: map.results.clone() },
            dimensions,
        )
    }

    fn steps(&mut self, block: Block, steps: &[StepId]) {
        for &step in steps {
            let operation = block.append(self.operation(&self.nest[step]));
            self.ties.steps.insert(step, operation);
            self.ties.values.extend(self.nest[step].action.results().into_iter().zip(operation.results()));
        }
    }

    fn operation(&mut self, nest::Step { action, position }: &nest::Step) -> Operation {
        let (operands, location) = (self.values(&action.operands()), self.location(position));
        let results = action.results().into_iter().map(|it| self.ty(it)).collect_vec();
        let create = |name, location, attributes: &[_], regions: &[_]| {
            Operation::create(name, location, &operands, &results, attributes, regions)
        };
        let access =
            |name, element: &Element| create(name, location, &[("map", self.map(&element.subscripts))], &[]);
        match action {
            Action::Apply { operation, .. } => {
                if let Some(call) = operation.call() {
                    let builder = Builder::new(Location::unknown(self.context));
                    self.module.append(builder.function(
                        &call.symbol,
                        [&types(&operands), &results],
                        &[builder.private()],
                        &[],
                    ));
                }
                operations::create(operation, &operands, results[0], location)
            }
            Action::Index { map, .. } => create("affine.apply", location, &[("map", self.map(map))], &[]),
            Action::Load { element, .. } => access("affine.load", element),
            Action::Store { element, .. } => access("affine.store", element),
            Action::Loop(Loop { counter, names, lower, upper, step, carried, body }) => {
                let counts = [lower.operands.len(), upper.operands.len(), carried.len()].map(|it| it as i32);
                let attributes = [
                    ("lowerBoundMap", self.map(lower)),
                    ("upperBoundMap", self.map(upper)),
                    ("step", Attribute::integer(Type::index(self.context), *step)),
                    ("operandSegmentSizes", Attribute::i32_array(self.context, &counts)),
                ];
                let arguments =
                    [*counter].into_iter().chain(carried.iter().map(|it| it.current)).collect_vec();
                let location = names.first().map_or(location, |name| location.named(name));
                create("affine.for", location, &attributes, &[self.region(&arguments, body, "affine.yield")])
            }
            Action::Branch(Branch { test: Test::Value(_), sides, .. }) => create(
                "scf.if",
                location,
                &[],
                &sides.each_ref().map(|side| self.region(&[], side, "scf.yield")),
            ),
            other => unreachable!("{other:?} is never raised"),
        }
    }
}
