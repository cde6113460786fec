//! Minimises the largest of some convex quadratics `qᵢ(c)`, by a primal-dual interior-point method.
//!
//! The problem is `min t` with `qᵢ(c) + zᵢ = t` and slacks `zᵢ ≥ 0`. Its multipliers `yᵢ` sum to 1,
//! and are the least favourable prior on the contrasts. Each round takes Newton's step towards
//! `yᵢzᵢ = μ`, with [Mehrotra's (1992)](https://doi.org/10.1137/0802028)
//! choice of `μ` and his second-order correction. It needs a
//! few tens of rounds where Lawson's reweighting needs hundreds to thousands.

use super::curvature;
use super::forms::Forms;
use crate::numeric::cholesky::Cholesky;
use crate::simd::{self, add_scaled, dot};

/// A guard, well past the few tens of rounds that are needed. The best point so far is a valid rule.
const MOST_ROUNDS: usize = 80;

/// A point, or a step from one.
#[derive(Clone)]
struct Point {
    /// The corrections at the knots, and the bound on all the quadratics.
    c: Vec<f64>,
    t: f64,
    /// A multiplier and a slack for each quadratic. In a point, all are above 0.
    y: Vec<f64>,
    z: Vec<f64>,
}

/// Newton's equations at a point, with `y` and `z` eliminated.
struct Newton<'a> {
    forms: &'a Forms,
    point: &'a Point,
    gradients: &'a [Vec<f64>],
    factor: Cholesky,
}

/// Fills the gradients and returns the values.
fn evaluate(forms: &Forms, c: &[f64], gradients: &mut [Vec<f64>]) -> Vec<f64> {
    let mut values = vec![0.0; gradients.len()];
    simd::dispatch(
        #[inline(always)]
        || {
            for ((form, gradient), value) in forms.forms.iter().zip(gradients).zip(&mut values) {
                *value = form.value(c, gradient);
            }
        },
    );
    values
}

impl<'a> Newton<'a> {
    /// Sets up and factors the equations. The unknowns are the change of `c` and then that of `t`.
    fn new(forms: &'a Forms, point: &'a Point, gradients: &'a [Vec<f64>]) -> Self {
        let size = forms.size;
        let (mut parts, mut border) = (Vec::with_capacity(gradients.len()), vec![0.0; size + 1]);
        simd::dispatch(
            #[inline(always)]
            || {
                for (i, (form, gradient)) in forms.forms.iter().zip(gradients).enumerate() {
                    let scale = point.y[i] / point.z[i];
                    parts.push(form.curvature(point.y[i], scale, gradient));
                    add_scaled(&mut border[form.knots.clone()], -scale, gradient);
                    border[size] += scale;
                }
            },
        );
        let mut matrix = curvature::sum(size + 1, &parts);
        matrix.column_mut(size).iter_mut().zip(border).for_each(|(cell, value)| *cell = value);
        // Knots that share their only lattice point leave a direction free, which this pins.
        matrix.diag_mut().mapv_inplace(|cell| cell * (1.0 + 1e-12));
        Self { forms, point, gradients, factor: Cholesky::new(matrix) }
    }

    /// The step to where the linearised `values` meet their constraints and `yᵢzᵢ = products[i]`.
    fn step(&self, values: &[f64], products: &[f64]) -> Point {
        simd::dispatch(
            #[inline(always)]
            || self.solve(values, products),
        )
    }

