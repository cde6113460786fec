//! The unbiased estimate of a polynomial that is close to `|τ|`.

use std::f64::consts::PI;

use crate::error::{Result, require};
use crate::simd::{add_scaled, map_into};

/// Past this degree the coefficients cancel badly in `f64`.
pub(crate) const MAX_DEGREE: u32 = 32;

pub(crate) fn check_degree(degree: u32, least: u32) -> Result<()> {
    require!(degree <= MAX_DEGREE, "degree = {degree} is past the limit of {MAX_DEGREE}");
    require!(degree >= least && degree.is_multiple_of(2), "degree = {degree} must be even, and at least {least}");
    Ok(())
}

/// `Σ weights[k]·P_k` in powers of `y`, where `P_0 = 1`, `P_{k+1} = a·y·P_k − b·P_{k−1}` and
/// `(a, b) = step(k)`.
fn expand(weights: &[f64], step: impl Fn(f64) -> (f64, f64)) -> Vec<f64> {
    let zero = vec![0.0; weights.len()];
    let (mut before, mut now, mut total) = (zero.clone(), zero.clone(), zero);
    now[0] = 1.0;
    total[0] = weights[0];
    for (k, weight) in weights[1..].iter().enumerate() {
        let (a, b) = step(k as f64);
        before.iter_mut().for_each(|coefficient| *coefficient *= -b);
        add_scaled(&mut before[1..], a, &now);
        std::mem::swap(&mut before, &mut now);
        add_scaled(&mut total, *weight, &now);
    }
    total
}

/// The coefficients `c₀, …, c_D` of `q_D`, the Chebyshev series of `|x|` cut at an even degree.
/// It is within `2 / (π(D + 1))` of `|x|` on `[−1, 1]`.
///
/// ```
/// let at_one: f64 = welfare_core::chebyshev_approximation(8).iter().sum();
/// assert!((at_one - 1.0).abs() < 0.01);
/// ```
pub fn chebyshev_approximation(degree: u32) -> Vec<f64> {
    let weight = |k: u32| match k % 4 {
        _ if k == 0 => 2.0 / PI,
        0 => -4.0 / PI / f64::from(k * k - 1),
        2 => 4.0 / PI / f64::from(k * k - 1),
        _ => 0.0,
    };
    expand(&(0..=degree).map(weight).collect::<Vec<_>>(), |k| (if k == 0.0 { 1.0 } else { 2.0 }, 1.0))
}

/// The values that Horner's rule takes together: eight AVX2 vectors, whose chains of products overlap.
const LANES: usize = 32;

/// `p̂/σ = r·Σ c_v·U_v / a^v` as a polynomial in `y = W̄/a`, where `a = rσ`.
///
/// `U_v`, the mean over `v` distinct people of the product of their scaled signs, is unbiased for
/// `τ^v`. It depends on the column sum alone, through Krawtchouk's recurrence
/// `(m − v)·U_{v+1} = b·s·U_v − v·b²·U_{v−1}`.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Polynomial {
    /// `r`, the half-width in units of `σ` on which `|τ|` is approximated.
    pub(crate) radius: f64,
    /// The coefficients of the even powers. There is at least one.
    pub(crate) even: Vec<f64>,
}

impl Polynomial {
    /// Needs `degree ≤ people`. The radius is in units of `σ`.
    pub(crate) fn new(degree: u32, radius: f64, people: u64) -> Self {
        let m = people as f64;
        let powers = expand(&chebyshev_approximation(degree), |v| (m / (m - v), m / (m - v) * v / (radius * radius)));
        Self { radius, even: powers.iter().step_by(2).map(|coefficient| radius * coefficient).collect() }
    }

    pub(super) fn radius(&self) -> f64 {
        self.radius
    }

    pub(super) fn degree(&self) -> u32 {
        2 * (self.even.len() as u32 - 1)
    }

    /// Horner's rule, on as many values as stay in registers.
    #[inline(always)]
    fn horner(&self, scale: f64, weight: f64, sums: &[f64; LANES]) -> [f64; LANES] {
        let (mut squares, mut values) = ([0.0; LANES], [0.0; LANES]);
        map_into(&mut squares, sums, |s| (scale * s) * (scale * s));
        for coefficient in self.even.iter().rev() {
            for i in 0..LANES {
                values[i] = values[i] * squares[i] + weight * coefficient;
            }
        }
        values
    }

    #[inline(always)]
    pub(super) fn apply(&self, unit: f64, weight: f64, sums: &[f64], out: &mut [f64]) {
        let scale = unit / self.radius;
        let ((groups, rest), (out_groups, out_rest)) = (sums.as_chunks::<LANES>(), out.as_chunks_mut::<LANES>());
        for (out, sums) in out_groups.iter_mut().zip(groups) {
            *out = self.horner(scale, weight, sums);
        }
        let mut last = [0.0; LANES];
        last[..rest.len()].copy_from_slice(rest);
        out_rest.iter_mut().zip(self.horner(scale, weight, &last)).for_each(|(out, value)| *out = value);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn series_is_within_its_stated_error() {
        for degree in (2..=MAX_DEGREE).step_by(2) {
            let coefficients = chebyshev_approximation(degree);
            let error = |x: f64| (coefficients.iter().rev().fold(0.0, |sum, c| sum * x + c) - x).abs();
            let largest = (0..=500).map(|step| error(f64::from(step) / 500.0)).fold(0.0, f64::max);
            assert!((largest * PI * f64::from(degree + 1) / 2.0 - 1.0).abs() < 1e-9, "{degree}");
        }
    }

    /// The paper's recursion: elementary symmetric sums, taking in one person at a time.
    #[test]
    fn krawtchouk_form_equals_the_recursion_over_people() {
        for (people, degree, b, a) in [(2, 2, 4.3, 0.5), (9, 8, 4.3, 3.0), (40, 6, 70.0, 0.5), (150, 16, 9.0, 3.5)] {
            let sigma: f64 = b / (people as f64).sqrt();
            let polynomial = Polynomial::new(degree, a / sigma, people);
            for plus in 0..=people {
                let mut symmetric = vec![0.0; degree as usize + 1];
                symmetric[0] = 1.0;
                for person in 0..people {
                    // Spreading the plus signs evenly keeps the partial sums small.
                    let sign = if (person + 1) * plus / people > person * plus / people { b } else { -b };
                    (1..symmetric.len()).rev().for_each(|k| symmetric[k] += sign * symmetric[k - 1]);
                }
                let (mut expected, mut size, mut subsets) = (0.0, 0.0, 1.0);
                for (v, c) in chebyshev_approximation(degree).iter().enumerate() {
                    let term = c * a.powi(1 - v as i32) * symmetric[v] / subsets;
                    (expected, size) = (expected + term, size + term.abs());
                    subsets *= (people - v as u64) as f64 / (v + 1) as f64;
                }
                let mut ours = [0.0];
                polynomial.apply(sigma / b, sigma, &[2.0 * plus as f64 - people as f64], &mut ours);
                assert!((ours[0] - expected).abs() < 1e-10 * size, "{people} {plus}: {ours:?} {expected}");
            }
        }
    }
}
