//! `replicates/`: the experiment's replicate rows, in order, cut into files.
//!
//! A file is named `part-<number>-<digest of what it should hold>-<digest of its bytes>.parquet`,
//! so one look at it says whether it is still wanted and whether it is sound.

use std::fs;
use std::io::{self, Write};
use std::ops::Range;
use std::path::{Path, PathBuf};

use rayon::prelude::*;
use welfare_core::pieces;
use welfare_tables::{At, Column, Error, Footer, Kind, ParquetWriter, Result, Staged};
use xxhash_rust::xxh3::Xxh3Default;

use super::Publisher;
use super::outcomes::Outcomes;
use crate::digest::digest;
use crate::key::key;
use crate::provenance::{FORMAT, Provenance, metadata};
use crate::replies::with_replies;
use crate::store::{Folder, PIECE, file_name, is_hidden, list};
use crate::summary::{SHARED_COLUMNS, repeated, shared_columns_and};

const OWN_COLUMNS: [(&str, Kind); 8] = [
    ("replicate", Kind::Integer),
    ("estimate", Kind::Float),
    ("raw_estimate", Kind::Float),
    ("squared_error", Kind::Float),
    ("ci_lower", Kind::Float),
    ("ci_upper", Kind::Float),
    ("covered", Kind::Boolean),
    ("length", Kind::Float),
];

/// The last of those, which are null for an estimator that gives no interval.
const INTERVAL_COLUMNS: usize = 4;

pub(super) struct Part {
    /// Its place among all replicate rows.
    rows: Range<u64>,
    /// Its name, up to the digest of its bytes.
    stem: String,
    /// The sound file that holds it, once there is one.
    pub(super) name: Option<String>,
}

impl Part {
    pub(super) fn len(&self) -> u64 {
        self.rows.end - self.rows.start
    }
}

fn part_name(stem: &str, digest: u64) -> String {
    format!("{stem}-{digest:016x}.parquet")
}

/// A part's stem, if the name is one that a sweep gives.
fn stem_of(name: &str) -> Option<&str> {
    let fields: Vec<_> = name.strip_circumfix("part-", ".parquet")?.split('-').collect();
    let is_ours = fields.iter().map(|field| field.len()).eq([5, 16, 16])
        && fields.concat().bytes().all(|byte| byte.is_ascii_hexdigit());
    is_ours.then(|| &name[..27])
}

/// Whether a part is there, with the bytes that its name says.
pub(crate) fn is_sound(path: &Path) -> bool {
    let name = file_name(path);
    stem_of(&name).zip(digest(path).ok()).is_some_and(|(stem, digest)| part_name(stem, digest) == name)
}

fn entries(folder: &Folder) -> Result<Vec<PathBuf>> {
    Ok(list(&folder.replicates())?.into_iter().filter(|path| !is_hidden(path)).collect())
}

/// Refuses a folder whose `replicates/` holds a file that no sweep wrote, which readers would mix in.
pub(crate) fn check_strangers(folder: &Folder) -> Result<()> {
    for path in entries(folder)?.iter().filter(|path| stem_of(&file_name(path)).is_none()) {
        if Footer::read(path).map_or(Ok(None), |table| Provenance::read(path, &table))?.is_none() {
            return Err(Error::at(path, "no sweep wrote this, and it would be read as replicates; move it elsewhere"));
        }
    }
    Ok(())
}

/// Takes the digest of what passes through.
struct Hashing<W>(W, Xxh3Default);

impl<W: Write> Write for Hashing<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.write(bytes).inspect(|count| self.1.update(&bytes[..*count]))
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}

