//! Confidence intervals of fixed radius.

use super::curve::Curve;
use crate::design::{Blocks, Design};
use crate::named::named_enum;
use crate::numeric::normal::{folded_quantile, normal_upper_quantile};
use crate::rule::Rule;

named_enum! {
    /// How an interval's radius is found.
    Interval {
        /// Covers at the stated level or more, for every population and every `n`.
        Certified = "certified",
        /// Allows for the worst bias, and takes the error to be normal. It is approximate.
        BiasAware = "bias-aware",
        /// Ignores the kink. It is there for comparison, and fails at or near ties.
        Wald = "wald",
        /// The paper's `√(10¹⁷ρ)`, which is the whole range until `t` passes about `10¹⁸`.
        Paper = "paper",
        ;
        /// Whatever a user's estimator answers. No built-in estimator takes it.
        External = "external",
    }
}

/// The least `r` with `P(|error| ≤ r) ≥ level` for every error of this mean and variance
/// (Selberg, 1940). It is Cantelli's one-sided bound until the variance is large enough for the
/// other side to matter, and then Markov's bound on the squared error.
pub(crate) fn certified_radius(bias: f64, variance: f64, level: f64) -> f64 {
    let odds = level / (1.0 - level);
    if variance <= odds * bias * bias {
        bias.abs() + (odds * variance).sqrt()
    } else {
        ((bias * bias + variance) / (1.0 - level)).sqrt()
    }
}

/// The `level` quantile of `|Normal(bias, variance)|` (Armstrong and Kolesár, 2018).
///
/// ```
/// assert!((welfare_core::bias_aware_radius(1.0, 1.0, 0.9) - 2.284468).abs() < 1e-6);
/// ```
pub fn bias_aware_radius(bias: f64, variance: f64, level: f64) -> f64 {
    let sd = variance.sqrt();
    if sd > 0.0 { sd * folded_quantile(bias / sd, level) } else { bias.abs() }
}

impl Interval {
    /// The radius for a rule with this curve. The paper's is infinite where `ρ` does not exist,
    /// and a user's always.
    pub(crate) fn radius(self, design: &Design, blocks: Blocks, rule: &Rule, curve: &mut Curve) -> f64 {
        let level = design.model().level;
        match self {
            Self::Certified => curve.worst_radius(|bias, variance| certified_radius(bias, variance, level)),
            Self::BiasAware => curve.worst_radius(|bias, variance| bias_aware_radius(bias, variance, level)),
            Self::Wald => {
                let people = blocks.evaluation + if rule.uses_pilot() { blocks.pilot } else { 0 };
                let sigma = if people == 0 { 0.0 } else { design.noise(people) };
                let variance = design.sign_variance(blocks.baseline) + sigma * sigma / (4.0 * design.d() as f64);
                normal_upper_quantile((1.0 - level) / 2.0) * variance.sqrt()
            }
            Self::Paper => design.rate().map_or(f64::INFINITY, |rate| (1e17 * rate.rho).sqrt()),
            Self::External => f64::INFINITY,
        }
    }
}
