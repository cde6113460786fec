//! Reads values out of the journals. Every byte is checked, and counted once however often it is held.

use std::collections::BTreeSet;
use std::fs::File;
use std::ops::Range;

use serde::de::DeserializeOwned;
use welfare_tables::{At, Blame, Error, Result};

use super::journal::Record;
use super::{PIECE, Store};
use crate::key::Key;
use crate::replies::Replies;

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
        let overlap = &self.held[(next.start - held.start) as usize * held.stride()..];
        if held.stride() != next.stride() || overlap.iter().zip(&self.next).any(|(a, b)| a != b) {
            let cause = format!(
                "it and {} hold different results for the same work; remove the one that is not to be trusted",
                first.display()
            );
            return Err(Error::at(second, cause));
        }
        if next.width > 0 {
            self.store.notice(second, format!("duplicates replicates of {}; they count once", super::file_name(first)));
        }
        Ok(())
    }

    /// The records that hold any of a range of a key's replicates, by their first.
    pub(crate) fn records(&self, key: Key, range: Range<u64>) -> impl Iterator<Item = &'a Record> + use<'a> {
        let records = &self.store.records;
        let place = |start: u64| records.partition_point(|record| (record.key, record.start) < (key, start));
        let near = &records[place(range.start.saturating_sub(PIECE))..place(range.end)];
        near.iter().filter(move |record| record.end() > range.start && !range.is_empty())
    }

    /// Visits, in order and once each, the stored stretches of a range of a key's replicates.
    fn walk(&mut self, key: Key, range: Range<u64>, mut visit: impl FnMut(Range<u64>, u8, &[u8])) -> Result<()> {
        let (mut furthest, mut reached) = (None::<&Record>, range.start);
        for record in self.records(key, range.clone()) {
            if !self.load(record)? {
                continue;
            }
            if let Some(held) = furthest
                && held.end() > record.start
            {
                self.compare(held, record)?;
            }
            let (from, to) = (reached.max(record.start), range.end.min(record.end()));
            if from < to {
                let [start, end] = [from, to].map(|replicate| (replicate - record.start) as usize * record.stride());
                visit(from..to, record.width, &self.next[start..end]);
                (furthest, reached) = (Some(record), to);
                std::mem::swap(&mut self.held, &mut self.next);
            }
        }
        Ok(())
    }

    /// One of the values in `records.rs`, if the store has it.
    pub(crate) fn value<T: DeserializeOwned>(&mut self, key: Key) -> Result<Option<T>> {
        let mut value = None;
        self.walk(key, 0..1, |_, _, bytes| value = Some(postcard::from_bytes(bytes)))?;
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

    /// The replicates of a range that the store lacks.
    pub(crate) fn gaps(&mut self, key: Key, replicates: Range<u64>) -> Result<Vec<Range<u64>>> {
        let (mut gaps, mut next) = (Vec::new(), replicates.start);
        self.walk(key, replicates.clone(), |stored, _, _| {
            gaps.push(next..stored.start);
            next = stored.end;
        })?;
        gaps.push(next..replicates.end);
        gaps.retain(|gap| !gap.is_empty());
        Ok(gaps)
    }

    /// The numbers of a range that has no gap. Nothing if some of its replicates have more than others.
    pub(crate) fn replies(&mut self, key: Key, replicates: Range<u64>) -> Result<Option<Replies>> {
        let count = (replicates.end - replicates.start) as usize;
        let (mut numbers, mut widths, mut found) = (Vec::with_capacity(count), BTreeSet::new(), 0);
        self.walk(key, replicates, |stored, width, bytes| {
            numbers.extend(floats(bytes));
            widths.insert(usize::from(width));
            found += (stored.end - stored.start) as usize;
        })?;
        if found != count {
            return Err(self.changed());
        }
        Ok((widths.len() <= 1).then(|| Replies { width: widths.pop_first().unwrap_or(1), numbers }))
    }

    /// The numbers in one record, unless it is corrupted.
    pub(crate) fn replies_of(&mut self, record: &Record) -> Result<Option<Replies>> {
        Ok(self.load(record)?.then(|| Replies { width: record.width.into(), numbers: floats(&self.next).collect() }))
    }
}

fn floats(bytes: &[u8]) -> impl Iterator<Item = f64> {
    bytes.as_chunks().0.iter().map(|bytes| f64::from_le_bytes(*bytes))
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
            store
                .add_replies(7, range.start.into(), &Replies::of_estimates(range.map(|r: u32| f64::from(r)).collect()))
                .unwrap();
        }
        store.settle();
        assert_eq!(store.reader().gaps(7, 0..15).unwrap(), [8..10, 12..15]);
        assert_eq!(store.reader().replies(7, 1..8).unwrap().unwrap().numbers, [1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0]);
        assert!(store.reader().replies(7, 1..11).is_err());

        store.add_replies(7, 4, &Replies::of_estimates(vec![-4.0])).unwrap();
        store.settle();
        assert!(store.reader().gaps(7, 0..15).unwrap_err().to_string().contains("different results"));
    }
}
