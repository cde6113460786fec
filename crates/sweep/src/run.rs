//! Does the work that the store lacks.

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};

use rayon::prelude::*;
use welfare_core::Simulation;
use welfare_tables::{Error, Result};

use crate::announcement::Announced;
use crate::computed::{Computed, Fit, require_numbers};
use crate::experiment::{Experiment, blame, cell_name};
use crate::plan::{Job, Plan, Shard, Share, fit_key, replicate_cost};
use crate::publish::{Publisher, check_strangers};
use crate::store::{Folder, Manifest, PIECE, Reader, Store, remove_if_present};

/// The nominal nanoseconds of work in one record, which is what a kill costs each thread.
const PIECE_COST: f64 = 2e7;

/// Follows a sweep.
pub trait Observer: Sync {
    /// A stage with this much work begins.
    fn stage(&self, name: &'static str, work: u64);
    /// Some of the stage's work is done.
    fn advance(&self, work: u64);
    /// Something that the user should know, such as a damaged file that was made good.
    fn notice(&self, message: &str);
}

/// An [`Observer`] that shows nothing.
pub struct Silent;

impl Observer for Silent {
    fn stage(&self, _: &'static str, _: u64) {}
    fn advance(&self, _: u64) {}
    fn notice(&self, _: &str) {}
}

/// What a sweep had to do.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Outcome {
    /// The estimators that it fitted.
    pub fitted: u64,
    /// The replicates that it drew.
    pub drawn: u64,
    /// The replicates that it found in the store.
    pub reused: u64,
}

/// Removes what was drawn from the summary of a result folder, and returns the files that it removed.
pub type Tidy = fn(&Path) -> Result<Vec<PathBuf>>;

/// An experiment, or one shard of it, and the folder that its results go to.
pub struct Sweep<'a> {
    pub(crate) experiment: &'a Experiment,
    pub(crate) folder: Folder,
    pub(crate) plan: Plan,
    pub(crate) shard: Option<Shard>,
    pub(crate) tidy: Tidy,
}

/// Replicates of one row that are still to be drawn, and the nominal cost of each.
struct Gap {
    row: usize,
    replicates: Range<u64>,
    cost: f64,
}

pub(crate) fn length(range: &Range<u64>) -> u64 {
    range.end - range.start
}

/// What the store holds of some shares of one row.
pub(crate) struct Holding {
    pub(crate) computed: Computed,
    /// The number of replicates that are wanted, and those of them that the store lacks.
    pub(crate) wanted: u64,
    pub(crate) gaps: Vec<Range<u64>>,
}

impl Holding {
    /// Nothing if the row has not been computed.
    pub(crate) fn read(reader: &mut Reader, job: &Job, shares: &[Share]) -> Result<Option<Self>> {
        let Some(computed) = reader.value::<Computed>(job.computed)? else { return Ok(None) };
        let (count, mut wanted, mut gaps) = (job.replicates.count(&computed.prediction), 0, Vec::new());
        for range in shares.iter().map(|share| share.range(job, count)) {
            wanted += length(&range);
            gaps.extend(reader.gaps(job.draws, range)?);
        }
        Ok(Some(Self { computed, wanted, gaps }))
    }

    pub(crate) fn missing(&self) -> u64 {
        self.gaps.iter().map(length).sum()
    }
}

impl<'a> Sweep<'a> {
    /// Plans the work, and touches no file.
    pub fn new(experiment: &'a Experiment, folder: &Path, shard: Option<Shard>) -> Self {
        Self { experiment, folder: Folder::new(folder), plan: Plan::new(experiment), shard, tidy: |_| Ok(Vec::new()) }
    }

    /// Has `tidy` called just before the summary gives way to one with other content.
    #[must_use]
    pub fn before_replacing(self, tidy: Tidy) -> Self {
        Self { tidy, ..self }
    }

    /// Refuses a folder that this sweep may not use. It writes nothing.
    pub(crate) fn admit(&self) -> Result<()> {
        self.folder.admit(self.experiment)?;
        check_strangers(&self.folder)
    }

    /// Does what is missing on rayon's threads and, unless this is a shard, publishes the results.
    ///
    /// The process may be killed at any moment. A later run goes on from the last finished piece.
    pub fn run(&self, observer: &dyn Observer) -> Result<Outcome> {
        self.admit()?;
        if let Some(notice) = self.folder.marker_notice()? {
            observer.notice(notice);
        }
        self.folder.claim(self.experiment)?;
        let waiting = || observer.notice("another sweep is running in this folder; waiting for it to end");
        let _lock = self.shard.is_none().then(|| self.folder.lock(waiting)).transpose()?;
        let announced = Announced::new(&self.folder, self.experiment, &self.plan, self.shard)?;
        let outcome = self.complete(observer);
        // Some bad settings show only when they are fitted, drawn or summarised. The earlier results then stand.
        if let Err(Error::Input(_)) = outcome {
            announced.retract()?;
        }
        outcome
    }

