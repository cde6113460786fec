//! The functions of one block's column sum that rules are made of.

use std::sync::Arc;

use super::{Knots, Polynomial};
use crate::simd::math::{greater, tanh_each};
use crate::simd::{self, map_into};

/// A function of the sum `s` of `m` signs, or of `x = s/√m = W̄/σ`.
#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Shape {
    /// 1.
    One,
    /// `x`.
    Identity,
    /// `|x|`.
    Abs,
    /// 1 where `|s|` is at most this whole number, else 0.
    Inside(f64),
    /// `sign(s)` where `|s|` is above this whole number, else 0.
    SignOutside(f64),
    /// An even polynomial in `x`.
    Polynomial(Polynomial),
    /// An even, piecewise-linear function of `x`.
    Linear(Arc<Knots>),
    /// The slope at `x` of the tangent to `x·tanh(kx)`, for this `k`.
    SoftSlope(f64),
    /// The intercept of that tangent.
    SoftIntercept(f64),
}

/// Past this value of `kx`, `tanh(kx)` is 1 to within rounding.
const SATURATED: f64 = 20.0;

/// `tanh(k|x|)` over one block's sums, kept because a slope and its intercept need the same.
#[derive(Default)]
pub(super) struct Tanhs {
    /// What `|s|` was multiplied by, once there are values.
    scale: Option<f64>,
    values: Vec<f64>,
}

impl Tanhs {
    /// `out = function(s, y, tanh y)` for each sum `s`, where `y = scale·|s|`.
    #[inline(always)]
    fn map(&mut self, scale: f64, sums: &[f64], out: &mut [f64], function: impl Fn(f64, f64, f64) -> f64) {
        if self.scale.replace(scale) != Some(scale) {
            self.values.resize(sums.len(), 0.0);
            map_into(&mut self.values, sums, |s| scale * s.abs());
            tanh_each(&mut self.values);
        }
        for ((out, s), tanh) in out.iter_mut().zip(sums).zip(&self.values) {
            *out = function(*s, scale * s.abs(), *tanh);
        }
    }
}

impl Shape {
    /// `out = weight · shape(sums)` for a block of `people`.
    pub(crate) fn apply(&self, people: u64, weight: f64, sums: &[f64], out: &mut [f64]) {
        self.apply_sharing(&mut Tanhs::default(), people, weight, sums, out);
    }

    /// As [`Self::apply`], with `tanhs` that have been used for no other sums.
    pub(super) fn apply_sharing(&self, tanhs: &mut Tanhs, people: u64, weight: f64, sums: &[f64], out: &mut [f64]) {
        let unit = 1.0 / (people as f64).sqrt();
        simd::dispatch(
            #[inline(always)]
            || match *self {
                Self::One => out.fill(weight),
                Self::Identity => map_into(out, sums, move |s| weight * unit * s),
                Self::Abs => map_into(out, sums, move |s| weight * unit * s.abs()),
                Self::Inside(cut) => map_into(out, sums, move |s| if s.abs() <= cut { weight } else { 0.0 }),
                Self::SignOutside(cut) => {
                    map_into(out, sums, move |s| if s.abs() > cut { weight.copysign(s) } else { 0.0 })
                }
                Self::Polynomial(ref polynomial) => polynomial.apply(unit, weight, sums, out),
                Self::Linear(ref knots) => knots.apply(unit, weight, sums, out),
                Self::SoftSlope(k) => {
                    tanhs.map(k * unit, sums, out, move |s, y, t| (weight * (t + y * (1.0 - t * t))).copysign(s))
                }
                Self::SoftIntercept(k) => {
                    tanhs.map(k * unit, sums, out, move |_, y, t| -weight / k * y * y * (1.0 - t * t))
                }
            },
        );
    }

    /// `out = weight·√M·shape(s/√M)`, which is 0 where `M` is. The counts `M` repeat along the sums `s`.
    pub(super) fn apply_in_groups(
        &self,
        counts: &[f64],
        weight: f64,
        sums: &[f64],
        out: &mut [f64],
        scratch: &mut [f64],
    ) {
        let (mut roots, mut inverses) = (vec![0.0; counts.len()], vec![0.0; counts.len()]);
        let multiply = |values: &mut [f64], factors: &[f64]| {
            simd::dispatch(
                #[inline(always)]
                || {
                    for values in values.chunks_mut(factors.len()) {
                        values.iter_mut().zip(factors).for_each(|(value, factor)| *value *= factor);
                    }
                },
            )
        };
        simd::dispatch(
            #[inline(always)]
            || {
                map_into(&mut roots, counts, f64::sqrt);
                map_into(&mut inverses, &roots, |root| 1.0 / greater(root, 1.0));
            },
        );
        scratch.copy_from_slice(sums);
        multiply(scratch, &inverses);
        self.apply(1, weight, scratch, out);
        multiply(out, &roots);
    }

    /// Whether it changes sign with the sum. Every other shape is even.
    pub(super) fn is_odd(&self) -> bool {
        match self {
            Self::Identity | Self::SignOutside(_) | Self::SoftSlope(_) => true,
            Self::One
            | Self::Abs
            | Self::Inside(_)
            | Self::Polynomial(_)
            | Self::Linear(_)
            | Self::SoftIntercept(_) => false,
        }
    }

    /// The sums just past which the shape jumps, bends or turns too fast for a low polynomial.
    pub(crate) fn breaks(&self, people: u64) -> Vec<f64> {
        let root = (people as f64).sqrt();
        let mirrored = |x: f64| [-x * root, x * root];
        match *self {
            Self::One | Self::Identity | Self::Polynomial(_) => Vec::new(),
            Self::Abs => vec![0.0],
            Self::Inside(cut) | Self::SignOutside(cut) => vec![-cut - 1.0, cut],
            Self::Linear(ref knots) => knots.places().flat_map(mirrored).collect(),
            Self::SoftSlope(k) | Self::SoftIntercept(k) => {
                (0..2 * SATURATED as u32).flat_map(|half| mirrored(f64::from(half) / (2.0 * k))).collect()
            }
        }
    }

    /// The `x` out to which the shape is not a straight line, and the width of the features that
    /// its mean has there. A polynomial counts only within its radius.
    pub(crate) fn features(&self, people: u64) -> Option<(f64, f64)> {
        match *self {
            Self::One | Self::Identity => None,
            Self::Abs => Some((0.0, 1.0)),
            Self::Inside(cut) | Self::SignOutside(cut) => Some((cut / (people as f64).sqrt(), 1.0)),
            Self::Polynomial(ref polynomial) => {
                Some((polynomial.radius(), (polynomial.radius() / f64::from(polynomial.degree())).max(1.0)))
            }
            Self::Linear(ref knots) => Some((knots.places().last().unwrap_or(0.0), 1.0)),
            Self::SoftSlope(k) | Self::SoftIntercept(k) => Some((SATURATED / k, (1.0 / k).max(1.0))),
        }
    }

    /// How many standard deviations from its mean a sum can be and still matter to the moments.
    pub(crate) fn reach(&self) -> f64 {
        match self {
            Self::Polynomial(polynomial) => 8.5 + 2.0 * f64::from(polynomial.degree()).sqrt(),
            Self::Linear(knots) => (72.0 + 16.0 * libm::log1p(knots.largest_correction())).sqrt(),
            _ => 8.5,
        }
    }
}
