//! The four rewritings of accesses, done as they are asked for.

use itertools::Itertools;
use kiln_math::Expr;
use kiln_scop::{ArrayId, Origin, Scop, Site, StatementId};

use super::arrays::{show, sites};
use super::text;
use crate::call::{Call, Result};
use crate::step::counted;

/// Subscripts and iterators count from 0.
pub(super) enum Edit {
    /// New subscript `p` is old subscript `order[p]`.
    Reorder(Vec<usize>),
    /// Appends this iterator as a subscript.
    Privatize(usize),
    /// Deletes this subscript.
    Contract(usize),
    Replace(ArrayId),
}

impl Edit {
    pub fn read(call: &Call) -> Result<Edit> {
        let from_one = |parameter: &str, number: usize| {
            number
                .checked_sub(1)
                .ok_or_else(|| call.error_in(parameter, format!("{parameter}s count from 1")))
        };
        Ok(match call.name() {
            "dimreorder" => Edit::Reorder(call.counts("subscripts")?),
            "dimprivatize" => Edit::Privatize(from_one("iterator", call.iterator(&call.target()?)?)?),
            "dimcontract" => Edit::Contract(from_one("subscript", call.count("subscript")?)?),
            _ => Edit::Replace(call.array("other_array")?),
        })
    }

    /// That the edit fits each of these accesses.
    pub fn check(&self, call: &Call, sites: &[Site]) -> Result {
        sites.iter().try_for_each(|&site| {
            let (subscripts, access) = (&site.of(call.scop).subscripts, show(call.scop, site));
            let rank = format!("{access} has {}", counted(subscripts.len(), "subscript"));
            let iterators = &call.scop[site.statement].iterators;
            let (parameter, message) = match *self {
                Edit::Reorder(ref order) if !order.iter().copied().sorted().eq(0..subscripts.len()) => {
                    ("subscripts", format!("{rank}; the order must list each of them once, counting from 0"))
                }
                Edit::Contract(index) if index >= subscripts.len() => {
                    ("subscript", format!("{rank}, so there is no subscript {}", index + 1))
                }
                Edit::Privatize(index) if index >= iterators.len() => {
                    ("iterator", format!("{access} has no original iterator at depth {}", index + 1))
                }
                Edit::Privatize(index) if subscripts.iter().flatten().any(|it| it.uses_iterator(index)) => {
                    let (name, depth) = (&iterators[index], index + 1);
                    (
                        "iterator",
                        format!(
                            "the subscripts of {access} already use the iterator {name}, at depth {depth}"
                        ),
                    )
                }
                _ => return Ok(()),
            };
            Err(call.error_in(parameter, message))
        })
    }

    /// That the code can follow, where it is the statements' text that will be compiled.
    pub fn check_texts(&self, call: &Call, sites: &[Site]) -> Result {
        let scop = call.scop;
        let is_stuck = |site: &&Site| {
            !scop[site.statement].text.is_empty()
                && self.text(scop, site.statement, site.of(scop).array).is_none()
        };
        sites.iter().find(is_stuck).map_or(Ok(()), |&site| {
            let message = format!("cannot find {} in the statement's code, to rewrite it", show(scop, site));
            Err(call.error(message))
        })
    }

    /// Rewrites these accesses of `array`, and the text of their statements.
    pub fn apply(&self, scop: &mut Scop, array: ArrayId, chosen: &[Site]) {
        for statement in chosen.iter().map(|site| site.statement).unique() {
            if let Some(text) = self.text(scop, statement, array) {
                scop.statements[statement.0].text = text;
            }
        }
        for site in chosen {
            let access = &mut scop.statements[site.statement.0].accesses[site.access];
            self.change(&mut access.subscripts, |index| Some(Expr::iterator(index)));
            access.array = self.destination(array);
        }
        let array = self.destination(array);
        let rank = sites(scop, array).map(|site| site.of(scop).subscripts.len()).max().unwrap_or(0);
        let extents = &mut scop.arrays[array.0].extents;
        self.change(extents, |_| None);
        extents.resize(rank, None);
    }

    fn destination(&self, array: ArrayId) -> ArrayId {
        if let Edit::Replace(new) = *self { new } else { array }
    }

    /// Edits a list with one item per subscript. `None` if it has not the length for that.
    fn change<T: Clone>(&self, items: &mut Vec<T>, iterator: impl Fn(usize) -> T) -> Option<()> {
        match *self {
            Edit::Reorder(ref order) if order.len() == items.len() => {
                *items = order.iter().map(|&old| items[old].clone()).collect();
            }
            Edit::Contract(index) if index < items.len() => drop(items.remove(index)),
            Edit::Reorder(_) | Edit::Contract(_) => return None,
            Edit::Privatize(index) => items.push(iterator(index)),
            Edit::Replace(_) => {}
        }
        Some(())
    }

    fn text(&self, scop: &Scop, statement: StatementId, array: ArrayId) -> Option<String> {
        let (statement, name) = (&scop[statement], &scop[self.destination(array)].name);
        text::rewrite(&statement.text, &scop[array].name, |subscripts| {
            let mut subscripts = subscripts.into_iter().map(|it| format!("[{it}]")).collect();
            self.change(&mut subscripts, |index| format!("[{}]", statement.iterators[index]))?;
            Some(format!("{name}{}", subscripts.concat()))
        })
    }
}

/// An array has one layout throughout the region.
pub(super) fn require_whole(call: &Call, array: ArrayId, chosen: &[Site]) -> Result {
    let is_missed = |site: &Site| call.scop[site.statement].origin != Origin::Copy && !chosen.contains(site);
    sites(call.scop, array).find(is_missed).map_or(Ok(()), |site| {
        let message =
            format!("{} lies outside the target and would keep the old layout", show(call.scop, site));
        Err(call.error_in("target", message).with_help("aim at the whole region, `[]`"))
    })
}
