//! The worst cases of a rule's raw error, over every population of a model.

use super::grouped::Bound;
use super::hull::Hull;
use super::moments::Detail;
use crate::design::{Blocks, Design};
use crate::rule::Rule;

/// The means and variances that the raw error can have.
pub(crate) enum Curve<'a> {
    /// With one group they are known exactly.
    Plain(Box<Hull<'a>>),
    /// With more they are bounded.
    Grouped(Bound),
}

impl<'a> Curve<'a> {
    /// The curve over every contrast that the design's model allows.
    pub(crate) fn new(design: &'a Design, blocks: Blocks, rule: &'a Rule, detail: Detail) -> Self {
        // A constant rule's error depends on `F` alone, which is at most the largest effect.
        let largest = if rule.terms.is_empty() { design.model().largest_effect() } else { design.largest_contrast() };
        Self::up_to(largest, design, blocks, rule, detail)
    }

    /// The curve over the contrasts from 0 to `largest`, or with groups over all.
    pub(crate) fn up_to(largest: f64, design: &'a Design, blocks: Blocks, rule: &'a Rule, detail: Detail) -> Self {
        if design.is_grouped() && !rule.terms.is_empty() {
            Self::Grouped(Bound::new(design, blocks, rule, detail))
        } else {
            Self::Plain(Box::new(Hull::up_to(largest, design, blocks, rule, detail)))
        }
    }

    /// The worst squared error, and a constant contrast that is least favourable.
    pub(crate) fn worst_mse(&mut self) -> (f64, f64) {
        match self {
            Self::Plain(hull) => hull.worst_mse(),
            Self::Grouped(bound) => (bound.mse, bound.least_favourable),
        }
    }

    /// The largest value of a function of the bias and the variance that rises with the size of each.
    pub(crate) fn worst_radius(&mut self, radius: impl Fn(f64, f64) -> f64) -> f64 {
        match self {
            Self::Plain(hull) => hull.worst_radius(radius),
            Self::Grouped(bound) => bound.radius(radius),
        }
    }
}
