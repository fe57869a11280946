//! From the model to text.

use std::collections::HashSet;

use itertools::Itertools;
use kiln_math::{Atom, Condition, Constraint, Expr};
use kiln_scop::{Access, Origin, Piece, Schedule, Scop, Statement, StatementId};

use crate::parse::{Entry, Extension};
use crate::relation::{Floor, Kind, Part, Relation};
use crate::{Section, lower, parallel};

pub fn block(scop: &Scop, schedule: &Schedule, source: Option<&Section>) -> String {
    let is_untouched = source.is_some_and(|it| {
        let parts = it.block.statements.iter().flat_map(|entry| &entry.scattering.parts);
        (&it.scop, &it.scop.original) == (scop, schedule)
            && parts.map(|part| part.outputs / 2).max() == schedule.pieces.iter().map(Piece::depth).max()
            && it
                .block
                .statements
                .iter()
                .zip(&scop.statements)
                .all(|(entry, own)| entry.depth() == own.depth())
            && lower::alternates(&it.block) == Ok(true)
    });
    let writer = Writer { scop, schedule, source, is_untouched };
    let language = source.map_or("C", |source| &source.block.language);
    let mut sections = vec![format!("<OpenScop>\n\n# Language\n{language}\n")];
    let context =
        source.filter(|it| (&it.scop.context, &it.scop.parameters) == (&scop.context, &scop.parameters));
    let context = context.map(|it| it.block.context.clone());
    sections.push(context.unwrap_or_else(|| writer.set(Kind::Context, 0, &scop.context)).to_string());
    sections.push(match scop.parameters.is_empty() {
        true => "0 # no parameter names\n".into(),
        false => format!("1 # parameter names follow\n{}", tagged("strings", &words(&scop.parameters))),
    });
    sections.push(format!("{} # statements\n", scop.statements.len()));
    scop.statement_ids().for_each(|id| sections.extend(writer.statement(id)));
    sections.extend(writer.extensions());
    sections.push("</OpenScop>\n".into());
    sections.join("\n")
}

struct Writer<'a> {
    scop: &'a Scop,
    schedule: &'a Schedule,
    source: Option<&'a Section>,
    /// Whether the file's own scatterings will do.
    is_untouched: bool,
}

