//! Column sums, which are all that an estimator sees, and the pieces in which they are drawn and added.

use std::ops::Range;

/// Columns that are drawn together. Their sums fill a core's first cache. It is part of the results.
pub(crate) const TILE: u64 = 4096;
/// Columns in one part of a replicate, which is some milliseconds of work for one thread. It is part of the results.
pub(crate) const PART: u64 = 256 * TILE;

/// Cuts a range into pieces of one length, of which the last may be shorter.
///
/// ```
/// assert!(welfare_core::pieces(3..8, 2).eq([3..5, 5..7, 7..8]));
/// ```
pub fn pieces(range: Range<u64>, length: u64) -> impl Iterator<Item = Range<u64>> + Clone {
    range.clone().step_by(length as usize).map(move |start| start..range.end.min(start + length))
}

/// All that an estimator sees of one trial: the sum of the signs in each block and column.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct ColumnSums {
    /// The sum of the one-sign messages.
    pub baseline: f64,
    /// The pilot block's sum for each stratum, or nothing if that block is empty.
    pub pilot: Vec<f64>,
    /// The evaluation block's sum for each stratum, or nothing if that block is empty.
    pub evaluation: Vec<f64>,
    /// The people of the evaluation block who named each group, or nothing if there is one group.
    pub counts: Vec<f64>,
}

/// One trial's column sums, where they lie in a [`Batch`](crate::Batch).
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Trial<'a> {
    /// The sum of the one-sign messages.
    pub baseline: f64,
    /// The pilot block's sum for each stratum, or nothing if that block is empty.
    pub pilot: &'a [f64],
    /// The evaluation block's sum for each stratum. They are 0 if that block is empty.
    pub evaluation: &'a [f64],
    /// The people of the evaluation block who named each group, or nothing if there is one group.
    pub counts: &'a [f64],
}

impl ColumnSums {
    pub(crate) fn as_trial(&self) -> Trial<'_> {
        Trial { baseline: self.baseline, pilot: &self.pilot, evaluation: &self.evaluation, counts: &self.counts }
    }
}
