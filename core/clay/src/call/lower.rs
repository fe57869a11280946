//! From a directive that changes the schedule to the steps that carry it out.

use itertools::Itertools;
use kiln_math::{Constraint, Expr};

use super::{Call, Result};
use crate::names::{self, Place};
use crate::step::{counted, show_position};
use crate::{Step, Value};

impl Call<'_> {
    pub fn steps(&self) -> Result<Vec<Step>> {
        let place = self.target()?;
        let at = place.at.clone();
        let depth = || self.depth("depth", &place);
        let other_depth = || self.depth("other_depth", &place);
        let factor = || self.integer("factor");
        if self.has("pretty") {
            self.integer("pretty")?;
        }
        let step = match self.name() {
            "reorder" => Step::Reorder { order: self.order(&at)?, at },
            "split" => Step::Split { at, depth: depth()? },
            "fuse" => Step::Fuse { at },
            "shift" => {
                let parameters =
                    if self.has("parameters") { self.integers("parameters")? } else { Vec::new() };
                Step::Shift { at, depth: depth()?, parameters, constant: self.integer("amount")? }
            }
            "skew" => Step::Skew { at, depth: depth()?, by_depth: other_depth()?, factor: factor()? },
            "reshape" => {
                Step::Reshape { at, depth: depth()?, iterator: self.iterator(&place)?, factor: factor()? }
            }
            "reverse" => Step::Reverse { at, depth: depth()? },
            "interchange" => self.interchange(&place, depth()?, other_depth()?),
            "grain" => Step::Grain { at, depth: depth()?, factor: factor()? },
            "densify" => Step::Densify { at, depth: depth()? },
            "stripmine" => Step::Stripmine { at, depth: depth()?, size: self.integer("size")? },
            "linearize" => Step::Linearize { at, depth: depth()? },
            "tile" if self.has("loops") => {
                let depths =
                    self.items("loops")?.into_iter().map(|item| self.depth_in("loops", item, &place));
                Step::Tile { at, depths: depths.try_collect()?, sizes: self.integers("sizes")? }
            }
            "tile" => return self.tile_one_loop(&place, depth()?, other_depth()?),
            "iss" => self.index_set_split(&place)?,
            "peel" => return self.peel(&place),
            "collapse" => Step::Collapse { at },
            "embed" => Step::Embed { at },
            "unembed" => Step::Unembed { at },
            "parallelize" if self.has("depth") => Step::Parallelize { at: self.around(&place, depth()?)? },
            "parallelize" if self.has("loops") => {
                let each = |item| {
                    Ok(Step::Parallelize { at: self.around(&place, self.depth_in("loops", item, &place)?)? })
                };
                return self.items("loops")?.into_iter().map(each).collect();
            }
            "parallelize" => Step::Parallelize { at },
            "unroll" | "unroll_noepilog" => Step::Unroll { at, factor: factor()? },
            "unroll_jam" => Step::UnrollJam { at, factor: factor()? },
            "vectorize" => Step::Vectorize { at, lanes: self.integer("lanes")? },
            "pack" => {
                let read = self.has("read").then(|| self.count("read")).transpose()?;
                Step::Pack { at, array: self.scop[self.array("array")?].name.clone(), read }
            }
            name => return Err(self.error(format!("`{name}` does not change the schedule"))),
        };
        Ok(vec![step])
    }

    /// A loop that is named may lie inside the target.
    fn interchange(&self, place: &Place, depth: usize, other_depth: usize) -> Step {
        let (parameter, deeper) =
            if depth > other_depth { ("depth", depth) } else { ("other_depth", other_depth) };
        let is_named = self.has(parameter) && matches!(self.value(parameter), Value::Name(_));
        let loops =
            place.pieces.iter().filter(|piece| piece.depth() >= deeper).map(|it| &it.position[..deeper]);
        let inner = loops.dedup().exactly_one().ok().filter(|_| is_named && deeper > place.at.len());
        Step::Interchange { at: inner.unwrap_or(&place.at).to_vec(), depth, other_depth }
    }

    /// The thesis's `distribute(loop, n)`, which keeps the first `n` children.
    pub fn distribute(&self) -> Result<Step> {
        let place = self.target()?;
        self.require_loop(&place)?;
        let (kept, count) = (self.count("depth")?, self.schedule.child_count(&place.at));
        if !(1..=count).contains(&kept) {
            let error =
                self.error_in("depth", format!("the loop cannot keep {kept} of its {count} children"));
            return Err(error.with_note("this script is read with the thesis's `distribute(loop, children)`"));
        }
        Ok(Step::Split { depth: place.at.len(), at: [place.at, vec![kept - 1]].concat() })
    }

    fn require_loop(&self, place: &Place) -> Result {
        if self.schedule.is_loop(&place.at) {
            return Ok(());
        }
        let what = if place.at.is_empty() { "the whole region" } else { "a statement" };
        Err(self.error(format!(
            "{} takes a loop, but {} is {what}",
            self.directive.name,
            show_position(&place.at)
        )))
    }

    /// The position of the loop at `depth`, which is the target or lies around it.
    fn around(&self, place: &Place, depth: usize) -> Result<Vec<usize>> {
        let own = self.own_depth(place);
        if !(1..=own).contains(&depth) {
            let message = format!("the target is {} deep, so it has no depth {depth}", counted(own, "loop"));
            return Err(self.error_in("depth", message));
        }
        Ok(place.at[..depth].to_vec())
    }

    /// Numbers say where each child goes. Names list the children in their new order.
    fn order(&self, at: &[usize]) -> Result<Vec<usize>> {
        let items = self.items("order")?;
        if !matches!(items.first(), Some(Value::Name(_))) {
            return self.counts("order");
        }
        let mut order = vec![None; self.schedule.child_count(at)];
        for (new, item) in items.into_iter().enumerate() {
            let Value::Name(name) = item else { return Err(self.mismatch("order")) };
            let inner = names::find(self.scop, self.schedule, name, self.span("order"))?.at;
            let Some(&[child, ..]) = inner.strip_prefix(at) else {
                return Err(self.error_in("order", format!("{name} is not inside the target")));
            };
            if order[child].replace(new).is_some() {
                return Err(self.error_in("order", format!("{name} lies in a child that is already listed")));
            }
        }
        let unlisted = |child: usize| {
            let prefix = [at, &[child]].concat();
            let inside =
                self.schedule.under(&prefix).map(|it| names::piece_name(self.scop, self.schedule, it));
            self.error_in(
                "order",
                format!("the order leaves out the child that holds {}", inside.take(1).join("")),
            )
        };
        order.into_iter().enumerate().map(|(child, new)| new.ok_or_else(|| unlisted(child))).collect()
    }

    /// Clay's own `tile`: a strip-mining, then a swap.
    fn tile_one_loop(&self, place: &Place, depth: usize, other_depth: usize) -> Result<Vec<Step>> {
        self.require_loop(place)?;
        let at = self.around(place, depth)?;
        if !(1..=depth).contains(&other_depth) {
            let message =
                format!("the tile loop can go to a depth from 1 to {depth}, but not to {other_depth}");
            return Err(self.error_in("other_depth", message));
        }
        let size = self.integer("size")?;
        Ok(vec![
            Step::Stripmine { at: at.clone(), depth, size },
            Step::Interchange { at, depth, other_depth },
        ])
    }

    /// The coefficients of dimensions, iterators and parameters, and the constant.
    fn constraint(&self, place: &Place, most_groups: usize) -> Result<([&[i64]; 3], i64)> {
        let Value::List(groups) = self.value("constraint") else { return Err(self.mismatch("constraint")) };
        let refuse = |message: String| Err(self.error_in("constraint", message));
        if groups.len() > most_groups {
            let (name, count) = (self.name(), groups.len());
            return refuse(format!(
                "a constraint of {name} has at most {most_groups} groups, and this one has {count}"
            ));
        }
        let from_right = |index: usize| groups.iter().nth_back(index).map_or(&[][..], Vec::as_slice);
        let coefficients = [3, 2, 1].map(from_right);
        let loops = place.pieces.iter().map(|piece| piece.depth()).max().unwrap_or(0);
        let iterators = place.pieces.iter().map(|it| self.scop[it.statement].depth()).max().unwrap_or(0);
        let known =
            [(loops, "loop"), (iterators, "original iterator"), (self.scop.parameters.len(), "parameter")];
        for (group, (count, noun)) in coefficients.iter().zip(known) {
            if group.len() > count {
                let (count, given) = (counted(count, noun), counted(group.len(), "coefficient"));
                return refuse(format!(
                    "the target has {count}, but that group of the constraint has {given}"
                ));
            }
        }
        match from_right(0) {
            constant @ ([] | [_]) => Ok((coefficients, constant.iter().sum())),
            several => {
                refuse(format!("the last group is the constant, but it holds {} numbers", several.len()))
            }
        }
    }

    fn index_set_split(&self, place: &Place) -> Result<Step> {
        let ([time, iterators, parameters], constant) = self.constraint(place, 4)?;
        let rest = Constraint::non_negative(Expr::affine(iterators, parameters, constant));
        Ok(Step::IndexSetSplit { at: place.at.clone(), time: time.to_vec(), rest })
    }

    fn peel(&self, place: &Place) -> Result<Vec<Step>> {
        self.require_loop(place)?;
        let ([_, _, parameters], constant) = self.constraint(place, 2)?;
        let (at, depth) = (place.at.clone(), place.at.len());
        let time = (1..=depth).map(|other| i64::from(other == depth)).collect();
        let rest = Constraint::non_negative(Expr::affine(&[], parameters, constant));
        let last_child = [&at[..], &[self.schedule.child_count(&at) - 1]].concat();
        Ok(vec![Step::IndexSetSplit { at, time, rest }, Step::Split { at: last_child, depth }])
    }
}
