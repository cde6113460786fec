//! The moments of one column's term, given its group's count.

use std::f64::consts::FRAC_PI_2;

use crate::design::{Blocks, Design};
use crate::numeric::square;
use crate::risk::moments::{Detail, Moments};
use crate::rule::{Rule, Term};

/// The largest angle that is examined. At a right angle the sum is certain, and `v⁺` is `0/0`.
const LAST_ANGLE: f64 = FRAC_PI_2 - 1e-4;
/// The fewest people that the grid of angles is made for, which keeps it fine enough to interpolate on.
const LEAST_RESOLVED: f64 = 4.0;

/// A one-block rule without its weight, so that it gives `g(s/√M)`.
pub(super) fn unweighted(rule: &Rule) -> Rule {
    Rule::of_terms(rule.terms.iter().map(|term| Term { weight: 1.0, ..term.clone() }).collect())
}

/// The term's bias, its variance bound, its third and fourth cumulants and its eighth central moment.
pub(super) type TermMoments = [f64; 5];

/// The term `√M·g(s/√M)` for one `M`, on an even grid of the angles whose sines are `u`.
///
/// On that scale a sum's law has the same width everywhere.
pub(super) struct Column<'a> {
    root: f64,
    moments: Moments<'a>,
    /// The distance between angles. Past the last one the rule is a straight line, and nothing changes.
    step: f64,
    /// The moments at each angle, once they have been needed.
    known: Vec<Option<TermMoments>>,
}

impl<'a> Column<'a> {
    /// `rule` is [`unweighted`], and `count` is at least 1.
    pub(super) fn new(rule: &'a Rule, count: u64, detail: Detail) -> Self {
        let root = (count as f64).sqrt();
        let moments = Moments::scaled(root, Blocks { evaluation: count, ..Blocks::default() }, rule, detail, root);
        let end = libm::asin((moments.extent().unwrap_or(root) / root).min(1.0)).min(LAST_ANGLE);
        let steps = (end * root.max(LEAST_RESOLVED.sqrt()) / detail.step()).ceil();
        Self { root, moments, step: end / steps, known: vec![None; steps as usize + 1] }
    }

    fn sign(&self, index: usize) -> f64 {
        libm::sin(index as f64 * self.step)
    }

    /// At each angle, the mean of `s/√M`, and the term's bias and variance bound.
    pub(super) fn scan(mut self) -> Vec<[f64; 3]> {
        let indices = 0..self.known.len();
        let at = |index| {
            let mean = self.root * self.sign(index);
            let (bias, variance) = self.moments.at(mean);
            [mean, self.root * bias, square(self.root) * variance]
        };
        indices.map(at).collect()
    }

    fn on_grid(&mut self, index: usize) -> TermMoments {
        if let Some(known) = self.known[index] {
            return known;
        }
        let (u, root) = (self.sign(index), self.root);
        let (bias, variance) = self.moments.at(root * u);
        let [third, fourth, eighth] = self.moments.tails_at(root * u);
        let sd = root * (1.0 - u * u).sqrt();
        let power = square(square(sd));
        *self.known[index].insert([
            root * bias,
            square(root) * variance,
            power / sd * third,
            power * fourth,
            square(power) * eighth,
        ])
    }

    /// The moments at the mean sign with this angle, by the cubic through the four nearest on the grid.
    pub(super) fn at(&mut self, angle: f64) -> TermMoments {
        let last = self.known.len() - 1;
        let place = (angle / self.step).min(last as f64);
        let first = (place as usize).saturating_sub(1).min(last - 3);
        let [a, b, c, d] = [0.0, 1.0, 2.0, 3.0].map(|node| place - first as f64 - node);
        let mut moments = [0.0; 5];
        for (index, weight) in (first..).zip([-b * c * d / 6.0, a * c * d / 2.0, -a * b * d / 2.0, a * b * c / 6.0]) {
            if weight != 0.0 {
                moments.iter_mut().zip(self.on_grid(index)).for_each(|(total, value)| *total += weight * value);
            }
        }
        moments
    }
}

/// A column's bias at each contrast, where its group is a largest one of equal strata and has its mean count.
pub(crate) fn usual_bias(design: &Design, people: u64, rule: &Rule, contrasts: &[f64]) -> Vec<f64> {
    let chance = design.naming_chance(design.group_size() as f64 / design.d() as f64);
    let (rule, count) = (unweighted(rule), (people as f64 * chance).round().max(1.0));
    let mut column = Column::new(&rule, count as u64, Detail::Fine);
    let angle = |tau: &f64| libm::asin((tau.abs() / design.b() / chance).min(1.0));
    contrasts.iter().map(|tau| column.at(angle(tau))[0] * design.b() / people as f64).collect()
}
