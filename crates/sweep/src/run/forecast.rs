//! What a sweep would do, without doing it.

use std::hint::black_box;
use std::time::{Duration, Instant};

use rayon::prelude::*;
use welfare_core::{Design, Engine};
use welfare_tables::Result;

use super::Sweep;
use crate::computed::Fit;
use crate::cost;
use crate::experiment::{Experiment, PatternEntry, cell_name};
use crate::store::Store;
use crate::work::{Holding, length};

/// Bytes on disk for each replicate, in the store and in `replicates/`, and for each summary row.
const REPLICATE_BYTES: f64 = 8.0 + 48.3;
const ROW_BYTES: f64 = 1200.0;
/// Nanoseconds on a nominal core to publish one replicate.
const PUBLISH_COST: f64 = 70.0;

/// The size of a sweep. The time and the space come from a formula, and are rough.
#[derive(Debug, Clone, Copy, PartialEq, serde::Serialize)]
pub struct Forecast {
    /// Its summary rows.
    pub rows: u64,
    /// Its replicates. Counts that wait on a prediction are guessed.
    pub replicates: u64,
    /// Those of them that the store lacks.
    pub missing: u64,
    /// The time for the missing work on rayon's threads.
    pub time: Duration,
    /// The size of the finished folder.
    pub bytes: u64,
}

/// This machine's time for a short simulation, over a nominal core's.
fn slowness() -> Result<f64> {
    let probe = Experiment::parse(
        "probe".as_ref(),
        "estimators = 'paper'\npatterns = 'ties'\ngrid = { d = 4096, epsilon = 1, n = 1e9 }",
    )?;
    let (row, design) = (&probe.rows[0], probe.rows[0].design);
    let fit = Fit::new(&design, &probe.estimators[0])?;
    let simulation = probe.simulation(row, &fit.procedure)?;
    let time = |_| {
        let start = Instant::now();
        black_box(simulation.raw_estimates(0..200));
        start.elapsed().as_nanos() as f64
    };
    Ok((0..5).map(time).fold(f64::INFINITY, f64::min)
        / (200.0 * cost::replicate(Engine::Counts, &design, &probe.patterns[0], 1)))
}

impl Sweep<'_> {
    /// Each cell's name, design and pattern, and the labels of its estimators.
    pub fn cells(&self) -> impl Iterator<Item = (String, Design, &PatternEntry, Vec<&str>)> {
        self.experiment.cells().map(|rows| {
            let (design, pattern) = (rows[0].design, self.experiment.entries(&rows[0]).0);
            (
                cell_name(&design, pattern),
                design,
                pattern,
                rows.iter().map(|row| self.experiment.entries(row).1.label.as_str()).collect(),
            )
        })
    }

    /// Sizes the work that is left. It writes nothing.
    pub fn forecast(&self) -> Result<Forecast> {
        self.admit()?;
        let store = Store::open(&self.folder, "")?;
        let plan = self.plan(&store)?;
        let shares = plan.shares_of(self.shard);
        let rows = shares.par_chunk_by(|a, b| a.row == b.row).map_init(
            || store.reader(),
            |reader, shares| {
                let job = &plan.jobs[shares[0].row];

                let (setup, count, left) = match Holding::read(reader, job, shares)? {
                    Some(holding) => (0.0, holding.wanted, holding.missing()),
                    None => {
                        let count = shares.iter().map(|share| length(&share.range(job, job.replicates.likely()))).sum();
                        (job.setup_cost, count, count)
                    }
                };
                Ok([1.0, count as f64, left as f64, setup + left as f64 * job.replicate_cost])
            },
        );
        let add = |a: [f64; 4], b: [f64; 4]| Ok(std::array::from_fn(|index| a[index] + b[index]));
        let [rows, replicates, missing, cost] = rows.try_reduce(|| [0.0; 4], add)?;
        let publishing = if self.shard.is_none() && cost > 0.0 { replicates * PUBLISH_COST } else { 0.0 };
        let seconds = (cost + publishing) * slowness()? / 1e9 / rayon::current_num_threads() as f64;
        Ok(Forecast {
            rows: rows as u64,
            replicates: replicates as u64,
            missing: missing as u64,
            time: Duration::try_from_secs_f64(seconds).unwrap_or(Duration::MAX),
            bytes: (replicates * if self.shard.is_none() { REPLICATE_BYTES } else { 8.0 } + rows * ROW_BYTES) as u64,
        })
    }
}
