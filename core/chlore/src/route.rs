//! Works inwards from both ends of the script.
//!
//! Each round takes one tile, cut or unrolling off the first schedule or the last, and writes the steps for it.
//! A round only has to *guess* the schedule without it: the guess is tested by applying its step, and `align`
//! makes up for whatever linear change is left over.

use std::cmp::Reverse;

use kiln_clay::Step;

use crate::pieces::Pieces;
use crate::round::Round;
use crate::undo::{End, Guess};
use crate::{Recovery, Result};

/// How many legs of a round are followed to the end, while there is effort to spare.
const RIVALS: usize = 4;

/// The steps between one end of the script and a nest that is nearer to the other.
struct Leg {
    end: End,
    next: Pieces,
    steps: Vec<Step>,
    progress: usize,
}

/// A script with a gap between `first` and `last`, and the nests on either side of the gap.
#[derive(Clone)]
struct Route {
    first: Vec<Step>,
    nests: [Pieces; 2],
    last: Vec<Step>,
}

impl Route {
    fn take(&mut self, leg: Leg) {
        self.nests[leg.end as usize] = leg.next;
        match leg.end {
            End::Start => self.first.extend(leg.steps),
            End::Finish => drop(self.last.splice(..0, leg.steps)),
        }
    }
}

impl Recovery<'_> {
    /// A leg that is short by itself may leave more to do, so each round's rivals get a trial.
    pub fn route(&self, from: Pieces, to: Pieces) -> Result<Vec<Step>> {
        let mut route = Route { first: Vec::new(), nests: [from, to], last: Vec::new() };
        let mut best = self.complete(route.clone())?;
        while self.effort.is_ample()
            && let Some(round) = self.round(&route.nests)
        {
            let Ok(mut legs) = self.legs(&route.nests, round, RIVALS) else { break };
            let rivals = legs.split_off(1);
            let start = route.clone();
            route.take(legs.remove(0));
            for leg in rivals.into_iter().take_while(|_| self.effort.is_ample()) {
                let mut rival = start.clone();
                rival.take(leg);
                if let Some(steps) =
                    self.complete(rival.clone()).ok().filter(|steps| steps.len() < best.len())
                {
                    (best, route) = (steps, rival);
                }
            }
        }
        Ok(best)
    }

    fn complete(&self, mut route: Route) -> Result<Vec<Step>> {
        while let Some(round) = self.round(&route.nests) {
            route.take(self.legs(&route.nests, round, 1)?.remove(0));
        }
        let middle = self.align(&route.nests[0], &route.nests[1])?;
        Ok([route.first, middle, route.last].concat())
    }

    /// One leg at least and `count` at most: those with the fewest steps for their progress, the best first.
    fn legs(&self, nests: &[Pieces; 2], mut round: Round, count: usize) -> Result<Vec<Leg>> {
        let nest = &nests[round.end as usize];
        self.effort.afford(nest.0.len() * (1 + round.guesses.len()))?;
        round.guesses.sort_by_key(|guess| Reverse(guess.progress));
        let mut legs: Vec<Leg> = Vec::new();
        for guess in round.guesses {
            let progress = guess.progress;
            let rank =
                |steps: usize| legs.partition_point(|leg| leg.steps.len() * progress <= steps * leg.progress);
            if rank(1) >= count || (!legs.is_empty() && (progress == 0 || self.effort.is_spent())) {
                break;
            }
            if let Some(leg) = self.leg(nest, round.end, guess) {
                legs.insert(rank(leg.steps.len()), leg);
                legs.truncate(count);
            }
            self.effort.afford(0)?;
        }
        if legs.is_empty() { Err(self.unreachable(&nest[round.piece], round.obstacle)) } else { Ok(legs) }
    }

    fn leg(&self, nest: &Pieces, end: End, guess: Guess) -> Option<Leg> {
        let before = guess.before.schedule();
        let after = self.replay(&before, std::slice::from_ref(&guess.step)).ok()?;
        let step = if (end == End::Finish) == guess.adds { guess.inverse()? } else { guess.step };
        let (near, next) = if guess.adds { (before, after) } else { (after, before) };
        let steps = match end {
            End::Start => {
                self.replay(&near, std::slice::from_ref(&step)).ok()?;
                [self.align(nest, &Pieces::of(&near)).ok()?, vec![step]].concat()
            }
            End::Finish => [vec![step], self.align(&Pieces::of(&near), nest).ok()?].concat(),
        };
        Some(Leg { end, next: Pieces::of(&next), steps, progress: guess.progress })
    }
}
