//! Whether the measured worst case lies above the channel's bound and, for `minimax`, close to it.

use welfare_core::Regime;

use super::agreement::Allowances;
use super::bounds::{PEAK_SHARE, is_worst_case};
use super::{Check, Finding, Verdict};
use crate::results::Results;
use crate::summary::SummaryRow;

impl SummaryRow {
    /// The factor within which `minimax` is claimed to meet `channel_bound` at this design, if any is.
    pub fn claimed_factor(&self) -> Option<f64> {
        match self.regime? {
            Regime::Dense if self.d >= 256 => Some(1.25),
            _ => (self.d >= 16 && self.t >= 200.0).then_some(1.6),
        }
    }
}

/// `alpha` is that of the agreement check.
pub(super) fn judge<'a>(results: &'a Results, row: &'a SummaryRow, alpha: f64) -> Option<Finding<'a>> {
    let (bound, mse) = (row.channel_bound.filter(|_| is_worst_case(row))?, row.raw_mse.value?);
    let allowance = Allowances::new(&row.prediction()?, row.replicates, alpha).mse;
    let is_plain_minimax = row.family == "minimax" && !results.exhibits.customised.contains(&row.estimator);
    let factor = row.claimed_factor().filter(|_| is_plain_minimax);
    let remark = if mse + allowance < PEAK_SHARE * bound {
        Some("raw_mse is below channel_bound")
    } else if factor.is_some_and(|factor| mse - allowance > factor * bound) {
        Some("raw_mse is above the claimed multiple of channel_bound")
    } else {
        None
    };
    let figures = vec![
        ("raw_mse", Some(mse)),
        ("channel_bound", Some(bound)),
        ("ratio", Some(mse / bound)),
        ("claimed_factor", factor),
        ("mse_allowance", Some(allowance)),
    ];
    let verdict = if remark.is_some() { Verdict::Fail } else { Verdict::Pass };
    Some(Finding { remark, ..Finding::new(results, row, Check::Channel, (verdict, figures)) })
}
