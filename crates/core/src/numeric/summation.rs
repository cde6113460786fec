//! Gauss's rule for sums: four nodes stand in for any number of consecutive whole numbers.

/// Nodes and weights that sum a function over the whole numbers `first..first + count`.
///
/// The nodes are the zeros of the fourth discrete Chebyshev polynomial, so the rule is exact for
/// polynomials up to degree 7. Up to four numbers are their own nodes. All nodes lie between the
/// first and the last number, so a function may jump between one run and the next.
pub(crate) fn gauss_sum(first: f64, count: f64) -> impl Iterator<Item = (f64, f64)> {
    let nodes = if count <= 4.0 {
        [0.0, 1.0, 2.0, 3.0].map(|offset| (first + offset, 1.0))
    } else {
        let squared = count * count;
        let half_sum = (3.0 * squared - 13.0) / 28.0;
        let gap = (half_sum * half_sum - 3.0 * (squared - 1.0) * (squared - 9.0) / 560.0).sqrt();
        let (inner, outer) = (half_sum - gap, half_sum + gap);
        let outer_weight = count / 2.0 * ((squared - 1.0) / 12.0 - inner) / (outer - inner);
        let inner_weight = count / 2.0 - outer_weight;
        let middle = first + (count - 1.0) / 2.0;
        [
            (middle - outer.sqrt(), outer_weight),
            (middle - inner.sqrt(), inner_weight),
            (middle + inner.sqrt(), inner_weight),
            (middle + outer.sqrt(), outer_weight),
        ]
    };
    nodes.into_iter().take(count.min(4.0) as usize)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sums_a_seventh_power_exactly() {
        for count in [1, 2, 4, 5, 6, 37, 1000] {
            let direct: f64 = (3..3 + count).map(|k| f64::from(k).powi(7)).sum();
            let rule: f64 = gauss_sum(3.0, f64::from(count)).map(|(x, weight)| weight * x.powi(7)).sum();
            assert!((rule / direct - 1.0).abs() < 1e-13, "{count}");
        }
    }
}
