//! What a fit is given: a design, the options, and the block sizes that are already settled.

use super::{Candidate, Estimator, Objective, Options};
use crate::design::{Blocks, Bounds, Design, Target};
use crate::error::{Result, require};
use crate::risk::curve::Curve;
use crate::risk::interval::Interval;
use crate::risk::moments::Detail;
use crate::rule::Rule;

/// How a rule divides the vector messages.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Pilot {
    /// One block.
    None,
    /// Two halves, of which the pilot is the smaller.
    Half,
    /// A pilot block of any size.
    Free,
}

pub(super) struct Problem<'a> {
    pub(super) design: &'a Design,
    pub(super) options: &'a Options,
    /// The baseline block's size, where a share, the target or a finished trial settles it.
    pub(super) baseline: Option<u64>,
    /// Whether the others have already sent vectors, and cannot join the baseline block.
    pub(super) reported: bool,
    pub(super) pilot: Option<u64>,
}

impl<'a> Problem<'a> {
    pub(super) fn new(estimator: &'a Estimator, design: &'a Design, reported: Option<u64>) -> Result<Self> {
        let Estimator { name, family, options } = estimator;
        super::require_built_in(name, options.interval)?;
        let (n, model) = (design.n(), design.model());
        let targets = family.targets.iter().map(|target| format!("\"{target}\"")).collect::<Vec<_>>().join(" or ");
        require!(family.targets.contains(&model.target), "`{name}` needs target = {targets}, not \"{}\"", model.target);
        require!(!family.paper_bounds_only || model.bounds == Bounds::Paper, "`{name}` needs bounds = \"paper\"");
        require!(
            design.rate().is_some() || ![family.interval, estimator.interval()].contains(&Interval::Paper),
            "the paper's estimator and interval need bounds = \"paper\", a target other than \"ate\" and \
             epsilon up to 1; here epsilon = {:?}",
            design.epsilon()
        );
        require!(
            !design.is_grouped() || family.takes.contains(&"groups") || family.profile.vector_blocks == 0,
            "`{name}` needs groups = 1; with more, use minimax, tapered or plug-in"
        );
        let has_baseline = model.target != Target::PairedTv;
        require!(reported.is_none() || options.baseline_share.is_none(), "the reports settle `baseline-share`");
        require!(reported.is_none_or(|baseline| baseline <= n), "the baseline block is larger than n = {n}");

        // What a share leaves open has one person for now, so that a share which leaves no room is refused.
        let least = Blocks {
            baseline: reported.unwrap_or(u64::from(has_baseline)),
            pilot: u64::from(family.pilot != Pilot::None),
            evaluation: 0,
        };
        let shared = least.with_shares(design, options.baseline_share, options.pilot_share)?;
        let (baseline, pilot) =
            (options.baseline_share.map(|_| shared.baseline), options.pilot_share.map(|_| shared.pilot));
        if baseline.is_some() || pilot.is_some() {
            let left = shared.evaluation;
            let degree = options.degree.unwrap_or(if family.takes.contains(&"degree") { 2 } else { 0 });
            require!(
                u64::from(degree) <= left,
                "degree = {degree} is larger than the evaluation block, which has {left} of the n = {n} people"
            );
        }
        let baseline = if has_baseline { baseline.or(reported) } else { Some(0) };
        Ok(Self { design, options, baseline, reported: reported.is_some(), pilot })
    }

    /// The blocks nearest to these log odds of joining the baseline block, and of a vector message
    /// going to the pilot, with `least` people to evaluate on. Nothing if `n` is too small.
    pub(super) fn blocks(&self, pilot: Pilot, least: u32, [baseline_odds, pilot_odds]: [f64; 2]) -> Option<Blocks> {
        let (n, least) = (self.design.n(), u64::from(least));
        let part = |whole: u64, odds: f64, spare: u64| {
            let most = whole.checked_sub(spare).filter(|most| *most >= 1)?;
            Some(((whole as f64 / (1.0 + libm::exp(-odds))).round() as u64).clamp(1, most))
        };
        let least_pilot = if pilot == Pilot::None { 0 } else { self.pilot.unwrap_or(1) };
        let baseline = self.baseline.or_else(|| part(n, baseline_odds, least + least_pilot))?;
        let vectors = n - baseline;
        let needs_baseline = self.design.model().target == Target::Welfare;
        if vectors < least + least_pilot || (needs_baseline && baseline == 0) {
            return None;
        }
        let pilot = match pilot {
            Pilot::None => 0,
            Pilot::Half => vectors / 2,
            Pilot::Free => self.pilot.or_else(|| part(vectors, pilot_odds, least))?,
        };
        Some(Blocks { baseline, pilot, evaluation: vectors - pilot })
    }

    pub(super) fn objective(&self) -> Objective {
        self.options.objective.unwrap_or_default()
    }

    /// The objective's value, on the scale of a squared error.
    pub(super) fn cost(&self, blocks: Blocks, rule: &Rule, detail: Detail) -> f64 {
        let mut curve = Curve::new(self.design, blocks, rule, detail);
        let interval = self.options.interval.filter(|interval| *interval == Interval::BiasAware);
        match self.objective() {
            Objective::Mse => curve.worst_mse().0,
            Objective::Length => crate::numeric::square(interval.unwrap_or(Interval::Certified).radius(
                self.design,
                blocks,
                rule,
                &mut curve,
            )),
        }
    }

    /// The candidate of least cost, or the first of several.
    pub(super) fn best(&self, candidates: impl IntoIterator<Item = Option<Candidate>>) -> Option<Candidate> {
        let costed = candidates.into_iter().flatten().map(|one| (self.cost(one.blocks, &one.rule, Detail::Fine), one));
        costed.min_by(|a, b| a.0.total_cmp(&b.0)).map(|best| best.1)
    }
}
