//! The raw error's moments on one population.

use super::grouped;
use super::moments::{Detail, Moments};
use crate::design::{Blocks, Design, Target};
use crate::numeric::square;
use crate::population::Population;
use crate::rule::Rule;

/// What theory says of the error before clipping.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Prediction {
    /// The error's mean, exactly.
    pub bias: f64,
    /// An upper bound on the mean squared error, which is exact at ties.
    pub mse: f64,
    /// A lower bound on the mean squared error.
    pub least_mse: f64,
    /// The standard deviation of the squared error, with the columns taken as independent.
    pub squared_error_sd: f64,
    /// The eighth root of the summed eighth moments of the error's independent parts: how far one rare
    /// column can throw an estimate.
    pub tail: f64,
}

/// What the vector messages add to the raw error.
pub(super) struct VectorPart {
    pub(super) bias: f64,
    /// An upper and a lower bound.
    pub(super) variance: f64,
    pub(super) least_variance: f64,
    /// The summed third and fourth cumulants and eighth moments of its independent parts.
    pub(super) tails: [f64; 3],
}

impl VectorPart {
    fn of_one_group(design: &Design, blocks: Blocks, rule: &Rule, population: &Population) -> Self {
        let (d, largest) = (design.d() as f64, population.largest_contrast());
        let mut moments =
            Moments::new(design, blocks, rule, Detail::Fine, if population.is_varied() { largest } else { 0.0 });
        let nodes = |moments: &Moments, step: f64| {
            let mut breaks = moments.contrasts(step, largest);
            breaks.extend((breaks[breaks.len() - 1] < largest).then_some(largest));
            population.quadrature(&breaks).into_iter().filter(|node| node.1 != 0.0)
        };
        let (mut bias, mut columns, mut dependence) = (0.0, 0.0, 0.0);
        for (tau, share) in nodes(&moments, Detail::Fine.step()) {
            let (beta, variance) = moments.at(tau);
            bias += share * beta / 2.0;
            columns += share * variance / (4.0 * d);
            dependence += share * d * square(tau / design.b());
        }
        let mut tails = [0.0; 3];
        for (tau, share) in nodes(&moments, 0.5) {
            add_parts(&mut tails, share * d, 0.5 / d, moments.tails_at(tau));
        }
        Self { bias, variance: columns, least_variance: (1.0 - dependence).max(0.0) * columns, tails }
    }
}

impl Prediction {
    pub(crate) fn new(design: &Design, blocks: Blocks, rule: &Rule, population: &Population) -> Self {
        let in_groups = design.is_grouped() && !rule.terms.is_empty();
        let part = if in_groups { grouped::vector_part } else { VectorPart::of_one_group };
        let VectorPart { mut bias, variance: columns, least_variance, mut tails } =
            part(design, blocks, rule, population);
        let (people, mean) = (blocks.baseline as f64, population.sign_mean(design));
        let spread = 1.0 - mean * mean;
        let signs = design.sign_variance(blocks.baseline) * spread;
        if design.model().target == Target::Ate {
            bias = 0.0;
        }
        if blocks.baseline == 0 {
            bias -= design.sign_weight() * mean;
        } else {
            let eighth = [mean, -mean].map(|mean| (1.0 + mean) / 2.0 * square(square(square(1.0 - mean))));
            let sign = [-2.0 * mean * spread, -2.0 * spread * (1.0 - 3.0 * mean * mean), eighth[0] + eighth[1]];
            add_parts(&mut tails, people, design.sign_weight() / people, sign);
        }
        let ([third, fourth, eighth], variance) = (tails, signs + columns);
        let of_square = fourth + 2.0 * variance * variance + 4.0 * bias * (third + bias * variance);
        Self {
            bias: bias + 0.0,
            mse: bias * bias + variance,
            least_mse: bias * bias + signs + least_variance,
            squared_error_sd: of_square.max(0.0).sqrt().min(f64::MAX),
            tail: eighth.abs().sqrt().sqrt().sqrt().min(f64::MAX),
        }
    }

    /// The replicates that give the mean squared error this relative standard error.
    pub fn replicates_for(&self, precision: f64) -> f64 {
        if self.mse > 0.0 { square(self.squared_error_sd / (precision * self.mse)).ceil() } else { 0.0 }
    }
}

/// Adds the third, fourth and eighth orders of `count` independent parts, each times `scale`.
pub(super) fn add_parts(tails: &mut [f64; 3], count: f64, scale: f64, part: [f64; 3]) {
    let fourth = square(square(scale));
    for ((tail, power), moment) in tails.iter_mut().zip([fourth / scale, fourth, square(fourth)]).zip(part) {
        *tail += count * power * moment;
    }
}
