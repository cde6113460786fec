//! The matrix of Newton's equations, summed over the forms.

use ndarray::Array2;

use crate::numeric::outer::{OuterProduct, sum_of_outer_products};
use crate::simd;

/// One form's part: two outer products over the same knots, and a tridiagonal matrix there.
pub(super) struct Curvature<'a> {
    pub(super) products: [OuterProduct<'a>; 2],
    pub(super) band_weight: f64,
    /// The diagonal, and the cells to its right.
    pub(super) bands: [&'a [f64]; 2],
}

/// The upper triangle of the parts' sum. Each cell adds them in order, which is part of the results.
pub(super) fn sum(size: usize, parts: &[Curvature]) -> Array2<f64> {
    let products: Vec<_> = parts.iter().flat_map(|part| part.products).collect();
    let mut matrix = sum_of_outer_products(size, &products);
    for offset in [0, 1] {
        let mut band = vec![0.0; size - offset];
        simd::dispatch(
            #[inline(always)]
            || {
                for part in parts {
                    part.add_to_band(offset, &mut band);
                }
            },
        );
        band.into_iter().enumerate().for_each(|(row, cell)| matrix[(row, row + offset)] = cell);
    }
    matrix
}

impl Curvature<'_> {
    /// Adds all three terms to the cells that lie `offset` to the right of the diagonal.
    #[inline(always)]
    fn add_to_band(&self, offset: usize, band: &mut [f64]) {
        let [first, second] = self.products;
        let Some(length) = first.values.len().checked_sub(offset) else { return };
        let (cells, own) = (&mut band[first.first..][..length], &self.bands[offset][..length]);
        let (first_down, first_across) = (&first.values[..length], &first.values[offset..][..length]);
        let (second_down, second_across) = (&second.values[..length], &second.values[offset..][..length]);
        for k in 0..length {
            cells[k] = cells[k]
                + first.weight * first_down[k] * first_across[k]
                + second.weight * second_down[k] * second_across[k]
                + self.band_weight * own[k];
        }
    }
}
