//! How far a folder's sweep has come.

use std::collections::BTreeSet;
use std::fmt::{self, Display, Formatter};
use std::path::Path;

use rayon::prelude::*;
use welfare_tables::{Error, Footer, Result, grouped};

use crate::key::Key;
use crate::plan::{Plan, Shard};
use crate::publish::is_sound;
use crate::results::Results;
use crate::store::{Folder, Manifest, Store};
use crate::work::Holding;

/// What is done, as the store shows it. Reading it changes nothing.
#[derive(Debug, Clone, Default, PartialEq, Eq, serde::Serialize)]
pub struct Status {
    /// The summary rows that are done, and that are asked for.
    pub rows: (u64, u64),
    /// The replicates that are done, and that are asked for. A count that waits on a prediction is guessed.
    pub replicates: (u64, u64),
    /// The number of shards, if shards were used.
    pub shards: Option<u32>,
    /// The shards that have work left.
    pub missing_shards: BTreeSet<u32>,
    /// Whether the summary is that of the experiment, and no replicates that were written with it are lost.
    pub is_published: bool,
    /// Faults in the store that the next sweep will make good.
    pub notices: Vec<String>,
}

impl Status {
    /// Reads a folder. `shards` stands in for the number of shards that last ran there.
    pub fn read(path: &Path, shards: Option<u32>) -> Result<Self> {
        let (folder, is_published) = (Folder::new(path), Results::are_finished(path)?);
        let shards = shards.or(folder.shards()).map(|count| Shard::new(0, count).map(|_| count)).transpose()?;
        let mut status = Self { shards, is_published, ..Self::default() };
        status.notices.extend(folder.marker_notice()?.map(String::from));
        let (plan, manifest) = (folder.plan()?, Manifest::read(&folder));
        // A finished summary may have come from elsewhere, and be of another plan than the store's.
        let footer = is_published.then(|| Footer::read(&folder.summary())).transpose()?;
        let summarised: Option<Key> = footer.and_then(|footer| footer.get("plan")?.parse().ok());
        let is_summarised = |plan: Key| summarised.is_none_or(|summarised| summarised == plan);
        let has_own_replicates = is_summarised(manifest.plan);
        if plan.is_some() && !has_own_replicates {
            status.notices.push("replicates/ was not written with this summary; the next sweep makes it good".into());
        }
        match plan.filter(|plan| is_summarised(plan.fingerprint)) {
            Some(plan) if !plan.jobs.is_empty() => status.count_stored(&folder, &plan, &manifest)?,
            _ if is_published => Results::for_each_row(path, |row| {
                status.rows = (status.rows.0 + 1, status.rows.1 + 1);
                status.replicates = (status.replicates.0 + row.replicates, status.replicates.1 + row.replicates);
            })?,
            Some(plan) => {
                status.rows = (0, plan.rows as u64);
                status.missing_shards.extend(0..shards.unwrap_or(0));
                status.notices.push("an earlier version began this sweep; this one does its work again".into());
            }
            None => {
                return Err(Error::at(
                    path,
                    "no sweep is finished or under way here; run one, which reuses any stored work",
                ));
            }
        }
        if is_published && has_own_replicates {
            for name in manifest.parts.iter().filter(|name| !is_sound(&folder.replicates().join(name))) {
                status.notices.push(format!("replicates/{name} is missing or damaged"));
                status.is_published = false;
            }
        }
        Ok(status)
    }

    /// Counts the rows, replicates and shards of a plan that the store holds.
    fn count_stored(&mut self, folder: &Folder, plan: &Plan, manifest: &Manifest) -> Result<()> {
        let (store, shards) = (Store::open(folder, "")?, self.shards);
        let (wholes, shares) = (plan.shares_of(None), plan.shares(shards.unwrap_or(1)).collect::<Vec<_>>());
        let rows = shares.par_chunk_by(|a, b| a.row == b.row).map_init(
            || store.reader(),
            |reader, shares| {
                let (row, job) = (shares[0].row, &plan.jobs[shares[0].row]);
                let Some(holding) = Holding::read(reader, job, &wholes[row..=row])? else {
                    return Ok((
                        0,
                        job.replicates.likely(),
                        shares.iter().map(|share| share.shard).collect::<Vec<_>>(),
                    ));
                };
                let (count, gaps) = (holding.wanted, &holding.gaps);
                let is_late = |range: std::ops::Range<u64>| {
                    let next = gaps.get(gaps.partition_point(|gap| gap.end <= range.start));
                    next.is_some_and(|gap| gap.start < range.end) && !range.is_empty()
                };
                let late = shares.iter().filter(|share| is_late(share.range(job, count))).map(|share| share.shard);
                Ok((count - holding.missing(), count, late.collect()))
            },
        );
        for (done, wanted, late) in rows.collect::<Result<Vec<_>>>()? {
            self.rows = (self.rows.0 + u64::from(late.is_empty()), self.rows.1 + 1);
            self.replicates = (self.replicates.0 + done, self.replicates.1 + wanted);
            self.missing_shards.extend(late.into_iter().filter(|_| shards.is_some()));
        }
        self.notices.extend(store.notices().difference(&manifest.reported).cloned());
        Ok(())
    }

    /// The missing shards as `sbatch --array` takes them, such as `0,3-5`.
    pub fn array(&self) -> String {
        let shards: Vec<u32> = self.missing_shards.iter().copied().collect();
        let runs = shards.chunk_by(|a, b| a + 1 == *b).map(|run| match run {
            [first, .., last] => format!("{first}-{last}"),
            _ => run[0].to_string(),
        });
        runs.collect::<Vec<_>>().join(",")
    }
}

impl Display for Status {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        let state = match (self.rows.0 == self.rows.1, self.is_published) {
            (true, true) => "finished",
            (true, false) => "unfinished: all work is done; run the sweep without --shard to summarise it",
            (false, _) => "unfinished: run the sweep again to go on",
        };
        let [rows, replicates] =
            [self.rows, self.replicates].map(|(done, wanted)| format!("{} of {} done", grouped(done), grouped(wanted)));
        write!(out, "{state}\nrows: {rows}\nreplicates: {replicates}")?;
        if let Some(count) = self.shards {
            let done = count as usize - self.missing_shards.len();
            let missing = if self.missing_shards.is_empty() { "none".into() } else { self.array() };
            write!(out, "\nshards: {done} of {count} done\nmissing shards: {missing}")?;
        }
        Ok(())
    }
}
