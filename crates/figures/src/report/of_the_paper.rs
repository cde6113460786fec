//! The paper's claims. Those about orders are decided by computed bounds, and a measured one fixes the constant that it allows.

use welfare_core::{Interval, Regime, Target};
use welfare_sweep::{Slope, SummaryRow, worst_cases, yardstick};

use super::claims::{
    Basis, Claim, Evidence, Outcome, Ruling, count, held_if, largest, searched, slope_text, wide_and_dense, worst,
};
use super::in_the_limit;
use crate::numbers::{extremes, from_to, printed};
use crate::paths;

/// The risks over a rate that count as of its order. The paper states no usable constant, so this is a convention.
const BAND: (f64, f64) = (0.01, 4.0);
const BAND_RULE: &str = "Holds if risk/ρ is from 0.01 to 4 in every design, and fails if it leaves that band by four standard errors. Trivial if no risk is 10% below that of using no vector message. So wide a band cannot tell ρ from a rate that differs by a power of L.";
const RATE_RULE: &str = "Holds if on every path, from L = 10⁵ to 10⁶, ln(upper bound/ρ) and ln(lower bound/ρ) both have a slope on ln L within ±0.05. Fails if on some path the first is below −0.1 or the second is above 0.1. Each rival is put to the same rule.";

pub(super) const CLAIMS: &[Claim] = &[
    Claim {
        name: "rate-dense",
        statement: "In the dense regime the risk is of order d²/(tL).",
        basis: Basis::NormalLimit,
        rule: RATE_RULE,
        needs: "a dense cell for the welfare",
        judge: |evidence| in_the_limit::rate(evidence, Regime::Dense),
    },
    Claim {
        name: "rate-intermediate",
        statement: "In the intermediate regime the risk is of order (ln(e + d²L/t) / L)².",
        basis: Basis::NormalLimit,
        rule: RATE_RULE,
        needs: "an intermediate cell for the welfare",
        judge: |evidence| in_the_limit::rate(evidence, Regime::Intermediate),
    },
    Claim {
        name: "rate-saturated",
        statement: "In the saturated regime the risk is of order 1.",
        basis: Basis::NormalLimit,
        rule: RATE_RULE,
        needs: "a saturated cell for the welfare",
        judge: |evidence| in_the_limit::rate(evidence, Regime::Saturated),
    },
    Claim {
        name: "elbow",
        statement: "Along t ∝ d² the risk is of order (ln L / L)².",
        basis: Basis::NormalLimit,
        rule: "The rule for the rate in a regime, along t = d² alone. There ρ is (ln(e + L) / L)², which is (ln L / L)² to five digits at these L.",
        needs: "three or more d with one t/d²",
        judge: in_the_limit::elbow,
    },
    Claim {
        name: "consistency",
        statement: "Along t = dᵖ the risk tends to 0 exactly when p is 2 or more.",
        basis: Basis::NormalLimit,
        rule: "From L = 10⁵ to 10⁶, the risk falls if the slope of ln(upper bound) on ln L is below −0.1, and is level if those of both bounds are within ±0.05. Holds if it falls for p = 2 and 2.5, and is level for p = 0.5, 1, 1.75 and 1.9. Fails if any of them does the opposite.",
        needs: "three or more d along t = dᵖ",
        judge: in_the_limit::consistency,
    },
    Claim {
        name: "length-order",
        statement: "The shortest honest 90% interval has a length of order √ρ.",
        basis: Basis::NormalLimit,
        rule: "The rule for the rate, on the squares of the bounds on the length, in all three regimes.",
        needs: "a cell for the welfare where ρ exists",
        judge: in_the_limit::honest_length,
    },
    Claim {
        name: "log-gain",
        statement: "The risk gains on the plug-in's d²/t as L grows, at these sizes.",
        basis: Basis::Measured,
        rule: "Over dense designs with d ≥ 16, holds if the slope of ln(risk/ρ) on ln L is below 1/2 by three standard errors, and fails if it is that far above. A plug-in's slope tends to 1.",
        needs: "dense designs whose d, from 16 up, spans a factor of 16",
        judge: log_gain,
    },
    Claim {
        name: "length-measured",
        statement: "An honest interval, here our certified one, has a length within constants of √ρ at these sizes.",
        basis: Basis::Measured,
        rule: "Fails if the mean length of the certified interval over √ρ is, in any design, below 0.1 or above 4/√(1 − level). Those are the lengths that a risk/ρ from 0.01 to 4 allows.",
        needs: "replicates of the certified interval where ρ exists",
        judge: honest_length,
    },
    Claim {
        name: "two-strata",
        statement: "With two strata the risk is of order min(1, 1/t).",
        basis: Basis::Measured,
        rule: "Over designs with t of 1,000 or more, fails if the slope of ln risk on ln t is further from −1 than 0.05 and three standard errors.",
        needs: "two values of t from 1,000 up at d = 2",
        judge: two_strata,
    },
    Claim {
        name: "bounded-strata",
        statement: "The risk is of order 1/t only while d is bounded.",
        basis: Basis::Measured,
        rule: "Over dense designs with d ≥ 16, holds if the slope of ln(t × risk) on ln d is above 1 by three standard errors, and fails if it is that far below.",
        needs: "dense designs whose d, from 16 up, spans a factor of 16",
        judge: unbounded_strata,
    },
    Claim {
        name: "collapse",
        statement: "The risk depends on n and ε through t = nε² alone.",
        basis: Basis::Measured,
        rule: "At one d and t, with n of 1,000 or more, fails if two risks before clipping differ by more than their factors (ε/2δ)², 5% and four standard errors.",
        needs: "one t reached with two ε",
        judge: collapse,
    },
    Claim {
        name: "paired-tv",
        statement: "The risk for the paired total variation distance is within constants of ρ at these sizes.",
        basis: Basis::Measured,
        rule: BAND_RULE,
        needs: "replicates for target = \"paired-tv\"",
        judge: paired_tv,
    },
];

