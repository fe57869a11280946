//! The front end for MLIR. A `Walker` runs each function that may be called from outside on symbols, into the
//! functions that it calls.

mod control;
mod integers;
mod memory;

use std::collections::{HashMap, HashSet};

use crate::report::{Position, Report, Site, Verdict};
use crate::{Findings, Formula, Frame, ObjectId, Trace};
use itertools::Itertools;
use kiln_ir::prelude::*;
use kiln_math::Expr;
use kiln_mlir::lift::Sources;
use memory::View;

struct Walker<'a, 'c> {
    file: &'a str,
    sources: &'a mut Sources,
    sites: &'a HashMap<Key<OperationRef<'c>>, usize>,
    functions: &'a HashMap<String, OperationRef<'c>>,
    findings: &'a mut Findings,
    entered: &'a mut HashSet<Key<OperationRef<'c>>>,
    trace: Trace,
    integers: HashMap<Key<Value<'c>>, Expr>,
    views: HashMap<Key<Value<'c>>, View>,
    globals: HashMap<String, ObjectId>,
    path: Vec<Formula>,
    frames: Vec<Frame>,
    calls: Vec<OperationRef<'c>>,
    steps: usize,
}

/// `file` is the name that `module` was read under.
pub fn check(module: OperationRef, file: &str) -> Vec<Report> {
    let operations = module.descendants();
    let is_parallel = |it: &&OperationRef| matches!(it.name_str(), "affine.parallel" | "scf.parallel");
    let loops = operations.iter().filter(is_parallel).copied().collect_vec();
    let site = |&operation: &OperationRef| Site {
        construct: operation.name_str().to_owned(),
        function: operation
            .ancestors()
            .find_map(OperationRef::symbol)
            .unwrap_or_else(|| "the module".to_owned()),
        position: position(operation, file),
        is_loop: is_parallel(&&operation) || operation.name_str() == "scf.forall",
    };
    let is_outermost = |it: &&OperationRef| it.ancestors().filter(is_unmodelled).count() == 1;
    let unmodelled = operations.iter().filter(|it| is_unmodelled(it)).filter(is_outermost).collect_vec();
    let mut findings = Findings::new(loops.iter().chain(unmodelled.iter().copied()).map(site).collect());
    for (site, operation) in (loops.len()..).zip(unmodelled) {
        findings
            .note(site, Verdict::Unknown { reason: format!("`{}` is not modelled", operation.name_str()) });
    }
    let sites = loops.iter().copied().map(Key).zip(0..).collect();
    let functions = operations.iter().filter(|it| it.name_str() == "func.func").copied().collect_vec();
    // A name that several modules define is not followed.
    let named = functions.iter().filter_map(|&it| Some((it.symbol()?, it))).into_group_map();
    let named = named
        .into_iter()
        .filter_map(|(name, all)| Some((name, all.into_iter().exactly_one().ok()?)))
        .collect();

    let others =
        operations.iter().filter(|it| it.name_str() != "func.call").flat_map(|it| it.named_attributes());
    let mentioned: HashSet<_> = others.filter_map(|(_, value)| value.as_symbol()).collect();
    // A private function is run by its callers, or else on its own.
    let is_public = |it: &OperationRef| {
        it.attribute("sym_visibility").ok().and_then(|it| it.as_string()).is_none_or(|it| it != "private")
    };
    let is_exposed =
        |it: &OperationRef| is_public(it) || it.symbol().is_some_and(|name| mentioned.contains(&name));
    let owners =
        loops.iter().filter_map(|it| it.ancestors().find(|it| it.is_isolated())).unique_by(|&it| Key(it));
    let (mut sources, mut entered) = (Sources::default(), HashSet::new());
    let roots =
        functions.iter().copied().filter(is_exposed).map(|it| (it, true)).chain(owners.map(|it| (it, false)));
    for (root, is_public) in roots.filter(|_| !loops.is_empty()) {
        if entered.insert(Key(root)) || is_public {
            let mut walker = Walker {
                file,
                sources: &mut sources,
                sites: &sites,
                functions: &named,
                findings: &mut findings,
                entered: &mut entered,
                trace: Trace::default(),
                integers: HashMap::new(),
                views: HashMap::new(),
                globals: HashMap::new(),
                path: Vec::new(),
                frames: Vec::new(),
                calls: Vec::new(),
                steps: 0,
            };
            walker.enter(root);
            let trace = walker.trace;
            findings.add(trace);
        }
    }
    findings.reports()
}

/// Whether it runs code on other threads in a way that the walker does not follow.
fn is_unmodelled(operation: &OperationRef) -> bool {
    let name = operation.name_str();
    // Those with a symbol only declare a reduction or the like.
    let is_directive = ["omp.", "acc."].iter().any(|dialect| name.starts_with(dialect))
        && !operation.blocks().is_empty()
        && operation.symbol().is_none();
    is_directive || matches!(name, "scf.forall" | "async.execute" | "gpu.launch" | "gpu.launch_func")
}

fn position(operation: OperationRef, file: &str) -> Position {
    match operation.location().in_source() {
        Some(at) => Position { file: (*at.file).into(), line: at.line, column: at.column },
        None => Position { file: file.into(), line: 0, column: 0 },
    }
}

impl<'c> Walker<'_, 'c> {
    fn name(&mut self, value: Value<'c>) -> String {
        self.sources.name(value).unwrap_or_else(|| match value.defining_operation() {
            Some(operation) => {
                format!("{} in line {}", operation.name_str(), position(operation, self.file).line)
            }
            None => format!("arg{}", value.number()),
        })
    }

    /// As a reason for not knowing something.
    fn describe(&self, operation: OperationRef<'c>) -> String {
        format!("`{}` at {}", operation.name_str(), position(operation, self.file))
    }
}
