//! Writes `replicates/` and `summary.parquet`, which are views of the store.
//!
//! The new summary is made first, so that a refusal changes nothing. If the old one says the same, it
//! stays. Otherwise the old one is removed before any part changes, and the new one appears after the last.

mod outcomes;
mod parts;

use std::fs;
use std::path::Path;

use rayon::prelude::*;
use welfare_tables::{At, Blame, Error, Footer, ParquetWriter, Result, Staged};

use self::outcomes::Tally;
pub(crate) use self::parts::{check_strangers, is_sound};
use crate::computed::{Computed, require_numbers};
use crate::exhibits::Exhibits;
use crate::provenance::metadata;
use crate::results::content_of;
use crate::run::{Observer, Sweep};
use crate::seal::{Content, ContentHasher, Seal};
use crate::store::{Manifest, PIECE, Reader, Store, digest, remove_if_present};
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
        if before.plan == plan {
            let paths = before.parts.iter().map(|name| folder.replicates().join(name)).chain([summary.clone()]);
            paths.filter(|path| !path.exists()).for_each(|path| self.notice(&path, "is missing; it is written again"));
        }
        let (content, replacement) = self.prepare_summary(&before)?;
        if replacement.is_some() || !unwanted.is_empty() || parts.iter().any(|part| part.name.is_none()) {
            Manifest { plan: 0, ..before }.write(folder)?;
            if replacement.is_some() {
                remove_if_present(&summary)?;
            }
            unwanted.iter().try_for_each(|path| self.remove(path))?;
            fs::create_dir_all(folder.replicates()).at(&folder.replicates())?;
            let missing: Vec<_> = parts.iter_mut().filter(|part| part.name.is_none()).collect();
            self.observer.stage("writing", missing.iter().map(|part| part.len()).sum());
            missing.into_par_iter().with_max_len(1).try_for_each(|part| self.write_part(part))?;
            if let Some(replacement) = replacement {
                replacement.publish()?;
            }
        }
        let after = Manifest {
            plan,
            summary: digest(&summary).at(&summary)?,
            content: Some(content),
            parts: parts.into_iter().filter_map(|part| part.name).collect(),
            journals: self.store.lengths(),
            reported: self.store.notices(),
        };
        if Manifest::read(folder) == after { Ok(()) } else { after.write(folder) }
    }

    /// The content that the summary should have, and a new file unless a sound one with it is in place.
    ///
    /// If the content changes, whatever was drawn from the old summary is removed.
    fn prepare_summary(&self, before: &Manifest) -> Result<(Content, Option<Staged>)> {
        let (folder, path) = (&self.sweep.folder, self.sweep.folder.summary());
        let (is_same_plan, footer) = (before.plan == self.sweep.plan.fingerprint, Footer::read(&path).ok());
        let is_as_published = digest(&path).is_ok_and(|digest| digest == before.summary);
        let seal = footer.as_ref().map(|footer| Seal::read(&path, footer)).transpose()?.unwrap_or(Seal::Broken);
        let old = match (seal, &footer) {
            (Seal::Sound(content), _) if is_same_plan && is_as_published => return Ok((content, None)),
            (Seal::Sound(content), _) => Some(content),
            (Seal::Absent, Some(footer)) => content_of(folder, footer).ok(),
            _ => None,
        };
        let (content, staged) = self.stage_summary()?;
        if seal == Seal::Sound(content) {
            return Ok((content, None));
        }
        let is_changed = is_same_plan && !is_as_published && old != Some(content);
        if path.exists() && (is_changed || seal == Seal::Broken) {
            self.notice(&path, "has been changed or corrupted; it is written again");
        }
        let says_the_same = match old.or(before.content) {
            Some(old) => old == content,
            None => is_same_plan,
        };
        if !says_the_same {
            for removed in (self.sweep.tidy)(folder.path())? {
                self.notice(&removed, "was drawn from the earlier summary; it is removed");
            }
        }
        Ok((content, Some(staged)))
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
        let experiment = self.sweep.experiment;
        require_numbers(&row, experiment.entries(&experiment.rows[number]).1)?;
        self.observer.advance(count + 1);
        Ok(row)
    }

    fn stage_summary(&self) -> Result<(Content, Staged)> {
        let (experiment, path, columns) = (self.sweep.experiment, self.sweep.folder.summary(), SummaryRow::schema());
        let count = experiment.rows.len();
        self.observer.stage("summarising", self.total() + count as u64);
        let staged = Staged::within(&self.sweep.folder.staging(), &path)?;
        let mut writer = ParquetWriter::new(staged.file(), &path, &columns, true)?;
        let mut hasher = ContentHasher::default();
        for start in (0..count).step_by(GROUP) {
            let rows = (start..count.min(start + GROUP))
                .into_par_iter()
                .map_init(|| self.store.reader(), |reader, row| self.summarise(row, reader));
            let rows = rows.collect::<Result<Vec<_>>>()?;
            rows.iter().for_each(|row| hasher.add(row));
            writer.write(rows.len(), repeated(rows.iter().map(|row| (row, 1)), columns.len()))?;
        }
        let exhibits =
            Exhibits::gather(self.sweep, &mut self.store.reader(), |row| self.starts[row + 1] - self.starts[row])?;
        let exhibits = serde_json::to_string(&exhibits).blame(&path)?;
        // JSON writes a number that is not finite as null, which does not read back.
        if serde_json::from_str::<Exhibits>(&exhibits).is_err() {
            return Err(Error::at(&path, "an estimator's bias curve is not finite; lower its degree"));
        }
        let mut metadata = metadata(experiment);
        metadata.push(("experiment", experiment.text.clone()));
        metadata.push(("plan", self.sweep.plan.fingerprint.to_string()));
        metadata.push(("exhibits", exhibits));
        let content = hasher.finish(|key| metadata.iter().find(|entry| entry.0 == key).map(|entry| entry.1.as_str()));
        metadata.extend(Seal::metadata(content, &path)?);
        writer.finish(&metadata)?;
        Seal::stamp(staged.file()).at(&path)?;
        Ok((content, staged))
    }
}
