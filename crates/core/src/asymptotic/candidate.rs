//! Rates that can be put to the test.

use std::fmt;
use std::str::FromStr;

use super::{LARGEST_POWER, PathBounds, product};
use crate::error::{Error, Result, require};

/// A claimed order of the minimax risk: `dᵃ·tᵇ·Lᶜ`, or `ρ` times that.
///
/// It is read from a list such as `d=2,t=-1,L=-2` or `rho,L=0.5`, or from `1`, and is shown as a formula.
///
/// ```
/// let rate: welfare_core::CandidateRate = "d=2,t=-1,L=-2".parse()?;
/// assert_eq!((rate.name(), rate.to_string().as_str()), ("d=2,t=-1,L=-2", "d^2·t^-1·L^-2"));
/// # Ok::<(), welfare_core::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq)]
pub struct CandidateRate {
    name: String,
    has_rho: bool,
    /// Those of `SYMBOLS`, in order.
    powers: [f64; 3],
}

const SYMBOLS: [&str; 3] = ["d", "t", "L"];

impl CandidateRate {
    /// The paper's rate.
    pub fn rho() -> Self {
        Self { name: "rho".into(), has_rho: true, powers: [0.0; 3] }
    }

    /// `d²/t`, `d²/(tL²)`, `d/t`, `1/L²` and 1.
    pub fn default_rivals() -> Vec<Self> {
        let names = ["d=2,t=-1", "d=2,t=-1,L=-2", "d=1,t=-1", "L=-2", "1"];
        names.map(|name| name.parse().expect("a well-formed rate")).into()
    }

    /// The text that it was read from.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Its logarithm at a point of a path.
    pub fn ln_at(&self, point: &PathBounds) -> f64 {
        let [d, t, log] = self.powers;
        let ln_rho = if self.has_rho { point.ln_rho } else { 0.0 };
        ln_rho + d * (point.log_factor - 1.0) + t * point.ln_t + log * libm::log(point.log_factor)
    }
}

impl FromStr for CandidateRate {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let mut rate = Self { name: text.into(), has_rho: false, powers: [0.0; 3] };
        let mut seen = Vec::new();
        for factor in text.split(',').map(str::trim) {
            let (symbol, power) = factor.split_once('=').unwrap_or((factor, ""));
            let (symbol, power) = (symbol.trim(), power.trim());
            require!(!seen.contains(&symbol), "the rate has `{symbol}` twice");
            seen.push(symbol);
            if let Some(index) = SYMBOLS.iter().position(|known| *known == symbol) {
                rate.powers[index] = power.parse().unwrap_or(f64::NAN);
                require!(
                    rate.powers[index].abs() <= LARGEST_POWER,
                    "`{factor}` needs a power within ±{LARGEST_POWER}, as in `{symbol}=-1`"
                );
            } else {
                require!(
                    factor == "rho" || factor == "1",
                    "`{factor}` is no factor of a rate; write powers of d, t and L, as in `d=2,t=-1,L=-2` or `rho,L=0.5`"
                );
                rate.has_rho |= factor == "rho";
            }
        }
        Ok(rate)
    }
}

impl fmt::Display for CandidateRate {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let powers: Vec<_> = SYMBOLS.into_iter().zip(self.powers).collect();
        out.pad(&product(self.has_rho.then(|| "ρ".into()), &powers))
    }
}
