//! A module's regions, and the loops that are in none.

use std::collections::HashSet;
use std::sync::Arc;

use kiln_dialect::{APPLIED, FUSED, SCRIPT};
use kiln_driver::{Candidate, Circumstances, Refusal, Site};
use kiln_nest::{Nest, Obstacle, Reach, limits};
use kiln_scop::{Found, Host};

use super::memory::{belong_together, share_memory_through_views};
use super::{Sources, translate};
use crate::graph::name_in_scripts;
use crate::ir::Module;
use crate::ir::prelude::*;
use crate::lifted::{IRREGULAR, Lifted, Ties, Twins, raised_from};

const HOLDS_OTHERS: &str = "the affine loops in it are taken on their own";

#[derive(Clone)]
pub struct Survey<'c> {
    pub module: OperationRef<'c>,
    /// For each function, its affine regions and then its irregular ones, both in the order of the text.
    pub regions: Vec<Lifted<'c>>,
    pub refusals: Vec<Refusal>,
    /// Those of them that are affine loops in the host's functions, with their reasons.
    pub refused: Vec<(OperationRef<'c>, String)>,
    /// What a [`Site`] refers to.
    pub locations: Vec<Location<'c>>,
}

/// Changes nothing.
pub fn survey<'c>(module: OperationRef<'c>, sources: &mut Sources) -> Survey<'c> {
    let mut survey = Survey {
        module,
        regions: Vec::new(),
        refusals: Vec::new(),
        refused: Vec::new(),
        locations: Vec::new(),
    };
    for operation in functions(module) {
        let reach = if operation.has_attribute(IRREGULAR) { Reach::Irregular } else { Reach::Affine };
        let known = survey.refused.len();
        let mut function = Function {
            operation,
            survey: &mut survey,
            sources,
            results: HashSet::new(),
            reach,
            others: Vec::new(),
        };
        if raised_from(operation).is_some() {
            function.take_whole();
        } else {
            kiln_scop::find_regions(&mut function);
            function.take_irregular(known);
        }
    }
    for nest in module.descendants().into_iter().filter(is_affine_loop) {
        let owner = nest.ancestors().find(|it| it.is_isolated());
        let Some(host) = nest.ancestors().find(|&it| is_for_a_device(it)).or(owner) else { continue };
        let mut around = nest.ancestors().skip(1).take_while(|&it| it != host);
        if host.name_str() != "func.func" && !around.any(|it| is_affine_loop(&it)) {
            survey.refuse(
                nest,
                format!("it is in `{}`, and Kiln takes only the host's `func.func`", host.name_str()),
            );
        }
    }
    survey
}

impl<'c> Survey<'c> {
    /// That of an exact copy of the module.
    pub fn in_copy(&self, copy: &'c Module) -> Survey<'c> {
        let (module, twins) = (copy.as_operation(), Twins::of(self.module, copy.as_operation()));
        Survey {
            module,
            regions: self.regions.iter().map(|it| twins.of_region(it)).collect(),
            refused: self.refused.iter().map(|it| (twins.of_operation(it.0), it.1.clone())).collect(),
            ..self.clone()
        }
    }

    pub fn site(&mut self, location: Location<'c>) -> Site {
        self.locations.push(location);
        Site { location: location.in_source(), host: self.locations.len() - 1 }
    }

    /// One for each region, as if its surroundings set no limits.
    pub fn candidates(&mut self) -> Vec<Candidate> {
        let regions = self.regions.clone().into_iter();
        let candidate = |lifted: Lifted<'c>| Candidate {
            function: name_in_scripts(lifted.function()),
            site: self.site(lifted.first().location()),
            directives: lifted.ties.directives.iter().map(|&it| self.site(it)).collect(),
            script: lifted.first().attribute(SCRIPT).ok().and_then(kiln_dialect::from_attribute),
            circumstances: Circumstances::default(),
            region: lifted.region,
        };
        regions.map(candidate).collect()
    }

