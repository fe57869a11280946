//! Functions that generated code calls: its own tasks and tests, and the OpenMP runtime's.

use std::collections::{HashMap, HashSet};
use std::iter::repeat_n;

use itertools::Itertools;
use melior::dialect::{arith, func};
use melior::ir::attribute::{ArrayAttribute, FlatSymbolRefAttribute, StringAttribute, TypeAttribute};
use melior::ir::r#type::FunctionType;

use super::Writer;
use super::builder::Builder;
use crate::independence;
use crate::ir::prelude::*;
use crate::ir::{Operation, Region};

pub struct Outlined<'c> {
    name: String,
    /// What it uses from around the place where it was written. These follow its own arguments.
    captured: Vec<Value<'c>>,
    results: Vec<Type<'c>>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    /// With whether other threads may update the same cells meanwhile.
    Task {
        shares_cells: bool,
    },
    /// A task, once it has its buffers.
    TaskBody,
    Test,
}

impl<'c> Writer<'_, 'c> {
    /// Moves what `fill` writes into a new function, which first takes this many indices, and gives what `fill` does.
    pub(super) fn outline(
        &mut self,
        role: Role,
        indices: usize,
        fill: impl FnOnce(&mut Self, &[Value<'c>]) -> Vec<Value<'c>>,
    ) -> Outlined<'c> {
        let region = self.block(&vec![Type::index(self.builder.context); indices], func::r#return, fill);
        let body = region.first_block().expect("it has one");
        let results = types_of(&body.terminator().expect("it returns").all_operands());
        let captured = capture(body);
        // A task has two callers, and one copy is enough. LLVM would take seconds to look for vectors in a long test.
        let (kind, flags) = match role {
            Role::Task { .. } => ("task", &["noinline"][..]),
            Role::TaskBody => ("task", &["alwaysinline"][..]),
            Role::Test => ("test", &["noinline", "noimplicitfloat"][..]),
        };
        let owner = self.place.ancestors().find(|it| it.is_isolated()).unwrap_or(self.place);
        let stem = owner.symbol().unwrap_or_default();
        let name =
            (0..).map(|number| format!("{stem}.{kind}{number}")).find(|name| !self.symbols.contains(name));
        let name = name.expect("there are numbers enough");

        let in_place = self.in_place_pairs().concat().iter().map(|it| self.scope.memrefs[it]).collect_vec();
        let is_alone = matches!(role, Role::Task { shares_cells: false } | Role::TaskBody);
        let own = captured.iter().map(|it| is_alone && !in_place.contains(it));
        let are_apart = repeat_n(false, indices).chain(own).collect_vec();
        let signature = [&types_of(&body.arguments())[..], &results];
        let verdict =
            self.symbols.add(self.builder.helper(&name, signature, region, owner, flags, &are_apart)).check();
        verdict.unwrap_or_else(|why| panic!("a {kind} would not be valid IR: {why}"));
        Outlined { name, captured, results }
    }

    pub(super) fn call(&mut self, function: &Outlined<'c>, indices: &[Value<'c>]) -> Vec<Value<'c>> {
        self.builder.call(&function.name, &[indices, &function.captured].concat(), &function.results)
    }

    /// For a function that takes nothing and gives an `int`.
    pub(super) fn ask_runtime(&mut self, function: &str) -> Value<'c> {
        let context = self.builder.context;
        let int = [integer_type(context, 32)];
        if !self.symbols.contains(function) {
            self.symbols.add(self.builder.declaration(function, [&[], &int]));
        }
        let expected = self.builder.signature([&[], &int]);
        assert!(self.symbols.type_of(function) == Some(expected.into()), "`{function}` has another type");
        let answer = self.builder.call(function, &[], &int);
        self.builder.cast(arith::index_cast, answer[0], Type::index(context))
    }
}

impl<'c> Builder<'c> {
    /// A `func.func` that is in no module yet. `signature` has the types of its arguments, and of its results.
    pub fn function(&self, name: &str, signature: [&[Type<'c>]; 2], body: Region<'c>) -> Operation<'c> {
        func::func(
            self.context,
            StringAttribute::new(self.context, name),
            self.signature(signature),
            body,
            &[],
            self.location,
        )
    }

    /// One that only `owner` calls. `flags` are LLVM's. Arguments that `are_apart` share no written cell with another.
    pub fn helper(
        &self,
        name: &str,
        signature: [&[Type<'c>]; 2],
        body: Region<'c>,
        owner: OperationRef<'c>,
        flags: &[&str],
        are_apart: &[bool],
    ) -> Operation<'c> {
        let context = self.context;
        let flags =
            ArrayAttribute::new(context, &flags.iter().map(|it| string_attribute(context, it)).collect_vec());
        let own = [
            self.private(),
            ("llvm.linkage", parse_attribute(context, "#llvm.linkage<internal>")),
            ("passthrough", flags.into()),
        ];
        let inherited = ["target_cpu", "target_features"]
            .into_iter()
            .filter_map(|it| Some((it, owner.attribute(it).ok()?)));
        let attributes =
            own.into_iter().chain(independence::apart(context, signature[0], are_apart)).chain(inherited);
        with_attributes(self.function(name, signature, body), attributes)
    }

    pub fn declaration(&self, name: &str, signature: [&[Type<'c>]; 2]) -> Operation<'c> {
        with_attributes(self.function(name, signature, Region::new()), [self.private()])
    }

    fn private(&self) -> (&'static str, Attribute<'c>) {
        ("sym_visibility", string_attribute(self.context, "private"))
    }

    pub fn call(&mut self, name: &str, arguments: &[Value<'c>], results: &[Type<'c>]) -> Vec<Value<'c>> {
        let callee = FlatSymbolRefAttribute::new(self.context, name);
        self.append(|context, at| func::call(context, callee, arguments, results, at)).all_results()
    }

    fn signature(&self, [arguments, results]: [&[Type<'c>]; 2]) -> TypeAttribute<'c> {
        TypeAttribute::new(FunctionType::new(self.context, arguments, results).into())
    }
}

/// Gives the block its own copy of each constant from outside, and an argument for each other value. Returns those.
pub fn capture(body: BlockRef) -> Vec<Value> {
    let operations = body.operations().into_iter().flat_map(OperationRef::descendants).collect_vec();
    let blocks: HashSet<Key<BlockRef>> =
        operations.iter().flat_map(|it| it.blocks()).chain([body]).map(Key).collect();
    let (mut inside, mut captured) = (HashMap::new(), Vec::new());
    for operation in operations {
        for (index, operand) in operation.operands().enumerate() {
            if operand.block().is_some_and(|block| blocks.contains(&Key(block))) {
                continue;
            }
            let own = inside.entry(Key(operand)).or_insert_with(|| {
                match operand.defining_operation().filter(|it| it.name_str() == "arith.constant") {
                    Some(constant) => body.insert_operation(0, Operation::clone(&constant)).result_at(0),
                    None => {
                        captured.push(operand);
                        body.add_argument(operand.ty(), operand.location())
                    }
                }
            });
            operation.edit().set_operand(index, *own);
        }
    }
    captured
}
