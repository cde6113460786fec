//! Numerical tools. All use `libm` or plain arithmetic, so that every machine gets the same bits.

pub(crate) mod binomial;
pub(crate) mod cholesky;
pub(crate) mod guide;
pub(crate) mod normal;
pub(crate) mod outer;
pub(crate) mod search;
pub(crate) mod summation;

/// The nearest whole number if `x` is within rounding of it, else `x`: `0.1 × 30` is 3.
pub(crate) fn snap(x: f64) -> f64 {
    let whole = x.round();
    if (x - whole).abs() <= 2.0 * f64::EPSILON * whole.abs() { whole } else { x }
}

/// `x²`. `powi` is avoided because its rounding is not specified.
#[inline(always)]
pub(crate) fn square(x: f64) -> f64 {
    x * x
}
