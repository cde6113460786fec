//! One estimator's mean squared error over another's in the same cell, with its standard error.
//!
//! By the delta method, the ratio `R = X/Y` of two means has the standard error of `X − R·Y`, over `Y`.
//! Rows that share their draws are correlated, and only their replicates say how much.

use std::collections::{BTreeMap, HashMap};

use welfare_core::Engine;

use crate::results::Results;
use crate::squared_errors::SquaredErrors;
use crate::summary::{Measured, SummaryRow};

/// The rival's squared errors that are held at once: 16 MB, and more than most rows have.
const BATCH: u64 = 1 << 21;
/// How far, relatively, a plain sum of a row's squared errors may lie from the summary's. Rounding
/// gives at most 10⁻¹⁶ for each replicate, and far less as a rule. Other draws differ by much more.
const MEAN_TOLERANCE: f64 = 1e-9;

/// A row's risk over its rival's. Each part is missing where a row lacks it or the rival's risk is 0.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct MseRatio {
    /// The ratio of the predicted MSEs before clipping.
    pub predicted: Option<f64>,
    /// The ratio of the measured MSEs.
    pub measured: Measured,
}

/// A summary row, with its folder's number in the pool and its own in the folder.
#[derive(Clone, Copy)]
struct Placed<'a> {
    folder: usize,
    number: usize,
    row: &'a SummaryRow,
}

/// Whether two rows of one cell name the same random streams. Each estimator has its own least favourable `theta`.
fn share_streams(row: &SummaryRow, rival: &SummaryRow) -> bool {
    let streams = |row: &SummaryRow| {
        let blocks = [row.baseline_block, row.pilot_block, row.evaluation_block];
        (row.seed, blocks, row.groups, row.private, row.theta)
    };
    // `totals` names its streams by the rule too, so its rows have the very same estimates or independent ones.
    let has_totals = [row.engine, rival.engine].contains(&Engine::Totals);
    streams(row) == streams(rival) && (!has_totals || row.mse == rival.mse)
}

/// The ratio from the summary alone. Rows that share draws get the largest error that any covariance could give.
fn unpaired(row: &SummaryRow, rival: &SummaryRow) -> Option<Measured> {
    let (ours, theirs) = (row.mse.value?, rival.mse.value.filter(|mse| *mse > 0.0)?);
    let errors = row.mse.mcse.zip(rival.mse.mcse).map(|(a, b)| (a / theirs, b * ours / (theirs * theirs)));
    let mcse = errors.map(|(a, b)| match share_streams(row, rival) {
        true if (row.mse, row.replicates) == (rival.mse, rival.replicates) => 0.0,
        true => a + b,
        false => (a * a + b * b).sqrt(),
    });
    Some(Measured { value: Some(ours / theirs), mcse })
}

/// Sums over the replicates of a row that shares its draws with its rival.
struct Pairing<'a> {
    placed: Placed<'a>,
    /// The row's place among all the pool's rows.
    index: usize,
    ratio: f64,
    /// Whether every read so far has found the row's replicates.
    is_read: bool,
    /// The sum of all the row's squared errors.
    total: f64,
    /// The sum of each shared replicate's term of `X − R·Y`, and the sum of their squares.
    /// The terms have a mean near 0, so their variance loses no digits.
    terms: f64,
    squares: f64,
}

/// Whether squared errors with this sum are those that a row summarises.
fn is_total_of(row: &SummaryRow, total: f64) -> bool {
    row.mse.value.is_some_and(|mse| (total / row.replicates as f64 - mse).abs() <= MEAN_TOLERANCE * mse)
}

impl Pairing<'_> {
    /// Reads the row's replicates from `start`, beside a batch of the rival's, which may end sooner.
    fn add(&mut self, reader: &mut SquaredErrors, start: u64, rival: &SummaryRow, theirs: &[f64]) -> Option<()> {
        let row = self.placed.row;
        let (our_mean, their_mean, mut theirs) = (row.mse.value?, rival.mse.value?, theirs.iter());
        reader.read(self.placed.number, start..row.replicates.min(start + BATCH), |ours| {
            self.total += ours;
            if let Some(theirs) = theirs.next() {
                let term = (ours - our_mean) / row.replicates as f64
                    - self.ratio * (theirs - their_mean) / rival.replicates as f64;
                self.terms += term;
                self.squares += term * term;
            }
        })
    }

    /// The ratio's standard error. The replicates that only one row has add their share of its variance.
    fn standard_error(&self, rival: &SummaryRow) -> Option<f64> {
        let row = self.placed.row;
        if !self.is_read || !is_total_of(row, self.total) {
            return None;
        }
        let shared = row.replicates.min(rival.replicates) as f64;
        let paired = shared * (self.squares - self.terms * self.terms / shared).max(0.0) / (shared - 1.0);
        let alone = |row: &SummaryRow| row.mse.mcse.map(|mcse| mcse * mcse * (1.0 - shared / row.replicates as f64));
        let variance = paired + alone(row)? + self.ratio * self.ratio * alone(rival)?;
        Some(variance.sqrt() / rival.mse.value?)
    }
}

