//! The binomial mass function and its tails, for any `n` up to `2⁵³`.
//!
//! The mass is in Loader's saddle-point form ("Fast and accurate computation of binomial
//! probabilities", 2000), which never subtracts two large logarithms.

use std::f64::consts::TAU;

use super::search::bisect;

/// `ln x! − ln(√(2πx)·(x/e)^x)`.
fn stirling_error(x: f64) -> f64 {
    if x <= 15.0 {
        return libm::lgamma(x + 1.0) - (x + 0.5) * libm::log(x) + x - 0.5 * libm::log(TAU);
    }
    let y = 1.0 / (x * x);
    (1.0 / 12.0 - (1.0 / 360.0 - (1.0 / 1260.0 - (1.0 / 1680.0 - y / 1188.0) * y) * y) * y) / x
}

/// `x·ln(x/mean) − excess`, where `excess = x − mean`.
fn deviance(x: f64, mean: f64, excess: f64) -> f64 {
    let ratio = excess / (x + mean);
    if ratio.abs() >= 0.1 {
        return x * libm::log(x / mean) - excess;
    }
    const ODD: [f64; 8] = [17.0, 15.0, 13.0, 11.0, 9.0, 7.0, 5.0, 3.0];
    let series = ODD.iter().fold(0.0, |sum, odd| (sum + 1.0 / odd) * ratio * ratio);
    ratio * (excess + 2.0 * x * series)
}

/// `ln P(K = k)` for `K` binomial with `n` trials and mean `mean`. Between whole numbers it is
/// the smooth extension by the gamma function.
pub(crate) fn ln_mass(k: f64, n: f64, mean: f64) -> f64 {
    if k <= 0.0 {
        return n * libm::log1p(-mean / n);
    }
    if k >= n {
        return n * libm::log(mean / n);
    }
    let excess = k - mean;
    stirling_error(n)
        - stirling_error(k)
        - stirling_error(n - k)
        - deviance(k, mean, excess)
        - deviance(n - k, n - mean, -excess)
        - 0.5 * libm::log(TAU * k * ((n - k) / n))
}

/// `P(K ≤ k)` for `K ~ Binomial(n, p)`, summed from `k` away from the mean.
pub fn binomial_cdf(k: u64, n: u64, p: f64) -> f64 {
    if k >= n || p <= 0.0 {
        return 1.0;
    }
    if p >= 1.0 {
        return 0.0;
    }
    let outward = |k: u64, p: f64| {
        let mut term = libm::exp(ln_mass(k as f64, n as f64, n as f64 * p));
        let mut total = term;
        for j in (1..=k).rev() {
            term *= j as f64 * (1.0 - p) / ((n - j + 1) as f64 * p);
            total += term;
            if term <= 1e-17 * total {
                break;
            }
        }
        total
    };
    if (k as f64) < n as f64 * p { outward(k, p) } else { 1.0 - outward(n - k - 1, 1.0 - p) }
}

/// The one-sided Clopper–Pearson upper bound on a chance, which errs with probability `alpha`.
///
/// ```
/// // With no success in 10 trials, the bound solves (1 − p)¹⁰ = 0.05.
/// let bound = welfare_core::clopper_pearson_upper(0, 10, 0.05);
/// assert!((bound - (1.0 - 0.05f64.powf(0.1))).abs() < 1e-12);
/// ```
pub fn clopper_pearson_upper(successes: u64, trials: u64, alpha: f64) -> f64 {
    bisect(successes as f64 / trials as f64, 1.0, |p| binomial_cdf(successes, trials, p) <= alpha)
}

/// The matching lower bound.
pub fn clopper_pearson_lower(successes: u64, trials: u64, alpha: f64) -> f64 {
    1.0 - clopper_pearson_upper(trials - successes, trials, alpha)
}
