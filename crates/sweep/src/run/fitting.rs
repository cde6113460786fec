//! The first stage of a sweep: fits, and each row's computed columns.

use std::sync::atomic::{AtomicU64, Ordering};

use rayon::prelude::*;
use welfare_tables::{Result, Stop};

use crate::computed::{Fit, KnownBounds, require_numbers};
use crate::experiment::{Experiment, Row};
use crate::plan::{Shard, Share, fit_key};
use crate::records::ComputedRecord;
use crate::store::Store;
use crate::work::{Work, read_fit};

/// The most fits in one task. Their costs differ a hundredfold, so longer tasks would leave threads idle.
const FITS_IN_A_TASK: usize = 16;

/// A row's computed columns, which are all finite.
fn predict(experiment: &Experiment, row: &Row, fit: &Fit) -> Result<ComputedRecord> {
    let (pattern, entry) = experiment.entries(row);
    let computed = fit.on(pattern)?;
    require_numbers(&computed.describe(&row.design, pattern, entry, row.engine, experiment.seed), entry)?;
    Ok(computed.into())
}

/// Stores what the shares' rows lack, and returns the number of fits made. One fit serves all of a design's patterns.
pub(super) fn compute(work: Work, store: &Store, shares: &[Share], shard: Option<Shard>) -> Result<u64> {
    let Work { experiment, plan, observer, .. } = work;
    let keys = |row: usize| (fit_key(experiment, &experiment.rows[row]), plan.jobs[row].computed, row);
    let mut wanted: Vec<_> = shares.iter().map(|share| keys(share.row)).collect();
    wanted.sort_unstable();
    wanted.dedup_by_key(|(_, computed, _)| *computed);
    let groups: Vec<_> = wanted.chunk_by(|a, b| a.0 == b.0).collect();
    observer.stage("fitting", wanted.len() as u64);
    let (fitted, bounds) = (AtomicU64::new(0), KnownBounds::default());
    groups.into_par_iter().with_max_len(FITS_IN_A_TASK).try_for_each_init(
        || store.reader(),
        |reader, group| -> Result<()> {
            let (key, row) = (group[0].0, &experiment.rows[group[0].2]);
            let fit = match read_fit(reader, experiment, row)? {
                Some(fit) => fit,
                None => {
                    let fit = Fit::sharing(&row.design, experiment.entries(row).1, &bounds)?;
                    fitted.fetch_add(1, Ordering::Relaxed);
                    store.add_value(key, &fit.record())?;
                    fit
                }
            };
            group.par_iter().try_for_each_init(
                || store.reader(),
                |reader, &(_, key, row)| {
                    match reader.value::<ComputedRecord>(key)? {
                        None => store.add_value(key, &predict(experiment, &experiment.rows[row], &fit)?)?,
                        // With a copy of its own, a shard stays done when another's journal is lost.
                        Some(record) if shard.is_some() && !reader.has_own_copy(key)? => {
                            store.add_value(key, &record)?
                        }
                        Some(_) => {}
                    }
                    observer.advance(1);
                    Stop::check()
                },
            )
        },
    )?;
    Ok(fitted.into_inner())
}
