//! The second stage of a sweep: the replicates that the store lacks.

use std::ops::Range;
use std::time::{Duration, Instant};

use rayon::prelude::*;
use welfare_core::{Batch, pieces};
use welfare_tables::{Error, Result, Stop};

use crate::computed::Fit;
use crate::cost;
use crate::external::{LARGEST_ESTIMATE, Programs};
use crate::plan::Share;
use crate::replies::Replies;
use crate::store::{PIECE, Store};
use crate::work::{Holding, Work, engine_used, length, require_fit};

/// The nominal nanoseconds of work in one record, which is what a kill costs each thread.
const PIECE_COST: f64 = 2e7;
/// The longest that a user's estimator's answers wait to be stored, since their cost cannot be guessed.
const LONGEST_UNSTORED: Duration = Duration::from_millis(100);
/// The most gaps in one task, so that a few long rows do not fall to one thread.
const GAPS_IN_A_TASK: usize = 4;

/// Replicates of one row that are still to be drawn.
pub(super) struct Gap {
    row: usize,
    replicates: Range<u64>,
    /// The nominal cost of each.
    cost: f64,
}

impl Gap {
    /// The nominal cost of those of some replicates that are in the gap.
    fn work(&self, replicates: &Range<u64>) -> u64 {
        (replicates.end.min(self.replicates.end) - replicates.start).saturating_mul(self.cost as u64)
    }

    /// Its replicates, cut at the multiples of a size.
    fn pieces(&self, size: u64) -> impl IndexedParallelIterator<Item = Range<u64>> {
        let Range { start, end } = self.replicates;
        let numbers = (start / size) as usize..end.div_ceil(size) as usize;
        numbers
            .into_par_iter()
            .with_max_len(1)
            .map(move |piece| start.max(piece as u64 * size)..end.min((piece as u64 + 1) * size))
    }

    /// The replicates in one record: a whole number of batches.
    fn piece_size(&self, batch: u64) -> u64 {
        ((PIECE_COST / self.cost) as u64).clamp(batch, PIECE) / batch * batch
    }
}

/// Joins gaps that touch or overlap. Rows that differ only in their labels have one key, and are drawn once.
fn merged(work: Work, mut gaps: Vec<Gap>) -> Vec<Gap> {
    let key = |gap: &Gap| work.plan.jobs[gap.row].draws;
    gaps.sort_unstable_by_key(|gap| (key(gap), gap.replicates.start));
    let mut merged: Vec<Gap> = Vec::new();
    for gap in gaps {
        match merged.last_mut() {
            Some(last) if key(last) == key(&gap) && gap.replicates.start <= last.replicates.end => {
                last.replicates.end = last.replicates.end.max(gap.replicates.end);
            }
            _ => merged.push(gap),
        }
    }
    merged
}

/// The number of replicates that are wanted, and those of them to draw.
pub(super) fn find_gaps(work: Work, store: &Store, shares: &[Share]) -> Result<(u64, Vec<Gap>)> {
    let found = shares.par_chunk_by(|a, b| a.row == b.row).map_init(
        || store.reader(),
        |reader, shares| {
            let (number, experiment) = (shares[0].row, work.experiment);
            let holding = Holding::read(reader, &work.plan.jobs[number], shares)?.ok_or_else(|| reader.changed())?;
            let (row, blocks) = (&experiment.rows[number], cost::vector_blocks(holding.computed.blocks));
            let cost =
                cost::replicate(engine_used(reader, experiment, row)?, &row.design, experiment.entries(row).0, blocks);
            let gaps = holding.gaps.into_iter().map(|replicates| Gap { row: number, replicates, cost });
            Ok((holding.wanted, gaps.collect::<Vec<_>>()))
        },
    );
    let found = found.collect::<Result<Vec<_>>>()?;
    let wanted = found.iter().map(|(count, _)| count).sum();
    Ok((wanted, merged(work, found.into_iter().flat_map(|(_, gaps)| gaps).collect())))
}

/// Draws and stores the gaps' replicates, and returns their number.
pub(super) fn draw(work: Work, store: &Store, gaps: &[Gap], programs: &Programs) -> Result<u64> {
    work.observer.stage("simulating", gaps.iter().map(|gap| gap.work(&gap.replicates)).fold(0, u64::saturating_add));
    gaps.par_iter().with_max_len(GAPS_IN_A_TASK).try_for_each_init(
        || store.reader(),
        |reader, gap| {
            let row = &work.experiment.rows[gap.row];
            let fit = require_fit(reader, work.experiment, row)?;
            match work.experiment.entries(row).1.external() {
                Some(_) => ask_estimator(work, store, gap, &fit, programs),
                None => apply_rule(work, store, gap, &fit),
            }
        },
    )?;
    Ok(gaps.iter().map(|gap| length(&gap.replicates)).sum())
}

