//! Tied columns one by one, each from 32 random bits and with no normal.
//!
//! Every layer's chance is a whole number of equally likely slots. So the low bits choose a slot and with it a
//! layer, and the high bits a place there. The few slots that are left over send their columns to the wedges.

use super::{Piece, Wedges, add};
use crate::engine::staircase::{Layer, Staircase, Steps};
use crate::engine::stream::Stream;
use crate::simd;

/// More slots would leave fewer columns to the wedges, and would not stay in the first cache.
const SLOT_BITS: usize = 13;
const SLOTS: usize = 1 << SLOT_BITS;
/// The words that are drawn together. Like the slots, it is part of the results.
const RUN: usize = 64;

/// The bits of an `f64` that hold its fraction.
const FRACTION_BITS: usize = 52;

/// Both rules along one layer, as functions of an `x` that goes from 1 at its start towards 2 at its end.
///
/// Random bits give that `x` with no conversion, and each column takes one vector instruction for each step.
#[derive(Clone, Copy, Default)]
#[repr(align(64))]
struct Line {
    /// The two intercepts, and then the two slopes.
    coefficients: [f64; 4],
    /// The bits of a fraction that choose a place. The intercepts keep none, and so are multiplied by 1.
    masks: [u64; 4],
}

impl Line {
    fn new(piece: &Piece, layer: &Layer) -> Self {
        let (values, width) = (piece.at(layer.start), 1_u64 << layer.bits);
        let slopes = piece.slopes.map(|slope| slope * width as f64);
        let mask = (width - 1) << (FRACTION_BITS - layer.bits);
        Self {
            coefficients: [values[0] - slopes[0], values[1] - slopes[1], slopes[0], slopes[1]],
            masks: [0, 0, mask, mask],
        }
    }

    #[inline(always)]
    fn add_terms(&self, fraction: u64, sums: &mut [f64; 4]) {
        for (lane, sum) in sums.iter_mut().enumerate() {
            *sum += self.coefficients[lane] * f64::from_bits(fraction & self.masks[lane] | 1f64.to_bits());
        }
    }
}

pub(super) struct Singly {
    staircase: Staircase,
    /// The first is 0 everywhere, and stands for the wedges. The others belong to the layers.
    lines: Vec<Line>,
    /// For each slot, the number of its line.
    slots: Box<[u16; SLOTS]>,
    /// The slots that belong to no layer. They come last.
    left_over: u64,
}

impl Singly {
    /// A step gives the wedges its box and part of a slot, so the two are made alike.
    pub(super) const STEPS: Steps =
        Steps { box_mass: 2.0 / SLOTS as f64, most_bits: 32 - SLOT_BITS, grain: Some(1.0 / SLOTS as f64) };

    /// The staircase has these [`Self::STEPS`].
    pub(super) fn new(staircase: Staircase, pieces: &[Piece]) -> Self {
        let (mut lines, mut slots, mut filled) = (vec![Line::default()], Box::new([0; SLOTS]), 0);
        for layer in staircase.layers.iter().filter(|layer| layer.chance > 0.0) {
            let count = (layer.chance * SLOTS as f64) as usize;
            slots[filled..filled + count].fill(lines.len() as u16);
            filled += count;
            lines.push(Line::new(&pieces[layer.piece], layer));
        }
        Self { staircase, lines, slots, left_over: (SLOTS - filled) as u64 }
    }

    /// Appends both rules' totals over `d` columns, for `copies` replicates from each stream.
    pub(super) fn draw(
        &self,
        streams: impl Iterator<Item = Stream>,
        pieces: &[Piece],
        [d, copies]: [usize; 2],
        out: &mut Vec<[f64; 2]>,
    ) {
        let mut runs = vec![[0; RUN]; (d.div_ceil(2) * copies).div_ceil(RUN)];
        let (mut of_layers, mut in_wedges) = (vec![[0.0; 4]; copies], vec![0; copies]);
        for mut stream in streams {
            // This kernel calls nothing, so its sums stay in registers.
            simd::dispatch(
                #[inline(always)]
                || {
                    for run in &mut runs {
                        stream.fill(run);
                    }
                    let replicates = runs.as_flattened().chunks_exact(d.div_ceil(2));
                    for ((sums, count), words) in of_layers.iter_mut().zip(&mut in_wedges).zip(replicates) {
                        (*sums, *count) = self.sum_layers(words, d);
                    }
                },
            );
            let mut wedges = Wedges::new(&self.staircase, pieces);
            out.extend(of_layers.iter().zip(&in_wedges).map(|(sums, count)| {
                let mut totals = wedges.totals(&mut stream, *count);
                add(&mut totals, [sums[0] + sums[2], sums[1] + sums[3]]);
                totals
            }));
        }
    }

    /// How many of these words' halves have a slot that is left over.
    #[inline(always)]
    fn in_wedges(&self, words: &[u64]) -> usize {
        let in_both_halves = |half: u64| half << 32 | half;
        let [slot_bits, left_over, carries] = [SLOTS as u64 - 1, self.left_over, SLOTS as u64].map(in_both_halves);
        // Adding their number to a slot carries into the next bit only if it is one of them.
        let counts = words.iter().map(|word| ((word & slot_bits) + left_over) & carries).sum::<u64>() >> SLOT_BITS;
        (counts as u32 + (counts >> 32) as u32) as usize
    }

    /// Of `d` columns, two to a word: the sums of their lines' terms, and how many fall in the wedges.
    #[inline(always)]
    fn sum_layers(&self, words: &[u64], d: usize) -> ([f64; 4], usize) {
        let (slots, lines) = (&*self.slots, &self.lines[..]);
        let number = |half: u64| usize::from(slots[half as usize % SLOTS]);
        // Each half of a word has sums of its own, so that their additions overlap.
        let (mut of_low, mut of_high, mut in_wedges) = ([0.0; 4], [0.0; 4], self.in_wedges(&words[..d / 2]));
        for &word in &words[..d / 2] {
            let (low, high) = (number(word), number(word >> 32));
            // Each half is moved to the top of a fraction, where a mask keeps none of its slot's bits.
            lines[low].add_terms(word << (FRACTION_BITS - 32), &mut of_low);
            lines[high].add_terms(word >> (64 - FRACTION_BITS), &mut of_high);
        }
        if let Some(&word) = words.get(d / 2) {
            lines[number(word)].add_terms(word << (FRACTION_BITS - 32), &mut of_low);
            in_wedges += usize::from(number(word) == 0);
        }
        simd::add_scaled(&mut of_low, 1.0, &of_high);
        (of_low, in_wedges)
    }
}