    fn complete(&self, observer: &dyn Observer) -> Result<Outcome> {
        let prefix = self.shard.map_or("sweep-".into(), |shard| format!("shard-{}-of-{}-", shard.index, shard.count));
        let mut store = Store::open(&self.folder, &prefix)?;
        let outcome = self.fill(&mut store, observer)?;
        store.sync()?;
        if self.shard.is_none() {
            Publisher::new(self, &store, observer)?.publish()?;
            remove_if_present(&self.folder.standing())?;
        }
        Ok(outcome)
    }

    fn fill(&self, store: &mut Store, observer: &dyn Observer) -> Result<Outcome> {
        let shares = self.plan.shares_of(self.shard);
        let fitted = self.compute(store, &shares, observer)?;
        store.settle();
        let (wanted, gaps) = self.find_gaps(store, &shares)?;
        store.notices().difference(&Manifest::read(&self.folder).reported).for_each(|notice| observer.notice(notice));
        self.draw(store, &gaps, observer)?;
        store.settle();
        let drawn = gaps.iter().map(|gap| length(&gap.replicates)).sum();
        Ok(Outcome { fitted, drawn, reused: wanted - drawn })
    }

    /// Fits and predicts. An estimator is fitted once to a design, for all its patterns.
    fn compute(&self, store: &Store, shares: &[Share], observer: &dyn Observer) -> Result<u64> {
        let (rows, jobs) = (&self.experiment.rows, &self.plan.jobs);
        let mut wanted: Vec<_> = shares
            .iter()
            .map(|share| (fit_key(self.experiment, &rows[share.row]), jobs[share.row].computed, share.row))
            .collect();
        wanted.sort_unstable();
        wanted.dedup_by_key(|(_, computed, _)| *computed);
        let groups: Vec<_> = wanted.chunk_by(|a, b| a.0 == b.0).collect();
        observer.stage("fitting", wanted.len() as u64);
        let fitted = AtomicU64::new(0);
        groups.into_par_iter().with_max_len(16).try_for_each_init(
            || store.reader(),
            |reader, group| -> Result<()> {
                let (key, row) = (group[0].0, &rows[group[0].2]);
                let fit = match reader.value(key)? {
                    Some(fit) => fit,
                    None => {
                        let fit = Fit::new(&row.design, self.experiment.entries(row).1)?;
                        fitted.fetch_add(1, Ordering::Relaxed);
                        store.add_value(key, &fit).map(|()| fit)?
                    }
                };
                group.par_iter().try_for_each_init(
                    || store.reader(),
                    |reader, &(_, key, row)| {
                        match reader.value::<Computed>(key)? {
                            None => store.add_value(key, &self.predict(&fit, row)?)?,
                            // With a copy of its own, a shard stays done when another's journal is lost.
                            Some(computed) if self.shard.is_some() && !reader.has_own_copy(key)? => {
                                store.add_value(key, &computed)?;
                            }
                            Some(_) => {}
                        }
                        observer.advance(1);
                        Ok(())
                    },
                )
            },
        )?;
        Ok(fitted.into_inner())
    }

    /// A row's computed columns, which are all finite.
    fn predict(&self, fit: &Fit, row: usize) -> Result<Computed> {
        let (experiment, row) = (self.experiment, &self.experiment.rows[row]);
        let (pattern, entry) = experiment.entries(row);
        let computed = fit.on(pattern)?;
        require_numbers(&computed.describe(&row.design, pattern, entry, experiment.engine, experiment.seed), entry)?;
        Ok(computed)
    }

