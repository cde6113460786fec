//! The search over block sizes and constants that all tuned estimators share.

use super::problem::{Pilot, Problem};
use crate::design::Blocks;
use crate::numeric::search::{minimise, simplex};
use crate::risk::moments::Detail;
use crate::rule::Rule;

/// A constant of a rule: given, or to be sought between two limits.
pub(super) struct Constant {
    pub(super) given: Option<f64>,
    pub(super) limits: (f64, f64),
}

/// A point of the search.
#[derive(Debug, Clone)]
pub(super) struct Setting {
    /// The log odds of the baseline and the pilot block, then the logarithm of each constant.
    place: Vec<f64>,
    pub(super) blocks: Blocks,
    pub(super) constants: Vec<f64>,
    pub(super) cost: f64,
}

/// A family of rules to search in.
pub(super) struct Search<'a, F> {
    pub(super) problem: &'a Problem<'a>,
    pub(super) pilot: Pilot,
    /// The fewest people that the rule can be evaluated on.
    pub(super) least: u32,
    pub(super) constants: &'a [Constant],
    pub(super) rule: F,
}

impl<F: Fn(Blocks, &[f64]) -> Rule> Search<'_, F> {
    fn at(&self, place: Vec<f64>) -> Option<Setting> {
        let blocks = self.problem.blocks(self.pilot, self.least, [place[0], place[1]])?;
        let value = |(constant, log): (&Constant, &f64)| {
            constant.given.unwrap_or_else(|| libm::exp(*log).clamp(constant.limits.0, constant.limits.1))
        };
        let constants: Vec<f64> = self.constants.iter().zip(&place[2..]).map(value).collect();
        let cost = self.problem.cost(blocks, &(self.rule)(blocks, &constants), Detail::Coarse);
        Some(Setting { place, blocks, constants, cost })
    }

    /// The best baseline block for these constants, to within `tolerance` in its log odds.
    /// Nothing if `n` is too small.
    pub(super) fn start(&self, constants: &[f64], tolerance: f64) -> Option<Setting> {
        let place =
            |odds: f64| [odds, -0.5].into_iter().chain(constants.iter().map(|value| libm::log(*value))).collect();
        if self.problem.baseline.is_some() {
            return self.at(place(0.0));
        }
        self.problem.blocks(self.pilot, self.least, [0.0, 0.0])?;
        // Past `±ln n` the blocks no longer change, and a flat stretch would mislead the search.
        let widest = libm::log(self.problem.design.n() as f64);
        let mut best: Option<Setting> = None;
        minimise(-widest, widest.min(8.0), tolerance, |odds| keep_best(&mut best, self.at(place(odds))));
        best
    }

    /// A local search over all that is free, from a setting of this family or of a similar one.
    pub(super) fn improve(&self, from: &Setting, step: f64, budget: usize) -> Option<Setting> {
        let blocks = [self.problem.baseline.is_none(), self.pilot == Pilot::Free && self.problem.pilot.is_none()];
        let is_free = blocks.into_iter().chain(self.constants.iter().map(|constant| constant.given.is_none()));
        let free: Vec<usize> = is_free.enumerate().filter_map(|(axis, free)| free.then_some(axis)).collect();
        let mut origin = from.place.clone();
        // A place beyond a limit is moved back onto it, or the search would start on a flat stretch.
        origin[2..].iter_mut().zip(&from.constants).for_each(|(log, value)| *log = libm::log(*value));
        let mut best = None;
        simplex(&free.iter().map(|&axis| origin[axis]).collect::<Vec<_>>(), step, budget, |point| {
            let mut place = origin.clone();
            free.iter().zip(point).for_each(|(&axis, value)| place[axis] = *value);
            keep_best(&mut best, self.at(place))
        });
        best
    }
}

/// Keeps the setting of least cost, and returns the new one's cost.
pub(super) fn keep_best(best: &mut Option<Setting>, new: Option<Setting>) -> f64 {
    let cost = new.as_ref().map_or(f64::INFINITY, |new| new.cost);
    if best.as_ref().is_none_or(|best| cost < best.cost) {
        *best = new;
    }
    cost
}

/// The best of the given degree, or of the even degrees from 2 up until two in a row bring no gain.
/// `tune` also gets the setting of the degree before.
pub(super) fn best_degree(
    given: Option<u32>,
    mut tune: impl FnMut(u32, Option<&Setting>) -> Option<Setting>,
) -> Option<(u32, Setting)> {
    let (mut best, mut before): (Option<(u32, Setting)>, _) = (None, None);
    for degree in (given.unwrap_or(2)..=given.unwrap_or(crate::rule::MAX_DEGREE)).step_by(2) {
        let Some(setting) = tune(degree, before.as_ref()) else { break };
        match &best {
            Some((at, best)) if best.cost <= setting.cost && degree > at + 2 => break,
            Some((_, best)) if best.cost <= setting.cost => {}
            _ => best = Some((degree, setting.clone())),
        }
        before = Some(setting);
    }
    best
}
