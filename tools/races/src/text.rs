//! The reports, for reading.

use std::fmt;

use crate::report::{Race, Report, Verdict};
use itertools::Itertools;

pub struct Reports<'a>(pub &'a [Report]);

impl fmt::Display for Reports<'_> {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let (mut races, mut unknown, mut free) = (0, 0, 0);
        for Report { site, verdict } in self.0 {
            let (word, count) = match verdict {
                Verdict::Race(_) => ("race", &mut races),
                Verdict::Unknown { .. } => ("unknown", &mut unknown),
                Verdict::RaceFree { .. } => ("race-free", &mut free),
            };
            *count += 1;
            let is_region =
                !site.is_loop && ["parallel", "teams"].iter().any(|it| site.construct.contains(it));
            let part = if is_region { ", outside its parallel loops" } else { "" };
            writeln!(out, "{}: {word}: {} in {}{part}", site.position, site.construct, site.function)?;
            match verdict {
                Verdict::Race(race) => witness(out, race)?,
                Verdict::Unknown { reason } => writeln!(out, "  {reason}")?,
                Verdict::RaceFree { assumptions } => {
                    assumptions.iter().try_for_each(|it| writeln!(out, "  if {it}"))?
                }
            }
        }
        match self.0 {
            [] => writeln!(out, "no parallel loops"),
            _ => writeln!(out, "{races} with a race, {unknown} unknown, {free} race-free"),
        }
    }
}

fn witness(out: &mut fmt::Formatter, race: &Race) -> fmt::Result {
    writeln!(out, "  on {}{}", race.cell, values(", with ", race.parameters.iter()))?;
    race.accesses.iter().try_for_each(|access| {
        let kind = if access.writes { "write" } else { "read" };
        let instance = values(" at ", access.instance.iter().map(|it| (&it.name, &it.value)));
        writeln!(out, "  {}: {kind} of `{}`{instance}", access.position, access.text)
    })
}

fn values<'a>(opening: &str, values: impl Iterator<Item = (&'a String, &'a i64)>) -> String {
    let list = values.map(|(name, value)| format!("{name} = {value}")).join(", ");
    if list.is_empty() { list } else { format!("{opening}{list}") }
}
