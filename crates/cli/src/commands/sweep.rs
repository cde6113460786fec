//! `welfare sweep`, `status`, `draws` and `replay`.

use std::path::Path;
use std::time::Instant;

use anyhow::{Result, ensure};
use welfare_figures::remove_drawn;
use welfare_sweep::{DryRun, Experiment, Overview, Replay, Status, Sweep, replay, write_draws};

use crate::arguments::{ReplayArguments, SweepArguments};
use crate::output::{print, say};
use crate::progress::Progress;

pub(super) fn sweep(arguments: &SweepArguments) -> Result<()> {
    let (start, experiment) = (Instant::now(), Experiment::open(&arguments.file)?);
    let folder = experiment.folder(arguments.out.clone())?;
    if arguments.print_folder {
        return print(folder.to_string_lossy());
    }
    let sweep = Sweep::new(&experiment, &folder, arguments.shard).before_replacing(remove_drawn);
    if arguments.dry_run {
        return print(DryRun::new(&sweep)?);
    }
    let outcome = sweep.run(&Progress::new())?;
    let note = outcome.note(&folder, arguments.shard, start.elapsed());
    if arguments.shard.is_none() {
        print(Overview::read(&folder)?)?;
    }
    say(note);
    Ok(())
}

pub(super) fn status(folder: &Path, shards: Option<u32>, array: bool) -> Result<()> {
    let status = Status::read(folder, shards)?;
    status.notices.iter().for_each(|notice| say(format!("note: {notice}")));
    if array {
        ensure!(status.shards.is_some(), "no shard has run in {}; give their number with --shards", folder.display());
        return print(status.array());
    }
    print(status)
}

pub(super) fn draws(file: &Path, out: &Path) -> Result<()> {
    write_draws(&Experiment::open(file)?, out, &Progress::new())?;
    say(format!("wrote {}", out.display()));
    Ok(())
}

impl ReplayArguments {
    /// Draws the replicate that the options name.
    pub fn replay(&self, experiment: &Experiment) -> welfare_tables::Result<Replay> {
        replay(experiment, &self.cell, &self.estimator, self.replicate)
    }
}
