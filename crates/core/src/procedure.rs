//! An estimator fitted to a design: block sizes, a per-column rule and a radius.

use crate::design::{Blocks, Design, Model, Target};
use crate::error::{Result, require};
use crate::method::{Answer, Batch, Method};
use crate::population::Population;
use crate::risk::curve::Curve;
use crate::risk::interval::Interval;
use crate::risk::moments::{Detail, Moments};
use crate::risk::prediction::Prediction;
use crate::rule::{Rule, RulePair};
use crate::simd::add_scaled;
use crate::simd::math::{greater, lesser};
use crate::sums::{ColumnSums, PART, TILE, Trial, pieces};

/// Blocks and a rule, before their risk and radius are worked out.
#[derive(Debug, Clone)]
pub(crate) struct Candidate {
    pub(crate) blocks: Blocks,
    pub(crate) rule: Rule,
    pub(crate) method: String,
}

/// The raw estimate of another rule on the same sums, on which the interval is centred.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct SecondRule {
    /// The blocks that it reads. Each is the procedure's own, or is empty.
    pub(crate) blocks: Blocks,
    pub(crate) rule: Rule,
    /// Less than the radius around the procedure's own estimate.
    pub(crate) radius: f64,
}

/// An estimate and its interval, clipped to the range of what they estimate.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Estimate {
    /// The point estimate.
    pub value: f64,
    /// The interval's lower end.
    pub lower: f64,
    /// The interval's upper end.
    pub upper: f64,
}

impl Estimate {
    /// Whether the interval holds a value.
    #[inline]
    pub fn covers(&self, truth: f64) -> bool {
        (self.lower <= truth) & (truth <= self.upper)
    }
}

/// Turns a raw estimate into an [`Estimate`].
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Clipping {
    range: (f64, f64),
    radius: f64,
    /// The paper's interval is centred on the clipped estimate, and the others on the raw one.
    centred_on_clipped: bool,
}

impl Clipping {
    /// For a model's target, and an interval of this kind and radius.
    pub fn new(model: &Model, interval: Interval, radius: f64) -> Self {
        Self { range: model.range(), radius, centred_on_clipped: interval == Interval::Paper }
    }

    /// Half the length of an interval before clipping.
    pub fn radius(&self) -> f64 {
        self.radius
    }

    #[inline]
    fn clip(&self, value: f64) -> f64 {
        lesser(greater(value, self.range.0), self.range.1)
    }

    /// The ends of a raw estimate's interval, before clipping.
    #[inline]
    fn ends(&self, raw: f64) -> (f64, f64) {
        let centre = if self.centred_on_clipped { self.clip(raw) } else { raw };
        (centre - self.radius, centre + self.radius)
    }

    /// The ends of an interval around another centre, stretched to hold the raw estimate.
    #[inline]
    fn stretched_ends(&self, raw: f64, centre: f64) -> (f64, f64) {
        (lesser(centre - self.radius, raw), greater(centre + self.radius, raw))
    }

    /// Clips an estimate, and an interval around a second rule's centre that is stretched to hold it.
    #[inline]
    pub fn apply_around(&self, raw: f64, centre: f64) -> Estimate {
        self.apply_to_ends(raw, self.stretched_ends(raw, centre))
    }

    /// Clips an answer. One that has no interval gets one of this radius.
    pub fn apply_to_answer(&self, answer: Answer) -> Estimate {
        self.apply_to_ends(answer.estimate, answer.interval.unwrap_or_else(|| self.ends(answer.estimate)))
    }

    /// Clips the estimate and both ends of its interval.
    #[inline]
    pub fn apply(&self, raw: f64) -> Estimate {
        self.apply_to_ends(raw, self.ends(raw))
    }

    /// Clips an estimate, and an interval that is given by its ends.
    #[inline]
    pub fn apply_to_ends(&self, raw: f64, (lower, upper): (f64, f64)) -> Estimate {
        Estimate { value: self.clip(raw), lower: self.clip(lower), upper: self.clip(upper) }
    }
}

/// The radius of the gain's interval, and the rule on which it is centred.
#[derive(Debug, Clone, Copy)]
pub(crate) struct GainInterval {
    pub(crate) clipping: Clipping,
    is_of_second_rule: bool,
}

