//! The report's first sentences. Each is said only if the verdicts and the rows bear it out.

use std::collections::HashSet;

use serde::Serialize;
use welfare_core::Interval;
use welfare_sweep::{Finding, SummaryRow, Verdict};
use welfare_tables::grouped;

use super::claims::{Ruling, count};
use super::lines::Line;
use super::of_ours::is_wald_at_ties;
use super::rulings::Claimant;
use crate::numbers::{extremes, strata};
use crate::pool::{Pool, design_key, group_by};

/// Claims about one estimator, and what is said if they held.
const IF_HELD: [(&str, &str); 2] = [
    (
        "near-the-bound",
        "Our estimator, minimax, is near the best that the paper’s messages allow. Where d ≥ 16 and t ≥ 200, its measured risk is within a factor of 1.6 of an approximate lower bound, up to Monte Carlo error.",
    ),
    ("algorithm-1-rate", "The paper’s own estimator, Algorithm 1, does not attain ρ at these sizes."),
];

/// What the page says before any figure.
#[derive(Serialize)]
pub(super) struct Opening {
    /// How many claims and checks failed, and how the other claims fared.
    verdict: String,
    /// A sentence for each check that failed for some estimator. Controls are left out.
    failed_checks: Vec<String>,
    /// What was run.
    scope: String,
    /// What held, in plain words.
    findings: Vec<String>,
}

impl Opening {
    pub(super) fn new(pool: &Pool, lines: &[Line], findings: &[Finding]) -> Self {
        let failures = findings.iter().filter(|finding| finding.counts_against(false));
        let failed_checks: Vec<_> =
            group_by(failures, |finding| (finding.check, finding.estimator)).iter().map(|all| failed(all)).collect();
        let held = |name: &str| lines.iter().any(|line| line.claim.name == name && line.claim.ruling == Ruling::Held);
        let mut said: Vec<_> =
            [of_the_rate(held), of_coverage(pool, held), of_wald(pool, held)].into_iter().flatten().collect();
        said.extend(IF_HELD.iter().filter(|(name, _)| held(name)).map(|(_, sentence)| sentence.to_string()));
        let mut verdict = verdict(lines, failed_checks.len());
        if findings.iter().any(|finding| finding.is_control && finding.verdict == Verdict::Fail) {
            verdict += " Controls, which are run to show that a check can fail, did fail and are not counted.";
        }
        Self { verdict, failed_checks, scope: scope(pool), findings: said }
    }
}

/// `a`, `a and b`, or `a, b and c`.
fn and(words: &[impl AsRef<str>]) -> String {
    let words: Vec<_> = words.iter().map(AsRef::as_ref).collect();
    match words.split_last() {
        Some((last, others)) if !others.is_empty() => format!("{} and {last}", others.join(", ")),
        _ => words.concat(),
    }
}

/// The failures of one check for one estimator.
fn failed(findings: &[&Finding]) -> String {
    let rows = findings.iter().filter(|finding| finding.row.is_some()).count();
    let extent = if rows == 0 { String::new() } else { format!(", in {}", count(rows, "row")) };
    format!("The {} check failed for {}{extent}.", findings[0].check.name(), findings[0].estimator)
}

fn verdict(lines: &[Line], failed_checks: usize) -> String {
    let failed_claims = lines.iter().filter(|line| line.claim.ruling == Ruling::Failed).count();
    let failures = match (failed_claims, failed_checks) {
        (0, 0) => "No claim and no check".into(),
        (claims, 0) => count(claims, "claim"),
        (0, checks) => count(checks, "check"),
        (claims, checks) => format!("{} and {}", count(claims, "claim"), count(checks, "check")),
    };
    let [theirs, ours] = [Claimant::Paper, Claimant::Ours].map(|whose| tally(lines, whose));
    format!("{failures} failed. Of the paper’s {theirs}. Of this project’s {ours}.")
}

