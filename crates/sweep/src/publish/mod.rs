//! Writes `replicates/` and `summary.parquet`, which are views of the store.
//!
//! The new summary is made first, so that a refusal changes nothing. If the old one says the same, it
//! stays. Otherwise the old one is removed before any part changes, and the new one appears after the last.

mod outcomes;
mod parts;

use std::fs;
use std::ops::Range;
use std::path::Path;

use rayon::prelude::*;
use welfare_core::Clipping;
use welfare_tables::{At, Blame, Error, Footer, ParquetWriter, Result, Staged, Stop};

use self::outcomes::Tally;
pub(crate) use self::parts::{check_strangers, is_sound};
use crate::computed::require_numbers;
use crate::digest::digest;
use crate::exhibits::Exhibits;
use crate::external::SOME_INTERVALS;
use crate::provenance::metadata;
use crate::replies::{Replies, with_replies};
use crate::results::content_of;
use crate::seal::{Content, ContentHasher, Seal};
use crate::store::{Manifest, PIECE, Reader, Store, remove_if_present};
use crate::summary::{Measured, SummaryRow, repeated};
use crate::work::{Tidy, Work, engine_used, require_computed};

/// Summary rows in one row group.
const GROUP: usize = 1 << 13;

/// Publishes from a store that holds all the work. The caller holds the folder's lock.
pub(crate) struct Publisher<'a> {
    work: Work<'a>,
    store: &'a Store,
    tidy: Tidy,
    /// The place of each row's first replicate among all replicate rows, and then their total.
    starts: Vec<u64>,
}

impl<'a> Publisher<'a> {
    pub(crate) fn new(work: Work<'a>, store: &'a Store, tidy: Tidy) -> Result<Self> {
        let (mut starts, mut reader) = (vec![0], store.reader());
        for job in &work.plan.jobs {
            let count = match job.replicates.fixed() {
                Some(count) => count,
                None => job.replicates.count(&require_computed(&mut reader, job)?.prediction),
            };
            starts.push(starts[starts.len() - 1] + count);
        }
        Ok(Self { work, store, tidy, starts })
    }

    fn total(&self) -> u64 {
        self.starts[self.starts.len() - 1]
    }

    fn notice(&self, path: &Path, fault: &str) {
        self.work
            .observer
            .notice(&format!("{} {fault}", path.strip_prefix(self.work.folder.path()).unwrap_or(path).display()));
    }

    pub(crate) fn publish(&self) -> Result<()> {
        let (folder, plan) = (self.work.folder, self.work.plan.fingerprint);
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
            self.work.observer.stage("writing", missing.iter().map(|part| part.len()).sum());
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
        let (folder, path) = (self.work.folder, self.work.folder.summary());
        let (is_same_plan, footer) = (before.plan == self.work.plan.fingerprint, Footer::read(&path).ok());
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
            for removed in (self.tidy)(folder.path())? {
                self.notice(&removed, "was drawn from the earlier summary; it is removed");
            }
        }
        Ok((content, Some(staged)))
    }

    fn describe(&self, number: usize, reader: &mut Reader) -> Result<(SummaryRow, Clipping)> {
        let (experiment, row) = (self.work.experiment, &self.work.experiment.rows[number]);
        let (computed, (pattern, entry)) =
            (require_computed(reader, &self.work.plan.jobs[number])?, experiment.entries(row));
        Ok((
            computed.describe(&row.design, pattern, entry, engine_used(reader, experiment, row)?, experiment.seed),
            computed.clipping(&row.design, entry),
        ))
    }

    /// The error for a row that has intervals for some replicates alone.
    fn mixed(&self, number: usize) -> Error {
        Error::Input(format!("{}: {SOME_INTERVALS}", self.work.experiment.describe(&self.work.experiment.rows[number])))
    }

    /// Some of a row's replicates, and whether they have intervals.
    fn replies(&self, number: usize, replicates: Range<u64>, reader: &mut Reader) -> Result<(Replies, bool)> {
        Stop::check()?;
        let replies =
            reader.replies(self.work.plan.jobs[number].draws, replicates)?.ok_or_else(|| self.mixed(number))?;
        let have_intervals = replies.have_intervals(self.work.experiment.entries(&self.work.experiment.rows[number]).1);
        Ok((replies, have_intervals))
    }

    /// Replicates are pooled in fixed slices, in order, so the sums do not depend on how they were drawn.
    fn summarise(&self, number: usize, reader: &mut Reader) -> Result<SummaryRow> {
        let ((mut row, clipping), count) =
            (self.describe(number, reader)?, self.starts[number + 1] - self.starts[number]);
        let slice = |reader: &mut Reader, slice: u64| {
            let (replies, have_intervals) =
                self.replies(number, slice * PIECE..count.min((slice + 1) * PIECE), reader)?;
            Ok((with_replies!(&replies, |replies| Tally::of(replies, clipping, row.truth)), have_intervals))
        };
        let slices = match count.div_ceil(PIECE) {
            1 => vec![slice(reader, 0)?],
            slices => (0..slices).into_par_iter().map_init(|| self.store.reader(), slice).collect::<Result<_>>()?,
        };
        slices.iter().map(|(tally, _)| *tally).reduce(Tally::then).unwrap_or_default().fill(&mut row);
        match slices.iter().filter(|(_, have_intervals)| *have_intervals).count() {
            0 => (row.coverage, row.length) = (Measured::NONE, Measured::NONE),
            some if some < slices.len() => return Err(self.mixed(number)),
            _ => {}
        }
        let experiment = self.work.experiment;
        require_numbers(&row, experiment.entries(&experiment.rows[number]).1)?;
        self.work.observer.advance(count + 1);
        Ok(row)
    }

    fn stage_summary(&self) -> Result<(Content, Staged)> {
        let (experiment, path, columns) = (self.work.experiment, self.work.folder.summary(), SummaryRow::schema());
        let count = experiment.rows.len();
        self.work.observer.stage("summarising", self.total() + count as u64);
        let staged = Staged::within(&self.work.folder.staging(), &path)?;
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
            Exhibits::gather(self.work, &mut self.store.reader(), |row| self.starts[row + 1] - self.starts[row])?;
        let exhibits = serde_json::to_string(&exhibits).blame(&path)?;
        // JSON writes a number that is not finite as null, which does not read back.
        if serde_json::from_str::<Exhibits>(&exhibits).is_err() {
            return Err(Error::at(&path, "an estimator's bias curve is not finite; lower its degree"));
        }
        let mut metadata = metadata(&experiment.name, experiment.seed);
        metadata.push(("experiment", experiment.text.clone()));
        metadata.push(("plan", self.work.plan.fingerprint.to_string()));
        metadata.push(("exhibits", exhibits));
        let content = hasher.finish(|key| metadata.iter().find(|entry| entry.0 == key).map(|entry| entry.1.as_str()));
        metadata.extend(Seal::metadata(content, &path)?);
        writer.finish(&metadata)?;
        Seal::stamp(staged.file()).at(&path)?;
        Ok((content, staged))
    }
}
