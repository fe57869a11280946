//! The `<loop>` extension, through which Pluto tells CLooG which loops are parallel.

use std::fmt::Write;

use itertools::Itertools;
use kiln_scop::{Mark, Piece, Schedule, StatementId};

use crate::nesting::Placed;
use crate::parse::{Block, find};
use crate::{Result, limits, require};

/// The bit of a loop's directive that asks for OpenMP.
const PARALLEL: i64 = 1;

/// The names of the output dimensions, as far as the file has any.
pub fn scattering_names(block: &Block) -> Vec<String> {
    let lines = find(&block.extensions, "scatnames").into_iter().flat_map(|names| names.text.lines());
    lines
        .flat_map(|line| line.split('#').take(1))
        .flat_map(str::split_whitespace)
        .map(str::to_owned)
        .collect()
}

pub fn mark(block: &Block, all: &mut [Placed]) -> Result<()> {
    let Some(extension) = find(&block.extensions, "loop") else { return Ok(()) };
    let (mut cursor, names) = (extension.cursor(), scattering_names(block));
    for _ in 0..cursor.count("the number of loops", limits::PARTS)? {
        let name = cursor.word("a loop's iterator")?;
        let count = cursor.count("a loop's number of statements", limits::STATEMENTS)?;
        let numbers: Vec<_> =
            (0..count).map(|_| cursor.count("a statement's number", limits::STATEMENTS)).try_collect()?;
        require!(!numbers.contains(&0), cursor.line, "<loop> numbers statements from 1");
        cursor.rest_of_line("a loop's private variables")?;
        let directive = cursor.number("a loop's directive")?;
        cursor.skip_line();
        let column = names.iter().position(|other| other == name).filter(|_| directive & PARALLEL != 0);
        let loop_of = |placed: &Placed| {
            let row = placed.columns.iter().position(|&other| Some(other) == column)?;
            Some(placed.piece.position[..=row].to_vec())
        };
        let loops = (0..all.len()).filter_map(|index| Some((loop_of(&all[index])?, index))).into_group_map();
        for (at, inside) in loops {
            if inside.iter().all(|&index| numbers.contains(&(all[index].piece.statement.0 + 1))) {
                inside
                    .iter()
                    .for_each(|&index| all[index].piece.dimensions[at.len() - 1].mark = Mark::Parallel);
            }
        }
    }
    Ok(())
}

/// The parallel loops, each with its column, its statements, and whether the extension can hold it. That names
/// statements and not pieces, so it cannot hold a loop whose statements also fill a sequential loop at the same depth.
fn parallel_loops(schedule: &Schedule) -> Vec<(usize, Vec<usize>, bool)> {
    let mut loops = Vec::new();
    for row in 0..schedule.pieces.iter().map(Piece::depth).max().unwrap_or(0) {
        let pieces = schedule.pieces.iter().filter(|piece| piece.depth() > row).collect_vec();
        let statements = |inside: &[&Piece]| {
            inside.iter().map(|piece| piece.statement.0 + 1).sorted().dedup().collect_vec()
        };
        let (parallel, sequential): (Vec<_>, Vec<_>) = (pieces
            .chunk_by(|left, right| left.shared_loops(right) > row))
        .partition(|inside| inside[0].dimensions[row].mark == Mark::Parallel);
        for listed in parallel.into_iter().map(statements).unique() {
            let is_clear = !sequential
                .iter()
                .any(|inside| statements(inside).iter().any(|number| listed.contains(number)));
            loops.push((2 * row + 1, listed, is_clear));
        }
    }
    loops
}

/// The first statement of each parallel loop that the format cannot hold.
pub fn unlisted_parallel_loops(schedule: &Schedule) -> Vec<StatementId> {
    parallel_loops(schedule).into_iter().filter(|it| !it.2).map(|it| StatementId(it.1[0] - 1)).collect()
}

/// The extension's text, if it can hold any parallel loop.
pub fn describe(schedule: &Schedule, names: &[String]) -> Option<String> {
    let loops = parallel_loops(schedule).into_iter().filter(|it| it.2).collect_vec();
    let mut text = format!("{} # loops\n", loops.len());
    for (column, statements, _) in &loops {
        // CLooG computes the bounds of a parallel loop into variables of these two names.
        let private =
            ["lbv", "ubv"].into_iter().chain(names[column + 1..].iter().map(String::as_str)).join(",");
        let (name, count, statements) = (&names[*column], statements.len(), statements.iter().join("\n"));
        let _ = writeln!(text, "# Iterator, statements, private variables, directive");
        let _ = writeln!(text, "{name}\n{count}\n{statements}\n{private}\n{PARALLEL}");
    }
    (!loops.is_empty()).then_some(text)
}
