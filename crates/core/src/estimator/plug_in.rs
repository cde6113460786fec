//! `T = |W̄|`. Its bias at a tie is `σ√(2/π)`, which costs a factor `L` against the rate.

use super::problem::{Pilot, Problem};
use super::tuning::Search;
use super::{Candidate, Family};
use crate::design::{Blocks, Design};
use crate::risk::interval::Interval;
use crate::rule::{Rule, Shape};

pub(super) const FAMILY: Family = Family {
    name: "plug-in",
    takes: &["baseline-share", "objective", "groups", "private"],
    interval: Interval::Wald,
    fit,
    ..Family::USUAL
};

pub(super) fn candidate(design: &Design, blocks: Blocks) -> Candidate {
    Candidate { blocks, rule: Rule::one_block(design, blocks, Shape::Abs), method: "plug-in".into() }
}

pub(super) fn fit(problem: &Problem) -> Option<Candidate> {
    let rule = |blocks, _: &[f64]| candidate(problem.design, blocks).rule;
    let setting = Search { problem, pilot: Pilot::None, least: 1, constants: &[], rule }.start(&[], 0.01)?;
    Some(candidate(problem.design, setting.blocks))
}
