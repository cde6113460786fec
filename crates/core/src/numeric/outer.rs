//! Sums of weighted outer products, made tile by tile.

use ndarray::Array2;

use crate::simd;

/// A tile's side, which fills the widest vector.
const SIDE: usize = 8;
/// The terms that are added to a tile in one pass. Their strips and a row of the tile fit the registers.
const AT_ONCE: usize = 8;

type Strip = [f64; SIDE];

/// The term `(weight·v)·vᵀ`, where `v` has `values` from the place `first` on, and is 0 elsewhere.
#[derive(Clone, Copy)]
pub(crate) struct OuterProduct<'a> {
    pub(crate) weight: f64,
    pub(crate) first: usize,
    pub(crate) values: &'a [f64],
}

/// The upper triangle of the terms' sum, in a matrix of this size. Each cell adds its terms in their order.
pub(crate) fn sum_of_outer_products(size: usize, terms: &[OuterProduct]) -> Array2<f64> {
    let strips = size.div_ceil(SIDE);
    let mut tiles = vec![[[0.0; SIDE]; SIDE]; strips * strips];
    // For the terms of one pass: `weight·v`, strip by strip, and `v`, term by term.
    let mut weighted = vec![[[0.0; SIDE]; AT_ONCE]; strips];
    let mut padded: Vec<Strip> = vec![[0.0; SIDE]; strips * AT_ONCE];
    simd::dispatch(
        #[inline(always)]
        || {
            for terms in terms.chunks(AT_ONCE) {
                let (mut start, mut end, mut weights) = (strips, 0, [0.0; AT_ONCE]);
                padded.fill([0.0; SIDE]);
                for ((term, vector), weight) in terms.iter().zip(padded.chunks_mut(strips)).zip(&mut weights) {
                    let places = term.first..term.first + term.values.len();
                    (start, end) = (start.min(places.start / SIDE), end.max(places.end.div_ceil(SIDE)));
                    vector.as_flattened_mut()[places].copy_from_slice(term.values);
                    *weight = term.weight;
                }
                for across in start..end {
                    let plain: [Strip; AT_ONCE] = std::array::from_fn(|term| padded[term * strips + across]);
                    for term in 0..AT_ONCE {
                        weighted[across][term] = plain[term].map(|value| weights[term] * value);
                    }
                    for down in start..=across {
                        add_to_tile(&mut tiles[down * strips + across], &weighted[down], &plain);
                    }
                }
            }
        },
    );
    Array2::from_shape_fn((size, size), |(row, column)| {
        tiles[row / SIDE * strips + column / SIDE][row % SIDE][column % SIDE]
    })
}

#[inline(always)]
fn add_to_tile(tile: &mut [Strip; SIDE], down: &[Strip; AT_ONCE], across: &[Strip; AT_ONCE]) {
    // With a loop over single rows outermost, the compiler fills its vectors down the columns, by slow scattered loads.
    for (half, rows) in tile.as_chunks_mut::<{ SIDE / 2 }>().0.iter_mut().enumerate() {
        let mut cells = *rows;
        for term in 0..AT_ONCE {
            for row in 0..SIDE / 2 {
                for column in 0..SIDE {
                    cells[row][column] += down[term][half * SIDE / 2 + row] * across[term][column];
                }
            }
        }
        *rows = cells;
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn the_upper_triangle_has_the_bits_of_a_plain_sum(
            spare in 1..10_usize,
            drawn in prop::collection::vec((-9.0..9.0, 0..20_usize, prop::collection::vec(-9.0..9.0, 0..20)), 0..20),
        ) {
            let terms: Vec<_> =
                drawn.iter().map(|(weight, first, values)| OuterProduct { weight: *weight, first: *first, values }).collect();
            let size = spare + terms.iter().map(|term| term.first + term.values.len()).max().unwrap_or(0);
            let mut expected = Array2::<f64>::zeros((size, size));
            for OuterProduct { weight, first, values } in &terms {
                for (row, down) in (*first..).zip(*values) {
                    for (column, across) in (*first..).zip(*values) {
                        expected[(row, column)] += weight * down * across;
                    }
                }
            }
            let sum = sum_of_outer_products(size, &terms);
            for (cell, value) in expected.indexed_iter().filter(|((row, column), _)| row <= column) {
                prop_assert_eq!(sum[cell].to_bits(), value.to_bits());
            }
        }
    }
}
