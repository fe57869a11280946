//! Looks for a few shifts, skews or reorderings that make an illegal script legal.
//!
//! They go just before or just after the directive at fault. Each round takes the step that leaves the fewest
//! dependences broken. Every trial runs the whole amended script, so what is suggested has been checked.

use itertools::{Itertools, iproduct};
use kiln_scop::legality::check_each;
use kiln_scop::{Dependence, Dependences, Piece, Result, Schedule, Scop, sets};

use super::blame::broken;
use super::questions::check_contractions;
use crate::call::Variables;
use crate::interpreter::Interpreter;
use crate::{Directive, Options, Script, Step, data, spell};

const MOST_STEPS: usize = 4;
/// Directives that all the trials together may run. Most of that work is not isl's, so its budget does not count it.
const MOST_REPLAYS: usize = 20_000;
/// Larger schedules are not searched.
const MOST_PIECES: usize = 64;

#[derive(Default)]
pub(super) struct Repair {
    pub before: Vec<Directive>,
    pub after: Vec<Directive>,
}

pub(super) fn find(run: &Interpreter, dependences: &Dependences, culprit: usize) -> Result<Option<Repair>> {
    // A step ahead of a data directive could change what that one does.
    let is_data = |directive: &Directive| data::DIRECTIVES.contains(&directive.name.as_str());
    let first = run.script.directives.iter().rposition(is_data).map_or(0, |index| index + 1);
    if run.draft.states.iter().any(|state| state.schedule.pieces.len() > MOST_PIECES)
        || run.draft.states.is_empty()
    {
        return Ok(None);
    }
    let mut mender = Mender { run, dependences, replays: 0 };
    let mut trial = Trial {
        script: run.script.clone(),
        schedules: run.draft.states.iter().map(|state| state.schedule.clone()).collect(),
        broken: broken(&run.draft.scop, dependences.iter(), &run.draft.blocks.expand(&run.draft.schedule))?,
    };
    let mut repair = Repair::default();
    while !trial.broken.is_empty() && repair.before.len() + repair.after.len() < MOST_STEPS {
        let before = culprit + repair.before.len();
        let places = [before, before + 1 + repair.after.len()].into_iter().filter(|&place| place >= first);
        let Some((place, better)) = mender.improve(&trial, places)? else { return Ok(None) };
        let list = if place == before { &mut repair.before } else { &mut repair.after };
        list.push(better.script.directives[place].clone());
        trial = better;
    }
    let last = &trial.schedules[trial.schedules.len() - 1];
    let undoes = *last == *mender.schedule_before(&trial, culprit);
    let keeps_contractions = check_contractions(run, dependences, last).is_ok();
    Ok((trial.broken.is_empty() && !undoes && keeps_contractions).then_some(repair))
}

struct Mender<'a> {
    run: &'a Interpreter<'a>,
    dependences: &'a Dependences,
    replays: usize,
}

struct Trial<'a> {
    script: Script,
    /// After each directive.
    schedules: Vec<Schedule>,
    broken: Vec<&'a Dependence>,
}

impl<'a> Mender<'a> {
    fn schedule_before<'b>(&'b self, trial: &'b Trial, place: usize) -> &'b Schedule {
        place.checked_sub(1).map_or(&self.run.given.original, |index| &trial.schedules[index])
    }

    /// The best trial with one more directive, at one of `places`, that mends the first broken dependence.
    fn improve(
        &mut self,
        trial: &Trial<'a>,
        places: impl Iterator<Item = usize>,
    ) -> Result<Option<(usize, Trial<'a>)>> {
        let (scop, aim) = (&*self.run.draft.scop, trial.broken[0]);
        let mut options = Vec::new();
        for place in places {
            let schedule = self.run.draft.blocks.hide(self.schedule_before(trial, place));
            options.extend(
                candidates(scop, &schedule, aim)?.into_iter().map(|(cost, step)| (cost, place, step)),
            );
        }
        options.sort_by_key(|option| option.0);

        let mut best: Option<(usize, Trial)> = None;
        for (_, place, step) in options {
            let to_beat = best.as_ref().map_or(trial.broken.len(), |best| best.1.broken.len());
            if to_beat == 0 || self.replays > MOST_REPLAYS {
                break;
            }
            let Some((script, schedules)) = self.amend(trial, place, &step) else { continue };
            let last = &schedules[schedules.len() - 1];
            if check_each(scop, [aim], last)?.is_none() {
                let broken = broken(scop, self.dependences.iter(), last)?;
                if broken.len() < to_beat {
                    best = Some((place, Trial { script, schedules, broken }));
                }
            }
        }
        Ok(best)
    }

