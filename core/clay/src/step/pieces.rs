//! Index-set splitting, and its inverse.

use kiln_math::{Atom, Constraint};
use kiln_scop::Piece;

use super::error::{Result, require};
use super::target::{Target, counted};
use super::validity::check_expr;

impl Target<'_> {
    pub fn index_set_split(mut self, time: &[i64], rest: &Constraint) -> Result {
        self.require_loop("iss")?;
        require!(!rest.is_equality, "iss splits at an inequality, not at an equality");
        let parameters = self.scop.parameters.len();
        require!(
            !rest.expr.mentions(&|atom| matches!(atom, Atom::Parameter(index) if *index >= parameters)),
            "the constraint names a parameter too many: the region has {}",
            counted(parameters, "parameter")
        );
        let conditions: Vec<_> =
            self.pieces().map(|piece| self.condition(piece, time, rest)).collect::<Result<_>>()?;
        let (level, count) = (self.at.len(), self.schedule.child_count(self.at));
        let mut copies = Vec::new();
        for (piece, condition) in self.pieces_mut().zip(conditions) {
            let mut copy = piece.clone();
            piece.conditions.extend(condition.negations());
            copy.conditions.push(condition);
            copy.position[level] += count;
            copies.push(copy);
        }
        self.schedule.pieces.extend(copies);
        Ok(())
    }

    fn condition(&self, piece: &Piece, time: &[i64], rest: &Constraint) -> Result<Constraint> {
        let iterators = self.scop[piece.statement].depth();
        require!(
            !rest.expr.mentions(&|atom| matches!(atom, Atom::Iterator(index) if *index >= iterators)),
            "the constraint names an iterator too many: {} has {}",
            self.describe_piece(piece),
            counted(iterators, "original iterator")
        );
        check_expr(&rest.expr)?;
        let mut sum = rest.expr.clone();
        for (index, &factor) in time.iter().enumerate().filter(|term| *term.1 != 0) {
            let depth = index + 1;
            require!(depth <= piece.depth(), "{} has no depth {depth}", self.describe_piece(piece));
            sum = sum + piece.dimensions[index].expr.clone() * factor;
            // Term by term, since two saturated products could cancel.
            check_expr(&sum)?;
        }
        Ok(Constraint::non_negative(sum))
    }

    pub fn collapse(self) -> Result {
        self.require_loop("collapse")
            .or_else(|error| if self.at.is_empty() { Ok(()) } else { Err(error) })?;
        let (level, count) = (self.at.len(), self.schedule.child_count(self.at));
        let children = if count == 1 { "a single child".to_owned() } else { format!("{count} children") };
        require!(count % 2 == 0, "{} holds {children}, so one has no partner to join", self.describe());
        let (first, second): (Vec<&Piece>, Vec<&Piece>) =
            self.pieces().partition(|piece| piece.position[level] < count / 2);
        require!(first.len() == second.len(), "the two halves of {} differ in shape", self.describe());
        let joined: Vec<_> = std::iter::zip(first, second)
            .map(|(left, right)| self.join(left, right, count / 2))
            .collect::<Result<_>>()?;
        self.schedule.pieces.retain(|piece| !piece.position.starts_with(self.at));
        self.schedule.pieces.extend(joined);
        Ok(())
    }

    fn join(&self, left: &Piece, right: &Piece, distance: usize) -> Result<Piece> {
        let level = self.at.len();
        let refusal = |why: &str| {
            format!("{} has no partner: {} {why}", self.describe_piece(left), self.describe_piece(right))
        };
        require!(left.statement == right.statement, "{}", refusal("is another statement"));
        let aligned = left.position[level] + distance == right.position[level]
            && left.position[level + 1..] == right.position[level + 1..];
        require!(aligned, "{}", refusal("is nested differently"));
        let same_dimensions = std::iter::zip(&left.dimensions, &right.dimensions).all(|(left, right)| {
            (&left.expr, left.mark, &left.packed) == (&right.expr, right.mark, &right.packed)
        });
        require!(same_dimensions, "{}", refusal("has other timestamps or marks"));

        let mut unmatched: Vec<_> = right.conditions.iter().map(Constraint::tightened).collect();
        let (shared, own): (Vec<_>, Vec<_>) = left.conditions.iter().cloned().partition(|condition| {
            let twin = unmatched.iter().position(|other| *other == condition.tightened());
            twin.map(|index| unmatched.remove(index)).is_some()
        });
        let opposite = matches!(&own[..], [own] if own.tightened().negations() == unmatched);
        require!(opposite, "{}", refusal("does not differ from it by one negated inequality"));
        Ok(Piece { conditions: shared, ..left.clone() })
    }
}
