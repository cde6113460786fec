//! An experiment file, read and validated into the rows that it asks for.

mod axis;
mod estimators;
mod external;
mod files;
mod grid;
mod limits;
mod patterns;
mod replicates;
mod rows;
mod supplied;

use std::borrow::Borrow;
use std::path::{Component, Path, PathBuf};

use welfare_core::{Design, Engine, Method, Model, Simulation};
use welfare_tables::{Error, Fields, Node, Result, read_settings};

pub use self::estimators::EstimatorEntry;
pub(crate) use self::estimators::Recipe;
pub(crate) use self::external::{Answerer, Command};
pub use self::patterns::PatternEntry;
pub(crate) use self::replicates::{MAX_REPLICATES, Replicates};
pub use self::supplied::Supplied;
use self::supplied::Surroundings;
use crate::computed::Fit;
use crate::key::{design_fields, key};

/// The most summary rows in an experiment.
const MAX_ROWS: u64 = 1_000_000;
const KEYS: [&str; 12] = [
    "name",
    "seed",
    "replicates",
    "level",
    "target",
    "bounds",
    "treatment-probability",
    "engine",
    "estimators",
    "patterns",
    "grid",
    "check",
];

/// One estimator in one cell. The estimator and the pattern are numbers in the experiment's lists.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Row {
    pub(crate) design: Design,
    pub(crate) pattern: usize,
    pub(crate) estimator: usize,
    pub(crate) replicates: Replicates,
    /// The one that is asked for. [`Experiment::engine_used`] gives the one that draws.
    pub(crate) engine: Engine,
}

/// A study: a grid of cells, and the estimators to run in them.
#[derive(Debug)]
pub struct Experiment {
    pub(crate) name: String,
    pub(crate) text: String,
    /// The file that the text came from.
    pub(crate) path: PathBuf,
    pub(crate) seed: u64,
    pub(crate) estimators: Vec<EstimatorEntry>,
    pub(crate) patterns: Vec<PatternEntry>,
    /// By `d`, `ε`, `n` and level, and then by pattern and estimator in the file's order.
    pub(crate) rows: Vec<Row>,
}

fn label(node: &Node) -> Result<String> {
    let text = node.text()?;
    if text.trim().is_empty()
        || text.chars().count() > 200
        || text.chars().any(|c| c.is_control() || ['\u{fffe}', '\u{ffff}'].contains(&c))
    {
        return Err(node.error("a name or label must be one line of 1 to 200 characters"));
    }
    Ok(text.into())
}

fn degree(node: &Node) -> Result<u32> {
    let degree = node.whole()?;
    degree.try_into().map_err(|_| node.error(format!("degree = {degree} is past the limit of 32")))
}

/// The model at each level, of which there is at least one.
fn read_models(fields: Fields) -> Result<Vec<Model>> {
    let mut model = Model::default();
    // In this order each key can be judged as soon as it is read, and blamed for its own fault.
    for key in ["bounds", "target", "treatment-probability"] {
        let Some(node) = fields.get(key) else { continue };
        match key {
            "bounds" => model.bounds = node.parse()?,
            "target" => model.target = node.parse()?,
            _ => model.treatment_probability = node.number()?,
        }
        node.blame(model.validate())?;
    }
    let check = |level| Model { level, ..model }.validate().map(|_| level);
    let levels = fields.read("level", |node| axis::numbers(node, check))?.unwrap_or(vec![model.level]);
    Ok(levels.into_iter().map(|level| Model { level, ..model }).collect())
}

/// The `rate-band` of an experiment file, which is all that is needed of one to judge its results.
pub(crate) fn rate_band(document: &Node) -> Result<Option<(f64, f64)>> {
    let Some(table) = document.fields(&KEYS)?.get("check") else { return Ok(None) };
    table.fields(&["rate-band"])?.read("rate-band", |node| {
        match node.items()?.iter().map(Node::number).collect::<Result<Vec<_>>>()?[..] {
            [low, high] if 0.0 <= low && low < high => Ok((low, high)),
            _ => Err(node.error("`rate-band` must be two rising numbers from 0 up, such as [0.01, 4]")),
        }
    })
}

impl Experiment {
    /// Reads an experiment file.
    pub fn open(path: &Path) -> Result<Self> {
        Self::parse(path, &read_settings(path)?)
    }

