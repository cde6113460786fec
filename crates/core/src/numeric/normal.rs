//! The standard normal distribution.

use super::search::bisect;

/// `P(Z > z)`, with full relative precision in the upper tail.
pub(crate) fn upper_tail(z: f64) -> f64 {
    0.5 * libm::erfc(z * std::f64::consts::FRAC_1_SQRT_2)
}

/// The `z` with `P(Z > z) = tail`.
///
/// ```
/// assert!((welfare_core::normal_upper_quantile(0.025) - 1.959964).abs() < 1e-6);
/// ```
pub fn normal_upper_quantile(tail: f64) -> f64 {
    // The tail past 40 is below the least positive `f64`.
    bisect(-40.0, 40.0, |z| upper_tail(z) <= tail)
}

/// The `level` quantile of `|Z + shift|`, for `level ≥ 1/2`.
///
/// The miss probability is convex and falling in the radius from `|shift|` on, so Newton's
/// iteration from there rises to the root.
pub(crate) fn folded_quantile(shift: f64, level: f64) -> f64 {
    let shift = shift.abs();
    let density = |z: f64| libm::exp(-z * z / 2.0) / std::f64::consts::TAU.sqrt();
    let mut excess = 0.0;
    for _ in 0..100 {
        let far = excess + 2.0 * shift;
        let step = (upper_tail(excess) + upper_tail(far) - (1.0 - level)) / (density(excess) + density(far));
        excess += step;
        // Convergence is quadratic, so the next step would be near 1e-16.
        if step < 1e-8 {
            break;
        }
    }
    shift + excess
}
