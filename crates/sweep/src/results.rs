//! A finished result folder, read back.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use rayon::prelude::*;
use welfare_tables::{At, Blame, Error, Footer, Node, Result, read_settings};

use crate::digest::digest;
use crate::exhibits::Exhibits;
use crate::experiment::rate_band;
use crate::plan::Plan;
use crate::provenance::Provenance;
use crate::seal::{Content, ContentHasher, Seal};
use crate::store::{Folder, Manifest};
use crate::summary::SummaryRow;

/// What `experiment.toml` and `summary.parquet` hold.
#[derive(Debug, Clone)]
pub struct Results {
    /// Where they were read from.
    pub folder: PathBuf,
    /// The text of the experiment file.
    pub experiment: String,
    /// The band of the rate check, if the experiment has one.
    pub rate_band: Option<(f64, f64)>,
    /// Nothing if another program has written the summary anew.
    pub provenance: Option<Provenance>,
    /// Samples for figures.
    pub exhibits: Exhibits,
    /// The summary.
    pub rows: Vec<SummaryRow>,
}

/// Several folders, which can be read only if each one's sweep is finished.
#[derive(Debug, Clone)]
pub enum Opened {
    /// The results of each.
    Finished(Vec<Results>),
    /// The first folder whose sweep is unfinished, or whose summary is damaged.
    Unfinished(PathBuf),
}

/// The content of a summary that does not state it.
pub(crate) fn content_of(folder: &Folder, footer: &Footer) -> Result<Content> {
    let mut hasher = ContentHasher::default();
    Results::for_each_row(folder.path(), |row| hasher.add(&row))?;
    Ok(hasher.finish(|key| footer.get(key)))
}

/// Whether a summary that has no checksum agrees with all that the manifest knows of it.
fn fits_manifest(folder: &Folder, footer: &Footer, manifest: &Manifest) -> Result<bool> {
    if footer.get("plan") != Some(&manifest.plan.to_string()) {
        return Ok(true);
    }
    Ok(digest(&folder.summary()).at(&folder.summary())? == manifest.summary)
}

/// Whether a folder's summary is undamaged, and answers an experiment's text and the announced plan.
///
/// It need not be the one that was last published there, since git may have brought another.
pub(crate) fn summary_answers(folder: &Folder, experiment: &str, plan: Option<&Plan>) -> Result<bool> {
    let (summary, manifest) = (folder.summary(), Manifest::read(folder));
    let (footer, asked) = (Footer::read(&summary)?, Node::document(&folder.experiment(), experiment)?);
    let is_whole = match (Seal::read(&summary, &footer)?, footer.get("plan")) {
        (Seal::Broken, _) => false,
        (Seal::Sound(_), _) => true,
        (Seal::Absent, Some(_)) => fits_manifest(folder, &footer, &manifest)?,
        (Seal::Absent, None) if footer.get("program").is_some() => false,
        // Another program has written it anew. That is the user's choice, so long as no row is gone.
        (Seal::Absent, None) => {
            let mut rows = 0;
            Results::for_each_row(folder.path(), |_| rows += 1)?;
            plan.is_none_or(|plan| rows >= plan.rows)
        }
    };
    let is_superseded = match (plan, footer.get("plan")) {
        (Some(plan), Some(then)) => plan.fingerprint != manifest.plan && plan.fingerprint.to_string() != then,
        _ => false,
    };
    if !is_whole || is_superseded {
        return Ok(false);
    }
    // The band of the rate check can be changed without a new sweep.
    let then = footer.get("experiment").map(|text| Node::document(&summary, text)).transpose()?;
    Ok(then.is_none_or(|then| then.says_the_same(&asked, "check")))
}

