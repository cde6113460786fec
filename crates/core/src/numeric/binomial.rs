//! The binomial mass function and its tails, for any `n` up to `2⁵³`.
//!
//! The mass is in Loader's saddle-point form ("Fast and accurate computation of binomial
//! probabilities", 2000), which never subtracts two large logarithms.

use std::f64::consts::TAU;

/// `ln x! − ln(√(2πx)·(x/e)^x)`.
fn stirling_error(x: f64) -> f64 {
    // Past 15 the first term that the series leaves out, 691/(360360·x¹¹), is at most 2.3e-16.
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
    // Here the direct form cancels. Each term of the series is under 1/100 of the last, so eight give 16 digits.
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
            // A term this small is less than half a unit in the last place of the total.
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
/// With no trials it is 1. More successes than trials cannot happen, and give NaN.
///
/// ```
/// // With no success in 10 trials, the bound solves (1 − p)¹⁰ = 0.05.
/// let bound = welfare_core::clopper_pearson_upper(0, 10, 0.05);
/// assert!((bound - (1.0 - 0.05f64.powf(0.1))).abs() < 1e-12);
/// ```
pub fn clopper_pearson_upper(successes: u64, trials: u64, alpha: f64) -> f64 {
    match trials.checked_sub(successes) {
        Some(failures) => 1.0 - clopper_pearson_lower(failures, trials, alpha),
        None => f64::NAN,
    }
}

/// The one-sided Clopper–Pearson lower bound on a chance, which errs with probability `alpha`.
///
/// With no trials it is 0. More successes than trials cannot happen, and give NaN.
pub fn clopper_pearson_lower(successes: u64, trials: u64, alpha: f64) -> f64 {
    let (k, n) = (successes as f64, trials as f64);
    if successes > trials {
        return f64::NAN;
    } else if successes == 0 || alpha <= 0.0 {
        return 0.0;
    } else if successes == trials {
        return libm::pow(alpha, 1.0 / n);
    }
    // `ln P(K ≥ k)` is concave in `ln p`, so Newton's iteration rises to the root from its first step on.
    // It starts about as many standard errors below `k/n` as a normal tail of `alpha` would be.
    let mut p = k / n * libm::exp(-(-2.0 * libm::log(alpha) * (n - k) / (n * k)).sqrt());
    for _ in 0..100 {
        let ratio = tail_over_mass(k, n, p);
        let step = (libm::log(alpha / ratio) - ln_mass(k, n, n * p)) * ratio / k;
        let next = (p * libm::exp(step)).min(k / n);
        // Convergence is quadratic, so the next step would be lost in rounding.
        let is_settled = (next - p).abs() <= 1e-9 * (k / n - p) + f64::EPSILON * p;
        p = next;
        if is_settled {
            break;
        }
    }
    p
}

/// `P(K ≥ k) / P(K = k)` for `K ~ Binomial(n, p)` and `p ≤ k/n`.
///
/// It is the continued fraction of the incomplete beta function ([DLMF 8.17.22](https://dlmf.nist.gov/8.17.E22)),
/// by Lentz's method. In a tail it takes some tens of terms, however large `n` is.
fn tail_over_mass(k: f64, n: f64, p: f64) -> f64 {
    let (mut fraction, mut numerators, mut denominators) = (1.0, 1.0, 0.0);
    // The fraction ends after `n − k + 1` pairs of terms.
    for m in (0..=(n - k) as u64).map(|m| m as f64) {
        let odd = -(k + m) * (n + 1.0 + m) * p / ((k + 2.0 * m) * (k + 2.0 * m + 1.0));
        let even = (m + 1.0) * (n - k - m) * p / ((k + 2.0 * m + 1.0) * (k + 2.0 * m + 2.0));
        let before = fraction;
        for term in [odd, even] {
            (numerators, denominators) = (1.0 + term / numerators, 1.0 / (1.0 + term * denominators));
            fraction *= numerators * denominators;
        }
        // Rounding alone moves the product of a pair by a few units in the last place.
        if (fraction / before - 1.0).abs() <= 8.0 * f64::EPSILON {
            break;
        }
    }
    (1.0 - p) / fraction
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_bound_is_the_chance_at_which_the_summed_tail_is_alpha() {
        for n in [2, 7, 100, 12_345, 100_000_000] {
            for k in [1, n / 3 + 1, n / 2, n - 1] {
                for alpha in [0.25, 0.05, 1e-4, 1e-9] {
                    let p = clopper_pearson_lower(k, n, alpha);
                    let tail: f64 =
                        (k..=n.min(k + 100_000)).map(|j| ln_mass(j as f64, n as f64, n as f64 * p).exp()).sum();
                    assert!((tail / alpha - 1.0).abs() < 1e-6, "{k} of {n}: {tail} against {alpha}");
                }
            }
        }
    }

    #[test]
    fn bounds_hold_at_the_edges_of_the_counts() {
        let bounds = |successes, trials| {
            [clopper_pearson_lower(successes, trials, 0.05), clopper_pearson_upper(successes, trials, 0.05)]
        };
        assert_eq!(bounds(0, 0), [0.0, 1.0]);
        assert_eq!((bounds(0, 10)[0], bounds(10, 10)[1]), (0.0, 1.0));
        assert!((bounds(10, 10)[0] - 0.05f64.powf(0.1)).abs() < 1e-12);
        assert!([bounds(11, 10), bounds(1, 0)].as_flattened().iter().all(|bound| bound.is_nan()));
    }
}