/// The one value that simulation, predicted risk and real reports all use.
///
/// ```
/// use welfare_core::{Design, Estimator, Model, Pattern};
///
/// let design = Design::new(4_000_000, 256, 1.0, Model::default())?;
/// let procedure = Estimator::named("minimax")?.fit(&design)?;
/// let at_ties = procedure.predict(&Pattern::TIES.population(&procedure)?)?;
/// assert!(at_ties.mse <= procedure.worst_mse() && procedure.radius() < 0.08);
/// # Ok::<(), welfare_core::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq)]
pub struct Procedure {
    pub(crate) design: Design,
    pub(crate) blocks: Blocks,
    pub(crate) rule: Rule,
    pub(crate) method: String,
    pub(crate) interval: Interval,
    /// Of an interval around the estimate itself, even where there is a second rule.
    pub(crate) radius: f64,
    pub(crate) worst_mse: f64,
    pub(crate) least_favourable: f64,
    pub(crate) second: Option<SecondRule>,
}

/// The share by which a second rule must shorten the interval. Less is within the tolerance of the fits.
const LEAST_SHORTENING: f64 = 1e-3;

impl Procedure {
    pub(crate) fn new(design: &Design, candidate: Candidate, interval: Interval) -> Result<Self> {
        let Candidate { blocks, rule, method } = candidate;
        require!(rule.is_even(), "the rule of {method} must be even: unchanged when both column sums change sign");
        let mut curve = Curve::new(design, blocks, &rule, Detail::Fine);
        let (worst_mse, mut least_favourable) = curve.worst_mse();
        require!(worst_mse.is_finite(), "the variance of {method} is too large to compute; lower the degree");
        let effect = design.model().largest_effect();
        if least_favourable > effect {
            least_favourable = Curve::up_to(effect, design, blocks, &rule, Detail::Fine).worst_mse().1;
        }
        let radius = if blocks == Blocks::default() && interval != Interval::Paper {
            design.model().width() / 2.0
        } else {
            interval.radius(design, blocks, &rule, &mut curve)
        };
        Ok(Self { design: *design, blocks, rule, method, interval, radius, worst_mse, least_favourable, second: None })
    }

    /// Takes the interval from a rule on the same blocks, or on some of them, if that shortens it.
    ///
    /// The choice is made before the data, so the interval covers as that rule's own does.
    pub(crate) fn with_second_rule(self, candidate: Candidate) -> Result<Self> {
        let Self { blocks, rule, method, radius, .. } = Self::new(&self.design, candidate, self.interval)?;
        if radius >= (1.0 - LEAST_SHORTENING) * self.radius {
            return Ok(self);
        }
        let method = format!("{}; interval from {method}", self.method);
        Ok(Self { method, second: Some(SecondRule { blocks, rule, radius }), ..self })
    }

    /// The design that it was fitted to.
    pub fn design(&self) -> &Design {
        &self.design
    }

    /// How many people send which message.
    pub fn blocks(&self) -> Blocks {
        self.blocks
    }

    /// The branch and its constants, in words.
    pub fn method(&self) -> &str {
        &self.method
    }

    /// The kind of its interval.
    pub fn interval(&self) -> Interval {
        self.interval
    }

    /// Half the length of its interval, before that is stretched to hold the estimate and before clipping.
    pub fn radius(&self) -> f64 {
        self.second.as_ref().map_or(self.radius, |second| second.radius)
    }

    /// Whether its interval is centred on a second rule, and not on the estimate.
    pub fn has_second_rule(&self) -> bool {
        self.second.is_some()
    }

    /// A bound on the mean squared error for every population of the model.
    pub fn worst_mse(&self) -> f64 {
        self.worst_mse
    }

    /// The constant contrast at which the raw error is worst.
    pub fn least_favourable(&self) -> f64 {
        self.least_favourable
    }

    pub(crate) fn rule(&self) -> &Rule {
        &self.rule
    }

    /// The raw error's moments on a population.
    pub fn predict(&self, population: &Population) -> Result<Prediction> {
        population.check(&self.design)?;
        Ok(Prediction::new(&self.design, self.blocks, &self.rule, population))
    }

    /// The bias `E T − |τ|` of the per-column rule at each contrast that the model allows.
    pub fn rule_bias(&self, contrasts: &[f64]) -> Vec<f64> {
        if self.design.is_grouped() && !self.rule.terms.is_empty() {
            return crate::risk::grouped::usual_bias(&self.design, self.blocks.evaluation, &self.rule, contrasts);
        }
        let largest = self.design.largest_contrast();
        let mut moments = Moments::new(&self.design, self.blocks, &self.rule, Detail::Fine, largest);
        contrasts.iter().map(|tau| moments.at(tau.abs().min(largest)).0).collect()
    }

