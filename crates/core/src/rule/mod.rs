//! The per-column rule `T` that an estimator averages: `F̂ = mean_j T(column j)`.
//!
//! Every rule is a short sum of products of one function of the pilot sum and one of the
//! evaluation sum. Simulation, predicted risk and real reports all evaluate the same [`Shape`]s.

mod knots;
mod pair;
mod polynomial;
mod shape;

pub use self::knots::Knots;
pub(crate) use self::pair::RulePair;
pub use self::polynomial::chebyshev_approximation;
pub(crate) use self::polynomial::{MAX_DEGREE, Polynomial, check_degree};
pub(crate) use self::shape::Shape;
use self::shape::Tanhs;
use crate::design::{Blocks, Design};
use crate::simd::{self, add_scaled};

/// `weight · pilot(pilot sum) · evaluation(evaluation sum)`.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Term {
    pub(crate) weight: f64,
    pub(crate) pilot: Shape,
    pub(crate) evaluation: Shape,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) struct Rule {
    /// `F̂` itself, for a rule with no terms.
    pub(crate) constant: f64,
    pub(crate) terms: Vec<Term>,
}

impl Rule {
    pub(crate) fn constant(constant: f64) -> Self {
        Self { constant, terms: Vec::new() }
    }

    pub(crate) fn of_terms(terms: Vec<Term>) -> Self {
        Self { constant: 0.0, terms }
    }

    /// `σ·shape(W̄/σ)` on the evaluation block. With groups, a column's `σ` is the weight times the root of its count.
    pub(crate) fn one_block(design: &Design, blocks: Blocks, evaluation: Shape) -> Self {
        let people = blocks.evaluation;
        let weight = if design.is_grouped() { design.b() / people as f64 } else { design.noise(people) };
        Self::of_terms(vec![Term { weight, pilot: Shape::One, evaluation }])
    }

    /// Whether it treats a contrast and its opposite alike. Risks are worked out for `τ ≥ 0` alone.
    pub(crate) fn is_even(&self) -> bool {
        self.terms.iter().all(|term| term.pilot.is_odd() == term.evaluation.is_odd())
    }

    /// The values of `|s|/√m` between which it is linear, if it is even, piecewise linear and has no pilot.
    pub(crate) fn knots(&self) -> Option<Vec<f64>> {
        let mut places = Vec::new();
        for term in &self.terms {
            match (&term.pilot, &term.evaluation) {
                (Shape::One, Shape::Abs) => {}
                (Shape::One, Shape::Linear(knots)) => places.extend(knots.places()),
                _ => return None,
            }
        }
        Some(places)
    }

    pub(crate) fn uses_pilot(&self) -> bool {
        self.terms.iter().any(|term| term.pilot != Shape::One)
    }

    /// For each of `copies` replicates, the sum of the terms over some columns, whose sums are at
    /// `column·copies + replicate`. Halves are folded together, in an order that no machine changes.
    pub(crate) fn totals<'a>(
        &self,
        blocks: Blocks,
        [pilot, evaluation, counts]: [&[f64]; 3],
        copies: usize,
        scratch: &'a mut [Vec<f64>; 3],
    ) -> &'a [f64] {
        scratch.iter_mut().for_each(|buffer| buffer.resize(evaluation.len(), 0.0));
        let [totals, values, factors] = scratch;
        let [mut of_pilot, mut of_evaluation] = <[Tanhs; 2]>::default();
        for (index, term) in self.terms.iter().enumerate() {
            let out = if index == 0 { &mut *totals } else { &mut *values };
            if counts.is_empty() {
                term.evaluation.apply_sharing(&mut of_evaluation, blocks.evaluation, term.weight, evaluation, out);
            } else {
                term.evaluation.apply_in_groups(counts, term.weight, evaluation, out, factors);
            }
            if term.pilot != Shape::One {
                term.pilot.apply_sharing(&mut of_pilot, blocks.pilot, 1.0, pilot, factors);
                simd::dispatch(
                    #[inline(always)]
                    || out.iter_mut().zip(&*factors).for_each(|(value, factor)| *value *= factor),
                );
            }
            if index > 0 {
                simd::dispatch(
                    #[inline(always)]
                    || add_scaled(totals, 1.0, values),
                );
            }
        }
        fold(totals, copies)
    }
}

/// Adds up rows of `width` numbers, by folding the later half onto the earlier until one row is left.
fn fold(rows: &mut [f64], width: usize) -> &[f64] {
    simd::dispatch(
        #[inline(always)]
        || {
            let mut count = rows.len() / width;
            while count > 1 {
                let kept = count.div_ceil(2);
                let (low, high) = rows[..count * width].split_at_mut(kept * width);
                add_scaled(low, 1.0, high);
                count = kept;
            }
        },
    );
    &rows[..width]
}
