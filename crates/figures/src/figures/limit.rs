//! What is computed along a path, far past the sizes that can be simulated.

use rayon::prelude::*;
use welfare_core::{Bounds, PathBounds, ResourcePath, Target, log_factor};

use crate::chart::{Axis, Chart, Layer, Panel, Sample};
use crate::pool::Group;

/// The ends of `L` between which the bounds can be computed.
const LOG_FACTORS: [f64; 2] = [2.0, 1e6];
/// The steps between them, which make the curves smooth and take a tenth of a second.
const STEPS: u32 = 34;

pub(super) const BETWEEN: &str = "computed: bounds on the least risk of any protocol";
pub(super) const APPROXIMATE: &str = "The band runs from a lower bound for every locally private protocol to an upper \
    bound that is computed in the normal limit. Both are ours.";

pub(super) fn axis() -> Axis {
    Axis::log("L = ln(e·d)").including(&LOG_FACTORS)
}

/// Shades the part of a panel whose `L` has been simulated.
pub(super) fn shade_simulated(chart: &mut Chart, panel: &mut Panel, largest_d: u64) {
    const GREY: u8 = 244;
    const NAME: &str = "simulated sizes";
    // It goes on a little, to hold the last markers.
    panel.layers.push(Layer::Shade(NAME.into(), GREY, 0.0, 1.25 * log_factor(largest_d as f64)));
    chart.note(NAME, Sample::Shade(GREY));
}

/// The bounds by rising `L`, if the group has the paper's model, for which they hold.
pub(super) fn along(group: &Group, path: ResourcePath) -> Option<Vec<PathBounds>> {
    let model = group.model;
    ((model.target, model.bounds, model.treatment_probability) == (Target::Welfare, Bounds::Paper, 0.5))
        .then_some(())?;
    let [least, most] = LOG_FACTORS;
    let at_step = |step| (least * libm::pow(most / least, f64::from(step) / f64::from(STEPS))).min(most);
    // Where a path has too few people there is no bound.
    let bounds: Vec<_> = (0..=STEPS).into_par_iter().filter_map(|step| path.bounds_at(at_step(step)).ok()).collect();
    (bounds.len() > 1).then_some(bounds)
}

/// The edges of the band between the bounds, over a rate that is given by its logarithm.
pub(super) fn band(bounds: &[PathBounds], ln_rate: fn(&PathBounds) -> f64) -> impl Iterator<Item = (f64, f64, f64)> {
    bounds.iter().map(move |at| {
        let [low, high] = [at.ln_lower, at.ln_upper].map(|ln_bound| libm::exp(ln_bound - ln_rate(at)));
        (at.log_factor, low, high)
    })
}
