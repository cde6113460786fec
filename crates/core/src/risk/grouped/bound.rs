//! A bound on the error that holds for every population, however people fall into groups.
//!
//! The raw error is the sum of three parts and of the baseline's noise: `(F_M − F)/2`, which has mean 0;
//! the terms' bias given the counts; and their noise, which is uncorrelated with the other two. A term's
//! squared bias and its variance are at most a line in `M`, and the mean of `M` over columns is at most
//! `m⌈d/G⌉/d`. So the lines at that count bound the last two parts, by the Cauchy–Schwarz inequality.

use std::cell::RefCell;
use std::collections::VecDeque;

use super::column::{Column, unweighted};
use crate::design::{Blocks, Bounds, Design};
use crate::numeric::square;
use crate::risk::moments::Detail;
use crate::rule::Rule;

/// The count that gives the lines their slopes. There a sum is normal to seven digits.
const LARGE_COUNT: u64 = 1 << 24;
/// Every count up to this one is examined, and then each power of 2 up to [`LAST_POWER`].
///
/// A term's excess over its slope is a bounded ripple, which comes from the sums' lattice beating against
/// the knots. With knots half a `σ` apart the first beat is over by 36 people, and later ones are as high.
const EVERY_COUNT: u64 = 96;
const LAST_POWER: u32 = 14;
/// The ripple from this count on stands for the counts that are not examined, with this factor to spare.
const RIPPLE_FROM: u64 = 16;
const RIPPLE_MARGIN: f64 = 2.0;
/// Allows for what a parabola through three contrasts misses of a peak, which is under a tenth of this.
const SLOPE_MARGIN: f64 = 1.001;
/// The contrast that is called least favourable is the first with this share of the highest risk.
const NEAR_PEAK: f64 = 0.99;

/// The greatest value of a smooth function that is given on an even grid.
fn highest(values: impl Iterator<Item = f64>) -> f64 {
    let values: Vec<f64> = values.map(|value| if value.is_nan() { f64::INFINITY } else { value }).collect();
    let peaks = values.array_windows().filter(|[a, b, c]| b > a && b >= c);
    let vertices = peaks.map(|[a, b, c]| b + square(c - a) / (8.0 * ((b - a) + (b - c))));
    vertices.chain(values.iter().copied()).fold(0.0, f64::max)
}

/// Over all mean signs, the most that a term's `bias²`, its variance bound, and `bias² + variance/d` can be.
fn worst_terms(scan: &[[f64; 3]], d: f64) -> [f64; 3] {
    [(1.0, 0.0), (0.0, 1.0), (1.0, 1.0 / d)].map(|(of_bias, of_variance)| {
        highest(scan.iter().map(|[_, bias, variance]| of_bias * bias * bias + of_variance * variance))
    })
}

/// What the bound needs of an [`unweighted`] rule. It does not depend on the number of people.
#[derive(Clone, Copy)]
struct Lines {
    /// Of lines in `M` that lie above [`worst_terms`] for every count.
    slopes: [f64; 3],
    intercepts: [f64; 3],
    /// The mean of `s/√M` at which the terms' risk is about its highest.
    worst_place: f64,
}

/// As [`lines`], from memory if this thread has lately worked them out.
///
/// They are most of the cost of a fit, whose search asks for the same ones again and again.
fn remembered_lines(rule: Rule, d: f64, detail: Detail) -> Lines {
    /// More than one fit asks for, so that the next fit with this `d` finds them too.
    const KEPT: usize = 128;
    type Question = (f64, Detail, Rule);
    thread_local!(static KNOWN: RefCell<VecDeque<(Question, Lines)>> = RefCell::default());
    let question = (d, detail, rule);
    KNOWN.with_borrow_mut(|known| {
        let place = known.iter().position(|(asked, _)| *asked == question);
        let found = place.and_then(|place| known.remove(place));
        let answer = found.map_or_else(|| lines(&question.2, d, detail), |(_, answer)| answer);
        known.push_front((question, answer));
        known.truncate(KEPT);
        answer
    })
}

fn lines(rule: &Rule, d: f64, detail: Detail) -> Lines {
    let worst = |count: u64| worst_terms(&Column::new(rule, count, detail).scan(), d);
    let scan = Column::new(rule, LARGE_COUNT, detail).scan();
    let at_large = worst_terms(&scan, d);
    let slopes = at_large.map(|worst| SLOPE_MARGIN * worst / LARGE_COUNT as f64);
    let near_peak = scan.iter().find(|[_, bias, variance]| bias * bias + variance / d >= NEAR_PEAK * at_large[2]);
    let counts: Vec<u64> = match detail {
        Detail::Coarse => vec![1, 2, 3, 4, 6, 9, 16, 25],
        Detail::Fine => {
            (1..=EVERY_COUNT).chain((EVERY_COUNT.ilog2() + 1..=LAST_POWER).map(|power| 1 << power)).collect()
        }
    };
    let mut intercepts = [0.0_f64; 3];
    for count in counts {
        let margin = if count < RIPPLE_FROM { SLOPE_MARGIN } else { RIPPLE_MARGIN };
        for ((intercept, slope), worst) in intercepts.iter_mut().zip(slopes).zip(worst(count)) {
            *intercept = intercept.max(margin * (worst - slope * count as f64));
        }
    }
    Lines { slopes, intercepts, worst_place: near_peak.map_or(0.0, |at| at[0]) }
}

