//! Settings and tables, as Python hands them over.

use std::path::PathBuf;

use pyo3::prelude::*;
use welfare_sweep::{Experiment, Supplied};
use welfare_tables::{Frame, Node, Result, Source, read_settings};

use crate::caller::{Caller, Function};

/// A `_frames.Table`: a file, or a frame and its name in messages.
#[derive(FromPyObject)]
pub(crate) struct Table {
    name: PathBuf,
    #[pyo3(from_py_with = crate::frames::import)]
    frame: Option<Frame>,
    sheet: Option<String>,
}

impl From<Table> for Source {
    fn from(Table { name, frame, sheet }: Table) -> Self {
        let mut source = match frame {
            Some(frame) => Self::frame(name, frame),
            None => Self::from(name),
        };
        source.sheet = sheet;
        source
    }
}

/// A `_settings.Settings`: a TOML file, or else keyword arguments as TOML.
#[derive(FromPyObject)]
pub(crate) struct Settings {
    file: Option<PathBuf>,
    text: String,
    /// The frames that the text names.
    tables: Vec<Table>,
    /// Those of its estimators that are Python functions.
    labels: Vec<String>,
}

/// Settings that are ready to be parsed.
pub(crate) struct Opened {
    pub(crate) path: PathBuf,
    pub(crate) text: String,
    pub(crate) supplied: Supplied,
}

impl Settings {
    pub(crate) fn open(self, caller: &Caller) -> Result<Opened> {
        let mut supplied = self.tables.into_iter().map(Source::from).fold(Supplied::default(), Supplied::with_table);
        for label in &self.labels {
            let (caller, own) = (caller.clone(), label.clone());
            supplied = supplied.with_method(label, move |design, blocks| Function {
                caller: caller.clone(),
                label: own.clone(),
                design: *design,
                blocks,
            });
        }
        Ok(match self.file {
            Some(path) => Opened { text: read_settings(&path)?, path, supplied },
            None => Opened { path: Node::ARGUMENTS.into(), text: self.text, supplied },
        })
    }

    pub(crate) fn experiment(self, caller: &Caller) -> Result<Experiment> {
        let Opened { path, text, supplied } = self.open(caller)?;
        Experiment::parse_with(&path, &text, &supplied)
    }
}

impl Opened {
    pub(crate) fn document(&self) -> Result<Node> {
        Node::document(&self.path, &self.text)
    }
}
