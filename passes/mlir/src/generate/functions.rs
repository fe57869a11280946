//! Functions that generated code calls: its own tasks and tests, and the OpenMP runtime's.

use std::collections::{HashMap, HashSet};

use itertools::Itertools;

use super::Writer;
use super::builder::{Attributes, Builder};
use crate::ir::{Attribute, Block, Operation, Region, Type, Value};

pub struct Outlined {
    name: String,
    /// What it uses from around the place where it was written. These follow its own arguments.
    captured: Vec<Value>,
    results: Vec<Type>,
}

impl Writer<'_> {
    /// Moves what `fill` writes into a new function, which first takes this many indices, and gives what `fill` does.
    pub(super) fn outline(
        &mut self,
        role: &str,
        indices: usize,
        fill: impl FnOnce(&mut Self, &[Value]) -> Vec<Value>,
    ) -> Outlined {
        let body = self.block(&vec![Type::index(self.builder.context()); indices], "func.return", fill);
        let results = types(&body.terminator().expect("it returns").operands());
        let captured = capture(body);
        let owner = self.place.ancestors().find(|it| it.is_isolated()).unwrap_or(self.place);
        let stem = owner.symbol().unwrap_or_default();
        let name =
            (0..).map(|number| format!("{stem}.{role}{number}")).find(|name| !self.symbols.contains(name));
        let name = name.expect("there are numbers enough");

        let mut attributes = vec![
            self.builder.private(),
            ("llvm.linkage", self.builder.attribute("#llvm.linkage<internal>")),
            // A task has two callers, and one copy is enough.
            ("passthrough", self.builder.attribute(r#"["noinline"]"#)),
        ];
        attributes.extend(
            ["target_cpu", "target_features"].into_iter().filter_map(|it| Some((it, owner.attribute(it)?))),
        );
        let signature = [&types(&body.arguments())[..], &results];
        let verdict =
            self.symbols.add(self.builder.function(&name, signature, &attributes, &[body])).verify();
        verdict.unwrap_or_else(|why| panic!("a {role} would not be valid IR: {why}"));
        Outlined { name, captured, results }
    }

    pub(super) fn call(&mut self, function: &Outlined, indices: &[Value]) -> Vec<Value> {
        self.builder.call(&function.name, &[indices, &function.captured].concat(), &function.results)
    }

    /// For a function that takes nothing and gives an `int`.
    pub(super) fn ask_runtime(&mut self, function: &str) -> Value {
        let context = self.builder.context();
        let int = [Type::integer(context, 32)];
        if !self.symbols.contains(function) {
            self.symbols.add(self.builder.function(function, [&[], &int], &[self.builder.private()], &[]));
        }
        let expected = self.builder.signature([&[], &int]);
        assert!(self.symbols.type_of(function) == Some(expected), "`{function}` has another type");
        let answer = self.builder.call(function, &[], &int);
        self.builder.pure("arith.index_cast", &answer, Type::index(context), &[])
    }
}

impl Builder {
    /// A `func.func` that is in no module yet. `signature` has the types of its arguments, and of its results.
    pub fn function(
        &self,
        name: &str,
        signature: [&[Type]; 2],
        more: Attributes,
        body: &[Block],
    ) -> Operation {
        let own = [
            ("sym_name", Attribute::string(self.context(), name)),
            ("function_type", self.signature(signature)),
        ];
        Operation::create("func.func", self.location, &[], &[], &[&own, more].concat(), &[Region::new(body)])
    }

    pub fn private(&self) -> (&'static str, Attribute) {
        ("sym_visibility", Attribute::string(self.context(), "private"))
    }

    pub fn call(&mut self, name: &str, arguments: &[Value], results: &[Type]) -> Vec<Value> {
        let callee = self.attribute(&format!("@{}", Attribute::string(self.context(), name)));
        self.create("func.call", arguments, results, &[("callee", callee)], &[]).results()
    }

    fn signature(&self, types: [&[Type]; 2]) -> Attribute {
        let [arguments, results] = types.map(|it| it.iter().join(", "));
        self.attribute(&format!("({arguments}) -> ({results})"))
    }
}

fn types(values: &[Value]) -> Vec<Type> {
    values.iter().map(|value| value.ty()).collect()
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
