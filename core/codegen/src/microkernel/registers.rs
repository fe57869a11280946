//! Keeps cells in registers: for a whole microkernel where they do not move, else for one iteration.

use std::slice;

use itertools::Itertools;
use kiln_isl::Result;
use kiln_math::{Condition, Constraint, Expr};
use kiln_scop::{Access, Origin, StatementId, sets};
use kiln_target::Machine;

use super::prefetch;
use super::transpose;
use super::unit::Unit;
use super::windows::{self, Windows};
use crate::Setting;
use crate::{Cell, Code, Finish, Lanes, Range, Register};

/// Answers whether two accesses of a microkernel may reach the same cell.
pub struct Overlaps {
    /// The dimensions from this depth on belong to the microkernel's own loops.
    pub outer: usize,
    /// What holds in every iteration.
    pub facts: Vec<Constraint>,
    pub answers: sets::Answers,
}

/// A unit with what is known to hold wherever it runs. Its own constraints are those that are still to be tested.
pub struct Member {
    pub unit: Unit,
    pub facts: Vec<Constraint>,
    pub in_registers: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Residence {
    Microkernel,
    Iteration,
    Memory,
}

/// Equal accesses, which share a register.
struct Group<'a> {
    access: &'a Access,
    cell: Option<Cell>,
    lanes: Lanes,
    /// Members and their accesses, by number, in order.
    uses: Vec<(usize, usize)>,
    writers: Vec<usize>,
    facts: Vec<Constraint>,
    /// The statement, if this is one member's partial result.
    partial: Option<StatementId>,
}

impl Overlaps {
    fn possible(&self, left: &Group, right: &Group, same_iteration: bool) -> Result<bool> {
        let commute = left.partial.is_some() && left.partial == right.partial;
        if commute
            || left.access.array != right.access.array
            || left.writers.is_empty() && right.writers.is_empty()
        {
            return Ok(false);
        }
        let lane = left.lanes.variable;
        let own = if same_iteration { lane } else { self.outer };
        let other = |expr: &Expr| {
            expr.map_iterators(&|it| Expr::iterator(if it < own { it } else { it + lane + 1 - own }))
        };
        let subscripts = left.access.subscripts.iter().zip(&right.access.subscripts);
        let equal = subscripts
            .filter_map(|(left, right)| Some(Constraint::equal(left.clone()?, other(right.as_ref()?))));
        let mut question = equal.map(|it| it.tightened()).collect_vec();
        let reach = left.lanes.count.max(right.lanes.count);
        let gap = Expr::iterator(lane) - other(&Expr::iterator(lane));
        let is_plainly_false = |it: &Constraint| {
            let by_lanes = [gap.clone(), -gap.clone()].contains(&it.expr.variable_part());
            it.as_constant() == Some(false) || by_lanes && it.expr.constant_term().abs() >= reach
        };
        if question.iter().any(is_plainly_false) {
            return Ok(false);
        }
        let facts =
            |group: &Group| [&self.facts[..], &group.facts, &counts_below(lane, group.lanes.count)].concat();
        question.extend(facts(left).into_iter().chain(facts(right).iter().map(|it| it.map(other))).unique());
        Ok(!self.answers.is_empty(question)?)
    }

    fn is_alone(&self, groups: &[Group], index: usize, same_iteration: bool) -> Result<bool> {
        for other in (0..groups.len()).filter(|&other| other != index) {
            if self.possible(&groups[index.min(other)], &groups[index.max(other)], same_iteration)? {
                return Ok(false);
            }
        }
        Ok(true)
    }

    fn windows(
        &self,
        setting: Setting,
        members: &[Member],
        groups: &[Group],
        loops: &[Range],
    ) -> Result<Windows> {
        let [range] = loops else { return Ok(Windows::default()) };
        let always_reads = |group: &Group| {
            group.writers.is_empty() && group.uses.iter().all(|it| members[it.0].unit.constraints.is_empty())
        };
        // Narrower vectors seldom straddle lines.
        let fills_a_line = |cell: &&Cell| {
            let array = &setting.scop[cell.array];
            array.contiguous && cell.lanes.count as usize * array.element_bytes == Machine::LINE_BYTES
        };
        let read = |(index, group): (usize, &'_ Group)| {
            (always_reads(group) && group.cell.as_ref().filter(fills_a_line).is_some()).then_some(index)
        };
        let with_cell = |index: usize| Some((Register(index), groups[index].cell.as_ref()?));
        let reads = groups.iter().enumerate().filter_map(read).filter_map(with_cell).collect_vec();
        // Only those that could gain are worth the question whether something writes them.
        let mut unwritten = Vec::new();
        for Register(index) in windows::find(&reads, range, 0).served {
            if self.is_alone(groups, index, false)? {
                unwritten.extend(with_cell(index));
            }
        }
        Ok(windows::find(&unwritten, range, first_spare(members, groups)))
    }