impl Publisher<'_> {
    /// The summary rows, and their replicates, at a place among all replicate rows.
    fn segments(&self, rows: Range<u64>) -> impl Iterator<Item = (usize, Range<u64>)> {
        let first = self.starts.partition_point(|start| *start <= rows.start) - 1;
        let spans = self.starts[first..].array_windows().take_while(move |[start, _]| *start < rows.end);
        let segments = spans.map(move |&[start, end]| rows.start.saturating_sub(start)..end.min(rows.end) - start);
        (first..).zip(segments).filter(|(_, replicates)| !replicates.is_empty())
    }

    /// The parts that should exist. A small experiment has several too, so that threads share the writing.
    pub(super) fn parts(&self) -> Vec<Part> {
        let (experiment, total) = (self.work.experiment, self.total());
        let size = (total / 16).clamp(2 * PIECE, 1 << 22).next_multiple_of(PIECE);
        let part = |(number, rows): (usize, Range<u64>)| {
            let content =
                self.segments(rows.clone()).fold(key(&(FORMAT, &experiment.name)), |before, (row, replicates)| {
                    let (pattern, estimator) = experiment.entries(&experiment.rows[row]);
                    key(&(before, self.work.plan.jobs[row].draws, &pattern.label, &estimator.label, replicates))
                });
            Part { rows, stem: format!("part-{number:05}-{:016x}", content as u64), name: None }
        };
        // With no replicates there is one empty part, so that readers still find the columns.
        pieces(0..total, size).chain((total == 0).then_some(0..0)).enumerate().map(part).collect()
    }

    /// Gives each part its file, if there is a sound one. Returns the files that must go.
    pub(super) fn match_files(&self, parts: &mut [Part]) -> Result<Vec<PathBuf>> {
        let judge = |path: PathBuf| {
            let name = file_name(&path);
            let number =
                stem_of(&name).and_then(|stem| parts.binary_search_by(|part| part.stem.as_str().cmp(stem)).ok());
            (number, number.map(|_| is_sound(&path)), path)
        };
        let mut unwanted = Vec::new();
        for (number, sound, path) in entries(self.work.folder)?.into_par_iter().map(judge).collect::<Vec<_>>() {
            match number.map(|number| &mut parts[number].name) {
                Some(name @ None) if sound == Some(true) => *name = Some(file_name(&path)),
                _ => {
                    if sound == Some(false) {
                        self.notice(&path, "is truncated or corrupted; it is written again");
                    }
                    unwanted.push(path);
                }
            }
        }
        Ok(unwanted)
    }

    /// Deletes a part. A copy under another name may be somebody's work, so it is only moved.
    pub(super) fn remove(&self, path: &Path) -> Result<()> {
        if stem_of(&file_name(path)).is_some() {
            return fs::remove_file(path).at(path);
        }
        let aside = self.work.folder.store().join("set-aside");
        fs::create_dir_all(&aside).at(&aside)?;
        let target = aside.join(format!("{:016x}-{}", digest(path).at(path)?, file_name(path)));
        self.notice(path, &format!("duplicates a result file; it is moved to {}", target.display()));
        fs::rename(path, target).at(path)
    }

    pub(super) fn write_part(&self, part: &mut Part) -> Result<()> {
        let (folder, mut columns) = (self.work.folder, shared_columns_and(&OWN_COLUMNS));
        columns.iter_mut().rev().take(INTERVAL_COLUMNS).for_each(|(_, _, is_nullable)| *is_nullable = true);
        let (staged, mut reader) = (Staged::within(&folder.staging(), &folder.replicates())?, self.store.reader());
        let mut writer =
            ParquetWriter::new(Hashing(staged.file(), Xxh3Default::new()), &folder.replicates(), &columns, false)?;
        for group in pieces(part.rows.clone(), PIECE) {
            let (mut described, mut numbers, mut outcomes) = (Vec::new(), Vec::new(), Outcomes::default());
            for (row, replicates) in self.segments(group.clone()) {
                let (summary, clipping) = self.describe(row, &mut reader)?;
                let (replies, have_intervals) = self.replies(row, replicates.clone(), &mut reader)?;
                with_replies!(&replies, |replies| outcomes.extend(replies, clipping, summary.truth));
                outcomes.have_intervals.push((have_intervals, replies.len()));
                numbers.push(replicates.start as i64..replicates.end as i64);
                described.push((summary, replies.len()));
            }
            let Outcomes { raw, estimate, squared_error, lower, upper, covered, length, have_intervals } = outcomes;
            let mut columns = repeated(described.iter().map(|(row, times)| (row, *times)), SHARED_COLUMNS);
            columns.push(Column::Ranges(numbers));
            columns.extend([estimate, raw, squared_error].map(Column::Floats));
            let of_intervals =
                [Column::Floats(lower), Column::Floats(upper), Column::Booleans(covered), Column::Floats(length)];
            columns.extend(of_intervals.map(|column| Column::Nullable(Box::new(column), &have_intervals)));
            writer.write((group.end - group.start) as usize, columns)?;
            self.work.observer.advance(group.end - group.start);
        }
        let name = part_name(
            &part.stem,
            writer.finish(&metadata(&self.work.experiment.name, self.work.experiment.seed))?.1.digest(),
        );
        staged.publish_as(&folder.replicates().join(&name)).map(|()| part.name = Some(name))
    }
}
