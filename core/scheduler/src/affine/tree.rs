//! The result of the search: a tree of permutable bands, and its translation to 2d+1 form.

use std::collections::BTreeMap;

use kiln_math::{Atom, Expr};
use kiln_scop::{Dimension, Piece, Schedule, Scop, StatementId};

/// One loop: an affine date for each statement inside it.
#[derive(Clone, Debug)]
pub struct Row {
    pub dates: BTreeMap<StatementId, Expr>,
    /// Whether every dependence that enters the band has distance zero.
    pub parallel: bool,
}

/// The source loop that a date stands for: `j` in `2*t + j`.
pub fn pivot(date: &Expr) -> Option<usize> {
    date.terms().iter().rev().find_map(|(atom, _)| match atom {
        Atom::Iterator(index) => Some(*index),
        _ => None,
    })
}

#[derive(Clone, Debug)]
pub enum Node {
    Statement(StatementId),
    Band { rows: Vec<Row>, body: Vec<Node> },
}

struct Leaf<'a> {
    statement: StatementId,
    position: Vec<usize>,
    bands: Vec<&'a [Row]>,
}

fn leaves(nodes: &[Node]) -> Vec<Leaf<'_>> {
    let mut found = Vec::new();
    for (index, node) in nodes.iter().enumerate() {
        match node {
            &Node::Statement(statement) => {
                found.push(Leaf { statement, position: vec![index], bands: Vec::new() })
            }
            Node::Band { rows, body } => found.extend(leaves(body).into_iter().map(|mut leaf| {
                leaf.position = [&[index], &vec![0; rows.len() - 1][..], &leaf.position].concat();
                leaf.bands.insert(0, rows);
                leaf
            })),
        }
    }
    found
}

pub fn to_schedule(scop: &Scop, nodes: &[Node]) -> Schedule {
    let piece = |Leaf { statement, position, bands }: Leaf| {
        let mut dimensions: Vec<Dimension> = Vec::new();
        for date in bands.into_iter().flatten().map(|row| &row.dates[&statement]) {
            let mut name = pivot(date).map_or("once", |index| &scop[statement].iterators[index]).to_owned();
            while dimensions.iter().any(|dimension| dimension.name == name) {
                name.push('_');
            }
            dimensions.push(Dimension::new(date.clone(), name));
        }
        Piece { statement, conditions: Vec::new(), position, dimensions }
    };
    Schedule { pieces: leaves(nodes).into_iter().map(piece).collect() }
}