/// The most that the variance of `F_M/2` can be.
fn count_variance(design: &Design, people: f64) -> f64 {
    let share = match design.model().bounds {
        Bounds::Paper => design.group_size() as f64 / design.d() as f64,
        Bounds::Any => 1.0,
    };
    // A person adds `Σ|u|` over the group that they name. That lies from 0 to `top`, and has the mean `κF`.
    let largest_mean = design.kappa() * design.model().largest_effect();
    let top = largest_mean * share / design.naming_chance(share);
    let mean = largest_mean.min(top / 2.0);
    mean * (top - mean) / (4.0 * square(design.kappa()) * people)
}

/// What holds of the raw error for every population.
pub(crate) struct Bound {
    /// The most that the bias given the counts can be.
    bias: f64,
    /// The most that the variance of all the rest can be.
    variance: f64,
    pub(crate) mse: f64,
    /// A constant contrast at which the terms' risk is about its highest.
    pub(crate) least_favourable: f64,
}

impl Bound {
    pub(crate) fn new(design: &Design, blocks: Blocks, rule: &Rule, detail: Detail) -> Self {
        let (d, people, rule) = (design.d() as f64, blocks.evaluation as f64, unweighted(rule));
        let (count, scale) = (people * design.group_size() as f64 / d, square(design.b() / (2.0 * people)));
        let Lines { slopes, intercepts, worst_place } = remembered_lines(rule, d, detail);
        let [squared_bias, noise, of_terms] = [0, 1, 2].map(|line| scale * (slopes[line] * count + intercepts[line]));
        let (of_counts, of_signs) = (count_variance(design, people), design.sign_variance(blocks.baseline));
        let bias = squared_bias.min(of_terms).sqrt();
        Self {
            bias,
            variance: of_signs + of_counts + (noise / d).min(of_terms),
            mse: of_signs + of_counts + 2.0 * of_counts.sqrt() * bias + of_terms,
            least_favourable: (worst_place * design.noise(blocks.evaluation)).min(design.model().largest_effect()),
        }
    }

    /// A radius that serves every population, given the one that serves an error of each bias and variance.
    pub(crate) fn radius(&self, radius: impl Fn(f64, f64) -> f64) -> f64 {
        /// The biases that are tried. The certified radius is largest at the first, which is 0.
        const STEPS: u32 = 32;
        let biases = (0..=STEPS).map(|step| self.bias * f64::from(step) / f64::from(STEPS));
        let from_mse = biases.map(|bias| radius(bias, (self.mse - bias * bias).max(0.0))).fold(0.0, f64::max);
        from_mse.min(self.bias + radius(0.0, self.variance))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::numeric::binomial::ln_mass;
    use crate::{Estimator, Groups, Model, Objective};

    /// Sums over the whole lattice, at counts and mean signs that `lines` does not examine.
    #[test]
    fn the_lines_lie_above_every_term() {
        for (d, objective) in
            [(2, Objective::Mse), (15, Objective::Mse), (1000, Objective::Mse), (1000, Objective::Length)]
        {
            let design = Design::new(1 << 32, d, 4.0, Model::default()).unwrap().with_groups(Groups::Best).unwrap();
            let procedure = Estimator::leading(design.model().target, objective).fit(&design).unwrap();
            let rule = unweighted(procedure.rule());
            let Lines { slopes, intercepts, .. } = lines(&rule, d as f64, Detail::Fine);
            let mut closest = [0.0_f64; 3];
            for count in (1..300).chain((300..4000).step_by(97)) {
                let (people, root) = (f64::from(count), f64::from(count).sqrt());
                let sums: Vec<f64> = (0..=count).map(|plus| 2.0 * f64::from(plus) - people).collect();
                let mut terms = sums.clone();
                rule.terms[0].evaluation.apply(count as u64, root, &sums, &mut terms);
                for u in (0..130).map(|step| f64::from(step) / 130.0 * (14.0 / root).min(1.0)) {
                    let mass = |plus: usize| libm::exp(ln_mass(plus as f64, people, people * (1.0 + u) / 2.0));
                    let errors = terms.iter().enumerate().map(|(plus, term)| (mass(plus), term - people * u));
                    let (bias, second) = errors.fold((0.0, 0.0), |(a, b), (mass, x)| (a + mass * x, b + mass * x * x));
                    let variance = (second - bias * bias) / (1.0 - u * u);
                    for (line, value) in
                        [bias * bias, variance, bias * bias + variance / d as f64].into_iter().enumerate()
                    {
                        let share = value / (slopes[line] * people + intercepts[line]);
                        assert!(share <= 1.0, "d = {d}, M = {count}, u = {u}, line {line}: {share}");
                        if count > 1000 {
                            closest[line] = closest[line].max(value / (slopes[line] * people));
                        }
                    }
                }
            }
            assert!(closest.iter().all(|share| *share > 0.98), "d = {d}: the slopes are too steep: {closest:?}");
        }
    }
}
