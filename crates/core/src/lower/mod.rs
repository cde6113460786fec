//! Bounds that no locally private protocol can beat, interactive or not.
//!
//! Draw the contrasts from either of two priors on `[−α, α]` whose moments agree below order `k`.
//! The paper shows that the transcripts then differ in total variation by at most
//! `ω = min(1, d·α^k·√C(n, k)·((e^ε − 1)/2d)^k)`, while the mean welfares differ by `Δ = α·e_K`.

mod channel;
mod pair;
mod priors;

use std::f64::consts::E;

pub(crate) use self::channel::hardest;
pub use self::priors::{MatchedPriors, Side};
use crate::design::{Design, Target};
use crate::numeric::search::peak;
use crate::numeric::square;
use crate::rate::log_factor;

/// Lower bounds on the worst case over the paper's populations, and so over any wider set.
///
/// ```
/// use welfare_core::{Design, Estimator, LowerBound, Model};
///
/// let design = Design::new(60_000, 256, 1.0, Model::default())?;
/// let (ours, papers) = (LowerBound::optimised(&design), LowerBound::paper(&design).unwrap());
/// assert!(papers.risk < ours.risk && ours.risk < Estimator::named("plug-in")?.fit(&design)?.worst_mse());
/// # Ok::<(), welfare_core::Error>(())
/// ```
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct LowerBound {
    /// A lower bound on the mean squared error.
    pub risk: f64,
    /// A lower bound on the mean length of an interval that covers at the design's level.
    pub length: f64,
}

/// `ln(ω / α^k)` for `k = 0, 1, 2, …`. It is `−∞` once `k > n`.
fn ln_distances(design: &Design) -> impl Iterator<Item = f64> {
    let (n, d) = (design.n() as f64, design.d() as f64);
    let ln_contraction = libm::log(libm::expm1(design.epsilon()) / (2.0 * d));
    (0..).map(f64::from).scan(libm::log(d), move |total, k| {
        let step = ln_contraction + 0.5 * libm::log((n - k).max(0.0) / (k + 1.0));
        Some(std::mem::replace(total, *total + step))
    })
}

impl LowerBound {
    /// Names the numbers of [`Self::optimised`] and [`Self::of_channel`], as [`Estimator::version`](crate::Estimator::version) does a fit's.
    pub const VERSION: u32 = 2;

    /// Our bound: the best of the moment-matching bounds, over `α` and the degree, and the two-point bound.
    pub fn optimised(design: &Design) -> Self {
        let mut bounds = Vec::new();
        if design.model().target != Target::Ate {
            // Symmetric priors also match the odd order `K + 1`, so `k = K + 2`.
            let orders = ln_distances(design).skip(2).step_by(2);
            bounds.extend(
                MatchedPriors::table().iter().zip(orders).map(|(priors, ln)| Self::matching(design, priors, ln)),
            );
        }
        if design.model().target != Target::PairedTv {
            bounds.push(Self::two_point(design));
        }
        bounds.iter().fold(Self::default(), |a, b| Self { risk: a.risk.max(b.risk), length: a.length.max(b.length) })
    }

    /// The bound from one pair of moment-matching priors, at its best `α`.
    ///
    /// With `s` the larger prior standard deviation of the welfare, the risk is at least
    /// `((Δ/2)·√(1 − ω) − s)²`, and by Cantelli's inequality the length is at least
    /// `(Δ − 2w)·(2·level − 1 − ω − 2s²/(s² + w²))` for any `w`. Below, `Δ`, `s` and `w` are over `α`.
    fn matching(design: &Design, priors: &MatchedPriors, ln_distance: f64) -> Self {
        let (gap, order) = (priors.error(), f64::from(priors.degree() + 2));
        let sd = priors.largest_sd() / (2.0 * (design.d() as f64).sqrt());
        if gap <= 2.0 * sd {
            return Self::default();
        }
        // The largest `α ≤ 1/2` whose distance is at most `most`, and that distance.
        let at_half = libm::exp(ln_distance - order * std::f64::consts::LN_2);
        let within = |most: f64| {
            if at_half <= most { (0.5, at_half) } else { (libm::exp((libm::log(most) - ln_distance) / order), most) }
        };
        // `α` grows as `ω^(1/k)`, and `ω^(1/k)·√(1 − ω)` peaks at `ω = 2/(k + 2)`.
        let root = peak(0.0, at_half.min(2.0 / (order + 2.0)), |most| {
            let (alpha, omega) = within(most);
            alpha * (gap / 2.0 * (1.0 - omega).sqrt() - sd)
        });
        let length = peak(1e-9 * gap, gap / 2.0, |w| {
            let room = 2.0 * design.model().level - 1.0 - 2.0 * sd * sd / (sd * sd + w * w);
            if room <= 0.0 {
                return room;
            }
            // `ω^(1/k)·(room − ω)` peaks at `ω = room/(k + 1)`.
            let (alpha, omega) = within(room / (order + 1.0));
            alpha * (gap - 2.0 * w) * (room - omega)
        });
        Self { risk: square(root.max(0.0)), length: length.max(0.0) }
    }

    /// Le Cam's bound for two values of the target, `2h` apart, with Pinsker's inequality.
    fn two_point(design: &Design) -> Self {
        let (n, delta) = (design.n() as f64, libm::tanh(design.epsilon() / 2.0));
        let lean = if design.model().target == Target::Ate { delta } else { 2.0 * delta };
        let omega = |h: f64| (n * lean * h * libm::atanh(lean * h)).sqrt();
        let largest = (delta / 2.0).min(1.0 / n.sqrt()) / lean;
        Self {
            risk: peak(0.0, largest, |h| h * h * (1.0 - omega(h))),
            length: peak(0.0, largest, |h| 2.0 * h * (2.0 * design.model().level - 1.0 - omega(h))),
        }
    }

    /// The paper's bound with its own tuning, for 90% intervals, where `ρ` exists. The chance `η` that
    /// a prior's welfare strays by `Δ/8` is bounded by Chebyshev's or Hoeffding's inequality.
    pub fn paper(design: &Design) -> Option<Self> {
        design.rate()?;
        let (d, log) = (design.d() as f64, log_factor(design.d() as f64));
        let z = d * d * log / design.t();
        let (alpha, half_degree) =
            if z <= 1.0 { (z.sqrt() / 100.0, 16.0 * log) } else { (0.01, 16.0 * log / libm::log(E + z)) };
        let priors = MatchedPriors::of_degree(2 * half_degree.ceil() as u32);
        let order = priors.degree() + 1;
        let omega = libm::exp(ln_distances(design).nth(order as usize)? + f64::from(order) * libm::log(alpha)).min(1.0);
        let stray = priors.error() / 4.0;
        let eta = (square(priors.largest_sd() / stray) / d).min(2.0 * libm::exp(-2.0 * d * stray * stray));
        let gap = alpha * priors.error();
        Some(Self {
            risk: 9.0 * gap * gap / 128.0 * (1.0 - omega - 2.0 * eta).max(0.0),
            length: 0.75 * gap * (0.8 - omega - 2.0 * eta).max(0.0),
        })
    }
}
