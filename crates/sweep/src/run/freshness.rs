//! Keeps a user's estimator from mixing its answers with those of an earlier self.
//!
//! Its key holds its command and the files that the command names, but not all that it depends on.
//! So stored work is tried before it is reused. One process wrote each journal, with one version
//! of the estimator, so one batch is run again from each. If any answer differs, the estimator
//! moves to its next *generation*, which is part of its keys and is recorded in the store.

use std::collections::{BTreeMap, BTreeSet};

use rayon::prelude::*;
use welfare_tables::Result;

use crate::experiment::{EstimatorEntry, Experiment};
use crate::external::Programs;
use crate::key::{Key, key};
use crate::plan::Share;
use crate::replies::Replies;
use crate::store::{Reader, Store};
use crate::work::{Work, require_computed, require_fit};

/// The key of the record that says that an estimator has reached a generation.
fn generation_key(entry: &EstimatorEntry, generation: u32) -> Key {
    key(&("generation", entry.key, generation))
}

/// The generation in force for each of an experiment's estimators. A built-in one stays at 0.
pub(super) fn generations(experiment: &Experiment, store: &Store) -> Result<Vec<u32>> {
    let mut reader = store.reader();
    let of_entry = |entry: &EstimatorEntry| {
        let mut generation = 0;
        while entry.external().is_some() && reader.value::<u32>(generation_key(entry, generation + 1))?.is_some() {
            generation += 1;
        }
        Ok(generation)
    };
    experiment.estimators.iter().map(of_entry).collect()
}

/// A stored batch to run again.
struct Sample {
    row: usize,
    first: u64,
    replies: Replies,
}

/// By estimator and journal, one batch among those that the shares would reuse.
fn samples(work: Work, reader: &mut Reader, shares: &[Share]) -> Result<BTreeMap<(usize, u32), Sample>> {
    let mut samples = BTreeMap::new();
    for share in shares {
        let (row, job) = (&work.experiment.rows[share.row], &work.plan.jobs[share.row]);
        if work.experiment.entries(row).1.external().is_none() {
            continue;
        }
        let replicates = share.range(job, job.replicates.count(&require_computed(reader, job)?.prediction));
        for record in reader.records(job.draws, replicates) {
            if !samples.contains_key(&(row.estimator, record.journal))
                && let Some(mut replies) = reader.replies_of(record)?
            {
                replies.numbers.truncate(job.batch as usize * replies.width);
                samples
                    .insert((row.estimator, record.journal), Sample { row: share.row, first: record.start, replies });
            }
        }
    }
    Ok(samples)
}

/// Why a sample's work cannot be reused, if it cannot.
fn objection(work: Work, store: &Store, sample: &Sample, programs: &Programs) -> Result<Option<&'static str>> {
    let row = &work.experiment.rows[sample.row];
    if work.experiment.entries(row).1.external().is_some_and(|external| !external.is_identified()) {
        return Ok(Some("has no `version` to tell its stored work by"));
    }
    let method =
        programs.method(work.experiment, row, require_fit(&mut store.reader(), work.experiment, row)?.blocks)?;
    let replicates = sample.first..sample.first + sample.replies.len() as u64;
    let answers =
        work.experiment.simulation(row, &method)?.answers(replicates).map_err(|cause| method.failure(&cause))?;
    let cause = "now answers a stored batch differently: it has changed, or it draws random numbers without its `seed`";
    Ok((Replies::of_answers(&answers) != sample.replies).then_some(cause))
}

/// Moves each estimator whose stored work cannot be reused to its next generation. Returns whether any was.
pub(super) fn retire_stale_work(work: Work, store: &Store, shares: &[Share], programs: &Programs) -> Result<bool> {
    let samples: Vec<_> = samples(work, &mut store.reader(), shares)?.into_iter().collect();
    let objections =
        samples.par_iter().map(|((estimator, _), sample)| Ok((*estimator, objection(work, store, sample, programs)?)));
    let stale: BTreeSet<_> = objections
        .collect::<Result<Vec<_>>>()?
        .into_iter()
        .filter_map(|(estimator, cause)| Some((estimator, cause?)))
        .collect();
    let generations = generations(work.experiment, store)?;
    for (estimator, cause) in &stale {
        let (entry, next) = (&work.experiment.estimators[*estimator], generations[*estimator] + 1);
        work.observer.notice(&format!("`{}` {cause}. All its work is done again, under a new key", entry.label));
        store.add_value(generation_key(entry, next), &next)?;
    }
    Ok(!stale.is_empty())
}
