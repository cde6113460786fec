//! Rivals that take a slope from one half of the vector messages and apply it to the other half,
//! then swap the halves and average.

use super::problem::{Pilot, Problem};
use super::tuning::{Constant, Search, keep_best};
use super::{Candidate, Family};
use crate::design::{Blocks, Design};
use crate::risk::interval::Interval;
use crate::rule::{Rule, Shape, Term};

/// `sign(W̄¹)·W̄²`, after [Luedtke and van der Laan (2016)](https://doi.org/10.1214/15-AOS1384).
pub(super) const CROSS_FIT: Family =
    Family { name: "cross-fit", interval: Interval::Wald, pilot: Pilot::Half, fit: cross_fit, ..Family::USUAL };

/// `f(W̄¹) + f′(W̄¹)(W̄² − W̄¹)` for `f(x) = x·tanh(κx / 2σ_half)`, after the softmax smoothing of
/// [Whitehouse, Austern and Syrgkanis (2025)](https://arxiv.org/abs/2507.11780).
pub(super) const SOFTMAX: Family =
    Family { name: "softmax", takes: &["kappa", "baseline-share", "objective"], fit: softmax, ..CROSS_FIT };

/// Averages both orders of the terms `(weight, shape of one half, shape of the other)` that
/// `terms` gives from the `σ` of each.
fn both_ways(design: &Design, blocks: Blocks, terms: impl Fn(f64, f64) -> Vec<(f64, Shape, Shape)>) -> Rule {
    let (first, second) = (design.noise(blocks.pilot), design.noise(blocks.evaluation));
    let swapped = terms(second, first).into_iter().map(|(weight, own, other)| (weight, other, own));
    let all = terms(first, second).into_iter().chain(swapped);
    Rule::of_terms(all.map(|(weight, pilot, evaluation)| Term { weight: weight / 2.0, pilot, evaluation }).collect())
}

fn cross_fit(problem: &Problem) -> Option<Candidate> {
    let rule = |blocks, _: &[f64]| {
        both_ways(problem.design, blocks, |_, other| vec![(other, Shape::SignOutside(0.0), Shape::Identity)])
    };
    let blocks = Search { problem, pilot: Pilot::Half, least: 1, constants: &[], rule }.start(&[], 0.01)?.blocks;
    Some(Candidate { blocks, rule: rule(blocks, &[]), method: "cross-fit on two halves".into() })
}

fn softmax(problem: &Problem) -> Option<Candidate> {
    let rule = |blocks: Blocks, kappa: &[f64]| {
        let half = problem.design.noise(blocks.pilot + blocks.evaluation) * std::f64::consts::SQRT_2;
        both_ways(problem.design, blocks, |own, other| {
            let k = kappa[0] * own / (2.0 * half);
            vec![(own, Shape::SoftIntercept(k), Shape::One), (other, Shape::SoftSlope(k), Shape::Identity)]
        })
    };
    let constants = &[Constant { given: problem.options.kappa, limits: (0.25, 16.0) }];
    let search = Search { problem, pilot: Pilot::Half, least: 1, constants, rule };
    let mut best = None;
    let starts = match problem.options.kappa {
        Some(given) => vec![given],
        // Near each limit, and between them.
        None => vec![0.4, 1.5, 8.0],
    };
    for kappa in starts {
        keep_best(&mut best, search.start(&[kappa], 0.1));
    }
    let best = search.improve(&best?, 0.4, 60)?;
    let method = format!("softmax on two halves, kappa {:.3}", best.constants[0]);
    Some(Candidate { blocks: best.blocks, rule: rule(best.blocks, &best.constants), method })
}