    fn residence(&self, groups: &[Group], index: usize) -> Result<Residence> {
        let group = &groups[index];
        let Some(cell) = &group.cell else { return Ok(Residence::Memory) };
        let own_loops = self.outer..cell.lanes.variable;
        let is_alone = |same_iteration: bool| self.is_alone(groups, index, same_iteration);
        let moves = |expr: &Expr| own_loops.clone().any(|it| expr.uses_iterator(it));
        Ok(if !own_loops.is_empty() && !cell.subscripts.iter().any(moves) && is_alone(false)? {
            Residence::Microkernel
        } else if is_alone(true)? {
            Residence::Iteration
        } else {
            Residence::Memory
        })
    }
}

/// `Unit::alone` takes the registers right after the groups'.
fn first_spare(members: &[Member], groups: &[Group]) -> usize {
    groups.len() + members.iter().map(|it| it.unit.accesses.len()).max().unwrap_or(0)
}

fn groups(members: &[Member]) -> Vec<Group<'_>> {
    let mut groups: Vec<Group> = Vec::new();
    for (number, member) in members.iter().enumerate() {
        let accesses = member.unit.accesses.iter().enumerate().sorted_by_key(|(_, access)| access.is_write());
        for (index, access) in accesses {
            let cell = Cell::of(access, member.unit.lanes).filter(|_| member.in_registers);
            let partial = member.unit.is_partial(index).then_some(member.unit.instance.statement);
            let is_same = |group: &Group| {
                cell.is_some()
                    && group.cell == cell
                    && group.partial == partial
                    && (partial.is_none() || group.uses[0].0 == number)
            };
            let found = groups.iter().position(is_same).unwrap_or_else(|| {
                let (lanes, facts) = (member.unit.lanes, member.facts.clone());
                groups.push(Group {
                    access,
                    cell,
                    lanes,
                    uses: Vec::new(),
                    writers: Vec::new(),
                    facts,
                    partial,
                });
                groups.len() - 1
            });
            let group = &mut groups[found];
            group.lanes.count = group.lanes.count.max(member.unit.lanes.count);
            group.facts.retain(|fact| member.facts.contains(fact));
            group.uses.push((number, index));
            group.writers.extend(access.is_write().then_some(number));
        }
    }
    groups
}