    /// Reads the text of the file at `path`, which gives the default name and the folder of other files.
    pub fn parse(path: &Path, text: &str) -> Result<Self> {
        Self::parse_with(path, text, &Supplied::default())
    }

    /// Reads an experiment's text, which may name methods and tables that the caller supplies.
    pub fn parse_with(path: &Path, text: &str, supplied: &Supplied) -> Result<Self> {
        let document = Node::document(path, text)?;
        let fields = document.fields(&KEYS)?;
        rate_band(&document)?;
        limits::check(&document, fields.require("grid")?.items()?)?;
        let mut experiment = Self {
            name: fields
                .read("name", label)?
                .unwrap_or_else(|| path.file_stem().unwrap_or_default().to_string_lossy().into()),
            text: text.into(),
            path: path.into(),
            seed: fields.read("seed", Node::whole)?.unwrap_or(1),
            estimators: Vec::new(),
            patterns: Vec::new(),
            rows: Vec::new(),
        };
        let around = Surroundings { folder: path.parent().unwrap_or(Path::new("")), supplied };
        experiment.list_rows(fields, &read_models(fields)?, around)?;
        Ok(experiment)
    }

    /// The folder that is asked for, or else the default one.
    pub fn folder(&self, out: Option<PathBuf>) -> Result<PathBuf> {
        out.map_or_else(|| self.default_folder(), Ok)
    }

    /// `results/<name>`.
    pub fn default_folder(&self) -> Result<PathBuf> {
        match Path::new(&self.name).components().collect::<Vec<_>>()[..] {
            [Component::Normal(name)] if !self.name.contains(['/', '\\']) => Ok(Path::new("results").join(name)),
            _ => Err(Error::Input(format!("name = {:?} cannot name a folder; change it, or give --out", self.name))),
        }
    }

    /// The rows of each cell.
    pub(crate) fn cells(&self) -> impl Iterator<Item = &[Row]> {
        self.rows.chunk_by(|a, b| (a.design, a.pattern) == (b.design, b.pattern))
    }

    pub(crate) fn entries(&self, row: &Row) -> (&PatternEntry, &EstimatorEntry) {
        (&self.patterns[row.pattern], &self.estimators[row.estimator])
    }

    /// A row's estimator and cell, for a message.
    pub(crate) fn describe(&self, row: &Row) -> String {
        let ((pattern, entry), design) = (self.entries(row), &row.design);
        let (n, d, epsilon, cell) = (design.n(), design.d(), design.epsilon(), cell_name(design, pattern));
        format!(
            "{}: `{}` in cell {cell} (n = {n}, d = {d}, epsilon = {epsilon}, {})",
            entry.place, entry.label, pattern.label
        )
    }

    /// The simulation of a row by a method at its design.
    pub(crate) fn simulation<'a, M: Method>(&self, row: &Row, method: &'a M) -> Result<Simulation<'a, M>> {
        let entry = self.entries(row).0;
        let population = blame(&entry.place, &row.design, entry.pattern.population(method))?;
        blame(&entry.place, &row.design, Simulation::new(method, &population, row.engine, self.seed))
    }

    /// The engine that draws a row. `fit` is called only if that depends on the row's fit.
    pub(crate) fn engine_used<F: Borrow<Fit>>(&self, row: &Row, fit: impl FnOnce() -> Result<F>) -> Result<Engine> {
        let (pattern, estimator) = self.entries(row);
        match row.engine {
            Engine::Totals if estimator.external().is_some() => Ok(Engine::Counts),
            Engine::Totals => {
                let fit = fit()?;
                let procedure = &fit.borrow().procedure;
                let population = blame(&pattern.place, &row.design, pattern.pattern.population(procedure))?;
                Ok(row.engine.used_for(procedure, &population))
            }
            engine => Ok(engine),
        }
    }
}

/// The name of a cell. Its letter keeps programs from reading it as a number.
pub(crate) fn cell_name(design: &Design, pattern: &PatternEntry) -> String {
    format!("c{:016x}", key(&(design_fields(design), pattern.key, &pattern.label)) as u64)
}

/// Puts a design, and the place in the file that is at fault, on an error.
pub(crate) fn blame<T>(place: &str, design: &Design, result: welfare_core::Result<T>) -> Result<T> {
    result.map_err(|cause| {
        Error::Input(format!(
            "{place}: {cause} (at n = {}, d = {}, epsilon = {})",
            design.n(),
            design.d(),
            design.epsilon()
        ))
    })
}
