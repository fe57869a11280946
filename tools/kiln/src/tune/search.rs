//! Climbs from one script to the next. The machine is noisy, so a gain must show twice before it counts, and once more at
//! the end: among many candidates, some will look good by chance.

use std::collections::{HashSet, VecDeque};
use std::rc::Rc;
use std::time::Instant;

use anyhow::{Context, Result};
use itertools::Itertools;
use kiln_clay::Script;
use kiln_driver::{Author, RegionPlan};

use super::arena::{Arena, Build, Effort};
use super::candidates;
use super::output::Output;

const SCREENING: Effort = Effort { rounds: 2, seconds: 0.3, hopeless: 1.15 };
const CONFIRMING: Effort = Effort { rounds: 8, seconds: 0.5, hopeless: 1.1 };
const CLOSING: Effort = Effort { rounds: 12, seconds: 1.0, hopeless: f64::INFINITY };
const LEAST_GAIN: f64 = 1.02;
/// So many draws without a new script end the search.
const MOST_DRAWS: usize = 200;

struct Search<'a> {
    arena: &'a Arena<'a>,
    best: Rc<Build>,
    /// The time of one round of a contest, with what goes on between the calls.
    round_seconds: f64,
    tried: HashSet<Vec<String>>,
    measured: usize,
}

/// `planned` is what the region gets without tuning.
pub fn run(arena: &Arena, planned: &RegionPlan, output: &mut Output, end: Instant) -> Result<()> {
    let (header, clock) = (&arena.region.header, arena.clock);
    let build = |script: &Script| arena.build(&arena.version_of(script)?).map(Rc::new);
    let untuned = build(&Script { fingerprint: None, ..planned.script.clone() });
    let untuned = untuned.with_context(|| format!("cannot build `{header}` alone"))?;
    let stored = output.script_for(header)?.map(|it| build(&it)).transpose();
    let stored = stored
        .with_context(|| format!("{} has a script for `{header}` that cannot be used", output.name()))?;

    let (start, began) = (stored.clone().unwrap_or(untuned.clone()), Instant::now());
    let first = Effort { rounds: 1, seconds: 0.0, hopeless: f64::INFINITY };
    arena
        .contest([&untuned, &start], &first, f64::INFINITY)
        .with_context(|| format!("cannot run `{header}` alone"))?;
    let (round_seconds, tried) = (began.elapsed().as_secs_f64(), HashSet::from([start.script.words()]));
    let mut search = Search { arena, best: start.clone(), round_seconds, tried, measured: 0 };
    output.keep(&start.script, stored.is_some())?;

    let mut queue = VecDeque::from([untuned.script.clone()]);
    queue.extend(candidates::from_scheduler(arena));
    queue.extend(candidates::neighbours(arena, &start.script));
    let (mut random, mut draws, mut longest) = (fastrand::Rng::with_seed(0), 0, 0.0_f64);
    while draws < MOST_DRAWS && !clock.is_interrupted() {
        let left = end.saturating_duration_since(Instant::now()).as_secs_f64();
        let closing = if Rc::ptr_eq(&search.best, &start) { 0.0 } else { search.cost(&CLOSING) };
        // The original loops are yet to be built and timed.
        if left < 2.0 * longest + closing + search.cost(&CONFIRMING) {
            break;
        }
        let script =
            queue.pop_front().unwrap_or_else(|| candidates::further(arena, &search.best.script, &mut random));
        draws += 1;
        if !search.tried.insert(script.words()) {
            continue;
        }
        let began = Instant::now();
        let challenger = search.screen(&script);
        longest = longest.max(began.elapsed().as_secs_f64());
        draws = 0;
        let has_time = left > longest + search.cost(&CONFIRMING) + search.cost(&CLOSING);
        let Some(challenger) = challenger.filter(|_| has_time) else { continue };
        let Some(gain) = search.gain([&search.best, &challenger], &CONFIRMING) else { continue };
        clock.say(&format!("  {gain:.2}x with {}", change(&search.best.script, &challenger.script)));
        output.keep(&challenger.script, false)?;
        // What the scheduler still has to offer comes before the neighbours of the new script.
        queue.retain(|script| !candidates::is_edited(script));
        queue.extend(candidates::neighbours(arena, &challenger.script));
        search.best = challenger;
    }

    let origin = match planned.author {
        _ if stored.is_some() => "the stored script",
        Author::Scheduler => "the automatic script",
        _ => "the source's script",
    };
    let verdict = if Rc::ptr_eq(&search.best, &start) {
        format!("nothing beats {origin}")
    } else if clock.is_interrupted() {
        "interrupted, with the best so far".to_owned()
    } else if let Some(gain) = search.gain([&start, &search.best], &CLOSING) {
        format!("{gain:.2}x as fast as {origin}")
    } else if clock.is_interrupted() {
        "interrupted, with the best so far".to_owned()
    } else {
        output.keep(&start.script, stored.is_some())?;
        search.best = start;
        format!("the gain has not held, so {origin} stays")
    };
    clock.say(&format!("  {verdict}, after {} candidates; {} has it", search.measured, output.name()));
    if search.best.script.directives.is_empty() || clock.is_interrupted() {
        return Ok(());
    }
    let original = build(&Script::default())
        .with_context(|| format!("cannot build the original loops of `{header}`"))?;
    let rounds = arena.contest([&search.best, &original], &CONFIRMING, 1.0 + 2.0 * search.cost(&CONFIRMING));
    let Ok(rounds) =
        rounds.inspect_err(|why| clock.say(&format!("  the original loops are not measured: {why}")))
    else {
        return Ok(());
    };
    if let Some(gain) = gain(&rounds) {
        output.keep(&original.script, false)?;
        clock.say(&format!("  the original loops are {gain:.2}x as fast as that, so its block is now empty"));
    } else {
        let [best, original] = least(&rounds);
        clock.say(&format!("  that is {:.2}x as fast as the original loops", original / best));
    }
    Ok(())
}

