//! Looks for a call on which two versions of a function differ.

mod calls;

use itertools::{Itertools, izip};
use kiln_ir::prelude::*;
use rustc_hash::FxHashSet;

use crate::call::Call;
use crate::code::{Program, Site};
use crate::decode::{self, Source, Symbols};
use crate::machine::{Machine, Stop};
use crate::report::{FAILS, UNDEFINED};
use crate::signature::{Extent, Signature};
use crate::view::View;
use crate::{APPLIED, Evidence, Failure, Options, Report, Verdict, compare};

/// How often arrays may be lengthened before one call.
const FITTINGS: usize = 6;
/// A call whose sizes can shrink gets only this part of the steps.
const SHARE_OF_STEPS: u64 = 64;
/// The new loops may take this many times the steps, with their tests, copies and idle lanes.
const OVERHEAD: u64 = 32;
/// Why new loops are not verified if they run out of steps where the original needs few.
pub const IDLE: &str = "the new loops take over a thousand times the steps of the original";

struct Search<'a, 'c> {
    original: &'a Program<'c>,
    transformed: &'a Program<'c>,
    signature: &'a Signature<'c>,
    /// For one run of the original, and what is left for all runs.
    steps: u64,
    steps_in_all: u64,
    tried: FxHashSet<Call>,
    /// By region.
    evidence: Vec<Evidence>,
    stores_run: FxHashSet<Site>,
    /// Why a call has shown nothing. The one with the highest rank is worth telling.
    obstacle: (u8, String),
}

pub fn check<'c>(
    old: OperationRef<'c>,
    new: OperationRef<'c>,
    symbols: &mut Symbols<'c>,
    options: Options,
) -> Vec<Report<'c>> {
    let source = Source::of(old, symbols, options.source);
    let is_too_long = crate::work::least_steps(old, symbols) > options.steps;
    let signature = if is_too_long {
        Err(too_long(options.steps))
    } else {
        Signature::of(old, &source.globals, options.source)
    };
    let signature = match signature {
        Ok(signature) => signature,
        Err(why) => {
            let regions = new.descendants().into_iter().filter(|it| it.has_attribute(APPLIED));
            let verdict = Verdict::Unchecked(why);
            return regions
                .map(|it| Report { location: it.location(), function: old, verdict: verdict.clone() })
                .collect();
        }
    };
    let [original, transformed] = [old, new].map(|it| decode::program(it, &source, &signature, symbols));
    let mut search = Search {
        original: &original,
        transformed: &transformed,
        signature: &signature,
        steps: options.steps,
        steps_in_all: options.steps.saturating_mul(2),
        tried: FxHashSet::default(),
        evidence: vec![Evidence::default(); transformed.regions.len()],
        stores_run: FxHashSet::default(),
        obstacle: (0, "the new loops ran in none of the calls tried".to_owned()),
    };
    let planned = calls::planned(&signature, transformed.longest_tile);
    match planned.into_iter().try_for_each(|call| search.try_or_tame(call)) {
        Ok(()) => search.reports(old),
        Err(failure) => {
            let mut places = transformed.regions.iter().map(|region| region.location);
            let blamed = places.clone().find(|&it| failure.cause.contains(&crate::report::place(it)));
            let blamed = blamed.or(places.next()).unwrap_or(new.location());
            vec![Report { location: blamed, function: old, verdict: Verdict::Failed(failure) }]
        }
    }
}

fn too_long(steps: u64) -> String {
    format!("the original takes more than {steps} steps, or too much memory")
}

impl<'a, 'c> Search<'a, 'c> {
    /// Tries the call, or else the nearest one that the original can run.
    fn try_or_tame(&mut self, mut call: Call) -> Result<(), Failure> {
        let planned = call.clone();
        while self.steps_in_all > 0 && self.tried.insert(call.clone()) {
            let (stop, has_drawn_integers) = match self.reference(&call) {
                Ok((expected, arrays)) => return self.compare(&call, &expected, arrays),
                Err(stopped) => stopped,
            };
            let is_fault = matches!(stop, Stop::Fault(_));
            match stop {
                Stop::Unknown(why) => self.note(4, why),
                // Where sizes can shrink, a run that is too long is not what stands in the way.
                Stop::TooLong if call.sizes.iter().any(|size| !(0..=3).contains(size)) => {}
                Stop::TooLong => self.note(2, too_long(self.steps)),
                Stop::Fault(why) => self.note(1, format!("{FAILS}{}: {why}", call.describe(self.signature))),
            }
            let extents = self.signature.arrays.iter().flat_map(|array| &array.extents);
            let could_be_roomier =
                !call.is_roomy && extents.into_iter().any(|it| matches!(it, Extent::Fitted(Some(_))));
            call = match call.data.tamer().filter(|_| has_drawn_integers) {
                Some(data) => Call { data, ..call },
                None if is_fault && could_be_roomier => Call { is_roomy: true, ..call },
                None => match calls::smaller(&call) {
                    Some(smaller) => Call { sizes: smaller.sizes, ..planned.clone() },
                    None => break,
                },
            };
        }
        Ok(())
    }

