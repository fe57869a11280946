//! Makes cuts in a faulty program and its script, for as long as the same promise stays broken.

use anyhow::Result;
use itertools::Itertools;
use kiln_harness::Toolchain;

use crate::batch;
use crate::case::{Author, Build, Case, HANG, Outcome};
use crate::model::Model;

pub fn shrink(mut case: Case, mut outcome: Outcome, tools: &Toolchain) -> Result<(Case, Outcome)> {
    let promise = |outcome: &Outcome| outcome.fault.as_ref().map(|fault| fault.broken_promise.clone());
    // Each attempt would take as long as a hang does.
    if promise(&outcome).as_deref() == Some(HANG) {
        return Ok((case, outcome));
    }
    // A cut that has failed once mostly fails again, so each search goes on from the last success.
    let (mut next, mut has_shrunk) = (0, false);
    'search: loop {
        for (at, smaller) in cuts(&case, &outcome.script).into_iter().enumerate().skip(next) {
            let again = batch::judge(std::slice::from_ref(&smaller), tools)?.remove(0);
            if promise(&again) == promise(&outcome) {
                (next, has_shrunk, case, outcome) = (at, true, smaller, again);
                continue 'search;
            }
        }
        if !has_shrunk || next == 0 {
            return Ok((case, outcome));
        }
        (next, has_shrunk) = (0, false);
    }
}

fn cuts(case: &Case, script: &str) -> Vec<Case> {
    // Comments hold a fingerprint, which would tie the script to the program as it is.
    let lines = script.lines().filter(|line| !line.trim_start().starts_with('#')).collect_vec();
    let without = |cut: Option<usize>| {
        Author::Fixed(
            lines.iter().enumerate().filter(|it| Some(it.0) != cut).map(|it| format!("{}\n", it.1)).collect(),
        )
    };
    let authors =
        [without(None), case.author.clone()].into_iter().filter(|it| *it != Author::Fixed(String::new()));
    let programs = case.program.simpler().into_iter().cartesian_product(authors.dedup().collect_vec());
    let text = case.listing().text;
    let programs = programs.map(|(program, author)| Case { program, author, ..case.clone() });
    let models = case.model.into_iter().flat_map(|it| (0..it.steps).map(move |steps| Model { steps, ..it }));
    let programs = programs.chain(models.map(|it| Case { model: Some(it), ..case.clone() }));
    let scripts = lines.iter().positions(|line| line.contains(';'));
    let scripts = scripts.map(|cut| Case { author: without(Some(cut)), ..case.clone() });
    programs.filter(|smaller| smaller.listing().text != text).chain(scripts).chain(milder(case)).collect()
}

/// The case in plainer surroundings, so that the report names only those that matter.
fn milder(case: &Case) -> impl Iterator<Item = Case> {
    let build = case.build;
    let builds = [Build { contracts: false, ..build }, Build { has_second_runtime: false, ..build }];
    let builds =
        builds.into_iter().filter(move |&it| it != build).map(|build| Case { build, ..case.clone() });
    builds.chain(case.small_stack.map(|_| Case { small_stack: None, ..case.clone() }))
}
