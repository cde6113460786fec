//! Claims about orders, judged by bounds that are computed far past any simulation.
//!
//! The rows only say whether a claim is of interest. They do not enter its verdict.

use welfare_core::{CandidateRate, PathSlopes, RateJudgement, RateVerdict, Regime, Target};
use welfare_sweep::SummaryRow;

use super::claims::{Evidence, Outcome, Ruling, count, held_if};
use crate::numbers::{extremes, formula, from_to, printed};
use crate::paths;

const REGIMES: [Regime; 3] = [Regime::Dense, Regime::Intermediate, Regime::Saturated];
/// The `L` at which the bounds are quoted: the larger of the two that the slopes join.
const QUOTED_AT: f64 = 1e6;

/// The rows in the model that the bounds are for.
fn bearing<'a>(evidence: &Evidence<'a>) -> Vec<&'a SummaryRow> {
    evidence.group.all_rows.iter().copied().filter(|row| row.target == Target::Welfare && row.rho.is_some()).collect()
}

/// The ruling on the claim that a rate is the true one.
fn is_true(verdict: RateVerdict) -> Ruling {
    match verdict {
        RateVerdict::Stands => Ruling::Held,
        RateVerdict::Rejected => Ruling::Failed,
        RateVerdict::Undecided => Ruling::Undecided,
    }
}

/// The ruling on a claim that needs every one of its parts.
fn all_of(parts: &[Ruling]) -> Ruling {
    [Ruling::Failed, Ruling::Undecided].into_iter().find(|ruling| parts.contains(ruling)).unwrap_or(Ruling::Held)
}

/// A slope to three decimals, with no sign on 0.
fn rounded(slope: f64) -> f64 {
    (1000.0 * slope).round() / 1000.0 + 0.0
}

fn slopes_text(paths: &[PathSlopes]) -> Option<String> {
    let slopes = paths.iter().flat_map(|path| [path.upper_slope, path.lower_slope]).map(rounded);
    Some(format!("Over {} the slopes are {}.", count(paths.len(), "path"), from_to(extremes(slopes)?)))
}

/// The slopes along some paths, and the bounds on the first of them.
fn risk_text(paths: &[PathSlopes]) -> Option<String> {
    let path = paths.first()?.path;
    let bounds = path.bounds_at(QUOTED_AT).ok()?;
    Some(format!(
        "{} Along {} at L = {}, the least possible risk is between {} and {} times ρ.",
        slopes_text(paths)?,
        formula(path),
        printed(QUOTED_AT),
        printed(bounds.lower_over_rho()),
        printed(bounds.upper_over_rho())
    ))
}

fn listed(names: Vec<String>) -> String {
    if names.is_empty() { "none".into() } else { names.join(", ") }
}

pub(super) fn rate(evidence: &Evidence, regime: Regime) -> Outcome {
    bearing(evidence).iter().find(|row| row.regime == Some(regime))?;
    rate_in(&CandidateRate::rho(), regime)
}

fn rate_in(claimed: &CandidateRate, regime: Regime) -> Outcome {
    let RateJudgement { verdict, paths } = claimed.judge(regime);
    let (rejected, left): (Vec<_>, Vec<_>) = CandidateRate::default_rivals()
        .into_iter()
        .partition(|rival| rival.judge(regime).verdict == RateVerdict::Rejected);
    let [rejected, left] = [rejected, left].map(|rivals| listed(rivals.iter().map(formula).collect()));
    Some((is_true(verdict), format!("{} Rivals rejected: {rejected}. Not rejected: {left}.", risk_text(&paths)?)))
}

pub(super) fn rivals(evidence: &Evidence) -> Outcome {
    bearing(evidence).first()?;
    Some(none_stands(&CandidateRate::default_rivals()))
}

fn none_stands(rivals: &[CandidateRate]) -> (Ruling, String) {
    let (mut parts, mut lines) = (Vec::new(), Vec::new());
    for rival in rivals {
        let verdicts = REGIMES.map(|regime| rival.judge(regime).verdict);
        parts.push(match all_of(&verdicts.map(is_true)) {
            Ruling::Failed => Ruling::Held,
            Ruling::Held => Ruling::Failed,
            open => open,
        });
        let rejecting = REGIMES.iter().zip(verdicts).filter(|(_, verdict)| *verdict == RateVerdict::Rejected);
        lines.push(format!(
            "{}: {}",
            formula(rival),
            listed(rejecting.map(|(regime, _)| regime.to_string()).collect())
        ));
    }
    (all_of(&parts), format!("The regimes that reject each are, for {}.", lines.join("; for ")))
}

