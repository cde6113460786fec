//! Procedures with no vector messages: the yardsticks, and the mean for `ate`.

use super::problem::Problem;
use super::{Candidate, Family, Profile};
use crate::design::{Blocks, Design, Target};
use crate::rule::Rule;

const PLAIN: Family =
    Family { takes: &[], profile: Profile { vector_blocks: 0, ..Family::USUAL.profile }, ..Family::USUAL };

pub(super) const NO_DATA: Family = Family {
    name: "no-data",
    targets: &[Target::Welfare, Target::PairedTv, Target::Ate],
    fit: |problem| Some(no_data(problem.design)),
    ..PLAIN
};

pub(super) const BASELINE_ONLY: Family =
    Family { name: "baseline-only", targets: &[Target::Welfare], fit: baseline_only, ..PLAIN };

/// The mean of one private sign a person.
///
/// The target and its rate are those of [Ohnishi and Awan (2025)](https://arxiv.org/abs/2301.01616).
/// Their messages add Laplace noise, and are not these.
pub(super) const MEAN: Family = Family { name: "mean", targets: &[Target::Ate], fit: mean, ..PLAIN };

/// The middle of the target's range.
pub(super) fn no_data(design: &Design) -> Candidate {
    let rule = if design.model().target == Target::PairedTv { middle(design) } else { Rule::constant(0.0) };
    Candidate { blocks: Blocks::default(), rule, method: "no data".into() }
}

/// `F̂` at the middle of its range.
pub(super) fn middle(design: &Design) -> Rule {
    Rule::constant(design.model().largest_effect() / 2.0)
}

fn baseline_only(problem: &Problem) -> Option<Candidate> {
    let everyone = (problem.design.model().target == Target::Welfare).then_some(problem.design.n());
    let baseline = if problem.reported { problem.baseline } else { everyone }.filter(|people| *people > 0)?;
    let blocks = Blocks { baseline, ..Blocks::default() };
    Some(Candidate { blocks, rule: middle(problem.design), method: "baseline only".into() })
}

fn mean(problem: &Problem) -> Option<Candidate> {
    let blocks = Blocks { baseline: problem.design.n(), ..Blocks::default() };
    Some(Candidate { blocks, rule: Rule::constant(0.0), method: "mean of one sign a person".into() })
}

/// The better of the two yardsticks.
pub(super) fn best(problem: &Problem) -> Candidate {
    let nothing = no_data(problem.design);
    problem.best([Some(nothing.clone()), baseline_only(problem)]).unwrap_or(nothing)
}
