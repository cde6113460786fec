//! A bound that no estimator can beat with the paper's two messages, in the normal limit.
//!
//! It is the Bayes risk of a baseline near 1/2 and of contrasts from a [`PriorPair`], at the split of people
//! between the two messages that makes it least. `docs/method.md` derives it.

use std::f64::consts::PI;

use super::pair::PriorPair;
use super::priors::quantile_runs;
use super::{LowerBound, Side};
use crate::design::{Design, Target};
use crate::numeric::square;

/// The largest contrast of the paper's model, which every model contains.
const ALPHA: f64 = 0.5;
/// With fewer people, sums are too far from normal.
const LEAST_PEOPLE: u64 = 100;
/// The share of people who send vectors, for which the priors are designed. Other shares scale them.
const USUAL_SHARE: f64 = 0.9;
/// The factors by which the priors are tried. The bound goes as their square, and the best is mostly near 1.
const SCALES: [f64; 20] = [
    1.053, 1.035, 1.017, 1.0, 0.98, 0.96, 0.94, 0.92, 0.89, 0.86, 0.82, 0.77, 0.71, 0.64, 0.56, 0.47, 0.37, 0.27, 0.17,
    0.08,
];
/// The baseline block's log odds that are tried, and their step. Each step costs the bound up to 1%.
const LOG_ODDS: (f64, f64) = (-14.0, 7.0);
const ODDS_STEP: f64 = 0.025;
/// The half-widths of the baseline's prior that are tried, from 1/4 down, each this factor below the last.
const WIDTH_FACTOR: f64 = 0.85;

/// The paper's channel at one design, whatever groups the design has.
struct Messages {
    people: f64,
    d: f64,
    delta: f64,
    has_baseline: bool,
}

impl Messages {
    fn new(design: &Design) -> Self {
        let delta = design.d() as f64 / (design.sigma() * (design.n() as f64).sqrt());
        let has_baseline = design.model().target == Target::Welfare;
        Self { people: design.n() as f64, d: design.d() as f64, delta, has_baseline }
    }

    /// `σ` where this share of people send vectors, made a little smaller to allow for biased and dependent signs.
    fn sigma(&self, share: f64) -> f64 {
        self.d / self.delta * ((1.0 - square(self.delta) / (4.0 * self.d)) / (share * self.people)).sqrt()
    }

    fn usual_sigma(&self) -> f64 {
        self.sigma(if self.has_baseline { USUAL_SHARE } else { 1.0 })
    }

    /// A bound on the Bayes risk of a baseline within `h` of 1/2: from its two ends, or by van Trees's inequality.
    fn baseline_risk(&self, share: f64, h: f64) -> f64 {
        let variance = (1.0 - square(2.0 * h * self.delta)) / (4.0 * square(self.delta) * share * self.people);
        (h * h * libm::exp(-h * h / variance)).max(1.0 / (1.0 / variance + square(PI / h)))
    }
}

impl LowerBound {
    /// An approximate lower bound on the worst-case MSE of every estimator that uses the paper's two messages.
    ///
    /// It is never below the `risk` of [`Self::optimised`]. There is none for the average effect, with groups, or
    /// for fewer than 100 people.
    ///
    /// ```
    /// use welfare_core::{Design, Estimator, LowerBound, Model};
    ///
    /// let design = Design::new(7_000_000, 256, 1.0, Model::default())?;
    /// let ratio = Estimator::named("minimax")?.fit(&design)?.worst_mse() / LowerBound::of_channel(&design).unwrap();
    /// assert!(1.0 < ratio && ratio < 1.25);
    /// # Ok::<(), welfare_core::Error>(())
    /// ```
    pub fn of_channel(design: &Design) -> Option<f64> {
        if design.model().target == Target::Ate || design.is_grouped() || design.n() < LEAST_PEOPLE {
            return None;
        }
        let messages = Messages::new(design);
        let pair = PriorPair::new(messages.d, ALPHA / messages.usual_sigma());
        // For each scale: the largest contrast and the risk of `F/2`, in units of `σ` and `σ²`.
        let mut options = SCALES.map(|scale| (scale * pair.extent(), pair.best(scale).risk / 4.0));
        // Where a scale fits, so do all the smaller ones after it. Each takes the best risk among them.
        for larger in (0..SCALES.len() - 1).rev() {
            options[larger].1 = options[larger].1.max(options[larger + 1].1);
        }
        let contrast_risk = |sigma: f64, room: f64| {
            // The scale 1 fills the room at the usual share, but for rounding.
            let fitting = options.iter().find(|option| option.0 * sigma <= room * (1.0 + 1e-12));
            square(sigma) * fitting.map_or(0.0, |option| option.1)
        };
        let risk = if messages.has_baseline {
            least_over_splits(&messages, contrast_risk)
        } else {
            contrast_risk(messages.sigma(1.0), ALPHA)
        };
        Some(risk.max(Self::optimised(design).risk))
    }

