//! A result folder: where its files are, whose it is, and who may publish into it.

use std::fs::{self, File, TryLockError};
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use welfare_tables::{At, Blame, Error, Footer, Result, Staged, write_whole};
use xxhash_rust::xxh3::xxh3_64;

use crate::experiment::Experiment;
use crate::key::encode;
use crate::plan::{Plan, Shard};
use crate::provenance::{FORMAT, Provenance, check_format};

/// `store/format.json`, which says whose folder this is. It is written first.
#[derive(Serialize, Deserialize)]
struct Marker {
    format: u64,
    #[serde(default)]
    name: String,
}

pub(crate) struct Folder(PathBuf);

/// The entries of a folder, by name. One that does not exist has none.
pub(crate) fn list(folder: &Path) -> Result<Vec<PathBuf>> {
    let entries = match fs::read_dir(folder) {
        Err(failure) if failure.kind() == ErrorKind::NotFound => return Ok(Vec::new()),
        entries => entries.at(folder)?,
    };
    let mut paths = entries.map(|entry| Ok(entry.at(folder)?.path())).collect::<Result<Vec<_>>>()?;
    paths.sort();
    Ok(paths)
}

pub(crate) fn file_name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into()
}

/// File managers and network file systems leave such files anywhere.
pub(crate) fn is_hidden(path: &Path) -> bool {
    file_name(path).starts_with('.')
}

fn update(path: &Path, content: &[u8]) -> Result<()> {
    if fs::read(path).is_ok_and(|old| old == content) { Ok(()) } else { write_whole(path, content) }
}

impl Folder {
    pub(crate) fn new(path: &Path) -> Self {
        Self(path.into())
    }

    pub(crate) fn path(&self) -> &Path {
        &self.0
    }

    pub(crate) fn experiment(&self) -> PathBuf {
        self.0.join("experiment.toml")
    }

    pub(crate) fn summary(&self) -> PathBuf {
        self.0.join("summary.parquet")
    }

    pub(crate) fn replicates(&self) -> PathBuf {
        self.0.join("replicates")
    }

    pub(crate) fn store(&self) -> PathBuf {
        self.0.join("store")
    }

    /// Where the holder of the lock writes files before it publishes them.
    pub(crate) fn staging(&self) -> PathBuf {
        self.store().join("staging")
    }

    pub(super) fn manifest(&self) -> PathBuf {
        self.store().join("manifest.json")
    }

    fn marker(&self) -> PathBuf {
        self.store().join("format.json")
    }

    /// The name of the experiment whose folder this is. A newer format is an error.
    pub(crate) fn owner(&self) -> Result<Option<String>> {
        let marker = fs::read(self.marker()).ok().and_then(|bytes| serde_json::from_slice::<Marker>(&bytes).ok());
        marker.as_ref().map_or(Ok(()), |marker| check_format(&self.marker(), &marker.format.to_string()))?;
        let summary = Footer::read(&self.summary())
            .ok()
            .map(|table| Provenance::read(&self.summary(), &table))
            .transpose()?
            .flatten();
        let name = marker.map(|marker| marker.name).or(summary.map(|provenance| provenance.name));
        Ok(name.or_else(|| Some(self.plan().ok()??.name)))
    }

    /// Refuses a folder that is neither new nor this experiment's. It writes nothing.
    pub(crate) fn admit(&self, experiment: &Experiment) -> Result<()> {
        // Listing comes first: whatever a sweep that starts now adds, its marker is there before it.
        let entries = [list(&self.0)?, list(&self.store())?].concat();
        let is_ours = |path: &PathBuf| {
            is_hidden(path)
                || *path == self.store()
                || (*path == self.experiment() && fs::read(path).is_ok_and(|text| text == experiment.text.as_bytes()))
        };
        let cause = match (self.owner()?, entries.iter().find(|path| !is_ours(path))) {
            (Some(name), _) if name != experiment.name => {
                format!("it holds the results of another experiment, {name:?}, not {:?}", experiment.name)
            }
            (None, Some(stranger)) => {
                format!("it is not a result folder, and holds other files, such as {}", stranger.display())
            }
            _ => return Ok(()),
        };
        Err(Error::at(&self.0, format!("{cause}; choose another folder with --out")))
    }

    /// Marks an admitted folder as this experiment's.
    pub(crate) fn claim(&self, experiment: &Experiment) -> Result<()> {
        fs::create_dir_all(self.store()).at(&self.store())?;
        let marker = serde_json::to_vec(&Marker { format: FORMAT.into(), name: experiment.name.clone() })
            .blame(&self.marker())?;
        if !self.marker().exists() {
            let staged = Staged::new(&self.marker())?;
            staged.file().write_all(&marker).at(&self.marker())?;
            // Of two sweeps that start together, one names the folder and the other must agree.
            staged
                .publish_new()
                .or_else(|failure| if self.marker().exists() { self.admit(experiment) } else { Err(failure) })?;
        } else {
            self.admit(experiment)?;
        }
        update(&self.marker(), &marker)
    }

    /// Takes the right to publish, which lasts as long as the file is open.
    pub(crate) fn lock(&self, on_waiting: impl FnOnce()) -> Result<File> {
        let path = self.store().join("lock");
        let file = File::options().create(true).append(true).open(&path).at(&path)?;
        match file.try_lock() {
            Err(TryLockError::WouldBlock) => {
                on_waiting();
                file.lock().at(&path)?;
            }
            outcome => outcome.map_err(std::io::Error::from).at(&path)?,
        }
        fs::create_dir_all(self.staging()).at(&self.staging())?;
        list(&self.staging())?.iter().try_for_each(|path| fs::remove_file(path).at(path))?;
        Ok(file)
    }

    /// A way to take back the next announcement, should it turn out to ask for the impossible.
    pub(crate) fn retraction(&self) -> impl FnOnce() -> Result<()> + use<> {
        let files = [self.store().join("plan"), self.experiment()].map(|path| (fs::read(&path).ok(), path));
        move || {
            files.iter().try_for_each(|(old, path)| {
                old.as_ref().map_or_else(|| fs::remove_file(path).at(path), |old| update(path, old))
            })
        }
    }

    /// Records what is asked for, before any of it is done.
    pub(crate) fn announce(&self, experiment: &Experiment, plan: &Plan, shard: Option<Shard>) -> Result<()> {
        let mut bytes = encode(plan);
        bytes.extend(xxh3_64(&bytes).to_le_bytes());
        update(&self.store().join("plan"), &bytes)?;
        update(&self.experiment(), experiment.text.as_bytes())?;
        shard.map_or(Ok(()), |shard| update(&self.store().join("shards"), format!("{}\n", shard.count).as_bytes()))
    }

    /// The plan that was last announced, if the folder has a store.
    pub(crate) fn plan(&self) -> Result<Option<Plan>> {
        let path = self.store().join("plan");
        let bytes = match fs::read(&path) {
            Err(failure) if failure.kind() == ErrorKind::NotFound => return Ok(None),
            bytes => bytes.at(&path)?,
        };
        let sound = bytes.split_last_chunk().filter(|(body, checksum)| xxh3_64(body).to_le_bytes() == **checksum);
        let plan = sound.and_then(|(body, _)| postcard::from_bytes(body).ok());
        plan.map(Some).ok_or_else(|| Error::at(&path, "it is damaged; run the sweep again to restore it"))
    }

    /// The number of shards that last shared the work.
    pub(crate) fn shards(&self) -> Option<u32> {
        fs::read_to_string(self.store().join("shards")).ok()?.trim().parse().ok()
    }
}