    #[inline(always)]
    fn solve(&self, values: &[f64], products: &[f64]) -> Point {
        let (Point { t, y, z, .. }, size) = (self.point, self.forms.size);
        let rows = || self.forms.forms.iter().map(|form| form.knots.clone()).zip(self.gradients).enumerate();
        let mut right = vec![0.0; size + 1];
        right[size] = -1.0;
        for (i, (knots, gradient)) in rows() {
            let pull = (products[i] + y[i] * (values[i] + z[i] - t)) / z[i];
            add_scaled(&mut right[knots], -pull, gradient);
            right[size] += pull;
        }
        let mut c = self.factor.solve(right);
        let dt = c.pop().unwrap_or_default();
        let mut dz = vec![0.0; z.len()];
        for (i, (knots, gradient)) in rows() {
            dz[i] = t + dt - values[i] - z[i] - dot(gradient, &c[knots]);
        }
        let dy = (0..y.len()).map(|i| (products[i] - y[i] * dz[i]) / z[i] - y[i]).collect();
        Point { c, t: dt, y: dy, z: dz }
    }
}

impl Point {
    /// Goes along a step, at most a share `keep` of the way to where a `y` or a `z` would be 0.
    fn advanced(&self, step: &Self, keep: f64) -> Self {
        let pairs = self.y.iter().zip(&step.y).chain(self.z.iter().zip(&step.z));
        let length = pairs
            .filter(|(_, change)| **change < 0.0)
            .fold(1.0, |most: f64, (value, change)| most.min(-keep * value / change));
        let mut next = Self { t: self.t + length * step.t, ..self.clone() };
        for (values, changes) in [(&mut next.c, &step.c), (&mut next.y, &step.y), (&mut next.z, &step.z)] {
            add_scaled(values, length, changes);
        }
        next
    }

    fn gap(&self) -> f64 {
        dot(&self.y, &self.z)
    }
}

/// The `c` whose largest value is within a share `tolerance` of the least, or the best one met; and its multipliers.
pub(super) fn least_maximum(forms: &Forms, tolerance: f64) -> (Vec<f64>, Vec<f64>) {
    let count = forms.forms.len();
    let largest =
        |values: &[f64]| values.iter().fold(0.0, |most: f64, value| if *value <= most { most } else { *value });
    let mut gradients = vec![Vec::new(); count];
    let mut point =
        Point { c: vec![0.0; forms.size], t: 0.0, y: vec![1.0 / count as f64; count], z: vec![1e100; count] };
    // With huge slacks, a step solves the least-squares problem of equal weights, which is the start.
    let values = evaluate(forms, &point.c, &mut gradients);
    let mut best = (largest(&values), point.clone());
    point.c = Newton::new(forms, &point, &gradients).step(&values, &vec![0.0; count]).c;
    let mut values = evaluate(forms, &point.c, &mut gradients);
    point.t = 1.5 * largest(&values);
    point.z = values.iter().map(|value| point.t - value).collect();

    let mut scratch = gradients.clone();
    for _ in 0..MOST_ROUNDS {
        let worst = largest(&values);
        if worst < best.0 {
            best = (worst, point.clone());
        }
        if !worst.is_finite() || (worst - point.t).abs() + point.gap() < tolerance * worst {
            break;
        }
        let newton = Newton::new(forms, &point, &gradients);
        let affine = newton.step(&values, &vec![0.0; count]);
        let reached = point.advanced(&affine, 1.0);
        let shrink = reached.gap() / point.gap();
        let mu = (shrink * shrink * point.gap()).max(0.1 * tolerance * worst) / count as f64;
        // The corrector also allows for how far each quadratic has curved away from its tangent.
        let mut curved = evaluate(forms, &reached.c, &mut scratch);
        let mut moved = reached.c.clone();
        add_scaled(&mut moved, -1.0, &point.c);
        for ((value, form), gradient) in curved.iter_mut().zip(&forms.forms).zip(&gradients) {
            *value -= dot(gradient, &moved[form.knots.clone()]);
        }
        let products: Vec<f64> =
            (0..count).map(|i| mu - (reached.y[i] - point.y[i]) * (reached.z[i] - point.z[i])).collect();
        point = point.advanced(&newton.step(&curved, &products), 0.95);
        values = evaluate(forms, &point.c, &mut gradients);
    }
    (best.1.c, best.1.y)
}
