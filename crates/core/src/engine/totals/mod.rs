//! The exact law of piecewise-linear rules' totals over tied columns, with no column sums.
//!
//! At ties the columns are independent and alike. Each falls in a layer of a [`Staircase`], where its place is
//! uniform and the rules are linear, or else in one of the wedges. Few columns are drawn [`Singly`], and many
//! are [`Pooled`], in `O(√d)`.

mod pooled;
mod singly;

use std::ops::Range;

use self::pooled::Pooled;
use self::singly::Singly;
use super::counts;
use super::staircase::{Lattice, Staircase};
use super::stream::{Key, Stream};
use crate::design::Blocks;
use crate::procedure::Procedure;
use crate::rule::Rule;
use crate::simd;

/// The most columns that are drawn singly. Measured with AVX2, pooling is faster past it. It is part of the results.
const MOST_SINGLY: u64 = 3000;

/// Places along which both rules are linear.
struct Piece {
    start: u64,
    /// Each rule's value at `start`, and its rise from one place to the next.
    values: [f64; 2],
    slopes: [f64; 2],
}

impl Piece {
    /// Both rules' totals over some columns, given the sum of their distances from the start.
    #[inline(always)]
    fn totals(&self, columns: f64, distance: f64) -> [f64; 2] {
        [0, 1].map(|side| columns * self.values[side] + distance * self.slopes[side])
    }

    /// Both rules' values at one of its places.
    #[inline(always)]
    fn at(&self, place: u64) -> [f64; 2] {
        self.totals(1.0, f64::from((place - self.start) as u32))
    }
}

#[inline(always)]
fn add(totals: &mut [f64; 2], more: [f64; 2]) {
    *totals = [totals[0] + more[0], totals[1] + more[1]];
}

/// The columns of the wedges that one stream gives, a few at a time.
struct Wedges<'a> {
    staircase: &'a Staircase,
    pieces: &'a [Piece],
    /// Both rules' values in those that have been drawn and not yet used.
    ready: Vec<[f64; 2]>,
}

impl<'a> Wedges<'a> {
    fn new(staircase: &'a Staircase, pieces: &'a [Piece]) -> Self {
        Self { staircase, pieces, ready: Vec::new() }
    }

    /// Both rules' totals over the next `count` columns.
    #[inline(always)]
    fn totals(&mut self, stream: &mut Stream, count: usize) -> [f64; 2] {
        while self.ready.len() < count {
            simd::dispatch(
                #[inline(always)]
                || {
                    self.staircase.draw_from_wedges(
                        stream,
                        |piece, place| self.pieces[piece].at(place),
                        &mut self.ready,
                    )
                },
            );
        }
        let (left, mut totals) = (self.ready.len() - count, [0.0; 2]);
        self.ready[left..].iter().for_each(|values| add(&mut totals, *values));
        self.ready.truncate(left);
        totals
    }
}

/// Replicates that are drawn from one stream. It is a multiple of the batch of `counts`, which draws some trials.
pub(super) fn batch_size(d: u64) -> u64 {
    // The first levels of a multinomial's tree are too narrow for vectors. Past `d = 2²⁰` they no longer matter.
    let pooled = if d <= MOST_SINGLY { 1 } else { ((1 << 20) / d).clamp(1, 16) };
    pooled * counts::batch_size(d)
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

enum Sampler {
    Singly(Singly),
    Pooled(Pooled),
}

/// Draws the totals of a procedure's two rules over the same tied columns.
pub(super) struct Totals {
    d: u64,
    pieces: Vec<Piece>,
    sampler: Sampler,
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
        let spans: Vec<_> = edges.array_windows().map(|&[start, end]| start..end).collect();
        let piece = |places: &Range<u64>| {
            let lines = procedure.sides().map(|(_, rule)| line(rule, blocks, places));
            Piece { start: places.start, values: lines.map(|line| line[0]), slopes: lines.map(|line| line[1]) }
        };
        let pieces: Vec<_> = spans.iter().map(piece).collect();
        let sampler = if d <= MOST_SINGLY {
            Sampler::Singly(Singly::new(Staircase::new(lattice, Singly::STEPS, &spans), &pieces))
        } else {
            Sampler::Pooled(Pooled::new(Staircase::new(lattice, Pooled::steps(d), &spans), batch_size(d) as usize))
        };
        Self { d, pieces, sampler }
    }

    /// Words for naming random streams. With them, procedures have the same estimates or independent ones.
    pub(super) fn identity(&self) -> impl Iterator<Item = u64> {
        self.pieces.iter().flat_map(|piece| [piece.start, piece.values[0].to_bits(), piece.slopes[0].to_bits()])
    }

    /// Both rules' totals in each replicate. Each batch has a stream of its own, under `key`.
    pub(super) fn draw(&self, key: Key, replicates: Range<u64>) -> Vec<[f64; 2]> {
        let copies = batch_size(self.d);
        let batches = replicates.start / copies..replicates.end.div_ceil(copies);
        let mut totals = Vec::new();
        let streams = batches.map(|batch| Stream::new(key.child(batch)));
        match &self.sampler {
            Sampler::Singly(singly) => {
                singly.draw(streams, &self.pieces, [self.d as usize, copies as usize], &mut totals)
            }
            Sampler::Pooled(pooled) => {
                streams.for_each(|mut stream| pooled.draw(&mut stream, &self.pieces, self.d, &mut totals))
            }
        }
        totals.drain(..totals.len().min((replicates.start % copies) as usize));
        totals.truncate(replicates.end.saturating_sub(replicates.start) as usize);
        totals
    }
}
