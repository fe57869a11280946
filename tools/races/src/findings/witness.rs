//! A race in the words of the source.

use kiln_math::Expr;

use super::pair::Pair;
use crate::concurrency::Instance;
use crate::report::{self, Coordinate, Race};
use crate::solve::Model;
use crate::terms::{Definition, Free, Freedom};
use crate::{Formula, Frame};

impl Pair<'_> {
    pub(super) fn witness(&self, mut model: Model, race: &Formula, paths: &Formula) -> Race {
        let terms = &self.trace.terms;
        let places = [self.first, self.second].map(|it| it.access.rows.iter().chain([&it.access.offset]));
        let exprs = race.exprs().into_iter().chain(paths.exprs()).chain(places.into_iter().flatten());
        let inputs =
            model.support(terms, exprs).into_iter().filter_map(|variable| match terms.definition(variable) {
                Definition::Free(Free { freedom: Freedom::Input(name), .. }) => {
                    Some((name.to_string(), model.value(terms, &Expr::iterator(variable))))
                }
                _ => None,
            });
        Race {
            parameters: inputs.collect(),
            cell: self.cell(&mut model),
            accesses: [self.first, self.second].map(|it| self.instance(&mut model, it)),
        }
    }

    fn instance(&self, model: &mut Model, instance: &Instance) -> report::Instance {
        let access = &instance.access;
        let mut named = Vec::new();
        for (depth, frame) in access.frames.iter().enumerate() {
            match frame {
                Frame::Named(name, value) => named.push((name.as_str(), value)),
                Frame::Team(team) if depth == instance.depth && instance.share().is_none() => {
                    named.push((if team.is_league { "team" } else { "thread" }, &team.thread));
                }
                _ => {}
            }
        }
        let values = named.into_iter().map(|(name, value)| Coordinate {
            name: name.to_owned(),
            value: model.value(&self.trace.terms, value),
        });
        report::Instance {
            writes: access.writes,
            text: access.text.clone(),
            position: access.position.clone(),
            instance: values.collect(),
        }
    }

    fn cell(&self, model: &mut Model) -> String {
        let (access, object) = (&self.first.access, self.trace.object(self.first.access.object));
        let mut value = |expr: &Expr| model.value(&self.trace.terms, expr);
        let mut cell = object.name.clone();
        cell.extend(access.rows.iter().map(|row| format!("[{}]", value(row))));
        let mut rest = value(&access.offset).max(value(&self.second.access.offset));
        for pitch in object.pitches.iter().map(value).filter(|pitch| *pitch > 0) {
            cell += &format!("[{}]", rest.div_euclid(pitch));
            rest = rest.rem_euclid(pitch);
        }
        if rest == 0 { cell } else { format!("byte {rest} of {cell}") }
    }
}
