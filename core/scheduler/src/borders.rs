//! Gives the interior of a nest with borders loops of its own, before anything else is decided.

use std::borrow::Cow;
use std::collections::BTreeSet;

use itertools::Itertools;
use kiln_clay::{Bordered, Directive, Recorder, Script, Step, Value};
use kiln_scop::{Dependences, Phase, Result, Scop, StatementId, legality};

use crate::decision::{self, FallbackLevel, Steps, failed};
use crate::region::Analysis;
use crate::{Options, Strategy};

/// How many statements the borders may have for each other one. Reads that cannot be joined make more.
const MOST_GROWTH: usize = 6;

/// A region as the first directives of its scripts leave it. They count as part of its original order.
pub struct Start<'a> {
    directives: Vec<Directive>,
    pub borders: BTreeSet<StatementId>,
    pub scop: Cow<'a, Scop>,
    pub dependences: Cow<'a, Dependences>,
    pub level: FallbackLevel,
}

impl<'a> Start<'a> {
    /// The boldest is first. Where a read changes at a border, only the separated loops are worth a look. Where windows
    /// are cut off there, the region as it is may be better: lanes along another loop need no interior.
    pub fn all(
        scop: &'a Scop,
        dependences: &'a Dependences,
        options: &Options,
        level: FallbackLevel,
    ) -> Vec<Start<'a>> {
        let (directives, borders) = (Vec::new(), BTreeSet::new());
        let plain = Start {
            directives,
            borders,
            scop: Cow::Borrowed(scop),
            dependences: Cow::Borrowed(dependences),
            level,
        };
        let attempt = || {
            let loops = kiln_clay::bordered_loops(scop).ok().filter(|it| !it.is_empty())?;
            Some((separate(scop, &loops).ok()??, loops.iter().any(|it| it.has_choices)))
        };
        let is_due = level == FallbackLevel::Full && options.strategy == Strategy::Locality;
        match is_due.then(|| Phase::Dependences.run(scop, attempt)).flatten() {
            Some((separated, true)) => vec![separated],
            Some((separated, false)) => vec![plain, separated],
            None => vec![plain],
        }
    }

    pub fn region(&self) -> Result<Analysis<'_>> {
        let mut region = decision::region(&self.scop, &self.dependences)?;
        region.borders = self.borders.clone();
        Ok(region)
    }

    pub fn has_borders(&self) -> bool {
        !self.directives.is_empty()
    }

    pub fn directives(&self, steps: Steps) -> Result<Vec<Directive>> {
        let mut recorder = Recorder::new(&self.scop);
        steps.into_iter().try_for_each(|(step, reason)| recorder.push(step, reason)).map_err(failed)?;
        Ok([self.directives.clone(), recorder.finish().directives].concat())
    }
}

fn separate(scop: &Scop, loops: &[Bordered]) -> Result<Option<Start<'static>>> {
    let interior = |it: &Bordered| {
        let name = format!("{}.{}", scop[it.statement].name, scop[it.statement].iterators[it.depth - 1]);
        let mut directive = Directive::new("interior", vec![Value::Name(name)]);
        directive.reason = Some("the borders get loops of their own".to_owned());
        directive
    };
    let directives = loops.iter().map(interior).collect();
    let (script, options) = (
        Script { directives, ..Script::default() },
        kiln_clay::Options { skip_check: true, ..Default::default() },
    );
    let mut separated = kiln_clay::run(scop, &script, options).map_err(failed)?.scop;
    let dependences = Dependences::of(&separated)?;

    let mut recorder = Recorder::new(&separated);
    let is_new = |&id: &StatementId| scop.statements.iter().all(|it| it.name != separated[id].name);
    let borders: BTreeSet<StatementId> = separated.statement_ids().filter(is_new).collect();
    if borders.len() > MOST_GROWTH * (separated.statements.len() - borders.len()) {
        return Ok(None);
    }
    let changes =
        |(last, next): &(StatementId, StatementId)| borders.contains(last) != borders.contains(next);
    for (last, next) in separated.statement_ids().tuple_windows().filter(changes) {
        let piece =
            |id: StatementId| recorder.schedule().pieces_of(id).next().expect("every statement is scheduled");
        let (at, shared) = (piece(last).position.clone(), piece(last).shared_loops(piece(next)));
        for depth in 1..=shared {
            let mut trial = recorder.clone();
            trial
                .push(Step::Split { at: at.clone(), depth }, "the interior is a nest of its own")
                .map_err(failed)?;
            if legality::check(&separated, &dependences, trial.schedule())?.is_none() {
                recorder = trial;
                break;
            }
        }
    }
    let order = recorder.schedule().clone();
    let directives = [script.directives, recorder.finish().directives].concat();
    separated.original = order;
    let dependences = Cow::Owned(Dependences::of(&separated)?);
    // A search would only fuse the two again.
    Ok(Some(Start {
        directives,
        borders,
        dependences,
        scop: Cow::Owned(separated),
        level: FallbackLevel::SourceOrder,
    }))
}
