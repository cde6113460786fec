//! The risk at each contrast as a quadratic function of the corrections at the knots.

use std::ops::Range;

use ndarray::Array2;

use crate::design::Design;
use crate::numeric::cholesky::row_mut;
use crate::numeric::square;
use crate::risk::law::Law;
use crate::risk::moments::Detail;
use crate::simd::dot;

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
            // Fours that are counted from the row's end fill vectors. What lands below the diagonal is never read.
            let from = k.saturating_sub(3 - (self.knots.len() - 1 - k) % 4);
            let row = &mut row_mut(matrix, knot)[self.knots.clone()];
            let (of_mean, of_gradient) = (of_bias * self.means[k], scale * gradient[k]);
            let add = |cell: f64, mean: f64, slope: f64| cell + of_mean * mean + of_gradient * slope;
            let (first, fours) = row[from..].as_rchunks_mut::<4>();
            let sources = self.means.as_rchunks::<4>().1.iter().rev().zip(gradient.as_rchunks::<4>().1.iter().rev());
            for (cells, (means, slopes)) in fours.iter_mut().rev().zip(sources) {
                *cells = [0, 1, 2, 3].map(|i| add(cells[i], means[i], slopes[i]));
            }
            for (cell, (mean, slope)) in first.iter_mut().zip(self.means.iter().zip(gradient)) {
                *cell = add(*cell, *mean, *slope);
            }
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
        let places: Vec<f64> = law.sums.iter().map(|sum| sum.abs() / root).collect();
        // For each node, the knot on its left, and the share of the way to the next.
        let stretches: Vec<(usize, f64)> =
            places.iter().map(|x| x / spacing).map(|at| (at as usize, at - (at as usize) as f64)).collect();
        let form = |index: u32| {
            // The ripple of the bias is fastest at the kink, so contrasts are closest there.
            let share = f64::from(index) / f64::from(steps);
            let mean = end * share * (0.4 + 0.6 * share);
            let nodes = law.weigh(mean / root, &mut weights);
            let (places, stretches) = (&places[nodes.clone()], &stretches[nodes]);
            let centre = dot(&weights, places);
            // For each knot, the four moments of its hat that a form holds.
            let mut moments = vec![[0.0; 4]; size + 1];
            let (mut variance, mut first, mut last) = (0.0, size, 0);
            for ((x, chance), &(left, right_share)) in places.iter().zip(&weights).zip(stretches) {
                variance += chance * (x - centre) * (x - centre);
                if left < size {
                    for (knot, hat) in [(left, 1.0 - right_share), (left + 1, right_share)] {
                        moments[knot][0] += chance * hat;
                        moments[knot][1] += chance * hat * (x - centre);
                        moments[knot][2] += chance * hat * hat;
                    }
                    moments[left][3] += chance * right_share * (1.0 - right_share);
                    (first, last) = (first.min(left), last.max(left + 2));
                }
            }
            moments.iter_mut().zip(0..).for_each(|(of, knot)| of[2] += ridge * square(f64::from(knot) * spacing));
            let knots = first..last.clamp(first, size);
            let [means, cross, squares, neighbours] =
                [0, 1, 2, 3].map(|moment| moments[knots.clone()].iter().map(|of| of[moment]).collect());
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
