//! What the holder of a trial file is told after it has been read. None of it is private.

use std::path::Path;

use welfare_tables::{brief, grouped};

use crate::privatize::Privatized;
use crate::protocol::Protocol;
use crate::records::Count;
use crate::tabulate::Table;

/// The most empty levels that are named, which keeps their list to a few lines.
const NAMED: usize = 20;

impl Count {
    /// What became of the file's rows, a line at a time.
    pub fn notes(&self) -> Vec<String> {
        let skipped: Vec<_> =
            self.skipped.iter().map(|(column, rows)| format!("{} for {column}", grouped(*rows))).collect();
        let skipped = if skipped.is_empty() { "none".into() } else { skipped.join(", ") };
        let mut notes = vec![format!("{} participants; rows skipped: {skipped}", grouped(self.kept))];
        if self.capped > 0 {
            notes.push(format!("scores past the range, which count as its end: {}", grouped(self.capped)));
        }
        if !self.empty_levels.is_empty() {
            let (named, others) = self.empty_levels.split_at(self.empty_levels.len().min(NAMED));
            let others = if others.is_empty() { String::new() } else { format!("; and {} more", others.len()) };
            notes.push(format!("nobody falls in: {}{others}", named.join("; ")));
        }
        notes
    }
}

impl Table<'_> {
    /// What `welfare tabulate` says beside the table, a line at a time.
    pub fn notes(&self) -> Vec<String> {
        let mut notes = self.count.notes();
        if self.one_armed() > 0 {
            notes.push(format!("strata with people in one arm only, which are written as ties: {}", self.one_armed()));
        }
        if !self.count.imbalances.is_empty() {
            notes.push(
                "the arms contradict the protocol's treatment-probability, so `privatize` will refuse this file:"
                    .into(),
            );
            notes.extend(self.count.imbalances.iter().map(|part| format!("  {part}")));
        }
        let (welfare, baseline) = (self.welfare(), self.baseline());
        let gain = (welfare - baseline).max(0.0);
        notes.push(format!("welfare {welfare:.5}, baseline {baseline:.5}, gain {gain:.5}. This table is not private."));
        if let Some(score) = self.protocol.score() {
            notes.push(format!("That welfare is a mean score of {}.", brief(score.at(welfare))));
        }
        notes
    }
}

impl Privatized {
    /// A warning if the reports will not allow the gain to be estimated.
    pub fn warning(&self) -> Option<&'static str> {
        (self.baseline_chance == 1.0).then_some(
            "expected-participants is too few for these strata, so everyone joins the baseline block and the gain cannot be estimated",
        )
    }

    /// What to say once the reports are made, a line at a time. `out` is their file, if they have one.
    pub fn notes(&self, protocol: &Protocol, out: Option<&Path>) -> Vec<String> {
        let (mut notes, epsilon) = (self.count.notes(), protocol.design().epsilon());
        let done = out.map_or("made".into(), |path| format!("wrote {}:", path.display()));
        notes.push(format!(
            "{done} one report each, private at epsilon = {epsilon}, in random order. The counts above are not private."
        ));
        notes
    }
}
