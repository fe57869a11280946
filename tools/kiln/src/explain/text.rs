//! An explanation for a terminal.

use std::fmt::{Display, Formatter, Result};

use itertools::Itertools;

use super::facts::{Decision, Dependence, Explanation, Region, Statement};

impl Display for Explanation {
    fn fmt(&self, out: &mut Formatter) -> Result {
        let unmodelled =
            self.unmodelled.iter().map(|it| format!("{}: loop left alone: {}\n", it.location, it.reason));
        let mut parts =
            self.regions.iter().map(Region::to_string).chain([unmodelled.collect()]).collect_vec();
        parts.retain(|part| !part.is_empty());
        let sought = if self.is_raised { "loop nests" } else { "loops" };
        if parts.is_empty() {
            writeln!(out, "There are no {sought}.")
        } else {
            out.write_str(&parts.join("\n"))
        }
    }
}

fn indented(out: &mut Formatter, indent: usize, text: &str) -> Result {
    text.lines().try_for_each(|line| writeln!(out, "{:indent$}{line}", ""))
}

impl Display for Region {
    fn fmt(&self, out: &mut Formatter) -> Result {
        writeln!(out, "{} at {}\n  Loops", self.header, self.location)?;
        indented(out, 4, &self.loops)?;
        self.ending.iter().try_for_each(|why| writeln!(out, "  It ends here: {why}"))?;
        writeln!(out, "  Statements")?;
        self.statements.iter().try_for_each(|statement| indented(out, 4, &statement.to_string()))?;
        match self.dependences.as_deref() {
            None => writeln!(out, "  Dependences: over the budget")?,
            Some([]) => writeln!(out, "  Dependences: none")?,
            Some(all) => writeln!(out, "  Dependences\n    {}", all.iter().format("\n    "))?,
        }
        match self.decision {
            Decision::Automatic => writeln!(out, "  Kiln's script")?,
            Decision::Scripted => writeln!(out, "  Your script")?,
            Decision::Rejected => writeln!(out, "  Your script, which is rejected")?,
            Decision::LeftAlone => {
                writeln!(out, "  Left alone: {}", self.reason.as_deref().unwrap_or_default())?
            }
        }
        for (number, step) in (1..).zip(&self.steps) {
            let reason = step.reason.as_ref().map(|reason| format!("  # {reason}")).unwrap_or_default();
            writeln!(out, "    {number}. {};{reason}", step.directive)?;
            indented(out, 9, step.loops.as_deref().unwrap_or_default())?;
        }
        let Some(first) = self.predictions.first() else { return Ok(()) };
        let sizes = self
            .parameters
            .iter()
            .zip(&first.sizes)
            .map(|(name, size)| format!("{name} = {size}"))
            .join(", ");
        writeln!(out, "  Predicted time{}{sizes}", if sizes.is_empty() { "" } else { " at " })?;
        writeln!(out, "    original loops: {}", time(&first.original))?;
        for prediction in self.predictions.iter().filter(|_| !self.steps.is_empty()) {
            let noun = if prediction.threads == 1 { "thread" } else { "threads" };
            let own = prediction.new.as_ref().map_or("the original loops run".to_owned(), time);
            writeln!(out, "    on {} {noun}: {own}", prediction.threads)?;
        }
        Ok(())
    }
}

fn time(estimate: &kiln_driver::Estimate) -> String {
    format!(
        "{:.1?}, mostly for {}",
        std::time::Duration::from_secs_f64(estimate.seconds.min(1e9)),
        estimate.bottleneck
    )
}

impl Display for Statement {
    fn fmt(&self, out: &mut Formatter) -> Result {
        let noun = if self.operations == 1 { "operation" } else { "operations" };
        writeln!(out, "{}: {}", self.name, self.text)?;
        self.location.iter().try_for_each(|it| writeln!(out, "  at {it}"))?;
        match self.intensity {
            Some(intensity) => writeln!(
                out,
                "  intensity: {} {noun} on {} bytes, {intensity:.3} per byte",
                self.operations, self.bytes
            )?,
            None => writeln!(out, "  intensity: {} {noun} on registers", self.operations)?,
        }
        let reuse =
            self.reuse.iter().map(|it| format!("{} along {}", it.access, it.loops.join(", "))).join("; ");
        if reuse.is_empty() { Ok(()) } else { writeln!(out, "  reuse: {reuse}") }
    }
}

impl Display for Dependence {
    fn fmt(&self, out: &mut Formatter) -> Result {
        let end = |end: Option<i64>| end.map(|end| end.to_string()).unwrap_or_default();
        let distances = self.distances.iter().map(|&range| match range {
            (None, None) => "*".to_owned(),
            (least, greatest) if least == greatest => end(least),
            (least, greatest) => format!("{}..{}", end(least), end(greatest)),
        });
        write!(out, "{} -> {}: {} on {}", self.source, self.target, self.kind, self.array)?;
        if !self.distances.is_empty() {
            write!(out, ", distance ({})", distances.format(", "))?;
        }
        if self.removable { write!(out, ", which more storage removes") } else { Ok(()) }
    }
}