    /// Runs the original on arrays that are just long enough. An error says too whether integer data had a part.
    fn reference<'b>(&mut self, call: &'b Call) -> Result<(Machine<'b>, Vec<View>), (Stop, bool)>
    where
        'a: 'b,
    {
        let steps =
            if call.sizes.iter().any(|&it| it > 3) { self.steps / SHARE_OF_STEPS } else { self.steps };
        let mut shapes = call.least_shapes(self.signature);
        let mut has_drawn_integers = false;
        for _ in 0..FITTINGS {
            let arrays = call.views(self.signature, &shapes).ok_or((Stop::TooLong, false))?;
            let mut machine = Machine::new(self.original, call, arrays.clone(), steps);
            machine.needed_shapes = Some(shapes.clone());
            let outcome = machine.run(self.signature);
            self.steps_in_all = self.steps_in_all.saturating_sub(machine.steps_taken());
            has_drawn_integers = machine.has_drawn_integers;
            outcome.map_err(|stop| (*stop, has_drawn_integers))?;
            let needed = machine.needed_shapes.take().unwrap_or_default();
            if needed == shapes {
                return Ok((machine, arrays));
            }
            let is_short =
                |(extent, &need): (&Extent, &i64)| matches!(*extent, Extent::Fixed(size) if size < need);
            let short =
                izip!(&self.signature.arrays, &needed).find(|it| izip!(&it.0.extents, it.1).any(is_short));
            if let Some((array, _)) = short {
                return Err((
                    Stop::Fault(format!("a subscript of `{}` is too large", array.name)),
                    has_drawn_integers,
                ));
            }
            shapes = needed;
        }
        Err((Stop::Fault("no arrays are long enough for its subscripts".to_owned()), has_drawn_integers))
    }

    fn compare(&mut self, call: &Call, expected: &Machine, arrays: Vec<View>) -> Result<(), Failure> {
        let start =
            |program| Machine::new(program, call, arrays.clone(), self.steps.saturating_mul(OVERHEAD));
        let failure = |cause| Failure { call: call.describe(self.signature), cause };
        let mut found = start(self.transformed);
        let outcome = found.run(self.signature);
        self.steps_in_all = self.steps_in_all.saturating_sub(found.steps_taken());
        match outcome.map_err(|stop| *stop) {
            Ok(()) => {}
            Err(Stop::Fault(cause)) => return Err(failure(cause)),
            Err(Stop::Unknown(why)) => {
                self.note(UNFINISHED, why);
                return Ok(());
            }
            Err(Stop::TooLong) if expected.steps_taken() < self.steps / OVERHEAD => {
                self.note(UNFINISHED, format!("{IDLE}{}", call.describe(self.signature)));
                return Ok(());
            }
            Err(Stop::TooLong) => {
                self.note(3, "the new loops take too many steps".to_owned());
                return Ok(());
            }
        }
        let name = |in_original: bool, allocation, byte| {
            let mut again = start(if in_original { self.original } else { self.transformed });
            again.watched = Some((allocation, byte, format!("a cell of `{}`", arrays[allocation].name)));
            _ = again.run(self.signature);
            again.watched.map(|it| it.2).unwrap_or_default()
        };
        if let Some(cause) = compare::difference(expected, &found, name) {
            return Err(failure(cause));
        }
        let has_results = compare::has_results(expected);
        for (region, evidence) in self.transformed.regions.iter().zip(&mut self.evidence) {
            let run = region.stores.iter().filter(|site| found.has_stored[site.0 as usize]).collect_vec();
            evidence.calls += 1;
            if !run.is_empty() && has_results {
                evidence.reaching_calls += 1;
                evidence.largest_size = evidence.largest_size.max(call.sizes.iter().copied().max());
                self.stores_run.extend(run);
            } else if !run.is_empty() {
                self.obstacle = self.obstacle.clone().max((3, UNDEFINED.into()));
            }
        }
        Ok(())
    }

    fn note(&mut self, rank: u8, why: String) {
        if rank > self.obstacle.0 {
            self.obstacle = (rank, why);
        }
    }

    fn reports(self, function: OperationRef<'c>) -> Vec<Report<'c>> {
        let report = |(region, evidence): (&crate::code::NewLoops<'c>, Evidence)| {
            let run = region.stores.iter().filter(|site| self.stores_run.contains(site)).count();
            let verdict = match evidence.reaching_calls == 0 || self.obstacle.0 == UNFINISHED {
                true => Verdict::Unchecked(self.obstacle.1.clone()),
                false => Verdict::Verified(Evidence { stores: (run, region.stores.len()), ..evidence }),
            };
            Report { location: region.location, function, verdict }
        };
        self.transformed.regions.iter().zip(self.evidence).map(report).collect()
    }
}

/// The rank of new loops that the checker cannot finish. Calls that avoid the obstacle prove too little.
const UNFINISHED: u8 = 5;