pub(super) fn honest_length(evidence: &Evidence) -> Outcome {
    bearing(evidence).first()?;
    length_of(&CandidateRate::rho())
}

fn length_of(claimed: &CandidateRate) -> Outcome {
    let judgements = REGIMES.map(|regime| claimed.judge_length(regime));
    let paths: Vec<_> = judgements.iter().flat_map(|judgement| judgement.paths.iter().copied()).collect();
    let path = paths.first()?.path;
    let bounds = path.bounds_at(QUOTED_AT).ok()?;
    let text = format!(
        "{} Along {} at L = {}, the length is between {} and {} times √ρ.",
        slopes_text(&paths)?,
        formula(path),
        printed(QUOTED_AT),
        printed(bounds.length_lower_over_root_rho()),
        printed(bounds.length_upper_over_root_rho())
    );
    Some((all_of(&judgements.map(|judgement| is_true(judgement.verdict))), text))
}

/// A rate's slopes along each path `t = dᵖ` that rates are judged on, by falling `p`.
fn along_powers(rate: &CandidateRate) -> Vec<PathSlopes> {
    let paths = REGIMES.into_iter().flat_map(|regime| rate.judge(regime).paths);
    paths.filter(|slopes| slopes.path.log_power == 0.0).collect()
}

pub(super) fn elbow(evidence: &Evidence) -> Outcome {
    paths::elbow(&bearing(evidence)).first()?;
    elbow_of(&CandidateRate::rho())
}

fn elbow_of(claimed: &CandidateRate) -> Outcome {
    let slopes = along_powers(claimed).into_iter().find(|slopes| slopes.path.d_power == 2.0)?;
    Some((is_true(slopes.verdict()), risk_text(&[slopes])?))
}

pub(super) fn consistency(evidence: &Evidence) -> Outcome {
    paths::powers(&bearing(evidence)).first()?;
    consistent_from(2.0)
}

/// Whether the risk tends to 0 along `t = dᵖ` for every `p` from `least_power` up, and for no other.
fn consistent_from(least_power: f64) -> Outcome {
    let (mut parts, mut lines) = (Vec::new(), Vec::new());
    for slopes in along_powers(&"1".parse().ok()?) {
        let power = slopes.path.d_power;
        let falls = slopes.verdict() == RateVerdict::Rejected && slopes.upper_slope < 0.0;
        let is_level = slopes.verdict() == RateVerdict::Stands;
        parts.push(if falls || is_level { held_if(falls == (power >= least_power)) } else { Ruling::Undecided });
        let [upper, lower] = [slopes.upper_slope, slopes.lower_slope].map(|slope| printed(rounded(slope)));
        lines.push(format!("p = {power}: {upper} and {lower}"));
    }
    Some((all_of(&parts), format!("The slopes of the upper and the lower bound are, for {}.", lines.join("; "))))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn ruling(outcome: Outcome) -> Ruling {
        outcome.unwrap().0
    }

    #[test]
    fn the_papers_orders_hold_and_spoiled_ones_fail() {
        for (rate, expected) in [("rho", Ruling::Held), ("rho,L=0.5", Ruling::Failed), ("rho,L=-0.5", Ruling::Failed)] {
            let claimed = rate.parse().unwrap();
            for regime in REGIMES {
                assert_eq!(ruling(rate_in(&claimed, regime)), expected, "{rate} {regime}");
            }
            assert_eq!(ruling(length_of(&claimed)), expected, "{rate}");
            assert_eq!(ruling(elbow_of(&claimed)), expected, "{rate}");
        }
    }

    #[test]
    fn consistency_starts_at_the_square_and_nowhere_else() {
        let rulings = [1.9, 2.0, 2.5].map(|power| ruling(consistent_from(power)));
        assert_eq!(rulings, [Ruling::Failed, Ruling::Held, Ruling::Failed]);
    }

    #[test]
    fn a_rival_that_is_right_fails_the_claim_that_none_is() {
        let mut rivals = CandidateRate::default_rivals();
        assert_eq!(none_stands(&rivals).0, Ruling::Held);
        rivals.push(CandidateRate::rho());
        assert_eq!(none_stands(&rivals).0, Ruling::Failed);
    }
}