    /// The script with the step put in, and its schedules, if it still runs.
    fn amend(&mut self, trial: &Trial, place: usize, step: &Step) -> Option<(Script, Vec<Schedule>)> {
        let schedule = self.run.draft.blocks.hide(self.schedule_before(trial, place));
        let (directive, _) = spell::spell(&self.run.draft.scop, &schedule, &Variables::new(), step).ok()?;
        let mut script = trial.script.clone();
        script.directives.insert(place, directive);
        self.replays += script.directives.len();
        let options = Options { skip_check: true, ..self.run.draft.options };
        let replayed = Interpreter::run(self.run.given, &script, &script.directives, options).ok()?;
        Some((script, replayed.draft.states.into_iter().map(|state| state.schedule).collect()))
    }
}

/// Steps that may put the dependence's target after its source, each with a measure of how much it changes.
fn candidates(scop: &Scop, schedule: &Schedule, dependence: &Dependence) -> Result<Vec<(usize, Step)>> {
    let mut found = Vec::new();
    for (source, target) in
        iproduct!(schedule.pieces_of(dependence.source), schedule.pieces_of(dependence.target))
    {
        let shared = source.shared_loops(target);
        if source.position > target.position {
            let at = source.position[..shared].to_vec();
            let (early, late) = (source.position[shared], target.position[shared]);
            let moved = |child| {
                if child == early { late } else { child + usize::from((late..early).contains(&child)) }
            };
            found.push((1, Step::Reorder { order: (0..schedule.child_count(&at)).map(moved).collect(), at }));
        }
        for depth in 1..=target.depth() {
            let delays = delays(scop, dependence, source, target, depth)?;
            for length in 1..=target.position.len() {
                let at = target.position[..length].to_vec();
                // A loop stands for its only child.
                if length > 1 && schedule.child_count(&at[..length - 1]) == 1 && length != depth {
                    continue;
                }
                let shift =
                    |parameters, constant| Step::Shift { at: at.clone(), depth, parameters, constant };
                for &delay in &delays {
                    let size = delay.unsigned_abs() as usize;
                    if !source.position.starts_with(&at) {
                        found.push((2, shift(Vec::new(), -delay)));
                    }
                    let skew = |by_depth| Step::Skew { at: at.clone(), depth, by_depth, factor: -delay };
                    // Skewing a tile loop by a loop inside it would only dissolve the tiles.
                    let last =
                        if target.dimensions[depth - 1].expr.is_affine() { target.depth() } else { depth };
                    let others = (1..=last).filter(|&other| other != depth);
                    found
                        .extend(others.map(|other| (4 + 2 * size + usize::from(other > depth), skew(other))));
                }
                if !source.position.starts_with(&at) {
                    let by_parameter = |index| shift([vec![0; index], vec![-1]].concat(), 0);
                    found.extend((0..scop.parameters.len()).map(|index| (3, by_parameter(index))));
                }
            }
        }
    }
    Ok(found.into_iter().unique_by(|candidate| format!("{:?}", candidate.1)).collect())
}

/// Amounts by which to delay the target at `depth`: until it is level with its source, or just behind it.
fn delays(
    scop: &Scop,
    dependence: &Dependence,
    source: &Piece,
    target: &Piece,
    depth: usize,
) -> Result<Vec<i64>> {
    let mut least = None;
    if depth <= source.depth() {
        let later = target.dimensions[depth - 1].expr.offset_iterators(scop[dependence.source].depth());
        (least, _) =
            sets::extremes(&dependence.constraints, &(later - source.dimensions[depth - 1].expr.clone()))?;
    }
    let level = least.filter(|least| least.unsigned_abs() < 1 << 20).map(|least| -least);
    let delays = level.into_iter().flat_map(|level| [level, level + 1]).chain([1, 2]);
    Ok(delays.filter(|&delay| delay != 0).unique().collect())
}
