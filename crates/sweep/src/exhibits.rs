//! The little that figures need beyond the summary's rows. It travels in the summary's metadata,
//! so that every figure can be drawn without the replicates or the store.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use welfare_core::{Design, Layout};
use welfare_tables::Result;

use crate::store::Reader;
use crate::work::{Work, require_computed, require_fit};

const ZIPPER_LENGTH: u64 = 100;
const MAX_ESTIMATORS: usize = 12;

/// One estimator's first intervals at ties, in the largest design that has any.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Zipper {
    /// The estimator's label.
    pub estimator: String,
    /// The cell's design.
    pub design: Design,
    /// What the intervals should cover.
    pub truth: f64,
    /// Each replicate's raw estimate, and the ends of its interval.
    pub intervals: Vec<[f64; 3]>,
}

/// The bias of one estimator's per-column rule, in the largest design.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct BiasCurve {
    /// The estimator's label.
    pub estimator: String,
    /// The design that it was fitted to.
    pub design: Design,
    /// Contrasts and biases, both in units of `d / (δ√n)`.
    pub points: Vec<(f64, f64)>,
}

/// Samples for the zipper plot and the plot of the kink.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Exhibits {
    /// One for each estimator.
    pub zippers: Vec<Zipper>,
    /// One for each estimator that uses vector messages.
    pub biases: Vec<BiasCurve>,
    /// A digest of each label's estimator and options, which tells namesakes in two folders apart.
    /// A user's function that has no `version` has none.
    pub definitions: BTreeMap<String, String>,
    /// The labels whose estimators have constants or an objective of the user's choosing.
    pub customised: Vec<String>,
}

impl Exhibits {
    /// `count` gives the number of a row's replicates.
    pub(crate) fn gather(work: Work, reader: &mut Reader, count: impl Fn(usize) -> u64) -> Result<Self> {
        let (experiment, rows) = (work.experiment, &work.experiment.rows);
        // One row for each estimator, in the design with the largest `d` and then the largest `t`.
        let largest = |eligible: &dyn Fn(usize) -> bool| {
            let designs = (0..rows.len()).filter(|row| eligible(*row)).map(|row| rows[row].design);
            let design = designs.max_by_key(|design| (design.d(), design.t().to_bits()));
            let mut chosen: Vec<_> =
                (0..rows.len()).filter(|row| Some(rows[*row].design) == design && eligible(*row)).collect();
            chosen.sort_by_key(|row| rows[*row].estimator);
            chosen.dedup_by_key(|row| rows[*row].estimator);
            chosen
                .into_iter()
                .take(MAX_ESTIMATORS)
                .map(|row| (row, rows[row].design, experiment.entries(&rows[row]).1.label.clone()))
        };
        let identified =
            experiment.estimators.iter().filter(|entry| entry.external().is_none_or(|own| own.is_identified()));
        let definitions = identified.map(|entry| (entry.label.clone(), format!("{:x}", entry.key))).collect();
        let customised = experiment
            .estimators
            .iter()
            .filter(|entry| entry.built_in().map_or(true, |estimator| estimator.is_customised()))
            .map(|entry| entry.label.clone())
            .collect();
        let mut exhibits = Self { definitions, customised, ..Self::default() };
        let is_tied =
            |row: usize| count(row) > 0 && matches!(experiment.entries(&rows[row]).0.pattern.layout, Layout::Ties);
        for (row, design, estimator) in largest(&is_tied) {
            let (job, entry) = (&work.plan.jobs[row], experiment.entries(&rows[row]).1);
            let computed = require_computed(reader, job)?;
            let replies = reader.replies(job.draws, 0..count(row).min(ZIPPER_LENGTH))?;
            if let Some(replies) = replies.filter(|replies| replies.have_intervals(entry)) {
                let estimates = replies.estimates(computed.clipping(&design, entry));
                let intervals =
                    estimates.into_iter().map(|(raw, estimate)| [raw, estimate.lower, estimate.upper]).collect();
                exhibits.zippers.push(Zipper { estimator, design, truth: computed.truth, intervals });
            }
        }
        for (row, design, estimator) in largest(&|row| experiment.entries(&rows[row]).1.external().is_none()) {
            let procedure = require_fit(reader, experiment, &rows[row])?.procedure;
            if procedure.blocks().evaluation > 0 {
                let (sigma, reach) = (design.sigma(), design.model().largest_effect().min(8.0 * design.sigma()));
                let contrasts: Vec<f64> = (0..=96).map(|step| reach * f64::from(step) / 96.0).collect();
                let points = contrasts
                    .iter()
                    .zip(procedure.rule_bias(&contrasts))
                    .map(|(tau, bias)| (tau / sigma, bias / sigma));
                exhibits.biases.push(BiasCurve { estimator, design, points: points.collect() });
            }
        }
        Ok(exhibits)
    }
}