/// Each folder's reader, if it has replicates.
type Readers<'a> = Vec<Option<SquaredErrors<'a>>>;

/// Reads a rival's replicates beside those of the rows that share its draws. Nothing if they are not the rival's.
fn read_together(rival: Placed, pairings: &mut [Pairing], [of_rivals, of_rows]: &mut [Readers; 2]) -> Option<()> {
    let longest = pairings.iter().map(|pairing| pairing.placed.row.replicates).max()?.max(rival.row.replicates);
    let (reader, mut batch, mut total) = (of_rivals[rival.folder].as_mut()?, Vec::new(), 0.0);
    for start in (0..longest).step_by(BATCH as usize) {
        batch.clear();
        reader.read(rival.number, start..rival.row.replicates.min(start + BATCH), |error| batch.push(error))?;
        total += batch.iter().sum::<f64>();
        for pairing in pairings.iter_mut().filter(|pairing| pairing.is_read) {
            let reader = of_rows[pairing.placed.folder].as_mut();
            pairing.is_read = reader.and_then(|reader| pairing.add(reader, start, rival.row, &batch)).is_some();
        }
    }
    is_total_of(rival.row, total).then_some(())
}

/// For each row of each folder in turn, its MSE over that of the estimator with this label in the same cell.
///
/// Rows that share their draws are paired by replicate, if `replicates/` holds what the summary was made from.
pub fn mse_ratios(pooled: &[Results], label: &str) -> Vec<MseRatio> {
    let mut rows = Vec::new();
    for (folder, results) in pooled.iter().enumerate() {
        rows.extend(results.rows.iter().enumerate().map(|(number, row)| Placed { folder, number, row }));
    }
    let mut rivals = HashMap::<_, Vec<usize>>::new();
    for (index, placed) in rows.iter().enumerate().filter(|(_, placed)| placed.row.estimator == label) {
        rivals.entry(&placed.row.cell).or_default().push(index);
    }
    let mut ratios = vec![MseRatio { predicted: None, measured: Measured::NONE }; rows.len()];
    // By the rival's index, so that the files are read in their own order.
    let mut pairings = BTreeMap::<usize, Vec<Pairing>>::new();
    for (index, &placed) in rows.iter().enumerate() {
        let row = placed.row;
        // Of several folders with the cell, the row's own has the same seed and count.
        let likeness = |rival: &&usize| {
            let Placed { row: rival, folder, .. } = rows[**rival];
            let same_draws = (rival.seed == row.seed, rival.engine == row.engine);
            (same_draws, rival.replicates == row.replicates, rival.replicates, folder == placed.folder)
        };
        let Some(&chosen) = rivals.get(&row.cell).and_then(|rivals| rivals.iter().max_by_key(likeness)) else {
            continue;
        };
        let rival = rows[chosen].row;
        let predicted = row.predicted_mse.zip(rival.predicted_mse.filter(|mse| *mse > 0.0));
        let measured = unpaired(row, rival).unwrap_or(Measured::NONE);
        ratios[index] = MseRatio { predicted: predicted.map(|(ours, theirs)| ours / theirs), measured };
        if let (Some(ratio), Some(error)) = (measured.value, measured.mcse)
            && error > 0.0
            && share_streams(row, rival)
            && row.engine == rival.engine
            && row.replicates.min(rival.replicates) > 1
        {
            let pairing = Pairing { placed, index, ratio, is_read: true, total: 0.0, terms: 0.0, squares: 0.0 };
            pairings.entry(chosen).or_default().push(pairing);
        }
    }
    let mut readers = [(); 2].map(|()| pooled.iter().map(SquaredErrors::open).collect());
    for (rival, mut pairings) in pairings {
        if read_together(rows[rival], &mut pairings, &mut readers).is_none() {
            continue;
        }
        for pairing in pairings {
            if let Some(error) = pairing.standard_error(rows[rival].row) {
                ratios[pairing.index].measured.mcse = Some(error);
            }
        }
    }
    ratios
}
