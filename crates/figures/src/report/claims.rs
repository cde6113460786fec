//! Claims, each with a decision rule that turns results into a verdict.

use serde::Serialize;
use welfare_core::{PatternKind, Regime};
use welfare_sweep::{Finding, Slope, SummaryRow, worst_cases};

use super::{of_ours, of_the_paper};
use crate::numbers::{grouped, printed};
use crate::pool::{Group, Pool, design_key, group_by};

#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Ruling {
    Held,
    /// It held, and would have held for an estimator that uses no vector message.
    Trivial,
    /// It is about a limit, which these sizes neither contradict nor can establish.
    Limit,
    /// There are too few replicates.
    Undecided,
    Failed,
    Untested,
}

/// A ruling and its evidence, or nothing if the results do not bear on the claim.
pub(super) type Outcome = Option<(Ruling, String)>;

/// A group's rows, and the findings of `check` about them.
pub(super) struct Evidence<'a> {
    pub(super) group: &'a Group<'a>,
    pub(super) findings: Vec<&'a Finding<'a>>,
}

pub(super) struct Claim {
    pub(super) statement: &'static str,
    pub(super) rule: &'static str,
    pub(super) needs: &'static str,
    pub(super) judge: fn(&Evidence) -> Outcome,
}

#[derive(Serialize)]
pub(super) struct Line {
    whose: &'static str,
    statement: &'static str,
    setting: String,
    rule: &'static str,
    evidence: String,
    ruling: Ruling,
}

pub(super) fn held_if(holds: bool) -> Ruling {
    if holds { Ruling::Held } else { Ruling::Failed }
}

/// Each design's largest measured MSE over patterns, where there are 30 replicates to judge it by.
pub(super) fn largest<'a>(rows: impl IntoIterator<Item = &'a SummaryRow>) -> Vec<&'a SummaryRow> {
    worst_cases(rows, |row| row.mse.value.filter(|_| row.replicates >= 30))
}

/// The rows of designs that were measured at the least-favourable pattern. Only there does a small
/// risk say anything of the worst case.
pub(super) fn searched<'a>(rows: impl IntoIterator<Item = &'a SummaryRow>) -> Vec<&'a SummaryRow> {
    let designs = group_by(rows.into_iter().filter(|row| row.replicates >= 30), |row| design_key(row));
    designs
        .into_iter()
        .filter(|rows| rows.iter().any(|row| row.kind == PatternKind::LeastFavourable))
        .flatten()
        .collect()
}

/// Each such design's largest MSE.
pub(super) fn worst<'a>(rows: impl IntoIterator<Item = &'a SummaryRow>) -> Vec<&'a SummaryRow> {
    largest(searched(rows))
}

/// The dense designs with 16 strata or more, if their `d` spans a factor of 16. With fewer strata
/// the baseline block's noise hides how the risk grows.
pub(super) fn wide_and_dense(mut rows: Vec<&SummaryRow>) -> Option<Vec<&SummaryRow>> {
    rows.retain(|row| row.regime == Some(Regime::Dense) && row.d >= 16);
    extremes(rows.iter().map(|row| row.d as f64)).is_some_and(|(low, high)| high >= 16.0 * low).then_some(rows)
}

/// The least and the greatest of some values.
pub(super) fn extremes(values: impl IntoIterator<Item = f64>) -> Option<(f64, f64)> {
    values.into_iter().map(|value| (value, value)).reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)))
}

pub(super) fn from_to((low, high): (f64, f64)) -> String {
    if printed(low) == printed(high) { printed(low) } else { format!("{} to {}", printed(low), printed(high)) }
}

pub(super) fn count(number: usize, noun: &str) -> String {
    format!("{} {noun}{}", grouped(number as u64), if number == 1 { "" } else { "s" })
}

pub(super) fn slope_text(slope: Slope) -> String {
    format!("{:.3} (SE {:.3})", slope.value, slope.se).replace('-', "−")
}

/// One line for each claim and each group of comparable rows that bears on it.
pub(super) fn judge(pool: &Pool, findings: &[Finding]) -> Vec<Line> {
    let groups = pool.groups();
    let evidence = groups.iter().map(|group| {
        let findings = findings.iter().filter(|finding| finding.row.is_some_and(|row| row.model() == group.model));
        Evidence { group, findings: findings.collect() }
    });
    let (evidence, mut lines): (Vec<_>, _) = (evidence.collect(), Vec::new());
    let claims = of_the_paper::CLAIMS
        .iter()
        .map(|claim| ("paper", claim))
        .chain(of_ours::CLAIMS.iter().map(|claim| ("ours", claim)));
    for (whose, Claim { statement, rule, needs, judge }) in claims {
        let line = |setting, (ruling, evidence)| Line { whose, statement, setting, rule, evidence, ruling };
        let judged: Vec<_> =
            evidence.iter().filter_map(|evidence| Some(line(evidence.group.describe(), judge(evidence)?))).collect();
        lines.extend(judged.is_empty().then(|| line(String::new(), (Ruling::Untested, format!("It needs {needs}.")))));
        lines.extend(judged);
    }
    lines
}
