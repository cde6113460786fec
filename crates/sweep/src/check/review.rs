//! All findings on some results: whether they pass, and how they read.

use std::collections::BTreeMap;
use std::fmt::{self, Display, Formatter};

use serde::{Serialize, Serializer};
use welfare_tables::{aligned, brief, brief_or_dash, grouped, or_dash};

use super::{Check, FALSE_ALARM_RATE, Finding, Verdict, check};
use crate::extents::Extents;
use crate::results::Results;

/// The most failures of one check that are listed one by one, which keeps the verdict on the screen.
const LISTED: usize = 8;

/// What `welfare check` says. It displays as that command's text, and serialises as its findings.
#[derive(Debug, Clone)]
pub struct Review<'a> {
    /// Every verdict.
    pub findings: Vec<Finding<'a>>,
    pooled: &'a [Results],
    strict: bool,
}

impl<'a> Review<'a> {
    /// Runs every check. If `strict`, an undecided or vacuous row fails, and so does a folder without replicates.
    pub fn new(pooled: &'a [Results], strict: bool) -> Self {
        Self { findings: check(pooled), pooled, strict }
    }

    /// Whether nothing counts against the results.
    pub fn passes(&self) -> bool {
        !self.lacks_evidence() && self.against().next().is_none()
    }

    /// A warning for each folder that asks for the rate check and did not get it.
    pub fn warnings(&self) -> Vec<String> {
        let mut warnings = Vec::new();
        for results in self.pooled {
            let has_control = results.rows.iter().any(|row| row.expect_fail.contains(&Check::Rate));
            let has_run = self.of(Check::Rate).any(|finding| finding.results.folder == results.folder);
            if (has_control || results.rate_band.is_some()) && !has_run {
                warnings.push(format!(
                    "{}: the rate check did not run; it needs `rate-band`, and replicates where rho exists",
                    results.folder.display()
                ));
            }
        }
        warnings
    }

    /// A note for each folder without replicates. The text holds them, and the findings do not.
    pub fn notes(&self) -> Vec<String> {
        let note = |results: &Results| {
            format!("{}: nothing was simulated, so only the bounds were checked", results.folder.display())
        };
        self.unsimulated().map(note).collect()
    }

    fn unsimulated(&self) -> impl Iterator<Item = &Results> {
        self.pooled.iter().filter(|results| results.rows.iter().all(|row| row.replicates == 0))
    }

    fn lacks_evidence(&self) -> bool {
        self.strict && self.unsimulated().next().is_some()
    }

    fn of(&self, check: Check) -> impl Iterator<Item = &Finding<'a>> {
        self.findings.iter().filter(move |finding| finding.check == check)
    }

    fn against(&self) -> impl Iterator<Item = &Finding<'a>> {
        self.findings.iter().filter(|finding| finding.counts_against(self.strict))
    }

    /// Writes a check's rows, gathered by estimator, regime and verdict, with the ranges of three figures.
    fn digest(&self, out: &mut Formatter, check: Check, title: &str, figures: [&str; 3]) -> fmt::Result {
        let mut groups = BTreeMap::<_, Extents<3>>::new();
        for finding in self.of(check) {
            let Some(row) = finding.row else { continue };
            let (estimator, regime) = match check {
                Check::Coverage => (format!("{} ({})", row.estimator, row.interval), row.regime),
                Check::Rate | Check::Channel => (row.estimator.clone(), row.regime),
                Check::Agreement | Check::Bounds => (row.estimator.clone(), None),
            };
            groups
                .entry((estimator, regime, verdict(finding)))
                .or_default()
                .add(figures.map(|name| finding.figure(name)));
        }
        if groups.is_empty() {
            return Ok(());
        }
        let rows = groups.into_iter().map(|((estimator, regime, verdict), extents)| {
            let [a, b, c] = extents.texts();
            [estimator, or_dash(regime), verdict, grouped(extents.rows), a, b, c]
        });
        let heading = ["estimator", "regime", "verdict", "rows", figures[0], figures[1], figures[2]];
        writeln!(out, "{title}\n{}", aligned(heading, rows))
    }

    fn slopes(&self, out: &mut Formatter) -> fmt::Result {
        let row = |finding: &Finding| {
            let [slope, se] = [finding.figure("slope")?, finding.figure("slope_se")?].map(brief);
            Some([finding.results.name(), finding.estimator.into(), verdict(finding), slope, se])
        };
        let rows: Vec<_> = self.of(Check::Rate).filter_map(row).collect();
        if rows.is_empty() {
            return Ok(());
        }
        let table = aligned(["experiment", "estimator", "verdict", "slope", "se"], rows);
        writeln!(out, "Slope of ln(risk/rho) on ln L over dense cells\n{table}")
    }
}

fn verdict(finding: &Finding) -> String {
    let is_expected = finding.is_control && finding.verdict == Verdict::Fail;
    format!("{}{}", finding.verdict.name(), if is_expected { " (expected)" } else { "" })
}

fn describe(finding: &Finding) -> String {
    let place = finding.row.map(|row| {
        format!(" at n = {}, d = {}, epsilon = {}, {} (cell {})", row.n, row.d, row.epsilon, row.pattern, row.cell)
    });
    let figures = finding.figures.iter().map(|(name, value)| format!("{name} {}", brief_or_dash(*value)));
    let details: Vec<_> = finding.remark.map(String::from).into_iter().chain(figures).collect();
    let (check, name) = (finding.check.name(), finding.results.name());
    format!(
        "{check}: {}: {} in {name}{}: {}\n",
        verdict(finding),
        finding.estimator,
        place.unwrap_or_default(),
        details.join(", ")
    )
}

impl Display for Review<'_> {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        let rate = format!("false-alarm rate {}% over all rows", 100.0 * FALSE_ALARM_RATE);
        let title = format!("Coverage ({rate})");
        self.digest(out, Check::Coverage, &title, ["coverage", "length", "detectable_shortfall"])?;
        let title = format!("Agreement with predictions (approximate {rate})");
        self.digest(out, Check::Agreement, &title, ["raw_mse", "predicted_mse", "raw_bias"])?;
        let title = "Rate (each design's largest mse over patterns, and its ratio to rho)";
        self.digest(out, Check::Rate, title, ["mse", "ratio", "baseline_only_mse"])?;
        self.slopes(out)?;
        let title = "Bounds (the worst case and the lower bounds, against each other and the risks)";
        self.digest(out, Check::Bounds, title, ["worst_mse", "lower_bound", "length_lower_bound"])?;
        let title = "Channel (the measured worst case against the bound for these messages, in the normal limit)";
        self.digest(out, Check::Channel, title, ["raw_mse", "channel_bound", "ratio"])?;
        for check in Check::ALL {
            for finding in self.against().filter(|finding| finding.check == check).take(LISTED) {
                out.write_str(&describe(finding))?;
            }
        }
        for note in self.notes() {
            writeln!(out, "{note}")?;
        }
        match self.against().count() {
            0 if self.lacks_evidence() => write!(out, "--strict needs replicates in every folder"),
            0 => write!(out, "no unexpected failure"),
            count if count > LISTED => write!(out, "{count} verdicts count against the results; --json lists them all"),
            count => write!(out, "verdicts that count against the results: {count}"),
        }
    }
}

impl Serialize for Review<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.findings.serialize(serializer)
    }
}
