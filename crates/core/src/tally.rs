//! The tallies that turn a [`Channel`](crate::Channel)'s vector messages into column sums and group counts.
//!
//! Each takes memory in proportion to `d`, and for one message, time in proportion to its length.

use crate::channel::ShortMessage;
use crate::design::Design;

/// A tally's people by group, as [`ColumnSums::counts`](crate::ColumnSums::counts) holds them.
fn counts(people: &[u64]) -> Vec<f64> {
    if people.len() == 1 { Vec::new() } else { people.iter().map(|&count| count as f64).collect() }
}

/// Column sums of the paper's messages.
pub struct SignTally {
    /// The messages that named each group.
    people: Vec<u64>,
    /// The signs `+1` of each stratum, apart from those in `recent`.
    ones: Vec<u64>,
    /// The bytes of a message.
    width: usize,
    /// For each group, eight one-byte counters for each byte of a message, emptied into `ones` before they overflow.
    recent: Vec<u64>,
}

impl SignTally {
    /// An empty tally over `strata` columns in one group.
    pub fn new(strata: usize) -> Self {
        Self::of(strata, 1)
    }

    /// An empty tally over a design's strata and groups.
    pub fn for_design(design: &Design) -> Self {
        Self::of(design.d() as usize, design.groups() as usize)
    }

    fn of(strata: usize, groups: usize) -> Self {
        let width = strata.div_ceil(groups).div_ceil(8);
        Self { people: vec![0; groups], ones: vec![0; strata], width, recent: vec![0; groups * width] }
    }

    /// Counts one message of [`Channel::signs`](crate::Channel::signs) where there is one group.
    pub fn add(&mut self, message: &[u8]) {
        self.add_to_group(0, message);
    }

    /// Counts one message that names a group. One that names none of the tally's is left out.
    pub fn add_to_group(&mut self, group: u32, message: &[u8]) {
        let group = group as usize;
        let Some(people) = self.people.get_mut(group) else { return };
        for (counters, &byte) in self.recent[group * self.width..][..self.width].iter_mut().zip(message) {
            // Copies the byte eight times without overlap, and keeps a different bit of each copy.
            *counters += (u64::from(byte).wrapping_mul(0x8040_2010_0804_0201) >> 7) & 0x0101_0101_0101_0101;
        }
        *people += 1;
        if people.is_multiple_of(255) {
            self.carry(group);
        }
    }

    fn carry(&mut self, group: usize) {
        let recent = &mut self.recent[group * self.width..][..self.width];
        let mut strata = self.ones.iter_mut().skip(group).step_by(self.people.len());
        for counters in recent {
            for (count, ones) in std::mem::take(counters).to_be_bytes().into_iter().zip(&mut strata) {
                *ones += u64::from(count);
            }
        }
    }

    /// The number of messages that named each group, or nothing if there is one group.
    pub fn counts(&self) -> Vec<f64> {
        counts(&self.people)
    }

    /// The sum of the signs in each column.
    pub fn column_sums(mut self) -> Vec<f64> {
        (0..self.people.len()).for_each(|group| self.carry(group));
        let columns = self.ones.iter().zip(self.people.iter().cycle());
        columns.map(|(&ones, &people)| 2.0 * ones as f64 - people as f64).collect()
    }
}

/// Column sums of short messages.
///
/// The signs `y·(−1)^popcount(h & k)` at any two places `k` of a group have the same joint law as in the
/// paper's message, so every mean and variance, and the certified interval, carry over.
pub struct HadamardTally {
    strata: usize,
    /// The messages that named each group.
    people: Vec<u64>,
    /// The binary logarithm of the rows that one group has.
    levels: u32,
    /// The sum of the signs of each row, one group after another.
    by_row: Vec<f64>,
}

impl HadamardTally {
    /// An empty tally over `strata` columns in one group.
    pub fn new(strata: usize) -> Self {
        Self::of(strata, 1)
    }

    /// An empty tally over a design's strata and groups.
    pub fn for_design(design: &Design) -> Self {
        Self::of(design.d() as usize, design.groups() as usize)
    }

    fn of(strata: usize, groups: usize) -> Self {
        let rows = strata.div_ceil(groups).next_power_of_two();
        Self { strata, people: vec![0; groups], levels: rows.ilog2(), by_row: vec![0.0; groups * rows] }
    }

    /// Counts one message. A row past the last is taken modulo the number of rows.
    pub fn add(&mut self, message: ShortMessage) {
        let row = message.row as usize % self.by_row.len();
        self.by_row[row] += 2.0 * f64::from(u8::from(message.plus)) - 1.0;
        self.people[row >> self.levels] += 1;
    }

    /// The number of messages that named each group, or nothing if there is one group.
    pub fn counts(&self) -> Vec<f64> {
        counts(&self.people)
    }

    /// The sum of the signs in each column, by a fast Walsh–Hadamard transform of each group.
    pub fn column_sums(self) -> Vec<f64> {
        let (mut sums, groups) = (self.by_row, self.people.len());
        for level in 0..self.levels {
            for block in sums.chunks_exact_mut(2 << level) {
                let (low, high) = block.split_at_mut(1 << level);
                low.iter_mut().zip(high).for_each(|(a, b)| (*a, *b) = (*a + *b, *a - *b));
            }
        }
        if groups == 1 {
            // The sums are in order already, and a copy would double the memory.
            sums.truncate(self.strata);
            return sums;
        }
        (0..self.strata).map(|stratum| sums[((stratum % groups) << self.levels) + stratum / groups]).collect()
    }
}
