//! The risk at each contrast as a quadratic function of the corrections at the knots.

use std::ops::Range;

use ndarray::Array2;

use crate::design::Design;
use crate::numeric::cholesky::row_mut;
use crate::numeric::square;
use crate::risk::law::Law;
use crate::risk::moments::Detail;
use crate::simd::{add_scaled, dot};

/// Standard deviations past which a knot is too rare to matter to a contrast: `P(Z > 9)` is 1e-19.
const REACH: f64 = 9.0;
/// With groups one rule serves every count, so it is designed for normal sums, which this many people give.
const NORMAL_COUNT: u64 = 1 << 24;
/// Its knots are this far apart, since a group of few people sees every wiggle. The risk's bound relies on it.
const GROUPED_SPACING: f64 = 0.5;

/// `β² + weight·Var` at one contrast, in units of `σ²`, for `g = |x| + Σ cₖ·hatₖ(|x|)`.
pub(super) struct Form {
    /// The knots that it depends on. The vectors below start at the first of them.
    pub(super) knots: Range<usize>,
    /// `λ / (d·(1 − u²))`, which turns the variance into its share of the cost.
    weight: f64,
    /// The contrast, in units of `σ`.
    pub(super) contrast: f64,
    /// What the whole form is multiplied by.
    emphasis: f64,
    /// The bias and the variance of `|x|`.
    bias: f64,
    variance: f64,
    /// `E hatₖ`, `Cov(hatₖ, |x|)`, `E hatₖ²` and `E hatₖ·hatₖ₊₁`.
    means: Vec<f64>,
    cross: Vec<f64>,
    squares: Vec<f64>,
    neighbours: Vec<f64>,
}

impl Form {
    /// The bias at the corrections `c`.
    pub(super) fn bias(&self, c: &[f64]) -> f64 {
        self.bias + dot(&self.means, &c[self.knots.clone()])
    }

    /// The value at the corrections `c`. Its gradient over `self.knots` goes into `gradient`.
    #[inline(always)]
    pub(super) fn value(&self, c: &[f64], gradient: &mut Vec<f64>) -> f64 {
        let c = &c[self.knots.clone()];
        gradient.clear();
        if c.is_empty() {
            return self.emphasis * (self.bias * self.bias + self.weight * self.variance);
        }
        gradient.extend(self.squares.iter().zip(c).map(|(square, c)| square * c));
        for ((slot, product), next) in gradient.iter_mut().zip(&self.neighbours).zip(&c[1..]) {
            *slot += product * next;
        }
        for ((slot, product), before) in gradient[1..].iter_mut().zip(&self.neighbours).zip(c) {
            *slot += product * before;
        }
        let shift = dot(&self.means, c);
        let (bias, variance) =
            (self.bias + shift, self.variance + 2.0 * dot(&self.cross, c) + dot(gradient, c) - shift * shift);
        for ((slot, mean), cross) in gradient.iter_mut().zip(&self.means).zip(&self.cross) {
            *slot = 2.0 * self.emphasis * (bias * mean + self.weight * (*slot + cross - shift * mean));
        }
        self.emphasis * (bias * bias + self.weight * variance)
    }

    /// Adds `multiplier` times the Hessian, and `scale` times the outer product of `gradient`, to
    /// the upper triangle of a matrix.
    #[inline(always)]
    pub(super) fn add_curvature(&self, matrix: &mut Array2<f64>, multiplier: f64, scale: f64, gradient: &[f64]) {
        let multiplier = multiplier * self.emphasis;
        let (of_bias, of_variance) = (2.0 * multiplier * (1.0 - self.weight), 2.0 * multiplier * self.weight);
        for (k, knot) in self.knots.clone().enumerate() {
            // Starting at a multiple of 8 fills vectors. What lands below the diagonal is never read.
            let from = k - k % 8;
            let row = &mut row_mut(matrix, knot)[self.knots.clone()];
            add_scaled(&mut row[from..], of_bias * self.means[k], &self.means[from..]);
            add_scaled(&mut row[from..], scale * gradient[k], &gradient[from..]);
            row[k] += of_variance * self.squares[k];
            if let Some(next) = row.get_mut(k + 1) {
                *next += of_variance * self.neighbours[k];
            }
        }
    }
}

/// With groups, the penalty on a correction's square times that of its place, which keeps the rule's tail smooth.
///
/// It costs a little at large counts and saves much at small ones, so it falls with the usual count. At
/// its floor it adds under 1% to the risk, for `d` from 2 to 4096.
fn ridge(design: &Design, people: u64) -> f64 {
    let (d, count) = (design.d() as f64, people as f64 / design.groups() as f64);
    if design.is_grouped() { (d / (4.0 * count)).max(1e-3) } else { 0.0 }
}

