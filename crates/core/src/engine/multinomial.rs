//! Multinomial draws as a tree of binomials, one batch to a level.
//!
//! A node at the level of width `h` holds the cells whose numbers agree modulo `h`. It passes
//! some of its count to its new sibling `h` places on, so the leaves end in their natural order,
//! and cells of equal mass are split by fair coins, which are the fastest draws.

use super::binomial;
use super::stream::Stream;
use crate::simd::{self, add_scaled};

/// The tree for one set of masses, drawn `copies` times side by side: copy `r` of cell `j` has
/// the index `j·copies + r`.
#[derive(Default)]
pub(super) struct Multinomial {
    copies: usize,
    /// At each cell's index, the share of its parent's count that it takes when it is split off.
    shares: Vec<f64>,
    /// The sum of the masses, for one copy.
    mass: f64,
}

impl Multinomial {
    pub(super) fn new(masses: impl Iterator<Item = f64>, copies: usize) -> Self {
        let mut shares: Vec<f64> = masses.collect();
        simd::dispatch(
            #[inline(always)]
            || {
                let mut width = shares.len();
                while width > 1 {
                    let half = width.next_power_of_two() / 2;
                    let (kept, split) = shares[..width].split_at_mut(half);
                    for (kept, split) in kept.iter_mut().zip(split) {
                        *kept += *split;
                        *split = if *kept > 0.0 { *split / *kept } else { 0.0 };
                    }
                    width = half;
                }
            },
        );
        Self { copies, mass: shares[0], shares: repeat_each(shares, copies) }
    }

    /// The sum of the masses.
    pub(super) fn mass(&self) -> f64 {
        self.mass
    }

    /// Shares out the totals in the first `copies` entries of `counts` over all of it.
    pub(super) fn spread(&self, stream: &mut Stream, counts: &mut [f64]) {
        let mut filled = self.copies;
        while filled < counts.len() {
            let (parents, rest) = counts.split_at_mut(filled);
            let new = filled.min(rest.len());
            let (parents, siblings) = (&mut parents[..new], &mut rest[..new]);
            binomial::draw(stream, parents, Some(&self.shares[filled..filled + new]), siblings);
            simd::dispatch(
                #[inline(always)]
                || add_scaled(parents, -1.0, siblings),
            );
            filled += new;
        }
    }
}

/// Each value `copies` times in a row.
pub(super) fn repeat_each(values: Vec<f64>, copies: usize) -> Vec<f64> {
    if copies == 1 {
        return values;
    }
    let mut repeated = vec![0.0; values.len() * copies];
    repeated.chunks_exact_mut(copies).zip(values).for_each(|(run, value)| run.fill(value));
    repeated
}
