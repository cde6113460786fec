//! The raw error's mean and variance bound at each constant pattern, and their worst cases.
//!
//! The signs of one message have the correlation matrix `Γ = diag(1/(1 − uⱼ²)) − aaᵀ`, with
//! `aⱼ = uⱼ/√(1 − uⱼ²)`. Expanding each column's rule in products of centred signs gives
//! `Var ΣT = Σₖ cₖᵀ Γ^∘k cₖ`, and Schur's product theorem puts that between `(1 − Σuⱼ²)·Σv⁺` and `Σv⁺`.
//! So for every population, the mean and a bound on the variance of the raw error are an average
//! over strata of the points `(β/2, s0² + v⁺/4d)`: a point of this curve's convex hull.

use super::moments::{Detail, Moments};
use crate::design::{Blocks, Design, Target};
use crate::numeric::search::peak;
use crate::rule::Rule;

/// Peaks within this share of the highest count as equal. A minimax rule has many of almost one
/// height, and the least favourable contrast must not jump between them.
const EQUAL_PEAKS: f64 = 0.01;
/// Squared errors within this ratio differ by rounding alone.
const ROUNDING: f64 = 1.0 + 1e-11;

/// The raw error's mean and variance bound when every contrast is `tau`.
#[derive(Debug, Clone, Copy)]
struct Point {
    tau: f64,
    bias: f64,
    variance: f64,
}

impl Point {
    fn mse(&self) -> f64 {
        let mse = self.bias * self.bias + self.variance;
        if mse.is_nan() { f64::INFINITY } else { mse }
    }
}

pub(crate) struct Hull<'a> {
    design: &'a Design,
    blocks: Blocks,
    moments: Moments<'a>,
    detail: Detail,
    /// By rising contrast.
    points: Vec<Point>,
}

impl<'a> Hull<'a> {
    /// The curve over the contrasts from 0 to `largest`.
    pub(crate) fn up_to(largest: f64, design: &'a Design, blocks: Blocks, rule: &'a Rule, detail: Detail) -> Self {
        let moments = Moments::new(design, blocks, rule, detail, largest);
        let contrasts = moments.contrasts(detail.step(), largest);
        let mut curve = Self { design, blocks, moments, detail, points: Vec::new() };
        curve.points = contrasts.into_iter().map(|tau| curve.point(tau)).collect();
        curve
    }

    fn point(&mut self, tau: f64) -> Point {
        let (bias, variance) = self.moments.at(tau);
        let bias = match self.design.model().target {
            Target::Welfare | Target::PairedTv => bias / 2.0,
            Target::Ate if self.blocks.baseline == 0 => -tau,
            Target::Ate => 0.0,
        };
        let variance = self.design.sign_variance(self.blocks.baseline) + variance / (4.0 * self.design.d() as f64);
        Point { tau, bias, variance }
    }

    /// For each round of refinement, the share by which the grid may still understate a maximum.
    fn slacks(&self) -> impl Iterator<Item = f64> + use<> {
        // A grid misses a smooth peak by the square of its step, so each halving quarters the slack.
        let rounds = if self.detail == Detail::Coarse { 2 } else { 7 };
        let first = 8.0 * self.detail.step() * self.detail.step();
        (0..rounds).map(move |round| first / f64::from(1 << (2 * round)))
    }

    /// Halves the grid on both sides of some points.
    fn refine(&mut self, around: &[usize]) {
        let mut gaps: Vec<usize> = around.iter().flat_map(|&i| [i, i + 1]).collect();
        gaps.retain(|gap| (1..self.points.len()).contains(gap));
        gaps.sort_unstable();
        gaps.dedup();
        for gap in gaps {
            let middle = self.point((self.points[gap - 1].tau + self.points[gap].tau) / 2.0);
            self.points.push(middle);
        }
        self.points.sort_by(|a, b| a.tau.total_cmp(&b.tau));
    }