/// Such as `12 claims, 2 held and 10 were not tested`.
fn tally(lines: &[Line], whose: Claimant) -> String {
    let rulings: Vec<_> = lines.iter().filter(|line| line.claim.whose == whose).map(|line| line.claim.ruling).collect();
    let mut parts = Vec::new();
    for ruling in [Ruling::Failed, Ruling::Held, Ruling::Trivial, Ruling::Undecided, Ruling::Untested] {
        let number = rulings.iter().filter(|other| **other == ruling).count();
        let verb = match ruling {
            Ruling::Undecided | Ruling::Untested if number == 1 => "was ",
            Ruling::Undecided | Ruling::Untested => "were ",
            _ => "",
        };
        match (number, ruling) {
            (0, _) => {}
            _ if number < rulings.len() => parts.push(format!("{number} {verb}{ruling}")),
            (_, Ruling::Untested) => parts.push("none was tested".into()),
            _ => parts.push(format!("all {verb}{ruling}")),
        }
    }
    format!("{}, {}", count(rulings.len(), "claim"), and(&parts))
}

fn scope(pool: &Pool) -> String {
    let Some((least, most)) = extremes(pool.rows().map(|row| row.d as f64)) else {
        return "There are none.".into();
    };
    let [least, most] = [least, most].map(|d| strata(d as u64));
    let sizes = if least == most { format!("d = {most}") } else { format!("d from {least} to {most}") };
    let designs = count(pool.rows().map(design_key).collect::<HashSet<_>>().len(), "design");
    let estimators = count(pool.rows().map(|row| &row.estimator).collect::<HashSet<_>>().len(), "estimator");
    let effort = match pool.rows().map(|row| row.replicates).sum() {
        0 => "Nothing was simulated.".into(),
        1 => "There is 1 replicate.".into(),
        replicates => format!("There are {} replicates in all.", grouped(replicates)),
    };
    let groups = pool.groups();
    let departures = group_by(groups.iter().flat_map(|group| group.departures()), Clone::clone);
    let departures: Vec<_> = departures.iter().map(|alike| format!("{} = {}", alike[0].0, alike[0].1)).collect();
    let settings = match groups.len() {
        _ if departures.is_empty() => String::new(),
        1 => format!(" They depart from the paper’s main setting, with {}.", and(&departures)),
        _ => format!(" Some depart from the paper’s main setting, with {}.", and(&departures)),
    };
    format!("They cover {estimators} and {designs} (choices of n, d and ε), with {sizes}.{settings} {effort}")
}

fn of_the_rate(held: impl Fn(&str) -> bool) -> Option<String> {
    let regimes: Vec<_> =
        ["dense", "intermediate", "saturated"].into_iter().filter(|regime| held(&format!("rate-{regime}"))).collect();
    let place = match regimes.len() {
        0 => return None,
        1 => format!("the {} regime", regimes[0]),
        2 => format!("the {} regimes", and(&regimes)),
        _ => "all three regimes".into(),
    };
    Some(format!(
        "The rate ρ stands in {place}. That rests on approximate bounds, computed up to L = 10⁶, and not on these results: no simulation can decide it."
    ))
}

fn of_coverage(pool: &Pool, held: impl Fn(&str) -> bool) -> Option<String> {
    let (at_ties, elsewhere) = (held("covers-at-ties"), held("covers-elsewhere"));
    let place = match (at_ties, elsewhere) {
        (true, true) => "at ties and away from them",
        (true, false) => "at ties",
        (false, true) => "away from ties",
        (false, false) => return None,
    };
    let is_meant =
        |row: &SummaryRow| row.interval == Interval::Certified && if row.is_tied() { at_ties } else { elsewhere };
    Some(format!("Our certified confidence interval keeps its level {place}. {}", least_coverage(pool, is_meant)?))
}

fn of_wald(pool: &Pool, held: impl Fn(&str) -> bool) -> Option<String> {
    let least = least_coverage(pool, is_wald_at_ties).filter(|_| held("wald-fails"))?;
    Some(format!(
        "The plug-in estimator takes each noisy effect at face value, and its Wald interval does not keep its level at ties. {least}"
    ))
}

fn least_coverage(pool: &Pool, is_meant: impl Fn(&SummaryRow) -> bool) -> Option<String> {
    let coverages = pool.rows().filter(|row| is_meant(row)).filter_map(|row| Some((row.coverage.value?, row.level)));
    let (least, level) = coverages.min_by(|a, b| a.0.total_cmp(&b.0))?;
    Some(format!("Its least coverage there was {least:.3}, for a nominal {level}."))
}
