//! Whether each estimator's worst measured risk follows `ρ`.

use std::collections::HashMap;

use rayon::prelude::*;
use welfare_core::{Regime, log_factor};

use super::{Check, Finding, Judgement, Verdict, yardstick};
use crate::results::Results;
use crate::summary::SummaryRow;

/// A risk must be a tenth below the yardstick's to count as a gain, which Monte Carlo error alone seldom gives.
const TRIVIAL_SHARE: f64 = 0.9;
/// Halfway between the slope at the paper's rate, 0, and a plug-in's, 1.
const STEEPEST_SLOPE: f64 = 0.5;

/// For each design and estimator, in their first order, the row with the largest value over patterns.
pub fn worst_cases<'a>(
    rows: impl IntoIterator<Item = &'a SummaryRow>,
    value: impl Fn(&SummaryRow) -> Option<f64>,
) -> Vec<&'a SummaryRow> {
    let (mut worst, mut places) = (Vec::new(), HashMap::new());
    for row in rows.into_iter().filter(|row| value(row).is_some()) {
        let numbers = [row.epsilon, row.level, row.treatment_probability].map(f64::to_bits);
        let place =
            *places.entry((&row.estimator, row.n, row.d, numbers, row.target, row.bounds)).or_insert(worst.len());
        match worst.get_mut(place) {
            None => worst.push(row),
            Some(held) if value(row) > value(held) => *held = row,
            Some(_) => {}
        }
    }
    worst
}

/// The slope of a least-squares line.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Slope {
    /// The slope.
    pub value: f64,
    /// The larger of its standard errors from the residuals and from the Monte Carlo errors.
    pub se: f64,
}

impl Slope {
    /// The slope of `ln(mse / scale)` on `ln x`, where `place` gives a row's `x` and `scale`. Nothing
    /// without two values of `x`.
    pub fn of_risk<'a>(
        rows: impl IntoIterator<Item = &'a SummaryRow>,
        place: impl Fn(&SummaryRow) -> Option<(f64, f64)>,
    ) -> Option<Self> {
        let point = |row: &SummaryRow| {
            let ((x, scale), mse) = (place(row)?, row.mse.value.filter(|mse| *mse > 0.0)?);
            // One squared normal error has the relative standard deviation √2.
            Some([
                libm::log(x),
                libm::log(mse / scale),
                row.mse.mcse.map_or(std::f64::consts::SQRT_2, |mcse| mcse / mse),
            ])
        };
        let points: Vec<_> = rows.into_iter().filter_map(point).collect();
        points.iter().find(|point| point[0] != points[0][0])?;
        let sum = |term: &dyn Fn(&[f64; 3]) -> f64| points.iter().map(term).sum::<f64>();
        let count = points.len() as f64;
        let (x, y) = (sum(&|point| point[0]) / count, sum(&|point| point[1]) / count);
        let spread = sum(&|point| (point[0] - x) * (point[0] - x));
        let value = sum(&|point| (point[0] - x) * (point[1] - y)) / spread;
        let square = |value: f64| value * value;
        let residual = if count > 2.0 {
            sum(&|point| square(point[1] - y - value * (point[0] - x))) / (count - 2.0) / spread
        } else {
            0.0
        };
        Some(Self { value, se: residual.max(sum(&|point| square((point[0] - x) * point[2] / spread))).sqrt() })
    }

    /// The slope of `ln(risk/ρ)` on `ln L` over the dense cells. It is 1 for a plug-in, and 0 at the paper's rate.
    pub fn of_log_gain<'a>(worst: impl IntoIterator<Item = &'a SummaryRow>) -> Option<Self> {
        Self::of_risk(worst, |row| {
            Some((log_factor(row.d as f64), row.rho.filter(|_| row.regime == Some(Regime::Dense))?))
        })
    }

    /// Whether it is above a value by three standard errors.
    fn exceeds(self, value: f64) -> bool {
        self.value - 3.0 * self.se > value
    }
}

fn judge(row: &SummaryRow, (low, high): (f64, f64)) -> Option<Judgement> {
    let (mse, rho, yardstick) = (row.mse.value?, row.rho?, yardstick(row)?.worst_mse);
    let verdict = match mse / rho {
        ratio if !(low..=high).contains(&ratio) => Verdict::Fail,
        _ if mse >= TRIVIAL_SHARE * yardstick || row.evaluation_block == 0 => Verdict::Trivial,
        _ => Verdict::Pass,
    };
    let figures = [
        ("mse", mse),
        ("rho", rho),
        ("ratio", mse / rho),
        ("band_low", low),
        ("band_high", high),
        ("baseline_only_mse", yardstick),
    ];
    Some((verdict, figures.map(|(name, value)| (name, Some(value))).into()))
}

pub(super) fn check(results: &Results) -> Vec<Finding<'_>> {
    let Some(band) = results.rate_band else { return Vec::new() };
    let mut worst = worst_cases(&results.rows, |row| row.mse.value);
    let mut findings: Vec<_> =
        worst.par_iter().filter_map(|row| Some(Finding::new(results, row, Check::Rate, judge(row, band)?))).collect();
    worst.sort_by_key(|row| &row.estimator);
    for rows in worst.chunk_by(|a, b| a.estimator == b.estimator) {
        let Some(slope) = Slope::of_log_gain(rows.iter().copied()) else { continue };
        let verdict = if slope.exceeds(STEEPEST_SLOPE) { Verdict::Fail } else { Verdict::Pass };
        let finding = Finding::new(
            results,
            rows[0],
            Check::Rate,
            (verdict, vec![("slope", Some(slope.value)), ("slope_se", Some(slope.se))]),
        );
        findings.push(Finding {
            row: None,
            remark: Some("the slope of ln(risk/ρ) on ln L over the dense cells"),
            ..finding
        });
    }
    findings
}
