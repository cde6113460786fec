//! Stores intervals of one radius as that radius and their centres, if that loses no bit.

/// An estimate and its interval's ends.
fn around(estimate: f64, radius: f64) -> [f64; 3] {
    [estimate, estimate - radius, estimate + radius]
}

/// The radius and then each estimate, if one radius gives every end exactly.
pub(super) fn pack(replies: &[[f64; 3]]) -> Option<Vec<f64>> {
    // The ends are rounded, so a difference need not give the radius back. If any radius fits, the least one that
    // reaches every end does. Positive numbers are in the order of their bits, so those are bisected.
    let reaches = |radius: f64| replies.iter().all(|[raw, low, high]| raw - radius <= *low && raw + radius >= *high);
    let (mut least, mut most) = (0, f64::INFINITY.to_bits());
    while least < most {
        let middle = least.midpoint(most);
        if reaches(f64::from_bits(middle)) {
            most = middle;
        } else {
            least = middle + 1;
        }
    }
    let radius = f64::from_bits(least);
    let is_exact = replies.iter().all(|reply| around(reply[0], radius).map(f64::to_bits) == reply.map(f64::to_bits));
    is_exact.then(|| std::iter::once(radius).chain(replies.iter().map(|reply| reply[0])).collect())
}

/// From the bytes of what [`pack`] gave, the bytes of what it was given.
pub(super) fn unpack(bytes: &[u8]) -> Vec<u8> {
    let mut numbers = bytes.as_chunks().0.iter().map(|bytes| f64::from_le_bytes(*bytes));
    let Some(radius) = numbers.next() else { return Vec::new() };
    numbers.flat_map(|estimate| around(estimate, radius)).flat_map(f64::to_le_bytes).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn bytes(numbers: &[f64]) -> Vec<u8> {
        numbers.iter().flat_map(|number| number.to_le_bytes()).collect()
    }

    #[test]
    fn one_radius_is_found_and_an_end_that_is_one_bit_off_is_not_lost() {
        for radius in [0.0, 1e-20, 1e-9, 0.1, 1.0 / 3.0, 1e9, f64::INFINITY] {
            let mut replies: Vec<_> = (1..500).map(|step| around(f64::from(step).sin(), radius)).collect();
            let packed = pack(&replies).unwrap();
            assert_eq!((packed.len(), unpack(&bytes(&packed))), (500, bytes(replies.as_flattened())));
            replies[7][1] = replies[7][1].next_up();
            assert_eq!(pack(&replies), None, "{radius}");
        }
    }
}