impl Results {
    /// Whether a folder's summary is that of the experiment that was last asked for there.
    pub fn are_finished(path: &Path) -> Result<bool> {
        let folder = Folder::new(path);
        let (owner, asked, summary) = (folder.owner()?, folder.experiment(), folder.summary());
        if !asked.exists() || !summary.exists() {
            let is_started = folder.store().exists() && owner.is_some() || asked.exists();
            return if is_started {
                Ok(false)
            } else {
                Err(Error::at(path, "not a result folder: it has no experiment.toml; `welfare sweep` makes one"))
            };
        }
        summary_answers(&folder, &read_settings(&asked)?, folder.plan()?.as_ref())
    }

    /// The error for a folder whose results are not finished.
    pub fn unfinished(path: &Path) -> Error {
        Error::at(path, "the sweep is unfinished, or its summary is damaged; run `welfare sweep` again to finish it")
    }

    /// Refuses a folder whose results are not finished.
    pub fn require_finished(path: &Path) -> Result<()> {
        Self::are_finished(path)?.ok_or_else(|| Self::unfinished(path))
    }

    /// Reads a folder. One whose sweep is unfinished is an error.
    pub fn open(path: &Path) -> Result<Self> {
        Self::require_finished(path)?;
        Self::read(path)
    }

    /// Reads a folder that is known to be finished.
    fn read(path: &Path) -> Result<Self> {
        let folder = Folder::new(path);
        let (summary, experiment) = (folder.summary(), read_settings(&folder.experiment())?);
        let table = Footer::read(&summary)?;
        let mut rows = Vec::new();
        Self::for_each_row(path, |row| rows.push(row))?;
        Ok(Self {
            folder: path.into(),
            rate_band: rate_band(&Node::document(&folder.experiment(), &experiment)?)?,
            experiment,
            provenance: Provenance::read(&summary, &table)?,
            exhibits: table.get("exhibits").map(serde_json::from_str).transpose().blame(&summary)?.unwrap_or_default(),
            rows,
        })
    }

    /// Reads several folders. One that is given twice counts once.
    pub fn open_all(paths: &[PathBuf]) -> Result<Vec<Self>> {
        for path in paths {
            path.metadata().at(path)?;
        }
        match Self::try_open_all(paths)? {
            Opened::Finished(pooled) => Ok(pooled),
            Opened::Unfinished(path) => Err(Self::unfinished(&path)),
        }
    }

    /// Reads several folders, and tells an unfinished sweep apart from an error.
    pub fn try_open_all(paths: &[PathBuf]) -> Result<Opened> {
        let mut seen = HashSet::new();
        let distinct: Vec<_> =
            paths.iter().filter(|path| seen.insert(path.canonicalize().unwrap_or_else(|_| path.into()))).collect();
        let open = |path: &&PathBuf| Self::are_finished(path)?.then(|| Self::read(path)).transpose();
        let opened: Vec<_> = distinct.par_iter().map(open).collect();
        let mut pooled = Vec::new();
        for (path, results) in distinct.into_iter().zip(opened) {
            match results? {
                Some(results) => pooled.push(results),
                None => return Ok(Opened::Unfinished(path.clone())),
            }
        }
        Ok(Opened::Finished(pooled))
    }

    /// What a reader should know if another program has written the summary anew.
    pub fn warning(&self) -> Option<String> {
        let folder = self.folder.display();
        self.provenance
            .is_none()
            .then(|| format!("{folder}: summary.parquet is not as a sweep wrote it; a new sweep restores it"))
    }

    /// Passes over a folder's summary without holding it.
    pub fn for_each_row(path: &Path, mut visit: impl FnMut(SummaryRow)) -> Result<()> {
        let mut table = SummaryRow::open(&Folder::new(path).summary())?;
        while let Some(row) = table.next_row()? {
            visit(SummaryRow::read(&row)?);
        }
        Ok(())
    }

    /// The experiment's name, or else the folder's.
    pub fn name(&self) -> String {
        self.provenance
            .as_ref()
            .map_or_else(|| crate::store::file_name(&self.folder), |provenance| provenance.name.clone())
    }
}
