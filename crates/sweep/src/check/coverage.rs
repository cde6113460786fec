//! Whether intervals cover, by exact binomial bounds, and whether that means anything.

use rayon::prelude::*;
use welfare_core::{binomial_cdf, clopper_pearson_lower, clopper_pearson_upper};

use super::{Check, Finding, Judgement, Verdict, yardstick};
use crate::results::Results;
use crate::summary::SummaryRow;

/// A row passes only if a one-sided 95% bound shows its coverage. Each row stands alone, so this is not shared out.
const LOWER_BOUND_ALPHA: f64 = 0.05;

/// How far below the level a measured coverage must lie to fail, if any can.
fn detectable_shortfall(replicates: u64, level: f64, alpha: f64) -> Option<f64> {
    let fails = |covered| binomial_cdf(covered, replicates, level) < alpha;
    let (mut failing, mut passing) = (0, replicates);
    while passing - failing > 1 {
        let middle = failing.midpoint(passing);
        if fails(middle) {
            failing = middle;
        } else {
            passing = middle;
        }
    }
    fails(failing).then(|| level - failing as f64 / replicates as f64)
}

fn judge(row: &SummaryRow, alpha: f64) -> Option<Judgement> {
    let covered = row.covered()?;
    let (lower, upper) = (
        clopper_pearson_lower(covered, row.replicates, LOWER_BOUND_ALPHA),
        clopper_pearson_upper(covered, row.replicates, alpha),
    );
    let yardstick = yardstick(row)?;
    let radius = row.half_length()?;
    let verdict = if upper < row.level {
        Verdict::Fail
    } else if row.is_vacuous() {
        Verdict::Vacuous
    } else if lower < row.level {
        Verdict::Undecided
    } else if yardstick.is_coarse(radius, row.evaluation_block) {
        Verdict::Coarse
    } else {
        Verdict::Pass
    };
    let figures = vec![
        ("coverage", row.coverage.value),
        ("level", Some(row.level)),
        ("lower", Some(lower)),
        ("upper", Some(upper)),
        ("length", row.length.value),
        ("radius", Some(radius)),
        ("baseline_only_radius", Some(yardstick.radius)),
        ("detectable_shortfall", detectable_shortfall(row.replicates, row.level, alpha)),
    ];
    Some((verdict, figures))
}

/// `alpha` is the false-alarm rate of one row.
pub(super) fn check(results: &Results, alpha: f64) -> Vec<Finding<'_>> {
    results
        .rows
        .par_iter()
        .filter_map(|row| Some(Finding::new(results, row, Check::Coverage, judge(row, alpha)?)))
        .collect()
}
