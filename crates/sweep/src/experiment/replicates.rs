//! How many replicates a row gets.

use welfare_core::Prediction;
use welfare_tables::{Node, Result};

/// The most replicate rows in an experiment.
pub(crate) const MAX_REPLICATES: u64 = 10_000_000_000;

/// Enough replicates for a relative standard error of the MSE, within limits. A fixed count has
/// equal limits.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Replicates {
    /// Infinite for a fixed count.
    pub(crate) precision: f64,
    pub(crate) min: u64,
    pub(crate) max: u64,
}

fn count(node: &Node) -> Result<u64> {
    let count = node.whole()?;
    if count > MAX_REPLICATES {
        return Err(node.error(format!("{count} replicates are past the limit of 10^10 replicate rows")));
    }
    Ok(count)
}

impl Replicates {
    pub(super) const DEFAULT: Self = Self::exactly(2000);

    const fn exactly(count: u64) -> Self {
        Self { precision: f64::INFINITY, min: count, max: count }
    }

    pub(super) fn read(node: &Node) -> Result<Self> {
        if !node.is_table() {
            return count(node).map(Self::exactly);
        }
        let fields = node.fields(&["precision", "min", "max"])?;
        let precision = fields.require("precision")?.number()?;
        let (min, max) = (fields.read("min", count)?, fields.read("max", count)?);
        let min = min.unwrap_or(200.min(max.unwrap_or(u64::MAX)));
        let max = max.unwrap_or(100_000.max(min));
        if precision <= 0.0 {
            return Err(node.error(format!("precision = {precision:?} must be above 0")));
        }
        if min == 0 || min > max {
            return Err(node.error(format!("min = {min} must be from 1 to max = {max}")));
        }
        Ok(Self { precision, min, max })
    }

    /// The larger count, for a row that two grids ask for. Nothing if they want two precisions.
    pub(super) fn or(self, other: Self) -> Option<Self> {
        let precision = if self.fixed().is_some() { other.precision } else { self.precision };
        let larger = Self { precision, min: self.min.max(other.min), max: self.max.max(other.max) };
        (self.precision == other.precision || self.fixed().or(other.fixed()).is_some()).then_some(larger)
    }

    /// The count, if it does not wait on a prediction.
    pub(crate) fn fixed(self) -> Option<u64> {
        (self.min == self.max).then_some(self.max)
    }

    pub(crate) fn count(self, prediction: &Prediction) -> u64 {
        (prediction.replicates_for(self.precision) as u64).clamp(self.min, self.max)
    }

    /// A guess at the count. A normal error needs `2/precision²`, and one that is all bias needs none.
    pub(crate) fn likely(self) -> u64 {
        ((1.0 / (self.precision * self.precision)) as u64).clamp(self.min, self.max)
    }
}