/// The worst cases of the estimator that stands for the rate, where the welfare has one.
fn of_welfare<'a>(evidence: &Evidence<'a>) -> Vec<&'a SummaryRow> {
    worst(evidence.group.attaining().into_iter().filter(|row| row.target == Target::Welfare && row.rho.is_some()))
}

fn is_within((low, high): (f64, f64), band: (f64, f64)) -> bool {
    band.0 <= low && high <= band.1
}

/// The places of the two sides in what [`leaves_the_band`] gives.
const BELOW: usize = 0;
const ABOVE: usize = 1;

/// Whether a risk over a rate is outside the band by four standard errors: below it, and above it.
fn leaves_the_band(row: &SummaryRow, rate: f64) -> [bool; 2] {
    let (risk, margin) = (row.mse.value.unwrap_or(0.0), 4.0 * row.mse.mcse.unwrap_or(0.0));
    [risk + margin < BAND.0 * rate, risk - margin > BAND.1 * rate]
}

fn paired_tv(evidence: &Evidence) -> Outcome {
    let is_chosen = |row: &&SummaryRow| row.target == Target::PairedTv && row.rho.is_some();
    let chosen: Vec<_> = evidence.group.attaining().into_iter().filter(is_chosen).collect();
    let (all, searched) = (largest(chosen.iter().copied()), worst(chosen));
    let leaves =
        |rows: &[&SummaryRow], side: usize| rows.iter().any(|row| leaves_the_band(row, row.rho.unwrap_or(1.0))[side]);
    let rows = if searched.is_empty() || leaves(&all, ABOVE) { &all } else { &searched };
    let ratios = extremes(rows.iter().filter_map(|row| Some(row.mse.value? / row.rho?)))?;
    let is_gain = |row: &SummaryRow| {
        row.evaluation_block > 0 && row.mse.value < yardstick(row).map(|trivial| 0.9 * trivial.worst_mse)
    };
    let gains = rows.iter().filter(|row| is_gain(row)).count();
    let ruling = if leaves(&searched, BELOW) || leaves(&all, ABOVE) {
        Ruling::Failed
    } else if searched.is_empty() || !is_within(ratios, BAND) {
        Ruling::Undecided
    } else if gains == 0 {
        Ruling::Trivial
    } else {
        Ruling::Held
    };
    let (label, designs) = (&rows[0].estimator, count(rows.len(), "design"));
    Some((
        ruling,
        format!("{label}: risk/ρ is {} over {designs}; {gains} of them beat using no vector message.", from_to(ratios)),
    ))
}

