//! A sweep's work in words, before it runs and after.

use std::fmt::{self, Display, Formatter};
use std::path::Path;
use std::time::Duration;

use serde::Serialize;
use welfare_core::Regime;
use welfare_tables::{Result, aligned, brief, grouped, or_dash};

use crate::plan::Shard;
use crate::run::Forecast;
use crate::run::{Outcome, Sweep};

/// The most cells that a dry run lists. A grid can have millions, which nobody would read.
const LISTED_CELLS: usize = 1000;

/// A time in the largest unit of which it has two.
fn duration(time: Duration) -> String {
    match time.as_secs_f64() {
        seconds @ ..120.0 => format!("{} s", brief(seconds)),
        seconds @ ..7200.0 => format!("{} min", brief(seconds / 60.0)),
        seconds => format!("{} h", brief(seconds / 3600.0)),
    }
}

/// A size in decimal units, such as `1.50 MB`.
fn size(bytes: u64) -> String {
    match bytes.max(1).ilog(1000) {
        0 => format!("{bytes} B"),
        power => {
            let prefix = ["k", "M", "G", "T", "P", "E"][power as usize - 1];
            format!("{:.2} {prefix}B", bytes as f64 / 1000u64.pow(power) as f64)
        }
    }
}

#[derive(Debug, Clone, Serialize)]
struct ListedCell {
    cell: String,
    n: u64,
    d: u64,
    epsilon: f64,
    regime: Option<Regime>,
    pattern: String,
    estimators: Vec<String>,
}

/// A sweep's cells and its forecast, as `welfare sweep --dry-run` prints them.
#[derive(Debug, Clone, Serialize)]
pub struct DryRun {
    /// The first of the `cell_count` cells.
    cells: Vec<ListedCell>,
    cell_count: usize,
    forecast: Forecast,
    threads: usize,
}

impl DryRun {
    /// Forecasts a sweep on rayon's threads. It writes nothing.
    pub fn new(sweep: &Sweep) -> Result<Self> {
        let forecast = sweep.forecast()?;
        let cells = sweep.cells().take(LISTED_CELLS).map(|(cell, design, pattern, estimators)| ListedCell {
            cell,
            n: design.n(),
            d: design.d(),
            epsilon: design.epsilon(),
            regime: design.rate().map(|rate| rate.regime),
            pattern: pattern.label.clone(),
            estimators: estimators.into_iter().map(String::from).collect(),
        });
        Ok(Self {
            cells: cells.collect(),
            cell_count: sweep.cells().count(),
            forecast,
            threads: rayon::current_num_threads(),
        })
    }
}

impl Display for DryRun {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        let lines = self.cells.iter().map(|listed| {
            let (n, d, epsilon) = (listed.n.to_string(), listed.d.to_string(), listed.epsilon.to_string());
            [
                listed.cell.clone(),
                n,
                d,
                epsilon,
                or_dash(listed.regime),
                listed.pattern.clone(),
                listed.estimators.join(", "),
            ]
        });
        out.write_str(&aligned(["cell", "n", "d", "epsilon", "regime", "pattern", "estimators"], lines))?;
        if self.cell_count > self.cells.len() {
            writeln!(out, "and {} more cells", grouped((self.cell_count - self.cells.len()) as u64))?;
        }
        let forecast = &self.forecast;
        let [cells, rows, replicates, missing] =
            [self.cell_count as u64, forecast.rows, forecast.replicates, forecast.missing].map(grouped);
        writeln!(
            out,
            "\n{cells} cells, {rows} summary rows, {replicates} replicates, of which {missing} are still to draw"
        )?;
        writeln!(out, "expected time: about {} on {} threads", duration(forecast.time), self.threads)?;
        write!(out, "expected disk space: about {}", size(forecast.bytes))
    }
}

impl Outcome {
    /// One line on the work that a sweep, or one shard of it, did in a folder.
    pub fn note(&self, folder: &Path, shard: Option<Shard>, elapsed: Duration) -> String {
        let [fitted, drawn, reused] = [self.fitted, self.drawn, self.reused].map(grouped);
        let work =
            format!("{fitted} fits made, {drawn} replicates drawn and {reused} reused, in {}", duration(elapsed));
        let folder = folder.display();
        match shard {
            Some(shard) => {
                format!("{folder}: shard {shard} is done: {work}. After the last shard, run the sweep without --shard.")
            }
            None => format!("{folder}: {work}"),
        }
    }
}
