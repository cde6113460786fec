//! Groups of strata, which make a message say more at a larger `ε`.
//!
//! The idea is that of [Acharya, Sun and Zhang (2019)](https://arxiv.org/abs/1802.04705). Stratum `j` is in group
//! `j mod G`. A person names a group, and sends signs for its strata alone.

use std::fmt;
use std::str::FromStr;

use crate::error::{Error, Result};
use crate::numeric::square;

/// How many groups are asked for.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Groups {
    /// This many. One group is the paper's channel.
    Count(u64),
    /// The number with the least noise.
    Best,
    /// One for each stratum, which is randomised response.
    Each,
}

impl Groups {
    /// The number of groups for `d` strata at this `ε`.
    ///
    /// ```
    /// use welfare_core::Groups;
    ///
    /// assert_eq!([1.0, 4.0].map(|epsilon| Groups::Best.count(1024, epsilon)), [1, 27]);
    /// ```
    pub fn count(self, d: u64, epsilon: f64) -> u64 {
        match self {
            Self::Count(count) => count,
            Self::Each => d,
            Self::Best => {
                let variance = |groups: &u64| d.div_ceil(*groups) as f64 / square(truthfulness(epsilon, *groups));
                // Were `d/G` whole, the best would be `(e^ε − 1)/2`. Rounding it up at most doubles a variance,
                // and past six times that number the variance has more than doubled.
                let most = d.min(3 * libm::exp(epsilon).ceil() as u64);
                (1..=most).min_by(|a, b| variance(a).total_cmp(&variance(b))).unwrap_or(1)
            }
        }
    }
}

/// `(e^ε − 1)/(e^ε + 2G − 1)`: the chance that a message is the truth, and not pure noise.
pub(crate) fn truthfulness(epsilon: f64, groups: u64) -> f64 {
    if groups == 1 {
        return libm::tanh(epsilon / 2.0);
    }
    libm::expm1(epsilon) / (libm::expm1(epsilon) + 2.0 * groups as f64)
}

impl fmt::Display for Groups {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Count(count) => count.fmt(formatter),
            Self::Best => formatter.write_str("best"),
            Self::Each => formatter.write_str("each"),
        }
    }
}

impl FromStr for Groups {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        match (text, text.parse()) {
            ("best", _) => Ok(Self::Best),
            ("each", _) => Ok(Self::Each),
            (_, Ok(count @ 1..)) => Ok(Self::Count(count)),
            _ => Err(Error::Invalid(format!("`{text}` is not a whole number from 1, \"best\" or \"each\""))),
        }
    }
}
