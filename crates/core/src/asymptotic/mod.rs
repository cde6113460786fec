//! Bounds on the minimax risk at any size, and the rates that they allow.
//!
//! Everything is a closed form in `ln d` and `ln t`, so `d` can be far past what a number holds.
//! The model is the paper's: the welfare, its bounds, a fair coin and 90% intervals.

mod above;
mod below;
mod candidate;
mod verdict;

use std::f64::consts::PI;
use std::fmt;

use libm::log;
use serde::Serialize;

pub use self::candidate::CandidateRate;
pub use self::verdict::{PathSlopes, RateJudgement, RateVerdict};
use crate::error::{Result, require};
use crate::estimator::PaperBranch;
use crate::rate::Regime;

/// Bernstein's constant, the limit of `K·e_K` (Varga and Carpenter, 1985).
const BERNSTEIN: f64 = 0.280_169_499_1;
/// `α`, the largest contrast.
const LARGEST_CONTRAST: f64 = 0.5;
/// The level of the paper's honest intervals.
const LEVEL: f64 = 0.9;
/// Up to this power, `ln t` keeps seven decimals at the largest `L`.
const LARGEST_POWER: f64 = 100.0;

/// `ln(eᵃ + eᵇ)`. One of the two may be `−∞`.
fn ln_sum(a: f64, b: f64) -> f64 {
    a.max(b) + libm::log1p(libm::exp(-(a - b).abs()))
}

/// The designs with `t = scale·d^d_power·L^log_power`, as `L = ln(e·d)` grows.
///
/// ```
/// let path = welfare_core::ResourcePath { scale: 16.0, d_power: 2.0, log_power: 1.0, epsilon: 1.0 };
/// let bounds = path.bounds_at(1e6)?;
/// assert!(0.001 < bounds.lower_over_rho() && bounds.upper_over_rho() < 0.1);
/// # Ok::<(), welfare_core::Error>(())
/// ```
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
pub struct ResourcePath {
    /// The constant factor of `t`.
    pub scale: f64,
    /// The power of `d` in `t`.
    pub d_power: f64,
    /// The power of `L` in `t`.
    pub log_power: f64,
    /// The privacy budget, at most 1.
    pub epsilon: f64,
}

/// What is known of the minimax risk and the honest length at one point of a path, in natural logarithms.
///
/// The upper bounds and Algorithm 1's bias take column sums to be normal, and so are approximate.
/// The lower bounds hold for every protocol.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct PathBounds {
    /// `L` itself.
    pub log_factor: f64,
    /// `t = nε²`.
    pub ln_t: f64,
    /// The regime at this point.
    pub regime: Regime,
    /// `ρ`.
    pub ln_rho: f64,
    /// A worst-case squared error that some estimator keeps to.
    pub ln_upper: f64,
    /// One that no protocol beats.
    pub ln_lower: f64,
    /// A length that some honest 90% interval keeps to.
    pub ln_length_upper: f64,
    /// One that no honest 90% interval beats.
    pub ln_length_lower: f64,
    /// The squared bias of Algorithm 1's raw estimate at ties.
    pub ln_paper_squared_bias: f64,
    /// The branch that Algorithm 1 takes.
    pub paper_branch: PaperBranch,
}

impl PathBounds {
    /// The upper bound on the risk, over `ρ`.
    pub fn upper_over_rho(&self) -> f64 {
        libm::exp(self.ln_upper - self.ln_rho)
    }

    /// The lower bound on the risk, over `ρ`.
    pub fn lower_over_rho(&self) -> f64 {
        libm::exp(self.ln_lower - self.ln_rho)
    }

    /// The upper bound on the honest length, over `√ρ`.
    pub fn length_upper_over_root_rho(&self) -> f64 {
        libm::exp(self.ln_length_upper - self.ln_rho / 2.0)
    }

    /// The lower bound on the honest length, over `√ρ`.
    pub fn length_lower_over_root_rho(&self) -> f64 {
        libm::exp(self.ln_length_lower - self.ln_rho / 2.0)
    }
}

/// A design, in logarithms.
#[derive(Clone, Copy)]
struct Point {
    log_factor: f64,
    ln_d: f64,
    ln_t: f64,
    ln_n: f64,
    epsilon: f64,
    delta: f64,
}

