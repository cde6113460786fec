//! What is known of a row without simulation.

use serde::{Deserialize, Serialize};
use welfare_core::{Blocks, Clipping, Design, Engine, LowerBound, Prediction, Procedure, Target};
use welfare_tables::Result;

use crate::experiment::{EstimatorEntry, PatternEntry, blame, cell_name};
use crate::summary::{Measured, SummaryRow};

/// An estimator fitted to a design. It is stored, and serves every pattern.
#[derive(Serialize, Deserialize)]
pub(crate) struct Fit {
    pub(crate) procedure: Procedure,
    bound: LowerBound,
}

/// A row's computed columns. It is stored.
#[derive(Serialize, Deserialize)]
pub(crate) struct Computed {
    method: String,
    pub(crate) blocks: Blocks,
    pub(crate) clipping: Clipping,
    radius: f64,
    worst_mse: f64,
    bound: LowerBound,
    pub(crate) truth: f64,
    theta: Option<f64>,
    baseline: f64,
    pub(crate) prediction: Prediction,
}

impl Fit {
    pub(crate) fn new(design: &Design, entry: &EstimatorEntry) -> Result<Self> {
        let procedure = blame(&entry.place, design, entry.estimator.fit(design))?;
        Ok(Self { procedure, bound: LowerBound::optimised(design) })
    }

    pub(crate) fn on(&self, entry: &PatternEntry) -> Result<Computed> {
        let (procedure, design) = (&self.procedure, self.procedure.design());
        let population = blame(&entry.place, design, entry.pattern.population(procedure))?;
        Ok(Computed {
            method: procedure.method().into(),
            blocks: procedure.blocks(),
            clipping: procedure.clipping(),
            radius: procedure.radius(),
            worst_mse: procedure.worst_mse(),
            bound: self.bound,
            truth: population.truth(design.model()),
            theta: population.size(),
            baseline: population.baseline(),
            prediction: blame(&entry.place, design, procedure.predict(&population))?,
        })
    }
}

impl Computed {
    /// The summary's row, before anything is measured.
    pub(crate) fn describe(
        &self,
        design: &Design,
        pattern: &PatternEntry,
        entry: &EstimatorEntry,
        engine: Engine,
        seed: u64,
    ) -> SummaryRow {
        let (model, rate) = (design.model(), design.rate());
        let controls: Vec<_> = entry.expect_fail.iter().map(|check| check.name()).collect();
        SummaryRow {
            cell: cell_name(design, pattern),
            n: design.n(),
            d: design.d(),
            epsilon: design.epsilon(),
            t: design.t(),
            rho: rate.map(|rate| rate.rho),
            regime: rate.map(|rate| rate.regime),
            pattern: pattern.label.clone(),
            estimator: entry.label.clone(),
            interval: entry.estimator.interval(),
            truth: self.truth,
            replicates: 0,
            bias: Measured::NONE,
            mse: Measured::NONE,
            raw_bias: Measured::NONE,
            raw_mse: Measured::NONE,
            coverage: Measured::NONE,
            length: Measured::NONE,
            target: model.target,
            bounds: model.bounds,
            treatment_probability: model.treatment_probability,
            level: model.level,
            engine,
            seed,
            kind: pattern.pattern.kind().into(),
            theta: self.theta,
            sigmas: self.theta.map(|theta| theta / design.sigma()),
            baseline: (model.target != Target::PairedTv).then_some(self.baseline),
            expect_fail: (!controls.is_empty()).then(|| controls.join(",")),
            family: entry.estimator.name().into(),
            method: self.method.clone(),
            baseline_block: self.blocks.baseline,
            pilot_block: self.blocks.pilot,
            evaluation_block: self.blocks.evaluation,
            radius: self.radius,
            predicted_bias: self.prediction.bias,
            predicted_mse: self.prediction.mse,
            least_predicted_mse: self.prediction.least_mse,
            predicted_squared_error_sd: self.prediction.squared_error_sd,
            predicted_tail: self.prediction.tail,
            worst_mse: self.worst_mse,
            lower_bound: self.bound.risk,
            length_lower_bound: self.bound.length,
        }
    }
}

/// The summary's rows for one estimator on some patterns, with nothing simulated.
pub fn predict(design: &Design, estimator: &EstimatorEntry, patterns: &[PatternEntry]) -> Result<Vec<SummaryRow>> {
    let fit = Fit::new(design, estimator)?;
    patterns
        .iter()
        .map(|pattern| Ok(fit.on(pattern)?.describe(design, pattern, estimator, Engine::default(), 0)))
        .collect()
}
