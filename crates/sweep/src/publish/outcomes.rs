//! What follows from a replicate's raw estimate, and its means over replicates.

use welfare_core::Clipping;

use crate::replies::Reply;
use crate::summary::{Measured, SummaryRow};

/// The columns of some replicates.
#[derive(Default)]
pub(super) struct Outcomes {
    pub(super) raw: Vec<f64>,
    pub(super) estimate: Vec<f64>,
    pub(super) squared_error: Vec<f64>,
    pub(super) lower: Vec<f64>,
    pub(super) upper: Vec<f64>,
    pub(super) covered: Vec<bool>,
    pub(super) length: Vec<f64>,
    /// Runs of replicates, and whether they have intervals. Where not, the last four columns mean nothing.
    pub(super) have_intervals: Vec<(bool, usize)>,
}

impl Outcomes {
    pub(super) fn extend(&mut self, replies: &[impl Reply], clipping: Clipping, truth: f64) {
        let estimates = || replies.iter().map(move |reply| reply.estimate(clipping));
        self.raw.extend(replies.iter().map(|reply| reply.raw()));
        self.estimate.extend(estimates().map(|estimate| estimate.value));
        self.squared_error.extend(estimates().map(|estimate| (estimate.value - truth) * (estimate.value - truth)));
        self.lower.extend(estimates().map(|estimate| estimate.lower));
        self.upper.extend(estimates().map(|estimate| estimate.upper));
        self.covered.extend(estimates().map(|estimate| estimate.covers(truth)));
        self.length.extend(estimates().map(|estimate| estimate.upper - estimate.lower));
    }
}

/// A mean, and the sum of squared distances from it.
#[derive(Clone, Copy, Default)]
struct Spread {
    mean: f64,
    squares: f64,
}

/// A sum in eight fixed lanes, which vector instructions give without changing a bit.
#[inline]
fn sum<R: Copy>(replies: &[R], term: impl Fn(R) -> f64) -> f64 {
    let ((chunks, rest), mut lanes) = (replies.as_chunks::<8>(), [0.0; 8]);
    for chunk in chunks {
        (0..8).for_each(|lane| lanes[lane] += term(chunk[lane]));
    }
    lanes.into_iter().chain(rest.iter().map(|reply| term(*reply))).sum()
}

impl Spread {
    /// Two passes, taken about the first value so that equal values have exactly no spread.
    #[inline]
    fn of<R: Copy>(replies: &[R], value: impl Fn(R) -> f64) -> Self {
        let first = value(replies[0]);
        let mean = first + sum(replies, |reply| value(reply) - first) / replies.len() as f64;
        Self { mean, squares: sum(replies, |reply| (value(reply) - mean) * (value(reply) - mean)) }
    }
}

/// The pooled moments of a row's replicates.
#[derive(Clone, Copy, Default)]
pub(super) struct Tally {
    count: u64,
    covered: u64,
    /// Of the error, its square, the raw error, its square, and the length.
    spreads: [Spread; 5],
}

impl Tally {
    /// Of at least one replicate.
    pub(super) fn of<R: Reply>(replies: &[R], clipping: Clipping, truth: f64) -> Self {
        let error = move |reply: R| reply.estimate(clipping).value - truth;
        let spreads = [
            Spread::of(replies, error),
            Spread::of(replies, |reply| error(reply) * error(reply)),
            Spread::of(replies, |reply| reply.raw() - truth),
            Spread::of(replies, |reply| (reply.raw() - truth) * (reply.raw() - truth)),
            Spread::of(replies, |reply| reply.estimate(clipping).upper - reply.estimate(clipping).lower),
        ];
        let covered = replies.iter().map(|reply| u64::from(reply.estimate(clipping).covers(truth))).sum();
        Self { count: replies.len() as u64, covered, spreads }
    }

    /// Pools two stretches of replicates, by the formula of Chan, Golub and LeVeque.
    pub(super) fn then(self, next: Self) -> Self {
        let count = self.count + next.count;
        let share = next.count as f64 / count as f64;
        let spreads = std::array::from_fn(|index| {
            let (a, b) = (self.spreads[index], next.spreads[index]);
            let step = b.mean - a.mean;
            Spread {
                mean: a.mean + share * step,
                squares: a.squares + b.squares + step * step * share * self.count as f64,
            }
        });
        Self { count, covered: self.covered + next.covered, spreads }
    }

    /// Fills a row's measured columns.
    pub(super) fn fill(&self, row: &mut SummaryRow) {
        let count = self.count as f64;
        let measured = |value: f64, variance: f64| Measured {
            value: (self.count > 0).then_some(value),
            mcse: (self.count > 1).then(|| variance.sqrt()),
        };
        [row.bias, row.mse, row.raw_bias, row.raw_mse, row.length] =
            self.spreads.map(|spread| measured(spread.mean, spread.squares / (count * (count - 1.0))));
        let coverage = self.covered as f64 / count;
        (row.replicates, row.coverage) = (self.count, measured(coverage, coverage * (1.0 - coverage) / count));
    }
}
