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
    /// Whether a region that starts with this run could be of any use.
    fn is_promising(&self, _run: &[Self::Item]) -> bool {
        true
    }
    /// The first and the last of `span` are loops.
    fn translate(&mut self, span: &[Self::Item]) -> Result<(Nest, Self::Ties), Obstacle>;
    /// Whether `longer`, which has one more loop, is to take the place of `shorter`.
    fn may_join(&self, shorter: &Found<Self>, longer: &Found<Self>) -> bool;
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
        while let Some(&first) = rest.first() {
            match (host.is_loop(first) && host.is_promising(rest)).then(|| longest(host, rest)) {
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
    let mut found = model(host, &run[..1])?;
    while let Some(gap) = run[found.span.len()..].iter().position(|&item| host.is_loop(item)) {
        match model(host, &run[..=found.span.len() + gap]) {
            Ok(longer) if host.may_join(&found, &longer) => found = longer,
            _ => break,
        }
    }
    Ok(found)
}

/// The region of just these items.
pub fn model<H: Host>(host: &mut H, span: &[H::Item]) -> Result<Found<H>, Obstacle> {
    let attempt = || {
        let (nest, ties) = host.translate(span)?;
        let region = with_budget(limits::ISL_OPERATIONS, || extract(nest))?;
        Ok(Found { span: span.to_vec(), region, ties })
    };
    guarded(attempt).unwrap_or_else(|reason| Err(Obstacle { culprit: None, reason }))
}
