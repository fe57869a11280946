//! Aims an operation at a whole loop where that is shorter than aiming at its statements.
//!
//! Row operations commute with changes to the tree, so each may be done at any *stage*: before, between or after
//! the tree's steps, on any loop that exists then. Operations are taken greedily from both ends, as the next thing
//! to do or as the last, for as long as one saves the pieces in its loop more than it costs.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::rc::Rc;

use itertools::Itertools;
use kiln_clay::{Position, Step};

use super::elimination;
use super::operation::{Matrix, Operation, cost};
use super::tree::Restructuring;
use crate::effort::Effort;

/// Row operations and the tree's steps, merged into one list. `None` if some piece's dimensions are out of reach.
pub fn steps(
    matrices: Vec<(Matrix, Matrix)>,
    tree: &Restructuring,
    known: &mut Plans,
    effort: &Effort,
) -> Option<Vec<Step>> {
    let mut planner = Planner { known, effort };
    let last = tree.steps.len();
    let start = |ends| Some(Progress { remaining: planner.plan(&ends)?, ends, stages: (0, last) });
    let mut pieces: Vec<_> = matrices.into_iter().map(start).collect::<Option<_>>()?;
    if pieces.iter().all(|piece| piece.remaining.is_empty()) {
        return Some(tree.steps.clone());
    }
    let groups = groups(tree, effort);
    let (mut first, mut closing) = (Vec::new(), Vec::new());
    while let Some(Choice { placed, end, after, .. }) = best_choice(&pieces, &groups, &mut planner) {
        for (&piece, progress) in placed.pieces.iter().zip(after) {
            pieces[piece] = progress;
        }
        if end == End::Start { first.push(placed) } else { closing.push(placed) }
    }
    for (piece, progress) in pieces.iter().enumerate() {
        let alone = |operation: &Operation| Placed {
            operation: operation.clone(),
            pieces: vec![piece],
            stage: progress.stages.0,
        };
        first.extend(progress.remaining.iter().map(alone));
    }
    first.extend(closing.into_iter().rev());
    Some(merge(first, tree, &groups))
}

/// Plans for single pieces, remembered: the statements of one loop tend to have the same matrices.
pub type Plans = HashMap<(Matrix, Matrix), Option<Rc<[Operation]>>>;

struct Planner<'a> {
    known: &'a mut Plans,
    effort: &'a Effort,
}

impl Planner<'_> {
    fn plan(&mut self, ends: &(Matrix, Matrix)) -> Option<Rc<[Operation]>> {
        self.effort.spend(1);
        self.known.get(ends).cloned().unwrap_or_else(|| {
            self.effort.spend(ends.0.rows.len().pow(3));
            let plan = elimination::operations(&ends.0, &ends.1).map(Rc::from);
            self.known.insert(ends.clone(), plan.clone());
            plan
        })
    }
}

/// What is left to do for one piece.
struct Progress {
    ends: (Matrix, Matrix),
    remaining: Rc<[Operation]>,
    /// The first and last stages at which it can be done.
    stages: (usize, usize),
}

#[derive(Clone, Copy, PartialEq)]
enum End {
    Start,
    Finish,
}

struct Placed {
    operation: Operation,
    pieces: Vec<usize>,
    stage: usize,
}

struct Choice {
    saving: usize,
    placed: Placed,
    end: End,
    after: Vec<Progress>,
}

/// For each set of several pieces, the stages at which it is a loop, and the depth of the innermost such loop.
type Groups = BTreeMap<Vec<usize>, BTreeMap<usize, usize>>;

fn groups(tree: &Restructuring, effort: &Effort) -> Groups {
    let mut groups = Groups::new();
    for (stage, positions) in tree.trees.iter().enumerate() {
        if effort.is_spent() && stage != 0 && stage != tree.steps.len() {
            continue;
        }
        effort.spend(positions.len());
        let mut loops: BTreeMap<&[usize], Vec<usize>> = BTreeMap::new();
        for (piece, position) in positions.iter().enumerate() {
            (1..position.len()).for_each(|depth| loops.entry(&position[..depth]).or_default().push(piece));
        }
        for (prefix, pieces) in loops.into_iter().filter(|(_, pieces)| pieces.len() > 1) {
            groups.entry(pieces).or_default().insert(stage, prefix.len());
        }
    }
    groups
}

fn can_aim(operation: &Operation, loop_depth: usize) -> bool {
    operation.reaches_inwards() || operation.depth() <= loop_depth
}

