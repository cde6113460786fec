//! `check`, `rates`, `table`, `figures` and `report`, which read result folders.

use std::path::PathBuf;

use pyo3::prelude::*;
use welfare_core::CandidateRate;
use welfare_figures::{
    Condition, Drawing, ImageFormat, Pool, StyleSheet, TableOptions, draw_only, write_drawing, write_only, write_report,
};
use welfare_sweep::{Rates, Results, Review};
use welfare_tables::{Error, Result};

use crate::caller::Caller;
use crate::job::run;
use crate::reply::{Reply, json_lines};
use crate::settings::Settings;

fn open(folders: &[PathBuf], caller: &Caller) -> Result<Vec<Results>> {
    let pooled = Results::open_all(folders)?;
    caller.warn(pooled.iter().filter_map(Results::warning));
    Ok(pooled)
}

fn parsed(conditions: &[String]) -> Result<Vec<Condition>> {
    conditions.iter().map(|text| text.parse()).collect()
}

/// The rows that figures are to show, in their style.
fn chosen(folders: &[PathBuf], conditions: &[String], style: Option<Settings>, caller: &Caller) -> Result<Pool> {
    let pool = Pool::new(open(folders, caller)?).keeping(&parsed(conditions)?)?;
    let Some(style) = style else { return Ok(pool) };
    let opened = style.open(caller)?;
    pool.styled(StyleSheet::parse(&opened.path, &opened.text)?)
}

/// Also returns whether the results pass.
#[pyfunction]
pub(crate) fn check(console: &Bound<PyAny>, folders: Vec<PathBuf>, strict: bool) -> PyResult<(Reply, bool)> {
    run(console, move |caller| {
        let pooled = open(&folders, caller)?;
        let review = Review::new(&pooled, strict);
        caller.warn(review.warnings());
        Ok(((review.to_string(), json_lines(&review.findings)?), review.passes()))
    })
}

#[pyfunction]
pub(crate) fn rates(console: &Bound<PyAny>, folders: Vec<PathBuf>, rivals: Vec<String>) -> PyResult<Vec<u8>> {
    run(console, move |caller| {
        let rival = |text: &String| text.parse().map_err(|cause| Error::Input(format!("the rival `{text}`: {cause}")));
        let rivals = rivals.iter().map(rival).collect::<Result<Vec<CandidateRate>>>()?;
        json_lines(&Rates::new(&open(&folders, caller)?, &rivals).findings)
    })
}

#[pyfunction]
#[expect(clippy::too_many_arguments, reason = "one for each of the command's options")]
pub(crate) fn table(
    console: &Bound<PyAny>,
    folders: Vec<PathBuf>,
    format: String,
    conditions: Vec<String>,
    columns: Vec<String>,
    pivot: Option<String>,
    versus: Option<String>,
    worst: bool,
) -> PyResult<String> {
    run(console, move |caller| {
        let conditions = parsed(&conditions)?;
        let options = TableOptions { conditions, columns, pivot, versus, worst };
        let table = welfare_figures::table(&Pool::new(open(&folders, caller)?), format.parse()?, &options)?;
        caller.warn(table.warning);
        Ok(table.text)
    })
}

/// A figure that is drawn, and not yet in any format.
#[pyclass(frozen, module = "ldp_welfare._native")]
pub(crate) struct Figure(Drawing);

#[pymethods]
impl Figure {
    #[getter]
    fn name(&self) -> &str {
        &self.0.name
    }

    #[getter]
    fn caption(&self) -> &str {
        &self.0.caption
    }

    fn encode(&self, console: &Bound<PyAny>, format: String) -> PyResult<Vec<u8>> {
        let drawing = self.0.clone();
        run(console, move |_| drawing.encode(format.parse()?))
    }

    fn save(&self, console: &Bound<PyAny>, path: PathBuf) -> PyResult<()> {
        let drawing = self.0.clone();
        run(console, move |_| write_drawing(&drawing, &path))
    }
}

#[pyfunction]
pub(crate) fn figure(
    console: &Bound<PyAny>,
    folders: Vec<PathBuf>,
    name: String,
    conditions: Vec<String>,
    style: Option<Settings>,
) -> PyResult<Figure> {
    run(console, move |caller| {
        let (pool, name) = (chosen(&folders, &conditions, style, caller)?, name.trim().to_lowercase());
        caller.warn(pool.notes().to_vec());
        draw_only(&pool, std::slice::from_ref(&name))?.take(&name).map(Figure)
    })
}

/// Returns the figures, and the files that hold them.
#[pyfunction]
pub(crate) fn figures(
    console: &Bound<PyAny>,
    folders: Vec<PathBuf>,
    out: Option<PathBuf>,
    formats: Vec<String>,
    only: Vec<String>,
    conditions: Vec<String>,
    style: Option<Settings>,
) -> PyResult<(Vec<Figure>, Vec<PathBuf>, Vec<String>)> {
    run(console, move |caller| {
        let formats = formats.iter().map(|format| format.parse()).collect::<Result<Vec<ImageFormat>>>()?;
        let written = write_only(&chosen(&folders, &conditions, style, caller)?, &only, out.as_deref(), &formats)?;
        let notes = written.notes();
        Ok((written.drawings.into_iter().map(Figure).collect(), written.files, notes))
    })
}

#[pyfunction]
pub(crate) fn report(console: &Bound<PyAny>, folders: Vec<PathBuf>, out: Option<PathBuf>) -> PyResult<PathBuf> {
    run(console, move |caller| write_report(&Pool::new(open(&folders, caller)?), out.as_deref()))
}
