//! From a step to a directive, in Clay's own positional words or with stable names.

use itertools::Itertools;
use kiln_math::Atom;
use kiln_scop::{Piece, Schedule, Scop};

use crate::call::{Call, Variables};
use crate::names::{self, piece_name};
use crate::step::require;
use crate::syntax::is_identifier;
use crate::{Directive, Span, Step, StepError, Value};

impl Step {
    /// The directive with positions and numbers, which the original Clay reads too if it has the function.
    pub fn to_directive(&self) -> Result<Directive, StepError> {
        let count = |count: &usize| Value::Integer(*count as i64);
        let number = |number: &i64| Value::Integer(*number);
        let (name, rest) = match self {
            Step::Reorder { order, .. } => ("reorder", vec![Value::position(order)]),
            Step::Split { depth, .. } => ("split", vec![count(depth)]),
            Step::Fuse { .. } => ("fuse", vec![]),
            Step::Shift { depth, parameters, constant, .. } => {
                ("shift", vec![count(depth), Value::integers(trimmed(parameters)), number(constant)])
            }
            Step::Skew { depth, by_depth, factor, .. } => {
                ("skew", vec![count(depth), count(by_depth), number(factor)])
            }
            Step::Reshape { depth, iterator, factor, .. } => {
                ("reshape", vec![count(depth), count(iterator), number(factor)])
            }
            Step::Reverse { depth, .. } => ("reverse", vec![count(depth)]),
            Step::Interchange { depth, other_depth, .. } => {
                ("interchange", vec![count(depth), count(other_depth), number(&1)])
            }
            Step::Grain { depth, factor, .. } => ("grain", vec![count(depth), number(factor)]),
            Step::Densify { depth, .. } => ("densify", vec![count(depth)]),
            Step::Stripmine { depth, size, .. } => ("stripmine", vec![count(depth), number(size)]),
            Step::Linearize { depth, .. } => ("linearize", vec![count(depth)]),
            Step::IndexSetSplit { time, rest, .. } => {
                require!(
                    rest.expr.is_affine() && !rest.is_equality,
                    "iss takes an inequality without floors"
                );
                let space = kiln_scop::sets::Space::around([&rest.expr]);
                let parameters =
                    (0..space.parameters).map(|index| rest.expr.coefficient(&Atom::Parameter(index)));
                let iterators = rest.expr.iterator_coefficients(space.iterators);
                let groups =
                    vec![trimmed(time), iterators, parameters.collect(), vec![rest.expr.constant_term()]];
                ("iss", vec![Value::List(groups)])
            }
            Step::Collapse { .. } => ("collapse", vec![]),
            Step::Embed { .. } => ("embed", vec![]),
            Step::Unembed { .. } => ("unembed", vec![]),
            Step::Tile { depths, sizes, .. } => {
                ("tile", vec![Value::position(depths), Value::integers(sizes.clone())])
            }
            Step::Parallelize { .. } => ("parallelize", vec![]),
            Step::Unroll { factor, .. } => ("unroll", vec![number(factor)]),
            Step::UnrollJam { factor, .. } => ("unroll_jam", vec![number(factor)]),
            Step::Vectorize { lanes, .. } => ("vectorize", vec![number(lanes)]),
            Step::Pack { array, read, .. } => {
                ("pack", [Value::Name(array.clone())].into_iter().chain(read.iter().map(count)).collect())
            }
        };
        Ok(Directive::new(name, [vec![Value::position(self.at())], rest].concat()))
    }
}

fn trimmed(numbers: &[i64]) -> Vec<i64> {
    numbers[..numbers.iter().rposition(|&number| number != 0).map_or(0, |last| last + 1)].to_vec()
}

/// Gives the step's directive and the schedule after it. Names are used only where replaying them has been seen
/// to give that schedule.
pub(crate) fn spell(
    scop: &Scop,
    schedule: &Schedule,
    variables: &Variables,
    step: &Step,
) -> Result<(Directive, Schedule), StepError> {
    let mut after = schedule.clone();
    step.apply(scop, &mut after)?;
    let positional = step.to_directive()?;
    let replays = |directive: &Directive| leads_to(scop, schedule, variables, directive, &after);
    let named = Speller::at(scop, schedule, step.at()).map(|speller| speller.named(step, positional.clone()));
    Ok((named.filter(replays).unwrap_or(positional), after))
}

/// One directive for the perfectly nested loops from `outermost` down to the one `at`, which are parallel `after` it.
pub(crate) fn spell_threads(
    scop: &Scop,
    schedule: &Schedule,
    outermost: usize,
    at: &[usize],
    after: &Schedule,
) -> Option<Directive> {
    let speller = Speller::at(scop, schedule, at)?;
    let loops = Value::Array((outermost..=at.len()).map(|depth| speller.depth(depth)).collect());
    let directive = Directive::new("parallelize", vec![speller.place(&speller.piece.position), loops]);
    leads_to(scop, schedule, &Variables::new(), &directive, after).then_some(directive)
}

