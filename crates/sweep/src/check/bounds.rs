//! Whether a row's worst-case risk and lower bounds keep the order that theory gives them.

use std::collections::HashMap;

use rayon::prelude::*;
use welfare_core::{Bounds, Interval, LowerBound, Model, PatternKind, Target};

use super::agreement::Allowances;
use super::{Check, Finding, Verdict};
use crate::results::Results;
use crate::summary::SummaryRow;

/// The relative slack between two computed figures. Each is accurate to about 10⁻⁴.
const SLACK: f64 = 1e-3;
/// `least-favourable` is a peak of the risk that has at least this share of the highest.
pub(super) const PEAK_SHARE: f64 = 0.99;

/// Whether the row has both figures, and the first is above the second.
fn exceeds(value: Option<f64>, limit: Option<f64>) -> bool {
    value.zip(limit).is_some_and(|(value, limit)| value > limit * (1.0 + SLACK))
}

impl SummaryRow {
    /// Whether `worst_mse` is below `channel_bound` by more than the 0.1% that rounding can explain.
    pub fn undercuts_channel_bound(&self) -> bool {
        exceeds(self.channel_bound, self.worst_mse)
    }
}

/// Whether the row's population attains `worst_mse`.
///
/// With wider bounds or with groups no population need do so, and another baseline lowers the signs' variance.
pub(crate) fn is_worst_case(row: &SummaryRow) -> bool {
    row.kind == PatternKind::LeastFavourable
        && row.bounds == Bounds::Paper
        && row.groups == 1
        && row.baseline.is_none_or(|baseline| baseline == 0.5)
}

/// The least `worst_mse` that the row's procedure can have, whatever the row's pattern.
fn least_worst_mse(row: &SummaryRow) -> Option<f64> {
    if row.baseline_block + row.pilot_block + row.evaluation_block == 0 {
        // A constant misses one end of the range by half its width.
        Some(row.model().width() * row.model().width() / 4.0)
    } else if row.interval == Interval::Certified {
        // The certified radius is never above Chebyshev's.
        row.radius.map(|radius| (1.0 - row.level) * radius * radius)
    } else {
        None
    }
}

/// The measured raw MSE, less what chance may have added to it.
fn least_raw_mse(row: &SummaryRow, alpha: f64) -> Option<f64> {
    Some(row.raw_mse.value? - Allowances::new(&row.prediction()?, row.replicates, alpha).mse)
}

/// The first inequality that the row breaks, in words.
fn broken(row: &SummaryRow, fresh: LowerBound, alpha: f64) -> Option<&'static str> {
    let faults = [
        (exceeds(row.predicted_mse, row.worst_mse), "predicted_mse is above worst_mse"),
        (exceeds(least_worst_mse(row), row.worst_mse), "worst_mse is below what the radius implies"),
        (exceeds(least_raw_mse(row, alpha), row.worst_mse), "raw_mse is above worst_mse"),
        (
            is_worst_case(row) && exceeds(row.worst_mse.map(|worst| PEAK_SHARE * worst), row.predicted_mse),
            "the least favourable pattern does not attain worst_mse",
        ),
        (exceeds(row.lower_bound, Some(fresh.risk)), "lower_bound is above what the design gives"),
        (exceeds(row.length_lower_bound, Some(fresh.length)), "length_lower_bound is above what the design gives"),
        (exceeds(row.lower_bound, row.worst_mse), "lower_bound is above worst_mse"),
        (row.undercuts_channel_bound(), "channel_bound is above worst_mse"),
        (
            row.interval == Interval::Certified
                && exceeds(row.length_lower_bound, row.radius.map(|radius| 2.0 * radius)),
            "length_lower_bound is above the certified interval's length",
        ),
    ];
    faults.into_iter().find_map(|(is_broken, words)| is_broken.then_some(words))
}

fn judge<'a>(results: &'a Results, row: &'a SummaryRow, fresh: LowerBound, alpha: f64) -> Finding<'a> {
    let remark = broken(row, fresh, alpha);
    let figures = vec![
        ("worst_mse", row.worst_mse),
        ("predicted_mse", row.predicted_mse),
        ("raw_mse", row.raw_mse.value),
        ("lower_bound", row.lower_bound),
        ("recomputed_lower_bound", Some(fresh.risk)),
        ("length_lower_bound", row.length_lower_bound),
        ("recomputed_length_lower_bound", Some(fresh.length)),
        ("radius", row.radius),
    ];
    let verdict = if remark.is_some() { Verdict::Fail } else { Verdict::Pass };
    Finding { remark, ..Finding::new(results, row, Check::Bounds, (verdict, figures)) }
}

/// A row's design, in a form that can be hashed.
fn design_key(row: &SummaryRow) -> (u64, u64, [u64; 3], Target, Bounds) {
    let Model { target, bounds, treatment_probability, level } = row.model();
    (row.n, row.d, [row.epsilon, treatment_probability, level].map(f64::to_bits), target, bounds)
}

/// Judges every row, simulated or not. `alpha` is that of the agreement check.
pub(super) fn check(results: &Results, alpha: f64) -> Vec<Finding<'_>> {
    let designs: HashMap<_, _> = results.rows.iter().map(|row| (design_key(row), row)).collect();
    let fresh: HashMap<_, _> =
        designs.into_par_iter().map(|(key, row)| (key, LowerBound::optimised(&row.design()))).collect();
    results.rows.iter().map(|row| judge(results, row, fresh[&design_key(row)], alpha)).collect()
}
