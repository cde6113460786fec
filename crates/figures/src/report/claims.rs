//! Claims, each with a decision rule that turns results into a verdict.

use serde::Serialize;
use welfare_sweep::{Finding, Slope, SummaryRow, worst_cases};

use super::{of_ours, of_the_paper};
use crate::numbers::{grouped, printed};
use crate::pool::{Group, Pool};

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

/// Each design's largest measured MSE over patterns.
pub(super) fn worst<'a>(rows: impl IntoIterator<Item = &'a SummaryRow>) -> Vec<&'a SummaryRow> {
    worst_cases(rows, |row| row.mse.value)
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
