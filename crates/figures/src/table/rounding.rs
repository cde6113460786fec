//! Figures with no more digits than their standard errors support, in one notation for each column.

use std::ops::Range;

use welfare_sweep::Measured;
use welfare_tables::{magnitude, significant};

/// The powers of ten of the numbers that read well as plain decimals.
const PLAIN: Range<i32> = -3..6;
/// A smaller number may join a column of plain decimals if no figure there needs more decimals than this.
const MOST_DECIMALS: i32 = 6;
/// A column shares one power of ten if that leaves at most three digits before the point.
const WIDEST_SHARED: i32 = 2;
/// A standard error below this share of its value is rounding in the sums: the value never varied.
const ROUNDING_NOISE: f64 = 1e-7;

/// How the figures of one column are written.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Notation {
    Plain,
    /// All as multiples of this power of ten.
    Shared(i32),
    /// Each with its own power of ten.
    Scientific,
}

impl Notation {
    /// The plainest in which all these figures read well.
    pub(super) fn shared_by(figures: &[Figure]) -> Self {
        let sized = || figures.iter().filter(|figure| figure.size() > 0.0);
        let firsts = || sized().map(Figure::first);
        let (Some(least), Some(greatest)) = (firsts().min(), firsts().max()) else { return Self::Plain };
        let are_short = sized().all(|figure| figure.last >= -MOST_DECIMALS);
        if PLAIN.contains(&greatest) && (PLAIN.contains(&least) || are_short) {
            Self::Plain
        } else if greatest - least <= WIDEST_SHARED {
            Self::Shared(least)
        } else {
            Self::Scientific
        }
    }
}

/// A value and its standard error, which are rounded alike and share a power of ten.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Figure {
    value: f64,
    error: Option<f64>,
    /// The power of ten of the last digit that is kept.
    last: i32,
    /// The power of ten that is written after the digits. Nothing for a plain decimal.
    pub(super) exponent: Option<i32>,
}

impl Figure {
    /// Rounds to the digit of `10^last`, in the notation that suits this figure alone.
    fn to_digit(value: f64, error: Option<f64>, last: i32) -> Self {
        let plain = Self { value, error, last, exponent: None };
        let first = magnitude(plain.size());
        Self { exponent: (!PLAIN.contains(&first) || last > 0).then_some(first.max(last)), ..plain }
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
            Some(error) if error > ROUNDING_NOISE * value.abs() => magnitude(error / 2.95),
            Some(_) => magnitude(value) - (replicates.max(1).ilog10() as i32).clamp(2, 3),
            None => magnitude(value) - 1,
        };
        Some(Self::to_digit(value, measured.mcse, last))
    }

    fn size(&self) -> f64 {
        self.value.abs().max(self.error.unwrap_or(0.0))
    }

    /// The power of ten of the first digit, after rounding.
    fn first(&self) -> i32 {
        self.last + magnitude((self.size() / libm::exp10(self.last.into())).round())
    }

    /// As it is printed in a column. A value that never varied has no standard error there.
    pub(super) fn in_notation(self, notation: Notation) -> Self {
        let error = self.error.filter(|error| *error > ROUNDING_NOISE * self.value.abs());
        match notation {
            Notation::Plain => Self { error, exponent: None, ..self },
            _ if self.size() == 0.0 => Self { error, last: 0, exponent: None, ..self },
            Notation::Shared(exponent) => Self { error, exponent: Some(exponent), ..self },
            Notation::Scientific => Self { error, exponent: Some(self.first()), ..self },
        }
    }

    /// The digits of the value and of its standard error, without their power of ten.
    pub(super) fn digits(&self) -> (String, Option<String>) {
        let exponent = self.exponent.unwrap_or(0);
        let text = |number: f64| {
            let scaled = if self.last > exponent {
                (number / libm::exp10(self.last.into())).round() * libm::exp10((self.last - exponent).into())
            } else {
                number / libm::exp10(exponent.into())
            };
            let text = format!("{scaled:.*}", (exponent - self.last).clamp(0, 15) as usize);
            if text.bytes().any(|digit| (b'1'..=b'9').contains(&digit)) { text } else { text.replace('-', "") }
        };
        (text(self.value), self.error.map(text))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::table::Cell;

    fn measured(value: f64, mcse: Option<f64>) -> Figure {
        Figure::measured(Measured { value: Some(value), mcse }, 2000).unwrap()
    }

    #[test]
    fn digits_follow_the_standard_error() {
        let cases = [
            (0.123_456, Some(0.004_2), "0.123", "0.004"),
            (0.123_456, Some(0.001_42), "0.1235", "0.0014"),
            (1.234_56e-6, Some(5e-8), "1.23e-6", "0.05e-6"),
            (-1e-5, Some(0.04), "0.00", "0.04"),
            (12_345.0, Some(420.0), "1.23e4", "0.04e4"),
            (1.0, Some(0.0), "1.000", "0.000"),
            (0.068_499_781, Some(1e-18), "0.06850", "0.00000"),
            (0.123_456, None, "0.12", ""),
        ];
        for (value, mcse, text, error) in cases {
            assert_eq!(Cell::Figure(measured(value, mcse)).csv(), [text, error]);
        }
    }

    #[test]
    fn a_column_has_one_notation_and_no_error_of_zero() {
        let assert_printed = |column: &[(f64, f64)], expected: &str| {
            let figures: Vec<_> = column.iter().map(|(value, error)| measured(*value, Some(*error))).collect();
            let notation = Notation::shared_by(&figures);
            let cells: Vec<_> = figures.iter().map(|one| Cell::Figure(one.in_notation(notation)).printed()).collect();
            assert_eq!(cells.join("; "), expected);
        };
        assert_printed(&[(1.0, 0.0), (0.0, 0.0), (0.000_25, 0.000_25)], "1.000; 0.000; 0.00025 (0.00025)");
        assert_printed(&[(12_345.0, 420.0), (0.068_499, 1e-18)], "12300 (400); 0.06850");
        assert_printed(&[(2.08e-5, 7e-7), (1.288e-4, 2e-6)], "2.08 (0.07) × 10⁻⁵; 12.88 (0.20) × 10⁻⁵");
        assert_printed(&[(1.5, 0.04), (-9.999e-8, 4e-9), (0.0, 0.0)], "1.50 (0.04) × 10⁰; -1.00 (0.04) × 10⁻⁷; 0");
    }
}