impl Writer<'_> {
    /// The file's entry for a statement and what was read from it.
    fn origin(&self, statement: &Statement) -> Option<(&Entry, &Statement)> {
        let (Origin::Source(index), Some(source)) = (statement.origin, self.source) else { return None };
        source.block.statements.get(index).zip(source.scop.statements.get(index))
    }

    fn statement(&self, id: StatementId) -> Vec<String> {
        let statement = &self.scop[id];
        let (depth, origin) = (statement.depth(), self.origin(statement));
        let parts = self.schedule.pieces_of(id).map(|piece| self.scattering(piece, depth)).collect();
        // Solving spells a set anew each time, so what has not changed keeps the file's rows.
        let domain = origin.filter(|(entry, read)| {
            let (domain, parameters) = (&entry.domain.parts[0], self.scop.parameters.len());
            (domain.outputs, domain.parameters) == (depth, parameters) && read.domain == statement.domain
        });
        let mut relations = vec![
            domain.map_or_else(|| self.set(Kind::Domain, depth, &statement.domain), |it| it.0.domain.clone()),
            match origin.filter(|_| self.is_untouched) {
                Some((entry, _)) => entry.scattering.clone(),
                None => Relation { line: 0, kind: Kind::Scattering, parts },
            },
        ];
        // The file may know more about an access than the model does, and where it stands in the code.
        let intact = origin.filter(|(entry, read)| {
            entry.depth() == depth && read.accesses == statement.accesses && read.text == statement.text
        });
        match intact {
            Some((entry, _)) => relations.extend(entry.accesses.iter().cloned()),
            None => relations.extend(statement.accesses.iter().map(|access| self.access(access, depth))),
        }
        let mut code = statement.text.replace("</", "< /").replace("<body>", "< body>");
        if self.source.is_none() && !code.ends_with([';', '}']) {
            code.push(';');
        }
        let names = if depth == 0 { String::new() } else { words(&statement.iterators) };
        let mut extensions = vec![tagged("body", &format!("# Iterators\n{depth}\n{names}# Code\n{code}\n"))];
        let is_current = |name: &str| name != "body" && (name != "extbody" || intact.is_some());
        let inherited = origin.into_iter().flat_map(|(entry, _)| &entry.extensions);
        extensions.extend(inherited.filter(|extension| is_current(&extension.name)).map(verbatim));

        let mut sections = vec![format!("# ===== Statement {}\n{} # relations\n", id.0 + 1, relations.len())];
        sections.extend(relations.iter().map(Relation::to_string));
        sections.push(format!("{} # extensions\n{}", extensions.len(), extensions.join("\n")));
        sections
    }

    fn part(&self, outputs: usize, inputs: usize, constraints: &[Constraint]) -> Part {
        Part::of(outputs, inputs, self.scop.parameters.len(), constraints)
    }

    fn set(&self, kind: Kind, depth: usize, points: &Condition) -> Relation {
        let nothing = [vec![Constraint::non_negative(Expr::constant(-1))]];
        let cases = if points.cases.is_empty() { &nothing[..] } else { &points.cases };
        let part = |case: &Vec<Constraint>| {
            self.part(
                depth,
                0,
                &case.iter().filter(|it| it.as_constant() != Some(true)).cloned().collect_vec(),
            )
        };
        Relation { line: 0, kind, parts: cases.iter().map(part).collect() }
    }

    fn access(&self, access: &Access, depth: usize) -> Relation {
        let outputs = 1 + access.subscripts.len();
        let id = Some(Expr::constant(access.array.0 as i64 + 1));
        let rows = [&id].into_iter().chain(&access.subscripts).enumerate().filter_map(|(column, value)| {
            Some(Constraint::equal(value.as_ref()?.offset_iterators(outputs), Expr::iterator(column)))
        });
        let kind = match access.is_write() {
            false => Kind::Read,
            true if access.conditional || !access.is_exact() => Kind::MayWrite,
            true => Kind::Write,
        };
        Relation { line: 0, kind, parts: vec![self.part(outputs, depth, &rows.collect_vec())] }
    }

    /// Tiles and one-iteration loops get the pairs of inequalities that Clay expects of them.
    fn scattering(&self, piece: &Piece, depth: usize) -> Part {
        let outputs = 2 * piece.depth() + 1;
        let dimensions =
            piece.dimensions.iter().map(|dimension| dimension.expr.offset_iterators(outputs)).collect_vec();
        let column_of = |dimension: &Expr| {
            dimensions.iter().position(|other| other == dimension).map(|row| Expr::iterator(2 * row + 1))
        };
        let by_columns = |expr: &Expr| {
            expr.substitute(&|atom| {
                matches!(atom, Atom::Floor(..)).then(|| column_of(&atom.clone().into()))?
            })
        };
        let mut rows = Vec::new();
        for (row, &position) in piece.position.iter().enumerate() {
            rows.push(Constraint::equal(Expr::constant(position as i64), Expr::iterator(2 * row)));
            let (Some(dimension), column) = (dimensions.get(row), Expr::iterator(2 * row + 1)) else { break };
            match dimension.terms() {
                [] => rows.extend(Floor { numerator: dimension.clone(), divisor: 1 }.bounds(&column)),
                [(Atom::Floor(point, size), 1)] if dimension.constant_term() == 0 => {
                    let numerator = column_of(point).unwrap_or_else(|| by_columns(point));
                    rows.extend(Floor { numerator, divisor: *size }.bounds(&column));
                }
                _ => rows.push(Constraint::equal(by_columns(dimension), column)),
            }
        }
        rows.extend(
            piece.conditions.iter().map(|cut| cut.map(|expr| by_columns(&expr.offset_iterators(outputs)))),
        );
        self.part(outputs, depth, &rows)
    }

    fn extensions(&self) -> Vec<String> {
        let names = self.scattering_names();
        let mut extensions = vec![tagged("scatnames", &words(&names)), tagged("arrays", &self.array_table())];
        extensions.extend(parallel::describe(self.schedule, &names).map(|text| tagged("loop", &text)));
        let inherited = self.source.into_iter().flat_map(|source| &source.block.extensions);
        let is_foreign =
            |extension: &&Extension| !matches!(&*extension.name, "scatnames" | "arrays" | "loop");
        extensions.extend(inherited.filter(is_foreign).map(verbatim));
        extensions
    }

    /// The file's own names where they suffice. They become C variables, so new ones avoid every name in use.
    fn scattering_names(&self) -> Vec<String> {
        let count = 2 * self.schedule.pieces.iter().map(Piece::depth).max().unwrap_or(0) + 1;
        let inherited = self.source.map(|source| parallel::scattering_names(&source.block));
        if let Some(names) = inherited.filter(|names| names.len() == count) {
            return names;
        }
        let code = self.scop.statements.iter().map(|statement| &statement.text);
        let declared = self.scop.parameters.iter().chain(self.scop.arrays.iter().map(|array| &array.name));
        let is_separator = |letter: char| !letter.is_alphanumeric() && letter != '_';
        let taken: HashSet<_> = code.chain(declared).flat_map(|text| text.split(is_separator)).collect();
        let name = |column: usize| {
            let mut name = format!("{}{}", ["b", "t"][column % 2], column.div_ceil(2));
            while taken.contains(&*name) {
                name.push('_');
            }
            name
        };
        (0..count).map(name).collect()
    }

    fn array_table(&self) -> String {
        let named = self.source.and_then(|source| lower::array_names(&source.block).ok()).unwrap_or_default();
        let accesses = self.scop.statements.iter().flat_map(|statement| &statement.accesses);
        let accessed: HashSet<_> = accesses.map(|access| access.array).collect();
        let read = self.source.map_or(0, |source| source.scop.arrays.len());
        let listed = self
            .scop
            .array_ids()
            .filter(|id| id.0 >= read || named.contains_key(id) || accessed.contains(id));
        let rows = listed.map(|id| format!("{} {}\n", id.0 + 1, word(&self.scop[id].name))).collect_vec();
        format!("{}\n{}", rows.len(), rows.concat())
    }
}

fn tagged(name: &str, lines: &str) -> String {
    format!("<{name}>\n{lines}</{name}>\n")
}

fn verbatim(Extension { name, text, .. }: &Extension) -> String {
    format!("<{name}>{text}</{name}>\n")
}

/// The format has no quoting, so a name loses the characters that would end it.
fn word(name: &str) -> String {
    name.replace(|letter: char| letter.is_whitespace() || "#<".contains(letter), "_")
}

fn words(names: &[String]) -> String {
    names.iter().map(|name| word(name)).join(" ") + "\n"
}