fn apply_rule(work: Work, store: &Store, gap: &Gap, fit: &Fit) -> Result<()> {
    let (row, job) = (&work.experiment.rows[gap.row], &work.plan.jobs[gap.row]);
    let simulation = work.experiment.simulation(row, &fit.procedure)?;
    gap.pieces(gap.piece_size(job.batch)).try_for_each(|replicates| {
        // One replicate can take minutes, so a stop skips its other parts. The check below then discards it.
        let in_parallel = |parts: Range<u64>, draw: &(dyn Fn(u64) -> Vec<f64> + Sync)| {
            parts.into_par_iter().filter(|_| Stop::check().is_ok()).map(draw).collect()
        };
        let replies = if fit.procedure.has_second_rule() {
            Replies { width: 2, numbers: simulation.estimates_and_centres_by(replicates.clone(), in_parallel) }
        } else {
            Replies::of_estimates(simulation.raw_estimates_by(replicates.clone(), in_parallel))
        };
        Stop::check()?;
        require_finite(&replies, replicates.start, || work.experiment.describe(row))?;
        store.add_replies(job.draws, replicates.start, &replies)?;
        work.observer.advance(gap.work(&replicates));
        Ok(())
    })
}

/// A batch is stored whole, even where the row ends inside it, so a gap always starts at a batch.
fn ask_estimator(work: Work, store: &Store, gap: &Gap, fit: &Fit, programs: &Programs) -> Result<()> {
    let (row, job) = (&work.experiment.rows[gap.row], &work.plan.jobs[gap.row]);
    let (method, batch) = (programs.method(work.experiment, row, fit.blocks)?, Batch::whole_size(row.design.d()));
    let simulation = work.experiment.simulation(row, &method)?;
    // The estimator may be slow, so even a short gap is shared among the threads.
    let even_share = length(&gap.replicates).div_ceil(rayon::current_num_threads() as u64).next_multiple_of(batch);
    gap.pieces(gap.piece_size(batch).min(even_share)).try_for_each(|piece| {
        let (mut first, mut answers, mut since) = (piece.start, Vec::new(), Instant::now());
        for replicates in pieces(piece.start..piece.end.next_multiple_of(batch), batch) {
            let outcome = simulation.answers(replicates.clone()).map(|new| answers.extend(new));
            let is_due = outcome.is_err() || replicates.end >= piece.end || since.elapsed() >= LONGEST_UNSTORED;
            if is_due && !answers.is_empty() {
                let done = first..first + answers.len() as u64;
                store.add_replies(job.draws, first, &Replies::of_answers(&answers))?;
                work.observer.advance(gap.work(&done));
                (first, answers, since) = (done.end, Vec::new(), Instant::now());
            }
            outcome.map_err(|cause| method.failure(&cause))?;
        }
        Ok(())
    })
}

/// Refuses an estimate that is too large to summarise.
fn require_finite(replies: &Replies, first: u64, who: impl FnOnce() -> String) -> Result<()> {
    let estimates = &replies.numbers;
    let is_sound = |estimate: &f64| estimate.abs() < LARGEST_ESTIMATE;
    if estimates.iter().fold(true, |all, estimate| all & is_sound(estimate)) {
        return Ok(());
    }
    let place = estimates.iter().take_while(|estimate| is_sound(estimate)).count();
    let (replicate, estimate) = (first + (place / replies.width) as u64, estimates[place]);
    Err(Error::Input(format!(
        "{}: replicate {replicate} gives the estimate {estimate:e}, which is not finite or is too large to summarise",
        who()
    )))
}

#[cfg(test)]
mod tests {
    use super::{Replies, require_finite};

    #[test]
    fn a_non_finite_estimate_is_an_error_that_names_its_replicate() {
        for bad in [f64::NAN, f64::INFINITY, -1e200] {
            for (width, numbers) in [(1, vec![0.5, bad]), (2, vec![0.5, 0.5, 0.5, bad])] {
                let error = require_finite(&Replies { width, numbers }, 10, String::new).unwrap_err();
                assert!(error.to_string().contains("replicate 11"));
            }
        }
        assert!(require_finite(&Replies::of_estimates(vec![0.5, -1e30]), 10, String::new).is_ok());
    }
}
