//! What a caller hands over in memory, in the place of programs and files.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use welfare_core::{Blocks, Design, Method};
use welfare_tables::Source;

/// Makes a method for a design. The method must take the blocks that it is given.
pub(crate) type Maker = dyn Fn(&Design, Blocks) -> Box<dyn Method> + Send + Sync;

/// Methods for the `external` estimators that have no `command`, and tables that stand in for files.
#[derive(Clone, Default)]
pub struct Supplied {
    /// By label.
    methods: BTreeMap<String, Arc<Maker>>,
    /// By name.
    tables: BTreeMap<PathBuf, Source>,
}

impl Supplied {
    /// Adds the estimator with this label. `make` gives its method for a design, and the blocks that it must take.
    #[must_use]
    pub fn with_method<M: Method + 'static>(
        mut self,
        label: &str,
        make: impl Fn(&Design, Blocks) -> M + Send + Sync + 'static,
    ) -> Self {
        self.methods.insert(label.into(), Arc::new(move |design, blocks| Box::new(make(design, blocks))));
        self
    }

    /// Adds a table, which is read wherever a `path` is its name.
    #[must_use]
    pub fn with_table(mut self, table: Source) -> Self {
        self.tables.insert(table.name().into(), table);
        self
    }
}

/// Where the programs and the tables that some settings name are found.
#[derive(Clone, Copy)]
pub(super) struct Surroundings<'a> {
    /// What their paths are relative to.
    pub(super) folder: &'a Path,
    pub(super) supplied: &'a Supplied,
}

impl<'a> Surroundings<'a> {
    /// Those of settings that lie in no file.
    pub(super) fn of_arguments(supplied: &'a Supplied) -> Self {
        Self { folder: Path::new(""), supplied }
    }

    pub(super) fn method(self, label: &str) -> Option<Arc<Maker>> {
        self.supplied.methods.get(label).cloned()
    }

    pub(super) fn table(self, path: &str) -> Source {
        self.supplied.tables.get(Path::new(path)).cloned().unwrap_or_else(|| self.folder.join(path).into())
    }
}
