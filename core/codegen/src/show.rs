//! The loops of a schedule, as a person would write them.

use std::fmt::Write;

use itertools::Itertools;
use kiln_isl::{Ast, LoopTree, Result};
use kiln_math::{Expr, Formula, Names, Operator};
use kiln_scop::sets::Space;
use kiln_scop::{Mark, Schedule, Scop};

use crate::part::Part;
use kiln_scop::bounds::reduce_floors;

/// C-like pseudo-code. Copies and lanes appear as loops, under their marks.
pub fn show(scop: &Scop, schedule: &Schedule) -> Result<String> {
    let parts = Part::all(scop, schedule)?;
    let trees = trees(&parts.iter().enumerate().collect_vec(), 0, scop.parameters.len())?;
    let mut printer = Printer { scop, parts: &parts, counters: Vec::new(), text: String::new() };
    printer.node(&Ast::scan(&trees, scop.parameters.len())?, 0);
    Ok(printer.text)
}

fn trees(parts: &[(usize, &Part)], depth: usize, parameters: usize) -> Result<Vec<LoopTree>> {
    let together = |(_, left): &(usize, &Part), (_, right): &(usize, &Part)| {
        left.piece.shared_loops(right.piece) > depth
    };
    let tree = |group: &[(usize, &Part)]| match group[0] {
        (number, part) if part.piece.depth() == depth => Ok(LoopTree::Leaf {
            number,
            points: Space { parameters, iterators: depth }.set(&part.constraints)?,
        }),
        _ => trees(group, depth + 1, parameters).map(LoopTree::Loop),
    };
    parts.chunk_by(together).map(tree).collect()
}

struct Printer<'a> {
    scop: &'a Scop,
    parts: &'a [Part<'a>],
    counters: Vec<String>,
    text: String,
}

impl Printer<'_> {
    fn line(&mut self, indent: usize, line: &str) {
        let _ = writeln!(self.text, "{}{line}", "  ".repeat(indent));
    }

    fn node(&mut self, ast: &Ast, indent: usize) {
        match ast {
            Ast::Block(children) => children.iter().for_each(|child| self.node(child, indent)),
            Ast::For { depth, counter, first, last, step, body } => {
                let Some(&leaf) = body.leaves().first() else { return };
                let dimension = &self.parts[leaf].piece.dimensions[*depth];
                self.counters.resize(*counter, String::new());
                let mut name = dimension.name.clone();
                while self.counters.contains(&name) {
                    name.push('\'');
                }
                let mark = match dimension.mark {
                    Mark::Sequential => "",
                    Mark::Parallel => "parallel ",
                    Mark::Unrolled(_) => "unrolled ",
                    Mark::Vector(_) => "vector ",
                };
                let test = match affine(last) {
                    Some(last) if last.constant_term() < 0 => format!("< {}", (last + 1).show(self.names())),
                    _ => format!("<= {}", self.expr(last)),
                };
                let step = if *step == 1 { "++".to_owned() } else { format!(" += {step}") };
                let head = format!("{mark}for ({name} = {}; {name} {test}; {name}{step})", self.expr(first));
                self.line(indent, &head);
                self.counters.push(name);
                for access in self.packed(body, *depth) {
                    self.line(indent + 1, &format!("pack {access}"));
                }
                self.node(body, indent + 1);
                self.counters.truncate(*counter);
            }
            Ast::If { condition, then, otherwise } => {
                self.line(indent, &format!("if ({})", self.expr(condition)));
                self.node(then, indent + 1);
                if !otherwise.leaves().is_empty() {
                    self.line(indent, "else");
                    self.node(otherwise, indent + 1);
                }
            }
            Ast::Leaf { number, coordinates } => {
                self.line(indent, &self.statement(&self.parts[*number], coordinates))
            }
        }
    }

    /// The reads that the loop at `depth` around `body` copies, as the source has them.
    fn packed(&self, body: &Ast, depth: usize) -> Vec<String> {
        let reads = body.leaves().into_iter().map(|leaf| self.parts[leaf].piece).flat_map(|piece| {
            let accesses = &self.scop[piece.statement].accesses;
            piece.dimensions[depth]
                .packed
                .iter()
                .map(|&it| self.scop.show_access(piece.statement, &accesses[it]))
        });
        reads.unique().collect()
    }

    /// The statement's text, with a value in the place of each iterator.
    fn statement(&self, part: &Part, coordinates: &[Formula]) -> String {
        let statement = &self.scop[part.instance.statement];
        let mut names = self.counters.clone();
        let dimensions = coordinates.iter().map(|coordinate| {
            affine(coordinate).unwrap_or_else(|| {
                names.push(self.operand(coordinate));
                Expr::iterator(names.len() - 1)
            })
        });
        let dimensions = dimensions.collect_vec();
        let names = Names { iterators: &names, parameters: &self.scop.parameters };
        let value = |expr: &Expr| {
            reduce_floors(&expr.compose(&part.instance.iterators).compose(&dimensions)).show(names)
        };
        let replace_word = |word: String| match statement.iterators.iter().position(|name| *name == word) {
            Some(index) => match value(&Expr::iterator(index)) {
                simple if simple.chars().all(is_letter) => simple,
                compound => format!("({compound})"),
            },
            None => word,
        };
        let is_written = |subscript: &Expr, stretch: &str| {
            format!("{}]", subscript.show(self.scop.names(part.instance.statement))).replace(' ', "")
                == stretch.replace(' ', "")
        };
        let replace = |stretch: &str| {
            let mut subscripts = statement.accesses.iter().flat_map(|access| &access.subscripts).flatten();
            match subscripts.find(|it| is_written(it, stretch)) {
                Some(subscript) => format!("{}]", value(subscript)),
                None => stretch
                    .chars()
                    .chunk_by(|&it| is_letter(it))
                    .into_iter()
                    .map(|run| replace_word(run.1.collect()))
                    .join(""),
            }
        };
        format!("{}: {}", statement.name, statement.text.split_inclusive(['[', ']']).map(replace).join(""))
    }

    fn names(&self) -> Names<'_> {
        Names { iterators: &self.counters, parameters: &self.scop.parameters }
    }

    fn expr(&self, expr: &Formula) -> String {
        let (None, Formula::Apply(operator, operands)) = (affine(expr), expr) else {
            return affine(expr).unwrap_or_default().show(self.names());
        };
        let plain = || operands.iter().map(|operand| self.expr(operand));
        let enclosed = || operands.iter().map(|operand| self.operand(operand));
        match operator {
            Operator::And => {
                let show = |operand: &Formula| match operand {
                    Formula::Apply(Operator::Or, _) => self.operand(operand),
                    _ => self.expr(operand),
                };
                operands.iter().map(show).join(" && ")
            }
            Operator::Or => plain().join(" || "),
            Operator::Max => format!("max({})", plain().join(", ")),
            Operator::Min => format!("min({})", plain().join(", ")),
            Operator::Select => format!("select({})", plain().join(", ")),
            Operator::Negate => format!("-{}", enclosed().join("")),
            Operator::Add => plain().join(" + "),
            Operator::Subtract => format!("{} - {}", self.expr(&operands[0]), self.operand(&operands[1])),
            Operator::Multiply => enclosed().join(" * "),
            Operator::Divide => format!("floor({})", enclosed().join(" / ")),
            Operator::Modulo => enclosed().join(" mod "),
            Operator::Equal => plain().join(" == "),
            Operator::LessOrEqual => plain().join(" <= "),
            Operator::Less => plain().join(" < "),
            Operator::GreaterOrEqual => plain().join(" >= "),
            Operator::Greater => plain().join(" > "),
        }
    }

    fn operand(&self, expr: &Formula) -> String {
        match expr {
            Formula::Apply(Operator::Min | Operator::Max | Operator::Select | Operator::Divide, _) => {
                self.expr(expr)
            }
            Formula::Apply(_, operands) if !operands.is_empty() => format!("({})", self.expr(expr)),
            _ => self.expr(expr),
        }
    }
}