    fn refuse(&mut self, operation: OperationRef<'c>, reason: String) {
        let site = self.site(operation.location());
        self.refusals.push(Refusal { site, reason });
    }
}

/// Those whose loops are Kiln's business, in the order of the text.
pub fn functions(module: OperationRef) -> Vec<OperationRef> {
    let functions = module.descendants().into_iter().filter(|operation| operation.name_str() == "func.func");
    functions.filter(|function| !function.ancestors().any(is_for_a_device)).collect()
}

/// What to run on an operation that has come too early.
pub fn advice_for(operation: OperationRef) -> Option<&'static str> {
    let has_tensors =
        operation.all_operands().iter().chain(&operation.all_results()).any(|it| it.ty().is_tensor());
    match () {
        () if has_tensors => Some(
            "it is on tensors, so run `kiln-pipeline` in place of this pass, or `one-shot-bufferize` and `convert-linalg-to-affine-loops` before it",
        ),
        () => operation
            .name_str()
            .starts_with("linalg.")
            .then_some("`convert-linalg-to-affine-loops` makes loops of it"),
    }
}

fn is_for_a_device(operation: OperationRef) -> bool {
    operation.name_str().starts_with("gpu.")
}

fn is_affine_loop(operation: &OperationRef) -> bool {
    matches!(operation.name_str(), "affine.for" | "affine.parallel")
}

fn is_other_loop(operation: OperationRef) -> bool {
    let name = operation.name_str();
    name.starts_with("linalg.") || name == "scf.while" || is_counted(operation)
}

fn is_counted(operation: OperationRef) -> bool {
    // One with a mapping is meant for a GPU.
    matches!(operation.name_str(), "scf.for" | "scf.parallel" | "scf.forall")
        && !operation.has_attribute("mapping")
}

struct Function<'a, 'c> {
    operation: OperationRef<'c>,
    survey: &'a mut Survey<'c>,
    sources: &'a mut Sources,
    /// The results of the regions so far.
    results: HashSet<Key<Value<'c>>>,
    reach: Reach,
    /// The counted loops of `scf` that are in no affine region.
    others: Vec<OperationRef<'c>>,
}

impl Function<'_, '_> {
    /// Gives the refused loops from this number on a second chance, and then those of `scf` their first, unless they hold a region.
    fn take_irregular(&mut self, first: usize) {
        self.reach = Reach::Irregular;
        let mut taken: HashSet<Key<OperationRef>> =
            self.survey.regions.iter().map(Lifted::first).map(Key).collect();
        let nests: Vec<_> = self.survey.refused[first..].iter().map(|it| it.0).collect();
        for nest in nests.into_iter().chain(std::mem::take(&mut self.others)) {
            let inside = nest.descendants();
            let is_free = !inside.iter().copied().chain(nest.ancestors()).any(|it| taken.contains(&Key(it)));
            let is_new = |it: &OperationRef| {
                is_counted(*it) || matches!(it.name_str(), "scf.while" | "memref.subview")
            };
            if !is_free || !inside.iter().any(is_new) {
                continue;
            }
            let found = kiln_scop::model(self, &[nest]).and_then(|found| {
                match found.region.scop.statements.iter().any(|it| it.depth() > 0) {
                    true => Ok(found),
                    false => Err(Obstacle { culprit: None, reason: "its bounds are not affine".to_owned() }),
                }
            });
            let Survey { refused, refusals, locations, .. } = &mut *self.survey;
            match found {
                Ok(found) => {
                    refused.retain(|it| !inside.contains(&it.0));
                    refusals.retain(|it| inside.iter().all(|own| own.location() != locations[it.site.host]));
                    self.accept(found);
                    taken.insert(Key(nest));
                }
                Err(obstacle) if is_counted(nest) => {
                    let own = refusals
                        .iter_mut()
                        .find(|it| locations[it.site.host] == nest.location() && it.reason == HOLDS_OTHERS);
                    own.into_iter().for_each(|it| {
                        it.reason = obstacle.clone().seen_from(nest.location().in_source().as_ref())
                    });
                }
                Err(_) => {}
            }
        }
    }

