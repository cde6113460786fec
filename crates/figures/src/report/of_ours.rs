//! This project's own claims.

use std::collections::HashMap;

use welfare_core::{Interval, Regime};
use welfare_sweep::{Check, Finding, Slope, SummaryRow, Verdict};

use super::claims::{Basis, Claim, Evidence, Outcome, Ruling, count, held_if, slope_text, wide_and_dense, worst};
use super::of_the_paper::side_of;
use super::{against_the_bound, in_the_limit};
use crate::numbers::{extremes, from_to, printed, strata};
use crate::pool::design_key;

const COVERAGE_RULE: &str = "Fails if an exact upper confidence bound is below the level in any row, at a false-alarm rate of 0.1% over all rows. Holds if a row passes that is neither vacuous nor coarse.";

pub(super) const CLAIMS: &[Claim] = &[
    Claim {
        name: "rivals",
        statement: "None of the rates d²/t, d²/(tL²), d/t, 1/L² and 1 can replace ρ.",
        basis: Basis::NormalLimit,
        rule: "A rate is rejected in a regime if on one of its paths, from L = 10⁵ to 10⁶, the slope on ln L of ln(upper bound/rate) is below −0.1 or that of ln(lower bound/rate) is above 0.1. Holds if each rival is rejected in some regime, and fails if one stands in all three.",
        needs: "a cell for the welfare where ρ exists",
        judge: in_the_limit::rivals,
    },
    Claim {
        name: "near-the-bound",
        statement: "The measured risk of minimax is the least that the paper's messages allow, within a factor of 1.6 if d ≥ 16 and t ≥ 200, and of 1.25 in dense designs with d ≥ 256.",
        basis: Basis::MeasuredAgainstNormalLimit,
        rule: "At the least-favourable pattern, fails if the channel check does in any row: if raw_mse is, beyond Monte Carlo error, below channel_bound, or above 1.6 times it with d ≥ 16 and t ≥ 200, or above 1.25 times it in a dense design with d ≥ 256. Holds otherwise, if some design that has a factor is measured to 10%.",
        needs: "replicates of minimax at least-favourable, in cells that have a channel_bound",
        judge: against_the_bound::measured,
    },
    Claim {
        name: "near-the-bound-computed",
        statement: "The computed worst case of minimax is the least that the paper's messages allow, within a factor of 1.6 if d ≥ 16 and t ≥ 200, and of 1.25 in dense designs with d ≥ 256.",
        basis: Basis::NormalLimit,
        rule: "Fails if in any design worst_mse is below channel_bound by more than 0.1%, which is allowed for rounding, or above 1.6 times it with d ≥ 16 and t ≥ 200, or above 1.25 times it in a dense design with d ≥ 256. Holds otherwise, if some design has a factor. Designs that were run at ties alone count too.",
        needs: "minimax in cells that have a channel_bound",
        judge: against_the_bound::computed,
    },
    Claim {
        name: "covers-at-ties",
        statement: "The certified interval covers at its level at exact ties.",
        basis: Basis::Measured,
        rule: COVERAGE_RULE,
        needs: "replicates of the certified interval at ties",
        judge: |evidence| covers(evidence, |row| row.interval == Interval::Certified && row.is_tied()),
    },
    Claim {
        name: "covers-elsewhere",
        statement: "The certified interval covers at its level away from ties.",
        basis: Basis::Measured,
        rule: COVERAGE_RULE,
        needs: "replicates of the certified interval away from ties",
        judge: |evidence| covers(evidence, |row| row.interval == Interval::Certified && !row.is_tied()),
    },
    Claim {
        name: "wald-fails",
        statement: "The plug-in's Wald interval does not cover at ties.",
        basis: Basis::Measured,
        rule: "Holds if the coverage check fails in some row. Fails if every row shows coverage at the level.",
        needs: "replicates of the plug-in's wald interval at ties",
        judge: wald_fails,
    },
    Claim {
        name: "algorithm-1-interval",
        statement: "The interval of Algorithm 1, as written, is vacuous at these sizes.",
        basis: Basis::Measured,
        rule: "Holds if its mean length is 90% of the target's range or more in every row.",
        needs: "replicates of the paper's interval",
        judge: paper_is_vacuous,
    },
    Claim {
        name: "algorithm-1-rate",
        statement: "Algorithm 1, as written, does not attain ρ at these sizes.",
        basis: Basis::Measured,
        rule: "Over dense designs with d ≥ 16, holds if the slope of ln(risk/ρ) on ln L is above 1/2 by three standard errors, and fails if it is that far below. Designs where clipping cuts the risk by a tenth are left out.",
        needs: "replicates of paper in dense designs whose d, from 16 up, spans a factor of 16",
        judge: paper_misses_the_rate,
    },
    Claim {
        name: "beats-plug-in",
        statement: "In the dense regime minimax has a smaller risk than the tuned plug-in.",
        basis: Basis::Measured,
        rule: "Fails if its risk is above the plug-in's by four standard errors anywhere.",
        needs: "replicates of both in one dense design",
        judge: beats_the_plug_in,
    },
    Claim {
        name: "agreement",
        statement: "Measured bias and MSE agree with their predictions.",
        basis: Basis::Measured,
        rule: "Fails if the agreement check fails in any row, at a false-alarm rate of about 0.1% over all rows.",
        needs: "replicates",
        judge: agrees,
    },
    Claim {
        name: "lower-bound",
        statement: "No estimator's worst case is below the lower bound.",
        basis: Basis::Exact,
        rule: "Fails if worst_mse is below lower_bound in any row.",
        needs: "any row",
        judge: above_the_bound,
    },
];

