//! Root finding and derivative-free minimisation. A NaN cost counts as infinite.

/// The least point of `[low, high]` where `holds` does, given that it fails below and holds above.
pub(crate) fn bisect(mut low: f64, mut high: f64, holds: impl Fn(f64) -> bool) -> f64 {
    // A few more halvings than the 53 bits of an `f64`.
    for _ in 0..56 {
        let middle = 0.5 * (low + high);
        if holds(middle) { high = middle } else { low = middle }
    }
    high
}

fn ordered(cost: f64) -> f64 {
    if cost.is_nan() { f64::INFINITY } else { cost }
}

/// Golden-section search until the bracket is `tolerance` wide. Returns the point and its cost.
pub(crate) fn minimise(mut low: f64, mut high: f64, tolerance: f64, mut cost: impl FnMut(f64) -> f64) -> (f64, f64) {
    /// The shorter part of the golden section, `(3 − √5)/2`.
    const SHORT: f64 = 0.381_966_011_250_105_1;
    let mut probe = |x: f64| (x, ordered(cost(x)));
    let mut left = probe(low + SHORT * (high - low));
    let mut right = probe(high - SHORT * (high - low));
    while high - low > tolerance {
        if left.1 <= right.1 {
            (high, right) = (right.0, left);
            left = probe(low + SHORT * (high - low));
        } else {
            (low, left) = (left.0, right);
            right = probe(high - SHORT * (high - low));
        }
    }
    if left.1 <= right.1 { left } else { right }
}

/// The largest value on `[low, high]` of a function with one peak there, ends included.
pub(crate) fn peak(low: f64, high: f64, value: impl Fn(f64) -> f64) -> f64 {
    // At a smooth peak, a miss of 1e-4 in the place is one of the order of 1e-8 in the value.
    let inside = -minimise(0.0, 1.0, 1e-4, |share| -value(low + share * (high - low))).1;
    inside.max(value(low)).max(value(high))
}

/// Nelder and Mead's simplex search from `start`, whose first steps are `step` long.
///
/// It stops after about `budget` evaluations, or once the vertices' costs agree to 0.02%.
pub(crate) fn simplex(start: &[f64], step: f64, budget: usize, mut cost: impl FnMut(&[f64]) -> f64) -> (Vec<f64>, f64) {
    let size = start.len();
    let spent = std::cell::Cell::new(0);
    let mut probe = |point: Vec<f64>| {
        spent.set(spent.get() + 1);
        let value = ordered(cost(&point));
        (point, value)
    };
    let shifted = |axis| start.iter().enumerate().map(|(i, x)| if i + 1 == axis { x + step } else { *x }).collect();
    let between = |from: &[f64], to: &[f64], share: f64| -> Vec<f64> {
        from.iter().zip(to).map(|(a, b)| a + share * (b - a)).collect()
    };
    let mut vertices: Vec<_> = (0..=size).map(|axis| probe(shifted(axis))).collect();
    loop {
        vertices.sort_by(|a, b| a.1.total_cmp(&b.1));
        let (best, (worst, worst_cost)) = (vertices[0].1, vertices[size].clone());
        if size == 0 || spent.get() >= budget || worst_cost <= best * (1.0 + 2e-4) {
            return vertices.swap_remove(0);
        }
        let centre: Vec<f64> =
            (0..size).map(|i| vertices[..size].iter().map(|v| v.0[i]).sum::<f64>() / size as f64).collect();
        let reflected = probe(between(&centre, &worst, -1.0));
        if reflected.1 < best {
            let further = probe(between(&centre, &worst, -2.0));
            vertices[size] = if further.1 < reflected.1 { further } else { reflected };
        } else if reflected.1 < vertices[size - 1].1 {
            vertices[size] = reflected;
        } else {
            let nearer = probe(between(&centre, &worst, if reflected.1 < worst_cost { -0.5 } else { 0.5 }));
            if nearer.1 < worst_cost.min(reflected.1) {
                vertices[size] = nearer;
            } else {
                for i in 1..=size {
                    vertices[i] = probe(between(&vertices[0].0, &vertices[i].0, 0.5));
                }
            }
        }
    }
}
