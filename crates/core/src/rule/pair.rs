//! Two rules, summed over the same columns.

use super::knots::KnotPair;
use super::{Rule, Shape, Term, fold};
use crate::design::Blocks;
use crate::simd;

/// Two rules whose totals have the bits of [`Rule::totals`], in little more than the time of one.
pub(crate) struct RulePair<'a> {
    rules: [&'a Rule; 2],
    /// The weight and the lines of both, if one search among the knots serves both.
    shared: Option<(f64, KnotPair)>,
}

impl<'a> RulePair<'a> {
    pub(crate) fn new(rules: [&'a Rule; 2]) -> Self {
        let shared = match rules.map(|rule| &rule.terms[..]) {
            [
                [Term { weight, pilot: Shape::One, evaluation: Shape::Linear(first) }],
                [Term { weight: other, pilot: Shape::One, evaluation: Shape::Linear(second) }],
            ] if weight == other => KnotPair::new(first, second).map(|pair| (*weight, pair)),
            _ => None,
        };
        Self { rules, shared }
    }

    /// As [`Rule::totals`], with the two rules' totals side by side for each replicate.
    pub(crate) fn totals<'s>(
        &self,
        blocks: Blocks,
        sums @ [_, evaluation, counts]: [&[f64]; 3],
        copies: usize,
        (pairs, scratch): &'s mut (Vec<[f64; 2]>, [Vec<f64>; 3]),
    ) -> &'s [f64] {
        if let Some((weight, knots)) = &self.shared
            && counts.is_empty()
        {
            // The first fold is made on the way, so that two rules fill no more of the cache than one.
            let (low, high) = evaluation.split_at((evaluation.len() / copies).div_ceil(2) * copies);
            let unit = 1.0 / (blocks.evaluation as f64).sqrt();
            pairs.resize(low.len(), [0.0; 2]);
            simd::dispatch(
                #[inline(always)]
                || {
                    knots.apply(unit, *weight, low, pairs, |_, value| value);
                    knots.apply(unit, *weight, high, pairs, |before, value| before + value);
                },
            );
            return fold(pairs.as_flattened_mut(), 2 * copies);
        }
        pairs.clear();
        pairs.resize(copies, [0.0; 2]);
        for (side, rule) in self.rules.iter().enumerate() {
            if side == 1 && std::ptr::eq(*rule, self.rules[0]) {
                pairs.iter_mut().for_each(|pair| pair[1] = pair[0]);
            } else if !rule.terms.is_empty() {
                let totals = rule.totals(blocks, sums, copies, scratch);
                pairs.iter_mut().zip(totals).for_each(|(pair, total)| pair[side] = *total);
            }
        }
        pairs.as_flattened()
    }
}
