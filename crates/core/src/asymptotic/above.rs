//! Upper bounds, from unbiased estimates of smooth functions that are close to `|τ|`.
//!
//! With normal noise, the unbiased estimate of `q(τ)` has the variance `Σ σ^2k·q⁽ᵏ⁾(τ)²/k!`.

use std::f64::consts::LN_2;

use libm::{exp, lgamma, log};

use super::{BERNSTEIN, LARGEST_CONTRAST, LEVEL, Point, ln_sum};
use crate::lower::MatchedPriors;
use crate::numeric::search::{bisect, minimise};
use crate::numeric::square;
use crate::risk::interval::certified_radius;

/// The width of the welfare's range, `[1/4, 3/4]`.
const RANGE: f64 = 0.5;
/// The best entire approximation of `|x|` has a slope of at most 1.51, by Stechkin's inequality.
const SQUARED_SLOPE: f64 = 2.3;

/// Bounds on an estimate's error, over all populations.
#[derive(Clone, Copy)]
struct Moments {
    ln_bias: f64,
    ln_variance: f64,
}

/// The least worst-case squared error among the estimators.
pub(super) fn ln_risk(point: Point) -> f64 {
    let no_data = 2.0 * log(RANGE / 2.0);
    least(point, |error| ln_sum(2.0 * error.ln_bias, error.ln_variance)).min(no_data)
}

/// The least length among their certified intervals.
pub(super) fn ln_length(point: Point) -> f64 {
    let length = |error: Moments| {
        let ln_unit = error.ln_bias.max(error.ln_variance / 2.0);
        let radius = certified_radius(exp(error.ln_bias - ln_unit), exp(error.ln_variance - 2.0 * ln_unit), LEVEL);
        ln_unit + log(2.0 * radius)
    };
    least(point, length).min(log(RANGE))
}

/// The least cost of the baseline alone, a polynomial and an entire function.
///
/// Every degree and type gives a valid bound, so a search that misses the best only loosens it.
fn least(point: Point, cost: impl Fn(Moments) -> f64) -> f64 {
    let ln_information = 2.0 * log(point.delta) + point.ln_n;
    let ln_sign_variance = -2.0 * LN_2 - ln_information;
    let ln_baseline_share = (-point.ln_d / 2.0).min(-LN_2);
    let ln_sigma2 = 2.0 * point.ln_d - ln_information - libm::log1p(-exp(ln_baseline_share));
    // The welfare is `B + F/2`.
    let welfare_cost = |column: Moments| {
        cost(Moments {
            ln_bias: column.ln_bias - LN_2,
            ln_variance: ln_sum(column.ln_variance - point.ln_d - 2.0 * LN_2, ln_sign_variance - ln_baseline_share),
        })
    };
    let baseline_only = cost(Moments { ln_bias: log(LARGEST_CONTRAST / 4.0), ln_variance: ln_sign_variance });
    // Past `ω² = L` the variance outweighs the bias.
    let entire = minimise(1e-3, point.log_factor + 5.0, 1e-6, |type2| welfare_cost(entire(ln_sigma2, type2))).1;
    // Where a degree past `6L` would help, the entire function does as well.
    let most = 3 * point.log_factor as u32 + 2;
    let polynomial = least_whole(1, most, |half| welfare_cost(polynomial(ln_sigma2, 2 * half)));
    baseline_only.min(entire).min(polynomial)
}

/// The least value at the whole numbers from `low` to `high`, of a function with one valley.
fn least_whole(mut low: u32, mut high: u32, value: impl Fn(u32) -> f64) -> f64 {
    while high - low > 2 {
        let third = (high - low) / 3;
        if value(low + third) <= value(high - third) { high -= third } else { low += third }
    }
    (low..=high).map(value).fold(f64::INFINITY, f64::min)
}

/// One column's error with the best entire function of type `ω/σ`, where `type2 = ω²`.
fn entire(ln_sigma2: f64, type2: f64) -> Moments {
    let ln_unit2 = ln_sigma2 - log(type2);
    let ln_growth = type2 + log(-libm::expm1(-type2));
    Moments { ln_bias: ln_unit2 / 2.0 + log(BERNSTEIN), ln_variance: ln_unit2 + log(SQUARED_SLOPE) + ln_growth }
}

/// One column's error with the best polynomial of a degree, whose derivatives V. Markov's inequality bounds.
fn polynomial(ln_sigma2: f64, degree: u32) -> Moments {
    let error =
        MatchedPriors::table().get(degree as usize / 2).map_or(BERNSTEIN / f64::from(degree), MatchedPriors::error);
    let ln_series = ln_markov_sum(ln_sigma2 - 2.0 * log(LARGEST_CONTRAST), degree);
    let ln_height = log(LARGEST_CONTRAST * (1.0 + error));
    Moments { ln_bias: log(LARGEST_CONTRAST * error), ln_variance: 2.0 * ln_height + ln_series }
}

/// `ln Σ xᵏ·T_K⁽ᵏ⁾(1)²/k!` over `k = 1, …, K`.
///
/// The ratio of one term to the last falls with `k`, so the sum is taken outwards from its largest term.
fn ln_markov_sum(ln_x: f64, degree: u32) -> f64 {
    let top = f64::from(degree);
    let ln_step = |k: f64| ln_x + log(square((top - k) * (top + k) / (2.0 * k + 1.0)) / (k + 1.0));
    let peak = bisect(1.0, top, |k| ln_step(k) <= 0.0).round();
    let ln_derivative = log(top) + lgamma(top + peak) - lgamma(top - peak + 1.0) + peak * LN_2 + lgamma(peak + 1.0)
        - lgamma(2.0 * peak + 1.0);
    let ln_largest = peak * ln_x + 2.0 * ln_derivative - lgamma(peak + 1.0);
    let upwards = (peak as u32..degree).map(|k| ln_step(f64::from(k)));
    let downwards = (1..peak as u32).rev().map(|k| -ln_step(f64::from(k)));
    ln_largest + log(1.0 + falling_sum(upwards) + falling_sum(downwards))
}

/// The sum of the terms that follow 1 by these logarithmic steps, until they no longer change it.
fn falling_sum(ln_steps: impl Iterator<Item = f64>) -> f64 {
    let terms = ln_steps.scan(0.0, |ln_term, step| {
        *ln_term += step;
        Some(exp(*ln_term))
    });
    terms.take_while(|term| *term > f64::EPSILON).sum()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// `T₄ = 8x⁴ − 8x² + 1` has the derivatives 16, 80, 192 and 192 at 1.
    #[test]
    fn markov_sum_equals_the_sum_by_hand() {
        for x in [1e-9, 0.01, 0.3, 1.0, 5.0, 1e9] {
            let by_hand = x * (256.0 + x * (6400.0 / 2.0 + x * (36864.0 / 6.0 + x * 36864.0 / 24.0)));
            assert!((ln_markov_sum(log(x), 4) - log(by_hand)).abs() < 1e-12, "{x}");
        }
    }
}
