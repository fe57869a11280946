//! Functions that generated code calls: its own tasks, and the OpenMP runtime's.

use std::collections::{HashMap, HashSet};

use itertools::Itertools;

use super::Writer;
use crate::ir::{Attribute, Block, Operation, Region, Type, Value};

pub struct Outlined {
    name: String,
    /// What it uses from around the place where it was written. These follow its own arguments.
    captured: Vec<Value>,
}

impl Writer<'_> {
    /// Moves what `fill` writes into a new function, which first takes this many indices.
    pub(super) fn outline(&mut self, indices: usize, fill: impl FnOnce(&mut Self, &[Value])) -> Outlined {
        let context = self.builder.context();
        let body = self.block(&vec![Type::index(context); indices], "func.return", |writer, arguments| {
            fill(writer, arguments);
            Vec::new()
        });
        let captured = capture(body);
        let owner = self.place.ancestors().find(|it| it.is_isolated()).unwrap_or(self.place);
        let stem = owner.symbol().unwrap_or_default();
        let name =
            (0..).map(|number| format!("{stem}.task{number}")).find(|name| !self.symbols.contains(name));
        let name = name.expect("there are numbers enough");

        let ty = format!("({}) -> ()", body.arguments().iter().map(|it| it.ty()).format(", "));
        let mut attributes = vec![
            ("llvm.linkage", self.builder.attribute("#llvm.linkage<internal>")),
            // It has two callers, and one copy is enough.
            ("passthrough", self.builder.attribute(r#"["noinline"]"#)),
        ];
        attributes.extend(
            ["target_cpu", "target_features"].into_iter().filter_map(|it| Some((it, owner.attribute(it)?))),
        );
        let verdict = self.add_function(&name, &ty, attributes, &[body]).verify();
        verdict.unwrap_or_else(|why| panic!("a task would not be valid IR: {why}"));
        Outlined { name, captured }
    }

    pub(super) fn call(&mut self, function: &Outlined, indices: &[Value]) {
        self.call_named(&function.name, &[indices, &function.captured].concat(), &[]);
    }

    /// For a function that takes nothing and gives an `int`.
    pub(super) fn ask_runtime(&mut self, function: &str) -> Value {
        const TYPE: &str = "() -> i32";
        if !self.symbols.contains(function) {
            self.add_function(function, TYPE, Vec::new(), &[]);
        }
        assert!(
            self.symbols.type_of(function) == Some(self.builder.attribute(TYPE)),
            "`{function}` has another type"
        );
        let context = self.builder.context();
        let answer = self.call_named(function, &[], &[Type::integer(context, 32)]).result(0);
        self.builder.pure("arith.index_cast", &[answer], Type::index(context), &[])
    }

    fn call_named(&mut self, name: &str, arguments: &[Value], results: &[Type]) -> Operation {
        let callee = self.builder.attribute(&format!("@{}", Attribute::string(self.builder.context(), name)));
        self.builder.create("func.call", arguments, results, &[("callee", callee)], &[])
    }

    fn add_function(
        &mut self,
        name: &str,
        ty: &str,
        mut attributes: Vec<(&str, Attribute)>,
        body: &[Block],
    ) -> Operation {
        let string = |text: &str| Attribute::string(self.builder.context(), text);
        attributes.extend([
            ("sym_name", string(name)),
            ("function_type", self.builder.attribute(ty)),
            ("sym_visibility", string("private")),
        ]);
        let function = Operation::create(
            "func.func",
            self.builder.location,
            &[],
            &[],
            &attributes,
            &[Region::new(body)],
        );
        self.symbols.add(function)
    }
}

/// Gives the block its own copy of each constant from outside, and an argument for each other value. Returns those.
pub fn capture(body: Block) -> Vec<Value> {
    let operations = body.operations().into_iter().flat_map(Operation::walk).collect_vec();
    let blocks: HashSet<Block> = operations.iter().flat_map(|it| it.blocks()).chain([body]).collect();
    let (mut inside, mut captured) = (HashMap::new(), Vec::new());
    for operation in operations {
        for (index, operand) in operation.operands().into_iter().enumerate() {
            if operand.block().is_some_and(|block| blocks.contains(&block)) {
                continue;
            }
            let own = inside.entry(operand).or_insert_with(|| {
                match operand.defining_operation().filter(|it| it.name() == "arith.constant") {
                    Some(constant) => body.prepend(constant.deep_clone()).result(0),
                    None => {
                        captured.push(operand);
                        body.add_argument(operand.ty(), operand.location())
                    }
                }
            });
            operation.set_operand(index, *own);
        }
    }
    captured
}
