//! A polynomial where a pilot block says that the contrast is small, and else the pilot's sign
//! times the evaluation mean (the paper's, after [Cai and Low, 2011](https://doi.org/10.1214/10-AOS849)).

use super::problem::{Pilot, Problem};
use super::tuning::{Constant, Search, best_degree, keep_best};
use super::{Candidate, Family};
use crate::design::{Blocks, Design};
use crate::numeric::snap;
use crate::rule::{Polynomial, Rule, Shape, Term};

pub(super) const FAMILY: Family = Family {
    name: "hybrid",
    takes: &["degree", "radius", "threshold", "baseline-share", "pilot-share", "objective"],
    pilot: Pilot::Free,
    fit,
    ..Family::USUAL
};

fn rule(design: &Design, blocks: Blocks, degree: u32, radius: f64, threshold: f64) -> Rule {
    let (weight, cut) = (design.noise(blocks.evaluation), snap(threshold * (blocks.pilot as f64).sqrt()).floor());
    let polynomial = Shape::Polynomial(Polynomial::new(degree, radius, blocks.evaluation));
    Rule::of_terms(vec![
        Term { weight, pilot: Shape::Inside(cut), evaluation: polynomial },
        Term { weight, pilot: Shape::SignOutside(cut), evaluation: Shape::Identity },
    ])
}

pub(super) fn candidate(design: &Design, blocks: Blocks, degree: u32, radius: f64, threshold: f64) -> Candidate {
    let method = format!("hybrid of degree {degree}, radius {radius:.3} and threshold {threshold:.3}");
    Candidate { blocks, rule: rule(design, blocks, degree, radius, threshold), method }
}

pub(super) fn fit(problem: &Problem) -> Option<Candidate> {
    let constants = &[
        Constant { given: problem.options.radius, limits: (1.0, 10.0) },
        Constant { given: problem.options.threshold, limits: (0.5, 4.0) },
    ];
    let search = |degree| {
        let rule = move |blocks, values: &[f64]| rule(problem.design, blocks, degree, values[0], values[1]);
        Search { problem, pilot: Pilot::Free, least: degree, constants, rule }
    };
    // The cost has several valleys, so each degree is tried afresh and from the degree before.
    let (degree, rough) = best_degree(problem.options.degree, |degree, before| {
        let (search, root, mut best) = (search(degree), f64::from(degree).sqrt(), None);
        let mut starts = vec![search.start(&[1.5 * root, 1.0], 1.0)?];
        starts.extend(before.cloned().or_else(|| search.start(&[2.5 * root, 2.0], 1.0)));
        for start in starts {
            keep_best(&mut best, search.improve(&start, 0.3, 45));
        }
        best
    })?;
    let best = [0.3, -0.1].into_iter().try_fold(rough, |from, step| search(degree).improve(&from, step, 80))?;
    Some(candidate(problem.design, best.blocks, degree, best.constants[0], best.constants[1]))
}
