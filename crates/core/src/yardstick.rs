//! When an interval that covers still says little.

use crate::design::{Design, Model, Target};
use crate::error::Result;
use crate::estimator::Estimator;
use crate::risk::interval::Interval;

/// The share of the range from which an interval is vacuous.
///
/// It is a convention: clipping can trim an interval that rules out next to nothing.
const VACUOUS_SHARE: f64 = 0.9;
/// The relative difference below which two radii are one radius, computed twice.
const ROUNDING: f64 = 1e-9;

impl Model {
    /// Whether an interval of this length is vacuous, which is 90% of the target's range or more.
    pub fn is_vacuous(&self, length: f64) -> bool {
        length >= VACUOUS_SHARE * self.width()
    }
}

/// What a design allows without any vector message.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Yardstick {
    /// The radius of its honest interval.
    pub radius: f64,
    /// Its worst-case mean squared error.
    pub worst_mse: f64,
    target: Target,
}

impl Yardstick {
    /// The yardstick for a kind of interval: bias-aware for a bias-aware one, and certified for any other.
    pub fn new(design: &Design, interval: Interval) -> Result<Self> {
        let target = design.model().target;
        let interval = if interval == Interval::BiasAware { interval } else { Interval::Certified };
        let procedure = Estimator::yardstick(target, interval).fit(design)?;
        Ok(Self { radius: procedure.radius(), worst_mse: procedure.worst_mse(), target })
    }

    /// Whether an interval is coarse: it owes nothing to vector messages, or is no shorter than the yardstick's.
    ///
    /// The average effect needs no vector message, so there only the radius counts.
    pub fn is_coarse(&self, radius: f64, evaluation_block: u64) -> bool {
        let lacks_vectors = evaluation_block == 0 && self.target != Target::Ate;
        lacks_vectors || radius >= self.radius * (1.0 - ROUNDING)
    }
}