pub(in crate::estimator) struct Forms {
    /// The distance between knots, in units of `σ`.
    spacing: f64,
    /// The knots with a free correction. One more, with none, ends the rule.
    pub(super) size: usize,
    pub(super) forms: Vec<Form>,
}

impl Forms {
    pub(in crate::estimator) fn new(design: &Design, people: u64, lambda: f64, detail: Detail) -> Self {
        let (spacing, step) = if detail == Detail::Coarse { (0.5, 0.2) } else { (0.25, 0.0625) };
        let ridge = ridge(design, people);
        let (spacing, people, largest) = if design.is_grouped() {
            (GROUPED_SPACING, NORMAL_COUNT, f64::INFINITY)
        } else {
            (spacing, people, design.largest_contrast() / design.noise(people))
        };
        Self::on_grid(design.d() as f64, people, largest, (spacing, step), lambda, ridge)
    }

    /// The forms of the mean squared error for normal sums, with contrasts up to `largest`.
    pub(super) fn normal(d: f64, largest: f64) -> Self {
        Self::on_grid(d, NORMAL_COUNT, largest, (0.25, 0.125), 1.0, 0.0)
    }

    /// `spacing` is the distance between knots, and `step` the mean one between contrasts.
    fn on_grid(d: f64, people: u64, largest: f64, (spacing, step): (f64, f64), lambda: f64, ridge: f64) -> Self {
        let root = (people as f64).sqrt();
        let last_knot = (3.0 * (2.0 * libm::log(d)).sqrt() + 6.0).min(largest + REACH);
        let size = (last_knot / spacing).ceil() as usize;
        // A grid that stopped at the last knot would let the risk explode just beyond it.
        let end = largest.min(last_knot + 6.0);
        let steps = (end / step).ceil().max(4.0 / step) as u32;

        let breaks: Vec<f64> = (-(size as i32)..=size as i32).map(|k| f64::from(k) * spacing * root).collect();
        let law = Law::new(people, [0.0, end / root], REACH, 0.5, &breaks);
        let mut weights = Vec::new();
        let form = |index: u32| {
            // The ripple of the bias is fastest at the kink, so contrasts are closest there.
            let share = f64::from(index) / f64::from(steps);
            let mean = end * share * (0.4 + 0.6 * share);
            let nodes = law.weigh(mean / root, &mut weights);
            let places: Vec<f64> = law.sums[nodes].iter().map(|sum| sum.abs() / root).collect();
            let centre = dot(&weights, &places);
            let [mut means, mut cross, mut squares, mut neighbours] = [(); 4].map(|()| vec![0.0; size + 1]);
            let (mut variance, mut first, mut last) = (0.0, size, 0);
            for (x, chance) in places.iter().zip(&weights) {
                variance += chance * (x - centre) * (x - centre);
                let left = (x / spacing) as usize;
                if left < size {
                    let right_share = x / spacing - left as f64;
                    for (knot, hat) in [(left, 1.0 - right_share), (left + 1, right_share)] {
                        means[knot] += chance * hat;
                        cross[knot] += chance * hat * (x - centre);
                        squares[knot] += chance * hat * hat;
                    }
                    neighbours[left] += chance * right_share * (1.0 - right_share);
                    (first, last) = (first.min(left), last.max(left + 2));
                }
            }
            squares.iter_mut().zip(0..).for_each(|(value, knot)| *value += ridge * square(f64::from(knot) * spacing));
            let knots = first..last.clamp(first, size);
            let [means, cross, squares, neighbours] =
                [means, cross, squares, neighbours].map(|all| all[knots.clone()].to_vec());
            let weight = lambda / (d * (1.0 - mean * mean / people as f64));
            let bias = centre - mean;
            Form { knots, weight, contrast: mean, emphasis: 1.0, bias, variance, means, cross, squares, neighbours }
        };
        Self { spacing, size, forms: (0..=steps).map(form).collect() }
    }

    /// The largest risk of the rule with these corrections.
    pub(in crate::estimator) fn largest(&self, corrections: &[f64]) -> f64 {
        let mut gradient = Vec::new();
        self.forms.iter().map(|form| form.value(corrections, &mut gradient)).fold(0.0, f64::max)
    }

    /// Divides the risk at each contrast, which is given in units of `σ`, by a number above 0.
    pub(in crate::estimator) fn divide(&mut self, divisor: impl Fn(f64) -> f64) {
        self.forms.iter_mut().for_each(|form| form.emphasis /= divisor(form.contrast));
    }

    pub(super) fn places(&self) -> impl Iterator<Item = f64> {
        (0..=self.size).map(|knot| knot as f64 * self.spacing)
    }
}
