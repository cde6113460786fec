//! Even, piecewise-linear functions.

use crate::error::{Result, require};
use crate::numeric::guide::Guide;
use crate::simd::map_into;
use crate::simd::math::{lesser, to_integer};

/// Each knot ends a panel of the risk's sums, so this bounds their cost.
const MAX_KNOTS: usize = 4096;
/// In units of `σ`. The risk is examined in small steps out to the last knot, so this bounds their number.
const MAX_PLACE: f64 = 1000.0;
/// In units of `σ`. It keeps the eighth powers that a prediction takes far from overflow.
const MAX_VALUE: f64 = 1e12;
/// Evenly spaced knots that fit a table of this length are found by arithmetic, not by search.
const DIRECT: usize = 256;

/// An even function `g` that is linear between knots `(x, g)` and has slope 1 past the last one.
///
/// ```
/// // max(|x|, 1) − 1: the soft threshold at one σ.
/// assert!(welfare_core::Knots::new(vec![(0.0, 0.0), (1.0, 0.0)]).is_ok());
/// assert!(welfare_core::Knots::new(vec![(0.5, 0.0)]).is_err());
/// ```
#[derive(Debug, Clone, PartialEq)]
pub struct Knots {
    /// By rising `x`, from `x = 0`.
    knots: Vec<(f64, f64)>,
    /// Entry `i` is the intercept and the slope to the left of knot `i`; entry 0 repeats entry 1.
    /// The line past the last knot is repeated up to a length of at least [`DIRECT`].
    lines: Vec<[f64; 2]>,
    finder: Finder,
}

/// How the line of a sum is found.
#[derive(Debug, Clone, PartialEq)]
enum Finder {
    /// From the distance between knots, which are evenly spaced and fewer than [`DIRECT`].
    Spacing(f64),
    Guide(Guide),
}

impl Knots {
    /// Checks the knots, which may come in any order. One must be at `x = 0`.
    pub fn new(mut knots: Vec<(f64, f64)>) -> Result<Self> {
        require!(knots.len() <= MAX_KNOTS, "the table has {} knots, past the limit of {MAX_KNOTS}", knots.len());
        for (x, g) in &mut knots {
            require!((0.0..=MAX_PLACE).contains(x), "x = {x:?} must be from 0 to {MAX_PLACE}: the rule is even");
            require!(g.abs() <= MAX_VALUE, "g = {g:?} at x = {x:?} is past the limit of ±{MAX_VALUE:e}");
            (*x, *g) = (*x + 0.0, *g + 0.0);
        }
        knots.sort_by(|a, b| a.0.total_cmp(&b.0));
        require!(knots.first().is_some_and(|first| first.0 == 0.0), "the table needs a knot at x = 0");
        let mut slopes = Vec::new();
        for &[(x, g), (next_x, next_g)] in knots.array_windows() {
            require!(next_x - x > 1e-9, "the table has two knots at x = {x:?}");
            slopes.push((next_g - g) / (next_x - x));
        }
        slopes.push(1.0);
        let mut lines: Vec<_> = knots.iter().zip(slopes).map(|((x, g), slope)| [g - slope * x, slope]).collect();
        lines.insert(0, lines[0]);
        lines.resize(lines.len().max(DIRECT), lines[lines.len() - 1]);
        let step = knots.get(1).map_or(1.0, |second| second.0);
        let even = (0..).zip(&knots).all(|(i, knot)| (knot.0 - f64::from(i) * step).abs() <= 1e-14 * knot.0);
        let finder = if even && knots.len() < DIRECT {
            Finder::Spacing(step)
        } else {
            Finder::Guide(Guide::new(knots.iter().map(|knot| knot.0).collect()))
        };
        Ok(Self { knots, lines, finder })
    }

    pub(crate) fn points(&self) -> &[(f64, f64)] {
        &self.knots
    }

    pub(crate) fn places(&self) -> impl ExactSizeIterator<Item = f64> {
        self.knots.iter().map(|knot| knot.0)
    }

    pub(super) fn largest_correction(&self) -> f64 {
        self.knots.iter().fold(0.0, |largest, (x, g)| largest.max((g - x).abs()))
    }

