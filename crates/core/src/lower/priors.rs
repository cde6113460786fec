//! Two priors with equal low moments and distant means of `|u|`, from Remez's exchange algorithm.

use std::f64::consts::FRAC_PI_2;
use std::sync::LazyLock;

use crate::named::named_enum;
use crate::numeric::search::minimise;

/// The highest degree that the optimised lower bound tries.
const MOST_TABLED: u32 = 48;

named_enum! {
    /// One of two moment-matching priors.
    Side {
        /// The one with the smaller mean of `|u|`.
        Low = "low",
        /// The one with the larger.
        High = "high",
    }
}

/// The symmetric priors on `[−1, 1]` that sit on the alternation points of the best polynomial
/// approximation of `|x|` of an even degree `K`.
///
/// Their masses are the weights of a divided difference in `x²`, which is 0 for every polynomial
/// of degree `K`. So the moments match to order `K + 1` however well the points were found.
///
/// ```
/// let priors = welfare_core::MatchedPriors::of_degree(2);
/// assert!((priors.error() - 0.125).abs() < 1e-12);
/// ```
#[derive(Debug, Clone)]
pub struct MatchedPriors {
    /// From 0 to 1. The low prior has those with even numbers.
    points: Vec<f64>,
    /// One for each point. Those of each prior sum to 1.
    masses: Vec<f64>,
}

fn alternate(index: usize) -> f64 {
    if index.is_multiple_of(2) { -1.0 } else { 1.0 }
}

impl MatchedPriors {
    /// The priors of a degree, which is rounded down to an even one.
    pub fn of_degree(degree: u32) -> Self {
        Self::table().get(degree as usize / 2).cloned().unwrap_or_else(|| Self::remez(degree))
    }

    pub(crate) fn table() -> &'static [Self] {
        static TABLE: LazyLock<Vec<MatchedPriors>> =
            LazyLock::new(|| (0..=MOST_TABLED).step_by(2).map(MatchedPriors::remez).collect());
        &TABLE
    }

    fn on(points: Vec<f64>) -> Self {
        // The factor 4 keeps long products near 1.
        let distances =
            |x: f64| points.iter().filter(move |&&other| other != x).map(move |y| 4.0 * (x - y).abs() * (x + y));
        let weights: Vec<f64> = points.iter().map(|&x| 1.0 / distances(x).product::<f64>()).collect();
        let half = weights.iter().sum::<f64>() / 2.0;
        Self { masses: weights.iter().map(|weight| weight / half).collect(), points }
    }

    fn remez(degree: u32) -> Self {
        let last = degree as usize / 2 + 1;
        let mut priors = Self::on((0..=last).map(|i| libm::sin(FRAC_PI_2 * i as f64 / last as f64)).collect());
        for _ in 0..6 {
            let (mut points, level) = (priors.points.clone(), priors.error());
            for (i, point) in points.iter_mut().enumerate().take(last).skip(1) {
                let [low, high] = [i - 1, i + 1].map(|neighbour| (priors.points[neighbour] + *point) / 2.0);
                *point = minimise(low, high, 1e-7 * (high - low), |x| -alternate(i) * priors.residual(x, level)).0;
            }
            priors = Self::on(points);
        }
        priors
    }

    /// `x − p(x)` for the polynomial that misses by `±level` at the points, in barycentric form.
    fn residual(&self, x: f64, level: f64) -> f64 {
        let (mut above, mut below) = (0.0, 0.0);
        for (i, (&point, mass)) in self.points.iter().zip(&self.masses).enumerate() {
            if point == x {
                return alternate(i) * level;
            }
            let weight = alternate(i) * mass / ((x - point) * (x + point));
            above += weight * (x - point + alternate(i) * level);
            below += weight;
        }
        above / below
    }

    /// The degree `K` of the approximation.
    pub fn degree(&self) -> u32 {
        2 * (self.points.len() as u32 - 2)
    }

    /// The values of `|u|` under one prior, rising, and their masses.
    pub fn magnitudes(&self, side: Side) -> impl DoubleEndedIterator<Item = (f64, f64)> + Clone {
        self.points.iter().copied().zip(self.masses.iter().copied()).skip(side as usize).step_by(2)
    }

    fn mean(&self, side: Side) -> f64 {
        self.magnitudes(side).map(|(x, mass)| mass * x).sum()
    }

    /// `e_K`, the error of the best approximation: half the distance between the means of `|u|`.
    pub fn error(&self) -> f64 {
        (self.mean(Side::High) - self.mean(Side::Low)) / 2.0
    }

    /// The larger of the two standard deviations of `|u|`.
    pub(crate) fn largest_sd(&self) -> f64 {
        let [low, high] = [Side::Low, Side::High].map(|side| {
            let mean = self.mean(side);
            self.magnitudes(side).map(|(x, mass)| mass * (x - mean) * (x - mean)).sum::<f64>()
        });
        low.max(high).sqrt()
    }

    /// One prior's quantiles: see [`quantile_runs`].
    pub(crate) fn quantile_runs(&self, side: Side, d: u64) -> Vec<(u64, f64)> {
        quantile_runs(self.magnitudes(side).collect::<Vec<_>>().into_iter(), d)
    }
}

/// A symmetric law's quantiles `inf{x : G(x) ≥ (j − 1/2)/d}` for `j = 1, …, d`, as runs of a last `j` and a value.
pub(super) fn quantile_runs(
    magnitudes: impl DoubleEndedIterator<Item = (f64, f64)> + Clone,
    d: u64,
) -> Vec<(u64, f64)> {
    let halves = magnitudes.clone().rev().map(|(x, mass)| (-x, mass)).chain(magnitudes);
    let mut so_far = 0.0;
    let run = |(x, mass): (f64, f64)| {
        so_far += mass / 2.0;
        // Masses such as 1/2 and 1/8 put a quantile exactly on a step, where rounding must not decide.
        (((so_far * d as f64 + 0.5 + 1e-6).floor() as u64).min(d), x)
    };
    halves.map(run).collect()
}
