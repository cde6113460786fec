//! `sweep`, `status`, `draws` and `replay`.

use std::path::PathBuf;
use std::time::Instant;

use ldp_welfare::{ReplayArguments, ShardCount, parse};
use pyo3::prelude::*;
use welfare_figures::remove_drawn;
use welfare_sweep::{DryRun, Overview, Results, Status, Sweep, write_draws};

use crate::job::run;
use crate::reply::{Reply, json_lines, reply};
use crate::settings::Settings;

/// Returns the folder, a line on the work that was done, and the fits made and the replicates drawn and reused.
#[pyfunction]
pub(crate) fn sweep(
    console: &Bound<PyAny>,
    experiment: Settings,
    out: Option<PathBuf>,
    shard: Option<String>,
) -> PyResult<(PathBuf, String, [u64; 3])> {
    run(console, move |caller| {
        let (start, experiment) = (Instant::now(), experiment.experiment(caller)?);
        let (folder, shard) = (experiment.folder(out)?, shard.as_deref().map(str::parse).transpose()?);
        let outcome = Sweep::new(&experiment, &folder, shard).before_replacing(remove_drawn).run(caller)?;
        let note = outcome.note(&folder, shard, start.elapsed());
        Ok((folder, note, [outcome.fitted, outcome.drawn, outcome.reused]))
    })
}

#[pyfunction]
pub(crate) fn dry_run(
    console: &Bound<PyAny>,
    experiment: Settings,
    out: Option<PathBuf>,
    shard: Option<String>,
) -> PyResult<Reply> {
    run(console, move |caller| {
        let (experiment, shard) = (experiment.experiment(caller)?, shard.as_deref().map(str::parse).transpose()?);
        reply(&DryRun::new(&Sweep::new(&experiment, &experiment.folder(out)?, shard))?)
    })
}

/// What the command prints after a sweep. A folder that is not finished is an error.
#[pyfunction]
pub(crate) fn overview(console: &Bound<PyAny>, folder: PathBuf) -> PyResult<String> {
    run(console, move |_| {
        Results::require_finished(&folder)?;
        Ok(Overview::read(&folder)?.to_string())
    })
}

#[pyfunction]
pub(crate) fn status(console: &Bound<PyAny>, folder: PathBuf, options: Vec<String>) -> PyResult<Reply> {
    run(console, move |caller| {
        let status = Status::read(&folder, parse::<ShardCount>(&options)?.shards)?;
        caller.say_all(status.notices.clone());
        reply(&status)
    })
}

#[pyfunction]
pub(crate) fn draws(console: &Bound<PyAny>, experiment: Settings, out: PathBuf) -> PyResult<()> {
    run(console, move |caller| write_draws(&experiment.experiment(caller)?, &out, caller))
}

#[pyfunction]
pub(crate) fn replay(console: &Bound<PyAny>, experiment: Settings, options: Vec<String>) -> PyResult<Vec<u8>> {
    run(console, move |caller| {
        let arguments: ReplayArguments = parse(&options)?;
        json_lines([arguments.replay(&experiment.experiment(caller)?)?])
    })
}
