//! Many tied columns at once, in `O(√d)`.
//!
//! A piece needs only how many columns fall in it and the sum of their places. One multinomial draw shares them
//! among the layers and the wedges. In a layer the bits of a place are fair coins, so one binomial counts the ones
//! for each piece and bit. Only the wedges' columns, about `√d` of them, are drawn one by one.

use std::ops::Range;

use super::{Piece, Wedges, add};
use crate::engine::binomial;
use crate::engine::multinomial::Multinomial;
use crate::engine::staircase::{Staircase, Steps};
use crate::engine::stream::Stream;

/// The most columns that a step's box is expected to hold. It balances the cost of a layer's binomial against that
/// of a wedge's single columns, and is part of the results.
const COLUMNS_IN_A_BOX: f64 = 2.0;

/// The layers of one piece.
struct Pool {
    piece: usize,
    /// Among those of the staircase.
    layers: Range<usize>,
    /// Among those of all pools: one coin for each bit of its widest layer, from the lowest.
    coins: Range<usize>,
}

pub(super) struct Pooled {
    staircase: Staircase,
    pools: Vec<Pool>,
    /// Over the layers, and then all wedges together.
    shares: Multinomial,
    /// The replicates that are drawn side by side.
    copies: usize,
}

impl Pooled {
    pub(super) fn steps(d: u64) -> Steps {
        Steps { box_mass: COLUMNS_IN_A_BOX / d as f64, most_bits: usize::MAX, grain: None }
    }

    pub(super) fn new(staircase: Staircase, copies: usize) -> Self {
        let (mut pools, mut layers, mut coins) = (Vec::new(), 0..0, 0..0);
        for of_piece in staircase.layers.chunk_by(|a, b| a.piece == b.piece) {
            layers = layers.end..layers.end + of_piece.len();
            coins = coins.end..coins.end + of_piece.iter().map(|layer| layer.bits).max().unwrap_or(0);
            pools.push(Pool { piece: of_piece[0].piece, layers: layers.clone(), coins: coins.clone() });
        }
        let chances = staircase.layers.iter().map(|layer| layer.chance).chain([staircase.chance_of_wedges()]);
        Self { pools, shares: Multinomial::new(chances, copies), staircase, copies }
    }

    /// Appends both rules' totals over `d` columns, for each replicate of a batch.
    pub(super) fn draw(&self, stream: &mut Stream, pieces: &[Piece], d: u64, out: &mut Vec<[f64; 2]>) {
        let (layers, copies) = (self.staircase.layers.len(), self.copies);
        let mut counts = vec![0.0; (layers + 1) * copies];
        counts[..copies].fill(d as f64);
        self.shares.spread(stream, &mut counts);

        let mut wedges = Wedges::new(&self.staircase, pieces);
        let coins = self.pools.last().map_or(0, |pool| pool.coins.end);
        let (mut tosses, mut ones) = (vec![0.0; coins], vec![0.0; coins]);
        for copy in 0..copies {
            let count = |layer: usize| counts[layer * copies + copy];
            let mut totals = wedges.totals(stream, count(layers) as usize);
            tosses.fill(0.0);
            for pool in &self.pools {
                add(&mut totals, self.at_starts(pool, &pieces[pool.piece], count, &mut tosses[pool.coins.clone()]));
            }
            binomial::draw(stream, &tosses, None, &mut ones);
            for pool in &self.pools {
                let distance = ones[pool.coins.clone()].iter().rev().fold(0.0, |higher, ones| 2.0 * higher + ones);
                add(&mut totals, pieces[pool.piece].totals(0.0, distance));
            }
            out.push(totals);
        }
    }

    /// A pool's totals if each column were at the start of its layer. `tosses` gets the columns that toss each bit.
    fn at_starts(&self, pool: &Pool, piece: &Piece, count: impl Fn(usize) -> f64, tosses: &mut [f64]) -> [f64; 2] {
        let (mut columns, mut distance) = (0.0, 0.0);
        for (layer, count) in self.staircase.layers[pool.layers.clone()].iter().zip(pool.layers.clone().map(count)) {
            columns += count;
            distance += count * f64::from((layer.start - piece.start) as u32);
            if layer.bits > 0 {
                tosses[layer.bits - 1] += count;
            }
        }
        // A column that tosses one bit tosses all the lower ones.
        (1..tosses.len()).rev().for_each(|bit| tosses[bit - 1] += tosses[bit]);
        piece.totals(columns, distance)
    }
}