    /// The largest squared error, and the local peaks within a share `slack` of it.
    fn peaks(&self, slack: f64) -> (f64, Vec<usize>) {
        let mse = |i: usize| self.points.get(i).map_or(0.0, Point::mse);
        let worst = self.points.iter().map(Point::mse).fold(0.0, f64::max);
        // On a plateau, where only rounding differs, the first point is the peak.
        let is_peak = |i: usize| mse(i) > ROUNDING * mse(i.wrapping_sub(1)) && ROUNDING * mse(i) >= mse(i + 1);
        (worst, (0..self.points.len()).filter(|&i| mse(i) >= (1.0 - slack) * worst && is_peak(i)).collect())
    }

    /// The worst squared error, and the least contrast among the local peaks within 1% of it.
    pub(crate) fn worst_mse(&mut self) -> (f64, f64) {
        for slack in self.slacks() {
            self.refine(&self.peaks(EQUAL_PEAKS + slack).1);
        }
        let (worst, peaks) = self.peaks(EQUAL_PEAKS);
        (worst, peaks.first().map_or(0.0, |&first| self.points[first].tau))
    }

    /// The points of the hull's upper side, by rising bias.
    fn upper_hull(&self) -> Vec<usize> {
        let mut order: Vec<usize> = (0..self.points.len()).collect();
        order.sort_by(|&a, &b| {
            let (a, b) = (self.points[a], self.points[b]);
            a.bias.total_cmp(&b.bias).then(a.variance.total_cmp(&b.variance))
        });
        let mut hull: Vec<usize> = Vec::new();
        for next in order {
            while let [.., a, b] = hull[..] {
                let [a, b, c] = [a, b, next].map(|i| self.points[i]);
                if (b.bias - a.bias) * (c.variance - a.variance) < (b.variance - a.variance) * (c.bias - a.bias) {
                    break;
                }
                hull.pop();
            }
            hull.push(next);
        }
        hull
    }

    /// The largest radius on the hull, and the ends of the edges that come within `slack` of it.
    fn widest(&self, radius: &impl Fn(f64, f64) -> f64, slack: f64) -> (f64, Vec<usize>) {
        /// An edge is sampled in this many pieces first, since `peak` needs a stretch with one peak.
        const PIECES: u32 = 4;
        let hull = self.upper_hull();
        let corners: Vec<f64> = hull.iter().map(|&i| radius(self.points[i].bias, self.points[i].variance)).collect();
        let mut widest = corners.iter().copied().fold(0.0, f64::max);
        let mut edges = Vec::new();
        for (ends, at_ends) in hull.windows(2).zip(corners.windows(2)) {
            let [a, b] = [self.points[ends[0]], self.points[ends[1]]];
            let mut largest = at_ends[0].max(at_ends[1]);
            if radius(a.bias.abs().max(b.bias.abs()), a.variance.max(b.variance)) > (1.0 - slack).max(0.0) * widest {
                let along = |w: f64| radius(a.bias + w * (b.bias - a.bias), a.variance + w * (b.variance - a.variance));
                let nodes = (0..=PIECES).map(|piece| f64::from(piece) / f64::from(PIECES)).map(|w| (along(w), w));
                let (_, best) = nodes.fold((0.0, 0.0), |best, node| if node.0 > best.0 { node } else { best });
                let piece = 1.0 / f64::from(PIECES);
                largest = largest.max(peak((best - piece).max(0.0), (best + piece).min(1.0), along));
            }
            widest = widest.max(largest);
            edges.push((largest, ends));
        }
        let close = edges.into_iter().filter(|edge| edge.0 >= (1.0 - slack) * widest);
        (widest, close.flat_map(|edge| edge.1).copied().collect())
    }

    /// The largest value over the hull of a function of the bias and the variance that rises with
    /// the size of each. It can lie inside an edge.
    pub(crate) fn worst_radius(&mut self, radius: impl Fn(f64, f64) -> f64) -> f64 {
        if self.points.iter().any(|point| point.mse().is_infinite()) {
            return f64::INFINITY;
        }
        for slack in self.slacks() {
            self.refine(&self.widest(&radius, slack / 2.0).1);
        }
        self.widest(&radius, 0.0).0
    }
}
