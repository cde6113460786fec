//! What a folder held when it was last published, so that a later loss can be named.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use welfare_tables::{Blame, Result, write_whole};

use super::Folder;
use crate::key::Key;
use crate::seal::Content;

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Manifest {
    /// The plan's fingerprint.
    pub(crate) plan: Key,
    /// The summary's digest.
    pub(crate) summary: u64,
    /// What the summary said. Version 0.1.0 did not record it.
    pub(crate) content: Option<Content>,
    /// The names of the files in `replicates/`.
    pub(crate) parts: BTreeSet<String>,
    /// The journals' names and lengths.
    pub(crate) journals: BTreeMap<String, u64>,
    /// Faults in journals that have been reported and made good.
    pub(crate) reported: BTreeSet<String>,
}

impl Manifest {
    /// An empty one if it is missing or damaged, which only makes the next sweep publish again.
    pub(crate) fn read(folder: &Folder) -> Self {
        std::fs::read(folder.manifest()).ok().and_then(|bytes| serde_json::from_slice(&bytes).ok()).unwrap_or_default()
    }

    pub(crate) fn write(&self, folder: &Folder) -> Result<()> {
        write_whole(&folder.manifest(), &serde_json::to_vec_pretty(self).blame(&folder.manifest())?)
    }
}