impl Point {
    /// The regime and `ln ρ`, as [`Rate::at`](crate::Rate::at) has them.
    fn rate(self) -> (Regime, f64) {
        let ln_log = log(self.log_factor);
        let ln_shortfall = 2.0 * self.ln_d + ln_log - self.ln_t;
        let root = ln_sum(1.0, ln_shortfall) / self.log_factor;
        if ln_shortfall <= 0.0 {
            (Regime::Dense, ln_shortfall - 2.0 * ln_log)
        } else if root >= 1.0 {
            (Regime::Saturated, 0.0)
        } else {
            (Regime::Intermediate, 2.0 * log(root))
        }
    }

    /// Algorithm 1's branch, and the logarithm of its bias for the welfare at ties.
    fn paper_bias(self) -> (PaperBranch, f64) {
        let efficiency = crate::numeric::square(self.delta / self.epsilon) / 3.0;
        let ln_sigma = self.ln_d - (log(efficiency) + self.ln_t) / 2.0;
        let series_at_zero = |degree: u32| 2.0 / (PI * f64::from(degree + 1));
        let branch = PaperBranch::choose(self.log_factor, self.ln_t, efficiency);
        let ln_bias = match branch {
            PaperBranch::PlugIn => ln_sigma + log(2.0 / PI) / 2.0,
            // At a tie the pilot passes its threshold with a chance below e^(−8L), which no `f64` shows.
            PaperBranch::Hybrid { degree, radius, .. } => ln_sigma + log(radius * series_at_zero(degree)),
            PaperBranch::Constant => log(LARGEST_CONTRAST / 2.0),
            PaperBranch::Polynomial { degree } => log(LARGEST_CONTRAST * series_at_zero(degree)),
        };
        (branch, ln_bias - log(2.0))
    }
}

impl ResourcePath {
    /// The bounds at `L`, which is from 2 to 10⁶. The path must give at least two people there.
    pub fn bounds_at(&self, log_factor: f64) -> Result<PathBounds> {
        let Self { scale, d_power, log_power, epsilon } = *self;
        require!((2.0..=1e6).contains(&log_factor), "the log factor L = {log_factor} must be from 2 to 1000000");
        require!(scale > 0.0 && scale.is_finite(), "scale = {scale} must be positive and finite");
        for (name, power) in [("d", d_power), ("L", log_power)] {
            require!(power.abs() <= LARGEST_POWER, "the power of {name}, {power}, must be within ±{LARGEST_POWER}");
        }
        require!(epsilon > 0.0 && epsilon <= 1.0, "epsilon = {epsilon} must be above 0 and at most 1, where ρ exists");
        require!((epsilon / 2.0).is_normal(), "epsilon = {epsilon:e} is too small to compute with");
        let point = self.point(log_factor);
        require!(point.ln_n >= log(2.0), "{self} gives fewer than 2 people at L = {log_factor}");
        Ok(Self::bounds(point))
    }

    fn point(&self, log_factor: f64) -> Point {
        let (ln_d, epsilon) = (log_factor - 1.0, self.epsilon);
        let ln_t = log(self.scale) + self.d_power * ln_d + self.log_power * log(log_factor);
        Point { log_factor, ln_d, ln_t, ln_n: ln_t - 2.0 * log(epsilon), epsilon, delta: libm::tanh(epsilon / 2.0) }
    }

    fn bounds(point: Point) -> PathBounds {
        let ((regime, ln_rho), (paper_branch, ln_bias)) = (point.rate(), point.paper_bias());
        let lower = below::best(point);
        PathBounds {
            log_factor: point.log_factor,
            ln_t: point.ln_t,
            regime,
            ln_rho,
            ln_upper: above::ln_risk(point),
            ln_lower: lower.ln_risk,
            ln_length_upper: above::ln_length(point),
            ln_length_lower: lower.ln_length,
            ln_paper_squared_bias: 2.0 * ln_bias,
            paper_branch,
        }
    }
}

/// A product of powers, such as `d^2·L`, without those that are 0.
fn product(constant: Option<String>, powers: &[(&str, f64)]) -> String {
    let factor = |&(name, power): &(&str, f64)| if power == 1.0 { name.into() } else { format!("{name}^{power}") };
    let factors: Vec<_> =
        constant.into_iter().chain(powers.iter().filter(|power| power.1 != 0.0).map(factor)).collect();
    if factors.is_empty() { "1".into() } else { factors.join("·") }
}

impl fmt::Display for ResourcePath {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let scale = (self.scale != 1.0).then(|| self.scale.to_string());
        out.pad(&format!("t = {}", product(scale, &[("d", self.d_power), ("L", self.log_power)])))
    }
}
