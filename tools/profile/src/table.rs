//! The report for a terminal.

use comfy_table::{CellAlignment, Table, presets};
use itertools::Itertools;

use crate::report::{Outcome, Report, Row};

/// A nest has a line if it is among so many, or if it takes this share of either run.
const ALWAYS_SHOWN: usize = 10;
const LEAST_SHARE: f64 = 0.005;

impl Report {
    /// Those worth a line, and how many others have been reached.
    pub(crate) fn shown(&self) -> (Vec<&Row>, usize) {
        let is_hot = |row: &Row| {
            row.seconds_before.max(row.seconds_after.unwrap_or(0.0)) >= LEAST_SHARE * self.seconds_before
        };
        let hot = self
            .reached()
            .enumerate()
            .filter(|(rank, it)| *rank < ALWAYS_SHOWN || is_hot(it) || it.outcome == Outcome::FellBack);
        let hot = hot.map(|it| it.1).collect_vec();
        let others = self.reached().count() - hot.len();
        (hot, others)
    }

    pub fn table(&self) -> String {
        let ((rows, others), mut table) = (self.shown(), Table::new());
        table.load_preset(presets::NOTHING);
        table.add_row(["Share", "Before", "After", "Calls", "Nest", "Function", "Result"]);
        table.add_rows(rows.iter().map(|row| {
            let [before, after] = [Some(row.seconds_before), row.seconds_after]
                .map(|it| it.map(|it| format!("{it:.3} s")).unwrap_or_default());
            // A long name would push every result off the screen.
            let function = row.function.chars().take(40).filter(|it| !it.is_control()).collect();
            let place = row.place().replace(char::is_control, " ");
            [
                format!("{:.1}%", 100.0 * row.share),
                before,
                after,
                row.calls.to_string(),
                place,
                function,
                row.verdict(),
            ]
        }));
        table.column_iter_mut().take(4).for_each(|it| it.set_cell_alignment(CellAlignment::Right));

        let mut text = Vec::new();
        for (line, row) in table.lines().zip([None].into_iter().chain(rows.iter().map(Some))) {
            text.push(line.trim_end().to_owned());
            let sizes =
                row.map(|it| it.shown_sizes()).filter(|it| !it.is_empty()).map(|it| format!("sizes: {it}"));
            text.extend(
                sizes
                    .into_iter()
                    .chain(row.into_iter().flat_map(|it| it.notes()))
                    .map(|it| format!("         {it}")),
            );
        }
        text.extend(
            (others > 0).then(|| format!("and {others} more with little time, which `--json` lists")),
        );
        format!("{}\n\n{}\n", text.join("\n"), self.summary())
    }
}
