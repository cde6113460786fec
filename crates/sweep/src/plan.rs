//! The work that an experiment needs, what it costs, and how shards divide it.

use std::fmt;
use std::ops::Range;
use std::str::FromStr;

use welfare_core::{Batch, LowerBound, Pattern};
use welfare_tables::{Error, Result};

use crate::cost;
use crate::experiment::{Experiment, Replicates, Row};
use crate::key::{Key, design_fields, encode, key};
use crate::provenance::FORMAT;
use crate::records::{JobRecord, PlanHead};

/// Far more than any scheduler's array holds by default, and few enough to list.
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
#[derive(Debug, Clone, Copy)]
pub(crate) struct Job {
    /// The key of the row's computed columns, and that of its raw estimates.
    pub(crate) computed: Key,
    pub(crate) draws: Key,
    pub(crate) replicates: Replicates,
    /// Shards meet at multiples of this many replicates.
    pub(crate) batch: u64,
    /// Nanoseconds on a nominal core, for the row's share of the fit and its prediction.
    pub(crate) setup_cost: f64,
    /// Nanoseconds on a nominal core for one replicate.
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

#[derive(Debug)]
pub(crate) struct Plan {
    /// The experiment's.
    pub(crate) name: String,
    /// Changes whenever the published files would.
    pub(crate) fingerprint: Key,
    /// The number of the experiment's rows.
    pub(crate) rows: usize,
    /// One for each row, or none at all if the plan was read from a folder of an earlier format.
    pub(crate) jobs: Vec<Job>,
}

pub(crate) fn fit_key(experiment: &Experiment, row: &Row) -> Key {
    key(&("fit", FORMAT, LowerBound::VERSION, design_fields(&row.design), experiment.entries(row).1.fit_key))
}

impl Job {
    /// For a row whose fit serves this many patterns.
    fn new(experiment: &Experiment, row: &Row, patterns: usize, generation: u32) -> Self {
        let ((pattern, entry), engine, design) = (experiment.entries(row), row.engine, &row.design);
        let computed = key(&("computed", fit_key(experiment, row), Pattern::VERSION, pattern.key));
        let blocks = cost::likely_vector_blocks(entry.profile(), design);
        Self {
            computed,
            draws: key(&("draws", computed, experiment.seed, engine.name(), engine.version(), entry.key, generation)),
            replicates: row.replicates,
            batch: if entry.external().is_some() {
                Batch::whole_size(design.d())
            } else {
                engine.batch_size(design.d())
            },
            setup_cost: cost::setup(entry.profile(), design, patterns),
            replicate_cost: cost::replicate(cost::likely_engine(row, pattern, entry), design, pattern, blocks),
        }
    }

    fn record(&self) -> JobRecord {
        let Self { computed, draws, replicates: Replicates { precision, min, max }, batch, setup_cost, replicate_cost } =
            *self;
        JobRecord { computed, draws, replicates: (precision, min, max), batch, costs: [setup_cost, replicate_cost] }
    }

    fn restore(record: JobRecord) -> Self {
        let JobRecord {
            computed,
            draws,
            replicates: (precision, min, max),
            batch,
            costs: [setup_cost, replicate_cost],
        } = record;
        Self { computed, draws, replicates: Replicates { precision, min, max }, batch, setup_cost, replicate_cost }
    }
}

impl Plan {
    /// `generations` has one for each of the experiment's estimators; `run/freshness.rs` says what they are.
    pub(crate) fn new(experiment: &Experiment, generations: &[u32]) -> Self {
        let mut jobs = Vec::with_capacity(experiment.rows.len());
        for rows in experiment.rows.chunk_by(|a, b| a.design == b.design) {
            let patterns = rows.chunk_by(|a, b| a.pattern == b.pattern).count();
            jobs.extend(rows.iter().map(|row| Job::new(experiment, row, patterns, generations[row.estimator])));
        }
        let draws: Vec<Key> = jobs.iter().map(|job| job.draws).collect();
        Self { name: experiment.name.clone(), fingerprint: key(&(&experiment.text, draws)), rows: jobs.len(), jobs }
    }

    pub(crate) fn to_bytes(&self) -> Vec<u8> {
        let head = PlanHead { name: self.name.clone(), fingerprint: self.fingerprint, rows_of_format_1: 0 };
        encode(&(head, FORMAT, self.jobs.iter().map(Job::record).collect::<Vec<_>>()))
    }

    /// Nothing if the bytes are not a plan of this format or an earlier one.
    pub(crate) fn from_bytes(bytes: &[u8]) -> Option<Self> {
        let (PlanHead { name, fingerprint, rows_of_format_1 }, rest) = postcard::take_from_bytes(bytes).ok()?;
        if rows_of_format_1 > 0 {
            return Some(Self { name, fingerprint, rows: rows_of_format_1 as usize, jobs: Vec::new() });
        }
        let (FORMAT, rest) = postcard::take_from_bytes::<u32>(rest).ok()? else { return None };
        let jobs: Vec<_> = postcard::from_bytes::<Vec<JobRecord>>(rest).ok()?.into_iter().map(Job::restore).collect();
        Some(Self { name, fingerprint, rows: jobs.len(), jobs })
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
        let plan = Plan::new(&Experiment::parse("a.toml".as_ref(), text).unwrap(), &[0, 0]);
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