fn findings<'a>(evidence: &Evidence<'a>, check: Check, chosen: fn(&SummaryRow) -> bool) -> Vec<&'a Finding<'a>> {
    evidence
        .findings
        .iter()
        .copied()
        .filter(|finding| finding.check == check && finding.row.is_some_and(chosen))
        .collect()
}

fn with_verdict(findings: &[&Finding], verdict: Verdict) -> usize {
    findings.iter().filter(|finding| finding.verdict == verdict).count()
}

fn coverage_text(findings: &[&Finding]) -> Option<String> {
    let (low, high) = extremes(findings.iter().filter_map(|finding| finding.figure("coverage")))?;
    let verdicts = [Verdict::Pass, Verdict::Coarse, Verdict::Vacuous, Verdict::Undecided, Verdict::Fail];
    let counts = verdicts
        .into_iter()
        .map(|verdict| (with_verdict(findings, verdict), verdict.name()))
        .filter(|(number, _)| *number > 0);
    let counts: Vec<_> = counts.map(|(number, name)| format!("{number} {name}")).collect();
    let largest = strata(findings.iter().filter_map(|finding| finding.row).map(|row| row.d).max()?);
    let (rows, counts) = (count(findings.len(), "row"), counts.join(", "));
    Some(format!("Coverage is {low:.3} to {high:.3} over {rows}, up to d = {largest}: {counts}."))
}

fn covers(evidence: &Evidence, chosen: fn(&SummaryRow) -> bool) -> Outcome {
    let findings = findings(evidence, Check::Coverage, chosen);
    let has = |verdict| with_verdict(&findings, verdict) > 0;
    let rulings =
        [(Verdict::Fail, Ruling::Failed), (Verdict::Pass, Ruling::Held), (Verdict::Undecided, Ruling::Undecided)];
    let ruling = rulings.into_iter().find(|(verdict, _)| has(*verdict)).map_or(Ruling::Trivial, |(_, ruling)| ruling);
    Some((ruling, coverage_text(&findings)?))
}

pub(super) fn is_wald_at_ties(row: &SummaryRow) -> bool {
    row.family == "plug-in" && row.interval == Interval::Wald && row.is_tied()
}