/// Whether a slope is clearly above a value, clearly below it, or neither.
pub(super) fn side_of(slope: Slope, value: f64, [above, below]: [Ruling; 2]) -> Ruling {
    match (slope.value - value) / slope.se {
        distance if distance > 3.0 => above,
        distance if distance < -3.0 => below,
        _ => Ruling::Undecided,
    }
}

fn log_gain(evidence: &Evidence) -> Outcome {
    let rows = wide_and_dense(of_welfare(evidence))?;
    let slope = Slope::of_log_gain(rows.iter().copied())?;
    let rival = wide_and_dense(worst(evidence.group.of_family(&["plug-in"]))).and_then(Slope::of_log_gain);
    let rival = rival.map_or_default(|slope| format!(" The plug-in's is {}.", slope_text(slope)));
    Some((
        side_of(slope, 0.5, [Ruling::Failed, Ruling::Held]),
        format!("{}: the slope is {}.{rival}", rows[0].estimator, slope_text(slope)),
    ))
}

fn honest_length(evidence: &Evidence) -> Outcome {
    let certified = evidence
        .group
        .attaining()
        .into_iter()
        .filter(|row| row.interval == Interval::Certified && row.target == Target::Welfare && row.rho.is_some());
    let rows = worst_cases(searched(certified), |row| row.length.value);
    let ratios = extremes(rows.iter().filter_map(|row| Some(row.length.value? / row.rho?.sqrt())))?;
    Some((
        held_if(is_within(ratios, (BAND.0.sqrt(), 2.0 * (BAND.1 / (1.0 - evidence.group.model.level)).sqrt()))),
        format!("{}: length/√ρ is {} over {}.", rows[0].estimator, from_to(ratios), count(rows.len(), "design")),
    ))
}

fn two_strata(evidence: &Evidence) -> Outcome {
    let rows: Vec<_> = of_welfare(evidence).into_iter().filter(|row| row.d == 2 && row.t >= 1000.0).collect();
    let slope = Slope::of_risk(rows.iter().copied(), |row| Some((row.t, 1.0)))?;
    let ruling = match (slope.value + 1.0).abs() {
        distance if distance > 0.05 + 3.0 * slope.se => Ruling::Failed,
        _ if slope.se > 0.05 => Ruling::Undecided,
        _ => Ruling::Held,
    };
    let scaled = from_to(extremes(rows.iter().filter_map(|row| Some(row.t * row.mse.value?)))?);
    Some((ruling, format!("{}: the slope is {}, and t × risk is {scaled}.", rows[0].estimator, slope_text(slope))))
}

fn unbounded_strata(evidence: &Evidence) -> Outcome {
    let rows = wide_and_dense(of_welfare(evidence))?;
    let slope = Slope::of_risk(rows.iter().copied(), |row| Some((row.d as f64, 1.0 / row.t)))?;
    Some((
        side_of(slope, 1.0, [Ruling::Held, Ruling::Failed]),
        format!("{}: the slope is {}.", rows[0].estimator, slope_text(slope)),
    ))
}

fn collapse(evidence: &Evidence) -> Outcome {
    let large = evidence
        .group
        .attaining()
        .into_iter()
        .filter(|row| row.n >= 1000 && row.rho.is_some() && row.raw_mse.mcse.is_some());
    let sets = paths::same_resource(&worst_cases(searched(large), |row| row.raw_mse.value.filter(|mse| *mse > 0.0)));
    let (mut holds, mut widest) = (true, 1.0f64);
    let risk = |row: &SummaryRow| row.raw_mse.value.unwrap_or(1.0);
    for set in &sets {
        let (low, high) = (
            set.iter().min_by(|a, b| risk(a).total_cmp(&risk(b)))?,
            set.iter().max_by(|a, b| risk(a).total_cmp(&risk(b)))?,
        );
        let (least, most) = extremes(set.iter().map(|row| row.epsilon / (2.0 * row.design().delta())))?;
        let error = libm::hypot(low.raw_mse.mcse? / risk(low), high.raw_mse.mcse? / risk(high));
        widest = widest.max(risk(high) / risk(low));
        holds &= risk(high) / risk(low) <= (most / least) * (most / least) * 1.05 * (1.0 + 4.0 * error);
    }
    Some((
        held_if(holds),
        format!(
            "{}: risks at one t differ by a factor of at most {}, over {}.",
            sets.first()?[0].estimator,
            printed(widest),
            count(sets.len(), "set")
        ),
    ))
}
