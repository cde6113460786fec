//! The risk of `minimax` against the channel's bound. Either side can fail.

use std::collections::HashSet;

use welfare_sweep::{Check, SummaryRow, Verdict, worst_cases};

use super::claims::{Evidence, LEAST_REPLICATES, Outcome, Ruling, count};
use crate::numbers::{extremes, from_to, strata};
use crate::pool::{design_key, group_by};

/// The largest relative standard error at which a design still tests its factor.
const COARSEST_ERROR: f64 = 0.1;

/// A row's risk over the channel's bound.
struct Ratio<'a> {
    row: &'a SummaryRow,
    value: f64,
    /// Whether it is below 1, or above the claimed factor, by more than its error allows.
    fails: bool,
    /// Whether its error is small enough for a pass to mean something.
    is_precise: bool,
}

/// The rows of `minimax` with its default tuning, those that were run at ties alone among them.
fn of_minimax<'a>(evidence: &Evidence<'a>) -> Vec<&'a SummaryRow> {
    evidence.group.of_family_among(&evidence.group.all_rows, &["minimax"])
}

pub(super) fn measured(evidence: &Evidence) -> Outcome {
    let label = &of_minimax(evidence).first()?.estimator;
    let findings = evidence.findings.iter().filter(|finding| finding.check == Check::Channel);
    let ratios = findings.filter_map(|finding| {
        let row = finding.row.filter(|row| row.estimator == *label && row.replicates >= LEAST_REPLICATES)?;
        let is_precise = row.raw_mse.mcse? <= COARSEST_ERROR * row.raw_mse.value?;
        Some(Ratio { row, value: finding.figure("ratio")?, fails: finding.verdict == Verdict::Fail, is_precise })
    });
    judge("raw_mse", &ratios.collect::<Vec<_>>())
}

pub(super) fn computed(evidence: &Evidence) -> Outcome {
    let bounded = of_minimax(evidence).into_iter().filter(|row| row.channel_bound > Some(0.0));
    let ratios = worst_cases(bounded, |row| row.worst_mse).into_iter().filter_map(|row| {
        let value = row.worst_mse? / row.channel_bound?;
        let fails = row.undercuts_channel_bound() || row.claimed_factor().is_some_and(|factor| value > factor);
        Some(Ratio { row, value, fails, is_precise: true })
    });
    judge("worst_mse", &ratios.collect::<Vec<_>>())
}

/// The range of some ratios that share a claimed factor, in words.
fn range_text(alike: &[&Ratio]) -> Option<String> {
    let range = from_to(extremes(alike.iter().map(|ratio| ratio.value))?);
    let designs = alike.iter().map(|ratio| design_key(ratio.row)).collect::<HashSet<_>>().len();
    let claimed = alike[0].row.claimed_factor().map_or("no factor".into(), |factor| factor.to_string());
    Some(format!("{range} over {} where {claimed} is claimed", count(designs, "design")))
}

fn judge(column: &str, ratios: &[Ratio]) -> Outcome {
    let largest = strata(ratios.iter().map(|ratio| ratio.row.d).max()?);
    let factor = |ratio: &Ratio| ratio.row.claimed_factor().unwrap_or(f64::INFINITY);
    let mut classes = group_by(ratios, |ratio| factor(ratio).to_bits());
    classes.sort_by(|a, b| factor(a[0]).total_cmp(&factor(b[0])));
    let ranges = classes.iter().filter_map(|alike| range_text(alike)).collect::<Vec<_>>().join("; ");
    let failures = ratios.iter().filter(|ratio| ratio.fails).count();
    let ruling = if failures > 0 {
        Ruling::Failed
    } else if ratios.iter().any(|ratio| ratio.is_precise && ratio.row.claimed_factor().is_some()) {
        Ruling::Held
    } else {
        Ruling::Undecided
    };
    Some((ruling, format!("Up to d = {largest}, {column}/channel_bound is {ranges}. Failures: {failures}.")))
}
