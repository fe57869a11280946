//! Statements that copy one array to another.

use itertools::Itertools;
use kiln_math::{Condition, Expr};
use kiln_scop::{Access, AccessKind, ArrayId, Origin, Piece, Schedule, Scop, Statement, StatementId};

/// An array with its subscripts.
pub(super) type Reference = (ArrayId, Vec<Option<Expr>>);

/// Adds a statement that reads the first cell and writes the second, as the original's nest number `nest`.
pub(super) fn add_copy(
    scop: &mut Scop,
    model: StatementId,
    iterators: Vec<String>,
    domain: Condition,
    [from, to]: [Reference; 2],
    nest: usize,
) -> StatementId {
    let access = |(array, subscripts), kind| Access {
        array,
        kind,
        subscripts,
        conditional: false,
        cases: Vec::new(),
        steady: 0,
    };
    let id = StatementId(scop.statements.len());
    let mut names = (id.0..).map(|number| format!("S{number}"));
    scop.statements.push(Statement {
        name: names.find(|name| scop.statements.iter().all(|it| !it.is_called(name))).unwrap_or_default(),
        alias: None,
        iterators,
        domain,
        accesses: vec![access(from, AccessKind::Read), access(to, AccessKind::Write)],
        text: String::new(),
        work: scop[model].work.of_a_copy(),
        dataflow: Vec::new(),
        origin: Origin::Copy,
    });
    scop.statements[id.0].text =
        scop[id].accesses.iter().rev().map(|it| scop.show_access(id, it)).join(" = ");
    let piece = first_piece(scop, id);
    insert(&mut scop.original, piece, nest);
    id
}

/// The statement in the order of its own iterators, not yet placed.
pub(super) fn first_piece(scop: &Scop, statement: StatementId) -> Piece {
    Piece::identity(statement, Vec::new(), &scop[statement].iterators)
}

/// Gives the piece a nest of its own, with this number.
pub(super) fn insert(schedule: &mut Schedule, mut piece: Piece, nest: usize) {
    schedule.pieces.iter_mut().filter(|it| it.position[0] >= nest).for_each(|it| it.position[0] += 1);
    piece.position = [vec![nest], vec![0; piece.depth()]].concat();
    schedule.pieces.push(piece);
    schedule.normalize();
}
