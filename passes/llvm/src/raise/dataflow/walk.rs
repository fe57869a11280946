//! One pass over a region's structure.

use std::collections::HashMap;
use std::rc::Rc;

use itertools::Itertools;
use kiln_math::{Condition, Expr, Predicate};
use kiln_scop::sets;

use super::{Access, Action, Branch, Dataflow, Definition, Export, Node, NodeId, Place, Step};
use crate::ir::*;
use crate::raise::obstacle::{Obstacle, Result, refuse};
use crate::raise::prepare::IRREGULAR_MARK;
use crate::raise::structuring::Item;
use crate::raise::symbolic::{Evaluator, Form, Joins, Known, Needs};
use crate::raise::{limits, names};

/// Calls that only tell the optimizer something.
const HINTS: [&str; 5] =
    ["llvm.lifetime.", "llvm.assume", "llvm.experimental.noalias.scope.decl", "llvm.dbg.", "llvm.prefetch"];

/// The steps of a block, and what the walk over it has found.
type Walked<T> = (Vec<Step>, T);

pub(super) struct Walker<'a> {
    pub evaluator: &'a mut Evaluator,
    pub nodes: Vec<Node>,
    /// Those of the innermost open block.
    pub steps: Vec<Step>,
    pub place: Rc<Place>,
    pub joins: Joins,
    pub data: HashMap<Value, NodeId>,
    /// The two numbers of each value that is a pair.
    pub parts: HashMap<Value, [NodeId; 2]>,
    /// The counters of loops that may end early, with what is known of them.
    pub counters: HashMap<NodeId, Known>,
    /// The tiles around the place, by number, each with whether the loop over its points is around it too.
    pub tiles: Vec<(usize, bool)>,
    /// The pointers that the outermost loop has swapped.
    pub swapped: HashMap<Value, (Vec<Form>, Expr)>,
    /// Constants and arguments, which every block sees.
    given: HashMap<Value, NodeId>,
}

/// `used_later` are the region's values that code after it uses.
pub fn build(evaluator: &mut Evaluator, items: &[Item], used_later: &[Value]) -> Result<Dataflow> {
    let (nodes, steps, place, joins, data, parts, counters, tiles, swapped, given) = Default::default();
    let mut walker =
        Walker { evaluator, nodes, steps, place, joins, data, parts, counters, tiles, swapped, given };
    walker.items(items)?;
    let exports = used_later.iter().map(|&value| (value, walker.export(value))).collect();
    super::prune::prune(
        Dataflow { nodes: walker.nodes, steps: walker.steps, exports },
        &evaluator.parameters.data,
    )
}

