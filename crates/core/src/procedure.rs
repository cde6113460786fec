//! An estimator fitted to a design: block sizes, a per-column rule and a radius.

use crate::design::{Blocks, Design, Model, Target};
use crate::error::{Result, require};
use crate::method::{Answer, Batch, Method};
use crate::population::Population;
use crate::risk::curve::Curve;
use crate::risk::interval::Interval;
use crate::risk::moments::{Detail, Moments};
use crate::risk::prediction::Prediction;
use crate::rule::Rule;
use crate::simd::math::{greater, lesser};
use crate::sums::{ColumnSums, PART, TILE, Trial, pieces};

/// Blocks and a rule, before their risk and radius are worked out.
#[derive(Debug, Clone)]
pub(crate) struct Candidate {
    pub(crate) blocks: Blocks,
    pub(crate) rule: Rule,
    pub(crate) method: String,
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
    pub(crate) radius: f64,
    pub(crate) worst_mse: f64,
    pub(crate) least_favourable: f64,
}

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
        Ok(Self { design: *design, blocks, rule, method, interval, radius, worst_mse, least_favourable })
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

    /// Half the length of its interval before clipping.
    pub fn radius(&self) -> f64 {
        self.radius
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
        centre + signs * self.sign_scale()
    }

    fn sign_scale(&self) -> f64 {
        self.design.sign_weight() / self.blocks.baseline.max(1) as f64
    }

    /// The raw estimate as a function of the one-sign sum and of the rule's total over columns.
    pub(crate) fn combiner(&self) -> impl Fn(f64, f64) -> f64 + use<> {
        let centre = self.baseline_estimate(0.0) + self.rule.constant / 2.0;
        let (sign_scale, column_scale) = (self.sign_scale(), 0.5 / self.design.d() as f64);
        move |signs, total| centre + signs * sign_scale + total * column_scale
    }

    /// The estimate before clipping, from the sums of blocks of the fitted sizes.
    pub fn raw_estimate(&self, sums: &ColumnSums) -> Result<f64> {
        self.raw_estimate_of(sums.as_trial())
    }

    fn raw_estimate_of(&self, trial: Trial) -> Result<f64> {
        let d = self.design.d();
        for (people, columns) in [(self.blocks.pilot, trial.pilot), (self.blocks.evaluation, trial.evaluation)] {
            let found = columns.len() as u64;
            require!(people == 0 || found == d, "a block has {found} column sums, but d = {d}");
        }
        let columns = if self.rule.terms.is_empty() { 0 } else { d };
        let (found, groups) = (trial.counts.len(), self.design.counts());
        require!(columns == 0 || found == groups, "there are {found} group counts, and the design has {groups}");
        let (part_length, tile_length) = if self.design.is_grouped() { (d, d) } else { (PART, TILE) };
        let (mut total, mut scratch) = (0.0, Default::default());
        // Tiles and parts are added in the engine's order, so that a replay gives the same bits.
        for part in pieces(0..columns, part_length) {
            total += pieces(part, tile_length).fold(0.0, |sum, tile| {
                let tile = tile.start as usize..tile.end as usize;
                let sums = [trial.pilot.get(tile.clone()).unwrap_or_default(), &trial.evaluation[tile], trial.counts];
                sum + self.rule.totals(self.blocks, sums, 1, &mut scratch)[0]
            });
        }
        Ok(self.combiner()(trial.baseline, total))
    }

    /// Turns a raw estimate into the estimate and its interval.
    pub fn clipping(&self) -> Clipping {
        Clipping::new(self.design.model(), self.interval, self.radius)
    }

    /// The clipping of `F/2`, the gain over random assignment, whose raw estimate is the welfare's
    /// less [`Self::baseline_estimate`]. Its radius leaves out the noise of the baseline block.
    pub fn gain_clipping(&self) -> Clipping {
        let blocks = Blocks { baseline: 0, ..self.blocks };
        let mut curve = Curve::new(&self.design, blocks, &self.rule, Detail::Fine);
        let interval = if self.rule.terms.is_empty() { Interval::Certified } else { self.interval };
        let radius = interval.radius(&self.design, blocks, &self.rule, &mut curve);
        Clipping { range: (0.0, self.design.model().largest_effect() / 2.0), radius, ..self.clipping() }
    }
}

impl Method for Procedure {
    fn design(&self) -> &Design {
        &self.design
    }

    fn blocks(&self) -> Blocks {
        self.blocks
    }

    fn answer(&self, batch: &Batch) -> Result<Vec<Answer>> {
        let answer = |estimate| Answer { estimate, interval: Some(self.clipping().ends(estimate)) };
        batch.trials().map(|trial| self.raw_estimate_of(trial).map(answer)).collect()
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
