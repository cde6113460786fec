//! Records what a sweep asks for before any of it is done, and takes that back if it is impossible.
//!
//! Shards take no lock, so what one of them finds in the folder may be another's announcement.
//! The last one that had finished results is therefore kept in `store/standing`.

use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use welfare_tables::{At, Result};

use crate::experiment::Experiment;
use crate::key::encode;
use crate::plan::{Plan, Shard};
use crate::results::summary_answers;
use crate::store::{Folder, checksummed, remove_if_present, update, verified};

/// The bytes of the files that say what is asked for. A file that does not exist has none.
#[derive(Serialize, Deserialize)]
struct Announcement {
    plan: Option<Vec<u8>>,
    experiment: Option<Vec<u8>>,
    shards: Option<Vec<u8>>,
}

fn read_if_present(path: &Path) -> Result<Option<Vec<u8>>> {
    match fs::read(path) {
        Err(failure) if failure.kind() == ErrorKind::NotFound => Ok(None),
        bytes => bytes.map(Some).at(path),
    }
}

impl Announcement {
    fn read(folder: &Folder) -> Result<Self> {
        Ok(Self {
            shards: read_if_present(&folder.shards_file())?,
            experiment: read_if_present(&folder.experiment())?,
            plan: read_if_present(&folder.plan_file())?,
        })
    }

    fn files(&self, folder: &Folder) -> [(PathBuf, Option<&[u8]>); 3] {
        [
            (folder.plan_file(), self.plan.as_deref()),
            (folder.experiment(), self.experiment.as_deref()),
            (folder.shards_file(), self.shards.as_deref()),
        ]
    }

    /// Whether the folder would be finished with this in place. Anything unreadable means no.
    fn is_answered(&self, folder: &Folder) -> bool {
        let Some(Ok(text)) = self.experiment.as_deref().map(str::from_utf8) else { return false };
        let plan = match self.plan.as_deref().map(|bytes| Plan::from_bytes(verified(bytes)?)) {
            Some(None) => return false,
            plan => plan.flatten(),
        };
        summary_answers(folder, text.trim_start_matches('\u{feff}'), plan.as_ref()).unwrap_or(false)
    }
}

/// An announcement that has been made, and can still be taken back.
pub(crate) struct Announced<'a> {
    folder: &'a Folder,
    ours: Announcement,
    /// What this process found in its place.
    before: Announcement,
    /// Whether the sweep was given the folder's own `experiment.toml`, which is then the user's work.
    is_edited_in_place: bool,
}

impl<'a> Announced<'a> {
    pub(crate) fn new(folder: &'a Folder, experiment: &Experiment, plan: &Plan, shard: Option<Shard>) -> Result<Self> {
        let before = Announcement::read(folder)?;
        if before.is_answered(folder) {
            update(&folder.standing(), &checksummed(encode(&before)))?;
        }
        let ours = Announcement {
            plan: Some(checksummed(plan.to_bytes())),
            experiment: Some(experiment.text.clone().into()),
            shards: shard.map(|shard| format!("{}\n", shard.count).into()),
        };
        for (path, bytes) in ours.files(folder) {
            if let Some(bytes) = bytes {
                update(&path, bytes)?;
            }
        }
        let is_edited_in_place = matches!(
            (experiment.path.canonicalize(), folder.experiment().canonicalize()),
            (Ok(given), Ok(kept)) if given == kept
        );
        Ok(Self { folder, ours, before, is_edited_in_place })
    }

    /// Announces another plan for the same experiment.
    pub(crate) fn amend(&mut self, plan: &Plan) -> Result<()> {
        update(&self.folder.plan_file(), self.ours.plan.insert(checksummed(plan.to_bytes())))
    }

    /// Goes back to the finished results, or else to what was asked for before.
    pub(crate) fn retract(self) -> Result<()> {
        let (folder, now) = (self.folder, Announcement::read(self.folder)?);
        if now.plan != self.ours.plan && now.experiment != self.ours.experiment {
            // Another shard has taken it back already, or another sweep has asked for something else.
            return Ok(());
        }
        let kept = read_if_present(&folder.standing())?
            .and_then(|bytes| postcard::from_bytes::<Announcement>(verified(&bytes)?).ok());
        let standing = kept.filter(|kept| kept.is_answered(folder)).unwrap_or(self.before);
        for (path, bytes) in standing.files(folder).into_iter().rev() {
            match bytes {
                _ if self.is_edited_in_place && path == folder.experiment() => {}
                Some(bytes) => update(&path, bytes)?,
                None => remove_if_present(&path)?,
            }
        }
        Ok(())
    }
}