    /// Whoever has raised a function has chosen its region already.
    fn take_whole(&mut self) {
        let operations = self.operation.blocks().first().map(|it| it.operations()).unwrap_or_default();
        let ends =
            operations.iter().position(is_affine_loop).zip(operations.iter().rposition(is_affine_loop));
        let Some((first, last)) = ends else { return };
        match kiln_scop::model(self, &operations[first..=last]) {
            Ok(found) => self.accept(found),
            Err(obstacle) => self.refuse(operations[first], obstacle),
        }
    }
}

impl<'c> Host for Function<'_, 'c> {
    type Item = OperationRef<'c>;
    type Ties = Ties<'c>;

    fn runs(&mut self, parent: Option<OperationRef<'c>>) -> Vec<Vec<OperationRef<'c>>> {
        let blocks = parent.unwrap_or(self.operation).blocks();
        if let Some(parent) = parent {
            let around = || parent.ancestors().skip(1).take_while(|&it| it != self.operation);
            if blocks.is_empty()
                || parent.is_isolated()
                || is_for_a_device(parent)
                || parent.has_attribute(APPLIED)
                || parent.has_attribute(FUSED)
            {
                return Vec::new();
            } else if around().count() == limits::NESTING {
                self.survey.refuse(parent, format!("it is nested more than {} deep", limits::NESTING));
                return Vec::new();
            } else if is_other_loop(parent) && !around().any(is_other_loop) {
                let advice = advice_for(parent).map_or(String::new(), |it| format!("; {it}"));
                let reason = format!("`{}` is not an affine loop{advice}", parent.name_str());
                self.survey.refuse(
                    parent,
                    if is_counted(parent) && advice.is_empty() { HOLDS_OTHERS.to_owned() } else { reason },
                );
            }
            self.others.extend((is_counted(parent) && advice_for(parent).is_none()).then_some(parent));
        }
        blocks.into_iter().map(|block| block.operations()).collect()
    }

    fn is_loop(&self, item: OperationRef<'c>) -> bool {
        is_affine_loop(&item)
    }

    fn translate(&mut self, span: &[OperationRef<'c>]) -> Result<(Nest, Ties<'c>), Obstacle> {
        Ok(translate::translate(span, &self.results, self.sources, self.reach))
    }

    fn may_join(
        &self,
        shorter: &Found<Self>,
        longer: &[OperationRef<'c>],
        _: &Ties<'c>,
    ) -> Result<(), &'static str> {
        let (old, new) = longer.split_at(shorter.span.len());
        match () {
            () if new[new.len() - 1].has_attribute(SCRIPT) => Err("the next loop has a script of its own"),
            () if self.operation.has_attribute(FUSED) && !belong_together(old, new) => {
                Err("the next operator has nothing to gain from it")
            }
            () if share_memory_through_views(old, new) => {
                Err("the next loop sees one of its buffers through another view")
            }
            () => Ok(()),
        }
    }

    fn joined_statements(&self) -> usize {
        limits::JOINED_STATEMENTS
    }

    fn accept(&mut self, Found { region, ties, .. }: Found<Self>) {
        self.results.extend(region.results.iter().map(|result| Key(ties.values[&result.0])));
        let ties = Ties { directives: self.sources.directives(ties.operations[0]), ..ties };
        self.survey.regions.push(Lifted { region: Arc::new(region), ties });
    }

    fn refuse(&mut self, nest: OperationRef<'c>, obstacle: Obstacle) {
        let reason = obstacle.seen_from(nest.location().in_source().as_ref());
        self.survey.refused.push((nest, reason.clone()));
        self.survey.refuse(nest, reason);
    }
}
