//! What is computed along a path, far past the sizes that can be simulated.

use rayon::prelude::*;
use welfare_core::{Bounds, PathBounds, ResourcePath, Target};

use crate::chart::Axis;
use crate::pool::Group;

/// The ends of `L` between which the bounds can be computed.
const LOG_FACTORS: [f64; 2] = [2.0, 1e6];
/// The steps between them, which make the curves smooth and take a tenth of a second.
const STEPS: u32 = 34;

pub(super) const BETWEEN: &str = "computed: the least possible risk lies in here";
pub(super) const APPROXIMATE: &str = "The band runs from a lower bound for every locally private protocol to an upper \
    bound that is computed in the normal limit. Both are ours.";

pub(super) fn axis() -> Axis {
    Axis::log("L = ln(e·d)").including(&LOG_FACTORS)
}

/// The bounds by rising `L`, if the group has the paper's model, for which they hold.
pub(super) fn along(group: &Group, path: ResourcePath) -> Option<Vec<PathBounds>> {
    let model = group.model;
    ((model.target, model.bounds, model.treatment_probability) == (Target::Welfare, Bounds::Paper, 0.5))
        .then_some(())?;
    let [least, most] = LOG_FACTORS;
    let log_factor = |step| (least * libm::pow(most / least, f64::from(step) / f64::from(STEPS))).min(most);
    // Where a path has too few people there is no bound.
    let bounds: Vec<_> = (0..=STEPS).into_par_iter().filter_map(|step| path.bounds_at(log_factor(step)).ok()).collect();
    (bounds.len() > 1).then_some(bounds)
}

/// The edges of the band between the bounds, over a rate that is given by its logarithm.
pub(super) fn band(bounds: &[PathBounds], ln_rate: fn(&PathBounds) -> f64) -> impl Iterator<Item = (f64, f64, f64)> {
    bounds.iter().map(move |at| {
        let [low, high] = [at.ln_lower, at.ln_upper].map(|ln_bound| libm::exp(ln_bound - ln_rate(at)));
        (at.log_factor, low, high)
    })
}
