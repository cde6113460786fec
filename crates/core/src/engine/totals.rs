//! The exact law of piecewise-linear rules' totals over tied columns, in `O(√d)`.
//!
//! At ties the columns are independent and alike, and such a rule needs only how many fall in each of its pieces
//! and the sum of their places. One multinomial draw shares them among the layers of a [`Staircase`] and its wedges.
//! In a layer the bits of a place are fair coins, so one binomial counts the ones for each piece and bit. Only the
//! wedges' columns, about `√d` of them, are drawn singly.

use std::ops::Range;

use super::binomial;
use super::multinomial::Multinomial;
use super::staircase::{Lattice, Staircase};
use super::stream::{Key, Stream};
use crate::design::Blocks;
use crate::procedure::Procedure;
use crate::rule::Rule;

/// Places along which both rules are linear.
struct Piece {
    start: u64,
    /// For each rule, its value at `start` and its rise from one place to the next.
    lines: [[f64; 2]; 2],
    /// Its layers, among those of the staircase.
    layers: Range<usize>,
    /// Its coins, among those of all pieces: one for each bit of its widest layer, from the lowest.
    coins: Range<usize>,
}

/// A rule's value at the first of some places, and its slope along them.
fn line(rule: &Rule, blocks: Blocks, places: &Range<u64>) -> [f64; 2] {
    if rule.terms.is_empty() {
        return [0.0; 2];
    }
    let (lattice, last, mut scratch) = (Lattice { people: blocks.evaluation }, places.end - 1, Default::default());
    let ends = rule.totals(blocks, [&[], &[lattice.sum(places.start), lattice.sum(last)], &[]], 2, &mut scratch);
    [ends[0], (ends[1] - ends[0]) / (last - places.start).max(1) as f64]
}

/// The knots of a procedure's estimate and of its interval, if both rules are piecewise linear in one block.
pub(super) fn knots(procedure: &Procedure) -> Option<Vec<f64>> {
    let [first, second] = procedure.sides().map(|(_, rule)| rule.knots());
    let reads_columns = !procedure.rule().terms.is_empty() && !procedure.design().is_grouped();
    reads_columns.then_some([first?, second?].concat())
}

/// Draws the totals of a procedure's two rules over the same tied columns.
pub(super) struct Totals {
    d: u64,
    pieces: Vec<Piece>,
    staircase: Staircase,
    /// Over the layers, and then all wedges together.
    shares: Multinomial,
}

impl Totals {
    /// For a procedure with these [`knots`].
    pub(super) fn new(procedure: &Procedure, knots: &[f64]) -> Self {
        let (blocks, d) = (procedure.blocks(), procedure.design().d());
        let lattice = Lattice { people: blocks.evaluation };
        // The mass falls only from place 1 on, since a sum of 0 has no mirror image.
        let mut edges: Vec<u64> = knots.iter().map(|x| lattice.place_from(*x)).chain([0, 1, lattice.end()]).collect();
        edges.sort_unstable();
        edges.dedup();
        let spans: Vec<_> = edges.windows(2).map(|pair| pair[0]..pair[1]).collect();
        let staircase = Staircase::new(lattice, d, &spans);
        let (mut pieces, mut coins) = (Vec::new(), 0..0);
        for (number, places) in spans.iter().enumerate() {
            let first_of = |piece: usize| staircase.layers.partition_point(|layer| layer.piece < piece);
            let layers = first_of(number)..first_of(number + 1);
            let bits = staircase.layers[layers.clone()].iter().map(|layer| layer.bits).max().unwrap_or(0);
            coins = coins.end..coins.end + bits;
            let lines = procedure.sides().map(|(_, rule)| line(rule, blocks, places));
            pieces.push(Piece { start: places.start, lines, layers, coins: coins.clone() });
        }
        let chances = staircase.layers.iter().map(|layer| layer.chance).chain([staircase.chance_of_wedges()]);
        Self { d, pieces, shares: Multinomial::new(chances, 1), staircase }
    }

    /// Words for naming random streams. With them, procedures have the same estimates or independent ones.
    pub(super) fn identity(&self) -> impl Iterator<Item = u64> {
        self.pieces.iter().flat_map(|piece| [piece.start, piece.lines[0][0].to_bits(), piece.lines[0][1].to_bits()])
    }

    /// Both rules' totals in the replicate that has this key.
    pub(super) fn draw(&self, key: Key) -> [f64; 2] {
        let (mut stream, layers) = (Stream::new(key), &self.staircase.layers);
        let mut counts = vec![0.0; layers.len() + 1];
        counts[0] = self.d as f64;
        self.shares.spread(&mut stream, &mut counts);

        // For each piece, its columns and the sum of their distances from its start.
        let mut tallies = vec![[0.0; 2]; self.pieces.len()];
        let mut tosses = vec![0.0; self.pieces.last().map_or(0, |piece| piece.coins.end)];
        for (piece, tally) in self.pieces.iter().zip(&mut tallies) {
            let (mut columns, mut distance, tosses) = (0.0, 0.0, &mut tosses[piece.coins.clone()]);
            for (layer, count) in layers[piece.layers.clone()].iter().zip(&counts[piece.layers.clone()]) {
                columns += count;
                distance += count * (layer.start - piece.start) as f64;
                if layer.bits > 0 {
                    tosses[layer.bits - 1] += count;
                }
            }
            // A column that tosses one bit tosses all the lower ones.
            (1..tosses.len()).rev().for_each(|bit| tosses[bit - 1] += tosses[bit]);
            *tally = [columns, distance];
        }
        let mut ones = vec![0.0; tosses.len()];
        binomial::draw(&mut stream, &tosses, None, &mut ones);
        for _ in 0..counts[layers.len()] as u64 {
            let (piece, place) = self.staircase.draw_from_wedges(&mut stream.scalar);
            tallies[piece][0] += 1.0;
            tallies[piece][1] += (place - self.pieces[piece].start) as f64;
        }

        let mut totals = [0.0; 2];
        for (piece, [columns, distance]) in self.pieces.iter().zip(tallies) {
            let within_layers = ones[piece.coins.clone()].iter().rev().fold(0.0, |higher, ones| 2.0 * higher + ones);
            for (total, [value, slope]) in totals.iter_mut().zip(piece.lines) {
                *total += columns * value + (distance + within_layers) * slope;
            }
        }
        totals
    }
}
