//! The work that an experiment needs, what it costs, and how shards divide it.

use std::fmt;
use std::ops::Range;
use std::str::FromStr;

use serde::{Deserialize, Serialize};
use welfare_core::{Design, Engine, Layout, NUMERICS_VERSION};
use welfare_tables::{Error, Result};

use crate::experiment::{Experiment, PatternEntry, Replicates, Row};
use crate::key::{Key, key};

const MAX_SHARDS: u32 = 100_000;
/// The plan is cut into this many stripes for each shard, which are dealt out in turn. So every
/// shard gets some of each part of the grid, and errors of the cost formula even out.
const STRIPES: u64 = 32;

/// One of several processes that share an experiment.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Shard {
    pub(crate) index: u32,
    pub(crate) count: u32,
}

impl Shard {
    /// Shard `index`, counted from 0, of `count`.
    pub fn new(index: u32, count: u32) -> Result<Self> {
        if !(1..=MAX_SHARDS).contains(&count) {
            return Err(Error::Input(format!("{count} shards are outside the limits 1 to {MAX_SHARDS}")));
        }
        if index >= count {
            return Err(Error::Input(format!("shards count from 0, so {index} must be below {count}")));
        }
        Ok(Self { index, count })
    }
}

impl FromStr for Shard {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let numbers = text.split_once('/').and_then(|(index, count)| index.parse().ok().zip(count.parse().ok()));
        let (index, count) = numbers.ok_or_else(|| Error::Input("a shard is written I/N, such as 0/8".into()))?;
        Self::new(index, count)
    }
}

impl fmt::Display for Shard {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{}/{}", self.index, self.count)
    }
}

/// One row's work, with all that `status` needs to know of it.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub(crate) struct Job {
    /// The key of the row's computed columns, and that of its raw estimates.
    pub(crate) computed: Key,
    pub(crate) draws: Key,
    pub(crate) replicates: Replicates,
    pub(crate) batch: u64,
    /// Nanoseconds on a nominal core, for the row's share of the fit and its prediction.
    pub(crate) setup_cost: f64,
    /// The same for one replicate.
    pub(crate) replicate_cost: f64,
}

/// A part of one row's replicates, as fractions of their number, and the shard that it falls to.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Share {
    pub(crate) row: usize,
    pub(crate) shard: u32,
    from: f64,
    to: f64,
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Plan {
    /// The experiment's.
    pub(crate) name: String,
    /// Changes whenever the published files would.
    pub(crate) fingerprint: Key,
    /// One for each row of the experiment.
    pub(crate) jobs: Vec<Job>,
}

pub(crate) fn fit_key(experiment: &Experiment, row: &Row) -> Key {
    key(&("fit", NUMERICS_VERSION, row.design, experiment.estimators[row.estimator].key))
}

/// Nanoseconds on a nominal core for one replicate with this many blocks of vector messages.
pub(crate) fn replicate_cost(engine: Engine, design: &Design, pattern: &PatternEntry, blocks: u32) -> f64 {
    let (n, d) = (design.n() as f64, design.d() as f64);
    let column = if matches!(pattern.pattern.layout, Layout::Ties) { 4.0 } else { 9.0 };
    match engine {
        Engine::Counts => 8.0 + f64::from(blocks) * d * column,
        Engine::Participants => 200.0 + n * (12.0 + f64::from(blocks.min(1)) * d / 12.0),
    }
}

