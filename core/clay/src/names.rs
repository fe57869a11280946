//! Stable names for statements, pieces and loops: `S1`, `S1:0`, `S1.k_tile`.

use itertools::Itertools;
use kiln_scop::{Piece, Schedule, Scop};

use crate::step::show_position;
use crate::{Diagnostic, Position, Span};

/// What a name or a position stands for.
pub(crate) struct Place<'a> {
    pub at: Position,
    /// The pieces whose loop names apply: those that were named, or else all that lie there.
    pub pieces: Vec<&'a Piece>,
}

/// The pieces of a statement in the order of their numbers. It depends on their conditions alone, so only a
/// further split can change it, and an upper bound sorts before its negation, so early iterations come first.
fn numbered(schedule: &Schedule, statement: kiln_scop::StatementId) -> Vec<&Piece> {
    schedule.pieces_of(statement).sorted_by_key(|piece| &piece.conditions).collect()
}

/// `S1`, or `S1:0` where the statement has several pieces.
pub fn piece_name(scop: &Scop, schedule: &Schedule, piece: &Piece) -> String {
    let (name, all) = (&scop[piece.statement].name, numbered(schedule, piece.statement));
    match all.iter().position(|other| other.position == piece.position) {
        Some(number) if all.len() > 1 => format!("{name}:{number}"),
        _ => name.clone(),
    }
}

pub(crate) fn find<'a>(
    scop: &Scop,
    schedule: &'a Schedule,
    name: &str,
    span: Span,
) -> Result<Place<'a>, Diagnostic> {
    let (owner, loop_name) = name.split_once('.').map_or((name, None), |(owner, rest)| (owner, Some(rest)));
    let mut pieces = find_pieces(scop, schedule, owner, span)?;
    if let Some(loop_name) = loop_name {
        if !pieces.iter().any(|piece| depth_of(piece, loop_name).is_some()) {
            return Err(no_such_loop(owner, &pieces, loop_name, span));
        }
        pieces.retain(|piece| depth_of(piece, loop_name).is_some());
    }
    let position = |piece: &&Piece| {
        let length = loop_name.and_then(|name| depth_of(piece, name)).unwrap_or(piece.position.len());
        piece.position[..length].to_vec()
    };
    let at = pieces.iter().map(position).all_equal_value().map_err(|_| {
        let choice = |piece: &&Piece| {
            let (owner_name, rest) = (piece_name(scop, schedule, piece), &name[owner.len()..]);
            format!("{owner_name}{rest} at {}", show_position(&position(piece)))
        };
        Diagnostic::error(span, format!("`{name}` is ambiguous, since {owner} has been split into pieces"))
            .with_help(format!("choose among {}", pieces.iter().take(8).map(choice).format(", ")))
    })?;
    Ok(Place { at, pieces })
}

fn find_pieces<'a>(
    scop: &Scop,
    schedule: &'a Schedule,
    name: &str,
    span: Span,
) -> Result<Vec<&'a Piece>, Diagnostic> {
    let (name, number) = name.split_once(':').map_or((name, None), |(name, number)| (name, Some(number)));
    let scheduled = || schedule.pieces.iter().map(|piece| piece.statement).unique();
    let Some(statement) = scheduled().find(|&id| scop[id].is_called(name)) else {
        let error = Diagnostic::error(span, format!("there is no statement or variable `{name}`"));
        if let Some(piece) = schedule.pieces.iter().find(|piece| depth_of(piece, name).is_some()) {
            let owner = &scop[piece.statement].name;
            return Err(
                error.with_help(format!("a loop is named through a statement inside it: `{owner}.{name}`"))
            );
        }
        let known = scheduled().map(|id| &scop[id].name).collect_vec();
        let more = if known.len() > 12 { ", ..." } else { "" };
        let note = format!("the statements are {}{more}", known.iter().take(12).format(", "));
        return Err(error.with_note(note).or_meant(name, known));
    };
    let all = numbered(schedule, statement);
    let Some(number) = number else { return Ok(all) };
    let piece = number.parse().ok().and_then(|number: usize| all.get(number));
    piece.map(|&piece| vec![piece]).ok_or_else(|| {
        Diagnostic::error(span, format!("{name} has no piece {number}; its last is {name}:{}", all.len() - 1))
    })
}

fn depth_of(piece: &Piece, name: &str) -> Option<usize> {
    piece.dimensions.iter().position(|dimension| dimension.name == name).map(|index| index + 1)
}

fn no_such_loop(owner: &str, pieces: &[&Piece], name: &str, span: Span) -> Diagnostic {
    let known = pieces.iter().flat_map(|piece| &piece.dimensions).map(|it| &it.name).unique().collect_vec();
    let note = match known.is_empty() {
        true => "it is outside every loop".to_owned(),
        false => format!("its loops are {}", known.iter().format(", ")),
    };
    Diagnostic::error(span, format!("{owner} has no loop `{name}`")).with_note(note).or_meant(name, known)
}

impl Place<'_> {
    /// The depth of the loop of this name.
    pub fn depth(&self, name: &str, span: Span) -> Result<usize, Diagnostic> {
        self.pieces.iter().filter_map(|piece| depth_of(piece, name)).all_equal_value().map_err(|clash| {
            match clash {
                None => no_such_loop("the target", &self.pieces, name, span),
                Some((one, other)) => Diagnostic::error(
                    span,
                    format!("the target has a loop `{name}` at depth {one} and one at depth {other}"),
                )
                .with_help("give the depth as a number"),
            }
        })
    }

    /// The number, from 1, of the original iterator of this name.
    pub fn iterator(&self, scop: &Scop, name: &str, span: Span) -> Result<usize, Diagnostic> {
        let iterators = || self.pieces.iter().map(|piece| &scop[piece.statement].iterators);
        let numbers = iterators().filter_map(|names| names.iter().position(|other| other == name));
        numbers.map(|index| index + 1).all_equal_value().map_err(|clash| match clash {
            None => Diagnostic::error(span, format!("the target has no original iterator `{name}`"))
                .or_meant(name, iterators().flatten()),
            Some(_) => {
                Diagnostic::error(span, format!("`{name}` is not the same iterator throughout the target"))
                    .with_help("give its number")
            }
        })
    }
}
