//! The result of the search: a tree of permutable bands, and its translation to 2d+1 form.

use std::collections::BTreeMap;

use kiln_math::{Atom, Expr};
use kiln_scop::{Dimension, Piece, Schedule, Scop, StatementId};

/// One loop: an affine expression for each statement inside it.
#[derive(Clone, Debug)]
pub struct Hyperplane {
    pub exprs: BTreeMap<StatementId, Expr>,
    /// Whether every dependence that enters the band has distance zero.
    pub parallel: bool,
}

/// The source loop that a dimension stands for: `j` in `2*t + j`.
pub fn pivot(expr: &Expr) -> Option<usize> {
    expr.terms().iter().rev().find_map(|(atom, _)| match atom {
        Atom::Iterator(index) => Some(*index),
        _ => None,
    })
}

#[derive(Clone, Debug)]
pub enum Node {
    Statement(StatementId),
    Band { hyperplanes: Vec<Hyperplane>, body: Vec<Node> },
}

struct Leaf<'a> {
    statement: StatementId,
    position: Vec<usize>,
    bands: Vec<&'a [Hyperplane]>,
}

fn leaves(nodes: &[Node]) -> Vec<Leaf<'_>> {
    let mut found = Vec::new();
    for (index, node) in nodes.iter().enumerate() {
        match node {
            &Node::Statement(statement) => {
                found.push(Leaf { statement, position: vec![index], bands: Vec::new() })
            }
            Node::Band { hyperplanes, body } => found.extend(leaves(body).into_iter().map(|mut leaf| {
                leaf.position = [&[index], &vec![0; hyperplanes.len() - 1][..], &leaf.position].concat();
                leaf.bands.insert(0, hyperplanes);
                leaf
            })),
        }
    }
    found
}

pub fn to_schedule(scop: &Scop, nodes: &[Node]) -> Schedule {
    let piece = |Leaf { statement, position, bands }: Leaf| {
        let mut dimensions: Vec<Dimension> = Vec::new();
        for expr in bands.into_iter().flatten().map(|hyperplane| &hyperplane.exprs[&statement]) {
            let mut name = pivot(expr).map_or("once", |index| &scop[statement].iterators[index]).to_owned();
            while dimensions.iter().any(|it| it.name == name) {
                name.push('_');
            }
            dimensions.push(Dimension::new(expr.clone(), name));
        }
        Piece { statement, conditions: Vec::new(), position, dimensions }
    };
    Schedule { pieces: leaves(nodes).into_iter().map(piece).collect() }
}