impl Plan {
    pub(crate) fn new(experiment: &Experiment) -> Self {
        let mut jobs = Vec::with_capacity(experiment.rows.len());
        for rows in experiment.rows.chunk_by(|a, b| a.design == b.design) {
            let patterns = rows.chunk_by(|a, b| a.pattern == b.pattern).count() as f64;
            jobs.extend(rows.iter().map(|row| {
                let (pattern, entry) = experiment.entries(row);
                let computed = key(&("computed", fit_key(experiment, row), pattern.key));
                let blocks = entry.estimator.likely_vector_blocks(&row.design);
                let fit_cost = if entry.estimator.searches() { 2e7 } else { 1e6 } * f64::from(blocks.max(1));
                Job {
                    computed,
                    draws: key(&("draws", computed, experiment.seed, experiment.engine)),
                    replicates: row.replicates,
                    batch: experiment.engine.batch_size(row.design.d()),
                    setup_cost: 1e5 + fit_cost / patterns,
                    replicate_cost: replicate_cost(experiment.engine, &row.design, pattern, blocks),
                }
            }));
        }
        let draws: Vec<Key> = jobs.iter().map(|job| job.draws).collect();
        Self { name: experiment.name.clone(), fingerprint: key(&(&experiment.text, draws)), jobs }
    }

    /// Divides all work among `count` shards. It depends on the plan alone, never on what is on disk.
    pub(crate) fn shares(&self, count: u32) -> impl Iterator<Item = Share> {
        let cost = |job: &Job| job.setup_cost + job.replicate_cost * job.replicates.likely() as f64;
        let stripes = if count == 1 { 1 } else { STRIPES * u64::from(count) };
        let width = self.jobs.iter().map(cost).sum::<f64>() / stripes as f64;
        let stripe_at = move |place: f64| ((place / width) as u64).min(stripes - 1);
        let mut end = 0.0;
        self.jobs.iter().enumerate().flat_map(move |(row, job)| {
            let (start, length) = (end + job.setup_cost, cost(job) - job.setup_cost);
            end += cost(job);
            // A row is split only where its draws outweigh the fit that another shard must repeat.
            let (first, last) = (stripe_at(start), stripe_at(if length > 4.0 * job.setup_cost { end } else { start }));
            let fraction = move |stripe: u64| match stripe {
                _ if stripe <= first => 0.0,
                _ if stripe > last => 1.0,
                _ => ((stripe as f64 * width - start) / length).clamp(0.0, 1.0),
            };
            let shard = move |stripe: u64| (stripe % u64::from(count)) as u32;
            (first..=last.max(first)).map(move |stripe| Share {
                row,
                shard: shard(stripe),
                from: fraction(stripe),
                to: fraction(stripe + 1),
            })
        })
    }

    /// The work of one shard, or else all of it.
    pub(crate) fn shares_of(&self, shard: Option<Shard>) -> Vec<Share> {
        let Shard { index, count } = shard.unwrap_or(Shard { index: 0, count: 1 });
        self.shares(count).filter(|share| share.shard == index).collect()
    }
}

impl Share {
    /// Its replicates, when the row has `count`. Shards meet between batches.
    pub(crate) fn range(&self, job: &Job, count: u64) -> Range<u64> {
        let cut = |fraction: f64| match fraction {
            1.0 => count,
            _ => ((fraction * count as f64 / job.batch as f64).round() as u64 * job.batch).min(count),
        };
        cut(self.from)..cut(self.to)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn shards_cover_every_replicate_once_and_are_balanced() {
        let text = "replicates = 30_011\nestimators = ['minimax', 'paper']\n[grid]\nd = [2, 300, 70000]\nepsilon = 1\nn = [9, 1e13]";
        let plan = Plan::new(&Experiment::parse("a.toml".as_ref(), text).unwrap());
        for count in [1, 2, 7, 50] {
            let (mut next, mut costs) = (vec![0; plan.jobs.len()], vec![0.0; count as usize]);
            for share in plan.shares(count) {
                let range = share.range(&plan.jobs[share.row], 30_011);
                assert_eq!(std::mem::replace(&mut next[share.row], range.end), range.start);
                costs[share.shard as usize] += (range.end - range.start) as f64 * plan.jobs[share.row].replicate_cost;
            }
            assert!(next.iter().all(|end| *end == 30_011));
            let mean = costs.iter().sum::<f64>() / f64::from(count);
            assert!(costs.iter().all(|cost| (cost / mean - 1.0).abs() < 0.05), "{costs:?}");
        }
    }
}