fn wald_fails(evidence: &Evidence) -> Outcome {
    let findings = findings(evidence, Check::Coverage, is_wald_at_ties);
    let is_open = with_verdict(&findings, Verdict::Undecided) + with_verdict(&findings, Verdict::Vacuous) > 0;
    let ruling = if with_verdict(&findings, Verdict::Fail) > 0 {
        Ruling::Held
    } else if is_open {
        Ruling::Undecided
    } else {
        Ruling::Failed
    };
    Some((ruling, coverage_text(&findings)?))
}

fn paper_is_vacuous(evidence: &Evidence) -> Outcome {
    let rows: Vec<_> =
        evidence.group.all_rows.iter().filter(|row| row.interval == Interval::Paper && row.replicates > 0).collect();
    let lengths = from_to(extremes(rows.iter().filter_map(|row| row.length.value))?);
    let text = format!(
        "Its mean length is {lengths} over {}; the range is {}.",
        count(rows.len(), "row"),
        evidence.group.model.width()
    );
    Some((held_if(rows.iter().all(|row| row.is_vacuous())), text))
}

fn paper_misses_the_rate(evidence: &Evidence) -> Outcome {
    let rows = worst(evidence.group.of_family(&["paper"]));
    let slope = Slope::of_log_gain(wide_and_dense(
        rows.into_iter().filter(|row| row.mse.value >= row.raw_mse.value.map(|raw| 0.9 * raw)).collect(),
    )?)?;
    Some((side_of(slope, 0.5, [Ruling::Held, Ruling::Failed]), format!("The slope is {}.", slope_text(slope))))
}

fn beats_the_plug_in(evidence: &Evidence) -> Outcome {
    let dense =
        |family| worst(evidence.group.of_family(&[family]).into_iter().filter(|row| row.regime == Some(Regime::Dense)));
    let [ours, theirs] = ["minimax", "plug-in"].map(dense);
    let theirs: HashMap<_, _> = theirs.into_iter().map(|row| (design_key(row), row.mse)).collect();
    let pairs = ours.iter().filter_map(|row| {
        let other = theirs.get(&design_key(row))?;
        Some((row.d, row.mse.value.filter(|mse| *mse > 0.0)?, other.value?, libm::hypot(row.mse.mcse?, other.mcse?)))
    });
    let pairs: Vec<_> = pairs.collect();
    let ratios = extremes(pairs.iter().map(|(_, ours, theirs, _)| theirs / ours))?;
    let best = strata(pairs.iter().find(|(_, ours, theirs, _)| theirs / ours == ratios.1)?.0);
    let holds = pairs.iter().all(|(_, ours, theirs, error)| ours - theirs <= 4.0 * error);
    Some((
        held_if(holds),
        format!(
            "The plug-in's risk is {} times its own over {}, and most at d = {best}.",
            from_to(ratios),
            count(pairs.len(), "design")
        ),
    ))
}

fn agrees(evidence: &Evidence) -> Outcome {
    let findings = findings(evidence, Check::Agreement, |_| true);
    findings.first()?;
    let failures = with_verdict(&findings, Verdict::Fail);
    Some((held_if(failures == 0), format!("{failures} of {} disagree.", count(findings.len(), "row"))))
}

fn above_the_bound(evidence: &Evidence) -> Outcome {
    let over_bound = |row: &SummaryRow| Some(row.worst_mse? / row.lower_bound.filter(|bound| *bound > 0.0)?);
    let rows: Vec<_> = evidence
        .group
        .all_rows
        .iter()
        .copied()
        .filter(|row| row.worst_mse.is_some() && row.lower_bound.is_some())
        .collect();
    let least = extremes(rows.iter().copied().filter_map(over_bound))?.0;
    let dense = evidence.group.attaining().into_iter().filter(|row| row.regime == Some(Regime::Dense));
    let gap = extremes(dense.filter_map(over_bound))
        .map(|gap| format!(" In dense cells the best estimator's is {} times the bound.", from_to(gap)));
    Some((
        held_if(least >= 1.0),
        format!(
            "The worst case is at least {} times the bound, over {}.{}",
            printed(least),
            count(rows.len(), "row"),
            gap.unwrap_or_default()
        ),
    ))
}
