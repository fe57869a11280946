//! The fingerprint, which tells a region from others and from what it was.

use std::fmt::Write;

use itertools::Itertools;
use kiln_math::{Condition, Expr, Names};
use kiln_scop::Scop;

use crate::Script;

/// A script with no directives, which lists the region's statements and has its fingerprint.
pub(crate) fn blank_script(scop: &Scop) -> Script {
    let notes =
        scop.statements.iter().map(|it| format!("{}: {}", it.name, it.text.split_whitespace().format(" ")));
    let notes = notes.map(|note| note.trim_end().to_owned()).collect();
    Script { notes, fingerprint: Some(fingerprint(scop)), ..Script::default() }
}

/// Covers the loops, domains and accesses, and no name, line number or arithmetic. Scripts in users' repositories
/// hold it, so the text that is hashed must never change.
pub(crate) fn fingerprint(scop: &Scop) -> String {
    let numbered =
        |prefix: &str, count: usize| (0..count).map(|index| format!("{prefix}{index}")).collect_vec();
    let parameters = numbered("p", scop.parameters.len());
    let mut text = String::new();
    for piece in &scop.original.pieces {
        let statement = &scop[piece.statement];
        let names = Names { iterators: &numbered("i", statement.depth()), parameters: &parameters };
        let show = |expr: &Expr| expr.show(names);
        let domain = statement.domain.and(&Condition::all(piece.conditions.clone()));
        let cases =
            domain.cases.iter().map(|case| case.iter().map(|it| it.show(names)).sorted().dedup().join(","));
        let accesses = statement.accesses.iter().map(|access| {
            let subscripts = access.subscripts.iter().map(|it| it.as_ref().map_or("?".to_owned(), show));
            format!(
                "{}{}[{}]",
                if access.is_write() { 'w' } else { 'r' },
                access.array.0,
                subscripts.format(",")
            )
        });
        let _ = writeln!(
            text,
            "{};{};{};{}",
            piece.position.iter().format(","),
            piece.dimensions.iter().map(|dimension| show(&dimension.expr)).format(","),
            cases.sorted().format("|"),
            accesses.sorted().dedup().format(",")
        );
    }
    format!("{:08x}", crc32fast::hash(text.as_bytes()))
}
