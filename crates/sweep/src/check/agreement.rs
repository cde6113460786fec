//! Whether the raw error's measured mean and mean square are as predicted.
//!
//! The allowances come from predicted moments, never from the sample's: where a rare event carries
//! the risk, most samples miss it and have a small standard error. Each allowance is a normal
//! bound for the bulk, plus the most that one rare column can add, by Markov's inequality on its
//! eighth moment. The normal part makes the false-alarm rate approximate.

use welfare_core::{Prediction, normal_upper_quantile};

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
    pub(super) fn new(predicted: &Prediction, replicates: u64, alpha: f64) -> Self {
        let (count, z) = (replicates as f64, normal_upper_quantile(alpha / 8.0));
        let variance = (predicted.mse - predicted.bias * predicted.bias).max(0.0) + f64::EPSILON * predicted.mse;
        let rare = predicted.tail * libm::pow(count / (alpha / 2.0), 0.125);
        Self {
            bias: z * (variance / count).sqrt() + rare / count + BIAS_ACCURACY * predicted.mse.sqrt() + ROUNDING,
            mse: z * predicted.squared_error_sd / count.sqrt()
                + (z * z * variance + rare * (rare + 2.0 * predicted.bias.abs())) / count
                + MSE_ACCURACY * predicted.mse
                + ROUNDING * ROUNDING,
        }
    }
}

/// `alpha` is the row's false-alarm rate. A row without predictions is not judged.
pub(super) fn judge(row: &SummaryRow, alpha: f64) -> Option<Judgement> {
    let (bias, mse) = (row.raw_bias.value?, row.raw_mse.value?);
    let predicted = row.prediction()?;
    let Allowances { bias: bias_allowance, mse: mse_allowance } = Allowances::new(&predicted, row.replicates, alpha);
    let agrees = (bias - predicted.bias).abs() <= bias_allowance
        && (predicted.least_mse.min(predicted.mse) - mse_allowance..=predicted.mse + mse_allowance).contains(&mse);
    let figures = [
        ("raw_bias", bias),
        ("predicted_bias", predicted.bias),
        ("bias_allowance", bias_allowance),
        ("raw_mse", mse),
        ("predicted_mse", predicted.mse),
        ("least_predicted_mse", predicted.least_mse),
        ("mse_allowance", mse_allowance),
    ];
    Some((if agrees { Verdict::Pass } else { Verdict::Fail }, figures.map(|(name, value)| (name, Some(value))).into()))
}
