//! Writes `replicates/` and `summary.parquet`, which are views of the store.
//!
//! The summary is removed before any part changes and is written after the last, so a folder
//! with a summary always has the replicates that it summarises.

mod outcomes;
mod parts;

use std::fs;
use std::path::Path;

use rayon::prelude::*;
use welfare_tables::{At, Blame, ParquetWriter, Result, Staged};

use self::outcomes::Tally;
pub(crate) use self::parts::{check_strangers, is_sound};
use crate::computed::Computed;
use crate::exhibits::Exhibits;
use crate::provenance::metadata;
use crate::run::{Observer, Sweep};
use crate::store::{Manifest, PIECE, Reader, Store, digest};
use crate::summary::{SummaryRow, repeated};

/// Summary rows in one row group.
const GROUP: usize = 1 << 13;

/// Publishes from a store that holds all the work. The caller holds the folder's lock.
pub(crate) struct Publisher<'a> {
    sweep: &'a Sweep<'a>,
    store: &'a Store,
    observer: &'a dyn Observer,
    /// The place of each row's first replicate among all replicate rows, and then their total.
    starts: Vec<u64>,
}

impl<'a> Publisher<'a> {
    pub(crate) fn new(sweep: &'a Sweep, store: &'a Store, observer: &'a dyn Observer) -> Result<Self> {
        let (mut starts, mut reader) = (vec![0], store.reader());
        for job in &sweep.plan.jobs {
            let predicted =
                || reader.require(job.computed).map(|computed: Computed| job.replicates.count(&computed.prediction));
            starts.push(starts[starts.len() - 1] + job.replicates.fixed().map_or_else(predicted, Ok)?);
        }
        Ok(Self { sweep, store, observer, starts })
    }

    fn total(&self) -> u64 {
        self.starts[self.starts.len() - 1]
    }

    fn notice(&self, path: &Path, fault: &str) {
        self.observer
            .notice(&format!("{} {fault}", path.strip_prefix(self.sweep.folder.path()).unwrap_or(path).display()));
    }

    pub(crate) fn publish(&self) -> Result<()> {
        let (folder, plan) = (&self.sweep.folder, self.sweep.plan.fingerprint);
        let (before, summary) = (Manifest::read(folder), folder.summary());
        let mut parts = self.parts();
        let unwanted = self.match_files(&mut parts)?;
        let summary_digest = digest(&summary).ok();
        if before.plan == plan {
            let paths = before.parts.iter().map(|name| folder.replicates().join(name)).chain([summary.clone()]);
            paths.filter(|path| !path.exists()).for_each(|path| self.notice(&path, "is missing; it is written again"));
            if summary_digest.is_some_and(|digest| digest != before.summary) {
                self.notice(&summary, "has been changed or corrupted; it is written again");
            }
        }
        let is_current = before.plan == plan && summary_digest == Some(before.summary);
        if !is_current || !unwanted.is_empty() || parts.iter().any(|part| part.name.is_none()) {
            Manifest { plan: 0, ..before.clone() }.write(folder)?;
            summary_digest.map_or(Ok(()), |_| fs::remove_file(&summary).at(&summary))?;
            unwanted.iter().try_for_each(|path| self.remove(path))?;
            fs::create_dir_all(folder.replicates()).at(&folder.replicates())?;
            let missing: Vec<_> = parts.iter_mut().filter(|part| part.name.is_none()).collect();
            self.observer.stage("writing", missing.iter().map(|part| part.len()).sum());
            missing.into_par_iter().with_max_len(1).try_for_each(|part| self.write_part(part))?;
            self.write_summary()?;
        }
        let after = Manifest {
            plan,
            summary: digest(&summary).at(&summary)?,
            parts: parts.into_iter().filter_map(|part| part.name).collect(),
            journals: self.store.lengths(),
            reported: self.store.notices(),
        };
        if Manifest::read(folder) == after { Ok(()) } else { after.write(folder) }
    }

    fn describe(&self, number: usize, reader: &mut Reader) -> Result<(SummaryRow, Computed)> {
        let (experiment, row) = (self.sweep.experiment, &self.sweep.experiment.rows[number]);
        let computed: Computed = reader.require(self.sweep.plan.jobs[number].computed)?;
        let (pattern, estimator) = experiment.entries(row);
        Ok((computed.describe(&row.design, pattern, estimator, experiment.engine, experiment.seed), computed))
    }

    /// Replicates are pooled in fixed slices, in order, so the sums do not depend on how they were drawn.
    fn summarise(&self, number: usize, reader: &mut Reader) -> Result<SummaryRow> {
        let ((mut row, computed), count) =
            (self.describe(number, reader)?, self.starts[number + 1] - self.starts[number]);
        let slice = |reader: &mut Reader, slice: u64| {
            let raw =
                reader.draws(self.sweep.plan.jobs[number].draws, slice * PIECE..count.min((slice + 1) * PIECE))?;
            Ok(Tally::of(&raw, computed.clipping, computed.truth))
        };
        let slices = match count.div_ceil(PIECE) {
            1 => vec![slice(reader, 0)?],
            slices => (0..slices).into_par_iter().map_init(|| self.store.reader(), slice).collect::<Result<_>>()?,
        };
        slices.into_iter().reduce(Tally::then).unwrap_or_default().fill(&mut row);
        self.observer.advance(count + 1);
        Ok(row)
    }

    fn write_summary(&self) -> Result<()> {
        let (experiment, path, columns) = (self.sweep.experiment, self.sweep.folder.summary(), SummaryRow::schema());
        let count = experiment.rows.len();
        self.observer.stage("summarising", self.total() + count as u64);
        let staged = Staged::within(&self.sweep.folder.staging(), &path)?;
        let mut writer = ParquetWriter::new(staged.file(), &path, &columns, true)?;
        for start in (0..count).step_by(GROUP) {
            let rows = (start..count.min(start + GROUP))
                .into_par_iter()
                .map_init(|| self.store.reader(), |reader, row| self.summarise(row, reader));
            let rows = rows.collect::<Result<Vec<_>>>()?;
            writer.write(rows.len(), repeated(rows.iter().map(|row| (row, 1)), columns.len()))?;
        }
        let exhibits =
            Exhibits::gather(self.sweep, &mut self.store.reader(), |row| self.starts[row + 1] - self.starts[row])?;
        let mut metadata = metadata(experiment);
        metadata.push(("experiment", experiment.text.clone()));
        metadata.push(("plan", self.sweep.plan.fingerprint.to_string()));
        metadata.push(("exhibits", serde_json::to_string(&exhibits).blame(&path)?));
        writer.finish(&metadata)?;
        staged.publish()
    }
}
