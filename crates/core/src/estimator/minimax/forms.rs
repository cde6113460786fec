//! The risk at each contrast as a quadratic function of the corrections at the knots.

use std::ops::Range;

use super::curvature::Curvature;
use crate::design::Design;
use crate::numeric::outer::OuterProduct;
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
        gradient.resize(c.len(), 0.0);
        if c.is_empty() {
            return self.emphasis * (self.bias * self.bias + self.weight * self.variance);
        }
        self.second_moments_times(c, gradient);
        let shift = dot(&self.means, c);
        let (bias, variance) =
            (self.bias + shift, self.variance + 2.0 * dot(&self.cross, c) + dot(gradient, c) - shift * shift);
        for ((slot, mean), cross) in gradient.iter_mut().zip(&self.means).zip(&self.cross) {
            *slot = 2.0 * self.emphasis * (bias * mean + self.weight * (*slot + cross - shift * mean));
        }
        self.emphasis * (bias * bias + self.weight * variance)
    }

    /// The tridiagonal matrix `E hatⱼ·hatₖ` times `c`, which is not empty.
    #[inline(always)]
    fn second_moments_times(&self, c: &[f64], product: &mut [f64]) {
        let last = c.len() - 1;
        let (squares, neighbours, product) = (&self.squares[..=last], &self.neighbours[..=last], &mut product[..=last]);
        product[0] = squares[0] * c[0];
        if last > 0 {
            product[0] += neighbours[0] * c[1];
            for k in 1..last {
                product[k] = squares[k] * c[k] + neighbours[k] * c[k + 1] + neighbours[k - 1] * c[k - 1];
            }
            product[last] = squares[last] * c[last] + neighbours[last - 1] * c[last - 1];
        }
    }

    /// `multiplier` times the Hessian, plus `scale` times the outer product of `gradient`.
    pub(super) fn curvature<'a>(&'a self, multiplier: f64, scale: f64, gradient: &'a [f64]) -> Curvature<'a> {
        let (multiplier, first) = (multiplier * self.emphasis, self.knots.start);
        Curvature {
            products: [
                OuterProduct { weight: 2.0 * multiplier * (1.0 - self.weight), first, values: &self.means },
                OuterProduct { weight: scale, first, values: gradient },
            ],
            band_weight: 2.0 * multiplier * self.weight,
            bands: [&self.squares, &self.neighbours],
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
            let mut nodes = places.iter().zip(&weights);
            // The nodes between two knots are summed apart from the list, where the sums stay in registers.
            for run in stretches.chunk_by(|a, b| a.0 == b.0) {
                let left = run[0].0;
                let [mut of_left, mut of_right] =
                    if left < size { [moments[left], moments[left + 1]] } else { [[0.0; 4]; 2] };
                for (&(_, right_share), (x, chance)) in run.iter().zip(&mut nodes) {
                    let (distance, left_share) = (x - centre, 1.0 - right_share);
                    variance += chance * distance * distance;
                    for (sums, hat) in [(&mut of_left, left_share), (&mut of_right, right_share)] {
                        sums[0] += chance * hat;
                        sums[1] += chance * hat * distance;
                        sums[2] += chance * hat * hat;
                    }
                    of_left[3] += chance * right_share * left_share;
                }
                if left < size {
                    [moments[left], moments[left + 1]] = [of_left, of_right];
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
