//! A population: its strata's contrasts and its baseline, held as a formula wherever there is one.

use std::ops::Range;
use std::sync::Arc;

use rand::{Rng, RngExt};

use crate::design::{Design, Model, Target};
use crate::error::{Result, require};
use crate::numeric::summation::gauss_sum;
use crate::strata::Strata;
use crate::sums::TILE;

/// How far rounding can put a population that lies on the model's edge outside it.
const ROUNDING: f64 = 1e-9;

/// The contrasts `τ₀, …, τ_{d−1}`.
#[derive(Debug, Clone)]
pub(crate) enum Contrasts {
    /// Runs of equal contrasts, each given by the stratum where it ends and its value.
    Runs(Vec<(u64, f64)>),
    /// The value in even strata, and minus the value in odd ones.
    Alternating(f64),
    /// Evenly spaced from minus the value to the value.
    Ramp(f64),
    /// One by one.
    Listed(Arc<Strata>),
}

/// The people that a trial samples from. A [`Pattern`](crate::Pattern) makes one.
#[derive(Debug, Clone)]
pub struct Population {
    pub(crate) d: u64,
    pub(crate) baseline: f64,
    pub(crate) size: Option<f64>,
    pub(crate) contrasts: Contrasts,
}

/// The strata of each run, and their contrast.
fn spans(runs: &[(u64, f64)]) -> impl Iterator<Item = (Range<u64>, f64)> {
    runs.iter().scan(0, |start, &(end, tau)| Some((std::mem::replace(start, end)..end, tau)))
}

fn overlap(a: &Range<u64>, b: &Range<u64>) -> u64 {
    a.end.min(b.end).saturating_sub(a.start.max(b.start))
}

impl Population {
    /// `B`, the mean outcome under random assignment by a fair coin.
    pub fn baseline(&self) -> f64 {
        self.baseline
    }

    /// The pattern's size `θ` after any cap or search. A table of strata has none, nor has `hardest`.
    pub fn size(&self) -> Option<f64> {
        self.size
    }

    /// The true value of a model's target. It is outside the model's range only if the population is outside the model.
    pub fn truth(&self, model: &Model) -> f64 {
        let value = match model.target {
            Target::Welfare => self.baseline + self.mean_magnitude() / 2.0,
            Target::PairedTv => self.mean_magnitude() / 2.0,
            Target::Ate => self.mean_contrast(),
        };
        // Rounding can put a population on the model's edge just outside the range, where no interval reaches.
        let (low, high) = model.range();
        if (low - ROUNDING..=high + ROUNDING).contains(&value) { value.clamp(low, high) } else { value }
    }

    /// The contrast of every stratum, times `d` times its weight where weights differ.
    pub fn contrasts(&self) -> Vec<f64> {
        let mut all = Vec::new();
        self.fill(0..self.d, &mut all);
        all
    }

    /// Requires that it has the design's strata, and lies inside its model.
    pub(crate) fn check(&self, design: &Design) -> Result<()> {
        require!(self.d == design.d(), "the population has {} strata and the design has {}", self.d, design.d());
        let (model, room) = (design.model(), design.model().room(self.baseline));
        if let Contrasts::Listed(strata) = &self.contrasts {
            return strata.check(model, room);
        }
        let bounds = model.bounds;
        require!(
            self.largest_contrast() <= room + ROUNDING,
            "the population is outside the model of bounds = \"{bounds}\""
        );
        Ok(())
    }

    /// `F`, the mean of `|τ|`.
    pub(crate) fn mean_magnitude(&self) -> f64 {
        self.mass(0..self.d) / self.d as f64
    }

    /// The largest `|τ|`.
    pub(crate) fn largest_contrast(&self) -> f64 {
        match &self.contrasts {
            Contrasts::Runs(runs) => runs.iter().fold(0.0, |largest, run| run.1.abs().max(largest)),
            Contrasts::Alternating(tau) | Contrasts::Ramp(tau) => tau.abs(),
            Contrasts::Listed(strata) => strata.largest_contrast(),
        }
    }

    /// Whether there are more than a few values of `|τ|`.
    pub(crate) fn is_varied(&self) -> bool {
        matches!(self.contrasts, Contrasts::Ramp(_) | Contrasts::Listed(_))
    }

    fn mean_contrast(&self) -> f64 {
        let total = match &self.contrasts {
            Contrasts::Runs(runs) => spans(runs).map(|(run, tau)| (run.end - run.start) as f64 * tau).sum(),
            Contrasts::Alternating(tau) => (self.d % 2) as f64 * tau,
            Contrasts::Ramp(_) => 0.0,
            Contrasts::Listed(strata) => strata.contrasts().iter().sum(),
        };
        total / self.d as f64 + 0.0
    }

    /// The mean of a one-sign message.
    pub(crate) fn sign_mean(&self, design: &Design) -> f64 {
        design.delta()
            * if design.model().target == Target::Ate { self.mean_contrast() } else { 2.0 * self.baseline - 1.0 }
    }

