//! What simulation says of an estimator's risk in one regime.

use std::collections::BTreeMap;

use serde::Serialize;
use welfare_core::{Regime, Target, log_factor};

use super::exponents::{self, Exponent, Observation};
use crate::check::is_worst_case;
use crate::results::Results;
use crate::summary::SummaryRow;

/// The range of `raw_mse / channel_bound` over designs, at the least favourable pattern.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
pub struct BoundRatios {
    /// The number of designs.
    pub designs: usize,
    /// The least ratio.
    pub least: f64,
    /// Its Monte Carlo standard error.
    pub least_mcse: f64,
    /// The largest ratio.
    pub largest: f64,
    /// Its Monte Carlo standard error.
    pub largest_mcse: f64,
}

/// One estimator's measured risk in one regime, with the paper's channel.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct MeasuredRisk {
    /// The regime.
    pub regime: Regime,
    /// The target.
    pub target: Target,
    /// The estimator's label.
    pub estimator: String,
    /// Nothing without a least favourable row that has a `channel_bound`.
    pub over_channel_bound: Option<BoundRatios>,
    /// The number of designs behind the exponents.
    pub designs: usize,
    /// Those of `t`, `d` and `L` that the designs tell apart.
    pub exponents: Vec<Exponent>,
}

/// Each design's row with the largest risk. Levels share their draws, so they count as one design.
///
/// The choice goes by the prediction where there is one, since the largest of several measurements is biased upwards.
fn worst_by_design<'a>(rows: impl Iterator<Item = &'a SummaryRow>) -> Vec<&'a SummaryRow> {
    let rank = |row: &SummaryRow| (row.predicted_mse.or(row.raw_mse.value), row.replicates);
    let mut worst = BTreeMap::new();
    for row in rows {
        let held = worst.entry((row.d, row.n, row.epsilon.to_bits())).or_insert(row);
        if rank(row) > rank(held) {
            *held = row;
        }
    }
    worst.into_values().collect()
}

fn bound_ratios(rows: &[&SummaryRow]) -> Option<BoundRatios> {
    let ratio = |row: &SummaryRow| {
        let bound = row.channel_bound.filter(|bound| *bound > 0.0)?;
        Some((row.raw_mse.value? / bound, row.raw_mse.mcse? / bound))
    };
    let usable = rows.iter().copied().filter(|row| is_worst_case(row) && ratio(row).is_some());
    let mut ratios: Vec<_> = worst_by_design(usable).into_iter().filter_map(ratio).collect();
    ratios.sort_by(|a, b| a.0.total_cmp(&b.0));
    let (&(least, least_mcse), &(largest, largest_mcse)) = ratios.first().zip(ratios.last())?;
    Some(BoundRatios { designs: ratios.len(), least, least_mcse, largest, largest_mcse })
}

fn observation(row: &SummaryRow) -> Option<Observation> {
    let (d, risk) = (row.d as f64, row.raw_mse.value.filter(|risk| *risk > 0.0)?);
    Some(Observation {
        sizes: [row.t, d, log_factor(d)],
        risk,
        mcse: row.raw_mse.mcse?,
        predicted: row.predicted_mse.filter(|risk| *risk > 0.0),
        rho: row.rho?,
    })
}

impl MeasuredRisk {
    /// One for each target and estimator that was simulated in the regime.
    pub fn in_regime(pooled: &[Results], regime: Regime) -> Vec<Self> {
        let mut groups: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for row in pooled.iter().flat_map(|results| &results.rows) {
            if row.regime == Some(regime) && row.groups == 1 && row.private && row.raw_mse.mcse.is_some() {
                groups.entry((row.target, &row.estimator)).or_default().push(row);
            }
        }
        let summarise = |((target, estimator), rows): ((Target, &String), Vec<&SummaryRow>)| {
            let observed: Vec<_> = worst_by_design(rows.iter().copied()).into_iter().filter_map(observation).collect();
            Self {
                regime,
                target,
                estimator: estimator.clone(),
                over_channel_bound: bound_ratios(&rows),
                designs: observed.len(),
                exponents: exponents::fit(&observed),
            }
        };
        groups.into_iter().map(summarise).collect()
    }

    pub(super) fn labels(&self) -> [String; 3] {
        [self.regime.to_string(), self.target.to_string(), self.estimator.clone()]
    }
}
