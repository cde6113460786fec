//! The even rule `T = σ·g(W̄/σ)` on one block with the least `max_τ β(τ)² + λ·v⁺(τ)/d`.
//!
//! `g` is `|x|` plus a piecewise-linear correction. The rule is minimax among rules of this form,
//! not among all estimators. Any `g` is a valid estimator: the risk and the radius that are
//! reported are worked out afresh from the `g` that is found.

mod curvature;
mod forms;
mod solver;

use std::sync::Arc;

pub(super) use self::forms::Forms;
use super::problem::{Pilot, Problem};
use super::tuning::{Constant, Search, keep_best};
use super::{Candidate, Family, Objective, Options, Profile, plug_in, polynomial, trivial};
use crate::design::{Blocks, Design};
use crate::numeric::square;
use crate::risk::moments::Detail;
use crate::rule::{Knots, Rule, Shape};

pub(super) const FAMILY: Family = Family {
    name: "minimax",
    version: 2,
    takes: &["baseline-share", "objective", "second-rule", "groups", "private"],
    profile: Profile { searches: true, vector_blocks: 1, gives_up: true },
    fit,
    ..Family::USUAL
};

/// The corrections at the knots with the least largest risk.
pub(super) fn solve(forms: &Forms, detail: Detail) -> Vec<f64> {
    solver::least_maximum(forms, if detail == Detail::Coarse { 2e-3 } else { 2e-4 }).0
}

/// One contrast of a least favourable prior, and the minimax rule's bias there, in units of `σ`.
pub(crate) struct Atom {
    pub(crate) contrast: f64,
    pub(crate) weight: f64,
    pub(crate) bias: f64,
}

/// The solver's multipliers for `d` normal columns with contrasts up to `largest`, by rising contrast.
pub(crate) fn least_favourable_prior(d: f64, largest: f64) -> Vec<Atom> {
    /// Multipliers settle more slowly than the rule does.
    const TOLERANCE: f64 = 1e-6;
    /// An atom with less than this weight over `√d` changes no bound, and dropping it frees the room that it took.
    const NEGLIGIBLE: f64 = 1e-4;
    let forms = Forms::normal(d, largest);
    let (corrections, weights) = solver::least_maximum(&forms, TOLERANCE);
    let atoms = forms.forms.iter().zip(weights).filter(|(_, weight)| *weight > NEGLIGIBLE / d.sqrt());
    atoms.map(|(form, weight)| Atom { contrast: form.contrast, weight, bias: form.bias(&corrections) }).collect()
}

fn rule(design: &Design, blocks: Blocks, lambda: f64, detail: Detail) -> Rule {
    let forms = Forms::new(design, blocks.evaluation, lambda, detail);
    corrected(design, blocks, &forms, solve(&forms, detail))
}

/// The rule `|x|` with these corrections at the knots.
pub(super) fn corrected(design: &Design, blocks: Blocks, forms: &Forms, corrections: Vec<f64>) -> Rule {
    let knots = forms.places().zip(corrections.into_iter().chain([0.0])).map(|(x, correction)| (x, x + correction));
    let shape = match Knots::new(knots.collect()) {
        Ok(knots) => Shape::Linear(Arc::new(knots)),
        // The solver's corrections are past all bounds, so the rule goes without them.
        Err(_) => Shape::Abs,
    };
    Rule::one_block(design, blocks, shape)
}

/// The best rule of this form, and its `λ`.
fn designed(problem: &Problem) -> Option<(Candidate, f64)> {
    let design = problem.design;
    // The squared means of all columns shift `ΣW̄²` by `√d·(τ/σ)²` of its standard deviations. Where
    // that is far below 1 for every contrast, no rule improves on a constant by a visible amount.
    if (design.d() as f64).sqrt() * square(design.largest_contrast() / design.noise(design.n())) < 0.02 {
        return None;
    }
    let given = (problem.objective() == Objective::Mse).then_some(1.0);
    let search = Search {
        problem,
        pilot: Pilot::None,
        least: 1,
        constants: &[Constant { given, limits: (0.1, 1e4) }],
        rule: |blocks, lambda: &[f64]| rule(design, blocks, lambda[0], Detail::Coarse),
    };
    let best = match given {
        Some(lambda) => search.start(&[lambda], 0.15)?,
        None => {
            // The best `λ` is 1 where variance leads the radius, and near `d^(1/3)` where bias does.
            let mut best = None;
            for lambda in [1.0, libm::cbrt(design.d() as f64)] {
                keep_best(&mut best, search.improve(&search.start(&[lambda], 1.0)?, 0.5, 18));
            }
            best?
        }
    };
    let lambda = best.constants[0];
    let method = format!("minimax rule, lambda {lambda:.3}");
    Some((Candidate { blocks: best.blocks, rule: rule(design, best.blocks, lambda, Detail::Fine), method }, lambda))
}

/// The best of the designed rule and its rivals, and the designed rule's `λ` if there is such a rule.
pub(super) fn contest(problem: &Problem) -> Option<(Candidate, Option<f64>)> {
    let (designed, lambda) = designed(problem).unzip();
    let best = problem.best([Some(trivial::best(problem)), plug_in::fit(problem), designed])?;
    Some((polynomial::challenge(problem, best)?, lambda))
}

fn fit(problem: &Problem) -> Option<Candidate> {
    contest(problem).map(|(winner, _)| winner)
}

/// The rule with the shortest interval on blocks without a pilot, some of which it may leave unread.
pub(super) fn shortest_on(problem: &Problem, blocks: Blocks) -> Candidate {
    let options = &Options { objective: Some(Objective::Length), ..problem.options.clone() };
    let settled = Problem { options, baseline: Some(blocks.baseline), reported: true, ..*problem };
    let with_vectors = if blocks.evaluation > 0 { fit(&settled) } else { None };
    with_vectors.unwrap_or_else(|| trivial::best(&settled))
}