fn is_letter(letter: char) -> bool {
    letter.is_alphanumeric() || letter == '_'
}

fn affine(expr: &Formula) -> Option<Expr> {
    Some(match expr {
        Formula::Affine(expr) => expr.clone(),
        Formula::Counter(counter) => Expr::iterator(*counter),
        Formula::Apply(operator, operands) => match (operator, &operands[..]) {
            (Operator::Negate, [operand]) => -affine(operand)?,
            (Operator::Add, [left, right]) => affine(left)? + affine(right)?,
            (Operator::Subtract, [left, right]) => affine(left)? - affine(right)?,
            (Operator::Multiply, [left, right]) => match left.as_constant() {
                Some(factor) => affine(right)? * factor,
                None => affine(left)? * right.as_constant()?,
            },
            (Operator::Divide, [left, divisor]) => affine(left)?.floor_div(divisor.as_constant()?),
            (Operator::And | Operator::Or, []) => Expr::constant((*expr == Formula::TRUE).into()),
            _ => return None,
        },
    })
}

#[cfg(test)]
mod tests {
    use kiln_scop::sketch::sketch;

    use super::*;

    #[test]
    fn a_skewed_nest_shows_its_bounds_and_subscripts() {
        let scop = sketch("for i in 0..N { for j in 0..N { z[i + j] += x[i] * y[j]; } }");
        let mut schedule = scop.original.clone();
        schedule.pieces[0].dimensions[0].expr = Expr::iterator(0) + Expr::iterator(1);
        schedule.pieces[0].dimensions[0].mark = Mark::Parallel;
        let expected = "parallel for (i = 0; i < 2*N - 1; i++)
  for (j = max(0, i - N + 1); j <= min(N - 1, i); j++)
    S0: z[i] += x[i - j] * y[j]
";
        assert_eq!(show(&scop, &schedule).unwrap(), expected);
    }
}