    /// What the one-sign messages give: `B̂`, or under `ate` the mean contrast.
    #[inline]
    pub fn baseline_estimate(&self, signs: f64) -> f64 {
        let centre = if self.design.model().target == Target::Welfare { 0.5 } else { 0.0 };
        centre + signs * self.sign_scale(self.blocks)
    }

    fn sign_scale(&self, blocks: Blocks) -> f64 {
        if blocks.baseline == 0 { 0.0 } else { self.design.sign_weight() / blocks.baseline as f64 }
    }

    /// The blocks and the rule of the estimate, and those of the interval's centre.
    pub(crate) fn sides(&self) -> [(Blocks, &Rule); 2] {
        let own = (self.blocks, &self.rule);
        [own, self.second.as_ref().map_or(own, |second| (second.blocks, &second.rule))]
    }

    /// The rule of the estimate, and that of the interval's centre.
    pub(crate) fn rules(&self) -> RulePair<'_> {
        RulePair::new(self.sides().map(|(_, rule)| rule))
    }

    /// The raw estimate and the interval's centre, as functions of the one-sign sum and of their rule's
    /// total over columns.
    pub(crate) fn combiners(&self) -> [impl Fn(f64, f64) -> f64 + use<>; 2] {
        self.sides().map(|(blocks, rule)| {
            let centre = self.baseline_estimate(0.0) + rule.constant / 2.0;
            let (sign_scale, column_scale) = (self.sign_scale(blocks), 0.5 / self.design.d() as f64);
            move |signs: f64, total: f64| centre + signs * sign_scale + total * column_scale
        })
    }

    /// Each of [`Self::rules`], summed over a trial's columns.
    fn totals(&self, rules: &RulePair, trial: Trial) -> Result<[f64; 2]> {
        let d = self.design.d();
        for (people, columns) in [(self.blocks.pilot, trial.pilot), (self.blocks.evaluation, trial.evaluation)] {
            let found = columns.len() as u64;
            require!(people == 0 || found == d, "a block has {found} column sums, but d = {d}");
        }
        let columns = if self.rule.terms.is_empty() { 0 } else { d };
        let (found, groups) = (trial.counts.len(), self.design.counts());
        require!(columns == 0 || found == groups, "there are {found} group counts, and the design has {groups}");
        let (part_length, tile_length) = if self.design.is_grouped() { (d, d) } else { (PART, TILE) };
        let (mut totals, mut scratch) = ([0.0; 2], Default::default());
        // Tiles and parts are added in the engine's order, so that a replay gives the same bits.
        for part in pieces(0..columns, part_length) {
            let mut of_part = [0.0; 2];
            for tile in pieces(part, tile_length) {
                let tile = tile.start as usize..tile.end as usize;
                let sums = [trial.pilot.get(tile.clone()).unwrap_or_default(), &trial.evaluation[tile], trial.counts];
                add_scaled(&mut of_part, 1.0, rules.totals(self.blocks, sums, 1, &mut scratch));
            }
            add_scaled(&mut totals, 1.0, &of_part);
        }
        Ok(totals)
    }

    /// The estimate before clipping, from the sums of blocks of the fitted sizes.
    pub fn raw_estimate(&self, sums: &ColumnSums) -> Result<f64> {
        Ok(self.answer_to(sums)?.estimate)
    }

    /// The estimate and the ends of its interval, from the sums of blocks of the fitted sizes.
    ///
    /// Nothing is clipped: [`Self::clipping`] does that with [`Clipping::apply_to_answer`].
    pub fn answer_to(&self, sums: &ColumnSums) -> Result<Answer> {
        self.answer_with(&self.rules(), sums.as_trial())
    }

    fn answer_with(&self, rules: &RulePair, trial: Trial) -> Result<Answer> {
        let (totals, combiners) = (self.totals(rules, trial)?, self.combiners());
        Ok(self.answer_around([0, 1].map(|side| combiners[side](trial.baseline, totals[side]))))
    }

    /// The answer that has this raw estimate and this centre.
    pub(crate) fn answer_around(&self, [estimate, centre]: [f64; 2]) -> Answer {
        let ends = match &self.second {
            Some(second) => Clipping { radius: second.radius, ..self.clipping() }.stretched_ends(estimate, centre),
            None => self.clipping().ends(estimate),
        };
        Answer { estimate, interval: Some(ends) }
    }

    /// Clips to the target's range.
    ///
    /// Its radius is that of an interval around the raw estimate alone. That covers too, but a second
    /// rule's is shorter, and comes with [`Self::answer_to`].
    pub fn clipping(&self) -> Clipping {
        Clipping::new(self.design.model(), self.interval, self.radius)
    }

    /// The estimate of `F/2`, the gain over random assignment, and the ends of its interval.
    ///
    /// The interval is the shorter of the two rules', without the noise of the baseline block. Nothing is
    /// clipped: [`Self::gain_clipping`] does that with [`Clipping::apply_to_answer`].
    pub fn gain_answer_to(&self, sums: &ColumnSums) -> Result<Answer> {
        self.gain_answer_with(self.gain_interval(), sums)
    }

    /// Chooses the gain's interval, which takes far longer than applying it.
    pub(crate) fn gain_interval(&self) -> GainInterval {
        let own = self.gain_clipping();
        let second = self.second.as_ref().map(|second| match second.rule.terms.is_empty() {
            // A second rule that reads no column says nothing of the gain, so it gives the whole range.
            true => Clipping { radius: own.range.1 / 2.0, ..own },
            false => self.gain_clipping_of(second.blocks, &second.rule),
        });
        match second {
            Some(second) if second.radius < own.radius => GainInterval { clipping: second, is_of_second_rule: true },
            _ => GainInterval { clipping: own, is_of_second_rule: false },
        }
    }

    /// As [`Self::gain_answer_to`], with an interval that was chosen for these rules, at any level.
    pub(crate) fn gain_answer_with(&self, interval: GainInterval, sums: &ColumnSums) -> Result<Answer> {
        let ([total, second_total], d) = (self.totals(&self.rules(), sums.as_trial())?, self.design.d() as f64);
        let (estimate, clipping) = ((self.rule.constant + total / d) / 2.0, interval.clipping);
        let ends = match &self.second {
            Some(second) if interval.is_of_second_rule => {
                let centre = if second.rule.terms.is_empty() { clipping.range.1 / 2.0 } else { second_total / d / 2.0 };
                clipping.stretched_ends(estimate, centre)
            }
            _ => clipping.ends(estimate),
        };
        Ok(Answer { estimate, interval: Some(ends) })
    }

    /// As [`Self::clipping`], for `F/2`, whose raw estimate is the welfare's less [`Self::baseline_estimate`].
    pub fn gain_clipping(&self) -> Clipping {
        self.gain_clipping_of(self.blocks, &self.rule)
    }

    fn gain_clipping_of(&self, blocks: Blocks, rule: &Rule) -> Clipping {
        let blocks = Blocks { baseline: 0, ..blocks };
        let mut curve = Curve::new(&self.design, blocks, rule, Detail::Fine);
        let interval = if rule.terms.is_empty() { Interval::Certified } else { self.interval };
        let radius = interval.radius(&self.design, blocks, rule, &mut curve);
        Clipping { range: (0.0, self.design.model().largest_effect() / 2.0), radius, ..self.clipping() }
    }
}

impl Method for Procedure {
    fn as_procedure(&self) -> Option<&Procedure> {
        Some(self)
    }

    fn design(&self) -> &Design {
        &self.design
    }

    fn blocks(&self) -> Blocks {
        self.blocks
    }

    fn answer(&self, batch: &Batch) -> Result<Vec<Answer>> {
        let rules = self.rules();
        batch.trials().map(|trial| self.answer_with(&rules, trial)).collect()
    }

    fn prediction(&self, population: &Population) -> Option<Prediction> {
        self.predict(population).ok()
    }

    fn worst_contrast(&self) -> Option<f64> {
        Some(self.least_favourable)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::rule::Shape;

    #[test]
    fn a_rule_that_is_not_even_gets_no_interval() {
        let design = Design::new(100, 4, 1.0, crate::Model::default()).unwrap();
        let blocks = Blocks { baseline: 10, pilot: 0, evaluation: 90 };
        let candidate =
            Candidate { blocks, rule: Rule::one_block(&design, blocks, Shape::Identity), method: "x".into() };
        assert!(Procedure::new(&design, candidate, Interval::Certified).unwrap_err().to_string().contains("even"));
    }
}
