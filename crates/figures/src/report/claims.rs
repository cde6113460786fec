//! Claims, each with a decision rule that turns results into a verdict.

use std::fmt::{self, Display, Formatter};

use serde::Serialize;
use welfare_core::{PatternKind, Regime};
use welfare_sweep::{Finding, Slope, SummaryRow, worst_cases};
use welfare_tables::grouped;

use crate::numbers::extremes;
use crate::pool::{Group, design_key, group_by};

/// The fewest replicates by which a risk is judged. With fewer, its standard error is itself a guess.
pub(super) const LEAST_REPLICATES: u64 = 30;

/// What the results say of a claim. It displays as the report's words.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Ruling {
    /// The results bear it out.
    Held,
    /// It held, and would have held for an estimator that uses no vector message.
    Trivial,
    /// The evidence is too weak to say, as with too few replicates.
    Undecided,
    /// The results contradict it.
    Failed,
    /// No row bears on it.
    Untested,
}

impl Display for Ruling {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        out.pad(match self {
            Self::Held => "held",
            Self::Trivial => "held trivially",
            Self::Undecided => "undecided",
            Self::Failed => "failed",
            Self::Untested => "not tested",
        })
    }
}

/// The kind of evidence that a claim rests on. It displays as the report's words.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Basis {
    /// Simulated replicates, with their Monte Carlo error.
    Measured,
    /// Simulated replicates, beside a bound that takes column sums to be independent normals.
    MeasuredAgainstNormalLimit,
    /// Computed for the designs that were run, with no approximation.
    Exact,
    /// Computed with column sums taken to be independent normals, and so approximate.
    NormalLimit,
}

impl Display for Basis {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        out.pad(match self {
            Self::Measured => "measured",
            Self::MeasuredAgainstNormalLimit => "measured, against a bound in the normal limit",
            Self::Exact => "computed exactly",
            Self::NormalLimit => "computed in the normal limit",
        })
    }
}

/// A ruling and its evidence, or nothing if the results do not bear on the claim.
pub(super) type Outcome = Option<(Ruling, String)>;

/// A group's rows, and the findings of `check` about them.
pub(super) struct Evidence<'a> {
    pub(super) group: &'a Group<'a>,
    pub(super) findings: Vec<&'a Finding<'a>>,
}

pub(super) struct Claim {
    pub(super) name: &'static str,
    pub(super) statement: &'static str,
    pub(super) basis: Basis,
    pub(super) rule: &'static str,
    pub(super) needs: &'static str,
    pub(super) judge: fn(&Evidence) -> Outcome,
}

pub(super) fn held_if(holds: bool) -> Ruling {
    if holds { Ruling::Held } else { Ruling::Failed }
}

/// Each design's largest measured MSE over patterns, where there are enough replicates to judge it by.
pub(super) fn largest<'a>(rows: impl IntoIterator<Item = &'a SummaryRow>) -> Vec<&'a SummaryRow> {
    worst_cases(rows, |row| row.mse.value.filter(|_| row.replicates >= LEAST_REPLICATES))
}

/// The rows of designs that were measured at the least-favourable pattern. Only there does a small
/// risk say anything of the worst case.
pub(super) fn searched<'a>(rows: impl IntoIterator<Item = &'a SummaryRow>) -> Vec<&'a SummaryRow> {
    let designs = group_by(rows.into_iter().filter(|row| row.replicates >= LEAST_REPLICATES), |row| design_key(row));
    designs
        .into_iter()
        .filter(|rows| rows.iter().any(|row| row.kind == PatternKind::LeastFavourable))
        .flatten()
        .collect()
}

/// The largest MSE of each design that was measured at the least-favourable pattern.
pub(super) fn worst<'a>(rows: impl IntoIterator<Item = &'a SummaryRow>) -> Vec<&'a SummaryRow> {
    largest(searched(rows))
}

/// The dense designs with 16 strata or more, if their `d` spans a factor of 16. With fewer strata
/// the baseline block's noise hides how the risk grows.
pub(super) fn wide_and_dense(mut rows: Vec<&SummaryRow>) -> Option<Vec<&SummaryRow>> {
    rows.retain(|row| row.regime == Some(Regime::Dense) && row.d >= 16);
    extremes(rows.iter().map(|row| row.d as f64)).is_some_and(|(low, high)| high >= 16.0 * low).then_some(rows)
}

pub(super) fn count(number: usize, noun: &str) -> String {
    format!("{} {noun}{}", grouped(number as u64), if number == 1 { "" } else { "s" })
}

pub(super) fn slope_text(slope: Slope) -> String {
    format!("{:.3} (SE {:.3})", slope.value, slope.se).replace('-', "−")
}
