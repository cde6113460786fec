//! `welfare check`.

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::Result;
use welfare_figures::{brief, grouped};
use welfare_sweep::{Check, FALSE_ALARM_RATE, Finding, Results, Verdict};

use super::present::open;
use crate::output::{Extent, aligned, or_dash, print, print_json, say};

/// The most failures of one check that are listed one by one.
const LISTED: usize = 8;

fn verdict(finding: &Finding) -> String {
    let is_expected = finding.is_control && finding.verdict == Verdict::Fail;
    format!("{}{}", finding.verdict.name(), if is_expected { " (expected)" } else { "" })
}

/// A check's rows, gathered by estimator, regime and verdict, with the ranges of three figures.
fn digest(findings: &[Finding], check: Check, title: &str, figures: [&str; 3]) -> String {
    let mut groups = BTreeMap::<_, (u64, [Extent; 3])>::new();
    for (finding, row) in
        findings.iter().filter(|finding| finding.check == check).filter_map(|finding| Some((finding, finding.row?)))
    {
        let estimator = if check == Check::Coverage {
            format!("{} ({})", row.estimator, row.interval)
        } else {
            row.estimator.clone()
        };
        let regime = if matches!(check, Check::Coverage | Check::Rate) { row.regime } else { None };
        let (count, extents) = groups.entry((estimator, regime, verdict(finding))).or_default();
        (*count, *extents) =
            (*count + 1, std::array::from_fn(|column| extents[column].with(finding.figure(figures[column]))));
    }
    let is_empty = groups.is_empty();
    let rows = groups.into_iter().map(|((estimator, regime, verdict), (count, extents))| {
        let [a, b, c] = extents.map(Extent::text);
        [estimator, or_dash(regime), verdict, grouped(count), a, b, c]
    });
    let table = aligned(["estimator", "regime", "verdict", "rows", figures[0], figures[1], figures[2]], rows);
    if is_empty { String::new() } else { format!("{title}\n{table}\n") }
}

fn describe(finding: &Finding) -> String {
    let place = finding.row.map(|row| {
        format!(" at n = {}, d = {}, epsilon = {}, {} (cell {})", row.n, row.d, row.epsilon, row.pattern, row.cell)
    });
    let figures = finding.figures.iter().map(|(name, value)| format!("{name} {}", or_dash(value.map(brief))));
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

fn nothing_simulated(results: &Results) -> String {
    format!("{}: nothing was simulated, so only the bounds were checked", results.folder.display())
}

fn text(findings: &[Finding], strict: bool, unsimulated: &[&Results]) -> String {
    let rate = format!("false-alarm rate {}% over all rows", 100.0 * FALSE_ALARM_RATE);
    let mut text = digest(
        findings,
        Check::Coverage,
        &format!("Coverage ({rate})"),
        ["coverage", "length", "detectable_shortfall"],
    );
    text += &digest(
        findings,
        Check::Agreement,
        &format!("Agreement with predictions (approximate {rate})"),
        ["raw_mse", "predicted_mse", "raw_bias"],
    );
    text += &digest(
        findings,
        Check::Rate,
        "Rate (each design's largest mse over patterns, and its ratio to rho)",
        ["mse", "ratio", "baseline_only_mse"],
    );
    let slopes = findings.iter().filter_map(|finding| {
        let [slope, se] = [finding.figure("slope")?, finding.figure("slope_se")?].map(brief);
        Some([finding.results.name(), finding.estimator.into(), verdict(finding), slope, se])
    });
    if slopes.clone().next().is_some() {
        text += &format!(
            "Slope of ln(risk/rho) on ln L over dense cells\n{}\n",
            aligned(["experiment", "estimator", "verdict", "slope", "se"], slopes)
        );
    }
    text += &digest(
        findings,
        Check::Bounds,
        "Bounds (the worst case and the lower bounds, against each other and the risks)",
        ["worst_mse", "lower_bound", "length_lower_bound"],
    );
    let against: Vec<_> = findings.iter().filter(|finding| finding.counts_against(strict)).collect();
    for check in Check::ALL {
        text.extend(
            against.iter().filter(|finding| finding.check == check).take(LISTED).map(|finding| describe(finding)),
        );
    }
    text.extend(unsimulated.iter().map(|results| format!("{}\n", nothing_simulated(results))));
    text + &match against.len() {
        0 if strict && !unsimulated.is_empty() => "--strict needs replicates in every folder".into(),
        0 => "no unexpected failure".into(),
        count if count > LISTED => format!("{count} verdicts count against the results; --json lists them all"),
        count => format!("verdicts that count against the results: {count}"),
    }
}

pub(super) fn check(folders: &[PathBuf], strict: bool, json: bool) -> Result<bool> {
    for folder in folders {
        if !Results::are_finished(folder)? {
            say(Results::unfinished(folder).to_string());
            return Ok(false);
        }
    }
    let results = open(folders)?;
    let findings = welfare_sweep::check(&results);
    for results in &results {
        let has_control = results.rows.iter().any(|row| row.expect_fail.contains(&Check::Rate));
        let has_run =
            findings.iter().any(|finding| finding.check == Check::Rate && finding.results.folder == results.folder);
        if (has_control || results.rate_band.is_some()) && !has_run {
            say(format!(
                "warning: {}: the rate check did not run; it needs `rate-band`, and replicates where rho exists",
                results.folder.display()
            ));
        }
    }
    let unsimulated: Vec<_> =
        results.iter().filter(|results| results.rows.iter().all(|row| row.replicates == 0)).collect();
    if json {
        print_json(&findings)?;
        unsimulated.iter().for_each(|results| say(nothing_simulated(results)));
    } else {
        print(text(&findings, strict, &unsimulated))?;
    }
    let lacks_evidence = strict && !unsimulated.is_empty();
    Ok(!lacks_evidence && !findings.iter().any(|finding| finding.counts_against(strict)))
}
