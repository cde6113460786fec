//! `protocol`, `tabulate`, `privatize` and `estimate`.

use std::path::PathBuf;
use std::sync::Arc;

use ldp_welfare::{AnalysisArguments, parse};
use pyo3::prelude::*;
use welfare_tables::{Error, Frame, Source};
use welfare_trial::{Balance, StrataStatement, privatize, privatize_in_memory, tabulate};

use crate::frames::Stream;
use crate::job::run;
use crate::reply::{Reply, json_lines, reply};
use crate::settings::{Settings, Table};

/// A trial's protocol.
#[pyclass(frozen, module = "ldp_welfare._native")]
pub(crate) struct Protocol {
    pub(crate) protocol: Arc<welfare_trial::Protocol>,
    /// The text that it was read from.
    #[pyo3(get)]
    toml: String,
}

#[pymethods]
impl Protocol {
    #[new]
    fn new(console: &Bound<PyAny>, settings: Settings) -> PyResult<Self> {
        run(console, move |caller| {
            let settings = settings.open(caller)?;
            Ok(Self {
                protocol: welfare_trial::Protocol::parse(&settings.path, &settings.text)?.into(),
                toml: settings.text,
            })
        })
    }

    fn reads(&self, column: &str) -> bool {
        self.protocol.reads(column)
    }

    fn describe(&self, console: &Bound<PyAny>) -> PyResult<Reply> {
        let protocol = self.protocol.clone();
        run(console, move |_| reply(&protocol.description()?))
    }

    fn tabulate(&self, console: &Bound<PyAny>, data: Table) -> PyResult<Vec<u8>> {
        let protocol = self.protocol.clone();
        run(console, move |caller| {
            let table = tabulate(&protocol, &data.into())?;
            caller.say_all(table.notes());
            json_lines(table.rows())
        })
    }

    /// Returns the reports, unless they go to a file.
    fn privatize(
        &self,
        console: &Bound<PyAny>,
        data: Table,
        out: Option<PathBuf>,
        allow_unbalanced: bool,
    ) -> PyResult<Stream> {
        let (protocol, data) = (self.protocol.clone(), Source::from(data));
        let balance = if allow_unbalanced { Balance::Waived } else { Balance::Required };
        run(console, move |caller| {
            let (done, reports) = match &out {
                Some(out) => (privatize(&protocol, &data, out, balance)?, Frame::default()),
                None => privatize_in_memory(&protocol, &data, balance)?,
            };
            caller.warn(done.warning());
            caller.say_all(done.notes(&protocol, out.as_deref()));
            Ok(Stream(reports))
        })
    }

    /// `settings` may have an `estimator`. Reports that contradict the protocol are an error, so that
    /// no script goes on with their figures.
    fn estimate(
        &self,
        console: &Bound<PyAny>,
        reports: Vec<Table>,
        options: Vec<String>,
        settings: Settings,
    ) -> PyResult<(Reply, Statement)> {
        let (protocol, files): (_, Vec<Source>) =
            (self.protocol.clone(), reports.into_iter().map(Source::from).collect());
        run(console, move |caller| {
            let (arguments, settings): (AnalysisArguments, _) = (parse(&options)?, settings.open(caller)?);
            let document = settings.document()?;
            let statement = arguments.analyse(&protocol, &files, document.child("estimator"), &settings.supplied)?;
            if statement.analysis.is_outside_range() {
                return Err(Error::Input(statement.to_string()));
            }
            Ok((reply(&statement)?, Statement { protocol, statement: statement.into() }))
        })
    }
}

/// An analysis, kept so that its strata can be listed without reading the reports again.
#[pyclass(frozen, module = "ldp_welfare._native")]
pub(crate) struct Statement {
    protocol: Arc<welfare_trial::Protocol>,
    statement: Arc<welfare_trial::Statement>,
}

#[pymethods]
impl Statement {
    fn strata(&self, console: &Bound<PyAny>) -> PyResult<Vec<u8>> {
        let (protocol, statement) = (self.protocol.clone(), self.statement.clone());
        run(console, move |caller| {
            let strata = StrataStatement::new(&protocol, &statement.analysis);
            caller.say_all([strata.note()]);
            json_lines(strata.rows())
        })
    }
}
