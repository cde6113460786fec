//! Symmetric positive definite systems, with a fixed order of operations.

use ndarray::Array2;

use crate::simd::{self, add_scaled, dot};

/// The factor `U` of `A = UᵀU`.
pub(crate) struct Cholesky(Array2<f64>);

impl Cholesky {
    /// Factors a matrix given by its upper triangle. A direction that the matrix leaves
    /// undetermined gets an infinite pivot, and so a zero in every solution.
    pub(crate) fn new(mut matrix: Array2<f64>) -> Self {
        let size = matrix.nrows();
        let diagonal = matrix.diag().to_vec();
        let cells = matrix.as_slice_mut().expect("standard layout");
        simd::dispatch(
            #[inline(always)]
            || {
                for i in 0..size {
                    let (done, rest) = cells.split_at_mut((i + 1) * size);
                    let row = &mut done[i * size..];
                    // A pivot within some 50 roundings of 0 is noise, and one near underflow cannot be divided by.
                    let determined = row[i] > 1e-14 * diagonal[i] && row[i] > 1e-200;
                    let pivot = if determined { row[i].sqrt() } else { f64::INFINITY };
                    row[i] = pivot;
                    row[i + 1..].iter_mut().for_each(|x| *x /= pivot);
                    for (j, below) in (i + 1..).zip(rest.chunks_exact_mut(size)) {
                        add_scaled(&mut below[j..], -row[j], &row[j..]);
                    }
                }
            },
        );
        Self(matrix)
    }

    /// The `x` with `Ax = right`.
    pub(crate) fn solve(&self, mut right: Vec<f64>) -> Vec<f64> {
        let rows = self.0.as_slice().expect("standard layout").chunks_exact(right.len()).enumerate();
        for (i, row) in rows.clone() {
            right[i] /= row[i];
            let solved = right[i];
            add_scaled(&mut right[i + 1..], -solved, &row[i + 1..]);
        }
        for (i, row) in rows.rev() {
            right[i] = (right[i] - dot(&row[i + 1..], &right[i + 1..])) / row[i];
        }
        right
    }
}
