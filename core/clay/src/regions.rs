//! Ties scripts to regions: by their headers, and by a fingerprint that tells when a region has changed.

use std::fmt::Write;

use itertools::Itertools;
use kiln_model::{Condition, Expr, Names, Scop};

use crate::{Diagnostic, Header, Script};

/// Finds the script, if any, for each of `regions`. A script without a header fits only where there is one region.
pub fn assign<'a>(
    scripts: &'a [Script],
    regions: &[Header],
) -> Result<Vec<Option<&'a Script>>, Vec<Diagnostic>> {
    let listing = || match regions {
        [] => "there are no regions".to_owned(),
        _ => format!("the regions are {}", regions.iter().map(|header| format!("`{header}`")).format(", ")),
    };
    let (mut found, mut errors) = (vec![None; regions.len()], Vec::new());
    for script in scripts {
        let is_meant = |region: &Header| match &script.header {
            Some(header) => (&header.function, header.index) == (&region.function, region.index),
            None => regions.len() == 1,
        };
        match (regions.iter().position(is_meant), &script.header) {
            (Some(index), _) => found[index] = Some(script),
            (None, Some(header)) => {
                let error = Diagnostic::error(header.span, format!("there is no region `{header}`"));
                let others = regions.iter().map(|region| &region.function);
                let error = error.with_note(listing());
                let is_known = others.clone().contains(&header.function);
                errors.push(if is_known { error } else { error.or_meant(&header.function, others) });
            }
            (None, None) => {
                let Some(first) = script.directives.first() else { continue };
                let message = format!(
                    "a script without a `scop` header needs exactly one region, not {}",
                    regions.len()
                );
                errors.push(Diagnostic::error(first.span, message).with_note(listing()));
            }
        }
    }
    if errors.is_empty() { Ok(found) } else { Err(errors) }
}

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
