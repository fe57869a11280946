//! The splits, reorders and fusions that turn one loop tree into another with the same pieces at the same depths.
//!
//! The tree is settled from the root inwards. At each loop, children that hold pieces of several future children
//! are cut apart, the parts are put in order, and neighbours that belong together are fused.

use itertools::Itertools;
use kiln_clay::{Position, Step};

use crate::Result;
use crate::effort::Effort;
use crate::pieces::renumber;

/// The position of each piece.
pub type Tree = Vec<Position>;

/// Some steps, and the trees before, between and after them.
pub struct Restructuring {
    pub steps: Vec<Step>,
    pub trees: Vec<Tree>,
}

pub fn restructure(from: Tree, to: &Tree, effort: &Effort) -> Result<Restructuring> {
    let everything = (0..from.len()).collect_vec();
    let history = Restructuring { steps: Vec::new(), trees: vec![from.clone()] };
    let mut work = Work { tree: from, goal: to, history, effort };
    work.settle(&everything, 0);
    effort.afford(0).map(|()| work.history)
}

/// Methods name a loop by its pieces and its depth, which survive the renumbering of positions.
struct Work<'a> {
    tree: Tree,
    goal: &'a Tree,
    history: Restructuring,
    effort: &'a Effort,
}

impl Work<'_> {
    fn settle(&mut self, pieces: &[usize], depth: usize) {
        if pieces.len() < 2 || self.effort.afford(pieces.len()).is_err() {
            return;
        }
        for child in self.children(pieces, depth) {
            self.cut(&child, depth + 1, depth);
        }
        if !self.children(pieces, depth).iter().is_sorted_by_key(|child| self.goal[child[0]][depth]) {
            self.sort(pieces, depth);
        }
        for (left, right) in self.children(pieces, depth).iter().tuple_windows() {
            if self.goal[left[0]][depth] == self.goal[right[0]][depth] {
                self.fuse(self.tree[left[0]][..=depth].to_vec());
            }
        }
        for child in self.children(pieces, depth) {
            self.settle(&child, depth + 1);
        }
    }

    /// Cuts a loop so that no part mixes pieces whose future positions differ at index `level`.
    fn cut(&mut self, pieces: &[usize], depth: usize, level: usize) {
        self.gather(pieces, depth, level);
        for (last, next) in self.in_order(pieces).into_iter().tuple_windows() {
            if self.goal[last][level] != self.goal[next][level] {
                let shared = self.tree[last].iter().zip(&self.tree[next]).take_while(|(a, b)| a == b).count();
                self.split(self.tree[last][..=shared].to_vec(), depth);
            }
        }
    }

    /// Makes the pieces of a loop neighbours if their future positions agree at index `level`.
    fn gather(&mut self, pieces: &[usize], depth: usize, level: usize) {
        let goal = self.goal;
        let class = |piece: &usize| goal[*piece][level];
        if self.in_order(pieces).iter().map(class).dedup().all_unique() {
            return;
        }
        let children = self.children(pieces, depth);
        for child in &children {
            let shares_a_class = |other: &Vec<usize>| {
                other != child && other.iter().any(|piece| child.iter().map(class).contains(&class(piece)))
            };
            if children.iter().any(shares_a_class) {
                self.cut(child, depth + 1, level);
            } else {
                self.gather(child, depth + 1, level);
            }
        }
        if !self.in_order(pieces).iter().map(class).dedup().all_unique() {
            self.sort(pieces, depth);
        }
    }

    fn in_order(&self, pieces: &[usize]) -> Vec<usize> {
        pieces.iter().copied().sorted_by_key(|&piece| &self.tree[piece]).collect()
    }

    fn children(&self, pieces: &[usize], depth: usize) -> Vec<Vec<usize>> {
        let same_child = |left: &usize, right: &usize| self.tree[*left][depth] == self.tree[*right][depth];
        self.in_order(pieces).chunk_by(same_child).map(<[usize]>::to_vec).collect()
    }

    /// Puts the children of a loop in the order of their first pieces' future positions.
    fn sort(&mut self, pieces: &[usize], depth: usize) {
        let children = self.children(pieces, depth);
        let earliest = |child: &usize| children[*child].iter().map(|&piece| &self.goal[piece]).min();
        let mut order = vec![0; children.len()];
        for (new, old) in (0..children.len()).sorted_by_key(earliest).enumerate() {
            order[old] = new;
        }
        for &piece in pieces {
            self.tree[piece][depth] = order[self.tree[piece][depth]];
        }
        self.record(Step::Reorder { at: self.tree[pieces[0]][..depth].to_vec(), order });
    }

    fn split(&mut self, at: Position, depth: usize) {
        for position in self.tree.iter_mut().filter(|position| position.starts_with(&at[..depth - 1])) {
            if position[..] > at[..] && !position.starts_with(&at) {
                position[depth - 1] += 1;
            }
        }
        self.record(Step::Split { at, depth });
    }

    fn fuse(&mut self, at: Position) {
        let (depth, past_any_child) = (at.len(), self.tree.len());
        for position in self.tree.iter_mut().filter(|position| position.starts_with(&at[..depth - 1])) {
            if position[depth - 1] == at[depth - 1] + 1 {
                position[depth - 1] -= 1;
                position[depth] += past_any_child;
            }
        }
        self.record(Step::Fuse { at });
    }

    fn record(&mut self, step: Step) {
        self.effort.spend(self.tree.len());
        renumber(self.tree.iter_mut());
        self.history.steps.push(step);
        self.history.trees.push(self.tree.clone());
    }
}
