//! The law of one column sum, on a few hundred nodes whatever the number of people.
//!
//! `(s + m)/2` is `Binomial(m, (1 + u)/2)`. Its lattice is cut into panels that end wherever the
//! rule jumps or bends, and each panel is summed by Gauss's rule for sums. Up to `m = 256` that is
//! the lattice itself, so there is no switch from a sum to an integral.

use std::ops::Range;

use crate::numeric::binomial::ln_mass;
use crate::numeric::summation::gauss_sum;
use crate::simd::math::exp_each;
use crate::simd::{self, dot};

pub(crate) struct Law {
    people: f64,
    /// The standard deviations that the nodes cover on each side of a mean.
    reach: f64,
    /// [`tilting`] at the centre, which is the mean sign that `ln_weights` belong to.
    at_centre: [f64; 2],
    /// The nodes, rising.
    pub(crate) sums: Vec<f64>,
    /// For each node, the logarithm of its mass at `centre` times its weight in Gauss's rule.
    ln_weights: Vec<f64>,
}

/// The counts of plus signs that hold all but `2·exp(−reach²/2)` of the mass, by the inequalities
/// of Bernstein and of [Hoeffding (1963)](https://doi.org/10.1080/01621459.1963.10500830).
fn window(people: f64, reach: f64, u: f64) -> (f64, f64) {
    let (mean, variance, sixth) = (people * (1.0 + u) / 2.0, people * (1.0 - u * u) / 4.0, reach * reach / 6.0);
    let half = (sixth + (sixth * sixth + reach * reach * variance).sqrt()).min(reach * people.sqrt() / 2.0);
    ((mean - half).floor().max(0.0), (mean + half).ceil().min(people))
}

/// At the mean sign `u`, a sum's log mass has the term `s·atanh u + (m/2)·ln(1 − u²)`. These are its two functions.
fn tilting(u: f64) -> [f64; 2] {
    [libm::atanh(u), libm::log1p(-u * u)]
}

impl Law {
    /// Nodes that serve every mean sign in `signs`. A panel is at most `panel` standard deviations
    /// wide, and `breaks` are rising sums just past which a panel must end.
    pub(crate) fn new(people: u64, signs: [f64; 2], reach: f64, panel: f64, breaks: &[f64]) -> Self {
        let (people, centre) = (people as f64, signs[0]);
        let (mut start, last) = (window(people, reach, centre).0, window(people, reach, signs[1]).1);
        // Gauss's rule has four nodes, so a narrower panel would gain nothing.
        let width = (panel * (people * (1.0 - centre * centre)).sqrt() / 2.0).floor().max(4.0);
        let (mut sums, mut ln_weights) = (Vec::new(), Vec::new());
        for end in breaks.iter().map(|sum| (people / 2.0 + sum / 2.0).floor().min(last)).chain([last]) {
            while start <= end {
                let count = width.min(end - start + 1.0);
                for (k, weight) in gauss_sum(start, count) {
                    sums.push(2.0 * k - people);
                    ln_weights.push(libm::log(weight) + ln_mass(k, people, people * (1.0 + centre) / 2.0));
                }
                start += count;
            }
        }
        Self { people, reach, at_centre: tilting(centre), sums, ln_weights }
    }

    /// Puts the probabilities at the mean sign `u` into `weights`, and returns the nodes that they
    /// belong to. They come from those at the centre by exponential tilting.
    pub(crate) fn weigh(&self, u: f64, weights: &mut Vec<f64>) -> Range<usize> {
        let (low, high) = window(self.people, self.reach, u);
        let place = |k: f64| self.sums.partition_point(|&sum| sum < 2.0 * k - self.people);
        let nodes = place(low - 0.5)..place(high + 0.5);
        let at_u = tilting(u);
        let (tilt, shift) = (at_u[0] - self.at_centre[0], self.people / 2.0 * (at_u[1] - self.at_centre[1]));
        weights.resize(nodes.len(), 0.0);
        simd::dispatch(
            #[inline(always)]
            || {
                let logs = self.ln_weights[nodes.clone()].iter().zip(&self.sums[nodes.clone()]);
                for (weight, (ln_weight, sum)) in weights.iter_mut().zip(logs) {
                    *weight = ln_weight + (tilt * sum + shift);
                }
                exp_each(weights);
                let scale = 1.0 / weights.chunks(256).map(|piece| dot(piece, &[1.0; 256])).sum::<f64>();
                weights.iter_mut().for_each(|weight| *weight *= scale);
            },
        );
        nodes
    }
}
