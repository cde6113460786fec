//! Reads values out of the journals. Every byte is checked, and counted once however often it is held.

use std::fs::File;
use std::ops::Range;

use serde::de::DeserializeOwned;
use welfare_tables::{At, Blame, Error, Result};

use super::journal::Record;
use super::{PIECE, Store};
use crate::key::Key;

/// One thread's view of a store.
pub(crate) struct Reader<'a> {
    store: &'a Store,
    /// The journal that was read last.
    open: Option<(u32, File)>,
    /// The bytes of the record that reaches furthest, and those of the next one.
    held: Vec<u8>,
    next: Vec<u8>,
}

impl<'a> Reader<'a> {
    pub(super) fn new(store: &'a Store) -> Self {
        Self { store, open: None, held: Vec::new(), next: Vec::new() }
    }

    /// Loads a record into `self.next`, and says whether it is sound.
    fn load(&mut self, record: &Record) -> Result<bool> {
        let path = &self.store.journals[record.journal as usize].0;
        let file = match &mut self.open {
            Some((journal, file)) if *journal == record.journal => file,
            open => &mut open.insert((record.journal, File::open(path).at(path)?)).1,
        };
        let sound = record.load(file, &mut self.next).at(path)?;
        if !sound {
            self.store
                .notice(path, format!("is corrupted in the record at byte {}; that work is done again", record.offset));
        }
        Ok(sound)
    }

    /// Compares the record in `self.next` with the one in `self.held`, where they overlap.
    fn compare(&self, held: &Record, next: &Record) -> Result<()> {
        let [first, second] = [held, next].map(|record| &self.store.journals[record.journal as usize].0);
        if !self.held[(next.start - held.start) as usize..].iter().zip(&self.next).all(|(a, b)| a == b) {
            let cause = format!(
                "it and {} hold different results for the same work; remove the one that is not to be trusted",
                first.display()
            );
            return Err(Error::at(second, cause));
        }
        if next.is_draws {
            self.store.notice(second, format!("duplicates replicates of {}; they count once", super::file_name(first)));
        }
        Ok(())
    }

    /// Visits, in order and once each, the stored stretches of a range of a key's bytes.
    fn walk(&mut self, key: Key, range: Range<u64>, mut visit: impl FnMut(u64, &[u8])) -> Result<()> {
        let records = &self.store.records;
        let place = |start: u64| records.partition_point(|record| (record.key, record.start) < (key, start));
        let near = &records[place(range.start.saturating_sub(8 * PIECE))..place(range.end)];
        let (mut furthest, mut reached) = (None::<&Record>, range.start);
        for record in near.iter().filter(|record| record.end() > range.start) {
            if !self.load(record)? {
                continue;
            }
            furthest.filter(|held| held.end() > record.start).map_or(Ok(()), |held| self.compare(held, record))?;
            let (from, to) = (reached.max(record.start), range.end.min(record.end()));
            if from < to {
                visit(from, &self.next[(from - record.start) as usize..(to - record.start) as usize]);
                (furthest, reached) = (Some(record), to);
                std::mem::swap(&mut self.held, &mut self.next);
            }
        }
        Ok(())
    }

    /// A fit or a row's computed columns, if the store has it.
    pub(crate) fn value<T: DeserializeOwned>(&mut self, key: Key) -> Result<Option<T>> {
        let mut value = None;
        self.walk(key, 0..u64::MAX, |_, bytes| value = Some(postcard::from_bytes(bytes)))?;
        value.transpose().blame(&self.store.folder)
    }

    /// Whether a sound copy of a value is in a journal whose name starts as this process's does.
    pub(crate) fn has_own_copy(&mut self, key: Key) -> Result<bool> {
        let Store { records, journals, prefix, .. } = self.store;
        let first = records.partition_point(|record| record.key < key);
        for record in records[first..].iter().take_while(|record| record.key == key) {
            if super::file_name(&journals[record.journal as usize].0).starts_with(prefix) && self.load(record)? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    pub(crate) fn changed(&self) -> Error {
        Error::at(&self.store.folder, "a journal was damaged while the sweep ran; run it again")
    }

    /// The same for a value that was there a moment ago.
    pub(crate) fn require<T: DeserializeOwned>(&mut self, key: Key) -> Result<T> {
        self.value(key)?.ok_or_else(|| self.changed())
    }

    /// The replicates of a range that the store lacks.
    pub(crate) fn gaps(&mut self, key: Key, replicates: Range<u64>) -> Result<Vec<Range<u64>>> {
        let (mut gaps, mut next) = (Vec::new(), replicates.start);
        self.walk(key, 8 * replicates.start..8 * replicates.end, |start, bytes| {
            gaps.extend(Some(next..start / 8).filter(|gap| !gap.is_empty()));
            next = (start + bytes.len() as u64) / 8;
        })?;
        gaps.extend(Some(next..replicates.end).filter(|gap| !gap.is_empty()));
        Ok(gaps)
    }

    /// The raw estimates of a range that has no gap.
    pub(crate) fn draws(&mut self, key: Key, replicates: Range<u64>) -> Result<Vec<f64>> {
        let count = (replicates.end - replicates.start) as usize;
        let mut estimates = Vec::with_capacity(count);
        self.walk(key, 8 * replicates.start..8 * replicates.end, |_, bytes| {
            estimates.extend(bytes.as_chunks().0.iter().map(|bytes| f64::from_le_bytes(*bytes)));
        })?;
        if estimates.len() == count { Ok(estimates) } else { Err(self.changed()) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::store::Folder;

    #[test]
    fn overlapping_records_count_once_and_must_agree() {
        let temporary = tempfile::tempdir().unwrap();
        let folder = Folder::new(temporary.path());
        std::fs::create_dir(folder.store()).unwrap();
        let mut store = Store::open(&folder, "").unwrap();
        for range in [2..6, 0..3, 3..4, 5..8, 10..12] {
            store.add_draws(7, range.start.into(), &range.map(|r: u32| f64::from(r)).collect::<Vec<_>>()).unwrap();
        }
        store.settle();
        assert_eq!(store.reader().gaps(7, 0..15).unwrap(), [8..10, 12..15]);
        assert_eq!(store.reader().draws(7, 1..8).unwrap(), [1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0]);
        assert!(store.reader().draws(7, 1..11).is_err());

        store.add_draws(7, 4, &[-4.0]).unwrap();
        store.settle();
        assert!(store.reader().gaps(7, 0..15).unwrap_err().to_string().contains("different results"));
    }
}
