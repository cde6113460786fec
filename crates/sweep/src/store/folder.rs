//! A result folder: where its files are, whose it is, and who may publish into it.

use std::fs::{self, File, TryLockError};
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::{Deserialize, Serialize};
use welfare_tables::{At, Error, Footer, Result, Staged, Stop, write_whole};
use xxhash_rust::xxh3::xxh3_64;

use crate::plan::Plan;
use crate::provenance::{FORMAT, Provenance, check_format};
use crate::seal::Seal;

/// How often a sweep asks again for a lock that is taken. A wait that blocked could not be stopped.
const LOCK_PERIOD: Duration = Duration::from_millis(100);

/// `store/format.json`, which says whose folder this is. It is written first.
#[derive(Serialize, Deserialize)]
struct Marker {
    format: u64,
    #[serde(default)]
    name: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    program: Option<String>,
}

impl Marker {
    /// From format 2 on it names the program too, so that no format's marker is one byte from another's.
    fn bytes(name: &str, format: u32) -> Vec<u8> {
        let program = (format > 1).then(|| "ldp-welfare".into());
        serde_json::to_vec(&Self { format: format.into(), name: name.into(), program })
            .expect("plain data always serialise")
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

/// Some bytes, followed by their XXH3 digest.
pub(crate) fn checksummed(mut bytes: Vec<u8>) -> Vec<u8> {
    bytes.extend(xxh3_64(&bytes).to_le_bytes());
    bytes
}

/// The bytes that were given to [`checksummed`], unless they are damaged.
pub(crate) fn verified(bytes: &[u8]) -> Option<&[u8]> {
    let (body, checksum) = bytes.split_last_chunk()?;
    (xxh3_64(body).to_le_bytes() == *checksum).then_some(body)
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
        let is_garbled = witness
            .iter()
            .any(|name| (1..=FORMAT).any(|format| differ_in_one_byte(&bytes, &Marker::bytes(name, format))));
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

    /// Refuses a folder that is neither new nor that of the experiment with this name and text. It writes nothing.
    pub(crate) fn admit(&self, name: &str, text: &str) -> Result<()> {
        // Listing comes first: whatever a sweep that starts now adds, its marker is there before it.
        let entries = [list(&self.0)?, list(&self.store())?].concat();
        let is_ours = |path: &PathBuf| {
            is_hidden(path)
                || *path == self.store()
                || (*path == self.experiment() && fs::read(path).is_ok_and(|bytes| bytes == text.as_bytes()))
        };
        let cause = match (self.owner()?, entries.iter().find(|path| !is_ours(path))) {
            (Some(owner), _) if owner != name => {
                format!("it holds the results of another experiment, {owner:?}, not {name:?}")
            }
            (None, Some(stranger)) => {
                format!("it is not a result folder, and holds other files, such as {}", stranger.display())
            }
            _ => return Ok(()),
        };
        Err(Error::at(&self.0, format!("{cause}; choose another folder with --out")))
    }

    /// Marks an admitted folder as this experiment's.
    pub(crate) fn claim(&self, name: &str, text: &str) -> Result<()> {
        fs::create_dir_all(self.store()).at(&self.store())?;
        let marker = Marker::bytes(name, FORMAT);
        if !self.marker().exists() {
            let staged = Staged::new(&self.marker())?;
            staged.file().write_all(&marker).at(&self.marker())?;
            // Of two sweeps that start together, one names the folder and the other must agree.
            staged
                .publish_new()
                .or_else(|failure| if self.marker().exists() { self.admit(name, text) } else { Err(failure) })?;
        } else {
            self.admit(name, text)?;
        }
        update(&self.marker(), &marker)
    }

    /// Takes the right to publish, which lasts as long as the file is open.
    pub(crate) fn lock(&self, on_waiting: impl FnOnce()) -> Result<File> {
        let path = self.store().join("lock");
        // Windows cannot lock a file that is open only for appending.
        let file = File::options().read(true).write(true).create(true).truncate(false).open(&path).at(&path)?;
        let is_taken = || match file.try_lock() {
            Ok(()) => Ok(false),
            Err(TryLockError::WouldBlock) => Ok(true),
            Err(TryLockError::Error(failure)) => Err(Error::io(&path, &failure)),
        };
        if is_taken()? {
            on_waiting();
            while is_taken()? {
                Stop::check()?;
                std::thread::sleep(LOCK_PERIOD);
            }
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
        verified(&bytes)
            .and_then(Plan::from_bytes)
            .map(Some)
            .ok_or_else(|| Error::at(&path, "it is damaged; run the sweep again to restore it"))
    }

    /// The number of shards that last shared the work.
    pub(crate) fn shards(&self) -> Option<u32> {
        fs::read_to_string(self.shards_file()).ok()?.trim().parse().ok()
    }
}