impl Walker<'_> {
    pub(super) fn items(&mut self, items: &[Item]) -> Result {
        for item in items {
            match item {
                Item::Instruction(instruction) => self.instruction(*instruction)?,
                Item::Phis(phis) => {
                    for &(phi, value) in phis {
                        let node = self.data(value);
                        self.data.insert(phi, node);
                        self.evaluator.scope.alias(phi, value);
                    }
                }
                Item::Loop { loop_, body, after } => self.any_loop(*loop_, body, after)?,
                Item::While(loop_) => self.while_loop(*loop_)?,
                Item::Check { branch, holds } => self.check(*branch, *holds),
                Item::Fork { .. } | Item::Again(_) => {}
                Item::Branch { branch, sides, join } => self.branch(*branch, sides, *join)?,
            }
        }
        Ok(())
    }

    pub(super) fn act(&mut self, action: Action) {
        self.steps.push(Step { place: self.place.clone(), action });
    }

    /// A node that no step defines.
    pub(super) fn node(&mut self, source: Value, definition: Definition) -> NodeId {
        let is_number =
            source.ty().float_bits().or(source.ty().integer_bits()).is_some_and(|bits| bits <= 64);
        let definition = match definition {
            Definition::Failed(_) => definition,
            _ if is_number => definition,
            _ if source.ty().is_pointer() => {
                failure(source, "it stores, chooses or compares pointers as data")
            }
            _ => failure(source, format!("it computes with values of type `{}`", source.ty().spelling())),
        };
        self.nodes.push(Node { ty: source.ty(), source, definition });
        NodeId(self.nodes.len() - 1)
    }

    /// One whose type is not that of its source.
    pub(super) fn typed(&mut self, ty: Type, source: Value, definition: Definition) -> NodeId {
        let is_step = !matches!(definition, Definition::Constant(_) | Definition::Handed(_));
        self.nodes.push(Node { ty, source, definition });
        let node = NodeId(self.nodes.len() - 1);
        is_step.then(|| self.act(Action::Define(node)));
        node
    }

    pub(super) fn truth_type(&self) -> Type {
        self.evaluator.module.get_context().bool_type().into()
    }

    pub(super) fn define(&mut self, source: Value, definition: Definition) -> NodeId {
        let node = self.node(source, definition);
        self.act(Action::Define(node));
        node
    }

    pub(super) fn data(&mut self, value: Value) -> NodeId {
        if let Some(&node) = self.data.get(&value).or(self.given.get(&value)) {
            return node;
        } else if !self.evaluator.parameters.is_inside(value) {
            return self.give(value);
        }
        let later = |it: Obstacle| it.in_the_way_of("a value that is used after its loop", value);
        let definition =
            self.evaluator.form(value).map_or_else(|it| Definition::Failed(later(it)), Definition::Integer);
        let node = self.define(value, definition);
        *self.data.entry(value).or_insert(node)
    }

    pub(super) fn give(&mut self, value: Value) -> NodeId {
        if let Some(&node) = self.given.get(&value) {
            return node;
        }
        let definition =
            super::operations::constant(value).map_or(Definition::Argument(value), Definition::Constant);
        let node = self.node(value, definition);
        *self.given.entry(value).or_insert(node)
    }

    fn instruction(&mut self, instruction: Value) -> Result {
        if HINTS.iter().any(|hint| instruction.calls(hint))
            || self.evaluator.flow.is_irregular() && self.irregular_instruction(instruction)?
        {
            return Ok(());
        } else if instruction.opcode() == Some(Opcode::Store) {
            let access = self.access(instruction, instruction.operand(1), instruction.operand(0))?;
            let value = self.data(instruction.operand(0));
            return self.store(access, value);
        }
        super::operations::require_no_effects(instruction)?;
        let node = match self.beforehand(instruction) {
            Some(invariant) => self.give(invariant),
            None if instruction.opcode() == Some(Opcode::Load) => self.load(instruction),
            None => self.operation(instruction),
        };
        self.data.insert(instruction, node);
        Ok(())
    }

    /// Takes an instruction that an affine region could not have. Says whether it is one.
    fn irregular_instruction(&mut self, instruction: Value) -> Result<bool> {
        if ["llvm.stacksave", "llvm.stackrestore", IRREGULAR_MARK].iter().any(|it| instruction.calls(it)) {
            return Ok(true);
        } else if instruction.opcode() == Some(Opcode::Alloca) {
            return Ok(self.beforehand(instruction).is_none()
                && self.evaluator.parameters.invariant(instruction).is_some());
        } else if instruction.opcode() == Some(Opcode::Load) && instruction.ty().is_pointer() {
            let row = self
                .evaluator
                .form(instruction)
                .ok()
                .and_then(|it| self.evaluator.parameters.row_of(&it.polynomial));
            row.inspect(|it| self.act(Action::ReadRow(it.0)));
        }
        Ok(self.copy_or_fill(instruction)? || self.pair(instruction)?)
    }

    pub(super) fn store(&mut self, access: Access, value: NodeId) -> Result {
        if self.tiles.iter().any(|it| !it.1) {
            return refuse(
                access.instruction,
                "it stores once for each tile of a size that is known only at run time",
            );
        }
        self.act(Action::Store(access, value));
        Ok(())
    }

    /// The invariant that stands for `instruction`, if it is best computed once, before the loops.
    fn beforehand(&mut self, instruction: Value) -> Option<Value> {
        let invariant = self.evaluator.parameters.invariant(instruction)?;
        if !self.place.is_guarded {
            self.act(Action::Pass(invariant));
        }
        let parameters = &self.evaluator.parameters;
        let pays = match instruction.opcode()? {
            Opcode::Load => parameters.is_harmless(invariant),
            Opcode::Call => !instruction.has_no_effects() && !self.place.is_guarded,
            _ => false,
        };
        (pays && parameters.is_certain(invariant)).then_some(invariant)
    }

    fn load(&mut self, load: Value) -> NodeId {
        let pointer = load.operand(0);
        let read = |walker: &mut Self, pointer: Value| {
            let access = walker.access(load, pointer, load);
            walker.define(load, access.map_or_else(Definition::Failed, Definition::Load))
        };
        // `std::max` picks one of two addresses, both of which it has just read.
        let was_read = |side: Value| {
            let mut earlier = load.block().into_iter().flat_map(Block::body).take_while(|&it| it != load);
            earlier
                .any(|it| it.opcode() == Some(Opcode::Load) && it.operand(0) == side && it.ty() == load.ty())
        };
        match (pointer.opcode(), &pointer.operands()[..]) {
            (Some(Opcode::Select), &[condition, then, otherwise])
                if was_read(then) && was_read(otherwise) =>
            {
                let operands = vec![self.data(condition), read(self, then), read(self, otherwise)];
                self.define(load, Definition::Apply(kiln_nest::Operator::Select.into(), operands))
            }
            _ => self.load_by_cases(load, limits::CHOICES).unwrap_or_else(|| read(self, pointer)),
        }
    }

    pub(super) fn access(&mut self, instruction: Value, pointer: Value, moved: Value) -> Result<Access> {
        self.access_of(instruction, pointer, moved.ty(), moved != instruction)
    }

    pub(super) fn access_of(
        &mut self,
        instruction: Value,
        pointer: Value,
        element: Type,
        is_write: bool,
    ) -> Result<Access> {
        let Some(alignment) = instruction.plain_alignment() else {
            return refuse(instruction, "it has a volatile or atomic access");
        };
        if !element
            .float_bits()
            .or(element.integer_bits())
            .is_some_and(|bits| [8, 16, 32, 64].contains(&bits))
        {
            let what = if element.is_pointer() {
                "pointers".to_owned()
            } else {
                format!("values of type `{}`", element.spelling())
            };
            return refuse(instruction, format!("it keeps {what} in {}", names::quoted(pointer, "memory")));
        } else if alignment < self.evaluator.module.layout().get_abi_alignment(&element) {
            return refuse(instruction, format!("{} is not aligned", names::quoted(pointer, "an access")));
        }
        let purpose = format!("a subscript of {}", names::quoted(pointer, "an array"));
        let address =
            self.address(pointer, instruction).map_err(|it| it.in_the_way_of(&purpose, instruction))?;
        Ok(Access { instruction, pointer, address, element, is_write })
    }

    /// Walks `items` as a block of their own, and then `finish`, which still sees what they define.
    pub(super) fn nested<T>(
        &mut self,
        place: Place,
        walk: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<Walked<T>> {
        let (scope, data, joins) = (self.evaluator.scope.clone(), self.data.clone(), self.joins.clone());
        let parts = self.parts.clone();
        let (steps, place) =
            (std::mem::take(&mut self.steps), std::mem::replace(&mut self.place, Rc::new(place)));
        self.evaluator.scope.place = self.place.clone();
        let found = walk(self);
        let inner = std::mem::replace(&mut self.place, place);
        // After a loop, a choice of its last iteration is no longer the one at hand.
        if inner.depth > self.place.depth {
            self.joins = joins;
        }
        (self.evaluator.scope, self.data, self.parts) = (scope, data, parts);
        Ok((std::mem::replace(&mut self.steps, steps), found?))
    }

    pub(super) fn narrowed(&self, culprit: Value, condition: &Condition) -> Result<Condition> {
        let mut domain = self.place.domain.and(condition);
        if domain.cases.len() > 1 {
            domain.cases.retain(|case| sets::is_empty(case) != Ok(true));
        }
        match domain.cases.len() <= limits::CASES {
            true => Ok(domain),
            false => refuse(culprit, format!("its conditions make more than {} cases", limits::CASES)),
        }
    }

    fn branch(&mut self, branch: Value, sides: &[Vec<Item>; 2], join: Block) -> Result {
        let value = branch.condition().expect("it has two sides");
        if let Some((holds, needs)) = self.evaluator.test_of_strides(value) {
            self.act(Action::Need(branch, needs));
            return self.items(&sides[usize::from(!holds)]);
        }
        let (condition, [(then, left), (otherwise, right)]) = self.both_sides(branch, |walker, side| {
            walker.items(&sides[side])?;
            Ok(join.phis().map(|phi| (walker.data(phi), walker.evaluator.scope.resolve(phi))).collect_vec())
        })?;
        let mut results = Vec::new();
        for (phi, (left, if_taken), (right, if_not)) in itertools::izip!(join.phis(), left, right) {
            if if_taken != phi && if_not != phi {
                self.joins.insert(phi, [value, if_taken, if_not]);
            }
            let result = self.node(phi, Definition::Handed(vec![condition, left, right]));
            self.data.insert(phi, result);
            results.push((result, [left, right]));
        }
        self.act(Action::Branch(Box::new(Branch { condition, sides: [then, otherwise], results })));
        Ok(())
    }

    /// The condition of a branch, and the steps of each side with what `walk` gives for it.
    pub(super) fn both_sides<T>(
        &mut self,
        branch: Value,
        mut walk: impl FnMut(&mut Self, usize) -> Result<T>,
    ) -> Result<(NodeId, [Walked<T>; 2])> {
        let value = branch.condition().expect("it has two sides");
        let affine = self.affine_test(value);
        let condition = match &affine {
            Some((test, needs)) => self.define(value, Definition::Holds(test.clone(), needs.clone())),
            None => self.data(value),
        };
        let mut side = |side: usize| {
            let test = affine.as_ref().map(|(test, _)| if side == 0 { test.clone() } else { test.negated() });
            let domain = self.narrowed(branch, &test.map_or(Condition::always(), |test| test.condition()))?;
            let place =
                Place { domain, is_guarded: self.place.is_guarded || affine.is_none(), ..*self.place };
            self.nested(place, |walker| walk(walker, side))
        };
        let sides = [side(0)?, side(1)?];
        // What both sides read is read whatever the data.
        let rows = |steps: &[Step]| {
            steps
                .iter()
                .filter_map(|it| if let Action::ReadRow(row) = it.action { Some(row) } else { None })
                .collect_vec()
        };
        for row in
            rows(&sides[0].0).into_iter().filter(|it| affine.is_none() && rows(&sides[1].0).contains(it))
        {
            self.evaluator.parameters.rows.all[row].is_read |= !self.place.is_guarded;
            self.act(Action::ReadRow(row));
        }
        Ok((condition, sides))
    }

    /// A condition whose parameters might fail the guard does better as data.
    fn affine_test(&mut self, condition: Value) -> Option<(Predicate, Needs)> {
        let mut needs = Vec::new();
        let test = self.evaluator.test(condition, false, &mut needs).ok()?;
        self.is_safe_to_test(&test, &needs).then_some((test, needs))
    }

    pub(super) fn is_safe_to_test(&self, test: &Predicate, needs: &Needs) -> bool {
        let parameters = &self.evaluator.parameters;
        let polynomials = test.exprs().into_iter().map(Into::into).chain(needs.clone());
        let mut values = polynomials.flat_map(|polynomial| parameters.values(&polynomial));
        let is_safe =
            |it: Value| parameters.is_certain(it) && (!self.place.is_guarded || parameters.is_harmless(it));
        values.all(is_safe)
    }

    fn export(&mut self, value: Value) -> Export {
        if let Some((forms, trips)) = self.swapped.get(&value) {
            return Export::Swapped(forms.clone(), trips.clone());
        }
        let parameters = &mut self.evaluator.parameters;
        let is_doubtful = parameters.invariant(value).is_some_and(|it| !parameters.is_certain(it));
        match self.evaluator.form(value) {
            Ok(form) if !is_doubtful || value.ty().is_pointer() => Export::Known(form),
            _ => Export::Result(self.data(value)),
        }
    }
}

pub(super) fn failure(culprit: Value, reason: impl Into<String>) -> Definition {
    Definition::Failed(Obstacle { culprit: Some(culprit), reason: reason.into() })
}
