//! Finds the longest runs of loops that can be modelled together, in any host's program.

use kiln_nest::{Nest, Obstacle, limits};

use crate::{Region, extract, guarded, with_budget};

/// A function of the user's, as a tree of items of which some are loops.
pub trait Host {
    type Item: Copy;
    /// What leads back from a nest to the host's own IR.
    type Ties;

    /// The runs of items directly inside one, or inside the function. A region lies within one run.
    fn runs(&mut self, parent: Option<Self::Item>) -> Vec<Vec<Self::Item>>;
    fn is_loop(&self, item: Self::Item) -> bool;
    /// Whether any region in these items could be of use.
    fn is_promising(&self, _run: &[Self::Item]) -> bool {
        true
    }
    /// The first and the last of `span` are loops.
    fn translate(&mut self, span: &[Self::Item]) -> Result<(Nest, Self::Ties), Obstacle>;
    /// Whether `longer`, which has one more loop, may take the place of `shorter`, or else why not.
    fn may_join(
        &self,
        shorter: &Found<Self>,
        longer: &[Self::Item],
        ties: &Self::Ties,
    ) -> Result<(), &'static str>;
    /// A loop starts a new region rather than take its predecessor's past this many statements.
    fn joined_statements(&self) -> usize;
    /// Says that the first `length` items of `run` have a nest, but no model.
    fn has_no_model(&mut self, _run: &[Self::Item], _length: usize) {}
    fn accept(&mut self, found: Found<Self>);
    fn refuse(&mut self, nest: Self::Item, obstacle: Obstacle);
}

pub struct Found<H: Host + ?Sized> {
    pub span: Vec<H::Item>,
    pub region: Region,
    pub ties: H::Ties,
}

/// Hands `host` its regions and its refusals, in the order of the text. Inside a refused loop, the others get their turn.
pub fn find_regions<H: Host>(host: &mut H) {
    search(host, None);
}

fn search<H: Host>(host: &mut H, parent: Option<H::Item>) {
    for run in host.runs(parent) {
        let mut rest = &run[..];
        while host.is_promising(rest)
            && let Some(&first) = rest.first()
        {
            match host.is_loop(first).then(|| longest(host, rest)) {
                Some(Ok(found)) => {
                    rest = &rest[found.span.len()..];
                    host.accept(found);
                    continue;
                }
                Some(Err(obstacle)) => host.refuse(first, obstacle),
                None => {}
            }
            search(host, Some(first));
            rest = &rest[1..];
        }
    }
}

/// Adds the loops that follow the first, for as long as that works.
fn longest<H: Host>(host: &mut H, run: &[H::Item]) -> Result<Found<H>, Obstacle> {
    let first = attempt(|| host.translate(&run[..1]))?;
    let mut found = with_model(host, run, 1, first)?;
    while let Some(gap) = run[found.span.len()..].iter().position(|&item| host.is_loop(item)) {
        let span = &run[..=found.span.len() + gap];
        match joined(host, run, &found, span) {
            Ok(longer) => found = longer,
            Err(why) => {
                found.region.ending = Some(why);
                break;
            }
        }
    }
    Ok(found)
}

fn joined<H: Host>(
    host: &mut H,
    run: &[H::Item],
    shorter: &Found<H>,
    span: &[H::Item],
) -> Result<Found<H>, String> {
    let blame = |obstacle: Obstacle| format!("with the next loop, {}", obstacle.seen_from(None));
    let translated = attempt(|| host.translate(span)).map_err(blame)?;
    host.may_join(shorter, span, &translated.1)?;
    let (longer, most) =
        (with_model(host, run, span.len(), translated).map_err(blame)?, host.joined_statements());
    (longer.region.bodies.len() <= most)
        .then_some(longer)
        .ok_or(format!("with the next loop, it has more than {most} statements"))
}

/// The region of just these items.
pub fn model<H: Host>(host: &mut H, span: &[H::Item]) -> Result<Found<H>, Obstacle> {
    let translated = attempt(|| host.translate(span))?;
    with_model(host, span, span.len(), translated)
}

fn with_model<H: Host>(
    host: &mut H,
    run: &[H::Item],
    length: usize,
    (nest, ties): (Nest, H::Ties),
) -> Result<Found<H>, Obstacle> {
    let region = attempt(|| with_budget(limits::ISL_OPERATIONS, || extract(nest)));
    let region = region.inspect_err(|_| host.has_no_model(run, length))?;
    Ok(Found { span: run[..length].to_vec(), region, ties })
}

/// A fault in Kiln costs the loops, and not the build.
fn attempt<T>(work: impl FnOnce() -> Result<T, Obstacle>) -> Result<T, Obstacle> {
    guarded(work).unwrap_or_else(|reason| Err(Obstacle { culprit: None, reason }))
}
