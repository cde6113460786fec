//! Verdicts on results: coverage, agreement with predictions, the rate, and the order of the bounds.

mod agreement;
mod bounds;
mod channel;
mod coverage;
mod rate;
mod review;

use std::collections::HashMap;

use serde::ser::{Serialize, SerializeMap, Serializer};
use welfare_core::Yardstick;

pub(crate) use self::bounds::is_worst_case;
pub use self::rate::{Slope, worst_cases};
pub use self::review::Review;
use crate::results::Results;
use crate::summary::SummaryRow;
pub use crate::verdict::{Check, Verdict};

/// The chance that the coverage check, or the agreement check, fails any of the rows of correct results.
pub const FALSE_ALARM_RATE: f64 = 0.001;

/// One verdict, and the figures behind it.
#[derive(Debug, Clone)]
pub struct Finding<'a> {
    /// The results that it is about.
    pub results: &'a Results,
    /// The estimator's label.
    pub estimator: &'a str,
    /// The row, unless it is about all rows of the estimator.
    pub row: Option<&'a SummaryRow>,
    /// The question.
    pub check: Check,
    /// The answer.
    pub verdict: Verdict,
    /// Whether `expect-fail` makes the estimator a control, whose failures here do not count.
    pub is_control: bool,
    /// The figures, by name.
    pub figures: Vec<(&'static str, Option<f64>)>,
    /// The verdict in words, if it is about all rows of the estimator or names a broken bound.
    pub remark: Option<&'static str>,
}

impl<'a> Finding<'a> {
    fn new(results: &'a Results, row: &'a SummaryRow, check: Check, (verdict, figures): Judgement) -> Self {
        let is_control = row.expect_fail.contains(&check);
        Self { results, estimator: &row.estimator, row: Some(row), check, verdict, is_control, figures, remark: None }
    }

    /// Whether it makes the check as a whole fail.
    pub fn counts_against(&self, strict: bool) -> bool {
        !self.is_control
            && (self.verdict == Verdict::Fail
                || strict && matches!(self.verdict, Verdict::Undecided | Verdict::Vacuous))
    }

    /// One of the figures.
    pub fn figure(&self, name: &str) -> Option<f64> {
        self.figures.iter().find(|figure| figure.0 == name)?.1
    }
}

impl Serialize for Finding<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(None)?;
        map.serialize_entry("cell", &self.row.map(|row| &row.cell))?;
        map.serialize_entry("estimator", self.estimator)?;
        map.serialize_entry("check", self.check.name())?;
        map.serialize_entry("verdict", self.verdict.name())?;
        map.serialize_entry("expect_fail", &self.is_control)?;
        map.serialize_entry("experiment", &self.results.name())?;
        map.serialize_entry("n", &self.row.map(|row| row.n))?;
        map.serialize_entry("d", &self.row.map(|row| row.d))?;
        map.serialize_entry("epsilon", &self.row.map(|row| row.epsilon))?;
        map.serialize_entry("regime", &self.row.and_then(|row| row.regime))?;
        map.serialize_entry("pattern", &self.row.map(|row| &row.pattern))?;
        map.serialize_entry("interval", &self.row.map(|row| row.interval))?;
        map.serialize_entry("replicates", &self.row.map(|row| row.replicates))?;
        for (name, value) in &self.figures {
            map.serialize_entry(name, value)?;
        }
        if let Some(remark) = self.remark {
            map.serialize_entry("remark", remark)?;
        }
        map.end()
    }
}

/// A verdict, and its figures by name.
type Judgement = (Verdict, Vec<(&'static str, Option<f64>)>);

/// What a row's design allows without vector messages, with the row's kind of honest interval.
pub fn yardstick(row: &SummaryRow) -> Option<Yardstick> {
    Yardstick::new(&row.channel(), row.interval).ok()
}

/// A failure for each control that has none of its own: its check has shown nothing.
fn idle_controls<'a>(findings: &[Finding<'a>]) -> Vec<Finding<'a>> {
    let mut has_failed = HashMap::new();
    let controls = findings.iter().filter(|finding| finding.is_control);
    for finding in controls.clone() {
        *has_failed.entry((finding.estimator, finding.check)).or_insert(false) |= finding.verdict == Verdict::Fail;
    }
    let idle = controls.filter(|finding| has_failed.remove(&(finding.estimator, finding.check)) == Some(false));
    let remark = Some("it is marked expect-fail, and did not fail anywhere");
    idle.map(|first| Finding {
        row: None,
        verdict: Verdict::Fail,
        is_control: false,
        figures: Vec::new(),
        remark,
        ..*first
    })
    .collect()
}

/// Judges every row. The false-alarm rate is shared among all the folders' measured rows.
pub fn check(pooled: &[Results]) -> Vec<Finding<'_>> {
    let measured = pooled.iter().flat_map(|results| &results.rows).filter(|row| row.replicates > 0).count();
    let alpha = FALSE_ALARM_RATE / measured.max(1) as f64;
    let mut all = Vec::new();
    for results in pooled {
        let mut findings = coverage::check(results, alpha);
        let agreements = results
            .rows
            .iter()
            .filter_map(|row| Some(Finding::new(results, row, Check::Agreement, agreement::judge(row, alpha)?)));
        findings.extend(agreements.chain(rate::check(results)).chain(bounds::check(results, alpha)));
        findings.extend(results.rows.iter().filter_map(|row| channel::judge(results, row, alpha)));
        findings.extend(idle_controls(&findings));
        all.append(&mut findings);
    }
    all
}
