//! The bounds of [`LowerBound::optimised`](crate::LowerBound::optimised), in logarithms and with no limit on the degree.

use libm::{exp, log};

use super::{BERNSTEIN, LARGEST_CONTRAST, LEVEL, Point};
use crate::lower::MatchedPriors;
use crate::numeric::search::peak;
use crate::numeric::square;

/// Past the Remez table, `e_K` is at least `(β*/K)·(1 − SHORTFALL/K²)`, as far as it has been computed.
const SHORTFALL: f64 = 0.63;
/// An interval covers under both of two priors, less their distance, with at least this chance.
const OVERLAP: f64 = 2.0 * LEVEL - 1.0;

/// Lower bounds. One that says nothing is `−∞`.
pub(super) struct Floor {
    pub(super) ln_risk: f64,
    pub(super) ln_length: f64,
}

/// The best of the two-point bound and the moment-matching bounds.
pub(super) fn best(point: Point) -> Floor {
    // The bound goes like `1/K²`, so steps of a thousandth in the degree lose at most 0.2%.
    let degrees = std::iter::successors(Some(0), |degree| Some(degree + 2 * (1 + degree / 2000)));
    // The best degree is below `L` or so; the margin is for small `L`.
    let degrees = degrees.take_while(|degree| f64::from(*degree) <= 6.0 * point.log_factor + 400.0);
    degrees.map(|degree| matching(point, degree)).fold(two_point(point), |a, b| Floor {
        ln_risk: a.ln_risk.max(b.ln_risk),
        ln_length: a.ln_length.max(b.ln_length),
    })
}

/// The bound from the priors of one degree, with `C(n, k) ≤ nᵏ/k!`.
fn matching(point: Point, degree: u32) -> Floor {
    let order = f64::from(degree + 2);
    let (gap, prior_sd) = match MatchedPriors::table().get(degree as usize / 2) {
        Some(priors) => (priors.error(), priors.largest_sd()),
        // No variable between 0 and 1 has a standard deviation above 1/2.
        None => (BERNSTEIN / f64::from(degree) * (1.0 - SHORTFALL / square(f64::from(degree))), 0.5),
    };
    let sd = prior_sd / 2.0 * exp(-point.ln_d / 2.0);
    let ln_contraction = point.ln_n / 2.0 + log(libm::expm1(point.epsilon) / 2.0) - point.ln_d;
    let ln_distance = point.ln_d + order * ln_contraction - libm::lgamma(order + 1.0) / 2.0;
    // The logarithm of the largest `α` whose distance is at most `most`, and that distance.
    let within = |most: f64| {
        let ln_alpha = ((log(most) - ln_distance) / order).min(log(LARGEST_CONTRAST));
        (ln_alpha, exp(ln_distance + order * ln_alpha).min(most))
    };
    let (ln_alpha, omega) = within(2.0 / (order + 2.0));
    let ln_risk = 2.0 * (ln_alpha + log((gap / 2.0 * (1.0 - omega).sqrt() - sd).max(0.0)));

    // Lengths are searched in units of the `α` that suits priors with no spread.
    let ln_unit = within(OVERLAP / (order + 1.0)).0;
    let length = peak(1e-9 * gap, gap / 2.0, |w| {
        let room = OVERLAP - 2.0 * sd * sd / (sd * sd + w * w);
        if room <= 0.0 {
            return room;
        }
        let (ln_alpha, omega) = within(room / (order + 1.0));
        exp(ln_alpha - ln_unit) * (gap - 2.0 * w) * (room - omega)
    });
    Floor { ln_risk, ln_length: ln_unit + log(length.max(0.0)) }
}

/// Le Cam's bound for the baselines `1/2 ± h`, which matters where `d` is small.
fn two_point(point: Point) -> Floor {
    // With `x = 2δh`, the distance `√(n·x·atanh x)` is at most `h` times a slope, for every `x` that is used.
    let largest = (point.delta / 2.0).min(exp(-point.ln_n / 2.0)).max(f64::MIN_POSITIVE);
    let ln_slope = log(2.0 * point.delta) + (point.ln_n + log(libm::atanh(largest) / largest)) / 2.0;
    let within = |most: f64| {
        let ln_h = (log(most) - ln_slope).min(log(0.25));
        (ln_h, exp(ln_h + ln_slope))
    };
    // `ω²·(1 − ω)` peaks at 2/3, and `ω·(OVERLAP − ω)` halfway.
    let (risk, length) = (within(2.0 / 3.0), within(OVERLAP / 2.0));
    Floor { ln_risk: 2.0 * risk.0 + log(1.0 - risk.1), ln_length: length.0 + log(2.0 * (OVERLAP - length.1)) }
}
