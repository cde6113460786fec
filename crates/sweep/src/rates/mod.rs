//! The evidence on the rate, of three kinds that are never mixed in one number.

mod at_size;
mod exponents;
mod measured;

use std::fmt::{self, Display, Formatter};

use serde::{Serialize, Serializer};
use welfare_core::{CandidateRate, PathSlopes, RateJudgement, RateVerdict, Regime};
use welfare_tables::{aligned, brief, or_dash};

pub use self::at_size::BoundsAtSize;
pub use self::exponents::Exponent;
pub use self::measured::{BoundRatios, MeasuredRisk};
use crate::results::Results;

/// The computed verdict on one rate in one regime.
#[derive(Debug, Clone, Serialize)]
pub struct RateFinding {
    /// The regime.
    pub regime: Regime,
    /// `rho`, or the rival as it was typed.
    pub rate: String,
    /// The rate as a product of powers.
    pub formula: String,
    /// The verdict, and the slopes behind it.
    #[serde(flatten)]
    pub judgement: RateJudgement,
    /// What was measured in the regime, which has no part in the verdict. Only the finding on `ρ` has it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub measured: Option<Vec<MeasuredRisk>>,
}

/// What `welfare rates` says. It displays as that command's text, and serialises as its findings.
#[derive(Debug, Clone)]
pub struct Rates {
    /// By regime, and then by rate.
    pub findings: Vec<RateFinding>,
}

impl Rates {
    /// Gathers what the results measured, and judges `ρ`, the default rivals and any more `rivals`.
    pub fn new(pooled: &[Results], rivals: &[CandidateRate]) -> Self {
        let mut rates = vec![CandidateRate::rho()];
        for rival in CandidateRate::default_rivals().iter().chain(rivals) {
            if !rates.contains(rival) {
                rates.push(rival.clone());
            }
        }
        let mut findings = Vec::new();
        for regime in [Regime::Dense, Regime::Intermediate, Regime::Saturated] {
            findings.extend(rates.iter().map(|rate| RateFinding {
                regime,
                rate: rate.name().into(),
                formula: rate.to_string(),
                judgement: rate.judge(regime),
                measured: (*rate == CandidateRate::rho()).then(|| MeasuredRisk::in_regime(pooled, regime)),
            }));
        }
        Self { findings }
    }

    /// What was measured, by regime and then by estimator.
    pub fn measured(&self) -> impl Iterator<Item = &MeasuredRisk> {
        self.findings.iter().flat_map(|finding| finding.measured.iter().flatten())
    }

    fn write_ratios(&self, out: &mut Formatter) -> fmt::Result {
        writeln!(out, "1. Measured: raw_mse over channel_bound, at each estimator's least favourable pattern\n")?;
        let line = |risk: &MeasuredRisk| {
            let ratios = risk.over_channel_bound?;
            let [least, largest] = [(ratios.least, ratios.least_mcse), (ratios.largest, ratios.largest_mcse)]
                .map(|(ratio, mcse)| format!("{} ± {}", brief(ratio), brief(mcse)));
            let [regime, target, estimator] = risk.labels();
            Some([regime, target, estimator, ratios.designs.to_string(), least, largest])
        };
        let lines: Vec<_> = self.measured().filter_map(line).collect();
        if lines.is_empty() {
            return writeln!(out, "None: no simulated least-favourable row has both rho and a channel_bound.\n");
        }
        writeln!(out, "{}", aligned(["regime", "target", "estimator", "designs", "least", "largest"], lines))?;
        writeln!(
            out,
            "No estimator's worst case is below 1, in the normal limit. ± is one Monte Carlo standard error.\n"
        )
    }

    fn write_exponents(&self, out: &mut Formatter) -> fmt::Result {
        writeln!(out, "2. Measured: exponents of raw_mse, at each design's worst simulated pattern\n")?;
        let mut lines = Vec::new();
        for risk in self.measured() {
            for exponent in &risk.exponents {
                let [regime, target, estimator] = risk.labels();
                lines.push([
                    regime,
                    target,
                    estimator,
                    risk.designs.to_string(),
                    exponent.of.into(),
                    format!("{} ± {:.2}", decimals(exponent.measured), exponent.se),
                    or_dash(exponent.predicted.map(decimals)),
                    decimals(exponent.rho),
                ]);
            }
        }
        if lines.is_empty() {
            return writeln!(out, "None: no estimator was simulated at two sizes in one regime.\n");
        }
        let heading = ["regime", "target", "estimator", "designs", "of", "measured", "predicted", "rho"];
        writeln!(out, "{}", aligned(heading, lines))?;
        writeln!(
            out,
            "All three are fitted on the same designs, and ± is one standard error. If the designs do not vary one of\n\
             t, d and L apart from the others, it is left out, and their exponents take in its effect.\n"
        )
    }

    fn write_verdicts(&self, out: &mut Formatter) -> fmt::Result {
        writeln!(out, "3. Computed in the normal limit: slopes of ln(bound / rate) on ln L, from L = 1e5 to 1e6\n")?;
        let line = |finding: &RateFinding| {
            let RateJudgement { verdict, paths } = &finding.judgement;
            let deciding = paths.iter().filter(|slopes| slopes.verdict() == *verdict);
            let steepness = |slopes: &&PathSlopes| slopes.upper_slope.abs().max(slopes.lower_slope.abs());
            let shown = deciding.max_by(|a, b| steepness(a).total_cmp(&steepness(b)))?;
            let [upper, lower] = [shown.upper_slope, shown.lower_slope].map(|slope| {
                if slope.abs() < 1e3 { format!("{:.3}", without_signed_zero(slope, 1e3)) } else { brief(slope) }
            });
            let (regime, path) = (finding.regime.to_string(), shown.path.to_string());
            Some([regime, finding.formula.clone(), verdict.to_string(), path, upper, lower])
        };
        let heading = ["regime", "rate", "verdict", "steepest path", "upper", "lower"];
        writeln!(out, "{}", aligned(heading, self.findings.iter().filter_map(line)))?;
        write!(out, "{}\nThe results have no part in these verdicts.", RateVerdict::rule())
    }
}

/// Rounds to a multiple of `1/steps`, so that a small negative number is not shown as `-0.00`.
fn without_signed_zero(value: f64, steps: f64) -> f64 {
    (value * steps).round() / steps + 0.0
}

fn decimals(value: f64) -> String {
    format!("{:.2}", without_signed_zero(value, 1e2))
}

impl Display for Rates {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        self.write_ratios(out)?;
        self.write_exponents(out)?;
        self.write_verdicts(out)
    }
}

impl Serialize for Rates {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(&self.findings)
    }
}