    /// The number of replicates that are wanted, and those of them to draw.
    fn find_gaps(&self, store: &Store, shares: &[Share]) -> Result<(u64, Vec<Gap>)> {
        let found = shares.par_chunk_by(|a, b| a.row == b.row).map_init(
            || store.reader(),
            |reader, shares| {
                let (number, job) = (shares[0].row, &self.plan.jobs[shares[0].row]);
                let Holding { computed, wanted, gaps } =
                    Holding::read(reader, job, shares)?.ok_or_else(|| reader.changed())?;
                let (row, blocks) =
                    (&self.experiment.rows[number], [computed.blocks.pilot, computed.blocks.evaluation]);
                let blocks = blocks.iter().filter(|people| **people > 0).count() as u32;
                let cost = replicate_cost(self.experiment.engine, &row.design, self.experiment.entries(row).0, blocks);
                Ok((
                    wanted,
                    gaps.into_iter().map(|replicates| Gap { row: number, replicates, cost }).collect::<Vec<_>>(),
                ))
            },
        );
        let found = found.collect::<Result<Vec<_>>>()?;
        let wanted = found.iter().map(|(count, _)| count).sum();
        // Rows that differ only in their labels have one key, and are drawn once.
        let key = |gap: &Gap| self.plan.jobs[gap.row].draws;
        let mut gaps: Vec<Gap> = found.into_iter().flat_map(|(_, gaps)| gaps).collect();
        gaps.sort_unstable_by_key(|gap| (key(gap), gap.replicates.start));
        gaps.dedup_by(|next, first| {
            let joins = key(next) == key(first) && next.replicates.start <= first.replicates.end;
            first.replicates.end = first.replicates.end.max(if joins { next.replicates.end } else { 0 });
            joins
        });
        Ok((wanted, gaps))
    }

    fn draw(&self, store: &Store, gaps: &[Gap], observer: &dyn Observer) -> Result<()> {
        let work = |gap: &Gap, replicates: &Range<u64>| length(replicates).saturating_mul(gap.cost as u64);
        observer.stage("simulating", gaps.iter().map(|gap| work(gap, &gap.replicates)).fold(0, u64::saturating_add));
        gaps.par_iter().with_max_len(4).try_for_each_init(
            || store.reader(),
            |reader, gap| {
                let (row, job) = (&self.experiment.rows[gap.row], &self.plan.jobs[gap.row]);
                let fit: Fit = reader.require(fit_key(self.experiment, row))?;
                let simulation = self.experiment.simulation(row, &fit)?;
                let size = ((PIECE_COST / gap.cost) as u64).clamp(job.batch, PIECE) / job.batch * job.batch;
                let pieces = (gap.replicates.start / size) as usize..gap.replicates.end.div_ceil(size) as usize;
                pieces.into_par_iter().with_max_len(1).try_for_each(|piece| {
                    let replicates = gap.replicates.start.max(piece as u64 * size)
                        ..gap.replicates.end.min((piece as u64 + 1) * size);
                    let estimates = simulation
                        .raw_estimates_by(replicates.clone(), |parts, draw| parts.into_par_iter().map(draw).collect());
                    let (pattern, entry) = self.experiment.entries(row);
                    require_finite(&estimates, replicates.start, || {
                        format!("{}: `{}` in cell {}", entry.place, entry.label, cell_name(&row.design, pattern))
                    })?;
                    store.add_draws(job.draws, replicates.start, &estimates)?;
                    observer.advance(work(gap, &replicates));
                    Ok(())
                })
            },
        )
    }
}

/// Refuses an estimate whose fourth power, which a standard error needs, is not finite.
fn require_finite(estimates: &[f64], first: u64, who: impl FnOnce() -> String) -> Result<()> {
    let is_sound = |estimate: &f64| estimate.abs() < 1e70;
    if estimates.iter().fold(true, |all, estimate| all & is_sound(estimate)) {
        return Ok(());
    }
    let place = estimates.iter().take_while(|estimate| is_sound(estimate)).count();
    let (replicate, estimate) = (first + place as u64, estimates[place]);
    Err(Error::Input(format!(
        "{}: replicate {replicate} gives the estimate {estimate:e}, which is not finite or is too large to summarise",
        who()
    )))
}

impl Experiment {
    pub(crate) fn simulation(&self, row: &crate::experiment::Row, fit: &Fit) -> Result<Simulation> {
        let entry = self.entries(row).0;
        let population = entry.pattern.population(&fit.procedure);
        blame(
            &entry.place,
            &row.design,
            population.and_then(|population| Simulation::new(&fit.procedure, &population, self.engine, self.seed)),
        )
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_non_finite_estimate_is_an_error_that_names_its_replicate() {
        for bad in [f64::NAN, f64::INFINITY, -1e200] {
            assert!(
                super::require_finite(&[0.5, bad], 10, String::new).unwrap_err().to_string().contains("replicate 11")
            );
        }
        assert!(super::require_finite(&[0.5, -1e30], 10, String::new).is_ok());
    }
}