fn leads_to(
    scop: &Scop,
    schedule: &Schedule,
    variables: &Variables,
    directive: &Directive,
    after: &Schedule,
) -> bool {
    let call = Call::new(scop, schedule, variables, directive);
    crate::syntax::signature::mistakes(directive).is_empty()
        && call.and_then(|call| call.apply(&call.steps()?)).is_ok_and(|replayed| replayed == *after)
}

/// Names everything after one piece that lies in the step's target.
struct Speller<'a> {
    scop: &'a Scop,
    schedule: &'a Schedule,
    piece: &'a Piece,
}

impl<'a> Speller<'a> {
    /// The deepest statement is the one that a reader thinks of as the nest.
    fn at(scop: &'a Scop, schedule: &'a Schedule, at: &[usize]) -> Option<Speller<'a>> {
        let inside = schedule.pieces.iter().filter(|piece| piece.position.starts_with(at));
        let piece = inside.min_by_key(|piece| std::cmp::Reverse(scop[piece.statement].depth()))?;
        Some(Speller { scop, schedule, piece })
    }

    fn named(&self, step: &Step, mut directive: Directive) -> Directive {
        let at = step.at();
        let arguments = &mut directive.arguments;
        arguments[0] = self.place(at);
        match *step {
            Step::Reorder { ref order, .. } => arguments[1] = self.children(at, order),
            Step::Tile { ref depths, .. } => {
                arguments[0] = self.place(&self.piece.position);
                arguments[1] = Value::Array(depths.iter().map(|&depth| self.depth(depth)).collect());
            }
            Step::Split { depth, .. } => arguments[1] = self.depth(depth),
            Step::Shift { depth, ref parameters, .. } if trimmed(parameters).is_empty() => {
                arguments.remove(2);
                self.shorten(at, depth, arguments);
            }
            Step::Shift { depth, .. } => arguments[1] = self.depth(depth),
            Step::Skew { depth, by_depth, .. } => {
                arguments[2] = self.depth(by_depth);
                self.shorten(at, depth, arguments);
            }
            Step::Reshape { depth, iterator, .. } => {
                let name = self.scop[self.piece.statement].iterators.get(iterator - 1);
                arguments[2] = name_or_number(name, iterator);
                self.shorten(at, depth, arguments);
            }
            Step::Interchange { depth, other_depth, .. } => {
                arguments.truncate(2);
                arguments.push(self.depth(depth.min(other_depth)));
                self.shorten(at, depth.max(other_depth), arguments);
            }
            Step::Reverse { depth, .. }
            | Step::Grain { depth, .. }
            | Step::Densify { depth, .. }
            | Step::Stripmine { depth, .. }
            | Step::Linearize { depth, .. } => self.shorten(at, depth, arguments),
            _ => {}
        }
        directive
    }

    /// Names the depth, or leaves it out where its loop holds the target and nothing else.
    fn shorten(&self, at: &[usize], depth: usize, arguments: &mut Vec<Value>) {
        let is_same =
            |prefix: &&[usize]| self.schedule.under(prefix).count() == self.schedule.under(at).count();
        match self.piece.position.get(..depth).filter(is_same) {
            Some(prefix) => {
                arguments[0] = self.place(prefix);
                arguments.remove(1);
            }
            None => arguments[1] = self.depth(depth),
        }
    }

    fn place(&self, at: &[usize]) -> Value {
        let suffix = match at.len().checked_sub(1).map(|index| self.piece.dimensions.get(index)) {
            None => return Value::position(at),
            Some(Some(dimension)) => format!(".{}", dimension.name),
            Some(None) => String::new(),
        };
        let owners =
            [self.scop[self.piece.statement].name.clone(), piece_name(self.scop, self.schedule, self.piece)];
        let finds = |name: &String| {
            names::find(self.scop, self.schedule, name, Span::default()).is_ok_and(|it| it.at == at)
        };
        owners.map(|owner| owner + &suffix).into_iter().find(finds).map_or(Value::position(at), Value::Name)
    }

    fn depth(&self, depth: usize) -> Value {
        name_or_number(self.piece.dimensions.get(depth - 1).map(|dimension| &dimension.name), depth)
    }

    fn children(&self, at: &[usize], order: &[usize]) -> Value {
        let inside = self
            .schedule
            .under(at)
            .dedup_by(|left, right| left.position[at.len()] == right.position[at.len()]);
        let in_order = inside.sorted_by_key(|piece| order[piece.position[at.len()]]);
        Value::Array(in_order.map(|piece| Value::Name(piece_name(self.scop, self.schedule, piece))).collect())
    }
}

fn name_or_number(name: Option<&String>, number: usize) -> Value {
    name.filter(|name| is_identifier(name))
        .map_or(Value::Integer(number as i64), |name| Value::Name(name.clone()))
}
