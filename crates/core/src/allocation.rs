//! The known chance of treatment, which may differ between strata.

use crate::design::{Bounds, Model};
use crate::error::{Result, require};

/// The chance with which each stratum's people are assigned the treatment.
///
/// ```
/// // Two columns make the strata, and the first has a chance for each of its two levels.
/// let allocation = welfare_core::Allocation::by_level(vec![0.2, 0.7], 3)?;
/// assert_eq!((allocation.chance(2), allocation.chance(3), allocation.least()), (0.2, 0.7, 0.2));
/// # Ok::<(), welfare_core::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq)]
pub struct Allocation {
    /// Never empty.
    chances: Vec<f64>,
    /// The strata in a row that have one level. At least 1.
    stride: u32,
}

impl Allocation {
    /// One chance for everyone.
    pub fn uniform(chance: f64) -> Result<Self> {
        Self::by_level(vec![chance], 1)
    }

    /// Chances that take turns, each for `stride` strata in a row.
    pub fn by_level(chances: Vec<f64>, stride: u32) -> Result<Self> {
        require!(!chances.is_empty() && stride > 0, "there must be a chance of treatment for every stratum");
        for &treatment_probability in &chances {
            Model { bounds: Bounds::Any, treatment_probability, ..Model::default() }.validate()?;
        }
        Ok(Self { chances, stride })
    }

    /// The chance of the design's own model.
    pub(crate) fn of(model: &Model) -> Self {
        Self { chances: vec![model.treatment_probability], stride: 1 }
    }

    /// The chance of treatment in a stratum.
    #[inline]
    pub fn chance(&self, stratum: u32) -> f64 {
        match self.chances[..] {
            [only] => only,
            _ => self.chances[(stratum / self.stride) as usize % self.chances.len()],
        }
    }

    /// The least chance of any arm in any stratum. The trial is as informative as one with this chance for all.
    pub fn least(&self) -> f64 {
        self.chances.iter().fold(0.5, |least, chance| least.min(chance.min(1.0 - chance)))
    }
}