/// The operations of a plan, as they stand and as they would read on the other side of its interchanges.
fn variants(plan: &[Operation]) -> impl Iterator<Item = Operation> {
    let before_swaps = |row| {
        plan.iter().rev().fold(row, |row, operation| match *operation {
            Operation::Swap(one, other) if row == one || row == other => one + other - row,
            _ => row,
        })
    };
    plan.iter().flat_map(move |operation| [operation.clone(), operation.renumbered(before_swaps)])
}

fn best_choice(pieces: &[Progress], groups: &Groups, planner: &mut Planner) -> Option<Choice> {
    let mut best: Option<Choice> = None;
    for (group, stages) in groups {
        let members = group.iter().map(|&piece| &pieces[piece]).collect_vec();
        planner.effort.spend(members.len());
        if members.iter().filter(|member| !member.remaining.is_empty()).count() < 2 {
            continue;
        }
        let earliest = members.iter().map(|member| member.stages.0).max()?;
        let latest = members.iter().map(|member| member.stages.1).min()?;
        let operations: BTreeSet<_> = members.iter().flat_map(|member| variants(&member.remaining)).collect();
        for (operation, end) in operations.iter().cartesian_product([End::Start, End::Finish]) {
            if planner.effort.is_spent() {
                return best;
            }
            let mut open = stages
                .iter()
                .filter(|&(stage, &depth)| (earliest..=latest).contains(stage) && can_aim(operation, depth));
            let Some((&stage, _)) = (if end == End::Start { open.next() } else { open.next_back() }) else {
                continue;
            };
            let after = members.iter().map(|member| advance(member, operation, end, stage, planner));
            let Some(after) = after.collect::<Option<Vec<_>>>() else { continue };
            let old_cost: usize = members.iter().map(|member| cost(&member.remaining)).sum();
            let new_cost: usize = after.iter().map(|member| cost(&member.remaining)).sum();
            let saving = old_cost.saturating_sub(new_cost + operation.cost());
            if saving > best.as_ref().map_or(0, |best| best.saving) {
                let placed = Placed { operation: operation.clone(), pieces: group.clone(), stage };
                best = Some(Choice { saving, placed, end, after });
            }
        }
    }
    best
}

fn advance(
    piece: &Progress,
    operation: &Operation,
    end: End,
    stage: usize,
    planner: &mut Planner,
) -> Option<Progress> {
    let mut ends = (operation.depth() <= piece.ends.0.rows.len()).then(|| piece.ends.clone())?;
    let stages = match end {
        End::Start => operation.apply(&mut ends.0).map(|()| (stage, piece.stages.1))?,
        End::Finish => operation.undo(&mut ends.1).map(|()| (piece.stages.0, stage))?,
    };
    Some(Progress { remaining: planner.plan(&ends)?, ends, stages })
}

/// Moves operations towards the stage after the splits and before the fusions, where a reader expects them.
fn merge(mut operations: Vec<Placed>, tree: &Restructuring, groups: &Groups) -> Vec<Step> {
    let last = tree.steps.len();
    let first_fusion = tree.steps.iter().position(|step| matches!(step, Step::Fuse { .. })).unwrap_or(last);
    let possible = |placed: &Placed, stage: usize| match groups.get(&placed.pieces) {
        Some(stages) => stages.get(&stage).is_some_and(|&depth| can_aim(&placed.operation, depth)),
        None => true,
    };
    let mut limits = vec![first_fusion; tree.trees[0].len()];
    for placed in operations.iter_mut().rev() {
        let limit = placed.pieces.iter().map(|&piece| limits[piece]).min().unwrap_or(0);
        placed.stage = (placed.stage..=limit).rfind(|&stage| possible(placed, stage)).unwrap_or(placed.stage);
        placed.pieces.iter().for_each(|&piece| limits[piece] = limits[piece].min(placed.stage));
    }
    let mut steps = Vec::new();
    for (stage, positions) in tree.trees.iter().enumerate() {
        for placed in operations.iter().filter(|placed| placed.stage == stage) {
            steps.push(placed.operation.step(target(placed, positions)));
        }
        steps.extend(tree.steps.get(stage).cloned());
    }
    steps
}

/// The loop or statement that holds exactly the operation's pieces, as near as can be to the depth it changes.
fn target(placed: &Placed, positions: &[Position]) -> Position {
    let position = &positions[placed.pieces[0]];
    let depth = placed.operation.depth();
    let exact = |length: &usize| {
        let inside = positions.iter().positions(|other| other.starts_with(&position[..*length]));
        inside.eq(placed.pieces.iter().copied())
    };
    let length = (depth..=position.len()).chain((1..depth).rev()).find(exact);
    position[..length.unwrap_or(position.len())].to_vec()
}
