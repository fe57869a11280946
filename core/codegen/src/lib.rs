//! Turns a schedule into loops, register tiles and buffers.

mod code;
mod gaps;
mod independence;
mod loops;
mod microkernel;
mod overflow;
mod part;
mod precondition;
mod scan;
mod show;
mod storage;
mod work;

pub use code::{
    Buffer, Cell, Code, Finish, Histogram, Instance, Lanes, Program, Range, Register, STACK_BYTES, Threads,
    Variable,
};
use itertools::Itertools;
use kiln_math::Formula;
use kiln_scop::legality::{self, Leeway};
use kiln_scop::{Assumption, Dependences, Phase, Result, Schedule, Scop};
use kiln_target::Machine;
pub use show::show;
pub use storage::PLAIN_BYTES;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Options {
    pub machine: Machine,
    /// Whether small sizes take the original loops, and small loops stay on one thread.
    pub thresholds: bool,
    /// By `Origin::Source` number: whether the statement always writes, and may be evaluated in idle lanes.
    pub speculable: Vec<bool>,
}

/// What stays the same while a region's code is made.
#[derive(Clone, Copy)]
struct Setting<'a> {
    scop: &'a Scop,
    options: &'a Options,
    /// By statement.
    leeways: &'a [Leeway],
    histograms: &'a [Histogram],
}

/// The program for a legal schedule.
pub fn plan(
    scop: &Scop,
    schedule: &Schedule,
    dependences: &Dependences,
    options: &Options,
) -> Result<Program> {
    // It is the same whoever has written the script, so that a replay gives the same loops.
    plan_within(Phase::TightBounds.operations(scop), scop, schedule, dependences, options)
}

/// [`plan`], with loose loops for the nests that isl has not finished after so many operations.
pub fn plan_within(
    allowance: u64,
    scop: &Scop,
    schedule: &Schedule,
    dependences: &Dependences,
    options: &Options,
) -> Result<Program> {
    let is_worthwhile = if options.thresholds && !scop.parameters.is_empty() {
        work::is_worthwhile(scop, schedule)?
    } else {
        Formula::TRUE
    };
    let has_short_gaps = gaps::are_short(scop, schedule)?;
    let taken = |statement| legality::leeway_taken(scop, dependences, schedule, statement);
    let mut leeways: Vec<Leeway> = scop.statement_ids().map(taken).try_collect()?;
    let storage::Expanded { scop: mut expanded, schedule, mut homes, assumptions: covered } =
        storage::expand(scop, schedule, dependences)?;
    let mut parts = part::Part::all(&expanded, &schedule)?;
    let copies = storage::pack(&mut expanded, &mut parts, &mut homes, &options.machine)?;
    parts.extend(copies.parts(&expanded)?);
    parts.sort_by_key(|part| &part.piece.position);
    let mut buffers = Vec::new();
    for (array, home) in homes {
        buffers.extend(storage::contract(&expanded, &mut parts, array, home)?);
    }
    leeways.resize(expanded.statements.len(), Leeway::None);
    let mut extents = Vec::new();
    let extent = |array, index| Formula::Affine(precondition::extent(scop, array, index, &mut extents));
    let (histograms, bins): (Vec<_>, Vec<_>) =
        storage::bins(&mut expanded, &schedule, &leeways, extent).into_iter().unzip();
    let has_few_bins = Formula::all(bins.iter().map(storage::are_few));
    buffers.extend(bins);
    let setting = Setting { scop: &expanded, options, leeways: &leeways, histograms: &histograms };
    let mut scanner = scan::Scanner::new(scop.parameters.len(), allowance);
    let code = loops::code(setting, &parts, &buffers, &mut scanner)?;
    let shared = buffers.iter().map(|buffer| buffer.array).filter(|&array| code.shares(array)).collect();

    let mut assumptions = vec![
        (Assumption::EnoughWork, is_worthwhile),
        (Assumption::ShortGaps, has_short_gaps),
        (Assumption::Memory, has_few_bins),
        (Assumption::Context, Formula::from(&scop.context)),
    ];
    assumptions.extend(covered);
    assumptions.extend(precondition::in_bounds(scop, &mut extents)?);
    let is_loose = scanner.has_gone_loose;
    let allowance = storage::allowance(scop, &expanded, &buffers)?;
    let (is_chosen, starts) = (Formula::TRUE, precondition::starts(scop)?);
    let accesses = scop.statements.iter().flat_map(|it| &it.accesses);
    let mut program = Program {
        is_chosen,
        starts,
        written: accesses.filter(|it| it.is_write()).map(|it| it.array).unique().collect(),
        scop: expanded,
        buffers,
        histograms,
        shared,
        allowance,
        extents,
        assumptions,
        code,
        is_loose,
    };
    program.assumptions.insert(0, (Assumption::NoOverflow, overflow::is_safe(&program)?));
    Ok(program)
}