fn least(rounds: &[[f64; 2]]) -> [f64; 2] {
    [0, 1].map(|side| rounds.iter().map(|round| round[side]).fold(f64::INFINITY, f64::min))
}

impl Search<'_> {
    fn cost(&self, effort: &Effort) -> f64 {
        (effort.rounds as f64 * self.round_seconds).max(effort.seconds + self.round_seconds)
    }

    /// The script's build, if it is legal, keeps the bits, and looks faster than the best.
    fn screen(&mut self, script: &Script) -> Option<Rc<Build>> {
        let outcome = self.arena.check(script).ok()?;
        self.arena.clock.show(&format!(
            "candidate {}: {}",
            self.measured + 1,
            change(&self.best.script, script)
        ));
        let build = self.arena.build(&outcome).ok()?;
        self.measured += 1;
        let began = Instant::now();
        let rounds =
            self.arena.contest([&self.best, &build], &SCREENING, 1.0 + 2.0 * self.cost(&SCREENING)).ok()?;
        self.round_seconds =
            self.round_seconds.min(1.2 * began.elapsed().as_secs_f64() / rounds.len() as f64);
        let [old, new] = least(&rounds);
        (old > LEAST_GAIN * new).then(|| Rc::new(build))
    }

    fn gain(&self, builds: [&Build; 2], effort: &Effort) -> Option<f64> {
        gain(&self.arena.contest(builds, effort, 1.0 + 2.0 * self.cost(effort)).ok()?)
    }
}

/// The median of the rounds' ratios, if it is worth having and the challenger has won three rounds of four.
fn gain(rounds: &[[f64; 2]]) -> Option<f64> {
    let ratios = rounds.iter().map(|[old, new]| old / new).sorted_by(f64::total_cmp).collect_vec();
    let (lower, median) = (*ratios.get(ratios.len() / 4)?, ratios[(ratios.len() - 1) / 2]);
    (ratios.len() >= CONFIRMING.rounds && lower > 1.0 && median > LEAST_GAIN).then_some(median)
}

fn change(old: &Script, new: &Script) -> String {
    let only_in = |one: &Script, other: &Script| {
        one.words().into_iter().filter(|it| !other.words().contains(it)).collect_vec()
    };
    match (only_in(new, old), only_in(old, new)) {
        (added, _) if added.len() > 3 => format!("another script, of {} directives", new.directives.len()),
        (added, dropped) if added.is_empty() => format!("no {}", dropped.join(", ")),
        (added, _) => added.join(", "),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_gain_must_be_steady_and_large_enough() {
        let of = |ratios: &[f64]| gain(&ratios.iter().map(|&ratio| [ratio, 1.0]).collect_vec());
        assert_eq!(of(&[1.1, 1.1, 1.1, 0.5, 1.1, 1.2, 1.1, 9.0]), Some(1.1));
        assert_eq!(of(&[2.0, 0.9, 2.0, 0.9, 2.0, 0.9, 2.0, 2.0]), None);
        assert_eq!(of(&[1.01; 8]), None);
        assert_eq!(of(&[2.0; 3]), None);
    }
}
