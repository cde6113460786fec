//! Figures with no more digits than their standard errors support.

use welfare_sweep::Measured;
use welfare_tables::{magnitude, significant};

/// A rounded value and its standard error, which share a power of ten.
#[derive(Debug, PartialEq)]
pub(crate) struct Figure {
    pub(super) value: String,
    pub(super) error: Option<String>,
    /// 0 for a plain decimal.
    pub(super) exponent: i32,
}

impl Figure {
    /// Rounds to the digit of `10^last`.
    fn to_digit(value: f64, error: Option<f64>, last: i32) -> Self {
        let first = magnitude(value.abs().max(error.unwrap_or(0.0)));
        let exponent = if (-3..6).contains(&first) && last <= 0 { 0 } else { first.max(last) };
        let text = |number: f64| {
            let text = format!("{:.*}", (exponent - last).clamp(0, 15) as usize, number / libm::exp10(exponent.into()));
            if text.bytes().any(|digit| (b'1'..=b'9').contains(&digit)) { text } else { text.replace('-', "") }
        };
        Self { value: text(value), error: error.map(text), exponent }
    }

    /// Three significant digits.
    pub(super) fn computed(value: f64) -> Self {
        Self::to_digit(value, None, if value == 0.0 { 0 } else { magnitude(significant(value, 3)) - 2 })
    }

    /// To the first digit of the standard error, or the second if the first is 1 or 2. A value that
    /// never varied, but for rounding, gets the digits that its replicates could resolve, and a lone replicate gets two.
    pub(super) fn measured(measured: Measured, replicates: u64) -> Option<Self> {
        let value = measured.value?;
        let last = match measured.mcse {
            Some(error) if error > 1e-7 * value.abs() => magnitude(error / 2.95),
            Some(_) => magnitude(value) - (replicates.max(1).ilog10() as i32).clamp(2, 3),
            None => magnitude(value) - 1,
        };
        Some(Self::to_digit(value, measured.mcse, last))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn digits_follow_the_standard_error() {
        let cases = [
            (0.123_456, Some(0.004_2), "0.123", Some("0.004"), 0),
            (0.123_456, Some(0.001_42), "0.1235", Some("0.0014"), 0),
            (1.234_56e-6, Some(5e-8), "1.23", Some("0.05"), -6),
            (-1e-5, Some(0.04), "0.00", Some("0.04"), 0),
            (12_345.0, Some(420.0), "1.23", Some("0.04"), 4),
            (1.0, Some(0.0), "1.000", Some("0.000"), 0),
            (0.068_499_781, Some(1e-18), "0.06850", Some("0.00000"), 0),
            (0.123_456, None, "0.12", None, 0),
        ];
        for (value, mcse, text, error, exponent) in cases {
            let expected = Figure { value: text.into(), error: error.map(Into::into), exponent };
            assert_eq!(Figure::measured(Measured { value: Some(value), mcse }, 2000), Some(expected));
        }
    }
}
