//! The exact joint law of the group counts and the column sums, in `O(d)` whatever the number of people.
//!
//! With chance `κ·pⱼ|τⱼ|` a person names the group of stratum `j`, and coordinate `j` is forced to `sign(τⱼ)`.
//! With the chance that is left of `π_g` they name group `g` and force nothing. All other coordinates are fair.

use std::ops::Range;

use super::counts::batch_size;
use super::multinomial::{Multinomial, repeat_each};
use super::stream::Stream;
use super::{Draws, EVALUATION, Tile, binomial};
use crate::simd::{self, add_scaled};

impl Draws {
    /// Draws every column, for the batches that hold `replicates`.
    pub(super) fn draw_grouped(&self, people: u64, replicates: Range<u64>, mut visit: impl FnMut(&Tile)) {
        let (d, b, people) = (self.design.d(), self.design.b(), people as f64);
        let (batch_size, contrasts) = (batch_size(d), self.population.contrasts());
        let copies = batch_size as usize;

        let mut unforced = self.population.naming_chances(&self.design);
        for row in contrasts.chunks(unforced.len()) {
            // Rounding can take a chance that is 0 just below it.
            unforced.iter_mut().zip(row).for_each(|(chance, tau)| *chance = (*chance - tau.abs() / b).max(0.0));
        }
        let (mut counts, mut sums) = (vec![0.0; unforced.len() * copies], vec![0.0; contrasts.len() * copies]);
        let (mut forced, mut free) = (sums.clone(), sums.clone());
        let over_groups = Multinomial::new(unforced.into_iter(), copies);
        let over_columns = Multinomial::new(contrasts.iter().map(|tau| tau.abs()), copies);
        let signs = repeat_each(contrasts.into_iter().map(|tau| 1f64.copysign(tau)).collect(), copies);
        let forced_chance = over_columns.mass() / (over_columns.mass() + b * over_groups.mass());

        for batch in replicates.start / batch_size..replicates.end.div_ceil(batch_size) {
            let mut stream = Stream::new(self.key.child(EVALUATION).child(batch));
            counts[..copies].fill(people);
            if forced_chance > 0.0 {
                binomial::draw_alike(&mut stream, people, forced_chance, &mut forced[..copies], |count| count);
                add_scaled(&mut counts[..copies], -1.0, &forced[..copies]);
                over_columns.spread(&mut stream, &mut forced);
            }
            over_groups.spread(&mut stream, &mut counts);
            simd::dispatch(
                #[inline(always)]
                || {
                    forced.chunks(counts.len()).for_each(|row| add_scaled(&mut counts, 1.0, row));
                    free.chunks_mut(counts.len()).for_each(|row| row.copy_from_slice(&counts[..row.len()]));
                    add_scaled(&mut free, -1.0, &forced);
                },
            );
            binomial::draw(&mut stream, &free, None, &mut sums);
            simd::dispatch(
                #[inline(always)]
                || {
                    for (((sum, forced), free), sign) in sums.iter_mut().zip(&forced).zip(&free).zip(&signs) {
                        *sum = sign * (forced + (2.0 * *sum - free));
                    }
                },
            );
            let replicates = batch * batch_size..(batch + 1) * batch_size;
            visit(&Tile { replicates, columns: 0..d, pilot: &[], evaluation: &sums, counts: &counts });
        }
    }
}
