//! A result folder: where its files are, whose it is, and who may publish into it.

use std::fs::{self, File, TryLockError};
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use welfare_tables::{At, Error, Footer, Result, Staged, write_whole};
use xxhash_rust::xxh3::xxh3_64;

use crate::experiment::Experiment;
use crate::key::encode;
use crate::plan::Plan;
use crate::provenance::{FORMAT, Provenance, check_format};
use crate::seal::Seal;

/// `store/format.json`, which says whose folder this is. It is written first.
#[derive(Serialize, Deserialize)]
struct Marker {
    format: u64,
    #[serde(default)]
    name: String,
}

impl Marker {
    fn bytes(name: &str) -> Vec<u8> {
        serde_json::to_vec(&Self { format: FORMAT.into(), name: name.into() }).expect("plain data always serialise")
    }
}

/// What a folder's files say of whose it is.
struct Ownership {
    name: Option<String>,
    is_marker_damaged: bool,
}

fn differ_in_one_byte(a: &[u8], b: &[u8]) -> bool {
    a.len() == b.len() && a.iter().zip(b).filter(|(a, b)| a != b).count() == 1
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

/// Gives a file this content, unless it has it.
pub(crate) fn update(path: &Path, content: &[u8]) -> Result<()> {
    if fs::read(path).is_ok_and(|old| old == content) { Ok(()) } else { write_whole(path, content) }
}

pub(crate) fn remove_if_present(path: &Path) -> Result<()> {
    match fs::remove_file(path) {
        Err(failure) if failure.kind() == ErrorKind::NotFound => Ok(()),
        outcome => outcome.at(path),
    }
}

/// A value's compact form, followed by the XXH3 digest of that form.
pub(crate) fn checksummed(value: &impl Serialize) -> Vec<u8> {
    let mut bytes = encode(value);
    bytes.extend(xxh3_64(&bytes).to_le_bytes());
    bytes
}

/// The value that [`checksummed`] wrote, unless the bytes are damaged.
pub(crate) fn verified<T: DeserializeOwned>(bytes: &[u8]) -> Option<T> {
    let (body, checksum) = bytes.split_last_chunk()?;
    if xxh3_64(body).to_le_bytes() == *checksum { postcard::from_bytes(body).ok() } else { None }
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

    pub(crate) fn plan_file(&self) -> PathBuf {
        self.store().join("plan")
    }

    pub(crate) fn shards_file(&self) -> PathBuf {
        self.store().join("shards")
    }

    /// Where the announcement of the finished results is kept while another is tried.
    pub(crate) fn standing(&self) -> PathBuf {
        self.store().join("standing")
    }

    /// Judges the marker, which has no checksum, by a witness: the plan, or else the summary.
    fn ownership(&self) -> Result<Ownership> {
        let (summary, footer) = (self.summary(), Footer::read(&self.summary()).ok());
        let made = footer.as_ref().map(|footer| Provenance::read(&summary, footer)).transpose()?.flatten();
        let summary_name = made.map(|made| made.name);
        let witness = match (self.plan(), &footer) {
            (Ok(Some(plan)), _) => Some(plan.name),
            (_, Some(footer)) if Seal::read(&summary, footer)? != Seal::Broken => summary_name.clone(),
            _ => None,
        };
        let Ok(bytes) = fs::read(self.marker()) else {
            return Ok(Ownership { name: witness.or(summary_name), is_marker_damaged: false });
        };
        let is_garbled = witness.as_ref().is_some_and(|name| differ_in_one_byte(&bytes, &Marker::bytes(name)));
        match serde_json::from_slice::<Marker>(&bytes) {
            Ok(marker) if !is_garbled => {
                check_format(&self.marker(), &marker.format.to_string())?;
                Ok(Ownership { name: Some(marker.name), is_marker_damaged: false })
            }
            _ => Ok(Ownership { name: witness.or(summary_name), is_marker_damaged: true }),
        }
    }

    /// The name of the experiment whose folder this is. A newer format is an error.
    pub(crate) fn owner(&self) -> Result<Option<String>> {
        Ok(self.ownership()?.name)
    }

    /// What to tell the user if the marker is damaged.
    pub(crate) fn marker_notice(&self) -> Result<Option<&'static str>> {
        Ok(self.ownership()?.is_marker_damaged.then_some("store/format.json is damaged; it is written again"))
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
        let marker = Marker::bytes(&experiment.name);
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
        // Windows cannot lock a file that is open only for appending.
        let file = File::options().read(true).write(true).create(true).truncate(false).open(&path).at(&path)?;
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

    /// The plan that was last announced, if the folder has a store.
    pub(crate) fn plan(&self) -> Result<Option<Plan>> {
        let path = self.plan_file();
        let bytes = match fs::read(&path) {
            Err(failure) if failure.kind() == ErrorKind::NotFound => return Ok(None),
            bytes => bytes.at(&path)?,
        };
        verified(&bytes).map(Some).ok_or_else(|| Error::at(&path, "it is damaged; run the sweep again to restore it"))
    }

    /// The number of shards that last shared the work.
    pub(crate) fn shards(&self) -> Option<u32> {
        fs::read_to_string(self.shards_file()).ok()?.trim().parse().ok()
    }
}
