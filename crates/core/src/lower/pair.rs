//! Two priors on the contrasts that normal column sums can hardly tell apart, and their Bayes risk.
//!
//! They are the two halves of the minimax rule's least favourable prior: where its bias is high, and where it
//! is low. Any two priors give a valid bound, so the bound does not rest on the solver. The unit is `σ`.

use crate::estimator::{Atom, least_favourable_prior};
use crate::numeric::search::minimise;
use crate::numeric::square;
use crate::simd::math::exp;
use crate::simd::{self, add_scaled, dot, map_into};

/// The distance between the nodes of a column's law. The midpoint rule is exact to rounding for a normal density.
const NODE_STEP: f64 = 0.125;
/// The standard deviations past which a law is dropped. `d` times the mass there is under 10⁻¹³.
const REACH: f64 = 10.0;
/// The tilts that are tried first, and how closely the best is then refined.
///
/// At a large `d` the risk drops off a cliff where clipping starts, and a search alone would lose the peak beyond it.
const TILT_STEP: f64 = 0.25;
const TILT_STEPS: u32 = 8;
const TILT_TOLERANCE: f64 = 0.04;
/// Below this value of `√d·τ²` the best prior no longer changes shape, and the solver would meet only rounding.
const LEAST_SIGNAL: f64 = 0.05;

pub(super) struct PriorPair {
    d: f64,
    /// The values of `|τ|`, rising.
    contrasts: Vec<f64>,
    /// The mean of the two priors before they are tilted. It sums to 1.
    weights: Vec<f64>,
    /// The rule's bias, with mean 0 and variance 1 under the weights.
    leans: Vec<f64>,
}

/// The masses of the low and of the high prior, and a lower bound on their Bayes risk for `F`.
pub(super) struct Tilted {
    pub(super) priors: [Vec<f64>; 2],
    pub(super) risk: f64,
}

/// The law of `|Normal(τ, 1)|` on the nodes from `first` on.
struct Folded {
    tau: f64,
    first: usize,
    masses: Vec<f64>,
}

impl Folded {
    fn new(tau: f64) -> Self {
        let first = ((tau - REACH).max(0.0) / NODE_STEP) as usize;
        let nodes: Vec<f64> =
            (first..=((tau + REACH) / NODE_STEP) as usize).map(|node| (node as f64 + 0.5) * NODE_STEP).collect();
        let (mut masses, scale) = (nodes.clone(), NODE_STEP / std::f64::consts::TAU.sqrt());
        simd::dispatch(
            #[inline(always)]
            || map_into(&mut masses, &nodes, |x| scale * (exp(-square(x - tau) / 2.0) + exp(-square(x + tau) / 2.0))),
        );
        Self { tau, first, masses }
    }
}

impl PriorPair {
    /// The pair for `d` columns whose contrasts are at most `largest`.
    pub(super) fn new(d: f64, largest: f64) -> Self {
        let designed = largest.max((LEAST_SIGNAL / d.sqrt()).sqrt());
        let atoms = least_favourable_prior(d, designed);
        let mean = |of: &dyn Fn(&Atom) -> f64| atoms.iter().map(|atom| atom.weight * of(atom)).sum::<f64>();
        let (total, centre) = (mean(&|_| 1.0), mean(&|atom| atom.bias) / mean(&|_| 1.0));
        let sd = (mean(&|atom| square(atom.bias - centre)) / total).sqrt();
        Self {
            d,
            contrasts: atoms.iter().map(|atom| atom.contrast * (largest / designed)).collect(),
            weights: atoms.iter().map(|atom| atom.weight / total).collect(),
            leans: atoms.iter().map(|atom| if sd > 0.0 { (atom.bias - centre) / sd } else { 0.0 }).collect(),
        }
    }

    pub(super) fn contrasts(&self) -> &[f64] {
        &self.contrasts
    }

    /// The largest contrast.
    pub(super) fn extent(&self) -> f64 {
        self.contrasts[self.contrasts.len() - 1]
    }

    /// The priors `w·(1 ± clip(tilt·lean))`, with the one of smaller mean first.
    fn priors(&self, tilt: f64) -> [Vec<f64>; 2] {
        let mut priors = [tilt, -tilt].map(|tilt| {
            let masses = self
                .weights
                .iter()
                .zip(&self.leans)
                .map(|(weight, lean)| weight * (1.0 + (tilt * lean).clamp(-1.0, 1.0)));
            let total: f64 = masses.clone().sum();
            masses.map(|mass| mass / total).collect::<Vec<_>>()
        });
        priors.sort_by(|a, b| dot(a, &self.contrasts).total_cmp(&dot(b, &self.contrasts)));
        priors
    }

    /// The best tilt's priors and risk, when every contrast is multiplied by `scale`.
    pub(super) fn best(&self, scale: f64) -> Tilted {
        let laws: Vec<_> = self.contrasts.iter().map(|tau| Folded::new(scale * tau)).collect();
        let cost = |tilt: f64| -self.risk(&self.priors(tilt), &laws);
        let lower = |a: (f64, f64), b: (f64, f64)| if b.1 < a.1 { b } else { a };
        let tried = (1..=TILT_STEPS).map(|step| f64::from(step) * TILT_STEP).map(|tilt| (tilt, cost(tilt)));
        let rough = tried.fold((TILT_STEP, f64::INFINITY), lower);
        let (tilt, cost) = lower(rough, minimise(rough.0 - TILT_STEP, rough.0 + TILT_STEP, TILT_TOLERANCE, cost));
        Tilted { priors: self.priors(tilt), risk: (-cost).max(0.0) }
    }

    /// The mean posterior variance given the coin, plus a bound on what not knowing the coin adds.
    fn risk(&self, priors: &[Vec<f64>; 2], laws: &[Folded]) -> f64 {
        let nodes = laws.iter().map(|law| law.first + law.masses.len()).max().unwrap_or(0);
        // For each prior, a column's law, and that law times the posterior mean of `|τ|`.
        let [(low, low_moment), (high, high_moment)] = priors.each_ref().map(|prior| {
            let (mut marginal, mut moment) = (vec![f64::MIN_POSITIVE; nodes], vec![0.0; nodes]);
            simd::dispatch(
                #[inline(always)]
                || {
                    for (law, mass) in laws.iter().zip(prior) {
                        add_scaled(&mut marginal[law.first..], *mass, &law.masses);
                        add_scaled(&mut moment[law.first..], mass * law.tau, &law.masses);
                    }
                },
            );
            (marginal, moment)
        });
        let second_moments =
            priors.iter().flat_map(|prior| laws.iter().zip(prior)).map(|(law, mass)| mass * square(law.tau));
        let (mut variance, mut distance, mut gap) = (second_moments.sum::<f64>() / 2.0, 0.0, 0.0);
        for node in 0..nodes {
            let (low_mean, high_mean) = (low_moment[node] / low[node], high_moment[node] / high[node]);
            let (low_root, high_root) = (low[node].sqrt(), high[node].sqrt());
            variance -= (low_mean * low_moment[node] + high_mean * high_moment[node]) / 2.0;
            // `d` multiplies the error of one minus the affinity, so that is summed from squared differences.
            distance += square(low_root - high_root) / 2.0;
            gap += (high_mean - low_mean) * low_root * high_root;
        }
        variance / self.d + square(libm::exp((self.d - 1.0) * libm::log1p(-distance)) * gap) / 4.0
    }
}
