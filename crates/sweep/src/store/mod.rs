//! `store/`, the record of all work that has ever been finished in a folder.

mod folder;
mod journal;
mod manifest;
mod radius;
mod reader;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use rayon::prelude::*;
use serde::Serialize;
use welfare_tables::{At, Result};

pub(crate) use self::folder::{Folder, checksummed, file_name, is_hidden, list, remove_if_present, update, verified};
pub(crate) use self::journal::Record;
use self::journal::{Entry, Writer};
pub(crate) use self::manifest::Manifest;
pub(crate) use self::reader::Reader;
use crate::key::{Key, encode};
use crate::replies::Replies;

/// The most replicates in one record. It is part of the format: readers look back this far.
pub(crate) const PIECE: u64 = 1 << 16;

/// An index of the journals, and this process's own journal.
pub(crate) struct Store {
    folder: PathBuf,
    /// Each journal's path and length.
    journals: Vec<(PathBuf, u64)>,
    /// By key and start.
    records: Vec<Record>,
    /// The start of the name of this process's journal.
    prefix: String,
    /// That journal, once something is added, and its records that `records` does not yet list.
    own: Mutex<(Option<Writer>, Vec<Record>)>,
    notices: Mutex<BTreeSet<String>>,
}

pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Store {
    /// Reads every journal's headers. Nothing is written until something is added.
    pub(crate) fn open(folder: &Folder, prefix: &str) -> Result<Self> {
        let paths: Vec<_> = list(&folder.store())?
            .into_iter()
            .filter(|path| file_name(path).ends_with(journal::ENDING) && !is_hidden(path))
            .collect();
        let scans = paths.par_iter().enumerate().map(|(number, path)| journal::scan(path, number as u32).at(path));
        let scans = scans.collect::<Result<Vec<_>>>()?;
        let (own, notices) = Default::default();
        let mut store = Self {
            folder: folder.store(),
            journals: Vec::new(),
            records: Vec::new(),
            prefix: prefix.into(),
            own,
            notices,
        };
        for (path, scan) in paths.into_iter().zip(scans) {
            if scan.whole < scan.length {
                store.notice(
                    &path,
                    format!("is cut short or damaged at byte {}; any work past that is done again", scan.whole),
                );
            }
            store.journals.push((path, scan.length));
            store.records.extend(scan.records);
        }
        store.settle();
        let found = store.lengths();
        for (name, length) in Manifest::read(folder).journals {
            match found.get(&name) {
                None => store.notice(&store.folder.join(name), "is missing; its work is done again"),
                Some(now) if *now < length => store.notice(
                    &store.folder.join(name),
                    format!("is truncated from {length} to {now} bytes; its lost work is done again"),
                ),
                Some(_) => {}
            }
        }
        Ok(store)
    }

    fn append(&self, entry: &Entry) -> Result<()> {
        let (writer, added) = &mut *lock(&self.own);
        let writer = match writer {
            Some(writer) => writer,
            None => writer.insert(Writer::create(&self.folder, &self.prefix, self.journals.len() as u32)?),
        };
        added.push(writer.append(entry)?);
        Ok(())
    }

    /// Stores a fit or a row's computed columns.
    pub(crate) fn add_value(&self, key: Key, value: &impl Serialize) -> Result<()> {
        self.append(&Entry::new(key, 0, 0, &encode(value)))
    }

    /// Stores at most [`PIECE`] replicates, from the one numbered `first` on.
    pub(crate) fn add_replies(&self, key: Key, first: u64, replies: &Replies) -> Result<()> {
        let packed = if replies.width == 3 { radius::pack(replies.numbers.as_chunks().0) } else { None };
        let numbers = packed.as_ref().unwrap_or(&replies.numbers);
        let bytes: Vec<[u8; 8]> = numbers.iter().map(|number| number.to_le_bytes()).collect();
        let entry = Entry::new(key, first, replies.width as u8, bytes.as_flattened());
        self.append(&if packed.is_some() { entry.packed() } else { entry })
    }

    /// Waits until this process's journal is on disk. A network file system may report a full quota only now.
    pub(crate) fn sync(&self) -> Result<()> {
        match &lock(&self.own).0 {
            Some(writer) => writer.sync(),
            None => Ok(()),
        }
    }

    /// Lets readers see what has been added.
    pub(crate) fn settle(&mut self) {
        let (writer, added) = &mut *lock(&self.own);
        if let Some(writer) = writer {
            self.journals.retain(|(path, _)| *path != writer.path);
            self.journals.push((writer.path.clone(), writer.length));
        }
        self.records.append(&mut std::mem::take(added));
        self.records.par_sort_unstable_by_key(|record| (record.key, record.start, record.journal, record.offset));
    }

    pub(crate) fn reader(&self) -> Reader<'_> {
        Reader::new(self)
    }

    /// The length of each journal, by name.
    pub(crate) fn lengths(&self) -> BTreeMap<String, u64> {
        self.journals.iter().map(|(path, length)| (file_name(path), *length)).collect()
    }

    /// Notes a fault in a file of the folder. The path is kept relative, since folders get moved.
    pub(crate) fn notice(&self, path: &Path, fault: impl std::fmt::Display) {
        let within = self.folder.parent().and_then(|folder| path.strip_prefix(folder).ok()).unwrap_or(path);
        lock(&self.notices).insert(format!("{} {fault}", within.display()));
    }

    /// The faults that have been found.
    pub(crate) fn notices(&self) -> BTreeSet<String> {
        lock(&self.notices).clone()
    }
}