    /// For each of a design's groups, the chance that a vector message names it.
    pub(crate) fn naming_chances(&self, design: &Design) -> Vec<f64> {
        let groups = design.groups();
        let mut shares: Vec<_> =
            (0..groups).map(|group| (self.d - group).div_ceil(groups) as f64 / self.d as f64).collect();
        if let Contrasts::Listed(strata) = &self.contrasts
            && let Some(listed) = strata.shares()
        {
            shares.fill(0.0);
            listed.enumerate().for_each(|(stratum, share)| shares[stratum % groups as usize] += share);
        }
        let (of_noise, of_truth) = (design.naming_chance(0.0), design.truthfulness());
        shares.into_iter().map(|share| of_noise + of_truth * share).collect()
    }

    /// `Σ|τⱼ|` over some columns, which start at a multiple of [`TILE`].
    pub(crate) fn mass(&self, columns: Range<u64>) -> f64 {
        match &self.contrasts {
            Contrasts::Runs(runs) => spans(runs).map(|(run, tau)| overlap(&run, &columns) as f64 * tau.abs()).sum(),
            Contrasts::Alternating(tau) => (columns.end - columns.start) as f64 * tau.abs(),
            Contrasts::Ramp(tau) => {
                // Σ|2j − (d − 1)| on each side of the middle is a count times a mean.
                let side = |start: u64, end: u64| end.saturating_sub(start) * (start + end).abs_diff(self.d);
                let middle = self.d / 2;
                let steps = side(columns.start, columns.end.min(middle)) + side(columns.start.max(middle), columns.end);
                steps as f64 / (self.d - 1) as f64 * tau.abs()
            }
            Contrasts::Listed(strata) => {
                strata.tile_masses()[(columns.start / TILE) as usize..columns.end.div_ceil(TILE) as usize].iter().sum()
            }
        }
    }

    /// Replaces `out` by the contrasts of some columns.
    pub(crate) fn fill(&self, columns: Range<u64>, out: &mut Vec<f64>) {
        out.clear();
        let numbers = columns.start as i32..columns.end as i32;
        match &self.contrasts {
            Contrasts::Runs(runs) => {
                spans(runs).for_each(|(run, tau)| out.resize(out.len() + overlap(&run, &columns) as usize, tau));
            }
            Contrasts::Alternating(tau) => out.extend(numbers.map(|j| if j % 2 == 0 { *tau } else { -tau })),
            Contrasts::Ramp(tau) => {
                let last = (self.d - 1) as f64;
                let step = tau / last;
                out.extend(numbers.map(|j| (2.0 * f64::from(j) - last) * step));
            }
            Contrasts::Listed(strata) => out.extend(&strata.contrasts()[columns.start as usize..columns.end as usize]),
        }
    }

    /// A random person's stratum, and its control and treated means.
    pub(crate) fn draw_stratum(&self, generator: &mut impl Rng) -> (u64, [f64; 2]) {
        if let Contrasts::Listed(strata) = &self.contrasts
            && let Some(drawn) = strata.draw(generator)
        {
            return drawn;
        }
        let stratum = generator.random_range(0..self.d);
        let mut tau = Vec::new();
        self.fill(stratum..stratum + 1, &mut tau);
        (stratum, [self.baseline - tau[0] / 2.0, self.baseline + tau[0] / 2.0])
    }

    /// Words that tell this population from any other, for naming random streams.
    pub(crate) fn identity(&self) -> Vec<u64> {
        let mut words = vec![self.d, self.baseline.to_bits()];
        match &self.contrasts {
            Contrasts::Runs(runs) => words.extend(runs.iter().flat_map(|(end, tau)| [0, *end, tau.to_bits()])),
            Contrasts::Alternating(tau) => words.extend([1, tau.to_bits()]),
            Contrasts::Ramp(tau) => words.extend([2, tau.to_bits()]),
            Contrasts::Listed(strata) => words.extend([3, strata.digest() as u64, (strata.digest() >> 64) as u64]),
        }
        words
    }

    /// Values of `|τ|` and weights that average a function over the strata, given rising `breaks`
    /// from 0 to the largest `|τ|` between which that function is nearly a cubic.
    pub(crate) fn quadrature(&self, breaks: &[f64]) -> Vec<(f64, f64)> {
        let d = self.d as f64;
        match &self.contrasts {
            Contrasts::Runs(runs) => {
                spans(runs).map(|(run, tau)| (tau.abs(), (run.end - run.start) as f64 / d)).collect()
            }
            Contrasts::Alternating(tau) => vec![(tau.abs(), 1.0)],
            Contrasts::Ramp(tau) => {
                // The upper half of the ramp stands for both. An odd `d` leaves a tie in the middle.
                let (step, mut start) = (tau.abs() / (d - 1.0), (d / 2.0).ceil());
                let mut nodes = vec![(0.0, (self.d % 2) as f64 / d)];
                for end in breaks.iter().map(|at| ((at / step + d - 1.0) / 2.0).ceil().min(d)).chain([d]) {
                    if end > start {
                        let at = |j: f64| (2.0 * j - (d - 1.0)) * step;
                        nodes.extend(gauss_sum(start, end - start).map(|(j, count)| (at(j), 2.0 * count / d)));
                        start = end;
                    }
                }
                nodes
            }
            Contrasts::Listed(strata) => strata.quadrature(breaks),
        }
    }
}
