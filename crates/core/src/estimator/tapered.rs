//! The minimax rule, with a little of its worst case given up for a much smaller error far from ties.
//!
//! `minimax` is as wrong at a large contrast as at a tie. This rule has its blocks, and minimises the
//! largest ratio of the risk to an allowance that falls with the contrast.

use super::minimax::{self, Forms};
use super::problem::Problem;
use super::{Candidate, Family};
use crate::numeric::square;
use crate::risk::moments::Detail;
use crate::rule::Shape;

pub(super) const FAMILY: Family = Family { name: "tapered", version: 1, fit, ..minimax::FAMILY };

/// The contrast, in units of `σ`, at which the taper is down to a quarter. Past it a column's sign is seldom in doubt.
const SHOULDER: f64 = 3.0;
/// The allowance far from ties, as a multiple of the risk of `|W̄|`. No rule does better there, so it must pass 1.
const HEADROOM: f64 = 1.15;

fn fit(problem: &Problem) -> Option<Candidate> {
    let (winner, lambda) = minimax::contest(problem)?;
    // A constant or a polynomial wins only where the noise hides every contrast, and leaves nothing to taper.
    let follows_abs = winner.rule.terms.iter().any(|term| matches!(term.evaluation, Shape::Linear(_) | Shape::Abs));
    let (true, Some(lambda)) = (follows_abs, lambda) else { return Some(winner) };

    let (design, blocks) = (problem.design, winner.blocks);
    let mut forms = Forms::new(design, blocks.evaluation, lambda, Detail::Fine);
    let minimax_risk = forms.largest(&minimax::solve(&forms, Detail::Fine));
    let floor = HEADROOM * lambda / (design.d() as f64 * minimax_risk);
    forms.divide(|contrast| (floor + 1.0 / square(1.0 + square(square(contrast / SHOULDER)))).min(1.0));
    let rule = minimax::corrected(design, blocks, &forms, minimax::solve(&forms, Detail::Fine));
    Some(Candidate { blocks, rule, method: format!("tapered rule, lambda {lambda:.3}") })
}
