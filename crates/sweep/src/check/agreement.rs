//! Whether the raw error's measured mean and mean square are as predicted.
//!
//! The allowances come from predicted moments, never from the sample's: where a rare event carries
//! the risk, most samples miss it and have a small standard error. Each allowance is a normal
//! bound for the bulk, plus the most that one rare column can add, by Markov's inequality on its
//! eighth moment. The normal part makes the false-alarm rate approximate.

use welfare_core::normal_upper_quantile;

use super::{Judgement, Verdict};
use crate::summary::SummaryRow;

/// The relative accuracy of the predicted MSE, and that of the predicted bias against the RMSE.
const MSE_ACCURACY: f64 = 1e-4;
const BIAS_ACCURACY: f64 = 1e-5;
/// What rounding leaves of an error that is 0.
const ROUNDING: f64 = 1e-14;

/// How far a row's measured raw bias and raw MSE may lie from their predictions.
pub(super) struct Allowances {
    bias: f64,
    pub(super) mse: f64,
}

impl Allowances {
    /// `alpha` is the row's false-alarm rate. Half goes to the four normal tails and half to the rare column.
    pub(super) fn new(row: &SummaryRow, alpha: f64) -> Self {
        let (count, z) = (row.replicates as f64, normal_upper_quantile(alpha / 8.0));
        let variance =
            (row.predicted_mse - row.predicted_bias * row.predicted_bias).max(0.0) + f64::EPSILON * row.predicted_mse;
        let rare = row.predicted_tail * libm::pow(count / (alpha / 2.0), 0.125);
        Self {
            bias: z * (variance / count).sqrt() + rare / count + BIAS_ACCURACY * row.predicted_mse.sqrt() + ROUNDING,
            mse: z * row.predicted_squared_error_sd / count.sqrt()
                + (z * z * variance + rare * (rare + 2.0 * row.predicted_bias.abs())) / count
                + MSE_ACCURACY * row.predicted_mse
                + ROUNDING * ROUNDING,
        }
    }
}

/// `alpha` is the row's false-alarm rate.
pub(super) fn judge(row: &SummaryRow, alpha: f64) -> Option<Judgement> {
    let (bias, mse) = (row.raw_bias.value?, row.raw_mse.value?);
    let Allowances { bias: bias_allowance, mse: mse_allowance } = Allowances::new(row, alpha);
    let agrees = (bias - row.predicted_bias).abs() <= bias_allowance
        && (row.least_predicted_mse.min(row.predicted_mse) - mse_allowance..=row.predicted_mse + mse_allowance)
            .contains(&mse);
    let figures = [
        ("raw_bias", bias),
        ("predicted_bias", row.predicted_bias),
        ("bias_allowance", bias_allowance),
        ("raw_mse", mse),
        ("predicted_mse", row.predicted_mse),
        ("least_predicted_mse", row.least_predicted_mse),
        ("mse_allowance", mse_allowance),
    ];
    Some((if agrees { Verdict::Pass } else { Verdict::Fail }, figures.map(|(name, value)| (name, Some(value))).into()))
}
