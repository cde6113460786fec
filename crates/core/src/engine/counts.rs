//! The exact joint law of a block's column sums, in `O(d)` whatever the number of people.
//!
//! One person's message has this law: with probability `|uⱼ|` coordinate `j` is forced to
//! `sign(uⱼ)`, and every coordinate that is not forced is fair. So for `m` people
//!
//! ```text
//! (C₁, …, C_d, rest) ~ Multinomial(m; |u₁|, …, |u_d|, 1 − Σ|uⱼ|)
//! sⱼ = sign(uⱼ)·(2·(Cⱼ + Binomial(m − Cⱼ, 1/2)) − m)
//! ```
//!
//! The forced people are shared among parts, a part's among its tiles, and a tile's among its
//! columns. Each step has its own stream, so any part can be drawn alone and in constant memory.

use std::ops::Range;

use super::multinomial::{Multinomial, repeat_each};
use super::stream::{Key, Stream};
use super::{Draws, Tile, binomial};
use crate::simd::{self, map_into};
use crate::sums::{PART, TILE, pieces};

/// The batches that are drawn for one tile before the next, so that preparing a tile costs a few percent at most.
const BATCHES_AT_ONCE: u64 = 32;

/// What a stream is for, within one block.
enum Step {
    Parts,
    Tiles,
    Columns,
}

/// Replicates in one tile. It depends on `d` alone.
pub(super) fn batch_size(d: u64) -> u64 {
    (TILE / d).max(1)
}

/// From the number of plus signs to the sum of all signs.
fn sum_of_signs(people: f64) -> impl Fn(f64) -> f64 + Copy {
    move |plus| 2.0 * plus - people
}

/// The columns of one tile, ready to be drawn for any batch.
#[derive(Default)]
struct Columns {
    contrasts: Vec<f64>,
    signs: Vec<f64>,
    tree: Multinomial,
    forced: Vec<f64>,
    free: Vec<f64>,
}

impl Columns {
    /// Moves to another tile. Many patterns have equal tiles, and then the tree is kept.
    fn prepare(&mut self, contrasts: &[f64], copies: usize) {
        if self.contrasts != contrasts {
            self.contrasts = contrasts.to_vec();
            self.tree = Multinomial::new(contrasts.iter().map(|tau| tau.abs()), copies);
            self.signs = repeat_each(contrasts.iter().map(|tau| 1f64.copysign(*tau)).collect(), copies);
            self.forced.resize(self.signs.len(), 0.0);
            self.free.resize(self.signs.len(), 0.0);
        }
    }

    /// Draws the sums of `people` messages. The head of `self.forced` holds each copy's total.
    fn draw(&mut self, stream: &mut Stream, people: f64, sums: &mut [f64]) {
        if self.tree.mass() == 0.0 {
            return binomial::draw_alike(stream, people, 0.5, sums, sum_of_signs(people));
        }
        self.tree.spread(stream, &mut self.forced);
        simd::dispatch(
            #[inline(always)]
            || map_into(&mut self.free, &self.forced, |forced| people - forced),
        );
        binomial::draw(stream, &self.free, None, sums);
        simd::dispatch(
            #[inline(always)]
            || {
                for ((sum, forced), sign) in sums.iter_mut().zip(&self.forced).zip(&self.signs) {
                    *sum = sign * (2.0 * (forced + *sum) - people);
                }
            },
        );
    }
}

impl Draws {
    /// Draws every tile of one part, for the batches that hold `replicates`.
    pub(super) fn draw_counts(
        &self,
        people: [u64; 2],
        replicates: Range<u64>,
        part: u64,
        mut visit: impl FnMut(&Tile),
    ) {
        let d = self.design.d();
        let copies = batch_size(d);
        let batches = replicates.start / copies..replicates.end.div_ceil(copies);
        let tiles = pieces(part * PART..d.min((part + 1) * PART), TILE);
        let people = people.map(|people| people as f64);
        let key = |block: usize, step: Step, node: u64, batch: u64| -> Key {
            self.key.child(1 + block as u64).child(step as u64 + 3 * node).child(batch)
        };

        let over_parts = Multinomial::new(pieces(0..d, PART).map(|part| self.population.mass(part)), 1);
        let over_tiles = Multinomial::new(tiles.clone().map(|tile| self.population.mass(tile)), 1);
        let forced_chance = over_parts.mass() / self.design.b();
        // For each tile of the part in turn, the people of each copy who are forced there.
        let forced_in_tiles = |block: usize, batch: u64| {
            let mut forced = vec![0.0; self.parts().max(copies) as usize];
            if people[block] > 0.0 && over_tiles.mass() > 0.0 {
                let mut stream = Stream::new(key(block, Step::Parts, 0, batch));
                binomial::draw_alike(
                    &mut stream,
                    people[block],
                    forced_chance,
                    &mut forced[..copies as usize],
                    |count| count,
                );
                if d > TILE {
                    over_parts.spread(&mut stream, &mut forced);
                    forced = vec![forced[part as usize]; tiles.clone().count()];
                    over_tiles.spread(&mut Stream::new(key(block, Step::Tiles, part, batch)), &mut forced);
                }
            }
            forced
        };

        let (mut columns, mut contrasts, mut sums) = (Columns::default(), Vec::new(), [Vec::new(), Vec::new()]);
        for group in pieces(batches, BATCHES_AT_ONCE) {
            let forced: Vec<_> = group.clone().map(|batch| [0, 1].map(|block| forced_in_tiles(block, batch))).collect();
            for (index, tile) in tiles.clone().enumerate() {
                self.population.fill(tile.clone(), &mut contrasts);
                columns.prepare(&contrasts, copies as usize);
                for (batch, forced) in group.clone().zip(&forced) {
                    for block in (0..2).filter(|&block| people[block] > 0.0) {
                        if columns.tree.mass() > 0.0 {
                            let copies = copies as usize;
                            columns.forced[..copies].copy_from_slice(&forced[block][index..index + copies]);
                        }
                        sums[block].resize(columns.signs.len(), 0.0);
                        let mut stream = Stream::new(key(block, Step::Columns, tile.start / TILE, batch));
                        columns.draw(&mut stream, people[block], &mut sums[block]);
                    }
                    let replicates = batch * copies..(batch + 1) * copies;
                    visit(&Tile {
                        replicates,
                        columns: tile.clone(),
                        pilot: &sums[0],
                        evaluation: &sums[1],
                        counts: &[],
                    });
                }
            }
        }
    }

    /// The sums of the one-sign messages, drawn in batches of their own.
    pub(super) fn draw_sign_counts(&self, replicates: Range<u64>) -> Vec<f64> {
        // Enough to hide the cost of starting a stream. It is part of the results.
        const BATCH: usize = 512;
        let people = self.blocks.baseline as f64;
        let chance = (1.0 + self.population.sign_mean(&self.design)) / 2.0;
        let (mut drawn, mut sums) = ([0.0; BATCH], Vec::with_capacity((replicates.end - replicates.start) as usize));
        for batch in replicates.start / BATCH as u64..replicates.end.div_ceil(BATCH as u64) {
            binomial::draw_alike(
                &mut Stream::new(self.key.child(0).child(batch)),
                people,
                chance,
                &mut drawn,
                sum_of_signs(people),
            );
            let first = batch * BATCH as u64;
            let wanted = replicates.start.saturating_sub(first) as usize..BATCH.min((replicates.end - first) as usize);
            sums.extend(&drawn[wanted]);
        }
        sums
    }
}