/// The members inside `loops`, none of which is empty; and whether some written cell stays in a register.
pub fn in_registers(
    setting: Setting,
    members: &[Member],
    loops: &[Range],
    finish: Finish,
    overlaps: &Overlaps,
) -> Result<(Code, bool)> {
    let groups = groups(members);
    let windows = overlaps.windows(setting, members, &groups, loops)?;
    let mut before = vec![Vec::new(); members.len()];
    let mut after = before.clone();
    let mut registers = members.iter().map(|it| vec![Register(0); it.unit.accesses.len()]).collect_vec();
    let mut merges = vec![false; members.len()];
    let (mut preloads, mut carried, mut final_stores) = (Vec::new(), Vec::new(), Vec::new());

    let mut prefetches = Vec::new();
    // The loads, stores and accumulators that need no mask, and that nothing else accesses.
    let (mut free_loads, mut free_stores, mut residents) = (Vec::new(), Vec::new(), Vec::new());
    let is_whole = members.iter().all(|member| member.unit.constraints.is_empty());

    for (index, group) in groups.iter().enumerate() {
        let Some(cell) = &group.cell else { continue };
        let register = Register(index);
        let mask = |users: &[usize]| union(users.iter().map(|&user| members[user].unit.mask(cell)));
        let load = |users: &[usize]| Code::Load { register, cell: cell.clone(), mask: mask(users) };
        let store = |users: &[usize]| Code::Store { register, cell: cell.clone(), mask: mask(users) };
        let is_write = |&(user, access): &(usize, usize)| members[user].unit.accesses[access].is_write();
        let users = group.uses.iter().map(|it| it.0).dedup().collect_vec();
        group.uses.iter().for_each(|&(user, access)| registers[user][access] = register);

        if windows.served.contains(&register) {
            continue;
        }
        let residence = overlaps.residence(&groups, index)?;
        if group.partial.is_some() {
            let [start, combine] = members[users[0]].unit.start_and_combine(register, cell);
            merges[users[0]] = true;
            if residence == Residence::Microkernel {
                preloads.push(start);
                carried.push(register);
                final_stores.push(combine);
            } else {
                before[users[0]].push(start);
                after[users[0]].push(combine);
            }
            continue;
        }
        if residence == Residence::Memory {
            for used in group
                .uses
                .iter()
                .dedup_by(|left, right| left.0 == right.0 && is_write(left) == is_write(right))
            {
                match is_write(used) {
                    true => after[used.0].push(store(&[used.0])),
                    false => before[used.0].push(load(&[used.0])),
                }
            }
            continue;
        }
        let partial = group.writers.iter().filter(|&&writer| mask(&[writer]) != mask(&users)).collect_vec();
        partial.iter().for_each(|&&writer| merges[writer] = true);
        if residence == Residence::Microkernel {
            preloads.push(load(&users));
            residents.extend((is_whole && !group.writers.is_empty()).then_some((register, cell)));
            let around = overlaps.outer.checked_sub(1).filter(|_| is_whole && !group.writers.is_empty());
            prefetches.extend(around.and_then(|dimension| prefetch::ahead(setting.scop, cell, dimension, 1)));
            carried.extend((!group.writers.is_empty()).then_some(register));
            final_stores.extend((!group.writers.is_empty()).then(|| store(&group.writers)));
        } else {
            if !is_write(&group.uses[0]) || !partial.is_empty() {
                before[users[0]].push(load(&users));
                free_loads.extend((mask(&users) == Condition::always()).then_some((register, cell)));
                let is_copy = setting.scop[members[users[0]].unit.instance.statement].origin == Origin::Copy;
                let dimension =
                    cell.lanes.variable.checked_sub(1).filter(|_| is_whole && is_copy && !loops.is_empty());
                before[users[0]].extend(dimension.and_then(|dimension| {
                    prefetch::ahead(setting.scop, cell, dimension, prefetch::ROWS_AHEAD)
                }));
            }
            if let Some(&last) = group.writers.last() {
                after[last].push(store(&group.writers));
                free_stores.extend((mask(&group.writers) == Condition::always()).then_some((register, cell)));
            }
        }
    }

    let spare = first_spare(members, &groups) + windows.carried.len();
    let blocks = |cells: &[(Register, &Cell)]| transpose::blocks(setting.scop, cells);
    blocks(&free_loads).iter().for_each(|block| block.replace_loads(&mut before, spare));
    blocks(&free_stores).iter().for_each(|block| block.replace_stores(&mut after, spare));
    for block in blocks(&residents) {
        block.replace_loads(slice::from_mut(&mut preloads), spare);
        block.replace_stores(slice::from_mut(&mut final_stores), spare);
    }

    let accumulates = !carried.is_empty();
    preloads.extend(windows.before_loop);
    carried.extend(windows.carried);
    let mut body = windows.loads;
    for (number, Member { unit, in_registers, .. }) in members.iter().enumerate() {
        body.append(&mut before[number]);
        body.push(match in_registers {
            false => unit.alone(groups.len()),
            true => Code::Compute {
                instance: unit.instance.clone(),
                lanes: unit.lanes,
                registers: registers[number].clone(),
                accesses: unit.accesses.clone(),
                mask: Condition::all(unit.constraints.clone()),
                merges: merges[number],
            },
        });
        body.append(&mut after[number]);
    }
    let nest = loops.iter().rfold(Code::Block(body), |body, range| Code::For {
        range: range.clone(),
        carried: carried.clone(),
        finish,
        is_independent: false,
        body: Box::new(body),
    });
    Ok((Code::Block([preloads, prefetches, vec![nest], final_stores].concat()), accumulates))
}

/// Leaves out each case that only adds constraints to another.
fn union(masks: impl Iterator<Item = Condition>) -> Condition {
    let cases = masks
        .flat_map(|mask| mask.cases)
        .map(|case| case.into_iter().sorted().collect_vec())
        .unique()
        .collect_vec();
    let covers = |wide: &Vec<Constraint>, narrow: &Vec<Constraint>| {
        wide.iter().all(|claim| narrow.iter().any(|known| plainly_implies(known, claim)))
    };
    let is_needed = |&(index, case): &(usize, &Vec<Constraint>)| {
        !cases.iter().enumerate().any(|(other, wide)| {
            other != index && covers(wide, case) && (other < index || !covers(case, wide))
        })
    };
    Condition { cases: cases.iter().enumerate().filter(is_needed).map(|it| it.1.clone()).collect() }
}

/// That an iterator runs from 0 to just below `count`.
pub fn counts_below(iterator: usize, count: i64) -> [Constraint; 2] {
    [
        Constraint::non_negative(Expr::iterator(iterator)),
        Constraint::less(Expr::iterator(iterator), Expr::constant(count)),
    ]
}

pub fn plainly_implies(known: &Constraint, claim: &Constraint) -> bool {
    known == claim
        || !claim.is_equality
            && (claim.expr.clone() - known.expr.clone()).as_constant().is_some_and(|slack| slack >= 0)
}
