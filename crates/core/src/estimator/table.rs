//! A user's own rule, `T = σ·g(W̄/σ)` for a piecewise-linear `g`.

use super::problem::{Pilot, Problem};
use super::tuning::Search;
use super::{Candidate, Family};
use crate::rule::{Rule, Shape};

pub(super) const FAMILY: Family =
    Family { name: "table", takes: &["path", "baseline-share", "objective"], fit, ..Family::USUAL };

fn fit(problem: &Problem) -> Option<Candidate> {
    let knots = problem.options.table.as_ref()?;
    let rule = |blocks, _: &[f64]| Rule::one_block(problem.design, blocks, Shape::Linear(knots.clone()));
    let blocks = Search { problem, pilot: Pilot::None, least: 1, constants: &[], rule }.start(&[], 0.01)?.blocks;
    Some(Candidate { blocks, rule: rule(blocks, &[]), method: format!("table of {} knots", knots.places().len()) })
}
