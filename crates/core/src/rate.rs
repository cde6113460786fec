//! The paper's minimax rate `ρ(t, d)`.

use std::f64::consts::E;

use crate::named::named_enum;

named_enum! {
    /// The three parts of the `(t, d)` plane.
    Regime {
        /// `t ≤ d²L / (e·d − e)`: `ρ = 1`.
        Saturated = "saturated",
        /// Between the other two: `ρ = (ln(e + d²L/t) / L)²`.
        Intermediate = "intermediate",
        /// `t ≥ d²L`: `ρ = d² / (tL)`.
        Dense = "dense",
    }
}

/// `L = ln(e·d)`.
pub fn log_factor(d: f64) -> f64 {
    1.0 + libm::log(d)
}

/// The order of the least worst-case squared error of any locally private protocol.
///
/// It jumps down by `ln²(e + 1) ≈ 1.72` at `t = d²L`.
///
/// ```
/// use welfare_core::{Rate, Regime};
///
/// assert_eq!(Rate::at(500.0, 256.0), Rate { rho: 1.0, regime: Regime::Saturated });
/// ```
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Rate {
    /// `ρ(t, d)`.
    pub rho: f64,
    /// The formula that gives it.
    pub regime: Regime,
}

impl Rate {
    /// The rate at `t = nε²` with `d` strata.
    pub fn at(t: f64, d: f64) -> Self {
        let (saturated, dense) = Self::boundaries(d);
        let log = log_factor(d);
        if t >= dense {
            Self { rho: d * d / (t * log), regime: Regime::Dense }
        } else if t <= saturated {
            Self { rho: 1.0, regime: Regime::Saturated }
        } else {
            let root = libm::log(E + dense / t) / log;
            Self { rho: root * root, regime: Regime::Intermediate }
        }
    }

    /// The `t` where the saturated regime ends, and the `t` where the dense one begins.
    pub fn boundaries(d: f64) -> (f64, f64) {
        let dense = d * d * log_factor(d);
        (dense / (E * d - E), dense)
    }
}
