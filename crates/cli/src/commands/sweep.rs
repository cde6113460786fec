//! `welfare sweep`, `status`, `draws` and `replay`.

use std::path::Path;
use std::time::Instant;

use anyhow::{Result, ensure};
use welfare_figures::remove_drawn;
use welfare_sweep::{DryRun, Experiment, Overview, Replay, Results, Status, Sweep, replay, write_draws};
use welfare_tables::read_settings;

use super::caller;
use crate::arguments::{ExperimentFile, ProgressLines, ReplayArguments, SweepArguments, WithText};
use crate::output::{print, print_as, say};
use crate::progress::Progress;

pub(super) fn open(ExperimentFile { file, place, ask }: &ExperimentFile) -> Result<Experiment> {
    Ok(Experiment::parse_with(place.as_ref().unwrap_or(file), &read_settings(file)?, &caller::methods(ask))?)
}

pub(super) fn sweep(arguments: &SweepArguments) -> Result<()> {
    let (start, experiment) = (Instant::now(), open(&arguments.experiment)?);
    let folder = experiment.folder(arguments.out.clone())?;
    if arguments.print_folder {
        return print(folder.to_string_lossy());
    }
    let sweep = Sweep::new(&experiment, &folder, arguments.shard).before_replacing(remove_drawn);
    if arguments.dry_run {
        return print(DryRun::new(&sweep)?);
    }
    let outcome = sweep.run(&Progress::new(arguments.progress))?;
    let note = outcome.note(&folder, arguments.shard, start.elapsed());
    if arguments.shard.is_none() {
        print(Overview::read(&folder)?)?;
    }
    say(note);
    Ok(())
}

pub(super) fn overview(folder: &Path) -> Result<()> {
    Results::require_finished(folder)?;
    print(Overview::read(folder)?)
}

pub(super) fn status(folder: &Path, shards: Option<u32>, array: bool, json: bool, text: WithText) -> Result<()> {
    let status = Status::read(folder, shards)?;
    status.notices.iter().for_each(|notice| say(format!("note: {notice}")));
    if array {
        ensure!(status.shards.is_some(), "no shard has run in {}; give their number with --shards", folder.display());
        return print(status.array());
    }
    print_as(json, text, [&status], &status)
}

pub(super) fn draws(experiment: &ExperimentFile, out: &Path, progress: ProgressLines) -> Result<()> {
    write_draws(&open(experiment)?, out, &Progress::new(progress))?;
    say(format!("wrote {}", out.display()));
    Ok(())
}

impl ReplayArguments {
    /// Draws the replicate that the options name.
    pub fn replay(&self, experiment: &Experiment) -> welfare_tables::Result<Replay> {
        replay(experiment, &self.cell, &self.estimator, self.replicate)
    }
}
