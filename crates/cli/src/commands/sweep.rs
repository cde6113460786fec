//! `welfare sweep`, `status` and `draws`.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::Instant;

use anyhow::{Result, ensure};
use indicatif::DecimalBytes;
use welfare_figures::{brief, grouped, remove_stale};
use welfare_sweep::{Experiment, Results, Status, Sweep, write_draws};
use welfare_tables::At;

use crate::arguments::SweepArguments;
use crate::output::{Extent, aligned, or_dash, print, say};
use crate::progress::Progress;

/// The most cells that a dry run lists, and the most rows that a sweep prints one by one.
const LISTED_CELLS: usize = 1000;
const LISTED_ROWS: usize = 24;

fn duration(seconds: f64) -> String {
    match seconds {
        ..120.0 => format!("{} s", brief(seconds)),
        ..7200.0 => format!("{} min", brief(seconds / 60.0)),
        _ => format!("{} h", brief(seconds / 3600.0)),
    }
}

fn dry_run(sweep: &Sweep) -> Result<()> {
    let (forecast, count) = (sweep.forecast()?, sweep.cells().count());
    let cells = sweep.cells().take(LISTED_CELLS).map(|(cell, design, pattern, estimators)| {
        let regime = or_dash(design.rate().map(|rate| rate.regime));
        [
            cell,
            design.n().to_string(),
            design.d().to_string(),
            design.epsilon().to_string(),
            regime,
            pattern.label.clone(),
            estimators.join(", "),
        ]
    });
    let more = if count > LISTED_CELLS {
        format!("and {} more cells\n", grouped((count - LISTED_CELLS) as u64))
    } else {
        String::new()
    };
    print(format!(
        "{}{more}\n{} cells, {} summary rows, {} replicates, of which {} are still to draw\n\
         expected time: about {} on {} threads\nexpected disk space: about {}",
        aligned(["cell", "n", "d", "epsilon", "regime", "pattern", "estimators"], cells),
        grouped(count as u64),
        grouped(forecast.rows),
        grouped(forecast.replicates),
        grouped(forecast.missing),
        duration(forecast.time.as_secs_f64()),
        rayon::current_num_threads(),
        DecimalBytes(forecast.bytes)
    ))
}

/// A few rows one by one, or else their ranges for each estimator and regime.
fn overview(folder: &Path) -> Result<String> {
    let (mut first, mut ranges) = (Vec::new(), BTreeMap::<_, (u64, [Extent; 5])>::new());
    Results::for_each_row(folder, |row| {
        let ratio = row.mse.value.zip(row.rho).map(|(mse, rho)| mse / rho);
        let (count, extents) = ranges.entry((row.estimator.clone(), row.regime)).or_default();
        let values = [row.mse.value, ratio, row.predicted_mse, row.coverage.value, row.length.value];
        (*count, *extents) = (*count + 1, std::array::from_fn(|column| extents[column].with(values[column])));
        first.extend((first.len() <= LISTED_ROWS).then_some((row, values)));
    })?;
    if first.len() <= LISTED_ROWS {
        let rows = first.into_iter().map(|(row, values)| {
            let [mse, ratio, predicted, coverage, length] = values.map(|value| or_dash(value.map(brief)));
            [
                row.n.to_string(),
                row.d.to_string(),
                row.epsilon.to_string(),
                row.pattern,
                row.estimator,
                mse,
                ratio,
                predicted,
                coverage,
                length,
            ]
        });
        return Ok(aligned(
            ["n", "d", "epsilon", "pattern", "estimator", "mse", "mse/rho", "predicted raw mse", "coverage", "length"],
            rows,
        ));
    }
    let rows = ranges.into_iter().map(|((estimator, regime), (count, extents))| {
        let [mse, ratio, predicted, coverage, length] = extents.map(Extent::text);
        [estimator, or_dash(regime), grouped(count), mse, ratio, predicted, coverage, length]
    });
    Ok(aligned(["estimator", "regime", "rows", "mse", "mse/rho", "predicted raw mse", "coverage", "length"], rows))
}

/// Removes the figures and the report that this program drew in a result folder, and returns them.
fn remove_drawn(folder: &Path) -> welfare_tables::Result<Vec<PathBuf>> {
    let (figures, report) = (folder.join("figures"), folder.join("report.html"));
    let mut removed = if figures.is_dir() { remove_stale(&figures, true, &[])? } else { Vec::new() };
    if fs::read_to_string(&report).is_ok_and(|page| page.contains("<title>Welfare under local privacy:")) {
        fs::remove_file(&report).at(&report)?;
        removed.push(report);
    }
    Ok(removed)
}

pub(super) fn sweep(arguments: &SweepArguments) -> Result<()> {
    let (start, experiment) = (Instant::now(), Experiment::open(&arguments.file)?);
    let folder = arguments.out.clone().map_or_else(|| experiment.default_folder(), Ok)?;
    if arguments.print_folder {
        return print(folder.to_string_lossy());
    }
    let sweep = Sweep::new(&experiment, &folder, arguments.shard).before_replacing(remove_drawn);
    if arguments.dry_run {
        return dry_run(&sweep);
    }
    let outcome = sweep.run(&Progress::new())?;
    let [fitted, drawn, reused] = [outcome.fitted, outcome.drawn, outcome.reused].map(grouped);
    let work = format!(
        "{fitted} fits made, {drawn} replicates drawn and {reused} reused, in {}",
        duration(start.elapsed().as_secs_f64())
    );
    if let Some(shard) = arguments.shard {
        say(format!(
            "{}: shard {shard} is done: {work}. After the last shard, run the sweep without --shard.",
            folder.display()
        ));
        return Ok(());
    }
    print(overview(&folder)?)?;
    say(format!("{}: {work}", folder.display()));
    Ok(())
}

pub(super) fn status(folder: &Path, shards: Option<u32>, array: bool) -> Result<()> {
    let status = Status::read(folder, shards)?;
    status.notices.iter().for_each(|notice| say(format!("note: {notice}")));
    if array {
        ensure!(status.shards.is_some(), "no shard has run in {}; give their number with --shards", folder.display());
        return print(status.array());
    }
    let state = match (status.rows.0 == status.rows.1, status.is_published) {
        (true, true) => "finished",
        (true, false) => "unfinished: all work is done; run the sweep without --shard to summarise it",
        (false, _) => "unfinished: run the sweep again to go on",
    };
    let shards = status.shards.map(|count| {
        let missing = if status.missing_shards.is_empty() { "none".into() } else { status.array() };
        format!("shards: {} of {count} done\nmissing shards: {missing}", count as usize - status.missing_shards.len())
    });
    let [rows, replicates] =
        [status.rows, status.replicates].map(|(done, wanted)| format!("{} of {} done", grouped(done), grouped(wanted)));
    print(format!("{state}\nrows: {rows}\nreplicates: {replicates}\n{}", shards.unwrap_or_default()))
}

pub(super) fn draws(file: &Path, out: &Path) -> Result<()> {
    ensure!(
        welfare_tables::Form::of(out) == Ok(welfare_tables::Form::Parquet),
        "--out {}: the table is Parquet, so its name must end in .parquet",
        out.display()
    );
    write_draws(&Experiment::open(file)?, out, &Progress::new())?;
    say(format!("wrote {}", out.display()));
    Ok(())
}
