//! The unbiased estimate of one polynomial that is close to `|τ|` on all of `[−1/2, 1/2]`.

use super::problem::{Pilot, Problem};
use super::tuning::{Search, best_degree};
use super::{Candidate, Family};
use crate::design::{Blocks, Bounds, Design};
use crate::risk::moments::Detail;
use crate::rule::{MAX_DEGREE, Polynomial, Rule, Shape};

pub(super) const FAMILY: Family = Family {
    name: "polynomial",
    takes: &["degree", "baseline-share", "objective"],
    paper_bounds_only: true,
    fit,
    ..Family::USUAL
};

pub(super) fn candidate(design: &Design, blocks: Blocks, degree: u32) -> Candidate {
    let shape = Shape::Polynomial(Polynomial::new(degree, 0.5 / design.noise(blocks.evaluation), blocks.evaluation));
    Candidate { blocks, rule: Rule::one_block(design, blocks, shape), method: format!("polynomial of degree {degree}") }
}

/// The better of a candidate and the tuned polynomial, which is not sought where it cannot win.
pub(super) fn challenge(problem: &Problem, holder: Candidate) -> Option<Candidate> {
    // The highest degree misses `|τ|` by `1/(π(D + 1))` at a tie, and the welfare takes half of that.
    let least_bias = 0.5 / (std::f64::consts::PI * f64::from(MAX_DEGREE + 1));
    let exists = problem.design.model().bounds == Bounds::Paper && !problem.design.is_grouped();
    if exists && problem.cost(holder.blocks, &holder.rule, Detail::Coarse) > 0.9 * least_bias * least_bias {
        problem.best([Some(holder), fit(problem)])
    } else {
        Some(holder)
    }
}

fn fit(problem: &Problem) -> Option<Candidate> {
    let search = |degree| {
        let rule = move |blocks, _: &[f64]| candidate(problem.design, blocks, degree).rule;
        Search { problem, pilot: Pilot::None, least: degree, constants: &[], rule }
    };
    let (degree, rough) = best_degree(problem.options.degree, |degree, before| match before {
        None => search(degree).start(&[], 0.2),
        Some(before) => search(degree).improve(before, -0.4, 6),
    })?;
    let blocks = search(degree).start(&[], 0.02).unwrap_or(rough).blocks;
    Some(candidate(problem.design, blocks, degree))
}