    /// One of the two priors behind [`Self::of_channel`]: rising values of `|τ|`, and their masses. Signs are fair.
    pub fn channel_prior(design: &Design, side: Side) -> Vec<(f64, f64)> {
        prior(design, side, ALPHA)
    }
}

/// The least, over the baseline block's share, of the best sum of the two risks.
fn least_over_splits(messages: &Messages, contrast_risk: impl Fn(f64, f64) -> f64) -> f64 {
    let steps = ((LOG_ODDS.1 - LOG_ODDS.0) / ODDS_STEP) as u32;
    let inner = (0..=steps).map(|step| 1.0 / (1.0 + libm::exp(-LOG_ODDS.0 - f64::from(step) * ODDS_STEP)));
    let shares: Vec<f64> = [0.0].into_iter().chain(inner).chain([1.0]).collect();
    // A prior far narrower than the baseline's least noise adds nothing.
    let narrowest = 0.05 / (messages.delta * messages.people.sqrt());
    let widths = std::iter::successors(Some(ALPHA / 2.0), |h| (*h > narrowest).then_some(h * WIDTH_FACTOR));
    // Each half-width, and the contrasts' risk so far. Fewer vectors never lower a Bayes risk, so it is kept.
    let mut priors: Vec<(f64, f64)> = widths.chain([0.0]).map(|h| (h, 0.0)).collect();
    let mut least = f64::INFINITY;
    for &[fewer, more] in shares.array_windows() {
        // Between two shares, each block is given the larger of its two sizes.
        let (sigma, mut best) = (messages.sigma(1.0 - fewer), 0.0_f64);
        for (h, of_contrasts) in &mut priors {
            *of_contrasts = of_contrasts.max(contrast_risk(sigma, ALPHA - 2.0 * *h));
            if best < least {
                best = best.max(*of_contrasts + if *h > 0.0 { messages.baseline_risk(more, *h) } else { 0.0 });
            }
        }
        least = least.min(best);
    }
    least
}

/// One of the bound's two priors with no contrast larger than `room`: rising values of `|τ|`, and their masses.
fn prior(design: &Design, side: Side, room: f64) -> Vec<(f64, f64)> {
    if room <= 0.0 {
        return vec![(0.0, 1.0)];
    }
    let messages = Messages::new(design);
    let sigma = messages.usual_sigma();
    let pair = PriorPair::new(messages.d, room / sigma);
    let masses = &pair.best(1.0).priors[side as usize];
    pair.contrasts().iter().zip(masses).map(|(tau, mass)| ((tau * sigma).min(room), *mass)).collect()
}

/// That prior's quantiles, as runs.
pub(crate) fn hardest(design: &Design, side: Side, room: f64) -> Vec<(u64, f64)> {
    let mut runs = quantile_runs(prior(design, side, room.min(ALPHA)).into_iter(), design.d());
    runs.dedup_by_key(|run| run.0);
    runs.into_iter().filter(|run| run.0 > 0).map(|(end, tau)| (end, tau + 0.0)).collect()
}