    #[inline(always)]
    pub(super) fn apply(&self, unit: f64, weight: f64, sums: &[f64], out: &mut [f64]) {
        match self.finder {
            Finder::Spacing(spacing) => {
                let (lines, inverse, mut numbers) = (&self.lines[..DIRECT], unit / spacing, [0; 256]);
                for (out, sums) in out.chunks_mut(256).zip(sums.chunks(256)) {
                    find_lines(inverse, sums, &mut numbers);
                    for ((out, s), number) in out.iter_mut().zip(sums).zip(&numbers) {
                        let [intercept, slope] = lines[number % DIRECT];
                        *out = weight * (intercept + slope * (unit * s.abs()));
                    }
                }
            }
            Finder::Guide(ref guide) => {
                let (mut numbers, mut places) = ([0; 256], [0.0; 256]);
                for (out, sums) in out.chunks_mut(256).zip(sums.chunks(256)) {
                    map_into(&mut places, sums, |s| unit * s.abs());
                    guide.ranks(&places[..sums.len()], &mut numbers);
                    for ((out, x), number) in out.iter_mut().zip(&places).zip(&numbers) {
                        let [intercept, slope] = self.lines[*number];
                        *out = weight * (intercept + slope * x);
                    }
                }
            }
        }
    }
}

/// The line of each sum, among knots that are `1/inverse` apart.
#[inline(always)]
fn find_lines(inverse: f64, sums: &[f64], numbers: &mut [usize]) {
    // On a knot this may round to the line on either side, and they meet there.
    for (number, s) in numbers.iter_mut().zip(sums) {
        *number = to_integer(lesser(s.abs() * inverse + 0.5, (DIRECT - 1) as f64)) as usize;
    }
}

/// Two functions with the same even spacing of knots.
pub(super) struct KnotPair {
    spacing: f64,
    /// As [`Knots::lines`], with both intercepts and then both slopes, so that one instruction serves both.
    lines: Box<[[[f64; 2]; 2]; DIRECT]>,
}

impl KnotPair {
    /// Nothing unless the knots of both are found by the same arithmetic.
    pub(super) fn new(first: &Knots, second: &Knots) -> Option<Self> {
        let (Finder::Spacing(spacing), true) = (&first.finder, first.finder == second.finder) else { return None };
        let line = |number: usize| [0, 1].map(|part| [first.lines[number][part], second.lines[number][part]]);
        Some(Self { spacing: *spacing, lines: Box::new(std::array::from_fn(line)) })
    }

    /// `out = merge(out, value)`, for the values that [`Knots::apply`] gives for each function.
    #[inline(always)]
    pub(super) fn apply(
        &self,
        unit: f64,
        weight: f64,
        sums: &[f64],
        out: &mut [[f64; 2]],
        merge: impl Fn(f64, f64) -> f64,
    ) {
        let (inverse, mut numbers, mut places) = (unit / self.spacing, [0; 256], [0.0; 256]);
        for (out, sums) in out.chunks_mut(256).zip(sums.chunks(256)) {
            find_lines(inverse, sums, &mut numbers);
            places.iter_mut().zip(sums).for_each(|(x, s)| *x = unit * s.abs());
            for ((out, x), number) in out.iter_mut().zip(&places[..sums.len()]).zip(&numbers) {
                let [intercepts, slopes] = self.lines[number % DIRECT];
                *out = [0, 1].map(|side| merge(out[side], weight * (intercepts[side] + slopes[side] * x)));
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn even_and_uneven_knots_interpolate() {
        for (middle, at_one) in [(1.0, -2.0), (0.5, 0.0)] {
            let knots = Knots::new(vec![(2.0, 4.0), (0.0, 3.0), (middle, -2.0)]).unwrap();
            assert_eq!(matches!(knots.finder, Finder::Spacing(_)), middle == 1.0);
            let mut values = [0.0; 6];
            knots.apply(1.0, 1.0, &[0.0, -middle / 2.0, 1.0, -2.0, 2.5, 1e6], &mut values);
            assert_eq!(values, [3.0, 0.5, at_one, 4.0, 4.5, 1e6 + 2.0]);
        }
    }
}
